"""Which columns a user's Vega-Lite reads, as opposed to the fields that its own transforms make."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rocreport.base.errors import Keys
from rocreport.charts import text
from rocreport.charts.authored.checks import entries
from rocreport.charts.theme import Spec

# The keys under which Vega-Lite takes a field's name or a list of them, and those that take an expression.
_NAMING = {
    "field", "fields", "groupby", "density", "fold", "flatten", "regression", "loess", "on", "quantile",
    "pivot", "impute", "lookup", "extent",
}  # fmt: skip
_NAMING_IN = {"pivot": "value", "impute": "key", "stack": "stack"}
_EXPRESSIONS = {"calculate", "filter", "test", "expr", "not", "and", "or"}
_MADE_BY_DEFAULT = {"density": ("value", "density"), "fold": ("key", "value"), "quantile": ("prob", "value")}
_DATUM = re.compile(r"""\bdatum(?:\.([^\W\d]\w*)|\[\s*(?:'([^']*)'|"([^"]*)")\s*\])""")


@dataclass(frozen=True)
class Use:
    """One mention of a column. `type` is Vega-Lite's, where the view states or implies one."""

    name: str
    at: Keys
    type: str | None = None
    in_expression: bool = False

    @property
    def field(self) -> str:
        """The column's name in the chart's rows."""
        return self.name if self.in_expression else text.safe(self.name)


def uses(view: Spec, at: Keys = (), made: frozenset[str] = frozenset()) -> Iterator[Use]:
    """The columns that a view reads. A view with data of its own reads none.

    `made` has the fields that the transforms of outer views made.
    """
    if "data" in view:
        return
    for index, transform in enumerate(view.get("transform", ())):
        named = _NAMING | {key for kind, key in _NAMING_IN.items() if kind in transform}
        part = {key: value for key, value in transform.items() if key != "from"}
        yield from (use for use in _mentions(part, (*at, "transform", index), named) if use.name not in made)
        if "pivot" in transform:  # From here on, the fields are named by the data.
            return
        made |= _made_by(transform)
    part = {key: view[key] for key in ("encoding", "facet", "mark") if key in view}
    yield from (use for use in _mentions(part, at, {"field"}) if use.name not in made)
    for place, name in entries(view.get("repeat"), (*at, "repeat")):
        if isinstance(name, str) and _plain(name) not in made:
            yield Use(_plain(name), place)
    for key in ("layer", "hconcat", "vconcat", "concat"):
        for index, inner in enumerate(view.get(key, ())):
            yield from uses(inner, (*at, key, index), made)
    if "spec" in view:
        yield from uses(view["spec"], (*at, "spec"), made)


def _mentions(part: Spec, at: Keys, naming: set[str]) -> Iterator[Use]:
    parts = dict(entries(part))
    for place, value in parts.items():
        key = next((step for step in reversed(place) if isinstance(step, str)), None)
        if isinstance(value, str) and key in naming:
            yield Use(_plain(value), (*at, *place), _type(parts[place[:-1]]) if key == "field" else None)
        elif isinstance(value, str) and key in _EXPRESSIONS and not {"axis", "legend", "header"} & {*place}:
            for names in _DATUM.findall(value):
                yield Use("".join(names), (*at, *place), in_expression=True)


def _type(definition: Any) -> str | None:
    if "type" in definition and definition.get("aggregate") not in ("count", "distinct", "valid", "missing"):
        return str(definition["type"])
    return "temporal" if "timeUnit" in definition else "quantitative" if definition.get("bin") else None


def _made_by(transform: Spec) -> set[str]:
    names = {
        value
        for place, value in entries(transform)
        if isinstance(value, str) and ("as" in place[-2:] or place[:2] == ("from", "fields"))
    }
    if "bin" in transform or "stack" in transform:
        names |= {f"{name}_end" for name in names}
    if "as" not in transform:
        names.update(name for kind, made in _MADE_BY_DEFAULT.items() if kind in transform for name in made)
    return names


def _plain(field: str) -> str:
    return re.sub(r"\\(.)", r"\1", field)


def escape(view: Spec, use: Use) -> None:
    """Makes a dot, bracket or quote part of the column's name, where Vega-Lite would see a path."""
    escaped = re.sub(r"""[.\[\]'"\\]""", r"\\\g<0>", use.field)
    if use.in_expression or escaped == use.name:
        return
    holder: Any = view
    for key in use.at[:-1]:
        holder = holder[key]
    holder[use.at[-1]] = escaped
    if use.at[-3:-2] == ("encoding",) and not holder.keys() & {"aggregate", "bin", "timeUnit"}:
        holder.setdefault("title", use.field)
