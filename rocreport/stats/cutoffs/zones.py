"""The three zones that two cut-offs make, each as a yes/no test of lying in it."""

import math
from dataclasses import dataclass

from rocreport.stats.cases import Cases
from rocreport.stats.measures.flagged import Flagged
from rocreport.stats.measures.lr_positive import LrPositive
from rocreport.stats.measures.ppv import Ppv


class ZoneShare(Flagged):
    title = "Share in a zone"


class ZoneRisk(Ppv):
    title = "Risk in a zone"


class ZoneRatio(LrPositive):
    title = "Likelihood ratio of a zone"


@dataclass(frozen=True)
class Borders:
    """A case is ruled in if both cut-offs flag it, and ruled out if neither does. None flags nothing."""

    rule_out: float | None
    rule_in: float | None
    sign: int

    def _strictness(self, cutoff: float | None) -> float:
        return math.inf if cutoff is None else self.sign * cutoff

    @property
    def crossed(self) -> bool:
        return self._strictness(self.rule_in) < self._strictness(self.rule_out)

    @property
    def loose(self) -> float | None:
        return self.rule_in if self.crossed else self.rule_out

    @property
    def strict(self) -> float | None:
        return self.rule_out if self.crossed else self.rule_in

    def zones(self, cases: Cases) -> dict[str, Cases]:
        """For each zone, the same cases with a score of 1 inside it and 0 outside."""
        loose, strict = cases.flagged(self.loose), cases.flagged(self.strict)
        members = {"rule_out": ~loose, "grey": loose & ~strict, "rule_in": strict}
        positive, sample = cases.rows.positive, cases.sample
        return {name: Cases.of(inside.astype(float), positive, sample) for name, inside in members.items()}
