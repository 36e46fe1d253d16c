"""One grid of cut-offs for each score of a report, with the cut-offs that its jobs ask for."""

from collections.abc import Callable, Iterable, Sequence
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
from rocreport.sources.study.grouping import By
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Amounts, Floats, Ints
from rocreport.stats.cases import Cases
from rocreport.stats.grid import Grid


@dataclass(frozen=True)
class GridRequest:
    """Cut-offs of a score that a job needs on the grid. `as_risks`, they are risks whatever its scale.

    At `stated` ones, the job gives exact counts: for all rows, and for the groups of any `by`. The others,
    such as the edges of bins, are taken where there is room.
    """

    table: Dataset
    score: Score
    cutoffs: Iterable[float | None]
    stated: bool = True
    by: By | None = None
    as_risks: bool = False

    @cached_property
    def cases(self) -> Cases:
        return scored_cases(self.table, self.score)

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
    """One grid for each score of a report. `requests` gives those of all its jobs.

    `groupings` has each `by` that a score was shown by so far, with the steps at which all its groups were.
    """

    min_rows: int
    requests: Callable[[], Sequence[GridRequest]]
    made: dict[tuple[str, str], Grid] = field(default_factory=dict)
    groupings: dict[Grid, list[tuple[By, Ints]]] = field(default_factory=dict)

    def of(self, table: Dataset, score: Score) -> Grid:
        if (name := (table.name, key(score.name))) not in self.made:
            self.made[name] = self._make(table, score)
        return self.made[name]

    def _make(self, table: Dataset, score: Score) -> Grid:
        cases, requests = scored_cases(table, score), self.asked(table, score)
        stated = [step for own in requests if own.stated for step in own.steps]
        earlier = (grid.steps.tolist() for grid in self.made.values() if _are_twins(grid.cases, cases))
        wishes = sorted((list(own.steps) for own in requests if not own.stated), key=len)
        grid = Grid.of(cases, self.min_rows, stated, list(chain(*earlier, *wishes)))
        mine = [own for own in requests if (own.table.name, own.score) == (table.name, score)]
        spelt = {step: cut for own in mine[::-1] for step, cut in own.steps.items() if cut is not None}
        return replace(grid, spelt=spelt)

    def asked(self, table: Dataset, score: Score) -> list[GridRequest]:
        cases = scored_cases(table, score)
        return [own for own in self.requests() if _are_twins(own.cases, cases)]


def scored_cases(table: Dataset, score: Score) -> Cases:
    """A column of a table without two classes counts as a score whose rows are all negative."""
    with suppress(SpecError):
        replace(table, within=()).binary(score)
        return cases_of(table.binary(score))
    rows, index = table.rows(score)
    values: Floats = table.columns.values(rows, score)
    index = np.arange(len(rows))[index][np.isfinite(values[index])]
    return Cases.of(values[index], np.zeros(len(index), bool), sampling.sample_of(table.columns, rows, index))


def _are_twins(first: Cases, second: Cases) -> bool:
    """Whether two scores put the same rows in the same order, and so must share their cut-offs.

    A risk and its logit do, and so does one column in two sources that read the same file.
    """
    a, b = first.counts, second.counts
    if a is b or len(a.keys) != len(b.keys) or first.size != second.size:
        return a is b
    return _are_equal(a.keys, b.keys) or (_are_equal(a.tp, b.tp) and _are_equal(a.fp, b.fp))


def _are_equal(first: Amounts, second: Amounts) -> bool:
    """Most pairs differ in a sample already, which saves a pass over millions of scores for each."""
    some = slice(None, None, len(first) // 100 + 1)
    return np.array_equal(first[some], second[some]) and np.array_equal(first, second)
