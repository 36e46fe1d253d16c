"""The gap and the ratio between the highest and the lowest of several estimates.

The true gap is the largest difference in any pair, so its limits are the largest of the pairs' limits. The
lower one is wrong if any pair's is, and so needs simultaneous limits. The upper one is wrong only if that of
the truly widest pair is, and needs no correction (Berger, 1982). The same holds for the ratio.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocreport.stats.arrays import Floats, Interval
from rocreport.stats.intervals.methods import Measured


@dataclass(frozen=True)
class Gap:
    """The fields are keys of an entry of `gaps` in the results."""

    gap: float | None = None
    gap_ci: Interval | None = None
    ratio: float | None = None
    ratio_ci: Interval | None = None


def of_estimates(
    estimates: Sequence[Measured], simultaneous: Sequence[Measured], correlations: Floats, bounds: Interval
) -> Gap:
    """The gap among two or more estimates. `simultaneous` has the same ones with Bonferroni's intervals.

    Only a measure that starts at 0 has a ratio.
    """
    values = np.array([estimate.value for estimate in estimates], float)
    least, most = float(values.min()), float(values.max())
    ratio = least / most if bounds[0] == 0 and most > 0 and least < math.inf else None
    if not math.isfinite(gap := most - least) or sum(bool(estimate.interval) for estimate in estimates) < 2:
        return Gap(None if math.isnan(gap) else gap, None, ratio)
    plain, wide = (
        np.array([estimate.interval or bounds for estimate in side], float)
        for side in (estimates, simultaneous)
    )
    # A job may have widened an interval beyond the measure's own, as it does for a mean over small classes.
    wide = np.column_stack([np.minimum(plain, wide)[:, 0], np.maximum(plain, wide)[:, 1]])
    differences, ratios = _lower_limits(values, plain, correlations)
    sure_differences, sure_ratios = _lower_limits(values, wide, correlations)
    gap_ci = max(0.0, float(sure_differences.max())), min(bounds[1] - bounds[0], -float(differences.min()))
    ratio_ci = float(ratios.min()), 1 / max(1.0, float(sure_ratios.max()))
    return Gap(gap, gap_ci, ratio, None if ratio is None else ratio_ci)


def reach(first: float | Floats, second: float | Floats, correlation: float | Floats) -> Floats:
    """MOVER's margin on one side of a difference, from the margins of its two terms."""
    with np.errstate(invalid="ignore", over="ignore"):
        shared = np.nan_to_num(correlation * first * second, posinf=0, neginf=0)
        return np.asarray(np.sqrt(np.maximum(first**2 + second**2 - 2 * shared, 0)))


def _lower_limits(values: Floats, limits: Floats, correlations: Floats) -> tuple[Floats, Floats]:
    """MOVER's lower limits of a − b and a / b for all pairs (Zou and Donner, 2008; Donner and Zou, 2012)."""
    first, second = np.nonzero(~np.eye(len(values), dtype=bool))
    a, b = values[first], values[second]
    below, above = (a - limits[first, 0]).clip(0), (limits[second, 1] - b).clip(0)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        shared = np.nan_to_num(correlations[first, second] * below * above, posinf=0, neginf=0)
        differences = a - b - reach(below, above, correlations[first, second])
        # The least ratio r at which the same limit of a − r b reaches 0: the root of a quadratic.
        square, linear, constant = b**2 - above**2, a * b - shared, a**2 - below**2
        ratios = constant / (linear + np.sqrt((linear**2 - square * constant).clip(0)))
    return differences, np.where(constant > 0, ratios, 0)
