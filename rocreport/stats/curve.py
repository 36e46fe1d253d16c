"""What a table of counts and a pair of distributions both answer about one score."""

from typing import Protocol

from rocreport.stats.arrays import Floats
from rocreport.stats.cutoffs.rules import Choice, Rule

Cells = tuple[float, float, float, float]


class Curve(Protocol):
    """A score's ROC curve. A cut-off of None calls nothing positive."""

    @property
    def sign(self) -> int:
        """1 if higher values are positive, and -1 if lower ones are."""

    @property
    def prevalence(self) -> float: ...

    @property
    def has_both(self) -> bool:
        """Whether both classes are present, as nearly everything else needs."""

    def cells(self, cutoff: float | None) -> Cells:
        """True positives, false positives, false negatives and true negatives."""

    def rates(self, cutoffs: Floats) -> tuple[Floats, Floats]:
        """Sensitivities and false-positive rates."""

    def area(self) -> float: ...

    def partial_area(self, axis: str, low: float, high: float) -> float:
        """The raw area over a range of "specificity" or of "sensitivity"."""

    def choose(self, rule: Rule, prevalence: float | None = None) -> Choice:
        """Raises Unreachable where no cut-off meets the rule's target."""

    def trace(self) -> tuple[Floats, Floats]:
        """False-positive rates and sensitivities along the whole curve, neither ever decreasing."""

    def operating_points(self) -> tuple[Floats, Floats, Floats]:
        """Cut-offs, false-positive rates and sensitivities. The first cut-off is infinite, and flags none."""

    def shortened(self, cutoffs: Floats) -> Floats:
        """Cut-offs in few digits, yet enough that a reader who applies them gets the same results."""
