"""Normal classes in the plane: shaded regions, their boundaries, contours and points.

As in a scene, the layout is in the chart's transforms, and an explorer replaces only `rings` and `bells`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from rocreport.base.names import listing
from rocreport.base.numbers import exact
from rocreport.charts import text
from rocreport.charts.palette import INK, PAPER, Palette
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.charts.theme import Spec
from rocreport.charts.theory.densities import MOST_NAMED
from rocreport.charts.theory.scene_layers import REJECTED, let, lookup
from rocreport.stats.arrays import Floats, Ints
from rocreport.theory import borders, regions
from rocreport.theory.bell import Bell, log_densities

SIDE = 484
# The contours enclose these shares of a class.
CONTOURS = (0.5, 0.9)
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]
SHAPE = {"expr": f"{SHAPES}[datum.k % {len(SHAPES)}]"}

_SAMPLED = 240
_POINT = {"x": "x", "y": "y", "color": "k"}
# From a point (u, v) of the standard normal to its place in class k.
_PLACED = [
    lookup("bells", "k", mx="x", my="y", sx="sx", sy="sy", rho="rho"),
    *let(
        x="datum.mx + datum.sx * datum.u",
        y="datum.my + datum.sy * (datum.rho * datum.u + sqrt(1 - datum.rho * datum.rho) * datum.v)",
    ),
]


def correlation(bell: Bell) -> float:
    return float(bell.covariance[0, 1] / bell.sd.prod())


def overhung(corners: Floats) -> Floats:
    """Regions are traced a little beyond the frame, so that their edges there are cut off."""
    margin = 0.02 * (corners[1] - corners[0])
    return np.asarray(corners + np.array([-margin, margin]))


def ring_rows(decide: Callable[[Floats], Ints], corners: Floats) -> list[Row]:
    """Each decision's rings in one path. After each, a row with ring -1 returns to where the path began."""
    rings = borders.outlines(decide, overhung(corners))
    starts: dict[int, Floats] = {}
    columns = []
    for index, (k, ring) in enumerate(rings):
        path = np.r_[ring, starts.setdefault(k, ring[:1])]
        columns.append(np.c_[np.full(len(path), k), np.r_[np.full(len(ring), index), -1], path])
    k, ring, x, y = np.concatenate(columns).T
    return rows(k=k.astype(int), ring=ring.astype(int), x=x, y=y)


def draw_regions(plot: Plot, rings: list[Row]) -> None:
    plot.data("rings", rings)
    fill: dict[str, Any] = {
        "fill": {"expr": "scale('color', datum.k)"},
        "fillOpacity": 0.15,
        "strokeWidth": 0,
    }
    plot.add("line", "rings", {"x": "x", "y": "y", "detail": "k"}, order=False, clip=True, **fill)
    closed = [{"filter": "datum.ring >= 0"}]
    edge = {"x": "x", "y": "y", "detail": "ring"}
    plot.add("line", "rings", edge, transform=closed, order=False, clip=True, color=INK, strokeWidth=1.4)


@dataclass(frozen=True)
class Plane:
    """`loss[true, decided]` may have a column for rejection. `box` is the frame, if it is given."""

    titles: Sequence[str]
    names: Sequence[str]
    bells: list[Bell]
    priors: Sequence[float]
    loss: Floats | None = None
    at: Sequence[Sequence[float]] = ()
    box: Floats | None = None

    @cached_property
    def corners(self) -> Floats:
        """The lower left and upper right corner. Axes of like size get one scale, so that angles are true."""
        if self.box is not None:
            return self.box
        reach = np.array([each.mean + side * 2.7 * each.sd for each in self.bells for side in (-1, 1)])
        low, high = reach.min(axis=0), reach.max(axis=0)
        near = [each for each in np.array(self.at) if (np.abs(each - (low + high) / 2) < high - low).all()]
        low, high = np.min([low, *near], axis=0), np.max([high, *near], axis=0)
        half = 0.53 * (high - low)
        half = np.full(2, half.max()) if half.max() < 2.5 * half.min() else half
        return np.array([(low + high) / 2 - half, (low + high) / 2 + half])

    def over(self, axes: list[int]) -> "Plane":
        """Of classes in more dimensions, the marginal distributions along two."""
        bells = [Bell(each.mean[axes], each.covariance[np.ix_(axes, axes)]) for each in self.bells]
        return replace(self, titles=[self.titles[at] for at in axes], bells=bells)

    def shows(self, point: Sequence[float]) -> bool:
        return bool(((self.corners[0] < point) & (point < self.corners[1])).all())

    def decide(self, points: Floats) -> Ints:
        return regions.decisions(log_densities(self.bells, points) + np.log(self.priors)[:, None], self.loss)

    def plot(self, title: str, palette: Palette, side: int = SIDE) -> Plot:
        """The regions and contours, without points or names."""
        x, y = (
            Axis(name, tuple(ends), grid=False)
            for name, ends in zip(self.titles, self.corners.T, strict=True)
        )
        told = f"The decision regions of {listing(self.names)}, over {x.title} and {y.title}."
        plot = Plot(title, told, x, y, side)
        for name in self.names:
            plot.series(palette.of_class(name))
        rejects = self.loss is not None and self.loss.shape[1] > len(self.names)
        plot.series(REJECTED, "reject" if rejects else None, "area")
        draw_regions(plot, ring_rows(self.decide, self.corners))
        plot.data("bells", [self._bell_row(k) for k in range(len(self.names))])
        if len(self.names) <= MOST_NAMED:
            self._draw_contours(plot)
        return plot

    def _bell_row(self, k: int) -> Row:
        (x, y), (sx, sy) = self.bells[k].mean.tolist(), self.bells[k].sd.tolist()
        (row,) = rows(k=k, name=text.wrap(self.names[k], 160, most=1)[0], x=x, y=y, sx=sx, sy=sy)
        return row | {"rho": correlation(self.bells[k])}

    def _draw_contours(self, plot: Plot) -> None:
        turn = np.linspace(0, 2 * math.pi, 17)[:-1]
        circles = [
            row
            for share in CONTOURS
            for radius in [math.sqrt(-2 * math.log(1 - share)) * 3 / (2 + math.cos(turn[1]))]
            for k in range(len(self.names))
            for row in rows(k=k, share=share, u=radius * np.cos(turn), v=radius * np.sin(turn))
        ]
        # A closed B-spline through 16 points, set out to make up for its shrinking, is a circle to the eye.
        look: dict[str, Any] = {
            "interpolate": "basis-closed",
            "order": False,
            "clip": True,
            "strokeWidth": 1.3,
        }
        plot.add("line", circles, _POINT | {"detail": "share"}, transform=_PLACED, **look)

    def chart(self, title: str, palette: Palette, seed: int) -> Spec:
        """With points drawn at random from the classes, and the worked-out ones."""
        plot, random = self.plot(title, palette), np.random.default_rng(seed)
        classes = np.repeat(np.arange(len(self.names)), np.ceil(_SAMPLED * np.array(self.priors)).astype(int))
        u, v = random.normal(size=(2, len(classes))).round(2)
        look: dict[str, Any] = {"filled": True, "size": 20, "opacity": 0.6, "shape": SHAPE, "clip": True}
        plot.add("point", rows(k=classes, u=u, v=v), _POINT, transform=_PLACED, **look)
        means: dict[str, Any] = {
            "shape": "cross",
            "filled": True,
            "size": 110,
            "opacity": 1,
            "stroke": PAPER,
            "strokeWidth": 1,
        }
        plot.add("point", "bells", _POINT, ["Class"], {"t0": "datum.name"}, clip=True, **means)
        self._name_classes(plot, palette)
        worked = [
            {"x": x, "y": y, "text": f"({exact(x)}, {exact(y)})"} for x, y in self.at if self.shows((x, y))
        ]
        plot.add("point", worked, color=INK, filled=True, size=60, opacity=1, stroke=PAPER, strokeWidth=1)
        if 0 < len(worked) <= 6:
            _haloed(plot, plot.data("worked", worked), {"x": "x", "y": "y", "text": "text"}, dy=14)
        return plot.chart()

    def _name_classes(self, plot: Plot, palette: Palette) -> None:
        """Over the means where the names have room, and otherwise in a key."""
        means = np.array([each.mean for each in self.bells]) / np.ptp(self.corners, axis=0) * SIDE / 1.5
        room = np.array([min(160, max(map(text.width, self.names))) + 6, text.LINE])
        if all((np.abs(a - b) > room).any() for a, b in combinations(means, 2)):
            _haloed(plot, "bells", _POINT | {"text": "name"}, dy=-16)
        else:
            add_key(plot, self.names, palette)


def add_key(plot: Plot, names: Sequence[str], palette: Palette, prefix: str = "") -> None:
    if len(names) <= MOST_NAMED:
        for k, name in enumerate(names):
            plot.series(palette.of_class(name), prefix + name, SHAPES[k % len(SHAPES)])


def _haloed(plot: Plot, data: str, fields: dict[str, str], dy: int) -> None:
    """Bold text on a rim of paper, which keeps it legible over lines and points."""
    plain = {name: field for name, field in fields.items() if name != "color"}
    rim: dict[str, Any] = {
        "color": PAPER,
        "stroke": PAPER,
        "strokeWidth": 4,
        "strokeJoin": "round",
        "opacity": 0.85,
    }
    plot.add("text", data, plain, dy=dy, fontWeight=700, fontSize=14, clip=True, **rim)
    plot.add("text", data, fields, dy=dy, fontWeight=700, fontSize=14, clip=True)
