"""Decision regions: where each weighted density is the largest. Solved in log space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.stats.models.distributions import Density, Normal, bisect


@dataclass(frozen=True)
class Region:
    winner: int
    low: float
    high: float


def log_joint(densities: Sequence[Density], weights: Sequence[float], x: Floats) -> Floats:
    return np.array([each.log(x) + math.log(weight) for each, weight in zip(densities, weights, strict=True)])


def posteriors(logs: Floats) -> Floats:
    """From log joint densities; NaN where every class is impossible."""
    with np.errstate(invalid="ignore"):
        top = logs.max(axis=0)
        shares = np.where(np.isposinf(top), np.isposinf(logs), np.exp(logs - top))
        return np.asarray(shares / shares.sum(axis=0))


def _leaders(logs: Floats) -> Mask:
    """The classes that are the largest, or differ from it only by rounding."""
    top = logs.max(axis=0)
    return np.asarray(logs >= top - 4e-15 * np.maximum(1, np.abs(np.where(np.isfinite(top), top, 0))))


def winners(logs: Floats) -> Ints:
    """Of equal classes the first wins, so that equal densities make no boundary."""
    return np.asarray(_leaders(logs).argmax(axis=0))


def _winners_to_the_ends(logs: Floats) -> Ints:
    """Heavy tails become equal to within rounding. The class that led before that keeps the lead."""
    best, leaders = winners(logs), _leaders(logs)
    for inwards in (slice(None), slice(None, None, -1)):
        runs = np.logical_and.accumulate(leaders[:, inwards], axis=1).sum(axis=1)
        if np.count_nonzero(runs) > 1:
            best[inwards][: runs.max()] = runs.argmax()
    return best


def solve(densities: Sequence[Density], weights: Sequence[float]) -> list[Region]:
    normals = [each.normal for each in densities if each.normal]
    if len(normals) == len(densities):
        cuts, owners = _solve_normal(normals, weights)
    else:
        cuts, owners = _solve_any(densities, weights)
    regions: list[Region] = []
    for owner, (low, high) in zip(owners, pairwise([-math.inf, *cuts, math.inf]), strict=True):
        if regions and regions[-1].winner == owner:
            low = regions.pop().low
        if low < high:
            regions.append(Region(owner, low + 0.0, high + 0.0))
    return regions


def _gap(a: Normal, b: Normal, log_odds: float) -> tuple[float, float, float]:
    """Twice the log of a's weighted density over b's, as a quadratic in a's standard units."""
    scale, shift = a.sd / b.sd, (a.mean - b.mean) / b.sd
    # Rounding must not part equal sds, nor make curves cross that only touch.
    scale = 1.0 if abs(scale - 1) < 1e-12 else scale
    height = 0.0 if abs(log_odds - math.log(scale)) < 1e-15 else log_odds - math.log(scale)
    return (scale - 1) * (scale + 1), 2 * scale * shift, shift * shift + 2 * height


def _roots(square: float, linear: float, constant: float) -> list[float]:
    if square == 0:
        return [-constant / linear] if linear else []
    discriminant = linear * linear - 4 * square * constant
    if discriminant <= 0:
        return []
    half = -(linear + math.copysign(math.sqrt(discriminant), linear)) / 2  # The form that does not cancel.
    return sorted([half / square, constant / half])


def _solve_normal(normals: Sequence[Normal], weights: Sequence[float]) -> tuple[list[float], list[int]]:
    """Each pair's quadratic says on which side of its roots each class wins, however far out they lie."""
    duels = {}
    for a, b in combinations(range(len(normals)), 2):
        terms = _gap(normals[a], normals[b], math.log(weights[a]) - math.log(weights[b]))
        roots = [normals[a].mean + normals[a].sd * root for root in _roots(*terms)]
        duels[a, b] = roots, next((term > 0 for term in terms if term), True)
    cuts = sorted({root for roots, _ in duels.values() for root in roots if math.isfinite(root)})
    owners = []
    for low in [-math.inf, *cuts]:
        best = 0
        for rival in range(1, len(normals)):
            roots, wins_far_right = duels[best, rival]
            if wins_far_right == (sum(root > low for root in roots) % 2 == 1):
                best = rival
        owners.append(best)
    return cuts, owners


def _solve_any(densities: Sequence[Density], weights: Sequence[float]) -> tuple[list[float], list[int]]:
    def logs_at(x: Floats) -> Floats:
        return log_joint(densities, weights, x)

    def winner_at(x: Floats) -> Ints:
        """-1 where every class is impossible."""
        logs = logs_at(x)
        return np.where(logs.max(axis=0) > -np.inf, winners(logs), -1)

    ends = [end for each in densities for end in each.ends]
    grid = np.unique(np.concatenate([each.landmarks for each in densities]))
    grid = np.setdiff1d(np.r_[grid, grid[1:] / 2 + grid[:-1] / 2], ends)
    for _ in range(8):  # Close in on each near miss, where a narrow region may hide between grid points.
        grid = np.setdiff1d(np.r_[grid, _near_misses(grid, logs_at(grid))], ends)
    logs = logs_at(grid)
    # A density that underflows inside its support could be the largest when all of them are that small.
    lost = np.any(
        [np.isneginf(row) & each.is_possible(grid) for row, each in zip(logs, densities, strict=True)], 0
    )
    known = (logs.max(axis=0) > -700) | (np.isfinite(logs.max(axis=0)) & ~lost)
    grid, best = grid[known], _winners_to_the_ends(logs[:, known])
    spread = min(high - low for low, high in (each.extent(0.25) for each in densities))
    cuts, owners = [], [int(best[0])]
    for at in np.flatnonzero(best[1:] != best[:-1]):
        low, high = float(grid[at]), float(grid[at + 1])
        for _ in densities:  # Other classes may win between the two points.
            if owners[-1] == best[at + 1]:
                break
            cut = bisect(lambda x: winner_at(x) == owners[-1], low, high)
            low = min(high, cut + max(abs(cut), spread) * 1e-13)
            beyond = int(winner_at(np.array([low]))[0])
            owners.append(beyond if beyond >= 0 else int(best[at + 1]))
            cuts.append(next((end for end in [*ends, 0.0] if abs(end - cut) < 1e-13 * spread), cut))
        owners[-1] = int(best[at + 1])
    return cuts, owners


def _near_misses(grid: Floats, logs: Floats) -> Floats:
    """Finer points around each place where a losing class comes closest to the winner."""
    with np.errstate(invalid="ignore", over="ignore"):
        behind = logs.max(axis=0) - logs
        left, centre, right = behind[:, :-2], behind[:, 1:-1], behind[:, 2:]
        dips = (
            (centre > 0) & (centre <= left) & (centre <= right) & (left + right - 2 * centre > 0.1 * centre)
        )
    at = np.flatnonzero((dips & (centre > 1e-12)).any(axis=0))[:200]
    return np.linspace(grid[at], grid[at + 2], 12).ravel()


def missed(densities: Sequence[Density], priors: Sequence[float], regions: Sequence[Region]) -> list[float]:
    """Each class's joint probability of falling in a region that another class wins."""
    return [
        prior * math.fsum(density.mass(each.low, each.high) for each in regions if each.winner != index)
        for index, (density, prior) in enumerate(zip(densities, priors, strict=True))
    ]
