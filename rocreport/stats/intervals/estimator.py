"""Estimates of subjects, alone and compared, by the methods that their measures declare."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from rocreport.base.names import listing
from rocreport.base.numbers import level
from rocreport.stats.arrays import Floats, critical_z
from rocreport.stats.cases import Cases
from rocreport.stats.intervals.classical import Discordance
from rocreport.stats.intervals.joint import Difference, Joint, covariance_of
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
    logit_auc: bool = False
    used: dict[tuple[Method, str], dict[str, bool]] = field(default_factory=dict)
    _known: dict[Estimable, Measured] = field(default_factory=dict)
    _paired: dict[tuple[Subject, ...], Joint] = field(default_factory=dict)

    def _record(self, method: Method, noun: str, resampling: str = "", *, named_last: bool = False) -> None:
        self.used.setdefault((method, resampling), {})[noun] = named_last

    def methods(self) -> list[str]:
        """A sentence for each method that was used."""
        sentences = []
        for (method, resampling), nouns in self.used.items():
            lead = "Differences in" if method.is_comparison else f"The {level(self.confidence)} intervals for"
            measures = listing(sorted(nouns, key=nouns.__getitem__))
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
        covariance = np.full((len(subjects), len(subjects)), np.nan)
        if usable:
            covariance[np.ix_(usable, usable)] = self._covariance([subjects[at] for at in usable], same_rows)
        freedom = np.array([subject.sample.degrees_of_freedom for subject in subjects])
        design = subjects[0].sample.design
        most = freedom.max() if same_rows else freedom.sum()
        if math.isfinite(most):
            most = min(most, design.stratum_sizes.sum() - len(design.stratum_sizes))
        return Joint(values, covariance, freedom, float(most), subjects[0].measure.bounds, self.confidence)

    def _covariance(self, subjects: Sequence[Estimable], same_rows: bool) -> Floats:
        design = subjects[0].sample.design
        if not same_rows and not design.ties_rows:
            return np.diag([(self.of(subject).se or 0) ** 2 for subject in subjects])
        deviations = [own for subject in subjects if (own := subject.deviations())]
        if len(deviations) == len(subjects):
            return covariance_of(deviations, share_units=same_rows or design.cluster is not None)
        shifts = np.array([self.resampler.shifts(*cast(Subject, own), jointly=True) for own in subjects])
        shifts = shifts[:, np.isfinite(shifts).all(axis=0)]
        return np.cov(shifts) if shifts.shape[1] > 1 else np.array(np.nan)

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
        joint = self.paired(subjects)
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
            test = Discordance(only_a, only_b, size)
            differences.append(Difference(test.difference, test.se, test.interval(self.confidence), p=test.p))
        return differences

    def between_groups(self, subjects: Sequence[Estimable]) -> Joint:
        """The estimates of one measure on different rows, for comparing.

        A rate of 0 or 1 shows no variance, so it gets the one that its interval implies. Other estimates
        without an interval of their own cannot be compared.
        """
        measure, design = subjects[0].measure, subjects[0].sample.design
        self._record(Method.SHARED_UNITS if design.ties_rows else Method.GROUPS, measure.noun)
        joint = self.joint(subjects, same_rows=False)
        for at, subject in enumerate(subjects):
            own = self.of(subject)
            if own.interval is None or own.method is None:
                joint.covariance[at, at] = np.nan
            elif not own.se and measure.is_discrete:
                se = (own.interval[1] - own.interval[0]) / critical_z(self.confidence)
                joint.covariance[at, :] = joint.covariance[:, at] = 0
                joint.covariance[at, at] = se**2 if se < math.inf else np.nan
        return joint
