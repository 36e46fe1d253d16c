"""One cut-off for each score, and all that follows from it."""

from typing import Literal

from rocreport.base.errors import SpecError
from rocreport.base.options import Name, Probability
from rocreport.jobs.shared import cutoffs
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.contract import Context, GroupedJob
from rocreport.jobs.threshold import analysis, wording
from rocreport.jobs.threshold.decision import Decision, counterpart
from rocreport.results.result import Result
from rocreport.sources.options.cutoff import Cutoff
from rocreport.stats.rules import Rule


class Threshold(GroupedJob):
    """A cut-off, given or chosen by a rule, with its confusion matrix, rates, intervals and an explorer."""

    heading = "Choosing a cut-off"
    drawn_by = "rocreport.jobs.threshold.figures:draw"
    describe = staticmethod(wording.describe)

    cutoff: Cutoff | None = None
    """A number, a rating's level, `youden`, `f1`, `equal_error`, or a mapping with one of the keys below.
    By default the score's own, a yes/no test's yes, or else `youden`."""
    prevalence: Probability | None = None
    """The prevalence where the test will be used. It replaces the observed one in every rule and result."""
    choose_on: Name | None = None
    """Another source on which to choose the cut-off, so that this one tests it fairly."""
    scaling: Literal["class", "prior"] | None = None
    """Whether each class is drawn with an area of 1, or of its prior. By default `class` for a table, and
    `prior` for a model."""

    def compute(self, context: Context) -> Result:
        breakdown = Breakdown.of(self, context)
        decisions = [self._decide(part, context) for part in breakdown.whole]
        return analysis.result(breakdown, decisions, self.prevalence, self.scaling)

    def _decide(self, part: ScorePart, context: Context) -> Decision:
        other = part.source if self.choose_on is None else context.source(self.choose_on, "choose_on")
        if other is part.source:
            return Decision.of(part, cutoffs.settle(part.binary, self.cutoff, self.prevalence), None)
        chosen = cutoffs.settle(counterpart(other, part), self.cutoff, self.prevalence, own=part.score)
        if self.cutoff is not None and not isinstance(chosen.rule, Rule):
            problem = "A fixed cut-off is not chosen on anything"
            raise SpecError(f"{problem}. Remove `choose_on`, or give a rule.", "choose_on")
        return Decision.of(part, chosen, other if isinstance(chosen.rule, Rule) else None)
