"""The likelihood-ratio test."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from rocreport.base.names import in_prose, listing
from rocreport.base.numbers import exact, fixed, number, percent
from rocreport.base.options import Probability
from rocreport.charts.palette import INK
from rocreport.charts.plot import Axis, rows
from rocreport.charts.theme import HOVER, Spec
from rocreport.charts.theory import scene_layers as layers
from rocreport.charts.theory.scene import Scene
from rocreport.job import Context, Figure, Headline, Job, Note, Palette, Result, Sentence, Table
from rocreport.jobs.shared import decisions, sliders
from rocreport.results.result import Formatted
from rocreport.sources.models.model import Model
from rocreport.sources.options.cutoff import Costs
from rocreport.theory import regions
from rocreport.theory.pair import Pair
from rocreport.theory.ranked import Ranked, neyman_pearson


@dataclass(frozen=True)
class _Drawing:
    model: Model
    scene: Scene
    points: list[Any]
    seed: int


class LikelihoodRatio(Job):
    """The likelihood ratio against its threshold tau, and the decision regions that follow."""

    heading: ClassVar[str] = "The likelihood-ratio test"

    at: decisions.Points = Field(default_factory=list)
    """Points at which to work out the decision: numbers or, for multivariate classes, lists of numbers."""
    costs: Costs | None = None
    """The costs of the two errors, which with the priors give tau. Equal by default."""
    tau: Annotated[float, Field(ge=1e-100, le=1e100)] | None = None
    """The threshold itself, in place of `costs`."""
    false_positive_rate: Probability | None = None
    """In place of both: solves for the tau that finds the most positives at this rate (Neyman-Pearson)."""

    @model_validator(mode="after")
    def _one_way_to_tau(self) -> Self:
        given = [f"`{name}`" for name in ("costs", "tau", "false_positive_rate") if getattr(self, name)]
        if given[1:]:
            raise ValueError(f"This job has {listing(given)}, but each only serves to give tau. Keep one.")
        return self

    def compute(self, context: Context) -> Result:
        model = context.model()
        binary, at = model.binary(), decisions.checked_points(model, self.at)
        tau, origin = self._tau(binary.curve)
        logs = _log_ratios(model, binary.curve, at)
        found = regions.solve(binary.curve.sides, [1, tau])
        scene = Scene.of_sides(binary, found, logs if model.space else at, weighted=False)
        points = [
            {
                "x": x,
                "log_ratio": log,
                "decision": None if math.isnan(log) else scene.names[log < math.log(tau)],
            }
            for x, log in zip(at, logs, strict=True)
        ]
        se, sp = (scene.outcomes.diagonal() / scene.priors).clip(0, 1).tolist()
        values = {"tau": tau, **decisions.region_values(scene), "sensitivity": se, "specificity": sp}
        positive, negative = scene.names
        methods = [
            f"A case was called {positive} where its likelihood under {positive} was at least "
            f"τ = {number(tau)} times that under {negative} (Neyman and Pearson, 1933).",
            f"τ {origin}, and the boundaries were solved in log space.",
        ]
        return Result(
            values | {"points": points},
            [decisions.region_table(scene), *([_points_table(points, tau)] if points else [])],
            self._notes(binary.curve, se, 1 - sp),
            _findings(scene, tau, se, sp),
            methods,
            _Drawing(model, scene, at, context.seed),
            [
                Headline("Threshold τ", Formatted(tau, number(tau))),
                Headline("Sensitivity", decisions.probability(se)),
                Headline("Specificity", decisions.probability(sp)),
            ],
        )

    def _tau(self, pair: Pair) -> tuple[float, str]:
        """The threshold, and where it came from."""
        if self.tau:
            return self.tau, "was given"
        if rate := self.false_positive_rate:
            return neyman_pearson(
                pair, rate
            ), f"was solved for a false-positive rate of at most {exact(rate)}"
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
        problem = (
            f"No τ gives a false-positive rate of exactly {exact(rate)}; this one gives {number(reached)}"
        )
        rest = (
            f"A test that decides some cases at random would use it all, for a sensitivity of {fixed(best)}."
        )
        return [Note("rate-not-reached", f"{problem}. {rest}")]

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        drawing: _Drawing = result.details
        model, scene, tau = drawing.model, drawing.scene, result.values["tau"]
        told = f"The two classes, shaded where they are called rightly: {decisions.rule_in_words(scene)}."
        plot = layers.start(scene, "The two classes", told, Axis(scene.height_title), palette, 170)
        layers.draw_densities(plot, scene, palette)
        caption = [
            f"Wherever the ratio is on or above the line at τ, decide {in_prose(scene.names[0])}.",
            "Each crossing is a boundary. Below, the shaded parts are the sensitivity and the specificity.",
            *decisions.left_out(scene),
        ]
        is_fixed = bool(self.tau or self.false_positive_rate)
        explorer = sliders.of_tau(scene, tau, adjustable=model.space is None, is_fixed=is_fixed)
        charts = {"ratio": _ratio_chart(scene, tau, palette), "densities": plot.chart()}
        figure = Figure("The likelihood ratio against τ", " ".join(caption), charts, explorer)
        return [*_plane(drawing, tau, palette), figure]


def _log_ratios(model: Model, pair: Pair, at: list[Any]) -> list[float]:
    if model.space:
        top, bottom = decisions.log_likelihoods(model, at)[list(map(model.names.index, model.members()))]
    else:
        top, bottom = (each.log(np.array(at, float)) for each in pair.sides)
    with np.errstate(invalid="ignore"):
        return list((top - bottom).tolist())


def _findings(scene: Scene, tau: float, se: float, sp: float) -> list[Sentence]:
    rates = f"Its sensitivity is {percent(se)}, at a false-positive rate of {percent(1 - sp)}."
    rule = f"At τ = {number(tau)}, the likelihood-ratio test says to {decisions.rule_in_words(scene)}."
    return [Sentence(each) for each in (rule, rates, *decisions.far_boundaries(scene))]


def _points_table(points: list[dict[str, Any]], tau: float) -> Table:
    cells = [
        [decisions.point_cell(each["x"]), each["log_ratio"], math.log(tau), each["decision"]]
        for each in points
    ]
    return Table("points", "The decision, worked out", ["At", "ln ratio", "ln τ", "Decision"], cells)


def _plane(drawing: _Drawing, tau: float, palette: Palette) -> list[Figure]:
    model, scene = drawing.model, drawing.scene
    if not model.space or len(model.space.features) != 2:
        return []
    plane = decisions.plane_of(
        model.space, list(map(model.names.index, scene.names)), scene.names, scene.priors
    )
    # These losses, under the priors, put the boundary where the ratio is tau.
    loss = np.array([[0, scene.priors[1]], [tau * scene.priors[0], 0]])
    chart = replace(plane, loss=loss, at=drawing.points).chart("Decision regions", palette, drawing.seed)
    caption = (
        f"On the bold line, the likelihood ratio is τ = {number(tau)}. "
        "Ellipses hold 50% and 90% of each class. The points are drawn from the classes at random."
    )
    return [Figure("The test in the plane", caption, {"regions": chart})]


def _ratio_chart(scene: Scene, tau: float, palette: Palette) -> Spec:
    low, high = sliders.tau_range(tau)
    ticks = {"values": np.geomspace(low, high, 2 * sliders.DECADES + 1).tolist(), "format": "~g"}
    told = (
        f"The likelihood ratio against τ = {number(tau)}. The test says to {decisions.rule_in_words(scene)}."
    )
    title = f"Likelihood ratio, {scene.names[0]} to {scene.names[1]}"
    plot = layers.start(
        scene, title, told, Axis("Ratio (log scale)", (low, high), log=True, extra=ticks), palette, 190
    )
    ratio = plot.data("ratio", scene.value_rows("ratio", scene.points))
    bounded = {"bounded": f"clamp(datum.y, {low / 1e9}, {high * 1e9})"}
    plot.add("line", ratio, {"x": "x", "y": "bounded"}, calculate=bounded, color=INK, clip=True, order=False)
    inside = [{"filter": f"datum.y > {low} && datum.y < {high}"}]
    if scene.has_bars:
        plot.add("circle", ratio, transform=inside, color=INK, size=26, opacity=1)
    line = plot.data("tau", rows(y=tau, text=f"τ = {number(tau)}"))
    plot.add("rule", line, {"y": "y"}, color=palette.of_class(scene.names[0]).color, strokeWidth=1.5)
    plot.add(
        "text",
        line,
        {"y": "y", "text": "text"},
        x={"expr": "width - 4"},
        align="right",
        dy=-9,
        fontWeight=700,
    )
    tips = {"t0": "format(datum.x, '.4~g')", "t1": "format(datum.y, '.4~g')"}
    plot.add(
        "circle", ratio, None, ["At", "Ratio"], tips, inside, style=HOVER, color=INK, size=150, opacity=0
    )
    return plot.chart()
