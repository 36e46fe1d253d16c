"""From a measure and its cases to an estimate, by the best method that their design allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rocreport.base.names import listing
from rocreport.base.numbers import level
from rocreport.stats.arrays import Floats, Interval, critical_z
from rocreport.stats.cases import Cases
from rocreport.stats.design import Sample
from rocreport.stats.intervals import calibration, classical, scales
from rocreport.stats.intervals.curves import can_vary
from rocreport.stats.intervals.joint import Difference, Joint, covariance_of
from rocreport.stats.intervals.methods import Method
from rocreport.stats.intervals.resampling import Draws, Resampler, grid
from rocreport.stats.measures.auc import Auc
from rocreport.stats.measures.base import CellMeasure, Measure, moved
from rocreport.stats.measures.coefficient import Coefficient
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.measures.specificity import Specificity

# A maximum over cut-offs is too high by about this many standard errors, over the sixth root of the smaller
# class. Resamples show only half of that. The rate is theory's, and the factor is from simulation.
_BIAS_OF_MAXIMUM = 1.6


@dataclass(frozen=True)
class Measured:
    """A measure's value, with its standard error on its own scale, its interval and that one's method."""

    value: float | None
    se: float | None = None
    interval: Interval | None = None
    method: Method | None = None


class Subject(NamedTuple):
    """A measure, and the cases that it is taken on."""

    measure: Measure
    cases: Cases

    @property
    def value(self) -> float | None:
        counts = self.cases.counts
        defined = counts.has_both if self.measure.needs == "ranking" else counts.total > 0
        return self.measure.value(counts) if defined else None

    @property
    def can_vary(self) -> bool:
        """Whether there are enough independent units for a variance."""
        if self.measure.needs == "ranking":
            return can_vary(self.cases)
        return self.cases.size > 1 and self.cases.sample.degrees_of_freedom > 0


@dataclass(frozen=True)
class Estimator:
    """Makes estimates, and remembers in `used` which measures got which method, for the methods text."""

    confidence: float
    resampler: Resampler
    logit_auc: bool = False
    used: dict[tuple[Method, str], dict[str, None]] = field(default_factory=dict)
    _known: dict[Subject, Measured] = field(default_factory=dict)
    _paired: dict[tuple[Subject, ...], Joint] = field(default_factory=dict)

    def _record(self, method: Method, noun: str, resampling: str = "") -> None:
        self.used.setdefault((method, resampling), {})[noun] = None

    def methods(self) -> list[str]:
        """A sentence for each method that was used."""
        sentences = []
        for (method, resampling), nouns in self.used.items():
            lead = "Differences in" if method.is_comparison else f"The {level(self.confidence)} intervals for"
            sentences.append(f"{lead} the {listing(nouns)} {method.value.format(resampling=resampling)}.")
        return sentences

    def estimate(self, measure: Measure, cases: Cases) -> Measured:
        subject = Subject(measure, cases)
        if subject not in self._known:
            self._known[subject] = found = self._estimate(subject)
            if found.method is Method.RESAMPLED:
                words = self.resampler.in_words(cases, within_classes=measure.within_classes)
                self._record(found.method, measure.noun, words)
            elif found.method:
                self._record(found.method, measure.noun)
        return self._known[subject]

    def from_rows(
        self, noun: str, value: float, sample: Sample, influence: Floats, bounds: Interval
    ) -> Measured:
        """For a measure of more than one score, from the rate at which each row's weight changes it."""
        found = self._linearised(value, sample.deviations(influence).variance, sample, bounds)
        if found.method:
            self._record(found.method, noun)
        return found

    def _estimate(self, subject: Subject) -> Measured:
        (measure, cases), value = subject, subject.value
        if value is None:
            return Measured(None)
        found = self._general(subject, value)
        if isinstance(measure, CellMeasure):
            return self._at_cutoff(measure, cases, found)
        if found.se is None:
            return found
        if own := calibration.interval(measure, cases, value, found.se, self.confidence, self.resampler.seed):
            return replace(found, interval=own[0], method=own[1])
        if not cases.sample.independent:
            return found
        z = critical_z(self.confidence)
        if isinstance(measure, Auc):
            if self.logit_auc:
                return replace(found, method=found.method and Method.DELONG_LOGIT)
            return Measured(value, found.se, scales.clipped(value, z * found.se, (0, 1)), Method.DELONG)
        if isinstance(measure, Coefficient) and (fit := measure.fit(cases.counts)):
            se = math.sqrt(fit.covariance[-1, -1])
            return Measured(value, se, (value - z * se, value + z * se), Method.WALD)
        return found

    def _general(self, subject: Subject, value: float) -> Measured:
        """By linearisation, or else by resampling."""
        measure, cases = subject
        at_bound = value in measure.bounds and measure.needs == "ranking"
        if math.isinf(value) or at_bound or not subject.can_vary:
            return Measured(value)
        if (influence := measure.influence(cases.counts)) is not None:
            variance = cases.variance(influence, within_classes=measure.within_classes)
            is_skewed = (
                cases.sample.independent and measure.needs != "cutoff" and not isinstance(measure, Auc)
            )
            freedom = cases.freedom(influence) if is_skewed else None
            return self._linearised(value, variance, cases.sample, measure.bounds, freedom)
        shifts = self._shifts(subject)
        shifts = shifts[np.isfinite(shifts)]
        if len(shifts) < self.resampler.resamples / 2 or (se := float(shifts.std(ddof=1))) < 1e-14:
            return Measured(value)
        reach = scales.critical(self.confidence, cases.sample.degrees_of_freedom) * se
        bias = float(shifts.mean())
        low, high = scales.clipped(value - bias, reach, measure.bounds)
        if measure.is_maximum:
            bias = max(bias, _BIAS_OF_MAXIMUM * se / min(cases.effective_sizes) ** (1 / 6))
            low = scales.clipped(value - bias, reach, measure.bounds)[0]
        return Measured(value, se, (min(low, value), max(high, value)), Method.RESAMPLED)

    def _linearised(
        self, value: float, variance: float, sample: Sample, bounds: Interval, freedom: float | None = None
    ) -> Measured:
        if not math.isfinite(variance) or sample.degrees_of_freedom <= 0:
            return Measured(value)
        if (se := math.sqrt(variance)) <= 1e-11 * abs(value):  # What is left is rounding.
            return Measured(value, 0.0)
        reach = scales.critical(self.confidence, freedom or sample.degrees_of_freedom) * se
        method = Method.LINEARISED if sample.independent else Method.DESIGN
        return Measured(value, se, scales.transformed(value, reach, bounds), method)

    def _at_cutoff(self, measure: CellMeasure, cases: Cases, found: Measured) -> Measured:
        cells = cases.counts.cells(measure.cutoff)
        if cases.sample.independent and (known := classical.of_cells(measure, cells, self.confidence)):
            return replace(found, interval=known[0], method=known[1])
        value, nudge = measure.of_cells(cells), 1e-3 * cases.counts.total
        rests_on_empty = any(
            not math.isclose(measure.of_cells(moved(cells, at, nudge)) or 0, value or 0, rel_tol=1e-12)
            for at in range(4)
            if not cells[at]
        )
        if found.interval and not rests_on_empty:
            return found
        ends = classical.across_rates(measure, cells, cases.effective_sizes, self.confidence)
        if ends[0] == ends[1] or not (cases.sample.degrees_of_freedom > 0):
            return found
        both = [*ends, *(found.interval or ())]
        return replace(found, interval=(min(both), max(both)), method=Method.EMPTY_CELL)

    def _shifts(self, subject: Subject, *, jointly: bool = False) -> Floats:
        """How far each resample moves a measure. Both ends are taken on the grid, so its error cancels."""
        measure, cases = subject
        steps = grid(cases.counts, corners=measure.needs == "ranking" and measure.within_classes)
        table = cases.counts.only(steps)

        def values(draws: Draws) -> Floats:
            usable = (draws.tp[:, -1] > 0) & (draws.fp[:, -1] > 0)
            found = np.full(len(usable), np.nan)
            if usable.any():
                found[usable] = measure.of_resamples(table, draws.tp[usable], draws.fp[usable])
            return found

        found = self.resampler.map(
            cases, steps, values, within_classes=measure.within_classes, jointly=jointly
        )
        centre = values(Draws(table.tp[None], table.fp[None], lambda: (table.tp, table.fp)))
        with np.errstate(invalid="ignore"):
            return np.asarray(np.concatenate(found) - centre)

    def joint(self, subjects: Sequence[Subject], *, same_rows: bool) -> Joint:
        """Estimates from one design: on the same rows, as scores are, or on other rows, as groups are."""
        values = np.array([each.value for each in subjects], float)
        usable = [at for at, each in enumerate(subjects) if np.isfinite(values[at]) and each.can_vary]
        covariance = np.full((len(subjects), len(subjects)), np.nan)
        if usable:
            covariance[np.ix_(usable, usable)] = self._covariance([subjects[at] for at in usable], same_rows)
        freedom = np.array([each.cases.sample.degrees_of_freedom for each in subjects])
        design = subjects[0].cases.sample.design
        most = freedom.max() if same_rows else freedom.sum()
        if math.isfinite(most):
            most = min(most, design.stratum_sizes.sum() - len(design.stratum_sizes))
        return Joint(values, covariance, freedom, float(most), subjects[0].measure.bounds, self.confidence)

    def _covariance(self, subjects: Sequence[Subject], same_rows: bool) -> Floats:
        design = subjects[0].cases.sample.design
        if not same_rows and not design.ties_rows:
            return np.diag([(self.estimate(*each).se or 0) ** 2 for each in subjects])
        deviations = []
        for measure, cases in subjects:
            if (influence := measure.influence(cases.counts)) is None:
                shifts = np.array([self._shifts(each, jointly=True) for each in subjects])
                shifts = shifts[:, np.isfinite(shifts).all(axis=0)]
                return np.cov(shifts) if shifts.shape[1] > 1 else np.array(np.nan)
            deviations.append(cases.deviations(influence, within_classes=measure.within_classes))
        return covariance_of(deviations, share_units=same_rows or design.cluster is not None)

    def between_scores(
        self, subjects: Sequence[Subject], pairs: Sequence[tuple[int, int]]
    ) -> list[Difference]:
        """Of one measure on the same rows."""
        measure, cases = subjects[0]
        if cases.sample.independent and isinstance(measure, Sensitivity | Specificity):
            self._record(Method.MCNEMAR, measure.noun)
            return self._of_discordant(subjects, pairs)
        is_delong = cases.sample.independent and isinstance(measure, Auc)
        self._record(Method.PAIRED_DELONG if is_delong else Method.PAIRED, measure.noun)
        joint = self.paired(subjects)
        found = [joint.difference(a, b) for a, b in pairs]
        if isinstance(measure, CellMeasure):  # Two tests that agree on these rows need not agree on all.
            return [each if each.difference_se else replace(each, difference_ci=None) for each in found]
        return found

    def paired(self, subjects: Sequence[Subject]) -> Joint:
        """`joint` on the same rows, worked out once for both the differences and the overall test."""
        if tuple(subjects) not in self._paired:
            self._paired.clear()
            self._paired[tuple(subjects)] = self.joint(subjects, same_rows=True)
        return self._paired[tuple(subjects)]

    def _of_discordant(
        self, subjects: Sequence[Subject], pairs: Sequence[tuple[int, int]]
    ) -> list[Difference]:
        first = subjects[0].cases
        of_positives = isinstance(subjects[0].measure, Sensitivity)
        members = first.rows.positive == of_positives
        if not (size := first.sample.count(members)):
            return [Difference(None)] * len(pairs)
        right = []
        for measure, cases in subjects:
            assert isinstance(measure, CellMeasure)
            right.append(members & (cases.flagged(measure.cutoff) == of_positives))
        found = []
        for a, b in pairs:
            only_a, only_b = (first.sample.count(right[i] & ~right[j]) for i, j in ((a, b), (b, a)))
            test = classical.Discordance(only_a, only_b, size)
            found.append(Difference(test.difference, test.se, test.interval(self.confidence), None, test.p))
        return found

    def between_groups(self, subjects: Sequence[Subject]) -> Joint:
        """Of one measure on different rows.

        A rate of 0 or 1 shows no variance, so it gets the one that its interval implies. Other estimates
        without an interval cannot be compared.
        """
        measure, cases = subjects[0]
        self._record(Method.SHARED_UNITS if cases.sample.design.ties_rows else Method.GROUPS, measure.noun)
        joint = self.joint(subjects, same_rows=False)
        for at, subject in enumerate(subjects):
            own = self.estimate(*subject)
            if own.interval is None:
                joint.covariance[at, at] = np.nan
            elif not own.se and isinstance(measure, CellMeasure):
                width = own.interval[1] - own.interval[0]
                joint.covariance[at, :] = joint.covariance[:, at] = 0
                joint.covariance[at, at] = (
                    (width / critical_z(self.confidence)) ** 2 if width < math.inf else np.nan
                )
        return joint
