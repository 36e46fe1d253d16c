"""A table as CSV, and in blocks that fit a page."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Integral, Real
from operator import itemgetter

from rocreport.charts.text import width as text_width
from rocreport.results.table import Table
from rocreport.results.text import Cell

# In ems: the width of a page, the gap between columns, the width beyond which a text is wrapped, and the
# width that a table's texts share if they are many.
ROOM, _GAP, _WRAPPED, _ALL_TEXTS = 62, 1.4, 13, 28
# In characters: the longest text that stays on one line, and the longest run of letters that stays whole.
SHORT_TEXT, _LONGEST_WORD = 14, 22
# Where a name without spaces may break: after an underscore or the like, and before a capital.
_JOINT = re.compile(r"(?:(?<=[_/\\:+|])|(?<=\.)(?=\D)|(?<=[a-z])(?=[A-Z]))(?=[^\W_].{2})")
# A text and the bracket that ends it, as in "Women (n = 72)" and "51.1 (13.9)".
_BRACKETED = re.compile(r"(.+) (\([^()]+\))")


def halves(text: str) -> tuple[str, ...]:
    """A text, split before any bracket that ends it. A table with indented rows may wrap its cells there."""
    return pair.groups() if (pair := _BRACKETED.fullmatch(text)) else (text,)


def pieces(text: str) -> list[str]:
    """A text, split where its long words may break."""
    split = [""]
    for word in re.split(r"(\s+)", text):
        first, *others = _word_pieces(word) if len(word) > SHORT_TEXT else [word]
        split[-1] += first
        split += others
    return split


def _word_pieces(word: str) -> Iterator[str]:
    for part in _JOINT.split(word):
        count = math.ceil(len(part) / 12) if len(part) > _LONGEST_WORD else 1
        yield from (part[len(part) * at // count : len(part) * (at + 1) // count] for at in range(count))


def unbroken(text: str) -> list[str]:
    """The stretches of a text that each stay on one line."""
    return [word for piece in pieces(text) for word in piece.split()]


def is_text(table: Table, column: int) -> bool:
    return all(isinstance(row[column], str) for row in table.rows)


def widths(table: Table, text: Callable[[Cell], str]) -> list[float]:
    """What each column needs, in ems, if headings and long texts wrap and numbers do not."""
    needs = []
    sample = table.rows[:: 1 + len(table.rows) // 100]
    texts = [at for at in range(len(table.columns)) if is_text(table, at)]
    wrapped = min(_WRAPPED, _ALL_TEXTS / max(1, len(texts)))
    for at, heading in enumerate(table.columns):
        cells = {text(row[at]) for row in sample}
        if table.indented:
            cells = {half for cell in cells for half in halves(cell)}
        need = text_width(max(sorted(cells), key=len, default=""), 1)
        if at in texts and any(len(cell) > SHORT_TEXT for cell in cells):
            need = max(
                [min(need, wrapped), *(text_width(word, 1) for cell in cells for word in unbroken(cell))]
            )
        word = max((text_width(word, 1.07) for word in unbroken(heading)), default=0)
        needs.append(max(need, word, min(text_width(heading, 1) / 3, _WRAPPED)) + _GAP)
    return needs


def blocks(table: Table, text: Callable[[Cell], str], room: float = ROOM) -> list[Table]:
    """The table's columns in as few blocks as fit the room, about equally wide.

    The columns that name the rows, which are the first and any texts right after it, repeat in each.
    """
    needs = widths(table, text)
    if sum(needs) <= room or len(needs) < 3:
        return [table]
    names = 1
    while names < len(needs) - 1 and is_text(table, names) and sum(needs[: names + 1]) < 0.8 * room:
        names += 1
    free = room - sum(needs[:names])
    groups = _packed(needs, names, free, len(needs))
    even = _packed(needs, names, free, math.ceil((len(needs) - names) / len(groups)))
    picks = [itemgetter(*range(names), *group) for group in (even if len(even) == len(groups) else groups)]
    return [replace(table, columns=[*pick(table.columns)], rows=[*map(pick, table.rows)]) for pick in picks]


def _packed(needs: list[float], first: int, free: float, most: int) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for at in range(first, len(needs)):
        if groups[-1] and (
            len(groups[-1]) == most or sum(needs[column] for column in [*groups[-1], at]) > free
        ):
            groups.append([])
        groups[-1].append(at)
    return groups


def _field(value: object) -> str:
    if isinstance(value, str):
        # A leading apostrophe keeps a spreadsheet from running the text as a formula.
        is_formula = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
        return f"'{value}" if is_formula else value
    if isinstance(value, Integral):
        return str(int(value))
    return repr(float(value)) if isinstance(value, Real) and not math.isnan(value) else ""


def to_csv(table: Table) -> bytes:
    """Numbers in full, and intervals in columns of their own. The BOM tells Excel that it is UTF-8."""
    columns = table.tidy()
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(_field(name) for name, _ in columns)
    writer.writerows(zip(*(map(_field, values) for _, values in columns), strict=True))
    return stream.getvalue().encode("utf-8-sig", "replace")
