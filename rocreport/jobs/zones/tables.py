"""The 3 x 2 tables, and what each zone says of a case."""

from rocreport.base.names import in_prose
from rocreport.base.numbers import exact, level
from rocreport.charts.matrix import amount
from rocreport.jobs.shared import tables as shared
from rocreport.jobs.shared.breakdown import Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.figures import MOST_ROWS, MOST_SCORES, suffix
from rocreport.jobs.zones.rule import RATES, ZONES, Rule, zone_cell
from rocreport.results.result import Cell, Formatted, Table


def tables(rules: list[Rule], comparisons: Comparisons, prevalence: float | None) -> list[Table]:
    breakdown, binary = comparisons.breakdown, rules[0].part.binary
    there = f" at prevalence {exact(prevalence)}" if prevalence else ""
    classes = [in_prose(binary.positive), in_prose(binary.negative), "Total"]
    measures = [f"Share{there}", f"Risk{there}", "Likelihood ratio"]
    intervals = f", with {level(breakdown.confidence)} intervals"
    in_rows = isinstance(rules[0].part.values["zones"]["grey"]["positives"], int)
    summed, few = "" if in_rows else ", in sums of weights", len(rules) <= MOST_SCORES
    made = []
    for rule in rules:
        part, ending = rule.part, suffix(breakdown, rule.part)
        cells: list[list[Cell]] = [
            [ZONES[zone], values, *_amounts(part, zone)] for zone, values in rule.ranges().items()
        ]
        cells.append(["Total", "", *_amounts(part, *ZONES)])
        title = f"The zones of {part.label}, against the true class{summed}"
        made.append(Table(f"cells{ending}", title, ["Zone", "Values", *classes], cells, shown=few))
        cells = [[name, *_measures(part, zone)] for zone, name in ZONES.items()]
        title = f"What each zone of {part.label} means{intervals}"
        made.append(Table(f"zones{ending}", title, ["Zone", *measures], cells, shown=few))
    ranges = {rule.part.score: rule.ranges()["grey"] for rule in rules}
    heads = ["Score", "Grey zone", f"Its share{there}", *RATES.values()]
    cells = [
        [each.label, ranges[each.score], zone_cell(each, "grey", "share"), *map(each.cell, RATES)]
        for each in breakdown
    ]
    made.append(
        Table("rates", f"How safe the two rules are{intervals}", heads, cells, len(cells) > MOST_ROWS)
    )
    made += shared.of_folds(breakdown)
    if not breakdown.groups:
        return made
    cells = [
        [each.label, name, *_amounts(each, zone), *_measures(each, zone)]
        for each in breakdown
        if each.group is not None
        for zone, name in ZONES.items()
    ]
    title, heads = f"The zones by {breakdown.by}{summed}{intervals}", ["Score", "Zone", *classes, *measures]
    own = Table("groups", title, heads, cells, folded=True, shown=len(breakdown.groups) <= MOST_ROWS)
    return made + shared.of_groups(comparisons, own)


def _amounts(part: Part, *zones: str) -> list[Cell]:
    """The positives, the negatives and all cases of some zones."""
    positives, negatives = (
        sum(part.values["zones"][zone][side] for zone in zones) for side in ("positives", "negatives")
    )
    return [Formatted(each, amount(each)) for each in (positives, negatives, positives + negatives)]


def _measures(part: Part, zone: str) -> list[Cell]:
    return [zone_cell(part, zone, name) for name in ("share", "risk", "likelihood_ratio")]
