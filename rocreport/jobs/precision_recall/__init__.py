"""Precision against recall."""

import numpy as np
import polars as pl

from rocreport.jobs.precision_recall import wording
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.contract import Context, GroupedJob, WithReference
from rocreport.jobs.shared.curves import points_for
from rocreport.results.result import Result
from rocreport.results.tidy import frame
from rocreport.stats.arrays import thin
from rocreport.stats.measures.average_precision import AveragePrecision

_METHOD = "Average precision is the sum of precision over the steps in recall, without interpolation."


class PrecisionRecall(WithReference, GroupedJob):
    """Precision-recall curves as steps, with average precision and its interval."""

    heading = "Precision and recall"
    drawn_by = "rocreport.jobs.precision_recall.figures:draw"
    family_by = "rocreport.jobs.shared.families:precision_recall"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    def compute(self, context: Context) -> Result:
        context.table()
        breakdown = Breakdown.of(self, context)
        for part in breakdown:
            part.estimate("average_precision", AveragePrecision())
            part.values["prevalence"] = part.prevalence
        count = points_for(max(len(breakdown.whole), len(breakdown.groups))) // 2
        curves = breakdown.frame(lambda part: _curve(part, count), breakdown.drawn)
        result = breakdown.result(breakdown.tidy(precision_recall=curves), [_METHOD])
        return Comparisons.of(breakdown, ["average_precision"]).added_to(result) if self.reference else result


def _curve(part: ScorePart, count: int) -> pl.DataFrame | None:
    """Precision and recall at each cut-off where recall rises, thinned to about `count` points."""
    if not (counts := part.table.shown(part.score).counts).has_both:
        return None
    corners = counts.corners
    rises = np.flatnonzero(np.diff(corners.tp)) + 1
    recall = corners.tp[rises] / counts.positives
    precision = corners.tp[rises] / (corners.tp + corners.fp)[rises]
    kept = thin(recall, precision, count)
    cutoffs = counts.shortened(corners.scores[rises[kept] - 1])
    return frame(cutoff=cutoffs, recall=recall[kept], precision=precision[kept])
