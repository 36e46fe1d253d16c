"""The paragraph for a protocol, the table of needs and the headline."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rocreport.base.names import listing, plural
from rocreport.base.numbers import as_percent, exact, fixed, span
from rocreport.base.words import capitalised
from rocreport.jobs.shared.tables import cutoff_cell
from rocreport.results.result import Result
from rocreport.results.table import Table
from rocreport.results.text import Cell, Formatted, Headline
from rocreport.results.tidy import Record, Tidy, estimate_in

_ASSUMED = {"auc": "an AUC", "sensitivity": "a sensitivity", "specificity": "a specificity"}


def greatest(tidy: Tidy) -> list[Record]:
    """For each target, the need with the greatest size. A pilot gives one for each score or pair."""
    by_target = tidy.frames["needs"].partition_by("target")
    return [max(needs.to_dicts(), key=lambda need: need["n"]) for needs in by_target]


def describe(result: Result) -> Result:
    tidy, needs = result.tidy, greatest(result.tidy)
    deciding = max(needs, key=lambda need: need["n"])
    clusters = f" in {plural(deciding['clusters'], 'cluster')}" if "clusters" in deciding else ""
    events = f"{deciding['events']:,}"
    events = tidy.outcome.members(events) if tidy.scores else f"{events} with the outcome"
    answer = (
        f"The study needs {tidy.unit.count(deciding['n'])}{clusters}, including about {events}, to estimate "
        f"the {deciding['noun']}{tidy.outcome.at_horizon} with a {tidy.level} confidence interval "
        f"{exact(deciding['width'])} wide ({_expected(deciding)[1]})."
    )
    reasons = [
        _others(tidy, [need for need in needs if need is not deciding]),
        _pilot(tidy, result.details, needs) if tidy.scores else _assumptions(tidy, result.details),
        result.details["method"],
        _exact(tidy, deciding["n"]),
        f"No allowance is made for {tidy.unit} whose data cannot be analysed.",
    ]
    size = Formatted(deciding["n"], f"{deciding['n']:,}")
    # Under follow-up, every headline is followed by "at 5 years".
    title = f"{tidy.unit.heading} needed" + ", with the horizon" * bool(tidy.outcome.horizon)
    headline = Headline(title, size, f"for the {deciding['noun']}")
    findings = [answer, " ".join(filter(None, reasons))]
    return replace(result, tables=[_table(tidy)], findings=findings, headlines=[headline])


def _expected(need: Record) -> tuple[str, str]:
    """The expected value and its interval, as text. If that would pass a bound, it is ± the half-width."""
    places = max(2, 1 - math.floor(math.log10(need["width"])))
    interval = estimate_in(need, "value").interval
    limits = span(interval, places) if interval else f"±{exact(need['width'] / 2)}"
    return fixed(need["value"], places), limits


def _others(tidy: Tidy, needs: list[Record]) -> str:
    """A sentence on the targets that need no more than the deciding one."""
    if not needs:
        return ""
    sizes = [f"which needs {tidy.unit.count(needs[0]['n'])}", *(f"{need['n']:,}" for need in needs[1:])]
    targets = (
        f"{exact(need['width'])} for the {need['noun']} ({size})"
        for need, size in zip(needs, sizes, strict=True)
    )
    return f"This also meets the target width{'s' * bool(needs[1:])} of {listing(targets, most=40)}."


def _exact(tidy: Tidy, size: int) -> str:
    """A sentence if a rate's exact interval, which a report would give, needs more than the planned size."""
    rates = [need for need in tidy.records("needs") if (need.get("n_exact") or 0) > size]
    if not rates:
        return ""
    need = max(rates, key=lambda need: need["n_exact"])
    interval = f"An exact (Clopper–Pearson) interval for the {need['noun']} is wider"
    return f"{interval}, and would need {tidy.unit.count(need['n_exact'])} to meet its target."


def _assumptions(tidy: Tidy, details: Mapping[str, Any]) -> str:
    assumed = ["independent observations", f"a prevalence of {as_percent(details['prevalence'])}"]
    assumed += [f"{_ASSUMED[name]} of {exact(value)}" for name, value in details["assumed"].items()]
    targets = set(tidy.frames["needs"]["target"])
    if "slope" in targets:
        assumed.append("well-calibrated risks whose logit is normal with and without the outcome")
    elif "observed_expected" in targets:
        assumed.append("risks that are right on average")
    return f"The calculation assumes {listing(assumed)}."


def _pilot(tidy: Tidy, details: Mapping[str, Any], needs: list[Record]) -> str:
    least, most = details["pilot"]
    size = tidy.unit.count(most) if least == most else f"{least:,} to {tidy.unit.count(most)}, by score"
    estimates = listing((f"the {need['noun']} was {_expected(need)[0]}" for need in needs), most=40)
    text = (
        f"In a pilot of {size}, {estimates}. The calculation assumes that the "
        f"study resembles the pilot in its {listing(['case mix', *details['alike']])}."
    )
    if "cutoffs" in tidy.frames:
        rules = listing(f"{series.title} {cutoff_cell(series)}" for series in tidy.whole)
        text += f" The study will keep the pilot's definition of a positive result: {rules}."
    return text


def _table(tidy: Tidy) -> Table:
    needs = tidy.records("needs")

    def expected(need: Record) -> Cell:
        value, interval = _expected(need)
        return Formatted(need["value"], f"{value} ({interval})", estimate_in(need, "value").interval)

    columns: dict[str, list[Cell]] = {
        "Measure": [capitalised(need["noun"]) for need in needs],
        tidy.unit.heading: [need["n"] for need in needs],
        "Events": [need["events"] for need in needs],
        **({"Clusters": [need["clusters"] for need in needs]} if "clusters" in needs[0] else {}),
        "Full width": [Formatted(need["width"], exact(need["width"])) for need in needs],
        "Expected result": list(map(expected, needs)),
    }
    return Table.of("needs", f"The size that each {tidy.level} interval needs", columns, leads=True)
