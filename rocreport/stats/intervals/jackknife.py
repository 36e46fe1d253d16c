"""The delete-one-cluster jackknife. Linearisation understates the error where a few clusters dominate."""

from functools import partial
from typing import NamedTuple

import numpy as np

from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.design import Deviations, Sample
from rocreport.stats.intervals.resampling import grid_for
from rocreport.stats.measures.base import CellMeasure
from rocreport.stats.subjects import AnySubject, Estimable, Subject

# Deleting a cluster with less than this share of each class moves a measure linearly, as it would a mean.
_LARGE_SHARE = 0.02


def degrees_of_freedom(sample: Sample) -> float:
    """Kish's effective number of clusters less 1, and at most the design's own."""
    if not sample.has_clusters:
        return sample.degrees_of_freedom
    return min(sample.degrees_of_freedom, max(1.0, _clusters(sample).kish - 1))


def freedom_of(subject: AnySubject) -> float:
    """As `degrees_of_freedom`, but for a measure within classes at most a class's clusters less 1.

    A sensitivity whose positives lie in 3 of 40 clusters has 2 degrees of freedom, not 39.
    """
    of_classes = (max(1.0, count - 1) for count in subject.class_clusters)
    return min([degrees_of_freedom(subject.sample), *of_classes])


class _Clusters(NamedTuple):
    """Each cluster's stratum, that stratum's size, and the share of the weight that is `kept` without it."""

    stratum: Ints
    sizes: Floats
    kept: Floats
    kish: float


def _clusters(sample: Sample) -> _Clusters:
    """Cached, since every measure on a sample needs the same, and it takes longer than the measure."""

    def describe() -> _Clusters:
        design, rows = sample.design, np.ones(sample.rows)
        stratum = np.zeros(design.units, np.int64) if design.unit_stratum is None else design.unit_stratum
        sizes = design.stratum_sizes[stratum]
        shares = sample.by_cluster(sample.reweighted(rows))
        shares /= shares.sum() or 1
        kept = 1 - sizes / np.maximum(sizes - 1, 1) * (shares - np.bincount(stratum, shares)[stratum] / sizes)
        return _Clusters(
            stratum, sizes, np.where(kept > 1e-9, kept, 1), sample.effective_size(rows.astype(bool))
        )

    return sample.remember("jackknife", describe)


def variance(subject: Estimable) -> float:
    linearised = subject.deviations()
    assert linearised
    return deviations(subject, linearised).variance


def deviations(subject: Estimable, linearised: Deviations) -> Deviations:
    """How far the estimate moves without each cluster, when the rest of its stratum takes its place."""
    if not (sample := subject.sample).has_clusters:
        return linearised
    stratum, sizes, kept, _ = _clusters(sample)
    moves = (linearised.units - (linearised.strata / np.sqrt(sample.design.stratum_sizes))[stratum]) / kept
    # Fitted weights would have to be fitted again, which only the linearised moves allow for.
    if isinstance(subject, Subject) and sample.reweighting is None:
        leave_out = partial(_without_large_clusters, subject, stratum, sizes)
        large, exact = subject.cases.counts.remember(("jackknife", subject.measure, sample), leave_out)
        # A cluster that the measure is undefined without keeps its linear move.
        moves[large] = np.where(np.isfinite(exact), exact * np.sqrt(1 - 1 / sizes[large]), moves[large])
    return Deviations(moves, np.zeros(0))


def _without_large_clusters(subject: Subject, stratum: Ints, sizes: Floats) -> tuple[Ints, Floats]:
    """The large clusters, and how far deleting each lowers the estimate, taken on a grid of cut-offs."""
    (measure, cases), sample = subject, subject.sample
    counts, positive = cases.counts, cases.rows.positive

    def find_large() -> Ints:
        amounts = np.column_stack([sample.by_cluster(side.astype(float)) for side in (positive, ~positive)])
        return np.flatnonzero((amounts > _LARGE_SHARE * amounts.sum(axis=0)).any(axis=1) & (sizes > 1))

    if not len(large := counts.remember(("large clusters", sample), find_large)):
        return large, np.zeros(0)
    steps = (
        np.unique(measure.steps(counts)) if isinstance(measure, CellMeasure) else grid_for(measure, counts)
    )
    stretches = np.arange(width := len(steps) - 1)
    cell = cases.of_rows(stretches, stretches + width, steps)

    def cells_of(codes: Ints, wanted: Ints) -> Floats:
        """For each `wanted` code, the amount in each cell of the clusters that have that code."""
        known, places = np.unique(wanted, return_inverse=True)
        row = np.full(len(sizes), len(known))
        row[known] = np.arange(len(known))
        return sample.table(row[codes], cell, (len(known) + 1, 2 * width), np.ones(sample.rows))[places]

    whole, size = np.concatenate(counts.amounts(steps)), sizes[large, None]
    deleted = cells_of(np.arange(len(sizes)), large)
    others = (whole if sample.design.stratum is None else cells_of(stratum, stratum[large])) - deleted
    cells = np.vstack([whole, whole - deleted + others / (size - 1)])
    cells = np.where(cells > 1e-9 * whole, cells, 0).reshape(-1, 2, width)
    tp, fp = np.pad(cells.cumsum(axis=2), ((0, 0), (0, 0), (1, 0))).transpose(1, 0, 2)
    totals = tp[:, -1], fp[:, -1]
    defined = (np.minimum if measure.needs == "ranking" else np.add)(*totals) > 0
    values = np.full(len(cells), np.nan)
    values[defined] = measure.of_resamples(counts.only(steps), tp[defined], fp[defined])
    return large, values[0] - values[1:]
