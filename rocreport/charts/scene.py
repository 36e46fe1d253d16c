"""Densities with their decision regions, as named rows. The page's regions.js rebuilds the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.base.numbers import digits_apart, fixed, number
from rocreport.charts import shapes, text
from rocreport.charts.palette import MUTED, PAPER, Palette
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.charts.theme import NARROW, WIDE
from rocreport.sources.binary import Binary
from rocreport.stats.arrays import Floats
from rocreport.stats.models.distributions import Density
from rocreport.stats.models.pair import Pair
from rocreport.stats.models.regions import Region, log_joint, posteriors

MOST_LABELS = 5
# Labels are moved apart far enough for a phone; a wide chart needs less of that.
PLACE = {"place": f"datum.x + (datum.at - datum.x) * min(1, {NARROW + 30} / width)"}


@dataclass(frozen=True)
class Scene:
    """`weights` scale the drawn densities: the priors, or ones for the class-conditional densities."""

    axis: str
    names: Sequence[str]
    densities: Sequence[Density]
    priors: Sequence[float]
    regions: Sequence[Region]
    at: Sequence[float] = ()
    weighted: bool = True

    @classmethod
    def of_sides(
        cls,
        binary: Binary[Pair],
        regions: Sequence[Region],
        at: Sequence[float] = (),
        *,
        weighted: bool = True,
    ) -> "Scene":
        """The positive class first."""
        pair, names = binary.curve, [binary.positive, binary.negative]
        priors = [pair.prevalence, 1 - pair.prevalence]
        return cls(binary.score.title, names, [pair.positive, pair.negative], priors, regions, at, weighted)

    @property
    def boundaries(self) -> list[float]:
        return [each.low for each in self.regions[1:]]

    @cached_property
    def domain(self) -> tuple[float, float]:
        return shapes.visible_range(self.densities, [*self.boundaries, *self.at])

    @cached_property
    def grid(self) -> tuple[Floats, Floats]:
        return shapes.sample_curves(self.densities, self.domain)

    @cached_property
    def heights(self) -> Floats:
        return self.grid[1] * np.array(self.priors)[:, None] if self.weighted else self.grid[1]

    @property
    def digits(self) -> int:
        return digits_apart(self.domain, self.domain[1] - self.domain[0], 6)

    def spell(self, x: float) -> str:
        return number(x, self.digits)

    def shows(self, x: float) -> bool:
        return self.domain[0] < x < self.domain[1]

    def _piece(self, heights: Floats, region: Region) -> tuple[Floats, Floats]:
        low, high = np.clip([region.low, region.high], *self.domain)
        x = np.r_[low, self.grid[0][(self.grid[0] > low) & (self.grid[0] < high)], high]
        return x, np.asarray(np.interp(x, self.grid[0], heights))

    def _dodged(self, places: Sequence[float], share: float) -> list[float]:
        low, high = self.domain
        return text.dodge(places, share * (high - low), low + 0.09 * (high - low), high - 0.09 * (high - low))

    def curves(self, heights: Floats) -> list[Row]:
        return [row for k, y in enumerate(heights) for row in rows(k=k, x=self.grid[0], y=y)]

    def posteriors(self) -> Floats:
        return posteriors(log_joint(self.densities, self.priors, self.grid[0]))

    def won(self) -> list[Row]:
        """The area under the highest curve, in the colour of each region's class."""
        pieces = (self._piece(self.heights.max(axis=0), each) for each in self.regions)
        return [
            row
            for at, (x, y) in enumerate(pieces)
            for row in rows(k=self.regions[at].winner, piece=at, x=x, y=y)
        ]

    def errors(self) -> tuple[list[Row], list[Row]]:
        """Each class's areas outside its own regions, and labels for the largest."""
        fills, labels = [], []
        for k, (density, prior) in enumerate(zip(self.densities, self.priors, strict=True)):
            for at, region in enumerate(self._lost(k)):
                x, y = self._piece(self.heights[k], region)
                fills += rows(k=k, piece=at, x=x, y=y)
                if (mass := prior * density.mass(region.low, region.high)) > 1e-9 and (
                    area := np.trapezoid(y, x)
                ) > 0:
                    centre = float(np.trapezoid(x * y, x) / area)
                    labels.append(
                        {"k": k, "x": centre, "y": float(np.interp(centre, x, y)) / 2, "mass": mass}
                    )
        labels = sorted(
            sorted(labels, key=lambda each: -each["mass"])[:MOST_LABELS], key=lambda each: each["x"]
        )
        top = float(self.heights.max()) * 1.1
        places = self._dodged([each["x"] for each in labels], 0.2)
        return fills, [
            each | {"at": at, "top": top, "text": fixed(each["mass"], 5)}
            for each, at in zip(labels, places, strict=True)
        ]

    def _lost(self, k: int) -> list[Region]:
        lost: list[Region] = []
        for region in self.regions:
            if region.winner != k:
                joined = bool(lost) and lost[-1].high == region.low
                lost.append(Region(k, lost.pop().low if joined else region.low, region.high))
        return lost

    def strips(self) -> list[Row]:
        found = []
        for region in self.regions:
            low, high = np.clip([region.low, region.high], *self.domain).tolist()
            if low < high:
                label = f"decide {self.names[region.winner]}"
                room = (high - low) / (self.domain[1] - self.domain[0]) / (text.width(label) + 8)
                found += rows(k=region.winner, x=low, x2=high, text=label, room=room)
        return found

    def bounds(self) -> list[Row]:
        shown = [each for each in self.boundaries if self.shows(each)]
        labels = [self.spell(each) if len(shown) <= MOST_LABELS else "" for each in shown]
        share = 0.03 * max(map(len, labels), default=0)
        return [
            {"x": x, "at": at, "text": label}
            for x, at, label in zip(shown, self._dodged(shown, share), labels, strict=True)
        ]

    def marks(self, heights: Floats) -> list[Row]:
        """Where the worked-out points meet each curve."""
        x = [each for each in self.at if self.shows(each)]
        return [
            row for k, y in enumerate(heights) if x for row in rows(k=k, x=x, y=np.interp(x, self.grid[0], y))
        ]

    @property
    def names_fit(self) -> bool:
        """Two bells have an outer flank each, with room beside it for a short name."""
        bells = len(self.names) == 2 and all(each.normal for each in self.densities)
        return bells and max(map(text.width, self.names)) < 70

    def flanks(self) -> list[Row]:
        bells = [each.normal for each in self.densities if each.normal]
        sides = (-1, 1) if bells[0].mean <= bells[1].mean else (1, -1)
        return [
            row
            for k, (bell, side) in enumerate(zip(bells, sides, strict=True))
            for row in rows(
                k=k,
                x=bell.mean + side * bell.sd / 2,
                y=0.9 * self.heights[k].max(),
                side=side,
                text=self.names[k],
            )
        ]

    def tips(self, heights: Floats) -> list[Row]:
        return [
            {
                "k": row["k"],
                "x": row["x"],
                "y": row["y"],
                "t0": self.names[row["k"]][:80],
                "t1": number(row["x"]),
                "t2": number(row["y"]),
            }
            for row in self.curves(heights)[:: 4 + len(self.names) // 2]
            if row["y"] is not None and math.isfinite(row["y"])
        ]

    def plot(self, title: str, description: str, y: Axis, palette: Palette, *, height: int = 220) -> Plot:
        plot = Plot(title, description, Axis(self.axis, grid=False), y, WIDE, height)
        for name in self.names:
            plot.series(palette.of_class(name))
        plot.add("rule", plot.data("bounds", self.bounds()), {"x": "x"}, color=MUTED, strokeDash=[4, 3])
        return plot

    def draw_densities(self, plot: Plot) -> None:
        """The named curves, under a strip that names each region and gives the boundaries."""
        self.draw_curves(plot, self.heights)
        plot.add("rule", plot.data("ceiling", rows(y=1.08 * self.heights.max())), {"y": "y"}, opacity=0)
        if self.names_fit:
            align = {"expr": "datum.side < 0 ? 'right' : 'left'"}
            away = {"expr": "6 * datum.side"}
            flanks = plot.data("flanks", self.flanks())
            plot.add(
                "text",
                flanks,
                {"x": "x", "y": "y", "text": "text", "color": "k"},
                align=align,
                dx=away,
                baseline="bottom",
                fontWeight=700,
            )
        else:
            plot.label_series(self.names)
        strips = plot.data("strips", self.strips())
        plot.add("rect", strips, {"x": "x", "x2": "x2", "color": "k"}, y=-22, y2=-2, opacity=0.22)
        fitting = {"mid": "datum.x / 2 + datum.x2 / 2", "shown": "datum.room * width > 1 ? datum.text : ''"}
        plot.add("text", strips, {"x": "mid", "text": "shown"}, calculate=fitting, y=-12)
        plot.add("rule", "bounds", {"x": "x"}, y=-26, y2=0, color=MUTED)
        plot.add("text", "bounds", {"x": "place", "text": "text"}, calculate=PLACE, y=-35, fontWeight=700)

    def draw_curves(self, plot: Plot, heights: Floats, name: str = "curves") -> None:
        plot.lines(plot.data(name, self.curves(heights)))
        plot.add("rule", rows(y=0), {"y": "y"}, opacity=0)
        plot.add(
            "circle",
            plot.data(f"{name}_marks", self.marks(heights)),
            {"x": "x", "y": "y", "color": "k"},
            size=70,
            opacity=1,
            stroke=PAPER,
        )
        plot.hover(plot.data(f"{name}_tips", self.tips(heights)), ["Class", "At", "Height"])
