"""Any measures, for every score and group, with their comparisons."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

from pydantic import Field

from rocreport.base.errors import SpecError, raise_all
from rocreport.base.names import key, quote, suggest
from rocreport.base.options import Names, Positive
from rocreport.jobs.scorecard import wording
from rocreport.jobs.shared import costs, cutoffs, measures
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.contract import Context, GroupedJob, WithReference
from rocreport.results.result import Result
from rocreport.results.tidy import from_records
from rocreport.sources.options.cutoff import Cutoff
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.sources.study.scores import Score
from rocreport.stats.measures.base import BaseMeasure, CellMeasure, Measure


class Scorecard(costs.WithCosts, WithReference, GroupedJob):
    """One table of any measures with intervals, their differences between scores, and tests across groups."""

    heading = "Scorecard"
    drawn_by = "rocreport.jobs.scorecard.figures:draw"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    measures: Annotated[Names, Field(max_length=40)] | None = None
    """The measures, by name. By default `auc` and `average_precision`, with a cut-off the four rates,
    and with costs `expected_cost`."""
    cutoff: Cutoff | None = None
    """For the measures that need one, as in `threshold`. By default each score's own, the cheapest with
    `costs`, or else `youden`."""
    margin: dict[str, Positive] = {}
    """For a measure, how much worse a score may be and still count as non-inferior."""

    def _kinds(self) -> dict[str, type[Measure]]:
        rates = [] if self.cutoff is None and not self.costs else ["sensitivity", "specificity", "ppv", "npv"]
        usual = ["auc", "average_precision", *rates, *(costs.KINDS if self.stated_costs else ())]
        return costs.load(self.measures or usual)

    def _chosen(self, breakdown: Breakdown) -> dict[ScorePart, cutoffs.ChosenCutoff]:
        if not any(issubclass(kind, CellMeasure) for kind in self._kinds().values()):
            return {}
        settle = partial(
            cutoffs.settle, given=self.cutoff, confidence=breakdown.confidence, costs=self.stated_costs
        )
        return {part: settle(part.binary, source=part.source) for part in breakdown.whole}

    def decision_cutoffs(self, context: Context) -> Iterator[tuple[Score, float | None]]:
        for part, chosen in self._chosen(Breakdown.of(self, context)).items():
            yield part.score, chosen.cutoff

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        for part, chosen in self._chosen(Breakdown.of(self, context)).items():
            yield GridRequest(part.table, part.score, [chosen.cutoff], by=self.by)

    def compute(self, context: Context) -> Result:
        context.table()
        kinds, breakdown = self._kinds(), Breakdown.of(self, context)
        chosen = self._chosen(breakdown)
        stated = costs.in_common([one.costs for one in chosen.values()], kinds)
        for whole in breakdown.whole:
            for part in (whole, *breakdown.groups_of(whole)):
                _estimate(part, kinds, chosen.get(whole))
        margins = self._margins(breakdown.whole[0].measures)
        comparisons = Comparisons.of(breakdown, list(kinds), margins, choosers=cutoffs.choosers(chosen))
        tidy = breakdown.tidy(
            cutoffs=from_records(part.keys | one.record() for part, one in chosen.items()),
            targets=from_records(part.keys | row for part, one in chosen.items() for row in one.targets()),
        )
        methods, notes = cutoffs.sentences(list(chosen.values())), cutoffs.flattery(list(chosen.values()))
        if resampled := [part for part, one in chosen.items() if one.from_rows and not part.table.repeats]:
            methods.append(cutoffs.out_of_bag_method(resampled[0].cases(), context.estimator))
        result = breakdown.result(tidy, methods, notes, details=margins)
        return comparisons.added_to(costs.added_to(result, stated, breakdown))

    def _margins(self, known: dict[str, BaseMeasure]) -> dict[str, float]:
        mistakes = []
        for name in self.margin:
            if key(name) not in known:
                problem = (
                    f"{quote(name)} is not among this job's `measures`. {suggest(name, known, 'measures')}"
                )
                mistakes.append(SpecError(problem, "margin", name))
            elif not known[key(name)].better:
                problem = f"Neither a higher nor a lower {known[key(name)].noun} is always better"
                mistakes.append(SpecError(f"{problem}, so it has no margin. Remove it.", "margin", name))
        raise_all(mistakes)
        return {key(name): size for name, size in self.margin.items()}


def _estimate(part: ScorePart, kinds: dict[str, type[Measure]], chosen: cutoffs.ChosenCutoff | None) -> None:
    for name, kind in kinds.items():
        if chosen:
            chosen.estimate(part, name, kind)
        else:
            measures.estimate(part, name, kind, None)
    if chosen:
        part.values.update(threshold=part.score.stored(chosen.cutoff), chosen_from_data=chosen.from_rows)
    if chosen and part.group is None:
        spread = chosen.spread(part.estimator)
        part.values["out_of_bag"] = spread and cutoffs.out_of_bag(part, spread)
        part.values["shortfall_chance"] = chosen.shortfall_chance
