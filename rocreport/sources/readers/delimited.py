"""CSV and its relatives, as spreadsheets and statistics packages save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.notes import Note
from rocreport.sources.numerals import Commas
from rocreport.sources.readers.base import BATCH, collect
from rocreport.sources.readers.header import HEAD, check_names, filled, find_header, header_rank, refuse_data
from rocreport.sources.readers.layout import Layout, RowCheck, are_row_names, ragged
from rocreport.sources.readers.regular import is_regular
from rocreport.sources.rows import Rows
from rocreport.sources.slots import CAPTION, ROW, Column, locate, only_numeric

_DELIMITERS = (",", ";", "\t", "|")
_NO_DELIMITER = "\x1f"
# Below this size the csv module is quick enough, and it is the more forgiving of the two parsers.
_SMALL = 300_000
_SNIFFED = 300_000
# Polars takes a file that starts with one of these for a compressed one.
_ZLIB = (b"x\x01", b"x^", b"x\x9c", b"x\xda")

Piece = tuple[pl.DataFrame, list[Note]]


@dataclass(frozen=True)
class DelimitedReader:
    """`content` is UTF-8: the file itself, or its text where that had to be unpacked or decoded."""

    content: Path | bytes
    origin: str
    delimiter: str | None = None
    typed: bool = True
    names: Sequence[str] | None = None

    def _bytes(self) -> BinaryIO:
        return self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)

    def _open(self) -> TextIO:
        return io.TextIOWrapper(self._bytes(), "utf-8-sig")

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return self._layout(wanted).header

    def _layout(self, wanted: Sequence[Column]) -> Layout:
        with self._open() as stream:
            # Ten rows of a wide table say as much as 200 of a narrow one.
            lines = list(islice(stream, 10))
            lines += stream.readlines(_SNIFFED)[: HEAD - 10]
        if not "".join(lines).strip(",;| \t\n"):
            raise SpecError(
                f"{self.origin} is empty: it has no header and no rows. Save the table again.", "file"
            )
        hint = re.fullmatch(r'"?sep=([^"\n])"?\W*', lines[0], re.IGNORECASE)
        given = self.delimiter or (hint and hint[1])
        lines = ["\n", *lines[1:]] if hint else lines
        layout = self._try(lines, given, wanted, bool(hint)) if given else self._guess(lines, wanted)
        if self.names is None:
            refuse_data(layout.header, layout.body, self.origin)
        elif layout.body:
            check_names(self.names, _width(layout), self.origin)
        return layout

    def _guess(self, lines: list[str], wanted: Sequence[Column]) -> Layout:
        """The layout under the delimiter that finds the most of the wanted names, or fits `names`."""
        text = "".join(lines)
        tried = [self._try(lines, each, wanted) for each in _DELIMITERS if each in text]
        # With one column, a comma in a value can only be part of that value.
        single = self._try(lines, _NO_DELIMITER, wanted)
        if self.names:
            tried = [single, *tried[::-1], self._try(lines, " ", wanted)]
            return max(tried, key=lambda each: (_width(each) == len(each.header), _width(each)))
        best = max(tried or [single], key=lambda each: (header_rank(each.header, wanted), len(each.header)))
        rank = header_rank(best.header, wanted)
        if len(best.header) > 1 and (rank or not wanted):
            return best
        spaced = self._try(lines, " ", wanted)
        is_regular = len(best.header) == 1 and {len(row) for row in spaced.body} == {len(spaced.header)}
        if header_rank(spaced.header, wanted) > rank or (is_regular and not rank):
            return spaced
        return best if len(best.header) > 1 else single

    def _try(
        self, lines: list[str], delimiter: str, wanted: Sequence[Column], hinted: bool = False
    ) -> Layout:
        reader = csv.reader(_tidied(lines, delimiter), delimiter=delimiter, skipinitialspace=True)
        rows, ends = [], [0]
        try:
            for row in reader:
                rows.append(row)
                ends.append(reader.line_num)
        except csv.Error:
            rows, ends = rows or [[]], [*ends, 1]  # The full read names the row.
        found = find_header(rows, wanted, self.names)
        header, end = found.names, ends[found.end]
        body = [row for row in rows[found.end :] if any(map(str.strip, row))]
        if header[:1] == ["#"] and delimiter == " " and all(len(row) < len(header) for row in body):
            header = header[1:]  # NumPy writes its header as a comment.
        # R's write.table leaves the row names' column out of the header, and quotes the names.
        named = all(line.startswith('"') for line in lines[end:] if line.strip()) or delimiter == "\t"
        longer = bool(body) and all(len(row) == len(header) + 1 for row in body)
        is_indexed = named and longer and not self.names and are_row_names([row[0] for row in body])
        if is_indexed and any(row[-1].strip() for row in body):
            header, longer = ["", *header], False
        # A spreadsheet hides a `sep=` line, so it has no row number.
        return Layout(delimiter, header, end, found.end + 1 - hinted, longer, body)

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        layout = self._layout(wanted)
        places = locate(layout.header, wanted, self.origin)
        size = self.content.stat().st_size if isinstance(self.content, Path) else len(self.content)
        numeric, commas = set(only_numeric(wanted)), self._commas(layout)
        check = RowCheck(layout, places, numeric, self.origin)
        attempts = [self._parse(layout, places, check)]
        if size > _SMALL and self._suits_polars(layout) and (survey := self._survey(layout, check)):
            attempts.insert(0, self._scan(layout, places, set(), survey, in_pieces))
            if self.typed and layout.delimiter == "," and numeric:
                # Converting while reading saves holding the text, and gives up at the first unusual cell.
                attempts.insert(0, self._scan(layout, places, numeric, survey, in_pieces))
        done = 0
        for attempt in attempts:
            try:
                for frame, notes in attempt:
                    frame = frame.filter(pl.col(ROW) > done) if done else frame
                    done = frame[ROW][-1] if frame.height else done
                    yield Rows(frame, [self.origin], commas=commas, notes=notes)
            except pl.exceptions.PolarsError:
                continue  # The next parser accepts more, and the last one names the row at fault.
            return

    def _head(self) -> bytes:
        with self._bytes() as stream:
            return stream.read(_SNIFFED)

    def _suits_polars(self, layout: Layout) -> bool:
        head = self._head()
        return (
            layout.delimiter != " "
            and layout.delimiter.isascii()
            and not head.startswith(_ZLIB)
            and bool(layout.header[-1].strip() or layout.delimiter != ",")
            and not re.search(rb"\r[^\n]", head)
        )

    def _commas(self, layout: Layout) -> Commas:
        if layout.delimiter == ",":
            return Commas.UNLIKELY
        return Commas.LIKELY if re.search(rb"[0-9],[0-9]", self._head()) else Commas.POSSIBLE

    def _survey(self, layout: Layout, check: RowCheck) -> tuple[pl.Series, list[Note]] | None:
        """The numbers of the empty rows, and a note on short ones. None if rows need a closer look.

        It looks at whole lines, since an expression for each column of a wide table takes gigabytes.
        """
        mark, width = layout.delimiter, len(layout.header)
        with self._bytes() as stream:
            for _ in range(layout.header_lines):
                stream.readline()
            if is_regular(stream, mark.encode(), width, check.holds_rows):
                return pl.Series(dtype=pl.UInt32), []
        line = pl.col("line")
        lines = pl.scan_lines(self.content, glob=False).slice(layout.header_lines)
        lines = lines.with_row_index(ROW, layout.first_row)
        quoted = rf'(^|\x{ord(mark):02x})"(?:[^"]|"")*"'
        for bare in (line, line.str.replace_all(quoted, "${1}")):
            facts = lines.select(
                ROW,
                fields=bare.str.count_matches(mark, literal=True) + 1,
                has_quote=bare.str.contains('"', literal=True),
                is_empty=line.str.strip_chars_start(f'{mark} \t\r\xa0"') == "",
            )
            try:
                if facts.head(HEAD).select(pl.col("has_quote").any()).collect().item():
                    continue
                odd = facts.filter((pl.col("fields") != width) | pl.col("has_quote") | pl.col("is_empty"))
                found = odd.collect(engine="streaming")
            except pl.exceptions.PolarsError:
                return None
            if not found["has_quote"].any():
                short = found.filter(~pl.col("is_empty"))
                if (found["fields"] > width).any():
                    return None
                lengths = short.group_by("fields").agg(pl.len(), pl.col(ROW).min()).rows()
                counts = {fields: (count, first) for fields, count, first in lengths}
                if counts:
                    whole = facts.filter(pl.col("fields") == width, ~pl.col("is_empty"))
                    count, first = (
                        whole.select(pl.len(), pl.col(ROW).min()).collect(engine="streaming").row(0)
                    )
                    counts |= {width: (count, first)} if count else {}
                return found.filter("is_empty")[ROW], ragged(counts, self.origin)
        return None

    def _scan(
        self,
        layout: Layout,
        places: dict[str, int],
        numeric: set[str],
        survey: tuple[pl.Series, list[Note]],
        in_pieces: bool,
    ) -> Iterator[Piece]:
        floats = {places[name] for name in numeric}
        frame = pl.scan_csv(
            self.content,
            has_header=False,
            separator=layout.delimiter,
            skip_lines=layout.header_lines,
            schema={f"c{at}": pl.Float64 if at in floats else pl.String for at in range(len(layout.header))},
            glob=False,
        )
        empty, notes = survey
        frame = frame.with_row_index(ROW, layout.first_row)
        frame = frame.select(ROW, *(pl.col(f"c{at}").alias(name) for name, at in places.items()))
        if len(empty):
            frame = frame.filter(~pl.col(ROW).is_in(empty.implode()))
        if numeric:
            frame = frame.cast({name: pl.Categorical for name in places if name not in numeric})
        for piece in collect(frame, in_pieces):
            yield piece, notes

    def _parse(self, layout: Layout, places: dict[str, int], check: RowCheck) -> Iterator[Piece]:
        rows = self._records(layout, check)
        lengths: Counter[int] = Counter()
        firsts: dict[int, int] = {}
        while True:
            numbers, kept = [], []
            for number, caption, row in islice(rows, BATCH):
                lengths[len(row)] += 1
                firsts.setdefault(len(row), number)
                numbers.append(number)
                kept.append([caption, *(row[at] if at < len(row) else "" for at in places.values())])
            names = [CAPTION, *places]
            columns = [
                pl.Series(name, [cells[at] for cells in kept], pl.String) for at, name in enumerate(names)
            ]
            frame = pl.DataFrame([pl.Series(ROW, numbers, pl.UInt32), *columns])
            if len(kept) < BATCH:
                yield frame, ragged({each: (lengths[each], firsts[each]) for each in lengths}, self.origin)
                return
            yield frame, []

    def _records(self, layout: Layout, check: RowCheck) -> Iterator[tuple[int, str, list[str]]]:
        """Each row that is not empty, with its number and its first text."""
        number = layout.first_row - 1
        with self._open() as stream:
            body = islice(_tidied(stream, layout.delimiter), layout.header_lines, None)
            try:
                for row in csv.reader(body, delimiter=layout.delimiter, skipinitialspace=True, strict=True):
                    number += 1
                    check(number, row)
                    if caption := next(filter(str.strip, row), ""):
                        yield number, caption, row
            except csv.Error as error:
                problem = f"{self.origin}, row {number + 1} has a quote that is not closed, or a huge cell"
                raise SpecError(
                    f'{problem} ({error}). Close the quote, and double any " inside it.', "file"
                ) from None


def _tidied(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Without the spaces that only align the cells."""
    if delimiter == " ":
        return (line.replace("\t", " ").strip() for line in lines)
    padding = re.compile(rf'" +(?={re.escape(delimiter)}|$)')
    return (padding.sub('"', line) if '" ' in line else line for line in lines)


def _width(layout: Layout) -> int:
    """The usual number of fields in a row, without those that are empty in all."""
    usual = Counter(map(len, layout.body)).most_common(1)[0][0] if layout.body else 0
    while usual > len(layout.header) and not any(filled(row[usual - 1 :]) for row in layout.body):
        usual -= 1
    return usual
