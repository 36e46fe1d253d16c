"""A table of labels and scores, and the questions that jobs put to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.terms import spell_option
from rocreport.sources.cells.rows import Rows
from rocreport.sources.shape.plan import Plan
from rocreport.sources.stores.counted import CountStore
from rocreport.sources.study.binary import Binary, cases_of
from rocreport.sources.study.design import follow_up, repeats, sampling, unlabelled
from rocreport.sources.study.scores import Score, Sides, side_name
from rocreport.sources.study.view import View
from rocreport.stats.arrays import Amounts, Floats, Ints, Mask
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.design import Sample, scaled
from rocreport.stats.subjects import AnySubject, Estimable, Repeated
from rocreport.stats.weights.reweighting import ToPrevalence
from rocreport.theory.pair import Pair
from rocreport.theory.values import Values


@dataclass(frozen=True)
class Labelled:
    """The rows that have a label and all of some columns. `classes` indexes `names`."""

    columns: list[Floats]
    classes: Ints
    names: list[str]
    sample: Sample
    row_numbers: Ints
    n_dropped: int

    @property
    def weights(self) -> Amounts | None:
        return self.sample.weights


@dataclass(frozen=True, eq=False)
class Dataset(View):
    """Gives a view's rows to the statistics, as counts, cases or values that carry the design's weights.

    `theory` gives the distributions that a sample was drawn from. A table `as_sampled` is not weighted to
    the source's `prevalence`.
    """

    theory: Callable[[], Pair] | None = None
    as_sampled: bool = False

    @property
    def min_rows(self) -> int:
        """The fewest rows that a step of a curve, or a group, may show."""
        return 1

    @property
    def horizons(self) -> Sequence[Plan]:
        """The plans of all the horizons whose incidence curves must stop at the same times."""
        return [self.plan]

    def sides(self, *scores: Score) -> Sides:
        return self.columns.sides(self.rows(*scores)[0])

    def subject(self, of_view: Callable[["Dataset"], Estimable]) -> AnySubject:
        """What to estimate: a measure on this view, or its mean over the repeats that have rows here."""
        if not (views := self.repeats):
            return of_view(self)
        by, subjects = self.plan.repeated_by or "", {name: of_view(view) for name, view in views.items()}
        if by != "imputation":
            subjects = {name: part for name, part in subjects.items() if part.sample.size} or subjects
        return Repeated(by, tuple(subjects), tuple(subjects.values()))

    def binary(self, score: Score) -> Binary[Counts]:
        """The counts at each threshold, weighted as the design says. In a group, a class may be empty."""
        if (prevalence := self.prevalence) is None:
            return self._remember(("binary", score), lambda: self._binary(score))
        return self._remember(("at prevalence", score), lambda: self._at_prevalence(score, prevalence))

    @property
    def prevalence(self) -> float | None:
        """The prevalence that the classes are weighted to, if any."""
        return None if self.as_sampled else self.plan.options.prevalence

    def _at_prevalence(self, score: Score, prevalence: float) -> Binary[Counts]:
        """Cases and controls were sampled over the whole table, so a group keeps the table's weights."""
        view = replace(self, as_sampled=True)
        binary, whole = view.binary(score), replace(view, within=self._own_repeat).binary(score).curve
        scales = _class_scales(whole.negatives, whole.positives, prevalence)
        cases = cases_of(binary).scaled(scales, prevalence if self.within == self._own_repeat else None)
        return replace(binary, curve=cases.counts, cases=cases)

    def shown(self, score: Score) -> Cases:
        """The cases to draw curves and bins from. A `SharedTable` coarsens them to its grid."""
        return cases_of(self.binary(score))

    def shown_counts(
        self, name: str, cases: Cases, wanted: Sequence[int] = (), stated: Sequence[int] = ()
    ) -> Counts:
        """As `shown`, for a ranking of its rows that is no score, such as one class against the rest."""
        return cases.counts

    def shown_risks(self, score: Score) -> Cases:
        return cases_of(self.risks(score))

    def _binary(self, score: Score) -> Binary[Counts]:
        rows, index = self.rows(score)
        role, values = sampling.roles(self.columns, rows)[index], self.columns.values(rows, score)[index]
        gapped = [needed for needed in dict.fromkeys((score, *self.having)) if self._has_gaps(rows, needed)]
        used = self._counted(rows)[index]
        for needed in gapped:
            used = used & ~self._lacks(rows, needed)[index]
        kept = _narrowed(index, used)
        # Scores without gaps share one sample, and with it the censoring weights.
        name = ("sample", repr(self.within), *(needed.name for needed in gapped))
        observe = partial(self._observed, rows, kept)
        is_temporary = self.having and not isinstance(self.columns.store, CountStore)  # See `sharing`.
        positive, sample = self._remember(name, observe) if is_temporary else rows.remember(name, observe)
        cases = Cases.of(values if kept is index else values[used], positive, sample, score.sign)
        if not self.within and not self.having:
            sampling.check_horizon(self.columns, rows, sample)
            self._require_both(cases.counts, score)
            if self.plan.repeat:
                having = f"a label and a value of {quote(score.name)}"
                repeats.require_same_cases(self.columns, sample, having)
                repeats.require_both_classes(self.columns, sample, positive, score.name)
        count = self._counter(rows, index, sample)
        unclear = self.columns.indeterminate(rows, score)
        n_unclear = 0 if unclear is None else count(unclear[index] & (role >= 0))
        n_unlabelled = 0
        if (is_unlabelled := role == sampling.UNLABELLED).any():
            tested = ~np.isnan(values) if unclear is None else ~np.isnan(values) | unclear[index]
            n_unlabelled = count(is_unlabelled & tested)
        n_excluded = count(role == sampling.EXCLUDED)
        n_dropped = count(~used) - n_excluded - n_unclear
        n_dropped += 0 if self.within else sample.in_cases(self.columns.store.log.n_dropped)
        sides = self.columns.sides(rows)
        names = side_name(sides.positive), side_name(sides.negative)
        names = ("events", "non-events") if self.plan.time else names
        return Binary(score, cases.counts, *names, n_dropped, n_excluded, n_unclear, cases, n_unlabelled)

    def _counter(self, rows: Rows, index: Ints | slice, used: Sample) -> Callable[[Mask], int]:
        """A function that counts the cases in a mask, per repeat that has rows in the `used` sample."""
        sample = sampling.sample_of(self.columns, rows, index)
        if not 0 < used.repeats < sample.repeats or (codes := sample.design.repeat) is None:
            return sample.count
        is_present = np.isin(codes[index], codes[used.index])
        present = sampling.sample_of(self.columns, rows, _narrowed(index, is_present))
        return lambda among: present.count(among[is_present])

    def _counted(self, rows: Rows) -> Mask:
        """The rows of either class, and the unlabelled rows too if weighting allows for them."""
        weighted = unlabelled.verification(self.columns, rows) is not None
        return sampling.roles(self.columns, rows) >= (sampling.UNLABELLED if weighted else 0)

    def _observed(self, rows: Rows, index: Ints | slice) -> tuple[Mask, Sample]:
        """Which of these rows are positive, and their sample, weighted for censoring or missing labels."""
        columns, sample = self.columns, sampling.sample_of(self.columns, rows, index)
        positive = sampling.roles(columns, rows)[index] == sampling.POSITIVE
        columns.require_weights(rows, index)
        if (horizon := self.plan.horizon_time) is not None:
            sample = replace(sample, reweighting=follow_up.censoring(columns, rows, sample))
            return positive & (columns.times(rows)[index] <= horizon), sample
        if (weighting := unlabelled.verification(columns, rows)) and self.within:
            weighting = unlabelled.within(weighting, self._index(rows))
        return positive, replace(sample, reweighting=weighting and weighting.part(index))

    def scored(self, score: Score) -> Cases:
        """The cases for measures that need no label: those of `binary`, plus unlabelled ones as negatives.

        No rows are added if the sample represents the population only after reweighting.
        """
        cases = cases_of(self.binary(score))
        weighting = cases_of(replace(self, within=self._own_repeat).binary(score)).sample.reweighting
        if not self.binary(score).n_unlabelled or (weighting and not weighting.has_everyone):
            return cases
        return self._remember(("scored", score), lambda: self._scored(score))

    def _scored(self, score: Score) -> Cases:
        rows, index = self.rows(score)
        role, values = sampling.roles(self.columns, rows), self.columns.values(rows, score)
        used = role[index] >= sampling.UNLABELLED
        for needed in (score, *self.having):
            used &= ~self._lacks(rows, needed)[index]
        if weights := self.columns.sampling(rows):  # A row without a label may have been given no weight.
            used &= ~np.isnan(weights.total[index])
        kept = _narrowed(index, used)
        sample = sampling.sample_of(self.columns, rows, kept)
        return Cases.of(values[kept], role[kept] == sampling.POSITIVE, sample, score.sign)

    def unlabelled_flagged(self, score: Score, cutoff: float | None) -> int:
        """The number of cases without a label that a cut-off calls positive."""
        rows, index = self.rows(score)
        flagged = _flagged(self.columns.values(rows, score)[index], score, cutoff)
        is_unlabelled = sampling.roles(self.columns, rows)[index] == sampling.UNLABELLED
        return sampling.sample_of(self.columns, rows, index).count(is_unlabelled & flagged)

    def _require_both(self, counts: Counts, score: Score) -> None:
        if counts.has_both:
            return
        absent, name = "negative" if counts.positives else "positive", quote(score.name)
        if self.plan.time:
            problem = f"No row of {self.origin} with a value of {name} is {absent} at the horizon"
            remedy = f"Give {'an earlier' if counts.positives else 'a later'} one, in the unit of `time`."
            raise SpecError(f"{problem}. {remedy}", *self.plan.at("horizon"))
        problem = f"No row of the {absent} class in {self.origin} has a value of {name}"
        raise SpecError(f"{problem}. Give a score that both classes have.", *score.at)

    def risks(self, score: Score) -> Binary[Counts]:
        """As `binary`, with the score turned into the probability of the positive class."""
        if score.levels:
            need = "This job needs the probability of the positive class, from 0 to 1"
            remedy = "Leave it out with the job's `scores:`."
            raise SpecError(f"{need}, but {quote(score.name)} is a rating. {remedy}", "scores")
        if self.columns.holds_risks(self.rows(score)[0], score) and score.sign > 0:
            return self.binary(score)
        return self._remember(("risks", score, self.prevalence), lambda: _as_risks(self.binary(score)))

    def worst_case(self, score: Score, cutoff: float | None) -> Cases:
        """The calls at a cut-off as a score of 0 or 1, with every indeterminate result called wrongly."""
        rows, index = self.rows(score)
        values, unclear = self.columns.values(rows, score), self.columns.indeterminate(rows, score)
        assert unclear is not None
        used = self._counted(rows) & (unclear | ~np.isnan(values))
        kept = _narrowed(index, used[index])
        positive, sample = self._observed(rows, kept)
        calls = np.where(unclear[kept], ~positive, _flagged(values[kept], score, cutoff))
        cases = Cases.of(calls.astype(float), positive, sample)
        weighting = cases_of(self.binary(score)).sample.reweighting
        return cases.scaled(weighting.scales, None) if isinstance(weighting, ToPrevalence) else cases

    def values(self, score: Score) -> tuple[Values, int]:
        """A column's finite values in all classes, with the design's weights, and how many were left out."""
        rows, index = self.rows(score)
        column = self.columns.values(rows, score)[index]
        sample, finite = sampling.sample_of(self.columns, rows, index), np.isfinite(column)
        self.columns.require_weights(rows, _narrowed(index, finite))
        if self.prevalence:
            weighting = self._class_weights(rows, index, self.prevalence)
            sample, finite = replace(sample, reweighting=weighting), finite & ~weighting.lost
        return Values.of(column, finite, sample), sample.count(~finite)

    def _class_weights(self, rows: Rows, index: Ints | slice, prevalence: float) -> ToPrevalence:
        """Weights to a prevalence, for any numeric column. Rows of neither class get no weight."""
        role, whole = sampling.roles(self.columns, rows), sampling.sample_of(self.columns, rows)
        weights = scaled(np.ones(len(rows)), whole.weights)
        negatives, positives = role == sampling.NEGATIVE, role == sampling.POSITIVE
        scales = _class_scales(weights[negatives].sum(), weights[positives].sum(), prevalence)
        return ToPrevalence(positives[index], role[index] < 0, None, scales, None, None)

    def require_known_classes(self) -> None:
        """For jobs on several classes or labels: refuses designs whose weights assume two classes."""
        if self.plan.time:
            problem = f"This needs every row's class, but in the source {quote(self.name)} follow-up can end"
            remedy = "Use a kind for two classes, or a source without `time`."
            raise SpecError(f"{problem} before the class is known. {remedy}", "source")
        if self.prevalence or self.plan.options.unlabelled == "weight":
            option = "`prevalence`" if self.prevalence else "`unlabelled: weight`"
            problem = f"This cannot follow the {option} of the source {quote(self.name)}"
            raise SpecError(f"{problem}. Use a kind for two classes, or give each row a `weight`.", "source")

    def labelled(
        self, scores: Sequence[Score], *, finite: bool = False, having: Mask | None = None
    ) -> Labelled:
        """For jobs on any number of classes. `having` marks the rows that have the job's other columns."""
        self.require_known_classes()
        rows, index = self.rows(*scores)
        labels, columns = self.columns.labels(rows), [self.columns.values(rows, score) for score in scores]
        whole = sampling.sample_of(self.columns, rows, index)
        used = (labels.codes >= 0 if having is None else (labels.codes >= 0) & having)[index]
        for score, values in zip(scores, columns, strict=True):
            used &= ~np.isnan(values[index])
            if finite:
                remedy = f"Correct it, or list it under {spell_option('missing')}: a fit needs finite values."
                self.columns.magnitudes(score, remedy)
        dropped = whole.count(~used)
        sample = sampling.sample_of(self.columns, rows, _narrowed(index, used))
        self.columns.require_weights(rows, sample.index)
        if not self.within:
            repeats.require_same_cases(self.columns, sample, "all their values")
        present, classes = np.unique(labels.codes[sample.index], return_inverse=True)
        names = [labels.names[code] for code in present]
        kept = [values[sample.index] for values in columns]
        return Labelled(kept, classes, names, sample, rows.numbering()[sample.index], dropped)


def as_risks(cases: Cases, score: Score) -> Cases:
    is_logit = score.scale == "logit"
    return cases.as_risks(lambda values: (risk_of(score, values), values * score.sign if is_logit else None))


def _class_scales(negatives: float, positives: float, prevalence: float) -> tuple[float, float]:
    """The factors that weight the negatives and the positives to a prevalence, and keep their total."""
    total = negatives + positives
    return (1 - prevalence) / (negatives or 1) * total, prevalence / (positives or 1) * total


def _flagged(values: Floats, score: Score, cutoff: float | None) -> Mask:
    return np.zeros(len(values), bool) if cutoff is None else values * score.sign >= cutoff * score.sign


def _as_risks(binary: Binary[Counts]) -> Binary[Counts]:
    score = replace(binary.score, sign=1, scale="probability")
    cases = as_risks(cases_of(binary), binary.score)
    return replace(binary, score=score, curve=cases.counts, cases=cases)


def _narrowed(index: Ints | slice, used: Mask) -> Ints | slice:
    if used.all():
        return index
    return np.flatnonzero(used) if isinstance(index, slice) else index[used]


def risk_of(score: Score, values: Floats) -> Floats:
    """Values in a score's own units as the probability of the positive class."""
    if score.sign > 0:
        return score.to_risk(values)
    if score.scale == "logit":
        return score.to_risk(-values)
    rest = 1 - score.to_risk(values)
    # So that 1 - 0.9 meets a threshold of 0.1.
    return np.where(rest > 1e-6, rest.round(15), rest)
