"""What the readers share: their contract, and the making of frames."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import polars as pl

from rocreport.base.options import as_text
from rocreport.sources.cells.column import ROW, Column, mixed_cells
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.shape import Numeral
from rocreport.sources.options.source import SourceOptions

# The rows in one piece of a table that is read in pieces.
BATCH = 1_000_000


class Reader(Protocol):
    @property
    def origin(self) -> str:
        """The table's name in a message."""

    def header(self, wanted: Sequence[Column]) -> list[str]: ...

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]: ...


@dataclass
class Stored:
    """The base of the file readers. `content` is the file's path, or its bytes once unpacked or decoded."""

    content: Path | bytes
    origin: str
    extension: str
    options: SourceOptions

    def as_file(self) -> Path | io.BytesIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content

    def as_stream(self) -> BinaryIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")


def numbered(columns: Iterable[pl.Series], height: int) -> pl.DataFrame:
    """The columns beside row numbers from 1, which give the frame its height even without columns."""
    return pl.DataFrame([pl.int_range(1, height + 1, dtype=pl.UInt32, eager=True).alias(ROW), *columns])


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _text(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, list | tuple | dict) or getattr(value, "ndim", 0) > 0:
        return json.dumps(value, default=_plain, skipkeys=True)
    return str(as_text(value)).encode("utf-8", "replace").decode()


def from_cells(name: str, cells: Sequence[Any]) -> pl.Series:
    """Python's values as a column: numbers stay numbers, nested values become JSON, and the rest is text."""
    text = pl.Series(name, [_text(cell) for cell in cells], pl.String)
    is_number = pl.Series([isinstance(cell, Numeral | float | int) for cell in cells], dtype=pl.Boolean)
    if not is_number.any():
        return text
    numbers = text.replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
    return mixed_cells(text, numbers.set(~is_number, None))
