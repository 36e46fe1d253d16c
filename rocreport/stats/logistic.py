"""The logistic fit of the outcome on the logit of a risk. Risks of exactly 0 or 1 stay out of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rocreport.stats.arrays import Floats, dot
from rocreport.stats.counts import Counts


def uncertain_steps(counts: Counts) -> tuple[int, int]:
    """The steps between which risks are neither 1 nor 0, and so have finite logits."""
    if (logits := counts.given_logits) is not None:
        return int(np.count_nonzero(logits == np.inf)), int(np.count_nonzero(logits > -np.inf))
    return counts.step(1.0), int(np.searchsorted(counts.keys, 0.0))


@dataclass(frozen=True)
class LogisticFit:
    """Intercept and slope, and the inverse of the information on those of them that were free."""

    coefficients: Floats
    covariance: Floats

    def influence(self, logits: Floats) -> tuple[Floats, Floats]:
        """Of a positive and of a negative at each logit, on the last free coefficient."""
        used = np.isfinite(logits)
        x = np.where(used, logits, 0)
        with np.errstate(over="ignore"):
            fitted = 1 / (1 + np.exp(-self.coefficients[0] - self.coefficients[1] * x))
        lever = np.where(used, np.polynomial.polynomial.polyval(x, self.covariance[-1]), 0)
        return lever * (1 - fitted), -lever * fitted


def fit(counts: Counts, *, with_slope: bool) -> LogisticFit | None:
    """Without `with_slope`, the slope is held at 1. None where a coefficient would be infinite."""
    return counts.remember(("logistic", with_slope), lambda: _fit(counts, with_slope))


def _fit(counts: Counts, with_slope: bool) -> LogisticFit | None:
    first, last = uncertain_steps(counts)
    tp, fp = counts.tp[first : last + 1], counts.fp[first : last + 1]
    if tp[0] == tp[-1] or fp[0] == fp[-1]:
        return None
    # The slope is infinite when one class lies wholly on one side of the other.
    starts = [np.searchsorted(side, side[0], side="right") for side in (tp, fp)]
    ends = [np.searchsorted(side, side[-1]) for side in (tp, fp)]
    if with_slope and not (ends[0] > starts[1] and ends[1] > starts[0]):
        return None

    def sums(at: Floats) -> Floats:
        return np.asarray(counts.sum_over(partial(_sums, at), first, last) / counts.total)

    start = np.array([0.0, 0.0 if with_slope else 1.0])
    # Fitting pooled neighbours first leaves the pass over all scores only a last small step to take.
    if counts.pooled_steps is not None and (rough := fit(counts.pooled(), with_slope=with_slope)):
        start = rough.coefficients
    return _newton(sums, start, with_slope, counts.total, near=1e-4 if last - first > 100_000 else 1e-6)


def _sums(at: Floats, stretch: Counts) -> Floats:
    """The two terms of the likelihood's gradient at these coefficients, and the three of its information."""
    x, (hits, others) = stretch.logits(), stretch.amounts()
    with np.errstate(over="ignore"):
        fitted = 1 / (1 + np.exp(-at[0] - at[1] * x))
    expected = (hits + others) * fitted
    residual, weight = hits - expected, expected * (1 - fitted)
    moment = weight * x
    return np.array([residual.sum(), dot(residual, x), weight.sum(), moment.sum(), dot(moment, x)])


def _newton(
    sums_at: Callable[[Floats], Floats], at: Floats, with_slope: bool, unit: float, near: float
) -> LogisticFit | None:
    """The maximum of the likelihood. Sums are in rows of weight `unit`, which keeps them in range."""
    free, reach, previous = 1 + with_slope, 4.0, np.zeros(2)
    for _ in range(300):
        sums = sums_at(at)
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
            return LogisticFit(at + step, covariance / unit)
        previous = step * min(1, max(5, np.abs(at).max()) / np.abs(step).max())
        at, reach = at + previous, float(gradient @ previous[:free])
    return None
