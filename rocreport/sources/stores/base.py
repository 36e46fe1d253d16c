"""How a table is held, and the usual way: all of its used columns, in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote
from rocreport.sources.cells.column import TALLY, Column, only_numeric
from rocreport.sources.cells.rows import Rows, stacked
from rocreport.sources.read.nested import paths, split_path
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.read_log import ReadLog
from rocreport.sources.shape.scan import Inputs, Scan
from rocreport.stats.arrays import Floats

# The most cases that rows with a `count` may stand for, if each case must get a random fold.
MOST_DEALT = 5_000_000


class NeedsRows(SpecError):
    """The table is held as counts, and these cannot answer."""


class Store(ABC):
    """`expected` has the columns that jobs declared. `log` says what became of the rows read last."""

    def __init__(self, plan: Plan, inputs: Inputs, expected: Sequence[Column]) -> None:
        self._plan, self.inputs, self.log = plan, inputs, ReadLog(plan.ids)
        self._was_read = False
        rated = {score.column.key for score in plan.scores if score.levels}
        others = [column for column in expected if not (column.numeric and column.key in rated)]
        self._derived = {score.column.key: score for score in plan.scores if score.inputs}
        fitted_on = [given.column for score in plan.scores for given in score.inputs]
        self._predicted = [score.predicted for score in plan.scores if score.predicted]
        wanted = [*(score.column for score in plan.scores), *self._predicted, *fitted_on, *others]
        self._wanted = [column for column in wanted if column.key not in self._derived]
        for column in (column for column in plan.columns if column.key in self._derived):
            problem = f"{quote(column.name)} is a derived score, which is only fitted after this is read"
            raise SpecError(f"{problem}. Give a column of the table, or rename the score.", *column.at)
        self._fault: Exception | None = None

    @abstractmethod
    def rows(self, columns: Sequence[Column]) -> Rows:
        """Rows that have these columns and the label, after `where`, with `count` as their weights."""

    @abstractmethod
    def has_read(self, score: Column) -> bool:
        """Whether the rows of a score are at hand, without another pass."""

    @abstractmethod
    def header(self, stem: str) -> list[str]:
        """The names that a spec may give columns by, with the paths into the column that `stem` starts at."""

    @contextmanager
    def _scanning(self, wanted: Sequence[Column]) -> Iterator[Scan]:
        """If the first pass fails, a large file is not read again for each job, only to fail again."""
        if self._fault:
            raise self._fault
        try:
            yield (scan := Scan(self._plan, self.inputs, wanted))
        except (SpecError, ExceptionGroup) as fault:
            self._fault = None if self._was_read else fault
            raise
        self.log, self._was_read = scan.log, True


def round_scores(values: Floats, decimals: int) -> Floats:
    """Halves go up, by the formula that lazy engines are given too."""
    scale = 10.0**decimals
    with np.errstate(over="ignore"):
        scaled = values * scale
    return np.where(np.abs(scaled) < 2.0**52, np.floor(scaled + 0.5) / scale, values)


class InMemory(Store):
    """All the columns that the jobs declared are read in one pass; another one costs another pass."""

    _rows: Rows | None = None

    def rows(self, columns: Sequence[Column]) -> Rows:
        if self._rows is None or not all(map(self.has_read, columns)):
            known = {*(column.key for column in self._wanted), *self._derived}
            wanted = [*self._wanted, *(column for column in columns if column.key not in known)]
            with self._scanning(wanted) as scan:
                rows = stacked(self._converted(list(scan.pieces(stream=False)), wanted))
                self._rows = self._for_fitting(rows, scan) if self._derived else rows
            self._wanted = wanted
        return self._rows

    def has_read(self, score: Column) -> bool:
        return self._rows is not None and (score.frame_name in self._rows.frame or score.key in self._derived)

    def with_own_rows(self, columns: Sequence[Column]) -> "InMemory":
        """A copy of the store with these columns, whose rows have an empty cache."""
        rows, store = self.rows(columns), copy(self)
        store._rows = replace(rows)
        return store

    def _for_fitting(self, rows: Rows, scan: Scan) -> Rows:
        """Refuses a derived score named like a column. Expands `count` to single cases for random folds."""
        for score in filter(None, map(self._derived.get, map(key, scan.header()))):
            problem = f"{self.inputs.name} already has a column {quote(score.name)}"
            raise SpecError(f"{problem}. Give the derived score another name.", *score.at)
        plan, counts = self._plan, rows.weights
        is_dealt = not (plan.folds or plan.cluster or all(own.use.fit_on for own in self._derived.values()))
        if counts is None or not is_dealt:
            return rows
        if (size := rows.size()) > MOST_DEALT:
            problem = f"Random folds take at most {MOST_DEALT:,} cases, but the counts add up to {size:,}"
            raise SpecError(f"{problem}. Give `fold`, or `fit_on` for each derived score.", *plan.at("count"))
        return replace(rows, frame=rows.frame.drop(TALLY)[np.repeat(np.arange(len(rows)), counts)])

    def header(self, stem: str) -> list[str]:
        names = Scan(self._plan, self.inputs, self._wanted).header()
        if path := split_path(names, Column(f"{stem}0]" if stem.endswith("[") else f"{stem}x", ())):
            names += paths(self.rows([path[0]]), path[0], limits.LABELS)
        return names

    def _converted(self, parts: list[Rows], wanted: Sequence[Column]) -> list[Rows]:
        """The parts with their numeric columns already parsed."""
        for column in only_numeric([*wanted, *self._plan.columns]).values():
            if len(parts) > 1:  # Each part may have a decimal mark of its own.
                parts = [part.settle(column, part.readings(column)) for part in parts]
            elif parts[0].frame[column.frame_name].dtype in (pl.String, pl.Float64):
                # This only frees the text or the blocks. A column that no job uses may be unusable.
                with suppress(SpecError):
                    parts = [parts[0].settle(column, parts[0].readings(column))]
        return parts
