"""Follow-up that can end before the horizon, as weights of 1 / G (Gerds and Schumacher, 2006)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Censoring:
    """G is the Kaplan-Meier chance of being uncensored, where events come first at equal times.

    `lost` marks the rows censored before the horizon, and `weights` are the rows' own, before censoring.
    """

    time: Floats
    lost: Mask
    horizon: float
    weights: Amounts | None

    @cached_property
    def _passed(self) -> tuple[Ints, int]:
        """How many of the distinct censoring times lie before each row's time, and their number."""
        times, place = np.unique(np.minimum(self.time, self.horizon), return_inverse=True)
        is_loss = np.zeros(len(times), bool)
        is_loss[place[self.lost]] = True
        return (is_loss.cumsum() - is_loss)[place], int(is_loss.sum())

    def _beyond(self, amounts: Amounts | None) -> Floats:
        """For each censoring time, the sum over the rows that are followed past it."""
        passed, count = self._passed
        return np.bincount(passed, amounts, count + 1)[:0:-1].cumsum()[::-1].astype(float)

    @cached_property
    def _risk_sets(self) -> tuple[Floats, Floats]:
        """For each censoring time, the weight that is lost then and the weight that stays."""
        passed, count = self._passed
        weights = None if self.weights is None else self.weights[self.lost]
        return np.bincount(passed[self.lost], weights, count).astype(float), self._beyond(self.weights)

    @property
    def reaches_horizon(self) -> bool:
        """False where the last who are followed are lost, so that nobody can stand for them."""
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
        return np.where(self.lost, 0, np.r_[1, np.cumprod(1 + self._odds)][self._passed[0]])

    def allow_for_fit(self, influence: Floats) -> Floats:
        """Each row's influence on a measure, both through its own outcome and through G."""
        direct = influence * self.factor
        lost, staying = self._risk_sets
        later = self._beyond(direct if self.weights is None else direct * self.weights)
        mean_later = np.divide(later, staying, out=np.zeros(len(lost)), where=staying > 0)
        hazard = self._odds / (1 + self._odds)
        at_risk = -np.r_[0, np.cumsum(mean_later * hazard)]
        return np.asarray(direct + np.r_[at_risk, at_risk[1:] + mean_later].take(self._fate))

    @cached_property
    def _fate(self) -> Ints:
        passed, count = self._passed
        return np.where(self.lost, passed + count + 1, passed)
