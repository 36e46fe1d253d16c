"""Selects a table's rows: a group, a fold, a repeat, or the rows that have some scores."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import NamedTuple, Self, TypeVar, cast

import numpy as np

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError
from rocreport.base.memory import Remembering
from rocreport.base.names import AND_OTHERS, key
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.shape.plan import Plan
from rocreport.sources.stores.counted import LACKING, CountStore
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.design import repeats, sampling
from rocreport.sources.study.design.remote import PairedCounts
from rocreport.sources.study.grouping import By, by_columns, by_title
from rocreport.sources.study.scores import Score, subset
from rocreport.stats.arrays import Ints, Mask

T = TypeVar("T")


class Group(NamedTuple):
    """The rows whose value of `by` is among the `members`. The member None is a missing value."""

    by: By
    name: str
    members: tuple[str | None, ...]
    is_repeat: bool = False


@dataclass(frozen=True, eq=False)
class View:
    """The rows of a table that are `within` some groups, and that have every score in `having`.

    `memory` is a cache that a table's views share.
    """

    columns: Columns
    within: tuple[Group, ...] = ()
    having: tuple[Score, ...] = ()
    memory: Remembering = field(default_factory=Remembering)

    @property
    def plan(self) -> Plan:
        return self.columns.plan

    @property
    def name(self) -> str:
        return self.plan.name

    @property
    def identity(self) -> tuple[str, int]:
        """The source's name and its variant: a sweep makes a variant for each change of its options."""
        return self.name, self.columns.store.inputs.variant

    @property
    def origin(self) -> str:
        return self.columns.origin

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
        return next((score for score in self.declared if key(score.name) == key(name)), other)

    def _remember(self, name: tuple[Hashable, ...], compute: Callable[[], T]) -> T:
        return self.memory.remember((*name, repr(self.within), *self.having), compute)

    def rows(self, *scores: Score) -> tuple[Rows, Ints | slice]:
        """The table's rows with these scores, and which of them are in this view's groups."""
        store, groups = self.columns.store, [part for group in self.within for part in by_columns(group.by)]
        if isinstance(store, CountStore):
            rows = store.rows([*(score.column for score in scores), *groups])
            if others := tuple(score for score in self.having if score.column.frame_name not in rows.frame):
                rows = self._paired_counts(rows, others)
        else:
            rows = store.rows([*(score.column for score in (*scores, *self.having)), *groups])
        return rows, self._index(rows)

    @remembered
    def _paired_counts(self, counts: Rows, others: tuple[Score, ...]) -> Rows:
        """One score's table of counts, split by whether its cases also have the `others`."""
        store = cast(CountStore, self.columns.store)
        tables = [store.rows([score.column]) for score in others]
        have_values = [(rows, ~self._lacks(rows, score)) for rows, score in zip(tables, others, strict=True)]
        return PairedCounts.of(store, counts, have_values)

    def _lacks(self, rows: Rows, score: Score) -> Mask:
        """The rows without a value of a score."""
        if isinstance(rows, PairedCounts) and score.column.frame_name not in rows.frame:
            return rows.frame[LACKING].to_numpy()
        return np.isnan(self.columns.values(rows, score))

    @remembered
    def _has_gaps(self, rows: Rows, score: Score) -> bool:
        return bool(self._lacks(rows, score).any())

    def sharing(self, scores: Sequence[Score]) -> Self:
        """The view of the rows that have all these scores."""
        gapped = [score for score in scores if self._has_gaps(self.columns.store.rows([score.column]), score)]
        # There can be thousands of such views, so each has its own cache, which is freed with it.
        return replace(self, having=tuple(gapped), memory=Remembering()) if gapped else self

    def _index(self, rows: Rows) -> Ints | slice:
        def of_group(group: Group) -> Ints:
            pieces = [self._members(rows, group.by).get(name, np.arange(0)) for name in group.members]
            return np.sort(np.concatenate(pieces)) if pieces[1:] else pieces[0]

        members = list(map(of_group, self.within))
        return reduce(partial(np.intersect1d, assume_unique=True), members) if members else slice(None)

    @remembered
    def _members(self, rows: Rows, by: By) -> dict[str | None, Ints]:
        """The indices of each group's rows. The key None has the rows without a value."""
        groups = self.columns.groups(rows, by)
        order = np.argsort(groups.codes.astype(np.int16), kind="stable")
        pieces = np.split(order, np.bincount(groups.codes + 1).cumsum()[:-1])
        return dict(zip([None, *groups.names], pieces, strict=False))

    def size(self) -> int:
        """The number of cases, unweighted."""
        rows, index = self.rows()
        if rows.weights is not None:
            return int(rows.weights[index].sum())
        return len(rows) if isinstance(index, slice) else len(index)

    def groups(self, by: By, usable: Callable[[Self], int] | None = None) -> Mapping[str, Self]:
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
        """A group's name in the study's own words, even if small groups were merged into it."""
        groups = self._categories(by)
        for stem, ending in ((name, ""), (name.removesuffix(AND_OTHERS), AND_OTHERS)):
            if stem in groups.names:
                return groups.titles[groups.names.index(stem)] + ending
        return name

    @property
    def title(self) -> str:
        """The name of this view's group or fold, in the study's own words."""
        return self.group_title(self.within[-1].by, self.within[-1].name)

    def ungrouped(self, by: By) -> int:
        """The number of cases that are in no group. Imputations must agree on it."""
        rows, has_none = self.columns.store.rows(by_columns(by)), self._categories(by).codes < 0
        if not self.plan.repeat:
            return rows.size(has_none)
        grouped = sampling.sample_of(self.columns, rows, np.flatnonzero(~has_none))
        repeats.require_same_cases(self.columns, grouped, f"a value of {self.by_title(by)}")
        return sampling.sample_of(self.columns, rows).count(has_none)

    def is_ordered(self, by: By) -> bool:
        """Whether the groups form a sequence, as bands and dates do."""
        return self._categories(by).ordered

    def folds(self) -> dict[str, Self]:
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
        """Whether folds are shown as 1, 2, 3, so that a report names no patient."""
        return any(column.key in self.plan.ids for column in self.plan.folds)

    @cached_property
    def repeats(self) -> dict[str, Self]:
        """A view for each reader, run or imputation. Empty without repeats, or within one of them."""
        if (column := self.plan.repeat) is None or self._own_repeat:
            return {}
        names = repeats.of(self.columns, self.columns.store.rows([column])).names
        return {name: self._within(Group(column.name, name, (name,), is_repeat=True)) for name in names}

    @property
    def _own_repeat(self) -> tuple[Group, ...]:
        return tuple(group for group in self.within if group.is_repeat)
