"""The ROC job on models: the best detector, d′, other models beside the source, and sliders for normals."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.notes import Note
from rocreport.base.numbers import fixed
from rocreport.jobs.shared.breakdown import ScorePart
from rocreport.jobs.shared.contract import Context
from rocreport.jobs.shared.models import sliders
from rocreport.jobs.shared.models.scene import Scene, cut_regions
from rocreport.results.theory import NumberLine
from rocreport.results.tidy import frame
from rocreport.sources.catalog import as_model
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.scores import Score
from rocreport.stats.cutoffs.rules import Rule
from rocreport.stats.intervals.estimator import Measured
from rocreport.theory.pair import Pair
from rocreport.theory.ranked import Ranked

Detector = Literal["cutoff", "likelihood_ratio"]

# A better detector is pointed out if it adds this much to the AUC.
_WORTH_A_NOTE = 5e-5


def _pair(part: ScorePart) -> Binary[Pair]:
    return as_model(part.source, "detector").binary()


def beside(names: Sequence[str], first: ScorePart, context: Context) -> list[ScorePart]:
    """A part for each of the other models."""
    parts: list[ScorePart] = []
    for at, name in enumerate(names):
        if isinstance(source := context.source(name, "models"), Dataset):
            option = f"`sources: [{first.source.name}, {name}]`"
            remedy = f"To draw tables together, write {option} in place of `source`."
            raise SpecError(f"The source {quote(name)} is a table, and no model. {remedy}", "models", at)
        if any(name == part.source.name for part in (first, *parts)):
            raise SpecError(
                f"The source {quote(name)} is already on this plot. Remove it here.", "models", at
            )
        parts.append(ScorePart(source, context.estimator, None, source.binary()))
    return parts


def detecting(part: ScorePart, detector: Detector) -> ScorePart:
    """The part as scored by a detector, with its d′. A multivariate model's score is already its ratio."""
    if detector == "cutoff" and part.binary.cases:
        return part
    binary = _pair(part)
    part.values["d_prime"] = binary.curve.d_prime
    part.record("d_prime", Measured(binary.curve.d_prime))
    if detector == "cutoff" or as_model(part.source).space:
        return part
    score = Score(part.score.name, "Log likelihood ratio")
    return replace(part, binary=Binary(score, Ranked.of(binary.curve), binary.positive, binary.negative))


def warnings(parts: Sequence[ScorePart], detector: Detector) -> list[Note]:
    """A note for each model on which the likelihood ratio beats a single cut-off in either direction."""
    notes = []
    for part in parts:
        if part.binary.cases or detector != "cutoff" or as_model(part.source).space:
            continue
        area, best = part.values["auc"], Ranked.of(_pair(part).curve).area()
        if (gain := best - max(area, 1 - area)) > _WORTH_A_NOTE:
            whose = f" of {part.source.name}" if parts[1:] else ""
            by_cutoff, by_ratio = (fixed(auc, 3 if gain > 0.002 else 5) for auc in (area, best))
            problem = f"The likelihood ratio{whose} rises and falls along {part.score.title}"
            better = f"ranking by that ratio reaches an AUC of {by_ratio}, against {by_cutoff}"
            message = f"{problem}, so one cut-off is not the best: {better}."
            notes.append(Note("ratio-not-monotone", message, "Add `detector: likelihood_ratio`."))
    return notes


def methods(parts: Sequence[ScorePart], detector: Detector) -> list[str]:
    sentences = []
    if detector == "likelihood_ratio":
        sentences.append(
            "Values were ranked by likelihood ratio, which is the best detector (Neyman and Pearson, 1933)."
        )
    if any(part.values.get("d_prime") is not None for part in parts):
        sentences.append("d′ is the distance between the means, over the root mean square of the two SDs.")
    return sentences


def is_adjustable(part: ScorePart) -> bool:
    """Whether the part is a cut-off on two normals, whose parameters a reader can move."""
    if part.binary.cases or as_model(part.source).space:
        return False
    return sliders.are_normal(_pair(part).curve.sides)


def at_youden(part: ScorePart) -> tuple[NumberLine, dict[str, pl.DataFrame]]:
    """The two normals with a cut-off that a reader can move, and that cut-off's point on the curve."""
    pair = (binary := _pair(part)).curve
    cutoff = pair.choose(Rule("youden")).cutoff
    if cutoff is None or math.isinf(cutoff):
        cutoff = pair.negative.tail_point(0.5, 1)
    cutoff = binary.rounded(cutoff) or 0.0
    scene = Scene.of_sides(binary, cut_regions(cutoff, pair.sign), weighted=False)
    se, fpr = pair.rates(np.array([cutoff]))
    point = frame(cutoff=cutoff, false_positive_rate=fpr, sensitivity=se)
    return scene.line(sliders.of_roc(scene, pair, cutoff)), scene.frames(errors=True) | {"point": point}
