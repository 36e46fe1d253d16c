"""The Gaussian classifier's regions, matrix and likelihoods."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import altair as alt
import polars as pl

from rocreport.base.names import listing
from rocreport.base.words import Unit, capitalised
from rocreport.charts.axis import AS_POWERS, Axis
from rocreport.charts.layers import chart, panel, tip
from rocreport.charts.palette import INK, Palette
from rocreport.charts.plots import matrix
from rocreport.charts.theme import PANEL, WIDE
from rocreport.charts.theory import plane
from rocreport.jobs.gaussian_classifier.wording import MOST_IN_A_MATRIX, GaussianDetails, from_log
from rocreport.results.result import Figure, Result
from rocreport.results.theory import MOST_NAMED
from rocreport.results.tidy import Tidy


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy, fitted = result.tidy, result.details
    names, shown = fitted.view.names, tidy.frames["points"].height
    some = f" {shown:,} evenly spaced {tidy.unit} are drawn." if shown < fitted.rows else ""
    confusion = {"confusion": partial(matrix.confusion, names, tidy.frames["confusion"], palette)}
    is_beside = len(names) <= MOST_IN_A_MATRIX
    charts = {"regions": partial(_regions, tidy, fitted, palette)} | (confusion if is_beside else {})
    yield Figure("Decision regions and errors", " ".join(_regions_caption(fitted, tidy.unit)) + some, charts)
    caption = "The true classes run from top to bottom, and errors lie off the diagonal."
    yield Figure("Confusion matrix", caption, {} if is_beside else confusion, shown=False)
    caption = f"Each {tidy.unit.one} has one mark for each class. "
    caption += "The higher the mark, the better that class explains "
    caption += f"the values.{' Far lower ones are left off.' if fitted.scale == 'log' else ''}{some}"
    charts = {"likelihoods": partial(_likelihoods, tidy, names, fitted.scale, palette)}
    yield Figure(
        f"Each {tidy.unit.one}'s likelihood under each class", caption, charts, shown=len(names) <= MOST_NAMED
    )


def _regions_caption(fitted: GaussianDetails, unit: Unit) -> list[str]:
    alone = " alone" if len(fitted.features) > 2 else ""
    told = [f"The background shows what the classifier decides from {listing(fitted.drawn)}{alone}."]
    if len(fitted.view.names) <= MOST_NAMED:
        told += ["Ellipses hold 50% and 90% of each fitted normal."] if fitted.drawn[1:] else []
        whole = f"the classifier on all {len(fitted.features)} features" if alone else "it"
        told.append(f"Rings mark the {unit} that {whole} gets wrong.")
    return told


def _regions(tidy: Tidy, fitted: GaussianDetails, palette: Palette) -> alt.LayerChart:
    view, points = fitted.view, chart(tidy.frames["points"]).encode(x="x:Q", y="y:Q")
    tips = [tip("row", capitalised(tidy.unit.one), "d"), tip("class", "True class"), tip("called", "Called")]
    wrong = points.transform_filter("datum.class != datum.called")
    marks = points.encode(*plane.class_points(view.names, palette), tooltip=tips)
    rings = [wrong.mark_point(color=INK, size=150, strokeWidth=1.2, opacity=1)]
    layers = [
        *plane.regions(view, tidy.frames, palette),
        marks.mark_point(filled=True, size=30, opacity=0.75),
    ]
    layers += rings if len(view.names) <= MOST_NAMED else []
    if fitted.drawn[1:]:
        side = PANEL + 70 if len(view.names) <= MOST_IN_A_MATRIX else plane.SIDE
        return plane.plane_panel(view, layers, side)
    x = Axis(view.titles[0], view.domains[0], grid=False)
    y = Axis(view.titles[1], view.domains[1], grid=False, names=view.names)
    told = f"{tidy.unit.heading} by {x.title}, over the regions of {listing(view.names)}."
    return panel(plane.TITLE, told, layers, x, y)


def _likelihoods(tidy: Tidy, names: Sequence[str], scale: str, palette: Palette) -> alt.LayerChart:
    rows, one = tidy.frames["likelihoods"], tidy.unit.one
    logs, last = pl.col("log_likelihood"), max(rows["row"])
    if scale == "log":
        rows = rows.with_columns(height=logs / math.log(10))
        best = rows.group_by("row").agg(pl.col("height").max())["height"]
        floor, ticks = math.floor(min(best)) - 8, {"labelExpr": AS_POWERS, "tickMinStep": 1}
        y = Axis("Likelihood (log scale)", (floor, math.ceil(max(best))), extra=ticks)
        rows = rows.filter(pl.col("height") >= floor)
    else:
        rows = rows.with_columns(height=logs.clip(upper_bound=700).exp())
        y = Axis("Likelihood", (0, 1.05 * max(rows["height"]) or 1), extra={"format": ".3~g"})
    texts = pl.Series([from_log(log).text for log in rows["log_likelihood"]])
    marks = chart(rows.select("row", "class", "height", likelihood=texts)).mark_point(size=28, filled=True)
    tips = [tip("row", capitalised(tidy.unit.one), "d"), tip("likelihood", "Likelihood")]
    marks = marks.encode(*plane.class_points(names, palette, "under "), x="row:Q", y="height:Q", tooltip=tips)
    x = Axis(capitalised(one), (0, 1.01 * last), grid=False)
    told = f"For each {one}, the likelihood under each class."
    return panel(f"Likelihood by {one}", told, [marks], x, y, WIDE, 220)
