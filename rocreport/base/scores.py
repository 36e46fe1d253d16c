"""How a score and its cut-offs are written."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from rocreport.base.numbers import number


@dataclass(frozen=True)
class ScoreLabel:
    """`sign` is 1 if higher values point to the positive class, and -1 if lower ones do.

    A rating has `levels`, and its values are their positions. A score in numbers has `words` if the study
    has one for each of its values. A yes/no test in numbers has `answers`: its values for no and for yes.
    """

    name: str
    title: str
    sign: int = 1
    levels: tuple[str, ...] = ()
    unit: str = field(default="", kw_only=True)
    words: Mapping[float, str] = field(default_factory=dict, kw_only=True, compare=False)
    answers: tuple[float, float] | None = field(default=None, kw_only=True)

    @property
    def relation(self) -> str:
        return "≥" if self.sign > 0 else "≤"

    @property
    def axis_title(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit and self.unit not in self.title else self.title

    def spell(self, cutoff: float | None) -> str:
        """A cut-off with all its digits. None calls nothing positive."""
        if cutoff is None or math.isinf(cutoff):
            return number(self.sign * math.inf if cutoff is None else cutoff)
        if self.levels:
            return self.levels[int(cutoff)]
        if cutoff in self.words:
            return self.words[cutoff]
        return number(cutoff, next(n for n in (15, 16, 17) if float(f"{cutoff:.{n}g}") == cutoff))

    def with_unit(self, value: str) -> str:
        if value in self.words.values():
            return value
        return f"{value}{'' if self.unit in ('', '%') else ' '}{self.unit}"

    def condition(self, cutoff: float) -> str:
        """What a value must be to count as positive: "≥ 120 mg/dL", "= severe" or "positive"."""
        if self.answers and self.sign * self.answers[0] < self.sign * cutoff <= self.sign * self.answers[1]:
            return f"= {self.words[self.answers[1]]}" if self.answers[1] in self.words else "positive"
        is_last_level = self.levels and cutoff == (len(self.levels) - 1 if self.sign > 0 else 0)
        return f"{'=' if is_last_level else self.relation} {self.with_unit(self.spell(cutoff))}"

    def rule(self, cutoff: float | None) -> str:
        """The rule in words: S100B ≥ 0.08."""
        if cutoff is None:
            return "Calling nothing positive"
        if cutoff == -self.sign * math.inf:
            return "Calling everything positive"
        condition = self.condition(cutoff)
        return (
            f"A positive result of {self.title}" if condition == "positive" else f"{self.title} {condition}"
        )
