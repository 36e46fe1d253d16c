"""The ROC job's figures."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rocreport.base.names import in_prose
from rocreport.base.numbers import fixed, level
from rocreport.charts import curves
from rocreport.charts.palette import FAINT, INK, MUTED, Palette, Style
from rocreport.charts.plot import Plot, Row, rows
from rocreport.charts.theme import Spec
from rocreport.jobs.roc import models
from rocreport.jobs.roc.analysis import Analysis
from rocreport.jobs.shared import figures as shared
from rocreport.jobs.shared.breakdown import Part
from rocreport.results.result import Figure
from rocreport.stats.arrays import clip_curve
from rocreport.stats.measures.partial_auc import PartialAuc

_HOW_TO_READ = {
    "linear": "The nearer a curve comes to the top left corner, the better; the diagonal is chance.",
    "log": "The higher a curve, the better; the grey dashes are chance.",
    "det": (
        "Both axes are on the normal scale. The nearer a curve comes to the lower left corner, the better."
    ),
}
# With more curves than this, a key is longer than the plot: only the best and the worst are named.
_MOST_NAMED = 12


def draw(found: Analysis, palette: Palette) -> list[Figure]:
    breakdown, first = found.breakdown, found.breakdown.whole[0]
    title = f"Telling {in_prose(first.binary.positive)} from {in_prose(first.binary.negative)}"
    is_plain = found.axes.scale == "linear" and found.detector == "cutoff" and not found.partial
    if is_plain and not found.others and models.is_adjustable(first):
        return [models.explorable(first, title, palette)]
    drawn = [*breakdown.whole, *found.others]
    name = ("DET" if found.axes.scale == "det" else "ROC") + (" curves" if drawn[1:] else " curve")
    figures = [Figure(name, _caption(found), {"curves": _chart(title, drawn, found, palette)})]
    if breakdown.whole[1:]:
        # Far from chance, an axis that reaches down to it would shrink the intervals to nothing.
        chance = 0.5 if min(each.values["auc"] for each in breakdown.whole) < 0.8 else None
        charts = {"auc": shared.by_score(breakdown, "auc", palette, chance)}
        caption = (
            f"Dots are estimates and bars their intervals{'; grey ticks mark chance' if chance else ''}."
        )
        if tests := found.comparisons.scores:
            charts["differences"] = shared.differences(found.comparisons, tests)
            caption = f"{caption} {shared.DIFFERENCES}"
        figures.append(Figure("Which score ranks best?", caption, charts))
    return figures + (_of_groups(found, palette) if breakdown.groups else [])


def _caption(found: Analysis) -> str:
    whole = found.breakdown.whole
    told = ["Each point of a curve is one cut-off.", _HOW_TO_READ[found.axes.scale]]
    if found.axes.scale != "linear":
        told.append("A ring marks the equal error rate, and rates beyond an axis lie on its edge.")
    if found.folds:
        told.append("Faint lines are the folds, and the bold one their mean at each false-positive rate.")
    if any(each in found.bands for each in whole):
        told.append(f"Shading is a pointwise {level(found.breakdown.confidence)} confidence band.")
    if found.partial:
        told.append("The dotted lines bound the partial area.")
    if found.fits:
        told.append("Dots show what the cut-offs taken from the fitted normal achieve on the rows.")
    return " ".join(told)


def _of_groups(found: Analysis, palette: Palette) -> list[Figure]:
    breakdown, tests = found.breakdown, found.comparisons.groups
    few = len(breakdown.groups) <= shared.MOST_GROUPS and len(breakdown.whole) <= shared.MOST_SCORES
    panels = {
        f"groups-{each.score.name}": partial(
            _chart, f"{each.label} by {breakdown.by}", breakdown.groups_of(each), found, palette
        )
        for each in breakdown.whole
    }
    caption = "One curve for each group. A group without both classes has none."
    figures = [Figure(f"ROC curves by {breakdown.by}", caption, shared.Deferred(panels), shown=few)]
    charts = {"group-auc": shared.by_group(breakdown, breakdown.whole, "auc", palette)}
    caption = "Dots are estimates and bars their intervals."
    if len(breakdown.whole) == 1:
        caption += " Grey marks the AUC of all rows together."
    title = f"Does the AUC differ by {breakdown.by}?"
    if len(tests) > shared.MOST_PAIRS:
        pairs = shared.Deferred({"group-differences": partial(shared.differences, found.comparisons, tests)})
        hidden = Figure(f"Differences in AUC by {breakdown.by}", shared.DIFFERENCES, pairs, shown=False)
        return [*figures, Figure(title, caption, charts), hidden]
    if tests:
        charts["group-differences"] = shared.differences(found.comparisons, tests)
        caption = f"{caption} {shared.DIFFERENCES}"
    return [*figures, Figure(title, caption, charts)]


def _label(part: Part, found: Analysis) -> str:
    name = part.score.title if part.group is None else part.group
    if found.others and part.binary.cases is None:
        name = part.source.name
    if part in found.folds:
        folds = part.values["folds"]["auc"]
        return f"{name}, mean AUC {fixed(folds['mean'])} (SD {fixed(folds['sd'])})"
    return f"{name}, AUC {fixed(part.values['auc'])}"


def _style(part: Part, found: Analysis, palette: Palette) -> Style:
    """Every model's score is x, so models that share a plot take their colours by source."""
    return palette.of_score(part.source.name) if part in found.others else shared.style(part, palette)


def _series(plot: Plot, parts: Sequence[Part], found: Analysis, palette: Palette) -> dict[Part, int]:
    """The series of each part that has a curve."""
    drawn = [each for each in parts if each.binary.curve.has_both]
    if len(drawn) <= _MOST_NAMED:
        return {each: plot.series(_style(each, found, palette), _label(each, found)) for each in drawn}
    ranked = sorted(drawn, key=lambda each: -each.values["auc"])
    named = {
        each: plot.series(_style(each, found, palette), _label(each, found))
        for each in [*ranked[:3], ranked[-1]]
    }
    others = ranked[3:-1]
    labels = [f"{len(others)} others", *[None] * len(others)]
    return {
        each: plot.series(Style(FAINT), label) for each, label in zip(others, labels, strict=False)
    } | named


def _chart(title: str, parts: Sequence[Part], found: Analysis, palette: Palette) -> Spec:
    axes = found.axes
    plot = axes.plot(title, f"{title}. ROC curves: {'; '.join(_label(each, found) for each in parts[:12])}.")
    series = _series(plot, parts, found, palette)
    lines, bands, tips, points = [], [], [], max(40, round(160 / max(1, len(series) / 3) ** 0.5))
    for part, k in series.items():
        lines += (
            _draw_folds(plot, k, part, found)
            if part in found.folds
            else axes.line(k, part.binary.curve, points)
        )
        if part not in found.folds and len(series) <= _MOST_NAMED:
            tips += axes.tips(k, part.binary, max(10, 80 // len(series)))
        if band := found.bands.get(part):
            bands += rows(k=k, x=axes.x(band.rates), y=axes.y(band.low), y2=axes.y(band.high))
    plot.add("area", bands, {"x": "x", "y": "y", "y2": "y2", "color": "k"}, opacity=0.16)
    if found.partial:
        _draw_partial(plot, series, found.partial, axes)
    _draw_models(plot, series, found, palette)
    plot.lines(lines)
    if axes.scale != "linear" and series:
        rates = np.array([each.values["equal_error_rate"] for each in series])
        texts = [str(each.cell("equal_error_rate")) for each in series]
        rings = rows(x=axes.x(rates), y=axes.y(1 - rates), t0=texts)
        plot.add("point", rings, None, ["Equal error rate"], color=INK, size=130, strokeWidth=1.5, opacity=1)
    plot.hover(tips, curves.ROC_TIPS)
    return plot.chart()


def _draw_folds(plot: Plot, k: int, part: Part, found: Analysis) -> list[Row]:
    """Draws the folds' curves, and gives the line of their mean."""
    axes, folds = found.axes, found.folds[part]
    points = max(15, min(60, 1000 // len(folds)))
    lines = [row | {"fold": at} for at, each in enumerate(folds) for row in axes.line(k, each, points)]
    fields = {"x": "x", "y": "y", "color": "k", "detail": "fold"}
    plot.add("line", lines, fields, order=False, strokeWidth=1, opacity=0.25)
    rates = axes.rates()
    mean = np.mean([np.interp(rates * (1 + 1e-12), *each.trace()) for each in folds], axis=0)
    return rows(k=k, x=axes.x(np.r_[0, rates]), y=axes.y(np.r_[0, mean]))


def _draw_partial(plot: Plot, series: dict[Part, int], area: PartialAuc, axes: curves.RocAxes) -> None:
    outlines = []
    for part, k in series.items() if len(series) <= 3 else ():
        # Down to the x axis for specificity, and across to the right edge for sensitivity.
        fpr, se = curves.roc_points(part.binary.curve)
        if area.axis == "sensitivity":
            y, x = clip_curve(se, fpr, area.low, area.high)
            x, y = np.r_[x, 1, 1], np.r_[y, area.high, area.low]
        else:
            x, y = clip_curve(fpr, se, 1 - area.high, 1 - area.low)
            x, y = np.r_[x, 1 - area.low, 1 - area.high], np.r_[y, 0, 0]
        outlines += rows(k=k, x=axes.x(x), y=axes.y(y))
    fill: dict[str, Any] = {
        "fill": {"expr": "scale('color', datum.k)"},
        "fillOpacity": 0.24 / max(1, len(series)),
        "strokeWidth": 0,
    }
    plot.add(
        "line",
        outlines,
        {"x": "x", "y": "y", "detail": "k"},
        order=False,
        interpolate="linear-closed",
        **fill,
    )
    ends = np.array([area.low, area.high])
    channel, places = ("y", axes.y(ends)) if area.axis == "sensitivity" else ("x", axes.x(1 - ends))
    plot.add("rule", rows(**{channel: places}), {channel: channel}, color=MUTED, strokeDash=[2, 3])


def _draw_models(plot: Plot, series: dict[Part, int], found: Analysis, palette: Palette) -> None:
    lines, dots, alone, axes = [], [], len(series) == 1, found.axes
    for part in series:
        if theory := found.theory.get(part):
            lines += axes.line(
                plot.series(Style(INK), f"Theory, AUC {fixed(part.values['theoretical_auc'])}"), theory
            )
        if fit := found.fits.get(part):
            style, fitted = shared.style(part, palette), part.values["fitted"]
            name = "Binormal fit" if alone else f"{part.group or part.score.title}, binormal fit"
            k = plot.series(
                Style(MUTED if alone else style.color, (3, 3)), f"{name}, AUC {fixed(fitted['auc'])}"
            )
            lines += axes.line(k, fit)
            alpha, se, sp = (
                np.array([at[key] for at in fitted["points"]])
                for key in ("alpha", "sensitivity", "specificity")
            )
            k = plot.series(style, "Cut-offs from the fit", "circle") if alone else k
            tips = {
                "t0": [fixed(each, 2) for each in alpha],
                "t1": list(map(fixed, 1 - sp)),
                "t2": list(map(fixed, se)),
            }
            dots += rows(k=k, x=axes.x(1 - sp), y=axes.y(se), **tips)
    plot.lines(lines, strokeWidth=1.3)
    names = ["Nominal false-positive rate", "Actual", "Sensitivity"]
    plot.add("circle", dots, {"x": "x", "y": "y", "color": "k"}, names, size=18, opacity=0.7)
