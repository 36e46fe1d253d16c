"""The finding, headlines and tables of gain and lift."""

from collections.abc import Sequence

from rocreport.base import limits
from rocreport.base.numbers import as_percent
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.sizes import MOST_ROWS
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Table
from rocreport.results.text import Cell, Estimate, Formatted
from rocreport.results.tidy import Record, Series

# The decimals of each measure.
PLACES = {"gain": 3, "lift": 2}


def describe(result: Result) -> Result:
    tidy, best = result.tidy, result.tidy.ranked("gain")[0]
    top = f"top {as_percent(tidy.at['share'])}"
    among = f", which has the highest gain of {len(tidy.whole)} scores here" if tidy.whole[1:] else ""
    lead = f"By {best.label}{among}, the {top} of the {tidy.unit} holds "
    positives = tidy.outcome.members(tidy.unit.many)
    lift = f" of all {positives}, {Estimate(best.value('lift'), places=1)} times what chance gives."
    of_groups = [_table("groups", f"Gain and lift by {tidy.by}", tidy.in_groups)] if tidy.groups else []
    headlines = [
        best.headline(name, f"{name.title()} in the {top}", places=places) for name, places in PLACES.items()
    ]
    all_tables = [_table("lift", "Gain and lift", tidy.whole), *tables.compared(tidy, *of_groups)]
    finding = tidy.sentence(f"{lead}a share of ", best.estimate("gain"), lift)
    return described(result, all_tables, [finding], headlines, best)


def _cutoff(series: Series, point: Record) -> Cell:
    if point["cutoff"] is None:
        return None
    text = series.score.spell(point["rounded"])
    return text if series.score.levels else Formatted(point["cutoff"], text)


def _table(name: str, title: str, parts: Sequence[Series]) -> Table:
    tidy, points = parts[0].tidy, [(one, point) for one in parts for point in one.rows("cutoffs").to_dicts()]
    columns: tables.Columns = {"Score": [series.label for series, _ in points]}
    columns["Top share"] = [Formatted(point["share"], as_percent(point["share"])) for _, point in points]
    if tidy.min_rows == 1 or parts[0].group is None:
        columns["Last score" if tidy.min_rows == 1 else "Cut-off"] = [_cutoff(*pair) for pair in points]
    for measure, places in PLACES.items():
        cells = [series.at(share=point["share"]).estimate(measure, places) for series, point in points]
        columns[measure.title()] = cells
    folded, shown = len(points) > MOST_ROWS, len(parts) <= limits.SCORES
    title += f"{tidy.outcome.at_horizon}, with {tidy.level} intervals"
    return Table.of(name, title, columns, folded=folded, shown=shown)
