"""The tables, findings and headlines of the likelihood-ratio test."""

import math
from dataclasses import dataclass

from rocreport.base.numbers import number, percent
from rocreport.jobs.shared.models import regions
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Table
from rocreport.results.text import Formatted, Headline, probability
from rocreport.results.theory import NumberLine, PlaneView


@dataclass(frozen=True)
class Views:
    """`ratios` are the ends of the ratio's axis."""

    line: NumberLine
    plane: PlaneView | None
    ratios: tuple[float, float]


def describe(result: Result) -> Result:
    tidy, line = result.tidy, result.details.line
    tau, se, sp = map(tidy.whole[0].value, ("tau", "sensitivity", "specificity"))
    rows = [
        [regions.point_cell(at["x"]), at["log_ratio"], math.log(tau), at["decision"]]
        for at in tidy.records("decisions")
    ]
    worked = Table("points", "The decision, worked out", ["At", "ln ratio", "ln τ", "Decision"], rows)
    rule = f"At τ = {number(tau)}, the likelihood-ratio test says to {regions.rule_in_words(tidy, line)}."
    rates = f"Its sensitivity is {percent(se)}, at a false-positive rate of {percent(1 - sp)}."
    headlines = [Headline("Threshold τ", Formatted(tau, number(tau)))]
    headlines += [Headline("Sensitivity", probability(se)), Headline("Specificity", probability(sp))]
    tables = [regions.table(tidy, line), *([worked] if rows else [])]
    return described(result, tables, [rule, rates, *regions.far_boundaries(tidy)], headlines)
