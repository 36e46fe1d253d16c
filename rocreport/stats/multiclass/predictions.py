"""A classifier's predictions for some rows, and each class's two-class problem against the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Ints, Mask
from rocreport.stats.cases import Cases, ScoredRows
from rocreport.stats.counts import Counts
from rocreport.stats.design import Sample
from rocreport.stats.subjects import RowSubject


@dataclass(frozen=True, eq=False)
class Outputs:
    """A column for each class, of probabilities or of logits.

    The methods take one column at a time, since stacking them into a matrix would double the memory.
    """

    columns: Sequence[Floats]
    are_logits: bool = False

    @cached_property
    def highest(self) -> Floats:
        return reduce(np.maximum, self.columns)

    @cached_property
    def _softmax_sum(self) -> Floats:
        return reduce(np.add, (np.exp(column - self.highest) for column in self.columns))

    def probability(self, at: int) -> Floats:
        column = self.columns[at]
        return np.asarray(np.exp(column - self.highest) / self._softmax_sum) if self.are_logits else column

    @property
    def off_one(self) -> Mask:
        """Marks the rows whose probabilities miss a sum of 1 by more than rounding to two decimals explains.

        The allowance stops growing at 20 classes, since rounding errors largely cancel among many.
        """
        slack = 0.01 + 0.005 * min(len(self.columns), 20)
        return np.asarray(np.abs(reduce(np.add, self.columns) - 1) > slack)

    @property
    def look_like_probabilities(self) -> bool:
        are_in_range = all(column.min() >= 0 and column.max() <= 1 for column in self.columns)
        return are_in_range and not self.off_one.any()

    @property
    def top_probability(self) -> Floats:
        return 1 / self._softmax_sum if self.are_logits else self.highest.clip(0, 1)

    def calls(self) -> Ints:
        """Each row's most probable class. A tie goes to the first listed."""
        called = np.zeros(len(self.highest), np.int64)
        for at in reversed(range(len(self.columns))):
            called[self.columns[at] == self.highest] = at
        return called

    def of_class(self, classes: Ints) -> Floats:
        """For each row i, its output for the class `classes[i]`."""
        outputs = np.empty(len(classes))
        for at, column in enumerate(self.columns):
            np.copyto(outputs, column, where=classes == at)
        return outputs

    def losses(self, classes: Ints) -> Floats:
        """Each row's log loss, given its true class. From logits, the probability never underflows to 0."""
        if self.are_logits:
            return np.asarray(self.highest - self.of_class(classes) + np.log(self._softmax_sum))
        with np.errstate(divide="ignore"):
            return np.asarray(0 - np.log(self.of_class(classes).clip(0, 1)))


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each row's `true` and `called` class, as indices under `size`. `outputs` are optional.

    `mean_aucs` caches the macro AUC and Hand and Till's by title, since one pass over the classes gives both.
    """

    size: int
    true: Ints
    called: Ints
    sample: Sample
    outputs: Outputs | None = None
    mean_aucs: dict[str, RowSubject] = field(default_factory=dict, init=False)

    def amounts(self, codes: Ints, length: int) -> Amounts:
        """For each code under `length`, the number of its rows, or the sum of their weights."""
        weights = self.sample.weights
        sums = np.bincount(codes, weights, length)
        return sums if weights is None else sums.astype(weights.dtype, copy=False)

    @cached_property
    def totals(self) -> Amounts:
        """The weighted size of each true class."""
        return self.amounts(self.true, self.size)

    @cached_property
    def sizes(self) -> Ints:
        """The number of cases in each true class, ignoring sampling weights."""
        return np.array(
            list(map(self.sample.in_cases, np.bincount(self.true, self.sample.frequency, self.size)))
        )

    @cached_property
    def present(self) -> Mask:
        return np.asarray(self.sizes > 0)

    @cached_property
    def right(self) -> Mask:
        return np.asarray(self.true == self.called)

    @cached_property
    def hits(self) -> Amounts:
        """The weighted number of true positives of each class."""
        return self.amounts(2 * self.true + self.right, 2 * self.size)[1::2]

    @cached_property
    def confusion(self) -> Amounts:
        return self.amounts(self.true * self.size + self.called, self.size**2).reshape(self.size, -1)

    @cached_property
    def competitors(self) -> tuple[Ints, Ints, Ints]:
        """For each row, how many classes beat its true one, tie and are listed earlier, and tie at all."""
        assert self.outputs
        of_true = self.outputs.of_class(self.true)
        above, before, level = np.zeros((3, len(of_true)), np.int64)
        for at, column in enumerate(self.outputs.columns):
            above += column > of_true
            tied = np.flatnonzero(column == of_true)
            before[tied] += self.true[tied] > at
            level[tied] += self.true[tied] != at
        return above, before, level

    def in_top(self, k: int) -> Mask:
        above, before, _ = self.competitors
        return np.asarray(above + before < k)

    @cached_property
    def top_class(self) -> Cases:
        """For top-label calibration: the called class's probability, and whether the call is right."""
        assert self.outputs
        return Cases.of(self.outputs.top_probability, self.right, self.sample)

    def called_or_not(self, at: int) -> Cases:
        """One class against the rest, with a score of 1 where it was called and of 0 elsewhere."""
        return self._ranked_cases((self.called == at).astype(np.int64), 2, self.true == at)

    def against_rest(self, at: int) -> Cases:
        """One class against the rest, ranked by its probability.

        To save sorting all rows, each score is replaced by its rank among the positives' scores. That changes
        neither the AUC nor its variance.
        """
        assert self.outputs
        scores, positive = self.outputs.probability(at), self.true == at
        distinct = np.r_[np.unique(scores[positive]), np.inf]
        below = np.searchsorted(distinct, scores)
        return self._ranked_cases(2 * below + (distinct[below] == scores), 2 * len(distinct) - 1, positive)

    def _ranked_cases(self, scores: Ints, count: int, positive: Mask) -> Cases:
        """Cases whose scores are whole numbers under `count`, and so can be tallied without sorting."""
        place = count - 1 - scores
        cells = self.amounts(2 * place + positive, 2 * count).reshape(-1, 2)
        fp, tp = (np.concatenate([[0], side.cumsum()]) for side in cells.T)
        counts = Counts(np.arange(1.0 - count, 1), tp, fp)
        return Cases(counts, self.sample, ScoredRows(scores.astype(float), positive, counts, place))
