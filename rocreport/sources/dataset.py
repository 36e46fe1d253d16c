"""A table of labels and scores, and the questions that jobs put to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rocreport import limits
from rocreport.errors import Keys, SpecError
from rocreport.sources.rows import Categories, Column, Rows
from rocreport.sources.scores import Binary, Score, Sides, side_name, split, subset
from rocreport.sources.stores import Plan, Store, round_scores
from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.stats.counts import Counts
from rocreport.words import exact, key, plural, quote

if TYPE_CHECKING:
    from rocreport.sources.model import Model

POSITIVE, NEGATIVE, UNLABELLED, EXCLUDED = 1, 0, -1, -2


def total(mask: Mask, weights: Ints | None) -> int:
    return int(np.count_nonzero(mask) if weights is None else weights[mask].sum())


@dataclass(frozen=True)
class Labelled:
    """The rows that have a label and all of some columns. `classes` indexes `names`."""

    columns: list[Floats]
    classes: Ints
    names: list[str]
    weights: Ints | None
    row_numbers: Ints
    n_dropped: int


@dataclass(frozen=True, eq=False)
class Dataset:
    """`model` is what a sample was drawn from. `group` narrows the table to one value of a column."""

    plan: Plan
    store: Store
    origin: str
    declared: Sequence[Score]
    model: "Model | None" = None
    group: tuple[Column, str] | None = None
    analysed: dict[str, Binary[Counts]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.plan.name

    def scores(self, names: Sequence[str] | None = None) -> list[Score]:
        """The source's scores, or those of them that are named."""
        if not self.declared:
            raise SpecError("This source names no scores. Add `scores: [column, ...]`.", *self.plan.at())
        return subset(self.declared, names, self.name)

    def score(self, name: str, at: Keys) -> Score:
        """The score of that name, or else any other numeric column."""
        return next((each for each in self.declared if key(each.name) == key(name)), Score(name, name, at=at))

    def _rows(self, *scores: Score) -> tuple[Rows, Ints | slice]:
        """Rows with these scores, and which of them are in this group."""
        rows = self.store.rows([*(each.column for each in scores), *(self.group or ())[:1]])
        if self.group is None:
            return rows, slice(None)
        return rows, self._members(rows, self.group[0]).get(key(self.group[1]), np.arange(0))

    def _members(self, rows: Rows, by: Column) -> dict[str, Ints]:
        def divide() -> dict[str, Ints]:
            groups = self._categories(rows, by, "groups", limits.GROUPS)
            order = np.argsort(groups.codes.astype(np.int16), kind="stable")
            pieces = np.split(order, np.bincount(groups.codes + 1).cumsum()[:-1])[1:]
            return dict(zip(map(key, groups.names), pieces, strict=False))

        return rows.remember(("members", by.key), divide)

    def _categories(self, rows: Rows, column: Column, what: str, most: int) -> Categories:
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

    def _labels(self, rows: Rows) -> Categories:
        if self.plan.label is None:
            raise SpecError(
                "This source has no `label`. Add it, with the column of true classes.", *self.plan.at()
            )
        return self._categories(rows, self.plan.label, "classes", limits.CLASSES)

    def sides(self, *scores: Score) -> Sides:
        rows = self._rows(*scores)[0]
        labels, label = self._labels(rows), self.plan.label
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

    def _side_of_rows(self, rows: Rows, sides: Sides) -> NDArray[np.int8]:
        labels = self._labels(rows)
        roles = [
            POSITIVE if n in sides.positive else NEGATIVE if n in sides.negative else EXCLUDED
            for n in labels.names
        ]
        return rows.remember(("sides",), lambda: np.array([*roles, UNLABELLED], np.int8)[labels.codes])

    def _values(self, rows: Rows, score: Score) -> Floats:
        decimals = self.plan.options.round
        if score.levels:
            return rows.remember(("ranks", score.name), lambda: rows.ranks(score.column, score.levels))
        if decimals is None or score not in self.declared:
            return rows.numbers(score.column)
        return rows.remember(
            ("rounded", score.name),
            lambda: round_scores(rows.numbers(score.column, as_written=False), decimals),
        )

    def _two_classes(self, *scores: Score) -> tuple[list[Floats], NDArray[np.int8], Ints | None]:
        rows, index = self._rows(*scores)
        side = self._side_of_rows(rows, self.sides(*scores))[index]
        return (
            [self._values(rows, each)[index] for each in scores],
            side,
            None if rows.weights is None else rows.weights[index],
        )

    def binary(self, score: Score) -> Binary[Counts]:
        """The counts at each threshold, built once for all jobs. In a group, a class may be empty."""
        if score.name not in self.analysed:
            (values,), side, weights = self._two_classes(score)
            used, excluded = (side >= 0) & ~np.isnan(values), side == EXCLUDED
            left_out = total(~used & ~excluded, weights), total(excluded, weights)
            if any(left_out):
                values = values[used]
                side = side[used]
                weights = None if weights is None else weights[used]
            counts = Counts.of(values, side == POSITIVE, weights, score.sign)
            sides = self.sides(score)
            if self.group is None and not counts.has_both:
                absent = "negative" if counts.positives else "positive"
                problem = f"No row of the {absent} class in {self.origin} has a value of {quote(score.name)}"
                raise SpecError(f"{problem}. Give a score that both classes have.", *score.at)
            self.analysed[score.name] = Binary(
                score, counts, side_name(sides.positive), side_name(sides.negative), *left_out
            )
        return self.analysed[score.name]

    def paired(self, scores: Sequence[Score]) -> tuple[list[Floats], Mask, Ints | None]:
        """Of the rows that have all these scores: each, turned so higher is positive; class; weights."""
        columns, side, weights = self._two_classes(*scores)
        used = side >= 0
        for values in columns:
            used &= ~np.isnan(values)
        turned = [values[used] * score.sign for values, score in zip(columns, scores, strict=True)]
        return turned, side[used] == POSITIVE, None if weights is None else weights[used]

    def groups(self, by: str) -> dict[str, "Dataset"]:
        """One table for each value of a column, sorted by name. Rows without a value are in none."""
        column = Column(by, ("by",))
        rows = self.store.rows([column])
        is_label = self.plan.label is not None and self.plan.label.key == column.key
        names = (
            self._labels(rows) if is_label else self._categories(rows, column, "groups", limits.GROUPS)
        ).names
        return {name: replace(self, group=(column, name), analysed={}) for name in names}

    def size(self) -> int:
        rows, index = self._rows()
        if rows.weights is not None:
            return int(rows.weights[index].sum())
        return len(rows) if isinstance(index, slice) else len(index)

    def class_sizes(self) -> dict[str, int]:
        rows = self._rows()[0]
        labels = self._labels(rows)
        return dict(zip(labels.names, labels.sizes(rows.weights).tolist(), strict=True))

    def distinct(self, score: Score) -> tuple[Floats, Ints]:
        """A column's distinct finite values, ascending, with their counts."""
        rows, index = self._rows(score)
        values = self._values(rows, score)[index]
        finite = np.isfinite(values)
        if rows.weights is None:
            return np.unique(values[finite], return_counts=True)
        found, where = np.unique(values[finite], return_inverse=True)
        return found, np.bincount(where, rows.weights[index][finite]).astype(np.int64)

    def total_row(self, score: Score) -> str | None:
        """The place of a last value that is the sum of all above it, as a spreadsheet's total is."""
        rows = self._rows(score)[0]
        values = self._values(rows, score)
        with np.errstate(all="ignore"):
            is_sum = len(values) > 4 and values[-1] and abs(np.nansum(values[:-1]) / values[-1] - 1) < 1e-6
        return rows.place(len(values) - 1, score.column) if is_sum and not score.levels else None

    def labelled(self, scores: Sequence[Score], *, finite: bool = False) -> Labelled:
        rows = self._rows(*scores)[0]
        labels, columns = self._labels(rows), [self._values(rows, each) for each in scores]
        used = labels.codes >= 0
        for score, values in zip(scores, columns, strict=True):
            used &= ~np.isnan(values)
            if finite:
                remedy = "Correct it, or list it under `missing:`: a fit needs finite values."
                self.require(score, -1e150, 1e150, remedy)
        present, classes = np.unique(labels.codes[used], return_inverse=True)
        return Labelled(
            [values[used] for values in columns],
            classes,
            [labels.names[code] for code in present],
            None if rows.weights is None else rows.weights[used],
            rows.numbering()[used],
            total(~used, rows.weights),
        )

    def require(self, score: Score, low: float, high: float, remedy: str) -> None:
        """Refuse the first value outside a range, by its row."""
        rows = self._rows(score)[0]
        values = self._values(rows, score)
        if (outside := (values < low) | (values > high)).any():
            index = int(outside.argmax())
            raise SpecError(
                f"{rows.place(index, score.column)} holds {exact(values[index])}. {remedy}", *score.at
            )

    def risks(self, score: Score) -> Binary[Counts]:
        """As `binary`, for a score that must be the probability of the positive class."""
        need = "This job needs the probability of the positive class, from 0 to 1"
        if score.levels or score.sign < 0:
            found = "is a rating" if score.levels else "has `direction: lower`"
            raise SpecError(
                f"{need}, but {quote(score.name)} {found}. Leave it out with the job's `scores:`.", "scores"
            )
        binary = self.binary(score)
        if binary.curve.total and not 0 <= binary.curve.extent[0] <= binary.curve.extent[1] <= 1:
            self.require(
                score, 0, 1, f"{need}. Divide percentages by 100, or leave it out with the job's `scores:`."
            )
        return binary
