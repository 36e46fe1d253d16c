"""Findings on a cut-off: its expected cost, its out-of-bag values, and the chance of missing its target."""

import math
from collections.abc import Mapping

from rocreport.base.names import plural
from rocreport.base.numbers import decimals, exact, number
from rocreport.results.text import Estimate
from rocreport.results.tidy import Series, Tidy

Words = list[str | Estimate]
# Flagging nobody and flagging everybody, by their `variant` in the frame of estimates.
POLICIES = {"flag_none": "none", "flag_all": "all"}


def per_case(tidy: Tidy) -> str:
    return tidy.unit.one if tidy.on_rows else "case"


def costs(subjects: Mapping[Series, str]) -> list[Words]:
    """A finding on each score's expected cost. The costs of flagging none and all are not repeated."""
    findings, said = [], set()
    for series, subject in subjects.items():
        if (cost := series.estimate("expected_cost")).value is None:
            continue
        none, everyone = (series.at(variant=name).value("expected_cost") for name in POLICIES)
        words: Words = [f"{subject} has an expected cost per {per_case(series.tidy)} of ", cost]
        if (baselines := (number(none), number(everyone))) not in said:
            words += [", against ", _like(cost, none), " for flagging none"]
            words += [" and ", _like(cost, everyone), " for flagging all"]
        said.add(baselines)
        findings.append([*words, ".", *out_of_bag(series, "expected_cost")])
    return findings


def _like(estimate: Estimate, value: float) -> Estimate:
    """The value, with as many decimals as the estimate."""
    return Estimate(value, places=decimals(estimate.places, estimate.interval))


def out_of_bag(series: Series, measure: str) -> Words:
    """The out-of-bag value, if any, as a sentence to follow one that has given the measure."""
    if (value := series.out_of_bag(measure)) is None:
        return []
    return [" Out of bag, which allows for having chosen the cut-off here, it is ", value, "."]


def shortfall(series: Series, option: str = "cutoff") -> str:
    """A sentence, after a space, on whether new data will reach the target in this option. Empty if none."""
    rows = series.rows("targets").to_dicts()
    if not (row := next((row for row in rows if row["option"] == option), None)):
        return ""
    target, chance = f"a {row['measure']} of {exact(row['target'])}", row["shortfall_chance"]
    if row["assured"]:
        confidence = f"with {series.tidy.level} confidence"
        return f" The cut-off of {series.title} is chosen to reach {target} in new data, {confidence}."
    if chance is None or row["target"] == 1:
        return f" A cut-off chosen for {target} may fall short of that in new data."
    cases = plural(row["n"], "positive" if row["measure"] == "sensitivity" else "negative")
    often = f"in up to {math.ceil(100 * chance - 1e-9)}% of studies"  # Rounded up, since it is a bound.
    return f" A cut-off chosen for {target} from {cases} falls short of that in new data {often}."
