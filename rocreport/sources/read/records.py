"""JSON and JSON Lines, and columns typed into a spec."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import narwhals as nw
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import plural, quote
from rocreport.base.terms import spell_option
from rocreport.sources.options.shape import Numeral
from rocreport.sources.read.base import from_cells
from rocreport.sources.read.frames import FrameReader
from rocreport.sources.read.header import check_names

NamedColumns = Sequence[tuple[str, Sequence[Any]]]


class _Object(dict[str, Any]):
    """A JSON object that also keeps its pairs, so that a repeated key is seen."""

    def __init__(self, pairs: Iterable[tuple[str, Any]]) -> None:
        self.pairs = list(pairs)
        super().__init__(self.pairs)


def from_columns(columns: NamedColumns, origin: str, unit: str, at: str) -> FrameReader:
    for name, values in columns[1:]:
        if len(values) != len(columns[0][1]):
            first = f"{quote(columns[0][0])} has {len(columns[0][1]):,}"
            problem = f"In {origin}, {quote(name)} has {plural(len(values), 'value')}, but {first}"
            raise SpecError(f"{problem}. Make them equally long, with null for a missing value.", at, name)
    frame = pl.DataFrame([from_cells(f"c{at}", values) for at, (_, values) in enumerate(columns)])
    return FrameReader(nw.from_native(frame), [name for name, _ in columns], origin, unit)


def from_json(text: str, origin: str, names: Sequence[str] | None = None) -> FrameReader:
    """A list of records, one record a line, an object of columns, or the layouts that pandas writes."""
    # Numbers keep their digits, so that long ids and codes such as 1.10 stay apart.
    decoder = json.JSONDecoder(
        object_pairs_hook=_Object, parse_float=Numeral, parse_int=Numeral, parse_constant=Numeral
    )
    values, at = [], 0
    try:
        while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        problem = f"{origin}, line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}"
        raise SpecError(f"{problem}. Correct it, or export it again.", "file") from None
    except RecursionError:
        problem = f"{origin} is nested too deeply to be a table"
        raise SpecError(f"{problem}. Give a list of records.", "file") from None
    if not values:
        raise SpecError(f"{origin} is empty: it has no rows. Save the table again.", "file")
    value = values[0] if len(values) == 1 else values
    columns = _named(value, origin, names) if names else _columns(value, origin)
    return from_columns(columns, origin, "record", "file")


def _named(value: Any, origin: str, names: Sequence[str]) -> NamedColumns:
    """The columns of a list of rows or of single values, under the source's `names`."""
    if type(value) is not list or any(isinstance(item, dict) for item in value):
        raise SpecError(f"{origin} names its own columns. Remove `names`.", "names")
    rows = [item if isinstance(item, list) else [item] for item in value]
    for row in rows:
        check_names(names, len(row), origin)
    return [(name, [row[at] for row in rows]) for at, name in enumerate(names)]


def _columns(value: Any, origin: str) -> NamedColumns:
    if isinstance(value, _Object):
        if _is_list_of(value.get("columns"), str, Numeral) and _is_list_of(value.get("data"), list):
            return _from_records([_Object(zip(value["columns"], row, strict=False)) for row in value["data"]])
        if len(nested := [item for item in value.values() if item and _is_list_of(item, _Object)]) == 1:
            return _from_records(nested[0])
        if all(isinstance(item, _Object) for item in value.values()):
            index = dict.fromkeys(at for cells in value.values() for at in cells)
            return [(name, list(map(cells.get, index))) for name, cells in value.pairs]
        if lists := [(name, item) for name, item in value.pairs if type(item) is list]:
            return lists
        value = [value]
    if not _is_list_of(value, _Object):
        remedy = f'Give a list of records, such as [{{"y": 1, "s": 0.3}}], or {spell_option("names")}.'
        raise SpecError(f"{origin} is not a table. {remedy}", "file")
    return _from_records(value)


def _is_list_of(value: Any, *kinds: type) -> bool:
    return type(value) is list and all(type(item) in kinds for item in value)


def _from_records(records: Sequence[_Object]) -> NamedColumns:
    """A key that a record repeats gives a second column of the same name."""
    columns: dict[tuple[str, int], list[Any]] = {}
    for at, record in enumerate(records):
        seen: dict[str, int] = {}
        for name, value in record.pairs:
            seen[name] = seen.get(name, 0) + 1
            if (name, seen[name]) not in columns:
                columns[name, seen[name]] = [None] * len(records)
            columns[name, seen[name]][at] = value
    return [(name, values) for (name, _), values in columns.items()]
