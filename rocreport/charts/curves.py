"""ROC curves as rows to draw, on linear, log or DET axes. They are thinned for drawing only."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from rocreport.base.numbers import fixed
from rocreport.charts.palette import FAINT
from rocreport.charts.plot import Axis, Plot, Row, rate_axis, rows
from rocreport.charts.theme import PANEL
from rocreport.sources.study.binary import Binary
from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.curve import Curve

ROC_TIPS = ("Rule", "Sensitivity", "Specificity")
_FALSE_POSITIVES = "False-positive rate"
_LEAST_RATE = 1e-6

Scale = Literal["linear", "log", "det"]


def along(length: Floats, count: int) -> Ints:
    """Indices of about `count` points, evenly along a line whose `length` so far never decreases.

    Both ends of a long stretch are kept, so that a jump stays a jump.
    """
    if len(length) <= 2 * count:
        return np.arange(len(length))
    marks = np.searchsorted(length, np.linspace(length[0], length[-1], count)).clip(1, len(length) - 1)
    is_long = length[marks] - length[marks - 1] > (length[-1] - length[0]) / count
    return np.unique(np.r_[0, marks, marks[is_long] - 1, len(length) - 1])


def least_rate(rates: Floats) -> float:
    """The power of ten nearest to the first rate above 0, of rates that ascend."""
    first = float(rates[min(len(rates) - 1, int(np.searchsorted(rates, 0, side="right")))])
    return min(0.01, max(_LEAST_RATE, 10.0 ** round(math.log10(first or 1))))


def roc_points(curve: Curve, count: int = 160) -> tuple[Floats, Floats]:
    """False-positive rates and sensitivities, with detail at the low rates that a log axis would show."""
    fpr, se = curve.trace()
    decades = np.log10(np.maximum(fpr, _LEAST_RATE))
    kept = along(fpr + se + decades / 8, count)
    return fpr[kept], se[kept]


@dataclass(frozen=True)
class RocAxes:
    """Where rates go on a chart. Log and DET axes start at the rates `least` and `least_missed`."""

    scale: Scale = "linear"
    least: float = 0.001
    least_missed: float = 0.001

    @classmethod
    def of(cls, scale: Scale, curves: Sequence[Curve]) -> "RocAxes":
        if scale == "linear" or not curves:
            return cls(scale)
        traces = [each.trace() for each in curves]
        return cls(
            scale, min(least_rate(x) for x, _ in traces), min(least_rate(1 - y[::-1]) for _, y in traces)
        )

    def rates(self) -> Floats:
        """False-positive rates that lie evenly on the axis."""
        return np.linspace(0, 1, 101) if self.scale == "linear" else np.geomspace(self.least, 1, 101)

    def x(self, fpr: Floats) -> Floats:
        if self.scale == "det":
            return _deviate(fpr, self.least)
        return np.maximum(fpr, self.least) if self.scale == "log" else fpr

    def y(self, se: Floats) -> Floats:
        return _deviate(1 - se, self.least_missed) if self.scale == "det" else se

    def plot(self, title: str, description: str, width: int = PANEL) -> Plot:
        across, up = rate_axis(f"{_FALSE_POSITIVES} (1 − specificity)"), rate_axis("Sensitivity")
        if self.scale == "log":
            ticks = {"values": _powers(self.least), "labelExpr": "format(datum.value, '~f')"}
            across = Axis(f"{_FALSE_POSITIVES} (log scale)", (self.least, 1), log=True, extra=ticks)
        elif self.scale == "det":
            across, up = (
                _det_axis(_FALSE_POSITIVES, self.least),
                _det_axis("False-negative rate", self.least_missed),
            )
        plot = Plot(title, description, across, up, width)
        if self.scale == "linear":
            plot.corner = "right"
            plot.diagonal()
        else:
            chance = self.rates() if self.scale == "log" else np.array([1 - _DET_TOP, _DET_TOP])
            plot.add(
                "line",
                rows(x=self.x(chance), y=self.y(chance)),
                color=FAINT,
                strokeWidth=1,
                strokeDash=[4, 4],
            )
        return plot

    def line(self, k: int, curve: Curve, count: int = 160) -> list[Row]:
        fpr, se = roc_points(curve, count)
        return rows(k=k, x=self.x(fpr), y=self.y(se))

    def tips(self, k: int, binary: Binary[Curve], count: int) -> list[Row]:
        cutoffs, se, fpr = landmarks(binary.curve, count)
        rules = [binary.rule(each) for each in cutoffs.tolist()]
        return rows(
            k=k, x=self.x(fpr), y=self.y(se), t0=rules, t1=list(map(fixed, se)), t2=list(map(fixed, 1 - fpr))
        )


_DET_TOP = 0.95


def _deviate(rates: Floats, least: float) -> Floats:
    return np.asarray(ndtri(np.clip(rates, least, _DET_TOP)))


def _powers(least: float) -> list[float]:
    return [10.0**power for power in range(round(math.log10(least)), 1)]


def _det_axis(title: str, least: float) -> Axis:
    rates = [*_powers(least)[:-1], 0.5, 0.9]
    places = ndtri(rates).round(3).tolist()
    names = json.dumps([f"{100 * rate:g}%" for rate in rates])
    ticks = {"values": places, "labelExpr": f"{names}[indexof({places}, datum.value)]"}
    return Axis(title, (places[0] - 0.001, float(ndtri(_DET_TOP))), extra=ticks)


roc_plot, roc_line, roc_tips = RocAxes().plot, RocAxes().line, RocAxes().tips


def landmarks(curve: Curve, count: int) -> tuple[Floats, Floats, Floats]:
    """Cut-offs spread along the curve, with their sensitivities and false-positive rates."""
    cutoffs = curve.landmarks(count)
    return cutoffs, *curve.rates(cutoffs)
