"""The cases that the table describes, each once, and the group that each is in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.design import repeats, sampling
from rocreport.sources.study.grouping import By, by_columns
from rocreport.stats.arrays import Codes, Floats, Ints, Mask
from rocreport.stats.design import Sample
from rocreport.theory.values import Values


@dataclass(frozen=True, eq=False)
class Cohort:
    """The cases to describe. `copies` has each imputation's row indices, and counts are means over them.

    Without imputations there is one copy, which has each case once, whatever its readers, runs or folds.
    """

    table: Dataset
    rows: Rows
    copies: Sequence[Ints]
    by: By | None
    groups: Mapping[str, Dataset] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Dataset, columns: Sequence[Column], by: By | None) -> "Cohort":
        """Groups `by` the label, unless the job names something else."""
        label = table.plan.label
        grouped = by_columns(by) if by else [label] if label else []
        rows = table.columns.store.rows([*columns, *grouped])
        table.columns.require_weights(rows, slice(None))
        whole = cls(table, rows, _copies(table, rows), by or (label.name if label else None))
        repeats.require_same_cases(table.columns, sampling.sample_of(table.columns, rows), "any values")
        if whole.by is None:
            return whole
        repeat = table.plan.repeat if table.plan.repeated_by == "imputation" else None
        if repeat and repeat.key in {column.key for column in grouped}:
            problem = f"{quote(repeat.name)} numbers the imputations, which all have the same cases"
            raise SpecError(f"{problem}. Remove it from `by`.", "by")
        groups = table.columns.groups(rows, whole.by)
        remedy = "Give a `by` that describes the case." if by else "Give each case one label."
        whole.require_same(groups.codes, groups.codes < 0, grouped[0], remedy)
        return replace(whole, groups=table.groups(whole.by, whole._cases_in))

    @property
    def is_by_label(self) -> bool:
        label = self.table.plan.label
        return bool(label and self.by and [column.key for column in by_columns(self.by)] == [label.key])

    @cached_property
    def everyone(self) -> Mask:
        return np.ones(len(self.rows), bool)

    @cached_property
    def size(self) -> int:
        return round(float(self.sizes(self.everyone).sum()))

    @cached_property
    def _sample(self) -> Sample:
        """All copies together. The design has no repeats, since `copies` deals with them."""
        design = replace(sampling.design(self.table.columns, self.rows), repeat=None)
        return Sample(design, np.concatenate(self.copies))

    @cached_property
    def parts(self) -> Ints:
        """Each row's index in `groups`. The rows of no group form one more part, the last."""
        parts = np.full(len(self.rows), len(self.groups))
        for at, view in enumerate(self.groups.values()):
            parts[self._members(view)] = at
        return parts

    def _members(self, view: Dataset) -> Mask:
        (group,) = view.within
        values = self.table.columns.groups(self.rows, group.by)
        return np.array([name in group.members for name in (*values.names, None)])[values.codes]

    def _cases_in(self, view: Dataset) -> int:
        """A group's mean size over the copies, so that stacked imputations do not make it look large."""
        mean = self._sample.count(self._members(view)[self._sample.index]) / len(self.copies)
        return math.ceil(mean) if mean < 1 else math.floor(mean)

    def tally(self, codes: Codes, n_codes: int, *, weighted: bool = False) -> Floats:
        """Counts the cases, or sums their weights, with a row for each code and a column for each part."""
        sample, width = self._sample, len(self.groups) + 1
        cells = ((codes + 1) * width + self.parts)[sample.index]
        sums = np.bincount(cells, sample.weights if weighted else sample.frequency, (n_codes + 1) * width)
        return sums.reshape(-1, width)[1:] / len(self.copies)

    def sizes(self, among: Mask) -> Floats:
        """For each part, the number of its cases `among` these rows."""
        sizes: Floats = self.tally(among.astype(np.int64) - 1, 1)[0]
        return sizes

    def values(self, column: Floats, among: Mask, *, weighted: bool = True) -> list[Values]:
        """The column's values in these rows, for each copy that has any."""
        used, copies = among & ~np.isnan(column), []
        for index in (copy[used[copy]] for copy in self.copies):
            sample = Sample(self._sample.design, index)
            if not weighted:
                sample = replace(sample, design=replace(sample.design, weight=None, squares=None))
            if len(index):
                copies.append(Values.of(column[index], np.ones(len(index), bool), sample))
        return copies

    def require_same(self, values: Floats | Codes, missing: Mask, column: Column, remedy: str) -> None:
        """Refuses a value that depends on the reader or the run, or that only some imputations have."""
        if (repeat := self.table.plan.repeated_by) == "imputation":
            having = sampling.sample_of(self.table.columns, self.rows, np.flatnonzero(~missing))
            repeats.require_same_cases(self.table.columns, having, f"a value of {quote(column.name)}")
        elif repeat:
            value = pl.col("value")
            # A case may have several rows, such as lesions, in any order.
            nth = value.rank("ordinal").over("case", "repeat")
            cells = _repeats(self.table, self.rows).with_columns(value=values).with_columns(nth=nth)
            differs = cells.select(value != value.first().over("case", "nth")).to_series()
            if differs.any():
                problem = f"the same case has another value for another {repeat}"
                need = "This table describes each case once"
                place = self.rows.place(differs, column)
                raise SpecError(f"{place}: {problem}. {need}. {remedy}", *column.at)


def _copies(table: Dataset, rows: Rows) -> list[Ints]:
    """The rows of each imputation, or else one set with each case once.

    Readers need not have read every case, so each case is taken from the reader with the most rows of it.
    """
    plan, repeat = table.plan, pl.col("repeat")
    if plan.repeat is None:
        rounds = repeats.of_folds(table.columns, rows)
        return [np.arange(len(rows)) if rounds is None else np.flatnonzero(rounds == 0)]
    if plan.repeated_by == "imputation":
        numbers = table.columns.identifiers(rows, plan.repeat).to_physical().to_numpy()
        return [np.flatnonzero(numbers == number) for number in np.unique(numbers)]
    pairs = _repeats(table, rows).with_columns(rows=pl.len().over("case", "repeat"))
    is_fullest = pairs.select(repeat == repeat.sort_by("rows", "repeat").last().over("case")).to_series()
    return [np.flatnonzero(is_fullest.to_numpy())]


def _repeats(table: Dataset, rows: Rows) -> pl.DataFrame:
    """Each row's `case` and `repeat`, as codes."""
    assert table.plan.repeat
    repeat = table.columns.identifiers(rows, table.plan.repeat).to_physical()
    return pl.DataFrame({"case": sampling.sample_of(table.columns, rows).cluster, "repeat": repeat})
