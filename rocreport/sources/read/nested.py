"""Column names that are paths into nested values, such as `gold.label` or `logits[1]`."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, suggest
from rocreport.sources.cells.column import Column, is_mixed, text_of
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.shape import Numeral
from rocreport.sources.read.base import Reader, from_cells

_STEP = re.compile(r"\[(-?[0-9]{1,9})\]|\.([^.\[]+)")
Steps = list[str | int]


def split_path(header: Sequence[str], column: Column) -> tuple[Column, Steps] | None:
    """Splits `gold.label` into the column `gold` and the steps into its values.

    None if the name is not a path, or if the header has a column of exactly that name.
    """
    cuts = [mark.start() for mark in re.finditer(r"[.\[]", column.name)]
    keys = set(map(key, header)) if cuts else set()
    if column.key in keys:
        return None
    for cut in reversed(cuts):
        root, rest = column.name[:cut], column.name[cut:]
        if root and key(root) in keys and not _STEP.sub("", rest):
            steps = [int(item) if item else name for item, name in _STEP.findall(rest)]
            return Column(root, column.at), steps
    return None


def resolves(header: Sequence[str], column: Column) -> bool:
    return column.key in map(key, header) or split_path(header, column) is not None


def value_of(text: str) -> Any:
    """A cell's nested value: JSON, or a list or dict as Python or NumPy prints it. None for other text."""
    text = text.strip()
    if not text.startswith(("[", "{")):
        return None
    printed = re.sub(r"\bnan\b", "NaN", text.replace("'", '"'))
    if '"' not in printed and "," not in printed:
        printed = re.sub(r"(?<=[^\s\[])\s+(?=[^\s\]])", ",", re.sub(r"\.(?![0-9])", ".0", printed))
    for attempt in (text, printed):
        try:
            return json.loads(attempt, parse_float=Numeral, parse_int=Numeral, parse_constant=Numeral)
        except (ValueError, RecursionError):
            continue
    return None


def _follow(value: Any, steps: Steps) -> Any:
    for step in steps:
        if isinstance(step, int) and isinstance(value, list):
            value = value[step] if -len(value) <= step < len(value) else None
        elif isinstance(value, dict):
            if str(step) not in value:
                value, step = {key(field): item for field, item in value.items()}, key(str(step))
            value = value.get(str(step))
        else:
            return None
    return value


def _of_typed(series: pl.Series, steps: Steps) -> pl.Series | None:
    """Follows the steps through a column of Polars' lists or structs. None if they do not fit its type."""
    for step in steps:
        if isinstance(step, int) and series.dtype in (pl.List, pl.Array):
            items = series.list if series.dtype == pl.List else series.arr
            series = items.get(step, null_on_oob=True)
        elif series.dtype == pl.Struct and key(str(step)) in (keys := list(map(key, series.struct.fields))):
            series = series.struct.field(series.struct.fields[keys.index(key(str(step)))])
        else:
            return None
    return series


def picked(rows: Rows, root: Column, steps: Steps, column: Column) -> pl.Series:
    """The values at a path, with null for a row that lacks it. Refuses a path that no row has."""
    series = rows.frame[root.frame_name]
    if series.dtype.is_nested() and not is_mixed(series):
        picks = _of_typed(series, steps)
    else:
        cells = rows.text(root)
        values = [None if cell is None else value_of(cell) for cell in cells]
        unread = pl.Series([value is None for value in values], dtype=pl.Boolean) & ~rows.ids(root).is_null()
        if unread.any() and not unread.all():
            problem = f"{rows.place(unread, root)}: {quote(cells.filter(unread)[0])} is no list or object"
            raise SpecError(f"{problem}, unlike other cells. Correct it, or leave it empty.", *column.at)
        picks = from_cells("", [_follow(value, steps) for value in values])
    if picks is None or (len(picks) and picks.null_count() == len(picks)):
        remedy = suggest(column.name, paths(rows, root) or [root.name], "choices")
        raise SpecError(f"{rows.origins[0]} has nothing at {quote(column.name)}. {remedy}", *column.at)
    return picks.alias(column.frame_name)


def paths(rows: Rows, column: Column, most: int = 100) -> list[str]:
    """The paths to the plain values in a column's first cell, or none if that is itself plain."""

    def below(name: str, value: Any, depth: int) -> list[str]:
        if not isinstance(value, list | dict):
            return [name]
        if len(value) > most or depth > 4:
            return []
        if isinstance(value, list):
            return [path for at, item in enumerate(value) for path in below(f"{name}[{at}]", item, depth + 1)]
        return [path for field, item in value.items() for path in below(f"{name}.{field}", item, depth + 1)]

    cells = text_of(rows.frame[column.frame_name].head(200)).drop_nulls().to_list()
    first = next((cell for cell in cells if cell != ""), None)
    value = value_of(first) if isinstance(first, str) else first
    return below(column.name, value, 0) if isinstance(value, list | dict) else []


def read_paths(reader: Reader, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
    """As `reader.read`, but a column may also be named by a path, or by a name that the header repeats."""
    header = reader.header(wanted) if any(_STEP.search(column.name) for column in wanted) else []
    nested = {column: path for column in wanted if (path := split_path(header, column))}
    stored = [nested[column][0] if column in nested else column for column in wanted]
    roots = {root.frame_name for root, _ in nested.values()} - {column.frame_name for column in wanted}
    for rows in reader.read(stored, in_pieces=in_pieces):
        rows = rows.without_twins(stored)
        columns = {column.frame_name: picked(rows, *path, column) for column, path in nested.items()}
        yield replace(rows, frame=rows.frame.with_columns(columns.values()).drop(roots)) if nested else rows
