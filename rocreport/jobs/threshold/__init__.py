"""One cut-off for each score, and all that follows from it."""

from typing import Any, ClassVar

from rocreport.base.names import key, quote, suggest
from rocreport.base.options import Name, Probability
from rocreport.job import Context, Figure, Palette, Result, SpecError
from rocreport.jobs.threshold import figures, wording
from rocreport.jobs.threshold.analysis import Analysis, Decision, measure
from rocreport.kit import cutoffs, remarks
from rocreport.kit.grouped import GroupedJob
from rocreport.sources.binary import Binary
from rocreport.sources.cutoff import Cutoff
from rocreport.sources.dataset import Dataset
from rocreport.sources.model import Model
from rocreport.sources.scores import Score
from rocreport.stats.counts import Counts
from rocreport.stats.models.pair import Pair
from rocreport.stats.rules import Rule


class Threshold(GroupedJob):
    """A cut-off, given or chosen by a rule, with its confusion matrix, rates, intervals and an explorer."""

    heading: ClassVar[str] = "Choosing a cut-off"

    cutoff: Cutoff = "youden"
    """A number, a rating's level, `youden`, `f1`, or a mapping with one of the keys below."""
    prevalence: Probability | None = None
    """The prevalence where the test will be used. It replaces the observed one in every rule and result."""
    choose_on: Name | None = None
    """Another source on which to choose the cut-off, so that this one tests it fairly."""

    def compute(self, context: Context) -> Result:
        source = context.source()
        other = source if self.choose_on is None else context.source(self.choose_on, "choose_on")
        decisions = [self._decide(source, other, each, context) for each in source.scores(self.scores)]
        costs = getattr(self.cutoff, "costs", None)
        found = Analysis(
            context.bootstrap,
            self.prevalence,
            costs,
            None if other is source else other.name,
            self.by,
            decisions,
        )
        values: dict[str, Any] = {"scores": {each.score.name: each.values for each in decisions}}
        binaries = [each.binary for each in decisions]
        notes = remarks.about_data(source, binaries) + wording.warnings(found)
        if self.by:
            if isinstance(source, Model):
                raise SpecError(
                    "`by` needs rows, but this source is a model. Remove it, or use a sample.", "by"
                )
            groups = {
                name: [group.binary(each.score) for each in decisions]
                for name, group in source.groups(self.by).items()
            }
            notes += remarks.about_groups(source, self.by, groups)
            values["groups"] = {
                name: {
                    "scores": {
                        d.score.name: measure(own, d.choice, context.confidence, self.prevalence)
                        for d, own in zip(decisions, parts, strict=True)
                    }
                }
                for name, parts in groups.items()
            }
        methods = f"{remarks.data_sentence(source, binaries)} {wording.methods(found)}"
        return Result(values, wording.tables(found, values), notes, wording.findings(found), methods, found)

    def _decide(
        self, source: Dataset | Model, other: Dataset | Model, score: Score, context: Context
    ) -> Decision:
        binary, rule = source.binary(score), cutoffs.interpret(self.cutoff, score)
        if other is not source and not isinstance(rule, Rule):
            raise SpecError(
                "A fixed cut-off is not chosen on anything. Remove `choose_on`, or give a rule.", "choose_on"
            )
        basis = binary if other is source else _counterpart(other, binary, alone=isinstance(source, Model))
        choice = cutoffs.choose(basis, rule, self.prevalence)
        values = measure(binary, choice, context.confidence, self.prevalence)
        spread = None
        if isinstance(rule, Rule) and isinstance(basis.curve, Counts):
            spread = context.bootstrap.cutoff(basis.curve, rule, self.prevalence, choice.cutoff)
        own = spread is not None and other is source
        values["chosen_from_data"] = own
        values["threshold_ci"] = (
            [score.stored(end) for end in spread.interval] if spread and spread.interval else None
        )
        values["out_of_bag"] = (
            {"sensitivity": spread.sensitivity, "specificity": spread.specificity} if spread and own else None
        )
        return Decision(binary, basis, rule, choice, spread, values)

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        return figures.draw(result.details, result.values, palette)


def _counterpart(
    other: Dataset | Model, binary: Binary[Counts | Pair], *, alone: bool
) -> Binary[Counts | Pair]:
    """The same score in the source that the cut-off is chosen on. A model's one score matches any."""
    score, scores = binary.score, other.scores()
    named = [each for each in scores if key(each.name) == key(score.name)]
    if not (found := named or (scores if len(scores) == 1 and (alone or isinstance(other, Model)) else [])):
        remedy = suggest(score.name, (each.name for each in scores), "scores there")
        raise SpecError(
            f"The source {quote(other.name)} has no score {quote(score.name)}. {remedy}", "choose_on"
        )
    if (found[0].sign, found[0].levels) != (score.sign, score.levels):
        problem = (
            f"{quote(score.name)} has another direction or other levels in the source {quote(other.name)}"
        )
        raise SpecError(f"{problem}. Make the two agree.", "choose_on")
    return other.binary(found[0])
