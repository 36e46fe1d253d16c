"""A table's columns as the spec means them: labels, groups, scores and risks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import plural, quote
from rocreport.base.notes import Note
from rocreport.base.numbers import exact
from rocreport.sources.rows import Categories, Column, Rows
from rocreport.sources.scores import Score, Sides, split
from rocreport.sources.stores import Plan, Store, round_scores
from rocreport.stats.arrays import Floats


@dataclass(frozen=True)
class Account:
    """What became of a table's rows on the way in.

    `kept` counts the rows that jobs get, and `left_out` the others by reason, in the order in which they
    went. A reason completes "left out 71 rows ...". `notes` and `methods` go to every job that reads it.
    """

    kept: int
    left_out: Sequence[tuple[str, int]] = ()
    notes: Sequence[Note] = ()
    methods: Sequence[str] = ()

    @property
    def read(self) -> int:
        return self.kept + sum(count for _, count in self.left_out)


@dataclass(frozen=True, eq=False)
class Columns:
    """Reads a store's columns. `declared` has the source's scores, and `origin` names the table in prose."""

    plan: Plan
    store: Store
    origin: str
    declared: Sequence[Score]

    def account(self) -> Account:
        rows = self.store.rows([])
        return Account(len(rows) if rows.weights is None else int(rows.weights.sum()))

    def categories(self, rows: Rows, column: Column, what: str, most: int) -> Categories:
        options = self.plan.options
        size = len(rows) if rows.weights is None else int(rows.weights.sum())
        spelt = [*(options.positive or ()), *(options.negative or ())] if what == "classes" else []
        spelt += [
            value for each, values in self.plan.where.items() if each.key == column.key for value in values
        ]
        # Normalising millions of ids one by one would be slow, so count the spellings first.
        found = rows.categories(column, spelt) if rows.distinct(column) <= 50 * most else None
        count = rows.distinct(column) if found is None else len(found.names)
        if found is None or count > most or (count > 20 and count > size / 2) or 10 < count == size:
            problem = (
                f"The column {quote(column.name)} has {count:,} different values in {plural(size, 'row')}"
            )
            remedy = f"Give a column with a few {what}, at most {most}."
            raise SpecError(f"{problem}, so it looks like an id or a measurement. {remedy}", *column.at)
        if not found.names:
            raise SpecError(
                f"The column {quote(column.name)} has only missing values. Give another.", *column.at
            )
        return found

    def labels(self, rows: Rows) -> Categories:
        if self.plan.label is None:
            raise SpecError(
                "This source has no `label`. Add it, with the column of true classes.", *self.plan.at()
            )
        return self.categories(rows, self.plan.label, "classes", limits.CLASSES)

    def sides(self, rows: Rows) -> Sides:
        labels, label = self.labels(rows), self.plan.label
        assert label

        def stray(names: list[str]) -> str:
            sizes = labels.sizes(rows.weights)
            code = min(map(labels.names.index, reversed(names)), key=lambda at: sizes[at])
            place = rows.place(int(np.argmax(labels.codes == code)), label)
            return (
                f"{place}: {quote(labels.names[code])} is a third label, in "
                f"{plural(int(sizes[code]), 'row')}."
            )

        return split(self.plan.options, labels.names, self.plan.at(), stray)

    def values(self, rows: Rows, score: Score) -> Floats:
        decimals = self.plan.options.round
        if score.levels:
            return rows.remember(("ranks", score.name), lambda: rows.ranks(score.column, score.levels))
        if decimals is None or score not in self.declared:
            return rows.numbers(score.column)
        return rows.remember(
            ("rounded", score.name),
            lambda: round_scores(rows.numbers(score.column, as_written=False), decimals),
        )

    def require(self, score: Score, low: float, high: float, remedy: str) -> None:
        """Refuse the first value outside a range, by its row."""
        rows = self.store.rows([score.column])
        values = self.values(rows, score)
        if (outside := (values < low) | (values > high)).any():
            index = int(outside.argmax())
            raise SpecError(
                f"{rows.place(index, score.column)} holds {exact(values[index])}. {remedy}", *score.at
            )

    def magnitudes(self, score: Score, remedy: str) -> None:
        """Refuse a score whose values cannot be added up and squared."""
        self.require(score, -1e150, 1e150, remedy)

    def risks(self, rows: Rows, score: Score) -> Floats:
        """A score as probabilities. This is the very array of `values` where that needs no change."""
        need = "This job needs the probability of the positive class, from 0 to 1"
        self.require(
            score, 0, 1, f"{need}. Divide percentages by 100, or leave it out with the job's `scores:`."
        )
        return self.values(rows, score)

    def total_row(self, score: Score) -> str | None:
        """The place of a last value that is the sum of all above it, as a spreadsheet's total is."""
        rows = self.store.rows([score.column])
        values = self.values(rows, score)
        with np.errstate(all="ignore"):
            is_sum = len(values) > 4 and values[-1] and abs(np.nansum(values[:-1]) / values[-1] - 1) < 1e-6
        return rows.place(len(values) - 1, score.column) if is_sum and not score.levels else None
