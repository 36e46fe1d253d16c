"""The table of counts at each distinct threshold, which every two-class statistic reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Floats, Ints, Mask, upper_hull


@dataclass(frozen=True, eq=False)
class Counts:
    """Step i calls the i most suspicious distinct scores positive; step 0 calls nothing positive.

    `tp` and `fp` have one entry for each step. `keys` ascend, and `keys[i - 1]` is the score of step i
    times `-sign`, where `sign` is 1 if higher scores are positive and -1 if lower ones are.
    """

    keys: Floats
    tp: Ints
    fp: Ints
    sign: int = 1

    @classmethod
    def of(cls, scores: Floats, positive: Mask, weights: Ints | None = None, sign: int = 1) -> "Counts":
        if weights is None:
            return cls._of_rows(scores, positive, sign)
        keys, where = np.unique(scores * -sign, return_inverse=True)
        cells = np.zeros((2, len(keys) + 1), np.int64)
        np.add.at(cells, (positive.astype(np.intp), where + 1), weights)
        return cls(keys, cells[1].cumsum(), cells[0].cumsum(), sign)

    @classmethod
    def _of_rows(cls, scores: Floats, positive: Mask, sign: int) -> "Counts":
        # Sorting each class's values and merging is several times faster than an argsort of all rows.
        hits, others = scores[positive], scores[~positive]
        for side in (hits, others):
            side *= -sign
            side.sort()
        is_hit = np.zeros(len(scores), bool)
        is_hit[np.searchsorted(others, hits) + np.arange(len(hits))] = True
        keys = np.empty(len(scores))
        keys[is_hit], keys[~is_hit] = hits, others
        del hits, others, side
        ends = np.ones(len(keys) + 1, bool)
        np.not_equal(keys[1:], keys[:-1], out=ends[1:-1])
        keys = keys[ends[1:]]
        tp = np.zeros(len(ends), np.int64)
        tp[1:] = is_hit
        tp = np.cumsum(tp, out=tp)[ends]
        fp = np.flatnonzero(ends)
        fp -= tp
        return cls(keys, tp, fp, sign)

    @property
    def positives(self) -> int:
        return int(self.tp[-1])

    @property
    def negatives(self) -> int:
        return int(self.fp[-1])

    @property
    def total(self) -> int:
        return self.positives + self.negatives

    @property
    def prevalence(self) -> float:
        return self.positives / self.total

    @property
    def has_both(self) -> bool:
        return self.positives > 0 and self.negatives > 0

    @property
    def scores(self) -> Floats:
        """The distinct scores, the most suspicious first."""
        return self.keys * -self.sign + 0.0

    @property
    def extent(self) -> tuple[float, float]:
        low, high = sorted(self.keys[[0, -1]] * -self.sign + 0.0)
        return float(low), float(high)

    def threshold(self, step: int) -> float | None:
        return float(self.keys[step - 1] * -self.sign + 0.0) if step else None

    def step(self, cutoff: float | None) -> int:
        return 0 if cutoff is None else int(self.steps(np.array([cutoff], float))[0])

    def steps(self, cutoffs: Floats) -> Ints:
        return np.searchsorted(self.keys, cutoffs * -self.sign, side="right")

    def cells(self, cutoff: float | None) -> tuple[int, int, int, int]:
        """True positives, false positives, false negatives and true negatives at a cut-off."""
        step = self.step(cutoff)
        tp, fp = int(self.tp[step]), int(self.fp[step])
        return tp, fp, self.positives - tp, self.negatives - fp

    def only(self, steps: Ints) -> "Counts":
        """The table with only these ascending steps, which must include the first and the last."""
        return Counts(self.keys[steps[1:] - 1], self.tp[steps], self.fp[steps], self.sign)

    @cached_property
    def corners(self) -> "Counts":
        """Runs of negatives merged: the same ROC curve, ranks and best cut-offs from far fewer steps."""
        rises = self.tp[1:] != self.tp[:-1]
        keep = np.ones(len(self.tp), bool)
        np.logical_or(rises[1:], rises[:-1], out=keep[1:-1])
        return self.only(np.flatnonzero(keep))

    @cached_property
    def hull(self) -> "Counts":
        """The steps on the ROC curve's convex hull: each is the best one for some costs and prevalence."""
        return self.corners.only(upper_hull(self.corners.fp, self.corners.tp))

    def spread(self, count: int) -> Ints:
        """At most about `count` steps, evenly spread along the ROC curve; all of them if that is fewer."""
        if len(self.keys) <= count:
            return np.arange(len(self.tp))
        shares = np.linspace(0, 1, count // 2 + 1)
        steps = [
            np.searchsorted(side, np.ceil(shares * side[-1]).astype(np.int64)) for side in (self.tp, self.fp)
        ]
        return np.unique(np.r_[0, *steps, len(self.keys)])

    def tied_share(self) -> float:
        """The share of positive-negative pairs whose scores are equal."""
        pairs = np.sum(np.diff(self.corners.tp).astype(float) * np.diff(self.corners.fp))
        return float(pairs / self.positives / self.negatives)
