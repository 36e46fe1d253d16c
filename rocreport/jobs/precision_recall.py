"""Precision against recall."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from altair import LayerChart

from rocreport.base.names import in_prose
from rocreport.base.numbers import estimate, fixed, level
from rocreport.charts.curves import landmarks
from rocreport.charts.palette import MUTED, Style
from rocreport.charts.plot import Plot, rate_axis, rows
from rocreport.job import Context, Estimate, Figure, Note, Palette, Result, Table
from rocreport.kit import remarks
from rocreport.kit.grouped import GroupedJob, Measured, Survey
from rocreport.stats.arrays import thin
from rocreport.stats.bootstrap import uses_grid
from rocreport.stats.counts import Counts
from rocreport.stats.precision import average_precision


class PrecisionRecall(GroupedJob):
    """Precision-recall curves as steps, with average precision and its interval."""

    heading: ClassVar[str] = "Precision and recall"

    def compute(self, context: Context) -> Result:
        def measure(counts: Counts) -> dict[str, Any]:
            value = (
                min(1.0, float(average_precision(counts.corners.tp, counts.corners.fp)))
                if counts.has_both
                else None
            )
            interval = None if value is None else context.bootstrap.precision_interval(counts, value)
            return {
                "average_precision": value,
                "average_precision_ci": interval,
                "prevalence": counts.prevalence if counts.total else None,
            }

        table = context.table()
        survey = Survey.of(
            table, [table.binary(each) for each in table.scores(self.scores)], self.by, measure
        )
        cells: list[list[Any]] = []
        notes = survey.notes
        for label, each in survey.labelled():
            value = each.values["average_precision"]
            interval = each.values["average_precision_ci"]
            cells.append(
                [
                    label,
                    Estimate(value, interval),
                    Estimate(each.values["prevalence"]),
                    each.binary.curve.total,
                ]
            )
            if value is not None and interval is None:
                notes.append(
                    Note(
                        "interval-undefined",
                        f"The average precision of {label} has no interval, because "
                        "resampling does not vary it.",
                    )
                )
        best = max(survey.whole, key=lambda each: each.values["average_precision"])
        size = estimate(
            best.values["average_precision"], best.values["average_precision_ci"], context.confidence
        )
        which = "the highest average precision," if len(survey.whole) > 1 else "an average precision of"
        resampling = remarks.resampling(
            context.resamples, context.seed, any(uses_grid(each.binary.curve) for each in survey.whole)
        )
        confidence = level(context.confidence)
        resampled = any(each.values["average_precision_ci"] for _, each in survey.labelled())
        spread = (
            f" Its {confidence} interval is normal on the logit scale (after Boyd, Eng and Page, 2013), with "
            f"the standard error from {resampling}, each weighted to a prevalence drawn at random."
        )
        return Result(
            survey.values,
            [
                Table(
                    "precision",
                    "Average precision",
                    ["Score", f"Average precision ({confidence} CI)", "Prevalence", "Rows"],
                    cells,
                )
            ],
            notes,
            [
                f"{best.binary.score.title} has {which} {size}, where guessing gives "
                f"{fixed(best.values['prevalence'])}."
            ],
            f"{survey.sentence} Average precision is the sum of precision over the steps in recall, without "
            f"interpolation.{spread if resampled else ''}",
            survey,
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        survey: Survey = result.details
        series = [
            (each.binary.score.title, palette.of_score(each.binary.score.name), each) for each in survey.whole
        ]
        caption = (
            "Moving right, the cut-off loosens: more positives are found, and a smaller share of those "
            "flagged is truly positive. "
            "A guess would stay on the grey line at the prevalence. AP is average precision."
        )
        figures = [
            Figure(
                "Precision against recall",
                caption,
                {"curves": _chart(f"Finding {in_prose(survey.whole[0].binary.positive)}", series)},
            )
        ]
        if survey.groups:
            charts = {
                f"groups-{each.binary.score.name}": _chart(
                    f"{each.binary.score.title} by {self.by}",
                    [(name, palette.of_group(name), own[at]) for name, own in survey.groups.items()],
                )
                for at, each in enumerate(survey.whole)
            }
            caption = "Precision depends on prevalence, so compare each group with its own level line."
            figures.append(Figure(f"Precision against recall by {self.by}", caption, charts))
        return figures


def _chart(title: str, series: Sequence[tuple[str, Style, Measured]]) -> LayerChart:
    labels = [f"{label}, AP {fixed(each.values['average_precision'])}" for label, _, each in series]
    plot = Plot(
        title,
        f"Precision-recall curves: {'; '.join(labels[:12])}.",
        rate_axis("Recall (sensitivity)"),
        rate_axis("Precision (positive predictive value)"),
    )
    plot.corner = "left"
    lines, tips, floors = [], [], []
    for label, (_, style, each) in zip(labels, series, strict=True):
        k, counts = plot.series(style, label), each.binary.curve
        if not counts.has_both:
            continue
        corners = counts.corners
        rises = np.flatnonzero(np.diff(corners.tp)) + 1
        recall = corners.tp[rises] / counts.positives
        precision = corners.tp[rises] / (corners.tp[rises] + corners.fp[rises])
        kept = thin(recall, precision, 160)
        lines += rows(k=k, x=np.r_[0, recall[kept]], y=np.r_[precision[0], precision[kept]])
        floors += rows(k=k, y=counts.prevalence)
        cutoffs, se, fpr = landmarks(counts, max(10, 60 // len(series)))
        exact = se * counts.positives / (se * counts.positives + fpr * counts.negatives)
        tips += rows(
            k=k,
            x=se,
            y=exact,
            t0=[each.binary.rule(at) for at in cutoffs.tolist()],
            t1=[fixed(at) for at in se],
            t2=[fixed(at) for at in exact],
        )
    if len({each["y"] for each in floors}) == 1:
        k = plot.series(Style(MUTED, (4, 4)), f"Prevalence, {fixed(floors[0]['y'])}")
        floors = rows(k=k, y=floors[0]["y"])
    plot.add("rule", floors, {"y": "y", "color": "k"}, strokeDash=[4, 4])
    plot.lines(lines, interpolate="step-before")
    plot.hover(tips, ["Rule", "Recall", "Precision"])
    return plot.chart()
