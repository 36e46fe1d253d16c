"""A table as a report's readers may see it: each score only at a grid of well-spaced cut-offs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from rocreport.base.names import key
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.dataset import Dataset, as_risks
from rocreport.sources.study.grouping import By, by_columns, by_key
from rocreport.sources.study.privacy.grids import GridRequest, Grids, scored_cases, stated_steps
from rocreport.sources.study.privacy.merged_table import MergedTable
from rocreport.sources.study.scores import Score
from rocreport.sources.study.view import Group
from rocreport.stats.arrays import Ints
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.privacy.grid import Grid, rows_up_to, steps_after

# The cases of each group or repeat, keyed by its `Group.members`.
_Parts = dict[tuple[str | None, ...], Cases]


@dataclass(frozen=True, eq=False)
class SharedTable(MergedTable):
    """If `coarse`, even the curves of `binary` and `risks` are on the grid. Their `cases` stay exact."""

    grids: Grids = field(kw_only=True)
    coarse: bool = field(default=False, kw_only=True)

    @classmethod
    def of(cls, table: Dataset, grids: Grids, *, coarse: bool = False) -> "SharedTable":
        return cls(table.columns, memory=table.memory, theory=table.theory, grids=grids, coarse=coarse)

    @property
    def min_rows(self) -> int:
        return self.grids.min_rows

    @property
    def horizons(self) -> Sequence[Plan]:
        return self.grids.horizons(self.plan)

    @property
    def _whole(self) -> Dataset:
        return Dataset(self.columns, memory=self.memory, theory=self.theory)

    def binary(self, score: Score) -> Binary[Counts]:
        exact = self._exact.binary(score)
        return replace(exact, curve=self.shown(score).counts) if self.coarse else exact

    def risks(self, score: Score) -> Binary[Counts]:
        exact = self._exact.risks(score)
        return replace(exact, curve=self.shown_risks(score).counts) if self.coarse else exact

    def grid(self, score: Score) -> Grid:
        return self.grids.of(self._whole, score)

    def shown(self, score: Score) -> Cases:
        if self.as_sampled:
            weighted = replace(self, as_sampled=False).shown(score)
            return weighted.sampled or weighted
        grid = self.grid(score)
        if not self.within and not self.having:
            return grid.coarse
        if len(self.within) == 1 and not self.having:
            whole, (group,) = replace(self, within=()), self.within
            parts = whole._shown_repeats(score) if group.is_repeat else whole._shown_groups(score, group.by)
            if cases := parts.get(group.members):
                return cases
        # Any other subset could be subtracted from a group, so it is shown only as a total.
        return grid.coarsened(scored_cases(self._exact, score), grid.coarse.counts.scores[-1:])

    def shown_counts(
        self, name: str, cases: Cases, wanted: Sequence[int] = (), stated: Sequence[int] = ()
    ) -> Counts:
        grid = self.grids.made[self.identity, name] = self.grids.beside_others(cases, stated, wanted)
        return grid.coarse.counts

    def shown_risks(self, score: Score) -> Cases:
        self._exact.risks(score)  # Refuses a score that is no risk.
        return as_risks(self.shown(score), score)

    def _shown_groups(self, score: Score, by: By) -> _Parts:
        """Each group's cases on the grid, keyed by the values of `by` that the group holds."""

        def make() -> _Parts:
            views, shown_by = self.groups(by).values(), partial(SharedTable._shown_groups, by=by)
            if (inherited := self._as_at_last_horizon(score, shown_by, views)) is not None:
                return inherited
            grid = self.grid(score)
            asks = [ask for ask in self.grids.asked(grid.cases) if ask.by and by_key(ask.by) == by_key(by)]
            allowed, overlaps = grid.steps, list[Cases]()
            for other, common in self._earlier_groupings(grid, by):
                if parts := self._overlaps(by, other):
                    allowed = np.intersect1d(allowed, common)
                    overlaps += (scored_cases(part, score) for part in parts)
            wishes = [*(step for ask in asks for step in ask.steps), *self._steps_of_relatives(grid)]
            candidates = [*(step for step in wishes if step in allowed), *allowed.tolist()]
            groups = [scored_cases(view._exact, score) for view in views]
            # A fold has each case only once, however many rounds of cross-validation there are.
            rounds = grid.cases.sample.design.rounds if by == self.fold_by else 1
            spacing = replace(grid, min_rows=grid.min_rows // rounds)
            coarse, common = spacing.in_groups(groups, stated_steps(asks), candidates, overlaps)
            self.grids.groupings.setdefault(grid, []).append((by, common))
            return {view.within[0].members: cases for view, cases in zip(views, coarse, strict=True)}

        return self._remember(("shown", key(score.name), by_key(by)), make)

    def _as_at_last_horizon(
        self, score: Score, shown_by: Callable[["SharedTable", Score], _Parts], views: Iterable[Self]
    ) -> _Parts | None:
        """The groups at the cut-offs they have at a later horizon, if any. Omits groups merged there."""
        request = GridRequest(self._whole, score, ())
        if not (latest := self.grids.later(request)) or latest.table.identity != self.identity:
            return None
        shown = shown_by(SharedTable.of(latest.table, self.grids), latest.score)
        return {
            members: self.grids.like(latest, shown[members], request, scored_cases(view._exact, score))
            for view in views
            if (members := view.within[0].members) in shown
        }

    def _shown_repeats(self, score: Score) -> _Parts:
        """Each repeat's cases on the grid. Within one repeat, a case has only one row."""

        def make() -> _Parts:
            grid, views = replace(self.grid(score), min_rows=self.min_rows), self.repeats.values()
            if (inherited := self._as_at_last_horizon(score, SharedTable._shown_repeats, views)) is not None:
                return inherited
            parts = [scored_cases(view._exact, score) for view in views]
            coarse, _ = grid.in_groups(parts, grid.stated, grid.steps.tolist())
            return {view.within[0].members: cases for view, cases in zip(views, coarse, strict=True)}

        return self._remember(("shown repeats", key(score.name)), make)

    def _steps_of_relatives(self, grid: Grid) -> Iterator[int]:
        for other in self.grids.relatives(grid.cases):
            steps = self.grids.of(other.table, other.score).steps
            yield from steps_after(grid.cases, rows_up_to(other.cases, steps).tolist())

    def _earlier_groupings(self, grid: Grid, by: By) -> Iterator[tuple[By, Ints]]:
        """The groupings that this score or a relative was already shown by.

        Each comes with the steps of `grid` at which all of its groups are shown.
        """
        yield from self.grids.groupings.get(grid, ())
        for other in self.grids.relatives(grid.cases):
            if other.table.plan is self.plan:
                # The score with more distinct values has more to lose, so its cut-offs are chosen first.
                if len(other.cases.counts.keys) > len(grid.cases.counts.keys):
                    self._shown_groups(other.score, by)
                for grouping, steps in self.grids.groupings.get(self.grid(other.score), ()):
                    yield grouping, np.array(steps_after(grid.cases, rows_up_to(other.cases, steps).tolist()))

    def _overlaps(self, first: By, second: By) -> list[Dataset]:
        """The intersections of two groupings, if subtracting one from the other could reveal them.

        That is so where the two share a column, or where one lies within the other, as towns do in regions.
        """
        rows = self.columns.store.rows([*by_columns(first), *by_columns(second)])
        a, b = self.columns.groups(rows, first), self.columns.groups(rows, second)
        filled = np.flatnonzero(np.bincount((a.codes + 1) * (width := len(b.names) + 1) + b.codes + 1))
        pairs = [divmod(cell, width) for cell in filled.tolist()]
        keys = [{column.key for column in by_columns(by)} for by in (first, second)]
        if not keys[0] & keys[1] and sum(map(all, pairs)) > max(len(a.names), len(b.names)):
            return []

        def merged(by: By, names: Sequence[str]) -> list[Group]:
            shown = (view.within[0] for view in self.groups(by).values())
            homes = {name: group for group in shown for name in group.members}
            return [homes.get(name) or Group(by, "", (name,)) for name in (None, *names)]

        ours, theirs = merged(first, a.names), merged(second, b.names)
        parts = {(ours[i].members, theirs[j].members): (ours[i], theirs[j]) for i, j in pairs}
        return [replace(self._exact, within=pair) for pair in parts.values()]
