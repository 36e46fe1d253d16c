"""How a table is held: as its rows, or, when it is too large for that, as counts for each score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import TOP, Keys, SpecError
from rocreport.base.names import quote, suggest
from rocreport.sources.options import SourceOptions
from rocreport.sources.readers.base import Reader
from rocreport.sources.rows import (
    PART,
    SQUARES,
    TALLY,
    WEIGHT,
    Column,
    Readings,
    Rows,
    kinds_slot,
    missing_codes,
    only_numeric,
    slot,
)
from rocreport.stats.arrays import Floats

if TYPE_CHECKING:
    from rocreport.sources.readers.frames import LazyCounter


class NeedsRows(SpecError):
    """The table is held as counts, and these cannot answer."""


class Store(Protocol):
    def rows(self, columns: Sequence[Column]) -> Rows:
        """Rows that have these columns and the label, after `where`, with `count` as their weights."""


def round_scores(values: Floats, decimals: int) -> Floats:
    """Halves go up, by the formula that lazy engines are given too."""
    scale = 10.0**decimals
    with np.errstate(over="ignore"):
        scaled = values * scale
    return np.where(np.abs(scaled) < 2.0**52, np.floor(scaled + 0.5) / scale, values)


@dataclass(frozen=True)
class Plan:
    """What a source's options ask of its rows."""

    name: str
    options: SourceOptions

    def at(self, *keys: str | int) -> Keys:
        return (TOP, "sources", self.name, *keys)

    def _column(self, option: str, *, numeric: bool = False) -> Column | None:
        name = getattr(self.options, option)
        return None if name is None else Column(name, self.at(option), numeric)

    @property
    def label(self) -> Column | None:
        return self._column("label")

    @property
    def count(self) -> Column | None:
        return self._column("count", numeric=True)

    @property
    def weight(self) -> Column | None:
        return self._column("weight", numeric=True)

    @property
    def cluster(self) -> Column | None:
        return self._column("cluster")

    @property
    def strata(self) -> Column | None:
        return self._column("strata")

    @property
    def fold(self) -> Column | None:
        return self._column("fold")

    @property
    def time(self) -> Column | None:
        return self._column("time", numeric=True)

    @property
    def needs_rows(self) -> str | None:
        """An option of the design that counts cannot serve, if there is one."""
        return next((name for name in ("cluster", "strata", "fold", "time") if self._column(name)), None)

    @property
    def where(self) -> dict[Column, Sequence[str]]:
        return {Column(name, self.at("where", name)): values for name, values in self.options.where.items()}

    @property
    def columns(self) -> list[Column]:
        design = self.weight, self.cluster, self.strata, self.fold, self.time
        return [each for each in (self.label, self.count, *design, *self.where) if each]

    def styled(self, rows: Rows) -> Rows:
        options = self.options
        return replace(rows, decimal=options.decimal, missing=options.missing, exact=options.match == "exact")

    def weigh(self, rows: Rows) -> Rows:
        if self.count is None:
            return rows
        counts = rows.whole_counts(self.count)
        sums = [(rows.frame[name] * counts) for name in (TALLY, WEIGHT, SQUARES) if name in rows.frame]
        return replace(rows, frame=rows.frame.with_columns(sums or pl.Series(TALLY, counts))).keep(counts > 0)

    def check_where(self, present: dict[Column, list[str]], origin: str) -> None:
        """A value that no row has is a typo, which would otherwise leave rows out in silence."""
        for column, values in self.where.items():
            for value in values:
                if value not in present[column]:
                    problem = f"{origin} has no row with {quote(value)} in the column {quote(column.name)}"
                    raise SpecError(f"{problem}. {suggest(value, present[column], 'values')}", *column.at)

    def no_rows(self, origin: str) -> SpecError:
        if self.options.where:
            return SpecError(f"No rows of {origin} match all of `where`. Loosen it.", *self.at("where"))
        return self._no_data(origin, "has only counts of 0" if self.count else "has a header but no rows")

    def _no_data(self, origin: str, problem: str) -> SpecError:
        return SpecError(
            f"{origin} {problem}. Give a table with rows.", *self.at(self.options.type or "label")
        )

    def pieces(self, readers: Sequence[Reader], wanted: Sequence[Column], *, stream: bool) -> Iterator[Rows]:
        """The kept rows, a piece at a time. It fails at the end if there were none."""
        present: dict[Column, list[str]] = {column: [] for column in self.where}
        seen = kept = 0
        try:
            for reader in readers:
                for rows in map(self.styled, reader.read([*self.columns, *wanted], in_pieces=stream)):
                    for column, values in self.where.items():
                        present[column] = list(
                            dict.fromkeys(present[column] + rows.categories(column, values).names)
                        )
                    seen += len(rows)
                    rows = self.weigh(rows.keep(rows.matching(self.where)))
                    kept += len(rows)
                    yield rows
        except SpecError as mistake:
            raise mistake.under(*self.at()) from None
        if not seen:
            raise self._no_data(readers[0].origin, "has a header but no rows")
        self.check_where(present, readers[0].origin)
        if not kept:
            raise self.no_rows(readers[0].origin)


def _stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Parts may disagree on a column's type; as text, every value still reads as it would alone."""
    mixed = [name for name in frames[0].columns if len({frame.schema[name] for frame in frames}) > 1]
    return pl.concat(
        [frame.select(frames[0].columns).cast(dict.fromkeys(mixed, pl.String)) for frame in frames]
    )


def _joined(parts: Sequence[Rows], columns: Sequence[Column]) -> Rows:
    """Numbers are converted first, since each part may have a decimal mark of its own."""
    for column in only_numeric(columns).values():
        parts = [part.settle(column, part.readings(column)) for part in parts]
    frames = [part.frame.with_columns(pl.lit(at, pl.Int32).alias(PART)) for at, part in enumerate(parts)]
    origins = [each.origins[0] for each in parts]
    return replace(parts[0], frame=_stack(frames), origins=origins, commas=max(each.commas for each in parts))


class InMemory:
    """All the columns that the jobs declared are read in one pass; another one costs another pass."""

    def __init__(self, plan: Plan, readers: Sequence[Reader], expected: Sequence[Column]) -> None:
        self._plan, self._readers, self._wanted = plan, readers, list(expected)
        self._rows: Rows | None = None
        self._fault: Exception | None = None

    def rows(self, columns: Sequence[Column]) -> Rows:
        if self._fault:  # A large file is not read again for each job, only to fail again.
            raise self._fault
        try:
            return self._load(columns)
        except (SpecError, ExceptionGroup) as fault:
            self._fault = fault if self._rows is None else None
            raise

    def _load(self, columns: Sequence[Column]) -> Rows:
        if self._rows is None or any(slot(each) not in self._rows.frame for each in columns):
            wanted = [
                *self._wanted,
                *(each for each in columns if each.key not in {w.key for w in self._wanted}),
            ]
            pieces = list(self._plan.pieces(self._readers, wanted, stream=False))
            self._rows, self._wanted = pieces[0], wanted
            if len(pieces) > 1:
                self._rows = _joined(pieces, [*self._plan.columns, *wanted])
        return self._rows


class _Counted:
    """Counts by label, group and one score at a time. They cannot say which scores share a row."""

    def __init__(self, plan: Plan, scores: Sequence[Column], expected: Sequence[Column]) -> None:
        self._plan, self._scores = plan, {each.key: each for each in scores}
        others = (
            each for each in (plan.label, *expected) if each and each not in scores and not each.numeric
        )
        self._keys = {each.key: each for each in others}
        self._known: dict[str, Rows] = {}

    def rows(self, columns: Sequence[Column]) -> Rows:
        scores = {each.key for each in columns if each.numeric or each in self._scores.values()}
        if len(scores) > 1 or not scores <= self._scores.keys() or not self._scores:
            problem = (
                f"This needs the rows themselves, but the source {quote(self._plan.name)} is "
                "reduced to counts"
            )
            remedy = "Collect the frame or drop `round`; or use only the `scores`, one at a time."
            raise NeedsRows(f"{problem} for each score. {remedy}", "kind")
        if new := {each.key: each for each in columns if each.key not in {*scores, *self._keys}}:
            self._keys, self._known = self._keys | new, {}
        score = scores.pop() if scores else next(iter(self._scores))
        if score not in self._known:
            self._known |= self._count(self._scores[score])
        return self._known[score]

    def _count(self, score: Column) -> dict[str, Rows]:
        raise NotImplementedError

    def _check_size(self, counts: pl.DataFrame) -> None:
        if counts.height > limits.DISTINCT_COUNTS:
            problem = (
                f"The counts of this source exceed the limit of {limits.DISTINCT_COUNTS:,} distinct rows"
            )
            remedy = "Set `round:` to fewer decimals, and check that `label` and `by` are not id columns."
            raise SpecError(f"{problem}. {remedy}", *self._plan.at("round"))


class Streamed(_Counted):
    """Files, read once and a piece at a time, through the same checks as a table in memory."""

    def __init__(
        self, plan: Plan, readers: Sequence[Reader], scores: Sequence[Column], expected: Sequence[Column]
    ) -> None:
        super().__init__(plan, scores, expected)
        self._readers = readers

    def _count(self, score: Column) -> dict[str, Rows]:
        totals: dict[str, pl.DataFrame] = {}
        for rows in self._plan.pieces(
            self._readers, [*self._keys.values(), *self._scores.values()], stream=True
        ):
            for name, column in self._scores.items():
                counts = self._reduce(rows, column)
                if name in totals:
                    keys = pl.exclude(TALLY, WEIGHT, SQUARES)
                    counts = _stack([totals[name], counts]).group_by(keys, maintain_order=True).sum()
                self._check_size(counts)
                totals[name] = counts
        origin = self._plan.options.file or ""
        settled = {
            name: frozenset([slot(each)] if each.numeric else []) for name, each in self._scores.items()
        }
        return {
            name: self._plan.styled(Rows(counts, [origin], settled=settled[name]))
            for name, counts in totals.items()
        }

    def _reduce(self, rows: Rows, score: Column) -> pl.DataFrame:
        frame = rows.frame
        if score.numeric:
            read = rows.readings(score, as_written=False)
            rounded = round_scores(read.values, self._plan.options.round or 0)
            frame = rows.settle(score, replace(read, values=rounded)).frame
        sums = [(pl.col(TALLY).sum() if TALLY in frame else pl.len()).cast(pl.Int64).alias(TALLY)]
        if self._plan.weight:
            weights, squares = rows.sampling(self._plan.weight)
            frame = frame.with_columns(pl.Series(WEIGHT, weights), pl.Series(SQUARES, squares))
            sums.append(pl.col(WEIGHT, SQUARES).sum())
        keys = dict.fromkeys([*map(slot, [*self._keys.values(), score]), kinds_slot(score)])
        return frame.group_by([name for name in keys if name in frame], maintain_order=True).agg(sums)


class Pushed(_Counted):
    """A lazy frame, counted by its own engine."""

    def __init__(
        self, plan: Plan, counter: "LazyCounter", scores: Sequence[Column], expected: Sequence[Column]
    ) -> None:
        super().__init__(plan, scores, expected)
        self._counter = counter

    def _count(self, score: Column) -> dict[str, Rows]:
        plan, counter = self._plan, self._counter
        present = {
            column: counter.values(column).categories(column, values).names
            for column, values in plan.where.items()
        }
        plan.check_where(present, counter.origin)
        keys = [*self._keys.values(), score, *([plan.count] if plan.count else [])]
        codes = missing_codes([*(plan.options.missing or ()), *score.indeterminate])
        rounded = score if score.numeric else None
        rows, is_rounded = counter.count(keys, plan.where, rounded, plan.options.round, codes, plan.weight)
        self._check_size(rows.frame)
        rows = plan.styled(rows)
        if is_rounded.any():
            # A value that was rounded to a code, such as 99, is no code.
            read = rows.readings(score)
            values = np.where(is_rounded, rows.frame[slot(score)].to_numpy(), read.values)
            kinds = None if read.kinds is None else read.kinds * ~is_rounded
            rows = rows.settle(score, Readings(values, kinds))
        if not len(rows := plan.weigh(rows)):
            raise plan.no_rows(counter.origin)
        return {score.key: rows}
