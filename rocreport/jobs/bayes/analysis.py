"""What the Bayes job works out, for its words and its figures to read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rocreport.charts.theory.scene import Scene
from rocreport.jobs.shared import decisions
from rocreport.sources.models.model import Model
from rocreport.stats.arrays import Floats
from rocreport.theory import regions
from rocreport.theory.bell import Bell
from rocreport.theory.bounds import error_bounds
from rocreport.theory.log_ratio import LogRatio
from rocreport.theory.pieces import Pieces

# The share of itself within which an integrated error should be known.
PRECISION = 1e-3


@dataclass(frozen=True)
class Analysis:
    """`loss` is None if every error costs 1 and nothing is rejected.

    `outcomes` is the joint probability of each class and decision, with rejection last, and `doubt` how far
    the error from it may be off. Three or more multivariate classes have no `scene`.
    """

    model: Model
    loss: Floats | None
    at: list[Any]
    seed: int
    scene: Scene | None
    pieces: Pieces | None
    outcomes: Floats
    doubt: float = 0.0

    @property
    def costs(self) -> Floats:
        return 1 - np.eye(len(self.outcomes)) if self.loss is None else self.loss

    @property
    def rejects(self) -> bool:
        return len(self.costs.T) > len(self.costs)

    @property
    def weighs_errors(self) -> bool:
        """Whether the errors differ in cost, or cost other than 1."""
        return not np.array_equal(self.costs[:, : len(self.costs)], 1 - np.eye(len(self.costs)))

    @cached_property
    def values(self) -> dict[str, Any]:
        missed = regions.missed(self.outcomes)
        values = decisions.region_values(self.scene) if self.scene else {"boundaries": None, "regions": None}
        values |= {
            "error": float(missed.sum()),
            "missed": dict(zip(self.model.names, missed.tolist(), strict=True)),
            "risk": float((self.outcomes[:, : self.costs.shape[1]] * self.costs).sum()),
            "rejected": float(self.outcomes[:, -1].sum()),
            "points": self._points(),
        }
        if len(self.model.names) == 2 and self.pieces:
            prior, risk = self.pieces.minimax(self.costs)
            priors = dict(zip(self.model.names, (prior, round(1 - prior, 4)), strict=True))
            values["minimax"] = {"priors": priors, "risk": risk}
            values["bhattacharyya_bound"], values["chernoff_bound"] = self._bounds(self.pieces)
        return values

    def _bounds(self, pieces: Pieces) -> tuple[float, float]:
        normals = [each.normal for each in self.model.densities if each.normal]
        bells = [Bell(np.array([each.mean]), np.array([[each.sd**2]])) for each in normals]
        bells = self.model.space.bells if self.model.space else bells
        cumulant = LogRatio.of(*bells).cumulant if len(bells) == 2 else pieces.cumulant
        return error_bounds(cumulant, self.model.priors)

    def _points(self) -> list[dict[str, Any]]:
        names = self.model.names
        logs = decisions.log_likelihoods(self.model, self.at) + np.log(self.model.priors)[:, None]
        with np.errstate(over="ignore"):
            quantities = {"joint": np.exp(logs), "posterior": regions.posteriors(logs)}
        if self.loss is not None:
            quantities["risk"] = self.loss[:, : len(names)].T @ quantities["posterior"]
        best = regions.decisions(logs, self.loss).tolist()
        return [
            {
                "x": x,
                **{
                    name: dict(zip(names, each[:, at].tolist(), strict=True))
                    for name, each in quantities.items()
                },
                "decision": decisions.decided(names, best[at]) if logs[:, at].max() > -np.inf else None,
            }
            for at, x in enumerate(self.at)
        ]


def analyse(model: Model, loss: Floats | None, at: list[Any], seed: int) -> Analysis:
    if model.space and len(model.names) > 2:
        return Analysis(model, loss, at, seed, None, *_integrated(model.space.bells, model.priors, loss))
    scene = _scene(model, loss, at)
    needs_pieces = len(model.names) == 2 or len(scene.decisions) > len(scene.names)
    pieces = Pieces.of_line(scene.densities) if needs_pieces else None
    return Analysis(model, loss, at, seed, scene, pieces, scene.outcomes)


def _integrated(bells: list[Bell], priors: list[float], loss: Floats | None) -> tuple[Pieces, Floats, float]:
    """Repeats the integral until it is precise, or has had its time. The doubt is three standard errors."""
    costs, tables = 1 - np.eye(len(bells)) if loss is None else loss, []
    for scramble in range(16 if len(bells) <= 12 else 4):
        pieces = Pieces.of_space(bells, scramble)
        tables.append(pieces.outcomes(priors, costs))
        errors = np.array([regions.missed(each).sum() for each in tables])
        doubt = 3 * float(errors.std(ddof=1)) / len(errors) ** 0.5 if len(errors) >= 4 else np.inf
        if doubt <= PRECISION * errors.mean():
            break
    return pieces, np.mean(tables, axis=0), doubt


def _scene(model: Model, loss: Floats | None, at: list[Any]) -> Scene:
    """Two multivariate classes lie along their log likelihood ratio."""
    densities = model.densities
    if model.space:
        top, bottom = model.leading
        densities = model.along_score([top, bottom])[:: bottom - top]
        logs = decisions.log_likelihoods(model, at)
        at = (logs[top] - logs[bottom]).tolist()
    found = regions.solve(densities, model.priors, loss)
    return Scene(model.score.title, model.names, densities, model.priors, found, at, loss=loss)
