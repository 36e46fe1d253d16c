"""A calibration's bins, as its results list them."""

import numpy as np

from rocreport.jobs.shared.breakdown import ScorePart
from rocreport.results.tidy import Record
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import Bins, for_bins, rows_between
from rocreport.stats.intervals.bins import bin_limits
from rocreport.stats.privacy.grid import nearest


def on_grid(bins: Bins, counts: Counts, grid: Counts) -> Bins:
    """The bins with each edge moved to the grid, past as few scores as possible."""
    cutoffs = grid.scores[:-1][grid.scores[:-1] > 0]
    # Different extreme logits can round to the same risk.
    steps, first = np.unique(counts.steps(cutoffs), return_index=True)
    inner = bins.steps[(bins.steps > 0) & (bins.steps < len(counts.keys))]
    return Bins.between(counts, np.r_[0, np.sort(cutoffs[first][np.isin(steps, nearest(steps, inner))]), 1])


def bin_records(part: ScorePart, bins: Bins) -> list[Record]:
    cases, edges = part.cases(as_risks=True), bins.edges[::-1]
    everyone = cases
    if cases.everyone and cases.sample.censoring:
        everyone, cases = cases.everyone, for_bins(cases, edges)
        bins = Bins.between(cases.counts, edges)
    sizes = rows_between(everyone, np.r_[0, everyone.counts.steps(bins.edges[1:])])
    ends = bin_limits(bins, cases, part.estimator.confidence)
    return [
        {
            "from": float(bins.edges[at + 1]),
            "to": float(bins.edges[at]),
            "n": cases.sample.in_cases(sizes[at]),
            "predicted": float(bins.predicted[at]) if sizes[at] else None,
            "observed": float(bins.observed[at]) if bins.amounts[at] else None,
            "observed_ci": ends[at],
        }
        for at in reversed(range(len(sizes)))
    ]
