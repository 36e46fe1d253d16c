"""What the Gaussian classifier has worked out, for its words and its figures to read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rocreport.jobs.shared.confusion import by_class
from rocreport.sources.study.dataset import Labelled
from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.share import Share
from rocreport.theory.gaussian import Gaussians

MOST_ROWS = 1000


@dataclass(frozen=True)
class Fit:
    """`logs` are the rows' log likelihoods, and `left_out` any from fits without each row."""

    data: Labelled
    titles: list[str]
    x: Floats
    model: Gaussians
    priors: list[float]
    logs: Floats
    left_out: Floats | None
    estimator: Estimator

    @cached_property
    def called(self) -> Ints:
        return self._best(self.logs)

    def _best(self, logs: Floats) -> Ints:
        return np.asarray((logs + np.log(self.priors)).argmax(axis=1))

    def decide(self, features: list[int], x: Floats) -> Ints:
        """From some of the features alone."""
        return self._best(self.model.over(features).log_likelihood(x))

    @cached_property
    def shown(self) -> Ints:
        """The rows that are listed and drawn."""
        return np.unique(np.linspace(0, len(self.x) - 1, min(len(self.x), MOST_ROWS)).round().astype(int))

    @property
    def is_weighted(self) -> bool:
        return self.data.sample.design.weight is not None

    @cached_property
    def values(self) -> dict[str, Any]:
        names, classes, model = self.data.names, self.data.classes, self.model
        weights = np.ones(len(classes), np.int64) if self.data.weights is None else self.data.weights
        confusion: Any = np.zeros((len(names), len(names)), weights.dtype)
        np.add.at(confusion, (classes, self.called), weights)
        unseen = None if self.left_out is None else self._best(self.left_out) != classes
        return {
            "classes": {
                name: {"prior": self.priors[at], "mean": model.means[at], "covariance": model.covariances[at]}
                for at, name in enumerate(names)
            },
            "confusion": by_class(names, confusion),
            "n": self.data.sample.count(np.ones(len(classes), bool)),
            **self._errors("", self.called != classes),
            **self._errors("leave_one_out_", unseen),
        }

    def _errors(self, prefix: str, wrong: Mask | None) -> dict[str, Any]:
        count, rate, sample = None, Measured(None), self.data.sample
        if wrong is not None:
            count, rate = sample.count(wrong), self.estimator.of(Share("Error rate").of(wrong, sample))
        found = {
            "errors": count,
            "error_rate": rate.value,
            "error_rate_se": rate.se,
            "error_rate_ci": rate.interval,
        }
        return {prefix + name: value for name, value in found.items()}
