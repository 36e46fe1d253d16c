"""Delimited text as blocks of whole rows, in which the borders of every cell are known.

Quotes follow the rule of spreadsheets and Python's csv module: only one that starts a cell opens it.
Polars' own parser lets the quote in `5" disk` open one too, and cannot tell a short row from empty cells.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocreport.stats.arrays import Ints, Mask

# Smaller blocks spend their time in calls, and larger ones in asking the system for memory.
BLOCK_BYTES = 1 << 20
_QUOTE, _NEWLINE, _SPACE, _ZERO = b'"\n 0'


class RowBlock:
    """Rows of UTF-8 that each end in a newline. `start` is the index of the first among the file's rows.

    `quotes` has the positions at which quoted cells open and close, in turn, and `widths` each row's cells.
    """

    def __init__(self, text: bytes, delimiter: str, quotes: Ints, start: int) -> None:
        self.text, self.delimiter, self.quotes, self.start = text, delimiter, quotes, start
        self._codes = np.frombuffer(text, np.uint8)
        borders = np.flatnonzero(_is_border(self._codes, delimiter))
        if len(quotes):
            borders = borders[np.searchsorted(quotes, borders) % 2 == 0]
        # The position before the first cell, and that after each.
        self._borders: Ints = np.concatenate([[-1], borders])
        # The index of each row's first cell, and then the number of cells.
        self._firsts = np.flatnonzero(self._codes[self._borders] == _NEWLINE)
        self.widths = np.diff(self._firsts)

    def __len__(self) -> int:
        return len(self.widths)

    def _slices(self, starts: Ints, ends: Ints) -> pl.Series:
        bounds = pl.DataFrame({"start": starts, "length": ends - starts})
        cells = pl.lit(self.text).bin.slice(pl.col("start"), pl.col("length"))
        return bounds.select(cells).to_series().cast(pl.String) if len(starts) else pl.Series(dtype=pl.String)

    def cells(self, rows: Ints, at: Ints | int) -> pl.Series:
        """The text in column `at` of these rows, without its quotes. It is empty where a row is too short."""
        index = np.minimum(self._firsts[rows] + at, len(self._borders) - 2)
        ends = self._borders[index + 1]
        starts = np.where(at < self.widths[rows], self._borders[index] + 1, ends)
        if b'"' not in self.text:
            return self._slices(starts, ends)
        first = _unpadded(self._codes, starts, 1, self.delimiter)
        last = _unpadded(self._codes, ends - 1, -1, self.delimiter)
        quoted = (self._codes[first] == _QUOTE) & (self._codes[last] == _QUOTE) & (first < last)
        cells = self._slices(np.where(quoted, first + 1, starts), np.where(quoted, last, ends))
        return cells.str.replace_all('""', '"', literal=True).zip_with(pl.Series(quoted), cells)

    def columns(self, rows: Ints, places: Sequence[int]) -> list[pl.Series]:
        """As `cells`, for several columns."""
        width, last = int(self.widths[0]), max(places, default=0)
        is_plain = b'"' not in self.text and width > max(1, last) and (self.widths == width).all()
        if is_plain and places and len(rows) == len(self):
            # Polars' parser is safe on such rows, and takes a third of the time.
            header = self.delimiter.join(map(str, range(width))).encode() + b"\n"
            options: dict[str, Any] = {
                "infer_schema": False,
                "empty_string_is_null": False,
                "quote_char": None,
            }
            frame = pl.read_csv(
                header + self.text, separator=self.delimiter, columns=sorted({*places}), **options
            )
            return [frame[str(at)] for at in places]
        # All at once, since a block of a wide table has few rows, and each call has a fixed cost.
        cells = self.cells(np.tile(rows, len(places)), np.array(places, np.int64).repeat(len(rows)))
        return [cells.slice(at * len(rows), len(rows)) for at in range(len(places))]

    def starts_with_number(self, rows: Ints) -> Mask:
        """Whether each of these rows has a digit at both ends of its first cell."""
        firsts = self._firsts[rows]
        first, last = self._codes[self._borders[firsts] + 1], self._codes[self._borders[firsts + 1] - 1]
        return np.asarray((first - _ZERO < 10) & (last - _ZERO < 10))

    def raw(self, rows: Ints, at: int = 0) -> pl.Series:
        """These rows as they are written, from column `at` on."""
        return self._slices(self._borders[self._firsts[rows] + at] + 1, self._borders[self._firsts[rows + 1]])

    def rows(self) -> list[list[str]]:
        """Every cell, row by row."""
        rows = np.arange(len(self)).repeat(self.widths)
        cells = self.cells(rows, np.arange(len(rows)) - self._firsts[rows]).str.strip_chars(" ").to_list()
        return [cells[first:last] for first, last in pairwise(self._firsts.tolist())]

    def _rows_at(self, positions: Ints) -> Ints:
        cells = np.searchsorted(self._borders, positions) - 1
        return np.unique(np.searchsorted(self._firsts, cells, side="right") - 1)

    def misquoted(self) -> Ints:
        """The rows in which a cell goes on after its closing quote."""
        after = _unpadded(self._codes, self.quotes[1::2] + 1, 1, self.delimiter)
        return self._rows_at(after[~_is_border(self._codes[after], self.delimiter)])

    def multiline(self) -> Ints:
        """The rows in which a quoted cell has a line break."""
        newlines = np.flatnonzero(self._codes == _NEWLINE) if len(self.quotes) else self.quotes
        return self._rows_at(newlines[np.searchsorted(self.quotes, newlines) % 2 == 1])


class OpenQuote(Exception):
    """The file ends inside a quoted cell, in the row of this index."""

    def __init__(self, row: int) -> None:
        self.row = row


def blocks(stream: BinaryIO, delimiter: str) -> Iterator[RowBlock]:
    """A file's rows, whatever its line ends. Raises UnicodeError where it is not UTF-8."""
    start, rest = 0, b""
    # Reading as much again as is left over keeps the time linear when a quote stays open.
    while lines := stream.read(max(BLOCK_BYTES, len(rest))) + stream.readline():
        lines.decode()
        text = rest + _plain_lines(lines, delimiter)
        quotes, end = _quotes(text, delimiter), len(text)
        while (before := int(np.searchsorted(quotes, end))) % 2:
            end = text.rfind(b"\n", 0, quotes[before - 1]) + 1
        rest = text[end:]
        if end:
            block = RowBlock(text[:end], delimiter, quotes[:before], start)
            start += len(block)
            yield block
    if rest:
        raise OpenQuote(start)


def _plain_lines(lines: bytes, delimiter: str) -> bytes:
    """Each line ends in a newline alone, and cells that blanks divide have one space between them."""
    if b"\r" in lines:
        lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if delimiter == " ":
        return b"".join(b" ".join(line.split()) + b"\n" for line in lines.splitlines())
    return lines if lines.endswith(b"\n") else lines + b"\n"


def _quotes(text: bytes, delimiter: str) -> Ints:
    """Where quoted cells open and close, in turn."""
    if b'"' not in text:
        return np.arange(0)
    codes = np.frombuffer(text, np.uint8)
    starts, ends = np.flatnonzero(np.diff(codes == _QUOTE, prepend=False)).reshape(-1, 2).T
    # Quotes in pairs stand for themselves, or for an empty cell, so only runs of an odd number matter.
    is_odd = (ends - starts) % 2 == 1
    starts, ends = starts[is_odd], ends[is_odd]
    # Any such run closes an open cell. Otherwise, only one that follows a border opens a cell.
    may_open = _is_border(codes[_unpadded(codes, starts - 1, -1, delimiter)], delimiter)
    index = np.arange(len(starts))
    opens = (index - np.maximum.accumulate(np.where(may_open, -1, index))) % 2 == 1
    return np.asarray(ends[np.diff(opens, prepend=False)] - 1)


def _is_border(codes: NDArray[np.uint8], delimiter: str) -> Mask:
    return np.asarray((codes == _NEWLINE) | (codes == ord(delimiter)))


def _unpadded(codes: NDArray[np.uint8], positions: Ints, step: int, delimiter: str) -> Ints:
    """The positions, moved by steps past any spaces that only align the cells."""
    positions = positions.copy()
    padded = np.flatnonzero((codes[positions] == _SPACE) & (delimiter != " "))
    while len(padded):
        positions[padded] += step
        padded = padded[codes[positions[padded]] == _SPACE]
    return positions
