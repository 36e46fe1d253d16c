"""A cut-off that rules out, one that rules in, and the grey zone between them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from rocreport.base.names import in_prose, listing
from rocreport.base.numbers import exact, level, percent
from rocreport.base.options import Probability
from rocreport.charts import mirror, shapes
from rocreport.charts.forest import Entry, forest
from rocreport.charts.matrix import amount
from rocreport.charts.palette import FAINT, Style
from rocreport.charts.plot import rows
from rocreport.charts.theme import PANEL
from rocreport.document.result import Cell, Formatted
from rocreport.job import (
    Context,
    Estimate,
    Figure,
    Headline,
    Note,
    Palette,
    Result,
    Sentence,
    SpecError,
    Table,
)
from rocreport.kit import cutoffs, figures, tables
from rocreport.kit.breakdown import Breakdown, GroupedJob, Part
from rocreport.kit.comparisons import Comparisons
from rocreport.kit.flow import Flow
from rocreport.sources.cautions import cases_of, titles_by
from rocreport.sources.cutoff import Cutoff, Target
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.measures.specificity import Specificity
from rocreport.stats.zones import Borders, ZoneRatio, ZoneRisk, ZoneShare

if TYPE_CHECKING:
    from altair import LayerChart

_ZONES = {"rule_out": "Ruled out", "grey": "Grey zone", "rule_in": "Ruled in"}
_RATES = {"sensitivity": "Sensitivity of ruling out", "specificity": "Specificity of ruling in"}


@dataclass(frozen=True)
class _Rule:
    """One score's two cut-offs."""

    part: Part
    settings: dict[str, cutoffs.Setting]

    @property
    def borders(self) -> Borders:
        return Borders(
            self.settings["rule_out"].cutoff, self.settings["rule_in"].cutoff, self.part.score.sign
        )

    def ranges(self) -> dict[str, str]:
        """The values in each zone, in words."""
        borders, flags = self.borders, self.part.score.relation
        clears, spell = "<" if borders.sign > 0 else ">", self.part.binary.spell
        if borders.loose is None:
            return {"rule_out": "any", "grey": "none", "rule_in": "none"}
        grey = f"{flags} {spell(borders.loose)}"
        if borders.strict is not None:
            grey = "none" if borders.loose == borders.strict else f"{grey}, {clears} {spell(borders.strict)}"
        ruled_in = "none" if borders.strict is None else f"{flags} {spell(borders.strict)}"
        return {"rule_out": f"{clears} {spell(borders.loose)}", "grey": grey, "rule_in": ruled_in}


class Zones(GroupedJob):
    """Rule-out and rule-in cut-offs, with the share, risk and likelihood ratio of each of three zones."""

    heading: ClassVar[str] = "Ruling out and ruling in"

    rule_out: Cutoff = Target(sensitivity=0.95)
    """What is negative by this cut-off is ruled out. It takes the forms of `cutoff` in `threshold`."""
    rule_in: Cutoff = Target(specificity=0.95)
    """What is positive by this cut-off is ruled in."""
    prevalence: Probability | None = None
    """The prevalence for the shares, the risks and the targets, in place of the observed one."""

    def compute(self, context: Context) -> Result:
        context.table()
        breakdown = Breakdown.of(self, context)
        rules = [
            _Rule(each, {name: self._settle(each, name) for name in ("rule_out", "rule_in")})
            for each in breakdown.whole
        ]
        for rule in rules:
            for part in (rule.part, *breakdown.groups_of(rule.part)):
                self._estimate(part, rule)
        comparisons = Comparisons.of(breakdown, list(_RATES), between_scores=False)
        settings = [each for rule in rules for each in rule.settings.values()]
        chosen = {each.basis.score: each for each in settings if each.from_rows}
        ranked = sorted(rules, key=lambda each: each.part.values["zones"]["grey"]["share"])
        results = list(reversed(_ZONES.values()))
        flows = [Flow.of(each.part, [each.borders.strict, each.borders.loose], results) for each in rules]
        return Result(
            breakdown.values | (comparisons.values if breakdown.groups else {}),
            self._tables(rules, comparisons),
            [
                *breakdown.notes(),
                *_crossed(rules),
                *comparisons.notes,
                *cutoffs.flattery(list(chosen.values())),
            ],
            comparisons.findings(*_findings(ranked)),
            [*self._methods(rules), *comparisons.methods()],
            (breakdown, rules, flows),
            [
                Headline(title, _cell(ranked[0].part, zone, name), ranked[0].part.label)
                for title, zone, name in (
                    ("Risk if ruled out", "rule_out", "risk"),
                    ("Risk if ruled in", "rule_in", "risk"),
                    ("Share in the grey zone", "grey", "share"),
                )
                if ranked[0].part.values["zones"][zone][name] is not None
            ],
        )

    def _settle(self, part: Part, option: str) -> cutoffs.Setting:
        try:
            return cutoffs.settle(part.binary, getattr(self, option), self.prevalence)
        except SpecError as mistake:
            raise SpecError(mistake.message, option) from None

    def _estimate(self, part: Part, rule: _Rule) -> None:
        borders, zones = rule.borders, {}
        part.values.update({name: part.score.stored(each.cutoff) for name, each in rule.settings.items()})
        part.estimate("sensitivity", Sensitivity(borders.loose))
        part.estimate("specificity", Specificity(borders.strict))
        for zone, cases in borders.zones(cases_of(part.table.binary(part.score))).items():
            positives, negatives, _, _ = cases.counts.cells(1)
            values: dict[str, Any] = {"positives": positives, "negatives": negatives}
            for name, kind in (("share", ZoneShare), ("risk", ZoneRisk), ("likelihood_ratio", ZoneRatio)):
                found = part.estimator.estimate(kind(1, self.prevalence), cases)
                values |= {name: found.value, f"{name}_se": found.se, f"{name}_ci": found.interval}
            zones[zone] = values
        part.values["zones"] = zones

    def _methods(self, rules: list[_Rule]) -> list[str]:
        told = [
            f"The {option.replace('_', '-')} cut-off of {titles} {words}."
            for option in ("rule_out", "rule_in")
            for words, titles in titles_by(
                (each.settings[option].in_words(), each.part.binary) for each in rules
            ).items()
        ]
        told.append(
            "A zone's likelihood ratio is its share of the positives over its share of the negatives."
        )
        if self.prevalence:
            told.append(f"The zones' shares and risks are those at a prevalence of {exact(self.prevalence)}.")
        return told

    def _tables(self, rules: list[_Rule], comparisons: Comparisons) -> list[Table]:
        breakdown, binary = comparisons.breakdown, rules[0].part.binary
        there = f" at prevalence {exact(self.prevalence)}" if self.prevalence else ""
        heads = [in_prose(binary.positive), in_prose(binary.negative), "Total"]
        heads += [f"Share{there}", f"Risk{there}", "Likelihood ratio"]
        intervals = f"with {level(breakdown.confidence)} intervals"
        summed = (
            ""
            if isinstance(rules[0].part.values["zones"]["grey"]["positives"], int)
            else "in sums of weights, "
        )
        made, many = [], len(rules) > figures.MOST_SCORES
        for rule in rules:
            lines = zip(_lines(rule.part), [*rule.ranges().values(), ""], strict=True)
            cells = [[name, values, *rest] for (name, *rest), values in lines]
            title = f"The zones of {rule.part.label}, {summed}{intervals}"
            name = f"zones{figures.suffix(breakdown, rule.part)}"
            made.append(Table(name, title, ["Zone", "Values", *heads], cells, folded=many))
        rates: list[list[Cell]] = [
            [each.label, *map(each.cell, _RATES), _cell(each, "grey", "share")] for each in breakdown
        ]
        columns = ["Score", *_RATES.values(), f"Share in the grey zone{there}"]
        made.append(Table("rates", f"How safe the two rules are, {intervals}", columns, rates))
        groups = [
            [each.label, *line] for each in breakdown if each.group is not None for line in _lines(each)
        ]
        title = f"The zones by {breakdown.by}, {summed}{intervals}"
        own = [Table("groups", title, ["Score", "Zone", *heads], groups, folded=True)] if groups else []
        return [*made, *tables.of_folds(breakdown), *tables.of_groups(comparisons, *own)]

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        breakdown, rules, flows = result.details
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
                f"risks{suffix}": partial(_risks, rule, self.prevalence, palette),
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
                    name + suffix: partial(figures.by_group, breakdown, [part], name, palette)
                    for name in _RATES
                }
                charts[f"grey-groups{suffix}"] = partial(_grey_shares, breakdown.groups_of(part), palette)
                told = (
                    "The same cut-offs in every group. Sensitivity is the share of positives not ruled out, "
                    "and specificity that of negatives not ruled in."
                )
                made.append(
                    Figure(f"{part.label} by {breakdown.by}", told, figures.Deferred(charts), shown=few)
                )
        return made


def _cell(part: Part, zone: str, name: str) -> Estimate:
    values = part.values["zones"][zone]
    return Estimate(values[name], values[f"{name}_ci"], 2 if name == "likelihood_ratio" else 3)


def _lines(part: Part) -> list[list[Cell]]:
    """The rows of the 3 x 2 table, and its totals."""

    def amounts(positives: float, negatives: float) -> list[Cell]:
        return [Formatted(each, amount(each)) for each in (positives, negatives, positives + negatives)]

    zones = part.values["zones"]
    lines: list[list[Cell]] = [
        [
            title,
            *amounts(zones[zone]["positives"], zones[zone]["negatives"]),
            *(_cell(part, zone, name) for name in ("share", "risk", "likelihood_ratio")),
        ]
        for zone, title in _ZONES.items()
    ]
    totals = (sum(each[side] for each in zones.values()) for side in ("positives", "negatives"))
    return [*lines, ["Total", *amounts(*totals), "", "", ""]]


def _findings(ranked: list[_Rule]) -> list[Sentence]:
    """The scores come with the narrowest grey zone first."""
    part, ranges, found = ranked[0].part, ranked[0].ranges(), []
    zones, confidence = part.values["zones"], part.estimator.confidence
    for zone, verb in (("rule_out", "rules out"), ("rule_in", "rules in")):
        if zones[zone]["risk"] is None:
            found.append(Sentence(f"{part.label} {verb} no case."))
            continue
        subject = part.label if ranges[zone] == "any" else f"{part.label} {ranges[zone]}"
        lead = f"{subject} {verb} {percent(zones[zone]['share'], 0)} of cases, whose risk is "
        found.append(Sentence(lead, _cell(part, zone, "risk"), ".", confidence=confidence))
    least = f", the least of {len(ranked)} scores" if ranked[1:] else ""
    lead = f"The share that {part.label} leaves in the grey zone is "
    return [*found, Sentence(lead, _cell(part, "grey", "share"), f"{least}.", confidence=confidence)]


def _crossed(rules: list[_Rule]) -> list[Note]:
    if not (titles := [each.part.label for each in rules if each.borders.crossed]):
        return []
    problem = f"The cut-offs of {listing(titles, most=4)} cross"
    effect = "so the values between them would be both ruled out and ruled in"
    remedy = "They form the grey zone. Ask more of both rules, or use one cut-off in a `threshold` job."
    return [Note("cutoffs-crossed", f"{problem}, {effect}. {remedy}")]


def _distributions(rule: _Rule, palette: Palette) -> "LayerChart":
    part, borders = rule.part, rule.borders
    binary, zones = part.table.binary(part.score), part.values["zones"]
    outline = shapes.histogram(binary.curve, borders.strict, len(part.score.levels))
    labels = {zone: f"{title} {percent(zones[zone]['share'], 0)}" for zone, title in _ZONES.items()}
    told = f"{binary.positive} above the axis and {binary.negative} below it: {', '.join(labels.values())}."
    title = "The two classes in each zone"
    plot = mirror.mirror(title, told, binary, outline, "Share of the class", palette, (PANEL, 250))
    given = [borders.sign * np.inf if each is None else each for each in (borders.loose, borders.strict)]
    ends = np.sort(outline.position(np.array(given), borders.sign))
    reach = {"y": 20, "y2": {"expr": "height - 20"}}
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


def _risks(rule: _Rule, prevalence: float | None, palette: Palette) -> "LayerChart":
    part, style = rule.part, figures.style(rule.part, palette)
    entries = [
        _entry(f"{_ZONES[zone]}: {values}", part, zone, "risk", style)
        for zone, values in rule.ranges().items()
    ]
    axis = f"Risk of {in_prose(part.binary.positive)}"
    return forest("The risk in each zone", axis, entries, prevalence or part.binary.curve.prevalence, (0, 1))


def _grey_shares(parts: list[Part], palette: Palette) -> "LayerChart":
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
