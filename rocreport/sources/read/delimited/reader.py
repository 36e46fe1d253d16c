"""CSV and its relatives, as spreadsheets and statistics packages save them."""

import codecs
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import BinaryIO

import numpy as np
import polars as pl

from rocreport.base import progress
from rocreport.sources.cells import numerals
from rocreport.sources.cells.column import CAPTION, ROW, TWIN, Column, locate, only_numeric
from rocreport.sources.cells.numerals import Commas
from rocreport.sources.cells.rows import MISSING_NUMBERS, Rows, missing_spellings
from rocreport.sources.read import base
from rocreport.sources.read.delimited.blocks import OpenQuote, RowBlock, blocks
from rocreport.sources.read.delimited.dialect import Dialect, find_dialect
from rocreport.sources.read.delimited.row_check import OPEN_QUOTE, RowCheck, ragged
from rocreport.sources.read.header import HEAD
from rocreport.sources.shape.totals import captions_among
from rocreport.stats.arrays import Ints, in_threads

# The comma comes first, since a search for one fixed character is many times faster.
_DECIMAL_COMMA = re.compile(rb",(?<=[0-9],)[0-9]")
# A block's wanted columns, the widths of its rows as `ragged` takes them, and its hint of decimal commas.
_Parsed = tuple[pl.DataFrame, list[tuple[int, int, int]], Commas]
_Convert = Callable[[pl.Series], pl.Series]


class _NeedsText(Exception):
    """A cell such as 5% or "1,5" can change how the others of its column are read, so they must stay text."""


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
        if not in_pieces:
            # Keeping no text for plain numbers saves a third of the time to read 10 million rows.
            with suppress(_NeedsText):
                return iter(list(self._pieces(wanted, in_pieces=False, as_numbers=True)))
        return self._pieces(wanted, in_pieces=in_pieces, as_numbers=False)

    def _pieces(self, wanted: Sequence[Column], *, in_pieces: bool, as_numbers: bool) -> Iterator[Rows]:
        frames: list[pl.DataFrame] = []
        widths, commas = [], Commas.UNLIKELY
        for frame, own_widths, own_commas in progress.reading(
            self._parsed_blocks(wanted, as_numbers), lambda parsed: len(parsed[0])
        ):
            if in_pieces and sum(map(len, frames)) >= base.BATCH:
                yield Rows(pl.concat(frames, how="diagonal"), [self.origin], commas=commas)
                frames = []
            frames.append(frame)
            widths += own_widths
            commas = max(commas, own_commas)
        notes = ragged(widths, self.origin)
        yield Rows(pl.concat(frames, how="diagonal"), [self.origin], commas=commas, notes=notes)

    def _parsed_blocks(self, wanted: Sequence[Column], as_numbers: bool) -> Iterator[_Parsed]:
        dialect = self._dialect(wanted)
        places = locate(dialect.header, wanted, self.origin)
        numeric = {places[name]: column for name, column in only_numeric(wanted).items()}
        check = RowCheck(dialect, list(places.values()), list(numeric), self.origin)
        # As categories, a column of few values takes a quarter of the memory.
        types: dict[int, _Convert] = {
            at: _categories for at in places.values() if at not in numeric and dialect.has_few_values(at)
        }
        # Beside other delimiters a dot may group thousands, and twin columns are compared as text.
        has_twins = any(name.startswith(TWIN) for name in places)
        if as_numbers and dialect.delimiter == "," and self.options.decimal != "," and not has_twins:
            convert = partial(_numbers, missing_spellings(self.options, MISSING_NUMBERS))
            types |= {at: convert for at, column in numeric.items() if not column.indeterminate}
        with self._open() as stream:
            try:
                yield from in_threads(
                    partial(_parse, places, types, check), blocks(stream, dialect.delimiter)
                )
            except OpenQuote as fault:
                raise check.refusal(fault.row, OPEN_QUOTE) from None


def _categories(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.Categorical)


def _numbers(missing: set[str], cells: pl.Series) -> pl.Series:
    if (numbers := numerals.plain(cells, missing)) is None:
        raise _NeedsText
    return numbers


def _parse(
    places: Mapping[str, int], types: Mapping[int, _Convert], check: RowCheck, block: RowBlock
) -> _Parsed:
    """`places` has each wanted column's position by frame name. Those without `types` stay text."""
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
    columns = [types[at](own) if (at := places[own.name]) in types else own for own in columns]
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
