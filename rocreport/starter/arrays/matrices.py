"""Scores with a column for each class, as from `predict_proba`, and which class each column is."""

import re
from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.errors import RocreportError
from rocreport.base.names import key, plural, quote, quoted, suggest
from rocreport.base.options import as_text
from rocreport.sources.read import arrays
from rocreport.stats.multiclass.predictions import Outputs

_NAME = "Name each column's class, in order, as in `classes=model.classes_`."


def probabilities(values: Any, scale: str) -> np.ndarray[Any, Any] | None:
    """The values as a matrix of probabilities, or None if they are a single column."""
    if isinstance(values, list | tuple):
        if not values or not np.ndim(values[0]):
            return None
    elif len(getattr(values, "shape", ())) != 2:
        return None
    matrix = arrays.to_numpy(values, "`scores`")
    if matrix.ndim != 2 or matrix.shape[1] == 1:
        return None
    if matrix.dtype.kind in "iuf" and scale == "logit":
        raised = np.exp(matrix - matrix.max(axis=1, keepdims=True), dtype=np.float64)
        matrix = raised / raised.sum(axis=1, keepdims=True)
    elif matrix.dtype.kind in "iuf" and scale == "percent":
        matrix = matrix / 100
    if not sum_to_one(matrix):
        problem = f"`scores` has {matrix.shape[1]:,} columns, whose rows are not probabilities that sum to 1"
        remedy = 'For logits, add `scale="logit"`. For several models, give a mapping of names to arrays.'
        raise RocreportError(f"{problem}. {remedy}")
    return matrix


def sum_to_one(matrix: np.ndarray[Any, Any]) -> bool:
    """Whether every row sums to 1, as `multiclass` judges that. A row with a missing value passes."""
    if matrix.dtype.kind not in "iuf":
        return False
    first, *others = matrix.T
    # Summed in float16, many small probabilities would be lost.
    return not Outputs([first.astype(np.float64), *others]).off_one.any()


def are_named(columns: Sequence[str]) -> bool:
    """Whether a frame's columns have other names than those that pandas and Polars give an array's."""
    return any(name not in (str(at), f"column_{at}") for at, name in enumerate(columns))


def stems(names: Sequence[str]) -> list[str]:
    """The names without their common first and last words: "p_cat" and "p_cow" give "cat" and "cow"."""
    start, end = (commonprefix([name[::way] for name in names]) for way in (1, -1))  # noqa: RUF071
    if not all(name[len(start.rstrip("0123456789")) :].isdigit() for name in names):
        start = re.sub(r"[^\W_]+$", "", start)
    start, end = start.rstrip("0123456789"), re.sub(r"[^\W_]+$", "", end)
    stripped = [name[len(start) : len(name) - len(end)] for name in names]
    return stripped if all(stripped) else list(names)


def named_classes(columns: Sequence[str], labels: pl.Series) -> list[str] | None:
    """The classes that a frame's columns are named for, if every label is among them."""
    known = set(map(key, classes_in(labels, len(columns))))
    spellings = (list(columns), stems(columns)) if known and are_named(columns) else ()
    return next((names for names in spellings if known <= set(map(key, names))), None)


def stated_classes(classes: Any, width: int, what: str) -> list[str]:
    """The argument `classes` as text. It must name each of the `width` columns once."""
    order = [str(as_text(label)) for label in arrays.to_numpy(classes, "`classes`").tolist()]
    if len(set(order)) != width or len(order) != width:
        raise RocreportError(
            f"{what} has {width:,} columns, but `classes` names {len(set(order)):,}. {_NAME}"
        )
    return order


def classes_in(labels: pl.Series, most: int) -> list[str]:
    """The distinct labels in scikit-learn's order, or none if there are more than `most`."""
    distinct = labels.drop_nulls().unique()
    if len(distinct) > most:
        return []
    if not (distinct.dtype.is_numeric() or distinct.dtype == pl.Boolean):
        distinct = distinct.cast(pl.String)
    return [str(as_text(label)) for label in distinct.sort()]


def column_classes(values: Any, width: int, labels: pl.Series, classes: Any) -> list[str]:
    """The class of each column: by a frame's own names, by `classes`, or else as in scikit-learn."""
    columns = list(arrays.columns_of(values)) if arrays.is_frame(values) else []
    if len(columns) == width and (named := named_classes(columns, labels)):
        return named
    if classes is not None:
        return stated_classes(classes, width, "`scores`")
    if len(order := classes_in(labels, width)) != width:
        stated = f"`y` has {plural(labels.drop_nulls().n_unique(), 'class', 'classes')}"
        raise RocreportError(f"`scores` has {width:,} columns, but {stated}. {_NAME}")
    if are_named(columns):
        problem = f"`scores` has the columns {quoted(columns, most=6)}, but `y` has {quoted(order, most=6)}"
        raise RocreportError(f"{problem}. {_NAME}")
    return order


def positives(source: Mapping[str, Any]) -> list[str]:
    return [str(as_text(label)) for label in np.atleast_1d(source["positive"]).tolist()]


def positive_columns(order: Sequence[str], source: dict[str, Any]) -> list[int]:
    """The indices of the positive classes. With more than two classes, `negative` defaults to `rest`."""
    keys = list(map(key, order))
    if "positive" not in source:
        if set(keys) not in ({"0", "1"}, {"-1", "1"}, {"false", "true"}):
            raise RocreportError(f"Say which class to detect: give `positive=` with {quoted(order, 'or')}.")
        return [keys.index("1" if "1" in keys else "true")]
    wanted = positives(source)
    if unknown := [label for label in wanted if key(label) not in keys]:
        problem = f"`scores` has no column for the class {quote(unknown[0])}"
        raise RocreportError(f"{problem}. {suggest(unknown[0], order, 'classes')}")
    if len(order) > 2:
        source.setdefault("negative", "rest")
    return [keys.index(key(label)) for label in wanted]


def risk(probabilities: np.ndarray[Any, Any], positive: list[int]) -> Any:
    """Each row's probability of being in any positive class."""
    summed = probabilities[:, positive].sum(axis=1)
    return np.minimum(summed, 1) if positive[1:] else summed  # A sum may pass 1 by its rounding.


def log_odds(logits: np.ndarray[Any, Any], positive: list[int]) -> Any:
    """Each row's log odds of the positive classes against the others."""
    sides = logits[:, positive], np.delete(logits, positive, axis=1)
    with np.errstate(invalid="ignore"):  # A missing logit gives a missing score.
        return np.logaddexp.reduce(sides[0], axis=1) - np.logaddexp.reduce(sides[1], axis=1)
