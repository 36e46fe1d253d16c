"""One grid of cut-offs for each score of a report, with the cut-offs that its jobs ask for."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import key
from rocreport.sources.study import sampling
from rocreport.sources.study.cautions import cases_of
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By, by_parts
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.cases import Cases
from rocreport.stats.grid import Grid, rows_up_to, spaced
from rocreport.stats.relations import are_relatives, are_twins, is_part


@dataclass(frozen=True)
class GridRequest:
    """Cut-offs of a score that a job needs on the grid. `as_risks`, they are risks whatever its scale.

    At `stated` ones, the job gives exact counts: for all rows, and for the groups of any `by`. The others,
    such as the edges of bins, are taken where there is room.
    """

    table: Dataset
    score: Score
    cutoffs: Sequence[float | None]
    stated: bool = True
    by: By | None = None
    as_risks: bool = False

    @cached_property
    def cases(self) -> Cases:
        return scored_cases(self.table, self.score)

    @property
    def is_usable(self) -> bool:
        """Raises the mistake of a column that cannot be read, or that is no risk."""
        return bool(self.steps or self.cases.size)

    @cached_property
    def steps(self) -> dict[int, float | None]:
        """Each with its cut-off as the report spells it, if that is stated and in the score's own units."""
        own = self.cases.counts
        counts = self.table.risks(self.score).curve if self.as_risks else own
        cutoffs = np.array([cutoff for cutoff in self.cutoffs if cutoff is not None], float)
        steps = dict.fromkeys(counts.steps(cutoffs).tolist())
        if self.stated and counts is own:
            finite = cutoffs[np.isfinite(cutoffs)]
            steps.update(zip(own.steps(finite).tolist(), own.shortened(finite).tolist(), strict=True))
        return steps


@dataclass
class Grids:
    """One grid for each score of a report. `requests` gives those of all its jobs, for every score they use.

    `horizons` has those of all sources, by their column of times. `groupings` has each `by` that a grid was
    shown by so far, with the steps at which all its groups were. `near_copies` leads from a source to one
    that has the same rows and a few more.
    """

    min_rows: int
    requests: Callable[[], Sequence[GridRequest]]
    horizons: Mapping[str, Sequence[float]]
    made: dict[tuple[str, str], Grid] = field(default_factory=dict)
    groupings: dict[Grid, list[tuple[By, Ints]]] = field(default_factory=dict)
    near_copies: dict[str, str] = field(default_factory=dict)

    @cached_property
    def used(self) -> list[GridRequest]:
        """One request for each score."""
        return list({(own.table.name, key(own.score.name)): own for own in self.requests()}.values())

    def of(self, table: Dataset, score: Score) -> Grid:
        if (name := (table.name, key(score.name))) not in self.made:
            self.made[name] = self._make(GridRequest(table, score, ()))
        return self.made[name]

    def _make(self, own: GridRequest) -> Grid:
        requests = self.asked(own.cases)
        mine = [other for other in requests if (other.table.name, other.score) == (own.table.name, own.score)]
        spelt = {step: cut for other in mine[::-1] for step, cut in other.steps.items() if cut is not None}
        wholes = sorted((other for other in self.used if _is_part(own, other)), key=lambda of: of.cases.size)
        for whole in wholes:
            if whole.cases.size - own.cases.size >= self.min_rows:
                stated = _stated(replace(other, table=whole.table) for other in mine)
                grid = self.of(whole.table, whole.score).of_part(own.cases, stated)
                return replace(grid, stated=_stated(mine), spelt={**grid.spelt, **spelt})
            self.near_copies[own.table.name] = whole.table.name
        parts = (other for other in self.requests() if other.stated and other.steps and _is_part(other, own))
        stated = _stated(replace(other, table=own.table) for other in parts)
        return replace(self.beside_others(own.cases, stated), spelt=spelt)

    def beside_others(self, cases: Cases, stated: Sequence[int] = (), wanted: Sequence[int] = ()) -> Grid:
        """A new grid, which stops at the same rows as those of related scores do, or well away from them."""
        taken: list[int] = []
        for other in self.relatives(cases):
            # A score with fewer values has less choice, and goes first.
            if len(other.cases.counts.keys) < len(cases.counts.keys):
                self.of(other.table, other.score)
            steps = np.unique([0, *_stated(self.asked(other.cases)), len(other.cases.counts.keys)])
            taken += rows_up_to(other.cases, steps).tolist()
        for grid in self.made.values():
            if are_twins(grid.cases, cases):
                wanted = [*grid.steps.tolist(), *wanted]
            elif are_relatives(grid.cases, cases):
                taken += rows_up_to(grid.cases, grid.steps).tolist()
        requests = self.asked(cases)
        wishes = sorted((list(own.steps) for own in requests if not own.stated), key=len)
        return Grid.of(cases, self.min_rows, [*_stated(requests), *stated], [*wanted, *chain(*wishes)], taken)

    def asked(self, cases: Cases) -> list[GridRequest]:
        return [own for own in self.requests() if own.steps and are_twins(own.cases, cases)]

    def relatives(self, cases: Cases) -> list[GridRequest]:
        """The scores that order the rows as this one does, but with other ties."""
        return [
            own for own in self.used if are_relatives(own.cases, cases) and not are_twins(own.cases, cases)
        ]


def _stated(requests: Iterable[GridRequest]) -> list[int]:
    return [step for own in requests if own.stated for step in own.steps]


def _is_part(part: GridRequest, whole: GridRequest) -> bool:
    """Whether one source has some of another's rows, as with `where`."""
    ours, theirs = ((own.table.origin, key(own.score.name), own.score.sign) for own in (part, whole))
    return ours == theirs and is_part(part.cases, whole.cases)


def band_edges(table: Dataset, score: Score, by: By, min_rows: int) -> Iterator[GridRequest]:
    """Where groups are bands of the score itself, their sizes are its counts at the edges."""
    for column, bands in by_parts(by):
        if column.key == key(score.name) and bands.edges:
            cases = scored_cases(table, score)
            cutoffs = np.array(bands.edges, float)
            cutoffs = cutoffs if score.sign > 0 else np.nextafter(cutoffs, -np.inf)
            steps = cases.counts.steps(cutoffs)
            ends = np.unique(np.r_[0, steps, len(cases.counts.keys)])
            # A band of a few rows is merged, and has no size of its own.
            apart = ends[spaced(rows_up_to(cases, ends)[None], min_rows, (), range(len(ends)))]
            yield GridRequest(table, score, cutoffs[np.isin(steps, apart)].tolist())


def scored_cases(table: Dataset, score: Score) -> Cases:
    """A column of a table without two classes counts as a score whose rows are all negative."""
    with suppress(SpecError):
        replace(table, within=()).binary(score)
        return cases_of(table.binary(score))
    rows, index = table.rows(score)
    values: Floats = table.columns.values(rows, score)
    index = np.arange(len(rows))[index][np.isfinite(values[index])]
    return Cases.of(values[index], np.zeros(len(index), bool), sampling.sample_of(table.columns, rows, index))
