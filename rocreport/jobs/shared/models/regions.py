"""The table and the words for the frame `regions`, of decisions along a line."""

import math
from typing import Any

from rocreport.base.names import in_prose, listing
from rocreport.base.numbers import exact
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Formatted, probability
from rocreport.results.theory import REJECT, NumberLine
from rocreport.results.tidy import Record, Tidy


def point_cell(point: Any) -> Cell:
    return f"({', '.join(map(exact, point))})" if isinstance(point, list) else Formatted(point, exact(point))


def table(tidy: Tidy, line: NumberLine) -> Table:
    rows: Rows = []
    for region in tidy.records("regions"):
        ends = (Formatted(region[end], region[f"{end}_text"]) for end in ("start", "end"))
        rows.append([region["decision"], *ends, probability(region["right"]), probability(region["wrong"])])
    headings = ["Decide", "From", "To", "P(here and right)", "P(here and wrong)"]
    return Table("regions", f"Decision regions along {line.axis}", headings, rows)


def _near(regions: list[Record]) -> list[Record]:
    """The regions that hold the data, with the first and the last extended to infinity."""
    if not (starts := [at for at, region in enumerate(regions) if region["start_is_near"]]):
        return [max(regions, key=lambda region: region["share"])]
    first, *middle, last = regions[starts[0] - 1 : starts[-1] + 1]
    return [first | {"start": -math.inf}, *middle, last | {"end": math.inf}]


def _stretch(region: Record, line: NumberLine) -> str:
    if line.discrete:
        low, high = exact(region["start"] + 0.5), exact(region["end"] - 0.5)
        below, above = f"up to {high}", f"from {low}"
    else:
        low, high = region["start_text"], region["end_text"]
        below, above = f"below {high}", f"above {low}"
    if math.isinf(region["start"]) or math.isinf(region["end"]):
        return below if math.isinf(region["start"]) else above
    return f"at {low}" if low == high else f"from {low} to {high}"


def rule_in_words(tidy: Tidy, line: NumberLine) -> str:
    """The rule, as "decide a below 1.2 and b above 1.2", without the regions far outside the data."""
    near = _near(regions := tidy.records("regions"))
    if len(near) == 1:
        decision = "reject" if near[0]["decision"] == REJECT else f"decide {near[0]['decision']}"
        return f"{'as good as ' if regions[1:] else ''}always {decision}"
    rejected = [_stretch(region, line) for region in near if region["decision"] == REJECT]
    decided = [region for region in near if region["decision"] != REJECT]
    chosen = [f"{in_prose(region['decision'])} {_stretch(region, line)}" for region in decided]
    rule = f"decide {listing(chosen, most=6)}"
    return f"{rule}, and to reject {listing(rejected, most=4)}" if rejected else rule


def far_boundaries(tidy: Tidy) -> list[str]:
    """A finding on the boundaries that hardly a case reaches, if there are any."""
    far = [region["start_text"] for region in tidy.records("regions")[1:] if not region["start_is_near"]]
    if not far:
        return []
    subject = f"The boundaries at {listing(far, most=4)} lie" if far[1:] else f"The boundary at {far[0]} lies"
    return [f"{subject} far outside the data: under 1 in 10,000 of any class falls beyond."]


def left_out(line: NumberLine) -> list[str]:
    """A caption's sentences on what a chart cannot show, if there is anything."""
    sentences = [f"Too far out to draw: {listing(line.hidden, most=6)}."] if line.hidden else []
    if line.is_crowded:
        sentences.append(f"The {len(line.names)} classes share colours: tooltips and tables name them.")
    return sentences
