"""A cut-off that rules out, one that rules in, and the grey zone between them."""

from typing import Any, ClassVar

from rocreport.base.names import listing
from rocreport.base.numbers import exact, percent
from rocreport.base.options import Probability
from rocreport.job import (
    Context,
    Figure,
    Headline,
    Note,
    Palette,
    Result,
    Sentence,
    SpecError,
)
from rocreport.jobs.shared import cutoffs
from rocreport.jobs.shared.breakdown import Breakdown, GroupedJob, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.flow import Flow
from rocreport.jobs.zones.figures import draw
from rocreport.jobs.zones.rule import RATES, ZONES, Rule, zone_cell
from rocreport.jobs.zones.tables import tables
from rocreport.sources.options.cutoff import Cutoff, Target
from rocreport.sources.study.cautions import cases_of, titles_by
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.measures.specificity import Specificity
from rocreport.stats.zones import ZoneRatio, ZoneRisk, ZoneShare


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
            Rule(each, {name: self._settle(each, name) for name in ("rule_out", "rule_in")})
            for each in breakdown.whole
        ]
        for rule in rules:
            for part in (rule.part, *breakdown.groups_of(rule.part)):
                self._estimate(part, rule)
        comparisons = Comparisons.of(breakdown, list(RATES), between_scores=False)
        settings = [each for rule in rules for each in rule.settings.values()]
        chosen = {each.basis.score: each for each in settings if each.from_rows}
        ranked = sorted(rules, key=lambda each: each.part.values["zones"]["grey"]["share"])
        results = list(reversed(ZONES.values()))
        flows = [Flow.of(each.part, [each.borders.strict, each.borders.loose], results) for each in rules]
        return Result(
            breakdown.values | (comparisons.values if breakdown.groups else {}),
            tables(rules, comparisons, self.prevalence),
            [
                *breakdown.notes(),
                *_crossed(rules),
                *comparisons.notes,
                *cutoffs.flattery(list(chosen.values())),
            ],
            comparisons.findings(*_findings(ranked, self.prevalence)),
            [*self._methods(rules), *comparisons.methods()],
            (breakdown, rules, flows),
            _headlines(ranked[0].part),
        )

    def _settle(self, part: Part, option: str) -> cutoffs.Setting:
        try:
            return cutoffs.settle(part.binary, getattr(self, option), self.prevalence)
        except SpecError as mistake:
            raise SpecError(mistake.message, option) from None

    def _estimate(self, part: Part, rule: Rule) -> None:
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

    def _methods(self, rules: list[Rule]) -> list[str]:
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

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        breakdown, rules, flows = result.details
        return draw(breakdown, rules, flows, self.prevalence, palette)


def _headlines(part: Part) -> list[Headline]:
    cells = {
        "Risk if ruled out": zone_cell(part, "rule_out", "risk"),
        "Risk if ruled in": zone_cell(part, "rule_in", "risk"),
        "Share in the grey zone": zone_cell(part, "grey", "share"),
    }
    return [Headline(title, cell, part.label) for title, cell in cells.items() if cell.value is not None]


def _findings(ranked: list[Rule], prevalence: float | None) -> list[Sentence]:
    """The scores come with the narrowest grey zone first."""
    part, ranges, found = ranked[0].part, ranked[0].ranges(), []
    zones, confidence = part.values["zones"], part.estimator.confidence
    there = f"At a prevalence of {exact(prevalence)}, " if prevalence else ""
    for zone, verb in (("rule_out", "rules out"), ("rule_in", "rules in")):
        if zones[zone]["risk"] is None:
            found.append(Sentence(f"{part.label} {verb} no case."))
            continue
        subject = part.label if ranges[zone] == "any" else f"{part.label} {ranges[zone]}"
        lead = f"{there}{subject} {verb} {percent(zones[zone]['share'], 0)} of cases, whose risk is "
        found.append(Sentence(lead, zone_cell(part, zone, "risk"), ".", confidence=confidence))
    least = f", the least of {len(ranked)} scores" if ranked[1:] else ""
    lead = f"The share that {part.label} leaves in the grey zone is "
    return [*found, Sentence(lead, zone_cell(part, "grey", "share"), f"{least}.", confidence=confidence)]


def _crossed(rules: list[Rule]) -> list[Note]:
    if not (titles := [each.part.label for each in rules if each.borders.crossed]):
        return []
    problem = f"The cut-offs of {listing(titles, most=4)} cross"
    effect = "so the values between them would be both ruled out and ruled in"
    remedy = "They form the grey zone. Ask more of both rules, or use one cut-off in a `threshold` job."
    return [Note("cutoffs-crossed", f"{problem}, {effect}. {remedy}")]
