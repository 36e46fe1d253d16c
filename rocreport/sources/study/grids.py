"""One grid of cut-offs for each score of a report, with the cut-offs that its jobs ask for."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import key
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study import sampling
from rocreport.sources.study.cautions import cases_of
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By, by_parts
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.cases import Cases, ScoredRows
from rocreport.stats.counts import Counts
from rocreport.stats.grid import Grid, rows_up_to, shortest, spaced
from rocreport.stats.relations import are_relatives, are_reversed, are_twins, is_part


@dataclass(frozen=True)
class GridRequest:
    """Cut-offs of a score that a job needs on the grid. `as_risks`, they are risks whatever its scale.

    At `stated` ones, the job gives exact counts: for all rows, and for the groups of any `by`. The others,
    such as the edges of bins, are taken where there is room. One `of_earlier` horizons keeps its
    spelling, which also splits the rows that are censored here.
    """

    table: Dataset
    score: Score
    cutoffs: Sequence[float | None]
    stated: bool = True
    by: By | None = None
    as_risks: bool = False
    of_earlier: bool = False

    @property
    def name(self) -> tuple[tuple[str, int], Hashable]:
        """What the requests for one grid share."""
        return self.table.identity, (key(self.score.name), self.table.plan.horizon_time)

    @cached_property
    def read_from(self) -> tuple[str, str, int]:
        """The table, the column and the direction of its score."""
        return self.table.origin, self.score.column.key, self.score.sign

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
            spelt = finite if self.of_earlier else own.shortened(finite)
            steps.update(zip(own.steps(finite).tolist(), spelt.tolist(), strict=True))
        return steps

    @property
    def everyone(self) -> Cases:
        """With the censored rows, and so in the same order at every horizon."""
        return self.cases.everyone or self.cases

    @property
    def ranking(self) -> bytes:
        """The same for scores that put the same rows in the same order, with the same ties."""
        cases = self.everyone
        return cases.counts.remember("ranking", lambda: hashlib.sha256((cases.rows.cell // 2).data).digest())

    def cutoffs_like(self, other: "GridRequest", cutoffs: Floats) -> Floats:
        """Those that split the rows as these cut-offs of another score with this ranking do."""
        ours, theirs = self.everyone.counts, other.everyone.counts
        if ours.sign == theirs.sign and np.array_equal(ours.keys, theirs.keys):
            return cutoffs
        return _between_rows(ours, theirs.steps(cutoffs).tolist())


@dataclass
class Grids:
    """One grid for each score of a report. `requests` gives those of all its jobs, for every score they use.

    `horizons` gives a plan for each horizon of the sources with a plan's column of times. `groupings` has
    each `by` that a grid was shown by so far, with the steps at which all its groups were. `near_copies`
    leads from a source to one that has the same rows and a few more.

    A ranking's grid is made at its last horizon, where the fewest outcomes are known. The others take it.
    """

    min_rows: int
    requests: Callable[[], Sequence[GridRequest]]
    horizons: Callable[[Plan], Sequence[Plan]]
    made: dict[tuple[tuple[str, int], Hashable], Grid] = field(default_factory=dict)
    groupings: dict[Grid, list[tuple[By, Ints]]] = field(default_factory=dict)
    near_copies: dict[str, str] = field(default_factory=dict)
    _taken_over: dict[Hashable, Grid] = field(default_factory=dict)

    @cached_property
    def used(self) -> list[GridRequest]:
        """One request for each score that has a grid of its own."""
        return list({own.name: own for own in self.requests() if not self.later(own)}.values())

    @cached_property
    def _latest(self) -> dict[bytes, GridRequest]:
        return _at_last_horizons(self.requests())

    def later(self, own: GridRequest) -> GridRequest | None:
        """The same ranking at a later horizon, if there is one."""
        return _later(own, self._latest)

    def of(self, table: Dataset, score: Score) -> Grid:
        own = GridRequest(table, score, ())
        latest = self.later(own)
        grids: dict[Any, Grid] = self._taken_over if latest else self.made
        if own.name not in grids:
            grids[own.name] = self._take_over(own, latest) if latest else self._make(own)
        return grids[own.name]

    def _take_over(self, own: GridRequest, latest: GridRequest) -> Grid:
        counts = own.cases.counts
        cutoffs = own.cutoffs_like(latest, self.of(latest.table, latest.score).coarse.counts.scores[:-1])
        spelt = dict(zip(counts.steps(cutoffs).tolist(), cutoffs.tolist(), strict=True))
        steps = np.unique([0, *spelt, len(counts.keys)])
        # Another source may count other rows as censored.
        steps, least = _kept_apart(own.cases, steps, self.min_rows), self.min_rows * own.cases.sample.copies
        mine = [other for other in self.requests() if other.name == own.name]
        return Grid(own.cases, least, steps, _stated(mine), spelt | _spelt(mine))

    def like(self, latest: GridRequest, shown: Cases, own: GridRequest, group: Cases) -> Cases:
        """A group's cases, at the cut-offs that it is `shown` at for the latest horizon."""
        grid = self.of(own.table, own.score)
        steps = own.cases.counts.steps(own.cutoffs_like(latest, shown.counts.scores[:-1]))
        return grid.coarsened(group, grid.cutoffs([*np.unique(steps).tolist(), len(own.cases.counts.keys)]))

    def _make(self, own: GridRequest) -> Grid:
        requests = self.asked(own.cases)
        mine = [
            other
            for other in requests
            if other.table.identity == own.table.identity and other.score == own.score
        ]
        spelt = _spelt(mine)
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
        taken, last = list[int](), len(cases.counts.keys)
        reverse = (own for own in self.requests() if own.steps and are_reversed(own.cases, cases))
        stated = [*stated, *(last - step for step in _stated(reverse))]
        for other in self.relatives(cases):
            # A score with fewer values has less choice, and goes first.
            if len(other.cases.counts.keys) < len(cases.counts.keys):
                self.of(other.table, other.score)
            steps = np.unique([0, *_stated(self.asked(other.cases)), len(other.cases.counts.keys)])
            taken += rows_up_to(other.cases, steps).tolist()
        for grid in self.made.values():
            if are_twins(grid.cases, cases):
                wanted = [*grid.steps.tolist(), *wanted]
            elif are_reversed(grid.cases, cases):
                wanted = [*(last - grid.steps).tolist(), *wanted]
            elif self._are_related(grid.cases, cases):
                taken += rows_up_to(grid.cases, grid.steps).tolist()
        requests = self.asked(cases)
        wishes = sorted((list(own.steps) for own in requests if not own.stated), key=len)
        return Grid.of(cases, self.min_rows, [*_stated(requests), *stated], [*wanted, *chain(*wishes)], taken)

    def asked(self, cases: Cases) -> list[GridRequest]:
        return [own for own in self.requests() if own.steps and are_twins(own.cases, cases)]

    def relatives(self, cases: Cases) -> list[GridRequest]:
        """The scores that order the rows as this one does, but with other ties."""
        return [
            own
            for own in self.used
            if self._are_related(own.cases, cases) and not are_twins(own.cases, cases)
        ]

    def _are_related(self, first: Cases, second: Cases) -> bool:
        """A fit on one column counts too, since its folds only swap a few neighbouring rows."""
        made_of = [self._made_of.get(cases.rows, at) for at, cases in enumerate((first, second))]
        return made_of[0] == made_of[1] or are_relatives(first, second)

    @cached_property
    def _made_of(self) -> dict[ScoredRows, Hashable]:
        """For the rows of each score that rests on one column: its table and that column."""
        return {
            own.cases.rows: (own.table, (own.score.inputs or [own.score])[0].column.key)
            for own in self.used
            if not own.score.inputs[1:]
        }


def _stated(requests: Iterable[GridRequest]) -> list[int]:
    return [step for own in requests if own.stated for step in own.steps]


def _kept_apart(cases: Cases, steps: Ints, min_rows: int) -> Ints:
    """Those of these ascending steps that leave `min_rows` cases between neighbours."""
    least = min_rows * cases.sample.copies
    return steps[spaced(rows_up_to(cases, steps)[None], least, (), range(len(steps)))]


def _spelt(requests: Sequence[GridRequest]) -> dict[int, float]:
    """The first request that spells a step's cut-off decides."""
    return {step: cut for own in requests[::-1] for step, cut in own.steps.items() if cut is not None}


def _between_rows(counts: Counts, steps: Iterable[int]) -> Floats:
    """A cut-off for each of these steps that has rows on both sides."""
    return np.array([shortest(counts, at, at) for at in steps if 0 < at < len(counts.keys)])


def _at_last_horizons(requests: Sequence[GridRequest]) -> dict[bytes, GridRequest]:
    """For each ranking, a request at its last horizon. None are needed if all have one horizon."""
    followed = [own for own in requests if own.table.plan.time]
    if len({own.table.plan.horizon_time for own in followed}) < 2:
        return {}
    followed.sort(key=lambda own: -(own.table.plan.horizon_time or 0))
    return {own.ranking: own for own in reversed(followed)}


def _later(own: GridRequest, latest: Mapping[bytes, GridRequest]) -> GridRequest | None:
    other = latest.get(own.ranking) if latest and own.table.plan.time else None
    return other if other and other.table.plan.horizon_time != own.table.plan.horizon_time else None


def from_earlier_horizons(requests: Sequence[GridRequest]) -> Iterator[GridRequest]:
    """The requests of earlier horizons, put to the grid that those will take over."""
    at_last = _at_last_horizons(requests)
    for own in requests:
        if own.steps and (latest := _later(own, at_last)):
            spelt = _spelt([own])
            unspelt = _between_rows(own.cases.counts, (step for step in own.steps if step not in spelt))
            cutoffs = latest.cutoffs_like(own, np.array([*spelt.values(), *unspelt])).tolist()
            yield GridRequest(latest.table, latest.score, cutoffs, own.stated, own.by, of_earlier=True)


def _is_part(part: GridRequest, whole: GridRequest) -> bool:
    """Whether one source has some of another's rows, as with `where`."""
    return part.read_from == whole.read_from and is_part(part.cases, whole.cases)


def band_edges(table: Dataset, score: Score, by: By, min_rows: int) -> Iterator[GridRequest]:
    """Where groups are bands of the score itself, their sizes are its counts at the edges."""
    for column, bands in by_parts(by):
        if column.key == score.column.key and bands.edges:
            cases = scored_cases(table, score)
            cutoffs = np.array(bands.edges, float)
            cutoffs = cutoffs if score.sign > 0 else np.nextafter(cutoffs, -np.inf)
            steps = cases.counts.steps(cutoffs)
            ends = np.unique(np.r_[0, steps, len(cases.counts.keys)])
            # A band of a few rows is merged, and has no size of its own.
            apart = _kept_apart(cases, ends, min_rows)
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
