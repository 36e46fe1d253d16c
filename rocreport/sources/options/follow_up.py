"""What a spec can say about follow-up: its times, and its horizons."""

import re
from datetime import timedelta
from itertools import pairwise
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rocreport.base.limits import HORIZONS
from rocreport.base.names import key, listing, quote
from rocreport.base.numbers import exact
from rocreport.base.options import Name, Options, Positive

# A year is 365.25 days, and a month a twelfth of that.
SECONDS = {
    "minutes": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800, "months": 2_629_800, "years": 31_557_600,
}  # fmt: skip


def time_unit(word: str) -> str | None:
    """The unit of time that a word names, in the singular or the plural."""
    return plural if (plural := key(word).removesuffix("s") + "s") in SECONDS else None


class Horizon(NamedTuple):
    """A length of time. Without a `unit`, it has the unit of the follow-up times."""

    amount: float
    unit: str = ""

    @classmethod
    def of(cls, given: float | str, for_several: str = "give a list: [2, 5]") -> "Horizon":
        if not isinstance(given, str):
            return cls(given)
        match = re.fullmatch(r"([0-9]{0,15}\.?[0-9]{1,15}(?:e[0-9])?) *([a-z]*)", key(given))
        if not match or not float(match[1]) or (match[2] and not time_unit(match[2])):
            remedy = f"Give a number above 0, alone or with one of the units {listing(SECONDS, 'or')}."
            raise ValueError(f"{quote(given)} is no horizon. {remedy} For several, {for_several}.")
        return cls(float(match[1]), time_unit(match[2]) or "")

    @property
    def length(self) -> tuple[bool, float]:
        """A key for sorting, which two spellings of one horizon share, such as 24 months and 2 years."""
        return bool(self.unit), self.amount * SECONDS.get(self.unit, 1)

    @property
    def key(self) -> str:
        """Its name in the results: "1826.25", or "365 days"."""
        return f"{self.amount:.15g} {self._word}".strip()

    @property
    def title(self) -> str:
        return f"{exact(self.amount)} {self._word}" if self.unit else f"time {exact(self.amount)}"

    @property
    def _word(self) -> str:
        return self.unit[:-1] if self.amount == 1 and self.unit in SECONDS else self.unit


def _readable(given: str) -> str:
    Horizon.of(given)
    return given


def distinct(given: list[float | str]) -> list[float | str]:
    """Refuses a horizon that is given twice, and a mix of horizons with and without a unit."""
    horizons = sorted(map(Horizon.of, given), key=lambda horizon: horizon.length)
    if bool(horizons[0].unit) != bool(horizons[-1].unit):
        problem = f"The horizon {horizons[-1].key} has a unit, but {horizons[0].key} has none"
        raise ValueError(f"{problem}. Give a unit to all, or to none.")
    for first, second in pairwise(horizons):
        if first.length == second.length or first.key == second.key:
            raise ValueError(f"The horizon {second.key} is given twice. Remove one.")
    return given


def _in_days(given: object) -> object:
    return f"{given / timedelta(days=1):.12g} days" if isinstance(given, timedelta) else given


OneHorizon = Positive | Annotated[str, AfterValidator(_readable), BeforeValidator(_in_days)]
Horizons = Annotated[list[OneHorizon], Field(min_length=1, max_length=HORIZONS), AfterValidator(distinct)]


def _by_horizon(columns: dict[str, str]) -> dict[str, str]:
    distinct(list(columns))
    return columns


ColumnsByHorizon = Annotated[dict[str, Name], Field(min_length=1), AfterValidator(_by_horizon)]


class Dates(Options):
    start: Name = Field(alias="from", description="The column with the date on which follow-up began.")
    to: Name
    """The column with the date of the event, or the last date on which none had happened."""

    @model_validator(mode="after")
    def _columns_differ(self) -> Self:
        if key(self.start) == key(self.to):
            raise ValueError(f"{quote(self.to)} is both `from` and `to`. Give the first date and the last.")
        return self
