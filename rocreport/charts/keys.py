"""Where the entries of a chart's key go, in pixels from the plot's lower left corner."""

from collections.abc import Iterable, Sequence

import numpy as np

from rocreport.charts import text
from rocreport.stats.arrays import Floats

_SYMBOL, _ROW = 30, text.LINE + 3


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
