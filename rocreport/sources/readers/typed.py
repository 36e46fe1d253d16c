"""Files that store each column's type: Parquet, Arrow, NumPy, SPSS, Stata and SAS."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import from_system, key, plural
from rocreport.sources.readers.base import FrameReader, collect, numbered, select
from rocreport.sources.readers.header import check_names
from rocreport.sources.rows import Rows
from rocreport.sources.slots import Column, locate, mixed_cells


def _source(content: Path | bytes) -> Path | io.BytesIO:
    return io.BytesIO(content) if isinstance(content, bytes) else content


@dataclass(frozen=True)
class ColumnarReader:
    """Parquet, or Arrow's own format."""

    content: Path | bytes
    origin: str
    is_parquet: bool = True

    def _scan(self) -> pl.LazyFrame:
        """A folder such as site=Lyon gives a column, as Spark writes them, unless the file has its own."""
        scan = pl.scan_parquet if self.is_parquet else pl.scan_ipc
        frame = scan(_source(self.content), glob=False, hive_partitioning=False)
        if isinstance(self.content, bytes):
            return frame
        own = set(map(key, frame.collect_schema().names()))
        folders = [from_system(each).split("=", 1) for each in self.content.parent.parts if "=" in each]
        return frame.with_columns(
            pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value), pl.String).alias(name)
            for name, value in dict(folders).items()
            if key(name) not in own
        )

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return self._scan().collect_schema().names()

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        for frame in collect(select(self._scan(), self.header(wanted), wanted, self.origin), in_pieces):
            yield Rows(frame, [self.origin])


def from_numpy(content: Path | bytes, origin: str, names: Sequence[str] | None) -> FrameReader:
    """An array whose columns have `names`, a structured one, or an archive with an array for each column."""
    try:
        loaded = np.load(_source(content), allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            with loaded:
                arrays = {name: array for name, array in loaded.items() if np.ndim(array)}
        elif loaded.dtype.names:
            arrays = {name: loaded[name] for name in loaded.dtype.names}
        else:
            arrays = _named_columns(loaded, origin, names)
        if len({len(each) for each in arrays.values()}) > 1:
            raise ValueError("its arrays differ in length")
        columns = [_of_array(array).alias(f"c{at}") for at, array in enumerate(arrays.values())]
    except (ValueError, TypeError, SyntaxError, MemoryError) as error:
        remedy = "Save plain arrays of numbers or text, with a row for each case."
        raise SpecError(f"Cannot read {origin}: {str(error).partition('.')[0]}. {remedy}", "file") from None
    return FrameReader(pl.DataFrame(columns), list(arrays), origin)


def _named_columns(array: Any, origin: str, names: Sequence[str] | None) -> dict[str, Any]:
    if array.ndim not in (1, 2):
        raise ValueError(f"it has {plural(array.ndim, 'dimension')}")
    columns = [array] if array.ndim == 1 else array.T
    if names is None:
        problem = f"{origin} has {plural(len(columns), 'column')} and no header"
        raise SpecError(f"{problem}. Give each a name, as in `names: [label, score]`.", "file")
    check_names(names, len(columns), origin)
    return dict(zip(names, columns, strict=True))


def _of_array(array: Any) -> pl.Series:
    if array.dtype.kind == "S":
        array = np.char.decode(array)
    elif array.dtype.kind in "cV":
        raise ValueError(f"it holds values of type {array.dtype}")
    array = array.astype(array.dtype.newbyteorder("="))
    return pl.Series(array[:, 0] if array.shape[1:] == (1,) else array)


@dataclass(frozen=True)
class PackageReader:
    """A file of SPSS, Stata or SAS. A labelled code is its label as text, and itself as a number."""

    content: Path | bytes
    origin: str
    extension: str
    encoding: str | None = None

    def _load(self, **options: Any) -> tuple[dict[str, Any], Any]:
        import pyreadstat

        kind = {".zsav": "sav", ".xpt": "xport"}.get(self.extension, self.extension[1:])
        if self.encoding and kind != "por":
            options["encoding"] = self.encoding
        try:
            load = getattr(pyreadstat, f"read_{kind}")
            columns, meta = load(_source(self.content), output_format="dict", **options)
            for catalog in self._catalogs():
                meta.value_labels |= pyreadstat.read_sas7bcat(catalog, output_format="dict")[1].value_labels
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
            raise OSError(str(error)) from None
        return columns, meta

    def _catalogs(self) -> list[Path]:
        """SAS keeps value labels in a file of their own."""
        if self.extension != ".sas7bdat" or isinstance(self.content, bytes):
            return []
        paths = self.content.with_name("formats.sas7bcat"), self.content.with_suffix(".sas7bcat")
        return [path for path in paths if path.is_file()]

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return list(self._load(metadataonly=True)[1].column_names)

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        header = self.header(wanted)
        names = {slot: header[at] for slot, at in locate(header, wanted, self.origin).items()}
        cells, meta = self._load(usecols=list(names.values()) or header[:1])
        columns = []
        for slot, name in names.items():
            series = pl.Series(slot, list(cells[name]), strict=False)
            if meta.readstat_variable_types.get(name) == "float":
                series = series.cast(pl.Float32)
            if labels := meta.value_labels.get(meta.variable_to_label.get(name)):
                series = _labelled(series, labels, is_ordinal=meta.variable_measure.get(name) == "ordinal")
            columns.append(series)
        yield Rows(numbered(columns, len(next(iter(cells.values())))), [self.origin])


def _labelled(codes: pl.Series, labels: Mapping[Any, str], *, is_ordinal: bool) -> pl.Series:
    present = codes.drop_nulls().unique().sort()
    spelt = present.cast(pl.String).str.strip_suffix(".0")
    names = [labels.get(code) or plain for code, plain in zip(present, spelt, strict=True)]
    dtype = pl.Enum(list(dict.fromkeys(names))) if is_ordinal else pl.String()
    text = codes.replace_strict(present, names, default=None, return_dtype=pl.String).cast(dtype)
    return mixed_cells(text, codes.cast(pl.String).cast(pl.Float64)) if codes.dtype.is_numeric() else text
