"""The likelihood-ratio test."""

import math
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from altair import LayerChart
from pydantic import Field, model_validator

from rocreport.base import limits
from rocreport.base.numbers import exact, number
from rocreport.base.options import Number, one_or_more
from rocreport.charts.palette import INK, Style
from rocreport.charts.plot import Axis, rows
from rocreport.charts.scene import Scene
from rocreport.document.result import Formatted
from rocreport.job import Context, Figure, Job, Palette, Result, Table
from rocreport.kit import decisions
from rocreport.sources.cutoff import Costs
from rocreport.stats.arrays import Floats
from rocreport.stats.models import regions


class LikelihoodRatio(Job):
    """The likelihood ratio against its threshold tau, and the decision regions that follow."""

    heading: ClassVar[str] = "The likelihood-ratio test"

    at: Annotated[list[Number], Field(max_length=limits.POINTS), one_or_more(Number)] = Field(
        default_factory=list
    )
    """Points at which to work out the decision."""
    costs: Costs | None = None
    """The costs of the two errors, which with the priors give tau. Equal by default."""
    tau: Annotated[float, Field(ge=1e-100, le=1e100)] | None = None
    """The threshold itself, in place of `costs`."""

    @model_validator(mode="after")
    def _one_way_to_tau(self) -> Self:
        if self.costs and self.tau:
            raise ValueError(
                "This job has both `costs` and `tau`, but costs only serve to give tau. Keep one."
            )
        return self

    def compute(self, context: Context) -> Result:
        model = context.model()
        binary, costs = model.binary(), self.costs or Costs()
        pair = binary.curve
        tau = self.tau or costs.false_positive * (1 - pair.prevalence) / (
            costs.false_negative * pair.prevalence
        )
        found = regions.solve([pair.positive, pair.negative], [1, tau])
        scene = Scene.of_sides(binary, found, self.at, weighted=False)
        names = scene.names
        points = [
            {
                "x": x,
                "log_ratio": value,
                "decision": None if math.isnan(value) else names[value < math.log(tau)],
            }
            for x, value in zip(self.at, _log_ratio(scene, np.array(self.at)).tolist(), strict=True)
        ]
        origin = "as given"
        if self.tau is None:
            origin = (
                f"from the priors and costs of {exact(costs.false_positive)} for a false positive and "
                f"{exact(costs.false_negative)} for a false negative"
            )
        return Result(
            {"tau": tau, **decisions.region_values(scene), "points": points},
            [decisions.region_table(scene), *([_points_table(points, tau)] if points else [])],
            [],
            [f"At τ = {number(tau)}, the likelihood-ratio test says to {decisions.rule_in_words(scene)}."],
            f"A value was called {names[0]} where the ratio "
            "of its density "
            f"under {names[0]} to that under "
            f"{names[1]} was at least τ = {number(tau)}, {origin}; boundaries were solved in log space "
            "(Neyman and Pearson, 1933).",
            scene,
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        scene, tau = result.details, result.values["tau"]
        told = f"The two densities, coloured by decision: {decisions.rule_in_words(scene)}."
        plot = scene.plot("Densities, coloured by decision", told, Axis("Density"), palette, height=170)
        plot.add(
            "area",
            plot.data("won", scene.won()),
            {"x": "x", "y": "y", "color": "k", "detail": "piece"},
            opacity=0.22,
        )
        scene.draw_densities(plot)
        caption = (
            f"Wherever the ratio is on or above the line at τ, decide {scene.names[0]}. "
            "Each crossing is a boundary, "
            f"and the densities below take the colour of the decision.{decisions.off_the_chart(scene)}"
        )
        explorer = decisions.explorer(scene, tau=tau, tau_is_fixed=self.tau is not None)
        charts = {"ratio": _ratio_chart(scene, tau, palette), "densities": plot.chart()}
        return [Figure("The likelihood ratio against τ", caption, charts, explorer)]


def _log_ratio(scene: Scene, x: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return scene.densities[0].log(x) - scene.densities[1].log(x)


def _points_table(points: list[dict[str, Any]], tau: float) -> Table:
    cells = [
        [Formatted(each["x"], exact(each["x"])), each["log_ratio"], math.log(tau), each["decision"]]
        for each in points
    ]
    return Table("points", "The decision, worked out", ["At", "ln ratio", "ln τ", "Decision"], cells)


def _ratio_chart(scene: Scene, tau: float, palette: Palette) -> LayerChart:
    low, high = decisions.tau_range(tau)
    ticks = {"values": np.geomspace(low, high, 2 * decisions.DECADES + 1).tolist(), "format": "~g"}
    y = Axis("Ratio (log scale)", (low, high), log=True, extra=ticks)
    told = (
        f"The likelihood ratio crosses τ = {number(tau)} at {len(scene.boundaries)} places: "
        f"{decisions.rule_in_words(scene)}."
    )
    plot = scene.plot(f"Likelihood ratio, {scene.names[0]} to {scene.names[1]}", told, y, palette, height=190)
    k, x = plot.series(Style(INK)), scene.grid[0]
    logs = _log_ratio(scene, x)
    ratio = np.exp(logs.clip(math.log(low) - 20, math.log(high) + 20))
    plot.lines(plot.data("ratio", [{"k": k, **row} for row in rows(x=x, y=ratio)]), dashes=False, clip=True)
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
    shown = np.flatnonzero((ratio > low) & (ratio < high))[::3]
    tips = rows(
        k=k,
        x=x[shown],
        y=ratio[shown],
        t0=[number(each) for each in x[shown]],
        t1=[number(each) for each in ratio[shown]],
    )
    plot.hover(plot.data("ratio_tips", tips), ["At", "Ratio"])
    return plot.chart()
