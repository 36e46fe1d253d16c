"""Two class distributions, which answer the same questions as a table of counts."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from rocreport.stats.arrays import Floats
from rocreport.stats.models import regions
from rocreport.stats.models.distributions import Density, bisect
from rocreport.stats.rules import Choice, Rule, Unreachable


@dataclass(frozen=True, eq=False)
class Pair:
    """`sign` is 1 if higher values are positive, and -1 if lower ones are."""

    positive: Density
    negative: Density
    prevalence: float
    sign: int = 1

    def rates(self, cutoffs: Floats) -> tuple[Floats, Floats]:
        """Sensitivity and false-positive rate."""
        return self.positive.tail(cutoffs, self.sign), self.negative.tail(cutoffs, self.sign)

    def cells(self, cutoff: float | None) -> tuple[float, float, float, float]:
        """The joint probabilities of a true positive, false positive, false negative and true negative."""
        return self.cells_at(np.array([self.sign * math.inf if cutoff is None else cutoff]))[0]

    def cells_at(self, cutoffs: Floats) -> list[tuple[float, float, float, float]]:
        tp, fp, fn, tn = (
            (prior * density.tail(cutoffs, side)).tolist()
            for side in (self.sign, -self.sign)
            for density, prior in ((self.positive, self.prevalence), (self.negative, 1 - self.prevalence))
        )
        return list(zip(tp, fp, fn, tn, strict=True))

    def _ordered(self, cutoffs: list[float] | Floats) -> Floats:
        """From the cut-off that calls nothing positive to the one that calls everything so."""
        return np.unique(np.r_[-np.inf, cutoffs, np.inf])[:: -self.sign]

    @cached_property
    def cutoffs(self) -> Floats:
        return self._ordered(np.r_[self.positive.landmarks, self.negative.landmarks])

    @property
    def has_both(self) -> bool:
        return True

    def trace(self) -> tuple[Floats, Floats]:
        se, fpr = self.rates(self.cutoffs)
        return np.maximum.accumulate(fpr), np.maximum.accumulate(se)

    def landmarks(self, count: int) -> Floats:
        shares = np.linspace(0.02, 0.98, count // 2)
        sides = (self.positive, self.negative)
        return np.concatenate(
            [np.interp(shares, side.tail(side.landmarks, -1), side.landmarks) for side in sides]
        )

    def shortened(self, cutoff: float) -> float:
        low, high = self.negative.extent(0.25)
        far = math.log10(abs(cutoff) / (high - low)) if cutoff and high > low else 0
        return float(f"{cutoff:.{min(15, max(6, 4 + math.ceil(far)))}g}")

    def area(self) -> float:
        a, b = self.positive.normal, self.negative.normal
        if a and b:
            return float(ndtr(self.sign * (a.mean - b.mean) / math.hypot(a.sd, b.sd)))
        return self.partial_area("specificity", 0, 1)

    def partial_area(self, axis: str, low: float, high: float) -> float:
        """Gauss-Legendre quadrature over the axis, in pieces that end on both classes' landmarks."""
        along, other, side = (self.negative, self.positive, -self.sign)
        if axis == "sensitivity":
            along, other, side = (self.positive, self.negative, self.sign)
        start, end = sorted(along.tail_point(share, side) for share in (low, high))
        marks = self.cutoffs[np.isfinite(self.cutoffs)].clip(start, end)
        nodes, weights = np.polynomial.legendre.leggauss(8)
        total = 0.0
        for part, weight in zip(along.parts, along.weights, strict=True):
            with np.errstate(all="ignore"):
                edges = np.unique(part.cdf(marks))
                half = np.diff(edges)[:, None] / 2
                points = part.ppf((edges[:-1, None] + half * (1 + nodes)).clip(1e-16, 1 - 1e-16))
            total += weight * float(
                np.sum(other.tail(points.ravel(), -side).reshape(points.shape) * half * weights)
            )
        return min(total, high - low)

    def choose(self, rule: Rule, prevalence: float | None = None) -> Choice:
        share = self.prevalence if prevalence is None else prevalence
        tied: tuple[float, ...] = ()
        if rule.has_target:
            cutoff = self._reach(rule, share)
        elif rule.name == "f1":
            cutoff = self._best_f1(rule, share)
        else:
            costs = float(rule.value) * share, float(1 - rule.value) * (1 - share)
            gain, loss = (1.0, 1.0) if rule.name == "youden" else costs
            cutoff, loosest = (self._trade(gain, loss, flag_ties=each) for each in (False, True))
            if abs(np.subtract(*self.rates(np.array([cutoff, loosest]))[0])) > 1e-9:
                tied = tuple(sorted([cutoff + 0.0, loosest + 0.0]))
        return Choice(None if cutoff == self.sign * math.inf else cutoff + 0.0, tied)

    def _trade(self, gain: float, loss: float, *, flag_ties: bool = False) -> float:
        """The cut-off with the most gain x sensitivity - loss x false-positive rate."""
        order = 1 if flag_ties else -1  # Where the weighted densities are equal, the first listed wins.
        found = regions.solve([self.positive, self.negative][::order], [gain, loss][::order])
        edges = [each.high if self.sign > 0 else each.low for each in found][:: -self.sign]
        # Only where a positive region ends can the criterion peak; summing masses keeps far peaks apart.
        best, since_best = self.sign * math.inf, 0.0
        for region, end in zip(found[:: -self.sign], [*edges[1:], -self.sign * math.inf], strict=True):
            masses = (each.mass(region.low, region.high) for each in (self.positive, self.negative))
            since_best += gain * next(masses) - loss * next(masses)
            if region.winner == (0 if flag_ties else 1) and since_best > 0:
                best, since_best = end, 0.0
        return best

    def _best_f1(self, rule: Rule, share: float) -> float:
        """Dinkelbach's iteration: the best F1 is a linear trade whose weights depend on that F1."""
        merit = rule.merit(*self.rates(self.cutoffs), share)
        cutoff, best = float(self.cutoffs[merit.argmax()]), float(merit.max())
        for _ in range(6):
            cutoff = self._trade((2 - best) * share, best * (1 - share))
            best = float(rule.merit(*self.rates(np.array([cutoff])), share)[0])
        return cutoff

    def _reach(self, rule: Rule, share: float) -> float:
        target = float(rule.value)
        if rule.name == "ppv":
            edge = self._reach_ppv(rule, share)
        elif rule.name == "sensitivity":
            edge = self.positive.tail_point(target, self.sign)
        else:
            allowed = 1 - target if rule.name == "specificity" else min(1.0, target / (1 - share))
            edge = self.negative.tail_point(allowed, self.sign)
        # Beyond the end of a support one rate is flat, so the other can be bettered for nothing.
        if rule.name == "sensitivity":
            free = self.negative.tail_point(0, self.sign)
            return self.sign * min(self.sign * edge, self.sign * free)
        free = self.positive.tail_point(1, self.sign)
        return self.sign * max(self.sign * edge, self.sign * free)

    def _reach_ppv(self, rule: Rule, share: float) -> float:
        def margin(cutoffs: Floats) -> Floats:
            return np.asarray(rule.margin(*self.rates(cutoffs), share))

        se, fpr = self.rates(self.cutoffs)
        # Where both tails have all but underflowed, their ratio is noise.
        margins = np.where(se > 1e-250, rule.margin(se, fpr, share), np.nan)
        if not (margins >= 0).any():
            raise Unreachable(float(np.nanmax(margins)) + float(rule.value))
        last = int(np.flatnonzero(margins >= 0)[-1])
        if last >= len(self.cutoffs) - 2:
            return float(self.cutoffs[last])
        return bisect(lambda x: margin(x) >= 0, float(self.cutoffs[last]), float(self.cutoffs[last + 1]))
