"""Classes on a line with their decision regions, as the plain rows that scene_layers.py lays out.

The rows hold the model's numbers and nothing of the layout, so an explorer has only those to replace.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rocreport.base.numbers import decimals, exact, fixed, number
from rocreport.charts import text
from rocreport.charts.plot import Row, rows
from rocreport.charts.theory import densities as drawn
from rocreport.sources.study.binary import Binary
from rocreport.stats.arrays import Floats, Ints, simplified
from rocreport.theory import regions
from rocreport.theory.distributions import Density, shortened
from rocreport.theory.pair import Pair
from rocreport.theory.regions import Region

# A boundary with less than this of every class beyond it lies far outside the data.
FAR = 1e-4
# The share of a chart's height that does not show.
_UNSEEN = 1 / 400


def places() -> int:
    """The decimals of a model's probability."""
    return decimals(4)


@dataclass(frozen=True)
class Scene:
    """`weighted` draws each density times its prior. `loss[true, decided]` may end with rejection."""

    axis: str
    names: Sequence[str]
    densities: Sequence[Density]
    priors: Sequence[float]
    regions: Sequence[Region]
    at: Sequence[float] = ()
    weighted: bool = True
    loss: Floats | None = None
    _spelt: dict[float, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of_sides(
        cls, binary: Binary[Pair], found: Sequence[Region], at: Sequence[float] = (), *, weighted: bool = True
    ) -> "Scene":
        """The positive class first."""
        pair, names = binary.curve, [binary.positive, binary.negative]
        priors = [pair.prevalence, 1 - pair.prevalence]
        return cls(binary.score.title, names, pair.sides, priors, found, at, weighted)

    @property
    def decisions(self) -> list[str]:
        rejects = self.loss is not None and self.loss.shape[1] > len(self.names)
        return [*(f"decide {name}" for name in self.names), *(["reject"] if rejects else [])]

    @property
    def is_crowded(self) -> bool:
        return len(self.names) > drawn.MOST_NAMED

    @property
    def boundaries(self) -> list[float]:
        return [each.low for each in self.regions[1:]]

    @cached_property
    def masses(self) -> Floats:
        """The share of each class (rows) in each region (columns)."""
        return regions.masses(self.densities, self.regions)

    @cached_property
    def outcomes(self) -> Floats:
        return regions.outcomes(self.densities, self.priors, self.regions)

    @cached_property
    def near(self) -> list[float]:
        """The boundaries that do not lie far outside the data."""
        below, above = self.masses.cumsum(axis=1), self.masses[:, ::-1].cumsum(axis=1)[:, ::-1]
        beyond = np.minimum(below.max(axis=0)[:-1], above.max(axis=0)[1:])
        return [each for each, share in zip(self.boundaries, beyond, strict=True) if share >= FAR]

    @cached_property
    def domain(self) -> drawn.Domain:
        return drawn.visible_range(self.densities, [*self.near, *self.at])

    @property
    def height_title(self) -> str:
        height = "Probability" if self.densities[0].discrete else "Density"
        return f"{height} × prior" if self.weighted else height

    @property
    def has_bars(self) -> bool:
        return drawn.has_bars(self.densities, self.domain)

    @cached_property
    def outlines(self) -> tuple[Floats, Floats]:
        return drawn.curves(self.densities, self.domain)

    @cached_property
    def points(self) -> Floats:
        return drawn.points(self.densities, self.domain)

    def spell(self, x: float) -> str:
        if x in self.boundaries and x not in self.near and not self.shows(x):
            return number(x, 3)
        if x not in self._spelt:
            self._spelt[x] = exact(shortened(x, self.densities))
        return self._spelt[x]

    def shows(self, x: float) -> bool:
        return self.domain[0] < x < self.domain[1]

    def _visible(self) -> list[tuple[int, Region, float, float]]:
        left, right = self.domain
        return [
            (r, each, max(each.low, left), min(each.high, right))
            for r, each in enumerate(self.regions)
            if each.low < right and each.high > left
        ]

    def _scaled(self, heights: Floats) -> Floats:
        return heights * np.array(self.priors)[:, None] if self.weighted else heights

    def class_rows(self) -> list[Row]:
        """A row for each decision, with the room in pixels that its label needs, and its bare name."""
        names = [*self.names, "reject"][: len(self.decisions)]
        room, least = ([text.width(each) + 8 for each in labels] for labels in (self.decisions, names))
        return rows(k=list(range(len(names))), name=names, decision=self.decisions, room=room, least=least)

    def region_rows(self) -> list[Row]:
        """`k` is the decision, and `text` spells the boundary at `x`, if there is one."""
        return [
            {
                "r": r,
                "k": each.winner,
                "x": low,
                "x2": high,
                "text": self.spell(low) if low == each.low else "",
            }
            for r, each, low, high in self._visible()
        ]

    def curve_rows(self) -> list[Row]:
        """Each class `k`, region by region. A boundary's point comes twice, once for either side."""
        grid, heights = self.outlines
        x, r, y = [], [], []
        for index, _, low, high in self._visible():
            inside = (grid > low) & (grid < high)
            ends = np.array([np.interp([low, high], grid, row) for row in heights])
            x += [low, *grid[inside], high]
            r += [index] * (inside.sum() + 2)
            y.append(np.c_[ends[:, 0], heights[:, inside], ends[:, 1]])
        curves = self._scaled(np.hstack(y))
        if self.is_crowded:
            return _few_rows(np.array(x), np.array(r), curves)
        return [row for k, own in enumerate(curves) for row in rows(k=k, r=r, x=x, y=own)]

    def area_rows(self) -> list[Row]:
        """The size of each class's part of each region, as it is drawn."""
        return [
            {"piece": f"{k}.{r}", "mass": mass, "text": fixed(mass, places())}
            for k, own in enumerate(self._scaled(self.masses).tolist())
            for r, mass in enumerate(own)
            if mass > 1e-9
        ]

    def values(self, quantity: str, x: Floats) -> Floats:
        """A row for each curve of "densities", "posteriors", "risks" or "ratio"."""
        if quantity == "densities":
            return self._scaled(drawn.heights(self.densities, x))
        if quantity == "ratio":
            with np.errstate(invalid="ignore"):
                return np.array(
                    [np.exp((self.densities[0].log(x) - self.densities[1].log(x)).clip(-300, 300))]
                )
        posteriors = regions.posteriors(regions.log_joint(self.densities, self.priors, x))
        return (
            np.asarray(self.loss.T @ posteriors)
            if quantity == "risks" and self.loss is not None
            else posteriors
        )

    def value_rows(self, quantity: str, x: Sequence[float] | Floats) -> list[Row]:
        if not len(x):
            return []
        values = self.values(quantity, np.array(x, float))
        return [row for k, y in enumerate(values) for row in rows(k=k, x=x, y=y) if row["y"] is not None]

    def line_rows(self, quantity: str) -> list[Row]:
        """Each whole curve of "posteriors", "risks" or "ratio"."""
        if not self.is_crowded:
            return self.value_rows(quantity, self.points)
        values = self.values(quantity, self.points)
        is_known = np.isfinite(values).all(axis=0)
        x, values = self.points[is_known], values[:, is_known]
        kept = (simplified(x, y, _UNSEEN * np.ptp(values)) for y in values)
        return [row for k, own in enumerate(kept) for row in rows(k=k, x=x[own], y=values[k, own])]

    def mark_rows(self, quantity: str) -> list[Row]:
        """Where the worked-out points meet each curve."""
        if quantity == "densities" and self.has_bars:
            return []
        return self.value_rows(
            quantity, [each for each in self.at if math.isfinite(each) and self.shows(each)]
        )


def _few_rows(x: Floats, region: Ints, curves: Floats) -> list[Row]:
    """The points that shape each curve, and the ends of each region in which it has an area to fill."""
    unseen, found = _UNSEEN * curves.max(), []
    is_end = (np.diff(region, prepend=-1) != 0) | (np.diff(region, append=-1) != 0)
    for k, y in enumerate(curves):
        kept = simplified(x, y, unseen) | (is_end & np.isin(region, region[y > unseen]))
        found += rows(k=k, r=region[kept], x=x[kept], y=y[kept])
    return found
