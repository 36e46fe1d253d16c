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
        value, se, low, high = (float(each[place]) for each in self)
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

    def _over_defaults(self, found: Amounts, flagged: Amounts, prevalence: float | Floats) -> Floats:
        """The gain over treating none, which is the net benefit, and that over treating all."""
        odds = self.thresholds / (1 - self.thresholds)
        up, down = prevalence, (1 - prevalence) * odds
        return np.array([up * found - down * flagged, down * (1 - flagged) - up * (1 - found)])

    def gains(self) -> Floats:
        return self._over_defaults(*self.cases.counts.rates(self.thresholds), self.prevalence)

    def _moves(self, found: Floats, flagged: Floats, prevalence: float) -> Floats:
        """How far both gains move if each of the three in turn takes the value given."""
        own = (*self.cases.counts.rates(self.thresholds), self.prevalence)
        moved = [(found, own[1], own[2]), (own[0], flagged, own[2]), (own[0], own[1], prevalence)]
        return np.array([self._over_defaults(*each) for each in moved]) - self.gains()

    def _errors(self, resampler: Resampler) -> Floats:
        counts, share = self.cases.counts, self.prevalence
        if self.cases.sample.independent:
            found, flagged = counts.rates(self.thresholds)
            moves = self._moves(
                found + np.sqrt(found * (1 - found) / counts.positives),
                flagged + np.sqrt(flagged * (1 - flagged) / counts.negatives),
                self.stated or share + (share * (1 - share) / counts.total) ** 0.5,
            )
            return np.asarray(np.linalg.norm(moves, axis=0))
        ends = np.r_[0, len(counts.keys), counts.steps(self.thresholds)]
        steps, place = np.unique(ends, return_inverse=True)

        def gains(draws: Draws) -> Floats:
            usable = (draws.tp[:, -1] > 0) & (draws.fp[:, -1] > 0)
            tp, fp = draws.tp[usable], draws.fp[usable]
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
        (found_low, found_high), (flagged_low, flagged_high) = limits
        down, up = (
            np.linalg.norm(self._moves(*ends, self.prevalence), axis=0)
            for ends in ((found_low, flagged_high), (found_high, flagged_low))
        )
        return down, up

    def limits(self, resampler: Resampler, confidence: float) -> tuple[Limits, Limits]:
        """Of the net benefit, and of its gain over the better of treating all and treating none."""
        gains, errors = self.gains(), self._errors(resampler)
        reach = scales.critical(confidence, self.cases.sample.degrees_of_freedom) * errors
        down, up = (np.maximum(reach, each) for each in self._exact_reach(confidence))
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
