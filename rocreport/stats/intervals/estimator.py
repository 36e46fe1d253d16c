"""Estimates of subjects, alone and compared, by the methods that their measures declare."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from rocreport.base.names import listing
from rocreport.base.numbers import level
from rocreport.stats.arrays import Floats, critical_z
from rocreport.stats.cases import Cases
from rocreport.stats.intervals import classical, heterogeneity, jackknife
from rocreport.stats.intervals.joint import Difference, Equality, Joint, covariance_of
from rocreport.stats.intervals.methods import Measured, Method
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.intervals.rules import RULES
from rocreport.stats.measures.base import CellMeasure, Measure
from rocreport.stats.subjects import Estimable, Subject

__all__ = ["Estimator", "Measured"]


@dataclass
class Estimator:
    """Makes estimates, and remembers in `used` which measures got which method, for the methods text."""

    confidence: float
    resampler: Resampler
    logit_auc: bool = True
    used: dict[tuple[Method, str], dict[str, bool]] = field(default_factory=dict)
    _known: dict[Estimable, Measured] = field(default_factory=dict)
    _paired: dict[tuple[Subject, ...], Joint] = field(default_factory=dict)

    def _record(self, method: Method, noun: str, resampling: str = "", *, named_last: bool = False) -> None:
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

    def of(self, subject: Estimable) -> Measured:
        if subject not in self._known:
            self._known[subject] = self.once(subject)
        return self._known[subject]

    def once(self, subject: Estimable, noun: str | None = None) -> Measured:
        """As `of`, without keeping the subject's data. `noun` replaces the measure's in the methods text."""
        if (value := subject.value) is None:
            return Measured(None)
        estimate, resampling = RULES[subject.measure.interval_rule](self, subject, value), ""
        if estimate.method is Method.RESAMPLED:
            measure, cases = cast(Subject, subject)
            resampling = self.resampler.in_words(cases, within_classes=measure.within_classes)
        if estimate.method:
            self._record(estimate.method, noun or subject.measure.noun, resampling, named_last=bool(noun))
        return estimate

    def joint(self, subjects: Sequence[Estimable], *, same_rows: bool) -> Joint:
        """Estimates from one design: on the same rows, as scores are, or on other rows, as groups are."""
        values = np.array([subject.value for subject in subjects], float)
        usable = [at for at, subject in enumerate(subjects) if np.isfinite(values[at]) and subject.can_vary]
        both = np.full((2, len(subjects), len(subjects)), np.nan)
        if usable:
            varying = [subjects[at] for at in usable]
            both[np.ix_((0, 1), usable, usable)] = self._covariances(varying, same_rows)
        freedom = np.array([jackknife.degrees_of_freedom(subject.sample) for subject in subjects])
        design, bounds = subjects[0].sample.design, subjects[0].measure.bounds
        most = freedom.max() if same_rows else freedom.sum()
        if math.isfinite(most):
            most = min(most, design.stratum_sizes.sum() - len(design.stratum_sizes))
        linearised = None if design.cluster is None else both[1]
        return Joint(values, both[0], freedom, float(most), bounds, self.confidence, linearised)

    def _covariances(self, subjects: Sequence[Estimable], same_rows: bool) -> Floats:
        """The one for tests and intervals, and under clusters also the linearised one."""
        design = subjects[0].sample.design
        if not same_rows and not design.ties_rows:
            return np.diag([(self.of(subject).se or 0) ** 2 for subject in subjects])
        deviations = [own for subject in subjects if (own := subject.deviations())]
        if len(deviations) == len(subjects) and design.cluster is not None:
            deleted = list(map(jackknife.deviations, subjects, deviations))
            return np.array([covariance_of(own, share_units=True) for own in (deleted, deviations)])
        if len(deviations) == len(subjects):
            return covariance_of(deviations, share_units=same_rows)
        shifts = np.array([self.resampler.shifts(*cast(Subject, own), jointly=True) for own in subjects])
        shifts = shifts[:, np.isfinite(shifts).all(axis=0)]
        return np.cov(shifts) if shifts.shape[1] > 1 else np.array(np.nan)

    def _with_empty_cells(self, subjects: Sequence[Estimable], joint: Joint) -> Joint:
        """With the variance that an empty cell hides. Without it, one positive's call would seem certain."""
        hidden = np.zeros(len(subjects))
        for at in joint.usable:
            if isinstance(own := subjects[at], Subject) and isinstance(measure := own.measure, CellMeasure):
                cells, sizes = own.cases.counts.cells(measure.cutoff), own.cases.sizes_at(measure.cutoff)
                hidden[at] = classical.variance_of_empty_cells(measure, cells, sizes, self.confidence)
        linearised = None if joint.linearised is None else joint.linearised + np.diag(hidden)
        return replace(joint, covariance=joint.covariance + np.diag(hidden), linearised=linearised)

    def between_scores(
        self, subjects: Sequence[Subject], pairs: Sequence[tuple[int, int]]
    ) -> list[Difference]:
        """The difference in one measure for each pair of subjects, which are on the same rows."""
        measure, cases = subjects[0]
        test = measure.paired_test if cases.sample.independent else "wald"
        if test in ("mcnemar_of_positives", "mcnemar_of_negatives"):
            self._record(Method.MCNEMAR, measure.noun)
            return self._mcnemar(subjects, pairs, of_positives=test == "mcnemar_of_positives")
        self._record(Method.PAIRED_DELONG if test == "delong" else Method.PAIRED, measure.noun)
        joint = self._with_empty_cells(subjects, self.paired(subjects))
        differences = [joint.difference(a, b) for a, b in pairs]
        if measure.is_discrete:  # Two tests that agree on these rows need not agree on all.
            return [own if own.difference_se else replace(own, difference_ci=None) for own in differences]
        return differences

    def paired(self, subjects: Sequence[Subject]) -> Joint:
        """`joint` on the same rows, worked out once for both the differences and the overall test."""
        if tuple(subjects) not in self._paired:
            self._paired.clear()
            self._paired[tuple(subjects)] = self.joint(subjects, same_rows=True)
        return self._paired[tuple(subjects)]

    def _mcnemar(
        self, subjects: Sequence[Subject], pairs: Sequence[tuple[int, int]], *, of_positives: bool
    ) -> list[Difference]:
        first = subjects[0].cases
        members = first.rows.positive == of_positives
        if not (size := first.sample.count(members)):
            return [Difference(None)] * len(pairs)
        right = [
            members & (cases.flagged(cast(CellMeasure, measure).cutoff) == of_positives)
            for measure, cases in subjects
        ]
        differences = []
        for a, b in pairs:
            only_a, only_b = (first.sample.count(right[i] & ~right[j]) for i, j in ((a, b), (b, a)))
            test = classical.Discordance(only_a, only_b, size)
            differences.append(Difference(test.difference, test.se, test.interval(self.confidence), p=test.p))
        return differences

    def between_groups(self, subjects: Sequence[Estimable]) -> Joint:
        """The estimates of one measure on different rows, for comparing.

        One at a bound shows no variance, so it gets the one that its interval implies. Estimates without an
        interval of their own cannot be compared.
        """
        measure, design = subjects[0].measure, subjects[0].sample.design
        joint = self._with_empty_cells(subjects, self.joint(subjects, same_rows=False))
        if measure.grows_by_chance:
            return replace(joint, covariance=np.full_like(joint.covariance, np.nan))
        self._record(Method.SHARED_UNITS if design.ties_rows else Method.GROUPS, measure.noun)
        for at, subject in enumerate(subjects):
            own = self.of(subject)
            se = np.ptp(own.interval or 0) / critical_z(self.confidence) or np.nan
            for covariance in (joint.covariance, joint.linearised):
                if covariance is not None and (math.isnan(se) or not own.se):
                    covariance[at, :] = covariance[:, at] = 0
                    covariance[at, at] = se**2 if se < math.inf else np.nan
        return joint

    def across_groups(self, subjects: Sequence[Estimable], joint: Joint) -> tuple[Equality, int]:
        """The test that the groups of `between_groups` are all equal, and how many of them it is on."""
        if subjects[0].measure.grows_by_chance:
            return Equality(), 0
        test, method, count = heterogeneity.across_groups(subjects, list(map(self.of, subjects)), joint)
        self._record(method, subjects[0].measure.noun)
        return test, count
