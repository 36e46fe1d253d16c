"""Reads a model's predictions: from a column of outputs for each class, or from one of predicted classes."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocreport.base import limits, patterns
from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import by_name, key, quote, quoted
from rocreport.base.terms import spell_option
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import MISSING_LABELS
from rocreport.sources.options.source import no_repeats
from rocreport.sources.study.dataset import Dataset, Labelled
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Ints, Mask
from rocreport.stats.multiclass.predictions import Outputs, Predictions

# A probability may lie this far outside 0 to 1, as the result of a subtraction can.
_SLACK = 1e-9


def _places(table: Dataset, spelt: Sequence[str], names: Sequence[str]) -> Ints:
    """The index in `names` of each name in `spelt`, or -1. Names match as the source's `match` says."""
    spelling = table.plan.options.spelling
    places = {spelling(name): at for at, name in enumerate(names)}
    return np.array([places.get(spelling(name), -1) for name in spelt], np.int64)


def _absent(table: Dataset, spelt: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names in `spelt` that are not among `names`."""
    return [name for name, at in zip(spelt, _places(table, spelt, names), strict=True) if at < 0]


def _labels(table: Dataset) -> list[str]:
    return table.columns.labels(table.rows()[0]).names


def _require_rows(table: Dataset, data: Labelled, needs: str, at: Keys) -> None:
    if not len(data.classes):
        remedy = f"Check for a column that is empty, or that {spell_option('missing')} blanks."
        raise SpecError(f"No row of {table.origin} has both a label and {needs}. {remedy}", *at)


def _require_distinct(table: Dataset, names: Sequence[str], at: Keys) -> None:
    try:
        no_repeats(names, table.plan.options.spelling)
    except ValueError as twice:
        remedy = "If they are two classes, set `match: exact` in the source."
        raise SpecError(f"{twice} {remedy}", *at) from None


def _require_not_missing(table: Dataset, data: Labelled, unused: Sequence[str], at: Keys) -> None:
    """Refuses a class, such as "NA", that is `unused` because its label was read as a missing value."""
    blank = [name for name in unused if key(name) in MISSING_LABELS]
    if blank and data.n_dropped and table.plan.options.missing is None:
        problem = f"The class {quote(blank[0])} is spelt like a missing value, so it has no rows"
        raise SpecError(f"{problem}. Set `missing: []` in the source.", *at)


@dataclass(frozen=True, eq=False)
class FromOutputs:
    """A model with a column of probabilities or logits for each class.

    `scores` has the columns in the order of `names`, and `at` is the option that gave them. With rival
    models, `having` marks the rows that all of them predict.
    """

    names: list[str]
    scores: list[Score]
    are_logits: bool
    at: Keys
    having: Mask | None = None

    @classmethod
    def of(
        cls, table: Dataset, given: Mapping[str, Score], at: Keys, *, are_logits: bool, respelt: bool
    ) -> Self:
        """`given` has each class's column. If `respelt`, the classes take the spelling of the labels."""
        names, scores = list(given), list(given.values())
        if respelt:
            labels = _labels(table)
            places = _places(table, names, labels)
            names = [name if place < 0 else labels[place] for name, place in zip(names, places, strict=True)]
        _require_distinct(table, names, at)
        reading = cls(names, scores, are_logits, at)
        data = table.labelled(scores)
        _require_rows(table, data, "every class's probability", at)
        reading._check_classes(table, data)
        reading._check_values(table, data)
        return reading

    def _check_classes(self, table: Dataset, data: Labelled) -> None:
        places = _places(table, data.names, self.names)
        unused = [self.names[at] for at in np.setdiff1d(np.arange(len(self.names)), places)]
        if len(stray := np.flatnonzero(places < 0)):
            first = int(np.isin(data.classes, stray).argmax())
            labels = quoted((data.names[at] for at in stray), most=6)
            problem = (
                f"There is no probability for the label {labels}, first in row {data.row_numbers[first]}"
            )
            if unused:
                problem += f", and no row has the class {quoted(unused, 'or', most=6)}"
                remedy = "Map each label, as the rows spell it, to its column."
            else:
                remedy = "Add one, correct the label, or leave it out with `where`."
            raise SpecError(f"{problem}. {remedy}", *self.at)
        _require_not_missing(table, data, unused, self.at)

    def _check_values(self, table: Dataset, data: Labelled) -> None:
        for score in self.scores:
            table.columns.measured(score)
            if self.are_logits:
                remedy = "The softmax needs a finite logit. Correct it."
                table.columns.require(score, -math.inf, 1e300, remedy)
            else:
                remedy = (
                    "This job needs probabilities, from 0 to 1. If these are logits or log probabilities, "
                    "add `scale: logit` to the job. Divide percentages by 100."
                )
                table.columns.require(score, -_SLACK, _certainty(score) + _SLACK, remedy)
        if self.are_logits and (empty := Outputs(data.columns).highest < -1e300).any():
            problem = f"Every logit in row {data.row_numbers[empty][0]} of {table.origin} is minus infinity"
            raise SpecError(f"{problem}. Correct them, or leave the row out with `where`.", *self.at)

    def rows(self, view: Dataset) -> Labelled:
        return view.labelled(self.scores, having=self.having)

    def predictions(self, view: Dataset) -> Predictions:
        data = self.rows(view)
        columns = [
            column if _certainty(score) == 1 else column / _certainty(score)
            for score, column in zip(self.scores, data.columns, strict=True)
        ]
        outputs, true = Outputs(columns, self.are_logits), _places(view, data.names, self.names)[data.classes]
        return Predictions(len(self.names), true, outputs.calls(), data.sample, outputs)


def _certainty(score: Score) -> int:
    """The value that stands for a probability of 1."""
    return 100 if score.scale == "percent" else 1


def scores_of(
    table: Dataset,
    given: Mapping[str, str] | str,
    at: Keys,
    others: Collection[str],
    contested: Collection[str] = (),
) -> dict[str, Score]:
    """Each class's column, from a mapping or a pattern.

    A pattern skips `others`, the columns that the job uses otherwise. It takes a `contested` column, which
    another model claims, only if its `*` then stands for a label in the data.
    """
    if not isinstance(given, str):
        return {name: table.score(column, (*at, name)) for name, column in given.items()}
    columns = _matching(table, given, at, others, contested)
    return {name: table.score(column, at) for name, column in columns.items()}


def _matching(
    table: Dataset, pattern: str, at: Keys, others: Collection[str], contested: Collection[str]
) -> dict[str, str]:
    """The columns that fit a pattern, in the table's order, by what its `*` stands for."""
    before = pattern.strip().split("*")[0]
    taken = {*(column.key for column in table.plan.columns), *map(key, others)}
    header = [name.strip() for name in table.columns.header(before) if key(name) not in taken]
    columns, rivals = patterns.fitting(pattern, header), set(map(key, contested))
    if doubtful := [name for name, column in columns.items() if key(column) in rivals]:
        for name in _absent(table, doubtful, _labels(table)):
            del columns[name]
    patterns.require_classes(columns, pattern, header, table.origin, *at)
    return columns


@dataclass(frozen=True, eq=False)
class FromLabels:
    """A model with one column of predicted classes. Its classes are all that are true or predicted.

    With rival models, `having` marks the rows that all of them predict.
    """

    names: list[str]
    column: Column
    scores: Sequence[Score] = ()
    having: Mask | None = None

    @classmethod
    def of(cls, table: Dataset, name: str, at: Keys, order: Sequence[str]) -> Self:
        """Every class in `order` is included too, so that the confusion matrix skips no grade."""
        column = Column(name, at)
        calls = _calls(table, column)
        data = table.labelled([], having=calls.codes >= 0)
        _require_rows(table, data, "a predicted class", at)
        called = [calls.names[code] for code in np.unique(calls.codes[data.sample.index])]
        if _absent(table, called, _labels(table)) == called:
            problem = (
                f"The column {quote(name)} has {quoted(called, most=4)}, "
                f"but the labels are {quoted(data.names, most=4)}"
            )
            raise SpecError(f"{problem}. Give a column that names the classes as they do.", *at)
        names = [*data.names, *_absent(table, called, data.names)]
        names += _absent(table, order, names)
        if len(names) > limits.LABELS:
            problem = f"The labels and {quote(name)} have {len(names):,} classes together"
            remedy = "Check that they spell the classes alike."
            raise SpecError(f"{problem}, but the limit is {limits.LABELS:,}. {remedy}", *at)
        return cls(sorted(names, key=by_name), column)

    def rows(self, view: Dataset) -> Labelled:
        has_call = _calls(view, self.column).codes >= 0
        return view.labelled([], having=has_call if self.having is None else has_call & self.having)

    def predictions(self, view: Dataset) -> Predictions:
        calls, data = _calls(view, self.column), self.rows(view)
        true = _places(view, data.names, self.names)[data.classes]
        called = _places(view, calls.names, self.names)[calls.codes[data.sample.index]]
        return Predictions(len(self.names), true, called, data.sample)


def _calls(table: Dataset, column: Column) -> Categories:
    return table.columns.categories(table.columns.store.rows([column]), column, "classes", limits.LABELS)


# A reading has the same classes in every group and fold. Its `rows` are a view's rows with no missing value.
Reading = FromOutputs | FromLabels


def steps_in(table: Dataset, reading: Reading, order: Sequence[str]) -> tuple[int, ...]:
    """The position in `order` of each of the reading's classes."""
    _require_distinct(table, order, ("order",))
    unused = _absent(table, order, _labels(table))
    if unlisted := _absent(table, reading.names, order):
        problem = f"This does not list the class {quoted(unlisted, most=6)}"
        if unused:
            problem += f", and no row has the class {quoted(unused, 'or', most=6)}"
        raise SpecError(f"{problem}. List every class as the rows spell it, from first to last.", "order")
    _require_not_missing(table, reading.rows(table), unused, ("order",))
    return tuple(_places(table, reading.names, order).tolist())
