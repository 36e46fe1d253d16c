"""What each zone says of a case: the findings, the headlines and the 3 x 2 tables."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import polars as pl

from rocreport.base.names import in_prose
from rocreport.base.numbers import as_percent, exact, part_of, percent
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.sizes import MOST_ROWS, MOST_SCORES
from rocreport.jobs.shared.wording.cutoffs import out_of_bag, shortfall
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Formatted, Sentence
from rocreport.results.tidy import Series, Tidy

ZONES = {"rule_out": "Ruled out", "grey": "Grey zone", "rule_in": "Ruled in"}
RATES = {"sensitivity": "Sensitivity of ruling out", "specificity": "Specificity of ruling in"}


def describe(result: Result) -> Result:
    tidy, prevalence = result.tidy, result.details
    best = min(tidy.whole, key=lambda series: series.at(zone="grey").value("share"))
    of = best.label + (condition := at_prevalence(prevalence))
    figures = [
        best.at(zone="rule_out").headline("risk", "Risk if ruled out", of),
        best.at(zone="rule_in").headline("risk", "Risk if ruled in", of),
        best.at(zone="grey").headline("share", "Share in the grey zone", of),
    ]
    headlines = [
        replace(own, condition=condition.strip()) for own in figures if own.estimate.value is not None
    ]
    return described(result, _tables(tidy, prevalence), _findings(best, prevalence), headlines)


def at_prevalence(prevalence: float | None) -> str:
    return f" at a prevalence of {as_percent(prevalence)}" if prevalence else ""


def ranges(series: Series) -> dict[str, str]:
    """The values in each zone, in words."""
    score, ends = series.score, series.row("cutoffs")
    if ends["loose"] is None:
        return {"rule_out": "any", "grey": "none", "rule_in": "none"}
    flags = score.relation
    clears = "<" if score.sign > 0 else ">"
    loose = score.with_unit(score.spell(ends["loose"]))
    if ends["strict"] is None:
        return {"rule_out": f"{clears} {loose}", "grey": f"{flags} {loose}", "rule_in": "none"}
    strict = score.with_unit(score.spell(ends["strict"]))
    grey = f"{flags} {loose}, {clears} {strict}" if ends["has_grey"] else "none"
    return {"rule_out": f"{clears} {loose}", "grey": grey, "rule_in": f"{flags} {strict}"}


def _findings(best: Series, prevalence: float | None) -> list[Sentence]:
    """The findings on the score with the smallest share in the grey zone."""
    tidy, values, findings = best.tidy, ranges(best), []
    there = f"At a prevalence of {as_percent(prevalence)}, " if prevalence else ""
    for name, verb in (("rule_out", "rules out"), ("rule_in", "rules in")):
        zone = best.at(zone=name)
        subject = best.label if values[name] == "any" else f"{best.label} {values[name]}"
        if zone.value("risk") is None:
            findings.append(Sentence(f"{best.label} {verb} none of the {tidy.unit}."))
        else:
            lead = f"{there}{subject} {verb} {percent(zone.value('share'), 0)} of all {tidy.unit}. "
            lead += f"Among them, the {tidy.outcome.risk} is "
            caveats = *out_of_bag(zone, "risk"), shortfall(best, name)
            findings.append(tidy.sentence(lead, zone.estimate("risk"), ".", *caveats))
    picked = f" That is the smallest of the {len(tidy.whole)} scores, but the differences were not tested."
    lead = f"The share that {best.label} leaves in the grey zone is "
    return [
        *findings,
        tidy.sentence(lead, best.at(zone="grey").estimate("share"), ".", picked * bool(tidy.whole[1:])),
    ]


def _tables(tidy: Tidy, prevalence: float | None) -> Iterator[Table]:
    there = f" at prevalence {exact(prevalence)}" if prevalence else ""
    intervals = f", with {tidy.level} intervals"
    classes = [in_prose(tidy.positive), in_prose(tidy.negative), "Total"]
    measures = [f"Share{there}", f"Risk{there}", "Likelihood ratio"]
    summed, few = tidy.amounts, len(tidy.whole) <= MOST_SCORES
    for series in tidy.whole:
        rows: Rows = [[ZONES[zone], span, *_amounts(series, zone)] for zone, span in ranges(series).items()]
        rows.append(["Total", "", *_amounts(series, *ZONES)])
        title = f"The zones of {series.label}, against the reference standard{summed}"
        yield Table(f"cells{series.suffix}", title, ["Zone", "Values", *classes], rows, shown=few)
        rows = [[name, *_measures(series.at(zone=zone))] for zone, name in ZONES.items()]
        title = f"What each zone of {series.label} means{intervals}"
        yield Table(f"zones{series.suffix}", title, ["Zone", *measures], rows, shown=few)
    grey = {series.name: ranges(series)["grey"] for series in tidy.whole}
    rows = [
        [one.label, grey[one.name], one.at(zone="grey").estimate("share"), *map(one.estimate, RATES)]
        for one in tidy
    ]
    headings = ["Score", "Grey zone", f"Its share{there}", *RATES.values()]
    title, folded = f"How safe the two rules are{intervals}", not 1 < len(rows) <= MOST_ROWS
    yield Table("rates", title, headings, rows, folded=folded, of_groups=bool(tidy.groups))
    zones = product(tidy.in_groups, ZONES)
    rows = [
        [one.label, ZONES[zone], *_amounts(one, zone), *_measures(one.at(zone=zone))] for one, zone in zones
    ]
    title, headings = f"The zones by {tidy.by}{summed}{intervals}", ["Score", "Zone", *classes, *measures]
    of_groups = Table("groups", title, headings, rows, folded=True, shown=len(tidy.groups) <= MOST_ROWS)
    yield from tables.compared(tidy, *([of_groups] if rows else []))


def _amounts(series: Series, *zones: str) -> list[Cell]:
    """The positives, the negatives and all cases of some zones."""
    cells = series.rows("cells").filter(pl.col("zone").is_in(zones))
    positives, negatives = cells["positives", "negatives"].sum().row(0)
    total = sum(series.rows("cells")["positives", "negatives"].sum().row(0))
    return [Formatted(size, part_of(size, total)) for size in (positives, negatives, positives + negatives)]


def _measures(zone: Series) -> list[Cell]:
    return [zone.estimate("share"), zone.estimate("risk"), zone.estimate("likelihood_ratio", 2)]
