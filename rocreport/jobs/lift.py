"""How many of the positives the top of a ranking holds."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from rocreport.base import limits
from rocreport.base.names import in_prose
from rocreport.base.numbers import level, number
from rocreport.base.options import one_or_more
from rocreport.charts.palette import MUTED, Style
from rocreport.charts.plot import Axis, Plot, Row, rate_axis, rows
from rocreport.charts.theme import Spec
from rocreport.job import Context, Estimate, Figure, Headline, Palette, Result, Sentence, Table
from rocreport.jobs.shared import figures, tables
from rocreport.jobs.shared.breakdown import Breakdown, GroupedJob, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.results.result import Cell, Formatted
from rocreport.sources.study.cautions import cases_of
from rocreport.stats.counts import Counts
from rocreport.stats.intervals.estimator import Measured
from rocreport.stats.measures.gain import Gain, gains, step_at

_Share = Annotated[float, Field(ge=1e-9, le=1)]
# Under this prevalence, all that matters would lie against the left edge of a linear axis.
_RARE = 0.03


class Lift(GroupedJob):
    """The share of the positives in each top share of the cases, and how many times chance that is."""

    heading: ClassVar[str] = "Gains and lift"

    at: Annotated[list[_Share], Field(min_length=1, max_length=limits.SHARES), one_or_more(_Share)] = [
        0.01, 0.05, 0.1, 0.2, 0.5,
    ]  # fmt: skip
    """Shares of the cases, from the most suspicious down."""

    def compute(self, context: Context) -> Result:
        context.table()
        breakdown = Breakdown.of(self, context)
        prevalence = breakdown.whole[0].binary.curve.prevalence
        main = min(self.at, key=lambda each: abs(math.log(each / prevalence)))
        for part in breakdown:
            part.values.update(points=[_point(part, each) for each in self.at], share=main)
            part.estimate("gain", Gain(main, named=True))
            part.found["gain"] = found = _gain(part, main)
            part.values["gain_ci"] = found.interval
        comparisons = Comparisons.of(breakdown, ["gain"])
        best = max(breakdown.whole, key=lambda each: each.values["gain"])
        point, top = best.values["points"][self.at.index(main)], f"top {_percent(main)}"
        among = f", the best of {len(breakdown.whole)} scores" if breakdown.whole[1:] else ""
        own = Sentence(
            f"By {best.label}{among}, the {top} of cases holds ",
            _cell(point, "gain"),
            f" of the positives, {Estimate(point['lift'], places=1)} times what chance gives.",
            confidence=context.confidence,
        )
        method = (
            "The gain is the share of the positives among a top share of all cases, interpolated linearly "
            "across tied scores, and the lift is the gain over that share."
        )
        return Result(
            breakdown.values | comparisons.values,
            [
                _table("lift", "Gain and lift", breakdown.whole),
                *tables.of_folds(breakdown),
                *tables.of_scores(comparisons),
                *tables.of_groups(comparisons, *_group_tables(breakdown)),
            ],
            [*breakdown.notes(), *comparisons.notes],
            comparisons.findings(own),
            [method, *comparisons.methods()],
            breakdown,
            [
                Headline(f"{name.title()} in the {top}", _cell(point, name), best.label)
                for name in ("gain", "lift")
            ],
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        breakdown: Breakdown = result.details
        drawn, noun = breakdown.whole, breakdown.whole[0].measures["gain"].noun
        caption = (
            "Work down the cases from the most suspicious: the gain is the share of the positives found so "
            f"far, and the lift how many times chance that is. "
            f"Bars are {level(breakdown.confidence)} intervals."
        )
        if len(drawn) > figures.MOST_GROUPS:
            drawn = sorted(drawn, key=lambda each: -each.values["gain"])[:4]
            caption += f" The curves are those of the four best in {noun}."
        charts = _pair(drawn, "", "", palette)
        if len(breakdown.whole) > figures.MOST_SCORES:
            charts["scores"] = partial(figures.by_score, breakdown, "gain", palette)
        made = [Figure("What the top of the ranking holds", caption, figures.Deferred(charts))]
        if not breakdown.groups:
            return made
        few = len(breakdown.groups) <= figures.MOST_GROUPS and len(breakdown.whole) <= figures.MOST_SCORES
        apart = "Each group is ranked on its own, and the rarer its positives, the higher its lift can go."
        for whole in breakdown.whole:
            charts = _pair(breakdown.groups_of(whole), "group-", figures.suffix(breakdown, whole), palette)
            made.append(
                Figure(f"{whole.label} by {breakdown.by}", apart, figures.Deferred(charts), shown=few)
            )
        overview = {"groups": partial(figures.by_group, breakdown, drawn, "gain", palette)}
        caption = f"Dots are estimates and bars their intervals. {apart}"
        shown = not few or (breakdown.ordered and len(breakdown.groups) > 2)
        return [
            *made,
            Figure(f"The {noun}, by {breakdown.by}", caption, figures.Deferred(overview), shown=shown),
        ]


def _percent(share: float) -> str:
    return f"{number(100 * share, 6)}%"


def _counts(part: Part) -> Counts:
    return part.table.binary(part.score).curve


def _gain(part: Part, share: float) -> Measured:
    return part.estimator.estimate(Gain(share), cases_of(part.table.binary(part.score)))


def _point(part: Part, share: float) -> dict[str, Any]:
    found, counts = _gain(part, share), _counts(part)
    cutoff = counts.threshold(step_at(counts, share))
    point: dict[str, Any] = {"share": share, "threshold": part.score.stored(cutoff)}
    for name, per in (("gain", 1), ("lift", share)):
        point[name] = None if found.value is None else found.value / per
        point[f"{name}_se"] = None if found.se is None else found.se / per
        point[f"{name}_ci"] = found.interval and [end / per for end in found.interval]
    if folds := part.over_folds(Gain(share)):
        point["folds"] = {"gain": folds}
    return point


def _cell(point: dict[str, Any], name: str) -> Estimate:
    return Estimate(point[name], point[f"{name}_ci"], 2 if name == "lift" else 3)


def _table(name: str, title: str, parts: Sequence[Part]) -> Table:
    def reached(part: Part, share: float) -> Cell:
        cutoff = _counts(part).threshold(step_at(_counts(part), share))
        if cutoff is None:
            return None
        return (
            part.binary.spell(cutoff) if part.score.levels else Formatted(cutoff, part.binary.spell(cutoff))
        )

    cells: list[list[Cell]] = [
        [
            part.label,
            Formatted(each["share"], _percent(each["share"])),
            reached(part, each["share"]),
            _cell(each, "gain"),
            _cell(each, "lift"),
        ]
        for part in parts
        for each in part.values["points"]
    ]
    title = f"{title}, with {level(parts[0].estimator.confidence)} intervals"
    heads = ["Score", "Top share", "Last score", "Gain", "Lift"]
    return Table(
        name, title, heads, cells, folded=len(cells) > figures.MOST_ROWS, shown=len(parts) <= limits.SCORES
    )


def _group_tables(breakdown: Breakdown) -> list[Table]:
    parts = [each for each in breakdown if each.group is not None]
    return [_table("groups", f"Gain and lift by {breakdown.by}", parts)] if parts else []


def _pair(parts: Sequence[Part], prefix: str, suffix: str, palette: Palette) -> dict[str, Any]:
    usable = [each for each in parts if each.binary.curve.has_both]
    names = {"gain": "gains", "lift": "lift"} if usable else {}
    return {
        prefix + name + suffix: partial(_chart, measure, usable, palette) for measure, name in names.items()
    }


def _across(parts: Sequence[Part]) -> tuple[Axis, Any]:
    """The axis of shares, and those to draw."""
    prevalence = min(each.binary.curve.prevalence for each in parts)
    first = min(each["share"] for each in parts[0].values["points"])
    if prevalence >= _RARE and first >= 0.01:
        return rate_axis("Top share of the cases"), np.linspace(0, 1, 201 if len(parts) <= 3 else 101)
    start = max(-9, math.floor(math.log10(min(prevalence / 2, first))))
    ticks = {
        "values": np.logspace(start, 0, 1 - start).tolist(),
        "labelExpr": "format(datum.value * 100, '~f') + '%'",
    }
    axis = Axis("Top share of the cases (log scale)", (10.0**start, 1), log=True, extra=ticks)
    return axis, np.logspace(start, 0, 121)


def _chart(measure: str, parts: Sequence[Part], palette: Palette) -> Spec:
    """Of the gain, or of the lift."""
    across, shares = _across(parts)
    shares = np.union1d(shares, [each["share"] for each in parts[0].values["points"]])
    shares = shares[shares > 0] if measure == "lift" else shares
    per = shares if measure == "lift" else 1
    curves = [gains(_counts(each), shares) / per for each in parts]
    points: list[Row] = [
        {"k": k, "x": each["share"], "y": each[measure], "low": low, "high": high}
        | {"t0": _percent(each["share"]), "t1": str(_cell(each, measure))}
        for k, part in enumerate(parts)
        for each in part.values["points"]
        for low, high in [each[f"{measure}_ci"] or [each[measure]] * 2]
    ]
    if measure == "lift":
        top = 1.05 * max(float(np.max(curves)), *(each["high"] for each in points))
        title, up = "Lift", Axis("Times chance", (0, top))
    else:
        title, up = "Gain", rate_axis(f"Share of {in_prose(parts[0].binary.positive)} found")
    told = "; ".join(f"top {each['t0']}: {each['t1']}" for each in points[:12] if not each["k"])
    plot = Plot(title, f"{title} of {parts[0].label} by share of the cases: {told}.", across, up)
    plot.corner = "right" if measure == "gain" and not across.log else None
    lines: list[Row] = []
    for part, curve in zip(parts, curves, strict=True):
        style = figures.style(part, palette)
        k = plot.series(style if parts[1:] else Style(style.color), part.group or part.label)
        lines += rows(k=k, x=shares, y=curve)
    plot.lines(rows(k=plot.series(Style(MUTED, (4, 4)), "Chance"), x=shares, y=shares / per), strokeWidth=1)
    plot.lines(lines)
    if len(parts) <= figures.MOST_SCORES:
        plot.add(
            "rule", points, {"x": "x", "y": "low", "y2": "high", "color": "k"}, strokeWidth=3, opacity=0.45
        )
    plot.hover(points, ["Top share", title])
    return plot.chart()
