"""A classifier with one multivariate normal for each class."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.design import Sample
from rocreport.theory.bell import Bell, log_densities


@dataclass(frozen=True)
class Gaussians:
    """`form` is full, pooled or diagonal. Covariances divide by n - 1, and the pooled one by n - k.

    `sizes` are the classes' sums of weights, and `cases` their numbers of cases. Under weights, n - 1 is the
    class's weight less that of its average case.
    """

    form: str
    sizes: Floats
    cases: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def of(cls, x: Floats, classes: Ints, sample: Sample, form: str) -> "Gaussians":
        weights = np.ones(len(x)) if sample.weights is None else sample.weights
        sizes, cases = (np.bincount(classes, by).astype(float) for by in (weights, sample.frequency))
        means, scatters = [], []
        for index, size in enumerate(sizes):
            rows, weight = x[classes == index], weights[classes == index]
            shifted = rows - rows[0]  # A constant feature then has a variance of exactly zero.
            centre = weight @ shifted / size
            means.append(rows[0] + centre)
            scatters.append((shifted - centre).T * weight @ (shifted - centre))
        free = sizes - sizes / cases
        if form == "pooled":
            covariances = np.array([sum(scatters) / (free.sum() or 1)] * len(sizes))
        else:
            covariances = np.array(scatters) / np.where(free, free, 1)[:, None, None]
        if form == "diagonal":
            covariances = covariances * np.eye(x.shape[1])
        return cls(form, sizes, cases, np.array(means), covariances)

    def over(self, features: list[int]) -> "Gaussians":
        """The marginal distributions of some features."""
        covariances = self.covariances[:, features][:, :, features]
        return replace(self, means=self.means[:, features], covariances=covariances)

    @cached_property
    def bells(self) -> list[Bell]:
        return [
            Bell(mean, self.covariances[index], None if self.form == "pooled" else index)
            for index, mean in enumerate(self.means)
        ]

    def log_likelihood(self, x: Floats) -> Floats:
        """One row for each row of x, and one column for each class."""
        return log_densities(self.bells, x).T

    def left_out(self, x: Floats, classes: Ints, sample: Sample) -> Floats:
        """Each row's log likelihoods from a fit without one case of that row, by rank-one updates.

        A row holds NaN if leaving it out makes a covariance singular or empties its class.
        """
        logs, weights = self.log_likelihood(x), np.ones(len(x))
        if sample.weights is not None:
            weights = sample.weights / (1 if sample.frequency is None else sample.frequency)
        for index in range(len(self.sizes)):
            in_class = classes == index
            with np.errstate(all="ignore"):
                changed = self._without(index, x[in_class], weights[in_class, None])
            for other, column in changed.items():
                logs[in_class, other] = np.where(np.isfinite(column), column, np.nan)
        return logs

    def _without(self, index: int, x: Floats, weights: Floats) -> dict[int, Floats]:
        """Leave-one-out log likelihoods for rows of the class `index`, under each class whose fit changes."""
        free = self.sizes - self.sizes / self.cases
        before = free.sum() if self.form == "pooled" else free[index]
        rest = self.sizes[index] - weights
        after = before - free[index] + rest - rest / (self.cases[index] - 1)
        white, log_det = self.bells[index].whitening
        if self.form == "diagonal":
            white = np.diag(1 / np.sqrt(self.covariances[index].diagonal()))
        grow, offset = self.sizes[index] / rest, (x - self.means[index]) @ white

        def dot(a: Floats, b: Floats) -> Floats:
            """The diagonal form is a product of one-feature fits, so it sums nothing before the update."""
            return a * b if self.form == "diagonal" else (a * b).sum(axis=1, keepdims=True)

        pull = weights * grow / before
        kept = 1 - pull * dot(offset, offset)
        kept[kept < 1e-10] = np.nan
        base = log_det + np.log(kept).sum(axis=1) + x.shape[1] * np.log(2 * math.pi * before / after[:, 0])
        logs = {}
        for other in range(len(self.means)) if self.form == "pooled" else [index]:
            away = grow * offset if other == index else (x - self.means[other]) @ white
            distance = (dot(away, away) + pull * dot(away, offset) ** 2 / kept) * after / before
            logs[other] = -0.5 * (base + distance.sum(axis=1))
        return logs
