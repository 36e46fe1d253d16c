"""A table's columns as the spec means them: labels, groups, scores and risks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import by_name, key, plural, quote
from rocreport.base.numbers import exact
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import CellKind, NotANumber, Readings, Rows, Weights, remembered
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.read_log import WEIGHTLESS
from rocreport.sources.stores.base import Store, round_scores
from rocreport.sources.study import confidence, grouping
from rocreport.sources.study.design.times import follow_up_times
from rocreport.sources.study.grouping import Bands, By
from rocreport.sources.study.missing_codes import refuse_code
from rocreport.sources.study.scores import MEANINGS, Score, Sides, split
from rocreport.stats.arrays import Floats, Ints, Mask

if TYPE_CHECKING:
    from rocreport.sources.study.derived.fitting import Derived, Fitter

# A risk may lie this far outside 0 to 1, as a sum of probabilities can.
_SLACK = 1e-9
_ONLY_RANKED = "Use the score in jobs that only rank it, such as `roc` and `threshold`."
_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]*[1-9]")


@dataclass(frozen=True, eq=False)
class Columns:
    """Reads a store's columns. `origin` names the table in prose.

    `fitter` makes the derived scores. `borrowed` are the inputs of another source's `fit_on` score.
    """

    plan: Plan
    store: Store
    origin: str
    fitter: "Fitter | None" = None
    borrowed: tuple[Score, ...] = ()

    @property
    def rows(self) -> Rows:
        """The rows that jobs get. Once they are read, the store's log says what became of the others."""
        return self.store.rows([])

    def header(self, stem: str = "") -> list[str]:
        """The names of the table's columns. A `stem` such as "logits[" adds the paths into that column."""
        try:
            return self.store.header(stem)
        except SpecError as mistake:
            raise mistake.under(*self.plan.at()) from None

    def categories(self, rows: Rows, column: Column, what: str, most: int) -> Categories:
        """A column of `what`, such as "groups". Refuses over `most` values, and what looks like an id."""
        self._refuse_derived(column)
        size, named = rows.size(), f"The column {quote(column.name)}"
        tests = [test for test in self.plan.conditions if test.column.key == column.key]
        spelt = (*(self.plan.labels if what == "classes" else ()), *chain(*(test.values for test in tests)))
        # Normalising millions of ids one by one would be slow, so count the spellings first.
        values = rows.categories(column, spelt) if rows.distinct(column) <= 50 * most else None
        count = rows.distinct(column) if values is None else len(values.names)
        is_sparse = count > max(20, size / 2) or 10 < count == size
        if what == "classes" and values and not any(map(_FRACTION.fullmatch, values.names)):
            is_sparse = 10 < count > 0.9 * size  # A test set may well have few rows in each of many classes.
        if values is None or count > most or is_sparse:
            problem = f"{named} has {count:,} different values in {plural(size, 'row')}"
            remedy = f"Give a column with a few {what}, at most {most}."
            raise SpecError(f"{problem}, so it looks like an id or a measurement. {remedy}", *column.at)
        if not values.names:
            raise SpecError(f"{named} has only missing values. Give another.", *column.at)
        return values

    def _refuse_derived(self, column: Column) -> None:
        if any(score.inputs and score.column.key == column.key for score in self.plan.scores):
            remedy = f"To group by it, write `{{column: {column.name}, edges: [0.2, 0.5]}}`."
            problem = f"{quote(column.name)} is a derived risk, and holds no names"
            raise SpecError(f"{problem}. {remedy}", *column.at)

    def labels(self, rows: Rows) -> Categories:
        if self.plan.label is None:
            remedy = "Add it, with the column of true classes."
            raise SpecError(f"This source has no `label`. {remedy}", *self.plan.at())
        return self.categories(rows, self.plan.label, "classes", limits.LABELS)

    def sides(self, rows: Rows) -> Sides:
        labels = self.labels(rows)
        assert self.plan.label
        stray = partial(third_label, rows, self.plan.label, labels)
        try:
            return split(self.plan.options, labels.names, self.plan.at(), stray)
        except SpecError as mistake:
            if count := self.store.log.left_out[WEIGHTLESS]:
                cause = f"That is after leaving out {plural(count, 'row')} {WEIGHTLESS}."
                raise SpecError(f"{mistake.message} {cause}", *mistake.at) from None
            raise

    @remembered
    def groups(self, rows: Rows, by: By) -> Categories:
        """The groups of `by`. `rows` must have `by_columns(by)`."""
        dictionary, parts = self.plan.dictionary, []
        title = grouping.by_title(by, dictionary)
        for column, bands in grouping.by_parts(by):
            groups = _few(self._groups(rows, column, bands), title)
            titles = dictionary.values(column.name, groups.names)
            if bands.edges and (self.plan.options.unit or dictionary.entries):
                worded = {name: title for name, title in titles.items() if title != name}
                titles = grouping.band_titles(bands.edges, dictionary[column.name].unit) | worded
            parts.append(replace(groups, titles=[titles[name] for name in groups.names]))
        return reduce(lambda first, second: _few(grouping.crossed(first, second), title), parts)

    def _groups(self, rows: Rows, column: Column, bands: Bands) -> Categories:
        score = self.plan.score_in(column)
        if bands.edges:
            values = self.values(rows, score) if score and not score.levels else rows.numbers(column)
            return grouping.of_numbers(values, bands.edges)
        if bands.every:
            self._refuse_derived(column)
            return grouping.of_days(rows.days(column, self.store.log.day_orders.get(column.key)), bands.every)
        if self.plan.label and self.plan.label.key == column.key:
            named = self.labels(rows)
        else:
            named = self.categories(rows, column, "groups", limits.GROUPS)
        dtype = rows.spellings(column).dtype
        order = dtype.categories.to_list() if isinstance(dtype, pl.Enum) else []
        return grouping.of_categories(named, score.levels if score and score.levels else order)

    @remembered
    def identifiers(self, rows: Rows, column: Column) -> pl.Series:
        """A column that must have a value in every row, as categories in alphabetical order."""
        spellings = rows.spellings(column)  # Each is read as text only once.
        ids = replace(rows, frame=spellings.to_frame()).ids(column)
        ids = ids.cast(pl.Enum(ids.drop_nulls().unique().sort()))
        indices = pl.int_range(len(ids), dtype=pl.UInt32, eager=True)
        cells = rows.plain(column).to_physical()
        ids = ids.gather(cells.replace_strict(spellings.to_physical(), indices, default=None))
        if ids.has_nulls():
            remedy = "Every row needs a value here. Fill it in, or leave the row out with `where`."
            raise SpecError(f"{rows.place(ids.is_null(), column)} is missing. {remedy}", *column.at)
        return ids

    @remembered
    def sampling(self, rows: Rows) -> Weights | None:
        """The rows' sampling weights, if the source has any."""
        return rows.sampling(self.plan.weight) if self.plan.weight else None

    def require_weights(self, rows: Rows, index: Ints | slice) -> None:
        """Refuse a missing weight among the rows that an estimate uses."""
        if (weights := self.sampling(rows)) and (missing := np.isnan(weights.total[index])).any():
            assert self.plan.weight
            place = rows.place(int(np.arange(len(rows))[index][missing.argmax()]), self.plan.weight)
            remedy = "Fill it in, or give 0 to leave the row out."
            raise SpecError(f"{place}: the weight is missing. {remedy}", *self.plan.weight.at)

    def times(self, rows: Rows) -> Floats:
        """The follow-up times of a source that has `time`."""
        return follow_up_times(self.plan, self.store.log, rows)

    def derived(self, rows: Rows, score: Score) -> "Derived":
        assert self.fitter
        return self.fitter(rows, score, self)

    def inputs(self, rows: Rows) -> list[Score]:
        """The columns that derived scores are fitted on. Skips unreadable ones, which no job may need."""
        named = [given.score for score in self.plan.scores for given in score.inputs]
        usable: dict[str, Score] = {}
        for score in (*named, *self.borrowed):
            with suppress(SpecError):
                usable.setdefault(score.column.key, self.as_read(rows, score))
        return list(usable.values())

    def measurements(self, rows: Rows) -> list[Score]:
        """The scores that weights may depend on. A derived one needs the weights, so its inputs stand in."""
        scores = [*(score for score in self.plan.scores if not score.inputs), *self.inputs(rows)]
        return list({score.column.key: score for score in scores}.values())

    @remembered
    def as_read(self, rows: Rows, score: Score) -> Score:
        """An input of a derived score, given `levels` if it is undeclared and holds categories."""
        try:
            values = self.values(rows, score)
        except SpecError as unreadable:
            names: list[str] = []
            with suppress(SpecError):
                names = self.categories(rows, score.column, "values", limits.CLASSES).names
            # Numbers among the words mean that a cell was mistyped.
            if score in self.plan.scores or not names or any(by_name(name)[0] == 0 for name in names):
                raise unreadable if score in self.plan.scores else _of_input(unreadable) from None
            names = sorted(names, key=lambda name: MEANINGS.get(key(name)) != "no")
            titles = self.plan.dictionary.values(score.name, names).values()
            return replace(score, levels=tuple(names), level_titles=tuple(titles))
        if score in self.plan.scores:
            return score
        if not (score.levels or score.limits):
            refuse_code(rows, score, values, is_input=True)
        if self.plan.dictionary[score.name].values and len(np.unique(values[~np.isnan(values)])) > 2:
            names = self.categories(rows, score.column, "values", 1 + len(rows)).names
            titles = self.plan.dictionary.values(score.name, names).values()
            # If the dictionary names every code, they are categories and not amounts.
            if all(title != name for name, title in zip(names, titles, strict=True)):
                return replace(score, levels=tuple(names), level_titles=tuple(titles))
        return score

    @remembered
    def _readings(self, rows: Rows, score: Score) -> Readings:
        if score.inputs:
            return Readings(self.derived(rows, score).risks)
        if score.levels:
            return rows.ranks(score.column, score.levels)
        decimals = self.plan.options.round if self.plan.score_in(score.column) else None
        cells = rows.readings(score.column, as_written=decimals is None)
        if decimals is not None:
            cells = replace(cells, values=round_scores(cells.values, decimals))
        if score.limits:
            return _ranked(rows, score, cells)
        if score in self.plan.scores:
            refuse_code(rows, score, cells.values)
        if score.predicted:
            classes = self.labels(rows).names, self.sides(rows)
            return replace(cells, values=confidence.risks(rows, score, cells.values, *classes, self.store))
        return cells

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
            problem = f"{rows.place(outside, score.column)} holds {exact(values[outside][0])}"
            raise SpecError(f"{problem}. {remedy}", *score.at)

    def measured(self, score: Score, remedy: str = _ONLY_RANKED) -> None:
        """Refuse a score that has values beyond a detection limit, which have a rank but no size."""
        if not score.limits:
            return
        rows = self.store.rows([score.column])
        kinds = self._readings(rows, score).kinds
        if kinds is not None and (beyond := kinds >= CellKind.BELOW_LIMIT).any():
            problem = f"{rows.place(beyond, score.column)} lies beyond a detection limit"
            need = "`limits: rank` gives it a rank, but this job needs its size"
            raise SpecError(f"{problem}. {need}. {remedy}", *score.at)

    def magnitudes(self, score: Score, remedy: str) -> None:
        """Refuse a score whose values cannot be added up and squared."""
        self.measured(score)
        self.require(score, -1e150, 1e150, remedy)

    @remembered
    def holds_risks(self, rows: Rows, score: Score) -> bool:
        """Whether a score's values are probabilities as they stand. Refuses a score that is no risk."""
        self.measured(score)
        values = self.values(rows, score)
        low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
        if score.scale != "logit":
            top = 100 if score.scale == "percent" else 1
            remedy = _no_risk(score, low, high)
            if self.plan.scores and key(score.name) not in (key(own.name) for own in self.plan.scores):
                remedy = (
                    "Only a risk has a logit. If it is in percent or log odds, list it under `scores` "
                    "with its `scale`. If it is no risk, list it as it is under `combine`."
                )
            self.require(score, -_SLACK * top, top + _SLACK * top, remedy)
        return bool(score.scale == "probability" and low >= 0 and high <= 1)


def _of_input(mistake: SpecError) -> SpecError:
    """The mistake, with advice that suits an input of a derived score."""
    need = "A fit takes numbers, or text with a few values"
    remedy = f"{need}. Correct it, or list it under `missing` if nothing was measured."
    return mistake.with_remedy(remedy) if isinstance(mistake, NotANumber) else mistake


def third_label(rows: Rows, label: Column, labels: Categories, names: Sequence[str]) -> str:
    """A sentence on where to find the rarest of these labels."""
    sizes = labels.sizes(rows.weights)
    code = min(map(labels.names.index, reversed(names)), key=lambda at: sizes[at])
    place, count = rows.place(labels.codes == code, label), plural(int(sizes[code]), "row")
    return f"{place}: {quote(labels.names[code])} is a third label, in {count}."


def _few(groups: Categories, title: str) -> Categories:
    """Refuses no groups at all, and too many."""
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
    if low >= -_SLACK and high > 100:
        return f"{need}. Correct it, or {otherwise}."
    what, scale = ("logits (log odds)", "logit") if low < -_SLACK else ("risks in percent", "percent")
    return f"{need}. If these are {what}, add `scale: {scale}` to the score. If not, {otherwise}."


def _ranked(rows: Rows, score: Score, cells: Readings) -> Readings:
    """Ties the cells beyond a detection limit just past it, so that a cut-off at the limit is right."""
    assert cells.kinds is not None
    values = cells.values.copy()
    for kind, sign, side in ((CellKind.BELOW_LIMIT, -1, "below"), (CellKind.ABOVE_LIMIT, 1, "above")):
        if not (beyond := cells.kinds == kind).any():
            continue
        outward = sign * cells.values
        nearest, farthest = outward[beyond].min(), outward[beyond].max()
        if (wrong := ~beyond & (outward > nearest)).any():
            value = f"{rows.place(wrong, score.column)} holds {exact(cells.values[wrong][0])}"
            problem = f"{value}, which is {side} the limit {exact(sign * nearest)} of other rows"
            remedy = f"Write every value {side} that limit as {'<' if sign < 0 else '>'}{sign * nearest:g}."
            raise SpecError(f"{problem}, so their order is unknown. {remedy}", *score.at)
        step = 10.0 ** (np.floor(np.log10(abs(farthest) or 1)) - 5)
        values[beyond] = sign * float(f"{farthest + step:.15g}")
    return replace(cells, values=values)
