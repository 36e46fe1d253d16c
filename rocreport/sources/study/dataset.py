"""A table of labels and scores, and the questions that jobs put to it."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import AND_OTHERS, key, quote
from rocreport.base.terms import spell_option
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.shape.counted import LACKING, CountStore
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study import follow_up, repeats, sampling, unlabelled
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.grouping import By, by_columns, by_title
from rocreport.sources.study.remote import PairedCounts
from rocreport.sources.study.scores import Score, Sides, side_name, subset
from rocreport.stats.arrays import Amounts, Floats, Ints, Mask
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.design import Sample, scaled
from rocreport.stats.reweighting import ToPrevalence
from rocreport.stats.subjects import AnySubject, Estimable, Repeated
from rocreport.theory.pair import Pair
from rocreport.theory.values import Values

T = TypeVar("T")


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


class Group(NamedTuple):
    """The rows whose value of `by` is among the `members`, where None stands for a missing one."""

    by: By
    name: str
    members: tuple[str | None, ...]
    is_repeat: bool = False


@dataclass(frozen=True, eq=False)
class Dataset:
    """A view of a table: its rows that are `within` some groups, and that have every score in `having`.

    `theory` gives what a sample was drawn from. All views share `known`, so nothing is worked out twice.
    A view `as_sampled` is not weighted to the source's `prevalence`.
    """

    columns: Columns
    theory: Callable[[], Pair] | None = None
    within: tuple[Group, ...] = ()
    having: tuple[Score, ...] = ()
    known: dict[Hashable, Any] = field(default_factory=dict)
    as_sampled: bool = False

    @property
    def plan(self) -> Plan:
        return self.columns.plan

    @property
    def name(self) -> str:
        return self.plan.name

    @property
    def identity(self) -> tuple[str, int]:
        """Its name, and which of the forms that sweeps give its source it is."""
        return self.name, self.columns.store.inputs.variant

    @property
    def origin(self) -> str:
        return self.columns.origin

    @property
    def min_rows(self) -> int:
        """The fewest rows that a step of a curve, or a group, may show."""
        return 1

    @property
    def horizons(self) -> Sequence[Plan]:
        """The plans of those whose incidence curves must stop at the same times."""
        return [self.plan]

    @property
    def declared(self) -> Sequence[Score]:
        return self.plan.scores

    def scores(self, names: Sequence[str] | None = None) -> list[Score]:
        """The source's scores, or those of them that are named."""
        if not self.declared:
            raise SpecError("This source names no scores. Add `scores: [column, ...]`.", *self.plan.at())
        return subset(self.declared, names, self.name)

    def score(self, name: str, at: Keys) -> Score:
        """The score of that name, or else any other numeric column."""
        dictionary = self.plan.dictionary
        other = Score(name, dictionary.title(name), at=at, unit=dictionary[name].unit or "")
        return next((own for own in self.declared if key(own.name) == key(name)), other)

    def sides(self, *scores: Score) -> Sides:
        return self.columns.sides(self.rows(*scores)[0])

    def _remember(self, name: tuple[Hashable, ...], compute: Callable[[], T]) -> T:
        place = (*name, repr(self.within), *self.having)
        if place not in self.known:
            self.known[place] = compute()
        value: T = self.known[place]
        return value

    def rows(self, *scores: Score) -> tuple[Rows, Ints | slice]:
        """The table's rows with these scores, and which of them are in this view's groups."""
        store, groups = self.columns.store, [own for group in self.within for own in by_columns(group.by)]
        if isinstance(store, CountStore):
            rows = store.rows([*(score.column for score in scores), *groups])
            if others := tuple(score for score in self.having if score.column.frame_name not in rows.frame):
                rows = self._paired_counts(rows, others)
        else:
            rows = store.rows([*(score.column for score in (*scores, *self.having)), *groups])
        return rows, self._index(rows)

    @remembered
    def _paired_counts(self, counts: Rows, others: tuple[Score, ...]) -> Rows:
        store = cast(CountStore, self.columns.store)
        tables = [store.rows([score.column]) for score in others]
        have_values = [(rows, ~self._lacks(rows, score)) for rows, score in zip(tables, others, strict=True)]
        return PairedCounts.of(store, counts, have_values)

    def _lacks(self, rows: Rows, score: Score) -> Mask:
        """The rows without a value of a score."""
        if isinstance(rows, PairedCounts) and score.column.frame_name not in rows.frame:
            return rows.frame[LACKING].to_numpy()
        return np.isnan(self.columns.values(rows, score))

    def _index(self, rows: Rows) -> Ints | slice:
        def of_group(group: Group) -> Ints:
            pieces = [self._members(rows, group.by).get(name, np.arange(0)) for name in group.members]
            return np.sort(np.concatenate(pieces)) if pieces[1:] else pieces[0]

        members = list(map(of_group, self.within))
        return reduce(partial(np.intersect1d, assume_unique=True), members) if members else slice(None)

    @remembered
    def _members(self, rows: Rows, by: By) -> dict[str | None, Ints]:
        groups = self.columns.groups(rows, by)
        order = np.argsort(groups.codes.astype(np.int16), kind="stable")
        pieces = np.split(order, np.bincount(groups.codes + 1).cumsum()[:-1])
        return dict(zip([None, *groups.names], pieces, strict=False))

    def size(self) -> int:
        """The cases, whatever their weights."""
        rows, index = self.rows()
        if rows.weights is not None:
            return int(rows.weights[index].sum())
        return len(rows) if isinstance(index, slice) else len(index)

    def groups(self, by: By, usable: Callable[["Dataset"], int] | None = None) -> Mapping[str, "Dataset"]:
        """One table for each group, in order. Rows without a value are in none.

        `usable` counts a group's rows that a job can use, if it needs more than the label and the scores.
        """
        return {name: self._within(Group(by, name, (name,))) for name in self._categories(by).names}

    def _within(self, group: Group) -> Self:
        return replace(self, within=(*self.within, group))

    def _categories(self, by: By) -> Categories:
        return self.columns.groups(self.columns.store.rows(by_columns(by)), by)

    def by_title(self, by: By) -> str:
        return by_title(by, self.plan.dictionary)

    def group_title(self, by: By, name: str) -> str:
        """A group's name in the study's own words, also if small groups have joined it."""
        groups = self._categories(by)
        for own, ending in ((name, ""), (name.removesuffix(AND_OTHERS), AND_OTHERS)):
            if own in groups.names:
                return groups.titles[groups.names.index(own)] + ending
        return name

    @property
    def title(self) -> str:
        """The name of this view's group or fold, in the study's own words."""
        return self.group_title(self.within[-1].by, self.within[-1].name)

    def ungrouped(self, by: By) -> int:
        """The cases that are in no group. Imputations must agree on their number."""
        rows, has_none = self.columns.store.rows(by_columns(by)), self._categories(by).codes < 0
        if not self.plan.repeat:
            return rows.size(has_none)
        grouped = sampling.sample_of(self.columns, rows, np.flatnonzero(~has_none))
        repeats.require_same_cases(self.columns, grouped, f"a value of {self.by_title(by)}")
        return sampling.sample_of(self.columns, rows).count(has_none)

    def is_ordered(self, by: By) -> bool:
        """Whether the groups form a sequence, as bands and dates do."""
        return self._categories(by).ordered

    def folds(self) -> dict[str, "Dataset"]:
        """One table for each fold; none unless the source has `fold`."""
        if not (by := self.fold_by):
            return {}
        rows = self.columns.store.rows(self.plan.folds)
        for column in self.plan.folds:
            self.columns.identifiers(rows, column)  # Refuses a row without a fold.
            self.columns.categories(rows, column, "folds", limits.GROUPS)  # Refuses too many.
        try:
            names = self.columns.groups(rows, by).names
        except SpecError as mistake:
            raise SpecError(mistake.message, *self.plan.at("fold")) from None
        shown = [str(at + 1) for at in range(len(names))] if self._numbers_folds() else names
        return {
            title: self._within(Group(by, title, (name,))) for title, name in zip(shown, names, strict=True)
        }

    @property
    def fold_by(self) -> By:
        """The folds' columns, as a job's `by` would name them."""
        return [column.name for column in self.plan.folds]

    def _numbers_folds(self) -> bool:
        """Whether folds go by number, so that a report names no patient."""
        return any(column.key in self.plan.ids for column in self.plan.folds)

    @cached_property
    def repeats(self) -> dict[str, Self]:
        """One table for each reader, run or imputation; none if the source has none, or this view is one."""
        if (column := self.plan.repeat) is None or self._own_repeat:
            return {}
        names = repeats.of(self.columns, self.columns.store.rows([column])).names
        return {name: self._within(Group(column.name, name, (name,), is_repeat=True)) for name in names}

    @property
    def _own_repeat(self) -> tuple[Group, ...]:
        return tuple(group for group in self.within if group.is_repeat)

    def subject(self, of_view: Callable[["Dataset"], Estimable]) -> AnySubject:
        """A measure on this view or, if it has repeats, the mean over those. A reader needs rows to count."""
        if not (views := self.repeats):
            return of_view(self)
        by, subjects = self.plan.repeated_by or "", {name: of_view(view) for name, view in views.items()}
        if by != "imputation":
            subjects = {name: own for name, own in subjects.items() if own.sample.size} or subjects
        return Repeated(by, tuple(subjects), tuple(subjects.values()))

    def sharing(self, scores: Sequence[Score]) -> "Dataset":
        """The rows that have all these scores."""
        gapped = [own for own in scores if self._has_gaps(self.columns.store.rows([own.column]), own)]
        # There can be thousands of such views, so what they work out goes when they do.
        return replace(self, having=tuple(gapped), known={}) if gapped else self

    @remembered
    def _has_gaps(self, rows: Rows, score: Score) -> bool:
        return bool(self._lacks(rows, score).any())

    def binary(self, score: Score) -> Binary[Counts]:
        """The counts at each threshold, weighted as the design says. In a group, a class may be empty."""
        if (prevalence := self.prevalence) is None:
            return self._remember(("binary", score), lambda: self._binary(score))
        return self._remember(("at prevalence", score), lambda: self._at_prevalence(score, prevalence))

    @property
    def prevalence(self) -> float | None:
        """The one that the classes are weighted to."""
        return None if self.as_sampled else self.plan.options.prevalence

    def _at_prevalence(self, score: Score, prevalence: float) -> Binary[Counts]:
        """The classes were sampled as wholes, so a group's rows keep the weights that they have among all."""
        view = Dataset(self.columns, self.theory, self.within, self.having, self.known, as_sampled=True)
        binary, whole = view.binary(score), replace(view, within=self._own_repeat).binary(score).curve
        assert binary.cases
        down, up = (1 - prevalence) / (whole.negatives or 1), prevalence / (whole.positives or 1)
        cases = binary.cases.scaled(
            (down * whole.total, up * whole.total), prevalence if self.within == self._own_repeat else None
        )
        return replace(binary, curve=cases.counts, cases=cases)

    def shown(self, score: Score) -> Cases:
        """The cases that curves and bins are made from. Those of a shared table are on its grid."""
        cases = self.binary(score).cases
        assert cases
        return cases

    def shown_counts(
        self, name: str, cases: Cases, wanted: Sequence[int] = (), stated: Sequence[int] = ()
    ) -> Counts:
        """As `shown`, for a ranking of its rows that is no score, such as one class against the rest."""
        return cases.counts

    def shown_risks(self, score: Score) -> Cases:
        cases = self.risks(score).cases
        assert cases
        return cases

    def _binary(self, score: Score) -> Binary[Counts]:
        rows, index = self.rows(score)
        role, values = sampling.roles(self.columns, rows)[index], self.columns.values(rows, score)[index]
        gapped = [own for own in dict.fromkeys((score, *self.having)) if self._has_gaps(rows, own)]
        used = self._counted(rows)[index]
        for own in gapped:
            used = used & ~self._lacks(rows, own)[index]
        kept = _narrowed(index, used)
        # Scores without gaps share one sample, and with it the censoring weights.
        name = ("sample", repr(self.within), *(own.name for own in gapped))
        observe = partial(self._observed, rows, kept)
        is_passing = self.having and not isinstance(self.columns.store, CountStore)  # See `sharing`.
        positive, sample = self._remember(name, observe) if is_passing else rows.remember(name, observe)
        cases = Cases.of(values if kept is index else values[used], positive, sample, score.sign)
        if not self.within and not self.having:
            sampling.check_horizon(self.columns, rows, sample)
            self._require_both(cases.counts, score)
            if self.plan.repeat:
                repeats.require_same_cases(
                    self.columns, sample, f"a label and a value of {quote(score.name)}"
                )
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
        """Counts cases among these rows. A repeat that has none in the `used` sample is no part of it."""
        sample = sampling.sample_of(self.columns, rows, index)
        if not 0 < used.repeats < sample.repeats or (codes := sample.design.repeat) is None:
            return sample.count
        is_present = np.isin(codes[index], codes[used.index])
        return lambda among: sampling.sample_of(self.columns, rows, _narrowed(index, is_present)).count(
            among[is_present]
        )

    def _counted(self, rows: Rows) -> Mask:
        """The rows of either class, and any unlabelled ones that those stand for."""
        weighted = unlabelled.verification(self.columns, rows) is not None
        return sampling.roles(self.columns, rows) >= (sampling.UNLABELLED if weighted else 0)

    def _observed(self, rows: Rows, index: Ints | slice) -> tuple[Mask, Sample]:
        """Which of these rows are positive, and the rows as a sample."""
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
        """The cases for what needs no label: those of `binary`, and the unlabelled ones as negatives.

        Those of `binary` stay as they are if the rows stand for the population only once they are reweighted.
        """
        cases, whole = (view.binary(score).cases for view in (self, replace(self, within=self._own_repeat)))
        assert cases and whole
        weighting = whole.sample.reweighting
        if not self.binary(score).n_unlabelled or (weighting and not weighting.has_everyone):
            return cases
        return self._remember(("scored", score), lambda: self._scored(score))

    def _scored(self, score: Score) -> Cases:
        rows, index = self.rows(score)
        role, values = sampling.roles(self.columns, rows), self.columns.values(rows, score)
        used = role[index] >= sampling.UNLABELLED
        for own in (score, *self.having):
            used &= ~self._lacks(rows, own)[index]
        if weights := self.columns.sampling(rows):  # A row without a label may have been given no weight.
            used &= ~np.isnan(weights.total[index])
        kept = _narrowed(index, used)
        sample = sampling.sample_of(self.columns, rows, kept)
        return Cases.of(values[kept], role[kept] == sampling.POSITIVE, sample, score.sign)

    def unlabelled_flagged(self, score: Score, cutoff: float | None) -> int:
        """The cases without a label that a cut-off calls positive."""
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
        weighting = self.binary(score).cases.sample.reweighting  # type: ignore[union-attr]
        return cases.scaled(weighting.scales, None) if isinstance(weighting, ToPrevalence) else cases

    def values(self, score: Score) -> tuple[Values, int]:
        """A column's finite values whatever their class, weighted as the design says, and the other rows."""
        rows, index = self.rows(score)
        column = self.columns.values(rows, score)[index]
        sample, finite = sampling.sample_of(self.columns, rows, index), np.isfinite(column)
        self.columns.require_weights(rows, _narrowed(index, finite))
        if self.prevalence:
            weighting = self._class_weights(rows, index)
            sample, finite = replace(sample, reweighting=weighting), finite & ~weighting.lost
        return Values.of(column, finite, sample), sample.count(~finite)

    def _class_weights(self, rows: Rows, index: Ints | slice) -> ToPrevalence:
        """For a column that may be no score. Rows of neither class get no weight."""
        role, whole = sampling.roles(self.columns, rows), sampling.sample_of(self.columns, rows)
        weights, share = scaled(np.ones(len(rows)), whole.weights), self.prevalence or 0
        negatives, positives = (weights[role == own].sum() for own in (sampling.NEGATIVE, sampling.POSITIVE))
        down, up = (negatives + positives) * np.array(
            [(1 - share) / (negatives or 1), share / (positives or 1)]
        )
        return ToPrevalence(role[index] == sampling.POSITIVE, role[index] < 0, None, (down, up), None, None)

    def require_known_classes(self) -> None:
        """For jobs on several classes or labels. Refuses the designs that weight two classes."""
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
        """For jobs on any number of classes. `having` marks the rows that have what else they need."""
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


def _flagged(values: Floats, score: Score, cutoff: float | None) -> Mask:
    return np.zeros(len(values), bool) if cutoff is None else values * score.sign >= cutoff * score.sign


def _as_risks(binary: Binary[Counts]) -> Binary[Counts]:
    assert binary.cases
    score, cases = replace(binary.score, sign=1, scale="probability"), as_risks(binary.cases, binary.score)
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
