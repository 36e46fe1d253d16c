"""Excel and OpenDocument workbooks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import fastexcel
import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key, plural, quote, quoted, suggest
from rocreport.base.notes import Note
from rocreport.base.terms import spell_option
from rocreport.sources.cells.column import CAPTION, ROW, Column, locate, mixed_cells
from rocreport.sources.cells.rows import Rows
from rocreport.sources.read import xlsx
from rocreport.sources.read.base import Stored
from rocreport.sources.read.header import HEAD, Header, check_names, empty_file, find_header, refuse_data
from rocreport.sources.shape.totals import captions_among
from rocreport.stats.arrays import Ints


class _Sheet(NamedTuple):
    """`cells` has every cell as text, in the sheet's own rows and columns."""

    name: str
    origin: str
    cells: pl.DataFrame
    header: Header


@dataclass
class WorkbookReader(Stored):
    def __post_init__(self) -> None:

        with self.as_stream() as stream:
            readable, self._details = xlsx.survey(stream.read())
        self._book = fastexcel.read_excel(readable)

    def _load(self, name: str, dtype: Literal["string", "float", "boolean"]) -> tuple[pl.DataFrame, bool]:
        """A sheet's cells, with merged ones repeated downwards, and whether it is visible."""
        sheet = self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        columns = sheet.to_polars().get_columns()
        # Empty columns on the left are put back, so that columns are numbered as in the sheet.
        skipped = min((column.absolute_index for column in sheet.selected_columns), default=0)
        columns = [columns[0].clear(len(columns[0])) for _ in range(skipped)] + columns
        sources: dict[int, Ints] = defaultdict(lambda: np.arange(sheet.height))
        for at, first, last in self._details[name].merged:
            sources[at][first : last + 1] = first
        cells = {
            str(at): column.gather(sources[at]) if at in sources else column
            for at, column in enumerate(columns)
        }
        return pl.DataFrame(cells), sheet.visible == "visible"

    def _choose(self, wanted: Sequence[Column]) -> _Sheet:
        """The sheet that names the most wanted columns. Of equals, a visible one beats a hidden one."""
        given, by_merit = self.options.sheet, defaultdict(list)
        names = [name for name in self._book.sheet_names if key(given or name) == key(name)]
        if given and not names:
            remedy = suggest(given, self._book.sheet_names, "sheets")
            raise SpecError(f"{self.origin} has no sheet {quote(given)}. {remedy}", "sheet")
        for name in names:
            cells, is_visible = self._load(name, "string")
            if head := cells.head(HEAD).fill_null("").rows():
                header = find_header(head, wanted, self.options.names)
                origin = f"{self.origin}, sheet {quote(name)}"
                by_merit[header.rank, is_visible].append(_Sheet(name, origin, cells, header))
        if not by_merit:
            raise empty_file(self.origin)
        best, *others = fitting = by_merit[max(by_merit)]
        if others and best.header.rank == len({column.key for column in wanted}):
            problem = f"{self.origin} has several sheets that fit: {quoted(sheet.name for sheet in fitting)}"
            remedy = f"Choose one with {spell_option('sheet', where='in the source')}."
            raise SpecError(f"{problem}. {remedy}", "file")
        return best

    def _header(self, sheet: _Sheet) -> list[str]:
        """A name for each of the sheet's columns."""
        names = sheet.header.names
        if self.options.names is None:
            refuse_data(names, sheet.cells.slice(sheet.header.end, HEAD).fill_null("").rows(), sheet.origin)
            return names
        start = next((at for at, column in enumerate(sheet.cells) if column.count()), 0)
        check_names(names, sheet.cells.width - start, sheet.origin)
        return [""] * start + names

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return self._header(self._choose(wanted))

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        sheet = self._choose(wanted)
        places, details = locate(self._header(sheet), wanted, sheet.origin), self._details[sheet.name]
        # Each row's first cell that is not empty, or null for an empty row.
        firsts = sheet.cells.select(pl.coalesce(pl.all().str.strip_chars().replace("", None))).to_series()
        for column in wanted:
            _refuse_uncomputed(sheet, column, details.uncomputed.get(places[column.frame_name], ()), firsts)
        # As text, numbers are cut to nine decimals. As floats, text such as 1.10 is converted too. Only
        # cells that are stored as numbers or logicals have a value as booleans.
        floats, booleans = (self._load(sheet.name, dtype)[0] for dtype in ("float", "boolean"))
        columns = []
        for name, at in places.items():
            text, numbers = sheet.cells.to_series(at), floats.to_series(at)
            numbers = numbers.set(booleans.to_series(at).is_null(), None)
            is_number = numbers.is_not_null() & text.cast(pl.Float64, strict=False).is_not_null()
            text = numbers.cast(pl.String).str.strip_suffix(".0").zip_with(is_number, text)
            columns.append(mixed_cells(text.alias(name), numbers))
        frame = pl.DataFrame([captions_among(firsts).alias(CAPTION), *columns]).with_row_index(ROW, 1)
        frame = frame.filter(pl.col(ROW) > sheet.header.end, firsts.is_not_null())
        notes = []
        if hidden := int(frame[ROW].is_in(details.hidden).sum()):
            problem = f"{sheet.origin} hides or filters out {plural(hidden, 'line')}, which still count"
            notes.append(Note("hidden-rows", f"{problem}.", "To leave rows out, use `where`."))
        yield Rows(frame, [sheet.origin], notes=notes)


def _refuse_uncomputed(sheet: _Sheet, column: Column, uncomputed: Sequence[int], firsts: pl.Series) -> None:
    """`uncomputed` has the rows whose formula has no value, and `firsts` each row's first text."""
    rows = [row for row in uncomputed if row > sheet.header.end]
    # The formula of a total is not needed. Its row says what it is, or has nothing else in it.
    texts = firsts.gather([row - 1 for row in rows], null_on_oob=True)
    is_total = captions_among(texts).is_not_null() | (texts.is_null() & (len(rows) == 1))
    if not is_total.all():
        place = f"{sheet.origin}, row {rows[is_total.arg_min() or 0]}, column {quote(column.name)}"
        remedy = "Open the workbook in Excel or LibreOffice, recalculate it, and save it."
        raise SpecError(f"{place}: this formula has no saved value. {remedy}", *column.at)
