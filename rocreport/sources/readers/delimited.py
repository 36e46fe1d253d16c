"""CSV and its relatives, as spreadsheets and statistics packages save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from rocreport.base.errors import SpecError
from rocreport.sources.numerals import Commas
from rocreport.sources.readers.base import BATCH, HEAD, collect, filled, find_header, header_rank, text_frame
from rocreport.sources.readers.layout import Layout, RowCheck, are_row_names
from rocreport.sources.rows import ROW, Column, Rows, locate, only_numeric

_DELIMITERS = (",", ";", "\t", "|")
_NO_DELIMITER = "\x1f"
# Below this size the csv module is quick enough, and it is the more forgiving of the two parsers.
_SMALL = 300_000
_SNIFFED = 300_000


@dataclass(frozen=True)
class DelimitedReader:
    """`content` is UTF-8: the file itself, or its text where that had to be unpacked or decoded."""

    content: Path | bytes
    origin: str
    delimiter: str | None = None
    typed: bool = True

    def _open(self) -> TextIO:
        raw = self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)
        return io.TextIOWrapper(raw, "utf-8-sig")

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return self._layout(wanted).header

    def _layout(self, wanted: Sequence[Column]) -> Layout:
        with self._open() as stream:
            lines = list(islice(stream, HEAD))
        if not "".join(lines).strip(",;| \t\n"):
            raise SpecError(
                f"{self.origin} is empty: it has no header and no rows. Save the table again.", "file"
            )
        hint = re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE)
        given = self.delimiter or (hint and hint[1])
        lines = ["\n", *lines[1:]] if hint else lines
        tried = [self._try(lines, each, wanted, bool(hint)) for each in ([given] if given else _DELIMITERS)]
        best = max(tried, key=lambda each: (header_rank(each.header, wanted), len(each.header)))
        if len(best.header) == 1 and not given:
            # With one column, a comma in a value can only be part of that value.
            if header_rank((spaced := self._try(lines, " ", wanted, False)).header, wanted) > header_rank(
                best.header, wanted
            ):
                return spaced
            return self._try(lines, _NO_DELIMITER, wanted, False)
        return best

    def _try(self, lines: list[str], delimiter: str, wanted: Sequence[Column], hinted: bool) -> Layout:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows, ends = [], []
        try:
            for row in reader:
                rows.append(row)
                ends.append(reader.line_num)
        except csv.Error:
            rows, ends = rows or [[]], ends or [1]  # The full read names the row.
        at = find_header(rows, wanted)
        header, body = rows[at], [row for row in rows[at + 1 :] if filled(row)]
        # R's write.table leaves the row names' column out of the header, and quotes the names.
        named = all(line.startswith('"') for line in lines[ends[at] :] if line.strip()) or delimiter == "\t"
        longer = bool(body) and all(len(row) == len(header) + 1 for row in body)
        if (
            named
            and longer
            and are_row_names([row[0] for row in body])
            and any(row[-1].strip() for row in body)
        ):
            header, longer = ["", *header], False
        # A spreadsheet hides a `sep=` line, so it has no row number.
        return Layout(delimiter, header, ends[at], at + 2 - hinted, longer)

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        layout = self._layout(wanted)
        places = locate(layout.header, wanted, self.origin)
        size = self.content.stat().st_size if isinstance(self.content, Path) else len(self.content)
        numeric, commas = set(only_numeric(wanted)), self._commas(layout)
        attempts = [self._parse(layout, places, numeric)]
        if size > _SMALL and self._suits_polars(layout):
            attempts.insert(0, self._scan(layout, places, set(), in_pieces))
            if self.typed and layout.delimiter == ",":
                # Converting while reading saves holding the text, and gives up at the first unusual cell.
                attempts.insert(0, self._scan(layout, places, numeric, in_pieces))
        done = 0
        for attempt in attempts:
            try:
                for frame in attempt:
                    frame = frame.filter(pl.col(ROW) > done) if done else frame
                    done = frame[ROW][-1] if frame.height else done
                    yield Rows(frame, [self.origin], commas=commas)
            except pl.exceptions.PolarsError:
                continue  # The next parser accepts more, and the last one names the row at fault.
            return

    def _head(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content[:_SNIFFED]
        with self.content.open("rb") as stream:
            return stream.read(_SNIFFED)

    def _suits_polars(self, layout: Layout) -> bool:
        head = self._head()
        padded = f'{layout.delimiter} "'.encode() in head
        return (
            layout.delimiter != " "
            and layout.delimiter.isascii()
            and not padded
            and not re.search(rb"\r[^\n]", head)
        )

    def _commas(self, layout: Layout) -> Commas:
        if layout.delimiter == ",":
            return Commas.UNLIKELY
        return Commas.LIKELY if re.search(rb"[0-9],[0-9]", self._head()) else Commas.POSSIBLE

    def _scan(
        self, layout: Layout, places: dict[str, int], numeric: set[str], in_pieces: bool
    ) -> Iterator[pl.DataFrame]:
        width = len(layout.header)
        frame = pl.scan_csv(
            self.content,
            has_header=False,
            separator=layout.delimiter,
            skip_lines=layout.header_lines,
            schema={f"c{at}": pl.String for at in range(width)},
            glob=False,
        )
        # This test reads every column, which is also what makes Polars refuse a row with too many fields.
        has_content = pl.any_horizontal(pl.all().exclude(ROW).str.strip_chars_start() != "")
        columns = [pl.col(f"c{at}").alias(name) for name, at in places.items()]
        unused = [pl.col(f"c{at}") for at in range(width) if at not in places.values()]
        broken = pl.any_horizontal(False, *(each.str.contains("\n", literal=True) for each in unused))
        frame = frame.with_row_index(ROW, layout.first_row).filter(has_content)
        frame = frame.select(ROW, *columns, broken=broken)
        if numeric:
            frame = frame.cast({name: pl.Float64 if name in numeric else pl.Categorical for name in places})
        for piece in collect(frame, in_pieces):
            if piece["broken"].any():
                raise pl.exceptions.ComputeError("A cell of several lines may hide rows.")
            yield piece.drop("broken")

    def _parse(self, layout: Layout, places: dict[str, int], numeric: set[str]) -> Iterator[pl.DataFrame]:
        rows = self._records(layout, RowCheck(layout, places, numeric, self.origin))
        while True:
            kept = [(number, [row[at] for at in places.values()]) for number, row in islice(rows, BATCH)]
            frame = text_frame([[cells[at] for _, cells in kept] for at in range(len(places))])
            frame.columns = list(places)
            yield frame.with_columns(pl.Series(ROW, [number for number, _ in kept], pl.UInt32))
            if len(kept) < BATCH:
                return

    def _records(self, layout: Layout, check: RowCheck) -> Iterator[tuple[int, list[str]]]:
        width, number = len(layout.header), layout.first_row - 1
        padding = re.compile(rf'" +(?={re.escape(layout.delimiter)}|$)')
        with self._open() as stream:
            lines = (padding.sub('"', line) if layout.delimiter != " " else line.strip() for line in stream)
            body = islice(lines, layout.header_lines, None)
            try:
                for row in csv.reader(body, delimiter=layout.delimiter, skipinitialspace=True, strict=True):
                    number += 1
                    check(number, row)
                    if filled(row):
                        yield number, row + [""] * (width - len(row))
            except csv.Error as error:
                problem = (
                    f"{self.origin}, row {number + 1} has a quote that is not "
                    f"closed, or a huge cell ({error})"
                )
                raise SpecError(f'{problem}. Close the quote, and double any " inside it.', "file") from None
