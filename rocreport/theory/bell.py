"""A multivariate normal distribution."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Floats


class Singular(Exception):
    """A covariance has no inverse. `index` is its class, or None for the pooled one."""

    def __init__(self, index: int | None = None) -> None:
        self.index = index


def whiten(covariance: Floats, index: int | None = None) -> tuple[Floats, float]:
    """A matrix that makes the covariance the identity, and the log of its determinant."""
    variances = covariance.diagonal()
    if not (np.isfinite(variances).all() and (variances > 0).all()):
        raise Singular(index)
    sd = np.sqrt(variances)
    sizes, axes = np.linalg.eigh(covariance / np.outer(sd, sd))  # Standardised, so units don't matter.
    if sizes[0] < 1e-11:
        raise Singular(index)
    return axes / np.sqrt(sizes) / sd[:, None], float(np.log(sizes).sum() + 2 * np.log(sd).sum())


@dataclass(frozen=True, eq=False)
class Bell:
    """Points are the rows of an array. `index` is the class to blame if the covariance is singular."""

    mean: Floats
    covariance: Floats
    index: int | None = None

    @cached_property
    def whitening(self) -> tuple[Floats, float]:
        return whiten(self.covariance, self.index)

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    def log(self, points: Floats) -> Floats:
        """The log of the density at each point."""
        white, log_det = self.whitening
        z = (points - self.mean) @ white
        squares = np.einsum("ij,ij->i", z, z)
        return np.asarray(-0.5 * (squares + log_det + len(self.mean) * math.log(2 * math.pi)))

    def place(self, standard: Floats) -> Floats:
        """Maps points of the standard normal to the matching points of this distribution."""
        return np.asarray(self.mean + standard @ np.linalg.cholesky(self.covariance).T)

    def draw(self, size: int, random: np.random.Generator) -> Floats:
        return self.place(random.normal(size=(size, len(self.mean))))

    def between(self, other: "Bell") -> "Bell":
        """The normal that is proportional to the geometric mean of two. It lies where they overlap."""
        pull = np.linalg.solve(self.covariance + other.covariance, self.covariance).T
        covariance = 2 * pull @ other.covariance
        return Bell(self.mean + pull @ (other.mean - self.mean), (covariance + covariance.T) / 2)


def log_densities(bells: list[Bell], points: Floats) -> Floats:
    """The log densities, with a row for each bell and a column for each point."""
    return np.array([bell.log(points) for bell in bells])
