"""The findings, headline and tables of a decision curve."""

from collections.abc import Iterator, Sequence

from rocreport.base.names import listing
from rocreport.base.numbers import as_percent, exact
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.sizes import MOST_ROWS, MOST_SCORES
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Table
from rocreport.results.text import WITHHELD, Cell, Estimate, Formatted
from rocreport.results.tidy import Series, Tidy


def describe(result: Result) -> Result:
    tidy, ranked = result.tidy, result.tidy.ranked("net_benefit")
    title = f"Net benefit ({as_percent(tidy.at['threshold'])} threshold)"
    thresholds, ends, are_typed = result.details
    all_tables = [*_tables(tidy, thresholds, are_typed=are_typed), *tables.compared(tidy)]
    findings = [_finding(series, ends) for series in ranked[:MOST_SCORES]]
    return described(result, all_tables, findings, [ranked[0].headline("net_benefit", title)], ranked[0])


def _finding(series: Series, judged: Sequence[float]) -> str:
    subject = f"Acting on {series.label}"
    subject += f", for {series.tidy.positive}," if series.tidy.outcome.horizon else ""
    lead = f"{subject} is clearly better than treating all or none at"
    spans = [row["span"] for row in series.rows("beats_both").to_dicts()]
    if not (spans := sorted(spans, key=lambda ends: ends[0] - ends[1])):
        low, high = map(as_percent, judged)
        return f"{subject} shows no clear benefit at any threshold from {low} to {high}."
    # Where the lower limit hovers about zero it leaves many short stretches, which tell a reader nothing.
    widest = spans[0][1] - spans[0][0]
    wide = [ends for ends in sorted(spans[:3]) if ends[1] - ends[0] >= widest / 4]
    named = listing(" to ".join(dict.fromkeys(map(as_percent, ends))) for ends in wide)
    return f"{lead} {'thresholds of' if widest or spans[1:] else 'a threshold of'} {named}."


def _tables(tidy: Tidy, thresholds: Sequence[float], *, are_typed: bool) -> Iterator[Table]:
    """The figure has the same numbers, so only thresholds that the author typed are worth an open table."""

    def cell(series: Series, measure: str) -> Cell:
        is_withheld = (series.name, series.group, series.of["threshold"]) in withheld
        return WITHHELD if is_withheld else series.estimate(measure, 4)

    def row(measure: str, at: float, group: str | None = None) -> list[Cell]:
        everyone = [Estimate(treat_all.get((group, at)), places=4)] if measure == "net_benefit" else []
        cells = (cell(Series(tidy, name, group, {"threshold": at}), measure) for name in tidy.scores)
        return [Formatted(at, exact(at)), *everyone, *cells]

    withheld = {tuple(record.values()) for record in tidy.records("withheld")}
    titles, intervals = [series.label for series in tidy.whole], f"with {tidy.level} intervals"
    treat_all = {(group, at): value for _, group, at, value in tidy.frames["treat_all"].rows()}
    headings, rows = ["Threshold", "Treat all", *titles], [row("net_benefit", at) for at in thresholds]
    title = f"Net benefit (treating none gives 0), {intervals}"
    yield Table("net-benefit", title, headings, rows, folded=not are_typed)
    title, rows = f"Gain over treating all or none, {intervals}", [row("gain", at) for at in thresholds]
    yield Table("gain", title, ["Threshold", *titles], rows, folded=True)
    if rows := [[group, *row("net_benefit", at, group)] for group in tidy.groups for at in thresholds]:
        title, shown = f"Net benefit by {tidy.by}, {intervals}", len(tidy.groups) <= MOST_ROWS
        yield Table("groups", title, [tidy.by, *headings], rows, folded=True, shown=shown, of_groups=True)
