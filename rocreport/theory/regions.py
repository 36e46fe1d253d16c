"""Decision regions on a line: where each decision is the best. Solved in log space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.theory.distributions import Density, Normal, first_change, landmarks

# With losses, tails that hold less than this of every class are not searched. One class outweighs the others
# there by more than floats can hold, and rounding would settle the ties in its losses.
_REMOTE = 1e-30


@dataclass(frozen=True)
class Region:
    """`winner` is a class, or one past the last class for rejection."""

    winner: int
    low: float
    high: float


def log_joint(densities: Sequence[Density], weights: Sequence[float], x: Floats) -> Floats:
    pairs = zip(densities, weights, strict=True)
    return np.array([density.log(x) + math.log(weight) for density, weight in pairs])


def posteriors(logs: Floats) -> Floats:
    """The posterior probabilities, from log joint densities. NaN where every class is impossible."""
    with np.errstate(invalid="ignore"):
        top = logs.max(axis=0)
        shares = np.where(np.isposinf(top), np.isposinf(logs), np.exp(logs - top))
        return np.asarray(shares / shares.sum(axis=0))


def _leaders(logs: Floats) -> Mask:
    """The classes that are the largest, or differ from it only by rounding."""
    top = logs.max(axis=0)
    return np.asarray(logs >= top - 4e-15 * np.maximum(1, np.abs(np.where(np.isfinite(top), top, 0))))


def winners(logs: Floats) -> Ints:
    """The largest row at each point. Of equal ones the first wins, so equal densities make no boundary."""
    return np.asarray(_leaders(logs).argmax(axis=0))


def _winners_to_the_ends(logs: Floats) -> Ints:
    """As `winners`, but where heavy tails become equal within rounding, the earlier leader keeps the lead."""
    best, leaders = winners(logs), _leaders(logs)
    for inwards in (slice(None), slice(None, None, -1)):
        runs = np.logical_and.accumulate(leaders[:, inwards], axis=1).sum(axis=1)
        if np.count_nonzero(runs) > 1:
            best[inwards][: runs.max()] = runs.argmax()
    return best


def _merits(logs: Floats, loss: Floats | None) -> Floats:
    """From log joint densities, a row for each decision, of which the largest is the best.

    With a `loss`, it is the log of what the decision saves against the worst one.
    """
    if loss is None:
        return logs
    gains = loss.max(axis=1, keepdims=True) - loss
    top = logs.max(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        saved = gains.T @ np.nan_to_num(posteriors(logs)) / (gains.max() or 1)
        return np.asarray(np.log(saved + 1e-300) + np.where(top > -np.inf, 0, top))


def decisions(logs: Floats, loss: Floats | None = None) -> Ints:
    """From log joint densities, the best decision at each point."""
    return winners(_merits(logs, loss))


def solve(densities: Sequence[Density], weights: Sequence[float], loss: Floats | None = None) -> list[Region]:
    """Where each weighted density is largest or, with `loss[true, decided]`, each decision risks least."""
    normals = [density.normal for density in densities if density.normal]
    if loss is not None:
        gains = loss.max(axis=1, keepdims=True) - loss
        if np.array_equal(gains > 0, np.eye(len(gains), dtype=bool)):  # Such losses only weight the classes.
            return solve(densities, (gains.diagonal() * weights).tolist())
    if loss is None and len(normals) == len(densities):
        cuts, owners = _solve_normal(normals, weights)
    else:
        cuts, owners = _solve_any(densities, weights, loss)
    regions: list[Region] = []
    for owner, (low, high) in zip(owners, pairwise([-math.inf, *cuts, math.inf]), strict=True):
        if regions and regions[-1].winner == owner:
            low = regions.pop().low
        if low < high:
            regions.append(Region(owner, low + 0.0, high + 0.0))
    return regions


def _duel(a: Normal, b: Normal, log_odds: float) -> tuple[list[float], bool]:
    """Where two weighted normals cross, and whether a wins far to the right.

    Twice the log of their ratio is a quadratic in the standard units of a.
    """
    scale, shift = a.sd / b.sd, (a.mean - b.mean) / b.sd
    # Rounding must not make equal sds differ, nor make curves cross that only touch.
    scale = 1.0 if abs(scale - 1) < 1e-12 else scale
    height = 0.0 if abs(log_odds - math.log(scale)) < 1e-15 else log_odds - math.log(scale)
    square, linear, constant = (scale - 1) * (scale + 1), 2 * scale * shift, shift * shift + 2 * height
    discriminant = 4 * (shift * shift - 2 * height * square)  # Multiplied out, its largest terms cancel.
    roots = [-constant / linear] if linear and not square else []
    if square and discriminant > 0:
        half = -(linear + math.copysign(math.sqrt(discriminant), linear)) / 2
        roots = sorted([half / square, constant / half])
    wins = next((term > 0 for term in (square, linear, constant) if term), True)
    return [a.mean + a.sd * root for root in roots], wins


def _solve_normal(normals: Sequence[Normal], weights: Sequence[float]) -> tuple[list[float], list[int]]:
    """Each pair's quadratic says on which side of its roots each class wins, however far out they lie."""
    duels = {}
    for a, b in combinations(range(len(normals)), 2):
        log_odds = math.log(weights[a]) - math.log(weights[b])
        if normals[a].sd <= normals[b].sd * (1 + 1e-12):
            duels[a, b] = _duel(normals[a], normals[b], log_odds)
        else:  # Only the narrower one's units resolve its roots.
            roots, loses = _duel(normals[b], normals[a], -log_odds)
            duels[a, b] = roots, not loses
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


def _solve_any(
    densities: Sequence[Density], weights: Sequence[float], loss: Floats | None
) -> tuple[list[float], list[int]]:
    """The boundaries and each region's decision, by a search on a grid that is refined at each change."""

    def winner_at(x: Floats) -> Ints:
        """-1 where every class is impossible."""
        logs = log_joint(densities, weights, x)
        return np.where(logs.max(axis=0) > -np.inf, decisions(logs, loss), -1)

    grid, logs = _search_grid(densities, weights, loss)
    if loss is not None:
        tails = np.array([[density.tail(grid, side) for density in densities] for side in (1, -1)])
        reached = (tails.max(axis=1) >= _REMOTE).all(axis=0)
        grid, logs = grid[reached], logs[:, reached]
    best = _winners_to_the_ends(_merits(logs, loss))
    cuts, owners = [], [int(best[0])]
    for at in np.flatnonzero(best[1:] != best[:-1]):
        low, high = float(grid[at]), float(grid[at + 1])
        if densities[0].discrete and high - low == 1:  # Nothing lies between two whole numbers.
            cuts.append(low + 0.5)
            owners.append(int(best[at + 1]))
            continue
        for _ in range(len(densities) + 1):  # Other decisions may win between the two points.
            if owners[-1] == best[at + 1]:
                break
            cut = first_change(lambda x: winner_at(x) == owners[-1], low, high)
            low = min(high, cut + max(abs(cut) * 1e-13, (high - low) * 1e-9))
            beyond = int(winner_at(np.array([low]))[0])
            owners.append(beyond if beyond >= 0 else int(best[at + 1]))
            cuts.append(_snapped(cut, densities))
        owners[-1] = int(best[at + 1])
    return cuts, owners


def _search_grid(
    densities: Sequence[Density], weights: Sequence[float], loss: Floats | None
) -> tuple[Floats, Floats]:
    """Points with at least one in each region, and the log joint densities there."""
    ends = [end for density in densities for end in density.ends]
    grid = landmarks(densities)
    grid = grid[:: 1 + len(grid) // 20_000]
    middles = grid[1:] / 2 + grid[:-1] / 2
    grid = np.unique(middles.round()) if densities[0].discrete else np.setdiff1d(np.r_[grid, middles], ends)
    logs = log_joint(densities, weights, grid)
    # Close in on each near miss, where a narrow region may hide between grid points.
    for _ in range(0 if densities[0].discrete else 8):
        added = np.setdiff1d(_near_misses(grid, _merits(logs, loss)), np.r_[grid, ends])
        if not len(added):
            break
        order = np.argsort(np.r_[grid, added])
        grid, logs = np.r_[grid, added][order], np.c_[logs, log_joint(densities, weights, added)][:, order]
    # A density that underflows inside its support could be the largest when all of them are that small.
    lost = (np.isneginf(logs) & [density.is_possible(grid) for density in densities]).any(axis=0)
    known = (logs.max(axis=0) > -700) | (np.isfinite(logs.max(axis=0)) & ~lost)
    return grid[known], logs[:, known]


def _snapped(cut: float, densities: Sequence[Density]) -> float:
    """Moves a boundary onto a bar's edge, the end of a support or 0, if it is within rounding of that."""
    if densities[0].discrete:
        return math.floor(cut) + 0.5
    spread = min(density.spread for density in densities)
    for end in (*(end for density in densities for end in density.ends), 0.0):
        low, high = sorted((end, cut))
        if high - low < 1e-12 * spread and all(density.mass(low, high) < 1e-11 for density in densities):
            return end
    return cut


def _near_misses(grid: Floats, logs: Floats) -> Floats:
    """Finer points around each place where a losing class comes closest to the winner."""
    with np.errstate(invalid="ignore", over="ignore"):
        behind = logs.max(axis=0) - logs
        left, centre, right = behind[:, :-2], behind[:, 1:-1], behind[:, 2:]
        dips = (centre > 1e-12) & (centre <= left) & (centre <= right)
        sharp = left + right - 2 * centre > 0.1 * centre
    at = np.flatnonzero((dips & sharp).any(axis=0))[:200]
    return np.linspace(grid[at], grid[at + 2], 12).ravel()


def masses(densities: Sequence[Density], regions: Sequence[Region]) -> Floats:
    """The share of each class (rows) in each region (columns)."""
    edges = np.array([-math.inf, *(region.high for region in regions)])
    return np.array([density.masses(edges) for density in densities])


def outcomes(densities: Sequence[Density], priors: Sequence[float], regions: Sequence[Region]) -> Floats:
    """The joint probability of each class (rows) and decision (columns, with rejection last)."""
    decided = np.eye(len(densities) + 1)[[region.winner for region in regions]]
    return np.asarray(masses(densities, regions) * np.array(priors)[:, None] @ decided)


def missed(joint: Floats) -> Floats:
    """From `outcomes`, each class's joint probability of being called another."""
    return np.asarray((joint[:, : len(joint)] * (1 - np.eye(len(joint)))).sum(axis=1))


def doubt(densities: Sequence[Density], priors: Sequence[float]) -> float:
    """A probability by which the solved Bayes error may be off.

    It has two parts: what a rule made from the distribution functions alone would gain on the solved one,
    and the overlap of classes that crowd closer to a point than floating-point numbers can follow.
    """
    weights = np.array(priors)[:, None]
    edges = np.r_[-np.inf, landmarks(densities), np.inf]
    cells = np.array([density.masses(edges) for density in densities]) * weights
    gain = cells.max(axis=0).sum() - outcomes(densities, priors, solve(densities, priors)).trace()
    hidden = 0.0
    for end in {end for density in densities for end in density.ends}:
        reach = max(abs(end) * 1e-15, 1e-300)
        crowded = np.array([density.mass(end - reach, end + reach) for density in densities]) * priors
        hidden += crowded.sum() - crowded.max()
    return max(0.0, float(gain)) + float(hidden)
