"""The figures of a calibration: curves for scores and groups, and overviews of many."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from rocreport.base.names import in_prose
from rocreport.charts.axis import Axis
from rocreport.charts.layers import DASHED, DOT, chart, panel, rate_tip, tip
from rocreport.charts.legends import Key
from rocreport.charts.mirror import Mirror
from rocreport.charts.palette import INK, MUTED, PAPER, Palette, Style
from rocreport.charts.theme import PANEL, SMALL
from rocreport.jobs.calibration.scale import RiskScale
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.sizes import MOST_GROUPS, MOST_SCORES
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Series, Tidy, estimate_in, frame

# The room for the risks under the axes, as a share of their height.
_STRIP = 0.24
_STROKE = "M-1.8,-.35H1.8V.35H-1.8Z"
_ISOTONIC = "The isotonic curve is the best fit that never falls, and needs no choice of bins or smoothness."


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy, scale, few = result.tidy, result.details, len(result.tidy.whole) <= MOST_SCORES
    scores = {series.suffix: _Reliability(series, scale, palette) for series in tidy.whole}
    caption = (
        "Well-calibrated risks follow the dashed diagonal: above it they are too low, and below it too "
        f"high. The band and the bins' bars are {tidy.level} intervals. "
        "Underneath are the risks that each class was given."
    )
    caption += " A hollow dot lies off the axis, as a bin without positives does." if scale.low else ""
    curves = {f"curve{suffix}": own.curve for suffix, own in scores.items()}
    yield Figure("Observed against predicted risk", caption, curves, shown=few)
    overview = {
        name: partial(figures.by_score, tidy, name, palette, tidy.measures[name].ideal)
        for name in ("observed_expected", "slope", "ici")
    }
    caption = f"{figures.DOTS_AND_BARS} Grey marks the ideal."
    yield Figure("The calibration of each score", caption, overview, shown=not few)
    risks = {f"risks{suffix}": own.risks for suffix, own in scores.items()}
    yield Figure("Predicted risks", "The risks of each class.", risks, shown=False)
    steps = {f"isotonic{suffix}": own.isotonic for suffix, own in scores.items()}
    yield Figure("Isotonic calibration", _ISOTONIC, steps, shown=False)
    yield from _of_groups(tidy, scale, palette) if tidy.groups else ()


def _of_groups(tidy: Tidy, scale: RiskScale, palette: Palette) -> Iterator[Figure]:
    fits = ("intercept", "slope")
    overview = {f"{name}-by-group": partial(figures.by_group, tidy.whole, name, palette) for name in fits}
    caption = (
        "Risks that are too low have an intercept above 0, and risks that are too extreme a slope under 1. "
        "Bars are intervals."
    )
    caption += "" if tidy.whole[1:] else " Grey marks the value for all rows together."
    yield Figure(f"Calibration by {tidy.by}", caption, overview)
    caption = "Each group has its own smooth curve with a band, its own bins, and its risks below."
    for whole in tidy.whole:
        filled = [_Reliability(own, scale, palette) for own in whole.groups if own.rows("bins").height]
        panels = {f"group{whole.suffix}-{own.series.group}": own.curve for own in filled}
        title = f"The curves of {whole.label} by {tidy.by}"
        yield Figure(title, caption, panels, shown=len(tidy.in_groups) <= MOST_GROUPS)


def _ticks(scale: RiskScale) -> dict[str, Any]:
    if scale.low:
        powers = range(round(math.log10(scale.low)), math.floor(math.log10(scale.high)) + 1)
        return {
            "values": [10.0**power for power in powers],
            "labelExpr": "format(datum.value * 100, '~f') + '%'",
        }
    lead = f"{scale.high:e}"
    steps = 3 if lead[:3] in ("1.5", "3.0", "6.0") else 4 if lead[0] in "248" else 5
    values = [float(f"{tick:.3g}") for tick in np.linspace(0, scale.high, steps + 1)]
    return {"values": values, "labelExpr": "format(datum.value, '~f')"}


@dataclass(frozen=True)
class _Reliability:
    """The charts of one score, on all rows or in a group. Only those of all rows have legends."""

    series: Series
    scale: RiskScale
    palette: Palette

    def curve(self) -> alt.LayerChart:
        series, smooth = self.series, self.series.rows("smooth")
        band = self._held(smooth.drop_nulls("low") if smooth.height else smooth).mark_area(
            opacity=0.17, color=self._color
        )
        name = "smooth" if smooth.height else "isotonic"
        layers = [band.encode(y="low:Q", y2="high"), self._line(name), *self._bins(name), self._strip()]
        if series.group is None:
            return self._panel(series.label, layers, PANEL)
        return self._panel(f"{series.tidy.by}: {series.group}", layers, SMALL)

    def isotonic(self) -> alt.LayerChart:
        title = f"{self.series.label}, isotonic" if self.series.suffix else "The isotonic curve"
        return self._panel(title, [self._line("isotonic"), self._strip()], PANEL)

    def risks(self) -> alt.LayerChart:
        above, below = map(in_prose, (self.series.tidy.positive, self.series.tidy.negative))
        told = f"The predicted risks of {above}, above the axis, and of {below}, below it."
        mirror = Mirror(
            self.series.rows("distributions"), self.series.score, "Share of the class", self.palette
        )
        return mirror.panel("Predicted risks by outcome", told, (PANEL, PANEL))

    @property
    def _color(self) -> str:
        return figures.style(self.series, self.palette).color

    @property
    def _is_inside(self) -> pl.Expr:
        return pl.col("observed").is_between(self.scale.low, self.scale.high)

    def _held(self, rows: pl.DataFrame) -> alt.Chart:
        """What lies off the axes is drawn on their edge."""
        risks = pl.selectors.by_name("predicted", "observed", "low", "high", require_all=False)
        return chart(rows.with_columns(risks.clip(self.scale.low, self.scale.high))).encode(x="predicted:Q")

    def _line(self, name: str) -> alt.Chart:
        """The smooth curve stops where it leaves the axes."""
        rows = self.series.rows(name).select("predicted", "observed")
        if name == "smooth":
            rows = rows.with_columns(pl.when(self._is_inside).then("observed"))
        return (
            self._held(rows).mark_line(order=False, strokeWidth=2.5, color=self._color).encode(y="observed:Q")
        )

    def _legend(self, curve: str, bins: str) -> list[Any]:
        """The channels of the bins, whose one legend also names the curve and the classes."""
        tidy = self.series.tidy
        classes = self.palette.of_classes((tidy.positive, tidy.negative))
        styles = {"curve": Style(self._color), "bins": Style(bins)} | {
            f"class {k}": own for k, own in classes.items()
        }
        names = f"{curve.capitalize()} curve", "Bins", *map(in_prose, classes)
        named = len(names) if self.series.group is None else curve == "isotonic"
        key = Key("mark", styles, dict(zip(styles, names[:named], strict=False)))
        return key.shapes([_STROKE, "circle", "square", "square"])

    def _bins(self, curve: str) -> list[alt.Chart]:
        """A share that lies off the axis gets a hollow dot."""
        few, bins = self.series.rows("bins").height <= 20, self.series.rows("bins").filter(pl.col("n") > 0)
        texts = pl.Series([str(estimate_in(own, "observed")) for own in bins.to_dicts()])
        bars = bins.select("predicted", low="observed_low", high="observed_high").drop_nulls()
        bins = bins.select("n", "predicted", "observed", risk="predicted", mark=pl.lit("bins"), text=texts)
        color, size = INK if few else MUTED, 38 if few else 14
        channels = self._legend(curve, color)
        tips = [rate_tip("risk", "Mean risk"), tip("text", "Observed"), tip("n", "Rows", ",d")]
        inside, outside = (self._held(bins.filter(self._is_inside == side)) for side in (True, False))
        return [
            self._held(bars).mark_rule(color=color, opacity=0.55).encode(y="low:Q", y2="high"),
            inside.mark_point(filled=True, size=size, **DOT).encode(*channels, y="observed:Q", tooltip=tips),
            outside.mark_point(size=0.6 * size, color=color, fill=PAPER).encode(y="observed:Q", tooltip=tips),
        ]

    def _strip(self) -> alt.Chart:
        """Each class's histogram, the positives' upwards and the negatives' downwards."""
        tidy, bars, middle = self.series.tidy, self.series.rows("distributions"), -0.56 * _STRIP
        heights = bars["height"].to_numpy().reshape(2, -1)
        # A bar with any case in it stays visible.
        tallest = heights.max(axis=1, keepdims=True).clip(1e-300)
        heights = np.where(heights > 0, 0.06 + 0.94 * heights / tallest, 0)
        tops = self.scale.at((middle + 0.4 * _STRIP * heights * [[1], [-1]]).ravel())
        color = Key("class", self.palette.of_classes((tidy.positive, tidy.negative))).color()
        corners = bars.select("class", predicted="value", top=pl.Series(tops))
        starts = corners.unique(["class", "predicted"], keep="last", maintain_order=True)
        areas = chart(starts).transform_calculate(base=repr(float(self.scale.at([middle])[0])))
        areas = areas.encode(color, x="predicted:Q", y="top:Q", y2="base")
        return areas.mark_area(interpolate="step-after", opacity=0.55)

    def _panel(self, title: str, layers: Sequence[alt.Chart], width: int) -> alt.LayerChart:
        series, low, high = self.series, self.scale.low, self.scale.high
        ticks, log = _ticks(self.scale) | {"tickCount": 10}, bool(low)
        x = Axis(f"Predicted risk{' (log scale)' * log}", (low, high), grid=False, log=log, extra=ticks)
        up = float(self.scale.at([-_STRIP])[0]), high
        y = Axis(f"Observed share of {in_prose(series.tidy.positive)}", up, log=log, extra=ticks)
        ends = self._held(frame(predicted=[low, high], observed=[low, high]))
        ideal = ends.mark_line(**DASHED).encode(y="observed:Q")
        told = (
            f"{series.label}: observed share against predicted risk, with a slope of "
            f"{series.estimate('slope')} and an intercept of {series.estimate('intercept')}."
        )
        return panel(title, told, [ideal, *layers], x, y, width, round(width * (1 + _STRIP)))
