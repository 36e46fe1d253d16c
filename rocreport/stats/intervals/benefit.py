"""A whole decision curve with its limits, and what it gains over treating all or treating none."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Interval
from rocreport.stats.cases import Cases
from rocreport.stats.intervals import scales
from rocreport.stats.intervals.classical import exact_limits
from rocreport.stats.intervals.resampling import Draws, Resampler


class Limits(NamedTuple):
    """At each threshold. What is undefined is NaN."""

    value: Floats
    se: Floats
    low: Floats
    high: Floats

    def at(self, place: int) -> tuple[float, float | None, Interval | None]:
        """One value, with its standard error and interval."""
        value, se, low, high = (float(column[place]) for column in self)
        return (value, se, (low, high)) if low < high else (value, None, None)


def treat_all(thresholds: Floats, prevalence: float | Floats) -> Floats:
    return prevalence - (1 - prevalence) * thresholds / (1 - thresholds)


@dataclass(frozen=True)
class Benefit:
    """Of treating the cases, of both classes, whose risk is at least each threshold.

    `stated` is a prevalence that replaces the observed one.
    """

    cases: Cases
    thresholds: Floats
    stated: float | None = None

    @property
    def prevalence(self) -> float:
        return self.stated or self.cases.counts.prevalence

    def _over_defaults(self, tpr: Amounts, fpr: Amounts, prevalence: float | Floats) -> Floats:
        """The gain over treating none, which is the net benefit, and that over treating all."""
        odds = self.thresholds / (1 - self.thresholds)
        up, down = prevalence, (1 - prevalence) * odds
        return np.array([up * tpr - down * fpr, down * (1 - fpr) - up * (1 - tpr)])

    def gains(self) -> Floats:
        return self._over_defaults(*self.cases.counts.rates(self.thresholds), self.prevalence)

    def _moves(self, tpr: Floats, fpr: Floats, prevalence: float) -> Floats:
        """How far both gains move if each of the three in turn takes the value given."""
        own = (*self.cases.counts.rates(self.thresholds), self.prevalence)
        moved = [(tpr, own[1], own[2]), (own[0], fpr, own[2]), (own[0], own[1], prevalence)]
        return np.array([self._over_defaults(*rates) for rates in moved]) - self.gains()

    def _errors(self, resampler: Resampler) -> Floats:
        counts, share = self.cases.counts, self.prevalence
        if self.cases.sample.independent:
            tpr, fpr = counts.rates(self.thresholds)
            moves = self._moves(
                tpr + np.sqrt(tpr * (1 - tpr) / counts.positives),
                fpr + np.sqrt(fpr * (1 - fpr) / counts.negatives),
                self.stated or share + (share * (1 - share) / counts.total) ** 0.5,
            )
            return np.asarray(np.linalg.norm(moves, axis=0))
        ends = np.r_[0, len(counts.keys), counts.steps(self.thresholds)]
        steps, place = np.unique(ends, return_inverse=True)

        def gains(draws: Draws) -> Floats:
            _, tp, fp = draws.with_both_classes()
            hits, others = tp[:, -1:], fp[:, -1:]
            rates = tp[:, place[2:]] / hits, fp[:, place[2:]] / others
            return self._over_defaults(*rates, self.stated or hits / (hits + others))

        drawn = np.concatenate(resampler.map(self.cases, steps, gains), axis=1)
        return drawn.std(axis=1, ddof=1) if drawn.shape[1] > 1 else np.full_like(self.gains(), np.nan)

    def _exact_reach(self, confidence: float) -> tuple[Floats, Floats]:
        """Down and up, from both rates' exact limits in quadrature. Unlike an error, it is never zero."""
        cases, limits = self.cases, []
        for rates, members in zip(cases.counts.rates(self.thresholds), (True, False), strict=True):
            if cases.sample.independent:
                size = cases.counts.positives if members else cases.counts.negatives
            else:
                size = cases.sample.effective_size(cases.rows.positive == members, by_cluster=False)
            limits.append(exact_limits(rates * size, np.array(size), confidence))
        (tpr_low, tpr_high), (fpr_low, fpr_high) = limits
        down = np.linalg.norm(self._moves(tpr_low, fpr_high, self.prevalence), axis=0)
        up = np.linalg.norm(self._moves(tpr_high, fpr_low, self.prevalence), axis=0)
        return down, up

    def limits(self, resampler: Resampler, confidence: float) -> tuple[Limits, Limits]:
        """Of the net benefit, and of its gain over the better of treating all and treating none."""
        gains, errors = self.gains(), self._errors(resampler)
        reach = scales.critical(confidence, self.cases.sample.degrees_of_freedom) * errors
        down, up = (np.maximum(reach, exact) for exact in self._exact_reach(confidence))
        lesser = np.choose(gains.argmin(axis=0), errors)
        return (
            Limits(gains[0], errors[0], gains[0] - reach[0], gains[0] + reach[0]),
            Limits(gains.min(axis=0), lesser, (gains - down).min(axis=0), (gains + up).min(axis=0)),
        )

    def in_words(self, resampler: Resampler) -> str:
        source = "influence values" if self.cases.sample.independent else resampler.in_words(self.cases)
        return (
            f"The bands are pointwise Wald intervals from {source}; the gain's is widened wherever the exact "
            "limits of sensitivity and specificity, combined in quadrature, reach further."
        )
