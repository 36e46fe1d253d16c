"""The Gaussian classifier's regions, matrix and likelihoods."""

import math
from functools import partial

import numpy as np

from rocreport.base.names import listing
from rocreport.charts import matrix
from rocreport.charts.palette import INK, Palette
from rocreport.charts.plot import Axis, Plot, rows
from rocreport.charts.theme import PANEL, WIDE, Spec
from rocreport.charts.theory import plane
from rocreport.charts.theory.densities import MOST_NAMED
from rocreport.job import Figure
from rocreport.jobs.gaussian_classifier.analysis import Fit
from rocreport.jobs.gaussian_classifier.wording import from_log
from rocreport.jobs.shared.figures import Deferred
from rocreport.stats.arrays import Floats

# The matrix of more classes than this stays off the page.
_MOST_IN_A_MATRIX = 30
_POINT = {"x": "x", "y": "y", "color": "k"}


def draw(fit: Fit, pair: list[int], scale: str, palette: Palette) -> list[Figure]:
    names = fit.data.names
    counts = [list(row.values()) for row in fit.values["confusion"].values()]
    some = [f"{len(fit.shown):,} evenly spaced rows are drawn."] if len(fit.shown) < len(fit.x) else []
    confusion = {"confusion": partial(matrix.confusion, names, counts, palette)}
    regions = {"regions": partial(_regions_chart, fit, pair, palette)}
    caption = " ".join(_regions_caption(fit, pair) + some)
    figures = [Figure("Decision regions and errors", caption, Deferred({**regions, **confusion}))]
    if len(names) > _MOST_IN_A_MATRIX:
        told = "Rows are the true classes, and errors lie off the diagonal."
        figures = [
            Figure("Decision regions and errors", caption, Deferred(regions)),
            Figure("Confusion matrix", told, Deferred(confusion), shown=False),
        ]
    reading = [
        "Each row has one mark for each class; the higher the mark, the better that class explains the row."
    ]
    if scale == "log":
        reading.append("Far lower ones are left off.")
    charts = Deferred({"likelihoods": partial(_likelihood_chart, fit, scale, palette)})
    title = "Each row's likelihood under each class"
    return [*figures, Figure(title, " ".join(reading + some), charts, shown=len(names) <= MOST_NAMED)]


def _regions_caption(fit: Fit, pair: list[int]) -> list[str]:
    alone = " alone" if len(fit.titles) > 2 else ""
    features = listing(fit.titles[at] for at in pair)
    told = [f"The background shows what the classifier decides from {features}{alone}."]
    if pair[1:] and len(fit.data.names) <= MOST_NAMED:
        told.append("Ellipses hold 50% and 90% of each fitted normal.")
    if len(fit.data.names) <= MOST_NAMED:
        whole = f"the classifier on all {len(fit.titles)} features" if alone else "it"
        told.append(f"Rings mark the rows that {whole} gets wrong.")
    return told


def _padded(values: Floats) -> Floats:
    margin = 0.06 * np.ptp(values, axis=0)
    return np.array([values.min(axis=0) - margin, values.max(axis=0) + margin])


def _regions_plot(fit: Fit, pair: list[int], palette: Palette) -> Plot:
    """With one feature, the classes are set apart vertically."""
    names, titles, box = fit.data.names, [fit.titles[at] for at in pair], _padded(fit.x[:, pair])
    if pair[1:]:
        side = PANEL + 70 if len(names) <= _MOST_IN_A_MATRIX else plane.SIDE
        bells = fit.model.over(pair).bells
        return plane.Plane(titles, names, bells, fit.priors, box=box).plot("Decision regions", palette, side)
    corners = np.c_[box, [-0.5, len(names) - 0.5]]
    x, y = (
        Axis(titles[0], tuple(corners[:, 0]), False),
        Axis("True class", tuple(corners[:, 1]), False, names=names),
    )
    plot = Plot("Decision regions", f"Rows by {x.title}, over the regions of {listing(names)}.", x, y)
    for name in names:
        plot.series(palette.of_class(name))
    plane.draw_regions(plot, plane.ring_rows(lambda points: fit.decide(pair, points[:, :1]), corners))
    return plot


def _regions_chart(fit: Fit, pair: list[int], palette: Palette) -> Spec:
    plot, names, classes = _regions_plot(fit, pair, palette), fit.data.names, fit.data.classes[fit.shown]
    plane.add_key(plot, names, palette)
    points = rows(
        k=classes,
        x=fit.x[fit.shown, pair[0]],
        y=fit.x[fit.shown, pair[1]] if pair[1:] else classes,
        t0=fit.data.row_numbers[fit.shown],
        t1=[names[at] for at in classes],
        t2=[names[at] for at in fit.called[fit.shown]],
    )
    data, tips = plot.data("points", points), ["Row", "True class", "Called"]
    plot.add("point", data, _POINT, tips, filled=True, size=30, opacity=0.75, shape=plane.SHAPE)
    if len(names) <= MOST_NAMED:
        wrong = [{"filter": "datum.t1 != datum.t2"}]
        plot.add("point", data, transform=wrong, color=INK, size=150, strokeWidth=1.2, opacity=1)
    return plot.chart()


def _likelihood_chart(fit: Fit, scale: str, palette: Palette) -> Spec:
    logs, numbers = fit.logs[fit.shown], fit.data.row_numbers[fit.shown]
    if scale == "log":
        heights = logs / math.log(10)
        floor, top = math.floor(heights.max(axis=1).min()) - 8, math.ceil(heights.max())
        y = Axis(
            "Likelihood (log scale)",
            (floor, top),
            extra={"labelExpr": "'1e' + datum.label", "tickMinStep": 1},
        )
    else:
        heights, floor = np.exp(logs.clip(max=700)), 0
        y = Axis("Likelihood", (0, 1.05 * heights.max() or 1), extra={"format": ".3~g"})
    told = "For each row, its likelihood under each class."
    plot = Plot("Likelihood by row", told, Axis("Row", (0, 1.01 * numbers.max()), grid=False), y, WIDE, 220)
    for name in fit.data.names:
        plot.series(palette.of_class(name))
    plane.add_key(plot, fit.data.names, palette, "under ")
    at, k = np.nonzero(heights >= floor)
    texts = [from_log(each).text for each in logs[at, k].tolist()]
    points = rows(k=k, x=numbers[at], y=heights[at, k], t0=numbers[at], t1=texts)
    plot.add("point", points, _POINT, ["Row", "Likelihood"], size=28, filled=True, shape=plane.SHAPE)
    return plot.chart()
