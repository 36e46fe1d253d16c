"""The figures of a calibration: curves for scores and groups, and overviews of many."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rocreport.base.names import in_prose
from rocreport.base.numbers import level
from rocreport.charts import mirror, shapes
from rocreport.charts.palette import INK, MUTED, Palette, Style
from rocreport.charts.plot import Plot, Row, rows
from rocreport.charts.reliability import RiskAxes
from rocreport.charts.theme import PANEL, SMALL, Spec
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.results.result import Estimate, Figure
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.cautions import cases_of
from rocreport.stats.arrays import Floats, thin
from rocreport.stats.calibration import isotonic
from rocreport.stats.counts import Counts
from rocreport.stats.intervals.calibration import band
from rocreport.stats.spline import Spline

_ISOTONIC = "The isotonic curve is the best fit that never falls, and needs no choice of bins or smoothness."


def _risks(part: Part) -> Binary[Counts]:
    return part.table.risks(part.score)


def _bins(part: Part) -> list[Row]:
    return [
        {"x": each["predicted"], "y": each["observed"], "low": ends[0], "high": ends[1]}
        | {"t0": str(Estimate(each["predicted"])), "t2": f"{each['n']:,}"}
        | {"t1": str(Estimate(each["observed"], each["observed_ci"]))}
        for each in part.values["bins"]
        if each["n"]
        for ends in [each["observed_ci"] or [each["observed"]] * 2]
    ]


@dataclass(frozen=True)
class Reliability:
    """Draws a breakdown whose parts have `bins`, an `intercept`, a `slope` and an `ici`."""

    breakdown: Breakdown
    scale: str
    palette: Palette

    def figures(self) -> list[Figure]:
        whole = self.breakdown.whole
        few = len(whole) <= figures.MOST_SCORES
        axes = self._axes(whole)

        def each_score(name: str, make: "partial[Spec]") -> dict[str, "partial[Spec]"]:
            return {name + figures.suffix(self.breakdown, each): partial(make, each) for each in whole}

        curves = each_score("curve", partial(self._curve, axes, PANEL))
        steps = each_score("isotonic", partial(self._isotonic, axes))
        caption = (
            "Well-calibrated risks follow the dashed diagonal: above it they are too low, and below it too "
            f"high. The band and the bins' bars are {level(self.breakdown.confidence)} intervals. "
            "Underneath are the risks that each class was given."
        )
        if axes.low:
            caption += " A hollow dot lies off the axis, as a bin without positives does."
        overview = {
            name: partial(figures.by_score, self.breakdown, name, self.palette, whole[0].measures[name].ideal)
            for name in ("observed_expected", "slope", "ici")
        }
        spread = each_score("risks", partial(self._spread, axes))
        made = [
            Figure("Observed against predicted risk", caption, figures.Deferred(curves), shown=few),
            Figure(
                "The calibration of each score",
                "Dots are estimates and bars their intervals. Grey marks the ideal.",
                figures.Deferred(overview),
                shown=not few,
            ),
            Figure("Predicted risks", "The risks of each class.", figures.Deferred(spread), shown=False),
            Figure("Isotonic calibration", _ISOTONIC, figures.Deferred(steps), shown=False),
        ]
        return made + (self._of_groups(axes) if self.breakdown.groups else [])

    def _of_groups(self, axes: RiskAxes) -> list[Figure]:
        breakdown, made = self.breakdown, []
        overview = {
            f"{name}-by-group": partial(figures.by_group, breakdown, breakdown.whole, name, self.palette)
            for name in ("intercept", "slope")
        }
        caption = (
            "An intercept above 0 means that a group's risks are too low, and a slope under 1 that they are "
            "too extreme. Bars are intervals."
        )
        if not breakdown.whole[1:]:
            caption += " Grey marks the value for all rows together."
        made.append(Figure(f"Calibration by {breakdown.by}", caption, figures.Deferred(overview)))
        few = len(breakdown.groups) * len(breakdown.whole) <= figures.MOST_GROUPS
        for whole in breakdown.whole:
            panels = {
                f"group{figures.suffix(breakdown, whole)}-{each.group}": partial(
                    self._curve, axes, SMALL, each
                )
                for each in breakdown.groups_of(whole)
                if each.values["bins"]
            }
            caption = "Each group has its own smooth curve with a band, its own bins, and its risks below."
            title = f"The curves of {whole.label} by {breakdown.by}"
            made.append(Figure(title, caption, figures.Deferred(panels), shown=few))
        return made

    def _axes(self, parts: Sequence[Part]) -> RiskAxes:
        observed = [each["y"] for part in parts for each in _bins(part)]
        return RiskAxes.of([_risks(each).curve for each in parts], self.scale, observed)

    def _plot(self, title: str, axes: RiskAxes, width: int, part: Part, *, strip: bool) -> Plot:
        told = (
            f"{part.label}: observed share against predicted risk, with a slope of {part.cell('slope')} "
            f"and an intercept of {part.cell('intercept')}."
        )
        return axes.plot(title, told, part.binary.positive, width, strip=strip)

    def _curve(self, axes: RiskAxes, width: int, part: Part) -> Spec:
        binary, keyed = _risks(part), part.group is None
        title = part.label if keyed else f"{self.breakdown.by}: {part.group}"
        plot = self._plot(title, axes, width, part, strip=True)
        style = Style(figures.style(part, self.palette).color)
        if spline := Spline.of(binary.curve):
            risks = _along(axes, binary.curve)
            curve = band(spline, cases_of(binary), risks, self.breakdown.confidence)
            axes.add_curve(plot, plot.series(style, "Smooth curve" if keyed else None), risks, curve)
        else:
            _add_isotonic(plot, plot.series(style, "Isotonic curve"), axes, binary.curve)
        k = plot.series(
            Style(INK if len(part.values["bins"]) <= 20 else MUTED), "Bins" if keyed else None, "circle"
        )
        axes.add_bins(plot, k, _bins(part), ["Mean risk", "Observed", "Rows"])
        axes.add_strip(plot, binary, self.palette, keyed=keyed)
        return plot.chart()

    def _isotonic(self, axes: RiskAxes, part: Part) -> Spec:
        binary = _risks(part)
        title = f"{part.label}, isotonic" if self.breakdown.whole[1:] else "The isotonic curve"
        plot = self._plot(title, axes, PANEL, part, strip=True)
        _add_isotonic(plot, plot.series(Style(figures.style(part, self.palette).color)), axes, binary.curve)
        axes.add_strip(plot, binary, self.palette, keyed=False)
        return plot.chart()

    def _spread(self, axes: RiskAxes, part: Part) -> Spec:
        binary = _risks(part)
        bars = shapes.bars(binary.curve, axes.at(np.arange(26) / 25))
        outline = shapes.Outline(bars.x, bars.heights, log=bool(axes.low))
        told = (
            f"The predicted risks of {in_prose(binary.positive)}, above the axis, and of "
            f"{in_prose(binary.negative)}, below it."
        )
        title, size = "Predicted risks by outcome", (PANEL, PANEL)
        return mirror.mirror(title, told, binary, outline, "Share of the class", self.palette, size).chart()


def _along(axes: RiskAxes, counts: Counts) -> Floats:
    """Risks within those that were given, ever closer towards the ends, where the logit bends the curve."""
    low, high = axes.held(counts.extent)
    return np.unique(axes.at((1 - np.cos(np.linspace(0, np.pi, 70))) / 2).clip(low, high))


def _add_isotonic(plot: Plot, k: int, axes: RiskAxes, counts: Counts) -> None:
    x, y = map(axes.held, isotonic(counts))
    kept = thin(np.log(x) if axes.low else x, y, 160)
    plot.lines(rows(k=k, x=x[kept], y=y[kept]), dashes=False)
