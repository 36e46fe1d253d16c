"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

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
from rocreport.sources.read.header import HEAD, Header, check_names, find_header, header_rank, refuse_data
from rocreport.sources.shape.totals import captions_among


@dataclass(frozen=True)
class _Sheet:
    """`cells` has every cell as text, in the sheet's own rows and columns."""

    name: str
    cells: pl.DataFrame
    header: Header
    is_visible: bool


@dataclass(frozen=True)
class WorkbookReader:
    content: Path | bytes
    origin: str
    sheet: str | None = None
    names: Sequence[str] | None = None

    @cached_property
    def _book(self) -> xlsx.Workbook:
        return xlsx.Workbook(self.content.read_bytes() if isinstance(self.content, Path) else self.content)

    @cached_property
    def _cells(self) -> fastexcel.ExcelReader:
        return fastexcel.read_excel(self._book.readable())

    def _load(self, name: str, dtype: fastexcel.DType) -> tuple[pl.DataFrame, bool]:
        """A sheet's cells, with merged ones repeated downwards, and whether it is visible."""
        sheet = self._cells.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        columns = sheet.to_polars().get_columns()
        # Empty columns on the left are put back, so that columns are numbered as in the sheet.
        skipped = min((column.absolute_index for column in sheet.selected_columns), default=0)
        columns = [columns[0].clear(len(columns[0])) for _ in range(skipped)] + columns
        for at, spans in self._book.details(name).merged.items():
            if at < len(columns):
                index = np.arange(len(columns[at]))
                for first, last in spans:
                    index[first : last + 1] = first
                columns[at] = columns[at].gather(index)
        cells = pl.DataFrame([column.alias(str(at)) for at, column in enumerate(columns)])
        return cells, sheet.visible == "visible"

    def _choose(self, wanted: Sequence[Column]) -> _Sheet:
        names = self._cells.sheet_names
        if self.sheet is not None:
            if not (named := [name for name in names if key(name) == key(self.sheet)]):
                remedy = suggest(self.sheet, names, "sheets")
                raise SpecError(f"{self.origin} has no sheet {quote(self.sheet)}. {remedy}", "sheet")
            names = named
        sheets = []
        for name in names:
            cells, is_visible = self._load(name, "string")
            if head := cells.head(HEAD).fill_null("").rows():
                sheets.append(_Sheet(name, cells, find_header(head, wanted, self.names), is_visible))
        if not sheets:
            raise SpecError(
                f"{self.origin} is empty: it has no header and no rows. Save the table again.", "file"
            )
        merits = [(header_rank(sheet.header.names, wanted), sheet.is_visible) for sheet in sheets]
        fitting = [sheet for sheet, merit in zip(sheets, merits, strict=True) if merit == max(merits)]
        if len(fitting) > 1 and max(merits)[0] == len({column.key for column in wanted}):
            problem = f"{self.origin} has several sheets that fit: {quoted(sheet.name for sheet in fitting)}"
            raise SpecError(
                f"{problem}. Choose one with {spell_option('sheet', where='in the source')}.", "file"
            )
        return fitting[0]

    def _header(self, sheet: _Sheet) -> list[str]:
        """A name for each of the sheet's columns."""
        origin, names = f"{self.origin}, sheet {quote(sheet.name)}", sheet.header.names
        if self.names is None:
            refuse_data(names, sheet.cells.slice(sheet.header.end, HEAD).fill_null("").rows(), origin)
            return names
        start = next((at for at, column in enumerate(sheet.cells) if column.count()), 0)
        check_names(names, sheet.cells.width - start, origin)
        return [""] * start + names

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return self._header(self._choose(wanted))

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        sheet = self._choose(wanted)
        origin = f"{self.origin}, sheet {quote(sheet.name)}"
        places = locate(self._header(sheet), wanted, origin)
        for column in wanted:
            self._refuse_uncomputed(sheet, column, places[column.frame_name], origin)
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
        captions = _first_texts(sheet.cells)
        frame = pl.DataFrame([captions_among(captions).alias(CAPTION), *columns]).with_row_index(ROW, 1)
        frame = frame.filter(pl.col(ROW) > sheet.header.end, captions.is_not_null())
        yield Rows(frame, [origin], notes=self._hidden(sheet.name, frame[ROW], origin))

    def _refuse_uncomputed(self, sheet: _Sheet, column: Column, at: int, origin: str) -> None:
        rows = [
            row for row in self._book.details(sheet.name).uncomputed.get(at, ()) if row > sheet.header.end
        ]
        # The formula of a total is not needed. Its row says what it is, or has nothing else in it.
        texts = (
            _first_texts(sheet.cells).extend_constant(None, rows[-1]) if rows else pl.Series(dtype=pl.String)
        )
        is_total = captions_among(texts).is_not_null() | (texts.is_null() & (len(rows) == 1))
        if rows := [row for row in rows if not is_total[row - 1]]:
            problem = f"{origin}, row {rows[0]}, column {quote(column.name)}: this formula has no saved value"
            remedy = "Open the workbook in Excel or LibreOffice, recalculate it, and save it."
            raise SpecError(f"{problem}. {remedy}", *column.at)

    def _hidden(self, sheet: str, numbers: pl.Series, origin: str) -> list[Note]:
        if not (count := int(numbers.is_in(self._book.details(sheet).hidden).sum())):
            return []
        problem = f"{origin} hides or filters out {plural(count, 'row')}, which count all the same"
        return [Note("hidden-rows", f"{problem}. To leave rows out, use `where`.")]


def _first_texts(cells: pl.DataFrame) -> pl.Series:
    """Each row's first cell that is not empty, or null for an empty row."""
    return cells.select(pl.coalesce(pl.all().str.strip_chars().replace("", None))).to_series()
