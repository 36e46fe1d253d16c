"""The ROC job on models: the best detector, d′, other models beside the source, and sliders for normals."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from rocreport.base.names import in_prose, quote
from rocreport.base.numbers import fixed
from rocreport.charts import curves
from rocreport.charts.palette import Palette, Style
from rocreport.charts.plot import Axis, rows
from rocreport.charts.theme import PANEL
from rocreport.charts.theory import scene_layers as layers
from rocreport.charts.theory.scene import Scene
from rocreport.job import Context, Figure, Note, SpecError
from rocreport.jobs.shared import decisions, sliders
from rocreport.jobs.shared.breakdown import Part
from rocreport.sources.catalog import as_model
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.scores import Score
from rocreport.stats.rules import Rule
from rocreport.theory.pair import Pair
from rocreport.theory.ranked import Ranked

Detector = Literal["cutoff", "likelihood_ratio"]

# A better detector is pointed out if it adds this much to the AUC.
_WORTH_A_NOTE = 5e-5


def _pair(part: Part) -> Binary[Pair]:
    return as_model(part.source, "detector").binary()


def beside(names: Sequence[str], own: Part, context: Context) -> list[Part]:
    """A part for each of the other models."""
    parts: list[Part] = []
    for at, name in enumerate(names):
        model = as_model(context.source(name, "models"), "models")
        if any(name == each.source.name for each in (own, *parts)):
            raise SpecError(
                f"The source {quote(name)} is already on this plot. Remove it here.", "models", at
            )
        parts.append(Part(model, model.binary(), context.estimator))
    return parts


def detecting(part: Part, detector: Detector) -> Part:
    """The part under a detector, with its d′. The score of multivariate classes is their ratio already."""
    if detector == "cutoff" and part.binary.cases:
        return part
    binary = _pair(part)
    part.values["d_prime"] = binary.curve.d_prime
    if detector == "cutoff" or as_model(part.source).space:
        return part
    score = Score(part.score.name, "Log likelihood ratio")
    return replace(part, binary=Binary(score, Ranked.of(binary.curve), binary.positive, binary.negative))


def warnings(parts: Sequence[Part], detector: Detector) -> list[Note]:
    """Where no one cut-off, in either direction, is the best detector."""
    notes = []
    for part in parts:
        if part.binary.cases or detector != "cutoff" or as_model(part.source).space:
            continue
        area, best = part.values["auc"], Ranked.of(_pair(part).curve).area()
        if (gain := best - max(area, 1 - area)) > _WORTH_A_NOTE:
            whose = f" of {part.source.name}" if parts[1:] else ""
            own, better = (fixed(each, 3 if gain > 0.002 else 5) for each in (area, best))
            problem = f"The likelihood ratio{whose} rises and falls along {part.score.title}"
            better = f"`detector: likelihood_ratio` reaches an AUC of {better}, against {own}"
            notes.append(Note("ratio-not-monotone", f"{problem}, so one cut-off is not the best: {better}."))
    return notes


def methods(parts: Sequence[Part], detector: Detector) -> list[str]:
    told = []
    if detector == "likelihood_ratio":
        told.append(
            "Values were ranked by likelihood ratio, which is the best detector (Neyman and Pearson, 1933)."
        )
    if any(each.values.get("d_prime") is not None for each in parts):
        told.append("d′ is the distance between the means, over the root mean square of the two SDs.")
    return told


def is_adjustable(part: Part) -> bool:
    """Whether the part is a cut-off on two normals, whose parameters a reader can move."""
    if part.binary.cases or as_model(part.source).space:
        return False
    return sliders.are_normal(_pair(part).curve.sides)


def explorable(part: Part, title: str, palette: Palette) -> Figure:
    """The curve beside its two normals, with a cut-off that starts at Youden's."""
    binary = _pair(part)
    pair = binary.curve
    cutoff = pair.choose(Rule("youden")).cutoff
    if cutoff is None or math.isinf(cutoff):
        cutoff = pair.negative.tail_point(0.5, 1)
    cutoff = pair.shortened(cutoff)
    scene = Scene.of_sides(binary, decisions.cut_regions(cutoff, pair.sign), weighted=False)
    se, fpr = map(float, pair.rates(np.array(cutoff)))
    area = f"AUC {fixed(part.values['auc'])}"

    curve = curves.roc_plot(title, f"{title}. The ROC curve, with an {area}.")
    k = curve.series(Style(palette.of_score(part.score.name).color))
    curve.lines(curve.data("roc", curves.roc_line(k, pair)), dashes=False)
    point = curve.data("point", rows(k=k, x=fpr, y=se, t0=fixed(se), t1=fixed(1 - fpr), text=area))
    curve.dots(point, ["Sensitivity", "Specificity"], size=90)
    curve.add(
        "text", point, {"text": "text"}, x={"expr": "width - 8"}, y={"expr": "height - 14"}, align="right"
    )

    told = f"The two densities, with the errors of {binary.rule(cutoff)} shaded."
    bells = layers.start(
        scene, "The two classes", told, Axis("Density", grid=False), palette, PANEL - 45, PANEL + 60
    )
    layers.draw_densities(bells, scene, palette, errors=True)
    bells.params["cut"] = cutoff
    caption = (
        "Each point of the curve is one cut-off, and the dot is the one drawn beside it. "
        f"The shaded share of {in_prose(binary.negative)} is the dot's false-positive rate; "
        f"that of {in_prose(binary.positive)} is what its sensitivity lacks. The diagonal is chance."
    )
    charts = {"curves": curve.chart(), "densities": bells.chart()}
    return Figure("ROC curve", caption, charts, sliders.of_roc(scene, pair, cutoff))
