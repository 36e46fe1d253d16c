"""The table of counts at each distinct threshold, which every two-class statistic reads."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, ClassVar

import numpy as np

from rocreport.base.memory import Remembering
from rocreport.stats.arrays import Amounts, Floats, Ints, Mask, area_within, blocks, in_threads, upper_hull
from rocreport.stats.cutoffs.rules import Choice, Rule, best_steps

# Errors of risk measures, and first guesses of fits, come from about so many pools of neighbouring scores.
_POOLS = 8_000
_FEW_STEPS = 600


@dataclass(frozen=True, eq=False)
class Counts(Remembering):
    """Cumulative positives and negatives, from the most suspicious score down.

    Step i calls the i most suspicious distinct scores positive, and step 0 nothing. `tp` and `fp` have an
    entry for each step: whole numbers of rows, or sums of weights. `keys` ascend, and `keys[i - 1]` is the
    score of step i times `-sign`, where `sign` is 1 if higher scores are positive and -1 if lower ones are.
    `unit` is the weight of the lightest row. Risks that came as logits keep those in `given_logits`, since a
    logit above 37 rounds to a risk of 1. Under censoring, `everyone` counts all rows by their own weights,
    with the censored among the negatives. A part of the table has none.
    """

    # Whether the keys are the cut-offs of a grid, and each step holds several scores.
    is_coarse: ClassVar[bool] = False

    keys: Floats
    tp: Amounts
    fp: Amounts
    sign: int = 1
    unit: float = 1
    given_logits: Floats | None = None
    everyone: "Counts | None" = field(default=None, kw_only=True)

    @classmethod
    def of(cls, scores: Floats, positive: Mask, weights: Amounts | None = None, sign: int = 1) -> "Counts":
        if weights is not None:
            return cls.indexed(scores, positive, weights, sign)[0]
        # Sorting the values and looking up one class's is several times faster than an argsort of all rows.
        keys = np.multiply(scores, -sign, dtype=float)
        hits = keys.compress(positive)
        keys.sort()
        hits.sort()
        is_end = np.ones(len(keys) + 1, bool)
        np.not_equal(keys[1:], keys[:-1], out=is_end[1:-1])
        flagged = np.flatnonzero(is_end)
        if len(flagged) <= len(keys):
            keys = keys[flagged[:-1]]
        # Each count of positives holds from the step that flags one positive to the step that flags the next.
        rises = np.searchsorted(keys, hits, side="right")
        tp = np.arange(len(hits) + 1).repeat(np.diff(rises, prepend=0, append=len(flagged)))
        return cls(keys, tp, np.subtract(flagged, tp, out=flagged), sign)

    @classmethod
    def indexed(cls, scores: Floats, positive: Mask, weights: Amounts, sign: int) -> tuple["Counts", Ints]:
        """The counts, and each row's index in `keys`. A score whose rows all have weight 0 gets no step."""
        keys, place = np.unique(scores * -sign, return_inverse=True)
        cells = np.bincount(2 * place + positive, weights, 2 * len(keys)).reshape(-1, 2)
        if not (used := (cells[:, 0] > 0) | (cells[:, 1] > 0)).all():
            keys, cells = keys.compress(used), cells.compress(used, axis=0)
            place = (used.cumsum() - 1).clip(0).take(place)
        fp, tp = (np.r_[0, side.cumsum()].astype(weights.dtype, copy=False) for side in cells.T)
        unit = float(weights.min(where=weights > 0, initial=np.inf)) if weights.dtype.kind == "f" else 1
        return cls(keys, tp, fp, sign, unit), place

    @property
    def weighted(self) -> bool:
        return self.tp.dtype.kind == "f"

    @property
    def positives(self) -> float:
        return self._plain(self.tp[-1])

    @property
    def negatives(self) -> float:
        return self._plain(self.fp[-1])

    def _plain(self, amount: Any) -> float:
        return float(amount) if self.weighted else int(amount)

    @property
    def total(self) -> float:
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

    def logits(self, at: slice | Ints = slice(None)) -> Floats:
        """The logits of the scores, which must be risks. Risks of 0 and 1 have infinite logits."""
        if self.given_logits is not None:
            return self.given_logits[at]
        risks = 0 - self.keys[at]
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(risks / (1 - risks)))

    def _part(self, scores: slice | Ints, steps: slice | Ints) -> "Counts":
        logits = None if self.given_logits is None else self.given_logits[scores]
        return Counts(self.keys[scores], self.tp[steps], self.fp[steps], self.sign, self.unit, logits)

    @property
    def extent(self) -> tuple[float, float]:
        low, high = sorted(self.keys[[0, -1]] * -self.sign + 0.0)
        return float(low), float(high)

    def threshold(self, step: int) -> float | None:
        return float(self.keys[step - 1] * -self.sign + 0.0) if step else None

    def step(self, cutoff: float | None) -> int:
        return 0 if cutoff is None else int(self.keys.searchsorted(float(cutoff) * -self.sign, "right"))

    def steps(self, cutoffs: Floats) -> Ints:
        return np.searchsorted(self.keys, cutoffs * -self.sign, side="right")

    def cells(self, cutoff: float | None) -> tuple[float, float, float, float]:
        """True positives, false positives, false negatives and true negatives at a cut-off."""
        step = self.step(cutoff)
        tp, fp = self._plain(self.tp[step]), self._plain(self.fp[step])
        return tp, fp, self.positives - tp, self.negatives - fp

    def rates(self, cutoffs: Floats) -> tuple[Floats, Floats]:
        steps = self.steps(cutoffs)
        return self.tp[steps] / self.positives, self.fp[steps] / self.negatives

    def only(self, steps: Ints) -> "Counts":
        """The table with only these ascending steps, which must include the first and the last."""
        return self._part(steps[1:] - 1, steps)

    @cached_property
    def corner_steps(self) -> Ints:
        rises = self.tp[1:] != self.tp[:-1]
        keep = np.ones(len(self.tp), bool)
        np.logical_or(rises[1:], rises[:-1], out=keep[1:-1])
        return np.flatnonzero(keep)

    @cached_property
    def corners(self) -> "Counts":
        """Runs of negatives merged: the same ROC curve, ranks and best cut-offs from far fewer steps."""
        return self.only(self.corner_steps)

    @cached_property
    def hull(self) -> "Counts":
        """The steps on the ROC curve's convex hull: each is the best one for some costs and prevalence."""
        return self.corners.only(upper_hull(self.corners.fp, self.corners.tp))

    def spread(self, count: int) -> Ints:
        """At most about `count` steps, evenly spread along the ROC curve; all of them if that is fewer."""
        if len(self.keys) <= count:
            return np.arange(len(self.tp))
        shares = np.linspace(0, 1, count // 2 + 1)
        steps = [np.searchsorted(side, self.like(shares * side[-1])) for side in (self.tp, self.fp)]
        return np.unique(np.r_[0, *steps, len(self.keys)])

    def like(self, amounts: Floats) -> Amounts:
        """Amounts in the dtype of `tp` and `fp`, so that `searchsorted` need not convert the whole table."""
        return amounts if self.weighted else np.ceil(amounts).astype(np.int64)

    @cached_property
    def pooled_steps(self) -> Ints | None:
        """Steps that pool neighbouring scores, or None if there are few enough."""
        return thinned(len(self.keys), _POOLS) if len(self.keys) > 2 * _POOLS else None

    def pooled(self) -> "Counts":
        """The table at `pooled_steps`, with each pool at its middle score."""
        if (steps := self.pooled_steps) is None:
            return self
        middles = (steps[:-1] + steps[1:] - 1) // 2
        return self.remember("pooled", lambda: self._part(middles, steps))

    def sum_over(self, function: Callable[["Counts"], Any], first: int = 0, last: int | None = None) -> Any:
        """The sum of a function of short stretches of the table, which cover these steps.

        A stretch's `tp` and `fp` start at the counts before it, so only their differences are its own.
        """
        length = len(self.keys[first:last])

        def of_stretch(at: slice) -> Any:
            start, stop = first + at.start, first + at.stop
            return function(self._part(slice(start, stop), slice(start, stop + 1)))

        if length > 2_000_000:  # Only then do threads gain more than they lose to the interpreter's lock.
            return sum(in_threads(of_stretch, blocks(length, 1 << 16)))
        return sum(map(of_stretch, blocks(length)))

    def amounts(self, steps: Ints | None = None) -> tuple[Floats, Floats]:
        """The positives and the negatives at each score, or between each two of some steps."""
        tp, fp = (self.tp, self.fp) if steps is None else (self.tp[steps], self.fp[steps])
        return np.subtract(tp[1:], tp[:-1], dtype=float), np.subtract(fp[1:], fp[:-1], dtype=float)

    def trace(self) -> tuple[Floats, Floats]:
        return self.corners.fp / self.negatives, self.corners.tp / self.positives

    def operating_points(self) -> tuple[Floats, Floats, Floats]:
        """Every step of a small table, and the corners of a large one."""
        table = self if len(self.keys) <= _FEW_STEPS or self.is_coarse else self.corners
        return np.r_[self.sign * np.inf, table.scores], table.fp / self.negatives, table.tp / self.positives

    def area(self) -> float:
        """The AUC. A tied pair counts as half."""
        return self.remember("area", self._area)

    def _area(self) -> float:
        tp, fp = self.corners.tp, self.corners.fp
        if fp[np.searchsorted(tp, tp[-1])] == 0:
            return 1.0
        pairs = np.sum(np.diff(fp).astype(float) * (tp[1:] + tp[:-1]))
        return min(1.0, float(pairs) / (2 * self.positives * self.negatives))

    def partial_area(self, axis: str, low: float, high: float) -> float:
        return area_within(*self.trace(), axis, low, high)

    def choose(self, rule: Rule, prevalence: float | None = None) -> Choice:
        """The cut-off that a rule picks. Of equally good ones, the most specific wins."""
        table = self if rule.needs_every_step else self.corners
        return table.choice(best_steps(table.tp, table.fp, rule, prevalence))

    def choice(self, steps: list[int]) -> Choice:
        """The cut-off at the first of some equally good, ascending steps, and the cut-offs that tie."""
        best = list(map(self.threshold, steps))
        # Calling nothing positive ties as the cut-off that no score reaches.
        tied = sorted(self.sign * np.inf if cutoff is None else cutoff for cutoff in best)
        return Choice(best[0], tuple(tied) if len(tied) > 1 else ())

    def shortened(self, cutoffs: Floats) -> Floats:
        short, steps = cutoffs.copy(), self.steps(cutoffs)
        # A cut-off that is not an observed score was typed by the user, and keeps more digits.
        most = np.where(steps > np.searchsorted(self.keys, cutoffs * -self.sign), 6, 10)
        lengths = np.array([len(f"{cutoff:.15g}") for cutoff in cutoffs.tolist()])
        pending = np.flatnonzero((lengths > most) | (_to_digits(cutoffs, 15) != cutoffs))
        for digits, back in product(range(4, 17), (0, self.sign)):
            if not len(pending):
                break
            unit = 10.0 ** (np.floor(np.log10(np.abs(cutoffs[pending]))) - digits + 1)
            near = _to_digits(_to_digits(cutoffs[pending], digits) - back * unit, digits)
            fits = self.steps(near) == steps[pending]
            short[pending[fits]], pending = near[fits], pending[~fits]
        return short

    def tied_share(self) -> float:
        """The share of positive-negative pairs whose scores are equal."""
        pairs = np.sum(np.diff(self.corners.tp).astype(float) * np.diff(self.corners.fp))
        return float(pairs / self.positives / self.negatives)


def thinned(last: int, count: int) -> Ints:
    """About `count` of the indices from 0 to `last`: evenly, and ever closer towards both ends."""
    if last <= count:
        return np.arange(last + 1)
    ends = np.geomspace(1, last, count // 8).astype(np.int64)
    return np.unique(np.r_[np.arange(0, last, last // count + 1), ends, last - ends, last])


def _to_digits(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])
