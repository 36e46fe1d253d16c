"""Follow-up that can end before the horizon, as weights of 1 / G (Gerds and Schumacher, 2006)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Ints, Mask
from rocreport.stats.weights.reweighting import Reweighting


@dataclass(frozen=True, eq=False)
class Censoring(Reweighting):
    """G is the Kaplan-Meier chance of being uncensored, where events come first at equal times.

    `lost` marks the rows censored before the horizon, and `weights` are the rows' own, before censoring.
    """

    time: Floats
    lost: Mask
    horizon: float
    weights: Amounts | None

    @property
    def has_everyone(self) -> bool:
        return True

    @cached_property
    def amounts(self) -> Floats:
        return np.ones(len(self.time)) if self.weights is None else self.weights.astype(float, copy=False)

    @cached_property
    def passed(self) -> tuple[Ints, int]:
        """How many of the distinct censoring times lie before each row's time, and their number."""
        times, place = np.unique(np.minimum(self.time, self.horizon), return_inverse=True)
        is_loss = np.zeros(len(times), bool)
        is_loss[place[self.lost]] = True
        return (is_loss.cumsum() - is_loss)[place], int(is_loss.sum())

    def beyond(self, amounts: Amounts | None) -> Floats:
        """For each censoring time, the sum over the rows that are followed past it."""
        passed, count = self.passed
        return np.bincount(passed, amounts, count + 1)[:0:-1].cumsum()[::-1].astype(float)

    @cached_property
    def _risk_sets(self) -> tuple[Floats, Floats]:
        """For each censoring time, the weight that is lost then and the weight that stays."""
        passed, count = self.passed
        weights = None if self.weights is None else self.weights[self.lost]
        return np.bincount(passed[self.lost], weights, count).astype(float), self.beyond(self.weights)

    @property
    def reaches_horizon(self) -> bool:
        """False if all who remain at some time are censored then, so that G falls to 0 before the horizon."""
        lost, staying = self._risk_sets
        return not (staying[lost > 0] == 0).any()

    @cached_property
    def _odds(self) -> Floats:
        lost, staying = self._risk_sets
        return np.asarray(np.divide(lost, staying, out=np.zeros(len(lost)), where=staying > 0))

    @cached_property
    def factor(self) -> Floats:
        """Each row's 1 / G, or 0 if it is lost."""
        if not self.reaches_horizon:
            return np.zeros(len(self.time))
        return np.where(self.lost, 0, np.r_[1, np.cumprod(1 + self._odds)][self.passed[0]])

    def allow_for_fit(self, influence: Floats) -> Floats:
        direct = influence * self.factor
        lost, staying = self._risk_sets
        later = self.beyond(direct if self.weights is None else direct * self.weights)
        mean_later = np.divide(later, staying, out=np.zeros(len(lost)), where=staying > 0)
        hazard = self._odds / (1 + self._odds)
        at_risk = -np.r_[0, np.cumsum(mean_later * hazard)]
        return np.asarray(direct + np.r_[at_risk, at_risk[1:] + mean_later].take(self._fate))

    @cached_property
    def _fate(self) -> Ints:
        passed, count = self.passed
        return np.where(self.lost, passed + count + 1, passed)


@dataclass(frozen=True, eq=False)
class CensoringByBin(Reweighting):
    """G within each bin, so that a bin's weighted share of events is its Aalen-Johansen risk."""

    lost: Mask
    bins: list[tuple[Ints, Censoring]]

    @classmethod
    def of(cls, whole: Censoring, codes: Ints) -> "CensoringByBin":
        bins = []
        for rows in np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1]):
            time, lost = whole.time[rows], whole.lost[rows]
            if not lost.all():
                # Where a bin's follow-up ends before the horizon, its curve stays level from there.
                lost = lost & (time < time.max())
                weights = None if whole.weights is None else whole.weights[rows]
                bins.append((rows, Censoring(time, lost, whole.horizon, weights)))
        return cls(whole.lost, bins)

    @cached_property
    def factor(self) -> Floats:
        factor = np.zeros(len(self.lost))
        for rows, censoring in self.bins:
            factor[rows] = censoring.factor
        return factor

    def allow_for_fit(self, influence: Floats) -> Floats:
        allowed = np.zeros(len(self.lost))
        for rows, censoring in self.bins:
            if (own := influence[rows]).any():
                allowed[rows] = censoring.allow_for_fit(own)
        return allowed
