"""The histogram job's figures."""

from functools import partial
from typing import Any

import numpy as np

from rocreport.base.names import plural
from rocreport.base.numbers import number
from rocreport.charts.palette import INK, PAPER, Palette, Style
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.charts.theme import PANEL, SMALL, WIDE, Spec
from rocreport.jobs.histogram import wording
from rocreport.jobs.histogram.analysis import Analysis
from rocreport.jobs.shared.figures import Deferred
from rocreport.results.result import Figure
from rocreport.stats.arrays import Floats
from rocreport.theory.values import Values

# More groups than this would hide each other, so the page shows their quartiles instead.
MOST_GROUPS = 8
_MOST_BARS, _MOST_NAMED = 3000, 40

Series = dict[str, tuple[Values, dict[str, Any]]]


def draw(found: Analysis, palette: Palette) -> list[Figure]:
    whole: Series = {found.score.name: (found.whole, found.values)}
    groups: Series = {name: (each, found.values["groups"][name]) for name, each in found.groups.items()}
    title = f"The distribution of {found.score.title}"

    def charts(series: Series, prefix: str = "") -> Deferred:
        return Deferred(
            {prefix + rule: partial(_chart, found, rule, series, palette) for rule in found.rules}
        )

    if len(groups) <= MOST_GROUPS:
        return [Figure(title, _caption(found, grouped=bool(groups)), charts(groups or whole))]
    ordered = (
        "A dot is a group's median, and its line holds the middle half. The groups are sorted by median."
    )
    return [
        Figure(title, _caption(found, grouped=False), charts(whole, "all-")),
        Figure(f"{found.score.title} by {found.by}", ordered, {"quartiles": _quartiles(found, palette)}),
        Figure(f"{title} by {found.by}", _caption(found, grouped=True), charts(groups), shown=False),
    ]


def _caption(found: Analysis, *, grouped: bool) -> str:
    amount = "weight" if found.is_weighted else "rows"
    told = [
        f"A bar's area, not its height, is the share of the {amount} in it.",
        "k is the number of bins, and h their width.",
    ]
    if any(each.rule_width and each.rule_width > each.width for each in found.rules.values()):
        told.append("Bins must divide the range evenly, so they can be a little narrower than a rule's h.")
    if grouped:
        told.append("Each group has an area of 1.")
    if found.overlay:
        told.append(
            f"The curve is {'a kernel density estimate' if found.overlay == 'kde' else 'the fitted normal'}."
        )
    return " ".join(told)


def _chart(found: Analysis, rule: str, series: Series, palette: Palette) -> Spec:
    """Every rule's chart has the same height, so that they can be compared."""
    binning, score = found.rules[rule], found.score
    edges, grouped = binning.edges, series.keys() == found.groups.keys()
    filled = {name: each for name, each in series.items() if each[0].size}
    x = np.linspace(edges[0], edges[-1], 240)
    fits = {
        name: found.fitted(column, x)
        for name, (column, _) in filled.items()
        if found.overlay and column.has_spread
    }
    densities = (each["density"] for _, values in filled.values() for each in values["rules"].values())
    top = max(map(max, [*densities, *fits.values(), [1e-300]]))
    count, subject = len(edges) - 1, f"{score.title} by {found.by}" if grouped else score.title
    plot = Plot(
        wording.title(found, rule) if len(found.rules) > 1 else subject,
        f"{score.title} in {plural(count, 'bin')} from {number(edges[0])} to {number(edges[-1])}.",
        Axis(score.title, (edges[0], edges[-1]), grid=False, names=score.levels),
        Axis("Weighted density" if found.is_weighted else "Density", (0, top * 1.05)),
        *((WIDE, 260) if len(found.rules) == 1 else (SMALL + 8, 210)),
    )
    plot.subtitle = f"h = {number(binning.rule_width or binning.width)}, k = {count}"
    style = (palette.of_class if found.by_class else palette.of_group) if grouped else palette.of_score
    named = grouped and len(series) <= _MOST_NAMED
    ks = {name: plot.series(style(name), name if named else None) for name in filled}
    counted = {ks[name]: values["rules"][rule] for name, (_, values) in filled.items()}
    _draw_bars(plot, found, edges, counted, grouped=grouped)
    ink = plot.series(Style(INK))
    curves = [row for name, y in fits.items() for row in rows(k=ks[name] if grouped else ink, x=x, y=y)]
    plot.add("line", curves, {"x": "x", "y": "y", "color": "k"}, strokeWidth=2.2)
    return plot.chart()


def _draw_bars(plot: Plot, found: Analysis, edges: Floats, counted: dict[int, Any], *, grouped: bool) -> None:
    """Groups are pale, inside their outlines. Of very many, only the outlines are drawn."""
    spans, bars = np.array(wording.spans(found, edges)), []
    for k, own in counted.items() if len(counted) <= MOST_GROUPS else ():
        at = np.flatnonzero(own["counts"])
        y, counts = np.array(own["density"])[at], np.array(own["counts"])[at].tolist()
        tips = {"t0": spans[at], "t1": list(map(number, counts)), "t2": list(map(number, y.tolist()))}
        bars += rows(k=k, x=edges[at], x2=edges[at + 1], y=y, y2=0, **tips)
    solid = {"opacity": 0.55 if found.overlay else 0.85, "stroke": PAPER, "strokeWidth": int(len(edges) < 70)}
    look: dict[str, Any] = {"opacity": 0.2} if grouped else solid
    fields = {"x": "x", "x2": "x2", "y": "y", "y2": "y2", "color": "k"}
    names = ["Bin", "Weight" if found.is_weighted else "Rows", "Density"]
    plot.add("rect", bars if len(bars) <= _MOST_BARS else [], fields, names, **look)
    if grouped:
        outlines = [row for k, own in counted.items() for row in _outline(k, edges, own["density"])]
        plot.lines(
            plot.data("outlines", outlines), interpolate="step-after", strokeWidth=1 if found.overlay else 1.5
        )


def _outline(k: int, edges: Floats, density: list[float]) -> list[Row]:
    """The points at which the height changes."""
    x, y = np.r_[edges[0], edges], np.r_[0, density, 0]
    changes = np.r_[True, np.diff(y[:-1]) != 0, True]
    return rows(k=k, x=x[changes], y=y[changes])


def _quartiles(found: Analysis, palette: Palette) -> Spec:
    groups = sorted(
        ((name, each) for name, each in found.groups.items() if each.size), key=lambda g: g[1].quartiles[1]
    )
    names, quartiles = (
        [name for name, _ in groups],
        np.array([each.quartiles for _, each in groups]).reshape(-1, 3).T,
    )
    is_named = 0 < len(names) <= _MOST_NAMED
    y = Axis(
        found.by if is_named else None, (len(names) - 0.5, -0.5), grid=False, names=names if is_named else ()
    )
    told = f"The median and quartiles of {found.score.title} in {len(names)} groups."
    height = 30 + min(800, 22 * len(names) if is_named else 4 * len(names))
    plot = Plot(
        "Median and middle half", told, Axis(found.score.title, names=found.score.levels), y, PANEL, height
    )
    k = plot.series(Style(palette.of_score(found.score.name).color))
    low, median, high = quartiles
    tips = {"t0": names, "t1": [wording.spell(found, each) for each in median]}
    data = plot.data(
        "groups", rows(k=k, x=median, low=low, high=high, y=np.arange(len(names)), **tips) if names else []
    )
    plot.add("rule", data, {"x": "low", "x2": "high", "y": "y", "color": "k"}, strokeWidth=2, opacity=0.5)
    plot.dots(data, ["Group", "Median"], size=60 if is_named else 24)
    return plot.chart()
