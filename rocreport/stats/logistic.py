"""The logistic fit of the outcome on the logit of a risk. Risks of exactly 0 or 1 stay out of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from rocreport.stats.arrays import Floats, blocks, dot
from rocreport.stats.counts import Counts

# Risks or their logits, with the positives and the rows at each.
Block = tuple[Floats, Floats, Floats]


def risk_blocks(counts: Counts, first: int = 0, last: int | None = None) -> Iterator[Block]:
    keys, tp, fp = counts.keys[first:last], counts.tp[first:], counts.fp[first:]
    for at in blocks(len(keys)):
        ends = slice(at.start, at.stop + 1)
        hits = np.diff(tp[ends]).astype(float)
        yield -keys[at], hits, hits + np.diff(fp[ends])


def uncertain_steps(counts: Counts) -> tuple[int, int]:
    """The steps between which risks are neither 1 nor 0."""
    return counts.step(1.0), int(np.searchsorted(counts.keys, 0.0))


@dataclass(frozen=True)
class Fit:
    """Intercept and slope, and the inverse of the information on those of them that were free."""

    coefficients: Floats
    covariance: Floats

    def influence(self, risks: Floats) -> tuple[Floats, Floats]:
        """Of a positive and of a negative at each risk, on the last free coefficient."""
        used = (risks > 0) & (risks < 1)
        held = np.where(used, risks, 0.5)
        x = np.log(held / (1 - held))
        with np.errstate(over="ignore"):
            fitted = 1 / (1 + np.exp(-self.coefficients[0] - self.coefficients[1] * x))
        lever = np.where(used, np.polynomial.polynomial.polyval(x, self.covariance[-1]), 0)
        return lever * (1 - fitted), -lever * fitted


def fit(counts: Counts, *, with_slope: bool) -> Fit | None:
    """Without `with_slope`, the slope is held at 1. None where a coefficient would be infinite."""
    first, last = uncertain_steps(counts)
    tp, fp = counts.tp[first : last + 1], counts.fp[first : last + 1]
    if tp[0] == tp[-1] or fp[0] == fp[-1]:
        return None
    # The slope is infinite when one class lies wholly on one side of the other.
    starts = [np.searchsorted(side, side[0], side="right") for side in (tp, fp)]
    ends = [np.searchsorted(side, side[-1]) for side in (tp, fp)]
    if with_slope and not (ends[0] > starts[1] and ends[1] > starts[0]):
        return None

    def logits() -> Iterator[Block]:
        return ((np.log(risk / (1 - risk)), hits, n) for risk, hits, n in risk_blocks(counts, first, last))

    def pooled() -> Block:
        x, hits, rows = map(np.concatenate, zip(*(_pool(*block) for block in logits()), strict=True))
        return x, hits, rows

    start = np.array([0.0, 0.0 if with_slope else 1.0])
    if last - first > 100_000:
        # Fitting pooled neighbours first leaves the pass over all scores only a last small step to take.
        rough = _newton(lambda: iter([counts.remember("pooled", pooled)]), start, with_slope, counts.total)
        if rough:
            return _newton(logits, rough.coefficients, with_slope, counts.total, near=1e-4)
    return _newton(logits, start, with_slope, counts.total)


def _pool(x: Floats, hits: Floats, rows: Floats) -> Block:
    starts = np.arange(0, len(x), 64)
    size = np.add.reduceat(rows, starts)
    return np.add.reduceat(x * rows, starts) / size, np.add.reduceat(hits, starts), size


def _newton(
    data: Callable[[], Iterator[Block]], at: Floats, with_slope: bool, unit: float, near: float = 1e-6
) -> Fit | None:
    """The maximum of the likelihood. Sums are taken in rows of weight `unit`, to keep them in range."""
    free, reach, previous = 1 + with_slope, 4.0, np.zeros(2)
    for _ in range(300):
        sums = np.zeros(5)
        for x, hits, rows in data():
            with np.errstate(over="ignore"):
                fitted = 1 / (1 + np.exp(-at[0] - at[1] * x))
            expected = rows * fitted
            residual, weight = hits - expected, expected * (1 - fitted)
            moment = weight * x
            sums += residual.sum(), dot(residual, x), weight.sum(), moment.sum(), dot(moment, x)
        sums /= unit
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
        if np.abs(step).max() < near * max(1, np.abs(at).max()):  # The next step would be about its square.
            return Fit(at + step, covariance / unit)
        previous = step * min(1, max(5, np.abs(at).max()) / np.abs(step).max())
        at, reach = at + previous, float(gradient @ previous[:free])
    return None
