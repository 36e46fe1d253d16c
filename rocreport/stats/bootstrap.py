"""A stratified bootstrap that resamples counts, so that its cost does not grow with the rows."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit, logit

from rocreport.stats.arrays import Floats, Interval, Ints, blocks, critical_z
from rocreport.stats.counts import Counts
from rocreport.stats.precision import average_precision
from rocreport.stats.rules import Rule

# With more corners than this, neighbouring ones are merged before resampling.
GRID = 500
BAND_RATES = np.linspace(0, 1, 101)

T = TypeVar("T")


def uses_grid(counts: Counts) -> bool:
    return len(counts.corners.keys) > GRID


def _coarse(counts: Counts, focus: int) -> Counts:
    """An even grid of the corners that grows finer towards the step `focus`."""
    corners = counts.corners
    last = len(corners.keys)
    near = np.geomspace(1, last, 60).astype(np.int64)
    steps = np.r_[corners.spread(GRID), focus - near, focus, focus + near]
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
class CurveSpread:
    """`low` and `high` are pointwise percentile limits of sensitivity at BAND_RATES."""

    low: Floats
    high: Floats
    precision_se: float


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

    def _each_batch(self, grid: Counts, measure: Callable[[Ints, Ints, np.random.Generator], T]) -> list[T]:
        """Each batch has a random stream of its own, so the result does not depend on the threads."""

        def one(batch: slice) -> T:
            random = np.random.default_rng([self.seed, batch.start])
            size = batch.stop - batch.start
            return measure(_draw(random, grid.tp, size), _draw(random, grid.fp, size), random)

        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            return list(pool.map(one, blocks(self.resamples, 100)))

    def curves(self, counts: Counts) -> CurveSpread:
        """One set of resamples serves both the ROC curve and the precision-recall curve."""
        known = _spreads.setdefault(counts, {})
        if self not in known:
            batches = self._each_batch(
                _coarse(counts, 0),
                lambda tp, fp, random: (_sensitivities(tp, fp), _precisions(tp, fp, random)),
            )
            sensitivities, precisions = map(np.concatenate, zip(*batches, strict=True))
            low, high = np.quantile(sensitivities, self._tails, axis=0)
            known[self] = CurveSpread(low, high, float(precisions.std(ddof=1)))
        return known[self]

    def precision_interval(self, counts: Counts, value: float) -> Interval | None:
        """A normal interval on the logit scale, from the bootstrap standard error of average precision."""
        if min(counts.positives, counts.negatives) < 2 or value >= 1:
            return None
        if (se := self.curves(counts).precision_se) < 1e-14:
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

        def choose(tp: Ints, fp: Ints, _: object) -> tuple[Ints, Floats]:
            step = rule.pick_each(tp / grid.positives, fp / grid.negatives, share)
            met = step >= 0
            flagged = np.arange(len(grid.keys)) < step[met, None]
            sides = ((grid.tp, tp), (grid.fp, fp))
            missed = [_never_drawn(np.diff(observed), np.diff(drawn[met])) for observed, drawn in sides]
            return step[met], np.array([(each[flagged].sum(), each.sum()) for each in missed])

        steps, sums = zip(*self._each_batch(grid, choose), strict=True)
        picked, left_out = np.concatenate(steps), np.sum(sums, axis=0)
        if not len(picked) or not left_out[:, 1].all():
            return CutoffSpread(None, None, None, self.resamples - len(picked))
        thresholds = np.r_[grid.sign * np.inf, grid.scores]
        low, high = np.sort(thresholds[np.quantile(picked, self._tails, method="inverted_cdf").astype(int)])
        se, fpr = left_out[:, 0] / left_out[:, 1]
        return CutoffSpread(
            (float(low), float(high)), float(se), float(1 - fpr), self.resamples - len(picked)
        )


_spreads: WeakKeyDictionary[Counts, dict[Bootstrap, CurveSpread]] = WeakKeyDictionary()


def _sensitivities(tp: Ints, fp: Ints) -> Floats:
    """Of each resample, at each of BAND_RATES."""
    wanted = BAND_RATES * fp[0, -1]
    left = np.array([row.searchsorted((wanted + 1e-9).astype(np.int64), side="right") for row in fp]) - 1
    right = np.minimum(left + 1, fp.shape[1] - 1)
    x0, x1, y0, y1 = (np.take_along_axis(side, at, 1) for side in (fp, tp) for at in (left, right))
    return np.asarray((y0 + (y1 - y0) * np.maximum(wanted - x0, 0) / np.maximum(x1 - x0, 1)) / tp[0, -1])


def _precisions(tp: Ints, fp: Ints, random: np.random.Generator) -> Floats:
    """Average precision rests on the prevalence, so each resample is weighted to class sizes drawn afresh."""
    positives, negatives = int(tp[0, -1]), int(fp[0, -1])
    total = positives + negatives
    drawn = random.binomial(total, positives / total, (len(tp), 1)).clip(1, total - 1)
    return average_precision(tp, fp * (positives / drawn * (total - drawn) / negatives))


def _never_drawn(rows: Ints, draws: Ints) -> Floats:
    """The expected number of a cell's rows that its draws miss, which is exact for a single row."""
    miss = np.log1p(-1 / np.maximum(rows, 2))
    return np.where(rows > 1, rows * np.exp(draws * miss), rows * (draws == 0))
