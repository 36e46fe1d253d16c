"""The areas of error under class distributions."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from rocreport.base.names import in_prose, listing
from rocreport.base.numbers import fixed, percent
from rocreport.charts import mirror
from rocreport.charts.explorer import Explorer
from rocreport.charts.plot import Axis
from rocreport.charts.theme import Spec
from rocreport.charts.theory import densities
from rocreport.charts.theory import scene_layers as layers
from rocreport.charts.theory.scene import Scene, places
from rocreport.job import Context, Figure, Headline, Job, Note, Palette, Result, Sentence, Table
from rocreport.jobs.shared import cutoffs, decisions, sliders
from rocreport.jobs.shared.decisions import probability
from rocreport.results.result import Cell
from rocreport.sources.models.model import Model
from rocreport.sources.options.cutoff import Cutoff
from rocreport.sources.study.binary import Binary
from rocreport.stats.rules import Rule
from rocreport.theory import regions
from rocreport.theory.pair import Pair

_RATES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "false_positive_rate": "False-positive rate: P(FA) without the prior",
    "joint_false_alarm": "Joint P(FA): with the prior",
}


@dataclass(frozen=True)
class _Errors:
    """`where` says where an error lies. Only a cut-off has a `binary`."""

    model: Model
    scene: Scene
    values: dict[str, Any]
    where: str
    notes: list[Note] = field(default_factory=list)
    binary: Binary[Pair] | None = None
    cutoff: float = math.nan


class ErrorShading(Job):
    """The error areas, shaded and labelled with their exact sizes, for the Bayes regions or a cut-off."""

    heading: ClassVar[str] = "Where the errors lie"

    cutoff: Cutoff | None = None
    """A number or a rule, as for `threshold`. Without it, the Bayes regions."""

    def compute(self, context: Context) -> Result:
        model = context.model()
        if self.cutoff is not None:
            found = _of_cutoff(model, self.cutoff)
        else:
            found = _of_two_sides(model) if model.has_sides else _of_all_classes(model)
        missed = found.values["missed"]
        error = math.fsum(missed.values())
        rule = found.binary.rule(found.values["threshold"]) if found.binary else "The Bayes rule"
        names = sorted(missed, key=missed.get, reverse=True) if len(missed) > 5 else missed
        parts = listing((f"{fixed(missed[name], places())} from {in_prose(name)}" for name in names), most=5)
        findings = [
            f"{rule} is wrong {percent(error)} of the time: {parts}.",
            *decisions.far_boundaries(found.scene),
        ]
        methods = [f"Each error is the area of a prior-weighted density {found.where}."]
        if model.space and not model.split:
            methods.insert(0, model.ratio_sentence(*found.scene.names))
        return Result(
            {"error": error, **found.values, **decisions.region_values(found.scene)},
            [_table(found, error)],
            found.notes,
            [Sentence(each) for each in findings],
            methods,
            found,
            [Headline("Error", probability(error), rule)],
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        found: _Errors = result.details
        scene, binary, adjustable = found.scene, found.binary, found.model.space is None
        charts = {"errors": _errors_chart(found, str(result.findings[0]), palette)}
        shaded = "The height of the solid bars" if scene.has_bars else "A shaded area"
        caption = [
            f"{shaded} is the probability that a case is of that colour's class and yet is called another.",
            "Together they are the error.",
        ]
        explorer: Explorer | None
        if binary:
            charts["outcomes"] = _outcomes_chart(found, binary, palette)
            caption += [
                f"Below, {in_prose(binary.negative)} is flipped to show all four outcomes, which sum to 1.",
                "The false positives are the joint P(FA). Over their prior, they give their rate.",
            ]
            explorer = sliders.of_cutoff(scene, binary.curve, found.cutoff, adjustable=adjustable)
        elif len(scene.names) == 2:
            tau = scene.priors[1] / scene.priors[0]
            explorer = sliders.of_tau(scene, tau, adjustable=adjustable, sided=found.model.has_sides)
        else:
            explorer = sliders.of_priors(scene, adjustable=adjustable)
        title = f"The errors of {'a cut-off' if binary else 'the Bayes rule'}"
        return [Figure(title, " ".join(caption + decisions.left_out(scene)), charts, explorer)]


def _rates(tp: float, fp: float, fn: float, tn: float) -> dict[str, Any]:
    return dict(zip(_RATES, (tp / (tp + fn), tn / (tn + fp), fp / (tn + fp), fp), strict=True))


def _sided_values(model: Model, scene: Scene) -> dict[str, Any]:
    """Of a scene with the positive side first: the rates, and each class's part of the error."""
    missed, positive = {}, model.sides().positive
    for name, (density, prior) in model.members().items():
        wrong = [each.winner == (name in positive) for each in scene.regions]
        missed[name] = prior * float(regions.masses([density], scene.regions)[0] @ wrong)
    return {"missed": missed, **_rates(*scene.outcomes[:, :2].T.ravel().tolist())}


def _of_two_sides(model: Model) -> _Errors:
    binary = model.binary()
    pair = binary.curve
    scene = Scene.of_sides(binary, regions.solve(pair.sides, [pair.prevalence, 1 - pair.prevalence]))
    where = f"on the wrong side of the Bayes rule for {binary.positive} against {binary.negative}"
    return _Errors(model, scene, _sided_values(model, scene), where)


def _of_all_classes(model: Model) -> _Errors:
    order = model.leading
    names, priors, along = (
        [model.names[at] for at in order],
        [model.priors[at] for at in order],
        model.along_score(order),
    )
    scene = Scene(model.score.title, names, along, priors, regions.solve(along, priors))
    values = {"missed": dict(zip(names, regions.missed(scene.outcomes).tolist(), strict=True))}
    notes = []
    if sides := model.known_sides():
        member = np.array([[name in side for name in names] for side in (sides.positive, sides.negative)])
        values |= _rates(*(member @ scene.outcomes[:, :-1] @ member.T).T.ravel().tolist())
        problem = (
            f"The sensitivity and specificity are those of the rule that tells all {len(names)} classes apart"
        )
        remedy = (
            "For the best rule between the positive class and the rest, add `negative: rest` to the source."
        )
        notes.append(Note("rule-of-all-classes", f"{problem}. {remedy}"))
    return _Errors(model, scene, values, "outside the regions where it is the largest", notes)


def _of_cutoff(model: Model, given: Cutoff) -> _Errors:
    binary, rule = model.binary(), cutoffs.interpret(given, model.score)
    pair, chosen = binary.curve, cutoffs.choose(binary, rule, None).cutoff
    cutoff = pair.sign * math.inf if chosen is None else chosen
    scene = Scene.of_sides(binary, decisions.cut_regions(float(pair.edge(np.array(cutoff))), pair.sign))
    cells = dict(zip(mirror.CELLS, pair.cells(cutoff), strict=True))
    where = f"on the wrong side of the cut-off {binary.spell(cutoff)}"
    if isinstance(rule, Rule):
        where += f", chosen for {cutoffs.in_words(rule)}"
    return _Errors(
        model, scene, {"threshold": chosen, **cells, **_sided_values(model, scene)}, where, [], binary, cutoff
    )


def _table(found: _Errors, error: float) -> Table:
    values = found.values
    if found.binary:
        sizes = {name: values[cell] for cell, name in mirror.CELLS.items()}
    else:
        sizes = {f"{name} called wrongly": mass for name, mass in values["missed"].items()}
    sizes |= {"Total error": error} | {
        title: values[name] for name, title in _RATES.items() if name in values
    }
    rows: list[list[Cell]] = [[name, probability(size)] for name, size in sizes.items()]
    return Table("errors", "Sizes of the areas", ["Quantity", "Probability"], rows)


def _errors_chart(found: _Errors, finding: str, palette: Palette) -> Spec:
    scene, told = found.scene, f"Prior-weighted densities with the errors shaded. {finding}"
    plot = layers.start(scene, "Error areas", told, Axis(scene.height_title, grid=False), palette, 250)
    layers.draw_densities(plot, scene, palette, errors=True)
    if found.binary:
        plot.params["cut"] = float(np.clip(found.cutoff, *scene.domain))  # A chart with this can be dragged.
    return plot.chart()


def _outcomes_chart(found: _Errors, binary: Binary[Pair], palette: Palette) -> Spec:
    scene = found.scene
    outline = densities.outline(scene.densities, scene.domain, scene.priors)
    cells = [fixed(found.values[cell], places()) for cell in mirror.CELLS]
    cut = float(outline.position(np.array(found.cutoff), binary.score.sign))
    return mirror.split("All four outcomes", binary, outline, scene.height_title, cut, cells, palette)
