"""The finding, headlines and tables of gain and lift."""

from collections.abc import Sequence

from rocreport.base import limits
from rocreport.base.numbers import as_percent
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.sizes import MOST_ROWS
from rocreport.jobs.shared.wording import described
from rocreport.results.result import Result
from rocreport.results.table import Table
from rocreport.results.text import Cell, Estimate, Formatted, Headline
from rocreport.results.tidy import Record, Series

# The decimals of each measure.
PLACES = {"gain": 3, "lift": 2}


def describe(result: Result) -> Result:
    tidy, best = result.tidy, result.tidy.ranked("gain")[0]
    top = f"top {as_percent(tidy.at['share'])}"
    among = f", the best of {len(tidy.whole)} scores" if tidy.whole[1:] else ""
    lead = f"By {best.label}{among}, the {top} of cases holds "
    lift = f" of the positives, {Estimate(best.value('lift'), places=1)} times what chance gives."
    of_groups = [_table("groups", f"Gain and lift by {tidy.by}", tidy.in_groups)] if tidy.groups else []
    headlines = [
        Headline(f"{name.title()} in the {top}", best.estimate(name, places), best.label)
        for name, places in PLACES.items()
    ]
    made = [_table("lift", "Gain and lift", tidy.whole), *tables.compared(tidy, *of_groups)]
    return described(result, made, [tidy.sentence(lead, best.estimate("gain"), lift)], headlines)


def _row(series: Series, point: Record) -> list[Cell]:
    share, text = point["share"], series.score.spell(point["rounded"])
    last = text if series.score.levels else Formatted(point["cutoff"], text)
    estimates = (series.at(share=share).estimate(*measure) for measure in PLACES.items())
    return [
        series.label,
        Formatted(share, as_percent(share)),
        None if point["cutoff"] is None else last,
        *estimates,
    ]


def _table(name: str, title: str, parts: Sequence[Series]) -> Table:
    rows = [_row(series, point) for series in parts for point in series.rows("cutoffs").to_dicts()]
    title = f"{title}, with {parts[0].tidy.level} intervals"
    headings = ["Score", "Top share", "Last score", "Gain", "Lift"]
    return Table(name, title, headings, rows, folded=len(rows) > MOST_ROWS, shown=len(parts) <= limits.SCORES)
