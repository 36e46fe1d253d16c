"""The points at which a model's densities are drawn."""

import math
from collections.abc import Sequence

import numpy as np

from rocreport.jobs.shared.distributions import Distributions
from rocreport.results.theory import MOST_NAMED
from rocreport.stats.arrays import Floats
from rocreport.theory.distributions import Density

Domain = tuple[float, float]

# Discrete classes over more whole numbers than this are drawn as curves.
MOST_BARS = 70


def visible_range(densities: Sequence[Density], include: Sequence[float] = ()) -> Domain:
    """The range to draw: nearly all the mass except heavy tails, and any points of `include` near it."""
    ends = []
    for density in densities:
        (first, third), (low, high) = density.extent(0.25), density.extent(0.0003)
        ends += [max(low, first - 4.5 * (third - first)), min(high, third + 4.5 * (third - first))]
    low, high = min(ends), max(ends)
    near = [x for x in include if low - 0.6 * (high - low) < x < high + 0.6 * (high - low)]
    if densities[0].discrete:
        return math.floor(min([low, *near]) + 0.5) - 0.5, math.ceil(max([high, *near]) - 0.5) + 0.5
    margin = 0.03 * (high - low)
    return min([low, *near]) - margin, max([high, *near]) + margin


def has_bars(densities: Sequence[Density], domain: Domain) -> bool:
    return densities[0].discrete and len(densities) <= MOST_NAMED and domain[1] - domain[0] <= MOST_BARS


def points(densities: Sequence[Density], domain: Domain) -> Floats:
    """Ascending points that resolve narrow classes and jumps."""
    low, high = domain
    step, few = 1e-6 * (high - low), len(densities) <= MOST_NAMED
    grids = [np.linspace(low, high, 201 if few else 1601)]
    grids += [np.add.outer(density.ends, [-step, step]).ravel() for density in densities]
    for part in (Density((part,)) for density in densities for part in density.parts):
        start, end = part.extent(0.001)
        if few and end - start < (high - low) / 4:
            grids.append(np.linspace(start, end, 60))
    x = np.concatenate(grids)
    return np.unique(x.clip(low + 0.5, high - 0.5).round() if densities[0].discrete else x.clip(low, high))


def heights(densities: Sequence[Density], x: Floats) -> Floats:
    """The densities at `x`, a row for each. One that rises to infinity is capped."""
    with np.errstate(over="ignore"):
        return np.array([np.minimum(np.exp(density.log(x)), _cap(density)) for density in densities])


def _cap(density: Density) -> float:
    if not density.ends or density.discrete:
        return math.inf
    return float(3 * np.exp(density.log(np.linspace(*density.extent(0.1), 50))).max())


def curves(densities: Sequence[Density], domain: Domain) -> tuple[Floats, Floats]:
    """Points, and each class's outline there. The bars of a whole number stand side by side."""
    x = points(densities, domain)
    y = heights(densities, x)
    if not has_bars(densities, domain):
        return x, y
    slots = np.linspace(-0.42, 0.42, len(densities) + 1)
    # Each edge of a slot comes twice: with the height to its left, and with that to its right.
    filled = np.repeat(np.eye(len(densities), len(densities) + 2, 1), 2, axis=1)[:, 1:-1]
    outlines = (y[:, :, None] * filled[:, None, :]).reshape(len(densities), -1)
    edges = np.add.outer(x, slots.repeat(2)).ravel()
    return np.r_[domain[0], edges, domain[1]], np.pad(outlines, ((0,), (1,)))


def outline(sides: Sequence[Density], domain: Domain, weights: Sequence[float] = (1, 1)) -> Distributions:
    """The outlines of two classes, for drawing back to back."""
    x = points(sides, domain)
    y = heights(sides, x) * np.array(weights)[:, None]
    if has_bars(sides, domain):
        return Distributions(np.add.outer(x, [-0.5, 0.5]).ravel(), y.repeat(2, axis=1), discrete=True)
    return Distributions(x, y)
