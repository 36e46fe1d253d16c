"""Continuous class distributions, and mixtures of them."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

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
class Density:
    """One class: a weighted sum of distributions, with weights that sum to 1."""

    parts: tuple[Any, ...]
    weights: tuple[float, ...] = (1.0,)

    @classmethod
    def mix(cls, densities: Sequence["Density"], weights: Sequence[float]) -> "Density":
        return cls(tuple(each.parts[0] for each in densities), tuple(w / sum(weights) for w in weights))

    @property
    def normal(self) -> Normal | None:
        only = self.parts[0]
        return only if len(self.parts) == 1 and isinstance(only, Normal) else None

    def _each(self, method: str, x: Any) -> Floats:
        # Some families warn of lost digits in tails that are only probed for landmarks.
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return np.array([getattr(part, method)(np.asarray(x, float)) for part in self.parts])

    def log(self, x: Any) -> Floats:
        logs = np.nan_to_num(self._each("logpdf", x), nan=-np.inf, posinf=np.inf, neginf=-np.inf)
        if len(logs) == 1:
            return np.asarray(logs[0])
        with np.errstate(all="ignore"):
            return np.asarray(logsumexp(logs.T + np.log(self.weights), axis=-1))

    def tail(self, x: Any, sign: int) -> Floats:
        """The mass above x (sign 1) or below it (sign -1)."""
        return np.asarray(np.dot(self.weights, self._each("sf" if sign > 0 else "cdf", x))).clip(0, 1)

    def mass(self, low: float, high: float) -> float:
        """Taken from the nearer tail, so that tiny areas keep their digits."""
        sign = 1 if self.tail(low, 1) < 0.5 else -1
        return abs(float(self.tail(low, sign) - self.tail(high, sign)))

    def tail_point(self, share: float, sign: int) -> float:
        """The x whose `tail` is `share`."""
        ends = self._each("isf" if sign > 0 else "ppf", share)
        low, high = float(ends.min()), float(ends.max())
        if share in (0, 1):
            return high if (share == 0) == (sign > 0) else low
        return low if low == high else bisect(lambda x: sign * (self.tail(x, sign) - share) > 0, low, high)

    def extent(self, share: float) -> tuple[float, float]:
        return float(self._each("ppf", share).min()), float(self._each("isf", share).max())

    @cached_property
    def ends(self) -> list[float]:
        """The finite ends of the supports, where the density may jump."""
        return [float(end) for part in self.parts for end in part.support() if math.isfinite(end)]

    def is_possible(self, x: Floats) -> Any:
        return np.any(
            [(low < x) & (x < high) for low, high in (part.support() for part in self.parts)], axis=0
        )

    @cached_property
    def landmarks(self) -> Floats:
        """Ascending points that follow the mass, from the centre to the far tails."""
        points = [self._each("ppf", np.linspace(0.0025, 0.9975, 399)).ravel(), np.array(self.ends)]
        for method in ("ppf", "isf"):
            for shares in (_TAILS[_TAILS > 1e-9], _TAILS[_TAILS <= 1e-9]):
                try:
                    points.append(self._each(method, shares).ravel())
                except (ArithmeticError, ValueError, RuntimeError):
                    continue  # Some families cannot invert their far tails.
        found = np.concatenate(points)
        return np.unique(found[np.abs(found) < 1e150])


def bisect(is_left: Callable[[Floats], Any], low: float, high: float) -> float:
    """Where a condition that holds at `low` and fails at `high` changes, to the last bit."""
    for _ in range(40):  # Many sections a round, since a call of scipy.stats costs the same for one or many.
        points = np.linspace(low, high, 65)
        change = int(np.argmin(np.r_[is_left(points[1:-1]), False]))
        if (points[change], points[change + 1]) == (low, high):
            break
        low, high = float(points[change]), float(points[change + 1])
    return min(low, high, key=lambda end: len(repr(end)))
