"""Classes in the plane: shaded regions, their borders, contours and points."""

from collections.abc import Mapping, Sequence
from itertools import combinations, cycle, islice
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from rocreport.base.names import listing
from rocreport.base.numbers import exact
from rocreport.charts import text
from rocreport.charts.axis import Axis
from rocreport.charts.layers import DOT, chart, panel, tip
from rocreport.charts.legends import AREA, Key
from rocreport.charts.palette import INK, PAPER, Palette
from rocreport.charts.theory.line import decision_styles
from rocreport.results.theory import MOST_NAMED, REJECT, PlaneView
from rocreport.results.tidy import frame

Frames = Mapping[str, pl.DataFrame]

SIDE = 484
TITLE = "Decision regions"
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")


def class_points(names: Sequence[str], palette: Palette, prefix: str | None = "") -> list[Any]:
    """The colour and shape of each class's points. Without a `prefix` for its labels, there is no legend."""
    is_named = prefix is not None and len(names) <= MOST_NAMED
    labels = {name: f"{prefix}{name}" for name in names} if is_named else None
    return Key("class", palette.of_classes(names), labels).shapes(list(islice(cycle(_SHAPES), len(names))))


def _drawn(frames: Frames, name: str) -> alt.Chart:
    return chart(frames[name], name).encode(x="x:Q", y="y:Q")


def regions(view: PlaneView, frames: Frames, palette: Palette) -> list[alt.Chart]:
    """The shading, the borders and any contours."""
    key = Key("decision", decision_styles(view.names, palette))
    borders = _drawn(frames, "borders")
    shading = borders.mark_line(order=False, clip=True, fillOpacity=0.15, strokeWidth=0)
    rings = borders.transform_filter("datum.ring >= 0").encode(detail="ring:N")
    layers = [
        shading.encode(key.fill()),
        rings.mark_line(order=False, clip=True, color=INK, strokeWidth=1.4),
    ]
    if view.rejects:  # An unseen area, for its legend.
        grey = Key("decision", key.styles, {REJECT: "reject"}).color(AREA)
        layers.append(chart(frame(decision=REJECT)).mark_square(size=0).encode(grey))
    if "contours" in frames and frames["contours"].height:
        points = _drawn(frames, "contours")
        contours = points.mark_line(interpolate="cardinal-closed", order=False, clip=True, strokeWidth=1.3)
        layers.append(contours.encode(Key("class", palette.of_classes(view.names)).color(), detail="share:N"))
    return layers


def plane_panel(view: PlaneView, layers: Sequence[alt.Chart], side: int = SIDE) -> alt.LayerChart:
    x, y = (Axis(title, domain, grid=False) for title, domain in zip(view.titles, view.domains, strict=True))
    told = f"The decision regions of {listing(view.names)}, over {x.title} and {y.title}."
    return panel(TITLE, told, layers, x, y, side)


def of_model(view: PlaneView, frames: Frames, palette: Palette) -> alt.LayerChart:
    """A model's regions, with random points and the spec's. Names are over the means, or else in a legend."""
    color, means = Key("class", palette.of_classes(view.names)).color(), _drawn(frames, "means")
    pixels = frames["means"]["x", "y"].to_numpy() / np.ptp(view.domains, axis=1) * SIDE / 1.5
    room = np.array([min(160, max(map(text.width, view.names))) + 6, text.LINE])
    names_fit = all((np.abs(a - b) > room).any() for a, b in combinations(pixels, 2))
    sampled = _drawn(frames, "points").mark_point(filled=True, size=20, opacity=0.6, clip=True)
    crosses = means.mark_point(shape="cross", filled=True, size=110, clip=True, **DOT)
    layers = [
        *regions(view, frames, palette),
        sampled.encode(*class_points(view.names, palette, None if names_fit else "")),
        crosses.encode(color, tooltip=tip("class", "Class")),
        *(_haloed(means.encode(text="class:N"), color, dy=-16, limit=170) if names_fit else ()),
    ]
    points = frames["worked"]
    texts = pl.Series([f"({exact(x)}, {exact(y)})" for x, y in points.rows()], dtype=pl.String)
    worked = chart(points.with_columns(text=texts)).encode(x="x:Q", y="y:Q")
    layers.append(worked.mark_circle(color=INK, size=60, **DOT))
    layers += _haloed(worked.encode(text="text:N"), dy=14) if points.height <= 6 else []
    return plane_panel(view, layers)


def _haloed(labels: alt.Chart, *color: alt.Color, **place: Any) -> list[alt.Chart]:
    """Bold text on a rim of paper, which keeps it legible over lines and points."""
    look: dict[str, Any] = place | {"fontWeight": 700, "fontSize": 14, "clip": True}
    rim = labels.mark_text(color=PAPER, stroke=PAPER, strokeWidth=4, strokeJoin="round", opacity=0.85, **look)
    return [rim, labels.mark_text(**look).encode(*color)]
