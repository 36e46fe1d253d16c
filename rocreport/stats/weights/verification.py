"""Verification bias: labelled rows stand for unlabelled ones with similar scores (Begg and Greenes, 1983)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.stats.intervals.heterogeneity import pearson
from rocreport.stats.weights.reweighting import Reweighting

LEVEL = 0.01
_FIFTHS = np.arange(1, 5) / 5


@dataclass(frozen=True, eq=False)
class Verification(Reweighting):
    """Each labelled row counts for 1 over the labelled share of its `stretch` of scores.

    `totals` and `labelled` are each stretch's weights in the whole table, and `weights` those of these rows.
    Stretch 0 has the rows without any score.
    """

    lost: Mask
    stretch: Ints
    weights: Floats
    totals: Floats
    labelled: Floats

    def part(self, index: Ints | slice) -> "Verification":
        return replace(self, lost=self.lost[index], stretch=self.stretch[index], weights=self.weights[index])

    @cached_property
    def _is_whole(self) -> Mask:
        """The stretches that have all their rows here."""
        return np.bincount(self.stretch, self.weights, len(self.totals)) > self.totals * (1 - 1e-9)

    @property
    def has_everyone(self) -> bool:
        """A score with gaps may have been measured mostly in those who were verified."""
        return bool(self._is_whole[1:].all())

    @cached_property
    def factor(self) -> Floats:
        scales = self.totals / np.where(self.labelled > 0, self.labelled, np.inf)
        return np.where(self.lost, 0, scales[self.stretch])

    def allow_for_fit(self, influence: Floats) -> Floats:
        """If only part of a stretch is in these rows, its labelled share is held fixed. That errs wide."""
        direct, count = influence * self.factor, len(self.totals)
        means = np.bincount(self.stretch, direct * self.weights, count) / np.where(
            self._is_whole, self.totals, np.inf
        )
        return np.asarray(direct - (self.factor - 1) * means[self.stretch])


class Dependence(NamedTuple):
    """How the labelled share differs between the stretches of one score, by Pearson's test."""

    chi2: float
    p: float
    least: float
    most: float

    @classmethod
    def of(cls, stretch: Ints, labelled: Mask, cases: Floats) -> "Dependence":
        """Rows in the stretch -1 are left out."""
        sizes, hits = (np.bincount(stretch + 1, amounts)[1:] for amounts in (cases, cases * labelled))
        sizes, hits = sizes[sizes > 0], hits[sizes > 0]
        if len(sizes) < 2 or not 0 < hits.sum() < sizes.sum():
            return cls(0, 1, 1, 1)
        shares, test = hits / sizes, pearson(hits, sizes)
        assert test.chi2 is not None and test.p is not None
        return cls(test.chi2, test.p, float(shares.min()), float(shares.max()))

    def is_clear(self, scores: int) -> bool:
        """Whether the share differs twofold, and by more than chance would bring among so many scores."""
        return self.p * scores < LEVEL and self.most >= 2 * self.least


def fifths(values: Floats, cases: Floats, *, by_value: bool) -> Ints:
    """Each row's fifth of the cases, or its value where there are few. Ties stay together; NaN gets -1."""
    known = ~np.isnan(values)
    distinct, place = np.unique(values[known], return_inverse=True)
    if not by_value and len(distinct) > 5:
        sizes = np.bincount(place, cases[known])
        place = np.searchsorted(_FIFTHS, (sizes.cumsum() - sizes / 2) / sizes.sum())[place]
    stretch = np.full(len(values), -1)
    stretch[known] = place
    return stretch


def refined(stretch: Ints, scores: Sequence[Floats], labelled: Mask, cases: Floats) -> Ints:
    """The stretches, split again wherever a cut-off of any score changes the labelled share (Kass, 1980).

    A rule such as "verify all above 4" seldom falls on the edge of a fifth, or rests on one score alone.
    """
    pending, done = [np.flatnonzero(stretch == code) for code in np.unique(stretch)], 0
    stretch = np.empty(len(stretch), np.int64)
    while pending:
        rows = pending.pop()
        below = _split([values[rows] for values in scores], labelled[rows], cases[rows])
        if below is None:
            stretch[rows], done = done, done + 1
        else:
            pending += [rows[below], rows[~below]]
    return stretch


def _split(scores: Sequence[Floats], labelled: Mask, cases: Floats) -> Mask | None:
    """The rows below the best cut-off, if its likelihood-ratio test holds after Bonferroni's correction."""
    total, hits = cases.sum(), cases[labelled].sum()
    best, below, tried = 0.0, None, 0
    # A score with gaps may have been measured only in those who were verified.
    for values in (score for score in scores if 0 < hits < total and not np.isnan(score).any()):
        distinct, place = np.unique(values, return_inverse=True)
        sizes = np.bincount(place, cases).cumsum()[:-1]
        below_hits = np.bincount(place, cases * labelled).cumsum()[:-1]
        gains = _log_likelihood(below_hits, sizes) + _log_likelihood(hits - below_hits, total - sizes)
        gains -= _log_likelihood(hits, total)
        tried += len(gains)
        if gains.max(initial=0) > best:
            best, below = gains.max(), values <= distinct[gains.argmax()]
    return below if chdtrc(1, 2 * best) * tried < LEVEL else None


def _log_likelihood(hits: Floats, sizes: Floats) -> Floats:
    return np.asarray(xlogy(hits, hits / sizes) + xlogy(sizes - hits, 1 - hits / sizes))
