"""Truth with a 0/1 column for each label or class, and the scores' columns that belong to those."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import RocreportError
from rocreport.base.names import key, quote, quoted
from rocreport.sources.read import arrays
from rocreport.starter.arrays import matrices
from rocreport.stats.arrays import Floats


@dataclass(frozen=True)
class Matrix:
    """The columns of the argument `what`. Unless they are `named`, their names are "0", "1" and so on."""

    what: str
    names: list[str]
    columns: list[pl.Series]
    named: bool
    is_frame: bool

    @cached_property
    def numbers(self) -> Floats:
        """The cells as floats, with NaN where one is missing or not a number."""
        return arrays.to_frame(self.by_name).cast(pl.Float64, strict=False).to_numpy()

    @property
    def by_name(self) -> dict[str, pl.Series]:
        return dict(zip(self.names, self.columns, strict=True))

    @cached_property
    def is_complete(self) -> Any:
        return ~np.isnan(self.numbers).any(axis=1)

    @cached_property
    def is_one_hot(self) -> bool:
        rows = self.numbers[self.is_complete]
        return bool(len(rows) and ((rows == 0) | (rows == 1)).all() and (rows.sum(axis=1) == 1).all())

    def hot(self) -> pl.Series:
        """The name of each row's column that holds the 1. A row with a missing cell has none."""
        places = pl.Series(np.nan_to_num(self.numbers).argmax(axis=1))
        return pl.Series(self.names).gather(places.set(pl.Series(~self.is_complete), None))


def matrix(values: Any, what: str, classes: Any = None) -> Matrix | None:
    """The values as a Matrix, or None for a single column. `classes` names columns that have no names."""
    if isinstance(values, Mapping) or arrays.is_frame(values):
        columns = arrays.columns_of(values)
        if len(columns) < (len(values) if isinstance(values, Mapping) else values.shape[1]):
            raise RocreportError(f"{what} has two columns of the same name. Rename one.")
        names, cells = list(columns), list(columns.values())
    elif (array := _array(values, what)) is None:
        return None
    else:
        names, cells = [], list(array.T)
    if len(cells) < 2:
        return None
    _require_few(len(cells), what)
    if not (named := matrices.are_named(names)):
        named = classes is not None
        names = matrices.stated_classes(classes, len(cells), what) if named else _numbered(len(cells))
    series = [arrays.to_series(column, what) for column in cells]
    return Matrix(what, names, series, named, arrays.is_frame(values))


def _numbered(width: int) -> list[str]:
    return list(map(str, range(width)))


def _require_few(width: int, what: str) -> None:
    if width > limits.LABELS:
        problem = f"{what} has {width:,} columns, but the limit is {limits.LABELS:,} labels"
        raise RocreportError(f"{problem}. Give a row for each case, and at most that many columns at once.")


def _array(values: Any, what: str) -> np.ndarray[Any, Any] | None:
    """The values as a two-dimensional array, or None if they have no such form."""
    if hasattr(values, "toarray") and len(values.shape) == 2:  # A sparse matrix of SciPy.
        _require_few(values.shape[1], what)
        return np.asarray(values.toarray(order="F"))
    is_list = isinstance(values, list | tuple) and len(values) > 0
    axes = 1 + np.ndim(values[0]) if is_list else len(getattr(values, "shape", ()))
    if axes == 2:  # A masked array keeps its mask, but the columns of a `numpy.matrix` would keep two axes.
        return values if np.ma.isMA(values) else np.asarray(arrays.to_numpy(values, what))
    if axes != 3:
        return None
    # scikit-learn's `predict_proba` for several outputs: for each label, the chances of no and of yes.
    pairs = [arrays.to_numpy(output, what) for output in values]
    for at, pair in enumerate(pairs):
        if pair.shape != (len(pairs[0]), 2) or not matrices.sum_to_one(pair):
            problem = f"Item {at} of {what} is not a pair of probabilities, of no and yes, for each row"
            if pair.shape[-1] == 1:
                problem += ". A model gives one column for a label that never varied in training"
            raise RocreportError(f"{problem}. Give one matrix, with a column for each label.")
    return np.array([pair[:, 1] for pair in pairs]).T


def models_of(scores: Any, classes: Any) -> dict[str | None, Matrix] | None:
    """Each model's matrix; a lone one has no name. None if any model has only one column."""
    if isinstance(scores, Mapping):
        given = arrays.columns_of(scores).items()
        rivals = {name: matrix(model, f"The model {quote(name)}", classes) for name, model in given}
        if any(rivals.values()):
            return {name: model for name, model in rivals.items() if model} if all(rivals.values()) else None
    lone = matrix(scores, "`scores`", classes)
    return {None: lone} if lone else None


def paired(truth: Matrix, models: Mapping[str | None, Matrix]) -> tuple[Matrix, dict[str | None, Matrix]]:
    """The matrices with their columns in one order: matched by name, or by position without names."""
    lead = next((given for given in (truth, *models.values()) if given.named), truth)
    for names in (lead.names, matrices.stems(lead.names)):
        ordered = [_in_order(given, names, lead) for given in (truth, *models.values())]
        if all(ordered):
            first, *others = filter(None, ordered)
            return first, dict(zip(models, others, strict=True))
    stray = (truth, *models.values())[ordered.index(None)]
    problem = f"{stray.what} has the columns {quoted(stray.names, most=6)}"
    remedy = "Name them alike. To pair them by position, give `.to_numpy()` of the scores."
    raise RocreportError(f"{problem}, but the labels are {quoted(lead.names, most=6)}. {remedy}")


def _in_order(given: Matrix, names: Sequence[str], lead: Matrix) -> Matrix | None:
    """The matrix with its columns ordered as `names`, which come from `lead`. None if they do not match."""
    if len(given.names) != len(names):
        problem = (
            f"{given.what} has {len(given.names):,} columns, but there are {len(names):,} in {lead.what}"
        )
        raise RocreportError(f"{problem}. Give each one column for every label, and no others.")
    if given.names == names:
        return given
    if not given.named and not given.is_frame:
        if sorted(numbers := matrices.stems(names)) == sorted(given.names) and numbers != given.names:
            problem = f"{lead.what} has the columns {quoted(lead.names, most=6)}, out of their numbers' order"
            remedy = "Sort them, or name its columns with `classes=`."
            raise RocreportError(f"{problem}, so it is unclear which is which in {given.what}. {remedy}")
        return replace(given, names=list(names))
    for spelt in (given.names, matrices.stems(given.names)):
        columns = dict(zip(map(key, spelt), given.columns, strict=True))
        if len(columns) == len(names) and columns.keys() == set(map(key, names)):
            return replace(given, names=list(names), columns=[columns[key(name)] for name in names])
    return None if given.named else _in_order(replace(given, is_frame=False), names, lead)


def classes_of(truth: Matrix) -> pl.Series:
    """Each row's class, from one-hot truth."""
    if not truth.is_one_hot:
        problem = f"`y` has {len(truth.names):,} columns, and not every row has exactly one 1 among zeros"
        remedy = "For several labels, give every model a matrix of that shape, and leave `jobs` out."
        raise RocreportError(f"{problem}, so they are no classes. {remedy}")
    hot = truth.hot()
    return hot if truth.named or truth.names != _numbered(len(truth.names)) else hot.cast(pl.Int64)


def are_classes(truth: Matrix, models: Sequence[Matrix], scale: str, kinds: Sequence[str]) -> bool:
    """Whether the columns are classes that exclude each other, as opposed to independent labels."""
    if "multiclass" in kinds or "multilabel" in kinds:
        return "multilabel" not in kinds
    if scale == "logit":
        return truth.is_one_hot
    top = 100 if scale == "percent" else 1
    sum_to_one = all(matrices.sum_to_one(own.numbers / top) for own in models)
    if truth.is_one_hot != sum_to_one:
        cause = "The rows of `scores` sum to 1, but not every row of `y` has exactly one 1"
        remedy = "For classes, give each row's class as `y`."
        if truth.is_one_hot:
            cause = "Every row of `y` has exactly one 1, but the rows of `scores` do not sum to 1"
            remedy = 'For classes, give probabilities that do, or logits with `scale="logit"`.'
        logging.getLogger("rocreport").warning("%s, so each label is judged on its own. %s", cause, remedy)
    return truth.is_one_hot and sum_to_one
