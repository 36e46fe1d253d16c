"""The columns that a spec asks for: where they stand in a file, and under what names a frame holds them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from rocreport.base.errors import Keys, SpecError, raise_all
from rocreport.base.names import key, quote, suggest

# No column's key has a capital letter, so these cannot collide with one.
ROW, PART, TALLY = "ROW", "PART", "TALLY"
# In a table of counts: the sum of the cases' sampling weights, that of their squares, and their extremes.
WEIGHTS = WEIGHT, SQUARES, LIGHTEST, HEAVIEST = "WEIGHT", "SQUARES", "LIGHTEST", "HEAVIEST"
# From a reader that sees all cells: each row's first text, if that is a word such as Total.
CAPTION = "CAPTION"
# Starts the frame name of a column whose name an earlier one has too.
TWIN = "TWIN"


@dataclass(frozen=True)
class Column:
    """A column that the spec asks for `at` some keys. The next four fields are a score's options.

    Follow-up times have a `duration_unit` to read durations in, which is empty if the spec gives none. With
    `needs_unit`, the horizon has a unit but plain numbers have none, so the cells must be durations.
    """

    name: str
    at: Keys
    numeric: bool = False
    in_percent: bool = False
    limits: bool = False
    indeterminate: tuple[str, ...] = ()
    duration_unit: str | None = None
    needs_unit: bool = False
    is_score: bool = False

    @cached_property
    def key(self) -> str:
        return key(self.name)

    @property
    def frame_name(self) -> str:
        """The column's name in a frame: safe from Polars' reading of `*` and `^...$` as patterns."""
        return f"_{self.key}"

    @property
    def kinds_name(self) -> str:
        """The name of the frame's column that says which cells are indeterminate or beyond a limit."""
        return f"KINDS{self.frame_name}"


def mixed_cells(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column whose cells each have a text and, where the file stores one, a number."""
    cells = pl.DataFrame({"TEXT": text, "NUMBER": numbers.cast(pl.Float64)}).to_struct(text.name)
    return cells.zip_with(text.is_not_null(), cells.clear(len(cells)))


def is_mixed(series: pl.Series) -> bool:
    return series.dtype == pl.Struct and series.struct.fields == ["TEXT", "NUMBER"]


def text_of(series: pl.Series) -> pl.Series:
    """The texts of mixed cells. Any other column stays as it is."""
    return series.struct.field("TEXT").alias(series.name) if is_mixed(series) else series


def only_numeric(columns: Sequence[Column]) -> dict[str, Column]:
    """The columns that are wanted only as numbers, and not as text too, by frame name."""
    texts = {column.key for column in columns if not column.numeric}
    # The first to ask for a column wins, since a score, which comes first, says how to read it.
    return {column.frame_name: column for column in reversed(columns) if column.key not in texts}


def locate(header: Sequence[str], wanted: Iterable[Column], origin: str) -> dict[str, int]:
    """The position of each wanted column, by frame name. A repeat of a name is prefixed with TWIN."""
    by_key: dict[str, list[int]] = {}
    for index, name in enumerate(header):
        by_key.setdefault(key(name), []).append(index)
    places: dict[str, int] = {}
    mistakes = []
    for column in wanted:
        if column.key in by_key:
            first, *others = by_key[column.key]
            places |= {column.frame_name: first} | {f"{TWIN}{at + 1}{column.frame_name}": at for at in others}
        else:
            remedy = suggest(column.name, header, "columns")
            problem, is_key = f"{origin} has no column {quote(column.name)}", column.at[-1:] == (column.name,)
            mistakes.append(SpecError(f"{problem}. {remedy}", *column.at, on_key=is_key))
    raise_all(mistakes)
    return places
