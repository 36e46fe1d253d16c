"""One score on two classes."""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from rocreport.base.names import in_prose
from rocreport.base.notes import Note
from rocreport.base.numbers import fixed
from rocreport.sources.study.scores import Score
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve

C = TypeVar("C", bound=Curve, covariant=True)


@dataclass(frozen=True, eq=False)
class Binary(Generic[C]):
    """`curve` is a table of counts, or for a model a pair of distributions. Only a table has `cases`.

    Rows were left out for a missing value (`n_dropped`), a label of neither class (`n_excluded`) or an
    indeterminate result. `n_unlabelled` have a result but no label; they are part of `n_dropped`, unless
    weighting allows for them.
    """

    score: Score
    curve: C
    positive: str
    negative: str
    n_dropped: int = 0
    n_excluded: int = 0
    n_indeterminate: int = 0
    cases: Cases | None = None
    n_unlabelled: int = 0

    @property
    def n_unlabelled_dropped(self) -> int:
        return self.n_unlabelled - (self.cases.n_lost - self.cases.n_censored if self.cases else 0)

    @property
    def is_unlabelled(self) -> bool:
        """Whether rows have a result, but none of them a label."""
        cases = self.cases
        return bool(
            cases and self.n_unlabelled and not cases.n_positive + cases.n_negative + cases.n_censored
        )

    @property
    def tally(self) -> dict[str, int]:
        """The numbers of rows used and left out, as the results name them. Empty for a model."""
        if self.cases is None:
            return {}
        return {
            "n_positive": self.cases.n_positive,
            "n_negative": self.cases.n_negative,
            "n_censored": self.cases.n_censored,
            "n_unlabelled": self.n_unlabelled,
            "n_dropped": self.n_dropped,
            "n_excluded": self.n_excluded,
        }

    def rounded(self, cutoff: float | None) -> float | None:
        """A cut-off in few digits, yet enough that a reader who applies it gets the same counts."""
        if cutoff is None or math.isinf(cutoff):
            return cutoff
        return float(self.curve.shortened(np.array([cutoff], float))[0])

    def spell(self, cutoff: float | None) -> str:
        return self.score.with_unit(self.score.label.spell(self.rounded(cutoff)))

    def direction_notes(self) -> list[Note]:
        """A note where the score ranks the classes the wrong way round."""
        curve: Curve = self.cases.counts if self.cases else self.curve
        if not curve.has_both or (area := curve.area()) >= 0.5 - 1e-12:
            return []
        turned = "lower" if self.score.sign > 0 else "higher"
        problem = f"The AUC of {self.score.title} is {fixed(area)}, under 0.5"
        remedy = f"If {turned} values point to {in_prose(self.positive)}, set `direction: {turned}`."
        if self.score.inputs:
            remedy = "A fit finds its own direction, so its inputs say little of the class in other rows."
        return [Note("auc-below-half", f"{problem}, the value of guessing.", remedy)]


def cases_of(binary: Binary[Counts]) -> Cases:
    assert binary.cases
    return binary.cases
