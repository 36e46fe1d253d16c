"""What an .xlsx file says beside its values, which fastexcel does not pass on."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce
from xml.etree import ElementTree

from rocreport.base import limits

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell [^>]*?ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')
_HIDDEN = re.compile(rb'<(?:\w+:)?row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="([0-9]{1,7})"')
# fastexcel refuses a whole sheet for any error but the seven oldest.
_NEW_ERRORS = re.compile(
    rb"v>#((SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|PYTHON|EXTERNAL|TIMEOUT)!|GETTING_DATA)<"
)
# A formula's column and row, whether it gives text, and its saved value.
_FORMULA = re.compile(
    rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]{1,3})([0-9]{1,7})")(?=[^>]*?\b(t="str"))?[^>]*>\s*'
    rb"<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)


@dataclass(frozen=True)
class SheetDetails:
    """`merged` has, by column, the first and last row of each merged range, from 0. `hidden` is from 1.

    `uncomputed` has, by column, the rows with a formula whose value was never saved, from 1.
    """

    merged: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    hidden: list[int] = field(default_factory=list)
    uncomputed: dict[int, list[int]] = field(default_factory=dict)


class Workbook:
    """Any workbook's bytes. One in another format than .xlsx has no details."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._details: dict[str, SheetDetails] = {}
        self._mended: dict[str, bytes] = {}
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
                    raise OSError(f"it unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes")
                for name, part in _sheets(archive).items():
                    self._survey(name, part, archive.read(part), archive.read("xl/workbook.xml"))

    def _survey(self, name: str, part: str, xml: bytes, book: bytes) -> None:
        details = self._details[name] = SheetDetails(uncomputed=_uncomputed(xml, b"fullCalcOnLoad" in book))
        for letters, first, last in _MERGED.findall(xml) if b"mergeCell" in xml else ():
            details.merged.setdefault(_column(letters), []).append((max(0, int(first) - 1), int(last) - 1))
        if b"hidden=" in xml:
            details.hidden.extend(map(int, _HIDDEN.findall(xml)))
        if _NEW_ERRORS.search(xml):
            self._mended[part] = _NEW_ERRORS.sub(b"v>#VALUE!<", xml)

    def details(self, sheet: str) -> SheetDetails:
        return self._details.get(sheet, SheetDetails())

    def readable(self) -> bytes:
        """The file, with errors that fastexcel knows in place of those that it does not."""
        if not self._mended:
            return self._content
        copy = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self._content)) as archive, zipfile.ZipFile(copy, "w") as mended:
            for name in archive.namelist():
                mended.writestr(name, self._mended.get(name) or archive.read(name))
        return copy.getvalue()


def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0) - 1


def _uncomputed(xml: bytes, awaits_calculation: bool) -> dict[int, list[int]]:
    """A program that writes formulas saves no value for them, or saves 0 and asks Excel to calculate."""
    empty, zero, computed = defaultdict(list), defaultdict(list), set()
    for letters, row, is_text, value in _FORMULA.findall(xml) if b"f>" in xml else ():
        if not value and not is_text:
            empty[_column(letters)].append(int(row))
        elif value == b"0" and awaits_calculation:
            zero[_column(letters)].append(int(row))
        else:
            computed.add(_column(letters))
    return {column: rows for column, rows in zero.items() if column not in computed} | empty


def _sheets(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's part of the archive, by its name."""
    try:
        book, links = (
            ElementTree.fromstring(archive.read(name))
            for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
    except (KeyError, ElementTree.ParseError):
        return {}
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
    parts = {
        sheet.get("name", ""): targets.get(value, "")
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    }
    return {name: part for name, part in parts.items() if part in archive.namelist()}
