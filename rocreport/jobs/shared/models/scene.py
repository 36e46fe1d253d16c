"""Classes on a line with their decision regions, and the frames that describe them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from rocreport.base.numbers import exact, number
from rocreport.jobs.shared.models import densities as drawn
from rocreport.results.explorer import Explorer
from rocreport.results.theory import MOST_NAMED, REJECT, NumberLine
from rocreport.results.tidy import frame, stacked
from rocreport.sources.study.binary import Binary
from rocreport.stats.arrays import Floats, simplified
from rocreport.theory import regions
from rocreport.theory.distributions import Density, shortened
from rocreport.theory.pair import Pair
from rocreport.theory.regions import Region

Quantity = Literal["density", "posterior", "risk", "ratio"]

# A boundary with less than this of every class beyond it lies far outside the data.
FAR = 1e-4
# A change smaller than this share of a chart's height is invisible.
_UNSEEN = 1 / 400


def cut_regions(edge: float, sign: int) -> list[Region]:
    """The regions to either side of an edge, with the positive class first."""
    below, above = (1, 0)[::sign]
    both = (Region(below, -math.inf, edge), Region(above, edge, math.inf))
    return [region for region in both if region.low < region.high]


@dataclass(frozen=True)
class Scene:
    """Classes on a line, and the regions in which each is decided.

    If `weighted`, densities are drawn times their priors. `loss[true, decided]` may have a rejection column.
    """

    axis: str
    names: Sequence[str]
    densities: Sequence[Density]
    priors: Sequence[float]
    regions: Sequence[Region]
    at: Sequence[float] = ()
    weighted: bool = True
    loss: Floats | None = None

    @classmethod
    def of_sides(cls, binary: Binary[Pair], solved: Sequence[Region], **options: Any) -> "Scene":
        """The scene of a model's two classes, with the positive one first."""
        pair, names = binary.curve, [binary.positive, binary.negative]
        priors = [pair.prevalence, 1 - pair.prevalence]
        return cls(binary.score.title, names, pair.sides, priors, solved, **options)

    @property
    def rejects(self) -> bool:
        return self.loss is not None and self.loss.shape[1] > len(self.names)

    @property
    def boundaries(self) -> list[float]:
        return [region.low for region in self.regions[1:]]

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
        return [x for x, share in zip(self.boundaries, beyond, strict=True) if share >= FAR]

    @cached_property
    def domain(self) -> drawn.Domain:
        return drawn.visible_range(self.densities, [*self.near, *self.at])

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
        return exact(shortened(x, self.densities))

    def shows(self, x: float) -> bool:
        return self.domain[0] < x < self.domain[1]

    def decided(self, region: Region) -> str | None:
        """The class that is decided in a region, or None for rejection."""
        return self.names[region.winner] if region.winner < len(self.names) else None

    @property
    def values(self) -> dict[str, Any]:
        stretches = [
            {"class": self.decided(region), "from": region.low, "to": region.high} for region in self.regions
        ]
        return {"boundaries": self.boundaries, "regions": stretches}

    def line(self, explorer: Explorer | None) -> NumberLine:
        return NumberLine(
            self.axis,
            self.names,
            self.rejects,
            discrete=self.densities[0].discrete,
            has_bars=self.has_bars,
            two_bells=len(self.names) == 2 and all(density.normal for density in self.densities),
            weighted=self.weighted,
            domain=self.domain,
            hidden=[self.spell(x) for x in (*self.boundaries, *self.at) if not self.shows(x)],
            explorer=explorer,
        )

    def frames(self, *quantities: Quantity, errors: bool = False) -> dict[str, pl.DataFrame]:
        """The regions and densities, and the curves of further quantities."""
        marked = np.array([x for x in self.at if self.shows(x)], float)
        frames = {"regions": self._regions(), "densities": (densities := self._densities())}
        frames |= {"density_at": self._curves("density", marked[: 0 if self.has_bars else None])}
        for name in quantities:
            frames |= {name: self._curves(name, self.points), f"{name}_at": self._curves(name, marked)}
        return frames | ({"errors": self._errors(densities)} if errors else {})

    def _regions(self) -> pl.DataFrame:
        """Each region, with the joint probabilities of lying in it and being called rightly or wrongly."""
        joint = self.masses.T * self.priors
        is_right = np.arange(len(self.names)) == np.array([[region.winner] for region in self.regions])
        edges = [-math.inf, *self.boundaries, math.inf]
        texts = list(map(self.spell, edges))
        return frame(
            decision=[self.decided(region) or REJECT for region in self.regions],
            start=edges[:-1],
            end=edges[1:],
            start_text=texts[:-1],
            end_text=texts[1:],
            start_is_near=[x in self.near for x in edges[:-1]],
            share=joint.sum(axis=1),
            right=(joint * is_right).sum(axis=1),
            wrong=(joint * ~is_right).sum(axis=1) * is_right.any(axis=1),
        )

    def _scaled(self, heights: Floats) -> Floats:
        return heights * np.array(self.priors)[:, None] if self.weighted else heights

    def _densities(self) -> pl.DataFrame:
        """Each class's density, region by region. A boundary's point comes twice, once for either side."""
        (grid, heights), places, numbers, columns = self.outlines, [], [], []
        for index, region in enumerate(self.regions):
            low, high = max(region.low, self.domain[0]), min(region.high, self.domain[1])
            if low < high:
                inside = (grid > low) & (grid < high)
                ends = np.array([np.interp([low, high], grid, row) for row in heights])
                places += [low, *grid[inside], high]
                numbers += [index] * (inside.sum() + 2)
                columns.append(np.c_[ends[:, 0], heights[:, inside], ends[:, 1]])
        x, within, curves = np.array(places), np.array(numbers), self._scaled(np.hstack(columns))
        kept = np.ones(curves.shape, bool)
        if len(self.names) > MOST_NAMED:
            # Only the points that shape a curve, and the ends of each region in which it has an area to fill.
            unseen = _UNSEEN * curves.max()
            is_end = (np.diff(within, prepend=-1) != 0) | (np.diff(within, append=-1) != 0)
            edges = [is_end & np.isin(within, within[y > unseen]) for y in curves]
            kept = np.array([simplified(x, y, unseen) for y in curves]) | edges
        k, at = np.nonzero(kept)
        is_right = np.array([region.winner for region in self.regions])[within[at]] == k
        classes = {"class": pl.Series(self.names)[k]}
        return frame(**classes, region=within[at], x=x[at], density=curves[kept], is_right=is_right)

    def _errors(self, densities: pl.DataFrame) -> pl.DataFrame:
        """Each area of error, with its size as it is drawn and the point halfway through it."""
        sizes, rows = self._scaled(self.masses), []
        wrong = densities.filter(~pl.col("is_right"), pl.col("density") > 0)
        for (name, region), piece in wrong.partition_by("class", "region", as_dict=True).items():
            if (size := float(sizes[self.names.index(name), region])) > 1e-9:
                passed = piece["density"].cum_sum()
                rows.append(piece[int(passed.search_sorted(passed[-1] / 2))].with_columns(size=size))
        return stacked(rows)

    def _curves(self, quantity: Quantity, x: Floats) -> pl.DataFrame:
        """A curve for each class, or each decision if `risk`. `ratio` is the first class over the second."""
        values = self._values(quantity, x) if len(x) else np.empty((0, 0))
        kept = np.isfinite(values)
        if len(self.names) > MOST_NAMED and x is self.points:
            known = kept.all(axis=0)
            reach = _UNSEEN * np.ptp(values[:, known])
            kept &= known
            kept[:, known] = [simplified(x[known], y, reach) for y in values[:, known]]
        k, at = np.nonzero(kept)
        return frame(**{"class": pl.Series([*self.names, REJECT])[k], "x": x[at], quantity: values[kept]})

    def _values(self, quantity: Quantity, x: Floats) -> Floats:
        if quantity == "density":
            return self._scaled(drawn.heights(self.densities, x))
        if quantity == "ratio":
            with np.errstate(invalid="ignore"):
                logs = self.densities[0].log(x) - self.densities[1].log(x)
                return np.array([np.exp(logs.clip(-300, 300))])
        posteriors = regions.posteriors(regions.log_joint(self.densities, self.priors, x))
        if quantity == "risk" and self.loss is not None:
            return np.asarray(self.loss.T @ posteriors)
        return posteriors
