"""A multivariate normal for each class."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, field_validator

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import index_of, quote, quoted, suggest
from rocreport.base.options import Name, Probability, one_or_more
from rocreport.jobs.gaussian_classifier import wording
from rocreport.jobs.gaussian_classifier.analysis import GaussianFit
from rocreport.jobs.shared.contract import Context, Job
from rocreport.results.result import Result
from rocreport.sources.models.classes import normalised
from rocreport.sources.models.fit import check_classes
from rocreport.sources.options.source import no_repeats
from rocreport.sources.study.dataset import Labelled
from rocreport.sources.study.reporting import provenance
from rocreport.stats.arrays import Floats
from rocreport.theory.bell import Singular
from rocreport.theory.gaussian import Gaussians


class GaussianClassifier(Job):
    """A multivariate normal for each class: likelihoods, confusion, leave-one-out errors and regions."""

    heading = "A Gaussian classifier"
    drawn_by = "rocreport.jobs.gaussian_classifier.figures:draw"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    features: (
        Annotated[list[Name], Field(min_length=1, max_length=limits.FEATURES), one_or_more(Name)] | None
    ) = None
    """The numeric columns; by default the source's scores."""
    covariance: Literal["full", "pooled", "diagonal"] = "full"
    """A `full` matrix for each class, one `pooled` for all, or a `diagonal` one, without correlations."""
    priors: Literal["observed", "equal"] | dict[str, Probability] = "observed"
    """The classes' `observed` shares of the rows, `equal` ones, or a mapping from class to prior."""
    pair: Annotated[list[Name], Field(min_length=2, max_length=2)] | None = None
    """The two features to draw the regions over; by default the best pair among the first ten."""
    likelihood_axis: Literal["log", "linear"] = "log"
    """The scale on which each row's likelihoods are drawn: `log` or `linear`."""

    _distinct = field_validator("features", "pair")(no_repeats)

    def number_columns(self) -> dict[tuple[str | int, ...], str]:
        return {("features", at): name for at, name in enumerate(self.features or ())}

    def compute(self, context: Context) -> Result:
        table = context.table()
        named = enumerate(self.features or ())
        features = [table.score(name, ("features", at)) for at, name in named] or table.scores()
        data = table.labelled(features, finite=True)
        fit = self._fit(data, [feature.axis_title for feature in features], context)
        pair = self._pair(fit, [feature.name for feature in features])
        priors = self.priors if isinstance(self.priors, str) else "given"
        result = fit.result(pair, priors, self.likelihood_axis)
        return replace(result, sources=[provenance.of_columns(table, features, labelled=data)])

    def _fit(self, data: Labelled, titles: list[str], context: Context) -> GaussianFit:
        check_classes(data, "features")
        x, sample = np.column_stack(data.columns), data.sample
        model = Gaussians.of(x, data.classes, sample, self.covariance)
        try:
            logs = model.log_likelihood(x)
        except Singular as error:
            whose = "pooled covariance"
            if error.index is not None:
                whose = f"covariance of the class {quote(data.names[error.index])}"
            cause = "a feature is constant or follows from the others, or the rows are too few"
            remedy = "Drop a feature, or choose another `covariance`."
            raise SpecError(f"The {whose} is singular: {cause}. {remedy}", "features") from None
        left_out = model.left_out(x, data.classes, sample) if sample.cluster is None else None
        if left_out is not None and np.isnan(left_out).any():
            left_out = None
        plan = context.table().plan
        priors = self._priors(data.names, model.sizes, plan.options.spelling)
        class_titles = list(plan.class_titles(data.names).values())
        return GaussianFit(
            data, titles, x, model, priors, logs, left_out, context.estimator, class_titles, plan.unit
        )

    def _priors(self, names: list[str], sizes: Floats, spelling: Callable[[str], str]) -> list[float]:
        if isinstance(self.priors, str):
            return [1 / len(names)] * len(names) if self.priors == "equal" else (sizes / sizes.sum()).tolist()
        given = {spelling(name): prior for name, prior in self.priors.items()}
        for name in self.priors:
            if spelling(name) not in map(spelling, names):
                remedy = suggest(name, names, "classes")
                raise SpecError(f"There is no class {quote(name)}. {remedy}", "priors", name)
        if absent := [name for name in names if spelling(name) not in given]:
            raise SpecError(f"There is no prior for {quoted(absent)}. Give one for every class.", "priors")
        return normalised([given[spelling(name)] for name in names], "priors")

    def _pair(self, fit: GaussianFit, names: list[str]) -> list[int]:
        """The indices of the features to draw: those of `pair`, or else the two that err least."""
        pair = []
        for at, name in enumerate(self.pair or ()):
            if (index := index_of(name, names)) is None:
                problem = f"{quote(name)} is not among the features"
                raise SpecError(f"{problem}. {suggest(name, names, 'features')}", "pair", at)
            pair.append(index)
        if pair:
            return pair
        pairs = list(map(list, combinations(range(min(len(names), 10)), 2)))
        x, classes = fit.x[fit.shown], fit.data.classes[fit.shown]
        return min(pairs, key=lambda pair: int((fit.decide(pair, x[:, pair]) != classes).sum()), default=[0])
