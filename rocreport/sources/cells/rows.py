"""The columns that a report uses, as they were read, and their strict conversion."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import wraps
from itertools import dropwhile
from typing import NamedTuple, ParamSpec, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError
from rocreport.base.memory import Remembering
from rocreport.base.names import key, quote, quoted
from rocreport.base.notes import Note
from rocreport.base.numbers import exact
from rocreport.base.options import Options
from rocreport.base.terms import spell_option
from rocreport.sources.cells import durations, numerals
from rocreport.sources.cells.categories import Categories, same_number
from rocreport.sources.cells.column import (
    CAPTION,
    PART,
    ROW,
    TALLY,
    TWIN,
    WEIGHT,
    WEIGHTS,
    Column,
    is_mixed,
    text_of,
)
from rocreport.sources.cells.dates import local, parse_days
from rocreport.sources.options.follow_up import SECONDS
from rocreport.sources.options.source import SourceOptions
from rocreport.stats.arrays import Floats, Ints, Mask

MISSING_LABELS = ("na", "n/a", "#n/a", "#na", "nan", "null", "<na>", ".", "\\n", "?")
MISSING_NUMBERS = (*MISSING_LABELS, "none", "-", "--", "–", "—", "n.a.", "nil", "missing", "-nan")


P = ParamSpec("P")
T = TypeVar("T")


class NotANumber(SpecError):
    """A numeric column has a cell that is not a number."""

    def __init__(self, problem: str, remedy: str, at: Keys) -> None:
        super().__init__(f"{problem} {remedy}", *at)
        self.problem = problem

    def with_remedy(self, remedy: str) -> SpecError:
        """The same error with other advice, for a column that lacks a score's options."""
        return SpecError(f"{self.problem} {remedy}", *self.at)


class CellKind(IntEnum):
    """What a score's cell holds."""

    MEASURED = 0
    INDETERMINATE = 1
    BELOW_LIMIT = 2
    ABOVE_LIMIT = 3


_LIMITS = {CellKind.BELOW_LIMIT: r"^\s*(<=?|≤)\s*", CellKind.ABOVE_LIMIT: r"^\s*(>=?|≥)\s*"}


@dataclass(frozen=True)
class Readings:
    """A column's numbers: NaN where there is none, and the limit itself for a cell beyond one.

    `kinds` has each cell's CellKind, and is None for a column with neither limits nor indeterminate values.
    """

    values: Floats
    kinds: NDArray[np.int8] | None = None


class Weights(NamedTuple):
    """For each row: the sum of its cases' sampling weights, that of their squares, and their extremes."""

    total: Floats
    squares: Floats
    lightest: Floats
    heaviest: Floats


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Caches a function's result on its `Rows` argument, keyed by the arguments after that one.

    Earlier arguments are not in the key, so the rows must determine them.
    """

    def identity(argument: object) -> object:
        if isinstance(argument, Column):
            return argument.key
        return repr(argument) if isinstance(argument, list | Options) else argument

    @wraps(function)
    def once(*arguments: P.args, **named: P.kwargs) -> T:
        rows, *others = dropwhile(lambda argument: not isinstance(argument, Rows), arguments)
        assert isinstance(rows, Rows) and not named
        return rows.remember((function, *map(identity, others)), lambda: function(*arguments, **named))

    return once


def missing_spellings(options: SourceOptions, usual: Sequence[str]) -> set[str]:
    """The cells that hold nothing: empty ones, and the source's `missing` or else the usual words."""
    return {"", *(usual if options.missing is None else map(key, options.missing))}


def missing_codes(spellings: Iterable[str]) -> list[float]:
    """Those spellings of missing that are numbers, such as -999."""
    numbers = pl.Series(sorted(spellings), dtype=pl.String).cast(pl.Float64, strict=False)
    return numbers.drop_nulls().drop_nans().to_list()


def differing(first: pl.Series, second: pl.Series) -> pl.Series:
    """Where two columns of ids both have a value, and not the same text or number."""
    one, other = (ids.cast(pl.Float64, strict=False) for ids in (first, second))
    is_same_number = ((one == other) & (one.abs() < 2.0**53)).fill_null(False)
    return (first != second).fill_null(False) & ~is_same_number


@dataclass(frozen=True)
class Rows(Remembering):
    """Some columns of a table, converted on demand.

    `frame` holds each column under its `frame_name`, with ROW if rows have numbers and PART if files are
    several. `settled` names the columns that hold final numbers, which `missing` no longer applies to.
    A joined or pivoted column has a ROW and PART of its own, such as ROW_risk, and a joined one has the
    names of its files in `homes`. `notes` are the reader's, and `options` say how to convert cells.
    """

    frame: pl.DataFrame
    origins: Sequence[str]
    unit: str = "row"
    options: SourceOptions = field(default_factory=SourceOptions)
    commas: numerals.Commas = numerals.Commas.UNLIKELY
    settled: frozenset[str] = frozenset()
    homes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[Note] = ()

    def __len__(self) -> int:
        return self.frame.height

    def keep(self, mask: Mask) -> "Rows":
        return self if mask.all() else replace(self, frame=self.frame.filter(pl.Series(mask)))

    def without_twins(self, columns: Iterable[Column]) -> "Rows":
        """Drops the repeats of a column that the header names twice. Refuses if their values differ."""
        names = [name for name in self.frame.columns if name.startswith(TWIN)]
        for column in columns if names else ():
            twins = re.compile(f"{TWIN}([0-9]+){re.escape(column.frame_name)}")
            for name, number in (match.group(0, 1) for match in map(twins.fullmatch, names) if match):
                twin = replace(self, frame=self.frame[name].alias(column.frame_name).to_frame())
                first, second = self.ids(column), twin.ids(column)
                if (wrong := differing(first, second) | (first.is_null() != second.is_null())).any():
                    problem = f"the header has the column {quote(column.name)} more than once"
                    remedy = f"Rename all but one: column {number} has another value here."
                    raise SpecError(f"{self.place(wrong, column)}: {problem}. {remedy}", *column.at)
        return replace(self, frame=self.frame.drop(names)) if names else self

    def place(self, where: int | Mask | pl.Series, column: Column) -> str:
        """A cell's file, row and column. The row is given by its index, or is the first that a mask marks."""
        index = where if isinstance(where, int) else int(np.argmax(np.asarray(where)))
        parts, numbers = self.coordinates(PART, column), self.coordinates(ROW, column)
        origin = self.homes.get(column.frame_name, self.origins)[0 if parts is None else parts[index] or 0]
        row = "" if numbers is None or numbers[index] is None else f", {self.unit} {numbers[index]}"
        return f"{origin}{row}, column {quote(column.name)}"

    def coordinates(self, name: str, column: Column) -> pl.Series | None:
        """The ROW or the PART of a column's cells, if they have one."""
        present = (form for form in (name + column.frame_name, name) if form in self.frame)
        return next(map(self.frame.get_column, present), None)

    def numbering(self) -> Ints:
        """Each row's number in its file."""
        return self.frame[ROW].to_numpy() if ROW in self.frame else np.arange(1, len(self) + 1)

    @property
    def weights(self) -> Ints | None:
        """The frequency weights, from `count` or from counting. None if each row is one case."""
        return self.frame[TALLY].to_numpy() if TALLY in self.frame else None

    def frequencies(self) -> Floats:
        """As `weights`, but with ones in place of None."""
        return np.ones(len(self)) if self.weights is None else self.weights.astype(float)

    def size(self, mask: Mask | None = None) -> int:
        """The number of cases in these rows, or in those that `mask` marks."""
        if self.weights is None:
            return len(self) if mask is None else int(np.count_nonzero(mask))
        return int(self.weights.sum() if mask is None else self.weights[mask].sum())

    def _missing(self, usual: Sequence[str]) -> set[str]:
        return missing_spellings(self.options, usual)

    def is_missing(self, cell: object) -> bool:
        """Whether a label's cell is empty, or spelt as a missing value."""
        return cell is None or key(str(cell)) in self._missing(MISSING_LABELS)

    @contextmanager
    def _naming_the_cell(self, column: Column) -> Iterator[None]:
        try:
            yield
        except numerals.Word as fault:
            problem = f"{self.place(fault.index, column)}: {fault.message}"
            raise NotANumber(problem, fault.remedy, column.at) from None
        except numerals.Unreadable as fault:
            raise SpecError(f"{self.place(fault.index, column)}: {fault.message}", *column.at) from None

    def cells(self, column: Column) -> pl.Series:
        """A column in the type that it is stored in."""
        return text_of(self.frame[column.frame_name])

    def plain(self, column: Column) -> pl.Series:
        """A column as text, or as whole numbers or categories where it is stored so."""
        series = self.cells(column)
        if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
            problem = f"holds values of type {series.dtype}"
            remedy = "Give a column of plain numbers or text."
            if isinstance(series.dtype, pl.Struct) and series.dtype.fields:
                remedy = f"Name a field, such as {quote(f'{column.name}.{series.dtype.fields[0].name}')}."
            elif series.dtype.is_nested():
                remedy = f"Name an item, such as {quote(f'{column.name}[1]')} for the second."
            raise SpecError(f"{self.origins[0]}, column {quote(column.name)} {problem}. {remedy}", *column.at)
        is_coded = series.dtype.is_integer() or series.dtype in (pl.Categorical, pl.Enum)
        return series if is_coded else local(series).cast(pl.String)

    def text(self, column: Column) -> pl.Series:
        return self.plain(column).cast(pl.String)

    def numbers(self, column: Column, *, as_written: bool = True) -> Floats:
        """A column's numbers, NaN where missing. `as_written` keeps a 32-bit 0.7 from being 0.699999988."""
        return self.readings(column, as_written=as_written).values

    def readings(self, column: Column, *, as_written: bool = True) -> Readings:
        name = ("readings", replace(column, name=column.key, at=(), numeric=True), as_written)
        return self.remember(name, lambda: self._readings(column, as_written))

    def _readings(self, column: Column, as_written: bool) -> Readings:
        series = self.frame[column.frame_name]
        if column.frame_name in self.settled:
            stored = self.frame.get_column(column.kinds_name, default=None)
            return Readings(series.to_numpy(), None if stored is None else stored.to_numpy())
        kinds = np.zeros(len(self), np.int8) if column.limits or column.indeterminate else None
        if column.duration_unit is not None and (times := self._durations(column)) is not None:
            return Readings(times)
        if series.dtype == pl.Float32 and as_written:
            series = series.cast(pl.String).cast(pl.Float64)
        if not (series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null)):
            series = self._parsed(column, kinds)
        values: Floats = series.cast(pl.Float64).to_numpy()

        def among(spellings: Iterable[str]) -> Mask:
            codes = np.array(missing_codes(spellings), np.float32 if series.dtype == pl.Float32 else float)
            return np.isin(values, codes) if kinds is None else np.isin(values, codes) & (kinds == 0)

        if kinds is not None and column.indeterminate:
            kinds[among(column.indeterminate)] = CellKind.INDETERMINATE
            values = np.where(kinds == CellKind.INDETERMINATE, np.nan, values)
        if missing_codes(self.options.missing or ()):
            values = np.where(among(self.options.missing or ()), np.nan, values)
        return Readings(values, kinds)

    def _durations(self, column: Column) -> Floats | None:
        """Durations in the column's `duration_unit`, or None for plain numbers. Refuses an unknown unit."""
        with self._naming_the_cell(column):
            seconds = durations.in_seconds(self.cells(column), self._missing(MISSING_NUMBERS))
        named = f"{self.origins[0]}, column {quote(column.name)}"
        if seconds is None and column.needs_unit:
            problem = f"The horizon has a unit, but that of {named} is not known"
            remedy = f"Name it, as in `dictionary: {{{column.name}: {{unit: days}}}}`, or give a bare number."
            raise SpecError(f"{problem}. {remedy}", *column.at)
        if seconds is not None and not column.duration_unit:
            problem = f"{named} holds durations, but the horizon has no unit"
            raise SpecError(f"{problem}. Give it one, as in `365 days` or `5 years`.", *column.at)
        return None if seconds is None else seconds.to_numpy() / SECONDS[column.duration_unit or ""]

    def _parsed(self, column: Column, kinds: NDArray[np.int8] | None) -> pl.Series:
        """The numbers in a column of text. The cells that are not plain numbers are marked in `kinds`."""
        series, text = self.frame[column.frame_name], self.text(column)
        if kinds is not None and column.indeterminate:
            spellings = [word.strip().lower() for word in column.indeterminate]
            unclear = text.str.strip_chars().str.to_lowercase().is_in(spellings).fill_null(False)
            kinds[unclear.to_numpy()] = CellKind.INDETERMINATE
            text = text.set(unclear, None)
        stored = series.struct.field("NUMBER") if is_mixed(series) else None
        if stored is not None:
            text = text.set(stored.is_not_null(), None)
        if kinds is not None and column.limits:
            for kind, sign in _LIMITS.items():
                beyond = text.str.contains(f"{sign}[-+−.,0-9]").fill_null(False)
                kinds[beyond.to_numpy()] = kind
                text = text.str.replace(sign, "").zip_with(beyond, text)
        missing, decimal = self._missing(MISSING_NUMBERS), self.options.decimal
        text = numerals.calls_as_numerals(text, missing) if column.is_score else text
        with self._naming_the_cell(column):
            parsed = numerals.parse(text, missing, decimal, self.commas, in_percent=column.in_percent)
        return parsed if stored is None else stored.fill_null(parsed)

    def settle(self, column: Column, readings: Readings) -> "Rows":
        """These rows, with final numbers in place of a column's cells."""
        columns = [pl.Series(column.frame_name, readings.values)]
        if readings.kinds is not None:
            columns.append(pl.Series(column.kinds_name, readings.kinds))
        frame = self.frame.with_columns(columns)
        return replace(self, frame=frame, settled=self.settled | {column.frame_name})

    def days(self, column: Column, order: str | None = None) -> pl.Series:
        """A column's dates without their times, null where missing.

        `order` is that of day and month in other rows of the same column.
        """
        series = self.frame[column.frame_name]
        if series.dtype in (pl.Date, pl.Datetime):
            return local(series).dt.date()
        with self._naming_the_cell(column):
            return parse_days(self.text(column), self._missing(MISSING_LABELS), self.options.dates or order)

    def ids(self, column: Column) -> pl.Series:
        """Text that tells a column's values apart, null where missing. Unlike labels, 01 is not 1."""
        text = self.text(column).str.strip_chars()
        lower, is_exact = text.str.to_lowercase(), self.options.match == "exact"
        absent = lower.is_in(sorted(self._missing(MISSING_LABELS))).fill_null(False)
        # pandas writes 7.0 for 7 in a column that has a gap.
        return (text if is_exact else lower).set(absent, None).str.replace(r"^(-?[0-9]+)\.0$", "$1")

    @remembered
    def categories(self, column: Column, spelt: Sequence[str] = ()) -> Categories:
        """A column as categories. `spelt` has the spec's spellings, which are shown and never missing."""
        cells, spellings = self.plain(column), self.spellings(column)
        if pair := same_number(spellings):
            problem = f"has both {quote(pair[0])} and {quote(pair[1])}, which are the same number"
            remedy = "Spell them alike, or if they are different codes, put a letter before each."
            raise SpecError(f"{self.origins[0]}, column {quote(column.name)} {problem}. {remedy}", *column.at)
        missing = self._missing(MISSING_LABELS) - set(map(key, spelt))
        return Categories.of(cells, spellings, spelt, missing, self.options.spelling, self.weights)

    @remembered
    def spellings(self, column: Column) -> pl.Series:
        """A column's distinct cells, in the order in which they first occur."""
        return self.plain(column).drop_nulls().unique(maintain_order=True)

    def distinct(self, column: Column) -> int:
        return len(self.spellings(column))

    def ranks(self, column: Column, levels: Sequence[str]) -> Readings:
        """A rating as its position in `levels`, counted from 0."""
        rated = self.categories(column, (*column.indeterminate, *levels))
        unclear = {rated.index(name) for name in column.indeterminate}
        places = np.full(len(rated.names) + 1, np.nan)
        kinds = np.zeros(len(places), np.int8)
        for code, name in enumerate(rated.names):
            if code in unclear:
                kinds[code] = CellKind.INDETERMINATE
            elif name in levels:
                places[code] = levels.index(name)
            else:
                place = self.place(rated.codes == code, column)
                remedy = f"Correct it, or add it to `indeterminate` or `levels`, which has {quoted(levels)}."
                raise SpecError(f"{place}: {quote(name)} is not a level. {remedy}", *column.at)
        return Readings(places[rated.codes], kinds[rated.codes] if column.indeterminate else None)

    def amounts(self, column: Column, what: str, remedy: str) -> Floats:
        """A column that must have a finite number, 0 or more, in every row."""
        values = self.numbers(column)
        self._refuse(~((values >= 0) & np.isfinite(values)), column, what, remedy)
        return values

    def _refuse(self, wrong: Mask, column: Column, what: str, remedy: str) -> None:
        if wrong.any():
            value = self.numbers(column)[wrong][0]
            shown = "missing" if np.isnan(value) else exact(value).replace("−", "-")
            raise SpecError(f"{self.place(wrong, column)}: the {what} is {shown}. {remedy}", *column.at)

    def whole_counts(self, column: Column) -> Ints:
        need = "Each count must be a whole number"
        values = self.amounts(column, "count", f"{need}, 0 or more: neither negative nor missing.")
        remedy = f"For sampling weights, use {spell_option('weight')} in place of {spell_option('count')}."
        self._refuse(values != np.floor(values), column, "count", f"{need}. {remedy}")
        if values.sum() > limits.TOTAL_COUNT:
            problem = f"The counts add up to more than the limit of {limits.TOTAL_COUNT:,}"
            raise SpecError(f"{problem}. Check that {quote(column.name)} is the right column.", *column.at)
        return values.astype(np.int64)

    def sampling(self, column: Column) -> Weights:
        """The sampling weights. A missing one is NaN, and is refused only if an estimate uses its row."""
        if WEIGHT in self.frame:
            return Weights(*(self.frame[name].to_numpy() for name in WEIGHTS))
        weight = self.numbers(column)
        remedy = "No weight may be negative or infinite. Correct it, or give 0 to leave the row out."
        self._refuse((weight < 0) | np.isinf(weight), column, "weight", remedy)
        remedy = "Rescale the weights to lie between 1e-100 and 1e100."
        self._refuse((weight > 1e100) | ((weight > 0) & (weight < 1e-100)), column, "weight", remedy)
        total = weight if self.weights is None else weight * self.weights
        return Weights(total, total * weight, weight, weight)


def stack_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Parts may disagree on a column's type; as text, every value still reads as it would alone."""
    names, schemas = frames[0].columns, [frame.schema for frame in frames]
    unlike = [name for name in names if len({schema[name] for schema in schemas}) > 1]

    def alike(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select(names).with_columns(local(text_of(frame[odd])).cast(pl.String) for odd in unlike)

    return pl.concat(map(alike, frames))


def stacked(parts: Sequence[Rows]) -> Rows:
    """The rows of several files as one table. PART says which file each row is from."""
    if len(parts) == 1:
        return parts[0]
    frames = [
        part.frame.drop(CAPTION, strict=False).with_columns(pl.lit(at, pl.Int32).alias(PART))
        for at, part in enumerate(parts)
    ]
    origins, commas = [part.origins[0] for part in parts], max(part.commas for part in parts)
    return replace(parts[0], frame=stack_frames(frames), origins=origins, commas=commas)
