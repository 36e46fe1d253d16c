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
from rocreport.charts.axis import Axis, actual, with_scale
from rocreport.charts.layers import DASHED, DOT, chart, expr, held, panel, rate_tip, tip, with_ends
from rocreport.charts.legends import Key
from rocreport.charts.palette import INK, MUTED, PAPER, Palette, Style
from rocreport.charts.plots.mirror import Mirror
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
    curves = {f"curve{suffix}": charts.curve for suffix, charts in scores.items()}
    yield Figure("Observed against predicted risk", caption, curves, shown=few)
    overview = {
        name: partial(figures.by_score, tidy, name, palette, tidy.measures[name].ideal)
        for name in ("observed_expected", "slope", "ici")
    }
    caption = f"{figures.DOTS_AND_BARS} Grey marks the ideal."
    yield Figure("The calibration of each score", caption, overview, shown=not few)
    risks = {f"risks{suffix}": charts.risks for suffix, charts in scores.items()}
    yield Figure("Predicted risks", "The risks of each class.", risks, shown=False)
    steps = {f"isotonic{suffix}": charts.isotonic for suffix, charts in scores.items()}
    yield Figure("Isotonic calibration", _ISOTONIC, steps, shown=False)
    yield from _of_groups(tidy, scale, palette) if tidy.groups else ()


def _of_groups(tidy: Tidy, scale: RiskScale, palette: Palette) -> Iterator[Figure]:
    fits = ("intercept", "slope")
    overview = {f"{name}-by-group": partial(figures.by_group, tidy.whole, name, palette) for name in fits}
    caption = (
        "Risks that are too low have an intercept above 0, and risks that are too extreme a slope under 1. "
        "Bars are intervals."
    )
    caption += "" if tidy.whole[1:] else figures.overall(tidy)
    yield Figure(f"Calibration by {tidy.by}", caption, overview, of_groups=True)
    caption = "Each group has its own smooth curve with a band, its own bins, and its risks below."
    shown, folded = len(tidy.in_groups) <= MOST_GROUPS, figures.has_trend(tidy)
    for whole in tidy.whole:
        filled = [series for series in whole.groups if series.rows("bins").height]
        panels = {
            f"group{whole.suffix}-{one.group}": _Reliability(one, scale, palette).curve for one in filled
        }
        title = f"The curves of {whole.label} by {tidy.by}"
        yield Figure(title, caption, panels, shown=shown, folded=folded, of_groups=True)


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
        title = series.label if series.group is None else f"{series.tidy.by}: {series.group}"
        return self._panel(title, layers)

    def isotonic(self) -> alt.LayerChart:
        title = f"{self.series.label}, isotonic" if self.series.suffix else "The isotonic curve"
        return self._panel(title, [self._line("isotonic"), self._strip()])

    def risks(self) -> alt.LayerChart:
        above, below = map(in_prose, (self.series.tidy.positive, self.series.tidy.negative))
        description = f"The predicted risks of {above}, above the axis, and of {below}, below it."
        mirror = Mirror(
            self.series.rows("distributions"), self.series.score, "Share of the class", self.palette
        )
        return mirror.panel("Predicted risks by outcome", description, (PANEL, PANEL))

    @property
    def _color(self) -> str:
        return figures.style(self.series, self.palette).color

    @property
    def _width(self) -> int:
        return PANEL if self.series.group is None else SMALL

    def _held(self, rows: pl.DataFrame) -> alt.Chart:
        """A layer with values clamped to the axes. `is_inside` says that `observed` needed no clamping."""
        ends = self.scale.low, self.scale.high
        channels = {"predicted": "x", "observed": "y", "low": "y", "high": "y"}
        risks = {name: held(f"datum.{name}", on, *ends) for name, on in channels.items() if name in rows}
        inside = {"is_inside": f"datum.observed == {risks['observed']}"} if "observed" in risks else {}
        formulas: dict[str, Any] = inside | risks
        layer = with_ends(with_ends(chart(rows), "x", *ends), "y", *ends)
        return layer.transform_calculate(**formulas).encode(x="predicted:Q")

    def _line(self, name: str) -> alt.Chart:
        """The smooth curve stops where it leaves the axes."""
        line = self._held(self.series.rows(name).select("predicted", "observed"))
        if name == "smooth":
            line = line.transform_calculate(observed="datum.is_inside ? datum.observed : null")
        return line.mark_line(order=False, strokeWidth=2.5, color=self._color).encode(y="observed:Q")

    def _legend(self, curve: str, bins: str) -> list[Any]:
        """The channels of the bins, whose one legend also names the curve and the classes."""
        tidy = self.series.tidy
        classes = self.palette.of_classes((tidy.positive, tidy.negative))
        styles = {"curve": Style(self._color), "bins": Style(bins)}
        styles |= {f"class {name}": style for name, style in classes.items()}
        names = f"{curve.capitalize()} curve", "Bins", *map(in_prose, classes)
        named = len(names) if self.series.group is None else curve == "isotonic"
        key = Key("mark", styles, dict(zip(styles, names[:named], strict=False)))
        return key.shapes([_STROKE, "circle", "square", "square"])

    def _bins(self, curve: str) -> list[alt.Chart]:
        """The bins' dots and intervals. A share that lies off the axis gets a hollow dot."""
        few, bins = self.series.rows("bins").height <= 20, self.series.rows("bins").filter(pl.col("n") > 0)
        texts = pl.Series([str(estimate_in(row, "observed")) for row in bins.to_dicts()])
        bars = bins.select("predicted", low="observed_low", high="observed_high").drop_nulls()
        bins = bins.select("n", "predicted", "observed", risk="predicted", mark=pl.lit("bins"), text=texts)
        color, size = INK if few else MUTED, 38 if few else 14
        channels, bins = self._legend(curve, color), bins.drop_nulls("observed")
        tips = [
            rate_tip("risk", "Mean risk"),
            tip("text", "Observed"),
            tip("n", self.series.tidy.unit.heading, ",d"),
        ]
        inside, outside = (self._held(bins).transform_filter(f"{no}datum.is_inside") for no in ("", "!"))
        return [
            self._held(bars).mark_rule(color=color, opacity=0.55).encode(y="low:Q", y2="high"),
            inside.mark_point(filled=True, size=size, **DOT).encode(*channels, y="observed:Q", tooltip=tips),
            outside.mark_point(size=0.6 * size, color=color, fill=PAPER).encode(y="observed:Q", tooltip=tips),
        ]

    def _strip(self) -> alt.Chart:
        """Each class's histogram, the positives' upwards and the negatives' downwards.

        It lies between the plot and its x axis, so that it stays whatever a spec does to the y axis.
        """
        tidy, bars, room = self.series.tidy, self.series.rows("distributions"), _STRIP * self._width
        heights = bars["height"].to_numpy().reshape(2, -1)
        # A bar with any case in it stays visible.
        tallest = heights.max(axis=1, keepdims=True).clip(1e-300)
        heights = np.where(heights > 0, 0.06 + 0.94 * heights / tallest, 0)
        color = Key("class", self.palette.of_classes((tidy.positive, tidy.negative))).color()
        corners = bars.select("class", predicted="value", rise=pl.Series((heights * [[1], [-1]]).ravel()))
        starts = corners.unique(["class", "predicted"], keep="last", maintain_order=True)
        areas = with_ends(chart(starts), "x", self.scale.low, self.scale.high)
        areas = areas.transform_calculate(
            predicted="clamp(datum.predicted, datum.x_axis_low, datum.x_axis_high)"
        )
        middle = f"{actual('height', self._width)} + {0.56 * room:.1f}"
        place = {"y": expr(f"{middle} - {0.4 * room:.1f} * datum.rise"), "y2": expr(middle)}
        areas = areas.mark_area(
            interpolate="step-after", opacity=0.55, orient="vertical", order=False, **place
        )
        return areas.encode(color, x="predicted:Q")

    def _panel(self, title: str, layers: Sequence[alt.Chart]) -> alt.LayerChart:
        series, low, high = self.series, self.scale.low, self.scale.high
        ticks, kind = _ticks(self.scale) | {"tickCount": 10}, "log" if low else "linear"
        axis = partial(Axis, domain=(low, high), log=bool(low), clamp=False)
        below = {"offset": round(_STRIP * self._width)}
        x = axis(with_scale("Predicted risk", kind), grid=False, extra=ticks | below)
        y = axis(with_scale(f"Observed {series.tidy.outcome.risk}", kind), extra=ticks)
        ends = [low / 1000, 1.0]  # A spec may widen the axes.
        ideal = chart(frame(predicted=ends, observed=ends)).mark_line(clip=True, **DASHED)
        ideal = ideal.encode(x="predicted:Q", y="observed:Q")
        description = (
            f"{series.label}: observed share against predicted risk, with a slope of "
            f"{series.estimate('slope')} and an intercept of {series.estimate('intercept')}."
        )
        return panel(title, description, [ideal, *layers], x, y, self._width)
