"""The columns that a report uses, as they were read, and their strict conversion."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError, raise_all
from rocreport.base.names import by_name, key, quote, quoted, suggest
from rocreport.base.numbers import exact
from rocreport.sources import numerals
from rocreport.stats.arrays import Floats, Ints, Mask

# No column's key has a capital letter, so these cannot collide with one.
ROW, PART, TALLY = "ROW", "PART", "TALLY"

MISSING_LABELS = ("na", "n/a", "#n/a", "#na", "nan", "null", "<na>", ".", "\\n", "?")
MISSING_NUMBERS = (*MISSING_LABELS, "none", "-", "--", "–", "—", "n.a.", "nil", "missing", "-nan")

T = TypeVar("T")


@dataclass(frozen=True)
class Column:
    """A column that the spec asks for, and where it does so."""

    name: str
    at: Keys
    numeric: bool = False

    @property
    def key(self) -> str:
        return key(self.name)


def slot(column: Column) -> str:
    """The column's name in a frame: safe from Polars' reading of `*` and `^...$` as patterns."""
    return f"_{column.key}"


def only_numeric(columns: Sequence[Column]) -> dict[str, Column]:
    """By slot, the columns that nothing also reads as text."""
    texts = {each.key for each in columns if not each.numeric}
    return {slot(each): each for each in columns if each.key not in texts}


def missing_codes(spellings: Iterable[str]) -> list[float]:
    """Those spellings of missing that are numbers, such as -999."""
    numbers = pl.Series(sorted(spellings), dtype=pl.String).cast(pl.Float64, strict=False)
    return numbers.drop_nulls().drop_nans().to_list()


def locate(header: Sequence[str], wanted: Iterable[Column], origin: str) -> dict[str, int]:
    """The position of each wanted column, by slot."""
    keys = [key(name) for name in header]
    found, mistakes = {}, []
    for column in wanted:
        places = [index for index, name in enumerate(keys) if name == column.key]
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

    def index(self, name: str) -> int | None:
        return next((at for at, each in enumerate(self.names) if key(each) == key(name)), None)

    def sizes(self, weights: Ints | None) -> Ints:
        # Float sums are exact here, since the total count is limited to far below 2**53.
        return np.bincount(self.codes + 1, weights, len(self.names) + 1)[1:].astype(np.int64)


@dataclass(frozen=True)
class Rows:
    """`frame` has a slot for each column, ROW where rows have numbers, and PART where files are several."""

    frame: pl.DataFrame
    origins: Sequence[str]
    unit: str = "row"
    decimal: str | None = None
    missing: Sequence[str] | None = None
    commas: numerals.Commas = numerals.Commas.UNLIKELY
    _known: dict[tuple[str, ...], Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return self.frame.height

    def remember(self, name: tuple[str, ...], compute: Callable[[], T]) -> T:
        if name not in self._known:
            self._known[name] = compute()
        value: T = self._known[name]
        return value

    def keep(self, mask: Mask) -> "Rows":
        return self if mask.all() else replace(self, frame=self.frame.filter(pl.Series(mask)))

    def place(self, index: int, column: Column) -> str:
        origin = self.origins[self.frame[PART][index] if PART in self.frame else 0]
        row = f", {self.unit} {self.frame[ROW][index]}" if ROW in self.frame else ""
        return f"{origin}{row}, column {quote(column.name)}"

    def numbering(self) -> Ints:
        """Each row's number in its file."""
        return self.frame[ROW].to_numpy() if ROW in self.frame else np.arange(1, len(self) + 1)

    def _missing(self, usual: Sequence[str]) -> set[str]:
        return {"", *(usual if self.missing is None else map(key, self.missing))}

    def numbers(self, column: Column, *, as_written: bool = True) -> Floats:
        """NaN where missing. `as_written` reads a 32-bit 0.7 as 0.7, not as 0.699999988."""
        return self.remember(
            ("numbers", column.key, str(as_written)), lambda: self._numbers(column, as_written)
        )

    def _numbers(self, column: Column, as_written: bool) -> Floats:
        series, missing = self.frame[slot(column)], self._missing(MISSING_NUMBERS)
        if series.dtype == pl.Float32 and as_written:
            series = series.cast(pl.String).cast(pl.Float64)
        if not (series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null)):
            try:
                series = numerals.parse(self._text(column), missing, self.decimal, self.commas)
            except numerals.Unreadable as fault:
                raise SpecError(f"{self.place(fault.index, column)}: {fault.message}", *column.at) from None
        values: Floats = series.cast(pl.Float64).to_numpy()
        if codes := missing_codes(missing):
            values = np.where(np.isin(values, codes), np.nan, values)
        return values

    def _text(self, column: Column) -> pl.Series:
        series = self.frame[slot(column)]
        if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
            problem = f"holds values of type {series.dtype}. Give a column of plain numbers or text."
            raise SpecError(f"{self.origins[0]}, column {quote(column.name)} {problem}", *column.at)
        return series.cast(pl.String)

    def categories(self, column: Column, spelt: Sequence[str] = ()) -> Categories:
        """`spelt` gives the spec's spellings, which win over the data's and are never missing."""
        return self.remember(("categories", column.key, *spelt), lambda: self._categories(column, spelt))

    def distinct(self, column: Column) -> int:
        return self.remember(("distinct", column.key), lambda: self._plain(column).n_unique())

    def _plain(self, column: Column) -> pl.Series:
        series = self.frame[slot(column)]
        return series if series.dtype.is_integer() or series.dtype == pl.Categorical else self._text(column)

    def _categories(self, column: Column, spelt: Sequence[str]) -> Categories:
        series, given = self._plain(column), {key(name): name for name in spelt}
        missing = self._missing(MISSING_LABELS) - set(given)
        raw = series.drop_nulls().unique(maintain_order=True)
        spellings = raw.cast(pl.String).to_list()
        keys = [key(each) for each in spellings]
        names: dict[str, str] = {}
        for each, spelling in zip(keys, spellings, strict=True):
            if each not in missing:
                whole = spelling.endswith(".0") and each == spelling[:-2]
                names.setdefault(each, given.get(each, each if whole else spelling.strip()))
        self._refuse_merged_codes(column, keys, spellings)
        index = {each: at for at, each in enumerate(sorted(names, key=by_name))}
        codes = pl.Series([index.get(each, -1) for each in keys], dtype=pl.Int32)
        if not names:
            return Categories(np.full(len(series), -1, np.int32), [])
        coded = series.to_physical().replace_strict(
            raw.to_physical(), codes, default=-1, return_dtype=pl.Int32
        )
        return Categories(coded.to_numpy(), [names[each] for each in index])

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

    def ranks(self, column: Column, levels: Sequence[str]) -> Floats:
        """A rating as its position in `levels`, counted from 0."""
        found = self.categories(column, levels)
        for code, name in enumerate(found.names):
            if name not in levels:
                place = self.place(int(np.argmax(found.codes == code)), column)
                remedy = f"Correct it, or add it to `levels`, which has {quoted(levels)}."
                raise SpecError(f"{place}: {quote(name)} is not a level. {remedy}", *column.at)
        return np.array([*map(levels.index, found.names), np.nan], float)[found.codes]

    def whole_counts(self, column: Column) -> Ints:
        values = self.numbers(column)
        if (wrong := ~((values >= 0) & (values == np.floor(values)) & np.isfinite(values))).any():
            index = int(wrong.argmax())
            found = (
                "is missing" if np.isnan(values[index]) else f"is {exact(values[index]).replace('−', '-')}"
            )
            remedy = "Each count must be a whole number, 0 or more: neither negative nor a fractional weight."
            raise SpecError(f"{self.place(index, column)}: the count {found}. {remedy}", *column.at)
        if values.sum() > limits.TOTAL_COUNT:
            problem = f"The counts add up to more than the limit of {limits.TOTAL_COUNT:,}"
            raise SpecError(f"{problem}. Check that {quote(column.name)} is the right column.", *column.at)
        return values.astype(np.int64)

    @property
    def weights(self) -> Ints | None:
        """How many rows each row stands for, or None if each stands for one."""
        return self.frame[TALLY].to_numpy() if TALLY in self.frame else None

    def matching(self, where: Mapping[Column, Sequence[str]]) -> Mask:
        mask = np.ones(len(self), bool)
        for column, values in where.items():
            found = self.categories(column, values)
            mask &= np.isin(found.codes, [at for at in map(found.index, values) if at is not None])
        return mask
