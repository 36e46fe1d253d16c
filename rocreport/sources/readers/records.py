"""JSON and JSON Lines, and columns typed into a spec."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from rocreport.base.errors import SpecError
from rocreport.base.names import plural, quote
from rocreport.base.options import as_text
from rocreport.sources.readers.base import FrameReader, text_frame


class _Object(list[tuple[str, Any]]):
    """A JSON object as its pairs, so that a repeated key is seen."""


def _cell(value: Any) -> str | None:
    text = json.dumps(value) if isinstance(value, list) else as_text(value)
    return None if text is None else str(text).encode("utf-8", "replace").decode()


def from_columns(
    columns: Sequence[tuple[str, Sequence[Any]]], origin: str, unit: str, at: str
) -> FrameReader:
    for name, values in columns[1:]:
        if len(values) != len(columns[0][1]):
            first = f"{quote(columns[0][0])} has {len(columns[0][1]):,}"
            problem = f"In {origin}, {quote(name)} has {plural(len(values), 'value')}, but {first}"
            raise SpecError(f"{problem}. Make them equally long, with null for a missing value.", at, name)
    frame = text_frame([[_cell(value) for value in values] for _, values in columns])
    return FrameReader(frame, [name for name, _ in columns], origin, unit)


def from_json(text: str, origin: str) -> FrameReader:
    """A list of records, one record a line, an object of columns, or the layouts that pandas writes."""
    # Numbers stay text, so that they pass the same strict conversion as those of any other file.
    decoder = json.JSONDecoder(object_pairs_hook=_Object, parse_float=str, parse_int=str, parse_constant=str)
    values, at = [], 0
    try:
        while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        place = f"{origin}, line {error.lineno}, column {error.colno}"
        raise SpecError(
            f"{place} is not valid JSON: {error.msg}. Correct it, or export it again.", "file"
        ) from None
    except RecursionError:
        raise SpecError(
            f"{origin} is nested too deeply to be a table. Give a list of records.", "file"
        ) from None
    if not values:
        raise SpecError(f"{origin} is empty: it has no rows. Save the table again.", "file")
    return from_columns(_columns(values[0] if len(values) == 1 else values, origin), origin, "record", "file")


def _columns(value: Any, origin: str) -> list[tuple[str, Sequence[Any]]]:
    if isinstance(value, _Object):
        named: Mapping[str, Any] = dict(value)
        if _is_list_of(named.get("columns"), str) and _is_list_of(named.get("data"), list):
            return _from_records([_Object(zip(named["columns"], row, strict=False)) for row in named["data"]])
        if len(nested := [each for _, each in value if each and _is_list_of(each, _Object)]) == 1:
            return _from_records(nested[0])
        if all(isinstance(each, _Object) for _, each in value):
            index = dict.fromkeys(at for _, cells in value for at, _ in cells)
            return [(name, list(map(dict(cells).get, index))) for name, cells in value]
        if lists := [(name, each) for name, each in value if type(each) is list]:
            return list(lists)
        value = [value]
    if not _is_list_of(value, _Object):
        raise SpecError(
            f'{origin} is not a table. Give a list of records, such as [{{"y": 1, "s": 0.3}}].', "file"
        )
    return _from_records(value)


def _is_list_of(value: Any, kind: type) -> bool:
    return type(value) is list and all(type(each) is kind for each in value)


def _from_records(records: Sequence[_Object]) -> list[tuple[str, Sequence[Any]]]:
    columns: dict[tuple[str, int], list[Any]] = {}
    for at, record in enumerate(records):
        seen: dict[str, int] = {}
        for name, value in record:
            seen[name] = seen.get(name, 0) + 1
            if (name, seen[name]) not in columns:
                columns[name, seen[name]] = [None] * len(records)
            columns[name, seen[name]][at] = value
    return [(name, values) for (name, _), values in columns.items()]
