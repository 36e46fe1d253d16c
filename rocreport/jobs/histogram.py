"""Histograms under several rules for the bins."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from altair import LayerChart
from pydantic import BeforeValidator, Field

from rocreport.base import limits
from rocreport.base.names import plural, quote
from rocreport.base.numbers import digits_apart, number
from rocreport.base.options import Name, one_or_more
from rocreport.charts.palette import PAPER
from rocreport.charts.plot import Axis, Plot, rows
from rocreport.charts.theme import SMALL, WIDE
from rocreport.document.result import Formatted
from rocreport.job import Context, Figure, Job, Note, Palette, Result, SpecError, Table
from rocreport.kit import remarks
from rocreport.sources.scores import Score
from rocreport.stats import bins
from rocreport.stats.arrays import Floats, Ints, quantiles

_TITLES = {"sturges": "Sturges", "scott": "Scott", "freedman_diaconis": "Freedman–Diaconis"}
_FORMULAS = {
    "sturges": "Sturges' rule, k = ⌈log₂ n + 1⌉ (Sturges, 1926)",
    "scott": "Scott's rule, h = 3.5 s / ∛n (Scott, 1979)",
    "freedman_diaconis": "the rule h = 2 IQR / ∛n (Freedman and Diaconis, 1981)",
}


def _spelling(value: Any) -> Any:
    return value.lower().replace("-", "_") if isinstance(value, str) else value


_Count = Annotated[int, Field(ge=1, le=limits.BINS)]
_Spellings = Literal["sturges", "scott", "freedman_diaconis", "freedman-diaconis"] | _Count
BinRule = Annotated[
    Literal["sturges", "scott", "freedman_diaconis"] | _Count,
    BeforeValidator(_spelling, json_schema_input_type=_Spellings),
]


@dataclass(frozen=True)
class _Drawing:
    score: Score
    by_class: bool


class Histogram(Job):
    """Histograms as true densities, with one or several rules for the bins side by side."""

    heading: ClassVar[str] = "Histogram"

    column: Name | None = None
    """The column to draw; optional when the source has one score."""
    bins: Annotated[list[BinRule], Field(min_length=1, max_length=12), one_or_more(BinRule)] = [
        "freedman_diaconis"
    ]
    """`sturges`, `scott`, `freedman_diaconis`, a number of bins, or a list of these to compare."""
    by: Name | None = None
    """A column whose values each get a histogram, on shared edges."""

    def group_columns(self) -> dict[tuple[str | int, ...], str]:
        return {("by",): self.by} if self.by else {}

    def number_columns(self) -> dict[tuple[str | int, ...], str]:
        return {("column",): self.column} if self.column else {}

    def compute(self, context: Context) -> Result:
        table = context.table()
        if self.column is None and len(table.declared) != 1:
            raise SpecError("This job does not say what to draw. Add `column:`.")
        score = table.declared[0] if self.column is None else table.score(self.column, ("column",))
        values, weights = table.distinct(score)
        if not len(values) or np.abs(values).max() > 1e150:
            raise SpecError(
                f"{quote(score.name)} has no finite values, or some beyond 1e150. Give another column.",
                "column",
            )
        n = int(weights.sum())
        chosen = {str(rule): bins.binning(rule, values, weights) for rule in self.bins}
        found: dict[str, Any] = {**_counted(chosen, values, weights), "n_dropped": table.size() - n}
        notes = [
            Note(
                "bins-fallback",
                f"The {_TITLES[rule]} rule gives {each.fallback} for {score.title}, "
                "so Sturges' rule stands in.",
            )
            for rule, each in chosen.items()
            if each.fallback
        ]
        if any(each.whole_numbers for each in chosen.values()):
            notes.append(
                Note(
                    "bins-whole-numbers", f"{score.title} holds whole numbers, so no bin is narrower than 1."
                )
            )
        if found["n_dropped"]:
            notes.append(
                Note(
                    "rows-dropped",
                    f"{score.title}: left out {plural(found['n_dropped'], 'row')} with a missing or "
                    "infinite value.",
                )
            )
        if place := table.columns.total_row(score):
            problem = f"{place} is the sum of the values above it. If that is a row of totals, delete it."
            notes.append(Note("total-row", problem))
        if self.by:
            found["groups"] = {
                name: _counted(chosen, *group.distinct(score))
                for name, group in table.groups(self.by).items()
            }
            notes += remarks.ungrouped(table, self.by)
        quartiles = quantiles(values, weights.cumsum(), np.array([0.25, 0.5, 0.75]))
        found |= {"median": quartiles[1], "quartiles": quartiles[[0, 2]]}
        low, lower, median, upper, high = (number(each, 6) for each in (values[0], *quartiles, values[-1]))
        told = (
            f"The {plural(n, 'value')} of {score.title} run from {low} to {high}, with a median of {median} "
            f"and the middle half from {lower} to {upper}."
        )
        ways = dict.fromkeys(
            _FORMULAS.get("sturges" if each.fallback else rule, "the spec") for rule, each in chosen.items()
        )
        label = table.plan.label
        return Result(
            found,
            _tables(found),
            notes,
            [told],
            f"The {plural(n, 'value')} of {score.title} ({found['n_dropped'] or 'none'} left out) were put "
            "into equal bins from "
            "minimum to maximum, each closed on the left. The number of bins was set by "
            f"{'; by '.join(ways)}. "
            "Heights are densities.",
            _Drawing(score, bool(self.by and label and label.key == table.score(self.by, ()).column.key)),
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        drawing: _Drawing = result.details
        series = result.values.get("groups") or {drawing.score.name: result.values}
        top = max(
            np.nanmax(rule["density"])
            for each in series.values()
            if each["n"]
            for rule in each["rules"].values()
        )
        charts = {
            rule: self._chart(rule, series, drawing, float(top), palette) for rule in result.values["rules"]
        }
        caption = (
            "A bar's area, not its height, is the share of the rows in it. "
            "k is the number of bins, and h their width."
        )
        if any(isinstance(rule, str) for rule in self.bins):
            caption += " Bins must divide the range evenly, so they can be a little narrower than a rule's h."
        caption += " Each group has an area of 1." * bool(self.by)
        return [Figure(f"The distribution of {drawing.score.title}", caption, charts)]

    def _chart(
        self, rule: str, series: dict[str, Any], drawing: _Drawing, top: float, palette: Palette
    ) -> LayerChart:
        shared = next(iter(series.values()))["rules"][rule]
        edges, width = np.array(shared["edges"]), shared["rule_width"]
        size = (WIDE, 260) if len(self.bins) == 1 else (SMALL + 8, 210)
        x = Axis(drawing.score.title, (edges[0], edges[-1]), grid=False, names=drawing.score.levels)
        told = (
            f"Histogram of {drawing.score.title} in {plural(shared['bins'], 'bin')} from {number(edges[0])} "
            f"to {number(edges[-1])}."
        )
        plot = Plot(_title(rule), told, x, Axis("Density", (0, top * 1.05)), *size)
        plot.subtitle = f"h = {number(shared['width'] if width is None else width, 5)}, k = {shared['bins']}"
        style = (palette.of_class if drawing.by_class else palette.of_group) if self.by else palette.of_score
        spans, bars, steps = _spans(edges), [], []
        for name, each in series.items():
            k = plot.series(style(name), name if self.by else None)
            if each["n"]:
                own = each["rules"][rule]
                tips = {
                    "t0": spans,
                    "t1": [f"{count:,}" for count in own["counts"]],
                    "t2": [number(d) for d in own["density"]],
                }
                bars += [
                    row
                    for row in rows(k=k, x=edges[:-1], x2=edges[1:], y=own["density"], y2=0, **tips)
                    if row["y"]
                ]
                steps += rows(k=k, x=np.repeat(edges, 2), y=np.r_[0, np.repeat(own["density"], 2), 0])
        look: dict[str, Any] = (
            {"opacity": 0.2}
            if self.by
            else {"opacity": 0.85, "stroke": PAPER, "strokeWidth": float(len(edges) < 70)}
        )
        plot.add(
            "rect",
            bars,
            {"x": "x", "x2": "x2", "y": "y", "y2": "y2", "color": "k"},
            ["Bin", "Rows", "Density"],
            **look,
        )
        plot.lines(steps if self.by else [], strokeWidth=1.5)
        return plot.chart()


def _title(rule: str) -> str:
    return _TITLES.get(rule) or plural(int(rule), "bin")


def _counted(chosen: dict[str, bins.Binning], values: Floats, weights: Ints) -> dict[str, Any]:
    n, rules = int(weights.sum()), {}
    for rule, each in chosen.items():
        counts = bins.tally(each.edges, values, weights)
        density = (counts / (n * each.width)).tolist() if n else [None] * len(counts)
        rules[rule] = {
            "rule_width": each.rule_width,
            "bins": len(counts),
            "width": each.width,
            "edges": each.edges.tolist(),
            "counts": counts.tolist(),
            "density": density,
        }
    return {"n": n, "rules": rules}


def _spans(edges: Floats) -> list[str]:
    ends = [number(each, digits_apart(edges[[0, -1]], edges[-1] - edges[0])) for each in edges]
    return [f"{low} to {high}" for low, high in pairwise(ends)]


def _tables(found: dict[str, Any]) -> list[Table]:
    summary: list[list[Any]] = []
    detail, groups = [], found.get("groups", {})
    for rule, each in found["rules"].items():
        title, h = _title(rule), each["width" if each["rule_width"] is None else "rule_width"]
        summary.append(
            [
                title,
                Formatted(h, number(h, 5)),
                each["bins"],
                Formatted(each["width"], number(each["width"], 5)),
            ]
        )
        for at, name in enumerate(_spans(np.array(each["edges"]))):
            detail.append(
                [
                    title,
                    name,
                    each["counts"][at],
                    each["density"][at],
                    *(g["rules"][rule]["counts"][at] for g in groups.values()),
                ]
            )
    return [
        Table(
            "rules", "What each rule gives", ["Rule", "Width asked for, h", "Bins, k", "Width drawn"], summary
        ),
        Table("bins", "Every bin", ["Rule", "Bin", "Rows", "Density", *groups], detail),
    ]
