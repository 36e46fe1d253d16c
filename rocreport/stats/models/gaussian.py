"""A classifier with one multivariate normal for each class."""

import math
from dataclasses import dataclass

import numpy as np

from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.models.bell import Bell, whiten


@dataclass(frozen=True)
class Gaussians:
    """`form` is full, pooled or diagonal. Covariances divide by n - 1, and the pooled one by n - k."""

    form: str
    sizes: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def fit(cls, x: Floats, classes: Ints, weights: Floats, form: str) -> "Gaussians":
        sizes = np.bincount(classes, weights).astype(float)
        means, scatters = [], []
        for index, size in enumerate(sizes):
            rows, weight = x[classes == index], weights[classes == index]
            shifted = rows - rows[0]  # A constant feature then has a variance of exactly zero.
            centre = weight @ shifted / size
            means.append(rows[0] + centre)
            scatters.append((shifted - centre).T * weight @ (shifted - centre))
        if form == "pooled":
            covariances = np.array([sum(scatters) / max(1, sizes.sum() - len(sizes))] * len(sizes))
        else:
            covariances = np.array(scatters) / np.maximum(1, sizes - 1)[:, None, None]
        if form == "diagonal":
            covariances = covariances * np.eye(x.shape[1])
        return cls(form, sizes, np.array(means), covariances)

    def over(self, features: list[int]) -> "Gaussians":
        """The marginal distributions of some features."""
        return Gaussians(
            self.form, self.sizes, self.means[:, features], self.covariances[:, features][:, :, features]
        )

    @property
    def bells(self) -> list[Bell]:
        return [Bell(*each) for each in zip(self.means, self.covariances, strict=True)]

    def _factor(self, index: int) -> tuple[Floats, float]:
        return whiten(self.covariances[index], None if self.form == "pooled" else index)

    def log_likelihood(self, x: Floats) -> Floats:
        """One row for each row of x, and one column for each class."""
        columns = []
        for index, mean in enumerate(self.means):
            white, log_det = self._factor(index)
            columns.append((((x - mean) @ white) ** 2).sum(axis=1) + log_det)
        return np.asarray(-0.5 * (np.column_stack(columns) + x.shape[1] * math.log(2 * math.pi)))

    def left_out(self, x: Floats, classes: Ints) -> Floats:
        """Each row's log likelihoods from a fit without that row, by rank-one updates.

        A row holds NaN if leaving it out makes a covariance singular or empties its class.
        """
        logs = self.log_likelihood(x)
        features = x.shape[1]
        for index, size in enumerate(self.sizes):
            own = np.flatnonzero(classes == index)
            df = self.sizes.sum() - len(self.sizes) if self.form == "pooled" else size - 1
            if size < 2 or df < 2:
                logs[own] = np.nan
                continue
            white, log_det = self._factor(index)
            if self.form == "diagonal":
                white = np.diag(1 / np.sqrt(self.covariances[index].diagonal()))
            grow, offset = size / (size - 1), (x[own] - self.means[index]) @ white
            # The diagonal form is a product of one-feature fits, so nothing is summed before the update.
            squares = offset**2 if self.form == "diagonal" else (offset**2).sum(axis=1, keepdims=True)
            kept = 1 - grow * squares / df
            kept[kept < 1e-10] = np.nan
            base = log_det + np.log(kept).sum(axis=1) + features * math.log(2 * math.pi * df / (df - 1))
            if self.form == "pooled":
                for other, mean in enumerate(self.means):
                    away = (x[own] - mean) @ white
                    distance = (away**2).sum(axis=1) + grow * (away * offset).sum(axis=1) ** 2 / (
                        df * kept[:, 0]
                    )
                    logs[own, other] = -0.5 * (base + distance * (df - 1) / df)
            logs[own, index] = -0.5 * (base + (grow**2 * squares / kept).sum(axis=1) * (df - 1) / df)
        return logs
