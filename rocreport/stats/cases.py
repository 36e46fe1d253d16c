"""One score and a two-class outcome on some rows of a design."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Ints, Mask, dot
from rocreport.stats.counts import Counts
from rocreport.stats.design import Design, Deviations, Sample, satterthwaite, scaled, sum_by
from rocreport.stats.weights.reweighting import ToPrevalence


class Influence(NamedTuple):
    """How fast a measure changes with the weight of one positive case, and of one negative, at each score.

    There is a value for each distinct score or, with `steps`, for each stretch of scores between two steps.
    `everyone` is the influence that any row has, censored or not, at each score of `Counts.everyone`.
    """

    positive: Floats
    negative: Floats
    steps: Ints | None = None
    everyone: Floats | None = None


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """The rows behind a table of counts. `known_place` is each row's index in `counts.keys`, if known."""

    scores: Floats
    positive: Mask
    counts: Counts
    known_place: Ints | None

    @cached_property
    def cell(self) -> Ints:
        """Twice each row's place among the keys, plus 1 for a positive."""
        place = self.known_place
        if place is None:
            keys = self.scores * -self.counts.sign
            order = keys.argsort()  # Looking up in sorted order avoids a cache miss for each row.
            place = np.empty(len(keys), np.int64)
            place[order] = np.searchsorted(self.counts.keys, keys[order])
        place *= 2
        place += self.positive
        return place

    def cell_among(self, steps: Ints) -> Ints:
        """As `cell`, with the stretches between these steps in place of the keys."""
        # The smallest type keeps the lookup in the processor's cache.
        firsts = np.arange(0, 2 * len(steps) - 2, 2, dtype=np.min_scalar_type(2 * len(steps)))
        coarse = firsts.repeat(2 * np.diff(steps))
        coarse[1::2] += 1
        return coarse.take(self.cell).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Cases:
    """The weighted counts that measures read, and the rows and design that their uncertainty rests on.

    `everyone`: where some outcomes are missing, all rows without reweighting, for sums that need no outcome.
    `sampled`: the cases before they were weighted to a prevalence, for which exact methods may hold.
    `prices`: where costs vary by row, each row's cost if it is flagged and if not, for resamples to carry.
    """

    counts: Counts
    sample: Sample
    rows: ScoredRows
    everyone: "Cases | None" = None
    sampled: "Cases | None" = None
    prices: Floats | None = None

    @classmethod
    def of(cls, scores: Floats, positive: Mask, sample: Sample | None = None, sign: int = 1) -> "Cases":
        sample = sample or Sample(Design(len(scores)), slice(None))
        if isinstance(weighting := sample.reweighting, ToPrevalence):
            sampled = cls.of(scores, positive, replace(sample, reweighting=weighting.earlier), sign)
            return sampled.scaled(weighting.scales, weighting.prevalence)
        if sample.weights is None:
            counts, place = Counts.of(scores, positive, None, sign), None
        else:
            counts, place = Counts.indexed(scores, positive, sample.weights, sign)
            counts = replace(counts, unit=sample.unit)
        everyone = None
        if sample.reweighting and sample.reweighting.has_everyone:
            everyone = cls.of(scores, positive, replace(sample, reweighting=None), sign)
            counts = replace(counts, everyone=everyone.counts) if sample.censoring else counts
        return cls(counts, sample, ScoredRows(scores, positive, counts, place), everyone)

    def scaled(self, scales: tuple[float, float], prevalence: float | None) -> "Cases":
        """Multiplies the weights of the negatives and the positives by `scales`. See `ToPrevalence`."""
        earlier, positive = self.sample.reweighting, self.rows.positive
        lost = earlier.lost if earlier else np.zeros(len(positive), bool)
        weighting = ToPrevalence(positive, lost, self.sample.weights, scales, prevalence, earlier)
        sample, counts = replace(self.sample, reweighting=weighting), self.counts
        counts = replace(counts, fp=counts.fp * scales[0], tp=counts.tp * scales[1], unit=sample.unit)
        return Cases(counts, sample, self.rows, sampled=self)

    def priced(self, prices: Floats | None) -> "Cases":
        return replace(self, prices=prices, sampled=self.sampled and self.sampled.priced(prices))

    @property
    def to_prevalence(self) -> ToPrevalence | None:
        """The weighting that makes these cases from the `sampled` ones."""
        weighting = self.sample.reweighting
        return weighting if isinstance(weighting, ToPrevalence) else None

    @property
    def fixed_prevalence(self) -> float | None:
        """The prevalence that these cases were weighted to."""
        return self.to_prevalence.prevalence if self.to_prevalence else None

    def as_risks(self, convert: Callable[[Floats], tuple[Floats, Floats | None]]) -> "Cases":
        """The same cases with risks for scores. `convert` gives those, and any logits that they came from."""
        risks, logits = convert(self.counts.scores)
        everyone, sampled = (cases and cases.as_risks(convert) for cases in (self.everyone, self.sampled))
        of_all = everyone.counts if everyone and self.counts.everyone else None
        counts = replace(self.counts, keys=-risks, sign=1, given_logits=logits, everyone=of_all)
        return replace(self, counts=counts, everyone=everyone, sampled=sampled)

    @cached_property
    def n_positive(self) -> int:
        return self.sample.count(self.rows.positive)

    @cached_property
    def n_lost(self) -> int:
        """The number of cases without an outcome, whose weight has gone to other cases."""
        return 0 if self.sample.reweighting is None else self.sample.count(self.sample.reweighting.lost)

    @property
    def n_censored(self) -> int:
        return 0 if self.sample.censoring is None else self.n_lost

    @cached_property
    def n_negative(self) -> int:
        return self.sample.count(~self.rows.positive) - self.n_lost

    @property
    def size(self) -> int:
        return self.n_positive + self.n_negative + self.n_lost

    @cached_property
    def effective_sizes(self) -> tuple[float, float]:
        """Conservative effective sample sizes of the positives and of the negatives."""
        if self.sample.independent:
            return self.counts.positives, self.counts.negatives
        return self.sample.effective_size(self.rows.positive), self.sample.effective_size(~self.rows.positive)

    @cached_property
    def class_clusters(self) -> list[float]:
        """For the positives and the negatives: their number of clusters, or infinity if each is one case."""
        sample, classes = self.sample, (self.rows.positive, ~self.rows.positive)
        counts = (
            np.count_nonzero(sample.by_cluster(sample.reweighted(rows.astype(float)))) for rows in classes
        )
        sizes = zip(counts, (self.n_positive, self.n_negative), strict=True)
        return [float(count) if count < size else np.inf for count, size in sizes]

    def sizes_at(self, cutoff: float | None) -> tuple[float, float]:
        """The `effective_sizes`, lowered for a reweighted class that has no case on one side of a cut-off.

        Such a case would have had the mean weight of the cases on that side, which may be far more than the
        weights seen in its own class.
        """
        cases = self.sampled or self
        if cases.sample.reweighting is None:
            return self.effective_sizes
        flagged, cells, sizes = cases.flagged(cutoff), cases.counts.cells(cutoff), list(self.effective_sizes)
        seen = ~cases.sample.reweighting.lost
        for side, rows in enumerate((flagged, ~flagged)):
            hits, others = cells[2 * side : 2 * side + 2]
            if bool(hits) != bool(others):
                total = cases.counts.negatives if hits else cases.counts.positives
                worth = total * cases.sample.count(rows & seen) / (hits + others)
                sizes[bool(hits)] = min(sizes[bool(hits)], worth)
        return sizes[0], sizes[1]

    @property
    def classes_can_vary(self) -> bool:
        """Whether each class has more than one independent unit."""
        return min(self.effective_sizes) > 1 + 1e-9 and self.sample.degrees_of_freedom > 0

    @cached_property
    def merged(self) -> "Cases":
        """Unclustered cases in one row for each stratum, score, class and price, however the table gave them.

        Each stratum has one more row, outside the sample, for its cases that count for nothing here.
        """
        sample, sizes, width = self.sample, self.sample.design.stratum_sizes, 2 * len(self.counts.keys)
        factor = sample.reweighted(np.ones(len(self.rows.scores)))
        used, stratum = factor > 0, sample.own(sample.design.stratum)
        cells = self.rows.cell if stratum is None else self.rows.cell + stratum * width
        kinds = cells = cells[used]
        for prices in () if self.prices is None else self.prices[used].T:
            kinds = (
                np.unique(kinds, return_inverse=True)[1] * len(prices)
                + np.unique(prices, return_inverse=True)[1]
            )
        kinds, row = np.unique(kinds, return_inverse=True)
        member = np.zeros(len(kinds), np.int64)
        member[row] = np.arange(len(row))
        cells, prices = cells[member], None if self.prices is None else self.prices[used][member]
        frequency = sum_by(row, scaled(used.astype(float), sample.frequency)[used], len(cells))
        weight = sum_by(row, scaled(factor, sample.sampling_weights)[used], len(cells))
        squares = sum_by(row, scaled(factor, sample.spreads)[used] ** 2, len(cells))
        strata, place, positive = cells // width, cells % width // 2, cells % 2 == 1
        others = sizes - sum_by(strata, frequency, len(sizes))
        design = Design(
            len(cells) + len(sizes),
            np.r_[frequency, others].astype(np.int64),
            np.pad(weight, (0, len(sizes))),
            np.pad(squares, (0, len(sizes))),
            stratum=None if stratum is None else np.r_[strata, np.arange(len(sizes))],
        )
        rows = ScoredRows(self.rows.counts.scores[place], positive, self.rows.counts, place)
        return Cases(self.counts, Sample(design, slice(len(cells))), rows, prices=prices)

    def flagged(self, cutoff: float | None) -> Mask:
        """The rows that a cut-off, in the scores' own units, calls positive."""
        if cutoff is None:
            return np.zeros(len(self.rows.scores), bool)
        return self.rows.scores >= cutoff if self.rows.counts.sign > 0 else self.rows.scores <= cutoff

    def of_rows(self, positive: Amounts, negative: Amounts, steps: Ints | None) -> Amounts:
        """Each row's value, looked up by its class and by the stretch that holds its score."""
        cell = self.rows.cell if steps is None else self.rows.cell_among(steps)
        return np.column_stack([negative, positive]).take(cell)

    def stretches(self, steps: Ints) -> Ints:
        """For each row, the index of the stretch between two `steps` that holds its score."""
        return self.rows.cell_among(steps) // 2

    def _sides(self, influence: Influence) -> list[tuple[Floats, Floats]]:
        """Each class's amounts and influence values. At a score that it lacks, an infinite one becomes 0."""
        return [
            (amounts, values if np.isfinite(values).all() else np.where(amounts > 0, values, 0))
            for amounts, values in zip(self.counts.amounts(influence.steps), influence[:2], strict=True)
        ]

    def deviations(self, influence: Influence, *, within_classes: bool = False) -> Deviations:
        classes = self.rows.positive if within_classes and self.sample.independent else None
        through_outcome, direct = self.influence_of_rows(influence)
        return self.sample.deviations(through_outcome, classes, direct)

    def influence_of_rows(self, influence: Influence) -> tuple[Floats, Floats | None]:
        """Each row's influence through its outcome, and its direct influence through sums over `everyone`."""
        (_, positive), (_, negative) = self._sides(influence)
        direct = None
        if self.everyone and influence.everyone is not None:
            direct = self.everyone.of_rows(influence.everyone, influence.everyone, None)
        return np.asarray(self.of_rows(positive, negative, influence.steps), float), direct

    def variance(self, influence: Influence, *, within_classes: bool = False) -> float:
        """The linearised variance of a measure. On independent rows it needs only the counts."""
        if not self.sample.independent:
            return self.deviations(influence).variance
        counts = self.counts
        sizes = (counts.positives, counts.negatives) if within_classes else (counts.total, counts.total)
        return sum(
            dot(amounts, values * values) * size / max(size - 1, 1)
            for (amounts, values), size in zip(self._sides(influence), sizes, strict=True)
        )

    def freedom(self, influence: Influence) -> float:
        """The degrees of freedom of `variance`, on rows without clusters."""
        if (sample := self.sample).independent:
            return satterthwaite(self._sides(influence), self.counts.total)
        # By score and class, which is all that a table of counts knows of its rows.
        cases = sum_by(self.rows.cell, scaled(np.ones(len(self.rows.scores)), sample.frequency), 0)
        moves = np.sqrt(sum_by(self.rows.cell, self.deviations(influence).units ** 2, 0) / cases.clip(1))
        return min(sample.degrees_of_freedom, satterthwaite([(cases, moves)], sample.size))
