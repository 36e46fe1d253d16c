"""A table's columns as the spec means them: labels, groups, scores and risks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import PurePath

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import listing, plural, quote
from rocreport.base.notes import Note
from rocreport.base.numbers import exact
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import CellKind, Readings, Rows, Weights
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.read_log import TOTALS, WEIGHTLESS
from rocreport.sources.shape.stores import Store, round_scores
from rocreport.sources.study import grouping
from rocreport.sources.study.grouping import Bands, By
from rocreport.sources.study.missing_codes import refuse_code
from rocreport.sources.study.scores import Score, Sides, split
from rocreport.stats.arrays import Floats, Ints, Mask

# A risk may lie this far outside 0 to 1, as a sum of probabilities can.
_SLACK = 1e-9
_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]*[1-9]")


@dataclass(frozen=True)
class ReadSummary:
    """How many of a table's rows were kept, and why the others were not.

    `kept` counts the rows that jobs get, and `left_out` the others by reason, in the order in which they
    went. A reason completes "left out 71 rows ...". `notes` and `methods` go to every job that reads it.
    `n_dropped` counts those of the rows left out that went for a missing value, in a column of `where`.
    """

    kept: int
    left_out: Sequence[tuple[str, int]] = ()
    notes: Sequence[Note] = ()
    methods: Sequence[str] = ()
    n_dropped: int = 0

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

    def account(self) -> ReadSummary:
        kept, log = self.store.rows([]).size(), self.store.log
        left_out = [(reason, count) for reason, count in log.left_out.items() if count]
        left_out.sort(key=lambda loss: loss[0] != TOTALS)  # Any part may have them.
        notes = [*log.notes(), *filter(None, map(self._lost_digits, self.declared))]
        return ReadSummary(kept, left_out, notes, self._methods(), log.n_dropped)

    def _lost_digits(self, score: Score) -> Note | None:
        """Above 2**53, whole numbers that differ may be one and the same float."""
        if score.levels or not self.store.has_read(score.column):
            return None
        rows = self.store.rows([score.column])

        def tied() -> int:
            with suppress(SpecError):  # A score that no job used may be unusable.
                values = self.values(rows, score)
                if np.fmax.reduce(values) >= 2.0**53 or np.fmin.reduce(values) <= -(2.0**53):
                    large = (np.abs(values) >= 2.0**53) & (np.abs(values) < 1e30)
                    return rows.size(large) - len(np.unique(values[large]))
            return 0

        if not rows.remember(("tied", score.name), tied):
            return None
        problem = (
            f"{score.title} has values of 16 digits or more that tie, since only about 15 digits are kept"
        )
        return Note("digits-lost", f"{problem}. If they differ, subtract a constant from the column first.")

    def _methods(self) -> list[str]:
        options, sentences = self.plan.options, []
        if options.join:
            other = PurePath(options.join.file).name
            sentences.append(f"Rows were matched to those of {other} by {listing(options.join.pairs)}.")
        if options.long:
            sentences.append(
                f"The values of each {options.long.name} were paired by {listing(options.long.id)}."
            )
        if conditions := self.plan.conditions:
            sentences.append(f"Only rows in which {listing(test.phrase for test in conditions)} were used.")
        if options.round is not None:
            sentences.append(f"Scores were rounded to the nearest {exact(10.0**-options.round)}.")
        if ranked := [own.title for own in self.declared if own.limits]:
            tied = "were tied below or above all measured values"
            sentences.append(f"Values of {listing(ranked)} beyond a detection limit {tied}.")
        return sentences

    def header(self, stem: str = "") -> list[str]:
        """The names of the table's columns. A `stem` such as "logits[" adds the paths into that column."""
        try:
            return self.store.header(stem)
        except SpecError as mistake:
            raise mistake.under(*self.plan.at()) from None

    def categories(self, rows: Rows, column: Column, what: str, most: int) -> Categories:
        size = rows.size()
        spelt = [*self.plan.labels] if what == "classes" else []
        spelt += [
            value for test in self.plan.conditions if test.column.key == column.key for value in test.values
        ]
        # Normalising millions of ids one by one would be slow, so count the spellings first.
        values = rows.categories(column, spelt) if rows.distinct(column) <= 50 * most else None
        count = rows.distinct(column) if values is None else len(values.names)
        is_sparse = count > max(20, size / 2) or 10 < count == size
        if what == "classes" and values and not any(map(_FRACTION.fullmatch, values.names)):
            is_sparse = 10 < count > 0.9 * size  # A test set may well have few rows in each of many classes.
        if values is None or count > most or is_sparse:
            problem = (
                f"The column {quote(column.name)} has {count:,} different values in {plural(size, 'row')}"
            )
            remedy = f"Give a column with a few {what}, at most {most}."
            raise SpecError(f"{problem}, so it looks like an id or a measurement. {remedy}", *column.at)
        if not values.names:
            raise SpecError(
                f"The column {quote(column.name)} has only missing values. Give another.", *column.at
            )
        return values

    def labels(self, rows: Rows) -> Categories:
        if self.plan.label is None:
            raise SpecError(
                "This source has no `label`. Add it, with the column of true classes.", *self.plan.at()
            )
        return self.categories(rows, self.plan.label, "classes", limits.LABELS)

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

        try:
            return split(self.plan.options, labels.names, self.plan.at(), stray)
        except SpecError as mistake:
            if count := self.store.log.left_out[WEIGHTLESS]:
                cause = f"That is after leaving out {plural(count, 'row')} {WEIGHTLESS}."
                raise SpecError(f"{mistake.message} {cause}", *mistake.at) from None
            raise

    def groups(self, rows: Rows, by: By) -> Categories:
        """The groups of `by`. `rows` must have `by_columns(by)`."""

        def cross(first: Categories, second: Categories) -> Categories:
            return _few(grouping.crossed(first, second), by)

        def divide() -> Categories:
            parts = [_few(self._groups(rows, *part), by) for part in grouping.by_parts(by)]
            return reduce(cross, parts)

        return rows.remember(("groups", repr(by)), divide)

    def _groups(self, rows: Rows, column: Column, bands: Bands) -> Categories:
        score = next((own for own in self.declared if own.column.key == column.key), None)
        if bands.edges:
            values = self.values(rows, score) if score and not score.levels else rows.numbers(column)
            return grouping.of_numbers(values, bands.edges)
        if bands.every:
            return grouping.of_days(rows.days(column, self.store.log.day_orders.get(column.key)), bands.every)
        if self.plan.label and self.plan.label.key == column.key:
            named = self.labels(rows)
        else:
            named = self.categories(rows, column, "groups", limits.GROUPS)
        dtype = rows.spellings(column).dtype
        order = dtype.categories.to_list() if isinstance(dtype, pl.Enum) else []
        return grouping.of_categories(named, score.levels if score and score.levels else order)

    def identifiers(self, rows: Rows, column: Column) -> pl.Series:
        """A column that must have a value in every row, as categories in alphabetical order."""

        def number() -> pl.Series:
            cells = rows.plain(column)
            if cells.dtype == pl.String:
                cells = cells.cast(pl.Categorical(pl.Categories.random()))
            raw = cells.to_physical()
            if cells.dtype.is_integer() and not raw.is_between(0, 8 * len(raw)).all():
                raw = raw.rank("dense")
            # Only one row for each spelling is read as text. Place 0 is that of an empty cell.
            places = (raw.cast(pl.Int64) + 1).fill_null(0).to_numpy()
            first = np.full(places.max() + 1, len(places))
            np.minimum.at(first, places, np.arange(len(places)))
            first = np.sort(first[first < len(places)])
            ids = replace(rows, frame=cells.gather(first).to_frame()).ids(column)
            if ids.has_nulls():
                place = rows.place(int(first[ids.is_null().arg_true()[0]]), column)
                remedy = "Every row needs a value here. Fill it in, or leave the row out with `where`."
                raise SpecError(f"{place} is missing. {remedy}", *column.at)
            codes = np.zeros(places.max() + 1, np.int64)
            codes[places[first]] = np.arange(len(first))
            return ids.cast(pl.Enum(ids.unique().sort())).gather(codes[places])

        return rows.remember(("identifiers", column.frame_name), number)

    def sampling(self, rows: Rows) -> Weights | None:
        """The rows' sampling weights, if the source has any."""
        weight = self.plan.weight
        return None if weight is None else rows.remember(("sampling",), lambda: rows.sampling(weight))

    def require_weights(self, rows: Rows, index: Ints | slice) -> None:
        """Refuse a missing weight among the rows that an estimate uses."""
        if (weights := self.sampling(rows)) and (missing := np.isnan(weights.total[index])).any():
            assert self.plan.weight
            place = rows.place(int(np.arange(len(rows))[index][missing.argmax()]), self.plan.weight)
            remedy = "Fill it in, or give 0 to leave the row out."
            raise SpecError(f"{place}: the weight is missing. {remedy}", *self.plan.weight.at)

    def times(self, rows: Rows) -> Floats:
        """The follow-up times of a source that has `time`."""
        assert self.plan.time
        return rows.amounts(self.plan.time, "time")

    def _readings(self, rows: Rows, score: Score) -> Readings:
        decimals = self.plan.options.round if score in self.declared else None

        def read() -> Readings:
            if score.levels:
                return rows.ranks(score.column, score.levels)
            cells = rows.readings(score.column, as_written=decimals is None)
            if decimals is not None:
                cells = replace(cells, values=round_scores(cells.values, decimals))
            if score.limits:
                return _ranked(rows, score, cells)
            if score in self.declared:
                refuse_code(rows, score, cells.values)
            return cells

        return rows.remember(("score", score.name, decimals), read)

    def values(self, rows: Rows, score: Score) -> Floats:
        """A score in the column's units, NaN where it is missing or indeterminate."""
        return self._readings(rows, score).values

    def indeterminate(self, rows: Rows, score: Score) -> Mask | None:
        """The rows whose value is neither result, or None for a score without `indeterminate`."""
        kinds = self._readings(rows, score).kinds
        return None if kinds is None or not score.use.indeterminate else kinds == CellKind.INDETERMINATE

    def require(self, score: Score, low: float, high: float, remedy: str) -> None:
        """Refuse the first value outside a range, by its row."""
        rows = self.store.rows([score.column])
        values = self.values(rows, score)
        if (outside := (values < low) | (values > high)).any():
            index = int(outside.argmax())
            raise SpecError(
                f"{rows.place(index, score.column)} holds {exact(values[index])}. {remedy}", *score.at
            )

    def measured(self, score: Score) -> None:
        """Refuse a score that has values beyond a detection limit, which have a rank but no size."""
        if not score.limits:
            return
        rows = self.store.rows([score.column])
        kinds = self._readings(rows, score).kinds
        if kinds is not None and (beyond := kinds >= CellKind.BELOW_LIMIT).any():
            problem = f"{rows.place(int(beyond.argmax()), score.column)} lies beyond a detection limit"
            remedy = "Use the score in jobs that only rank it, such as `roc` and `threshold`."
            raise SpecError(
                f"{problem}. `limits: rank` gives it a rank, but this job needs its size. {remedy}", *score.at
            )

    def magnitudes(self, score: Score, remedy: str) -> None:
        """Refuse a score whose values cannot be added up and squared."""
        self.measured(score)
        self.require(score, -1e150, 1e150, remedy)

    def risks(self, rows: Rows, score: Score) -> Floats:
        """A score as probabilities. This is the very array of `values` where that needs no change."""
        self.measured(score)
        values = self.values(rows, score)
        low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
        if score.scale != "logit":
            top = 100 if score.scale == "percent" else 1
            self.require(score, -_SLACK * top, top + _SLACK * top, _no_risk(score, low, high))
        if score.scale == "probability" and low >= 0 and high <= 1:
            return values
        return rows.remember(("risks", score.name), lambda: score.to_risk(values))


def _few(groups: Categories, by: By) -> Categories:
    title = grouping.by_title(by)
    if not groups.names:
        raise SpecError(f"No row has a value for {title}. Give another column.", "by")
    if len(groups.names) > limits.GROUPS:
        problem = f"There are {len(groups.names):,} groups by {title}, but the limit is {limits.GROUPS}"
        raise SpecError(f"{problem}. Use fewer columns or a longer period, or narrow it with `where`.", "by")
    return groups


def _no_risk(score: Score, low: float, high: float) -> str:
    """What to do about a score whose values, from `low` to `high`, are not risks."""
    otherwise = "leave it out with the job's `scores:`"
    if score.scale == "percent":
        return f"With `scale: percent`, a risk lies from 0 to 100. Correct it, or {otherwise}."
    need = "This job needs the probability of the positive class, from 0 to 1"
    if low < -_SLACK:
        return (
            f"{need}. If these are logits (log odds), add `scale: logit` to the score. If not, {otherwise}."
        )
    if high <= 100:
        return (
            f"{need}. If these are risks in percent, add `scale: percent` to the score. If not, {otherwise}."
        )
    return f"{need}. Correct it, or {otherwise}."


def _ranked(rows: Rows, score: Score, cells: Readings) -> Readings:
    """The cells beyond a detection limit tie just past it, so that a cut-off at the limit is right."""
    assert cells.kinds is not None
    values = cells.values.copy()
    for kind, sign, side in ((CellKind.BELOW_LIMIT, -1, "below"), (CellKind.ABOVE_LIMIT, 1, "above")):
        if not (beyond := cells.kinds == kind).any():
            continue
        outward = sign * cells.values
        nearest, farthest = outward[beyond].min(), outward[beyond].max()
        if (wrong := ~beyond & (outward > nearest)).any():
            index = int(wrong.argmax())
            problem = (
                f"{rows.place(index, score.column)} holds {exact(cells.values[index])}, which is {side} the "
                f"limit {exact(sign * nearest)} of other rows, so their order is unknown"
            )
            remedy = f"Write every value {side} that limit as {'<' if sign < 0 else '>'}{sign * nearest:g}."
            raise SpecError(f"{problem}. {remedy}", *score.at)
        step = 10.0 ** (np.floor(np.log10(abs(farthest) or 1)) - 5)
        values[beyond] = sign * float(f"{farthest + step:.15g}")
    return replace(cells, values=values)
