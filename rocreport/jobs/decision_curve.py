"""Whether acting on predicted risks does more good than harm."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from rocreport.base import limits
from rocreport.base.names import listing
from rocreport.base.numbers import exact, level, number
from rocreport.base.options import Probability, one_or_more
from rocreport.charts.benefit import Strategy, benefit_chart
from rocreport.charts.reliability import round_up
from rocreport.charts.theme import PANEL
from rocreport.document.result import Cell, Formatted
from rocreport.job import Context, Estimate, Figure, Note, Palette, Result, Sentence, SpecError, Table
from rocreport.kit import figures, tables
from rocreport.kit.breakdown import Breakdown, GroupedJob, Part
from rocreport.kit.comparisons import Comparisons
from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.measures.net_benefit import NetBenefit
from rocreport.stats.uncertainty.benefit import Benefit, Limits, treat_all

MOST_POINTS_IN_ALL = 50_000

_Threshold = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True)
class _OfRisks(NetBenefit):
    """Its cut-off is a risk, whatever the score's own scale. A `named` one says which, in sentences."""

    needs = "risk"  # type: ignore[assignment]

    named: bool = field(default=False, compare=False)

    @property
    def noun(self) -> str:
        return f"net benefit at {_percent(self.risk)}" if self.named else "net benefit"


@dataclass(frozen=True)
class _Curves:
    """For each part that has both classes, its net benefit and its gain at the `grid`'s thresholds."""

    breakdown: Breakdown
    grid: Floats
    limits: dict[Part, tuple[Limits, Limits]]
    prevalences: dict[Part, float | None]

    def prevalence(self, parts: Sequence[Part]) -> float | None:
        """That of the score with the most cases."""
        return self.prevalences[max(parts, key=lambda each: _counts(each).total)]

    def supported(self, part: Part) -> list[list[float]]:
        """The stretches of the grid where the gain's interval lies above zero."""
        above = self.limits[part][1].low > 0 if part in self.limits else False
        edges = np.flatnonzero(np.diff(np.r_[False, above, False])).reshape(-1, 2)
        return [[float(self.grid[first]), float(self.grid[last - 1])] for first, last in edges]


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
        curves = self._curves(breakdown, np.union1d(_stops(*ends, 80), at))
        prevalence = curves.prevalence(breakdown.whole) or 0
        main = min(at, key=lambda each: abs(each - prevalence))
        values: dict[str, Any] = breakdown.values | {"points": self._points(curves, breakdown.whole, at)}
        for name, parts in breakdown.groups.items():
            values["groups"][name]["points"] = self._points(curves, parts, at)
        curves = _within(curves, ends)
        for part in breakdown:
            part.values.update(threshold=main, beats_both=curves.supported(part))
            part.estimate("net_benefit", _OfRisks(main, self.prevalence, main, named=True))
        comparisons = Comparisons.of(breakdown, ["net_benefit"])
        ranked = sorted(breakdown.whole, key=lambda each: -each.values["net_benefit"])
        basis = f"a prevalence of {exact(self.prevalence)}" if self.prevalence else "the observed prevalence"
        methods = [
            f"The net benefit of treating at a risk of t or more is TP/n − FP/n × t/(1 − t), at {basis} "
            "(Vickers and Elkin, 2006).",
            "Its gain is over the better of treating all and treating none.",
            Benefit(ranked[0].subject(_OfRisks(0)).cases, curves.grid).in_words(context.estimator.resampler),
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
            comparisons.findings(*(_finding(curves, each) for each in ranked[: figures.MOST_SCORES])),
            [*methods, *comparisons.methods()],
            curves,
            [ranked[0].headline("net_benefit", f"Net benefit at {_percent(main)}")],
        )

    def _range(self, parts: Sequence[Part]) -> tuple[float, float]:
        if self.range:
            if self.range[1] - self.range[0] < 1e-9:
                raise SpecError(
                    "Give the lower threshold first and then a higher one, as in [0.05, 0.5].", "range"
                )
            return self.range[0], self.range[1]
        reach = [2 * (self.prevalence or 0), *(self.at if "at" in self.model_fields_set else [])]
        for counts in map(_counts, parts):
            step = np.searchsorted(counts.tp, counts.like(np.array([0.05 * counts.positives])))[0]
            reach += [2 * counts.prevalence, counts.threshold(int(step)) or 0]
        return 0, min(0.99, round_up(max(reach)))

    def _thresholds(self, ends: tuple[float, float], curves: int) -> list[float]:
        if self.range and "at" not in self.model_fields_set:
            return [each for each in _stops(*ends, 4).tolist() if each]
        if len(self.at) > (most := MOST_POINTS_IN_ALL // curves):
            problem = f"{curves:,} curves of {len(self.at):,} points pass the limit of {MOST_POINTS_IN_ALL:,}"
            raise SpecError(f"{problem} in all. Give at most {most:,} thresholds.", "at")
        return self.at

    def _curves(self, breakdown: Breakdown, grid: Floats) -> _Curves:
        found, prevalences = {}, {}
        for part in breakdown:
            cases = part.subject(_OfRisks(0)).cases
            prevalences[part] = self.prevalence or (cases.counts.prevalence if cases.counts.total else None)
            if cases.counts.has_both:
                benefit = Benefit(cases, grid, self.prevalence)
                found[part] = benefit.limits(part.estimator.resampler, breakdown.confidence)
        return _Curves(breakdown, grid, found, prevalences)

    def _points(self, curves: _Curves, parts: Sequence[Part], at: Sequence[float]) -> list[dict[str, Any]]:
        points, prevalence = [], curves.prevalence(parts)
        for threshold, place in zip(at, np.searchsorted(curves.grid, at), strict=True):
            everyone = None if prevalence is None else float(treat_all(np.array(threshold), prevalence))
            point: dict[str, Any] = {"threshold": threshold, "treat_all": everyone}
            for part in parts:
                measure = _OfRisks(threshold, self.prevalence, threshold)
                gain = curves.limits[part][1].at(place) if part in curves.limits else (None, None, None)
                own = part.measure(measure)
                found = {"net_benefit": own.value, "net_benefit_se": own.se, "net_benefit_ci": own.interval}
                found |= dict(zip(("gain", "gain_se", "gain_ci"), gain, strict=True))
                if folds := part.over_folds(measure):
                    found["folds"] = folds  # type: ignore[assignment]
                for name, value in found.items():
                    point.setdefault(name, {})[part.score.name] = value
            points.append(point)
        return points

    def _notes(self, curves: _Curves) -> list[Note]:
        whole = curves.breakdown.whole
        if np.ptp([curves.prevalences[each] or 0 for each in whole]) < 1e-12:
            return []
        fullest = max(whole, key=lambda each: _counts(each).total)
        problem = "The scores are missing in different rows, so their prevalences differ"
        effect = f"treating all uses that of {fullest.label}. Set `prevalence` to put them on one footing"
        return [Note("prevalence-differs", f"{problem}; {effect}.")]

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        curves: _Curves = result.details
        breakdown, told = curves.breakdown, " ".join(map(str, result.findings))
        drawn = sorted(breakdown.whole, key=lambda each: -each.values["net_benefit"])[
            : figures.MOST_GROUPS // 2
        ]
        drawn = breakdown.whole if len(breakdown.whole) <= figures.MOST_GROUPS else drawn

        def chart(title: str, parts: Sequence[Part], width: int, *, gain: bool = False) -> Any:
            parts = [each for each in parts if each.score in [own.score for own in drawn]]
            strategies = [
                Strategy(each.score.title, palette.of_score(each.score.name), curves.limits[each][gain])
                for each in parts
                if each in curves.limits
            ]
            prevalence = None if gain else curves.prevalence(parts)
            return benefit_chart(title, told, curves.grid, strategies, prevalence, width)

        caption = (
            "Pick the risk at which treating becomes worthwhile, and read upwards: the highest line is the "
            "best strategy there. A net benefit of 0.1 is worth finding 10 more positives in 100 cases with "
            "no more false alarms. Acting on a score clearly beats both other strategies only where its gain "
            "lies above zero with the whole of its interval."
        )
        if len(drawn) <= figures.MOST_SCORES:
            caption += f" Bands are pointwise {level(breakdown.confidence)} intervals."
        elif len(drawn) < len(breakdown.whole):
            caption += f" The {len(drawn)} best in {drawn[0].measures['net_benefit'].noun} are drawn."
        charts = {
            "curves": chart("Net benefit by risk threshold", drawn, PANEL),
            "gain": chart("Gain over treating all or none", drawn, PANEL, gain=True),
        }
        made = [Figure("Is it worth acting on these risks?", caption, charts)]
        if breakdown.groups:
            panels = {
                f"group-{name}": partial(chart, name, parts, PANEL)
                for name, parts in breakdown.groups.items()
                if any(each in curves.limits for each in parts)
            }
            few, noun = len(panels) <= figures.MOST_GROUPS, drawn[0].measures["net_benefit"].noun
            warning = "Net benefit depends on prevalence, so judge each group against its own treat-all"
            overview = {"groups": partial(figures.by_group, breakdown, drawn, "net_benefit", palette)}
            made += [
                Figure(
                    f"Decision curves by {breakdown.by}",
                    f"{warning} line.",
                    figures.Deferred(panels),
                    shown=few,
                ),
                Figure(
                    f"The {noun}, by {breakdown.by}",
                    f"Dots are estimates and bars their intervals. {warning}, which the table gives.",
                    figures.Deferred(overview),
                    shown=not few or (breakdown.ordered and len(panels) > 2),
                ),
            ]
        return made


def _counts(part: Part) -> Counts:
    return part.table.risks(part.score).curve


def _percent(risk: float) -> str:
    return f"{number(100 * risk, 6)}%"


def _stops(low: float, high: float, least: int) -> Floats:
    """Both ends, and the round thresholds between them, at least so many steps apart."""
    decade = 10.0 ** np.floor(np.log10((high - low) / least))
    step = max(lead * decade for lead in (1, 2, 5) if lead * decade <= (high - low) / least * (1 + 1e-9))
    inner = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
    return np.unique(np.r_[low, inner.round(12).clip(low, high), high])


def _within(curves: _Curves, ends: tuple[float, float]) -> _Curves:
    kept = (curves.grid >= ends[0]) & (curves.grid <= ends[1])
    found = {part: (own.only(kept), gain.only(kept)) for part, (own, gain) in curves.limits.items()}
    return _Curves(curves.breakdown, curves.grid[kept], found, curves.prevalences)


def _finding(curves: _Curves, part: Part) -> Sentence:
    both = "both treating all and treating none"
    if not (spans := sorted(curves.supported(part), key=lambda ends: ends[0] - ends[1])):
        ends = " to ".join(map(_percent, curves.grid[[0, -1]]))
        return Sentence(f"Acting on {part.label} clearly beats {both} at no threshold from {ends}.")
    named = [" to ".join(dict.fromkeys(map(_percent, ends))) for ends in sorted(spans[:2])]
    lead = "thresholds of" if spans[1:] or spans[0][0] < spans[0][1] else "a threshold of"
    others = ", among others" if spans[2:] else ""
    return Sentence(f"Acting on {part.label} clearly beats {both} at {lead} {listing(named)}{others}.")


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
        made.append(
            Table("groups", title, [breakdown.by, *heads], rows, folded=len(rows) > figures.MOST_ROWS)
        )
    return made
