"""A multivariate normal for each class."""

from itertools import combinations
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from rocreport.base import limits
from rocreport.base.names import key, listing, plural, quote, quoted, suggest
from rocreport.base.numbers import percent
from rocreport.base.options import Name, Probability, one_or_more
from rocreport.job import Context, Figure, Job, Note, Palette, Result, SpecError, Table
from rocreport.jobs.gaussian_classifier import figures
from rocreport.jobs.gaussian_classifier.analysis import Fit, from_log
from rocreport.kit.confusion import by_class, confusion_table
from rocreport.sources.classes import normalised
from rocreport.sources.options import no_repeats
from rocreport.stats.arrays import Floats
from rocreport.stats.models.bell import Singular
from rocreport.stats.models.gaussian import Gaussians

_MOST_ROWS = 1000
_FORMS = {
    "full": "its own covariance matrix",
    "pooled": "a pooled covariance matrix",
    "diagonal": "its own diagonal covariance matrix",
}


class GaussianClassifier(Job):
    """A multivariate normal for each class: likelihoods, confusion, leave-one-out errors and regions."""

    heading: ClassVar[str] = "A Gaussian classifier"

    features: (
        Annotated[list[Name], Field(min_length=1, max_length=limits.FEATURES), one_or_more(Name)] | None
    ) = None
    """The numeric columns; by default the source's scores."""
    covariance: Literal["full", "pooled", "diagonal"] = "full"
    """One matrix for each class, one for all, or one for each without correlations."""
    priors: Literal["observed", "equal"] | dict[str, Probability] = "observed"
    """The classes' shares of the rows, equal ones, or a mapping from class to prior."""
    pair: Annotated[list[Name], Field(min_length=2, max_length=2)] | None = None
    """The two features to draw the regions over; by default, of the first ten, those that err least."""

    _distinct = field_validator("features", "pair")(no_repeats)

    def number_columns(self) -> dict[tuple[str | int, ...], str]:
        return {("features", at): name for at, name in enumerate(self.features or ())}

    def compute(self, context: Context) -> Result:
        table = context.table()
        features = [
            table.score(name, ("features", at)) for at, name in enumerate(self.features or ())
        ] or table.scores()
        data = table.labelled(features, finite=True)
        names, classes, x = data.names, data.classes, np.column_stack(data.columns)
        if len(names) < 2:
            raise SpecError(
                "Fewer than two classes have complete rows. Check the label and the features.", "features"
            )
        weights = np.ones(len(x), np.int64) if data.weights is None else data.weights
        model = Gaussians.fit(x, classes, weights.astype(float), self.covariance)
        priors = self._priors(names, model.sizes)
        try:
            logs, without = model.log_likelihood(x), model.left_out(x, classes)
        except Singular as error:
            whose = (
                "The pooled covariance"
                if error.index is None
                else f"The covariance of the class {quote(names[error.index])}"
            )
            cause = "a feature is constant or follows from the others, or the rows are too few"
            raise SpecError(
                f"{whose} is singular: {cause}. Drop a feature, or choose another `covariance`.", "features"
            ) from None
        called = (logs + np.log(priors)).argmax(axis=1)
        confusion = np.zeros((len(names), len(names)), np.int64)
        np.add.at(confusion, (classes, called), weights)
        n, errors = int(weights.sum()), int(weights[called != classes].sum())
        left_out = (
            None
            if np.isnan(without).any()
            else int(weights[(without + np.log(priors)).argmax(axis=1) != classes].sum())
        )
        shown = (
            np.unique(np.linspace(0, len(x) - 1, _MOST_ROWS).astype(int))
            if len(x) > _MOST_ROWS
            else np.arange(len(x))
        )
        fit = Fit(data, [each.title for each in features], x, model, np.log(priors), logs, called, shown)
        values = {
            "classes": {
                name: {"prior": priors[at], "mean": model.means[at], "covariance": model.covariances[at]}
                for at, name in enumerate(names)
            },
            "confusion": by_class(names, confusion),
            "n": n,
            "errors": errors,
            "leave_one_out_errors": left_out,
        }
        notes = [
            Note("rows-dropped", f"Left out {plural(data.n_dropped, 'row')} with a missing label or feature.")
        ] * bool(data.n_dropped)
        if left_out is None:
            notes.append(
                Note(
                    "leave-one-out-undefined",
                    "Leaving a row out makes a covariance singular, so there is no leave-one-out error.",
                )
            )
        honest = (
            ""
            if left_out is None
            else f", and {left_out:,} ({percent(left_out / n)}) when each row is left out of its own fit"
        )
        return Result(
            values,
            _tables(fit, values),
            notes,
            [
                f"The Gaussian classifier ({self.covariance} covariance) gets {errors:,} of {n:,} rows wrong "
                f"({percent(errors / n)}){honest}."
            ],
            f"A multivariate normal with {_FORMS[self.covariance]} (unbiased) was fitted to each of "
            f"{len(names)} classes on "
            f"{listing(fit.titles)}, from {n:,} rows ({data.n_dropped:,} left out), with "
            f"{self.priors if isinstance(self.priors, str) else 'given'} "
            "priors. Each row was assigned to the class with the largest posterior. "
            "Leave-one-out refitted the means and "
            "covariances and held the priors fixed (Lachenbruch and Mickey, 1968).",
            (fit, self._pair(fit, [each.name for each in features])),
        )

    def _priors(self, names: list[str], sizes: Floats) -> list[float]:
        if isinstance(self.priors, str):
            return [1 / len(names)] * len(names) if self.priors == "equal" else list(sizes / sizes.sum())
        given = {key(name): prior for name, prior in self.priors.items()}
        for name in self.priors:
            if key(name) not in map(key, names):
                raise SpecError(
                    f"There is no class {quote(name)}. {suggest(name, names, 'classes')}", "priors", name
                )
        if absent := [name for name in names if key(name) not in given]:
            raise SpecError(f"There is no prior for {quoted(absent)}. Give one for every class.", "priors")
        return normalised([given[key(name)] for name in names], "priors")

    def _pair(self, fit: Fit, names: list[str]) -> list[int]:
        keys = [key(name) for name in names]
        for at, name in enumerate(self.pair or ()):
            if key(name) not in keys:
                raise SpecError(
                    f"{quote(name)} is not among the features. {suggest(name, names, 'features')}", "pair", at
                )
        if self.pair:
            return [keys.index(key(name)) for name in self.pair]
        pairs = [list(each) for each in combinations(range(min(len(names), 10)), 2)]
        x, classes = fit.x[fit.shown], fit.data.classes[fit.shown]
        return min(pairs, key=lambda pair: int((fit.decide(pair, x[:, pair]) != classes).sum()), default=[0])

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        fit, pair = result.details
        return figures.draw(fit, pair, result.values, palette)


def _tables(fit: Fit, values: dict[str, Any]) -> list[Table]:
    names, data = fit.data.names, fit.data
    classes: list[list[Any]] = [["Prior", *(each["prior"] for each in values["classes"].values())]]
    classes += [[f"Mean of {title}", *fit.model.means[:, at].tolist()] for at, title in enumerate(fit.titles)]
    classes += [
        [f"SD of {title}", *np.sqrt(fit.model.covariances[:, at, at]).tolist()]
        for at, title in enumerate(fit.titles)
    ]
    listed: list[list[Any]] = [
        [
            int(data.row_numbers[at]),
            names[data.classes[at]],
            names[fit.called[at]],
            *map(from_log, fit.logs[at].tolist()),
        ]
        for at in fit.shown
    ]
    scope = "each row" if len(listed) == len(fit.x) else f"{len(listed):,} evenly spaced rows"
    return [
        Table("classes", "The fitted classes", ["Quantity", *names], classes),
        confusion_table(values["confusion"]),
        Table(
            "likelihoods",
            f"The likelihood of {scope} under each class",
            ["Row", "True class", "Called", *names],
            listed,
        ),
    ]
