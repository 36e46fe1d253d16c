"""Vega-Lite that a user wrote: refusing what is wrong or would load something."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import altair as alt
from jsonschema import Draft7Validator, ValidationError

from rocreport.base.errors import Keys, SpecError
from rocreport.base.limits import CHART_ROWS
from rocreport.base.names import quote, suggest
from rocreport.charts.theme import CHILDREN, Spec
from rocreport.charts.vega_lite import COMPOUND

# The keys that lead to a view's `data`. Elsewhere, as among the styles in `config`, any name may be a user's.
_TO_DATA = {*CHILDREN, "transform", "from"}


def _holds_rows(at: Keys) -> bool:
    in_view = all(isinstance(name, int) or name in _TO_DATA for name in at[:-2])
    return at == ("datasets",) or (in_view and at[-2:] == ("data", "values"))


def entries(value: Any, at: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Every value inside, with its keys, apart from rows of data."""
    yield at, value
    if _holds_rows(at):
        return
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, item in inner:
        yield from entries(item, (*at, name))


def refuse_loading(spec: Spec) -> None:
    """Refuses whatever could load a URL.

    That includes `usermeta`, from which the page's runtime would take options such as a loader.
    """
    for at, value in entries(spec):
        # Rows are searched too: without a scale, a field's value such as url(...) is used as a colour.
        text = str(value) if _holds_rows(at) or isinstance(value, str) else ""
        is_paint = re.search(r"url\s*\([^)]*\)?", text, re.IGNORECASE)
        is_image = value == "image" and "mark" in at[-2:]
        if at[-1:] in (("url",), ("href",), ("usermeta",)) or is_paint or is_image:
            refused = quote(is_paint[0]) if is_paint else quote(value) if is_image else f"`{at[-1]}`"
            raise SpecError(
                f"A report loads nothing from a URL, so a chart cannot have {refused}. Remove it. "
                "Data comes from a source, and an image belongs in `text`.",
                *at,
            )


@cache
def _validator(reference: str) -> Any:
    return Draft7Validator({"$ref": reference, "definitions": alt.load_schema()["definitions"]})


def check(spec: Spec) -> None:
    """Validates against Vega-Lite's schema, since Vega-Lite itself ignores most mistakes in silence."""
    kind = next((kind for key, kind in COMPOUND.items() if key in spec), alt.Chart)
    errors = _validator(kind._schema["$ref"]).iter_errors(spec)
    if leaves := [leaf for error in errors for leaf in _likeliest(error)]:
        first = min(leaves, key=lambda fault: fault.validator != "additionalProperties")
        raise _explained([fault for fault in leaves if fault.absolute_path == first.absolute_path])
    for at, value in entries(spec):
        if at[-1:] in (("width",), ("height",)) and value == "container":
            raise SpecError("A chart is drawn before it has a container. Give its size in pixels.", *at)
        if _generated_rows(at, value) > CHART_ROWS:
            raise SpecError(f"This makes more rows than the limit of {CHART_ROWS:,}. Take larger steps.", *at)


def _generated_rows(at: Keys, value: Any) -> float:
    """How many rows a generator in a valid chart, such as `sequence` or `density`, would make."""
    if at[-1:] in (("sequence",), ("keyvals",)) and isinstance(value, dict):
        return float(abs((value["stop"] - value.get("start", 0)) / (value.get("step") or 1)))
    if "transform" in at and isinstance(value, int | float) and value > 0:
        return value if at[-1] in ("steps", "minsteps", "maxsteps") else 0
    return 0


def _likeliest(error: ValidationError) -> list[ValidationError]:
    """Where the schema offers a choice, the errors of those options that the user came closest to."""
    options: dict[int, list[ValidationError]] = {}
    for fault in error.context:
        options.setdefault(fault.relative_schema_path[0], []).extend(_likeliest(fault))
    if not options:
        return [error]

    def distance(errors: list[ValidationError]) -> tuple[bool, int]:
        here = [fault for fault in errors if fault.absolute_path == error.absolute_path]
        is_other_sort = any(fault.validator == "type" for fault in here)
        has_other_type = any(list(fault.absolute_path) == [*error.absolute_path, "type"] for fault in errors)
        misfits = {name for fault in here for name in _misfits(fault)}
        return is_other_sort, len(misfits | ({"type"} if has_other_type else set()))

    least = min(map(distance, options.values()))
    return [fault for errors in options.values() if distance(errors) == least for fault in errors]


def _misfits(error: ValidationError) -> list[str]:
    """The keys that are unknown or missing."""
    if error.validator == "additionalProperties":
        return [name for name in error.instance if name not in error.schema.get("properties", ())]
    if error.validator == "required":
        return [name for name in error.validator_value if name not in error.instance]
    return []


def _explained(errors: list[ValidationError]) -> SpecError:
    """One message for the schema's errors at one place."""
    at, value = tuple(errors[0].absolute_path), errors[0].instance
    if unknown := next((fault for fault in errors if fault.validator == "additionalProperties"), None):
        name, keys = _misfits(unknown)[0], unknown.schema.get("properties", ())
        return SpecError(f"Vega-Lite has no key {quote(name)} here. {suggest(name, keys, 'keys')}", *at, name)
    words = [word for fault in errors for word in fault.schema.get("enum", [fault.schema.get("const")])]
    if isinstance(value, str) and (words := [word for word in words if isinstance(word, str)]):
        return SpecError(f"Vega-Lite has no {quote(value)} here. {suggest(value, words)}", *at)
    if at[-2:-1] == ("encoding",) and isinstance(value, str):
        return SpecError(f"A channel is a mapping. Write {{field: {quote(value)}}}, with its `type`.", *at)
    problem = errors[0].message if len(errors[0].message) < 150 else "it does not fit this place"
    return SpecError(f"This is not valid Vega-Lite: {problem}. Compare it with Vega-Lite's manual.", *at)
