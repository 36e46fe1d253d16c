"""The Bayes rule of a model: its regions, its errors, and the methods that gave them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.names import listing
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, number
from rocreport.jobs.bayes.wording import Problem
from rocreport.jobs.shared.models import sliders
from rocreport.jobs.shared.models.plane import Plane
from rocreport.jobs.shared.models.points import log_likelihoods
from rocreport.jobs.shared.models.scene import Scene
from rocreport.results.result import Result
from rocreport.results.theory import REJECT
from rocreport.results.tidy import Tidy, estimates_frame, exact_records, frame, stacked
from rocreport.sources.models.model import Model
from rocreport.stats.arrays import Floats
from rocreport.theory import regions
from rocreport.theory.bell import Bell
from rocreport.theory.bounds import error_bounds
from rocreport.theory.log_ratio import LogRatio
from rocreport.theory.pieces import Pieces

# The relative precision that is wanted of an integrated error rate.
_PRECISION = 1e-3


@dataclass(frozen=True)
class BayesAnalysis:
    """`loss` is None if every error costs 1 and nothing is rejected.

    `outcomes` is the joint probability of each class and decision, with rejection last, and `doubt` how far
    the error from it may be off. Three or more multivariate classes have no `scene`.
    """

    model: Model
    loss: Floats | None
    at: list[Any]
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

    def result(self, seed: int) -> Result:
        model, scene, missed = self.model, self.scene, regions.missed(self.outcomes)
        totals = {"error": missed.sum(), "risk": self._risks.sum(), "rejected": self.outcomes[:, -1].sum()}
        points, decisions = self._points()
        values: dict[str, Any] = scene.values if scene else {"boundaries": None, "regions": None}
        values |= {"missed": dict(zip(model.names, missed.tolist(), strict=True)), "points": points}
        frames, minimax = {"outcomes": self._outcomes(), "decisions": decisions}, {}
        if self.pieces and len(model.names) == 2:
            prior, risk = self.pieces.minimax(self.costs)
            priors = dict(zip(model.names, (prior, round(1 - prior, 4)), strict=True))
            values["minimax"] = {"priors": priors, "risk": risk}
            totals["bhattacharyya_bound"], totals["chernoff_bound"] = self._bounds(self.pieces)
            minimax = {"minimax_prior": priors[model.names[model.leading[0]]], "minimax_risk": risk}
            frames["by_prior"] = self._by_prior(self.pieces, minimax["minimax_prior"])
        if self.pieces and self.rejects:
            rejected = np.union1d(np.linspace(0, 1, 101), np.geomspace(1e-4, 0.1, 30))
            left = np.interp(rejected, *self.pieces.error_reject(model.priors, self.costs))
            frames["error_reject"] = frame(rejected=rejected, error=left)
        frames |= scene.frames("posterior", *(() if self.loss is None else ("risk",))) if scene else {}
        frames |= self._plane.frames(seed) if self._plane else {}
        tidy = Tidy(estimates_frame(exact_records(totals | minimax)), frames, on_rows=False)
        return Result(
            totals | values,
            notes=self._notes(totals["error"]),
            methods=list(self._methods()),
            sources=[model.provenance(two_sides=False)],
            details=self._problem(),
            tidy=tidy,
        )

    def _problem(self) -> Problem:
        model, scene, plane = self.model, self.scene, self._plane
        dimensions = len(model.space.features) if model.space else None
        explorer = sliders.of_plane(plane, self.outcomes) if plane and dimensions == 2 else None
        return Problem(
            model.names,
            [model.names[at] for at in model.leading],
            model.priors[model.leading[0]],
            has_losses=self.loss is not None,
            reject_cost=float(self.costs[0, -1]) if self.rejects else None,
            dimensions=dimensions,
            line=scene.line(sliders.of_priors(scene, adjustable=model.space is None)) if scene else None,
            plane=plane.view(explorer) if plane else None,
        )

    @property
    def _risks(self) -> Floats:
        """Each true class's part of the expected loss."""
        return np.asarray((self.outcomes[:, : self.costs.shape[1]] * self.costs).sum(axis=1))

    @cached_property
    def _plane(self) -> Plane | None:
        """The model over its first two dimensions, unless it has more and a line can show the classes."""
        model = self.model
        if not model.space or (self.scene and len(model.space.features) != 2):
            return None
        plane = Plane.of(model.space, range(len(model.names)), model.names, model.priors, self.loss)
        return replace(plane, at=self.at) if len(plane.titles) == 2 else plane.over([0, 1])

    def _outcomes(self) -> pl.DataFrame:
        names, decisions = self.model.names, [*self.model.names, REJECT][: self.costs.shape[1]]
        true = [name for name in names for _ in decisions]
        probabilities = self.outcomes[:, : len(decisions)].ravel()
        return frame(true_class=true, decision=decisions * len(names), probability=probabilities)

    def _by_prior(self, pieces: Pieces, worst: float) -> pl.DataFrame:
        """At each prior of the leading class: the least risk, and that of the model's own rule."""
        lead = self.model.leading[0]
        priors = np.union1d(np.sin(np.linspace(0, np.pi / 2, 61)) ** 2, [worst, self.model.priors[lead]])
        fixed_rule = np.interp(priors, [0, 1], (self._risks / self.model.priors)[[1 - lead, lead]])
        least = pieces.risk_by_prior(self.costs, 1 - priors if lead else priors)
        return frame(prior=priors, risk=least, fixed_rule_risk=fixed_rule)

    def _notes(self, error: float) -> list[Note]:
        if self.doubt <= _PRECISION * error:
            return []
        problem = "With this many classes and dimensions, the integral of the error is rough"
        return [Note("solver-unsure", f"{problem}. It may be off by about {number(self.doubt, 1)}.")]

    def _methods(self) -> Iterator[str]:
        model, costs = self.model, self.costs
        if model.space and self.scene:
            yield model.ratio_sentence(*(model.names[at] for at in model.leading))
        if np.array_equal(costs[:, : len(costs)], 1 - np.eye(len(costs))):
            yield "The decision was the class with the largest prior-weighted density."
        else:
            pairs = zip(product(model.names, repeat=2), costs[:, : len(costs)].flat, strict=True)
            given = (f"calling {true} {to} costs {exact(cost)}" for (true, to), cost in pairs if cost)
            yield f"The decision was that of least expected loss, where {listing(given, most=12)}."
        if self.rejects:
            yield f"Rejection won where every class risked more than {exact(costs[0, -1])} (Chow, 1970)."
        how = "Errors were integrated over Sobol' points in each class and in their overlaps"
        if self.scene:
            how = "Boundaries were solved in log space, and errors taken from the distribution functions"
        yield f"{how} (Duda, Hart and Stork, 2001)."
        if len(model.names) == 2:
            yield "The bounds on the least error are those of Bhattacharyya (1943) and Chernoff (1952)."

    def _bounds(self, pieces: Pieces) -> tuple[float, float]:
        normals = [density.normal for density in self.model.densities if density.normal]
        bells = [Bell(np.array([normal.mean]), np.array([[normal.sd**2]])) for normal in normals]
        bells = self.model.space.bells if self.model.space else bells
        cumulant = LogRatio.of(*bells).cumulant if len(bells) == 2 else pieces.cumulant
        return error_bounds(cumulant, self.model.priors)

    def _points(self) -> tuple[list[dict[str, Any]], pl.DataFrame]:
        """The spec's points as results, and as a frame. Where no class is possible, there is no decision."""
        names, points, rows = self.model.names, [], []
        logs = log_likelihoods(self.model, self.at) + np.log(self.model.priors)[:, None]
        with np.errstate(over="ignore"):
            quantities = {"joint": np.exp(logs), "posterior": regions.posteriors(logs)}
        if self.loss is not None:
            quantities["risk"] = self.loss[:, : len(names)].T @ quantities["posterior"]
        for at, (x, best) in enumerate(zip(self.at, regions.decisions(logs, self.loss), strict=True)):
            decision = [*names, REJECT][best] if logs[:, at].max() > -np.inf else None
            at_point = {name: values[:, at].tolist() for name, values in quantities.items()}
            by_class = {name: dict(zip(names, values, strict=True)) for name, values in at_point.items()}
            points.append({"x": x, **by_class, "decision": None if decision == REJECT else decision})
            rows.append(frame(**{"x": [x] * len(names), "class": names}, **at_point, decision=decision))
        return points, stacked(rows)


def analyse(model: Model, loss: Floats | None, at: list[Any]) -> BayesAnalysis:
    if model.space and len(model.names) > 2:
        return BayesAnalysis(model, loss, at, None, *_integrated(model.space.bells, model.priors, loss))
    scene = _scene(model, loss, at)
    needs_pieces = len(model.names) == 2 or scene.rejects
    pieces = Pieces.of_line(scene.densities) if needs_pieces else None
    return BayesAnalysis(model, loss, at, scene, pieces, scene.outcomes)


def _integrated(bells: list[Bell], priors: list[float], loss: Floats | None) -> tuple[Pieces, Floats, float]:
    """Repeats the integral until it is precise, up to a limit. The doubt is three standard errors."""
    costs, tables = 1 - np.eye(len(bells)) if loss is None else loss, []
    for scramble in range(16 if len(bells) <= 12 else 4):
        pieces = Pieces.of_space(bells, scramble)
        tables.append(pieces.outcomes(priors, costs))
        errors = np.array([regions.missed(table).sum() for table in tables])
        doubt = 3 * float(errors.std(ddof=1)) / len(errors) ** 0.5 if len(errors) >= 4 else np.inf
        if doubt <= _PRECISION * errors.mean():
            break
    return pieces, np.mean(tables, axis=0), doubt


def _scene(model: Model, loss: Floats | None, at: list[Any]) -> Scene:
    """The classes along a line. For two multivariate classes, that is their log likelihood ratio."""
    densities = model.densities
    if model.space:
        top, bottom = model.leading
        densities = model.along_score([top, bottom])[:: bottom - top]
        logs = log_likelihoods(model, at)
        at = (logs[top] - logs[bottom]).tolist()
    stretches = regions.solve(densities, model.priors, loss)
    return Scene(model.score.title, model.names, densities, model.priors, stretches, at, loss=loss)
