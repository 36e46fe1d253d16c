"""Finds the header among the first rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, plural, quote
from rocreport.base.patterns import fitting
from rocreport.base.terms import spell_option
from rocreport.sources.cells.column import Column

# So many rows are searched for the header.
HEAD = 200
NUMBER = re.compile(r" *[-+]?[0-9.,]*[0-9](e[-+]?[0-9]+)? *", re.IGNORECASE)

Cells = Sequence[str]
_key = lru_cache(maxsize=20_000)(key)


class Header(NamedTuple):
    """The columns' names, the index of the first row after them, and how many wanted columns they name."""

    names: list[str]
    end: int
    rank: int


def _rank(cells: Cells, wanted: Sequence[Column]) -> int:
    """How many of the wanted columns a row names. A pattern counts once."""
    keys = {column.key for column in wanted}
    if not any(map(NUMBER.fullmatch, keys)):
        # Most cells of a wide table are numbers, and finding their keys is slow.
        cells = [cell for cell in set(cells) if cell.strip("0123456789.-")]
    named = {_key(cell) for cell in cells if len(cell) < 1000}
    patterns = (name for name in keys - named if name.count("*") == 1)
    return len(keys & named) + sum(bool(fitting(pattern, named)) for pattern in patterns)


def filled(cells: Cells) -> int:
    return sum(map(bool, map(str.strip, cells)))


def find_header(rows: Sequence[Cells], wanted: Sequence[Column], names: Cells | None = None) -> Header:
    """The first row with the most wanted names. Of equals, one as wide as the data beats a title."""
    if names:
        start = next((at for at, row in enumerate(rows) if filled(row) and row[0][:1] != "#"), 0)
        is_repeated = [_key(cell) for cell in rows[start] if cell.strip()] == list(map(key, names))
        return Header(list(names), start + is_repeated, _rank(names, wanted))
    most = len({column.key for column in wanted})
    widths = [filled(row) for row in rows]
    usual = max(Counter(filter(None, widths)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    best, at = (-1, False), 0
    for index, row in enumerate(rows):
        # One short of the data is enough, since an index column has no name.
        merit = _rank(row, wanted), widths[index] >= max(min(2, usual), usual - 1)
        if merit > best:
            best, at = merit, index
        if best == (most, True):
            break
    return _of_two_rows(rows, at, best[0], wanted) or Header(list(rows[at]), at + 1, best[0])


def _of_two_rows(rows: Sequence[Cells], at: int, rank: int, wanted: Sequence[Column]) -> Header | None:
    """A header of two rows, whose upper cells span columns, if it names more than the row `at` alone."""
    keys = {column.key for column in wanted}
    for lower in (at + 1, at):
        if 0 < lower < len(rows) and not any(NUMBER.fullmatch(cell) for cell in rows[lower]):
            names, span = [], ""
            for below, above in zip(rows[lower], chain(rows[lower - 1], repeat("")), strict=False):
                span = above.strip() or span
                is_spanned = below and _key(f"{span} {below}") in keys
                names.append(f"{span} {below}" if is_spanned else below or above.strip())
            # Cells that are merged downwards repeat their names in the lower row.
            is_repeat = lower > at and 0 < rank == _rank(rows[lower], wanted)
            if _rank(names, wanted) > rank or is_repeat:
                return Header(names, lower + 1, _rank(names, wanted))
    return None


def empty_file(origin: str) -> SpecError:
    return SpecError(f"{origin} is empty: it has no header and no rows. Save the table again.", "file")


def check_names(names: Cells, width: int, origin: str) -> None:
    if len(names) != width:
        problem = f"`names` has {plural(len(names), 'name')}, but {origin} has {plural(width, 'column')}"
        raise SpecError(f"{problem}. Give every column a name, in order.", "names")


def refuse_data(header: Cells, body: Sequence[Cells], origin: str) -> None:
    """Refuses a header that is in fact the first row of data."""
    body = [row for row in body[:50] if len(row) >= len(header) and filled(row)]
    cells = [(cell.strip(), at) for at, cell in enumerate(header) if cell.strip()]
    numbers = [cell for cell, _ in cells if NUMBER.fullmatch(cell)]
    # pandas and NumPy number their columns.
    if not (body and numbers) or (len(numbers) > 1 and numbers == list(map(str, range(len(numbers))))):
        return
    recurs = names_classes = False
    for cell, at in cells:
        below = [row[at].strip() for row in body]
        is_number = bool(NUMBER.fullmatch(cell))
        if not is_number and 2 * sum(map(bool, map(NUMBER.fullmatch, below))) > len(below):
            return
        recurs |= cell in below and cells != [("0", at)]
        names_classes |= not is_number and cell not in below and 2 * len(set(below)) <= len(below)
    if not names_classes and (recurs or not all(map(str.isdecimal, numbers))):
        shown = listing((quote(cell) for cell, _ in cells), most=4)
        example = spell_option("names", ["id", "label", "score"])
        remedy = f"Name its columns in order, as in {example}, or add a header row."
        raise SpecError(f"{origin} seems to have no header: its first row holds {shown}. {remedy}", "file")
