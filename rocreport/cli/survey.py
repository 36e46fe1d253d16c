"""What the columns of an unknown table seem to be, by their names and values."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key
from rocreport.sources.rows import Rows
from rocreport.sources.slots import Column
from rocreport.stats.arrays import Floats

_ID = re.compile(
    r"(.*[ _.-])?(id|idx|mrn|uuid)|id[ _.-].*|index|row([ _.]?(n|no|number|names?|index))?|no\.?|nr|#"
    r"|unnamed: \d+|__index_level_\d+__|\.\.\.1|seed|epoch|"
)
_UNIT = r"patient|subject|participant|person|user|speaker"
# The options of a design, with the names of columns that suggest each.
_DESIGN = {
    "fold": re.compile(r"(cv|k|outer|test)?[ _.-]?fold([ _.-]?(id|idx|index|no|number))?"),
    "weight": re.compile(r"((sample|sampling|survey|case|event)[ _.-]?)?weights?|ipw|iptw|pweight"),
    "cluster": re.compile(rf"(cluster|psu|{_UNIT})([ _.-]?(id|no|number))?"),
    "strata": re.compile(r"strat(a|um)"),
    "count": re.compile(r"n|count|freq(uency)?"),
}
_FOLLOW_UP = re.compile(
    r"(surv(ival)?|fu|event|os|pfs)?[ _.-]?(time|days|months)|follow[ _.-]?up.*|time[ _.-]to.*"
)
_MODEL = re.compile(
    r"(model|method|classifier|algorithm|estimator|learner|system|variable|predictor|(bio)?marker|test|assay"
    r"|score|reader|rater)s?([ _.-]?(name|id|type))?|name"
)
_PREDICTED = re.compile(r"pred|hat$|guess|decision|output")
_LOGIT = re.compile(r"logit|log[ _.-]?odds")


@dataclass(frozen=True)
class Numbers:
    """A column that reads as numbers, NaN where missing. `has_limits` if some cells are such as <0.5."""

    column: Column
    values: Floats
    has_limits: bool = False

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def known(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @property
    def is_share(self) -> bool:
        return bool(((self.known >= 0) & (self.known <= 1 + 1e-9)).all())

    @property
    def is_logit(self) -> bool:
        return bool(_LOGIT.search(self.column.key)) and not self.is_share

    @property
    def is_follow_up(self) -> bool:
        return bool(_FOLLOW_UP.fullmatch(self.column.key))

    @property
    def is_id(self) -> bool:
        known = self.known
        if not np.array_equal(known, known.round()):
            return False
        if _ID.fullmatch(self.column.key) or re.search("[a-z](Id|ID)$", self.name):
            return True
        if len(np.unique(known)) < len(known):
            return False
        is_named = re.search(rf"{_UNIT}|sample|case|record|number", self.column.key)
        is_run = (np.diff(known) == 1).all() or (len(known) > 20 and np.ptp(known) == len(known) - 1)
        return bool(is_named or is_run)


def numeric(rows: Rows, columns: Sequence[Column]) -> tuple[list[Numbers], list[SpecError]]:
    """The columns of numbers, and the faults of those that hold mostly numbers."""
    found, faults = [], []
    for column in columns:
        with suppress(SpecError):
            found.append(Numbers(column, rows.numbers(column)))
            continue
        try:
            read = rows.readings(replace(column, limits=True))
        except SpecError as fault:
            with suppress(SpecError):  # Nested values have no text.
                cells = rows.text(column).drop_nulls().head(200)
                if 2 * cells.str.contains(r"^ *[<>]?[-+]?[0-9.,]+ *%? *$").sum() > len(cells):
                    faults.append(fault)
        else:
            found.append(Numbers(column, read.values, has_limits=True))
    return found, faults


def few_values(rows: Rows, column: Column, most: int) -> list[str]:
    """A column's values if it has at most so many, and otherwise none."""
    with suppress(SpecError):  # Nested values and doubtful codes are no labels.
        if rows.distinct(column) <= 5 * most and len(names := rows.categories(column).names) <= most:
            return names
    return []


def design(rows: Rows, columns: Sequence[Column]) -> dict[str, list[Column]]:
    """For each option of a design, the columns that are named like it."""
    found = {
        option: [each for each in columns if name.fullmatch(each.key)] for option, name in _DESIGN.items()
    }
    found["cluster"] = [each for each in found["cluster"] if _repeats(rows, each)]
    return {option: own for option, own in found.items() if own}


def _repeats(rows: Rows, column: Column) -> bool:
    with suppress(SpecError):
        return 1 < rows.distinct(column) < rows.ids(column).count()
    return False


@dataclass(frozen=True)
class LongFormat:
    id: Column
    name: Column
    values: list[Numbers]
    models: list[str]


def long_format(
    rows: Rows, columns: Sequence[Column], label: Column, numbers: Sequence[Numbers]
) -> LongFormat | None:
    """A column that names models, beside one of ids that each have one label and a row for most models."""
    for name in (each for each in columns if _MODEL.fullmatch(each.key)):
        models = few_values(rows, name, limits.SCORES)
        for case in columns if len(models) > 1 else ():
            if (
                case == name
                or not _repeats(rows, case)
                or rows.distinct(case) * len(models) > 1.5 * len(rows)
            ):
                continue
            frame = pl.DataFrame({"id": rows.ids(case), "name": rows.ids(name), "label": rows.ids(label)})
            cases = frame["id"].n_unique()
            if frame.n_unique(["id", "name"]) == len(rows) and frame.n_unique(["id", "label"]) == cases:
                varying = [
                    each
                    for each in numbers
                    if each.column not in (case, name)
                    and not each.is_id
                    and frame.with_columns(value=each.values).n_unique(["id", "value"]) > cases
                ]
                if varying:
                    return LongFormat(case, name, varying, models)
    return None


def class_columns(classes: Sequence[str], numbers: Sequence[Numbers]) -> dict[str, Numbers]:
    """A column for each class, if their names differ only by the class's: p_cat and p_dog, or probs[0]."""
    by_key = {each.column.key: each for each in numbers}
    first = key(classes[0])
    found = []
    for name in by_key:
        for at in (each.start() for each in re.finditer(re.escape(first), name)):
            keys = [name[:at] + key(each) + name[at + len(first) :] for each in classes]
            if all(each in by_key for each in keys):
                found.append({label: by_key[each] for label, each in zip(classes, keys, strict=True)})
    return next((each for each in found if _scale(list(each.values()))), {})


def class_items(classes: Sequence[str], numbers: Sequence[Numbers]) -> list[Numbers]:
    """The items of a list that has as many as there are classes, in an order that nothing tells."""
    lists: dict[str, list[Numbers]] = {}
    for each in numbers:
        if found := re.fullmatch(r"(.+)\[[0-9]+\]", each.name):
            lists.setdefault(found[1], []).append(each)
    return next((items for items in lists.values() if len(items) == len(classes) and _scale(items)), [])


def _scale(columns: Sequence[Numbers]) -> str | None:
    sums = np.sum([each.values for each in columns], axis=0)
    if all(each.is_share for each in columns):
        is_named = re.search("prob|^p[^a-z]|score|pred", columns[0].column.key)
        return "probability" if is_named or (np.abs(sums[~np.isnan(sums)] - 1) < 0.05).all() else None
    is_named = re.search(r"logit|log[ _.-]?p|score|output|pred", columns[0].column.key)
    return "logit" if is_named and any((each.known < 0).any() for each in columns) else None


def predicted(rows: Rows, columns: Sequence[Column], classes: Sequence[str]) -> Column | None:
    """A column of predicted labels."""
    known = set(map(key, classes))
    for column in columns:
        if _PREDICTED.search(column.key):
            names = few_values(rows, column, len(classes))
            if len(names) > 1 and set(map(key, names)) <= known:
                return column
    return None


def is_confidence(numbers: Numbers, classes: int) -> bool:
    """Whether a column is never under the share that the most probable of the classes must have."""
    known = numbers.known
    return bool(numbers.is_share and len(np.unique(known)) > 2 and known.min() >= 1 / classes - 1e-6)
