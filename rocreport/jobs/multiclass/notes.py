"""The warnings: one of each kind, however many classes, groups or models it is about."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocreport.base.names import listing, quoted
from rocreport.base.notes import Note
from rocreport.base.numbers import fixed
from rocreport.jobs.multiclass.analysis import Classifier, MulticlassAnalysis
from rocreport.sources.study.reporting.data_notes import FEW_EVENTS
from rocreport.stats.arrays import Mask
from rocreport.stats.intervals.estimator import Measured
from rocreport.stats.intervals.methods import Method
from rocreport.stats.multiclass.predictions import Outputs

# The most variants of one warning that are spelt out for their models.
_MOST_TOLD = 2


def of(analyses: Sequence[MulticlassAnalysis]) -> list[Note]:
    """A note that holds for all models is given once. Others of one kind merge, and name their models."""
    kinds: dict[Note, dict[str, list[str]]] = {}
    for analysis in analyses:
        for note in _of_model(analysis):
            messages = kinds.setdefault(replace(note, message=""), {})
            messages.setdefault(note.message, []).append(analysis.model or "")
    notes = []
    for kind, messages in kinds.items():
        of_some = []
        for message, models in messages.items():
            if len(models) == len(analyses):
                notes.append(replace(kind, message=message))
            else:
                of_some.append((message, models))
        if of_some:
            notes.append(replace(kind, message=_merged(of_some)))
    return notes


def _merged(variants: Sequence[tuple[str, list[str]]]) -> str:
    """One message from several, each of which comes with the models that it holds for."""
    sentences = [f"{listing(models, most=4)}: {message}" for message, models in variants[:_MOST_TOLD]]
    if rest := dict.fromkeys(model for _, models in variants[_MOST_TOLD:] for model in models):
        sentences.append(f"Much the same holds for {listing(rest, most=4)}.")
    return " ".join(sentences)


def _of_model(analysis: MulticlassAnalysis) -> list[Note]:
    notes = _of_sizes(analysis)
    if outputs := analysis.predictions.outputs:
        notes += _of_outputs(analysis, outputs) + _of_ties(analysis, outputs) + _of_aucs(analysis)
    return [*notes, *_without_intervals(analysis), *_of_groups_and_folds(analysis)]


def _named(noun: str, names: Sequence[str]) -> str:
    """Such as: the groups "north" and "south"."""
    nouns = "classes" if noun == "class" else f"{noun}s"
    return f"the {nouns if names[1:] else noun} {quoted(names, most=6)}"


def _named_classes(analysis: MulticlassAnalysis, classes: Sequence[str]) -> str:
    return _named("class", list(analysis.whole.table.plan.class_titles(classes).values()))


def _classes(analysis: MulticlassAnalysis, which: Mask) -> list[str]:
    return [analysis.names[at] for at in np.flatnonzero(which)]


def _of_sizes(analysis: MulticlassAnalysis) -> list[Note]:
    predictions, notes = analysis.predictions, []
    if absent := _classes(analysis, ~predictions.present):
        text = f"The data lack {_named_classes(analysis, absent)}, so the means are over the other classes."
        if called := predictions.sample.count(~predictions.present[predictions.called]):
            text += f" For {analysis.unit.count(called)}, such a class was called, which counts as a mistake."
        notes.append(Note("class-undefined", text))
    if small := _classes(analysis, predictions.present & (predictions.sizes < FEW_EVENTS)):
        problem = f"With fewer than {FEW_EVENTS} {analysis.unit} in {_named_classes(analysis, small)}"
        notes.append(Note("few-events", f"{problem}, the estimates are unsteady."))
    return notes


def _of_outputs(analysis: MulticlassAnalysis, outputs: Outputs) -> list[Note]:
    predictions, notes = analysis.predictions, []
    count = predictions.sample.count
    if outputs.are_logits:
        if outputs.look_like_probabilities:
            problem = "These logits lie from 0 to 1 and sum to 1, so they look like probabilities"
            notes.append(Note("probabilities-sum", f"{problem}.", "If they are, remove `scale: logit`."))
    elif off := count(outputs.off_one):
        problem = f"The probabilities do not sum to 1 for {analysis.unit.count(off)}"
        notes.append(Note("probabilities-sum", f"{problem}. They are used as they are."))
    if analysis.whole.values["log_loss"] == np.inf:
        rows = analysis.unit.count(count(np.isinf(outputs.losses(predictions.true))))
        problem = f"The true class has a probability of 0 for {rows}, so the log loss is infinite"
        notes.append(
            Note("certain-risks", f"{problem}.", "If that is rounding, save more digits, or logits.")
        )
    return notes


def _of_ties(analysis: MulticlassAnalysis, outputs: Outputs) -> list[Note]:
    predictions, sentences = analysis.predictions, []
    count = predictions.sample.count
    if tied := count(np.asarray(sum(column == outputs.highest for column in outputs.columns)) > 1):
        sentences.append(f"Several classes are most probable for {analysis.unit.count(tied)}.")
    for k in (k for k in analysis.top_k if k > 1):
        above, _, level = predictions.competitors
        if tied := count((above < k) & (above + level >= k)):
            sentences.append(
                f"For {analysis.unit.count(tied)}, a tie decides whether the true class is in the top {k}."
            )
    return [Note("tied-optimum", " ".join([*sentences, "The first listed wins."]))] if sentences else []


def _of_aucs(analysis: MulticlassAnalysis) -> list[Note]:
    aucs, notes = {name: estimates["auc"] for name, estimates in analysis.whole.classes.items()}, []
    if under := [name for name, auc in aucs.items() if auc.value is not None and auc.value < 0.5 - 1e-12]:
        value = "" if under[1:] else f"{fixed(aucs[under[0]].value)}, "
        problem = f"The AUC of {_named_classes(analysis, under)} is {value}under 0.5"
        notes.append(Note("auc-below-half", f"{problem}.", "Check that each class has the right column."))
    delong = {name: auc.interval for name, auc in aucs.items() if auc.method is Method.DELONG}
    capped = [name for name, ends in delong.items() if ends and ends[1] >= 1]
    if capped:
        problem = f"DeLong's interval for {_named_classes(analysis, capped)} reaches 1"
        remedy = "Remove `auc_interval: delong`."
        notes.append(Note("interval-at-limit", f"{problem}, where it holds the truth too seldom.", remedy))
    return notes


def _without_intervals(analysis: MulticlassAnalysis) -> list[Note]:
    explained = ["ece"] if analysis.table.repeats else []  # The methods say why it has no interval.

    def nouns(part: Classifier) -> list[str]:
        names = (name for name, estimate in part.estimates.items() if _lacks_interval(estimate))
        return [part.measures[name].noun for name in names if name not in explained]

    lacking = [f"the {listing(overall, 'or')}"] if (overall := nouns(analysis.whole)) else []
    aucs = {
        name: estimates["auc"] for name, estimates in analysis.whole.classes.items() if "auc" in estimates
    }
    if classes := [name for name, auc in aucs.items() if _lacks_interval(auc)]:
        lacking.append(f"the AUC of {_named_classes(analysis, classes)}")
    if groups := [part.table.title for part in analysis.groups if nouns(part)]:
        lacking.append(f"some measures in {_named('group', groups)}")
    cause = "The data show no spread there, as when all are right or a class has a single member."
    problem = f"There is no interval for {'; nor for '.join(lacking)}"
    return [Note("interval-undefined", f"{problem}. {cause}")] if lacking else []


def _lacks_interval(measured: Measured) -> bool:
    return measured.value is not None and math.isfinite(measured.value) and not measured.interval


def _of_groups_and_folds(analysis: MulticlassAnalysis) -> list[Note]:
    present, notes = analysis.predictions.present, []
    least = {part.table.title: part.sizes[present].min() for part in analysis.groups}
    effect = "so the means there are over fewer classes"
    if lacking := [name for name, size in least.items() if not size]:
        notes.append(Note("group-undefined", f"A class is absent from {_named('group', lacking)}, {effect}."))
    if analysis.thin_folds:
        problem = f"A class is absent from {_named('fold', list(analysis.thin_folds))}"
        notes.append(Note("fold-undefined", f"{problem}, {effect}."))
    small = [name for name, size in least.items() if 0 < size < FEW_EVENTS]
    if small and analysis.predictions.sizes[present].min() >= FEW_EVENTS:
        problem = f"With fewer than {FEW_EVENTS} {analysis.unit} of a class in {_named('group', small)}"
        notes.append(Note("few-events", f"{problem}, the estimates there are unsteady."))
    return notes
