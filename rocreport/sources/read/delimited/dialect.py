"""Finds a delimited file's dialect from its first lines: its delimiter and its header."""

import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from rocreport.sources.cells.column import Column
from rocreport.sources.options.source import SourceOptions
from rocreport.sources.read.delimited.blocks import OpenQuote, blocks
from rocreport.sources.read.header import NUMBER, check_names, empty_file, filled, find_header, refuse_data

_DELIMITERS = (",", ";", "\t", "|")
_NO_DELIMITER = "\x1f"
# The search for the header reads about this many cells, but at least ten rows.
_CELLS = 100_000


@dataclass(frozen=True)
class Dialect:
    """How a delimited file is laid out. The data start after `skipped` rows, and `body` has their first.

    `rank` counts the wanted columns that the header names. `trailing` says that the rows, unlike the header,
    all end in a delimiter. `first_number` is the first line's row number in a spreadsheet: 0 for a line
    `sep=`, which a spreadsheet hides, and otherwise 1.
    """

    delimiter: str
    header: list[str]
    rank: int
    skipped: int
    first_number: int
    trailing: bool
    body: Sequence[Sequence[str]]

    @property
    def width(self) -> int:
        """The usual number of fields in a row, without the last ones if they are empty in every row."""
        usual = Counter(map(len, self.body)).most_common(1)[0][0] if self.body else 0
        while usual > len(self.header) and not any(filled(row[usual - 1 :]) for row in self.body):
            usual -= 1
        return usual

    def has_few_values(self, at: int) -> bool:
        return 2 * len({row[at] for row in self.body if at < len(row)}) <= len(self.body)


def find_dialect(lines: list[str], wanted: Sequence[Column], options: SourceOptions, origin: str) -> Dialect:
    if not "".join(lines).strip(",;| \t\n"):
        raise empty_file(origin)
    hint = re.fullmatch(r'"?sep=([ !#-~\t])"?\W*', lines[0], re.IGNORECASE)
    widest = max(line.count(mark) for line in lines for mark in _DELIMITERS) + 1
    text = "".join(["\n" if hint else lines[0], *lines[1 : max(10, _CELLS // widest)]])
    names = options.names
    under = partial(_under, text, wanted, names, 0 if hint else 1)
    candidates = [delimiter for delimiter in _DELIMITERS if delimiter in text]
    if given := options.delimiter or (hint and hint[1]):
        dialect = under(given)
    elif names:
        tried = map(under, [_NO_DELIMITER, *reversed(candidates), " "])
        dialect = max(tried, key=lambda dialect: (dialect.width == len(dialect.header), dialect.width))
    else:
        dialect = _best(under, candidates, is_searching=bool(wanted))
    if names is None:
        refuse_data(dialect.header, dialect.body, origin)
    elif dialect.body:
        check_names(names, dialect.width, origin)
    return dialect


def _best(under: Callable[[str], Dialect], candidates: Sequence[str], *, is_searching: bool) -> Dialect:
    """The dialect whose delimiter finds the most wanted columns. `is_searching` says that any are wanted."""
    tried = map(under, candidates or [_NO_DELIMITER])
    best = max(tried, key=lambda dialect: (dialect.rank, _has_names(dialect.header), len(dialect.header)))
    if len(best.header) > 1 and (best.rank or not is_searching):
        return best
    spaced = under(" ")
    is_regular = len(best.header) == 1 and {len(row) for row in spaced.body} == {len(spaced.header)}
    if spaced.rank > best.rank or (is_regular and not best.rank):
        return spaced
    # With one column, a comma in a value can only be part of that value.
    return best if len(best.header) > 1 else under(_NO_DELIMITER)


def _has_names(header: Sequence[str]) -> bool:
    """Decimal commas split a row of data into more cells than the header has, but some are numbers."""
    return len(header) > 1 and not any(map(NUMBER.fullmatch, header))


def _under(
    text: str, wanted: Sequence[Column], names: Sequence[str] | None, first_number: int, delimiter: str
) -> Dialect:
    """The dialect that the text has if it is split at this delimiter."""
    rows, written = [], []
    with suppress(OpenQuote):  # The cell may go on below these lines.
        for block in blocks(io.BytesIO(text.encode()), delimiter):
            rows += block.rows()
            written += block.raw(np.arange(len(block))).to_list()
    header, end, rank = find_header(rows or [[]], wanted, names)
    body = [row for row in rows[end:] if filled(row)]
    if header[:1] == ["#"] and delimiter == " " and all(len(row) < len(header) for row in body):
        header = header[1:]  # NumPy writes its header as a comment.
    # R's write.table leaves the row names' column out of the header, and quotes the names.
    named = all(row.startswith('"') for row in written[end:] if row.strip()) or delimiter == "\t"
    longer = bool(body) and all(len(row) == len(header) + 1 for row in body)
    is_indexed = named and longer and not names and _are_row_names([row[0] for row in body])
    if is_indexed and any(row[-1].strip() for row in body):
        header, longer = ["", *header], False
    return Dialect(delimiter, header, rank, end, first_number, longer, body)


def _are_row_names(cells: Sequence[str]) -> bool:
    """Whether the cells could be R's row names: all different, and text or whole numbers."""
    numbers = filter(NUMBER.fullmatch, cells)
    return len(set(cells)) == len(cells) > 1 and all(map(str.isdecimal, numbers))
