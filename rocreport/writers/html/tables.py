"""How a table is set on the page, so that it fits a screen and a sheet of A4 alike."""

from dataclasses import dataclass

from markupsafe import Markup

from rocreport.results.table import Table
from rocreport.results.text import Cell, Estimate, as_text
from rocreport.writers import tables


@dataclass(frozen=True)
class Block:
    """Columns that fit the page, each with its CSS class.

    If `stacked`, intervals stand under their values. `spare` is the percentage of the width to leave empty,
    so that the columns of a narrow table stay together.
    """

    table: Table
    classes: list[str]
    stacked: bool
    spare: int


def blocks(table: Table) -> list[Block]:
    """A table that is too wide first puts its intervals on a second line, and only then breaks."""
    stacked = sum(tables.widths(table, as_text)) > tables.ROOM
    text = _longer_line if stacked else as_text
    laid_out = []
    for part in tables.blocks(table, text):
        spare = round(100 - 100 * (1.35 * sum(tables.widths(part, text)) + 12) / tables.ROOM)
        spare = 0 if table.indented and part.columns[3:] else spare  # Its cells would wrap.
        classes = [_class(part, at, stacked=stacked) for at in range(len(part.columns))]
        laid_out.append(Block(part, classes, stacked, spare if spare > 15 else 0))
    return laid_out


def _longer_line(value: Cell) -> str:
    if isinstance(value, Estimate) and value.interval:
        return f"({value.texts()[1]})"
    return as_text(value)


def _class(table: Table, column: int, *, stacked: bool) -> str:
    """A column's CSS class: `text` wraps, and `left` is for names or where only some have an interval."""
    cells = [row[column] for row in table.rows]
    if tables.is_text(table, column):
        return "text" if any(len(str(value)) > tables.SHORT_TEXT for value in cells) else "left"
    is_mixed = len({bool(getattr(value, "interval", None)) for value in cells if as_text(value)}) > 1
    return "left" if is_mixed and not stacked else ""


def cell(value: Cell, has_brackets: object = False) -> str:
    """A cell's HTML. Its interval, or a last bracket if it `has_brackets`, can take a line of its own."""
    if has_brackets and isinstance(value, str) and len(halves := tables.halves(value)) == 2:
        return Markup("{} <span>{}</span>").format(*map(cell, halves))
    if isinstance(value, str):  # CSS alone could only let every word break anywhere.
        return Markup("<wbr>").join(tables.pieces(value))
    if not (isinstance(value, Estimate) and value.interval):
        return as_text(value)
    return Markup("{} <span>({})</span>").format(*value.texts())
