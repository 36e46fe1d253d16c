"""The cut-offs at which a score may be shown to others: a grid with several rows between any two."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.cases import Cases, ScoredRows
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import rows_between

# A table with more rows and more distinct scores than these gets about as many cut-offs as a chart can show.
_MOST_ROWS, _MOST_STEPS = 2_500, 600
_LARGE = 1e300


@dataclass(frozen=True, eq=False)
class CoarseCounts(Counts):
    """Counts at a grid's cut-offs, which stand in place of the scores. `ends` enclose all finite scores."""

    is_coarse = True

    ends: tuple[float, float] = (0, 1)

    @property
    def extent(self) -> tuple[float, float]:
        return self.ends

    def shortened(self, cutoffs: Floats) -> Floats:
        """Any shorter number would split the rows in another way."""
        return cutoffs


@dataclass(frozen=True, eq=False)
class Grid:
    """Ascending `steps` of the cases' counts, with at least `min_rows` rows between neighbours.

    The report also gives counts at the `stated` steps. Those that lie too close to each other are not all
    among `steps`, but no other step comes near them. `spelt` maps steps to their printed cut-offs.
    """

    cases: Cases
    min_rows: int
    steps: Ints
    stated: Sequence[int] = ()
    spelt: Mapping[int, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        cases: Cases,
        min_rows: int,
        stated: Sequence[int] = (),
        wanted: Sequence[int] = (),
        taken: Sequence[int] = (),
    ) -> "Grid":
        """Builds a grid. The `wanted` steps are used wherever there is room, in order and before any others.

        Other grids on this ranking flag `taken` rows. A step must match one of those, or be far from all.
        """
        min_rows *= cases.sample.copies
        candidates = [*stated, *steps_after(cases, taken), *wanted, *_candidates(cases)]
        steps, places = np.unique([0, len(cases.counts.keys), *candidates], return_inverse=True)
        rows, others = rows_up_to(cases, steps), np.unique(taken)
        near = np.searchsorted(others, rows + min_rows) - np.searchsorted(others, rows - min_rows, "right")
        is_clear = near == np.isin(rows, others)
        fixed, free = np.split(places[2:], [len(stated)])
        kept = set(spaced(rows[None], min_rows, fixed, free[is_clear[free]])) - set(fixed)
        return cls(cases, min_rows, steps[spaced(rows[None], min_rows, kept, fixed[is_clear[fixed]])], stated)

    def of_part(self, cases: Cases, stated: Sequence[int]) -> "Grid":
        """The grid of some of these cases, which are shown at this one's `stated` steps.

        They are protected like a group, since subtracting them from the whole reveals the rest.
        """
        (coarse,), _ = self.in_groups([cases], stated, self.steps.tolist())
        steps = cases.counts.steps(cutoffs := coarse.counts.scores[:-1])
        spelt = dict(zip(steps.tolist(), cutoffs.tolist(), strict=True))
        return Grid(cases, self.min_rows, np.unique(np.r_[0, steps, len(cases.counts.keys)]), spelt=spelt)

    @property
    def has_close_stated(self) -> bool:
        """Whether too few rows lie between two stated cut-offs, or beyond the outermost."""
        return not np.isin(self.stated, self.steps).all()

    def cutoffs(self, steps: Iterable[int]) -> Floats:
        """For each step after 0, the shortest decimal that splits the rows as it does."""
        counts = self.cases.counts
        outermost = self._ends[counts.sign < 0]
        # A score of minus infinity lies beyond any end.
        outermost = outermost if counts.step(outermost) == len(counts.keys) else -counts.sign * math.inf
        known = {**self.spelt, len(counts.keys): outermost}
        return np.array([known[at] if at in known else shortest(counts, at, at) for at in steps if at])

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """Round numbers around the scores. An extreme score that enough rows share stays as it is."""
        counts = self.cases.counts
        first, last = np.searchsorted(counts.keys, [-_LARGE, _LARGE]).tolist()
        if first == last:
            return 0, 0
        ends = counts.keys[[first, last - 1]].tolist()
        unit = _round_unit((ends[1] - ends[0]) / 5 or abs(ends[0]) or 1)
        for side, (at, outwards) in enumerate([(first, math.floor), (last - 1, math.ceil)]):
            if rows_between(self.cases, np.array([0, at, at + 1, len(counts.keys)]))[1] < self.min_rows:
                ends[side] = float(f"{outwards(ends[side] / unit) * unit:.15g}")
        low, high = sorted(end * -counts.sign + 0.0 for end in ends)
        return low, high

    @cached_property
    def coarse(self) -> Cases:
        """The grid's own cases, with their scores known only to the grid."""
        return self.coarsened(self.cases, self.cutoffs(self.steps.tolist()))

    def coarsened(self, cases: Cases, cutoffs: Floats) -> Cases:
        """Any cases at some of the grid's cut-offs, of which the last flags every row."""
        exact, rows = cases.counts, cases.rows
        steps, first = np.unique(np.r_[0, exact.steps(cutoffs[:-1]), len(exact.keys)], return_index=True)
        keys, tp, fp = cutoffs[first[1:] - 1] * -exact.sign, exact.tp[steps], exact.fp[steps]
        counts = CoarseCounts(keys, tp, fp, exact.sign, exact.unit, ends=self._ends)
        # Rows that weigh nothing may lie beyond the last key, where a search would not find them.
        place = cases.stretches(steps) if exact.weighted and len(keys) else None
        sampled = cases.sampled and self.coarsened(cases.sampled, cutoffs)
        return Cases(
            counts, cases.sample, ScoredRows(rows.scores, rows.positive, counts, place), None, sampled
        )

    def in_groups(
        self,
        groups: Sequence[Cases],
        stated: Sequence[int],
        candidates: Sequence[int],
        overlaps: Sequence[Cases] = (),
    ) -> tuple[list[Cases], Ints]:
        """Each group at some of the `candidates`, and the steps at which all of them may be shown.

        At the `stated` steps the report gives the groups' counts anyway. `overlaps` are the parts that the
        groups share with those of another grouping, which must have enough rows in each step too.
        """
        steps = np.union1d(self.steps, np.array(stated, np.int64))
        cutoffs = self.cutoffs(steps.tolist())

        def rows_of(cases: Cases) -> Ints:
            return rows_up_to(cases, np.r_[0, cases.counts.steps(cutoffs[:-1]), len(cases.counts.keys)])

        rows = list(map(rows_of, groups))
        rows.append(np.maximum.accumulate(rows_of(self.cases) - np.sum(rows, axis=0)))  # Those in no group.
        fixed, order = np.searchsorted(steps, stated).tolist(), np.searchsorted(steps, candidates).tolist()
        common = spaced(np.array([*rows, *map(rows_of, overlaps)]), self.min_rows, fixed, order, or_none=True)
        places = (
            [common] * len(groups) if overlaps else _in_turns(np.array(rows), self.min_rows, common, order)
        )
        coarse, on_grid = [], [at for at in fixed if steps[at] in self.steps]
        for cases, group_rows, free in zip(groups, rows, places, strict=False):
            kept = spaced(group_rows[None], self.min_rows, set(free) - set(fixed), on_grid)
            coarse.append(self.coarsened(cases, cutoffs[np.array(kept[1:]) - 1]))
        return coarse, steps[common]


def spaced(
    rows: Ints, min_rows: int, fixed: Iterable[int], candidates: Iterable[int], *, or_none: bool = False
) -> list[int]:
    """Both ends, the `fixed` places, and each candidate that leaves `min_rows` between it and its neighbours.

    `rows` has an array of cumulative counts for each set of rows that this must hold for. With `or_none`, a
    set may also have no rows there at all.
    """
    columns = rows.T.tolist()
    kept = sorted({0, len(columns) - 1, *map(int, fixed)})

    def are_apart(first: int, second: int) -> bool:
        pairs = zip(columns[first], columns[second], strict=True)
        return all(after - before >= min_rows or (or_none and after == before) for before, after in pairs)

    for candidate in map(int, candidates):
        at = bisect_left(kept, candidate)
        if kept[at] != candidate and are_apart(kept[at - 1], candidate) and are_apart(candidate, kept[at]):
            kept.insert(at, candidate)
    return kept


def _in_turns(rows: Ints, min_rows: int, common: Sequence[int], candidates: Sequence[int]) -> list[list[int]]:
    """For each group, the `common` places and further ones at which its counts may be shown.

    The whole less some groups gives the others, so all are shown together only where each has enough rows.
    One small group would then flatten every curve. So the groups also form two teams, which take turns at
    the places in between. What is left by subtraction there holds the whole of the other team.
    """
    team = np.argsort(np.argsort(-rows[:, -1], kind="stable")) % 2
    teams = np.array([rows[team == side].sum(axis=0) for side in (0, 1)])
    turns = sorted(set(spaced(teams, min_rows, common, candidates)) - set(common))
    return [spaced(rows[[group]], min_rows, common, turns[side::2]) for group, side in enumerate(team)]


def nearest(values: NDArray[Any], wanted: NDArray[Any]) -> NDArray[Any]:
    """Those of the `values` that lie nearest to one of the `wanted`, ascending."""
    values = np.sort(values)
    if not len(values):
        return values
    return values[np.unique(np.searchsorted(values[:-1] / 2 + values[1:] / 2, wanted))]


def steps_after(cases: Cases, rows: Sequence[int]) -> list[int]:
    """The steps that flag exactly these numbers of rows, where there are any."""
    if not rows:
        return []
    return list(np.flatnonzero(np.isin(rows_up_to(cases, np.arange(len(cases.counts.tp))), rows)).tolist())


def rows_up_to(cases: Cases, steps: Ints) -> Ints:
    """The rows that each of some ascending steps flags. They run from 0 to the last step."""
    between = rows_between(cases, steps) if len(cases.counts.keys) else np.zeros(len(steps) - 1, np.int64)
    return np.pad(between.cumsum(), (1, 0))


def _candidates(cases: Cases) -> list[int]:
    """Every step of a small table. Of a large one, those at round cut-offs all along the curve."""
    counts, last = cases.counts, len(cases.counts.keys)
    if last <= _MOST_STEPS or cases.size <= _MOST_ROWS:
        return list(range(1, last))
    tail = np.geomspace(1, last // 2, 50).astype(np.int64)
    low, high = counts.keys[[0, -1]].clip(-_LARGE, _LARGE)
    evenly = np.searchsorted(counts.keys, np.linspace(low, high, 80))
    marks = np.unique(np.r_[counts.spread(400), tail, last - tail, evenly].clip(0, last - 1)).tolist()
    cutoffs = [shortest(counts, after + 1, until) for after, until in pairwise(marks)]
    return list(counts.steps(np.array(cutoffs)).tolist())


def shortest(counts: Counts, first: int, last: int) -> float:
    """The shortest decimal that gives one of the steps from `first` to `last`."""
    flagged, cleared = counts.keys[[first - 1, last]].tolist()
    low = flagged if flagged > -_LARGE else min(cleared, 0) * 2 - 1
    high = cleared if cleared < _LARGE else max(flagged, 0) * 2 + 1
    if -_LARGE < low < high < _LARGE:
        fewest = -math.floor(math.log10(high - low)) - 1
        for places in range(fewest, fewest + 4):
            for key in (round(low / 2 + high / 2, places), round(low, places)):
                if flagged <= key < cleared:
                    return float(key * -counts.sign + 0.0)
    return float(flagged * -counts.sign + 0.0)


def _round_unit(size: float) -> float:
    """The greatest of 1, 2 or 5 times a power of ten that is at most `size`."""
    power = 10.0 ** math.floor(math.log10(max(size, 1e-300)))
    return max(lead * power for lead in (0.5, 1, 2, 5) if lead * power <= max(size, 1e-300))
