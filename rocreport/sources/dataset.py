"""A table of labels and scores, and the questions that jobs put to it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import in_prose, key, listing, plural, quote
from rocreport.base.notes import Note
from rocreport.base.numbers import percent
from rocreport.sources.binary import Binary
from rocreport.sources.columns import Columns
from rocreport.sources.rows import Column, Rows
from rocreport.sources.scores import Score, Sides, direction, side_name, subset
from rocreport.sources.stores import Plan
from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.stats.counts import Counts
from rocreport.stats.models.pair import Pair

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
    """`theory` gives what a sample was drawn from. `group` narrows the table to one value of a column."""

    columns: Columns
    theory: Callable[[], Pair] | None = None
    group: tuple[Column, str] | None = None
    analysed: dict[str, Binary[Counts]] = field(default_factory=dict)

    @property
    def plan(self) -> Plan:
        return self.columns.plan

    @property
    def origin(self) -> str:
        return self.columns.origin

    @property
    def declared(self) -> Sequence[Score]:
        return self.columns.declared

    def for_job(self) -> "Dataset":
        return self

    def notes(self) -> list[Note]:
        return list(self.columns.account().notes)

    def methods(self) -> list[str]:
        return list(self.columns.account().methods)

    def facts(self) -> list[tuple[str, str]]:
        facts = []
        with suppress(SpecError):  # Labels that no job used may be unusable.
            size, binaries = self.size(), list(self.analysed.values())
            facts.append(("Rows", f"{size:,}"))
            if where := self.plan.options.where:
                facts.append(
                    (
                        "Only",
                        "; ".join(f"{name} is {listing(values, 'or', 4)}" for name, values in where.items()),
                    )
                )
            if not binaries:
                return [
                    *facts,
                    (
                        "Classes",
                        listing(
                            (f"{name} ({count:,})" for name, count in self.class_sizes().items()), most=8
                        ),
                    ),
                ]
            sides, sizes = self.sides(), self.class_sizes()
            for label, names in (("Positive", sides.positive), ("Negative", sides.negative)):
                count = sum(sizes[name] for name in names)
                facts.append((label, f"{in_prose(side_name(names))}: {count:,} ({percent(count / size)})"))
            least, most = (pick(each.n_dropped + each.n_excluded for each in binaries) for pick in (min, max))
            left_out = f"{least:,} to {most:,} rows, by score" if least < most else plural(most, "row")
            facts.append(("Left out", left_out if most else "none"))
            facts.append(
                ("Direction", direction([each.score for each in binaries], in_prose(binaries[0].positive)))
            )
        return facts

    def sides(self, *scores: Score) -> Sides:
        return self.columns.sides(self._rows(*scores)[0])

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
        rows = self.columns.store.rows([*(each.column for each in scores), *(self.group or ())[:1]])
        if self.group is None:
            return rows, slice(None)
        return rows, self._members(rows, self.group[0]).get(key(self.group[1]), np.arange(0))

    def _members(self, rows: Rows, by: Column) -> dict[str, Ints]:
        def divide() -> dict[str, Ints]:
            groups = self.columns.categories(rows, by, "groups", limits.GROUPS)
            order = np.argsort(groups.codes.astype(np.int16), kind="stable")
            pieces = np.split(order, np.bincount(groups.codes + 1).cumsum()[:-1])[1:]
            return dict(zip(map(key, groups.names), pieces, strict=False))

        return rows.remember(("members", by.key), divide)

    def _side_of_rows(self, rows: Rows, sides: Sides) -> NDArray[np.int8]:
        labels = self.columns.labels(rows)
        roles = [
            POSITIVE if n in sides.positive else NEGATIVE if n in sides.negative else EXCLUDED
            for n in labels.names
        ]
        return rows.remember(("sides",), lambda: np.array([*roles, UNLABELLED], np.int8)[labels.codes])

    def _two_classes(self, *scores: Score) -> tuple[list[Floats], NDArray[np.int8], Ints | None]:
        rows, index = self._rows(*scores)
        side = self._side_of_rows(rows, self.sides(*scores))[index]
        return (
            [self.columns.values(rows, each)[index] for each in scores],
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
        rows = self.columns.store.rows([column])
        is_label = self.plan.label is not None and self.plan.label.key == column.key
        names = (
            self.columns.labels(rows)
            if is_label
            else self.columns.categories(rows, column, "groups", limits.GROUPS)
        ).names
        return {name: replace(self, group=(column, name), analysed={}) for name in names}

    def size(self) -> int:
        rows, index = self._rows()
        if rows.weights is not None:
            return int(rows.weights[index].sum())
        return len(rows) if isinstance(index, slice) else len(index)

    def class_sizes(self) -> dict[str, int]:
        rows = self._rows()[0]
        labels = self.columns.labels(rows)
        return dict(zip(labels.names, labels.sizes(rows.weights).tolist(), strict=True))

    def distinct(self, score: Score) -> tuple[Floats, Ints]:
        """A column's distinct finite values, ascending, with their counts."""
        rows, index = self._rows(score)
        values = self.columns.values(rows, score)[index]
        finite = np.isfinite(values)
        if rows.weights is None:
            return np.unique(values[finite], return_counts=True)
        found, where = np.unique(values[finite], return_inverse=True)
        return found, np.bincount(where, rows.weights[index][finite]).astype(np.int64)

    def labelled(self, scores: Sequence[Score], *, finite: bool = False) -> Labelled:
        rows = self._rows(*scores)[0]
        labels, columns = self.columns.labels(rows), [self.columns.values(rows, each) for each in scores]
        used = labels.codes >= 0
        for score, values in zip(scores, columns, strict=True):
            used &= ~np.isnan(values)
            if finite:
                remedy = "Correct it, or list it under `missing:`: a fit needs finite values."
                self.columns.magnitudes(score, remedy)
        present, classes = np.unique(labels.codes[used], return_inverse=True)
        return Labelled(
            [values[used] for values in columns],
            classes,
            [labels.names[code] for code in present],
            None if rows.weights is None else rows.weights[used],
            rows.numbering()[used],
            total(~used, rows.weights),
        )

    def risks(self, score: Score) -> Binary[Counts]:
        """As `binary`, for a score that must be the probability of the positive class."""
        need = "This job needs the probability of the positive class, from 0 to 1"
        if score.levels or score.sign < 0:
            found = "is a rating" if score.levels else "has `direction: lower`"
            raise SpecError(
                f"{need}, but {quote(score.name)} {found}. Leave it out with the job's `scores:`.", "scores"
            )
        self.columns.risks(self._rows(score)[0], score)
        return self.binary(score)
