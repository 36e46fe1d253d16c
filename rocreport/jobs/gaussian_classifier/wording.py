"""The Gaussian classifier's findings, notes, tables and methods."""

import math

import numpy as np

from rocreport.base.names import listing
from rocreport.base.numbers import number
from rocreport.job import Estimate, Headline, Note, Sentence, Table
from rocreport.jobs.gaussian_classifier.analysis import Fit
from rocreport.jobs.shared.confusion import confusion_table
from rocreport.results.result import Cell, Formatted

_FORMS = {
    "full": "its own covariance matrix",
    "pooled": "a pooled covariance matrix",
    "diagonal": "its own diagonal covariance matrix",
}
# A table of more cells than this stays off the page.
_MOST_CELLS = 16_000


def from_log(log: float) -> Formatted:
    """A likelihood in scientific notation, even one too small for a float."""
    if abs(log) < 600:
        return Formatted(math.exp(log), number(math.exp(log), 3))
    power, lead = divmod(log / math.log(10), 1)
    return Formatted(math.exp(min(log, 700)), f"{10**lead:.2f}e{power:.0f}".replace("-", "−"))


def _rate(fit: Fit, prefix: str = "") -> Estimate:
    return Estimate(fit.values[f"{prefix}error_rate"], fit.values[f"{prefix}error_rate_ci"])


def headlines(fit: Fit) -> list[Headline]:
    of = f"{fit.model.form} covariance"
    if fit.left_out is None:
        return [Headline("Error on the fitted rows", _rate(fit), of)]
    return [Headline("Leave-one-out error", _rate(fit, "leave_one_out_"), of)]


def findings(fit: Fit) -> list[Sentence]:
    values, rate = fit.values, "a weighted rate" if fit.is_weighted else "a rate"
    confidence = fit.estimator.confidence
    seen = f"Of its own rows, the fit gets {values['errors']:,} of {values['n']:,} wrong, {rate} of "
    told = [Sentence(seen, _rate(fit), ".", confidence=confidence)]
    if fit.left_out is not None:
        wrong = f"{values['leave_one_out_errors']:,} of {values['n']:,}"
        unseen = f"With each row left out of its own fit, the classifier gets {wrong} wrong, {rate} of "
        told.insert(0, Sentence(unseen, _rate(fit, "leave_one_out_"), ".", confidence=confidence))
    return told


def notes(fit: Fit) -> list[Note]:
    if fit.left_out is not None:
        return []
    cause = "Leaving a row out makes a covariance singular"
    if fit.data.sample.cluster is not None:
        cause = "A row that is left out would leave the rest of its cluster in the fit"
    return [Note("leave-one-out-undefined", f"{cause}, so there is no leave-one-out error.")]


def methods(fit: Fit, priors: str) -> list[str]:
    told = [
        f"A multivariate normal with {_FORMS[fit.model.form]} (unbiased) was fitted to each of "
        f"{len(fit.data.names)} classes on {listing(fit.titles)}.",
        f"Each row was assigned to the class with the largest posterior, under {priors} priors.",
    ]
    if fit.left_out is not None:
        told.append(
            "Leave-one-out refitted the means and covariances and held the priors fixed "
            "(Lachenbruch and Mickey, 1968)."
        )
    return [*told, "The intervals allow for the sampling of the rows that were judged, but not of the fit."]


def tables(fit: Fit) -> list[Table]:
    names, data, model = fit.data.names, fit.data, fit.model
    classes: list[list[Cell]] = [["Prior", *fit.priors]]
    sds = np.sqrt(model.covariances.diagonal(axis1=1, axis2=2))
    for quantity, values in (("Mean", model.means), ("SD", sds)):
        classes += [
            [f"{quantity} of {title}", *row] for title, row in zip(fit.titles, values.T.tolist(), strict=True)
        ]
    listed: list[list[Cell]] = [
        [int(data.row_numbers[at]), names[data.classes[at]], names[fit.called[at]], *map(from_log, logs)]
        for at, logs in zip(fit.shown.tolist(), fit.logs[fit.shown].tolist(), strict=True)
    ]
    scope = "each row" if len(listed) == len(fit.x) else f"{len(listed):,} evenly spaced rows"
    title, columns = f"The likelihood of {scope} under each class", ["Row", "True class", "Called", *names]
    return [
        Table("classes", "The fitted classes", ["Quantity", *names], classes, shown=_fits(classes)),
        confusion_table(fit.values["confusion"]),
        Table("likelihoods", title, columns, listed, folded=True, shown=_fits(listed)),
    ]


def _fits(rows: list[list[Cell]]) -> bool:
    return len(rows) * len(rows[0]) <= _MOST_CELLS
