"""The table, finding and headline of precision and recall."""

from rocreport.jobs.shared import tables
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import Estimate

AP = "average_precision"


def describe(result: Result) -> Result:
    tidy, best = result.tidy, result.tidy.ranked(AP)[0]
    rows: Rows = []
    for series in tidy:
        n = series.row("counts")
        size = n["n_positive"] + n["n_negative"] + n["n_censored"]
        rows.append([series.label, series.estimate(AP), Estimate(n["prevalence"]), size])
    headings = ["Score", f"Average precision ({tidy.level} CI)", "Prevalence", tidy.unit.heading]
    title = f"Average precision{tidy.outcome.at_horizon}"
    table = Table("precision", title, headings, rows, shown=bool(rows[1:]), of_groups=bool(tidy.groups))
    noun = f"average precision{tidy.outcome.at_horizon}"
    lead = f"Of {len(tidy.whole)} scores, the highest {noun} is that of {best.label}: "
    lead = lead if tidy.whole[1:] else f"The {noun} of {best.label} is "
    chance = ", where guessing gives ", Estimate(best.row("counts")["prevalence"]), "."
    finding = tidy.sentence(lead, best.estimate(AP), *chance)
    return described(result, [table, *tables.compared(tidy)], [finding], [best.headline(AP)], best)
