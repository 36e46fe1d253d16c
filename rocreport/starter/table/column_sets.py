"""Columns whose names differ only by a class or a label, such as `p_cat` and `p_dog`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os.path import commonprefix

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import key
from rocreport.base.patterns import fitting
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.shape.one_hot import BLANK, OTHER, marks
from rocreport.sources.study.confidence import PREDICTED
from rocreport.starter.arrays import matrices
from rocreport.starter.table.profile import Numbers

_SEPARATOR = re.compile(r"[_ .\-\[]")
# So many rows are read to tell whether a column holds only 0 and 1.
_SAMPLE = 1000


@dataclass(frozen=True)
class ModelColumns:
    """One model's column for each class or label. The star in `pattern` stands for the class or label."""

    pattern: str
    columns: Mapping[str, Numbers]

    @property
    def are_shares(self) -> bool:
        return all(series.is_share for series in self.columns.values())

    @property
    def are_logits(self) -> bool:
        is_named = re.search(r"logit|log[ _.-]?p|score|output|pred", key(self.pattern))
        return bool(is_named) and any((series.known < 0).any() for series in self.columns.values())

    @property
    def are_calls(self) -> bool:
        """Whether they hold 0/1 predictions."""
        return self.are_shares and all(series.is_whole for series in self.columns.values())

    @property
    def sum_to_one(self) -> bool:
        values = [series.values for series in self.columns.values()]
        return self.are_shares and matrices.sum_to_one(np.transpose(values))

    @property
    def are_of_classes(self) -> bool:
        """Whether they look like the probabilities or the logits of classes that exclude each other."""
        is_named = re.search("prob|^p[^a-z]|score|pred", key(self.pattern))
        return self.are_logits or self.sum_to_one or (self.are_shares and bool(is_named))

    def option(self, header: Iterable[Column]) -> str | dict[str, str]:
        return as_option(self.pattern, {name: series.column for name, series in self.columns.items()}, header)


def as_option(pattern: str, columns: Mapping[str, Column], header: Iterable[Column]) -> str | dict[str, str]:
    """As a spec gives these columns: by the pattern if it matches no others, and otherwise by a mapping."""
    names = {name: column.name for name, column in columns.items()}
    fits = fitting(pattern, (column.name for column in header)) if pattern.count("*") == 1 else {}
    return pattern if {*fits.values()} == {*names.values()} else names


def _patterns_with(name: str, numbers: Sequence[Numbers]) -> Iterator[tuple[str, Numbers]]:
    """Each column whose name contains the class `name`, and that name with a star in the class's place."""
    form = key(name)
    for series in (series for series in numbers if form in series.column.key):
        text = series.name if series.name.lower() == series.column.key else series.column.key
        for match in re.finditer(re.escape(form), series.column.key):
            yield f"{text[: match.start()]}*{text[match.end() :]}", series


def outputs_of(names: Iterable[str], numbers: Sequence[Numbers]) -> list[ModelColumns]:
    """The columns whose names contain these classes, grouped by pattern. A group has two or more."""
    sets: dict[str, tuple[str, dict[str, Numbers]]] = {}
    for name in names:
        for pattern, series in _patterns_with(name, numbers):
            sets.setdefault(key(pattern), (pattern, {}))[1][name] = series
    return [ModelColumns(pattern, columns) for pattern, columns in sets.values() if len(columns) > 1]


def rivals(candidates: Sequence[ModelColumns]) -> dict[str, ModelColumns]:
    """The distinct models, each named by the words that tell its pattern from the others'.

    Logits or 0/1 predictions beside probabilities are taken to come from the same model, and are dropped.
    """
    graded = [model for model in candidates if not model.are_calls] or candidates
    models = [model for model in graded if model.are_shares] or graded
    split = [list(filter(None, re.split(r"[_ .\-\[\]*]", model.pattern))) for model in models]
    start, end = (len(commonprefix([words[::way] for words in split])) for way in (1, -1))  # noqa: RUF071
    names = ["_".join(words[start : len(words) - end]) for words in split]
    if not all(names) or len({*map(key, names)}) < len(names):
        names = [model.pattern for model in models]
    return dict(zip(names, models, strict=True))


def indicators(rows: Rows, columns: Iterable[Column]) -> list[Column]:
    """The columns of 0 and 1, or of yes and no."""
    sample, kept = replace(rows, frame=rows.frame.head(_SAMPLE)), []
    for column in columns:
        with suppress(SpecError):  # Raised for a column of nested values.
            if (codes := marks(sample, column)).max() < OTHER and codes.min() < BLANK:
                kept.append(column)
    return kept


@dataclass(frozen=True)
class Truth:
    """A 0/1 column for each class or label, which fit a `pattern`, and the `models` that predict them."""

    pattern: str
    columns: Mapping[str, Column]
    models: Mapping[str, ModelColumns]


def truth_for(pattern: str, columns: Sequence[Column], numbers: Sequence[Numbers]) -> Truth:
    """The 0/1 columns that match the pattern and have a model's probability or logit among the `numbers`."""
    by_name = {column.name: column for column in columns}
    fits = {name: by_name[header] for name, header in fitting(pattern, by_name).items()}
    taken = set(fits.values())
    sets = outputs_of(fits, [series for series in numbers if series.column not in taken])
    sets = [model for model in sets if model.are_shares or model.are_logits]
    names = max((model.columns.keys() for model in sets), key=len, default={}.keys())
    models = rivals([model for model in sets if model.columns.keys() == names])
    return Truth(pattern, {name: fits[name] for name in names}, models)


def _patterns_of(name: str) -> Iterator[str]:
    """The patterns that a column's name could belong to: "y_cat" gives "*", "y_*" and "*_cat"."""
    yield "*"
    yield re.sub("[0-9]+$", "*", name)
    for mark in _SEPARATOR.finditer(name):
        yield name[: mark.end()] + ("*]" if mark[0] == "[" else "*")
        yield "*" + name[mark.start() :]


def likely_truth(rows: Rows, columns: Sequence[Column], numbers: Sequence[Numbers]) -> Truth | None:
    """The largest set of 0/1 columns that each have a model's probability or logit."""
    marked = indicators(rows, columns)
    graded = [series for series in numbers if not series.is_whole]
    patterns = Counter(pattern for column in marked for pattern in dict.fromkeys(_patterns_of(column.name)))
    shared = [pattern for pattern, count in patterns.items() if count > 1 and pattern.count("*") == 1]
    fitted = (truth_for(pattern, marked, graded) for pattern in shared)

    def merit(truth: Truth) -> tuple[int, bool, int]:
        return len(truth.columns), not PREDICTED.search(key(truth.pattern)), len(truth.pattern)

    return max((truth for truth in fitted if truth.models), key=merit, default=None)
