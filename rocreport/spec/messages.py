"""Pydantic's validation errors, put into words: where, what was found, and the remedy."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import intended, listing, quote, suggest
from rocreport.base.numbers import exact
from rocreport.base.options import as_text

_TYPES = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def mistakes(
    error: ValidationError, model: type[BaseModel], data: Any, more_keys: Sequence[str] = ()
) -> Iterator[SpecError]:
    """One mistake for each place in the spec."""
    places: dict[Keys, list[ErrorDetails]] = {}
    for detail in error.errors():
        places.setdefault(_path(detail, data), []).append(detail)
    for path, errors in places.items():
        # A union fails once for each of its members. The one that got furthest says the most.
        specific = [detail for detail in errors if detail["type"] not in (*_TYPES, "literal_error")]
        if specific and specific[0]["type"] == "extra_forbidden":
            known = [*_keys_at(model, path[:-1]), *(() if path[1:] else more_keys)]
            remedy = suggest(str(path[-1]), known, "keys")
            yield SpecError(f"There is no key {quote(path[-1])} here. {remedy}", *path, on_key=True)
        elif specific:
            yield SpecError(_specific(specific[0], path), *path)
        elif not any(other[: len(path)] == path and other != path for other in places):
            yield SpecError(_wrong_type(errors, path), *path, found=errors[0]["input"])


def _path(error: ErrorDetails, data: Any) -> Keys:
    """Pydantic's location without the names of union members."""
    path: list[str | int] = []
    part: Any
    for part in error["loc"]:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and isinstance(part, int)):
            data = data[part]
            path.append(part)
    return (*path, error["loc"][-1]) if error["type"] == "missing" else tuple(path)


def _subject(path: Keys) -> str:
    names = [part for part in path if isinstance(part, str)]
    if not names:
        return "This"
    return f"`{names[-1]}`" if isinstance(path[-1], str) else f"An item of `{names[-1]}`"


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if value is None:
        return "empty"
    return f"the text {quote(value)}" if isinstance(value, str) else str(as_text(value))[:80]


def _wrong_type(errors: list[ErrorDetails], path: Keys) -> str:
    value, words, kinds = errors[0]["input"], [], []
    for detail in errors:
        if detail["type"] == "literal_error":
            words += detail["ctx"]["expected"].replace(" or ", ", ").strip("'").split("', '")
        else:
            kinds.append(_TYPES[detail["type"]])
    expected = listing(dict.fromkeys([*map(quote, words), *kinds]), "or")
    problem = f"{_subject(path)} is {_shown(value)}, but must be {expected}."
    meant = intended(value, words) if isinstance(value, str) else None
    return f"{problem} Did you mean {quote(meant)}?" if meant else problem


def _specific(error: ErrorDetails, path: Keys) -> str:
    kind, context, subject = error["type"], error.get("ctx", {}), _subject(path)
    if kind == "missing":
        return f"The key {subject} is missing. Add it."
    if kind == "value_error":
        return str(context["error"])
    if bound := next((name for name in _BOUNDS if name in context), None):
        value, limit = error["input"], context[bound]
        is_percent = limit == 1 and 1 < value < 100 and "/" not in str(value)
        hint = f" For {value}%, write {exact(value / 100)}." if is_percent else ""
        return f"{subject} is {_shown(value)}, but must be {_BOUNDS[bound]} {exact(limit)}.{hint}"
    if kind == "too_long":
        count, most = context["actual_length"] or "too many", context["max_length"]
        return f"{subject} has {count} entries, but the limit is {most:,}. Remove some."
    if kind == "too_short":
        count, least = context["actual_length"], context["min_length"]
        return f"{subject} has {count} entries, but needs at least {least}. Add some."
    return f"{subject} is {_shown(error['input'])}. {error['msg']}."


def _models(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for inner in get_args(annotation) for model in _models(inner)]


def _keys_at(model: type[BaseModel], path: Keys) -> list[str]:
    """The keys that the spec may have at this path."""
    models, skip = [model], False
    for part in map(str, path):
        fields = [inner.model_fields[part] for inner in models if part in inner.model_fields]
        if fields and not skip:
            models = [inner for field in fields for inner in _models(field.annotation)]
        # After a mapping of named things comes a user's own name, which may equal a field's.
        skip = bool(fields) and not skip and "dict[" in str(fields[0].annotation)
    return [field.alias or name for inner in models for name, field in inner.model_fields.items()]
