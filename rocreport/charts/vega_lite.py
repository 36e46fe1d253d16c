"""Altair charts to Vega-Lite's JSON, and back."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import narwhals.stable.v1 as narwhals

from rocreport.charts import theme
from rocreport.charts.theme import Spec

# The attribute of a frame that names its data set, so that an explorer can replace it.
LIVE_NAME = "rocreport_name"
COMPOUND: dict[str, Any] = {
    "repeat": alt.RepeatChart,
    "facet": alt.FacetChart,
    "layer": alt.LayerChart,
    "hconcat": alt.HConcatChart,
    "vconcat": alt.VConcatChart,
    "concat": alt.ConcatChart,
}


def merged(base: Any, changes: Any) -> Any:
    """Mappings merge key by key. Anything else is replaced."""
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{name: merged(base.get(name), change) for name, change in changes.items()}}


def detach(chart: Any) -> tuple[Spec, dict[str, Any]]:
    """The chart's Vega-Lite, in which frames and records are only named, and those by name.

    This keeps them from the caller's data transformer, and spares Altair a walk over every row.
    """
    data: dict[str, Any] = {}
    bare = _detached(chart, alt.Undefined, data)
    datasets = {} if bare.datasets is alt.Undefined else dict(bare.datasets)
    bare.datasets = alt.Undefined
    # Below the top level, Altair leaves out whatever theme the caller has switched on.
    context = {"top_level": False, "pre_transform": False, "datasets": datasets}
    spec: Spec = bare.to_dict(validate=False, context=context)
    return spec | ({"datasets": datasets} if datasets else {}), data


def _detached(view: Any, inherited: Any, data: dict[str, Any]) -> Any:
    if isinstance(view, list):
        return [_detached(inner, inherited, data) for inner in view]
    if not isinstance(view, alt.SchemaBase):
        return view
    own: Any = getattr(view, "data", alt.Undefined)
    view = view.copy(deep=False)
    if narwhals.dependencies.is_into_dataframe(own) or (isinstance(own, dict) and list(own) == ["values"]):
        name = next((name for name, known in data.items() if known is own), None)
        name = name or getattr(own, "__dict__", {}).get(LIVE_NAME)
        name = name if name and data.get(name, own) is own else f"{theme.FIXED_DATA}{len(data)}"
        data[name], view["data"] = own, {"name": name}
    inherited = inherited if own is alt.Undefined else own
    for key in ("encoding", "facet"):  # Their fields may take their types from the frame.
        if isinstance(part := getattr(view, key, None), alt.SchemaBase):
            plain = part.to_dict(validate=False, context={"data": inherited})
            view[key] = alt.FacetedEncoding(**plain) if key == "encoding" else plain
    for key in theme.CHILDREN:
        if isinstance(inner := view._get(key), list | alt.SchemaBase):
            view[key] = _detached(inner, inherited, data)
    return view


def records(data: Any) -> Any:
    return alt.to_values(narwhals.from_native(data, pass_through=True))["values"]


def serialise(chart: Any, font: str | None = None) -> Spec:
    """All of the chart, with the report's theme under whatever it configures itself."""
    spec, data = detach(chart)
    datasets = spec.get("datasets", {}) | {name: records(rows) for name, rows in data.items()}
    config = merged(theme.config(font), spec.get("config", {}))
    return {"$schema": theme.SCHEMA, **spec, "config": config, "datasets": datasets}


def as_altair(spec: Spec, data: Mapping[str, Any]) -> Any:
    """The reverse of `detach`. Altair's own `from_dict` would take seconds."""
    kind = next((kind for key, kind in COMPOUND.items() if key in spec), alt.Chart)
    chart = kind(spec=alt.Chart()) if "spec" in spec else kind()
    for key, value in spec.items():
        if key in theme.CHILDREN:
            value = as_altair(value, data) if key == "spec" else [as_altair(view, data) for view in value]
        elif key == "encoding":
            value = alt.FacetedEncoding(**value)
        elif key == "params":
            value = [
                (alt.SelectionParameter if "select" in param else alt.VariableParameter)(**param)
                for param in value
            ]
        elif key == "data" and value:
            value = data.get(value.get("name"), value)
        chart[key] = value
    chart["$schema"] = alt.Undefined
    return chart
