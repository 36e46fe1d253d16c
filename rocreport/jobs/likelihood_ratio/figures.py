"""The likelihood ratio against tau, the two classes under it, and the test in the plane."""

import math
from functools import partial

import altair as alt
import numpy as np

from rocreport.base.names import in_prose
from rocreport.base.numbers import number
from rocreport.charts.axis import Axis
from rocreport.charts.layers import UNSEEN, chart, tip
from rocreport.charts.palette import INK, Palette
from rocreport.charts.theory import plane
from rocreport.charts.theory.line import LineChart
from rocreport.jobs.shared.models.regions import left_out, rule_in_words
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import frame


def draw(result: Result, palette: Palette) -> list[Figure]:
    tidy, views = result.tidy, result.details
    line, tau, figures = views.line, tidy.whole[0].value("tau"), []
    classes, rule = LineChart(line, tidy.frames, palette), rule_in_words(tidy, line)
    if views.plane:
        caption = (
            f"On the bold line, the likelihood ratio is τ = {number(tau)}. "
            "Ellipses hold 50% and 90% of each class. The points are drawn from the classes at random."
        )
        regions = partial(plane.of_model, views.plane, tidy.frames, palette)
        figures.append(Figure("The test in the plane", caption, {"regions": regions}))

    def densities() -> alt.LayerChart:
        told = f"The two classes, shaded where they are called rightly: {rule}."
        return classes.panel("The two classes", told, classes.densities(), Axis(line.height_title), 170)

    told = [
        f"Wherever the ratio is on or above the line at τ, decide {in_prose(line.names[0])}.",
        "Each crossing is a boundary. Below, the shaded parts are the sensitivity and the specificity.",
    ]
    charts = {"ratio": partial(_ratio, classes, tau, views.ratios, rule), "densities": densities}
    return [
        *figures,
        Figure("The likelihood ratio against τ", " ".join(told + left_out(line)), charts, line.explorer),
    ]


def _ratio(classes: LineChart, tau: float, ends: tuple[float, float], rule: str) -> alt.LayerChart:
    (low, high), names, curve = ends, classes.line.names, classes.drawn("ratio", "ratio")
    inside = curve.transform_filter(f"datum.ratio > {low} && datum.ratio < {high}")
    level = chart(frame(tau=tau, text=f"τ = {number(tau)}"), "tau").encode(y="tau:Q")
    bounded = curve.transform_calculate(ratio=f"clamp(datum.ratio, {low / 1e9}, {high * 1e9})")
    layers = [
        bounded.mark_line(color=INK, clip=True, order=False),
        *[inside.mark_circle(color=INK, size=26, opacity=1)] * classes.line.has_bars,
        level.mark_rule(color=classes.palette.of_class(names[0]).color, strokeWidth=1.5),
        level.mark_text(x="width", align="right", dx=-4, dy=-9, fontWeight=700).encode(text="text:N"),
        inside.mark_circle(**UNSEEN).encode(tooltip=[tip("x", "At", ".4~g"), tip("ratio", "Ratio", ".4~g")]),
    ]
    ticks = {"values": np.geomspace(low, high, round(math.log10(high / low)) + 1).tolist(), "format": "~g"}
    told = f"The likelihood ratio against τ = {number(tau)}. The test says to {rule}."
    y = Axis("Ratio (log scale)", ends, log=True, clamp=False, extra=ticks)
    return classes.panel(f"Likelihood ratio, {names[0]} to {names[1]}", told, layers, y, 190)
