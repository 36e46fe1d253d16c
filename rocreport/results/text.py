"""Numbers as a reader gets them: in a table's cell, a sentence or a headline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from rocreport.base import numbers


@dataclass(frozen=True)
class Estimate:
    """A number that usually has `places` decimals. Its interval, if any, gets columns of its own in CSV."""

    value: float | None
    interval: Sequence[float] | None = None
    places: int = 3

    def texts(self) -> tuple[str, str]:
        """The value, and the interval or else nothing."""
        places = numbers.decimals(self.places, self.interval)
        return numbers.fixed(self.value, places), numbers.span(self.interval, places) if self.interval else ""

    def __str__(self) -> str:
        value, interval = self.texts()
        return f"{value} ({interval})" if interval else value


@dataclass(frozen=True)
class Formatted:
    """A table cell that the page shows as `text`, and CSV holds as `value` and `interval`."""

    value: float | None
    text: str
    interval: Sequence[float] | None = None

    def __str__(self) -> str:
        return self.text


class Sentence:
    """A finding made of text and estimates, so that a writer can set the estimates' digits and style.

    An estimate reads "0.731 (95% CI 0.630 to 0.833)".
    """

    def __init__(self, *parts: str | Estimate, confidence: float = 0.95) -> None:
        self.parts = parts
        self.confidence = confidence

    def __str__(self) -> str:
        return "".join(
            part
            if isinstance(part, str)
            else numbers.estimate(part.value, part.interval, self.confidence, part.places)
            for part in self.parts
        )


@dataclass(frozen=True)
class Headline:
    """A figure for the first screen: its measure, its value, and the score or rule that it is `of`.

    Where the same rows chose the rule, `out_of_bag` is the value on rows that were kept out of the choice.
    `origin` has the measure's name and further columns in the frame of estimates, if it is from there.
    `condition` completes the measure's title wherever `of` is not shown, as "at prevalence 2%" does.
    """

    measure: str
    estimate: Estimate | Formatted
    of: str = ""
    out_of_bag: Estimate | None = None
    origin: tuple[str, Mapping[str, Any]] | None = field(default=None, kw_only=True, compare=False)
    condition: str = field(default="", kw_only=True)


Cell = str | int | float | Estimate | Formatted | None


def as_text(item: Cell | Sentence) -> str:
    """A cell or a finding as a reader sees it."""
    if isinstance(item, Integral):
        return numbers.number(int(item))
    return numbers.number(item) if item is None or isinstance(item, float) else str(item)


def p_cell(p: float | None) -> Formatted:
    return Formatted(p, numbers.p_value(p))


def probability(value: float | None) -> Estimate:
    """A model's probability, which is exact and so has more decimals than an estimate."""
    return Estimate(None if value is None else float(value), places=numbers.MODEL_PLACES)


# In place of an estimate that would give away a few rows.
WITHHELD = Formatted(None, "withheld for privacy")

# The cells of a 2 x 2 table.
CELLS = {"tp": "True positives", "fp": "False positives", "fn": "False negatives", "tn": "True negatives"}
