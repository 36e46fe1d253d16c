"""Checks that two tables can be matched row by row, from their lengths, their empty rows and any ids."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key, plural, quote, words
from rocreport.sources.cells.column import ROW, Column
from rocreport.sources.cells.registers import ID_NAME, SERIAL_NAME
from rocreport.sources.cells.rows import Rows, differing
from rocreport.sources.read.base import Reader
from rocreport.stats.arrays import Ints

_FILE_NAME = re.compile(r"((file|image|img) ?)?(name|path)|file|image|img|url|key")
# The most columns of the same name that are compared, besides those that are named like ids.
_MOST_COMPARED = 20


def is_id_name(name: str) -> bool:
    """Whether a column is named like an id, a serial number or a file. An unnamed index counts too."""
    return name != "1" and any(form.fullmatch(words(name)) for form in (ID_NAME, SERIAL_NAME, _FILE_NAME))


def counts_rows(ids: pl.Series) -> bool:
    """Whether the cells only number the rows, from 0 or 1."""
    numbers = ids.cast(pl.Float64, strict=False).to_numpy()
    return any(np.array_equal(numbers, np.arange(len(ids)) + start) for start in (0, 1))


def _gaps(rows: Rows) -> Ints:
    """The indices of the rows that a skipped line follows. A blank line after every row is no gap."""
    steps = np.diff(rows.numbering())
    return np.flatnonzero(steps > (2 if len(steps) > 1 and (steps == 2).all() else 1))


def require_same_length(ours: Rows, theirs: Rows) -> None:
    """Also refuses tables that both skip lines, in different places: an empty row may be a blank case."""
    pair, gap = (ours, theirs), ""
    if len(odd := np.setxor1d(_gaps(ours), _gaps(theirs))):
        rows = ours if odd[0] in _gaps(ours) else theirs
        gap = (
            f"Only {rows.origins[0]} has an empty row or a total after {rows.unit} "
            f"{rows.numbering()[odd[0]]}. If that is a case without values, write NA in it, and otherwise "
            "remove it."
        )
    if len(ours) != len(theirs):
        problem = " but ".join(f"{rows.origins[0]} has {plural(len(rows), 'row')}" for rows in pair)
        remedy = "Give both a row for each case, in the same order, or match them by a key with `on`."
        if abs(len(ours) - len(theirs)) == 1:
            remedy += " Check too that a table has `names` if, and only if, it has no header."
        raise SpecError(f"{problem}, so they cannot be matched by position. {gap or remedy}")
    if gap and all(len(_gaps(rows)) for rows in pair):
        raise SpecError(f"The rows may be out of step, so they cannot be matched by position. {gap}")


def _read_ids(
    reader: Reader, kept: Rows, wanted: Sequence[Column], names: Sequence[str]
) -> dict[str, pl.Series]:
    """The columns `names` as ids, for the `kept` rows. `wanted` makes the reader find the same header again.

    They are read together or, if that fails, one by one.
    """
    columns, cells = [Column(name, ()) for name in names], dict[str, pl.Series]()
    header = set(map(key, reader.header(wanted)))
    plain = [column for column in wanted if column.key in header]
    for group in [columns, *([column] for column in columns if columns[1:])]:
        with suppress(SpecError):  # A column that the spec does not use may be unreadable.
            (rows,) = reader.read([*plain, *group])
            rows = replace(rows, options=kept.options).keep(np.isin(rows.frame[ROW], kept.numbering()))
            cells |= {column.name: rows.ids(column) for column in group}
        if len(cells) == len(columns):
            break
    return {name: ids for name, ids in cells.items() if ids.count() and len(ids) == len(kept)}


def require_same_order(*tables: tuple[Reader, Rows, Sequence[Column]]) -> None:
    """Refuses two tables whose ids show that their rows are different cases, or in different orders."""
    headers = [{key(name): name for name in reader.header(wanted)} for reader, _, wanted in tables]
    shared = [name for name in headers[0] if name in headers[1]][:_MOST_COMPARED]
    names = [
        [name for name in header.values() if key(name) in shared or is_id_name(name)] for header in headers
    ]
    if not all(names):
        return
    ours, theirs = (_read_ids(*table, compared) for table, compared in zip(tables, names, strict=True))
    conflicts = []
    for (a, here), (b, there) in product(ours.items(), theirs.items()):
        are_twins, are_ids = key(a) == key(b), is_id_name(a) and is_id_name(b)
        if not (are_twins or are_ids):
            continue
        is_counter = counts_rows(here) or counts_rows(there)
        if not (wrong := differing(here, there)).any():
            if are_ids and not is_counter and here.equals(there) and here.is_unique().all():
                return  # These ids prove the match, whatever an old index says.
            continue
        # A few values, such as classes, may well have the same counts in both by chance.
        is_shuffled = here.n_unique() > min(10, len(here) - 1) and here.sort().equals(there.sort())
        # After a split, one table often keeps its old index while the other counts its rows afresh.
        if is_shuffled or (are_twins and are_ids and not is_counter):
            conflicts.append((a, b, int(wrong.arg_true()[0])))
    if conflicts:
        a, b, at = conflicts[0]
        (_, first, _), (_, second, _) = tables
        problem = f"{_cell_in_words(first, a, ours[a], at)}, but {_cell_in_words(second, b, theirs[b], at)}"
        on = a if key(a) == key(b) else f"{{{a}: {b}}}"
        keyed = f"write `on: {on}` in place of `by`" if key(a) and key(b) else "name it, and give it as `on`"
        remedy = f"To match them by this column, {keyed}. If it names no case, remove it from one table."
        raise SpecError(f"{problem}, so the rows do not match by position. {remedy}")


def _cell_in_words(rows: Rows, name: str, ids: pl.Series, at: int) -> str:
    column = f"the column {quote(name)}" if key(name) else "its unnamed column"
    return f"{rows.origins[0]}, {rows.unit} {rows.numbering()[at]} has {quote(ids[at])} in {column}"
