"""A whole decision curve with its limits, and what it gains over treating all or treating none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Interval
from rocreport.stats.cases import Cases
from rocreport.stats.intervals import repeats, scales
from rocreport.stats.intervals.classical import exact_limits
from rocreport.stats.intervals.resampling import Draws, Resampler


class Limits(NamedTuple):
    """A curve's value, standard error and limits at each threshold. Undefined ones are NaN."""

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


def _spread(drawn: Floats) -> Floats:
    """The standard deviations of both gains, over the resamples that have them."""
    drawn = drawn[:, ~np.isnan(drawn[0, :, 0])]
    return drawn.std(axis=1, ddof=1) if drawn.shape[1] > 1 else np.full(drawn.shape[::2], np.nan)


@dataclass(frozen=True)
class Benefit:
    """The net benefit of treating those whose risk is at least each threshold. It needs both classes.

    `stated` is a prevalence that replaces the observed one. If the cases have repeats, `repeats` holds a
    `Benefit` for each, and the gains are the means over those.
    """

    cases: Cases
    thresholds: Floats
    stated: float | None = None
    repeats: Sequence["Benefit"] = ()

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
        """How far both gains move when `tpr`, `fpr` and `prevalence` each in turn replace the estimate."""
        (seen_tpr, seen_fpr), share = self.cases.counts.rates(self.thresholds), self.prevalence
        moved = [(tpr, seen_fpr, share), (seen_tpr, fpr, share), (seen_tpr, seen_fpr, prevalence)]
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
        return _spread(self._resampled(resampler))

    def _resampled(self, resampler: Resampler) -> Floats:
        """Both gains in each resample. They are NaN in one that lacks a class."""
        counts = self.cases.counts
        steps, place = np.unique(
            np.r_[0, len(counts.keys), counts.steps(self.thresholds)], return_inverse=True
        )

        def gains(draws: Draws) -> Floats:
            kept, tp, fp = draws.with_both_classes()
            hits, others = tp[:, -1:], fp[:, -1:]
            rates = tp[:, place[2:]] / hits, fp[:, place[2:]] / others
            drawn = np.full((2, len(draws.tp), len(self.thresholds)), np.nan)
            drawn[:, kept] = self._over_defaults(*rates, self.stated or hits / (hits + others))
            return drawn

        return np.concatenate(resampler.map(self.cases, steps, gains), axis=1)

    def _of_repeats(self, resampler: Resampler, confidence: float) -> tuple[Floats, Floats, Floats]:
        """The mean gains over the repeats, their standard errors, and the critical values."""
        values, sample = np.array([repeat.gains() for repeat in self.repeats]), self.repeats[0].cases.sample
        if len(values) == 1:
            return values[0], np.full_like(values[0], np.nan), np.array(np.nan)
        within, drawn = np.zeros_like(values[0]), np.zeros((1, 1, 1))
        for repeat in self.repeats:
            if not sample.has_clusters:
                within += repeat._errors(resampler) ** 2 / len(values)
            else:  # One seed draws the same clusters for every repeat.
                within += _spread(resampled := repeat._resampled(resampler)) ** 2 / len(values)
                drawn = drawn + resampled / len(values)
        variance, critical = repeats.pointwise(sample, values, within, _spread(drawn) ** 2, confidence)
        return values.mean(axis=0), np.sqrt(variance), critical

    def _exact_reach(self, confidence: float) -> tuple[Floats, Floats]:
        """The margins below and above, from both rates' exact limits by MOVER. Unlike Wald's, never zero."""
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
        """The limits of the net benefit, and of its gain over the better of treating all and none."""
        if self.repeats:
            gains, errors, critical = self._of_repeats(resampler, confidence)
        else:
            gains, errors = self.gains(), self._errors(resampler)
            critical = np.array(scales.critical(confidence, self.cases.sample.degrees_of_freedom))
        reach = critical * errors
        down, up = (np.maximum(reach, exact) for exact in self._exact_reach(confidence))
        lesser = np.choose(gains.argmin(axis=0), errors)
        return (
            Limits(gains[0], errors[0], gains[0] - reach[0], gains[0] + reach[0]),
            Limits(gains.min(axis=0), lesser, (gains - down).min(axis=0), (gains + up).min(axis=0)),
        )

    def in_words(self, resampler: Resampler) -> str:
        cases = self.repeats[0].cases if self.repeats else self.cases
        source = "influence values" if cases.sample.independent else resampler.in_words(cases)
        source += f", combined over the {cases.sample.design.repeated_by}s" if self.repeats else ""
        return (
            f"The bands are pointwise Wald intervals from {source}; the gain's is widened wherever the exact "
            "limits of sensitivity and specificity, combined in quadrature, reach further."
        )
