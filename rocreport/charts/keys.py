"""Where the entries of a chart's key go, in pixels from the plot's lower left corner."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from rocreport.charts import text
from rocreport.charts.theme import KEY, PANEL_LIMIT, Spec
from rocreport.stats.arrays import Floats

_SYMBOL, _ROW = 30, text.LINE + 3

BOTTOM, RIGHT = "bottom", "right"


def placing(place: str) -> list[dict[str, str]]:
    """Vega-Lite's transforms that give each entry its `left` and `top`, from the expression for its place.

    Under the width `crowded`, the axis's names are slanted, and push the key down by `drop`.
    """
    return [
        {"calculate": f"{place}[0] + ({place}[0] < 0 ? width : 0)", "as": "left"},
        {"calculate": f"height + {place}[1] + (width < datum.crowded ? datum.drop : 0)", "as": "top"},
    ]


def below() -> str:
    return f"datum[width > {PANEL_LIMIT} ? 'wide' : 'narrow']"


def is_key(layer: Spec) -> bool:
    return isinstance(layer.get("mark"), dict) and layer["mark"].get("style") == KEY


def move(layer: Spec, side: str) -> None:
    """Puts a layer of a key under the plot, or in a column to its right."""
    beside = [{"calculate": "width + 14", "as": "left"}, {"calculate": "8 + datum.column", "as": "top"}]
    layer["transform"] = beside if side == RIGHT else placing(below())


def column(labels: Sequence[list[str]]) -> list[int]:
    """How far down each entry stands, if they stand under each other."""
    return [0, *accumulate(len(lines) * text.LINE + 3 for lines in labels)][:-1]


def flow(labels: Sequence[list[str]], room: float, top: float) -> list[list[int]]:
    """Under the plot, left to right and then down; one to a line if any two would not fit side by side."""
    sizes = [max(map(text.width, lines)) + _SYMBOL + 14 for lines in labels]
    in_column = sum(sizes) > room + 14 and max(sizes) > room / 2
    places, x, y, tallest = [], 0.0, top, 0
    for lines, size in zip(labels, sizes, strict=True):
        if x and (in_column or x + size > room + 14):
            x, y, tallest = 0.0, y + tallest * text.LINE + 3, 0
        places.append([round(x), round(y)])
        x = x + (size if sum(sizes) <= room + 14 else max(sizes))
        tallest = max(tallest, len(lines))
    return places


def inset(labels: Sequence[list[str]], corner: str, side: int, traces: Iterable[Floats]) -> list[list[int]]:
    """In a lower corner of a unit square, unless a trace crosses it. A negative x counts from the right."""
    width = max(text.width(lines[0]) for lines in labels) + _SYMBOL + 8
    height = _ROW * len(labels) + 10
    if width > 0.8 * side or any(lines[1:] for lines in labels):
        return []
    for trace in traces:
        x, y = np.linspace(trace[:-1], trace[1:], 30).reshape(-1, 2).T * side
        if ((y < height + 4) & ((x if corner == "left" else side - x) < width + 4)).any():
            return []
    left = 8 if corner == "left" else -round(width)
    return [[left, 14 - height + _ROW * at] for at in range(len(labels))]
