"""From a file to the reader that suits it."""

import gzip
import re
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast
from zipfile import BadZipFile

import polars as pl
from fastexcel import FastExcelError

from rocreport.base import limits
from rocreport.base.encoding import decode
from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.terms import spell_option
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.dictionary import ColumnWords, Dictionary
from rocreport.sources.options.source import CLASS, SourceOptions
from rocreport.sources.read import files
from rocreport.sources.read.base import Reader
from rocreport.sources.read.columnar import ColumnarReader
from rocreport.sources.read.delimited.reader import DelimitedReader
from rocreport.sources.read.numpy_files import NumpyReader
from rocreport.sources.read.records import from_json
from rocreport.sources.read.stat_packages import PackageReader
from rocreport.sources.read.workbook import WorkbookReader

# A text file above this size is read in place as UTF-8, unless the source names its encoding.
DECODED_UP_TO = 64_000_000

_FROM_PYTHON = "Load it in Python, and save the table with pandas' `to_csv`, or pass it as `data=`."
# Unsupported files, by extension and by their first bytes. Each text completes "NAME is ...".
_UNREAD = {
    ".arff": "an ARFF file. Save it as CSV from Weka, or load it with `scipy.io.arff.loadarff`.",
    ".rds .rda .rdata": "R data. Load it in R, and save the table as CSV with `write.csv`.",
    ".pkl .pickle .joblib .pt .pth": f"a pickle, which can run code when opened. {_FROM_PYTHON}",
    ".mat": "a MATLAB file. Save the table as CSV with `writetable`.",
    ".h5 .hdf5 .orc .avro": f"in a format that is not read. {_FROM_PYTHON}",
    ".db .sqlite .sqlite3 .duckdb": "a database. Export the rows of a query as CSV.",
    ".zip .7z .rar .tar .tgz .bz2 .xz .zst": "an archive. Unpack it, and name the table.",
    ".numbers .pzfx .jmp .omv": "a program's own document. Export the table from there as CSV.",
}
_STARTS = {
    b"version https://git-lfs": "a Git LFS pointer, not the table. Fetch the table with `git lfs pull`.",
    b"<!doctype html|<html": "a web page, not a table. Download the raw file, or save the table as CSV.",
}
_READERS: dict[tuple[str, ...], Callable[[Path | bytes, str, str, SourceOptions], Reader]] = {
    (*files.PARQUET, *files.ARROW): ColumnarReader,
    files.PACKAGES: PackageReader,
    files.NUMPY: NumpyReader,
    files.WORKBOOKS: WorkbookReader,
}
# The options that the readers look at.
_READING = {"names", "sheet", "encoding", "delimiter", "decimal", "missing", "dictionary"}
T = TypeVar("T")
_DAMAGE = (OSError, EOFError, zlib.error, BadZipFile, FastExcelError, pl.exceptions.PolarsError)


@dataclass(frozen=True)
class FileReader:
    """Picks the reader by the file's extension, and turns any reader's failure into a SpecError.

    A file with a `label` holds one class, and gains that as the column `class`. Readers that share a `memory`
    read the same columns of a file only once.
    """

    path: Path
    origin: str
    options: SourceOptions
    label: str | None = None
    memory: dict[Hashable, Any] | None = field(default=None, compare=False, repr=False)

    def _once(self, what: str, wanted: Sequence[Column], read: Callable[[], list[T]]) -> list[T]:
        if self.memory is None:
            return read()
        columns = frozenset(replace(column, at=()) for column in wanted)
        options = self.options.model_dump_json(include=_READING)
        name = what, self.path, self.origin, self.label, options, columns
        if name not in self.memory:
            self.memory[name] = read()
        return list(self.memory[name])

    def _in_file(self, wanted: Sequence[Column]) -> list[Column]:
        return [column for column in wanted if self.label is None or column.key != CLASS]

    def header(self, wanted: Sequence[Column]) -> list[str]:
        with self._faults():
            names = self._once("header", wanted, lambda: self._reader.header(self._in_file(wanted)))
        return names if self.label is None else [CLASS, *names]

    def dictionary(self, given: Dictionary) -> Mapping[str, ColumnWords]:
        """The spec's dictionary, laid over any variable and value labels that the file has."""
        if files.extension(self.path) not in files.PACKAGES:
            return given.entries
        with self._faults():
            return cast(PackageReader, self._reader).dictionary(given)

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        pieces = self._read(wanted, in_pieces)
        if in_pieces or self.memory is None:
            return pieces
        return iter(self._once("rows", wanted, lambda: list(pieces)))

    def _read(self, wanted: Sequence[Column], in_pieces: bool) -> Iterator[Rows]:
        label = pl.lit(self.label, pl.Categorical).alias(Column(CLASS, ()).frame_name)
        with self._faults():
            for rows in self._reader.read(self._in_file(wanted), in_pieces=in_pieces):
                yield rows if self.label is None else replace(rows, frame=rows.frame.with_columns(label))
        del self.__dict__["_reader"]  # It may hold the whole text.

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            problem = f"{self.origin} is not {self.options.encoding or 'UTF-8'} text"
            example = spell_option("encoding", "cp1252")
            remedy = f"Name its encoding, such as {example}, or give it the extension of its format."
            raise SpecError(f"{problem}. {remedy}", "encoding" if self.options.encoding else "file") from None
        except PermissionError as error:
            remedy = "Close it in Excel or any other program that has it open, and check its permissions."
            raise SpecError(f"Cannot read {self.origin}: {error.strerror}. {remedy}", "file") from None
        except BaseException as error:
            # Each library that is written in Rust has a class of this name, which is no Exception.
            if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
                raise
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            remedy = "Check that it is whole, readable, and of the kind that its extension says."
            raise SpecError(f"Cannot read {self.origin}: {reason}. {remedy}", "file") from None

    @cached_property
    def _reader(self) -> Reader:
        kind, options = files.extension(self.path), self.options
        self._refuse_unread(kind)
        content: Path | bytes = self.path
        if self.path.suffix.lower() == ".gz":
            with gzip.open(self.path) as stream:
                content = b"".join(self._unpack(stream))
        if options.names and kind in (*files.PARQUET, *files.ARROW, *files.PACKAGES):
            raise SpecError(f"{self.origin} names its own columns. Remove `names`.", "names")
        for kinds, reader in _READERS.items():
            if kind in kinds:
                return reader(content, self.origin, kind, options)
        if kind in files.JSON:
            return from_json(self._decode(content), self.origin, options.names)
        if options.encoding or isinstance(content, bytes) or content.stat().st_size <= DECODED_UP_TO:
            content = self._decode(content).encode()
        return DelimitedReader(content, self.origin, kind, options)

    def _refuse_unread(self, kind: str) -> None:
        with self.path.open("rb") as stream:
            start = stream.read(200).lstrip().lower()
        problems = [what for begins, what in _STARTS.items() if re.match(begins, start)]
        problems += [what for kinds, what in _UNREAD.items() if kind in kinds.split()]
        if problems:
            raise SpecError(f"{self.origin} is {problems[0]}", "file")

    def _unpack(self, stream: gzip.GzipFile) -> Iterator[bytes]:
        while chunk := stream.read(1 << 24):
            if stream.tell() > limits.UNPACKED_BYTES:
                problem = f"{self.origin} unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes"
                raise SpecError(f"{problem}. Unpack it first, or split it into parts.", "file")
            yield chunk

    def _decode(self, content: Path | bytes) -> str:
        encoding = self.options.encoding
        try:
            return decode(content.read_bytes() if isinstance(content, Path) else content, encoding)
        except LookupError:
            remedy = "Use a name such as utf-8, cp1250 or shift_jis."
            raise SpecError(f"{quote(encoding)} is not a known encoding. {remedy}", "encoding") from None
