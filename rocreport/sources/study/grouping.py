"""What a job can say with `by`, and the groups that it gives."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import Annotated, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, model_validator

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import key, listing, quote, words
from rocreport.base.options import Name, Number, Options, one_or_more
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.column import Column
from rocreport.sources.options.dictionary import Dictionary
from rocreport.stats.arrays import Floats

Period = Literal["day", "week", "month", "quarter", "year"]
_Edges = Annotated[list[Number], Field(min_length=1, max_length=limits.GROUPS - 1)]

# For each period: its length as Polars spells it, and the pattern of its name.
_PERIODS = {
    "day": ("1d", "%Y-%m-%d"),
    "week": ("1w", "%G-W%V"),
    "month": ("1mo", "%Y-%m"),
    "quarter": ("1q", "%Y-Q%q"),
    "year": ("1y", "%Y"),
}
_DATE_COLUMN = re.compile(r"((date|day|time|stamp|timestamp|datetime|ts|dt|week|month|quarter|year) ?)+")
_DATE = re.compile(r"[0-9]{4}-([0-9]{2}(-[0-9]{2}.*)?|Q[1-4]|W[0-9]{2})")


class Bands(Options):
    """A column of numbers or dates, cut into groups."""

    column: Name
    """The column to cut."""
    edges: Annotated[_Edges, one_or_more(Number)] | None = None
    """Where each band of numbers starts: `[45, 60]` gives `<45`, `45-60` and `>=60`."""
    every: Period | None = None
    """The period that groups dates. Weeks start on Monday, and have their ISO numbers."""

    @model_validator(mode="after")
    def _cuts_one_way(self) -> Self:
        if self.edges is not None and self.every is not None:
            raise ValueError("`edges` cuts numbers, and `every` cuts dates. Keep one.")
        if any(low >= high for low, high in pairwise(self.edges or ())):
            raise ValueError("Each of `edges` must be above the one before it. Sort them, without repeats.")
        return self


By = Name | Bands | Annotated[list[Name | Bands], Field(min_length=1, max_length=8)]


def by_parts(by: By, at: Keys = ("by",)) -> list[tuple[Column, Bands]]:
    """Each column of `by`, with how it is cut."""
    if isinstance(by, list):
        return [part for index, item in enumerate(by) for part in by_parts(item, (*at, index))]
    if isinstance(by, Bands):
        return [(Column(by.column, (*at, "column")), by)]
    return [(Column(by, at), Bands(column=by))]


def by_columns(by: By) -> list[Column]:
    """The columns to read. They are not marked numeric, so that a table of counts groups by them."""
    return [column for column, _ in by_parts(by)]


def by_key(by: By) -> str:
    """A key that is the same for every spelling of one `by`."""
    return repr([(column.key, bands.edges, bands.every) for column, bands in by_parts(by)])


def by_title(by: By, dictionary: Dictionary) -> str:
    """What follows "by" in a sentence: "sex and age", "month of visit", or for a bare date "month"."""

    def title(bands: Bands) -> str:
        column = dictionary.title(bands.column)
        if bands.every is None:
            return column
        return bands.every if _DATE_COLUMN.fullmatch(words(column)) else f"{bands.every} of {column}"

    return listing(title(bands) for _, bands in by_parts(by))


def are_periods(by: By, names: Sequence[str]) -> bool:
    """Whether the groups of these names are spans of time, cut from dates or written as dates."""
    return any(bands.every for _, bands in by_parts(by)) or any(map(_DATE.fullmatch, names))


def present(codes: NDArray[np.integer], names: Sequence[str], *, ordered: bool) -> Categories:
    """Categories from these codes, without the groups that no row is in."""
    used = np.flatnonzero(np.bincount(codes + 1, minlength=len(names) + 1)[1:])
    renumbered = np.full(len(names) + 1, -1, np.int32)
    renumbered[used] = np.arange(len(used))
    return Categories(renumbered[codes], [names[at] for at in used.tolist()], ordered=ordered)


def of_categories(values: Categories, order: Sequence[str]) -> Categories:
    """`order` has the values of an ordered column, and is empty for any other."""
    if not order:
        return Categories(values.codes, values.names, ordered=all(map(_DATE.fullmatch, values.names)))
    places = {key(name): at for at, name in enumerate(order)}
    ranked = sorted(values.names, key=lambda name: places.get(key(name), len(places)))
    renumbered = np.array([*map(ranked.index, values.names), -1], np.int32)
    return Categories(renumbered[values.codes], ranked, ordered=True)


def of_numbers(values: Floats, edges: Sequence[float]) -> Categories:
    """Bands of numbers. Each includes its lower edge."""
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    return present(codes, list(band_titles(edges)), ordered=True)


def band_titles(edges: Sequence[float], unit: str | None = None) -> dict[str, str]:
    """From each band's name to one that says where an edge belongs: "45-60" is "45 to <60 years"."""
    spelt = [np.format_float_positional(edge + 0.0, trim="-") for edge in edges]
    dash = " to " if edges[0] < 0 else "-"
    inner = {f"{low}{dash}{high}": f"{low} to <{high}" for low, high in pairwise(spelt)}
    titles = {f"<{spelt[0]}": f"<{spelt[0]}", **inner, f">={spelt[-1]}": f"≥{spelt[-1]}"}
    return {name: f"{title} {unit or ''}".rstrip() for name, title in titles.items()}


def of_days(days: pl.Series, every: Period) -> Categories:
    length, pattern = _PERIODS[every]
    starts = days.dt.truncate(length)
    codes = (starts.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()
    return Categories(codes, starts.drop_nulls().unique().sort().dt.strftime(pattern).to_list(), ordered=True)


def crossed(first: Categories, second: Categories) -> Categories:
    """A group for each pair that occurs, such as "female, <45"."""
    both = (first.codes >= 0) & (second.codes >= 0)
    codes = np.where(both, first.codes * len(second.names) + second.codes, -1)
    names = list(map(", ".join, product(first.names, second.names)))
    groups = present(codes, names, ordered=False)
    if twice := [name for at, name in enumerate(groups.names[: limits.GROUPS]) if name in groups.names[:at]]:
        problem = f"Two groups would be named {quote(twice[0])}"
        raise SpecError(f"{problem}. Remove the commas from a column.", "by")
    titles = dict(zip(names, map(", ".join, product(first.titles, second.titles)), strict=True))
    return replace(groups, titles=[titles[name] for name in groups.names])
