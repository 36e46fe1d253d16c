"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import fastexcel
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, quoted, suggest
from rocreport.sources.readers.base import HEAD, find_header, header_rank
from rocreport.sources.rows import ROW, Column, Rows, locate


@dataclass(frozen=True)
class _Sheet:
    name: str
    cells: pl.DataFrame
    header_at: int
    header: list[str]


@dataclass(frozen=True)
class WorkbookReader:
    content: Path | bytes
    origin: str
    sheet: str | None = None

    @cached_property
    def _book(self) -> fastexcel.ExcelReader:
        return fastexcel.read_excel(self.content)

    def _load(self, name: str, dtype: fastexcel.DType) -> pl.DataFrame:
        sheet = self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        # Empty columns on the left are put back, so that columns are numbered as in the sheet.
        skipped = range(min((each.absolute_index for each in sheet.selected_columns), default=0))
        return sheet.to_polars().select(*(pl.lit(None, pl.String).alias(str(at)) for at in skipped), pl.all())

    def _choose(self, wanted: Sequence[Column]) -> _Sheet:
        names = self._book.sheet_names
        if self.sheet is not None:
            if not (named := [name for name in names if key(name) == key(self.sheet)]):
                remedy = suggest(self.sheet, names, "sheets")
                raise SpecError(f"{self.origin} has no sheet {quote(self.sheet)}. {remedy}", "sheet")
            names = named
        sheets = []
        for name in names:
            cells = self._load(name, "string")
            if head := cells.head(HEAD).fill_null("").rows():
                at = find_header(head, wanted)
                sheets.append(_Sheet(name, cells, at, list(head[at])))
        if not sheets:
            raise SpecError(
                f"{self.origin} is empty: it has no header and no rows. Save the table again.", "file"
            )
        best = max(header_rank(sheet.header, wanted) for sheet in sheets)
        fitting = [sheet for sheet in sheets if header_rank(sheet.header, wanted) == best]
        if len(fitting) > 1 and best == len({column.key for column in wanted}):
            problem = f"{self.origin} has several sheets that fit: {quoted(sheet.name for sheet in fitting)}"
            raise SpecError(f"{problem}. Choose one with `sheet:` in the source.", "file")
        return fitting[0]

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return self._choose(wanted).header

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        sheet = self._choose(wanted)
        origin = f"{self.origin}, sheet {quote(sheet.name)}"
        places = locate(sheet.header, wanted, origin)
        floats = self._load(sheet.name, "float")
        columns = []
        for name, at in places.items():
            # As text, numbers are cut to nine decimals; as floats, text is lost. So read both.
            text, value = sheet.cells.to_series(at), floats.to_series(at)
            is_number = text.cast(pl.Float64, strict=False).is_not_null() & value.is_not_null()
            columns.append(value.cast(pl.String).str.strip_suffix(".0").zip_with(is_number, text).alias(name))
        has_content = sheet.cells.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
        frame = pl.DataFrame(columns).with_row_index(ROW, 1).filter(has_content)
        yield Rows(frame.filter(pl.col(ROW) > sheet.header_at + 1), [origin])
