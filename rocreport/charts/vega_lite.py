"""Vega-Lite that a user wrote: walking it, merging it, and refusing what is wrong or would load something."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import altair as alt
from jsonschema import ValidationError  # type: ignore[import-untyped]

from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import quote, suggest
from rocreport.charts.theme import Spec

# The key that marks each kind of compound chart, and Altair's class for it.
_COMPOUND = {
    "repeat": "RepeatChart",
    "facet": "FacetChart",
    "layer": "LayerChart",
    "hconcat": "HConcatChart",
    "vconcat": "VConcatChart",
    "concat": "ConcatChart",
}


def views(spec: Spec) -> Iterator[Spec]:
    """A chart and every view inside it."""
    yield spec
    for name in ("layer", "hconcat", "vconcat", "concat", "spec"):
        inner = spec.get(name)
        for each in inner if isinstance(inner, list) else [inner]:
            if isinstance(each, dict):
                yield from views(each)


def entries(value: Any, at: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Every value inside, with its keys, apart from rows of data."""
    yield at, value
    if at[-1:] == ("datasets",) or at[-2:] == ("data", "values"):
        return
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, each in inner:
        yield from entries(each, (*at, name))


def merged(base: Any, changes: Any) -> Any:
    """Mappings merge key by key. Anything else is replaced."""
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{name: merged(base.get(name), each) for name, each in changes.items()}}


def refuse_loading(spec: Spec) -> None:
    """`usermeta` is among them since the page's runtime would take its options, such as a loader, from it."""
    for at, value in entries(spec):
        is_paint = isinstance(value, str) and re.search(r"url\s*\(", value, re.IGNORECASE)
        is_image = value == "image" and "mark" in at[-2:]
        if at[-1:] in (("url",), ("href",), ("usermeta",)) or is_paint or is_image:
            found = quote(value) if is_paint or is_image else f"`{at[-1]}`"
            raise SpecError(
                f"A report loads nothing from a URL, so a chart cannot have {found}. Remove it. "
                "Data comes from a source, and an image belongs in `text`.",
                *at,
            )


def _class_of(spec: Spec) -> Any:
    return getattr(alt, next((name for key, name in _COMPOUND.items() if key in spec), "Chart"))


def check(spec: Spec) -> None:
    """Against Vega-Lite's own schema, since Vega-Lite itself passes over most mistakes in silence."""
    try:
        _class_of(spec).validate({key: value for key, value in spec.items() if key != "datasets"})
    except ValidationError as error:
        raise _explained(error) from None


def _explained(error: ValidationError) -> SpecError:
    """Altair gives the deepest error, with those of the schema's other branches at the same place."""
    at = tuple(error.absolute_path)
    others = [
        each
        for group in getattr(error, "_all_errors", {}).values()
        for each in group
        if tuple(each.absolute_path) == at
    ] or [error]
    branches = [each.schema for each in others if isinstance(each.schema, dict)]
    keys = [name for each in branches for name in each.get("properties", ())]
    if (
        isinstance(error.instance, dict)
        and keys
        and (odd := [each for each in error.instance if each not in keys])
    ):
        remedy = suggest(odd[0], keys, "keys")
        return SpecError(f"Vega-Lite has no key {quote(odd[0])} here. {remedy}", *at, odd[0])
    words = [
        word for each in branches for word in each.get("enum", [each.get("const")]) if isinstance(word, str)
    ]
    if words and isinstance(error.instance, str):
        return SpecError(
            f"Vega-Lite has no {quote(error.instance)} here. {suggest(error.instance, words)}", *at
        )
    problem = error.message if len(error.message) < 150 else "it does not fit this place"
    return SpecError(f"This is not valid Vega-Lite: {problem}. Compare it with Vega-Lite's manual.", *at)


class _Finished(alt.TopLevelMixin, alt.TopLevelSpec):
    """Any kind of chart. Altair's own classes would rearrange a spec's parts, or take seconds to parse it."""

    _class_is_valid_at_instantiation = False


def as_chart(spec: Spec) -> Any:
    """An Altair chart that holds the spec as it is."""
    unset = dict.fromkeys(("config", "data", "datasets", "width", "height"), alt.Undefined)
    return _Finished(**unset | {key: value for key, value in spec.items() if key != "$schema"})
