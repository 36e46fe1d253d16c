"""One score on two classes."""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

from rocreport.base.names import in_prose
from rocreport.base.notes import Note
from rocreport.base.numbers import fixed, number
from rocreport.sources.study.scores import Score
from rocreport.stats.cases import Cases
from rocreport.stats.curve import Curve

C = TypeVar("C", bound=Curve, covariant=True)


@dataclass(frozen=True, eq=False)
class Binary(Generic[C]):
    """`curve` is a table of counts, or for a model a pair of distributions. Only a table has `cases`.

    The last three fields count rows that were left out: for a missing value, for a label of neither class,
    and for an indeterminate result.
    """

    score: Score
    curve: C
    positive: str
    negative: str
    n_dropped: int = 0
    n_excluded: int = 0
    n_indeterminate: int = 0
    cases: Cases | None = None

    @property
    def tally(self) -> dict[str, int]:
        """The rows, by what became of them, as results. A model has none."""
        if self.cases is None:
            return {}
        return {
            "n_positive": self.cases.n_positive,
            "n_negative": self.cases.n_negative,
            "n_censored": self.cases.n_censored,
            "n_dropped": self.n_dropped,
            "n_excluded": self.n_excluded,
        }

    def spell(self, cutoff: float | None) -> str:
        """A cut-off in few digits, yet enough that a reader who applies it gets the same counts."""
        if cutoff is None or math.isinf(cutoff):
            return number(self.score.sign * math.inf if cutoff is None else cutoff)
        if self.score.levels:
            return self.score.levels[int(cutoff)]
        short = self.curve.shortened(cutoff)
        return number(short, next(digits for digits in (15, 16, 17) if float(f"{short:.{digits}g}") == short))

    def rule(self, cutoff: float | None) -> str:
        """The rule in words: S100B ≥ 0.08."""
        if cutoff is None:
            return "Calling nothing positive"
        if cutoff == -self.score.sign * math.inf:
            return "Calling everything positive"
        if self.score.levels and cutoff == (len(self.score.levels) - 1 if self.score.sign > 0 else 0):
            return f"{self.score.title} = {self.spell(cutoff)}"
        return f"{self.score.title} {self.score.relation} {self.spell(cutoff)}"

    def direction_notes(self) -> list[Note]:
        """A note where the score ranks the classes the wrong way round."""
        if not self.curve.has_both or (area := self.curve.area()) >= 0.5 - 1e-12:
            return []
        turned = "lower" if self.score.sign > 0 else "higher"
        problem = f"The AUC of {self.score.title} is {fixed(area)}, under 0.5"
        remedy = f"If {turned} values point to {in_prose(self.positive)}, set `direction: {turned}`."
        return [Note("auc-below-half", f"{problem}. {remedy}")]
