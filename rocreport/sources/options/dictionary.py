"""What a spec can say about a study's own words: the source keys `unit` and `dictionary`."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import PERSONS, key, quote, words
from rocreport.base.options import Name, Options, as_text
from rocreport.sources.options.follow_up import SECONDS, time_unit

Word = Annotated[Name, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

_SINGULAR = re.compile(rf"\b({PERSONS}|woman|man|child|infant|eye|sample|scan|image|lesion|visit)$")


def _is_plural(unit: str) -> str:
    if _SINGULAR.search(unit.casefold()):
        raise ValueError(
            f"{quote(unit)} is one of them. Give the plural, or both forms, as in [woman, women]."
        )
    return unit


def _with_text_keys(given: Any) -> Any:
    return {as_text(name): word for name, word in given.items()} if isinstance(given, dict) else given


UnitOptions = (
    Annotated[Word, AfterValidator(_is_plural)] | Annotated[list[Word], Field(min_length=2, max_length=2)]
)


class ColumnWords(Options):
    title: Word | None = None
    """What the report calls the column."""
    unit: Word | None = None
    """The unit of its numbers, such as `mg/dL` or `days`."""
    values: Annotated[dict[str, Word], BeforeValidator(_with_text_keys)] = {}
    """What the report calls each of its values."""


@dataclass(frozen=True)
class Dictionary:
    """Looks up a source's words. `match` gives two spellings of one value the same key."""

    entries: Mapping[str, ColumnWords]
    match: Callable[[str], str]
    at: Keys

    @cached_property
    def _by_key(self) -> dict[str, ColumnWords]:
        return {key(name): entry for name, entry in self.entries.items()}

    def __getitem__(self, column: str) -> ColumnWords:
        return self._by_key.get(key(column)) or ColumnWords()

    def title(self, column: str) -> str:
        return self[column].title or column

    def with_unit(self, column: str) -> str:
        """The title for an axis or a heading: "Age (years)"."""
        title, unit = self.title(column), self[column].unit
        return f"{title} ({unit})" if unit and key(unit) != key(title) else title

    def values(self, column: str, names: Iterable[str]) -> dict[str, str]:
        """The word for each of these values, which is the value itself if it has none."""
        given = {self.match(name): word for name, word in self[column].values.items()}
        titles = {name: given.get(self.match(name), name) for name in names}
        first: dict[str, str] = {}
        for name, title in titles.items():
            if first.setdefault(title, name) != name:
                problem = f"{quote(first[title])} and {quote(name)} of {quote(column)} would both be called"
                raise SpecError(f"{problem} {quote(title)}. Give each its own word.", *self.at)
        return titles

    def time_unit(self, column: str) -> str:
        """The unit of a column of times, or "" if unknown. Its name may give it, as "followup_days" does."""
        if unit := self[column].unit:
            return time_unit(unit) or unit
        return next(iter(SECONDS.keys() & words(self.title(column)).split()[-1:]), "")
