"""What the threshold job has worked out, for its words and its figures to read."""

import math
from dataclasses import dataclass
from typing import Any

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, quoted, suggest
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.cutoffs import Setting
from rocreport.jobs.shared.flow import Flow
from rocreport.sources.models.model import Model
from rocreport.sources.options.cutoff import Costs, Target
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.scores import Score
from rocreport.stats.curve import Curve
from rocreport.stats.intervals.curves import CutoffSpread, cutoff_spread
from rocreport.stats.measures.accuracy import Accuracy
from rocreport.stats.measures.base import CellMeasure
from rocreport.stats.measures.discrete_auc import DiscreteAuc
from rocreport.stats.measures.f1 import F1
from rocreport.stats.measures.flagged import Flagged
from rocreport.stats.measures.lr_negative import LrNegative
from rocreport.stats.measures.lr_positive import LrPositive
from rocreport.stats.measures.mcc import Mcc
from rocreport.stats.measures.npv import Npv
from rocreport.stats.measures.ppv import Ppv
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.measures.specificity import Specificity
from rocreport.stats.rules import Choice, Rule

MEASURES: dict[str, type[CellMeasure]] = {
    "sensitivity": Sensitivity,
    "specificity": Specificity,
    "ppv": Ppv,
    "npv": Npv,
    "accuracy": Accuracy,
    "flagged": Flagged,
    "lr_positive": LrPositive,
    "lr_negative": LrNegative,
    "f1": F1,
    "mcc": Mcc,
    "discrete_auc": DiscreteAuc,
}


@dataclass(frozen=True)
class Decision:
    """One score's cut-off. `chosen_on` names the source that it was chosen on, if that is another."""

    part: Part
    setting: Setting
    chosen_on: str | None
    spread: CutoffSpread | None

    @classmethod
    def of(cls, part: Part, setting: Setting, chosen_on: str | None) -> "Decision":
        spread, cases, estimator = None, setting.basis.cases, part.estimator
        if cases and isinstance(setting.rule, Rule):
            spread = cutoff_spread(
                cases,
                setting.rule,
                setting.prevalence,
                setting.cutoff,
                estimator.resampler,
                estimator.confidence,
            )
        part.values.update(
            chosen_from_data=bool(spread and not chosen_on), threshold_ci=None, out_of_bag=None
        )
        if spread and spread.interval:
            part.values["threshold_ci"] = [part.score.stored(end) for end in spread.interval]
        if spread and not chosen_on:
            part.values["out_of_bag"] = {"sensitivity": spread.sensitivity, "specificity": spread.specificity}
        return cls(part, setting, chosen_on, spread)

    def measure(self, part: Part, prevalence: float | None) -> None:
        """Applies the cut-off to all rows, or to a group."""
        cutoff = self.choice.cutoff
        part.values["threshold"] = self.score.stored(cutoff)
        part.values["nothing_positive"] = cutoff is None
        part.values["tied"] = [self.score.stored(each) for each in self.choice.tied]
        part.values.update(zip(("tp", "fp", "fn", "tn"), part.binary.curve.cells(cutoff), strict=True))
        for name, kind in MEASURES.items():
            part.estimate(name, kind(cutoff, prevalence))
        if self.score.use.indeterminate and part.binary.cases:
            part.values.update(
                n_indeterminate=part.binary.n_indeterminate, worst_case=_worst_case(part, cutoff)
            )

    @property
    def binary(self) -> Binary[Curve]:
        return self.part.binary

    @property
    def basis(self) -> Binary[Curve]:
        return self.setting.basis

    @property
    def rule(self) -> Rule | float:
        return self.setting.rule

    @property
    def choice(self) -> Choice:
        return self.setting.choice

    @property
    def costs(self) -> Costs | None:
        return self.setting.given.costs if isinstance(self.setting.given, Target) else None

    @property
    def values(self) -> dict[str, Any]:
        return self.part.values

    @property
    def score(self) -> Score:
        return self.part.score

    @property
    def on_rows(self) -> bool:
        return self.binary.cases is not None

    @property
    def cutoff(self) -> float:
        """Calling nothing positive is the cut-off at infinity."""
        return self.score.sign * math.inf if self.choice.cutoff is None else self.choice.cutoff

    @property
    def in_words(self) -> str:
        return self.binary.rule(self.choice.cutoff)


@dataclass(frozen=True)
class Analysis:
    """`prevalence` is the stated one."""

    breakdown: Breakdown
    comparisons: Comparisons
    prevalence: float | None
    decisions: list[Decision]
    flows: list[Flow]
    scaling: str | None


def _worst_case(part: Part, cutoff: float | None) -> dict[str, Any]:
    """With every indeterminate result counted as an error."""
    cases = part.table.worst_case(part.score, cutoff)
    values: dict[str, Any] = {}
    for name in ("sensitivity", "specificity"):
        found = part.estimator.estimate(MEASURES[name](1.0), cases)
        values |= {name: found.value, f"{name}_se": found.se, f"{name}_ci": found.interval}
    return values | dict(zip(("tp", "fp", "fn", "tn"), cases.counts.cells(1.0), strict=True))


def counterpart(other: Dataset | Model, part: Part) -> Binary[Curve]:
    """The same score in the source that the cut-off is chosen on. A model's one score matches any."""
    score, scores = part.score, other.scores()
    found = [each for each in scores if key(each.name) == key(score.name)]
    if (
        not found
        and len(scores) == 1
        and (part.binary.cases is None or other.binary(scores[0]).cases is None)
    ):
        found = scores
    if not found:
        remedy = suggest(score.name, (each.name for each in scores), "scores there")
        raise SpecError(
            f"The source {quote(other.name)} has no score {quote(score.name)}. {remedy}", "choose_on"
        )
    if (found[0].sign, found[0].levels, found[0].scale) != (score.sign, score.levels, score.scale):
        problem = (
            f"{quote(score.name)} has another direction, scale or levels in the source {quote(other.name)}"
        )
        raise SpecError(f"{problem}. Make the two agree.", "choose_on")
    here, there = part.source.sides(), other.sides()
    # Two sources may spell their classes differently, but no label may change sides.
    swapped = [(here.positive, there.negative), (here.negative, there.positive)]
    if any(set(map(key, own)) & set(map(key, others)) for own, others in swapped):
        problem = (
            f"The positive class is {quoted(here.positive, 'or')} here, but {quoted(there.positive, 'or')}"
        )
        raise SpecError(f"{problem} in the source {quote(other.name)}. Make the two agree.", "choose_on")
    return other.binary(found[0])
