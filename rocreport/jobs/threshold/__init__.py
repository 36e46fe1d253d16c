"""One cut-off for each score, and all that follows from it."""

from typing import ClassVar, Literal

from rocreport.base.options import Name, Probability
from rocreport.job import Context, Figure, Palette, Result, SpecError
from rocreport.jobs.shared import cutoffs
from rocreport.jobs.shared.breakdown import Breakdown, GroupedJob, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.flow import Flow
from rocreport.jobs.threshold import figures, overview, tables, wording
from rocreport.jobs.threshold.analysis import Analysis, Decision, counterpart
from rocreport.sources.options.cutoff import Cutoff
from rocreport.stats.rules import Rule


class Threshold(GroupedJob):
    """A cut-off, given or chosen by a rule, with its confusion matrix, rates, intervals and an explorer."""

    heading: ClassVar[str] = "Choosing a cut-off"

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
        decisions = [self._decide(each, context) for each in breakdown.whole]
        for each in decisions:
            for part in (each.part, *breakdown.groups_of(each.part)):
                each.measure(part, self.prevalence)
        comparisons = Comparisons.of(breakdown, ["sensitivity", "specificity"])
        results = ("Test positive", "Test negative")
        flows = [Flow.of(each.part, [each.choice.cutoff], results) for each in decisions if each.on_rows]
        found = Analysis(breakdown, comparisons, self.prevalence, decisions, flows, self.scaling)
        return Result(
            breakdown.values | comparisons.values,
            tables.tables(found),
            [*breakdown.notes(), *comparisons.notes, *wording.warnings(found)],
            comparisons.findings(*wording.findings(found)),
            wording.methods(found),
            found,
            wording.headlines(found),
        )

    def _decide(self, part: Part, context: Context) -> Decision:
        other = part.source if self.choose_on is None else context.source(self.choose_on, "choose_on")
        if other is part.source:
            return Decision.of(part, cutoffs.settle(part.binary, self.cutoff, self.prevalence), None)
        setting = cutoffs.settle(counterpart(other, part), self.cutoff, self.prevalence, own=part.score)
        if self.cutoff is not None and not isinstance(setting.rule, Rule):
            problem = "A fixed cut-off is not chosen on anything"
            raise SpecError(f"{problem}. Remove `choose_on`, or give a rule.", "choose_on")
        return Decision.of(part, setting, other.name if isinstance(setting.rule, Rule) else None)

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        return overview.around(figures.draw(result.details, palette), result.details, palette)
