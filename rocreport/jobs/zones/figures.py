"""The zones on the two classes' scores, and the risk in each."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocreport.base.names import in_prose
from rocreport.base.numbers import level, percent
from rocreport.charts import mirror, shapes
from rocreport.charts.forest import Entry, forest
from rocreport.charts.palette import FAINT, Style
from rocreport.charts.plot import rows
from rocreport.charts.theme import PANEL, Spec
from rocreport.job import (
    Figure,
    Palette,
)
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.jobs.shared.flow import Flow
from rocreport.jobs.zones.rule import RATES, ZONES, Rule


def draw(
    breakdown: Breakdown, rules: list[Rule], flows: list[Flow], prevalence: float | None, palette: Palette
) -> list[Figure]:
    few, made = len(rules) <= figures.MOST_SCORES, []
    overview = {"grey": partial(_grey_shares, breakdown.whole, palette)}
    caption = "Dots are estimates and bars their intervals."
    made.append(
        Figure("What each score leaves undecided", caption, figures.Deferred(overview), shown=not few)
    )
    for rule, flow in zip(rules, flows, strict=True):
        part, suffix = rule.part, figures.suffix(breakdown, rule.part)
        charts = {
            f"zones{suffix}": partial(_distributions, rule, palette),
            f"risks{suffix}": partial(_risks, rule, prevalence, palette),
        }
        told = (
            "Cases in the shaded zone need another test, and the labels give each zone's share of all "
            f"cases. Among the risks, bars are {level(breakdown.confidence)} intervals, "
            "and grey marks the risk before the test."
        )
        made.append(Figure(f"The zones of {part.label}", told, figures.Deferred(charts), shown=few))
        figure = flow.figure(f"flow{suffix}")
        made.append(replace(figure, shown=figure.shown and few))
        if breakdown.groups:
            charts = {
                name + suffix: partial(figures.by_group, breakdown, [part], name, palette) for name in RATES
            }
            charts[f"grey-groups{suffix}"] = partial(_grey_shares, breakdown.groups_of(part), palette)
            told = (
                "The same cut-offs in every group. Sensitivity is the share of positives not ruled out, "
                "and specificity that of negatives not ruled in."
            )
            made.append(Figure(f"{part.label} by {breakdown.by}", told, figures.Deferred(charts), shown=few))
    return made


def _distributions(rule: Rule, palette: Palette) -> Spec:
    part, borders = rule.part, rule.borders
    binary, zones = part.table.binary(part.score), part.values["zones"]
    outline = shapes.histogram(binary.curve, borders.strict, len(part.score.levels))
    labels = {zone: f"{title} {percent(zones[zone]['share'], 0)}" for zone, title in ZONES.items()}
    told = f"{binary.positive} above the axis and {binary.negative} below it: {', '.join(labels.values())}."
    title = "The two classes in each zone"
    plot = mirror.mirror(title, told, binary, outline, "Share of the class", palette, (PANEL, 250))
    given = [borders.sign * np.inf if each is None else each for each in (borders.loose, borders.strict)]
    ends = np.sort(outline.position(np.array(given), borders.sign))
    reach: dict[str, Any] = {"y": 20, "y2": {"expr": "height - 20"}}
    plot.add(
        "rect", [{"x": ends[0], "x2": ends[1]}], {"x": "x", "x2": "x2"}, color=FAINT, opacity=0.25, **reach
    )
    plot.add("rule", rows(x=ends), {"x": "x"}, strokeWidth=1.5, **reach)
    left, right = [labels["rule_out"], labels["rule_in"]][:: borders.sign]
    plot.add("text", rows(text=left), {"text": "text"}, x=6, y=9, align="left")
    plot.add("text", rows(text=right), {"text": "text"}, x={"expr": "width"}, y=9, align="right")
    middle = {"expr": f"clamp((scale('x', {ends[0]}) + scale('x', {ends[1]})) / 2, 54, width - 50)"}
    plot.add("text", rows(text=labels["grey"]), {"text": "text"}, x=middle, y={"expr": "height - 9"})
    return plot.chart()


def _entry(label: str, part: Part, zone: str, name: str, style: Style) -> Entry:
    values = part.values["zones"][zone]
    return Entry(label, values[name], values[f"{name}_ci"], style)


def _risks(rule: Rule, prevalence: float | None, palette: Palette) -> Spec:
    part, style = rule.part, figures.style(rule.part, palette)
    entries = [
        _entry(f"{ZONES[zone]}: {values}", part, zone, "risk", style)
        for zone, values in rule.ranges().items()
    ]
    axis = f"Risk of {in_prose(part.binary.positive)}"
    return forest("The risk in each zone", axis, entries, prevalence or part.binary.curve.prevalence, (0, 1))


def _grey_shares(parts: list[Part], palette: Palette) -> Spec:
    """Of many, the widest."""
    title, drawn = "Share in the grey zone", parts
    if len(parts) > figures.MOST_ROWS:
        title += f": the {figures.MOST_ROWS // 2} highest of {len(parts):,}"
        drawn = sorted(parts, key=lambda each: -(each.values["zones"]["grey"]["share"] or 0))[
            : figures.MOST_ROWS // 2
        ]
    plain = len(parts) > figures.MOST_GROUPS
    entries = [
        _entry(
            each.group or each.label,
            each,
            "grey",
            "share",
            palette.of_score(each.score.name) if plain else figures.style(each, palette),
        )
        for each in drawn
    ]
    return forest(title, "Share of the cases", entries, None, (0, 1))
