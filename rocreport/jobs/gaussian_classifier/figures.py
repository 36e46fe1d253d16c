"""The Gaussian classifier's regions, matrix and likelihoods."""

import math
from collections.abc import Mapping
from itertools import cycle, groupby
from typing import Any

import numpy as np
from altair import LayerChart

from rocreport.base.names import listing
from rocreport.charts import matrix
from rocreport.charts.palette import INK, Style
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.charts.theme import WIDE
from rocreport.job import Figure, Palette
from rocreport.jobs.gaussian_classifier.analysis import Fit, from_log
from rocreport.stats.arrays import Floats

_SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]
_SHAPE = {"expr": f"{_SHAPES}[datum.k % {len(_SHAPES)}]"}


def draw(fit: Fit, pair: list[int], values: Mapping[str, Any], palette: Palette) -> list[Figure]:
    names = fit.data.names
    counts = [list(row.values()) for row in values["confusion"].values()]
    some = f" {len(fit.shown):,} evenly spaced rows are drawn." if len(fit.shown) < len(fit.x) else ""
    whole = f"the classifier on all {len(fit.titles)} features" if len(fit.titles) > 2 else "it"
    regions = Figure(
        "Decision regions and errors",
        "The background shows what the classifier decides from "
        f"{listing(fit.titles[at] for at in pair)} alone. "
        f"Rings mark the rows that {whole} gets wrong, which the matrix counts off its diagonal.{some}",
        {
            "regions": _regions_chart(fit, pair, palette),
            "confusion": matrix.confusion(names, counts, palette),
        },
    )
    caption = (
        "Each row has one mark for each class; the higher the mark, the better that class explains the "
        f"row. Far lower ones are left off.{some}"
    )
    return [
        regions,
        Figure(
            "Each row's likelihood under each class",
            caption,
            {"likelihoods": _likelihood_chart(fit, palette)},
        ),
    ]


def _padded(values: Floats) -> tuple[float, float]:
    margin = 0.06 * float(np.ptp(values))
    return float(values.min()) - margin, float(values.max()) + margin


def _regions_chart(fit: Fit, pair: list[int], palette: Palette) -> LayerChart:
    names, classes = fit.data.names, fit.data.classes[fit.shown]
    x = Axis(fit.titles[pair[0]], _padded(fit.x[:, pair[0]]), grid=False)
    # With one feature, the classes are set apart vertically.
    y = (
        Axis(fit.titles[pair[1]], _padded(fit.x[:, pair[1]]), grid=False)
        if pair[1:]
        else Axis("True class", (-0.5, len(names) - 0.5), False, names=names)
    )
    plot = Plot(
        "Decision regions", f"Rows by {x.title} and {y.title}, over the regions of {listing(names)}.", x, y
    )
    for name, symbol in zip(names, cycle(_SHAPES)):
        plot.series(palette.of_class(name), name, symbol)
    assert x.domain and y.domain
    plot.add(
        "area",
        _region_rows(fit, pair, x.domain, y.domain),
        {"x": "x", "y": "y", "y2": "y2", "color": "k", "detail": "piece"},
        opacity=0.15,
    )
    heights = fit.x[fit.shown, pair[1]] if pair[1:] else classes
    points = rows(
        k=classes,
        x=fit.x[fit.shown, pair[0]],
        y=heights,
        t0=fit.data.row_numbers[fit.shown],
        t1=[names[at] for at in classes],
        t2=[names[at] for at in fit.called[fit.shown]],
    )
    plot.add(
        "point",
        points,
        {"x": "x", "y": "y", "color": "k"},
        ["Row", "True class", "Called"],
        filled=True,
        size=34,
        opacity=0.8,
        shape=_SHAPE,
    )
    plot.add(
        "point",
        [each for each in points if each["t1"] != each["t2"]],
        color=INK,
        size=150,
        strokeWidth=1.2,
        opacity=1,
    )
    return plot.chart()


def _region_rows(
    fit: Fit, pair: list[int], across: tuple[float, float], up: tuple[float, float]
) -> list[Row]:
    """Columns of a fine grid that pass through the same classes are joined into bands."""
    edges, heights = np.linspace(*across, 166), np.linspace(*up, 661)
    columns = []
    for centre in (edges[1:] + edges[:-1]) / 2:
        called = fit.decide(
            pair, np.column_stack([np.full(660, centre), (heights[1:] + heights[:-1]) / 2])[:, : len(pair)]
        )
        starts = np.r_[0, np.flatnonzero(np.diff(called)) + 1]
        columns.append((called[starts].tolist(), heights[np.r_[starts, 660]]))
    found, first = [], 0
    for order, run in groupby(columns, key=lambda each: each[0]):
        borders = np.array([each[1] for each in run])
        x = np.linspace(edges[first], edges[first + len(borders)], max(2, len(borders)))
        borders = borders if len(borders) > 1 else borders.repeat(2, axis=0)
        for at, k in enumerate(order):
            found += rows(k=k, piece=f"{first}.{at}", x=x, y=borders[:, at], y2=borders[:, at + 1])
        first = int(np.searchsorted(edges, x[-1]))
    return found


def _likelihood_chart(fit: Fit, palette: Palette) -> LayerChart:
    logs, numbers = fit.logs[fit.shown] / math.log(10), fit.data.row_numbers[fit.shown]
    floor, top = math.floor(logs.max(axis=1).min()) - 8, math.ceil(logs.max())
    y = Axis(
        "Likelihood (log scale)", (floor, top), extra={"labelExpr": "'1e' + datum.label", "tickMinStep": 1}
    )
    told = (
        "For each row, its likelihood under each class. The highest is nearly always "
        "the class that is called."
    )
    plot = Plot("Likelihood by row", told, Axis("Row", (0, 1.01 * numbers.max()), grid=False), y, WIDE, 220)
    points = []
    for at, name in enumerate(fit.data.names):
        kept = logs[:, at] >= floor
        k = plot.series(Style(palette.of_class(name).color), f"under {name}", _SHAPES[at % len(_SHAPES)])
        texts = [from_log(each * math.log(10)).text for each in logs[kept, at].tolist()]
        points += (
            rows(k=k, x=numbers[kept], y=logs[kept, at], t0=numbers[kept], t1=texts) if kept.any() else []
        )
    plot.add(
        "point",
        points,
        {"x": "x", "y": "y", "color": "k"},
        ["Row", "Likelihood"],
        size=28,
        filled=True,
        shape=_SHAPE,
    )
    return plot.chart()
