"""Class distributions of one variable, and mixtures of them."""

import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from rocreport.base import limits
from rocreport.stats.arrays import Floats

_TAILS = np.r_[10.0 ** -np.array([300, 200, 100, 60, 40, 30, 20]), np.geomspace(1e-15, 2e-3, 60)]


@dataclass(frozen=True)
class Normal:
    """The part of a frozen scipy.stats distribution that is used here, without that slow import."""

    mean: float
    sd: float

    def logpdf(self, x: Any) -> Any:
        return -0.5 * ((x - self.mean) / self.sd) ** 2 - math.log(self.sd * math.sqrt(2 * math.pi))

    def cdf(self, x: Any) -> Any:
        return ndtr((x - self.mean) / self.sd)

    def sf(self, x: Any) -> Any:
        return ndtr((self.mean - x) / self.sd)

    def ppf(self, share: Any) -> Any:
        return self.mean + self.sd * ndtri(share)

    def isf(self, share: Any) -> Any:
        return self.mean - self.sd * ndtri(share)

    def support(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def rvs(self, size: int, random_state: np.random.Generator) -> Floats:
        return random_state.normal(self.mean, self.sd, size)


@dataclass(frozen=True, eq=False)
class Bars:
    """A discrete family of scipy.stats, with each whole number's probability spread over a bar of width 1.

    The bars make a density, so the continuous solvers apply. Their areas are exact between half-integers,
    and the area under their ROC curve counts a tie as half.
    """

    family: Any
    edges: Floats
    below: Floats
    above: Floats

    @classmethod
    def of(cls, family: Any) -> "Bars | None":
        """None if the family spreads over too many numbers.

        The tails are summed here, since SciPy sums them afresh for each point in many families.
        """
        (first, last), centre = family.support(), float(family.mean())
        if not abs(centre) < 1e15:
            return None
        for reach in (100, 1000, 10_000, limits.WHOLE_NUMBERS // 2):
            whole = np.arange(max(first, round(centre) - reach), min(last, round(centre) + reach) + 1.0)
            shares = family.pmf(whole)
            if (whole[0] == first or shares[0] < 1e-300) and (whole[-1] == last or shares[-1] < 1e-300):
                break
        if not abs(shares.sum() - 1) < 1e-8:
            return None
        held = np.flatnonzero(shares)
        whole, shares = whole[held[0] : held[-1] + 1], shares[held[0] : held[-1] + 1]
        below, above = np.r_[0, shares.cumsum()], np.r_[shares[::-1].cumsum()[::-1], 0]
        return cls(family, np.r_[whole - 0.5, whole[-1] + 0.5], below / below[-1], above / above[0])

    def logpdf(self, x: Any) -> Any:
        return self.family.logpmf(np.floor(x + 0.5))

    def cdf(self, x: Any) -> Any:
        return np.interp(x, self.edges, self.below)

    def sf(self, x: Any) -> Any:
        return np.interp(x, self.edges, self.above)

    def ppf(self, share: Any) -> Any:
        inside = np.interp(share, self.below, self.edges)
        return np.select([share <= 0, share >= 1], self.support(), inside)

    def isf(self, share: Any) -> Any:
        inside = np.interp(share, self.above[::-1], self.edges[::-1])
        return np.select([share >= 1, share <= 0], self.support(), inside)

    def support(self) -> tuple[float, float]:
        low, high = self.family.support()
        return low - 0.5, high + 0.5

    def rvs(self, size: int, random_state: np.random.Generator) -> Floats:
        return np.asarray(self.family.rvs(size=size, random_state=random_state), float)


@dataclass(frozen=True, eq=False)
class Density:
    """One class: a weighted sum of distributions, with weights that sum to 1."""

    parts: tuple[Any, ...]
    weights: tuple[float, ...] = (1.0,)

    @classmethod
    def mix(cls, densities: Sequence["Density"], weights: Sequence[float]) -> "Density":
        if len(densities) == 1:
            return densities[0]
        pairs = zip(densities, weights, strict=True)
        shares = (share * weight / sum(weights) for density, weight in pairs for share in density.weights)
        return cls(tuple(part for density in densities for part in density.parts), tuple(shares))

    @property
    def discrete(self) -> bool:
        return isinstance(self.parts[0], Bars)

    @property
    def normal(self) -> Normal | None:
        only = self.parts[0]
        return only if len(self.parts) == 1 and isinstance(only, Normal) else None

    def _of_parts(self, method: str, x: Any) -> Floats:
        """A row for each part, from calling a method of scipy.stats on it."""
        # Some families warn of lost digits in tails that are only probed for landmarks.
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return np.array([getattr(part, method)(np.asarray(x, float)) for part in self.parts])

    def log(self, x: Any) -> Floats:
        """The log of the density at x."""
        logs = np.fmax(self._of_parts("logpdf", x), -np.inf)  # NaN counts as impossible.
        if len(logs) == 1:
            return np.asarray(logs[0])
        with np.errstate(all="ignore"):
            return np.asarray(logsumexp(logs.T + np.log(self.weights), axis=-1))

    def tail(self, x: Any, sign: int) -> Floats:
        """The mass above x (sign 1) or below it (sign -1)."""
        tails = self._of_parts("sf" if sign > 0 else "cdf", x)
        return np.asarray(np.tensordot(self.weights, tails, 1) if len(tails) > 1 else tails[0]).clip(0, 1)

    def masses(self, edges: Floats) -> Floats:
        """The mass between ascending edges, from the nearer tail so that tiny ones keep their digits."""
        above, below = self.tail(edges, 1), self.tail(edges, -1)
        return np.abs(np.where(above[:-1] < 0.5, np.diff(above), np.diff(below)))

    def mass(self, low: float, high: float) -> float:
        return float(self.masses(np.array([low, high]))[0])

    def draw(self, size: int, random: np.random.Generator) -> Floats:
        if len(self.parts) == 1:
            return np.asarray(self.parts[0].rvs(size=size, random_state=random))
        sizes = random.multinomial(size, self.weights)
        values = [part.rvs(size=n, random_state=random) for part, n in zip(self.parts, sizes, strict=True)]
        return random.permutation(np.concatenate(values))

    def tail_point(self, share: float, sign: int) -> float:
        """The x whose `tail` is `share`."""
        ends = self._of_parts("isf" if sign > 0 else "ppf", share)
        low, high = float(ends.min()), float(ends.max())
        if share in (0, 1) or low == high:
            return high if (share == 0) == (sign > 0) else low
        return first_change(lambda x: sign * (self.tail(x, sign) - share) > 0, low, high)

    def extent(self, share: float) -> tuple[float, float]:
        """The points beyond which no part has more than `share` of its mass, on either side."""
        return float(self._of_parts("ppf", share).min()), float(self._of_parts("isf", share).max())

    @cached_property
    def spread(self) -> float:
        """The interquartile range of the narrowest part, in units that make it a normal's sd."""
        if self.normal:
            return self.normal.sd
        return float((self._of_parts("isf", 0.25) - self._of_parts("ppf", 0.25)).min()) / 1.349

    @cached_property
    def ends(self) -> list[float]:
        """The finite ends of the supports, where the density may jump."""
        return [float(end) for part in self.parts for end in part.support() if math.isfinite(end)]

    def is_possible(self, x: Floats) -> Any:
        """Whether each x lies inside the support."""
        supports = (part.support() for part in self.parts)
        return np.any([(low < x) & (x < high) for low, high in supports], axis=0)

    @cached_property
    def landmarks(self) -> Floats:
        """Ascending quantiles from the centre to the far tails. They are the solvers' grid."""
        points = [self._of_parts("ppf", np.linspace(0.0025, 0.9975, 399)).ravel(), np.array(self.ends)]
        for method, shares in product(("ppf", "isf"), (_TAILS[_TAILS > 1e-9], _TAILS[_TAILS <= 1e-9])):
            with suppress(ArithmeticError, ValueError, RuntimeError):  # Not all can invert their far tails.
                points.append(self._of_parts(method, shares).ravel())
        marks = np.concatenate(points)
        marks = marks[np.abs(marks) < 1e150]
        if self.discrete:
            marks = np.r_[marks, np.linspace(marks.min(), marks.max(), 3000)].round()
            marks = np.r_[marks - 0.5, marks + 0.5]
        return np.unique(marks)


def landmarks(densities: Sequence[Density]) -> Floats:
    return np.unique(np.concatenate([density.landmarks for density in densities]))


def shortened(x: float, densities: Sequence[Density]) -> float:
    """Rounds x to about a thousandth of the narrowest spread, or finer where a class is dense there."""
    if not math.isfinite(x):
        return x
    first = 3 - math.floor(math.log10(2 * max(min(density.spread for density in densities), 1e-300)))
    for places in range(max(first, 1) if densities[0].discrete else first, 324):
        near = round(x, places) + 0.0
        if all(density.mass(min(x, near), max(x, near)) < 4.5e-4 for density in densities):
            return near if abs(near) > 1e-12 or not near else float(f"{near:.4g}")
    return x


def first_change(is_left: Callable[[Floats], Any], low: float, high: float) -> float:
    """The first point where a condition that holds at `low` and fails at `high` changes, to the last bit."""
    for _ in range(200):  # Many sections a round, since a call of scipy.stats costs the same for one or many.
        points = np.linspace(low, high, 65)
        change = int(np.argmin(np.r_[is_left(points[1:-1]), False]))
        if (points[change], points[change + 1]) == (low, high):
            break
        low, high = float(points[change]), float(points[change + 1])
    return min(low, high, key=lambda end: len(repr(end)))
