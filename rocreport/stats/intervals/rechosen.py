"""Resamples that choose several cut-offs again at once: those of compared scores, or one score's two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from rocreport.stats import pairing
from rocreport.stats.arrays import Amounts, Floats, Ints, Mask
from rocreport.stats.cases import Cases, ScoredRows
from rocreport.stats.counts import Counts
from rocreport.stats.cutoffs.prices import Prices, mean_cost
from rocreport.stats.cutoffs.rules import Rule
from rocreport.stats.design import Sample
from rocreport.stats.intervals.estimator import Estimator
from rocreport.stats.intervals.jackknife import freedom_of
from rocreport.stats.intervals.joint import Difference, Joint
from rocreport.stats.intervals.methods import Method
from rocreport.stats.intervals.resampling import Draws, Resampler, grid
from rocreport.stats.measures.base import CellMeasure, Measure
from rocreport.stats.measures.expected_cost import MeanCost
from rocreport.stats.subjects import Subject


@dataclass(frozen=True)
class Chooser:
    """How a score got its `cutoff`: chosen on the `cases` by a `rule`, or stated if that is None.

    `risk_of` turns cut-offs into probabilities, for the measures that need those. `cases` carry any `prices`.
    """

    cases: Cases
    cutoff: float | None
    rule: Rule | None
    prevalence: float | None
    risk_of: Callable[[Floats], Floats]
    prices: Prices | None = None

    @cached_property
    def steps(self) -> Ints:
        """The steps among which a resample chooses its cut-off."""
        counts = self.cases.counts
        if self.rule is None:
            return np.unique([0, counts.step(self.cutoff), len(counts.keys)])
        return grid(counts, self.cutoff, corners=not self.rule.needs_every_step)

    @cached_property
    def table(self) -> Counts:
        return self.cases.counts.only(self.steps)

    def again(self, draws: Draws, table: Counts) -> Ints:
        """The step of `table` that each resample of it chooses; -1 where there is none."""
        if self.rule is None:
            return np.full(len(draws.tp), table.step(self.cutoff))
        return draws.chosen(self.rule, self.prevalence)


@dataclass
class Rechosen:
    """Compares scores, each at its chooser's cut-off, on the `shared` cases that have them all."""

    estimator: Estimator
    choosers: Sequence[Chooser]
    shared: Sequence[Cases]
    _drawn: dict[int, tuple[Ints, Floats, Floats]] = field(default_factory=dict)

    def between_scores(
        self, subjects: Sequence[Subject], pairs: Sequence[tuple[int, int]]
    ) -> list[Difference]:
        """As `Estimator.between_scores`, which still tests any pair in which neither cut-off was chosen."""
        measure, estimator = subjects[0].measure, self.estimator
        is_chosen = [measure.needs == "cutoff" and own.rule is not None for own in self.choosers]
        stated = [(a, b) for a, b in pairs if not (is_chosen[a] or is_chosen[b])]
        tests = dict(zip(stated, estimator.between_scores(subjects, stated), strict=True)) if stated else {}
        if chosen := [pair for pair in pairs if pair not in tests]:
            resampling = estimator.resampler.in_words(self._cases[0], jointly=True)
            estimator.record(Method.RECHOSEN, measure.noun, resampling)
            values = [self._resampled(at, own.measure) for at, own in enumerate(subjects)]
            for a, b in chosen:
                joint = self._joint([subjects[a], subjects[b]], np.array([values[a], values[b]]))
                test = joint.difference(0, 1)
                # Two tests that agree on these rows need not agree on all.
                tests[a, b] = test if test.difference_se else replace(test, difference_ci=None)
        return [tests[pair] for pair in pairs]

    def _joint(self, subjects: Sequence[Subject], resampled: Floats) -> Joint:
        """The estimates, with the covariance of their resampled values if most of those are defined."""
        measure, cases = subjects[0]
        defined = resampled[:, np.isfinite(resampled).all(axis=0)]
        is_steady = 2 * defined.size >= resampled.size and cases.classes_can_vary
        # Measured from the first resample, so that a constant has a variance of exactly 0.
        covariance = np.cov(defined - defined[:, :1]) if is_steady else np.full((2, 2), np.nan)
        values, freedom = np.array([own.value for own in subjects], float), freedom_of(subjects[0])
        joint = Joint(
            values, covariance, np.full(2, freedom), freedom, measure.bounds, self.estimator.confidence
        )
        return joint.with_unseen([subject.measure.unseen_variance for subject in subjects])

    def _resampled(self, at: int, taken: Measure) -> Floats:
        """The measure in each resample, at that resample's own cut-off."""
        if at not in self._drawn:
            self._drawn[at] = self._draw(at)
        chooser, (picks, cells, costs) = self.choosers[at], self._drawn[at]
        if isinstance(taken, MeanCost) and taken.of.prices.vary:
            prevalence = taken.of.prevalence or self.shared[at].fixed_prevalence
            means = mean_cost(costs.T, (cells[:, :2] + cells[:, 2:]).T, prevalence)
            return np.where(picks >= 0, means, np.nan)
        measure = taken.of if isinstance(taken, MeanCost) else cast(CellMeasure, taken)
        measures = [measure] * len(chooser.steps)
        if measure.needs_risk and chooser.rule:
            measures = [replace(measure, risk=risk) for risk in [1.0, *chooser.risk_of(chooser.table.scores)]]
        values = [
            measures[pick].of_cells(tuple(four_cells)) if pick >= 0 and any(four_cells) else None
            for pick, four_cells in zip(picks.tolist(), cells.tolist(), strict=True)
        ]
        return np.array(values, float)

    def _draw(self, at: int) -> tuple[Ints, Floats, Floats]:
        """For one score: each resample's chosen step, four cells, and any total cost of each class."""
        chooser, (choosing, shared) = self.choosers[at], self._paired
        resampler, table, steps = self.estimator.resampler, chooser.table, np.arange(len(chooser.steps))
        earlier = None
        # Rows that lack the other score also took part in choosing the cut-off.
        if shared[at].size < choosing[at].size:
            batches = resampler.map(
                choosing[at], chooser.steps, lambda draws: chooser.again(draws, table), jointly=True
            )
            earlier = iter(batches)

        def cells(draws: Draws) -> tuple[Ints, Floats, Floats]:
            picks = next(earlier) if earlier else chooser.again(draws, table)
            at = np.arange(len(picks)), picks
            tp, fp = draws.tp[at], draws.fp[at]
            costs = np.reshape([side[at] for side in draws.costs], (-1, len(picks))).T
            return picks, np.column_stack([tp, fp, draws.tp[:, -1] - tp, draws.fp[:, -1] - fp]), costs

        picks, drawn, costs = zip(*resampler.map(self._cases[at], steps, cells, jointly=True), strict=True)
        return np.concatenate(picks), np.concatenate(drawn), np.concatenate(costs)

    @cached_property
    def _paired(self) -> tuple[Sequence[Cases], Sequence[Cases]]:
        """The cases that each cut-off was chosen on, and the shared ones, all in one design."""
        choosing, count = [chooser.cases for chooser in self.choosers], len(self.choosers)
        has_gaps = any(own.size > self.shared[0].size for own in choosing)
        is_needed = has_gaps or pairing.are_counted_apart(own.sample for own in choosing)
        if not (is_needed and all(map(pairing.can_cross, choosing))):
            return choosing, self.shared
        cases = [*(choosing if has_gaps else ()), *self.shared]
        places = [_places(self.choosers[at % count].table, own) for at, own in enumerate(cases)]
        crossed = pairing.crossed(cases, places)
        return crossed[:count], crossed[-count:]

    @cached_property
    def _cases(self) -> list[Cases]:
        """The shared cases on each score's grid, in rows that every score's resamples draw alike."""
        tables, shared = [chooser.table for chooser in self.choosers], self._paired[1]
        places = [_places(table, cases) for table, cases in zip(tables, shared, strict=True)]
        first, positive, sample = shared[0], shared[0].rows.positive, shared[0].sample
        prices = [own.prices.attached_to(first).prices if own.prices else None for own in self.choosers]
        if not sample.has_clusters and all(own.cases.size == first.size for own in self.choosers):
            # Rows that no grid tells apart become one, so that neither their order nor a count matters.
            amounts = {own.tobytes(): own for both in prices if both is not None for own in both.T}.values()
            kinds, count = pairing.combinations(
                [*places, *(np.unique(own, return_inverse=True)[1] for own in amounts)]
            )
            member = np.zeros(count, np.int64)
            member[kinds] = np.arange(len(kinds))
            merged = _placed(np.arange(float(count)), -1, kinds, positive, sample).merged
            members, shared = member[merged.rows.cell // 2], [merged] * len(shared)
            places = [place[members] for place in places]
            prices = [None if own is None else own[members] for own in prices]
        return [
            _placed(table.keys, table.sign, place, cases.rows.positive, cases.sample).priced(own)
            for table, place, cases, own in zip(tables, places, shared, prices, strict=True)
        ]


def _places(table: Counts, cases: Cases) -> Ints:
    """The stretch of the table that holds each row. A row that weighs nothing may lie beyond its end."""
    return np.searchsorted(table.keys[:-1], cases.rows.scores * -table.sign).astype(np.int16)


def _placed(keys: Floats, sign: int, place: Ints, positive: Mask, sample: Sample) -> Cases:
    """Cases whose rows have these places among the keys."""
    place = place.astype(np.int64)
    cells = np.bincount(2 * place + positive, sample.weights, 2 * len(keys)).reshape(-1, 2)
    fp, tp = (np.r_[0.0, side.cumsum()] for side in cells.T)
    counts = Counts(keys, tp, fp, sign)
    return Cases(counts, sample, ScoredRows(counts.scores[place], positive, counts, place))


def out_of_bag(choosers: Sequence[Chooser], resampler: Resampler) -> Floats | None:
    """The sensitivity and false-positive rate of one score's cut-offs, on the rows that resamples left out.

    There is a row for each cut-off, from the one that is strictest in a resample to the loosest.
    """
    cases, steps = choosers[0].cases, np.unique(np.concatenate([chooser.steps for chooser in choosers]))
    if not cases.classes_can_vary:
        return None
    table = cases.counts.only(steps)

    def left_out(draws: Draws) -> Amounts:
        picks = np.sort([chooser.again(draws, table) for chooser in choosers], axis=0)
        met = np.flatnonzero(picks[0] >= 0)
        at = np.vstack([picks[:, met], np.full(len(met), -1)])
        return np.column_stack([side[met, at].sum(axis=1) for side in draws.left_out()[:2]])

    *flagged, totals = np.sum(resampler.map(cases, steps, left_out, within_classes=True), axis=0)
    return np.array(flagged) / totals if totals.all() else None
