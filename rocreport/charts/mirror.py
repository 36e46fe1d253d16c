"""Two classes back to back, the positive one above the axis, optionally split by a cut-off."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rocreport.charts.explorer import ratio_stops
from rocreport.charts.palette import FAINT, MUTED, Palette
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.charts.shapes import Outline
from rocreport.charts.theme import WIDE, Spec
from rocreport.sources.study.binary import Binary
from rocreport.stats.curve import Curve

CELLS = {"tp": "True positives", "fp": "False positives", "fn": "False negatives", "tn": "True negatives"}

# Stretches the axis, to leave room for the labels above and below the tallest bars.
_ROOM: list[dict[str, Any]] = [
    {"aggregate": [{"op": "max", "field": "y", "as": "up"}, {"op": "min", "field": "y", "as": "down"}]},
    {"fold": ["up", "down"]},
    {"calculate": "datum.value + (datum.key == 'up' ? 0.16 : -0.16) * (datum.up - datum.down)", "as": "room"},
]
_ROOT: list[dict[str, Any]] = [{"calculate": "(datum.k ? -1 : 1) * sqrt(abs(datum.y))", "as": "y"}]


def is_rooted(binary: Binary[Curve], outline: Outline) -> bool:
    """Whether a table's tallest bar would flatten the others, so that heights go on a square-root scale."""
    lower = outline.heights[(outline.heights > 0) & (outline.heights < outline.heights.max(axis=1)[:, None])]
    return bool(binary.cases and len(lower) and outline.heights.max() > 12 * np.quantile(lower, 0.75))


def _rows(outline: Outline) -> list[Row]:
    return [*rows(k=0, x=outline.x, y=outline.heights[0]), *rows(k=1, x=outline.x, y=-outline.heights[1])]


def score_axis(title: str, levels: Sequence[str], outline: Outline, *, fixed: bool = False) -> Axis:
    domain = outline.domain if fixed else None
    ticks = {"tickMinStep": 1} if outline.discrete else None
    if not outline.log:
        return Axis(title, domain, grid=False, names=levels, extra=ticks)
    low, high = outline.domain
    leads = (1, 2, 5) if high / low < 300 else (1,)
    values = [each for each in ratio_stops(low, high) if float(f"{each:e}".partition("e")[0]) in leads]
    return Axis(f"{title}, log scale", domain, False, True, extra={"values": values, "format": "~g"})


def _height_axis(title: str, *, rooted: bool) -> Axis:
    if not rooted:
        return Axis(title, grid=False, extra={"labelExpr": "replace(datum.label, '−', '')"})
    roots = np.sqrt([0.1, 0.5, 1])
    ticks = {"values": [*(-roots[::-1]).tolist(), 0, *roots.tolist()], "tickCount": 10}
    labels = {"labelExpr": "format(datum.value * datum.value, '.2~g')"}
    return Axis(f"{title} (square-root scale)", grid=False, extra=ticks | labels)


def mirror(
    title: str,
    description: str,
    binary: Binary[Curve],
    outline: Outline,
    height_title: str,
    palette: Palette,
    size: tuple[int, int],
) -> Plot:
    rooted = is_rooted(binary, outline)
    x = score_axis(binary.score.title, binary.score.levels, outline)
    plot = Plot(title, description, x, _height_axis(height_title, rooted=rooted), *size)
    for name in (binary.positive, binary.negative):
        plot.series(palette.of_class(name), name, "area")
    data, scale = plot.data("outline", _rows(outline)), _ROOT if rooted else []
    plot.add("area", data, {"x": "x", "y": "y", "color": "k"}, transform=scale, order=False, opacity=0.25)
    plot.lines(data, dashes=False, transform=scale, strokeWidth=1.5)
    plot.add("rule", rows(y=0), {"y": "y"}, color=FAINT)
    plot.add("rule", data, {"y": "room"}, transform=[*scale, *_ROOM], opacity=0)
    return plot


def split(
    title: str,
    binary: Binary[Curve],
    outline: Outline,
    height_title: str,
    cut: float,
    values: Sequence[str],
    palette: Palette,
    scaling: str = "",
) -> Spec:
    """Errors are solid and right answers pale.

    `values` are the four cells, in the order of CELLS. `scaling` is a line that says what they add up to.
    """
    told = ", ".join(f"{name.lower()} {value}" for name, value in zip(CELLS.values(), values, strict=True))
    description = (
        f"{binary.positive} above the axis and {binary.negative} below it, split by the cut-off: {told}."
    )
    plot = mirror(title, description, binary, outline, height_title, palette, (WIDE, 210))
    higher, scale = binary.score.sign > 0, _ROOT if is_rooted(binary, outline) else []
    plot.params["cut"] = cut
    # Pressing one side of the outline flat against the cut-off leaves the other side's area.
    wrong = {"edge": f"datum.k == {int(not higher)} ? min(datum.x, cut) : max(datum.x, cut)"}
    plot.add(
        "area", "outline", {"x": "edge", "y": "y", "color": "k"}, (), wrong, scale, order=False, opacity=0.8
    )
    plot.add(
        "rule", rows(x=0), {"x": "x"}, calculate={"x": "cut"}, strokeWidth=2, y=21, y2={"expr": "height - 22"}
    )
    _label_quadrants(plot, values, higher=higher)
    if scaling:
        line = plot.data("scaling", rows(text=scaling))
        plot.add("text", line, {"text": "text"}, x=0, y=-12, align="left", color=MUTED)
    return plot.chart()


def _label_quadrants(plot: Plot, values: Sequence[str], *, higher: bool) -> None:
    quadrants = [
        {
            "cell": cell,
            "name": name,
            "value": value,
            "right": (cell[1] == "p") == higher,
            "top": cell in ("tp", "fn"),
        }
        for (cell, name), value in zip(CELLS.items(), values, strict=True)
    ]
    plot.add(
        "text",
        plot.data("quadrants", quadrants),
        {"text": "text"},
        calculate={"text": "(width > 500 ? datum.name : upper(datum.cell)) + ' ' + datum.value"},
        x={"expr": "datum.right ? width - 4 : 8"},
        y={"expr": "datum.top ? 10 : height - 11"},
        align={"expr": "datum.right ? 'right' : 'left'"},
        fontWeight={"expr": "datum.cell == 'fp' || datum.cell == 'fn' ? 700 : 400"},
    )
