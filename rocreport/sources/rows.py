"""The columns that a report uses, as they were read, and their strict conversion."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError, raise_all
from rocreport.base.names import by_name, cased_key, key, quote, quoted, suggest
from rocreport.base.notes import Note
from rocreport.base.numbers import exact
from rocreport.sources import dates, numerals
from rocreport.stats.arrays import Floats, Ints, Mask

# No column's key has a capital letter, so these cannot collide with one.
ROW, PART, TALLY = "ROW", "PART", "TALLY"
# In a table of counts: the sum of the cases' sampling weights, and of their squares.
WEIGHT, SQUARES = "WEIGHT", "SQUARES"
# From a reader that sees all cells: each row's first text, where a word such as Total would be.
CAPTION = "CAPTION"

MISSING_LABELS = ("na", "n/a", "#n/a", "#na", "nan", "null", "<na>", ".", "\\n", "?")
MISSING_NUMBERS = (*MISSING_LABELS, "none", "-", "--", "–", "—", "n.a.", "nil", "missing", "-nan")

_AMOUNTS = {
    "count": "Each count must be a whole number, 0 or more: neither negative nor missing.",
    "weight": "No weight may be negative, infinite or missing. Correct it, or give 0 to leave the row out.",
    "time": "No time may be negative, infinite or missing. Correct it, or leave the row out with `where`.",
}

T = TypeVar("T")


@dataclass(frozen=True)
class Column:
    """A column that the spec asks for, and where it does so. The last fields are a score's options."""

    name: str
    at: Keys
    numeric: bool = False
    in_percent: bool = False
    limits: bool = False
    indeterminate: tuple[str, ...] = ()

    @cached_property
    def key(self) -> str:
        return key(self.name)


def slot(column: Column) -> str:
    """The column's name in a frame: safe from Polars' reading of `*` and `^...$` as patterns."""
    return f"_{column.key}"


class Kind(IntEnum):
    """What a score's cell holds."""

    MEASURED = 0
    INDETERMINATE = 1
    BELOW_LIMIT = 2
    ABOVE_LIMIT = 3


@dataclass(frozen=True)
class Readings:
    """A column's numbers: NaN where there is none, and the limit itself for a cell beyond one.

    `kinds` has each cell's Kind, and is None for a column with neither limits nor indeterminate values.
    """

    values: Floats
    kinds: NDArray[np.int8] | None = None


def kinds_slot(column: Column) -> str:
    return f"KINDS{slot(column)}"


def mixed_cells(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column whose cells each have a text and, where the file stores one, a number."""
    cells = pl.DataFrame({"TEXT": text, "NUMBER": numbers.cast(pl.Float64)}).to_struct(text.name)
    return cells.zip_with(text.is_not_null(), cells.clear(len(cells)))


def is_mixed(series: pl.Series) -> bool:
    return series.dtype == pl.Struct and series.struct.fields == ["TEXT", "NUMBER"]


def only_numeric(columns: Sequence[Column]) -> dict[str, Column]:
    """By slot, the columns that nothing also reads as text."""
    texts = {each.key for each in columns if not each.numeric}
    # The first to ask for a column wins, since a score, which comes first, says how to read it.
    return {slot(each): each for each in reversed(columns) if each.key not in texts}


def missing_codes(spellings: Iterable[str]) -> list[float]:
    """Those spellings of missing that are numbers, such as -999."""
    numbers = pl.Series(sorted(spellings), dtype=pl.String).cast(pl.Float64, strict=False)
    return numbers.drop_nulls().drop_nans().to_list()


def locate(header: Sequence[str], wanted: Iterable[Column], origin: str) -> dict[str, int]:
    """The position of each wanted column, by slot."""
    by_key: dict[str, list[int]] = {}
    for index, name in enumerate(header):
        by_key.setdefault(key(name), []).append(index)
    found, mistakes = {}, []
    for column in wanted:
        places = by_key.get(column.key, [])
        if len(places) == 1:
            found[slot(column)] = places[0]
        elif places:
            where = " and ".join(str(place + 1) for place in places)
            problem = (
                f"has the column {quote(column.name)} more than once in its header row (columns {where})"
            )
            mistakes.append(SpecError(f"{origin} {problem}. Rename all but one.", *column.at))
        else:
            remedy = suggest(column.name, header, "columns")
            mistakes.append(SpecError(f"{origin} has no column {quote(column.name)}. {remedy}", *column.at))
    raise_all(mistakes)
    return found


@dataclass(frozen=True)
class Categories:
    """Each row's index into `names`, or -1 where the value is missing. Names are in alphabetical order."""

    codes: NDArray[np.int32]
    names: list[str]
    match: Callable[[str], str] = key

    def index(self, name: str) -> int | None:
        return next((at for at, each in enumerate(self.names) if self.match(each) == self.match(name)), None)

    def sizes(self, weights: Ints | None) -> Ints:
        # Float sums are exact here, since the total count is limited to far below 2**53.
        return np.bincount(self.codes + 1, weights, len(self.names) + 1)[1:].astype(np.int64)


@dataclass(frozen=True)
class Rows:
    """Some columns of a table, converted on demand.

    `frame` has a slot for each column, ROW where rows have numbers, and PART where files are several.
    `settled` has the slots that hold their final numbers, which no spelling of missing can match any more.
    A column that came from other rows has a ROW and PART of its own, with its slot after those names, and
    in `homes` its own origins if it came from another table. `notes` are the reader's.
    """

    frame: pl.DataFrame
    origins: Sequence[str]
    unit: str = "row"
    decimal: str | None = None
    missing: Sequence[str] | None = None
    commas: numerals.Commas = numerals.Commas.UNLIKELY
    exact: bool = False
    settled: frozenset[str] = frozenset()
    homes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    _known: dict[tuple[Any, ...], Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return self.frame.height

    def remember(self, name: tuple[Any, ...], compute: Callable[[], T]) -> T:
        if name not in self._known:
            self._known[name] = compute()
        value: T = self._known[name]
        return value

    def keep(self, mask: Mask) -> "Rows":
        return self if mask.all() else replace(self, frame=self.frame.filter(pl.Series(mask)))

    def place(self, index: int, column: Column) -> str:
        def own(name: str) -> Any:
            found = (each for each in (name + slot(column), name) if each in self.frame)
            return next((self.frame[each][index] for each in found), None)

        origin = self.homes.get(slot(column), self.origins)[own(PART) or 0]
        row = "" if own(ROW) is None else f", {self.unit} {own(ROW)}"
        return f"{origin}{row}, column {quote(column.name)}"

    def numbering(self) -> Ints:
        """Each row's number in its file."""
        return self.frame[ROW].to_numpy() if ROW in self.frame else np.arange(1, len(self) + 1)

    @property
    def weights(self) -> Ints | None:
        """How many rows each row stands for, or None if each stands for one."""
        return self.frame[TALLY].to_numpy() if TALLY in self.frame else None

    def size(self, mask: Mask | None = None) -> int:
        """How many rows these stand for, or those of them in `mask`."""
        if self.weights is None:
            return len(self) if mask is None else int(np.count_nonzero(mask))
        return int(self.weights.sum() if mask is None else self.weights[mask].sum())

    def _missing(self, usual: Sequence[str]) -> set[str]:
        return {"", *(usual if self.missing is None else map(key, self.missing))}

    def is_missing(self, cell: object) -> bool:
        """Whether a label's cell is empty, or spelt as a missing value."""
        return cell is None or key(str(cell)) in self._missing(MISSING_LABELS)

    @contextmanager
    def _naming_the_cell(self, column: Column) -> Iterator[None]:
        try:
            yield
        except numerals.Unreadable as fault:
            raise SpecError(f"{self.place(fault.index, column)}: {fault.message}", *column.at) from None

    def plain(self, column: Column) -> pl.Series:
        """A column as text, or as whole numbers or categories where it is stored so."""
        series = self.frame[slot(column)]
        if is_mixed(series):
            return series.struct.field("TEXT").alias(series.name)
        if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
            problem = f"holds values of type {series.dtype}"
            remedy = "Give a column of plain numbers or text."
            if isinstance(series.dtype, pl.Struct) and series.dtype.fields:
                remedy = f"Name a field, such as {quote(f'{column.name}.{series.dtype.fields[0].name}')}."
            elif series.dtype.is_nested():
                remedy = f"Name an item, such as {quote(f'{column.name}[1]')} for the second."
            raise SpecError(f"{self.origins[0]}, column {quote(column.name)} {problem}. {remedy}", *column.at)
        is_coded = series.dtype.is_integer() or series.dtype in (pl.Categorical, pl.Enum)
        return series if is_coded else series.cast(pl.String)

    def text(self, column: Column) -> pl.Series:
        return self.plain(column).cast(pl.String)

    def numbers(self, column: Column, *, as_written: bool = True) -> Floats:
        """NaN where missing. `as_written` reads a 32-bit 0.7 as 0.7, not as 0.699999988."""
        return self.readings(column, as_written=as_written).values

    def readings(self, column: Column, *, as_written: bool = True) -> Readings:
        name = ("readings", replace(column, name=column.key, at=(), numeric=True), as_written)
        return self.remember(name, lambda: self._readings(column, as_written))

    def _readings(self, column: Column, as_written: bool) -> Readings:
        series = self.frame[slot(column)]
        if slot(column) in self.settled:
            stored = self.frame.get_column(kinds_slot(column), default=None)
            return Readings(series.to_numpy(), None if stored is None else stored.to_numpy())
        kinds = np.zeros(len(self), np.int8) if column.limits or column.indeterminate else None
        if series.dtype == pl.Float32 and as_written:
            series = series.cast(pl.String).cast(pl.Float64)
        if not (series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null)):
            series = self._parsed(column, kinds)
        values: Floats = _joined([each.to_numpy() for each in series.cast(pl.Float64).get_chunks()])

        def among(spellings: Iterable[str]) -> Mask:
            codes = np.array(missing_codes(spellings), np.float32 if series.dtype == pl.Float32 else float)
            return np.isin(values, codes) if kinds is None else np.isin(values, codes) & (kinds == 0)

        if kinds is not None and column.indeterminate:
            kinds[among(column.indeterminate)] = Kind.INDETERMINATE
            values = np.where(kinds == Kind.INDETERMINATE, np.nan, values)
        if missing_codes(self.missing or ()):
            values = np.where(among(self.missing or ()), np.nan, values)
        return Readings(values, kinds)

    def _parsed(self, column: Column, kinds: NDArray[np.int8] | None) -> pl.Series:
        """The numbers in a column of text. The cells that are not plain numbers are marked in `kinds`."""
        series, text = self.frame[slot(column)], self.text(column)
        if kinds is not None and column.indeterminate:
            spellings = [each.strip().lower() for each in column.indeterminate]
            unclear = text.str.strip_chars().str.to_lowercase().is_in(spellings).fill_null(False)
            kinds[unclear.to_numpy()] = Kind.INDETERMINATE
            text = text.set(unclear, None)
        stored = series.struct.field("NUMBER") if is_mixed(series) else None
        if stored is not None:
            text = text.set(stored.is_not_null(), None)
        if kinds is not None and column.limits:
            for kind, sign in ((Kind.BELOW_LIMIT, numerals.BELOW), (Kind.ABOVE_LIMIT, numerals.ABOVE)):
                beyond = text.str.contains(f"{sign}[-+−.,0-9]").fill_null(False)
                kinds[beyond.to_numpy()] = kind
                text = text.str.replace(sign, "").zip_with(beyond, text)
        missing = self._missing(MISSING_NUMBERS)
        with self._naming_the_cell(column):
            parsed = numerals.parse(text, missing, self.decimal, self.commas, in_percent=column.in_percent)
        return parsed if stored is None else stored.fill_null(parsed)

    def settle(self, column: Column, readings: Readings) -> "Rows":
        """These rows, with final numbers in place of a column's cells."""
        columns = [pl.Series(slot(column), readings.values)]
        if readings.kinds is not None:
            columns.append(pl.Series(kinds_slot(column), readings.kinds))
        return replace(self, frame=self.frame.with_columns(columns), settled=self.settled | {slot(column)})

    def days(self, column: Column) -> pl.Series:
        """A column's dates without their times, null where missing."""
        series = self.frame[slot(column)]
        if series.dtype in (pl.Date, pl.Datetime):
            return series.dt.date()
        with self._naming_the_cell(column):
            return dates.parse(self.text(column), self._missing(MISSING_LABELS))

    def ids(self, column: Column) -> pl.Series:
        """Text that tells a column's values apart, null where missing. Unlike labels, 01 is not 1."""
        text = self.text(column).str.strip_chars()
        lower = text.str.to_lowercase()
        absent = lower.is_in(sorted(self._missing(MISSING_LABELS))).fill_null(False)
        # pandas writes 7.0 for 7 in a column that has a gap.
        return (text if self.exact else lower).set(absent, None).str.replace(r"^(-?[0-9]+)\.0$", "$1")

    def categories(self, column: Column, spelt: Sequence[str] = ()) -> Categories:
        """`spelt` gives the spec's spellings, which win over the data's and are never missing."""
        return self.remember(("categories", column.key, *spelt), lambda: self._categories(column, spelt))

    def spellings(self, column: Column) -> pl.Series:
        """A column's distinct cells, in the order in which they first occur."""
        return self.remember(
            ("spellings", column.key), lambda: self.plain(column).drop_nulls().unique(maintain_order=True)
        )

    def distinct(self, column: Column) -> int:
        return len(self.spellings(column))

    def _categories(self, column: Column, spelt: Sequence[str]) -> Categories:
        match = cased_key if self.exact else key
        series, given = self.plain(column), {match(name): name for name in spelt}
        missing = self._missing(MISSING_LABELS) - set(map(key, spelt))
        raw = self.spellings(column)
        spellings = raw.cast(pl.String).to_list()
        keys = [match(each) for each in spellings]
        names: dict[str, str] = {}
        for each, spelling in zip(keys, spellings, strict=True):
            if each.casefold() not in missing:
                whole = spelling.endswith(".0") and each == spelling[:-2]
                names.setdefault(each, given.get(each, each if whole else spelling.strip()))
        self._refuse_merged_codes(column, keys, spellings)
        ordered = sorted(names, key=lambda each: (by_name(each), each))
        index = {each: at for at, each in enumerate(ordered)}
        if not names:
            return Categories(np.full(len(series), -1, np.int32), [])
        codes = _replaced(series.to_physical(), raw.to_physical(), [index.get(each, -1) for each in keys])
        return Categories(codes, [names[each] for each in index], match)

    def _refuse_merged_codes(self, column: Column, keys: Sequence[str], spellings: Sequence[str]) -> None:
        """1.0 is 1, but 1.10 beside 1.1, or 01 beside 1, may well be another code."""
        seen: dict[str, str] = {}
        for each, spelling in zip(keys, map(str.strip, spellings), strict=True):
            if re.fullmatch(r"[0-9]+(\.[0-9]+)?", spelling):
                first = seen.setdefault(each, spelling)
                if len({re.sub(r"\.0+$", "", one) for one in (first, spelling)}) > 1:
                    problem = f"has both {quote(first)} and {quote(spelling)}, which are the same number"
                    remedy = "Spell them alike, or if they are different codes, put a letter before each."
                    raise SpecError(
                        f"{self.origins[0]}, column {quote(column.name)} {problem}. {remedy}", *column.at
                    )

    def ranks(self, column: Column, levels: Sequence[str]) -> Readings:
        """A rating as its position in `levels`, counted from 0."""
        found = self.categories(column, [*column.indeterminate, *levels])
        unclear = {found.index(name) for name in column.indeterminate}
        places = np.full(len(found.names) + 1, np.nan)
        kinds = np.zeros(len(places), np.int8)
        for code, name in enumerate(found.names):
            if code in unclear:
                kinds[code] = Kind.INDETERMINATE
            elif name in levels:
                places[code] = levels.index(name)
            else:
                place = self.place(int(np.argmax(found.codes == code)), column)
                remedy = f"Correct it, or add it to `indeterminate` or `levels`, which has {quoted(levels)}."
                raise SpecError(f"{place}: {quote(name)} is not a level. {remedy}", *column.at)
        return Readings(places[found.codes], kinds[found.codes] if column.indeterminate else None)

    def amounts(self, column: Column, what: str) -> Floats:
        """A column that must have a finite number, 0 or more, in every row."""
        values = self.numbers(column)
        self._refuse(~((values >= 0) & np.isfinite(values)), column, what, _AMOUNTS[what])
        return values

    def _refuse(self, wrong: Mask, column: Column, what: str, remedy: str) -> None:
        if wrong.any():
            index = int(wrong.argmax())
            value = self.numbers(column)[index]
            found = "missing" if np.isnan(value) else exact(value).replace("−", "-")
            raise SpecError(f"{self.place(index, column)}: the {what} is {found}. {remedy}", *column.at)

    def whole_counts(self, column: Column) -> Ints:
        values = self.amounts(column, "count")
        remedy = (
            "Each count must be a whole number. For sampling weights, use `weight:` in place of `count:`."
        )
        self._refuse(values != np.floor(values), column, "count", remedy)
        if values.sum() > limits.TOTAL_COUNT:
            problem = f"The counts add up to more than the limit of {limits.TOTAL_COUNT:,}"
            raise SpecError(f"{problem}. Check that {quote(column.name)} is the right column.", *column.at)
        return values.astype(np.int64)

    def sampling(self, column: Column) -> tuple[Floats, Floats]:
        """For each row, the sum of its cases' sampling weights, and the sum of their squares."""
        if WEIGHT in self.frame:
            return self.frame[WEIGHT].to_numpy(), self.frame[SQUARES].to_numpy()
        each = self.amounts(column, "weight")
        remedy = "Rescale the weights to lie between 1e-100 and 1e100."
        self._refuse((each > 1e100) | ((each > 0) & (each < 1e-100)), column, "weight", remedy)
        total = each if self.weights is None else each * self.weights
        return total, total * each


def _joined(chunks: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """NumPy joins the chunks of a long column several times faster than Polars does."""
    return np.concatenate(chunks) if len(chunks) > 1 else chunks[0]


def _replaced(cells: pl.Series, distinct: pl.Series, codes: Sequence[int]) -> NDArray[np.int32]:
    """The code of each cell, from those of its distinct values, and -1 for an empty one."""
    known = distinct.to_list()
    if not distinct.dtype.is_integer() or min(known) < 0 or max(known) > 100_000:
        return cells.replace_strict(distinct, codes, default=-1, return_dtype=pl.Int32).to_numpy()
    # Looking small numbers up by position is several times faster than hashing them.
    table = np.zeros(max(known) + 1, np.int32)
    table[known] = codes
    if cells.has_nulls():
        return pl.Series(table).gather(cells).fill_null(-1).to_numpy()
    return _joined([table[each.to_numpy()] for each in cells.get_chunks()])


def stack_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Parts may disagree on a column's type; as text, every value still reads as it would alone."""
    names = frames[0].columns
    schemas = [frame.schema for frame in frames]
    unlike = [name for name in names if len({schema[name] for schema in schemas}) > 1]

    def as_text(series: pl.Series) -> pl.Series:
        return (
            (series.struct.field("TEXT") if is_mixed(series) else series).cast(pl.String).alias(series.name)
        )

    return pl.concat(
        [frame.select(names).with_columns(as_text(frame[n]) for n in unlike) for frame in frames]
    )


def stacked(parts: Sequence[Rows]) -> Rows:
    """The rows of several files as one table, in which each still knows its place."""
    if len(parts) == 1:
        return parts[0]
    frames = [
        part.frame.drop(CAPTION, strict=False).with_columns(pl.lit(at, pl.Int32).alias(PART))
        for at, part in enumerate(parts)
    ]
    origins = [each.origins[0] for each in parts]
    commas = max(each.commas for each in parts)
    return replace(parts[0], frame=stack_frames(frames), origins=origins, commas=commas)
