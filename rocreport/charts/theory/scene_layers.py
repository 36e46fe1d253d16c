"""The layout of a scene, as Vega-Lite transforms of its rows.

Fills, labels and their places are derived inside the chart, so they follow an explorer's new rows.
"""

from collections.abc import Sequence
from typing import Any

from rocreport.charts import text
from rocreport.charts.palette import INK, MUTED, PAPER, Palette, Style
from rocreport.charts.plot import Axis, Plot, rows
from rocreport.charts.theme import HOVER, WIDE
from rocreport.charts.theory.scene import Scene

Steps = list[dict[str, Any]]

MOST_LABELS = 5
REJECTED = Style(MUTED, (2, 3))
_LINE = {"x": "x", "y": "y", "color": "k"}


def lookup(data: str, key: str, **fields: str) -> dict[str, Any]:
    """Adds fields from other rows, each under its keyword."""
    source = {"data": {"name": data}, "key": key, "fields": list(fields.values())}
    return {"lookup": key, "from": source, "as": list(fields)}


def let(**formulas: str) -> Steps:
    return [{"calculate": formula, "as": name} for name, formula in formulas.items()]


def _summaries(fields: dict[str, tuple[str, str]]) -> Steps:
    return [{"op": op, "field": field, "as": name} for name, (op, field) in fields.items()]


def _over(*groups: str, **fields: tuple[str, str]) -> dict[str, Any]:
    """Gives each row a summary of its group: an operation and the field that it applies to."""
    return {"joinaggregate": _summaries(fields), "groupby": list(groups)}


def _running(
    sort: str, frame: Sequence[int | None], *groups: str, **fields: tuple[str, str]
) -> dict[str, Any]:
    order = {"field": sort.lstrip("-"), "order": "descending" if sort[0] == "-" else "ascending"}
    window = {"window": _summaries(fields), "frame": list(frame), "groupby": list(groups)}
    return window | {"sort": [order], "ignorePeers": True}


def _dodged(pixels: str) -> Steps:
    """Gives `place`: the x of each label, moved apart by so many pixels and kept between `low` and `high`."""
    return [
        _running("x", (None, 0), i=("count", "x")),
        _over(n=("count", "x")),
        *let(gap=f"({pixels}) / width * (datum.high - datum.low)", base="datum.x - datum.i * datum.gap"),
        _running("x", (None, 0), pushed=("max", "base")),
        _running("x", (0, None), pulled=("min", "base")),
        *let(
            place="datum.i * datum.gap + max(datum.low - datum.gap / 2,"
            " min((datum.pushed + datum.pulled) / 2, datum.high - (datum.n + 0.5) * datum.gap))"
        ),
    ]


def start(
    scene: Scene,
    title: str,
    description: str,
    y: Axis,
    palette: Palette,
    height: int = 220,
    width: int = WIDE,
) -> Plot:
    """An empty plot with the scene's series and boundaries, and its rejected stretches in grey."""
    ticks = {"tickMinStep": 1} if scene.has_bars else None
    plot = Plot(title, description, Axis(scene.axis, grid=False, extra=ticks), y, width, height)
    for name in scene.names:
        plot.series(palette.of_class(name))
    plot.series(REJECTED)
    plot.data("classes", scene.class_rows())
    plot.data("regions", scene.region_rows())
    grey = {"expr": f"datum.k == {len(scene.names)} ? 0.1 : 0"}
    plot.add("rect", "regions", {"x": "x", "x2": "x2"}, color=MUTED, fillOpacity=grey)
    look: dict[str, Any] = {"strokeDash": [4, 3], "strokeWidth": 0.4 if scene.is_crowded else 1}
    plot.add("rule", "regions", {"x": "x"}, transform=[{"filter": "datum.text"}], color=MUTED, **look)
    return plot


def draw_values(plot: Plot, scene: Scene, quantity: str, tip: str) -> None:
    """A curve of posteriors or risks for each decision, with dots at the worked-out points."""
    data = plot.data(quantity, scene.line_rows(quantity))
    plot.lines(data, dashes=not scene.is_crowded, strokeWidth=1.2 if scene.is_crowded else 2)
    if scene.has_bars:
        plot.add("circle", quantity, _LINE, size=26, opacity=1)
    _finish(plot, scene, quantity, quantity, tip)


def _finish(plot: Plot, scene: Scene, data: str, quantity: str, tip: str) -> None:
    plot.add("rule", rows(y=0), {"y": "y"}, opacity=0)
    plot.dots(plot.data(f"{quantity}_marks", scene.mark_rows(quantity)))
    at = "round(datum.x)" if scene.has_bars else "format(datum.x, '.4~g')"
    tips = [lookup("classes", "k", t0="name"), *let(t1=at, t2="format(datum.y, '.4~g')")]
    if not scene.has_bars:
        every = 3 if scene.is_crowded else 4 + len(scene.names) // 2
        tips = [_running("x", (None, 0), "k", i=("count", "x")), {"filter": f"datum.i % {every} == 0"}, *tips]
    plot.add("circle", data, _LINE, ["Class", "At", tip], transform=tips, style=HOVER, size=150, opacity=0)


def _fill(plot: Plot, condition: str, opacity: float) -> None:
    steps = [lookup("regions", "r", winner="k"), {"filter": condition}]
    plot.add("area", "curves", _LINE | {"detail": "r"}, transform=steps, order=False, opacity=opacity)


def draw_densities(plot: Plot, scene: Scene, palette: Palette, *, errors: bool = False) -> None:
    """The named curves, shaded where they are right or else where they err, under a strip of decisions."""
    plot.data("curves", scene.curve_rows())
    if scene.has_bars:
        _fill(plot, "true", 0.1)
    _fill(plot, *(("datum.winner != datum.k", 0.6) if errors else ("datum.winner == datum.k", 0.22)))
    is_thin = scene.has_bars or scene.is_crowded
    plot.lines("curves", dashes=not is_thin, strokeWidth=1.2 if is_thin else 2)
    room = [
        {"aggregate": _summaries({"top": ("max", "y")})},
        *let(y=f"datum.top * {1.25 if errors else 1.1}"),
    ]
    plot.add("rule", "curves", {"y": "y"}, transform=room, opacity=0)
    _finish(plot, scene, "curves", "densities", "Height")
    if not scene.is_crowded:
        _name_curves(plot, scene, palette)
    _draw_strip(plot)
    if errors:
        _label_errors(plot, scene)


def _name_curves(plot: Plot, scene: Scene, palette: Palette) -> None:
    """Two bells have an outer flank each, with room beside it for a short name. Others get a key."""
    bells = len(scene.names) == 2 and all(each.normal for each in scene.densities)
    if not bells or max(map(text.width, scene.names)) >= 70:
        for name in scene.names:
            plot.series(palette.of_class(name), name, "area" if scene.has_bars else "line")
        return
    crest = {"left": ("min", "x"), "right": ("max", "x"), "y": ("min", "y"), "middle": ("mean", "x")}
    steps = [
        _over("k", top=("max", "y")),
        {"filter": "datum.y >= 0.85 * datum.top"},
        {"aggregate": _summaries(crest), "groupby": ["k"]},
        _running("middle", (None, 0), i=("count", "y")),
        lookup("classes", "k", text="name"),
        *let(x="datum.i == 1 ? datum.left : datum.right"),
    ]
    side: dict[str, Any] = {
        "align": {"expr": "datum.i == 1 ? 'right' : 'left'"},
        "dx": {"expr": "datum.i == 1 ? -7 : 7"},
    }
    plot.add("text", "curves", _LINE | {"text": "text"}, transform=steps, fontWeight=700, dy=-4, **side)


def _draw_strip(plot: Plot) -> None:
    ends = _over(low=("min", "x"), high=("max", "x2"))
    plot.add("rect", "regions", {"x": "x", "x2": "x2", "color": "k"}, y=-22, y2=-2, opacity=0.22)
    named = let(
        middle="datum.x / 2 + datum.x2 / 2",
        pixels="(datum.x2 - datum.x) / (datum.high - datum.low) * width",
        label="datum.pixels > datum.room ? datum.decision : datum.pixels > datum.least ? datum.name : ''",
    )
    names = [
        ends,
        lookup("classes", "k", name="name", decision="decision", room="room", least="least"),
        *named,
    ]
    plot.add("text", "regions", {"x": "middle", "text": "label"}, transform=names, y=-12)
    bounds = [ends, {"filter": "datum.text"}]
    plot.add("rule", "regions", {"x": "x"}, transform=bounds, y=-26, y2=0, color=MUTED)
    bounds += [
        *let(size="length(datum.text) * 7.5 + 8"),
        _over(widest=("max", "size"), count=("count", "x")),
        {"filter": "datum.count * datum.widest <= width"},
        *_dodged("datum.widest"),
    ]
    plot.add("text", "regions", {"x": "place", "text": "text"}, transform=bounds, y=-35, fontWeight=700)


def _label_errors(plot: Plot, scene: Scene) -> None:
    """The largest areas of error get their size, on a line that ends halfway through them."""
    plot.data("areas", scene.area_rows())
    steps = [
        _over(low=("min", "x"), high=("max", "x"), peak=("max", "y")),
        lookup("regions", "r", winner="k"),
        {"filter": "datum.winner != datum.k && datum.y > 0"},
        *let(piece="datum.k + '.' + datum.r"),
        _over("piece", whole=("sum", "y")),
        _running("x", (None, 0), "piece", passed=("sum", "y")),
        {"filter": "datum.passed >= datum.whole / 2 && datum.passed - datum.y < datum.whole / 2"},
        lookup("areas", "piece", mass="mass", text="text"),
        {"filter": "datum.mass > 0"},
        _running("-mass", (None, 0), rank=("count", "x")),
        {"filter": f"datum.rank <= min({MOST_LABELS}, width / 62)"},
        *_dodged("62"),
        *let(half="datum.y / 2", top="datum.peak * 1.1"),
    ]
    leader, label = {"x": "x", "y": "half", "x2": "place", "y2": "top"}, {"x": "place", "y": "top"}
    plot.add("rule", "curves", leader, transform=steps, color=INK, strokeWidth=0.8)
    plot.add("circle", "curves", {"x": "x", "y": "half"}, transform=steps, size=16, color=INK, opacity=1)
    # A patch of paper, so that no boundary's line runs through a label.
    plot.add("rect", "curves", label, transform=steps, width=50, height=14, yOffset=-10, color=PAPER)
    plot.add("text", "curves", label | {"text": "text"}, transform=steps, dy=-9, fontWeight=700)
