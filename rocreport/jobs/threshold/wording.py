"""The threshold job's findings, warnings and methods."""

import math

from rocreport.base.names import in_prose, listing, plural
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, level, percent
from rocreport.jobs.shared import cutoffs
from rocreport.jobs.shared.figures import MOST_SCORES
from rocreport.jobs.threshold.analysis import Analysis, Decision
from rocreport.results.result import Estimate, Headline, Sentence


def warnings(found: Analysis) -> list[Note]:
    return [note for each in found.decisions for note in _warnings(each)]


def _warnings(each: Decision) -> list[Note]:
    notes, title = [], each.score.title
    if each.choice.tied:
        tied = listing(
            (each.basis.spell(at) if math.isfinite(at) else "none positive" for at in each.choice.tied),
            most=6,
        )
        text = f"Several cut-offs of {title} are equally good: {tied}. The most specific is used."
        notes.append(Note("tied-optimum", text))
    if each.choice.cutoff is None:
        text = f"Under this rule, no cut-off of {title} does better than calling nothing positive."
        notes.append(Note("nothing-positive", text))
    if each.spread and each.spread.unreachable:
        problem = (
            f"In {percent(each.spread.unreachable)} of resamples no cut-off of {title} reached the target"
        )
        notes.append(
            Note("target-unsteady", f"{problem}; what is said of its steadiness rests on the others.")
        )
    if each.spread and each.spread.interval is None:
        text = f"The cut-off of {title} has no interval, because a class has too few rows to resample."
        notes.append(Note("interval-undefined", text))
    return notes


def headlines(found: Analysis) -> list[Headline]:
    first = found.decisions[0]
    made = [first.part.headline(name, of=first.in_words) for name in ("sensitivity", "specificity")]
    where = f"at prevalence {exact(100 * found.prevalence)}%" if found.prevalence else first.in_words
    return [*made, first.part.headline("ppv", "PPV", where)]


def findings(found: Analysis) -> list[Sentence]:
    told = found.decisions[:MOST_SCORES]
    pieces = [_rates(each) for each in told]
    if rest := len(found.decisions) - len(told):
        pieces.append([f"The tables give the cut-offs of {plural(rest, 'more score')}."])
    for each in told:
        pieces += [_predictive(each, found), _worst_case(each), _choice(each)]
    return [Sentence(*each, confidence=found.breakdown.confidence) for each in pieces if each]


def _rates(each: Decision) -> list[str | Estimate]:
    v, binary = each.values, each.binary
    if not each.on_rows:
        flagged = f"falsely flags {percent(1 - v['specificity'])} of {in_prose(binary.negative)}"
        return [
            f"{each.in_words} finds {percent(v['sensitivity'])} of {in_prose(binary.positive)} and {flagged}."
        ]
    lead = f"{each.in_words} has a"
    if isinstance(v["tp"], int):
        flagged = f"falsely flags {v['fp']:,} of {v['fp'] + v['tn']:,}"
        lead = f"{each.in_words} finds {v['tp']:,} of {v['tp'] + v['fn']:,} and {flagged}: a"
    return [
        f"{lead} sensitivity of ",
        each.part.cell("sensitivity"),
        " and a specificity of ",
        each.part.cell("specificity"),
        ".",
    ]


def _predictive(each: Decision, found: Analysis) -> list[str | Estimate]:
    if each.values["ppv"] is None or (found.decisions[1:] and not found.prevalence):
        return []
    prevalence = (
        f"{exact(100 * found.prevalence)}%" if found.prevalence else percent(each.binary.curve.prevalence)
    )
    lead = (
        f"At a prevalence of {prevalence}, the chance that a case flagged "
        f"by {each.score.title} is truly positive is "
    )
    return [lead, each.part.cell("ppv"), "."]


def _worst_case(each: Decision) -> list[str | Estimate]:
    if not each.values.get("n_indeterminate"):
        return []
    worst, count = each.values["worst_case"], plural(each.values["n_indeterminate"], "indeterminate result")
    se, sp = (Estimate(worst[name], worst[f"{name}_ci"]) for name in ("sensitivity", "specificity"))
    return [
        f"Counting {count} of {each.score.title} as errors leaves a sensitivity of ",
        se,
        " and a specificity of ",
        sp,
        ".",
    ]


def _choice(each: Decision) -> list[str | Estimate]:
    subject = f"The cut-off of {each.score.title} was chosen"
    if each.chosen_on:
        return [f"{subject} on {each.chosen_on}."]
    if each.spread is None:
        return []
    if each.spread.sensitivity is None:
        return [f"{subject} on these same rows, so it may do worse on new cases."]
    se, sp = Estimate(each.spread.sensitivity), Estimate(each.spread.specificity)
    return [
        f"{subject} on these same rows; on rows kept out of the choice, sensitivity averages ",
        se,
        " and specificity ",
        sp,
        ".",
    ]


def methods(found: Analysis) -> list[str]:
    breakdown = found.breakdown
    other = next((each.chosen_on for each in found.decisions if each.chosen_on), None)
    told = cutoffs.sentences([each.setting for each in found.decisions], other)
    if (chosen := next((each for each in found.decisions if each.spread), None)) and chosen.basis.cases:
        resampling = chosen.part.estimator.resampler.in_words(chosen.basis.cases, within_classes=True)
        told.append(
            f"The cut-off's {level(breakdown.confidence)} percentile interval "
            f"comes from choosing it again in {resampling}."
        )
        if not other:
            told.append(
                "Each choice was tried on the rows that its resample left out (Thiele and Hirschfeld, 2021)."
            )
        told.append("All other intervals hold the cut-off fixed.")
    if found.prevalence:
        told.append(
            f"Whatever depends on prevalence was computed for {exact(found.prevalence)} by Bayes' rule."
        )
    if breakdown.groups:
        told.append(f"The same cut-off was applied to every group of {breakdown.by}.")
    return [*told, *found.comparisons.methods()]
