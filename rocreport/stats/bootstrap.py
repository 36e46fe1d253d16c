"""A stratified bootstrap that resamples counts, so that its cost does not grow with the rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from rocreport.stats.arrays import Floats, Interval, Ints, blocks, critical_z
from rocreport.stats.counts import Counts
from rocreport.stats.precision import average_precision
from rocreport.stats.rules import Rule

# With more corners than this, neighbouring ones are merged before resampling.
GRID = 500


def uses_grid(counts: Counts) -> bool:
    return len(counts.corners.keys) > GRID


def _coarse(counts: Counts, *focus: int) -> Counts:
    """An even grid of the corners that grows finer towards each step in `focus`."""
    corners = counts.corners
    last = len(corners.keys)
    near = np.geomspace(1, last, 60).astype(np.int64)
    steps = np.concatenate([corners.spread(GRID), *(np.r_[at - near, at, at + near] for at in focus)])
    return corners.only(np.unique(steps.clip(0, last)))


def _draw(random: np.random.Generator, cumulative: Ints, resamples: int) -> Ints:
    """Resampled cumulative counts of one class, one row for each resample."""
    cells, size = np.diff(cumulative), int(cumulative[-1])
    used = np.flatnonzero(cells)
    drawn = np.zeros((resamples, len(cumulative)), np.int64)
    if size <= 6 * len(used):  # With few rows to a cell, drawing rows beats drawing binomials.
        picks = np.repeat(used + 1, cells[used])[random.integers(size, size=(resamples, size))]
        picks += np.arange(resamples)[:, None] * len(cumulative)
        drawn = np.bincount(picks.ravel(), minlength=drawn.size).reshape(drawn.shape)
    else:
        drawn[:, used + 1] = random.multinomial(size, cells[used] / size, resamples)
    return drawn.cumsum(axis=1)


@dataclass(frozen=True)
class CutoffSpread:
    """`interval` has an infinite end where resamples call nothing positive."""

    interval: Interval | None
    sensitivity: float | None
    specificity: float | None
    unreachable: int


@dataclass(frozen=True)
class Bootstrap:
    resamples: int
    seed: int
    confidence: float

    @property
    def _tails(self) -> list[float]:
        return [(1 - self.confidence) / 2, (1 + self.confidence) / 2]

    def _batches(self, counts: Counts) -> Iterator[tuple[Ints, Ints]]:
        random = np.random.default_rng(self.seed)
        for batch in blocks(self.resamples, 100):
            size = batch.stop - batch.start
            yield _draw(random, counts.tp, size), _draw(random, counts.fp, size)

    def band(self, counts: Counts, rates: Floats) -> tuple[Floats, Floats]:
        """Pointwise percentile limits of sensitivity at each false-positive rate."""
        wanted = rates * counts.negatives
        curves = []
        for tp, fp in self._batches(_coarse(counts)):
            left = np.array([row.searchsorted(wanted + 1e-9, side="right") for row in fp]) - 1
            right = np.minimum(left + 1, fp.shape[1] - 1)
            x0, x1, y0, y1 = (np.take_along_axis(side, at, 1) for side in (fp, tp) for at in (left, right))
            curves.append(y0 + (y1 - y0) * np.maximum(wanted - x0, 0) / np.maximum(x1 - x0, 1))
        low, high = np.quantile(np.concatenate(curves) / counts.positives, self._tails, axis=0)
        return low, high

    def precision_interval(self, counts: Counts, value: float) -> Interval | None:
        """A normal interval on the logit scale, from the bootstrap standard error of average precision."""
        if min(counts.positives, counts.negatives) < 2:
            return None
        se = np.concatenate([average_precision(*batch) for batch in self._batches(_coarse(counts, 0))]).std(
            ddof=1
        )
        if se < 1e-14 or value >= 1:
            return None
        reach = critical_z(self.confidence) * se / (value * (1 - value))
        return float(expit(logit(value) - reach)), float(expit(logit(value) + reach))

    def cutoff(
        self, counts: Counts, rule: Rule, prevalence: float | None, chosen: float | None
    ) -> CutoffSpread:
        """Choose the cut-off again in each resample, and try it on the rows that the resample left out."""
        if min(counts.positives, counts.negatives) < 2:
            return CutoffSpread(None, None, None, 0)
        grid = _coarse(counts, counts.corners.step(chosen))
        share = counts.prevalence if prevalence is None else prevalence
        steps, left_out = [], np.zeros((2, 2))
        for tp, fp in self._batches(grid):
            step = rule.pick_each(tp / grid.positives, fp / grid.negatives, share)
            met = step >= 0
            steps.append(step[met])
            flagged = np.arange(len(grid.keys)) < step[met, None]
            for sums, drawn, observed in zip(left_out, (tp, fp), (grid.tp, grid.fp), strict=True):
                missed = _never_drawn(np.diff(observed), np.diff(drawn[met]))
                sums += missed[flagged].sum(), missed.sum()
        picked = np.concatenate(steps)
        if not len(picked) or not left_out[:, 1].all():
            return CutoffSpread(None, None, None, self.resamples - len(picked))
        thresholds = np.r_[grid.sign * np.inf, grid.scores]
        low, high = np.sort(thresholds[np.quantile(picked, self._tails, method="inverted_cdf").astype(int)])
        se, fpr = left_out[:, 0] / left_out[:, 1]
        return CutoffSpread(
            (float(low), float(high)), float(se), float(1 - fpr), self.resamples - len(picked)
        )


def _never_drawn(rows: Ints, draws: Ints) -> Floats:
    """The expected number of a cell's rows that its draws miss, which is exact for a single row."""
    miss = np.log1p(-1 / np.maximum(rows, 2))
    return np.where(rows > 1, rows * np.exp(draws * miss), rows * (draws == 0))
