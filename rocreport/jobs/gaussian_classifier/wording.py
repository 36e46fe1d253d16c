"""The Gaussian classifier's findings, headline and tables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rocreport.base.numbers import number
from rocreport.base.words import capitalised
from rocreport.jobs.shared import tables
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import Formatted, Headline
from rocreport.results.theory import PlaneView
from rocreport.results.tidy import Tidy

# A table of more cells than this stays off the page.
_MOST_CELLS = 16_000
# The matrix of more classes than this is a table, and no chart.
MOST_IN_A_MATRIX = 30


@dataclass(frozen=True)
class GaussianDetails:
    """The titles of all `features` and of those `drawn`, the covariance's `form`, and the rows fitted.

    `scale` is that of the likelihoods' axis.
    """

    features: Sequence[str]
    drawn: Sequence[str]
    form: str
    view: PlaneView
    rows: int
    scale: str


def from_log(log: float) -> Formatted:
    """A likelihood in scientific notation, even one too small for a float."""
    if abs(log) < 600:
        return Formatted(math.exp(log), number(math.exp(log), 3))
    power, lead = divmod(log / math.log(10), 1)
    return Formatted(math.exp(min(log, 700)), f"{10**lead:.2f}e{power:.0f}".replace("-", "−"))


def describe(result: Result) -> Result:
    tidy, (whole,) = result.tidy, result.tidy.whole
    leads = {
        "leave_one_out_": f"With each {tidy.unit.one} left out of the fit in turn, the classifier",
        "": f"Of the {tidy.unit} that it was fitted to, the classifier",
    }
    rate, findings, headlines = "a weighted rate" if tidy.weighted else "a rate", [], []
    for prefix, lead in leads.items():
        if (errors := whole.value(f"{prefix}errors")) is not None:
            error = whole.estimate(f"{prefix}error_rate")
            title = "Leave-one-out error" if prefix else f"Error on the fitted {tidy.unit}"
            wrong = f"{lead} gets {errors:,.0f} of {whole.value('n'):,.0f} wrong, {rate} of "
            findings.append(tidy.sentence(wrong, error, "."))
            headlines.append(Headline(title, error, f"{result.details.form} covariance"))
    return replace(result, tables=_tables(tidy, result.details), findings=findings, headlines=headlines[:1])


def _tables(tidy: Tidy, fitted: GaussianDetails) -> list[Table]:
    names, features = fitted.view.names, list(tidy.frames["classes"].iter_slices(len(fitted.view.names)))
    classes: Rows = [["Prior", *features[0]["prior"]]]
    for title in ("Mean", "SD"):
        classes += [[f"{title} of {rows['feature'][0]}", *rows[title.lower()]] for rows in features]
    logs = tidy.frames["likelihoods"]["log_likelihood"].to_numpy().reshape(-1, len(names)).tolist()
    points = tidy.frames["points"]["row", "class", "called"].rows()
    listed: Rows = [[*point, *map(from_log, by_class)] for point, by_class in zip(points, logs, strict=True)]
    is_all = len(listed) == fitted.rows
    scope = f"each {tidy.unit.one}" if is_all else f"{len(listed):,} evenly spaced {tidy.unit}"
    title = f"The likelihood of {scope} under each class"
    headings = [capitalised(tidy.unit.one), "True class", "Called", *names]
    return [
        Table("classes", "The fitted classes", ["Quantity", *names], classes, shown=_fits(classes)),
        tables.confusion(tidy, names, shown=len(names) > MOST_IN_A_MATRIX),
        Table("likelihoods", title, headings, listed, folded=True, shown=_fits(listed)),
    ]


def _fits(rows: Rows) -> bool:
    return len(rows) * len(rows[0]) <= _MOST_CELLS
