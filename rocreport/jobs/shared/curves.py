"""Frames that several kinds give: a ROC curve, a confusion matrix, and the flow of rows to each result."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.jobs.shared.breakdown import ScorePart
from rocreport.results.tidy import frame
from rocreport.sources.study.reporting.data_methods import untested
from rocreport.stats.arrays import Amounts, Floats, Mask
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve

# The lowest rate that a log axis shows.
LEAST_RATE = 1e-6
# A larger confusion matrix goes without its empty cells.
_MOST_IN_FULL = 20


def points_for(curves: int) -> int:
    """How many points to keep of each curve, in a chart of this many curves."""
    return max(40, round(300 / max(1, curves / 3) ** 0.5))


def readable(curve: Curve, cutoffs: Floats) -> Floats:
    """A table's cut-offs in the fewest digits that split its rows the same way. A model's stay exact."""
    return curve.shortened(cutoffs) if isinstance(curve, Counts) else cutoffs


def on_grid(part: ScorePart, cutoffs: Floats, *, as_risks: bool = False) -> Mask:
    """Which cut-offs are safe to show, because they split the rows just as a cut-off of the grid does."""
    whole, shown = replace(part.table, within=()), part.table.shown(part.score).counts
    if not shown.is_coarse:
        return np.ones(len(cutoffs), bool)
    exact = whole.binary(part.score).curve
    steps = (whole.risks(part.score).curve if as_risks else exact).steps(cutoffs)
    return np.isin(steps, np.r_[0, exact.steps(shown.scores), len(exact.keys)])


def roc_frame(curve: Curve, count: int = 300) -> pl.DataFrame | None:
    """The ROC curve. Over `2 * count` points, it is thinned, with detail at a log axis's low rates."""
    if not curve.has_both:
        return None
    cutoffs, fpr, se = curve.operating_points()
    length, kept = fpr + se + np.log10(np.maximum(fpr, LEAST_RATE)) / 8, np.arange(len(se))
    if len(se) > 2 * count + 1:
        marks = np.searchsorted(length, np.linspace(length[0], length[-1], count)).clip(1, len(se) - 1)
        # Both ends of a long stretch are kept, so that a jump stays a jump.
        is_long = length[marks] - length[marks - 1] > (length[-1] - length[0]) / count
        kept = np.unique(np.r_[0, marks, marks[is_long] - 1, len(se) - 1])
    return frame(cutoff=readable(curve, cutoffs[kept]), false_positive_rate=fpr[kept], sensitivity=se[kept])


def confusion_frame(names: Sequence[str], confusion: Amounts) -> pl.DataFrame:
    true, called = np.nonzero((confusion > 0) | (len(names) <= _MOST_IN_FULL))
    amounts, totals, classes = confusion[true, called], confusion.sum(axis=1), pl.Series(names)
    share = amounts / np.where(totals, totals, 1)[true]
    return frame(true_class=classes[true], called=classes[called], amount=amounts, share=share)


def confusion_values(names: Sequence[str], confusion: Amounts) -> dict[str, dict[str, float]]:
    """The matrix for the results. With very many classes, it omits the empty cells off the diagonal."""
    is_whole = len(names) <= limits.CLASSES
    return {
        true: {called: n for called, n in zip(names, row, strict=True) if is_whole or n or called == true}
        for true, row in zip(names, confusion.tolist(), strict=True)
    }


def flow_frame(part: ScorePart, cutoffs: Sequence[float | None], results: Sequence[str]) -> pl.DataFrame:
    """Unweighted counts for the flow diagram: rows `left_out`, by reason, and the rest by `result` and class.

    The cut-offs, from the strictest, divide the rows into the results.
    """
    table, binary = part.table, part.table.binary(part.score)
    ends = [_flagged(part, cutoff) for cutoff in (None, *cutoffs, -part.score.sign * np.inf)]
    flagged = np.maximum.accumulate(ends)
    tallies = {name: after - before for name, (before, after) in zip(results, pairwise(flagged), strict=True)}
    if binary.n_indeterminate or binary.n_unlabelled > flagged[-1, -1]:
        cases = table.worst_case(part.score, None)
        everyone = cases.n_positive, cases.n_negative, cases.n_censored, binary.n_unlabelled
        tallies["Indeterminate"] = everyone - flagged[-1]
    counts = dict.fromkeys(("rows", "positives", "negatives", "censored", "unlabelled"), pl.Int64)
    schema = {"left_out": pl.String, "result": pl.String, **counts}
    rows = [(reason, None, count, *[None] * 4) for reason, count in untested(table.columns, binary)]
    tested = [(None, name, int(tally.sum()), *tally.tolist()) for name, tally in tallies.items()]
    return pl.DataFrame([*rows, *tested], schema, orient="row")


def _flagged(part: ScorePart, cutoff: float | None) -> tuple[int, int, int, int]:
    """The numbers of positive, negative, censored and unlabelled cases that a cut-off calls positive."""
    cases = part.cases()
    unlabelled = part.table.unlabelled_flagged(part.score, cutoff) if part.binary.n_unlabelled else 0
    if not cases.counts.weighted:
        tp, fp, _, _ = cases.counts.cells(cutoff)
        return int(tp), int(fp), 0, unlabelled
    sample, rows = cases.sample, cases.flagged(cutoff)
    positives = sample.count(rows & cases.rows.positive)
    lost = sample.count(rows & sample.reweighting.lost) if sample.reweighting else 0
    return positives, sample.count(rows) - positives - lost, lost if sample.censoring else 0, unlabelled
