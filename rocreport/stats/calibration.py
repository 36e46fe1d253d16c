"""How well predicted risks match what happened. Scores are probabilities of the positive class."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from rocreport.stats.arrays import Floats, Interval, Ints, blocks, critical_z, quantiles, ratio
from rocreport.stats.counts import Counts

# Risks, with the positives and the rows at each.
_Block = tuple[Floats, Floats, Floats]


def _blocks(counts: Counts, first: int = 0, last: int | None = None) -> Iterator[_Block]:
    keys, tp, fp = counts.keys[first:last], counts.tp[first:], counts.fp[first:]
    for at in blocks(len(keys)):
        ends = slice(at.start, at.stop + 1)
        hits = np.diff(tp[ends]).astype(float)
        yield -keys[at], hits, hits + np.diff(fp[ends])


def _dot(a: Floats, b: Floats) -> float:
    # Not BLAS, whose sum depends on its number of threads.
    return float(np.einsum("i,i", a, b))


def scores(counts: Counts) -> dict[str, float | None]:
    """Brier score with its isotonic decomposition (Dimitriadis, Gneiting and Jordan, 2021), and log loss."""
    squared = loss = expected = 0.0
    for risk, hits, rows in _blocks(counts):
        others, rest = rows - hits, 1 - risk
        squared += _dot(hits, rest * rest) + _dot(others, risk * risk)
        expected += _dot(rows, risk)
        with np.errstate(divide="ignore"):  # A certainty that proves wrong has an infinite loss.
            loss -= _dot(hits, np.log(np.where(hits > 0, risk, 1)))
            loss -= _dot(others, np.log1p(-np.where(others > 0, risk, 0)))
    hits, others = np.diff(counts.hull.tp).astype(float), np.diff(counts.hull.fp).astype(float)
    brier = squared / counts.total
    recalibrated = float(np.sum(hits * others / (hits + others))) / counts.total
    uncertainty = counts.prevalence * (1 - counts.prevalence)
    return {
        "brier": brier,
        "log_loss": loss / counts.total,
        "observed_expected": ratio(counts.positives, expected),
        "miscalibration": max(0.0, brier - recalibrated),
        "discrimination": max(0.0, uncertainty - recalibrated),
        "uncertainty": uncertainty,
    }


def isotonic(counts: Counts) -> tuple[Floats, Floats]:
    """Both ends of each flat piece of the isotonic fit, whose levels are the slopes of the ROC's hull."""
    hull = counts.hull
    level = np.diff(hull.tp) / np.diff(hull.tp + hull.fp)
    highest = -counts.keys[np.r_[0, counts.steps(hull.scores[:-1])]]
    return np.column_stack([highest, hull.scores]).ravel()[::-1] + 0.0, np.repeat(level, 2)[::-1]


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    n: int
    events: int
    predicted: float | None

    @property
    def observed(self) -> float | None:
        return ratio(self.events, self.n)


def bins(counts: Counts, count: int, binning: str) -> list[Bin]:
    """Each bin is [low, high), and the last is closed."""
    edges = np.arange(count + 1) / count
    if binning == "quantile":
        edges = np.unique(-quantiles(counts.keys, counts.tp[1:] + counts.fp[1:], edges)) + 0.0
        edges = edges if len(edges) > 1 else np.repeat(edges, 2)
    steps: Ints = np.r_[counts.steps(edges[:-1]), 0]
    found = []
    for low, high, last, first in zip(edges, edges[1:], steps, steps[1:], strict=False):
        events = int(counts.tp[last] - counts.tp[first])
        n = events + int(counts.fp[last] - counts.fp[first])
        expected = sum(_dot(risk, rows) for risk, _, rows in _blocks(counts, first, last))
        found.append(Bin(float(low), float(high), n, events, ratio(expected, n)))
    return found


def expected_error(binned: list[Bin]) -> float:
    return sum(abs(each.events - each.n * (each.predicted or 0)) for each in binned) / sum(
        b.n for b in binned
    )


@dataclass(frozen=True)
class Coefficient:
    value: float | None = None
    interval: Interval | None = None


def certain_rows(counts: Counts) -> float:
    """Rows whose risk is exactly 0 or 1, and so has no logit."""
    first, last = _uncertain(counts)
    return counts.total - int(counts.tp[last] + counts.fp[last] - counts.tp[first] - counts.fp[first])


def _uncertain(counts: Counts) -> tuple[int, int]:
    return counts.step(1.0), int(np.searchsorted(counts.keys, 0.0))


def logistic_fits(counts: Counts, confidence: float) -> tuple[Coefficient, Coefficient]:
    """The intercept with the logit as offset, and the slope on the logit, with Wald intervals."""
    first, last = _uncertain(counts)
    tp, fp = counts.tp[first : last + 1], counts.fp[first : last + 1]
    if tp[0] == tp[-1] or fp[0] == fp[-1]:
        return Coefficient(), Coefficient()

    def logits() -> Iterator[_Block]:
        return ((np.log(risk / (1 - risk)), hits, rows) for risk, hits, rows in _blocks(counts, first, last))

    # Fitting pooled neighbours first leaves the pass over all scores only a last small step to take.
    pooled = [_pool(*block) for block in logits()] if last - first > 100_000 else None
    z = critical_z(confidence)

    def fit(with_slope: bool) -> Coefficient:
        start = np.array([0.0, 0.0 if with_slope else 1.0])
        if pooled is not None:
            whole: _Block = tuple(map(np.concatenate, zip(*pooled, strict=True)))  # type: ignore[assignment]
            start = (_newton(lambda: iter([whole]), start, with_slope) or (start, 0.0))[0]
        if (found := _newton(logits, start, with_slope)) is None:
            return Coefficient()
        value, se = float(found[0][int(with_slope)]), found[1]
        return Coefficient(value, (value - z * se, value + z * se))

    # The slope is infinite when one class lies wholly on one side of the other.
    starts = [np.searchsorted(side, side[0], side="right") for side in (tp, fp)]
    ends = [np.searchsorted(side, side[-1]) for side in (tp, fp)]
    overlap = ends[0] > starts[1] and ends[1] > starts[0]
    return fit(False), fit(True) if overlap else Coefficient()


def _pool(x: Floats, hits: Floats, rows: Floats) -> _Block:
    starts = np.arange(0, len(x), 64)
    size = np.add.reduceat(rows, starts)
    return np.add.reduceat(x * rows, starts) / size, np.add.reduceat(hits, starts), size


def _newton(
    data: Callable[[], Iterator[_Block]], at: Floats, with_slope: bool
) -> tuple[Floats, float] | None:
    """Intercept and slope at the maximum likelihood, with the standard error of the last free one."""
    free, reach, previous = 1 + with_slope, 4.0, np.zeros(2)
    for _ in range(300):
        sums = np.zeros(5)
        for x, hits, rows in data():
            with np.errstate(over="ignore"):
                fitted = 1 / (1 + np.exp(-at[0] - at[1] * x))
            expected = rows * fitted
            residual, weight = hits - expected, expected * (1 - fitted)
            moment = weight * x
            sums += residual.sum(), _dot(residual, x), weight.sum(), moment.sum(), _dot(moment, x)
        gradient = sums[:free]
        information = np.array([sums[2:4], sums[3:5]])[:free, :free]
        solvable = np.linalg.det(information) > 1e-14 * information.diagonal().prod() > 0
        # A step that ends on a steep downhill slope went too far: go back half of it.
        if (gradient @ previous[:free] < -0.5 * reach or not solvable) and previous.any():
            previous = previous / 2
            at, reach = at - previous, reach / 2
            continue
        if not solvable:
            return None
        covariance = np.linalg.inv(information)
        step = np.r_[covariance @ gradient, [0.0] * (2 - free)]
        if np.abs(step).max() < 1e-6 * max(1, np.abs(at).max()):  # The next step would be about its square.
            return at + step, float(np.sqrt(covariance[-1, -1]))
        previous = step * min(1, max(5, np.abs(at).max()) / np.abs(step).max())
        at, reach = at + previous, float(gradient @ previous[:free])
    return None
