"""What a calibration finds, warns of, and says of its methods."""

import math

from rocreport.base.names import listing, plural
from rocreport.job import (
    Note,
    Sentence,
)
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.jobs.shared.figures import MOST_SCORES
from rocreport.stats.calibration import certain_rows
from rocreport.stats.measures.brier import Brier

METHODS = (
    "The calibration intercept comes from a logistic fit with the logit of the risk as offset, and the slope "
    "from one on that logit (Cox, 1958).",
    "The smooth curve is a logistic fit on a restricted cubic spline of that logit, with knots at its 5th, "
    "35th, 65th and 95th percentiles (Harrell, 2015) and a pointwise Wald band.",
    "The integrated calibration index (ICI) is its mean distance from the predicted risk, and E90 the 90th "
    "percentile of that distance (Austin and Steyerberg, 2019).",
    "The Brier score was decomposed by isotonic regression (Dimitriadis, Gneiting and Jordan, 2021).",
)


def _faults(part: Part) -> list[str]:
    """What the intervals show to be wrong with the risks."""
    (least, most), (flattest, steepest) = (
        part.found[name].interval or (1, 1) for name in ("observed_expected", "slope")
    )
    faults = {
        "too low": least > 1,
        "too high": most < 1,
        "reversed": steepest < 0,
        "too extreme": 0 <= steepest < 1,
        "too close together": flattest > 1,
    }
    return [words for words, is_shown in faults.items() if is_shown]


def _strays(part: Part) -> bool:
    return (part.found["ici"].interval or (0, 0))[0] > 0


def _finding(part: Part) -> Sentence:
    lead, faults, confidence = f"The risks of {part.label}", _faults(part), part.estimator.confidence
    if not faults and _strays(part):
        lead += " stray from the observed shares, on average by "
        return Sentence(lead, part.cell("ici"), ".", confidence=confidence)
    lead += f" are {listing(faults)}" if faults else " show no clear miscalibration"
    slope = (" and the slope ", part.cell("slope")) if part.values["slope"] is not None else ()
    ratio = ": observed over expected is ", part.cell("observed_expected")
    return Sentence(lead, *ratio, *slope, ", where 1 is ideal.", confidence=confidence)


def findings(whole: list[Part], best: Part) -> list[Sentence]:
    if len(whole) <= MOST_SCORES:
        return [_finding(each) for each in whole]
    count = sum(bool(_faults(each)) or _strays(each) for each in whole)
    signs = f"{count or 'none'} {'show' if count > 1 else 'shows'} signs of miscalibration"
    chance = ", as some may by chance among so many" if 0 < count < len(whole) else ""
    tally = f"Of {len(whole)} scores, {signs}{chance}"
    return [Sentence(f"{tally}; {best.label} has the lowest Brier score."), _finding(best)]


def notes(breakdown: Breakdown, asked: int) -> list[Note]:
    notes = []
    for part in breakdown.whole:
        cases = part.subject(Brier()).cases
        if certain := certain_rows(cases):
            text = (
                f"{part.label} is exactly 0 or 1 in {plural(certain, 'row')}, which the intercept and slope "
                "leave out."
            )
            if part.values["log_loss"] == math.inf:
                text += " One of them is wrong, so the log loss is infinite."
            notes.append(Note("certain-risks", text))
        made = len(part.values["bins"])
        if made <= asked / 2 and made < len(cases.counts.keys):
            problem = f"Tied risks leave {part.label} with {plural(made, 'bin')} of {asked:,}"
            remedy = "Read the curve rather than the bins, or set `binning: uniform`."
            notes.append(Note("bins-merged", f"{problem}, which can hide miscalibration. {remedy}"))
    lacking: dict[str, list[str]] = {}
    for part in breakdown:
        fits = {"intercept": "intercept", "slope": "slope", "ici": "curve"}
        if part.binary.curve.has_both and (nouns := [fits[n] for n in fits if part.values[n] is None]):
            lacking.setdefault(listing(nouns), []).append(part.in_prose)
    for names, labels in lacking.items():
        problem = f"The calibration {names} of {listing(labels, most=4)} cannot be estimated"
        cause = "the risks do not vary, or the classes overlap too little"
        notes.append(Note("fit-undefined", f"{problem}: {cause}."))
    return notes
