"""Frames, through narwhals: those that are handed over in Python, and those that other readers make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.options import as_text
from rocreport.sources.cells.column import Column, locate
from rocreport.sources.cells.dates import allow_fixed_offsets
from rocreport.sources.cells.rows import Rows
from rocreport.sources.read.base import from_cells, numbered


@dataclass(frozen=True)
class FrameReader:
    """A frame of narwhals, and the `names` that its user knows its columns by. Only eager ones are `read`.

    `given` is the object that the user handed over, by which two sources are known to share it.
    """

    frame: Any
    names: list[str]
    origin: str
    unit: str = "row"
    given: Any = None

    @property
    def is_lazy(self) -> bool:
        return isinstance(self.frame, nw.LazyFrame)

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return list(self.names)

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        places, stored = locate(self.names, wanted, self.origin), self.frame.columns
        columns = [to_polars(self.frame.get_column(stored[at]), name) for name, at in places.items()]
        yield Rows(numbered(columns, len(self.frame)), [self.origin], self.unit)


def wrap(native: Any, origin: str) -> FrameReader:
    return replace(_wrapped(native, origin), given=native)


def _wrapped(native: Any, origin: str) -> FrameReader:
    try:
        frame = nw.from_native(native)
    except nw.exceptions.DuplicateError:
        return _renamed(native, origin)
    except TypeError:
        frame = None
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        remedy = "Give a pandas, Polars or Arrow frame, or a lazy one of Dask, DuckDB, Polars or PySpark."
        raise SpecError(f"{origin} is a {type(native).__name__}, not a data frame. {remedy}")
    if frame.implementation.is_spark_like():
        return _renamed(frame.to_native(), origin)  # Spark takes a dot in a name for a path.
    return FrameReader(frame, [str(name) for name in frame.collect_schema().names()], origin)


def _renamed(native: Any, origin: str) -> FrameReader:
    """The frame with plain and distinct names. A repeated one is refused only if the spec uses it."""
    header = list(map(str, native.column_names if hasattr(type(native), "column_names") else native.columns))
    names = [f"c{at}" for at in range(len(header))]
    if hasattr(type(native), "set_axis"):
        return FrameReader(nw.from_native(native.set_axis(names, axis=1)), header, origin)
    if hasattr(type(native), "rename_columns"):
        return FrameReader(nw.from_native(native.rename_columns(names)), header, origin)
    if hasattr(type(native), "toDF"):
        return FrameReader(nw.from_native(native.toDF(*names)), header, origin)
    raise SpecError(f"{origin} repeats the name of a column. Rename or drop one.")


def to_polars(series: "nw.Series[Any]", name: str) -> pl.Series:
    """Converts a column without pyarrow, which a user of pandas need not have."""
    if series.implementation.is_polars() or series.implementation.is_pyarrow():
        allow_fixed_offsets()
        converted = series.to_polars().alias(name)
        return from_cells(name, converted.to_list()) if converted.dtype == pl.Object else converted
    if series.dtype.is_numeric() and (values := series.to_numpy()).dtype.kind in "iuf":
        return pl.Series(name, values, nan_to_null=True)
    cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
    return in_order(from_cells(name, [None if absent else cell for cell, absent in cells]), series.dtype)


def in_order(cells: pl.Series, dtype: Any) -> pl.Series:
    """Text that keeps the order of its categories, if they have one."""
    if not isinstance(dtype, nw.Enum) or cells.dtype != pl.String:
        return cells
    return cells.cast(pl.Enum([*dict.fromkeys(str(as_text(level)) for level in dtype.categories)]))
