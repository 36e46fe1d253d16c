"""A table for a reader, and the plain columns that it exports."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from rocreport.results.text import Cell, Estimate, Formatted

Rows = list[list[Cell]]


@dataclass(frozen=True)
class Table:
    """A whole table. A writer may break it into pages.

    `name` ends the name of its CSV file. A cell of None shows as "undefined". A `folded` table is detail,
    which a page opens on request. A table that `leads` comes before the figures. One that is not `shown`
    stays off the page unless the spec asks for it, but is still exported. One `of_groups` goes with the
    figures that compare groups. `indented` has the positions of rows that belong under the row above them.
    """

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    folded: bool = False
    shown: bool = True
    leads: bool = False
    of_groups: bool = False
    indented: Collection[int] = ()
    footnote: str = ""

    @classmethod
    def of(cls, name: str, title: str, columns: Mapping[str, Sequence[Cell]], **options: Any) -> "Table":
        """A table from a mapping of each heading to its column of cells."""
        return cls(name, title, list(columns), list(zip(*columns.values(), strict=True)), **options)

    def tidy(self) -> list[tuple[str, list[Any]]]:
        """Each heading with its plain values. Intervals follow in columns of their own."""
        columns: list[tuple[str, list[Any]]] = []
        for at, name in enumerate(self.columns):
            cells = [row[at] for row in self.rows]
            values = [cell.value if isinstance(cell, Estimate | Formatted) else cell for cell in cells]
            columns.append((name, values))
            if any(intervals := [getattr(cell, "interval", None) for cell in cells]):
                columns.append((f"{name}, low", [ends[0] if ends else None for ends in intervals]))
                columns.append((f"{name}, high", [ends[1] if ends else None for ends in intervals]))
        return columns

    def frame(self) -> pl.DataFrame:
        """The columns of `tidy` as a frame. A heading that repeats gets an underscore."""
        columns: dict[str, pl.Series] = {}
        for name, values in self.tidy():
            while name in columns:
                name += "_"
            columns[name] = _series(values)
        return pl.DataFrame(columns)


def _series(cells: Sequence[Any]) -> pl.Series:
    known = [None if cell == "" or (isinstance(cell, float) and math.isnan(cell)) else cell for cell in cells]
    if all(cell is None for cell in known):
        return pl.Series(known, dtype=pl.Float64)
    if all(cell is None or isinstance(cell, Real) for cell in known):
        return pl.Series([n.item() if isinstance(n, np.generic) else n for n in known], strict=False)
    return pl.Series([None if cell is None else str(cell) for cell in known], dtype=pl.String)
