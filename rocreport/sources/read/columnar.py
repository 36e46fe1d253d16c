"""Parquet and Arrow files."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote

import polars as pl

from rocreport.base import progress
from rocreport.base.names import from_system, key
from rocreport.sources.cells.column import ROW, Column, locate
from rocreport.sources.cells.dates import allow_fixed_offsets
from rocreport.sources.cells.rows import Rows
from rocreport.sources.read import base
from rocreport.sources.read.files import PARQUET


class ColumnarReader(base.Stored):
    def _open(self) -> pl.LazyFrame:
        allow_fixed_offsets()
        if self.extension in PARQUET:
            return pl.scan_parquet(self.as_file(), glob=False, hive_partitioning=False)
        with self.as_stream() as stream:
            # Arrow's stream format, in which Hugging Face keeps data sets, has no footer to scan by.
            if stream.read(6) != b"ARROW1":
                return pl.read_ipc_stream(self.as_file()).lazy()
        return pl.scan_ipc(self.as_file(), glob=False, hive_partitioning=False)

    @cached_property
    def _frame(self) -> pl.LazyFrame:
        """Each Hive partition in the path, such as site=Lyon, adds a column, unless the file has it."""
        frame = self._open()
        if isinstance(self.content, bytes):
            return frame
        in_file = set(map(key, frame.collect_schema().names()))
        folders = [from_system(part).split("=", 1) for part in self.content.parent.parts if "=" in part]
        return frame.with_columns(
            pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value), pl.String).alias(name)
            for name, value in dict(folders).items()
            if key(name) not in in_file
        )

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return self._frame.collect_schema().names()

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        places = locate(self.header(wanted), wanted, self.origin)
        columns = [pl.nth(at).alias(name) for name, at in places.items()]
        query = self._frame.select(columns or pl.nth(0).alias("ANY")).with_row_index(ROW, 1)
        query = query.drop("ANY", strict=False)  # It only gave a frame without columns its rows.
        if in_pieces:
            pieces = progress.reading(query.collect_batches(chunk_size=base.BATCH), len)
            yield from (Rows(piece, [self.origin]) for piece in pieces)
        else:
            yield Rows(query.collect(engine="streaming"), [self.origin])
