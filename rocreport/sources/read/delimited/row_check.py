"""Checks that the rows of a delimited file fit its header: their widths, and their quotes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import plural
from rocreport.base.notes import Note
from rocreport.sources.read.delimited.blocks import RowBlock
from rocreport.sources.read.delimited.dialect import Dialect
from rocreport.sources.read.header import NUMBER
from rocreport.stats.arrays import Ints

OPEN_QUOTE = 'has a quote that is not closed. Close the quote, and double any " inside it.'
_STRAY_QUOTE = (
    "has a stray quote, which joins the rows after it into one cell. Remove it, or put the cell in quotes "
    'and double the " inside.'
)


def ragged(widths: Sequence[tuple[int, int, int]], origin: str) -> list[Note]:
    """`widths` has the number of a row, its number of fields, and how many rows of its block have so many."""
    counts: Counter[int] = Counter()
    for _, fields, count in widths:
        counts[fields] += count
    if len(counts) < 2:
        return []
    usual = max(counts, key=lambda fields: (counts[fields], fields))
    first, fields, _ = min(width for width in widths if width[1] != usual)
    problem = f"Most lines of {origin} have {plural(usual, 'field')}, but another has {fields}"
    more = f", and {others:,} more differ" if (others := counts.total() - counts[usual] - 1) else ""
    advice = "Cells were taken from the left, so check that none is left out or split by a delimiter."
    return [Note("ragged-rows", f"{problem}{more}.", f"See row {first}. {advice}")]


@dataclass(frozen=True)
class RowCheck:
    """`used` has the positions of the columns that are read, and `numeric` those that hold numbers."""

    dialect: Dialect
    used: Sequence[int]
    numeric: Sequence[int]
    origin: str

    @cached_property
    def _named(self) -> int:
        """The number of columns up to the last that has a name."""
        return max((at for at, name in enumerate(self.dialect.header) if name.strip()), default=0) + 1

    def refusal(self, row: int, problem: str) -> SpecError:
        """`row` is an index among the file's rows."""
        return SpecError(f"{self.origin}, row {row + self.dialect.first_number} {problem}", "file")

    def check(self, block: RowBlock, rows: Ints) -> None:
        """Refuse the first of these rows that does not fit the header."""
        faults = [(row, OPEN_QUOTE) for row in _among(block.misquoted(), rows)[:1]]
        for row in self._too_long(block, rows)[:1]:
            problem = f"has {block.widths[row]} fields, but the header names {self._named}"
            remedy = "Put quotes around a value that holds the delimiter, such as a decimal comma."
            faults.append((row, f"{problem}: column {self._named + 1} has no name. {remedy}"))
        faults += [(row, _STRAY_QUOTE) for row in self._joined(block, rows)[:1]]
        if faults:
            row, problem = min(faults, key=lambda fault: fault[0])
            raise self.refusal(block.start + int(row), problem)

    def _too_long(self, block: RowBlock, rows: Ints) -> Ints:
        """The rows with a value beyond the header, or with a number such as 0,2 split at its comma."""
        width, last = len(self.dialect.header), max(self.used, default=0)
        if not len(unnamed := rows[block.widths[rows] > self._named]):
            return unnamed
        longer = unnamed[block.widths[unnamed] > width]
        beyond = block.raw(longer, width).str.strip_chars(f'{block.delimiter} \t\xa0"')
        faulty = [longer[(beyond != "").to_numpy()]]
        if block.delimiter == ",":
            # A split in every row would leave the last column empty, so a used last column shows that
            # the rows only end in a delimiter.
            suspects = self.numeric if last < self._named - 1 else ()
            starts = suspects if self.dialect.trailing else range(last + 1)
            faulty.append(_split_numbers(block, unnamed, [self._named - 1]))
            faulty.append(_split_numbers(block, longer, starts))
        return np.sort(np.concatenate(faulty))

    def _joined(self, block: RowBlock, rows: Ints) -> Ints:
        """The rows in which a quoted cell spans two lines that each look like a whole row."""
        if not self.numeric or not len(rows := _among(block.multiline(), rows)):
            return rows[:0]
        lines = block.raw(rows).str.replace_all('"', "", literal=True).str.split("\n")
        cells = pl.col("line").str.split(block.delimiter)
        is_number = (cells.list.get(at).str.contains(f"(?i)^{NUMBER.pattern}$") for at in self.numeric)
        every = pl.DataFrame({"row": rows, "line": lines}).explode("line")
        whole = every.filter(cells.list.len() == len(self.dialect.header)).filter(is_number)
        return whole.filter(pl.col("row").is_duplicated())["row"].to_numpy()


def _among(suspects: Ints, rows: Ints) -> Ints:
    return suspects[np.isin(suspects, rows)] if len(suspects) else suspects


def _split_numbers(block: RowBlock, rows: Ints, starts: Sequence[int]) -> Ints:
    """The rows with whole numbers both in one of the columns `starts` and in the next."""
    rows, at = rows.repeat(len(starts)), np.tile(np.array(starts, np.int64), len(rows))
    whole, decimals = block.cells(rows, at), block.cells(rows, at + 1)
    return rows.compress((whole.str.contains(r"^ *-?\d+$") & decimals.str.contains(r"^ *\d+$")).to_numpy())
