"""A layered Vega-Lite chart with shared axes. Fields have fixed names, so users' names are only ever data."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal

import numpy as np

from rocreport.base.names import printable
from rocreport.charts import keys, markers, text
from rocreport.charts.axis import Axis as Axis
from rocreport.charts.palette import FAINT, INK, MUTED, PAPER, SOLID, Style
from rocreport.charts.theme import HOVER, KEY, NARROW, PANEL, PANEL_LIMIT, PHONE_LIMIT, Spec, title_lines
from rocreport.stats.arrays import Floats

Row = dict[str, Any]

_NEUTRALS = (INK, MUTED, FAINT)
_MARKER: dict[str, Any] = {"size": 55, "opacity": 1, "filled": True, "shape": {"expr": "datum.symbol"}}


def rate_axis(title: str) -> Axis:
    return Axis(title, (0, 1), extra={"format": "~g"})


def rows(**columns: Any) -> list[Row]:
    """Rows from columns, where one value stands for a whole column. Floats are cut to what a chart shows."""
    length = max((len(each) for each in columns.values() if np.ndim(each)), default=1)
    cells = [_cells(each) if np.ndim(each) else _cells([each]) * length for each in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]


def _cells(column: Any) -> list[Any]:
    values = np.asarray(column)
    if values.dtype.kind != "f":
        return [printable(each) if isinstance(each, str) else each for each in values.tolist()]
    finite = values[np.isfinite(values)]
    if not len(finite):
        return [None] * len(values)
    # Enough digits for a ten-thousandth of the column's range, however far from zero it lies.
    spread = float(finite.max()) / 2 - float(finite.min()) / 2
    size = float(np.abs(finite).max())
    digits = min(17, 4 + math.ceil(math.log10(size / spread))) if spread else 12
    return [float(f"{each:.{max(digits, 4)}g}") if math.isfinite(each) else None for each in values.tolist()]


@dataclass(frozen=True)
class _Layer:
    """One mark over named data. `fields` maps each channel to a field's name, or to its whole definition."""

    mark: dict[str, Any]
    data: str
    fields: dict[str, Any]
    transform: list[Any]


class Plot:
    """Rows with a field `k` take the style of the k-th series. Named data can be replaced by an explorer."""

    def __init__(
        self, title: str, description: str, x: Axis, y: Axis, width: int = PANEL, height: int | None = None
    ) -> None:
        self.title = title
        self.description = description
        self.width = width
        self.height = height or width
        self._x = x.encoding(width, upright=False)
        self._y = y.encoding(self.height, upright=True, wide=width > PANEL_LIMIT)
        self._least_width = NARROW if width > PHONE_LIMIT else width
        self.subtitle: str | None = None
        # On axes from 0 to 1, a lower corner that takes the key if nothing is drawn there.
        self.corner: Literal["left", "right"] | None = None
        self._axes = x, y
        self._marked: set[int] = set()
        self._styles: list[Style] = []
        self._keys: list[tuple[str, int, str]] = []
        self._layers: list[_Layer] = []
        self._datasets: dict[str, list[Row]] = {}
        self.params: dict[str, float] = {}

    def series(self, style: Style, label: str | None = None, symbol: str = "line") -> int:
        """Adds a series and returns its `k`. A label puts it in the key, as a line, area or Vega shape."""
        self._styles.append(style)
        if label is not None:
            self._keys.append((label, len(self._styles) - 1, symbol))
        return len(self._styles) - 1

    def label_series(self, labels: Sequence[str]) -> None:
        """Puts the first series into the key, as lines."""
        self._keys += [(label, k, "line") for k, label in enumerate(labels)]

    def data(self, name: str, content: Iterable[Row]) -> str:
        self._datasets[name] = list(content)
        return name

    def add(
        self,
        mark: str,
        data: str | Sequence[Row],
        fields: Mapping[str, str] | None = None,
        tips: Sequence[str] = (),
        calculate: Mapping[str, str] | None = None,
        transform: Sequence[Mapping[str, Any]] = (),
        **properties: Any,
    ) -> None:
        """Adds a layer of one Vega-Lite mark, with the mark's `properties`.

        `fields` maps Vega-Lite's channels to fields of the rows, by default x and y to their namesakes.
        `tips` are the titles of the fields t0, t1, ..., which the tooltip shows.
        `transform` is Vega-Lite's, and comes before `calculate`, which maps new fields to their expressions.
        """
        if not isinstance(data, str):
            if not data:
                return
            data = self.data(f"d{len(self._datasets)}", data)
        fields = {"x": "x", "y": "y"} if fields is None else fields
        encoding: dict[str, Any] = dict(fields)
        if mark == "rule" and not fields.keys() & {"x", "y"}:  # Vega-Lite drops a rule with neither encoded.
            encoding |= {name: {"value": properties.pop(name)} for name in "xy"}
        if tips:
            encoding["tooltip"] = [
                {"field": f"t{at}", "type": "nominal", "title": text.literal(tip)}
                for at, tip in enumerate(tips)
            ]
        formulas = [{"calculate": formula, "as": name} for name, formula in (calculate or {}).items()]
        self._layers.append(_Layer({"type": mark, **properties}, data, encoding, [*transform, *formulas]))

    def lines(self, data: str | Sequence[Row], *, dashes: bool = True, **properties: Any) -> None:
        """Each series in the order of its rows. Jagged lines are solid, and are told apart by markers."""
        fields = {"x": "x", "y": "y", "color": "k"} | ({"strokeDash": "k"} if dashes else {})
        self.add("line", data, fields, order=False, **properties)
        if dashes and not isinstance(data, str):
            self._mark_if_jagged(data)
        elif dashes and str(properties.get("interpolate")).startswith("step"):
            # An explorer may replace named rows, and would leave markers behind.
            for k in {row["k"] for row in self._datasets[str(data)]}:
                self._styles[k] = replace(self._styles[k], dash=SOLID)

    def _mark_if_jagged(self, data: Sequence[Row]) -> None:
        runs = groupby(data, lambda row: row["k"])
        series = {k: list(run) for k, run in runs if self._styles[k].color not in _NEUTRALS}
        spots = []
        for k, run in series.items():
            path = np.column_stack(
                [axis.shares([row[name] for row in run]) for axis, name in zip(self._axes, "xy", strict=True)]
            )
            if not markers.is_jagged(path):
                continue
            style = self._styles[k] = replace(self._styles[k], dash=SOLID)
            if len(series) > 1:
                self._marked.add(k)
                points = (run[at] for at in markers.places(path, len(self._marked)))
                spots += [{"x": each["x"], "y": each["y"], "k": k, "symbol": style.shape} for each in points]
        self.add("point", spots, {"x": "x", "y": "y", "color": "k"}, **_MARKER)

    def diagonal(self) -> None:
        self.add("line", rows(x=[0, 1], y=[0, 1]), color=FAINT, strokeWidth=1, strokeDash=[4, 4])

    def hover(self, data: str | Sequence[Row], tips: Sequence[str]) -> None:
        """Points that show only under the pointer. Static pictures leave them out."""
        self.add("circle", data, {"x": "x", "y": "y", "color": "k"}, tips, style=HOVER, size=150, opacity=0)

    def dots(self, data: str | Sequence[Row], tips: Sequence[str] = (), size: int = 70) -> None:
        self.add(
            "circle",
            data,
            {"x": "x", "y": "y", "color": "k"},
            tips,
            size=size,
            opacity=1,
            stroke=PAPER,
            strokeWidth=1,
        )

    def _channel(self, name: str, field: Any) -> Any:
        series = list(range(len(self._styles)))
        if not isinstance(field, str):
            return field
        match name:
            case "x" | "y":
                return {"field": field, "type": "quantitative", "stack": None}
            case "color" | "strokeDash":
                cues = [each.color if name == "color" else list(each.dash) for each in self._styles]
                return {
                    "field": field,
                    "type": "nominal",
                    "scale": {"domain": series, "range": cues},
                    "legend": None,
                }
            case "x2" | "y2":
                return {"field": field}
        return {"field": field, "type": "nominal"}

    def _encodings(self) -> list[dict[str, Any]]:
        """Of each layer. Layers share their axes, so only the first that is always drawn describes one."""
        encodings = [
            {name: self._channel(name, field) for name, field in layer.fields.items()}
            for layer in self._layers
        ]
        for name, axis in (("x", self._x), ("y", self._y)):
            is_described = False
            for encoding, layer in zip(encodings, self._layers, strict=True):
                if "field" in encoding.get(name, ()) and (axis["axis"] is None or not is_described):
                    encoding[name] |= axis
                    is_described = layer.mark.get("style") != HOVER
        return encodings

    def _traces(self) -> Iterator[Floats]:
        """The points of each line and band that is drawn."""
        for layer in self._layers:
            for _, run in groupby(self._datasets[layer.data], lambda row: row.get("k")):
                if layer.fields.get("y") == "y":
                    yield np.array([(x, row["y"]) for row in run for x in (row.get("x", 0), row.get("x", 1))])

    def _add_key(self) -> None:
        """Drawn by hand, since Vega's legend neither wraps long names nor flows."""
        labels = [text.wrap(label, self._least_width - 20) for label, _, _ in self._keys]
        x = self._axes[0]
        top = 28 + x.names_height(slanted=False) + text.LINE * len(self._x["axis"]["title"])
        wide, narrow = (keys.flow(labels, room, top) for room in (self.width, self._least_width))
        entries: list[Row] = [
            {"k": k, "symbol": symbol, "text": "\n".join(lines), "wide": one, "narrow": other, "column": down}
            for (_, k, symbol), lines, one, other, down in zip(
                self._keys, labels, wide, narrow, keys.column(labels), strict=True
            )
        ]
        if x.names:
            drop = x.names_height(slanted=True) - x.names_height(slanted=False)
            entries = [entry | {"crowded": x.crowded_below, "drop": drop} for entry in entries]
        place = keys.below()
        if self.corner and (inside := keys.inset(labels, self.corner, self.width, self._traces())):
            entries = [entry | {"inside": spot} for entry, spot in zip(entries, inside, strict=True)]
            place = f"(width >= {self.width} ? datum.inside : datum.narrow)"

        def at(dx: int) -> dict[str, Any]:
            spot = {"x": {"expr": f"datum.left + {dx}"}, "y": {"expr": "datum.top"}}
            return spot | {"style": KEY, "transform": keys.placing(place)}

        lines, areas = ([each for each in entries if each["symbol"] == name] for name in ("line", "area"))
        points = [each for each in entries if each["symbol"] not in ("line", "area")]
        marked = [
            each | {"symbol": self._styles[each["k"]].shape} for each in lines if each["k"] in self._marked
        ]
        ends = {"x2": at(24)["x"], "y2": at(24)["y"]}
        self.add("rule", lines, {"color": "k", "strokeDash": "k"}, strokeWidth=2.5, **at(0), **ends)
        self.add("square", areas, {"color": "k"}, size=170, opacity=0.55, **at(16))
        self.add("point", points, {"color": "k"}, **_MARKER, **at(16))
        self.add("point", marked, {"color": "k"}, **_MARKER, **at(12))
        self.add("text", entries, {"text": "text"}, align="left", baseline="middle", **at(30))

    def chart(self) -> Spec:
        """As plain Vega-Lite: loading Altair would take longer than all the rest of a small report."""
        coloured = [k for k, style in enumerate(self._styles) if style.color not in _NEUTRALS]
        if len(coloured) == 1:  # A lone series needs no second cue.
            self._styles[coloured[0]] = replace(self._styles[coloured[0]], dash=SOLID)
        if self._keys:
            self._add_key()
        layers = [
            {"data": {"name": layer.data}, "mark": layer.mark, "encoding": encoding}
            | ({"transform": layer.transform} if layer.transform else {})
            for layer, encoding in zip(self._layers, self._encodings(), strict=True)
        ]
        subtitle = {"subtitle": text.literal(self.subtitle)} if self.subtitle else {}
        params = [{"name": name, "value": value} for name, value in self.params.items()]
        return {
            "layer": layers,
            "title": {"text": title_lines(self.title, self.width), **subtitle},
            "description": printable(self.description),
            "width": self.width,
            "height": self.height,
            "datasets": self._datasets,
        } | ({"params": params} if params else {})
