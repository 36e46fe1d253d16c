"""Two class distributions, which answer the same questions as a table of counts."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from rocreport.stats.arrays import Floats
from rocreport.stats.curve import Cells
from rocreport.stats.cutoffs.rules import Choice, Rule, Unreachable
from rocreport.theory import regions
from rocreport.theory.distributions import Density, first_change, landmarks, shortened


@dataclass(frozen=True, eq=False)
class Pair:
    """`sign` is 1 if higher values are positive, and -1 if lower ones are."""

    positive: Density
    negative: Density
    prevalence: float
    sign: int = 1
    has_both = True

    @property
    def sides(self) -> list[Density]:
        return [self.positive, self.negative]

    @property
    def discrete(self) -> bool:
        return self.positive.discrete

    def edge(self, cutoffs: Floats) -> Floats:
        """Where cut-offs divide the densities. A discrete cut-off flags the whole bar of its own value."""
        return self.sign * (np.ceil(self.sign * cutoffs) - 0.5) if self.discrete else cutoffs

    def rates(self, cutoffs: Floats) -> tuple[Floats, Floats]:
        """Sensitivity and false-positive rate."""
        return self._tails(self.edge(cutoffs))

    def cells(self, cutoff: float | None) -> Cells:
        """The joint probabilities of a true positive, false positive, false negative and true negative."""
        return self.cells_at(np.array([self.sign * math.inf if cutoff is None else cutoff]))[0]

    def cells_at(self, cutoffs: Floats) -> list[Cells]:
        (se, fpr), (fnr, sp) = self.rates(cutoffs), self._tails(self.edge(cutoffs), -1)
        cells = np.column_stack([se, fpr, fnr, sp]) * np.tile([self.prevalence, 1 - self.prevalence], 2)
        return list(map(tuple, cells.tolist()))

    @cached_property
    def cutoffs(self) -> Floats:
        """From the cut-off that calls nothing positive to the one that calls everything so."""
        points = landmarks(self.sides)
        if self.discrete:
            points = points + self.sign / 2
        return np.concatenate([[-np.inf], points, [np.inf]])[:: -self.sign]

    def trace(self) -> tuple[Floats, Floats]:
        se, fpr = np.round(self.rates(self.cutoffs), 15)
        return np.maximum.accumulate(fpr), np.maximum.accumulate(se)

    def operating_points(self) -> tuple[Floats, Floats, Floats]:
        return self.cutoffs, *self.trace()

    def shortened(self, cutoffs: Floats) -> Floats:
        return cutoffs if self.discrete else np.array([shortened(x, self.sides) for x in cutoffs.tolist()])

    @property
    def d_prime(self) -> float | None:
        """Of two normals, the distance between the means over the root mean square of the sds."""
        a, b = self.positive.normal, self.negative.normal
        return self.sign * (a.mean - b.mean) * math.sqrt(2) / math.hypot(a.sd, b.sd) if a and b else None

    def area(self) -> float:
        if self.d_prime is not None:
            return float(ndtr(self.d_prime / math.sqrt(2)))
        return self.partial_area("specificity", 0, 1)

    def partial_area(self, axis: str, low: float, high: float) -> float:
        """Gauss-Legendre quadrature over the axis, in pieces that end on both classes' landmarks."""
        along, other, side = (self.negative, self.positive, -self.sign)
        if axis == "sensitivity":
            along, other, side = (self.positive, self.negative, self.sign)
        start, end = sorted(along.tail_point(share, side) for share in (low, high))
        marks = np.r_[start, landmarks(self.sides).clip(start, end), end]
        nodes, weights = np.polynomial.legendre.leggauss(8)
        total = 0.0
        for part, weight in zip(along.parts, along.weights, strict=True):
            with np.errstate(all="ignore"):
                edges = np.unique(part.cdf(marks))
                half = np.diff(edges)[:, None] / 2
                points = part.ppf((edges[:-1, None] + half * (1 + nodes)).clip(1e-16, 1 - 1e-16))
            heights = other.tail(points.ravel(), -side).reshape(points.shape)
            total += weight * float(np.sum(heights * half * weights))
        return min(total, high - low)

    def choose(self, rule: Rule, prevalence: float | None = None) -> Choice:
        share = self.prevalence if prevalence is None else prevalence
        if rule.name in ("youden", "costs"):
            costs = float(rule.value) * share, float(1 - rule.value) * (1 - share)
            gain, loss = (1.0, 1.0) if rule.name == "youden" else costs
            best = [self._trade(gain, loss, flag_ties=flag) for flag in (False, True)]
        elif rule.name == "f1":
            best = [self._best_f1(rule, share)]
        elif rule.name == "equal_error":
            best = [self._equal_error()]
        else:
            best = [self._reach(rule, share)]
        if self.discrete:
            best = self._whole(best, rule, share)
        se = self.rates(np.array(best))[0]
        tied = tuple(sorted(cutoff + 0.0 for cutoff in best)) if np.ptp(se) > 1e-9 else ()
        return Choice(None if best[0] == self.sign * math.inf else best[0] + 0.0, tied)

    def _whole(self, edges: list[float], rule: Rule, share: float) -> list[float]:
        """Whole-number cut-offs. An edge inside a bar moves to the side that still meets the target."""
        if rule.name in ("youden", "costs", "f1") or math.isinf(edges[0]):
            return [edge + self.sign / 2 for edge in edges]
        near = np.round(edges[0]) + self.sign * np.array([2.0, 1, 0, -1])
        se, fpr = self.rates(near)
        step = int(rule.pick_each(se, fpr, share))
        if step < 0:
            raise Unreachable(float(np.nanmax(rule.measure(se, fpr, share))))
        return [float(near[step])]

    def _tails(self, edges: Floats, side: int = 1) -> tuple[Floats, Floats]:
        """Each class's share on the positive side of some edges, or with a side of -1 on the other."""
        return self.positive.tail(edges, side * self.sign), self.negative.tail(edges, side * self.sign)

    def _equal_error(self) -> float:
        """Where the two error rates meet. If neither class errs over a stretch, its middle."""

        def gap(x: Floats) -> Floats:
            return self.sign * (self.negative.tail(x, self.sign) - self.positive.tail(x, -self.sign))

        low, high = landmarks(self.sides)[[0, -1]].tolist()
        start = first_change(lambda x: gap(x) > 0, low, high)
        return start / 2 + first_change(lambda x: gap(x) >= 0, low, high) / 2

    def _trade(self, gain: float, loss: float, *, flag_ties: bool = False) -> float:
        """The cut-off with the most gain x sensitivity - loss x false-positive rate."""
        order = 1 if flag_ties else -1  # Where the weighted densities are equal, the first listed wins.
        solved = regions.solve(self.sides[::order], [gain, loss][::order])
        edges = [region.high if self.sign > 0 else region.low for region in solved][:: -self.sign]
        # Only where a positive region ends can the criterion peak; summing masses keeps far peaks apart.
        best, since_best = self.sign * math.inf, 0.0
        for region, end in zip(solved[:: -self.sign], [*edges[1:], -self.sign * math.inf], strict=True):
            se, fpr = (density.mass(region.low, region.high) for density in self.sides)
            since_best += gain * se - loss * fpr
            if region.winner == (0 if flag_ties else 1) and since_best > 0:
                best, since_best = end, 0.0
        return best

    def _best_f1(self, rule: Rule, share: float) -> float:
        """Dinkelbach's iteration: the best F1 is a linear trade whose weights depend on that F1."""
        merit = rule.merit(*self.rates(self.cutoffs), share)
        cutoff, best = float(self.cutoffs[merit.argmax()]), float(merit.max())
        for _ in range(6):
            cutoff = self._trade((2 - best) * share, best * (1 - share))
            best = float(rule.merit(*self._tails(np.array([cutoff])), share)[0])
        return cutoff

    def _reach(self, rule: Rule, share: float) -> float:
        """The edge that meets a rule's target, and is otherwise the best."""
        target = float(rule.value)
        if rule.name in ("ppv", "npv"):
            edge = self._reach_predictive(rule, share)
        elif rule.name == "sensitivity":
            edge = self.positive.tail_point(target, self.sign)
        elif rule.name == "top":
            edge = Density.mix(self.sides, [share, 1 - share]).tail_point(target, self.sign)
        else:
            allowed = 1 - target if rule.name == "specificity" else min(1.0, target / (1 - share))
            edge = self.negative.tail_point(allowed, self.sign)
        # Beyond the end of a support one rate is constant, so the other can be improved at no cost.
        if rule.name in ("sensitivity", "npv"):
            free = self.negative.tail_point(0, self.sign)
            return self.sign * min(self.sign * edge, self.sign * free)
        free = self.positive.tail_point(1, self.sign)
        return self.sign * max(self.sign * edge, self.sign * free)

    def _reach_predictive(self, rule: Rule, share: float) -> float:
        """The edge that calls the most positive (`ppv`) or negative (`npv`) and still meets the target."""
        side, target = 1 if rule.name == "ppv" else -1, float(rule.value)

        def value(edges: Floats) -> Floats:
            positives, negatives = self._tails(edges, side)
            right, wrong = (share * positives, (1 - share) * negatives)[::side]
            with np.errstate(invalid="ignore"):  # Where both tails all but underflow, their ratio is noise.
                return np.where(right + wrong > 1e-250, right / (right + wrong), np.nan)

        edges = self.edge(self.cutoffs)[::side]
        values = value(edges)
        if not (values >= target).any():
            raise Unreachable(float(np.nanmax(values)))
        last = int(np.flatnonzero(values >= target)[-1])
        if last >= len(edges) - 2:
            return float(edges[last])
        return first_change(lambda x: value(x) >= target, float(edges[last]), float(edges[last + 1]))
