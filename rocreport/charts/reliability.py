"""Observed against predicted risk, on axes that follow the risks, with their distribution underneath."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocreport.base.names import in_prose
from rocreport.charts.palette import FAINT, PAPER, Palette, Style
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.sources.study.binary import Binary
from rocreport.stats.arrays import Floats
from rocreport.stats.calibration import risk_quantiles
from rocreport.stats.counts import Counts

# The room under the axes, as a share of their height, and the bars that stand in it.
_STRIP, _BARS = 0.24, 50
_MOST_DECADES = 5


def round_up(risk: float) -> float:
    """The next risk that makes a round end of an axis."""
    decade = 10.0 ** math.floor(math.log10(max(risk, 1e-9)))
    return next(
        float(f"{lead * decade:.2g}") for lead in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if lead * decade >= risk
    )


@dataclass(frozen=True)
class RiskAxes:
    """The range of both axes. It is logarithmic if it starts above 0."""

    low: float
    high: float

    @classmethod
    def of(cls, tables: Sequence[Counts], scale: str, include: Sequence[float]) -> "RiskAxes":
        """`scale` is linear, log, or auto: log where most cases would pile up in the corner."""
        least, most, top = np.array([risk_quantiles(each, np.array([0.99, 0.25, 5e-4])) for each in tables]).T
        high = round_up(max(top.max(), *include, 1e-9))
        high = 1.0 if high > 0.6 else high
        piled = most.max() < 0.08 * high and most.min() > 0
        if scale == "linear" or (scale == "auto" and not piled):
            return cls(0.0, high)
        last = math.ceil(math.log10(high))
        first = math.floor(math.log10(max(least.min(), 10.0 ** (last - _MOST_DECADES))))
        return cls(10.0 ** min(first, last - 2), high)

    def at(self, shares: Floats | Sequence[float]) -> Floats:
        """The risks at these shares of the way along an axis."""
        along = np.asarray(shares, float)
        return np.asarray(self.low * (self.high / self.low) ** along if self.low else self.high * along)

    def held(self, risks: Floats | Sequence[float]) -> Floats:
        return np.asarray(np.clip(risks, self.low, self.high), float)

    def _ticks(self) -> list[float]:
        if self.low:
            powers = range(round(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            return [10.0**each for each in powers]
        steps = (
            3 if f"{self.high:e}"[:3] in ("1.5", "3.0", "6.0") else 4 if f"{self.high:e}"[0] in "248" else 5
        )
        return [float(f"{each:.3g}") for each in np.linspace(0, self.high, steps + 1)]

    def plot(self, title: str, told: str, positive: str, width: int, *, strip: bool) -> Plot:
        ticks = {"values": self._ticks(), "tickCount": 10, "labelExpr": "format(datum.value, '~f')"}
        if self.low:
            ticks["labelExpr"] = "format(datum.value * 100, '~f') + '%'"
        log, scale = bool(self.low), " (log scale)" if self.low else ""
        below = _STRIP if strip else 0
        x = Axis(f"Predicted risk{scale}", (self.low, self.high), grid=False, log=log, extra=ticks)
        up = (float(self.at([-below])[0]), self.high)
        y = Axis(f"Observed share of {in_prose(positive)}", up, log=log, extra=ticks)
        plot = Plot(title, told, x, y, width, round(width * (1 + below)))
        ends = [self.low, self.high]
        plot.add("line", rows(x=ends, y=ends), color=FAINT, strokeWidth=1, strokeDash=[4, 4])
        return plot

    def add_curve(self, plot: Plot, k: int, risks: Floats, curve: Sequence[Floats]) -> None:
        """`curve` is the observed share and its limits. The line stops where it leaves the axes."""
        observed, low, high = curve
        if np.isfinite(low).all():
            band = rows(k=k, x=risks, low=self.held(low), high=self.held(high))
            plot.add("area", band, {"x": "x", "y": "low", "y2": "high", "color": "k"}, opacity=0.17)
        line = np.where(self.held(observed) == observed, observed, np.nan)
        plot.lines(rows(k=k, x=risks, y=line), dashes=False, strokeWidth=2.5)

    def add_bins(self, plot: Plot, k: int, bins: Sequence[Row], tips: Sequence[str]) -> None:
        """Rows with `x`, `y`, `low`, `high` and tips. A share that lies off the axis gets a hollow dot."""
        held = [
            each | {name: float(self.held([each[name]])[0]) for name in ("x", "y", "low", "high")} | {"k": k}
            for each in bins
        ]
        size = 38 if len(bins) <= 20 else 14
        plot.add(
            "rule", held, {"x": "x", "y": "low", "y2": "high", "color": "k"}, strokeWidth=1, opacity=0.55
        )
        inside = [own["y"] == each["y"] for own, each in zip(held, bins, strict=True)]
        plot.dots([each for each, ok in zip(held, inside, strict=True) if ok], tips, size)
        outside = [each for each, ok in zip(held, inside, strict=True) if not ok]
        plot.add("point", outside, {"x": "x", "y": "y", "color": "k"}, tips, size=0.6 * size, fill=PAPER)

    def add_strip(self, plot: Plot, binary: Binary[Counts], palette: Palette, *, keyed: bool) -> None:
        """Each class's histogram, the positives' upwards and the negatives' downwards."""
        counts, edges = binary.curve, self.at(np.linspace(0, 1, _BARS + 1))
        steps = np.r_[len(counts.keys), counts.steps(edges[1:-1]), 0]
        middle, outline = -0.56 * _STRIP, []
        for name, side, sign in ((binary.positive, counts.tp, 1), (binary.negative, counts.fp, -1)):
            label = in_prose(name) if keyed else None
            k, amounts = (
                plot.series(Style(palette.of_class(name).color), label, "area"),
                -np.diff(side[steps]),
            )
            # A bar with any case in it stays visible.
            heights = np.where(amounts > 0, 0.06 + 0.94 * amounts / (amounts.max() or 1), 0)
            tops = self.at(middle + sign * 0.4 * _STRIP * np.r_[heights, heights[-1]])
            outline += rows(k=k, x=edges, top=tops)
        base = {"base": repr(float(self.at([middle])[0]))}
        fields = {"x": "x", "y": "top", "y2": "base", "color": "k"}
        plot.add("area", outline, fields, calculate=base, interpolate="step-after", opacity=0.55)
