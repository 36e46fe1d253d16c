"""Arrays, lists and series that are handed over in Python, as the columns of a table."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.errors import RocreportError
from rocreport.base.names import listing, quote
from rocreport.base.options import as_text
from rocreport.sources.cells.dates import allow_fixed_offsets, local


def is_frame(value: Any) -> bool:
    return hasattr(type(value), "columns") and not isinstance(value, Mapping)


def is_column(value: Any) -> bool:
    is_flat = len(getattr(value, "shape", ())) == 1 or _library(value) == "pyarrow"
    return isinstance(value, list | tuple) or (is_flat and not is_frame(value))


def _library(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def columns_of(table: Any) -> dict[str, Any]:
    """The columns of an eager frame or a mapping, by name."""
    if isinstance(table, Mapping):
        return {str(as_text(name)): values for name, values in table.items()}
    if not (is_frame(table) and hasattr(table, "shape")) or hasattr(table, "dask"):
        remedy = "Give a dict of arrays or a frame in memory. A lazy frame goes to `rocreport.build`."
        raise RocreportError(f"`data` is a {type(table).__name__}. {remedy}")
    return {str(name): table[name] for name in getattr(table, "column_names", None) or table.columns}


def to_numpy(values: Any, what: str) -> np.ndarray[Any, Any]:
    try:
        array: np.ndarray[Any, Any] = np.asanyarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        remedy = "Give a NumPy array or a list, with rows of equal length."
        raise RocreportError(f"{what} is no array: {str(error).partition('. ')[0]}. {remedy}") from None
    if not array.ndim:
        raise RocreportError(f"{what} is a {type(values).__name__}. Give an array with a value for each row.")
    return array


def to_series(values: Any, what: str) -> pl.Series:
    """One value for each row, null where it is missing. An array of numbers is not copied."""
    library = _library(values)
    if library == "pandas" and not is_frame(values) and not hasattr(type(values), "levels"):
        values = sys.modules["pandas"].Series(values, copy=False)  # An index or a bare array acts as one.
        if _is_lost_in_numpy(getattr(values.dtype, "pyarrow_dtype", None)):
            return _from_arrow(values.array.__arrow_array__())
        if getattr(values.dtype, "ordered", False):
            levels = values.dtype.categories.tolist()
            return _rating(pl.Series(values.cat.codes.to_numpy()).replace(-1, None), levels)
        if getattr(values.dtype, "tz", None):
            values = values.dt.tz_localize(None)
    elif library == "pyarrow" and _is_lost_in_numpy(getattr(values, "type", None)):
        return _from_arrow(values)
    elif isinstance(values, pl.Series):
        return values.fill_nan(None) if values.dtype.is_float() else local(values)
    array = to_numpy(values.to_frame() if hasattr(type(values), "levels") else values, what)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        remedy = "Give one value for each row; for one-hot labels, that is `.argmax(axis=1)`."
        raise RocreportError(f"{what} has the shape {array.shape}. {remedy}")
    if array.dtype.kind in "biuf" and not np.ma.is_masked(array):
        plain = np.asarray(array, array.dtype.newbyteorder("="))
        if array.dtype.kind == "f" and array.itemsize not in (4, 8):
            plain = plain.astype(np.float64)
        return pl.Series(plain, nan_to_null=True)
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8", "replace")
    if array.dtype.kind == "M":
        return pl.Series(array.astype("datetime64[us]"))
    if array.dtype.kind == "m":
        return pl.Series(array.astype("timedelta64[us]"))
    absent = values.isna().to_numpy().ravel() if hasattr(values, "isna") else np.zeros(len(array), bool)
    return _from_cells([None if gone else cell for cell, gone in zip(array.tolist(), absent, strict=True)])


def _is_lost_in_numpy(arrow_type: Any) -> bool:
    """Converting to NumPy turns the nulls of an Arrow dictionary into a category, and drops time zones."""
    return hasattr(arrow_type, "index_type") or hasattr(arrow_type, "tz")


def _from_arrow(values: Any) -> pl.Series:
    allow_fixed_offsets()
    if getattr(values.type, "ordered", False):
        whole = values.combine_chunks() if hasattr(values, "chunks") else values
        return _rating(pl.Series(whole.indices), whole.dictionary.to_pylist())
    series = pl.Series(values.cast(values.type.value_type) if hasattr(values.type, "index_type") else values)
    return to_series(series.cast(pl.String) if series.dtype == pl.Binary else series, "")


def _rating(codes: pl.Series, categories: Sequence[Any]) -> pl.Series:
    """An ordered category, from each row's index into its categories."""
    levels = [str(as_text(category)) for category in categories]
    return pl.Series(levels, dtype=pl.Enum(levels)).gather(codes)


def _from_cells(cells: Sequence[Any]) -> pl.Series:
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
    cells = [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in cells]
    if all(cell is None or isinstance(cell, Real) for cell in cells):
        return pl.Series(cells, strict=False)
    return pl.Series([None if cell is None else str(as_text(cell)) for cell in cells], dtype=pl.String)


def check_order(given: Iterable[Any]) -> None:
    """Rows pair by position, which is wrong for pandas objects that hold the same rows in another order."""
    indexes = [array.index for array in given if hasattr(array, "iloc")]
    for other in indexes[1:]:
        if not other.equals(indexes[0]) and len(other) == len(indexes[0]) and other.isin(indexes[0]).all():
            problem = "Two of the pandas objects have the same index in a different order"
            remedy = (
                "To pair rows by index, use `.reindex(y.index)`; to pair them by position, `.to_numpy()`."
            )
            raise RocreportError(f"{problem}. {remedy}")


def to_frame(columns: Mapping[str, pl.Series]) -> pl.DataFrame:
    lengths = {len(series): name for name, series in reversed(list(columns.items()))}
    if len(lengths) > 1:
        sizes = listing(f"{quote(name)} has {length:,}" for length, name in reversed(lengths.items()))
        raise RocreportError(f"The arrays differ in length: {sizes}. Give each a value for every row.")
    return pl.DataFrame([series.alias(name) for name, series in columns.items()])


def from_mapping(arrays: Mapping[Any, Any]) -> pl.DataFrame:
    check_order(arrays.values())
    return to_frame({name: to_series(values, quote(name)) for name, values in columns_of(arrays).items()})
