"""A study's own words: what its rows are, and what its two classes are called."""

import re
from dataclasses import dataclass

from rocreport.base.names import in_prose, plural

_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "teeth": "tooth"}
_IRREGULAR |= {"mice": "mouse", "feet": "foot", "diagnoses": "diagnosis", "fetuses": "fetus"}
_ENDINGS = ((r"(?<=[^aeiou])ies$", "y"), (r"(?<=ch|sh|ss)es$|(?<=x)es$", ""), (r"(?<!s)s$", ""))


@dataclass(frozen=True)
class Unit:
    """What one row of a table is, such as a woman or a scan. As text it is the plural."""

    one: str = "row"
    many: str = "rows"

    @classmethod
    def of_plural(cls, many: str) -> "Unit":
        start, space, noun = many.rpartition(" ")
        regular = (re.sub(ending, new, noun) for ending, new in _ENDINGS if re.search(ending, noun))
        return cls(start + space + (_IRREGULAR.get(noun) or next(regular, noun)), many)

    def __str__(self) -> str:
        return self.many

    @property
    def heading(self) -> str:
        """The plural, as it starts a sentence or heads a column."""
        return capitalised(self.many)

    def count(self, size: int) -> str:
        return plural(size, self.one, self.many)


@dataclass(frozen=True)
class Outcome:
    """The names of the two classes, and the `horizon` if the study has follow-up."""

    positive: str = ""
    negative: str = ""
    horizon: str = ""

    @classmethod
    def within(cls, event: str, horizon: str) -> "Outcome":
        return cls(f"{event} within {horizon}", f"no {event} within {horizon}", horizon)

    @property
    def at_horizon(self) -> str:
        """Follows a measure's name, as in "the AUC at 5 years"; nothing without follow-up."""
        return f" at {self.horizon}" if self.horizon else ""

    @property
    def contrast(self) -> str:
        """Follows "for", as in "the AUC for telling malignant from benign"."""
        if self._are_nouns:
            return in_prose(self.positive)
        return f"telling {in_prose(self.positive)} from {in_prose(self.negative)}"

    @property
    def task(self) -> str:
        """A chart's title: "Detecting diabetes", or "Telling malignant from benign"."""
        if self._are_nouns:
            return f"{'Predicting' if self.horizon else 'Detecting'} {self.positive}"
        return capitalised(self.contrast)

    @property
    def risk(self) -> str:
        """How common the positive class is: "risk of diabetes", or "share labelled malignant"."""
        return f"risk of {self.positive}" if self._are_nouns else f"share labelled {self.positive}"

    @property
    def _are_nouns(self) -> bool:
        """Whether the names read as nouns. A name may be any word, but one beside "no diabetes" is a noun."""
        return self.negative.casefold().startswith("no ") or " = " in self.positive

    def members(self, unit: str, *, positive: bool = True) -> str:
        """The rows of one class: "women with diabetes", "3 women without diabetes", "rows labelled 1"."""
        name = self.positive if positive else self.negative
        if not self._are_nouns:
            return f"{unit} labelled {name}"
        if name.casefold().startswith("no "):
            return f"{unit} without {name[3:]}"
        return f"{unit} with {name}"


def capitalised(text: str) -> str:
    """The text with a capital first letter. Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]
