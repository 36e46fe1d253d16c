"""The areas of error, and for a cut-off all four outcomes."""

import altair as alt

from rocreport.base.names import in_prose
from rocreport.base.numbers import chance
from rocreport.charts.axis import Axis
from rocreport.charts.palette import Palette
from rocreport.charts.plots.mirror import Mirror, cutoff_rule
from rocreport.charts.theory.line import LineChart
from rocreport.jobs.shared.models.regions import left_out
from rocreport.results.result import Figure, Result
from rocreport.results.text import CELLS


def draw(result: Result, palette: Palette) -> list[Figure]:
    tidy, (line, score), finding = result.tidy, result.details, result.findings[0]
    cuts = [cutoff["position"] for cutoff in tidy.records("cutoffs")]

    def errors() -> alt.LayerChart:
        classes = LineChart(line, tidy.frames, palette)
        told = f"Prior-weighted densities with the errors shaded. {finding}"
        layers = [*classes.densities(), *(cutoff_rule(cut, opacity=0) for cut in cuts)]
        return classes.panel("Error areas", told, layers, Axis(line.height_title, grid=False), 250)

    def outcomes() -> alt.LayerChart:
        mirror = Mirror(tidy.frames["distributions"], score, line.height_title, palette, on_rows=False)
        cells = [chance(tidy.whole[0].value(cell)) for cell in CELLS]
        return mirror.split("All four outcomes", cuts[0], cells)

    shaded = "The height of the solid bars" if line.has_bars else "A shaded area"
    caption = [
        f"{shaded} is the probability of being in that colour's class and yet being called another.",
        "Together they are the error.",
    ]
    if cuts:
        caption += [
            f"Below, {in_prose(line.names[1])} is flipped to show all four outcomes, which sum to 1.",
            "The false positives are the joint P(FA). Over their prior, they give their rate.",
        ]
    charts = {"errors": errors} | ({"outcomes": outcomes} if cuts else {})
    title = f"The errors of {'a cut-off' if cuts else 'the Bayes rule'}"
    return [Figure(title, " ".join(caption + left_out(line)), charts, line.explorer)]
