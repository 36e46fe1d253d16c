"""A table as CSV, and in blocks that fit a page."""

import csv
import io
import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral, Real
from operator import itemgetter

from rocreport.charts.text import width as text_width
from rocreport.results.table import Table
from rocreport.results.text import Cell

# In ems: the width of a page, the gap between columns, and the width beyond which a text is wrapped.
ROOM, _GAP, _WRAPPED = 62, 1.4, 13


def is_text(table: Table, column: int) -> bool:
    return all(isinstance(row[column], str) for row in table.rows)


def widths(table: Table, text: Callable[[Cell], str]) -> list[float]:
    """What each column needs, in ems, if headings and long texts wrap and numbers do not."""
    needs = []
    sample = table.rows[:: 1 + len(table.rows) // 100]
    for at, heading in enumerate(table.columns):
        cells = text_width(max((text(row[at]) for row in sample), key=len, default=""), 1)
        word = max((text_width(word, 1.07) for word in heading.split()), default=0)
        least = min(max(word, text_width(heading, 1) / 3), _WRAPPED)
        needs.append(max(least, min(cells, _WRAPPED) if is_text(table, at) else cells) + _GAP)
    return needs


def blocks(table: Table, text: Callable[[Cell], str], room: float = ROOM) -> list[Table]:
    """The table's columns in as few blocks as fit the room, about equally wide.

    The columns that name the rows, which are the first and any texts right after it, repeat in each.
    """
    needs = widths(table, text)
    if sum(needs) <= room or len(needs) < 3:
        return [table]
    names = 1
    while names < len(needs) - 2 and is_text(table, names) and sum(needs[: names + 1]) < room / 2:
        names += 1
    free = room - sum(needs[:names])
    groups = _packed(needs, names, free, len(needs))
    even = _packed(needs, names, free, math.ceil((len(needs) - names) / len(groups)))
    picks = [itemgetter(*range(names), *group) for group in (even if len(even) == len(groups) else groups)]
    return [replace(table, columns=[*pick(table.columns)], rows=[*map(pick, table.rows)]) for pick in picks]


def _packed(needs: list[float], first: int, free: float, most: int) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for at in range(first, len(needs)):
        if groups[-1] and (len(groups[-1]) == most or sum(needs[own] for own in [*groups[-1], at]) > free):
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
