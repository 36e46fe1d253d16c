"""What follows from each score's cut-off, on all rows and in each group."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit, logit

from rocreport.base.names import listing
from rocreport.base.notes import Note, Provenance
from rocreport.base.numbers import exact, level, percent
from rocreport.jobs.shared import costs, cutoffs
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.curves import flow_frame, roc_frame
from rocreport.jobs.shared.models import sliders
from rocreport.jobs.shared.sizes import MOST_GROUPS, MOST_SCORES
from rocreport.jobs.threshold.decision import Decision
from rocreport.jobs.threshold.wording import ThresholdDetails
from rocreport.results.explorer import Control
from rocreport.results.result import Result
from rocreport.results.text import CELLS
from rocreport.results.tidy import Record, frame, from_records, stacked
from rocreport.sources.models.model import Model
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.reporting import provenance
from rocreport.sources.study.scores import Score
from rocreport.stats.measures.accuracy import Accuracy
from rocreport.stats.measures.base import CellMeasure, Measure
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
from rocreport.stats.subjects import Subject

Kinds = Mapping[str, type[Measure]]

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


def result(
    breakdown: Breakdown,
    decisions: Sequence[Decision],
    featured: Kinds,
    prevalence: float | None,
    scaling: str | None,
    stated: costs.StatedCosts | None,
    *,
    are_named: bool,
) -> Result:
    """The job's result. The page shows the `featured` measures, and the results file has all of them.

    If they `are_named` in the spec, each has a gap between groups, and a difference from any reference.
    """
    if any(part.is_unlabelled and not (prevalence or part.table.prevalence) for part in breakdown):
        featured = {"flagged": Flagged, **featured}  # It is all that such a group has.
    kinds = {**featured, **MEASURES}
    by_score, first = {decision.part.score: decision for decision in decisions}, decisions[0]
    cells = [_measure(part, by_score[part.score], kinds, prevalence) for part in breakdown]
    is_chosen_here = first.basis is first.part.source
    choosers = cutoffs.choosers({one.part: one.chosen for one in decisions}) if is_chosen_here else None
    compared = ["sensitivity", "specificity", *(costs.KINDS if stated else ())]
    of_groups = compared + ["flagged"] * ("flagged" in featured)
    named = list(featured) * are_named
    compared = list(dict.fromkeys(compared + named * (breakdown.reference is not None)))
    comparisons = Comparisons.of(breakdown, of_groups, between_scores=compared, choosers=choosers, gaps=named)
    frames = _frames(breakdown, by_score, prevalence, has_costs=stated is not None)
    tidy = breakdown.tidy({}, cells=from_records(cells), **frames)
    tidy = replace(tidy, further=kinds.keys() - featured.keys())
    moved = [name for name, kind in kinds.items() if prevalence and not kind.within_classes]
    by_prevalence = scaling == "prior" if scaling else bool(first.pair)
    settings = ThresholdDetails(prevalence, moved, by_prevalence, _normal_controls(first))
    notes = [note for decision in decisions for note in _notes(decision)]
    result = breakdown.result(tidy, _methods(breakdown, decisions, prevalence), notes, details=settings)
    result = replace(result, sources=[*result.sources, *_other_source(decisions)])
    return comparisons.added_to(costs.added_to(result, stated, breakdown))


def _frames(
    breakdown: Breakdown, by_score: Mapping[Score, Decision], prevalence: float | None, *, has_costs: bool
) -> dict[str, pl.DataFrame]:
    whole, decisions = breakdown.whole, by_score.values()
    classes = whole[0].binary.positive, whole[0].binary.negative

    def of_scores(rows_of: Callable[[Decision], pl.DataFrame | None]) -> pl.DataFrame:
        return breakdown.frame(lambda part: rows_of(by_score[part.score]), whole)

    explored = whole if len(whole) <= MOST_SCORES else whole[:1]
    if len(breakdown.groups) <= MOST_GROUPS:
        explored = [part for one in explored for part in (one, *breakdown.groups_of(one))]
    frames = {
        "distributions": of_scores(lambda one: one.outline.frame(*classes)),
        "roc": of_scores(lambda one: roc_frame(one.part.shown, 120)),
        "criterion": of_scores(Decision.criterion_curve),
    }
    if prevalence:
        frames["predictive_values"] = of_scores(lambda one: _predictive(one.part, prevalence))
    if breakdown.on_rows:
        results = "Test positive", "Test negative"
        frames["flow"] = of_scores(lambda one: flow_frame(one.part, [one.chosen.cutoff], results))
    frames["stops"] = breakdown.frame(lambda part: by_score[part.score].cells_at_stops(part), explored)
    if has_costs:
        frames["costs"] = of_scores(lambda one: one.cost_curve(prevalence))
    frames["cutoffs"] = from_records(one.record() for one in decisions)
    frames["targets"] = from_records(one.part.keys | row for one in decisions for row in one.chosen.targets())
    return frames


def _normal_controls(decision: Decision) -> list[Control]:
    """Sliders for the means and SDs, if the source is a model of two univariate normals."""
    pair, source, binary = decision.pair, decision.part.source, decision.part.binary
    if not (pair and isinstance(source, Model) and sliders.are_normal(pair.sides)) or source.space:
        return []
    return sliders.normal_controls((binary.positive, binary.negative), pair.sides, decision.outline.domain)


def _measure(part: ScorePart, decision: Decision, kinds: Kinds, prevalence: float | None) -> Record:
    """Applies the cut-off to all rows, or to a group, and gives its row of the frame `cells`."""
    cutoff, stored, spread = decision.chosen.cutoff, part.score.stored, decision.spread
    cells = dict(zip(CELLS, part.binary.curve.cells(cutoff), strict=True))
    part.values.update(cells, threshold=stored(cutoff), nothing_positive=cutoff is None)
    part.values["tied"] = list(map(stored, decision.chosen.choice.tied))
    for name, kind in kinds.items():
        decision.chosen.estimate(part, name, kind, prevalence)
    if part.group is None:
        se, fpr = part.values["sensitivity"], 1 - part.values["specificity"]
        cells["cost"] = decision.cost(se, fpr, prevalence or part.binary.curve.prevalence)
        is_chosen_here = bool(spread and not decision.chosen_on)
        part.values.update(
            chosen_from_data=is_chosen_here,
            threshold_ci=list(map(stored, spread.interval)) if spread and spread.interval else None,
            out_of_bag=cutoffs.out_of_bag(part, spread) if spread and is_chosen_here else None,
            shortfall_chance=decision.chosen.shortfall_chance,
        )
    if part.score.use.indeterminate and part.binary.cases:
        part.values.update(n_indeterminate=part.binary.n_indeterminate, worst_case=_worst_case(part, cutoff))
        cells |= {"n_indeterminate": part.binary.n_indeterminate}
        cells |= {f"worst_{name}": part.values["worst_case"][name] for name in CELLS}
    return part.keys | cells


def _worst_case(part: ScorePart, cutoff: float | None) -> dict[str, Any]:
    """The cells and the two rates, with every indeterminate result counted as an error."""
    calls = cache(lambda view: view.worst_case(part.score, cutoff))

    def subject(name: str, view: Dataset) -> Subject:
        return Subject.of(MEASURES[name](1.0), calls(view))

    values: dict[str, Any] = dict(zip(CELLS, calls(part.table).counts.cells(1.0), strict=True))
    for name in ("sensitivity", "specificity"):
        measured = part.estimator.of(part.table.subject(partial(subject, name)))
        values |= part.record(name, measured, variant="worst_case")
    return values


def _predictive(part: ScorePart, stated: float) -> pl.DataFrame:
    """The predictive values at every prevalence, from the likelihood ratios and their limits."""
    prevalence, curves = np.unique(np.r_[expit(np.linspace(-9, 9, 90)), stated]), []
    for name, ratio, side in (("ppv", "lr_positive", 1), ("npv", "lr_negative", -1)):
        if (measured := part.estimates[ratio]).value is not None:
            with np.errstate(divide="ignore"):
                logs = np.log([measured.value, *(measured.interval or (np.nan, np.nan))[::side]])
            value, low, high = expit(side * np.add.outer(logs, logit(prevalence)))
            curve = frame(measure=name, prevalence=prevalence, predictive_value=value, low=low, high=high)
            curves.append(curve)
    return stacked(curves)


def _other_source(decisions: Sequence[Decision]) -> list[Provenance]:
    if (other := next((decision.chosen_on for decision in decisions if decision.chosen_on), None)) is None:
        return []
    if isinstance(other, Model):
        return [other.provenance(two_sides=True)]
    return [provenance.of_scores(other, [decision.chosen.basis.score for decision in decisions])]


def _is_stacked(decision: Decision) -> bool:
    """Whether the cut-off was chosen on several repeats together, which cannot be resampled."""
    return isinstance(decision.basis, Dataset) and bool(decision.basis.repeats)


def _notes(decision: Decision) -> Iterator[Note]:
    title, spread, choice = decision.part.score.title, decision.spread, decision.chosen.choice
    spell = decision.chosen.basis.spell
    if spelt := [spell(at) if math.isfinite(at) else "none positive" for at in choice.tied]:
        text, used = f"Several cut-offs of {title} are equally good", "The most specific is used."
        yield Note("tied-optimum", f"{text}: {listing(spelt, most=6)}. {used}", shared=f"{text}. {used}")
    if choice.cutoff is None:
        text = f"Under this rule, no cut-off of {title} does better than calling nothing positive."
        if (rule := decision.chosen.rule) and rule.name == "top":
            text = f"Even the strictest cut-off of {title} would exceed the budget, so nothing is flagged."
        yield Note("nothing-positive", text)
    if spread and spread.unreachable:
        problem = f"In {percent(spread.unreachable)} of resamples no cut-off of {title} reached the target"
        yield Note("target-unsteady", f"{problem}; what is said of its steadiness rests on the others.")
    if spread and spread.interval is None and not _is_stacked(decision):
        text = f"The cut-off of {title} has no interval, because a class is too small to resample."
        yield Note("interval-undefined", text)


def _methods(breakdown: Breakdown, decisions: Sequence[Decision], prevalence: float | None) -> list[str]:
    other = next((decision.chosen_on.name for decision in decisions if decision.chosen_on), None)
    methods = cutoffs.sentences([decision.chosen for decision in decisions], other)
    resampled = [decision for decision in decisions if decision.spread and not _is_stacked(decision)]
    if resampled and (cases := resampled[0].chosen.basis.cases):
        resampling = breakdown.whole[0].estimator.resampler.in_words(cases, within_classes=True)
        interval = f"The cut-off's {level(breakdown.confidence)} percentile interval"
        methods.append(f"{interval} comes from choosing it again in {resampling}.")
        if any(decision.basis_grid for decision in decisions):
            methods.append("Its ends were moved outwards, to the nearest cut-offs of the curves.")
        if not other:
            methods.append(
                "Out-of-bag values try each choice on what its resample left out "
                "(Thiele and Hirschfeld, 2021)."
            )
    if any(decision.spread for decision in decisions):
        methods.append("The intervals of a score's measures hold its cut-off fixed.")
    if prevalence:
        methods.append(f"Whatever depends on prevalence was computed for {exact(prevalence)} by Bayes' rule.")
    if breakdown.by:
        methods.append("The same cut-off was applied to every group.")
    return methods
