"""What a spec can say about the shape of a table: a second file, long format, and ranges of rows."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, WrapValidator, model_validator

from rocreport.base.names import key, quote
from rocreport.base.options import Name, Names, Number, Options
from rocreport.sources.cells.dates import DAY_FIRST, EXCEL, MONTH_FIRST


class Numeral(str):
    """The digits of a cell that was saved as a number, to which `decimal` therefore does not apply."""


def _typed(value: Any, as_name: Any) -> Any:
    """Marks a cell that was typed as a number. `as_name` is Pydantic's validator of its text."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return Numeral(as_name(value)) if is_number else as_name(value)


def _delimiter(given: str) -> str:
    mark = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}.get(given.lower(), given)
    if len(mark) != 1 or mark == '"' or not (mark == "\t" or " " <= mark <= "~"):
        remedy = 'Give one ASCII character, such as ";", or `tab`.'
        raise ValueError(f"{quote(given)} is not a delimiter. {remedy}")
    return mark


def _date_style(given: str) -> str:
    if (name := key(given).replace("-", "_").replace(" ", "_")) in (DAY_FIRST, MONTH_FIRST, EXCEL):
        return name
    with suppress(ValueError, re.error):
        sample = datetime(2026, 8, 3, tzinfo=UTC)
        if datetime.strptime(sample.strftime(given), given).year == sample.year and "%" in given:
            return given
    remedy = f"Give {DAY_FIRST}, {MONTH_FIRST}, {EXCEL}, or a format with a year: '%d%m%Y'."
    raise ValueError(f"{quote(given)} is no way of writing dates. {remedy}")


def _period(given: str) -> str:
    """A day as 2026-01-31, or a month as 2026-01."""
    with suppress(ValueError):
        is_month = len(given) == 7
        return str(date.fromisoformat(f"{given}-01"))[:7] if is_month else str(date.fromisoformat(given))
    problem = f"{quote(given)} is neither a number nor a date"
    raise ValueError(f"{problem}. Write a day as 2026-01-31, or a month as 2026-01.")


def _day_of(period: str, *, is_last: bool) -> date:
    """The day itself or, for a month, its first or last day."""
    if len(period) > 7:
        return date.fromisoformat(period)
    year, month = map(int, period.split("-"))
    return date(year, month, calendar.monthrange(year, month)[1] if is_last else 1)


Cell = Annotated[Name, WrapValidator(_typed)]
Delimiter = Annotated[str, AfterValidator(_delimiter)]
Bound = Number | Annotated[str, AfterValidator(_period)]
DateStyle = Annotated[str, AfterValidator(_date_style)]


class Join(Options):
    file: str
    """The other table, in any format."""
    on: Names | Annotated[dict[str, Name], Field(min_length=1)] | None = None
    """The key column or columns, or a mapping from their names here to their names there."""
    by: Literal["position"] | None = None
    """In place of `on`: `position` matches the first row to the first, and so on."""
    names: Names | None = None
    """Its columns, if it has no header."""
    sheet: Name | None = None
    """Its sheet, if more than one has the columns."""
    encoding: str | None = None
    """Its text encoding, when that is not UTF-8, UTF-16 or cp1252."""
    delimiter: Delimiter | None = None
    """Its delimiter, when that is not a comma, semicolon, tab or bar."""

    @model_validator(mode="before")
    @classmethod
    def _matches_one_way(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if data.get("by") not in (None, "position"):
            raise ValueError("`by` can only be `position`. Give a key column as `on`.")
        if data.keys() <= cls.model_fields.keys() and (data.get("on") is None) == (data.get("by") is None):
            raise ValueError("Give `join` either `on`, with the key column, or `by: position`.")
        return data

    @property
    def pairs(self) -> dict[str, str]:
        """Each key's name in the other table, by its name in the source's own."""
        return self.on if isinstance(self.on, dict) else {name: name for name in self.on or ()}


class Long(Options):
    id: Names
    """The column or columns that identify a case."""
    name: Name
    """The column that names the model. Its values become the names of columns."""
    value: Name
    """The column that holds the score."""

    @model_validator(mode="after")
    def _columns_differ(self) -> Self:
        if len({*map(key, [*self.id, self.name, self.value])}) < len(self.id) + 2:
            raise ValueError("`id`, `name` and `value` must be different columns. Correct one.")
        return self


class Range(Options):
    start: Bound | None = Field(None, alias="from", description="The least number or first day to keep.")
    above: Bound | None = None
    """Keeps what is greater or later."""
    to: Bound | None = None
    """The greatest number or last day to keep."""
    below: Bound | None = None
    """Keeps what is less or earlier."""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        bounds = self.bounds
        if not bounds or {"from", "above"} <= bounds.keys() or {"to", "below"} <= bounds.keys():
            raise ValueError("Give a range `from` or `above`, `below` or `to`, or one of each pair.")
        if len({type(bound) for bound in bounds.values()}) > 1:
            raise ValueError("This range has a number and a date. Give two of a kind.")
        return self

    @property
    def bounds(self) -> dict[str, Any]:
        """The bounds that are given, by their keys: the lower first, and dates as dates."""
        given = {"from": self.start, "above": self.above, "to": self.to, "below": self.below}
        return {
            name: _day_of(bound, is_last=name in ("above", "to")) if isinstance(bound, str) else float(bound)
            for name, bound in given.items()
            if bound is not None
        }
