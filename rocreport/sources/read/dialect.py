"""Finds a delimited file's dialect from its first lines: its delimiter and its header."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.sources.cells.column import Column
from rocreport.sources.read.blocks import OpenQuote, blocks
from rocreport.sources.read.header import (
    NUMBER,
    check_names,
    filled,
    find_header,
    header_rank,
    refuse_data,
)

_DELIMITERS = (",", ";", "\t", "|")
_NO_DELIMITER = "\x1f"
# Of a wide table, only about so many cells are searched for the header, but ten rows at least.
_CELLS = 100_000


@dataclass(frozen=True)
class Dialect:
    """The table's rows come after `skipped` others, and `body` has the first of them.

    `trailing` says that the rows, unlike the header, all end in a delimiter. `first_number` is the number
    of the file's first line in a spreadsheet, which hides a `sep=` line.
    """

    delimiter: str
    header: list[str]
    skipped: int
    first_number: int
    trailing: bool
    body: Sequence[Sequence[str]]

    @property
    def width(self) -> int:
        """The usual number of fields in a row, without those that are empty in all."""
        usual = Counter(map(len, self.body)).most_common(1)[0][0] if self.body else 0
        while usual > len(self.header) and not any(filled(row[usual - 1 :]) for row in self.body):
            usual -= 1
        return usual

    def has_few_values(self, at: int) -> bool:
        return 2 * len({row[at] for row in self.body if at < len(row)}) <= len(self.body)


def find_dialect(
    lines: list[str],
    wanted: Sequence[Column],
    names: Sequence[str] | None,
    delimiter: str | None,
    origin: str,
) -> Dialect:
    """`names` and `delimiter` are those that the spec gives, if any."""
    if not "".join(lines).strip(",;| \t\n"):
        raise SpecError(f"{origin} is empty: it has no header and no rows. Save the table again.", "file")
    hint = re.fullmatch(r'"?sep=([ !#-~\t])"?\W*', lines[0], re.IGNORECASE)
    widest = max(line.count(mark) for line in lines for mark in _DELIMITERS) + 1
    text = "".join(["\n" if hint else lines[0], *lines[1 : max(10, _CELLS // widest)]])
    head = _Head(text, wanted, names, first_number=0 if hint else 1)
    given = delimiter or (hint and hint[1])
    dialect = head.under(given) if given else head.best()
    if names is None:
        refuse_data(dialect.header, dialect.body, origin)
    elif dialect.body:
        check_names(names, dialect.width, origin)
    return dialect


@dataclass(frozen=True)
class _Head:
    """A file's first lines, and the columns to look for in them."""

    text: str
    wanted: Sequence[Column]
    names: Sequence[str] | None
    first_number: int

    def best(self) -> Dialect:
        """The dialect under the delimiter that finds the most of the wanted names, or fits `names`."""
        tried = [self.under(delimiter) for delimiter in _DELIMITERS if delimiter in self.text]
        # With one column, a comma in a value can only be part of that value.
        single = self.under(_NO_DELIMITER)
        if self.names:
            tried = [single, *tried[::-1], self.under(" ")]
            return max(tried, key=lambda dialect: (dialect.width == len(dialect.header), dialect.width))
        best = max(tried or [single], key=lambda dialect: (self._rank(dialect), len(dialect.header)))
        rank = self._rank(best)
        if len(best.header) > 1 and (rank or not self.wanted):
            return best
        spaced = self.under(" ")
        is_regular = len(best.header) == 1 and {len(row) for row in spaced.body} == {len(spaced.header)}
        if self._rank(spaced) > rank or (is_regular and not rank):
            return spaced
        return best if len(best.header) > 1 else single

    def _rank(self, dialect: Dialect) -> int:
        return header_rank(dialect.header, self.wanted)

    def under(self, delimiter: str) -> Dialect:
        rows, written = [], []
        with suppress(OpenQuote):  # The cell may go on below these lines.
            for block in blocks(io.BytesIO(self.text.encode()), delimiter):
                rows += block.rows()
                written += block.raw(np.arange(len(block))).to_list()
        top = find_header(rows or [[]], self.wanted, self.names)
        header, body = top.names, [row for row in rows[top.end :] if filled(row)]
        if header[:1] == ["#"] and delimiter == " " and all(len(row) < len(header) for row in body):
            header = header[1:]  # NumPy writes its header as a comment.
        # R's write.table leaves the row names' column out of the header, and quotes the names.
        named = all(row.startswith('"') for row in written[top.end :] if row.strip()) or delimiter == "\t"
        longer = bool(body) and all(len(row) == len(header) + 1 for row in body)
        is_indexed = named and longer and not self.names and _are_row_names([row[0] for row in body])
        if is_indexed and any(row[-1].strip() for row in body):
            header, longer = ["", *header], False
        return Dialect(delimiter, header, top.end, self.first_number, longer, body)


def _are_row_names(cells: Sequence[str]) -> bool:
    """Whether the cells could be R's row names: all different, and text or whole numbers."""
    numbers = filter(NUMBER.fullmatch, cells)
    return len(set(cells)) == len(cells) > 1 and all(map(str.isdecimal, numbers))
