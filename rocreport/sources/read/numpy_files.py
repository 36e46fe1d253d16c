"""Arrays that NumPy saved: .npy and .npz."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import plural, quote
from rocreport.base.terms import spell_option
from rocreport.sources.cells.column import Column, locate
from rocreport.sources.cells.rows import Rows
from rocreport.sources.read.base import Stored, numbered
from rocreport.sources.read.header import check_names


@contextmanager
def _plain_arrays(what: str, *at: str | int) -> Iterator[None]:
    """Turns NumPy's errors into a SpecError."""
    try:
        yield
    except (ValueError, TypeError, SyntaxError, MemoryError) as error:
        remedy = "Save plain arrays of numbers or text, with a row for each case."
        raise SpecError(f"Cannot read {what}: {str(error).partition('.')[0]}. {remedy}", *at) from None


class NumpyReader(Stored):
    """An array whose columns have `names`, a structured one, or an archive with an array for each column.

    Only the wanted arrays are converted, since others, such as the names of the classes, are no columns.
    """

    @contextmanager
    def _arrays(self) -> Iterator[Mapping[str, Any]]:
        with self.as_stream() as stream, _plain_arrays(self.origin, "file"):
            loaded = np.load(stream, allow_pickle=False)
            if not isinstance(loaded, np.ndarray):
                yield loaded
            elif loaded.dtype.names:
                yield {name: loaded[name] for name in loaded.dtype.names}
            else:
                yield _named_columns(loaded, self.origin, self.options.names)

    def header(self, wanted: Sequence[Column]) -> list[str]:
        with self._arrays() as arrays:
            return list(arrays)

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        at, loaded = {column.frame_name: column.at for column in wanted}, []
        with self._arrays() as arrays:
            for target, place in locate(names := list(arrays), wanted, self.origin).items():
                name = names[place]
                with _plain_arrays(f"{quote(name)} in {self.origin}", *at.get(target, ())):
                    loaded.append((name, _of_array(np.atleast_1d(arrays[name])).alias(target)))
        height = max((len(cells) for _, cells in loaded), default=0)
        for name, cells in loaded:
            if len(cells) < height:
                sizes = f"{quote(name)} has {plural(len(cells), 'value')}, but another array has {height:,}"
                remedy = "Save arrays with a row for each case."
                raise SpecError(f"In {self.origin}, {sizes}. {remedy}", *at.get(cells.name, ()))
        yield Rows(numbered((cells for _, cells in loaded), height), [self.origin])


def _named_columns(array: Any, origin: str, names: Sequence[str] | None) -> dict[str, Any]:
    if array.ndim not in (1, 2):
        raise ValueError(f"it has {plural(array.ndim, 'dimension')}")
    columns = [array] if array.ndim == 1 else array.T
    if names is None:
        problem = f"{origin} has {plural(len(columns), 'column')} and no header"
        remedy = f"Give each a name, as in {spell_option('names', ['label', 'score'])}."
        raise SpecError(f"{problem}. {remedy}", "file")
    check_names(names, len(columns), origin)
    return dict(zip(names, columns, strict=True))


def _of_array(array: Any) -> pl.Series:
    if array.dtype.kind == "S":
        array = np.char.decode(array)
    elif array.dtype.kind in "cV":
        raise ValueError(f"it holds values of type {array.dtype}")
    array = array.astype(array.dtype.newbyteorder("="))
    return pl.Series(array[:, 0] if array.shape[1:] == (1,) else array)
