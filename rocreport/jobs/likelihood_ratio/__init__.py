"""The likelihood-ratio test."""

import math
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from rocreport.base.names import listing
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, fixed, number
from rocreport.base.options import Probability
from rocreport.jobs.likelihood_ratio import wording
from rocreport.jobs.shared.contract import Context, Job
from rocreport.jobs.shared.models import sliders
from rocreport.jobs.shared.models.plane import Plane
from rocreport.jobs.shared.models.points import Points, checked_points, log_likelihoods
from rocreport.jobs.shared.models.scene import Scene
from rocreport.results.result import Result
from rocreport.results.tidy import Tidy, estimates_frame, exact_records, frame
from rocreport.sources.models.model import Model
from rocreport.sources.options.cutoff import Costs
from rocreport.theory import regions
from rocreport.theory.pair import Pair
from rocreport.theory.ranked import Ranked, neyman_pearson


class LikelihoodRatio(Job):
    """The likelihood ratio against its threshold tau, and the decision regions that follow."""

    heading = "The likelihood-ratio test"
    drawn_by = "rocreport.jobs.likelihood_ratio.figures:draw"
    family_by = "rocreport.jobs.shared.families:decisions"
    describe = staticmethod(wording.describe)

    at: Points = Field(default_factory=list)
    """Points at which to work out the decision: numbers or, for multivariate classes, lists of numbers."""
    costs: Costs | None = None
    """The costs of the two errors, which with the priors give tau. Equal by default."""
    tau: Annotated[float, Field(ge=1e-100, le=1e100)] | None = None
    """The threshold itself, in place of `costs`."""
    false_positive_rate: Probability | None = None
    """Solves for the tau that finds the most positives at this rate (Neyman-Pearson)."""

    @model_validator(mode="after")
    def _one_way_to_tau(self) -> Self:
        given = [f"`{name}`" for name in ("costs", "tau", "false_positive_rate") if getattr(self, name)]
        if given[1:]:
            raise ValueError(f"This job has {listing(given)}, but each only serves to give tau. Keep one.")
        return self

    def compute(self, context: Context) -> Result:
        model = context.model()
        binary, at = model.binary(), checked_points(model, self.at)
        tau, origin = self._tau(binary.curve)
        logs = _log_ratios(model, binary.curve, at)
        stretches = regions.solve(binary.curve.sides, [1, tau])
        scene = Scene.of_sides(binary, stretches, at=logs if model.space else at, weighted=False)
        decided = [None if math.isnan(log) else scene.names[log < math.log(tau)] for log in logs]
        points = frame(x=at, log_ratio=logs, decision=decided)
        se, sp = (scene.outcomes.diagonal() / scene.priors).clip(0, 1).tolist()
        positive, negative = scene.names
        methods = [
            f"The decision was {positive} where the likelihood under {positive} was at least "
            f"τ = {number(tau)} times that under {negative} (Neyman and Pearson, 1933).",
            f"τ {origin}, and the boundaries were solved in log space.",
        ]
        is_fixed = bool(self.tau or self.false_positive_rate)
        line = scene.line(sliders.of_tau(scene, tau, adjustable=model.space is None, is_fixed=is_fixed))
        plane, values = _plane(model, scene, tau, at), {"tau": tau, "sensitivity": se, "specificity": sp}
        frames = scene.frames("ratio") | {"decisions": points} | (plane.frames(context.seed) if plane else {})
        return Result(
            values | scene.values | {"points": points.to_dicts()},
            notes=self._notes(binary.curve, se, 1 - sp),
            methods=methods,
            sources=[model.provenance(two_sides=True)],
            details=wording.Views(line, plane.view() if plane else None, sliders.tau_range(tau)),
            tidy=Tidy(estimates_frame(exact_records(values)), frames, on_rows=False),
        )

    def _tau(self, pair: Pair) -> tuple[float, str]:
        """The threshold, and where it came from."""
        if self.tau:
            return self.tau, "was given"
        if rate := self.false_positive_rate:
            origin = f"was solved for a false-positive rate of at most {exact(rate)}"
            return neyman_pearson(pair, rate), origin
        costs = self.costs or Costs()
        tau = costs.false_positive * (1 - pair.prevalence) / (costs.false_negative * pair.prevalence)
        return tau, (
            f"followed from the priors and from costs of {exact(costs.false_positive)} for a false positive "
            f"and {exact(costs.false_negative)} for a false negative"
        )

    def _notes(self, pair: Pair, se: float, reached: float) -> list[Note]:
        rate = self.false_positive_rate
        if not rate or reached > rate * (1 - 1e-5) - 1e-15:
            return []
        if (best := float(np.interp(rate, *Ranked.of(pair).trace()))) < se + 1e-6:
            return []
        problem = f"No τ gives a false-positive rate of exactly {exact(rate)}; this one gives "
        rest = f"{number(reached)}. A test that sometimes decides at random would use it all"
        return [Note("rate-not-reached", f"{problem}{rest}, for a sensitivity of {fixed(best)}.")]


def _log_ratios(model: Model, pair: Pair, at: list[Any]) -> list[float]:
    if model.space:
        top, bottom = log_likelihoods(model, at)[list(map(model.names.index, model.members()))]
    else:
        top, bottom = (side.log(np.array(at, float)) for side in pair.sides)
    with np.errstate(invalid="ignore"):
        return list((top - bottom).tolist())


def _plane(model: Model, scene: Scene, tau: float, at: list[Any]) -> Plane | None:
    if not model.space or len(model.space.features) != 2:
        return None
    # These losses, under the priors, put the boundary where the ratio is tau.
    loss = np.array([[0, scene.priors[1]], [tau * scene.priors[0], 0]])
    classes = list(map(model.names.index, scene.names))
    return replace(Plane.of(model.space, classes, scene.names, scene.priors, loss), at=at)
