"""A model cut into many small pieces, in each of which one decision is made.

This answers what would otherwise need the regions solved over and over: how the errors vary with the cost
of rejecting or with the prior. For three or more multivariate classes it gives the errors themselves.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import logsumexp, ndtri

from rocreport.stats.arrays import Floats
from rocreport.stats.solvers import bisect
from rocreport.theory.bell import Bell, log_densities
from rocreport.theory.distributions import Density, landmarks

_ON_A_LINE = 40_000
# Evaluations of a density for one integral in space.
_IN_SPACE = 1_000_000


@dataclass(frozen=True)
class Pieces:
    """`masses[class, piece]`, where each class's masses sum to 1."""

    masses: Floats

    @classmethod
    def of_line(cls, densities: Sequence[Density]) -> "Pieces":
        edges = landmarks(densities)
        if not densities[0].discrete:
            places = np.linspace(0, len(edges) - 1, _ON_A_LINE // math.isqrt(len(densities)))
            ends = [end for density in densities for end in density.ends]
            edges = np.unique(np.r_[np.interp(places, np.arange(len(edges)), edges), ends])
        return cls(np.array([density.masses(np.r_[-np.inf, edges, np.inf]) for density in densities]))

    @classmethod
    def of_space(cls, bells: list[Bell], scramble: int) -> "Pieces":
        """Importance sampling, at Sobol' points in each class and in its overlap with the nearest other."""
        from scipy.stats.qmc import Sobol  # Slow to import, and few models need it.

        homes = [*bells, *_overlaps(bells)]
        power = max(7, int(math.log2(_IN_SPACE / len(homes) ** 2)))
        sequence = Sobol(len(bells[0].mean), seed=scramble)
        standard = ndtri(sequence.random_base2(power).clip(1e-10, 1 - 1e-10))
        logs = log_densities(homes, np.concatenate([home.place(standard) for home in homes]))
        masses = np.exp(logs[: len(bells)] - logsumexp(logs, axis=0))
        return cls(masses / masses.sum(axis=1, keepdims=True))

    def _joint(self, priors: Sequence[float]) -> Floats:
        return np.asarray(self.masses * np.array(priors)[:, None])

    def outcomes(self, priors: Sequence[float], loss: Floats) -> Floats:
        """The joint probability of each class (rows) and decision (columns, with rejection last)."""
        joint = self._joint(priors)
        decided = (loss.T @ joint).argmin(axis=0)
        return np.array([np.bincount(decided, row, len(joint) + 1) for row in joint])

    def error_reject(self, priors: Sequence[float], loss: Floats) -> tuple[Floats, Floats]:
        """The share rejected and the error that is left, as the riskiest pieces are rejected first."""
        joint = self._joint(priors)
        joint = joint[:, joint.sum(axis=0) > 0]
        risks, sizes = loss[:, : len(joint)].T @ joint, joint.sum(axis=0)
        wrong = sizes - joint[risks.argmin(axis=0), np.arange(len(sizes))]
        order = np.argsort(-risks.min(axis=0) / sizes, kind="stable")
        return np.r_[0, sizes[order].cumsum()], np.r_[wrong[order][::-1].cumsum()[::-1], 0]

    def risk_by_prior(self, loss: Floats, priors: Floats) -> Floats:
        """For two classes: the Bayes risk at each prior of the first."""
        first, second = (np.outer(loss[k], self.masses[k]) for k in (0, 1))
        return np.array([(prior * first + (1 - prior) * second).min(axis=0).sum() for prior in priors])

    def minimax(self, loss: Floats) -> tuple[float, float]:
        """For two classes: the prior of the first at which the Bayes risk is greatest, and that risk."""

        def rises(prior: float, slack: float) -> bool:
            """The risk is concave in the prior. Its slope is the gap between the two classes' own risks."""
            decided = (loss.T @ self._joint([prior, 1 - prior])).argmin(axis=0)
            risks = (loss[:, decided] * self.masses).sum(axis=1)
            return bool(risks[0] - risks[1] > slack * risks.sum())

        # A flat top gives its middle.
        prior = sum(bisect(partial(rises, slack=slack), 0.0, 1.0, 30) for slack in (1e-12, -1e-12)) / 2
        return round(prior, 4), float(self.risk_by_prior(loss, np.array([prior]))[0])

    def cumulant(self, s: float) -> float:
        """For two classes: the log of the integral of p(x | first)^s p(x | second)^(1 - s)."""
        logs = np.log(self.masses[:, self.masses.all(axis=0)])
        return float(logsumexp(s * logs[0] + (1 - s) * logs[1])) if logs.size else -math.inf


def _overlaps(bells: list[Bell]) -> list[Bell]:
    """For each class, a normal that covers its overlap with the class that is most like it."""
    likeness = np.full((len(bells), len(bells)), -np.inf)
    for a, b in combinations(range(len(bells)), 2):
        joined = Bell(bells[a].mean, bells[a].covariance + bells[b].covariance)
        likeness[a, b] = likeness[b, a] = joined.log(bells[b].mean[None])[0]
    pairs = sorted({(min(pair), max(pair)) for pair in enumerate(likeness.argmax(axis=1).tolist())})
    return [bells[a].between(bells[b]) for a, b in pairs]
