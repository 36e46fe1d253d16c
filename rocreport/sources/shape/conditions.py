"""The entries of `where`, and which rows meet them."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, plural, quote, suggest
from rocreport.base.numbers import exact
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.dictionary import Dictionary
from rocreport.sources.options.shape import Range
from rocreport.sources.study import grouping
from rocreport.stats.arrays import Mask

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "from": operator.ge,
    "above": operator.gt,
    "to": operator.le,
    "below": operator.lt,
}
_OPPOSITES = {"from": "below", "above": "to", "to": "above", "below": "from"}
_OF_NUMBERS = {"from": "at least", "above": "above", "to": "at most", "below": "below"}
_OF_DAYS = {"from": "on or after", "above": "after", "to": "on or before", "below": "before"}
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T]|$)")
_PERIOD = re.compile(r"[0-9]{4}-(0[1-9]|1[0-2])(-[0-9]{2})?")


class Verdict(NamedTuple):
    """The rows that meet a condition, and those with a `blank` cell. `names` are the column's categories."""

    meets: Mask
    blank: Mask
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Condition:
    """A column, and the values or the range that it must have. If it `is_id`, phrases quote no value."""

    column: Column
    wanted: Sequence[str] | Range
    dictionary: Dictionary
    is_id: bool = False

    @property
    def values(self) -> Sequence[str]:
        return () if isinstance(self.wanted, Range) else self.wanted

    @property
    def bounds(self) -> dict[str, Any]:
        return self.wanted.bounds if isinstance(self.wanted, Range) else {}

    @property
    def of_days(self) -> bool:
        return any(isinstance(bound, date) for bound in self.bounds.values())

    @property
    def title(self) -> str:
        return self.dictionary.title(self.column.name)

    def phrase(self, *, met: bool = True) -> str:
        """Such as "age is at least 55 and below 80". If not `met`, "age is below 55 or at least 80"."""
        verb = f"{self.title} is" if met else f"{self.title} is not"
        if self.values and self.is_id:
            return f"{verb} among {plural(len(self.values), 'chosen value')}"
        if self.values:
            return f"{verb} {listing(self.dictionary.values(self.column.name, self.values).values(), 'or')}"
        words, spell = (_OF_DAYS, str) if self.of_days else (_OF_NUMBERS, exact)
        limits = (
            f"{words[name if met else _OPPOSITES[name]]} {spell(bound)}"
            for name, bound in self.bounds.items()
        )
        unit = self.dictionary[self.column.name].unit or ""
        return f"{self.title} is {listing(limits, 'and' if met else 'or')} {unit}".rstrip()

    def judge(self, rows: Rows, day_order: str | None = None) -> Verdict:
        """`day_order` is the order of day and month that the column has shown so far."""
        if self.values:
            categories = self._categories(rows, day_order)
            codes = [at for at, name in enumerate(categories.names) if self._values_for(name)]
            return Verdict(np.isin(categories.codes, codes), categories.codes < 0, categories.names)
        cells = rows.days(self.column, day_order).to_numpy() if self.of_days else rows.numbers(self.column)
        meets = np.ones(len(rows), bool)
        for name, bound in self.bounds.items():
            meets &= COMPARISONS[name](cells, np.datetime64(bound) if self.of_days else bound)
        return Verdict(meets, np.isnan(cells))

    def _categories(self, rows: Rows, day_order: str | None) -> Categories:
        """The column's categories, or its dates if the wanted values all look like days or months."""
        if all(map(_PERIOD.fullmatch, self.values)):
            try:
                return grouping.of_days(rows.days(self.column, day_order), "day")
            except SpecError:
                # Codes can look like months, as the season 2011-12 does.
                if not any(rows.text(self.column).str.starts_with(value).any() for value in self.values):
                    raise
        return rows.categories(self.column, self.values)

    def _values_for(self, name: str) -> set[str]:
        """The wanted values that a cell meets. A day includes its times, and a month its days."""
        return {name, *((name[:10], name[:7]) if _DAY.match(name) else ())}.intersection(self.values)

    def check(self, names: Sequence[str], origin: str) -> None:
        """Refuses a wanted value that no row has: such a typo would otherwise drop rows in silence."""
        present = {value for name in names for value in self._values_for(name)}
        for value in self.values:
            if value not in present:
                problem = f"{origin} has no row with {quote(value)} in the column {quote(self.column.name)}"
                remedy = suggest(value, names, "values")
                if re.match("[<>≤≥]", key(value)):
                    remedy = "For a range, write {from: 55, below: 80}, or one of these."
                raise SpecError(f"{problem}. {remedy}", *self.column.at)
