"""What the columns of an unknown table seem to be, by their names and values."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key, words
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.registers import are_whole
from rocreport.sources.cells.rows import Rows
from rocreport.sources.study.confidence import PREDICTED
from rocreport.sources.study.scores import MEANINGS
from rocreport.stats.arrays import Floats

_MODEL = re.compile(
    r"(model|method|classifier|algorithm|estimator|learner|system|variable|predictor|(bio)?marker|test|assay"
    r"|score|reader|rater)s?([ _.-]?(name|id|type))?|name"
)
_LOGIT = re.compile(r"logit|log[ _.-]?odds")


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column that reads as numbers, NaN where missing. It `has_limits` if some cells are like <0.5."""

    column: Column
    values: Floats
    has_limits: bool = False

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def known(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @property
    def is_share(self) -> bool:
        return bool(((self.known >= 0) & (self.known <= 1 + 1e-9)).all())

    @property
    def is_logit(self) -> bool:
        return bool(_LOGIT.search(self.column.key)) and not self.is_share

    @cached_property
    def is_whole(self) -> bool:
        return are_whole(self.known)


def numeric(rows: Rows, columns: Sequence[Column]) -> tuple[list[Numbers], list[SpecError]]:
    """The columns of numbers, and the error of each unreadable column that holds mostly numbers."""
    readable, faults = [], []
    for column in columns:
        with suppress(SpecError):
            readable.append(Numbers(column, rows.numbers(column)))
            continue
        try:
            read = rows.readings(replace(column, limits=True))
        except SpecError as fault:
            with suppress(SpecError):  # Nested values have no text.
                cells = rows.text(column).drop_nulls().head(200)
                if 2 * cells.str.contains(r"^ *[<>]?[-+]?[0-9.,]+ *%? *$").sum() > len(cells):
                    faults.append(fault)
        else:
            readable.append(Numbers(column, read.values, has_limits=True))
    return readable, faults


def few_values(rows: Rows, column: Column, most: int) -> list[str]:
    """A column's distinct values, or an empty list if it has more than `most`."""
    with suppress(SpecError):  # Raised for nested values and doubtful codes.
        if rows.distinct(column) <= 5 * most and len(names := rows.categories(column).names) <= most:
            return names
    return []


@dataclass(frozen=True)
class LongFormat:
    id: Column
    name: Column
    values: list[Numbers]
    models: list[str]


def long_format(
    rows: Rows, columns: Sequence[Column], label: Column, numbers: Sequence[Numbers]
) -> LongFormat | None:
    """The columns of a table with a row for each case and model, or None if it is not in that form."""
    for name in (column for column in columns if _MODEL.fullmatch(column.key)):
        models = few_values(rows, name, limits.SCORES)
        for case in columns if len(models) > 1 else ():
            if case != name and _are_cases(rows, case, name, label, len(models)):
                ids = rows.ids(case).to_frame("id")
                others = (series for series in numbers if series.column not in (case, name))
                cases = ids.n_unique()
                varying = [value for value in others if ids.with_columns(x=value.values).n_unique() > cases]
                if varying:
                    return LongFormat(case, name, varying, models)
    return None


def _are_cases(rows: Rows, case: Column, name: Column, label: Column, models: int) -> bool:
    """Whether a column's ids each have one label, and one row for most of the `models` in `name`."""
    with suppress(SpecError):  # Raised for a column of nested values.
        if 1 < (cases := rows.distinct(case)) <= 1.5 * len(rows) / models and cases < rows.ids(case).count():
            frame = pl.DataFrame({"id": rows.ids(case), "name": rows.ids(name), "label": rows.ids(label)})
            has_one_label = frame.n_unique(["id", "label"]) == frame.n_unique(["id"])
            return has_one_label and frame.n_unique(["id", "name"]) == len(rows)
    return False


def predicted(rows: Rows, columns: Sequence[Column], classes: Sequence[str]) -> Column | None:
    """A column of predicted labels."""
    known = set(map(key, classes))
    for column in columns:
        if PREDICTED.search(words(column.name)):
            names = few_values(rows, column, len(classes))
            if len(names) > 1 and set(map(key, names)) <= known:
                return column
    return None


def yes_or_no(rows: Rows, column: Column) -> list[str]:
    """A test's two results in words, the negative one first. Empty for any other column."""
    levels = {MEANINGS.get(key(name)): name for name in few_values(rows, column, 2)}
    return [levels["no"], levels["yes"]] if levels.keys() == {"no", "yes"} else []
