"""The cut-offs at which the explorer stops. Each carries its exact cells."""

from dataclasses import dataclass

import numpy as np

from rocreport.base.numbers import fixed, number
from rocreport.charts.explorer import Control, Explorer, ratio_stops, round_stops, share_control
from rocreport.charts.shapes import Outline
from rocreport.jobs.threshold.analysis import Analysis, Decision
from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.models.pair import Pair

_SPREAD, _MOST_ON_HULL = 400, 2000


@dataclass(frozen=True)
class Stops:
    """In ascending order. `complete` says that the best cut-off for any costs is among them."""

    cutoffs: list[float | None]
    cells: list[tuple[float, float, float, float]]
    author: int
    complete: bool


def _of_counts(counts: Counts, chosen: float | None, outline: Outline) -> Stops:
    hull = counts.steps(counts.hull.scores)
    even = counts.steps(outline.evenly(100))  # So that dragging through a thin tail moves too.
    author = counts.step(chosen)
    steps = np.unique(
        np.r_[counts.spread(_SPREAD), even, author, hull[:: len(hull) // _MOST_ON_HULL + 1]]
    ).tolist()[:: -counts.sign]
    cutoffs = [chosen if step == author else counts.threshold(step) for step in steps]
    return Stops(
        cutoffs, [counts.cells(each) for each in cutoffs], steps.index(author), len(hull) < _MOST_ON_HULL
    )


def stops(decision: Decision, outline: Outline) -> Stops:
    curve = decision.binary.curve
    if isinstance(curve, Counts):
        return _of_counts(curve, decision.choice.cutoff, outline)
    assert isinstance(curve, Pair)
    values = round_stops(*outline.domain, _SPREAD, -np.inf, np.inf, decision.cutoff)
    cutoffs = [None if each == curve.sign * np.inf else each for each in values]
    return Stops(cutoffs, curve.cells_at(np.array(values)), values.index(decision.cutoff), complete=False)


def positions(cutoffs: list[float | None], outline: Outline, sign: int) -> Floats:
    return outline.position(np.array([sign * np.inf if each is None else each for each in cutoffs]), sign)


def explorer(decision: Decision, found: Analysis, outline: Outline) -> Explorer:
    at, binary, values = stops(decision, outline), decision.binary, decision.values
    labels = [
        "none positive" if each is None else f"{binary.score.relation} {binary.spell(each)}"
        for each in at.cutoffs
    ]
    prevalence = found.prevalence or binary.curve.prevalence
    ratio = decision.costs.false_negative / decision.costs.false_positive if decision.costs else 1.0
    controls = [
        Control("stop", "Cut-off", list(range(len(labels))), at.author, shown=labels[at.author]),
        share_control("prevalence", "Prevalence", prevalence),
        Control(
            "ratio",
            "Cost of a miss ÷ false alarm",
            ratio_stops(0.01, 1000, ratio),
            ratio,
            (min(ratio, 1e-6), max(ratio, 1e9)),
        ),
    ]
    cost = ratio * prevalence * (1 - values["sensitivity"]) + (1 - prevalence) * (1 - values["specificity"])
    names = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
    readouts = {
        "cutoff": ("Cut-off", labels[at.author]),
        **{field: (name, fixed(values[field])) for field, name in names.items()},
        "cost": ("Cost per case", number(cost, 3)),
    }
    data = {
        "labels": labels,
        "x": [float(f"{each:.12g}") for each in positions(at.cutoffs, outline, binary.score.sign)],
        "cells": at.cells
        if decision.on_rows
        else [[float(f"{cell:.12g}") for cell in each] for each in at.cells],
        "digits": 4,
        "counts": decision.on_rows,
        "complete": at.complete,
        "sign": binary.score.sign,
    }
    return Explorer("cutoff", controls, readouts, data)
