"""From a path to the reader that suits it."""

import glob
import gzip
import importlib.util
import io
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import polars as pl
from charset_normalizer import from_bytes

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import by_name, from_system, key, listing, quote, suggest, to_system
from rocreport.sources.options import SourceOptions
from rocreport.sources.readers.base import Reader, collect, select
from rocreport.sources.readers.delimited import DelimitedReader
from rocreport.sources.readers.records import from_json
from rocreport.sources.rows import Column, Rows

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq", ".parq")
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (*_WORKBOOKS, *_PARQUET, *_JSON, ".csv", ".tsv", ".txt", ".tab")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
# A text file above this size is read in place as UTF-8, unless the source names its encoding.
DECODED_UP_TO = 64_000_000


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def beside(folder: Path, name: str) -> Path:
    """A path that a spec names."""
    return folder / os.path.expanduser(to_system(name.replace("\0", "")))


def find_parts(name: str, folder: Path) -> list[Path]:
    """The file itself, the tables in a folder, or the matches of a glob, in natural order."""
    path = beside(folder, name)
    if os.path.isfile(path):
        return [path]
    if "://" in name:
        raise SpecError(
            f"{quote(name)} is an address, and rocreport reads local files. Download it first.", "file"
        )
    if os.path.isdir(path):
        # Names that start with one of these are the bookkeeping of the program that wrote the parts.
        found = [
            each for each in path.rglob("*") if not any(p[0] in "._~" for p in each.relative_to(path).parts)
        ]
        found = [each for each in found if {*map(str.lower, each.suffixes)} & {*_TABLES}]
    else:
        # A real folder's name is no pattern, even if it has brackets.
        root, pattern = (path.parent, path.name) if os.path.isdir(path.parent) else (folder, name)
        found = [root / each for each in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
    found = [each for each in found if each.is_file() and not each.name.startswith("~$")]
    if parts := sorted(found, key=lambda each: by_name(str(each))):
        _check_parts(parts, in_folder=os.path.isdir(path))
        return parts
    near = [each.name for each in path.parent.iterdir()] if os.path.isdir(path.parent) else []
    remedy = suggest(
        path.name, [each for each in near if _format(Path(each)) in _TABLES], "tables in that folder"
    )
    raise SpecError(f"There is no table at {quote(name)}: paths are relative to the spec. {remedy}", "file")


def _check_parts(parts: Sequence[Path], *, in_folder: bool) -> None:
    """Neither skip a part in silence, nor count one twice."""
    remedy = "Move it away, or name the parts with a glob such as `*.csv`."
    seen: dict[Path, Path] = {}
    for path in parts:
        name, stem = quote(from_system(path.name)), Path(path.name.removesuffix(".gz")).stem
        if _format(path) not in _TABLES:
            if in_folder:
                raise SpecError(
                    f"{name} looks like a part, but is in no format that can be read. {remedy}", "file"
                )
        elif (first := seen.setdefault(path.parent / stem, path)) != path:
            raise SpecError(f"{name} looks like a copy of {quote(from_system(first.name))}. {remedy}", "file")


@dataclass(frozen=True)
class ParquetReader:
    content: Path | bytes
    origin: str

    def _scan(self) -> pl.LazyFrame:
        """A folder such as site=Lyon gives a column, as Spark writes them, unless the file has its own."""
        if isinstance(self.content, bytes):
            return pl.scan_parquet(io.BytesIO(self.content))
        frame = pl.scan_parquet(self.content, glob=False, hive_partitioning=False)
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


@dataclass(frozen=True)
class FileReader:
    """Picks the reader by the file's extension, and puts the faults of all of them into words."""

    path: Path
    origin: str
    options: SourceOptions

    def header(self, wanted: Sequence[Column]) -> list[str]:
        with self._faults():
            return self._reader.header(wanted)

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        with self._faults():
            yield from self._reader.read(wanted, in_pieces=in_pieces)
        del self.__dict__["_reader"]  # It may hold the whole text.

    @contextmanager
    def _faults(self) -> Iterator[None]:
        from fastexcel import FastExcelError

        try:
            yield
        except UnicodeError:
            problem = f"{self.origin} is not {self.options.encoding or 'UTF-8'} text"
            raise SpecError(
                f"{problem}. Name its encoding, such as `encoding: cp1252`.", "encoding"
            ) from None
        except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError, FastExcelError) as error:
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            remedy = "Check that it is whole, readable, and of the kind that its extension says."
            raise SpecError(f"Cannot read {self.origin}: {reason}. {remedy}", "file") from None

    @cached_property
    def _reader(self) -> Reader:
        content: Path | bytes = self.path
        if self.path.suffix.lower() == ".gz":
            with gzip.open(self.path) as stream:
                content = b"".join(self._unpack(stream))
        if (kind := _format(self.path)) in _PARQUET:
            return ParquetReader(content, self.origin)
        if kind in _WORKBOOKS:
            from rocreport.sources.readers.workbook import WorkbookReader

            return WorkbookReader(content, self.origin, self.options.sheet)
        if kind in _JSON:
            return from_json(self._decode(content), self.origin)
        if self.options.encoding or isinstance(content, bytes) or content.stat().st_size <= DECODED_UP_TO:
            content = self._decode(content).encode()
        return DelimitedReader(content, self.origin, self.options.delimiter, self.options.decimal != ",")

    def _unpack(self, stream: gzip.GzipFile) -> Iterator[bytes]:
        while chunk := stream.read(1 << 24):
            if stream.tell() > limits.UNPACKED_BYTES:
                problem = f"{self.origin} unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes"
                raise SpecError(f"{problem}. Unpack it first, or split it into parts.", "file")
            yield chunk

    def _decode(self, content: Path | bytes) -> str:
        raw = content.read_bytes() if isinstance(content, Path) else content
        if self.options.encoding:
            try:
                return raw.decode(self.options.encoding).removeprefix("\ufeff")
            except LookupError:
                problem = f"{quote(self.options.encoding)} is not a known encoding"
                raise SpecError(
                    f"{problem}. Use a name such as utf-8, cp1250 or shift_jis.", "encoding"
                ) from None
        if (decoded := from_bytes(raw, cp_isolation=_ENCODINGS, threshold=1).best()) is None:
            remedy = "Name its `encoding:`, or give it the right extension if it is a workbook or Parquet."
            raise SpecError(f"{self.origin} is not UTF-8, UTF-16 or cp1252 text. {remedy}", "file")
        return str(decoded).removeprefix("\ufeff")


def vega_reader(name: str, options: SourceOptions) -> tuple[Reader, list[Path]]:
    """Bundled sets are read from the package's folder, which spares importing pandas."""
    found = importlib.util.find_spec("vega_datasets")
    assert found and found.origin
    folder = Path(found.origin).parent
    bundled, known = (
        json.loads((folder / f"{each}.json").read_bytes()) for each in ("local_datasets", "datasets")
    )
    listed = f"The bundled ones, which work offline, are {listing(sorted(bundled), most=99)}."
    spelt = {each.lower().replace("_", "-"): each for each in known}.get(name.lower().replace("_", "-"))
    if spelt is None:
        raise SpecError(f"vega-datasets has no {quote(name)}. {listed}", "vega")
    if spelt in bundled:
        path = folder / bundled[spelt]
        return FileReader(path, f"The vega dataset {spelt}", options), [path]
    from urllib.request import urlopen

    from vega_datasets.core import Dataset

    try:
        with urlopen(Dataset.base_url + known[spelt]["filename"], timeout=10) as reply:
            content = reply.read()
    except OSError:
        raise SpecError(f"The vega dataset {quote(name)} could not be downloaded. {listed}", "vega") from None
    origin = f"The vega dataset {spelt}"
    if known[spelt]["format"] == "json":
        return from_json(content.decode(errors="replace"), origin), []
    return DelimitedReader(content, origin), []
