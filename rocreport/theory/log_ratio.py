"""The log likelihood ratio of two normals, and its distribution under each of them.

In coordinates where the negative class is standard and the positive one has no correlations, the ratio is a
sum of independent quadratics. Its cumulant generating function K is known, and its tails follow from
integrating exp(K(s) - s t) along a contour through the saddlepoint, which keeps the digits of tiny tails.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from rocreport.stats.arrays import Floats
from rocreport.stats.solvers import bisect
from rocreport.theory.bell import Bell
from rocreport.theory.distributions import Density, Normal
from rocreport.theory.tabulated import Tabulated, tabulate

# The contour is a hyperbola: the angle of its arms from the vertical, and the size and number of its steps.
_LEAN, _STEP, _STEPS = math.pi / 8, 0.1, 400


@dataclass(frozen=True, eq=False)
class LogRatio:
    """The positive class's `shifts` and `variances`, along axes where the negative class has 0 and 1."""

    shifts: Floats
    variances: Floats

    @classmethod
    def of(cls, positive: Bell, negative: Bell) -> "LogRatio":
        white = negative.whitening[0]
        variances, axes = np.linalg.eigh(white.T @ positive.covariance @ white)
        shifts = (positive.mean - negative.mean) @ white @ axes
        curved = np.abs(variances - 1) > 1e-8
        # Axes of equal variance add up to one, whatever their number.
        straight = float(np.linalg.norm(shifts[~curved]))
        rest = [straight] if straight > 1e-8 else []
        return cls(np.r_[shifts[curved], rest], np.r_[variances[curved], np.ones(len(rest))])

    @property
    def is_constant(self) -> bool:
        return not len(self.shifts)

    def cumulant(self, s: Any) -> Any:
        """K: the log of the integral of p(x | positive)^s p(x | negative)^(1 - s)."""
        s, v = np.asarray(s)[..., None], self.variances
        mixed = v + s * (1 - v)
        return (((1 - s) * (np.log(v) - s * self.shifts**2 / mixed) - np.log(mixed)) / 2).sum(axis=-1)

    def _slopes(self, s: Floats) -> tuple[Floats, Floats]:
        """K's first and second derivative: at 0 and at 1, the two classes' means and variances."""
        s, v, squares = s[:, None], self.variances, self.shifts**2
        mixed = v + s * (1 - v)
        first = (v - 1) / mixed - np.log(v) - squares * (v * (1 - s) ** 2 - s * s) / mixed**2
        second = ((1 - v) / mixed) ** 2 / 2 + squares * v / mixed**3
        return first.sum(axis=1) / 2, second.sum(axis=1)

    @cached_property
    def _strip(self) -> tuple[float, float]:
        """The real s between which K is finite."""
        v = self.variances[self.variances != 1]
        poles = v / (v - 1)
        return float(poles[v < 1].max(initial=-1e17)), float(poles[v > 1].min(initial=1e17))

    @cached_property
    def _support(self) -> tuple[float, float]:
        """A class that is the wider in every direction bounds the ratio on one side."""
        v = self.variances
        if not ((v > 1).all() or (v < 1).all()):
            return -math.inf, math.inf
        vertex = float((self.shifts**2 / (1 - v) - np.log(v)).sum() / 2)
        return (vertex, math.inf) if v[0] > 1 else (-math.inf, vertex)

    def _start(self, t: Floats) -> tuple[Floats, Floats]:
        """Where each contour crosses the real axis, clear of the poles at 0 and 1, and its scale."""
        low, high = np.arcsinh(self._strip)[:, None]
        s = np.sinh(bisect(lambda u: self._slopes(np.sinh(u))[0] < t, low, high, 70))
        width = np.min([self._slopes(s)[1] ** -0.5, s - self._strip[0], self._strip[1] - s], axis=0)
        clear = np.minimum(width, 1) / 4
        for pole in (0, 1):
            s = np.where(np.abs(s - pole) < clear, pole + np.where(s < pole, -clear, clear), s)
        return s, np.min([0.7 * width, np.abs(s), np.abs(s - 1)], axis=0)

    def _walk(self, t: Floats, start: Floats, scale: Floats, side: int) -> tuple[Floats, Floats]:
        """The integrals of the density and of the two classes' tails, and a measure of their cancellation."""
        sums, effort, height = np.zeros((3, len(t))), np.zeros(len(t)), self.cumulant(start)
        going, lean, rise = np.arange(len(t)), side * math.sin(_LEAN), 1j * math.cos(_LEAN)
        for step in range(_STEPS):
            u = step * _STEP
            away = scale[going] * (rise * math.sinh(u) + lean * (math.cosh(u) - 1))
            s, stride = start[going] + away, rise * math.cosh(u) + lean * math.sinh(u)
            term = np.exp(self.cumulant(s) - height[going] - away * t[going]) * stride
            sums[:, going] += (term / np.array([s / s, s - 1, s])).imag / (1 if step else 2)
            size = np.abs(term * start[going] / s)
            effort[going] += np.nan_to_num(size, nan=np.inf)
            if not len(going := going[(np.abs(term) > 1e-14) & (size < 1e6)]):
                break
        return sums * scale * _STEP / math.pi, effort

    def _logs(self, t: Floats) -> Floats:
        """The logs of the density and both tails, for the positive and the negative class."""
        with np.errstate(all="ignore"):
            start, scale = self._start(t)
            # The integrand dies out to the left or to the right, as t lies to either side of the vertex.
            (left, of_left), (right, of_right) = (self._walk(t, start, scale, side) for side in (-1, 1))
            density, *tails = np.where(of_left < of_right, left, right)
            logs = []
            for pole, tail in zip((1, 0), tails, strict=True):
                base = self.cumulant(start) - (start - pole) * t
                near = base + np.log(np.where(start > pole, tail, -tail))
                far = np.log1p(-np.exp(near))
                logs.append([base + np.log(density), *np.where(start > pole, [far, near], [near, far])])
        return np.array(logs)

    def _first_knots(self) -> Floats:
        means, variances = self._slopes(np.array([1.0, 0.0]))
        steps = np.sinh(np.linspace(-7.5, 7.5, 61))
        knots = (means[:, None] + np.sqrt(variances)[:, None] * steps).ravel()
        knots = np.r_[knots, np.linspace(means[0], means[1], 20)]
        low, high = self._support
        if math.isfinite(end := low if math.isfinite(low) else high):
            reach = max(math.sqrt(variances.min()), 1e-3 * abs(end)) * np.geomspace(1e-11, 1, 40)
            knots = np.r_[knots, end - reach, end + reach]
        knots = np.unique(knots[(knots > low) & (knots < high)])
        return np.compress(np.r_[True, np.diff(knots) > 1e-13 * np.abs(knots[1:])], knots)

    def _draw(self, positive: bool, size: int, random_state: np.random.Generator) -> Floats:
        z = random_state.normal(size=(size, len(self.shifts)))
        x = self.shifts + z * np.sqrt(self.variances) if positive else z
        terms = x * x - (x - self.shifts) ** 2 / self.variances - np.log(self.variances)
        return np.asarray(terms.sum(axis=1) / 2)

    @cached_property
    def densities(self) -> list[Density]:
        """The ratio's distribution in the positive and the negative class: normal under one covariance."""
        if (self.variances == 1).all():
            distance = float(np.linalg.norm(self.shifts))
            return [Density((Normal(side * distance**2 / 2, distance),)) for side in (1, -1)]
        from scipy.interpolate import PchipInterpolator  # Slow to import, and few models need it.

        knots, values = tabulate(self._logs, self._first_knots())
        # One curve serves both, so that their ratio is exactly e^t, as it must be.
        shared = PchipInterpolator(knots, values[1, 0] + np.maximum(knots, 0), extrapolate=False)

        def logpdf(side: int, t: Floats) -> Floats:
            return np.asarray(shared(t) + np.minimum(side * t, 0))

        parts = (
            Tabulated(knots, logs, partial(logpdf, side), partial(self._draw, side > 0), self._support)
            for logs, side in zip(values, (1, -1), strict=True)
        )
        return [Density((part,)) for part in parts]
