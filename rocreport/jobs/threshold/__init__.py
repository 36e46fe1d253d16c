"""One cut-off for each score, and all that follows from it."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from rocreport.base.errors import SpecError
from rocreport.base.options import Name, Names, Probability
from rocreport.jobs.shared import costs, cutoffs, distributions, measures
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.contract import Context, GroupedJob, WithReference
from rocreport.jobs.threshold import analysis, wording
from rocreport.jobs.threshold.decision import Decision, counterpart
from rocreport.results.result import Result
from rocreport.sources.options.cutoff import Cutoff
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.sources.study.scores import Score


class Threshold(costs.WithCosts, WithReference, GroupedJob):
    """A cut-off, given or chosen by a rule, with its confusion matrix, rates, intervals and an explorer."""

    heading = "Performance at the cut-off"
    drawn_by = "rocreport.jobs.threshold.figures:draw"
    family_by = "rocreport.jobs.shared.families:threshold"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    cutoff: Cutoff | None = None
    """A number, a rating's level, `youden`, `f1`, `equal_error`, or a mapping with one of the keys below.
    By default the score's own, a yes/no test's yes, the cheapest with `costs`, or else `youden`."""
    prevalence: Probability | None = None
    """The prevalence where the test will be used. It replaces the observed one in every rule and result."""
    choose_on: Name | None = None
    """Another source on which to choose the cut-off, so that this one tests it fairly."""
    scaling: Literal["class", "prior"] | None = None
    """Whether each class is drawn with an area of 1, or of its prior. By default `class` for a table, and
    `prior` for a model."""
    measures: Annotated[Names, Field(max_length=40)] = ["sensitivity", "specificity", "ppv", "npv"]
    """The measures that the page shows. The results always have all of this kind's measures. With costs,
    `expected_cost` comes first."""

    def decision_cutoffs(self, context: Context) -> Iterator[tuple[Score, float | None]]:
        for part in Breakdown.of(self, context).whole:
            yield part.score, self._decide(part, context).chosen.cutoff

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        for part in Breakdown.of(self, context).whole:
            decision = self._decide(part, context)
            cutoff, basis = decision.chosen.cutoff, decision.basis
            if isinstance(part.source, Dataset):
                yield GridRequest(part.source, part.score, [cutoff], by=self.by)
                yield distributions.edge_request(part.source, part.score, cutoff)
            if isinstance(basis, Dataset) and basis is not part.source:
                yield GridRequest(basis, decision.chosen.basis.score, [cutoff])

    def compute(self, context: Context) -> Result:
        featured = costs.load(self.measures, analysis.MEASURES)
        measures.require_cutoff(featured, needed=True)
        breakdown = Breakdown.of(self, context)
        decisions = [self._decide(part, context) for part in breakdown.whole]
        stated = costs.in_common([decision.chosen.costs for decision in decisions], featured)
        featured = {**costs.KINDS, **featured} if stated else featured
        are_named = "measures" in self.model_fields_set
        return analysis.result(
            breakdown, decisions, featured, self.prevalence, self.scaling, stated, are_named=are_named
        )

    def _decide(self, part: ScorePart, context: Context) -> Decision:
        other = part.source if self.choose_on is None else context.source(self.choose_on, "choose_on")
        settings = self.cutoff, context.confidence, self.prevalence
        settle = partial(cutoffs.settle, source=other, costs=self.stated_costs)
        if other is part.source:
            return Decision(part, settle(part.binary, *settings), other)
        chosen = settle(counterpart(other, part), *settings, own=part.score)
        if self.cutoff is not None and chosen.rule is None:
            problem = "A fixed cut-off is not chosen on anything"
            raise SpecError(f"{problem}. Remove `choose_on`, or give a rule.", "choose_on")
        return Decision(part, chosen, other)
