"""Vega-Lite's legends: the colours and labels that a chart gives them, and the place that a writer does."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from operator import methodcaller
from typing import Any

import altair as alt
import numpy as np

from rocreport.charts import text
from rocreport.charts.axis import labelled
from rocreport.charts.palette import NEUTRALS, SOLID, Style
from rocreport.charts.theme import NARROW, PANEL, Spec
from rocreport.charts.vega_lite import views

# In pixels: an entry's symbol with the gap after it, the gap between columns, and a row.
_SYMBOL, _GAP, _ROW = 30, 12, text.LINE + 3
AREA: dict[str, Any] = {"symbolType": "square", "symbolSize": 170, "symbolOpacity": 0.55}
POINT: dict[str, Any] = {"symbolSize": 55, "symbolOpacity": 1}


@dataclass(frozen=True)
class Key:
    """The style of each value of a field. The legend lists the values that have `labels`."""

    field: str
    styles: Mapping[str, Style]
    labels: Mapping[str, str] | None = None

    @classmethod
    def named(cls, field: str, styles: Mapping[str, Style]) -> "Key":
        """Whose legend lists every value as it is."""
        return cls(field, styles, {name: name for name in styles})

    def _channel(self, cues: Sequence[Any], symbol: Mapping[str, Any] | None) -> dict[str, Any]:
        legend = None
        if symbol is not None and self.labels:
            values = list(map(text.safe, self.labels))
            lines = [text.wrap(label, NARROW - 20) for label in self.labels.values()]
            named = labelled(values, lines)
            legend = alt.Legend(title=None, values=values, labelExpr=named, labelLimit=0, **symbol)
        scale = alt.Scale(domain=list(map(text.safe, self.styles)), range=cues)
        return {"field": self.field, "type": "nominal", "scale": scale, "legend": legend}

    def color(self, symbol: Mapping[str, Any] | None = None) -> alt.Color:
        """With a `symbol`, such as AREA or POINT, this layer has the legend."""
        return alt.Color(**self._channel([style.color for style in self.styles.values()], symbol))

    def fill(self, symbol: Mapping[str, Any] | None = None) -> alt.Fill:
        """For the inside of a closed line."""
        return alt.Fill(**self._channel([style.color for style in self.styles.values()], symbol))

    def strokes(self, *, is_lone: bool | None = None) -> list[Any]:
        """The channels of lines, with their legend. A lone coloured line needs no dashes as a second cue."""
        symbol = {"symbolType": "stroke", "symbolSize": 400, "symbolStrokeWidth": 2.5, "symbolOpacity": 1}
        if is_lone is None:
            is_lone = sum(style.color not in NEUTRALS for style in self.styles.values()) == 1
        patterns = [
            list(style.dash if style.color in NEUTRALS or not is_lone else SOLID)
            for style in self.styles.values()
        ]
        if all(pattern == list(SOLID) for pattern in patterns):
            return [self.color(symbol)]
        return [self.color(symbol), alt.StrokeDash(**self._channel(patterns, symbol))]

    def shapes(self, shapes: Sequence[str]) -> list[Any]:
        """The channels of points that differ in shape too, with their legend."""
        return [self.color(POINT), alt.Shape(**self._channel(shapes, POINT))]


def placed(spec: Spec) -> Spec:
    """With its legends in an empty corner, or else below it in columns, unless it says where they go."""
    own, width = spec["config"]["legend"], spec.get("width")
    width = width if isinstance(width, int | float) else PANEL
    entries = [lines for legend in _labels(spec) for lines in legend]
    sizes = [max(map(text.width, lines)) + _SYMBOL for lines in entries]
    place: Spec = {"orient": own.get("orient", "bottom"), "offset": 10}
    is_long = sum(sizes) + _GAP * (len(sizes) - 1) > width + 14
    if entries and "orient" not in own and (corner := _empty_corner(spec, entries, max(sizes))):
        place, is_long = {"orient": corner, "offset": 6}, True
    elif place["orient"] in ("top", "bottom") and is_long:
        place["columns"] = max(1, int((width + 14 + _GAP) // (max(sizes) + _GAP)))
    if is_long:  # Several legends then stand one under the other.
        stacking = {"direction": "vertical", "margin": 3, "offset": place["offset"]}
        place["layout"] = {"expr": json.dumps({place["orient"]: stacking})}
    return spec | {"config": spec["config"] | {"legend": place | own}}


def _labels(spec: Spec) -> Iterator[list[list[str]]]:
    """For each legend that a Key made, the lines of its entries."""
    for view in views(spec):
        encoding = view.get("encoding", {})
        legend = (encoding.get("color") or encoding.get("fill") or {}).get("legend") or {}
        with suppress(ValueError, TypeError):
            labels = json.JSONDecoder().raw_decode(legend.get("labelExpr", ""))[0]
            if "orient" not in legend and all(isinstance(line, str) for lines in labels for line in lines):
                yield labels


def _empty_corner(spec: Spec, entries: Sequence[Sequence[str]], across: float) -> str | None:
    """Of a square of two rates, a lower corner that no line crosses."""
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
