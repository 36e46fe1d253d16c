"""One score on two classes."""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

from rocreport.base.numbers import exact, number
from rocreport.sources.scores import Score
from rocreport.stats.counts import Counts
from rocreport.stats.models.pair import Pair

Curve = TypeVar("Curve", bound=Counts | Pair, covariant=True)


@dataclass(frozen=True)
class Binary(Generic[Curve]):
    """One score on two classes. `curve` is a table of counts, or for a model a pair of distributions."""

    score: Score
    curve: Curve
    positive: str
    negative: str
    n_dropped: int = 0
    n_excluded: int = 0

    def spell(self, cutoff: float | None) -> str:
        """A cut-off in few digits, yet enough that a reader who applies it gets the same counts."""
        if cutoff is None or math.isinf(cutoff):
            return number(self.score.sign * math.inf if cutoff is None else cutoff)
        if self.score.levels:
            return self.score.levels[int(cutoff)]
        if isinstance(self.curve, Pair):
            low, high = self.curve.negative.extent(0.25)
            far = math.log10(abs(cutoff) / (high - low)) if cutoff and high > low else 0
            return number(cutoff, min(15, max(6, 4 + math.ceil(far))))
        if len(exact(cutoff)) <= 9 and float(f"{cutoff:.15g}") == cutoff:
            return exact(cutoff)
        step = self.curve.step(cutoff)
        for digits in range(4, 17):
            near = float(f"{cutoff:.{digits}g}")
            unit = 10.0 ** (math.floor(math.log10(abs(cutoff))) - digits + 1)
            for short in (near, float(f"{near - self.score.sign * unit:.{digits}g}")):
                if self.curve.step(short) == step:
                    return number(short, 15 if digits < 16 else digits)
        return number(cutoff, 17)

    def rule(self, cutoff: float | None) -> str:
        """The rule in words: S100B ≥ 0.08."""
        if cutoff is None:
            return "Calling nothing positive"
        if cutoff == -self.score.sign * math.inf:
            return "Calling everything positive"
        return f"{self.score.title} {self.score.relation} {self.spell(cutoff)}"
