"""A table whose small groups are merged, so that no result describes only a few rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Self

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import AND_OTHERS, OTHER_GROUPS
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.design import sampling
from rocreport.sources.study.grouping import By, by_columns, by_key
from rocreport.sources.study.privacy.grids import scored_cases
from rocreport.sources.study.scores import Score
from rocreport.sources.study.view import Group
from rocreport.stats.arrays import Amounts


class MergedTable(Dataset):
    """A group is small if it has some cases but under `min_rows`: in all, or with an outcome or a score."""

    @property
    def _exact(self) -> Dataset:
        """The same rows, with nothing merged or coarsened."""
        return Dataset(self.columns, self.within, self.having, self.memory, self.theory, self.as_sampled)

    def groups(self, by: By, usable: Callable[[Self], int] | None = None) -> dict[str, Self]:
        """Merges the small groups into one. While that is still small, the smallest other group joins it."""
        sizes = self._sizes(by)
        if usable:
            views = {name: self._within(Group(by, name or "", (name,))) for name in sizes}
            sizes = {name: np.r_[size, size[0] and usable(views[name])] for name, size in sizes.items()}
        names, small = self._categories(by).names, [name for name in sizes if self._is_small(sizes[name])]
        by_size = sorted((name for name in names if name not in small), key=lambda name: sizes[name][0])
        joined: list[str] = []
        while by_size and self._is_small(np.sum([sizes[name] for name in (*small, *joined)], axis=0)):
            joined.append(by_size.pop(0))
        title = joined[0] + AND_OTHERS if joined else OTHER_GROUPS
        while title in names:
            title += "*"
        # The merged group takes the place of the large group that joined it, or else comes last.
        groups = [Group(by, name, (name,)) for name in names if name in by_size]
        place = sum(names.index(name) < names.index(joined[0]) for name in by_size) if joined else len(groups)
        groups[place:place] = [Group(by, title, (*joined, *small))] if small else []
        return {group.name: self._within(group) for group in groups}

    def _numbers_folds(self) -> bool:
        return super()._numbers_folds() or replace(self, within=()).has_small_folds()

    def has_small_class(self, scores: Sequence[Score]) -> bool:
        """Whether the positives or the negatives of a score are too few. Without scores, any label counts."""
        views = [self._exact, *self._exact.repeats.values()]
        judged = (scored_cases(view, score) for view, score in product(views, scores))
        sizes: list[float] = [size for cases in judged for size in (cases.n_positive, cases.n_negative)]
        if not scores and self.plan.label:
            with suppress(SpecError):  # There are too many to be groups.
                sizes = list(self._tally(self.plan.label.name, None, labelled=True).values())
        return self._is_small(np.array(sizes))

    def has_small_folds(self) -> bool:
        return bool(self.plan.folds) and any(map(self._is_small, self._sizes(self.fold_by).values()))

    def ungrouped(self, by: By) -> int:
        """0 if only a few cases are in no group. `groups` merges those, as subtraction would reveal them."""
        return 0 if self._is_small(self._sizes(by)[None]) else super().ungrouped(by)

    def _copies(self, by: By) -> int:
        """The rows that one case may have in a group: one in each repeat, but only one in a fold."""
        if self.plan.folds[1:] and by != self.fold_by:
            return sampling.sample_of(self.columns, self.columns.rows).copies
        return len(replace(self, within=()).repeats) or 1

    def _is_small(self, sizes: Amounts) -> bool:
        return bool(np.any((sizes > 0) & (sizes < self.min_rows)))

    def _sizes(self, by: By) -> dict[str | None, Amounts]:
        """Each group's numbers of cases: in all, and with an outcome, with each score, and with both."""

        def count() -> dict[str | None, Amounts]:
            tallies = []
            for score, labelled in product((None, *self.declared), (False, True)):
                with suppress(SpecError):  # A column that no job uses may be unusable.
                    tallies.append(self._tally(by, score, labelled=labelled))
            names = [None, *self._categories(by).names]
            return {name: np.array([tally.get(name, 0) for tally in tallies]) for name in names}

        return self._remember(("sizes", by_key(by)), count)

    def _tally(self, by: By, score: Score | None, *, labelled: bool) -> dict[str | None, float]:
        """The cases in each group, counting only those with this `score` and, if `labelled`, an outcome."""
        within = (column for group in self.within for column in by_columns(group.by))
        rows = self.columns.store.rows([*([score.column] if score else []), *by_columns(by), *within])
        groups, used = self.columns.groups(rows, by), np.zeros(len(rows), bool)
        used[self._index(rows)] = True
        if score:
            used &= ~np.isnan(self.columns.values(rows, score))
        if labelled:
            used &= sampling.has_outcome(self.columns, rows)
        weights = None if rows.weights is None else rows.weights[used]
        sizes = np.bincount(groups.codes[used] + 1, weights, len(groups.names) + 1) / self._copies(by)
        return dict(zip([None, *groups.names], sizes.tolist(), strict=True))
