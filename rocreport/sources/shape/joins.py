"""Adds the columns of a second table to a source's rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError, raise_all
from rocreport.base.names import key, quote, suggest
from rocreport.base.notes import Note
from rocreport.sources.cells.column import PART, ROW, Column
from rocreport.sources.cells.rows import Rows, differing, stacked
from rocreport.sources.options.shape import Join
from rocreport.sources.read.base import Reader
from rocreport.sources.read.nested import read_paths, resolves
from rocreport.sources.shape import positions
from rocreport.sources.shape.plan import Plan
from rocreport.stats.arrays import Mask

# `join.age` names the column `age` of the joined table, and not the source's own.
PREFIX = "join."
# Drops the total rows from a table's pieces, given the columns that were read.
WithoutTotals = Callable[[Iterable[Rows], Sequence[Column]], Iterable[Rows]]


def keys_of(rows: Rows, columns: Sequence[Column]) -> pl.Series:
    """Each row's cells in these columns, joined into one key. It is null if any of them is missing."""
    ids = pl.DataFrame([rows.ids(column).alias(str(at)) for at, column in enumerate(columns)])
    return ids.select(pl.concat_str(pl.all(), separator="\x1f")).to_series()


def spell_key(rows: Rows, columns: Sequence[Column], index: int) -> str:
    return quote(", ".join(str(rows.text(column)[index]).strip() for column in columns))


def case_hint(rows: Rows, columns: Sequence[Column], first: int, second: int) -> str:
    """Advice to add to an error, if two rows' keys differ only in letter case."""
    one, other = (spell_key(rows, columns, index) for index in (first, second))
    is_case = one != other and one.lower() == other.lower()
    return f" If {one} and {other} are different ids, add `match: exact`." if is_case else ""


class Joiner:
    """Holds the joined table, and matches the source's rows to it by their keys, piece by piece.

    `_taken` maps each column that it adds to its name in the joined table. `_shared` are the wanted columns
    that both tables have, on which they must agree.
    """

    def __init__(self, plan: Plan, join: Join, readers: Sequence[Reader]) -> None:
        self._plan, self._readers, self.origin = plan, readers, readers[0].origin
        at = plan.at("join", "on")
        self.keys = [Column(name, at) for name in join.pairs]
        self._their_keys = [Column(name, at) for name in join.pairs.values()]
        self._taken: dict[Column, Column] = {}
        self._shared: list[Column] = []
        self._unmatched: list[str] = []
        self.reason = f"without a match in {self.origin}"

    def header(self, wanted: Sequence[Column]) -> list[str]:
        names = self._readers[0].header([*self._their_keys, *wanted])
        return [*names, *(PREFIX + name for name in names)]

    def split_columns(self, reader: Reader, wanted: Sequence[Column], clean: WithoutTotals) -> list[Column]:
        """Reads the wanted columns that only the joined table has, and returns those left for `reader`."""
        here, there = reader.header([*self.keys, *wanted]), self.header(wanted)
        # A column that is also asked for with the prefix is known to differ between the tables.
        settled = {column.key for column in self.keys}
        settled |= {column.key.removeprefix(PREFIX) for column in wanted if column.key.startswith(PREFIX)}
        kept, unknown = [], []
        for column in wanted:
            if resolves(here, column):
                kept.append(column)
                if column.key not in settled and resolves(there, column):
                    self._shared.append(column)
            elif resolves(there, column):
                is_prefixed = column.key.startswith(PREFIX) and PREFIX + column.key not in map(key, there)
                self._taken[column] = replace(column, name=column.name[len(PREFIX) if is_prefixed else 0 :])
            else:
                problem = f"Neither {reader.origin} nor {self.origin} has a column {quote(column.name)}"
                remedy = suggest(column.name, [*here, *there[: len(there) // 2]], "columns")
                unknown.append(SpecError(f"{problem}. {remedy}", *column.at))
        raise_all(unknown)
        for column in self.keys:
            if column.key == "position" and not resolves(here, column):
                problem = f"{reader.origin} has no column {quote(column.name)}"
                raise SpecError(f"{problem}. To match row by row, write `by: position`.", *column.at)
        self._read([*self._their_keys, *self._taken.values(), *self._shared], clean)
        return [*kept, *self.keys]

    def _parts(self, wanted: Sequence[Column]) -> list[Rows]:
        try:
            parts = [rows for reader in self._readers for rows in read_paths(reader, wanted)]
        except SpecError as mistake:
            raise mistake.under(*self._plan.at("join")) from None
        self._notes = [note for part in parts for note in part.notes]
        return list(map(self._plan.styled, parts))

    def _read(self, wanted: Sequence[Column], clean: WithoutTotals) -> None:
        """Reads the joined table, and refuses a repeated key. Total rows have no key, and so drop out."""
        rows = stacked(self._parts(wanted))
        self._rows = rows = rows.keep(keys_of(rows, self._their_keys).is_not_null().to_numpy())
        self._ids = keys_of(rows, self._their_keys)
        self._used = np.zeros(len(rows), bool)
        if (twice := ~self._ids.is_first_distinct()).any():
            second = int(twice.arg_true()[0])
            first = int((self._ids == self._ids[second]).arg_true()[0])
            place, name = rows.place(second, self._their_keys[0]), spell_key(rows, self._their_keys, second)
            problem = f"{place}: the key {name} occurs twice, first in {rows.unit} {rows.numbering()[first]}"
            hint = case_hint(rows, self._their_keys, first, second)
            remedy = f"Keep one row for each key, or add a column to `on`.{hint}"
            raise SpecError(f"{problem}. {remedy}", *self._plan.at("join"))

    def _match_indices(self, rows: Rows) -> pl.Series:
        """For each row, the index of its match in the joined table, or null."""
        keys, indices = keys_of(rows, self.keys), pl.int_range(len(self._ids), eager=True)
        return keys.replace_strict(self._ids, indices, default=None, return_dtype=pl.Int64)

    def match(self, rows: Rows) -> tuple[Rows, Mask]:
        """The rows with the added columns, and which of them found a match."""
        places = self._match_indices(rows)
        matched = places.is_not_null().to_numpy()
        self._used[places.drop_nulls().to_numpy()] = True
        self._unmatched += [spell_key(rows, self.keys, int(at)) for at in np.flatnonzero(~matched)[:1]]
        theirs = replace(self._rows, frame=self._rows.frame.select(pl.all().gather(places)))
        for column in self._shared:
            self._refuse_conflict(rows, theirs, column)
        added: dict[str, pl.Series] = {}
        part = theirs.frame.get_column(PART, default=pl.zeros(len(rows), pl.Int32, eager=True))
        for column, source in self._taken.items():
            name = column.frame_name
            added |= {name: theirs.frame[source.frame_name], ROW + name: theirs.frame[ROW], PART + name: part}
        homes = {column.frame_name: theirs.origins for column in self._taken}
        frame = rows.frame.with_columns(**added)
        return replace(rows, frame=frame, homes=homes, commas=max(rows.commas, theirs.commas)), matched

    def _refuse_conflict(self, rows: Rows, theirs: Rows, column: Column) -> None:
        here, there = rows.ids(column), theirs.ids(column)
        if (wrong := differing(here, there) | (here.is_null() & there.is_not_null())).any():
            problem = f"{rows.place(wrong, column)} differs from the column of that name in {self.origin}"
            if self.keys:
                problem += f", for the key {spell_key(rows, self.keys, int(wrong.arg_true()[0]))}"
            remedy = f"Write `{PREFIX}{column.name}` where you mean that table's column, or rename one."
            raise SpecError(f"{problem}. {remedy}", *column.at)

    def finish(self, left_out: int, origin: str) -> list[Note]:
        """The notes on the join, given the number of rows `left_out`. Refuses a join without any match."""
        unused = np.flatnonzero(~self._used)
        example = spell_key(self._rows, self._their_keys, int(unused[0])) if len(unused) else "none"
        if not self._used.any():
            problem = f"No row of {origin} has a match in {self.origin}"
            remedy = f"One has keys such as {self._unmatched[0]}, and the other {example}. Check `on`."
            raise SpecError(f"{problem}. {remedy}", *self._plan.at("join", "on"))
        sentences, examples = [], []
        if left_out:
            sentences.append(f"Left out {self._plan.unit.count(left_out)} of {origin} {self.reason}.")
            examples.append(f"{self._unmatched[0]} is only in {origin}.")
        if len(unused):
            sentences.append(
                f"{origin} has nothing for {self._plan.unit.count(len(unused))} of {self.origin}."
            )
            examples.append(f"{example} is only in {self.origin}.")
        note = Note("rows-unmatched", " ".join(sentences), " ".join(examples), left_out=left_out)
        return [*self._notes, note] if sentences else self._notes


class PositionJoiner(Joiner):
    """Matches row by row, so it takes the source's table in one piece."""

    def split_columns(self, reader: Reader, wanted: Sequence[Column], clean: WithoutTotals) -> list[Column]:
        self._our_reader, self._wanted = reader, wanted
        self._kept = super().split_columns(reader, wanted, clean) or self._any_column(reader)
        return self._kept

    def _any_column(self, reader: Reader) -> list[Column]:
        """One column to read from a table that has none of the wanted ones, so as to count its rows."""
        names = [name for name in reader.header(self._wanted) if name.strip()]
        return [Column(name, self._plan.at("join")) for name in names[-1:]]

    def _read(self, wanted: Sequence[Column], clean: WithoutTotals) -> None:
        self._theirs = wanted or self._any_column(self._readers[0])
        (self._rows,) = clean(self._parts(self._theirs), self._theirs)
        self._used = np.zeros(len(self._rows), bool)

    def _match_indices(self, rows: Rows) -> pl.Series:
        try:
            positions.require_same_length(rows, self._rows)
            positions.require_same_order(
                (self._our_reader, rows, self._kept), (self._readers[0], self._rows, self._theirs)
            )
        except SpecError as mistake:
            raise mistake.under(*self._plan.at("join", "by")) from None
        return pl.int_range(len(rows), eager=True)
