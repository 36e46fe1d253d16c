from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np

from rocreport.base.numbers import number
from rocreport.stats.arrays import Floats
from rocreport.stats.cases import Influence
from rocreport.stats.counts import Counts
from rocreport.stats.measures.base import Measure


def gains(counts: Counts, shares: Floats) -> Floats:
    """For each of `shares`, the share of the positives in that top share of cases. Ties are interpolated."""
    tp, fp = counts.corners.tp, counts.corners.fp
    return np.asarray(np.interp(shares * counts.total, tp + fp, tp) / counts.positives)


def step_at(counts: Counts, share: float) -> int:
    """The first step that flags at least this share of all cases."""
    wanted = share * counts.total * (1 - 1e-12)
    return bisect_left(range(len(counts.keys)), wanted, key=lambda at: counts.tp[at] + counts.fp[at])


@dataclass(frozen=True)
class Gain(Measure):
    """The share of the positives in the top `share` of all cases. If `named`, its noun gives that share."""

    title = "Gain"
    interval_rule = "gain"

    share: float = 0.1
    named: bool = field(default=False, compare=False)

    @property
    def noun(self) -> str:
        return f"gain in the top {number(100 * self.share, 6)}%" if self.named else "gain"

    def value(self, counts: Counts) -> float:
        return float(gains(counts, np.array([self.share]))[0])

    def influence(self, counts: Counts) -> Influence:
        """A case that enters the top pushes out one at the border, which may be a positive."""
        step, gain = step_at(counts, self.share), self.value(counts)
        steps = np.array([0, step - 1, step, len(counts.keys)])
        before, after = counts.tp[steps[1:3]] + counts.fp[steps[1:3]]
        taken = np.array([1, (self.share * counts.total - before) / (after - before), 0])
        pushed = self._border_risk(counts, step) * (self.share - taken)
        return Influence((taken - gain + pushed) / counts.positives, pushed / counts.positives, steps)

    def _border_risk(self, counts: Counts, step: int) -> float:
        """The share of positives among the cases near the border, with tied cases kept together."""
        side = min(self.share, 1 - self.share)
        reach = 0.5 * side * max(1.0, side * len(counts.keys) / 50) ** -0.2
        first = min(step, step_at(counts, self.share - reach)) - 1
        last = max(step, step_at(counts, self.share + reach))
        hits, others = (side[last] - side[first] for side in (counts.tp, counts.fp))
        return float(hits / (hits + others))
