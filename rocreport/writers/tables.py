"""A result's table as text for the page and as CSV."""

import csv
import io
import math
from numbers import Integral, Real

from rocreport.base.numbers import number
from rocreport.document.result import Cell, Estimate, Formatted, Table


def cell_text(cell: Cell) -> str:
    if isinstance(cell, Integral):
        return number(int(cell))
    return number(cell) if cell is None or isinstance(cell, float) else str(cell)


def is_text(table: Table, column: int) -> bool:
    return all(isinstance(row[column], str) for row in table.rows)


def _field(value: object) -> str:
    if isinstance(value, str):
        # A leading apostrophe keeps a spreadsheet from running the text as a formula.
        return (
            "'" + value
            if value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
            else value
        )
    if isinstance(value, Integral):
        return str(int(value))
    return repr(float(value)) if isinstance(value, Real) and not math.isnan(value) else ""


def to_csv(table: Table) -> bytes:
    """Numbers in full, and intervals in columns of their own. The BOM tells Excel that it is UTF-8."""
    wide = [any(getattr(row[at], "interval", None) for row in table.rows) for at in range(len(table.columns))]
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(
        _field(name + end)
        for name, three in zip(table.columns, wide, strict=True)
        for end in ("", ", low", ", high")[: 3 if three else 1]
    )
    for row in table.rows:
        fields: list[object] = []
        for cell, three in zip(row, wide, strict=True):
            fields.append(cell.value if isinstance(cell, Estimate | Formatted) else cell)
            fields += (getattr(cell, "interval", None) or (None, None)) if three else ()
        writer.writerow(map(_field, fields))
    return stream.getvalue().encode("utf-8-sig", "replace")
