"""CSV and its relatives, as spreadsheets and statistics packages save them."""

import codecs
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import BinaryIO

import numpy as np
import polars as pl

from rocreport.base import progress
from rocreport.sources.cells.column import CAPTION, ROW, Column, locate, only_numeric
from rocreport.sources.cells.numerals import Commas
from rocreport.sources.cells.rows import Rows
from rocreport.sources.read import base
from rocreport.sources.read.blocks import OpenQuote, RowBlock, blocks
from rocreport.sources.read.dialect import Dialect, find_dialect
from rocreport.sources.read.header import HEAD
from rocreport.sources.read.row_check import OPEN_QUOTE, RowCheck, ragged
from rocreport.sources.shape.totals import captions_among
from rocreport.stats.arrays import Ints, in_threads

# The comma comes first, since a search for one fixed character is many times faster.
_DECIMAL_COMMA = re.compile(rb",(?<=[0-9],)[0-9]")
# A block's wanted columns, the widths of its rows as `ragged` takes them, and its hint of decimal commas.
_Parsed = tuple[pl.DataFrame, list[tuple[int, int, int]], Commas]


class DelimitedReader(base.Stored):
    """Its content is UTF-8."""

    def _open(self) -> BinaryIO:
        stream = self.as_stream()
        if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            stream.seek(0)
        return stream

    def _dialect(self, wanted: Sequence[Column]) -> Dialect:
        with io.TextIOWrapper(self._open(), "utf-8") as stream:
            return find_dialect(list(islice(stream, HEAD)), wanted, self.options, self.origin)

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return self._dialect(wanted).header

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        frames: list[pl.DataFrame] = []
        widths, commas = [], Commas.UNLIKELY
        for frame, own_widths, own_commas in progress.reading(
            self._parsed_blocks(wanted), lambda parsed: len(parsed[0])
        ):
            if in_pieces and sum(map(len, frames)) >= base.BATCH:
                yield Rows(pl.concat(frames, how="diagonal"), [self.origin], commas=commas)
                frames = []
            frames.append(frame)
            widths += own_widths
            commas = max(commas, own_commas)
        notes = ragged(widths, self.origin)
        yield Rows(pl.concat(frames, how="diagonal"), [self.origin], commas=commas, notes=notes)

    def _parsed_blocks(self, wanted: Sequence[Column]) -> Iterator[_Parsed]:
        dialect = self._dialect(wanted)
        places = locate(dialect.header, wanted, self.origin)
        numeric = [places[name] for name in only_numeric(wanted)]
        check = RowCheck(dialect, list(places.values()), numeric, self.origin)
        # As categories, a column of few values takes a quarter of the memory.
        coded = {at for at in places.values() if at not in numeric and dialect.has_few_values(at)}
        with self._open() as stream:
            try:
                yield from in_threads(
                    partial(_parse, places, coded, check), blocks(stream, dialect.delimiter)
                )
            except OpenQuote as fault:
                raise check.refusal(fault.row, OPEN_QUOTE) from None


def _parse(places: Mapping[str, int], coded: Collection[int], check: RowCheck, block: RowBlock) -> _Parsed:
    """`places` has each wanted column's position by frame name, and `coded` those that are categories."""
    rows = np.arange(max(0, check.dialect.skipped - block.start), len(block))
    captions = []
    # A row that starts with a number is neither empty nor captioned, and most rows do.
    if len(worded := np.flatnonzero(~block.starts_with_number(rows))):
        texts = _first_texts(block, rows[worded])
        is_filled = np.ones(len(rows), bool)
        is_filled[worded] = (texts != "").to_numpy()
        if (words := captions_among(texts)).count():
            captions = [words.clear(len(rows)).scatter(worded, words).filter(is_filled).alias(CAPTION)]
        rows = rows[is_filled]
    check.check(block, rows)
    numbers = (rows + (block.start + check.dialect.first_number)).astype(np.uint32)
    columns = list(map(pl.Series.alias, block.columns(rows, [*places.values()]), places))
    columns = [own.cast(pl.Categorical) if places[own.name] in coded else own for own in columns]
    frame = pl.DataFrame([pl.Series(ROW, numbers), *captions, *columns])
    fields = block.widths[rows]
    counts = np.bincount(fields)
    widths = [
        (int(numbers[np.argmax(fields == own)]), int(own), int(counts[own])) for own in counts.nonzero()[0]
    ]
    if block.delimiter == ",":
        return frame, widths, Commas.UNLIKELY
    return frame, widths, Commas.LIKELY if _DECIMAL_COMMA.search(block.text) else Commas.POSSIBLE


def _first_texts(block: RowBlock, rows: Ints) -> pl.Series:
    """The first text in each of these rows, which is "" for an empty row."""
    first = block.cells(rows, 0).str.strip_chars()
    if not len(blank := (first == "").arg_true().to_numpy()):
        return first
    border = rf'\x{ord(block.delimiter):02x}"'
    return first.scatter(blank, block.raw(rows[blank]).str.extract(rf"^[\s{border}]*([^{border}]*)"))
