"""The areas of error under class distributions."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocreport.base.notes import Note
from rocreport.jobs.error_shading import wording
from rocreport.jobs.shared import cutoffs
from rocreport.jobs.shared.contract import Context, Job
from rocreport.jobs.shared.models import densities, sliders
from rocreport.jobs.shared.models.scene import Scene, cut_regions
from rocreport.results.explorer import Explorer
from rocreport.results.result import Result
from rocreport.results.text import CELLS
from rocreport.results.tidy import Tidy, estimates_frame, exact_records, frame
from rocreport.sources.models.model import Model
from rocreport.sources.options.cutoff import Cutoff
from rocreport.stats.cutoffs.rules import Rule
from rocreport.theory import regions


@dataclass(frozen=True)
class _Errors:
    """`where` completes the methods' sentence on the areas. `missed` is each class's part of the error."""

    scene: Scene
    where: str
    missed: dict[str, float]
    rates: dict[str, float]
    notes: list[Note] = field(default_factory=list)

    def result(
        self, model: Model, explorer: Explorer | None, values: dict[str, Any], **frames: Any
    ) -> Result:
        exact = {"error": math.fsum(self.missed.values()), **self.rates}
        records = exact_records(exact)
        records += [{"measure": "missed", "class": name, "value": mass} for name, mass in self.missed.items()]
        two_sides = model.has_sides or bool(frames)
        methods = [f"Each error is the area of a prior-weighted density {self.where}."]
        if model.space and not two_sides:
            methods.insert(0, model.ratio_sentence(*self.scene.names))
        return Result(
            exact | values | {"missed": self.missed} | self.scene.values,
            notes=self.notes,
            methods=methods,
            sources=[model.provenance(two_sides=two_sides)],
            details=(self.scene.line(explorer), model.score.label),
            tidy=Tidy(estimates_frame(records), self.scene.frames(errors=True) | frames, on_rows=False),
        )


class ErrorShading(Job):
    """The error areas, shaded and labelled with their exact sizes, for the Bayes regions or a cut-off."""

    heading = "Where the errors lie"
    drawn_by = "rocreport.jobs.error_shading.figures:draw"
    family_by = "rocreport.jobs.shared.families:decisions"
    describe = staticmethod(wording.describe)

    cutoff: Cutoff | None = None
    """A number or a rule, as for `threshold`. Without it, the Bayes regions."""

    def compute(self, context: Context) -> Result:
        model = context.model()
        if self.cutoff is not None:
            return _of_cutoff(model, self.cutoff)
        errors = _of_two_sides(model) if model.has_sides else _of_all_classes(model)
        scene, adjustable = errors.scene, model.space is None
        if len(scene.names) > 2:
            explorer = sliders.of_priors(scene, adjustable=adjustable)
        else:
            tau = scene.priors[1] / scene.priors[0]
            explorer = sliders.of_tau(scene, tau, adjustable=adjustable, sided=model.has_sides)
        return errors.result(model, explorer, {})


def _rates(tp: float, fp: float, fn: float, tn: float) -> dict[str, float]:
    return dict(zip(wording.RATES, (tp / (tp + fn), tn / (tn + fp), fp / (tn + fp), fp), strict=True))


def _sided(model: Model, scene: Scene, where: str, cells: dict[str, float] | None = None) -> _Errors:
    """The errors of a scene of two sides, the positive one first, split among the model's classes."""
    missed, positive = {}, model.sides().positive
    for name, (density, prior) in model.members().items():
        wrong = [region.winner == (name in positive) for region in scene.regions]
        missed[name] = prior * float(regions.masses([density], scene.regions)[0] @ wrong)
    return _Errors(scene, where, missed, (cells or {}) | _rates(*scene.outcomes[:, :2].T.ravel().tolist()))


def _of_two_sides(model: Model) -> _Errors:
    pair = (binary := model.binary()).curve
    scene = Scene.of_sides(binary, regions.solve(pair.sides, [pair.prevalence, 1 - pair.prevalence]))
    where = f"on the wrong side of the Bayes rule for {binary.positive} against {binary.negative}"
    return _sided(model, scene, where)


def _of_all_classes(model: Model) -> _Errors:
    names, priors = [model.names[at] for at in model.leading], [model.priors[at] for at in model.leading]
    along = model.along_score(model.leading)
    scene = Scene(model.score.title, names, along, priors, regions.solve(along, priors))
    missed, rates, notes = dict(zip(names, regions.missed(scene.outcomes).tolist(), strict=True)), {}, []
    if sides := model.known_sides():
        member = np.array([[name in side for name in names] for side in (sides.positive, sides.negative)])
        rates = _rates(*(member @ scene.outcomes[:, :-1] @ member.T).T.ravel().tolist())
        rule = f"the rule that tells all {len(names)} classes apart"
        text = f"The sensitivity and specificity are those of {rule}."
        best = "For the best rule between the positive class and the rest"
        notes.append(Note("rule-of-all-classes", text, f"{best}, add `negative: rest` to the source."))
    return _Errors(scene, "outside the regions where it is the largest", missed, rates, notes)


def _of_cutoff(model: Model, given: Cutoff) -> Result:
    binary, rule = model.binary(), cutoffs.interpret(given, model.score)
    pair, chosen = binary.curve, cutoffs.choose(binary, rule, None).cutoff
    cutoff = pair.sign * math.inf if chosen is None else chosen
    scene = Scene.of_sides(binary, cut_regions(float(pair.edge(np.array(cutoff))), pair.sign))
    where = f"on the wrong side of the cut-off {binary.spell(cutoff)}"
    where += f", chosen for {cutoffs.in_words(rule)}" if isinstance(rule, Rule) else ""
    outline = densities.outline(scene.densities, scene.domain, scene.priors)
    position = float(outline.position(np.array(cutoff), pair.sign))
    errors = _sided(model, scene, where, dict(zip(CELLS, pair.cells(cutoff), strict=True)))
    explorer = sliders.of_cutoff(scene, pair, cutoff, adjustable=model.space is None)
    cut = frame(cutoff=[chosen], rounded=[binary.rounded(chosen)], position=position)
    frames = {"distributions": outline.frame(*scene.names), "cutoffs": cut}
    return errors.result(model, explorer, {"threshold": chosen}, **frames)
