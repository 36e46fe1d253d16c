"""Bisection and Newton's method. SciPy's own are slow to import, and solve one problem at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rocreport.stats.arrays import Floats


def bisect(holds: Callable[[Any], Any], start: Any, end: Any, rounds: int) -> Any:
    """Where a condition that holds at `start` and fails at `end` changes. Arrays are solved all at once."""
    step = end - start
    for _ in range(rounds):
        step = step / 2
        start = start + step * holds(start + step)
    return start + step / 2


def newton(
    derivatives: Callable[[Floats], tuple[Floats, Floats]],
    at: Floats,
    is_small: Callable[[Floats, Floats], Any],
    *,
    rounds: int,
    longest: float = np.inf,
) -> tuple[Floats, Floats] | None:
    """The maximum of a concave log likelihood and the inverse information there, or None if it has none.

    `derivatives` gives the gradient and the information. The search ends with a step that `is_small(at,
    step)`, since the next would be about its square. No step exceeds both `longest` and the largest of `at`.
    """
    climb, previous = 0.0, np.zeros(len(at))
    for _ in range(rounds):
        gradient, information = derivatives(at)
        scale = np.sqrt(information.diagonal())
        scales = np.outer(scale, scale)
        solvable = (scales > 0).all() and np.linalg.eigvalsh(information / scales)[0] > 1e-12
        # A step that ends on a steep downhill slope went too far: go back half of it.
        if (gradient @ previous < -0.5 * climb or not solvable) and previous.any():
            previous = previous / 2
            at, climb = at - previous, climb / 2
            continue
        if not solvable:
            return None
        covariance = np.asarray(np.linalg.inv(information), float)
        # So little information is left that the maximum is at infinity.
        if not np.isfinite(covariance).all():
            return None
        step = covariance @ gradient
        if is_small(at, step):
            return at + step, covariance
        previous = step * min(1, max(longest, np.abs(at).max()) / np.abs(step).max())
        at, climb = at + previous, float(gradient @ previous)
    return None
