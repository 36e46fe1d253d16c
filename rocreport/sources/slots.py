"""The columns that a spec asks for: where they stand in a file, and under what names a frame holds them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from rocreport.base.errors import Keys, SpecError, raise_all
from rocreport.base.names import key, quote, suggest

# No column's key has a capital letter, so these cannot collide with one.
ROW, PART, TALLY = "ROW", "PART", "TALLY"
# In a table of counts: the sum of the cases' sampling weights, and of their squares.
WEIGHT, SQUARES = "WEIGHT", "SQUARES"
# From a reader that sees all cells: each row's first text, where a word such as Total would be.
CAPTION = "CAPTION"


@dataclass(frozen=True)
class Column:
    """A column that the spec asks for, and where it does so. The last fields are a score's options."""

    name: str
    at: Keys
    numeric: bool = False
    in_percent: bool = False
    limits: bool = False
    indeterminate: tuple[str, ...] = ()

    @cached_property
    def key(self) -> str:
        return key(self.name)


def slot(column: Column) -> str:
    """The column's name in a frame: safe from Polars' reading of `*` and `^...$` as patterns."""
    return f"_{column.key}"


def kinds_slot(column: Column) -> str:
    return f"KINDS{slot(column)}"


def mixed_cells(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column whose cells each have a text and, where the file stores one, a number."""
    cells = pl.DataFrame({"TEXT": text, "NUMBER": numbers.cast(pl.Float64)}).to_struct(text.name)
    return cells.zip_with(text.is_not_null(), cells.clear(len(cells)))


def is_mixed(series: pl.Series) -> bool:
    return series.dtype == pl.Struct and series.struct.fields == ["TEXT", "NUMBER"]


def only_numeric(columns: Sequence[Column]) -> dict[str, Column]:
    """By slot, the columns that nothing also reads as text."""
    texts = {each.key for each in columns if not each.numeric}
    # The first to ask for a column wins, since a score, which comes first, says how to read it.
    return {slot(each): each for each in reversed(columns) if each.key not in texts}


def locate(header: Sequence[str], wanted: Iterable[Column], origin: str) -> dict[str, int]:
    """The position of each wanted column, by slot."""
    by_key: dict[str, list[int]] = {}
    for index, name in enumerate(header):
        by_key.setdefault(key(name), []).append(index)
    found, mistakes = {}, []
    for column in wanted:
        places = by_key.get(column.key, [])
        if len(places) == 1:
            found[slot(column)] = places[0]
        elif places:
            where = " and ".join(str(place + 1) for place in places)
            problem = (
                f"has the column {quote(column.name)} more than once in its header row (columns {where})"
            )
            mistakes.append(SpecError(f"{origin} {problem}. Rename all but one.", *column.at))
        else:
            remedy = suggest(column.name, header, "columns")
            mistakes.append(SpecError(f"{origin} has no column {quote(column.name)}. {remedy}", *column.at))
    raise_all(mistakes)
    return found
