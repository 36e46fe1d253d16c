"""Estimates of subjects, alone and compared, by the methods that their measures declare."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from rocreport.base.names import listing
from rocreport.base.numbers import level
from rocreport.stats import pairing
from rocreport.stats.arrays import Floats, Ints, critical_z
from rocreport.stats.cases import Cases
from rocreport.stats.design import Deviations
from rocreport.stats.intervals import classical, gaps, heterogeneity, jackknife, mcnemar, repeats
from rocreport.stats.intervals.joint import Difference, Equality, Joint, covariance_of
from rocreport.stats.intervals.methods import Measured, Method
from rocreport.stats.intervals.resampling import Resampler, grid_for
from rocreport.stats.intervals.rules import RULES
from rocreport.stats.measures.base import CellMeasure, Measure
from rocreport.stats.subjects import AnySubject, Estimable, Repeated, Subject

__all__ = ["Estimator", "Measured"]

_PAIRED = {
    "wald": Method.PAIRED,
    "delong": Method.PAIRED_DELONG,
    "readers": Method.PAIRED_READERS,
    "rubin": Method.PAIRED_RUBIN,
}


@dataclass
class Estimator:
    """Makes estimates, and remembers in `used` which measures got which method, for the methods text."""

    confidence: float
    resampler: Resampler
    logit_auc: bool = True
    used: dict[tuple[Method, str], dict[str, bool]] = field(default_factory=dict)
    _known: dict[AnySubject, Measured] = field(default_factory=dict)
    _paired: dict[tuple[AnySubject, ...], Joint] = field(default_factory=dict)

    def record(self, method: Method, noun: str, resampling: str = "", *, named_last: bool = False) -> None:
        self.used.setdefault((method, resampling), {})[noun] = named_last

    def methods(self, of_noun: Callable[[str], bool] = bool) -> list[str]:
        """A sentence for each method that was used, naming only the measures that `of_noun` accepts."""
        sentences = []
        for (method, resampling), nouns in self.used.items():
            lead = "Differences in" if method.is_comparison else f"The {level(self.confidence)} intervals for"
            if measures := listing(filter(of_noun, sorted(nouns, key=nouns.__getitem__))):
                sentences.append(f"{lead} the {measures} {method.value.format(resampling=resampling)}.")
        return sentences

    def estimate(self, measure: Measure, cases: Cases) -> Measured:
        return self.of(Subject.of(measure, cases))

    def of(self, subject: AnySubject) -> Measured:
        if subject not in self._known:
            self._known[subject] = self.once(subject)
        return self._known[subject]

    def once(self, subject: AnySubject, noun: str | None = None) -> Measured:
        """As `of`, without keeping the subject's data. `noun` replaces the measure's in the methods text."""
        if (value := subject.value) is None:
            return Measured(None)
        estimate = RULES[subject.interval_rule](self, subject, value)
        if estimate.method:
            named = noun or subject.measure.noun
            self.record(estimate.method, named, estimate.resampling, named_last=bool(noun))
        return estimate

    def unrecorded(self) -> "Estimator":
        """A copy for intermediate steps, whose methods the report should not name."""
        return replace(self, used={})

    def joint(self, subjects: Sequence[AnySubject], *, same_rows: bool) -> Joint:
        """Estimates from one design: on the same rows, as scores are, or on other rows, as groups are."""
        values = np.array([subject.value for subject in subjects], float)
        usable = [at for at, subject in enumerate(subjects) if np.isfinite(values[at]) and subject.can_vary]
        matrices = np.full((3, len(subjects), len(subjects)), np.nan)
        varying, means = [subjects[at] for at in usable], _means(subjects)
        if varying:
            matrices[np.ix_((0, 1), usable, usable)] = self._covariances(varying, same_rows)
        if varying and means:
            matrices[2][np.ix_(usable, usable)] = repeats.between(_means(varying))
        freedom = np.array(list(map(jackknife.freedom_of, subjects)))
        if means and means[0].by == "imputation" and not same_rows:
            # Imputing adds no degrees of freedom to those of a complete table.
            estimate = self.unrecorded().of
            complete = [np.mean([estimate(single).freedom for single in mean.singles]) for mean in means]
            freedom = np.minimum(freedom, complete)
        design, bounds = subjects[0].sample.design, subjects[0].measure.bounds
        most = freedom.max() if same_rows else freedom.sum()
        if math.isfinite(most):
            most = min(most, design.stratum_sizes.sum() - len(design.stratum_sizes))
        linearised = matrices[1] if design.has_clusters else None
        joint = Joint(values, matrices[0], freedom, float(most), bounds, self.confidence, linearised)
        joint = joint.with_unseen([subject.measure.unseen_variance for subject in subjects])
        if not means:
            return joint
        counts = np.array([len(mean.names) for mean in means], float)
        return replace(joint, between=matrices[2], repeats=counts)

    def _covariances(self, subjects: Sequence[AnySubject], same_rows: bool) -> Floats:
        """The covariance from sampling cases: the matrix for tests and intervals, and the linearised one."""
        design = subjects[0].sample.design
        if (means := _means(subjects)) and means[0].by == "imputation":
            by_imputation = zip(*(own.singles for own in means), strict=True)
            within = [self.unrecorded()._covariances(own, same_rows) for own in by_imputation]
            return np.asarray(np.mean(np.broadcast_arrays(*within), axis=0))
        if not same_rows and not design.ties_rows:
            return np.diag([(self.of(subject).se or 0) ** 2 for subject in subjects])
        if means:
            moves = self._moves([subject for own in means for subject in own.singles])
            return np.array([repeats.of_shared_cases(means, own) for own in moves] or np.nan)
        moves = self._moves(cast(Sequence[Estimable], subjects))
        # Other rows move alone, unless their clusters or their resamples are the same.
        share_units = same_rows or design.has_clusters or len(moves) == 1
        return np.array([covariance_of(own, share_units=share_units) for own in moves] or np.nan)

    def _moves(self, subjects: Sequence[Estimable]) -> list[list[Deviations]]:
        """The deviations as [jackknife, linearised], or else [resampled], or [] if resampling fails."""
        deviations = [own for subject in subjects if (own := subject.deviations())]
        if len(deviations) == len(subjects):
            if pairing.are_counted_apart(samples := [subject.sample for subject in subjects]):
                deviations = pairing.with_shared_units(samples, deviations)
            return [list(map(jackknife.deviations, subjects, deviations)), deviations]
        resampled = cast(Sequence[Subject], subjects)
        if all(pairing.can_cross(own.cases) for own in resampled):
            resampled = _crossed(resampled, [grid_for(measure, cases.counts) for measure, cases in resampled])
        shifts = np.array([self.resampler.shifts(*own, jointly=True) for own in resampled])
        if (count := (shifts := shifts[:, np.isfinite(shifts).all(axis=0)]).shape[1]) < 2:
            return []
        return [[Deviations((own - own.mean()) / math.sqrt(count - 1), np.zeros(0)) for own in shifts]]

    def _with_empty_cells(self, subjects: Sequence[AnySubject], joint: Joint) -> Joint:
        """Adds the variance that empty cells hide, or else a sensitivity of 1 in 1 would seem certain."""
        hidden = np.zeros(len(subjects))
        for at in joint.usable:
            # The least over the repeats, since the others show what one repeat's empty cell hides.
            hidden[at] = min(map(self._hidden_variance, subjects[at].singles))
        return joint.with_added(hidden)

    def _hidden_variance(self, subject: Estimable) -> float:
        if not (isinstance(subject, Subject) and (measure := subject.cell_measure)):
            return 0
        cells, sizes = subject.cases.counts.cells(measure.cutoff), subject.cases.sizes_at(measure.cutoff)
        return classical.variance_of_empty_cells(measure, cells, sizes, self.confidence)

    def between_scores(
        self, subjects: Sequence[AnySubject], pairs: Sequence[tuple[int, int]]
    ) -> list[Difference]:
        """The difference in one measure for each pair of subjects, which are on the same rows."""
        samples = (subject.sample for subject in subjects)
        if isinstance(subjects[0].measure, CellMeasure) and pairing.are_counted_apart(samples):
            # All measures at the same cut-offs then share one pass over the table.
            apart = cast(Sequence[Subject], subjects)
            subjects = _crossed(apart, [cast(CellMeasure, own).steps(cases.counts) for own, cases in apart])
        measure, test = subjects[0].measure, subjects[0].paired_test
        if test in mcnemar.SHARES:
            self.record(Method.MCNEMAR, measure.noun)
            return mcnemar.differences(subjects, pairs, self.confidence)
        self.record(_PAIRED[test], measure.noun, "".join(f"{mean.by}s" for mean in _means(subjects[:1])))
        joint = self._with_empty_cells(subjects, self.paired(subjects))
        differences = joint.differences(pairs)
        if measure.is_discrete:  # Two tests that agree on these rows need not agree on all.
            return [own if own.difference_se else replace(own, difference_ci=None) for own in differences]
        return differences

    def paired(self, subjects: Sequence[AnySubject]) -> Joint:
        """`joint` on the same rows, worked out once for both the differences and the overall test."""
        if tuple(subjects) not in self._paired:
            self._paired.clear()
            self._paired[tuple(subjects)] = self.joint(subjects, same_rows=True)
        return self._paired[tuple(subjects)]

    def between_groups(self, subjects: Sequence[AnySubject]) -> Joint:
        """The estimates of one measure on different rows, for comparing.

        An estimate at a bound shows no variance, so it gets the one that its interval implies. Those with no
        interval of their own cannot be compared.
        """
        measure, design = subjects[0].measure, subjects[0].sample.design
        joint = self._with_empty_cells(subjects, self.joint(subjects, same_rows=False))
        if measure.grows_by_chance:
            return replace(joint, covariance=np.full_like(joint.covariance, np.nan))
        self.record(Method.SHARED_UNITS if design.ties_rows else Method.GROUPS, measure.noun)
        for mean in _means(subjects[:1]):
            self.record(Method.REPEATED_GROUPS, measure.noun, f"{mean.by}s")
        implied = {}
        for at, estimate in enumerate(map(self.of, subjects)):
            se = np.ptp(estimate.interval or 0) / critical_z(self.confidence) or np.nan
            if math.isnan(se) or not estimate.se:
                implied[at] = se**2 if se < math.inf else np.nan
        return joint.with_replaced(implied)

    def across_groups(self, subjects: Sequence[AnySubject], joint: Joint) -> tuple[Equality, int]:
        """The test that the groups of `between_groups` are all equal, and how many of them it is on."""
        if subjects[0].measure.grows_by_chance:
            return Equality(), 0
        test, method, count = heterogeneity.across_groups(subjects, list(map(self.of, subjects)), joint)
        self.record(method, subjects[0].measure.noun)
        return test, count

    def gap(
        self, subjects: Sequence[AnySubject], stated: Sequence[Measured], joint: Joint, gaps_judged: int = 1
    ) -> gaps.Gap:
        """The gap between the highest and lowest groups of `between_groups`, from their `stated` estimates.

        Bonferroni's correction runs over their pairs, and over the number of `gaps_judged` together.
        """
        known, measure = np.flatnonzero(~np.isnan(joint.values)).tolist(), subjects[0].measure
        if len(known) < 2:
            return gaps.Gap()
        estimates = simultaneous = [stated[at] for at in known]
        if measure.grows_by_chance:
            estimates = [Measured(estimate.value) for estimate in estimates]
        elif (pairs := gaps_judged * math.comb(len(known), 2)) > 1:
            stricter = Estimator(1 - (1 - self.confidence) / pairs, self.resampler, self.logit_auc)
            simultaneous = [stricter.once(subjects[at]) for at in known]
        correlations = joint.correlations()[np.ix_(known, known)]
        return gaps.of_estimates(estimates, simultaneous, correlations, measure.bounds)


def _crossed(subjects: Sequence[Subject], steps: Sequence[Ints]) -> list[Subject]:
    """The subjects in one design, in which each score is known only to its steps."""
    stretches = [subject.cases.stretches(own) for subject, own in zip(subjects, steps, strict=True)]
    cases = pairing.crossed([subject.cases for subject in subjects], stretches)
    return [Subject(subject.measure, own) for subject, own in zip(subjects, cases, strict=True)]


def _means(subjects: Sequence[AnySubject]) -> list[Repeated]:
    """The subjects that are means over repeats, which is either all of them or none."""
    return [subject for subject in subjects if isinstance(subject, Repeated)]
