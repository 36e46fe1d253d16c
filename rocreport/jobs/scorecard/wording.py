"""The scorecard's tables, finding and headlines."""

from dataclasses import replace

from rocreport.jobs.shared import tables
from rocreport.jobs.shared.wording.cutoffs import costs, out_of_bag, shortfall
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.tidy import Series, Tidy


def describe(result: Result) -> Result:
    tidy = result.tidy
    names = sorted(tidy.measures, key=lambda name: name != "expected_cost")
    first, measure, leading = names[0], tidy.measures[names[0]], _leading(tidy, names[0])
    best = leading[0]
    findings = costs({series: series.label for series in leading})
    # The table has the estimate, so a sentence repeats it only to qualify it.
    if not findings and not tidy.whole[1:] and (caveat := out_of_bag(best, first)):
        findings = [[f"The {measure.noun} of {best.label} is ", best.estimate(first), ".", *caveat]]
    titles = {name: measure.title for name, measure in tidy.measures.items()}
    of_groups = tables.by_group(tidy, "The measures", titles)
    all_tables = [_card(tidy), *tables.compared(tidy, *of_groups, opens_gaps=True)]
    headlines = [series.headline(name) for name in names for series in leading]
    sentences = [tidy.sentence(*words) for words in findings]
    result = described(result, all_tables, sentences, headlines, best if measure.better else None)
    targets = dict.fromkeys(sentence.strip() for series in leading if (sentence := shortfall(series)))
    return replace(result, findings=[*result.findings, *targets])


def _leading(tidy: Tidy, name: str) -> list[Series]:
    """The best score on a measure, beside the reference or else the second best."""
    measure = tidy.measures[name]
    others = [series for series in tidy.whole if series.name != tidy.reference]
    others.sort(key=lambda series: -measure.better * (series.value(name) or 0) if measure.better else 0)
    return [*others[:1], Series(tidy, tidy.reference)] if tidy.reference else others[:2]


def _card(tidy: Tidy) -> Table:
    """Whichever are fewer, the measures or the scores, run across."""
    rows: Rows = [["Cut-off", *map(tables.cutoff_cell, tidy.whole)]] if "cutoffs" in tidy.frames else []
    rows += [
        [measure.title, *(one.estimate(name) for one in tidy.whole)]
        for name, measure in tidy.measures.items()
    ]
    grid: Rows = [["Measure", *(series.label for series in tidy.whole)], *rows]
    if len(tidy.whole) > max(3, len(rows)):
        grid = [list(column) for column in zip(["Score", *grid[0][1:]], *rows, strict=True)]
    title = f"The measures{tidy.outcome.at_horizon}, with {tidy.level} intervals"
    return Table("measures", title, list(map(str, grid[0])), grid[1:], leads=True)
