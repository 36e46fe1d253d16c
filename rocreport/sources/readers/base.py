"""What the readers share: their contract, and finding the header among a sheet's first rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import polars as pl

from rocreport.base.names import key
from rocreport.sources.rows import ROW, Column, Rows, locate

# Rows searched for the header, and rows in one piece of a table that is read in pieces.
HEAD = 200
BATCH = 2_000_000


class Reader(Protocol):
    @property
    def origin(self) -> str:
        """The table's name in a message."""

    def header(self, wanted: Sequence[Column]) -> list[str]: ...

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]: ...


def header_rank(cells: Sequence[str], wanted: Sequence[Column]) -> int:
    return len({key(cell) for cell in cells} & {column.key for column in wanted})


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[Column]) -> int:
    """The first row with the most wanted names. A title, unlike it, has fewer cells than the data."""
    widths = [filled(row) for row in rows]
    usual = max(Counter(filter(None, widths)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    # One short of the data is enough, since an index column has no name.
    wide = [width >= max(min(2, usual), usual - 1) for width in widths]
    return max(range(len(rows)), key=lambda at: (header_rank(rows[at], wanted), wide[at], -at))


def collect(frame: pl.LazyFrame, in_pieces: bool) -> Iterator[pl.DataFrame]:
    if in_pieces:
        yield from frame.collect_batches(chunk_size=BATCH)
    else:
        yield frame.collect(engine="streaming")


def select(frame: pl.LazyFrame, header: Sequence[str], wanted: Sequence[Column], origin: str) -> pl.LazyFrame:
    """The wanted columns of a typed table under their slots, with rows numbered from 1."""
    places = locate(header, wanted, origin)
    return frame.select(pl.nth(at).alias(name) for name, at in places.items()).with_row_index(ROW, 1)


@dataclass(frozen=True)
class FrameReader:
    """A table that is in memory already."""

    frame: pl.DataFrame
    names: Sequence[str]
    origin: str
    unit: str = "row"

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return list(self.names)

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        yield Rows(
            select(self.frame.lazy(), self.names, wanted, self.origin).collect(), [self.origin], self.unit
        )


def text_frame(columns: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(f"c{at}", cells, pl.String) for at, cells in enumerate(columns)])
