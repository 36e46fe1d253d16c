"""The areas of error under class distributions."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from altair import LayerChart

from rocreport.base.names import in_prose, listing
from rocreport.base.numbers import fixed, percent
from rocreport.charts import mirror
from rocreport.charts.palette import INK, PAPER
from rocreport.charts.plot import Axis
from rocreport.charts.scene import Scene
from rocreport.charts.shapes import Outline
from rocreport.job import Context, Figure, Job, Palette, Result, Table
from rocreport.kit import cutoffs, decisions
from rocreport.sources.binary import Binary
from rocreport.sources.cutoff import Cutoff
from rocreport.sources.model import Model
from rocreport.stats.models import regions
from rocreport.stats.models.pair import Pair
from rocreport.stats.rules import Rule

_RATES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "false_positive_rate": "False-positive rate: P(FA) without the prior",
    "joint_false_alarm": "Joint P(FA): with the prior",
}


@dataclass(frozen=True)
class _Drawing:
    scene: Scene
    binary: Binary[Pair] | None = None
    cutoff: float = math.nan


class ErrorShading(Job):
    """The error areas, shaded and labelled with their exact sizes, for the Bayes regions or a cut-off."""

    heading: ClassVar[str] = "Where the errors lie"

    cutoff: Cutoff | None = None
    """A number or a rule, as for `threshold`. Without it, the Bayes regions of any number of classes."""

    def compute(self, context: Context) -> Result:
        model = context.model()
        values, drawing, how = _bayes(model) if self.cutoff is None else _cut(model, self.cutoff)
        scene, error = drawing.scene, math.fsum(values["missed"].values())
        rows: list[list[Any]] = [
            [f"{name} called something else", mass] for name, mass in values["missed"].items()
        ]
        if drawing.binary:
            rows = [[name, values[cell]] for cell, name in mirror.CELLS.items()]
        rows += [
            ["Total error", error],
            *([title, values[name]] for name, title in _RATES.items() if name in values),
        ]
        table = Table(
            "errors",
            "Sizes of the areas",
            ["Quantity", "Probability"],
            [[name, decisions.probability(each)] for name, each in rows],
        )
        parts = listing((f"{fixed(mass, 4)} from {name}" for name, mass in values["missed"].items()), most=5)
        rule = drawing.binary.rule(drawing.cutoff) if drawing.binary else "The Bayes rule"
        return Result(
            {"error": error, **values, **decisions.region_values(scene)},
            [table],
            [],
            [f"{rule} is wrong {percent(error, 2)} of the time: {parts}."],
            f"Each error is the area of a "
            f"prior-weighted density {how}, "
            "taken from its distribution function.",
            drawing,
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        drawing: _Drawing = result.details
        scene, binary = drawing.scene, drawing.binary
        charts = {"errors": _errors_chart(scene, str(result.findings[0]), palette)}
        caption = (
            "A shaded area is the probability that a case is of that colour's class and yet is called "
            "another. The areas add up to the error."
        )
        if binary is None:
            explorer = decisions.explorer(
                scene, tau=scene.priors[1] / scene.priors[0], sided="sensitivity" in result.values
            )
            return [
                Figure(
                    "The errors of the Bayes rule", caption + decisions.off_the_chart(scene), charts, explorer
                )
            ]
        outline = Outline(scene.grid[0], scene.heights)
        cells = [fixed(result.values[cell], 4) for cell in mirror.CELLS]
        cut = float(outline.position(np.array(drawing.cutoff), 1))
        charts["outcomes"] = mirror.split(
            "All four outcomes", binary, outline, "Density × prior", cut, cells, palette
        )
        caption += (
            f" Below, {in_prose(binary.negative)} is flipped to show all four outcomes, which sum to 1. "
            "The false positives' area is the joint "
            f"P(FA); divided by the prior of {in_prose(binary.negative)}, it is the false-positive "
            f"rate.{decisions.off_the_chart(scene)}"
        )
        return [
            Figure(
                "The errors of a cut-off",
                caption,
                charts,
                decisions.explorer(scene, cut=(drawing.cutoff, binary.score.sign)),
            )
        ]


def _rates(tp: float, fp: float, fn: float, tn: float) -> dict[str, Any]:
    return dict(zip(_RATES, (tp / (tp + fn), tn / (tn + fp), fp / (tn + fp), fp), strict=True))


def _bayes(model: Model) -> tuple[dict[str, Any], _Drawing, str]:
    sides = model.known_sides()
    order = sorted(range(len(model.names)), key=lambda at: not (sides and model.names[at] in sides.positive))
    names = [model.names[at] for at in order]
    densities = [model.densities[at] for at in order]
    priors = [model.priors[at] for at in order]
    scene = Scene(model.score.title, names, densities, priors, regions.solve(densities, priors))
    values: dict[str, Any] = {
        "missed": dict(
            zip(names, regions.missed(regions.outcomes(densities, priors, scene.regions)), strict=True)
        )
    }
    if sides:
        cells = [
            math.fsum(
                priors[at] * densities[at].mass(each.low, each.high)
                for at in map(names.index, side)
                for each in scene.regions
                if (names[each.winner] in sides.positive) == flagged
            )
            for flagged in (True, False)
            for side in (sides.positive, sides.negative)
        ]
        values |= _rates(*cells)
    return values, _Drawing(scene), "outside the regions where it is the largest"


def _cut(model: Model, given: Cutoff) -> tuple[dict[str, Any], _Drawing, str]:
    binary, rule, sides = model.binary(), cutoffs.interpret(given, model.score), model.sides()
    pair, chosen = binary.curve, cutoffs.choose(binary, rule, None).cutoff
    cutoff = pair.sign * math.inf if chosen is None else chosen
    scene = Scene.of_sides(binary, decisions.cut_regions(cutoff, pair.sign))
    used = {name: model.names.index(name) for name in (*sides.positive, *sides.negative)}
    whole = sum(model.priors[at] for at in used.values())
    missed = {
        name: model.priors[at]
        / whole
        * float(model.densities[at].tail(cutoff, -pair.sign if name in sides.positive else pair.sign))
        for name, at in used.items()
    }
    cells = pair.cells(cutoff)
    how = f"on the wrong side of the cut-off {binary.spell(cutoff)}"
    how += f", chosen for {cutoffs.in_words(rule)}" if isinstance(rule, Rule) else ""
    values = {
        "threshold": chosen,
        "missed": missed,
        **dict(zip(mirror.CELLS, cells, strict=True)),
        **_rates(*cells),
    }
    return values, _Drawing(scene, binary, cutoff), how


def _errors_chart(scene: Scene, description: str, palette: Palette) -> LayerChart:
    plot = scene.plot(
        "Error areas",
        f"Prior-weighted densities with the errors shaded. {description}",
        Axis("Density × prior", grid=False),
        palette,
        height=250,
    )
    fills, labels = scene.errors()
    plot.add(
        "area", plot.data("errors", fills), {"x": "x", "y": "y", "color": "k", "detail": "piece"}, opacity=0.6
    )
    scene.draw_densities(plot)
    plot.add(
        "rule",
        plot.data("labels", labels),
        {"x": "x", "y": "y", "x2": "at", "y2": "top"},
        color=INK,
        strokeWidth=0.8,
    )
    plot.add("circle", "labels", size=16, color=INK, opacity=1)
    plot.add("rule", "labels", {"y": "room"}, calculate={"room": "datum.top * 1.13"}, opacity=0)
    # A patch of paper, so that no boundary's line runs through a label.
    plot.add("rect", "labels", {"x": "at", "y": "top"}, width=50, height=14, yOffset=-10, color=PAPER)
    plot.add("text", "labels", {"x": "at", "y": "top", "text": "text"}, dy=-9, fontWeight=700)
    return plot.chart()
