"""Precision against recall."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import numpy as np

from rocreport.base.names import in_prose
from rocreport.base.numbers import fixed, level
from rocreport.charts.curves import landmarks
from rocreport.charts.palette import MUTED, Style
from rocreport.charts.plot import Plot, rate_axis, rows
from rocreport.charts.theme import Spec
from rocreport.job import Context, Estimate, Figure, Palette, Result, Sentence, Table
from rocreport.jobs.shared import figures, tables
from rocreport.jobs.shared.breakdown import Breakdown, GroupedJob, Part
from rocreport.results.result import Cell
from rocreport.stats.arrays import thin
from rocreport.stats.measures.average_precision import AveragePrecision

_AP = "average_precision"


class PrecisionRecall(GroupedJob):
    """Precision-recall curves as steps, with average precision and its interval."""

    heading: ClassVar[str] = "Precision and recall"

    def compute(self, context: Context) -> Result:
        breakdown = Breakdown.of(self, context)
        cells: list[list[Cell]] = []
        for part in breakdown:
            measure, cases = part.subject(AveragePrecision())
            part.estimate(_AP, measure)
            part.values["prevalence"] = cases.counts.prevalence if cases.counts.total else None
            cells.append([part.label, part.cell(_AP), Estimate(part.values["prevalence"]), cases.size])
        best = max(breakdown.whole, key=lambda each: each.values[_AP])
        lead = f"Of {len(breakdown.whole)} scores, the highest average precision is that of {best.label}: "
        lead = lead if breakdown.whole[1:] else f"{best.label} has an average precision of "
        chance = ", where guessing gives ", Estimate(best.values["prevalence"]), "."
        heads = ["Score", f"Average precision ({level(context.confidence)} CI)", "Prevalence", "Rows"]
        return Result(
            breakdown.values,
            [Table("precision", "Average precision", heads, cells), *tables.of_folds(breakdown)],
            breakdown.notes(),
            [Sentence(lead, best.cell(_AP), *chance, confidence=context.confidence)],
            "Average precision is the sum of precision over the steps in recall, without interpolation.",
            breakdown,
            [best.headline(_AP)],
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        breakdown: Breakdown = result.details
        whole = breakdown.whole
        drawn = whole
        caption = (
            "Moving right, the cut-off loosens: more positives are found, and a smaller share of those "
            "flagged is truly positive. A guess would stay on the grey line at the prevalence. "
            "AP is average precision."
        )
        if len(whole) > figures.MOST_GROUPS:
            drawn = sorted(whole, key=lambda each: -each.values[_AP])[:4]
            caption += " The first panel has the four best curves."
        charts = {"curves": _chart(f"Finding {in_prose(whole[0].binary.positive)}", drawn, palette)}
        if len(whole) > figures.MOST_SCORES:
            charts["precision"] = figures.by_score(breakdown, _AP, palette)
        return [Figure("Precision against recall", caption, charts), *_of_groups(breakdown, palette)]


def _of_groups(breakdown: Breakdown, palette: Palette) -> list[Figure]:
    if not breakdown.groups:
        return []
    panels = {
        f"groups-{each.score.name}": partial(
            _chart, f"{each.label} by {breakdown.by}", breakdown.groups_of(each), palette
        )
        for each in breakdown.whole
    }
    few = len(breakdown.groups) <= figures.MOST_GROUPS and len(breakdown.whole) <= figures.MOST_SCORES
    overview = {"group-precision": partial(figures.by_group, breakdown, breakdown.whole, _AP, palette)}
    warning = "Precision depends on prevalence, so compare each group with its own"
    return [
        Figure(
            f"Precision against recall by {breakdown.by}",
            f"{warning} level line.",
            figures.Deferred(panels),
            shown=few,
        ),
        Figure(
            f"Average precision by {breakdown.by}",
            f"Dots are estimates and bars their intervals. {warning}, which the table gives.",
            figures.Deferred(overview),
            shown=not few or breakdown.ordered,
        ),
    ]


def _chart(title: str, parts: Sequence[Part], palette: Palette) -> Spec:
    labels = [f"{each.group or each.score.title}, AP {fixed(each.values[_AP])}" for each in parts]
    axes = rate_axis("Recall (sensitivity)"), rate_axis("Precision (positive predictive value)")
    plot = Plot(title, f"Precision-recall curves: {'; '.join(labels[:12])}.", *axes)
    plot.corner = "left"
    lines, tips, floors = [], [], []
    for label, part in zip(labels, parts, strict=True):
        k, curve = plot.series(figures.style(part, palette), label), part.binary.curve
        if not curve.has_both:
            continue
        odds = (1 - curve.prevalence) / curve.prevalence
        fpr, se = curve.trace()
        rises = np.flatnonzero(np.diff(se)) + 1
        recall, precision = se[rises], se[rises] / (se[rises] + odds * fpr[rises])
        kept = thin(recall, precision, 160 if len(parts) <= 3 else 60)
        lines += rows(k=k, x=np.r_[0, recall[kept]], y=np.r_[precision[0], precision[kept]])
        floors += rows(k=k, y=curve.prevalence)
        cutoffs, se, fpr = landmarks(curve, max(10, 60 // len(parts)))
        exact = se / (se + odds * fpr)
        rules = [part.binary.rule(at) for at in cutoffs.tolist()]
        tips += rows(k=k, x=se, y=exact, t0=rules, t1=list(map(fixed, se)), t2=list(map(fixed, exact)))
    if len({each["y"] for each in floors}) == 1:
        k = plot.series(Style(MUTED, (4, 4)), f"Prevalence, {fixed(floors[0]['y'])}")
        floors = rows(k=k, y=floors[0]["y"])
    plot.add("rule", floors, {"y": "y", "color": "k"}, strokeDash=[4, 4])
    plot.lines(lines, interpolate="step-before")
    plot.hover(tips, ["Rule", "Recall", "Precision"])
    return plot.chart()
