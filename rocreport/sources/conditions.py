"""The entries of `where`, and which rows meet them."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, quote, suggest
from rocreport.base.numbers import exact
from rocreport.sources.rows import Rows
from rocreport.sources.shape_options import Range
from rocreport.sources.slots import Column
from rocreport.stats.arrays import Mask

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "from": operator.ge,
    "above": operator.gt,
    "to": operator.le,
    "below": operator.lt,
}
_OF_NUMBERS = {"from": "at least", "above": "above", "to": "at most", "below": "below"}
_OF_DAYS = {"from": "on or after", "above": "after", "to": "on or before", "below": "before"}
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


@dataclass(frozen=True)
class Verdict:
    """The rows that meet a condition, and those that have no value to be judged by."""

    meets: Mask
    blank: Mask


@dataclass(frozen=True)
class Condition:
    """A column, and the values or the range that it must have."""

    column: Column
    wanted: Sequence[str] | Range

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
    def phrase(self) -> str:
        """Such as "site is a or b", or "age is at least 55 and below 80"."""
        if self.values:
            return f"{self.column.name} is {listing(self.values, 'or', 4)}"
        words, spell = (_OF_DAYS, str) if self.of_days else (_OF_NUMBERS, exact)
        limits = (f"{words[name]} {spell(bound)}" for name, bound in self.bounds.items())
        return f"{self.column.name} is {' and '.join(limits)}"

    def judge(self, rows: Rows) -> Verdict:
        if self.values:
            found = rows.categories(self.column, self.values)
            codes = [at for at, name in enumerate(found.names) if self._value_for(name)]
            return Verdict(np.isin(found.codes, codes), found.codes < 0)
        cells = rows.days(self.column).to_numpy() if self.of_days else rows.numbers(self.column)
        meets = np.ones(len(rows), bool)
        for name, bound in self.bounds.items():
            meets &= COMPARISONS[name](cells, np.datetime64(bound) if self.of_days else bound)
        return Verdict(meets, np.isnan(cells))

    def _value_for(self, name: str) -> str | None:
        """The wanted value that a cell is, if any. A day stands for all of its times."""
        if name in self.values:
            return name
        return (
            name[:10] if name[10:11] in (" ", "T") and _DAY.match(name) and name[:10] in self.values else None
        )

    def names(self, rows: Rows) -> list[str]:
        """The values that the rows have, for `check`."""
        return rows.categories(self.column, self.values).names if self.values else []

    def check(self, names: Sequence[str], origin: str) -> None:
        """A value that no row has is a typo, which would otherwise leave rows out in silence."""
        present = set(map(self._value_for, names))
        for value in self.values:
            if value not in present:
                problem = f"{origin} has no row with {quote(value)} in the column {quote(self.column.name)}"
                remedy = suggest(value, names, "values")
                if re.match("[<>≤≥]", key(value)):
                    remedy = "For a range, write {from: 55, below: 80}, or one of these."
                raise SpecError(f"{problem}. {remedy}", *self.column.at)
