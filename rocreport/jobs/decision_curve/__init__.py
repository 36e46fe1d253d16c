"""Whether acting on predicted risks does more good than harm."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from rocreport.base import limits
from rocreport.base.names import listing
from rocreport.base.numbers import exact, level
from rocreport.base.options import Probability, one_or_more
from rocreport.charts.reliability import round_up
from rocreport.job import Context, Estimate, Figure, Note, Palette, Result, Sentence, SpecError, Table
from rocreport.jobs.decision_curve.analysis import AtRisk, Curves, as_percent, risks, stops
from rocreport.jobs.decision_curve.figures import draw
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.breakdown import Breakdown, GroupedJob, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.figures import MOST_ROWS, MOST_SCORES
from rocreport.results.result import Cell, Formatted
from rocreport.stats.intervals.benefit import Benefit

_Threshold = Annotated[float, Field(ge=0, lt=1)]


class DecisionCurve(GroupedJob):
    """Net benefit across risk thresholds, with bands, against treating all and treating none."""

    heading: ClassVar[str] = "Decision curve"

    at: Annotated[
        list[_Threshold], Field(min_length=1, max_length=limits.POINTS), one_or_more(_Threshold)
    ] = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5]
    """The risk thresholds for the table and the results. With `range` alone, some round ones within it."""
    range: Annotated[list[_Threshold], Field(min_length=2, max_length=2)] | None = None
    """The lowest and highest threshold to draw and judge. By default it follows the positives' risks."""
    prevalence: Probability | None = None
    """The prevalence where the risks will be used, in place of the observed one."""

    def compute(self, context: Context) -> Result:
        context.table()
        breakdown = Breakdown.of(self, context)
        ends = self._range(breakdown.whole)
        at = self._thresholds(ends, len(list(breakdown)))
        curves = Curves.of(breakdown, self.prevalence, np.union1d(stops(*ends, 80), at))
        prevalence = curves.prevalence(breakdown.whole) or 0
        main = min(at, key=lambda each: abs(each - prevalence))
        values: dict[str, Any] = breakdown.values | {"points": curves.points(breakdown.whole, at)}
        for name, parts in breakdown.groups.items():
            values["groups"][name]["points"] = curves.points(parts, at)
        curves = curves.within(ends)
        for part in breakdown:
            part.values.update(threshold=main, beats_both=curves.supported(part))
            part.estimate("net_benefit", AtRisk(main, self.prevalence, main, named=True))
        comparisons = Comparisons.of(breakdown, ["net_benefit"])
        ranked = sorted(breakdown.whole, key=lambda each: -each.values["net_benefit"])
        basis = f"a prevalence of {exact(self.prevalence)}" if self.prevalence else "the observed prevalence"
        methods = [
            f"The net benefit of treating at a risk of t or more is TP/n − FP/n × t/(1 − t), at {basis} "
            "(Vickers and Elkin, 2006).",
            "Its gain is over the better of treating all and treating none.",
            Benefit(risks(ranked[0]), curves.grid).in_words(context.estimator.resampler),
        ]
        return Result(
            values | comparisons.values,
            [
                *_tables(breakdown, values),
                *tables.of_folds(breakdown),
                *tables.of_scores(comparisons),
                *tables.of_groups(comparisons),
            ],
            [*breakdown.notes(), *self._notes(curves), *comparisons.notes],
            comparisons.findings(*(_finding(curves, each) for each in ranked[:MOST_SCORES])),
            [*methods, *comparisons.methods()],
            curves,
            [ranked[0].headline("net_benefit", f"Net benefit at {as_percent(main)}")],
        )

    def _range(self, parts: Sequence[Part]) -> tuple[float, float]:
        if self.range:
            if self.range[1] - self.range[0] < 1e-9:
                raise SpecError(
                    "Give the lower threshold first and then a higher one, as in [0.05, 0.5].", "range"
                )
            return self.range[0], self.range[1]
        reach = [2 * (self.prevalence or 0)]
        for counts in (risks(each).counts for each in parts):
            step = np.searchsorted(counts.tp, counts.like(np.array([0.2 * counts.positives])))[0]
            reach += [2 * counts.prevalence, counts.threshold(int(step)) or 0]
        given = self.at if "at" in self.model_fields_set else []
        return 0, max([min(0.9, round_up(max(reach))), *given])

    def _thresholds(self, ends: tuple[float, float], curves: int) -> list[float]:
        if self.range and "at" not in self.model_fields_set:
            return [each for each in stops(*ends, 4).tolist() if each]
        if len(self.at) > (most := limits.POINTS_IN_ALL // curves):
            problem = (
                f"{curves:,} curves of {len(self.at):,} points pass the limit of {limits.POINTS_IN_ALL:,}"
            )
            raise SpecError(f"{problem} in all. Give at most {most:,} thresholds.", "at")
        return self.at

    def _notes(self, curves: Curves) -> list[Note]:
        whole = curves.breakdown.whole
        if np.ptp([curves.prevalence([each]) or 0 for each in whole]) < 1e-12:
            return []
        fullest = max(whole, key=lambda each: risks(each).counts.total)
        problem = "The scores are missing in different rows, so their prevalences differ"
        effect = f"treating all uses that of {fullest.label}. Set `prevalence` to put them on one footing"
        return [Note("prevalence-differs", f"{problem}; {effect}.")]

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        return draw(result.details, " ".join(map(str, result.findings)), palette)


def _finding(curves: Curves, part: Part) -> Sentence:
    both = "both treating all and treating none"
    if not (spans := sorted(curves.supported(part), key=lambda ends: ends[0] - ends[1])):
        ends = " to ".join(map(as_percent, curves.grid[[0, -1]]))
        return Sentence(f"Acting on {part.label} clearly beats {both} at no threshold from {ends}.")
    # Where the lower limit hovers about zero it leaves many short stretches, which tell a reader nothing.
    widest = spans[0][1] - spans[0][0]
    named = listing(
        " to ".join(dict.fromkeys(map(as_percent, ends)))
        for ends in sorted(spans[:3])
        if ends[1] - ends[0] >= widest / 4
    )
    lead = "thresholds of" if widest or spans[1:] else "a threshold of"
    return Sentence(f"Acting on {part.label} clearly beats {both} at {lead} {named}.")


def _tables(breakdown: Breakdown, values: dict[str, Any]) -> list[Table]:
    names, titles = zip(*((each.score.name, each.label) for each in breakdown.whole), strict=True)
    intervals = f"with {level(breakdown.confidence)} intervals"

    def row(point: dict[str, Any], measure: str) -> list[Cell]:
        own = [Estimate(point[measure][name], point[f"{measure}_ci"][name], 4) for name in names]
        everyone = [Estimate(point["treat_all"], places=4)] if measure == "net_benefit" else []
        return [Formatted(point["threshold"], exact(point["threshold"])), *everyone, *own]

    heads, points = ["Threshold", "Treat all", *titles], values["points"]
    benefits, gains = ([row(each, measure) for each in points] for measure in ("net_benefit", "gain"))
    made = [
        Table("net-benefit", f"Net benefit (treating none gives 0), {intervals}", heads, benefits),
        Table(
            "gain", f"Gain over treating all or none, {intervals}", ["Threshold", *titles], gains, folded=True
        ),
    ]
    if breakdown.groups:
        rows = [
            [name, *row(each, "net_benefit")]
            for name, own in values["groups"].items()
            for each in own["points"]
        ]
        title = f"Net benefit by {breakdown.by}, {intervals}"
        folded, shown = len(rows) > MOST_ROWS, len(breakdown.groups) <= MOST_ROWS
        made.append(Table("groups", title, [breakdown.by, *heads], rows, folded, shown=shown))
    return made
