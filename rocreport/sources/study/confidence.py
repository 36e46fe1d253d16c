"""Scores that are a model's confidence in whichever of two classes it predicted."""

import re
from collections.abc import Sequence

import numpy as np

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, quoted, words
from rocreport.base.numbers import exact
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.score import Scale
from rocreport.sources.stores.base import Store
from rocreport.sources.study.scores import MEANINGS, Score, Sides
from rocreport.stats.arrays import Floats, Mask
from rocreport.stats.counts import Counts

PREDICTED = re.compile(r"pred|hat$|guess|decision|output|\bcall(ed)?\b")
_NAME = re.compile(r".*(conf|certain).*|((max|top|pred\w*|class|model|p|prob\w*|score|softmax)( |$))+")
# For each scale, the confidence of a coin toss and the greatest one.
_RANGES = {"probability": (0.5, 1.0), "percent": (50.0, 100.0), "logit": (0.0, np.inf)}
_SLACK = 1e-6


def is_named_so(name: str) -> bool:
    """Whether a column's name suggests a confidence, as "conf" and "max_prob" do."""
    return bool(_NAME.fullmatch(words(name)))


def may_predict(name: str) -> bool:
    """Whether a name suggests predicted classes. Beside a confidence, these are often called "label"."""
    return bool(PREDICTED.search(words(name))) or words(name) in ("label", "class")


def scale_of(values: Floats) -> Scale | None:
    """The scale on which these values are never under a half, if there is one."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    scales: list[Scale] = ["probability", "percent"]
    fits = (name for name in scales if _RANGES[name][0] - _SLACK <= low < high <= _RANGES[name][1] + _SLACK)
    return next(fits, None)


def _meaning(name: str) -> str:
    """A key that spellings of one class share: TRUE, 1, and the LABEL_1 of Hugging Face's pipelines."""
    return MEANINGS.get(bare := re.sub("^label_(?=[0-9]+$)", "", key(name)), bare)


def calls(rows: Rows, column: Column, positive: Sequence[str], negative: Sequence[str]) -> Floats:
    """1 where a column predicts the positive class, 0 for the negative one, and NaN where it is empty."""
    labels = (*positive, *negative)
    if rows.distinct(column) > limits.LABELS:
        problem = f"The column {quote(column.name)} has {rows.distinct(column):,} different values"
        raise SpecError(f"{problem}. Give the column of predicted classes.", *column.at)
    predicted, sides = rows.categories(column, labels), []
    for code, name in enumerate(predicted.names):
        alike = [name] if name in labels else [label for label in labels if _meaning(label) == _meaning(name)]
        if len(side := {label in positive for label in alike}) != 1:
            problem = f"{rows.place(predicted.codes == code, column)}: {quote(name)} is none of the labels"
            remedy = "`confidence_in` needs a model of these two classes alone, spelt as the labels are."
            raise SpecError(f"{problem}, which are {quoted(labels)}. {remedy}", *column.at)
        sides.append(side.pop())
    return np.array([*sides, np.nan], float)[predicted.codes]


def as_risks(values: Floats, called: Floats, scale: Scale) -> Floats:
    middle = _RANGES[scale][0]
    rest = 2 * middle - values
    # So that 1 - 0.9 ties with 0.1.
    rest = np.where(rest > 1e-6, rest.round(13 if scale == "percent" else 15), rest) if middle else rest
    return np.where(called == 1, values, np.where(called == 0, rest, np.nan))


def _is_cut(values: Floats, called: Floats) -> bool:
    """Whether one cut-off on the values gives the predictions."""
    above, below = (values[(called == side) & ~np.isnan(values)] for side in (1, 0))
    return bool(len(above) and len(below) and above.min() >= below.max())


def could_be_one(values: Floats, called: Floats) -> bool:
    """Whether values are never under a half, whichever class was predicted.

    Many chances of survival are never under a half either, but a prediction from them flips at a cut-off.
    """
    is_cut = _is_cut(values, called) or _is_cut(-values, called)
    return bool(scale_of(values) and (called == 0).any() and (called == 1).any() and not is_cut)


def looks_like_confidence(values: Floats, called: Floats, outcomes: Floats) -> bool:
    """Whether the values could be confidences, and have a higher AUC when read that way."""
    used = ~np.isnan(values + called + outcomes)
    values, called, positive = values[used], called[used], outcomes[used] == 1
    if not (scale := scale_of(values)) or not could_be_one(values, called):
        return False
    plain, turned = (Counts.of(scores, positive) for scores in (values, as_risks(values, called, scale)))
    return plain.has_both and turned.area() > plain.area()


def risks(
    rows: Rows, score: Score, values: Floats, names: Sequence[str], sides: Sides, store: Store
) -> Floats:
    """A score with `confidence_in` as the risk of the positive class, in its own units.

    `names` are all the labels of the rows, and `sides` splits them.
    """
    predicted = score.predicted
    assert predicted
    if len(set(map(_meaning, names))) > 2:
        problem = "a confidence gives a risk only if there are two classes"
        remedy = (
            "Give the probability of the positive class as the score, or use the kind `multiclass` with "
            "`predicted`. List a label that only means unknown under `missing`."
        )
        raise SpecError(f"The labels are {quoted(names)}, but {problem}. {remedy}", *predicted.at)
    # A source that another one is fitted on need not have declared this score.
    having = rows if predicted.frame_name in rows.frame else store.rows([predicted])
    called = calls(having, predicted, sides.positive, sides.negative)
    (middle, top), turned = _RANGES[score.scale], as_risks(values, called, score.scale)

    def holding(wrong: Mask) -> str:
        return f"{rows.place(wrong, score.column)} holds {exact(values[wrong][0])}"

    if (wrong := (values > top + _SLACK) | (values < 2 * middle - top)).any():
        remedy = "Correct it, or give the score `scale: percent` or `scale: logit`."
        problem = f"{holding(wrong)}, but a confidence lies from 0 to {top:g}"
        raise SpecError(f"{problem}. {remedy}", *score.at)
    # Confidences under a half are valid only if the model predicts at another cut-off than a half.
    wrong = (values < middle - _SLACK) & ~np.isnan(called)
    if wrong.any() and (_is_cut(values, called) or not _is_cut(turned, called)):
        problem = f"{holding(wrong)}, but the likelier of two classes has a confidence of at least {middle:g}"
        remedy = (
            "If this is the probability of the positive class already, remove `confidence_in`. If the model "
            "has more classes, give that probability instead."
        )
        raise SpecError(f"{problem}. {remedy}", *predicted.at)
    return turned
