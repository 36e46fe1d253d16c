"""The logistic fit of the outcome on the logit of a risk."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit

from rocreport.stats.arrays import Floats, Interval, dot
from rocreport.stats.counts import Counts
from rocreport.stats.solvers import newton


def uncertain_steps(counts: Counts) -> tuple[int, int]:
    """The steps between which risks are neither 1 nor 0, and so have finite logits."""
    if (logits := counts.given_logits) is not None:
        return int(np.count_nonzero(logits == np.inf)), int(np.count_nonzero(logits > -np.inf))
    return counts.step(1.0), int(np.searchsorted(counts.keys, 0.0))


def logit_limits(counts: Counts) -> Interval:
    """The logits that every fit clips risks of 0 and 1 to, which are those of 1 / 2n and 1 - 1 / 2n.

    However many risks of 0 and 1 there are, they then predict at most half an error between them. Where
    other risks are more extreme, the limit moves out to those.
    """
    first, last = uncertain_steps(counts)
    others = counts.logits(np.array([first, last - 1])) if first < last else np.empty(0)
    least = logit(0.5 * counts.unit / counts.total)
    return float(min([least, *others])), float(max([-least, *others]))


@dataclass(frozen=True)
class LogisticFit:
    """The intercept and slope, and the covariance matrix of those that were fitted and not held fixed."""

    coefficients: Floats
    covariance: Floats
    limits: Interval

    def influence(self, logits: Floats, coefficient: int = -1) -> tuple[Floats, Floats]:
        """The influence of a positive and of a negative at each logit on one of the fitted coefficients."""
        x = logits.clip(*self.limits)
        fitted = expit(self.coefficients[0] + self.coefficients[1] * x)
        lever = np.polynomial.polynomial.polyval(x, self.covariance[coefficient])
        return lever * (1 - fitted), -lever * fitted


def fit(counts: Counts, *, with_slope: bool) -> LogisticFit | None:
    """Without `with_slope`, the slope is held at 1. None where a coefficient would be infinite."""
    return counts.remember(("logistic", with_slope), lambda: _fit(counts, with_slope))


def _fit(counts: Counts, with_slope: bool) -> LogisticFit | None:
    if not counts.has_both:
        return None
    # The slope is infinite when one class lies wholly on one side of the other.
    starts = [np.searchsorted(side, side[0], side="right") for side in (counts.tp, counts.fp)]
    ends = [np.searchsorted(side, side[-1]) for side in (counts.tp, counts.fp)]
    if with_slope and not (ends[0] > starts[1] and ends[1] > starts[0]):
        return None

    free, near = 1 + with_slope, 1e-4 if len(counts.keys) > 100_000 else 1e-6
    limits = logit_limits(counts)

    def derivatives(at: Floats) -> tuple[Floats, Floats]:
        # Dividing by the total weight keeps the sums in range.
        sums = counts.sum_over(partial(_sums, np.r_[at, 1], limits)) / counts.total
        return sums[:free], np.array([sums[2:4], sums[3:5]])[:free, :free]

    def is_small(at: Floats, step: Floats) -> bool:
        return bool(np.abs(step).max() < near * max(1, np.abs(at).max()))

    start = np.zeros(free)
    # Fitting pooled neighbours first leaves the pass over all scores only a last small step to take.
    if counts.pooled_steps is not None and (rough := fit(counts.pooled(), with_slope=with_slope)):
        start = rough.coefficients[:free]
    if (best := newton(derivatives, start, is_small, rounds=300, longest=5)) is None:
        return None
    return LogisticFit(np.r_[best[0], 1][:2], best[1] / counts.total, limits)


def _sums(at: Floats, limits: Interval, stretch: Counts) -> Floats:
    """The two terms of the likelihood's gradient at these coefficients, and the three of its information."""
    x, (hits, others) = stretch.logits().clip(*limits), stretch.amounts()
    fitted = expit(at[0] + at[1] * x)
    expected = (hits + others) * fitted
    residual, weight = hits - expected, expected * (1 - fitted)
    moment = weight * x
    return np.array([residual.sum(), dot(residual, x), weight.sum(), moment.sum(), dot(moment, x)])
