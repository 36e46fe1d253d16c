"""Bayes' decision rule on class distributions."""

import math
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from rocreport.base import limits
from rocreport.base.numbers import UNDEFINED, exact, fixed, percent
from rocreport.base.options import Number, one_or_more
from rocreport.charts.plot import Axis, rate_axis
from rocreport.charts.scene import Scene
from rocreport.document.result import Formatted
from rocreport.job import Context, Figure, Job, Palette, Result, Table
from rocreport.kit import decisions
from rocreport.stats.models import regions


class Bayes(Job):
    """Prior-weighted densities, posteriors and boundaries, with the decision worked out at given points."""

    heading: ClassVar[str] = "The Bayes decision"

    at: Annotated[list[Number], Field(max_length=limits.POINTS), one_or_more(Number)] = Field(
        default_factory=list
    )
    """Points at which to work out the decision."""

    def compute(self, context: Context) -> Result:
        model = context.model()
        scene = Scene(
            model.score.title,
            model.names,
            model.densities,
            model.priors,
            regions.solve(model.densities, model.priors),
            self.at,
        )
        error = math.fsum(regions.missed(regions.outcomes(model.densities, model.priors, scene.regions)))
        points = [_work_out(scene, x) for x in self.at]
        tables = [decisions.region_table(scene), *([_points_table(points)] if points else [])]
        return Result(
            decisions.region_values(scene) | {"error": error, "points": points},
            tables,
            [],
            [
                f"The Bayes rule is to {decisions.rule_in_words(scene)}. "
                f"It is wrong {percent(error, 2)} of the time, and no rule does better."
            ],
            "Each value was assigned to the class with the largest "
            "prior-weighted density; "
            "boundaries were solved in log space and the error integrated exactly "
            "(Duda, Hart and Stork, 2001).",
            scene,
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        scene: Scene = result.details
        rule = decisions.rule_in_words(scene)
        joint = scene.plot(
            "Prior-weighted densities",
            f"Each class's density times its prior. The rule: {rule}.",
            Axis("Density × prior"),
            palette,
        )
        joint.add(
            "area",
            joint.data("won", scene.won()),
            {"x": "x", "y": "y", "color": "k", "detail": "piece"},
            opacity=0.14,
        )
        scene.draw_densities(joint)
        told = f"The probability of each class given the value. The highest one wins: {rule}."
        posterior = scene.plot(
            "Posterior probabilities", told, rate_axis("P(class | value)"), palette, height=150
        )
        posterior.label_series(scene.names)
        scene.draw_curves(posterior, scene.posteriors(), "posteriors")
        caption = (
            "At each value, the class whose curve is highest is the best guess. "
            "Dividing the upper curves by their sum "
            "gives the lower ones, so both change leader at the same boundaries (dashed)."
        )
        caption += " Dots mark the points worked out below." * any(
            map(scene.shows, self.at)
        ) + decisions.off_the_chart(scene)
        charts = {"densities": joint.chart(), "posteriors": posterior.chart()}
        return [
            Figure(
                "Which class is the better guess?", caption, charts, decisions.explorer(scene, sided=False)
            )
        ]


def _work_out(scene: Scene, x: float) -> dict[str, Any]:
    logs = regions.log_joint(scene.densities, scene.priors, np.array([x]))
    with np.errstate(over="ignore"):
        joint = np.exp(logs[:, 0])
    return {
        "x": x,
        "joint": dict(zip(scene.names, joint.tolist(), strict=True)),
        "posterior": dict(zip(scene.names, regions.posteriors(logs)[:, 0].tolist(), strict=True)),
        "decision": scene.names[regions.winners(logs)[0]] if logs.max() > -np.inf else None,
    }


def _points_table(points: list[dict[str, Any]]) -> Table:
    rows: list[list[Any]] = [
        [
            Formatted(point["x"], exact(point["x"])),
            name,
            Formatted(joint, fixed(joint, 4)),
            Formatted(posterior, fixed(posterior, 4)),
            point["decision"] or UNDEFINED,
        ]
        for point in points
        for (name, joint), posterior in zip(point["joint"].items(), point["posterior"].values(), strict=True)
    ]
    return Table(
        "points",
        "The decision, worked out",
        ["At", "Class", "Density × prior", "Posterior", "Decision"],
        rows,
    )
