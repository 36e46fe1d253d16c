"""One model's frames: class sizes, the confusion matrix, ROC curves and reliability bins."""

import numpy as np
import polars as pl

from rocreport.jobs.multiclass.analysis import Classifier, MulticlassAnalysis
from rocreport.jobs.shared.classes import MOST_DRAWN, MOST_SHOWN
from rocreport.jobs.shared.curves import confusion_frame, roc_frame
from rocreport.results.tidy import frame, from_records, stacked
from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import Bins, rows_between
from rocreport.stats.intervals.bins import bin_limits
from rocreport.stats.multiclass.measures import TopClassEce
from rocreport.stats.privacy.grid import rows_up_to

# For each class that gets a curve: its cases against the rest, and their counts at the cut-offs on show.
Curves = dict[str, tuple[Cases, Counts]]


def class_sizes(analysis: MulticlassAnalysis, part: Classifier) -> pl.DataFrame:
    names = [analysis.names[at] for at in analysis.listed]
    return frame(**{"class": names}, n=part.sizes[analysis.listed])


def of(analysis: MulticlassAnalysis) -> dict[str, pl.DataFrame]:
    frames = {"confusion": confusion_frame(*analysis.confusion(analysis.predictions))}
    if analysis.predictions.outputs:
        bins = TopClassEce().fit(analysis.predictions.top_class.counts)
        curves = _curves(analysis, bins.edges[1:-1])
        frames |= {"roc": _roc(curves), "reliability": _reliability(analysis, bins, curves)}
    return frames | {"equal_recalls": from_records([analysis.whole.values["equal_recalls"]])}


def _roc(curves: Curves) -> pl.DataFrame:
    points = 160 if len(curves) <= 4 else 60
    return stacked(
        curve.select(pl.lit(name).alias("class"), pl.all())
        for name, (_, counts) in curves.items()
        if (curve := roc_frame(counts, points)) is not None
    )


def _curves(analysis: MulticlassAnalysis, edges: Floats) -> Curves:
    """Every class's curve or, of many, those with the lowest AUC.

    On a shared table their cut-offs are the reliability bins' `edges`, as far as enough rows lie between.
    """
    names, predictions = analysis.names, analysis.predictions
    assert predictions.outputs
    areas = [analysis.whole.classes[name]["auc"].value for name in names]
    drawn = [at for at in analysis.listed if areas[at] is not None]
    if len(names) > MOST_SHOWN:
        drawn = sorted(drawn, key=lambda at: areas[at] or 0)[:MOST_DRAWN]
    curves, taken = {}, list[int]()
    for at in drawn:
        cases = Cases.of(predictions.outputs.probability(at), predictions.true == at, predictions.sample)
        # Of two classes, one curve mirrors the other, and must stop at the same rows.
        mirrored = [max(0, len(cases.counts.keys) - step) for step in taken]
        wanted = mirrored or cases.counts.steps(edges).tolist()
        counts = analysis.table.shown_counts(f"{analysis.reading.scores[at].name} of a class", cases, wanted)
        if counts.is_coarse and len(names) == 2:
            taken = cases.counts.steps(counts.scores).tolist()
        curves[names[at]] = cases, counts
    return curves


def _shown_steps(cases: Cases, shown: Counts) -> Ints:
    """The indices, in the cases' exact curve, of the `shown` cut-offs and of both ends."""
    return np.unique(np.r_[0, cases.counts.steps(shown.scores), len(cases.counts.keys)])


def _is_near_curves(cases: Cases, bins: Bins, curves: Curves, min_rows: int) -> Mask:
    """Marks the bin edges at which subtracting the classes' curves from the bins would isolate a few rows.

    A class with a probability over a half is the one called, so there the curves add up to the bins.
    """
    above = below = np.r_[0, rows_between(cases, bins.steps).cumsum()]
    for of_class, counts in curves.values():
        steps, at_edges = _shown_steps(of_class, counts), of_class.counts.steps(bins.edges)
        rows = rows_up_to(of_class, steps)
        above = above - rows[np.searchsorted(steps, at_edges, "right") - 1]
        below = below - rows[np.searchsorted(steps, at_edges)]
    left = np.abs([above, below])
    is_few = ((left > 0) & (left < min_rows * cases.sample.copies)).any(axis=0)
    return np.asarray(is_few & (bins.edges >= 0.5) & (bins.edges < 1))


def _reliability(analysis: MulticlassAnalysis, bins: Bins, curves: Curves) -> pl.DataFrame:
    """The non-empty bins of the calibration error. On a shared table, small ones are merged."""
    cases, name = analysis.predictions.top_class, f"{analysis.reading.scores[0].name} of the top class"
    is_kept = np.ones(len(bins.edges), bool)
    if (min_rows := analysis.table.min_rows) > 1:
        is_kept = ~_is_near_curves(cases, bins, curves, min_rows)
        shown = analysis.table.shown_counts(name, cases, bins.steps[is_kept].tolist())
        is_kept &= np.isin(bins.steps, _shown_steps(cases, shown))
    bins = Bins.between(cases.counts, bins.edges[is_kept][::-1])
    sizes, limits = rows_between(cases, bins.steps), bin_limits(bins, cases, analysis.estimator.confidence)
    return from_records(
        {
            "from": bins.edges[at + 1],
            "to": bins.edges[at],
            "n": cases.sample.in_cases(sizes[at]),
            "predicted": bins.predicted[at],
            "observed": bins.observed[at],
            "observed_ci": limits[at],
        }
        for at in np.flatnonzero(sizes)[::-1]
    )
