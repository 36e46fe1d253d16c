"""Reads each label's column of truth, and its column of scores from each model."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocreport.base import limits, patterns
from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import key, quote, quoted, suggest
from rocreport.base.terms import spell_option
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.score import Scale
from rocreport.sources.study.dataset import Dataset, Labelled
from rocreport.sources.study.design import repeats, sampling
from rocreport.sources.study.scores import MEANINGS, Score
from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.stats.cases import Cases
from rocreport.stats.design import Sample

# A pattern, or the column of each label.
Given = str | Mapping[str, str]


def _columns_by_label(
    table: Dataset, given: Mapping[Keys, Given], others: Collection[str]
) -> dict[Keys, dict[str, str]]:
    """For each option, by its path: the column of each label, with the labels in the same order.

    If any option is a mapping, the mappings decide which labels there are. Otherwise the patterns do, except
    for a bare `*`, which fits any column. Every option must then have a column for every label.
    """
    columns = _matched(table, given, others)
    deciding = [at for at, mapping in given.items() if not isinstance(mapping, str)]
    deciding = deciding or [at for at, pattern in given.items() if str(pattern).strip() != "*"]
    names: dict[str, str] = {}
    for at in deciding:
        if len(set(map(key, columns[at]))) < len(columns[at]):
            raise SpecError("Two of these labels differ only in letter case or spaces. Rename one.", *at)
        names |= {key(name): name for name in columns[at] if key(name) not in names}
    if len(names) > limits.LABELS:
        problem = f"There are {len(names):,} labels, but the limit is {limits.LABELS:,}"
        raise SpecError(f"{problem}. Split them between jobs, with narrower patterns.", *deciding[0])
    return {at: _in_order(columns[at], names, at) for at in given}


def _matched(
    table: Dataset, given: Mapping[Keys, Given], others: Collection[str]
) -> dict[Keys, dict[str, str]]:
    """Each option as a mapping. A column goes to the longest pattern that fits, unless it is in `others`."""
    columns = {at: dict(mapping) for at, mapping in given.items() if not isinstance(mapping, str)}
    named = [column for mapping in columns.values() for column in mapping.values()]
    taken = {*(column.key for column in table.plan.columns), *map(key, [*others, *named])}
    for at, pattern in sorted(given.items(), key=lambda item: -len(item[1])):
        if isinstance(pattern, str):
            header = table.columns.header(pattern.strip().split("*")[0])
            columns[at] = patterns.fitting(pattern, (name for name in header if key(name) not in taken))
            if not columns[at]:
                problem = f"No {'other ' * bool(taken)}column of {table.origin} fits {quote(pattern)}"
                raise SpecError(f"{problem}. {suggest('', header, 'columns')}", *at)
            taken |= set(map(key, columns[at].values()))
    return columns


def _in_order(columns: Mapping[str, str], names: Mapping[str, str], at: Keys) -> dict[str, str]:
    """One option's columns, in the order and spelling of `names`, which has the labels by their keys."""
    by_key = {key(name): column for name, column in columns.items()}
    if lacking := [name for form, name in names.items() if form not in by_key]:
        problem = f"This has no column for the label {quoted(lacking, 'or', most=6)}"
        if unused := [name for name in columns if key(name) not in names]:
            problem += f", but has {quoted(unused, most=6)}"
        raise SpecError(f"{problem}. Add it, or map each label that you want to its column.", *at)
    return {name: by_key[form] for form, name in names.items()}


def _read(table: Dataset, truths: list[Column], scores: list[Score]) -> Rows:
    """The rows with all these columns, read in one pass."""
    if twice := {column.key for column in truths} & {score.column.key for score in scores}:
        problem = f"The column {quote(min(twice))} would be both the truth and its prediction"
        raise SpecError(f"{problem}. Give each its own.", "labels")
    rows = table.columns.store.rows([*truths, *(score.column for score in scores)])
    if (cells := len(rows) * len(truths)) > limits.LABELS_OF_ROWS:
        problem = f"The rows times the labels are {cells:,}, but the limit is {limits.LABELS_OF_ROWS:,}"
        raise SpecError(f"{problem}. Split the labels between jobs, or take fewer rows.", "labels")
    return rows


def _truth(table: Dataset, rows: Rows, column: Column) -> NDArray[np.int8]:
    """1 where a row has the label, 0 where it has not, and -1 where that is not known."""
    cells = rows.categories(column) if rows.distinct(column) <= 1000 else None
    names = [] if cells is None else list(map(key, cells.names))
    meanings = MEANINGS | ({} if "0" in names else {"-1": "no"})
    if cells is None or (stray := [at for at, name in enumerate(names) if name not in meanings]):
        place = f"{table.origin}, column {quote(column.name)} has many values"
        if cells:
            place = f"{rows.place(np.isin(cells.codes, stray[:1]), column)} holds {quote(names[stray[0]])}"
        remedy = (
            f"Check that `labels` has the truth, or list a code for unknown under {spell_option('missing')}."
        )
        raise SpecError(f"{place}, but a label is 0 or 1, or yes or no. {remedy}", *column.at)
    truth = np.array([*(meanings[name] == "yes" for name in names), -1], np.int8)[cells.codes]
    if truth.max() == 1 and truth.min() == -1 and truth.all():
        problem = f"{rows.place(truth < 0, column)} is empty, and no row says that this label is absent"
        raise SpecError(f"{problem}. An empty cell means unknown, so write 0 for no.", *column.at)
    return truth


class Label(NamedTuple):
    """One label on some rows. Those where it is known make up `sample`, and `places` are their indices."""

    places: Ints | slice
    sample: Sample
    positive: Mask
    scores: Mapping[str | None, Floats]

    def cases(self, model: str | None) -> Cases:
        return Cases.of(self.scores[model], self.positive, self.sample)


@dataclass(frozen=True, eq=False)
class Reading:
    """The labels of a table. `scores` has each model's columns, under None in a job without `models`.

    `truth` has each label's 1, 0 or -1 for unknown. It is also -1 wherever any model lacks a score, so that
    all models are judged on the same rows.
    """

    table: Dataset
    names: list[str]
    titles: list[str]
    scores: dict[str | None, list[Score]]
    truth: list[NDArray[np.int8]]

    @classmethod
    def of(
        cls,
        table: Dataset,
        labels: Given,
        models: Mapping[str | None, Given],
        scale: Scale,
        others: Collection[str],
    ) -> "Reading":
        """`others` are the columns that the job uses otherwise, which patterns skip."""
        table.require_known_classes()
        paths = {model: ("probabilities",) if model is None else ("models", model) for model in models}
        given: dict[Keys, Given] = {("labels",): labels, **{paths[model]: models[model] for model in models}}
        matched = _columns_by_label(table, given, others)
        columns = {name: Column(column, ("labels",)) for name, column in matched["labels",].items()}
        scores = {
            model: [_score(table, column, at, scale) for column in matched[at].values()]
            for model, at in paths.items()
        }
        rows = _read(table, list(columns.values()), list(chain(*scores.values())))
        truth = [_truth(table, rows, column) for column in columns.values()]
        for of_model in scores.values():
            for known, score in zip(truth, of_model, strict=True):
                known[np.isnan(table.columns.values(rows, score))] = -1
        titles = [table.plan.dictionary[column.name].title or name for name, column in columns.items()]
        if len(set(titles)) < len(titles):
            problem = "Two labels have the same title in the `dictionary`"
            raise SpecError(f"{problem}. Give each its own.", "labels")
        reading = cls(table, list(columns), titles, scores, truth)
        if not (sample := reading.rows(table).sample).size:
            remedy = f"Check for columns that are empty, or that {spell_option('missing')} blanks."
            raise SpecError(f"No row of {table.origin} has both a label and its score. {remedy}", "labels")
        table.columns.require_weights(rows, sample.index)
        repeats.require_same_cases(table.columns, sample, "a label and its score")
        return reading

    @property
    def all_scores(self) -> list[Score]:
        return list(chain(*self.scores.values()))

    @cached_property
    def _has_any(self) -> Mask:
        return np.asarray(np.max(self.truth, axis=0) >= 0)

    def rows(self, view: Dataset) -> Labelled:
        """A view's rows that have any known label. Rows have no single class, so `classes` is all 0."""
        rows, index = view.rows()
        everyone, used = sampling.sample_of(view.columns, rows, index), self._has_any[index]
        sample = everyone if used.all() else replace(everyone, index=np.arange(len(rows))[index][used])
        numbers = rows.numbering()[sample.index]
        return Labelled([], np.zeros_like(numbers), [], sample, numbers, everyone.count(~used))

    def label(self, sample: Sample, at: int, models: Iterable[str | None]) -> Label:
        """The label `at` with these models' scores, on a sample that `rows` gave."""
        rows = self.table.rows()[0]
        places: Ints | slice = slice(None)
        if not (is_known := self.truth[at][sample.index] >= 0).all():
            places = np.flatnonzero(is_known)
            sample = replace(sample, index=np.arange(len(rows))[sample.index][places])
        values = self.table.columns.values
        scores = {name: values(rows, self.scores[name][at])[sample.index] for name in models}
        return Label(places, sample, self.truth[at][sample.index] == 1, scores)

    def values(self, model: str | None) -> list[Floats]:
        return [self.table.columns.values(self.table.rows()[0], score) for score in self.scores[model]]

    def require_risks(self, measure: str) -> None:
        need = f"The measure {quote(measure)} needs probabilities"
        remedy = f"{need}. For logits or percentages, add `scale: logit` or `scale: percent` to the job."
        for score in self.all_scores:
            if score.scale != "logit":
                self.table.columns.require(score, 0, 100 if score.scale == "percent" else 1, remedy)

    def are_calls(self, model: str | None) -> bool:
        """Whether a model gave only 0 and 1."""
        return all(((column == 0) | (column == 1) | np.isnan(column)).all() for column in self.values(model))

    def even_odds(self, model: str | None) -> float | None:
        """The score that stands for a probability of one half, if the model's scores are probabilities."""
        if (scale := self.scores[model][0].scale) != "probability":
            return 0 if scale == "logit" else 50
        return None if any(((column < 0) | (column > 1)).any() for column in self.values(model)) else 0.5


def _score(table: Dataset, column: str, at: Keys, scale: Scale) -> Score:
    score = table.score(column, at)
    if score.sign < 0 or table.plan.options.direction == "lower":
        problem = f"Here a higher score means that a label is present, but {quote(column)} is set to `lower`"
        raise SpecError(f"{problem}. Remove the source's `direction`, and negate the scores.", *at)
    return score if scale == "probability" else replace(score, scale=scale)
