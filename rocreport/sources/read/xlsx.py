"""What fastexcel does not read of an .xlsx file: merged cells, hidden rows and formulas without values."""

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
    """`merged` has the column, first row and last row of each merged range, all counted from 0.

    `hidden` has the hidden rows, and `uncomputed`, by column, the rows with a formula whose value was never
    saved. Those rows are counted from 1.
    """

    merged: list[tuple[int, int, int]] = field(default_factory=list)
    hidden: list[int] = field(default_factory=list)
    uncomputed: dict[int, list[int]] = field(default_factory=dict)


def survey(content: bytes) -> tuple[bytes, dict[str, SheetDetails]]:
    """The workbook with newer error values replaced by #VALUE!, and the details of an .xlsx's sheets."""
    details: dict[str, SheetDetails] = defaultdict(SheetDetails)
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content, details
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
            raise OSError(f"it unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes")
        has_new_errors = False
        for name, part in _sheets(archive).items():
            xml, sheet = archive.read(part), details[name]
            sheet.uncomputed.update(_uncomputed(xml, b"fullCalcOnLoad" in archive.read("xl/workbook.xml")))
            sheet.hidden.extend(map(int, _HIDDEN.findall(xml) if b"hidden=" in xml else ()))
            for letters, first, last in _MERGED.findall(xml) if b"mergeCell" in xml else ():
                sheet.merged.append((_column(letters), max(0, int(first) - 1), int(last) - 1))
            has_new_errors |= bool(_NEW_ERRORS.search(xml))
        return _with_old_errors(archive) if has_new_errors else content, details


def _with_old_errors(archive: zipfile.ZipFile) -> bytes:
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as mended:
        for name in archive.namelist():
            mended.writestr(name, _NEW_ERRORS.sub(b"v>#VALUE!<", archive.read(name)))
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
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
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
