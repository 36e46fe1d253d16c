"""How a score and its cut-offs are written."""

import math
from dataclasses import dataclass

from rocreport.base.numbers import number


@dataclass(frozen=True)
class ScoreLabel:
    """`sign` is 1 if higher values point to the positive class, and -1 if lower ones do.

    A rating has `levels`, and its values are their positions.
    """

    name: str
    title: str
    sign: int = 1
    levels: tuple[str, ...] = ()

    @property
    def relation(self) -> str:
        return "≥" if self.sign > 0 else "≤"

    def spell(self, cutoff: float | None) -> str:
        """A cut-off with all its digits. None calls nothing positive."""
        if cutoff is None or math.isinf(cutoff):
            return number(self.sign * math.inf if cutoff is None else cutoff)
        if self.levels:
            return self.levels[int(cutoff)]
        return number(cutoff, next(n for n in (15, 16, 17) if float(f"{cutoff:.{n}g}") == cutoff))

    def rule(self, cutoff: float | None) -> str:
        """The rule in words: S100B ≥ 0.08."""
        if cutoff is None:
            return "Calling nothing positive"
        if cutoff == -self.sign * math.inf:
            return "Calling everything positive"
        is_last_level = self.levels and cutoff == (len(self.levels) - 1 if self.sign > 0 else 0)
        return f"{self.title} {'=' if is_last_level else self.relation} {self.spell(cutoff)}"
