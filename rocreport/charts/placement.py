"""Where a writer puts a chart's legends, unless the chart says so itself."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from operator import methodcaller
from typing import Any

import numpy as np

from rocreport.charts import text
from rocreport.charts.theme import MISSING, WITH_LEGENDS, Spec, is_discrete, plot_size, views

# In pixels: an entry's symbol with the gap after it, the gap between columns, and a row.
_SYMBOL, _GAP, _ROW = 30, 12, text.LINE + 3


def placed(spec: Spec) -> Spec:
    """The chart with its legends in an empty corner, or else below it, unless it says where they go."""
    stated, width = spec["config"]["legend"], plot_size(spec, "width")
    legends = list(_legends(spec))
    entries = [lines for labels, _ in legends for lines in labels]
    if orient := next((orient for _, orient in legends if orient), None):
        stated = stated | {"orient": orient}
    sizes = [max(map(text.width, lines)) + _SYMBOL for lines in entries]
    place: Spec = {"orient": stated.get("orient", "bottom"), "offset": 10}
    is_long = sum(sizes) + _GAP * (len(sizes) - 1) > width + 14
    if entries and "orient" not in stated and (corner := _empty_corner(spec, entries, max(sizes))):
        place, is_long = {"orient": corner, "offset": 6}, True
    elif place["orient"] in ("top", "bottom") and is_long:
        place["columns"] = max(1, int((width + 14 + _GAP) // (max(sizes) + _GAP)))
    if is_long:  # Several legends then stand one under the other.
        stacking = {"direction": "vertical", "margin": 3, "offset": place["offset"]}
        place["layout"] = {"expr": json.dumps({place["orient"]: stacking})}
    return spec | {"config": spec["config"] | {"legend": place | stated}}


def _legends(spec: Spec) -> Iterator[tuple[list[list[str]], str | None]]:
    """For each legend of names, the lines of its entries and any place of its own."""
    for view in views(spec):
        listed = set()  # The channels of one field share a legend.
        for channel in filter(None, map(view.get("encoding", {}).get, WITH_LEGENDS)):
            field, legend = channel.get("field"), channel.get("legend", {})
            if isinstance(field, str) and legend is not None and is_discrete(channel) and field not in listed:
                listed.add(field)
                if labels := _stated_labels(legend) or [[name] for name in _names(spec, view, channel)]:
                    yield labels, legend.get("orient")


def _stated_labels(legend: Spec) -> list[list[str]]:
    """The labels that a Key wrote into a legend, each as its lines. Any other legend has none."""
    with suppress(ValueError, TypeError):
        labels = json.JSONDecoder().raw_decode(legend.get("labelExpr", ""))[0]
        if all(isinstance(line, str) for lines in labels for line in lines):
            return list(labels)
    return []


def _names(spec: Spec, view: Spec, channel: Spec) -> set[str]:
    source = view.get("data") or spec.get("data") or {}
    rows = spec["datasets"].get(source.get("name"), source.get("values"))
    field = re.sub(r"\\(.)", r"\1", channel["field"])
    if not isinstance(rows, list):
        return set()
    cells = (row[field] for row in rows if isinstance(row, dict) and field in row)
    return {MISSING if cell is None else str(cell) for cell in cells}


def _empty_corner(spec: Spec, entries: Sequence[Sequence[str]], across: float) -> str | None:
    """In a square chart of two rates, a lower corner with room for the legend that no line crosses."""
    side, up = spec.get("width"), _ROW * len(entries) + 10
    scales = [(spec.get("encoding", {}).get(channel) or {}).get("scale") or {} for channel in "xy"]
    is_square = all(scale.get("domain") == [0, 1] and "type" not in scale for scale in scales)
    if not (is_square and isinstance(side, int | float) and side == spec.get("height")):
        return None
    if across + 8 > 0.8 * side or any(lines[1:] for lines in entries):
        return None
    points = [np.linspace(trace[:-1], trace[1:], 30).reshape(-1, 2) for trace in _traces(spec)]
    x, y = np.concatenate([np.empty((0, 2)), *points]).T * side
    for corner, distance in (("bottom-right", side - x), ("bottom-left", x)):
        if not ((y < up + 4) & (distance < across + 12)).any():
            return corner
    return None


def _traces(spec: Spec) -> Iterator[Any]:
    """The points of each series that is drawn. A level rule runs from edge to edge."""
    for view in views(spec):
        encoding = view.get("encoding", {})
        x, y, color = ((encoding.get(name) or {}).get("field") for name in ("x", "y", "color"))
        rows = spec["datasets"].get((view.get("data") or spec.get("data") or {}).get("name"), ())
        for _, run in groupby(rows if y else (), methodcaller("get", color)):
            with suppress(ValueError, TypeError):  # A user's layer may draw text or dates.
                yield np.array([(row.get(x, edge), row.get(y)) for row in run for edge in (0, 1)], float)
