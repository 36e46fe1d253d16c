"""Rules that choose a cut-off, and their exact application to a table of counts."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Ints

# These rules maximise a merit. The others meet a target.
Criterion = Literal["youden", "f1", "costs", "equal_error"]
RuleName = Literal[Criterion, "sensitivity", "specificity", "ppv", "npv", "joint_false_alarm", "top"]

# Float results this close may be equal in exact arithmetic.
_NEAR = 1e-14
# Sums of weights have no exact arithmetic to turn to, and carry the rounding of every term.
_NEAR_WEIGHTED = 1e-11


class Unreachable(Exception):
    """No cut-off meets the rule's target. `best` is the nearest that one comes."""

    def __init__(self, best: float) -> None:
        self.best = best


def as_typed(value: float) -> Fraction:
    """0.1 as one tenth, which is what its author meant."""
    return Fraction(repr(value))


@dataclass(frozen=True)
class Rule:
    """The formulas take sensitivity, false-positive rate and prevalence as arrays or as Fractions.

    `value` is the target. For `costs` it is FN / (FN + FP), of the errors' extra costs, or 0 if costs differ
    between rows. For `top` it is `budget`, the most that may be flagged, as a share of all cases. If a target
    must hold on new cases, `assures` is that target, and `value` is the higher rate needed on these.
    """

    name: RuleName
    value: Fraction = Fraction(0)
    budget: float = 0
    assures: float | None = None

    @property
    def has_target(self) -> bool:
        return self.name not in get_args(Criterion)

    @property
    def is_of_one_class(self) -> bool:
        """Whether its target is a share of the positives, or of the negatives."""
        return self.name in ("sensitivity", "specificity")

    @property
    def needs_every_step(self) -> bool:
        """Whether the best cut-off can lie inside a run of negatives, where the ROC curve has no corner."""
        return self.name in ("equal_error", "top")

    def _value_like(self, rate: Any) -> Any:
        return self.value if isinstance(rate, Fraction) else float(self.value)

    def merit(self, se: Any, fpr: Any, prevalence: Any) -> Any:
        """What a rule without a target maximises."""
        if self.name == "youden":
            return se - fpr
        if self.name == "equal_error":
            return -abs(1 - se - fpr)
        if self.name == "f1":
            return 2 * prevalence * se / (prevalence * (1 + se) + (1 - prevalence) * fpr)
        share = self._value_like(se)
        gain, loss = share * prevalence, (1 - share) * (1 - prevalence)
        return (gain * se - loss * fpr) / (gain + loss)

    def measure(self, se: Any, fpr: Any, prevalence: Any) -> Any:
        """The rate that a rule with a target compares with that target."""
        if self.name == "sensitivity":
            return se
        if self.name == "specificity":
            return 1 - fpr
        if self.name == "joint_false_alarm":
            return (1 - prevalence) * fpr
        if self.name == "top":
            return prevalence * se + (1 - prevalence) * fpr
        with np.errstate(invalid="ignore"):  # NaN where nothing is so called, which meets no target.
            if self.name == "npv":
                cleared = (1 - prevalence) * (1 - fpr)
                return cleared / (cleared + prevalence * (1 - se))
            return prevalence * se / (prevalence * se + (1 - prevalence) * fpr)

    def margin(self, se: Any, fpr: Any, prevalence: Any) -> Any:
        """At least 0 where the target is met."""
        gap = self.measure(se, fpr, prevalence) - self._value_like(se)
        return -gap if self.name in ("joint_false_alarm", "top") else gap

    def pick(self, se: Floats, fpr: Floats, allowed: Any) -> Ints:
        """Along the last axis, the best allowed step: by the other rate, then by the remaining one."""
        if self.name == "top":
            return np.asarray(allowed.sum(axis=-1) - 1)
        if self.name in ("sensitivity", "npv"):
            least = np.where(allowed, fpr, 2).min(axis=-1, keepdims=True)
            allowed = allowed & (fpr == least)
        return np.asarray(np.where(allowed, se, -1).argmax(axis=-1))

    def pick_each(self, se: Floats, fpr: Floats, prevalence: float | Floats) -> Ints:
        """The chosen step of each row, in floats; -1 where no step meets the target."""
        if not self.has_target:
            merit = self.merit(se, fpr, prevalence)
            return np.asarray((merit >= merit.max(axis=-1, keepdims=True) - _NEAR).argmax(axis=-1))
        allowed = self.margin(se, fpr, prevalence) >= -_NEAR
        return np.where(allowed.any(axis=-1), self.pick(se, fpr, allowed), -1)


@dataclass(frozen=True)
class Choice:
    """A cut-off of None calls nothing positive. `tied` ascends, and is empty unless several are best."""

    cutoff: float | None
    tied: tuple[float, ...] = ()


def best_steps(tp: Amounts, fp: Amounts, rule: Rule, prevalence: float | None) -> list[int]:
    """Of cumulative counts, the steps that tie as best. Exact fractions decide where floats are too close."""
    positives, negatives, weighted = Fraction(tp[-1].item()), Fraction(fp[-1].item()), tp.dtype.kind == "f"
    share = positives / (positives + negatives) if prevalence is None else as_typed(prevalence)
    se, fpr = tp / tp[-1], fp / fp[-1]
    near = _NEAR_WEIGHTED if weighted else _NEAR

    def exactly(step: int) -> tuple[Fraction, Fraction, Fraction]:
        return int(tp[step]) / positives, int(fp[step]) / negatives, share

    if rule.has_target:
        margin = rule.margin(se, fpr, float(share))
        allowed = margin >= -near
        if not weighted:
            for step in np.flatnonzero(np.abs(margin) <= near).tolist():
                allowed[step] = rule.margin(*exactly(step)) >= 0
        if not allowed.any():
            raise Unreachable(float(np.nanmax(rule.measure(se, fpr, float(share)))))
        return [int(rule.pick(se, fpr, allowed))]
    merit = rule.merit(se, fpr, float(share))
    best: list[int] = np.flatnonzero(merit >= merit.max() - near).tolist()
    if not weighted:
        merits = {step: rule.merit(*exactly(step)) for step in best}
        most = max(merits.values())
        best = [step for step in best if merits[step] == most]
    return best
