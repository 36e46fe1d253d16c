"""The look and the sizes that the writers give every chart."""

from collections.abc import Iterator
from typing import Any

from rocreport.charts import text
from rocreport.charts.palette import ACCENT, FAINT, FONT, GRID, INK, MUTED, PAPER

Spec = dict[str, Any]

SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"

# Widths of the plotting area. A chart wider than PANEL_LIMIT has a row to itself, and one wider than
# PHONE_LIMIT is drawn again at NARROW, for phones.
SMALL, NARROW, PANEL, WIDE, PANEL_LIMIT = 250, 280, 330, 800, 480
PHONE_LIMIT = 360
# Vega-Lite styles that serve only as tags: for a layer of tooltips, an axis of names, and a DET axis.
HOVER, NAMES, DEVIATES = "hover", "names", "deviates"
WITH_LEGENDS = ("color", "fill", "stroke", "strokeDash", "shape", "size", "opacity")
# Beyond so many entries, a legend ends with the number of the others.
_MOST_IN_A_LEGEND = 200
# What a chart calls an empty cell.
MISSING = "(missing)"
# Starts the name of a data set that no explorer replaces.
FIXED_DATA = "rows-"
# The keys under which a view holds others.
CHILDREN = ("layer", "hconcat", "vconcat", "concat", "spec")


def views(spec: Spec) -> Iterator[Spec]:
    """A chart and every view inside it."""
    yield spec
    for inner in map(spec.get, CHILDREN):
        for view in inner if isinstance(inner, list) else [inner]:
            if isinstance(view, dict):
                yield from views(view)


def is_discrete(channel: Spec) -> bool:
    """Whether a channel shows a field's values as names, which is Vega-Lite's default."""
    is_plain = "field" in channel and not channel.keys() & {"aggregate", "bin", "timeUnit"}
    return is_plain and channel.get("type", "nominal") in ("nominal", "ordinal")


def config(font: str | None) -> dict[str, Any]:
    return {
        "font": f"{font}, {FONT}" if font else FONT,
        "background": PAPER,
        "padding": 6,
        # Descriptions of single marks would put users' names into expressions. Each chart has one as a whole.
        "aria": False,
        "view": {"stroke": None, "continuousWidth": SMALL, "continuousHeight": SMALL, "step": 28},
        "mark": {"color": ACCENT},
        "countTitle": "Rows",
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
        "legend": {
            "labelColor": INK, "labelFontSize": text.SIZE, "columnPadding": 12, "rowPadding": 0,
            "titleColor": INK, "titleFontSize": text.SIZE, "titleFontWeight": 400,
            "labelLimit": 0, "titleLimit": 0, "symbolLimit": _MOST_IN_A_LEGEND,
        },
        "header": {
            "labelColor": INK, "titleColor": INK, "labelFontSize": text.SIZE, "titleFontSize": text.SIZE,
        },
        "text": {"fontSize": text.SIZE, "color": INK, "lineHeight": text.LINE},
        "rule": {"color": INK},
        "line": {"strokeWidth": 2, "strokeJoin": "round"},
    }  # fmt: skip


def plot_size(spec: Spec, side: str) -> float:
    """A chart's `width` or `height` in pixels, or the usual one if it states no number."""
    return size if isinstance(size := spec.get(side), int | float) else PANEL


def title_lines(title: str, width: float) -> list[str]:
    return text.wrap(title, width + 10, 15)


def resized(spec: Spec, width: int) -> Spec:
    """The chart at another width. A square one stays square."""
    if not isinstance(spec.get("width"), int | float):
        return spec
    changed: Spec = {"width": width} | ({"height": width} if spec.get("height") == spec["width"] else {})
    if isinstance(title := spec.get("title"), dict) and isinstance(title.get("text"), list):
        changed["title"] = title | {"text": title_lines(text.unwrap(title["text"]), width)}
    return spec | changed


def still(spec: Spec) -> Spec:
    """The chart without its invisible layers for tooltips, for a picture."""

    def is_seen(layer: Spec) -> bool:
        return not (isinstance(mark := layer.get("mark"), dict) and mark.get("style") == HOVER)

    return spec | {"layer": list(filter(is_seen, spec["layer"]))} if "layer" in spec else spec
