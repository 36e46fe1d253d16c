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
from rocreport.sources.study.binary import cases_of
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.design import sampling
from rocreport.sources.study.grouping import By, by_parts
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.cases import Cases, ScoredRows
from rocreport.stats.counts import Counts
from rocreport.stats.privacy.grid import Grid, rows_up_to, shortest, spaced
from rocreport.stats.privacy.relations import are_relatives, are_reversed, are_twins, is_part


@dataclass(frozen=True)
class GridRequest:
    """Cut-offs of a score that a job needs on the grid. With `as_risks`, they are given as probabilities.

    At `stated` cut-offs the job reports exact counts, overall and in the groups of any `by`. Others, such as
    the edges of bins, are used only where there is room. A request `of_earlier` horizons is not rounded
    again, since its cut-offs also split rows that are censored at this one.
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
        """The key of the grid that this request is for."""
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
        """Whether the score has cases. Raises if it is unreadable, or must be a risk and is not."""
        return bool(self.steps or self.cases.size)

    @cached_property
    def steps(self) -> dict[int, float | None]:
        """The step of the counts at each cut-off, with the cut-off as printed if that is stated exactly."""
        raw = self.cases.counts
        counts = self.table.risks(self.score).curve if self.as_risks else raw
        cutoffs = np.array([cutoff for cutoff in self.cutoffs if cutoff is not None], float)
        steps = dict.fromkeys(counts.steps(cutoffs).tolist())
        if self.stated and counts is raw:
            finite = cutoffs[np.isfinite(cutoffs)]
            spelt = finite if self.of_earlier else raw.shortened(finite)
            steps.update(zip(raw.steps(finite).tolist(), spelt.tolist(), strict=True))
        return steps

    @property
    def everyone(self) -> Cases:
        """The cases including the censored ones, which are the same at every horizon."""
        return self.cases.everyone or self.cases

    @property
    def ranking(self) -> bytes:
        """A hash that is equal for scores that put the same rows in the same order, with the same ties."""
        cases = self.everyone
        return cases.counts.remember("ranking", lambda: hashlib.sha256((cases.rows.cell // 2).data).digest())

    def cutoffs_like(self, other: "GridRequest", cutoffs: Floats) -> Floats:
        """Translates cut-offs of another score with the same ranking, so that they split the same rows."""
        ours, theirs = self.everyone.counts, other.everyone.counts
        if ours.sign == theirs.sign and np.array_equal(ours.keys, theirs.keys):
            return cutoffs
        return _between_rows(ours, theirs.steps(cutoffs).tolist())


@dataclass
class Grids:
    """One grid for each score of a report. `requests` gives the cut-offs that all its jobs ask for.

    `horizons` gives a plan for each horizon of the sources that share a plan's column of times. `groupings`
    has each `by` that a grid was shown by so far, with the steps common to its groups. `near_copies` maps a
    source's name to that of one with the same rows and a few more.

    With follow-up, a grid is made at the last horizon, where fewest outcomes are known. Earlier ones copy it.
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
        return list({ask.name: ask for ask in self.requests() if not self.later(ask)}.values())

    @cached_property
    def _latest(self) -> dict[bytes, GridRequest]:
        return _at_last_horizons(self.requests())

    def later(self, ask: GridRequest) -> GridRequest | None:
        """A request with the same ranking at a later horizon, if there is one."""
        return _later(ask, self._latest)

    def of(self, table: Dataset, score: Score) -> Grid:
        ask = GridRequest(table, score, ())
        latest = self.later(ask)
        grids: dict[Any, Grid] = self._taken_over if latest else self.made
        if ask.name not in grids:
            grids[ask.name] = self._take_over(ask, latest) if latest else self._make(ask)
        return grids[ask.name]

    def _take_over(self, ask: GridRequest, latest: GridRequest) -> Grid:
        """The grid of the `latest` horizon, applied to an earlier one."""
        counts = ask.cases.counts
        cutoffs = ask.cutoffs_like(latest, self.of(latest.table, latest.score).coarse.counts.scores[:-1])
        spelt = dict(zip(counts.steps(cutoffs).tolist(), cutoffs.tolist(), strict=True))
        steps = np.unique([0, *spelt, len(counts.keys)])
        # Another source may count other rows as censored.
        steps, least = _kept_apart(ask.cases, steps, self.min_rows), self.min_rows * ask.cases.sample.copies
        mine = [other for other in self.requests() if other.name == ask.name]
        return Grid(ask.cases, least, steps, stated_steps(mine), spelt | _spelt(mine))

    def like(self, latest: GridRequest, shown: Cases, ask: GridRequest, group: Cases) -> Cases:
        """A group's cases, at the cut-offs that it is `shown` at for the latest horizon."""
        grid = self.of(ask.table, ask.score)
        steps = ask.cases.counts.steps(ask.cutoffs_like(latest, shown.counts.scores[:-1]))
        return grid.coarsened(group, grid.cutoffs([*np.unique(steps).tolist(), len(ask.cases.counts.keys)]))

    def _make(self, ask: GridRequest) -> Grid:
        twins = self.asked(ask.cases)
        mine = [one for one in twins if one.table.identity == ask.table.identity and one.score == ask.score]
        spelt = _spelt(mine)
        wholes = sorted((other for other in self.used if _is_part(ask, other)), key=lambda of: of.cases.size)
        for whole in wholes:
            if whole.cases.size - ask.cases.size >= self.min_rows:
                stated = stated_steps(replace(other, table=whole.table) for other in mine)
                grid = self.of(whole.table, whole.score).of_part(ask.cases, stated)
                return replace(grid, stated=stated_steps(mine), spelt={**grid.spelt, **spelt})
            self.near_copies[ask.table.name] = whole.table.name
        parts = (other for other in self.requests() if other.stated and other.steps and _is_part(other, ask))
        stated = stated_steps(replace(other, table=ask.table) for other in parts)
        return replace(self.beside_others(ask.cases, stated), spelt=spelt)

    def beside_others(self, cases: Cases, stated: Sequence[int] = (), wanted: Sequence[int] = ()) -> Grid:
        """A new grid, which stops at the same rows as those of related scores do, or well away from them."""
        taken, last = list[int](), len(cases.counts.keys)
        reverse = (ask for ask in self.requests() if ask.steps and are_reversed(ask.cases, cases))
        requests = self.asked(cases)
        stated = [*stated_steps(requests), *stated, *(last - step for step in stated_steps(reverse))]
        for other in self.relatives(cases):
            # A score with fewer values has fewer cut-offs to choose from, so its grid is made first.
            if len(other.cases.counts.keys) < len(cases.counts.keys):
                self.of(other.table, other.score)
            steps = np.unique([0, *stated_steps(self.asked(other.cases)), len(other.cases.counts.keys)])
            taken += rows_up_to(other.cases, steps).tolist()
        for grid in self.made.values():
            if are_twins(grid.cases, cases):
                wanted = [*grid.steps.tolist(), *wanted]
            elif are_reversed(grid.cases, cases):
                wanted = [*(last - grid.steps).tolist(), *wanted]
            elif self._are_related(grid.cases, cases):
                taken += rows_up_to(grid.cases, grid.steps).tolist()
        wishes = sorted((list(ask.steps) for ask in requests if not ask.stated), key=len)
        return Grid.of(cases, self.min_rows, stated, [*wanted, *chain(*wishes)], taken)

    def asked(self, cases: Cases) -> list[GridRequest]:
        """The requests for cut-offs of any score that ranks the rows exactly as these cases do."""
        return [ask for ask in self.requests() if ask.steps and are_twins(ask.cases, cases)]

    def relatives(self, cases: Cases) -> list[GridRequest]:
        """The scores that order the rows as this one does, but with other ties."""
        related = (ask for ask in self.used if self._are_related(ask.cases, cases))
        return [ask for ask in related if not are_twins(ask.cases, cases)]

    def _are_related(self, first: Cases, second: Cases) -> bool:
        """Also true for a column and a fit on it alone, whose folds only swap a few neighbouring rows."""
        made_of = [self._made_of.get(cases.rows, at) for at, cases in enumerate((first, second))]
        return made_of[0] == made_of[1] or are_relatives(first, second)

    @cached_property
    def _made_of(self) -> dict[ScoredRows, Hashable]:
        """Maps the rows of each score that comes from a single column to that table and column."""
        return {
            ask.cases.rows: (ask.table, (ask.score.inputs or [ask.score])[0].column.key)
            for ask in self.used
            if not ask.score.inputs[1:]
        }


def stated_steps(requests: Iterable[GridRequest]) -> list[int]:
    return [step for ask in requests if ask.stated for step in ask.steps]


def _kept_apart(cases: Cases, steps: Ints, min_rows: int) -> Ints:
    """Thins ascending steps until at least `min_rows` cases lie between neighbours."""
    least = min_rows * cases.sample.copies
    return steps[spaced(rows_up_to(cases, steps)[None], least, (), range(len(steps)))]


def _spelt(requests: Sequence[GridRequest]) -> dict[int, float]:
    """The printed cut-off of each step. The first request that gives one decides."""
    return {step: cut for ask in requests[::-1] for step, cut in ask.steps.items() if cut is not None}


def _between_rows(counts: Counts, steps: Iterable[int]) -> Floats:
    """A cut-off for each of these steps that has rows on both sides."""
    return np.array([shortest(counts, at, at) for at in steps if 0 < at < len(counts.keys)])


def _at_last_horizons(requests: Sequence[GridRequest]) -> dict[bytes, GridRequest]:
    """For each ranking, a request at its last horizon. Empty if all requests have the same horizon."""
    followed = [ask for ask in requests if ask.table.plan.time]
    if len({ask.table.plan.horizon_time for ask in followed}) < 2:
        return {}
    followed.sort(key=lambda ask: -(ask.table.plan.horizon_time or 0))
    return {ask.ranking: ask for ask in reversed(followed)}


def _later(ask: GridRequest, latest: Mapping[bytes, GridRequest]) -> GridRequest | None:
    other = latest.get(ask.ranking) if latest and ask.table.plan.time else None
    return other if other and other.table.plan.horizon_time != ask.table.plan.horizon_time else None


def from_earlier_horizons(requests: Sequence[GridRequest]) -> Iterator[GridRequest]:
    """The requests of earlier horizons, restated for the last horizon, whose grid they will copy."""
    at_last = _at_last_horizons(requests)
    for ask in requests:
        if ask.steps and (latest := _later(ask, at_last)):
            spelt = _spelt([ask])
            unspelt = _between_rows(ask.cases.counts, (step for step in ask.steps if step not in spelt))
            cutoffs = latest.cutoffs_like(ask, np.array([*spelt.values(), *unspelt])).tolist()
            yield GridRequest(latest.table, latest.score, cutoffs, ask.stated, ask.by, of_earlier=True)


def _is_part(part: GridRequest, whole: GridRequest) -> bool:
    """Whether one source has some of another's rows, as with `where`."""
    return part.read_from == whole.read_from and is_part(part.cases, whole.cases)


def band_edges(table: Dataset, score: Score, by: By, min_rows: int) -> Iterator[GridRequest]:
    """If groups are bands of the score itself, their sizes reveal its counts at the edges: request those."""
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
    """A score's cases. If the table lacks two classes, all its rows count as negative."""
    with suppress(SpecError):
        replace(table, within=()).binary(score)
        return cases_of(table.binary(score))
    rows, index = table.rows(score)
    values: Floats = table.columns.values(rows, score)
    index = np.arange(len(rows))[index][np.isfinite(values[index])]
    return Cases.of(values[index], np.zeros(len(index), bool), sampling.sample_of(table.columns, rows, index))
