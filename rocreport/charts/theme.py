"""The look of every chart, and the one place where charts become Vega-Lite."""

from typing import Any

from rocreport.charts import text
from rocreport.charts.palette import FAINT, FONT, GRID, INK, MUTED, PAPER

Spec = dict[str, Any]

_SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"

# Widths of the plotting area. A chart wider than PANEL_LIMIT has a row to itself, and one wider than
# PHONE_LIMIT is drawn again at NARROW, for phones.
SMALL, NARROW, PANEL, WIDE, PANEL_LIMIT = 250, 280, 330, 800, 480
PHONE_LIMIT = 360
# Styles that only mark a layer or an axis: points for tooltips, parts of the key, and an axis of names.
HOVER, KEY, NAMES = "hover", "key", "names"


def config(font: str | None) -> dict[str, Any]:
    return {
        "font": f"{font}, {FONT}" if font else FONT,
        "background": PAPER,
        "padding": 6,
        # Descriptions of single marks would put users' names into expressions. Each chart has one as a whole.
        "aria": False,
        "view": {"stroke": None},
        "title": {
            "anchor": "start", "frame": "group", "fontSize": 14, "fontWeight": 600, "color": INK,
            "offset": 10, "subtitleColor": MUTED, "subtitleFontSize": text.SIZE, "subtitlePadding": 5,
        },
        "axis": {
            "labelFontSize": 12.5, "labelColor": MUTED, "labelPadding": 4, "labelSeparation": 6,
            "labelLimit": 0,
            "titleFontSize": text.SIZE, "titleFontWeight": 400, "titleColor": INK, "titlePadding": 8,
            "gridColor": GRID, "domainColor": FAINT, "tickColor": FAINT, "tickSize": 4, "labelFlush": False,
        },
        "legend": {"labelColor": INK, "titleColor": INK, "labelFontSize": text.SIZE, "orient": "bottom"},
        "header": {
            "labelColor": INK, "titleColor": INK, "labelFontSize": text.SIZE, "titleFontSize": text.SIZE,
        },
        "text": {"fontSize": text.SIZE, "color": INK, "lineBreak": "\n", "lineHeight": text.LINE},
        "rule": {"color": INK},
        "line": {"strokeWidth": 2, "strokeJoin": "round"},
    }  # fmt: skip


def themed(chart: Any, font: str | None) -> Any:
    """Puts the theme under whatever the chart configures itself. It is plain Vega-Lite, or Altair's."""
    base = config(font)

    def under(own: Spec) -> Spec:
        return base | {
            name: base[name] | each if isinstance(base.get(name), dict) else each
            for name, each in own.items()
        }

    if isinstance(chart, dict):
        return chart | {"config": under(chart.get("config", {}))}
    from altair import Undefined

    own = {} if chart.config is Undefined else chart.config
    # As a plain dict, since Altair would validate an instance of its own class, and slowly.
    chart.config = under({name: _plain(each) for name, each in _plain(own).items()})
    return chart


def _plain(value: Any) -> Any:
    return value.to_dict(validate=False) if hasattr(value, "to_dict") else value


def serialise(chart: Any) -> Spec:
    """An Altair chart's named data is attached afterwards, which spares Altair a walk over every row."""
    if isinstance(chart, dict):
        return {"$schema": _SCHEMA, **chart}
    from altair import Undefined

    bare = chart.copy(deep=False)
    datasets = {} if chart.datasets is Undefined else dict(chart.datasets)
    bare.datasets = Undefined
    # Below the top level, Altair leaves out whatever theme the caller has switched on.
    context = {"top_level": False, "pre_transform": False, "datasets": datasets}
    return {"$schema": _SCHEMA, **bare.to_dict(validate=False, context=context), "datasets": datasets}


def as_altair(spec: Spec) -> Any:
    """A plot's layers as an Altair chart, for a user to restyle."""
    import altair as alt

    layers = [
        alt.Chart(**layer | {"encoding": alt.FacetedEncoding(**layer["encoding"])}) for layer in spec["layer"]
    ]
    chart = alt.LayerChart(
        layer=layers, **{name: each for name, each in spec.items() if name not in ("layer", "params")}
    )
    if "params" in spec:
        chart.params = [alt.VariableParameter(**each) for each in spec["params"]]
    return chart


def is_fixed_data(name: str) -> bool:
    """Whether a plot named these rows itself, in which case no explorer replaces them."""
    return name[:1] == "d" and name[1:].isdigit()


def title_lines(title: str, width: float) -> list[str]:
    return text.wrap(title, width + 10, 15)


def resized(spec: Spec, width: int) -> Spec:
    """At another width. A square stays square."""
    if not isinstance(spec.get("width"), int | float):
        return spec
    changed: Spec = (
        {"width": width, "height": width} if spec.get("height") == spec["width"] else {"width": width}
    )
    if isinstance(title := spec.get("title"), dict) and isinstance(title.get("text"), list):
        changed["title"] = title | {"text": title_lines(" ".join(title["text"]), width)}
    return spec | changed


def still(spec: Spec) -> Spec:
    """Without the invisible layers that only serve tooltips."""
    if "layer" not in spec:
        return spec
    marks = (each.get("mark") for each in spec["layer"])
    layers = [
        each
        for each, mark in zip(spec["layer"], marks, strict=True)
        if not (isinstance(mark, dict) and mark.get("style") == HOVER)
    ]
    return spec | {"layer": layers}
