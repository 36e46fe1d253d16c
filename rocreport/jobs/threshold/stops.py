"""The threshold job's explorer. Each cut-off at which it stops carries its exact cells."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rocreport.base.numbers import fixed, number
from rocreport.charts import shapes
from rocreport.charts.explorer import Control, Explorer, ratio_stops, share_control
from rocreport.charts.shapes import Outline
from rocreport.charts.theory import densities
from rocreport.charts.theory.scene import places
from rocreport.jobs.shared import sliders
from rocreport.jobs.shared.breakdown import Part
from rocreport.jobs.threshold.analysis import Analysis, Decision
from rocreport.sources.catalog import as_model
from rocreport.sources.options.cutoff import Costs
from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Cells
from rocreport.stats.rules import Rule
from rocreport.theory.pair import Pair

_SPREAD, _MOST_ON_HULL = 400, 2000
# The rates of up to so many groups follow the slider.
MOST_GROUPS = 8

SCALINGS = ("Each class adds up to 1.", "The two classes together add up to 1.")


@dataclass(frozen=True)
class View:
    """What one score's figure and its explorer both start from."""

    decision: Decision
    found: Analysis

    @property
    def sign(self) -> int:
        return self.decision.score.sign

    @cached_property
    def pair(self) -> Pair | None:
        return None if self.decision.on_rows else as_model(self.decision.part.source).binary().curve

    @property
    def prevalence(self) -> float:
        return self.found.prevalence or self.decision.binary.curve.prevalence

    @property
    def rule_prevalence(self) -> float:
        """The one that the cut-off was chosen under."""
        return self.decision.setting.prevalence or self.decision.basis.curve.prevalence

    @property
    def is_weighted(self) -> bool:
        """Whether each class is drawn times its prevalence."""
        return self.found.scaling == "prior" if self.found.scaling else self.pair is not None

    @property
    def rule(self) -> Rule:
        """The criterion to follow. A given cut-off is held against Youden's."""
        return self.decision.rule if isinstance(self.decision.rule, Rule) else Rule("youden")

    @property
    def costs(self) -> Costs:
        return self.decision.costs or Costs()

    @property
    def groups(self) -> list[Part]:
        parts = self.found.breakdown.groups_of(self.decision.part)
        return parts if len(parts) <= MOST_GROUPS else []

    @cached_property
    def outline(self) -> Outline:
        """With each class adding up to 1."""
        if self.pair:
            edge = float(self.pair.edge(np.array(self.decision.cutoff)))
            return densities.outline(self.pair.sides, densities.visible_range(self.pair.sides, [edge]))
        return shapes.histogram(self._counts, self.decision.choice.cutoff, len(self.decision.score.levels))

    @property
    def _counts(self) -> Counts:
        return self.decision.part.table.binary(self.decision.score).curve

    @cached_property
    def cutoffs(self) -> list[float | None]:
        """The stops, ascending. Of a table, they include the best cut-off for any costs, if those are few."""
        if self.pair:
            ends = (-math.inf, math.inf, self.decision.cutoff)
            values = sliders.cutoff_stops(self.pair, self.outline.domain, _SPREAD, *ends)
            return [None if each == self.sign * math.inf else each for each in values]
        counts, chosen = self._counts, self.decision.choice.cutoff
        hull, author = counts.steps(counts.hull.scores), counts.step(chosen)
        even = counts.steps(self.outline.evenly(100))  # So that dragging through a thin tail moves too.
        steps = np.unique(
            np.r_[counts.spread(_SPREAD), even, author, hull[:: len(hull) // _MOST_ON_HULL + 1]]
        )
        return [
            chosen if step == author else counts.threshold(step) for step in steps.tolist()[:: -self.sign]
        ]

    @property
    def is_complete(self) -> bool:
        """Whether the best cut-off for any costs is among the stops."""
        return self.outline.discrete if self.pair else len(self._counts.hull.scores) < _MOST_ON_HULL

    @cached_property
    def values(self) -> Floats:
        """The stops as numbers, where calling nothing positive is the cut-off at infinity."""
        return np.array([self.sign * math.inf if each is None else each for each in self.cutoffs])

    @cached_property
    def cells(self) -> list[Cells]:
        if self.pair:
            return self.pair.cells_at(self.values)
        return [self._counts.cells(each) for each in self.cutoffs]

    def cost(self, se: Any, fpr: Any, share: float) -> Any:
        """Per case, in the units of the spec's costs."""
        return self.costs.false_negative * share * (1 - se) + self.costs.false_positive * (1 - share) * fpr


def _short(values: Any) -> Any:
    """Counts as they are, and other numbers to 12 digits. JSON holds no infinity."""
    array = np.asarray(values)
    if array.dtype.kind != "f":
        return array.tolist()
    held = array.clip(-sliders.ENDLESS, sliders.ENDLESS).ravel().tolist()
    return np.reshape([float(f"{each:.12g}") for each in held], array.shape).tolist()


def explorer(view: View) -> Explorer:
    decision, binary, values = view.decision, view.decision.binary, view.decision.values
    labels = [
        "none positive" if each is None else f"{binary.score.relation} {binary.spell(each)}"
        for each in view.cutoffs
    ]
    author = view.values.tolist().index(decision.cutoff)
    ratio = view.costs.false_negative / view.costs.false_positive
    bounds = (min(ratio, 1e-6), max(ratio, 1e9))
    controls = [
        Control("stop", "Cut-off", list(range(len(labels))), author, shown=labels[author]),
        share_control("prevalence", "Prevalence", view.prevalence),
        Control("ratio", "Cost of a miss ÷ false alarm", ratio_stops(0.01, 1000, ratio), ratio, bounds),
    ]
    if view.pair and sliders.are_normal(view.pair.sides) and not as_model(decision.part.source).space:
        names = [binary.positive, binary.negative]
        controls += sliders.normal_controls(names, view.pair.sides, view.outline.domain)
    names_of = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
    readouts = {
        "cutoff": ("Cut-off", labels[author]),
        **{field: (name, fixed(values[field])) for field, name in names_of.items()},
        "cost": (
            "Cost per case",
            number(view.cost(values["sensitivity"], 1 - values["specificity"], view.prevalence), 3),
        ),
    }
    switches = {"weighted": ("Weigh by prevalence", view.is_weighted)}
    return Explorer("cutoff", controls, readouts, {"labels": labels, **_data(view)}, switches)


def _data(view: View) -> dict[str, Any]:
    outline, rule, basis = view.outline, view.rule, view.decision.basis.curve
    return {
        "cutoffs": view.values.clip(-sliders.ENDLESS, sliders.ENDLESS).tolist(),
        "x": _short(outline.position(view.values, view.sign)),
        "cells": _short(view.cells),
        "groups": [_short([each.binary.curve.cells(at) for at in view.cutoffs]) for each in view.groups],
        "basis": _short(np.transpose(basis.rates(view.values))) if view.decision.chosen_on else None,
        "outline": {"x": _short(outline.x), "heights": _short(outline.heights)},
        "rule": {"name": rule.name, "target": float(rule.value), "prevalence": view.rule_prevalence},
        "falseAlarmCost": view.costs.false_positive,
        "isModel": view.pair is not None,
        "isWhole": np.asarray(view.cells).dtype.kind != "f",
        "isComplete": view.is_complete,
        "scalings": SCALINGS,
        "places": places(),
        "sign": view.sign,
    }
