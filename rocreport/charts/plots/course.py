"""Estimates with their intervals along an axis of numbers, such as time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import altair as alt
import polars as pl

from rocreport.base.numbers import number
from rocreport.charts.axis import Axis, labelled, with_scale
from rocreport.charts.layers import DOT, chart, expr, panel, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import DASHES, FAINT, MUTED, Style
from rocreport.charts.plots.estimates import Bounds, Shown, domain_of, estimate_rows
from rocreport.charts.plots.family import MOST_NAMED
from rocreport.charts.theme import PANEL
from rocreport.results.tidy import frame, stacked

# In pixels: the most by which the bars at one place are set apart, and the most for all bars together.
_APART, _SPREAD = 5, 120
# The most lines that can be told apart by their dashes, without colours.
_MOST_GREY = 3


def course(
    title: str,
    across: str,
    up: str,
    lines: Mapping[str, Mapping[float, Shown]],
    key: Key,
    bounds: Bounds,
    ideal: float | None = None,
    steps: Mapping[float, tuple[str, str]] | None = None,
) -> alt.LayerChart:
    """For each of the key's values, a line through its estimate at each place. A rule marks any `ideal`.

    `steps` has a label and a colour for each place. A few lines are then grey, with coloured dots.
    """
    colours = {place: colour for place, (_, colour) in (steps or {}).items() if len(lines) <= _MOST_GREY}
    ideals = [] if ideal is None else [ideal]
    domain = domain_of([cell for line in lines.values() for cell in line.values()], ideals, bounds)
    apart = min(_APART, _SPREAD / sum(map(len, lines.values())))
    data = stacked(
        estimate_rows("place", line, domain).with_columns(
            pl.lit(name).alias(key.field), shift=apart * (at - (len(lines) - 1) / 2)
        )
        for at, (name, line) in enumerate(lines.items())
    ).drop_nulls("estimate")
    colour, strokes = key.color(), key.strokes()
    if colours:
        data = data.with_columns(step=pl.col("place").replace_strict(list(colours), range(len(colours))))
        scale = alt.Scale(domain=list(range(len(colours))), range=list(colours.values()))
        colour = alt.Color("step:O", scale=scale, legend=None)
        greys = {name: Style(MUTED, dash) for name, dash in zip(lines, DASHES, strict=False)}
        strokes = replace(key, styles=greys).strokes() if len(lines) > 1 else [alt.ColorValue(FAINT)]
    points, shift = chart(data).encode(x="place:Q"), expr("datum.shift")
    tips = [tip("place", across, "~g"), tip("text", "Estimate")]
    rules = [chart(frame(ideal=[at])).mark_rule(color=MUTED, strokeDash=[4, 4]) for at in ideals]
    layers = [
        *(rule.encode(y="ideal:Q") for rule in rules),
        points.mark_rule(strokeWidth=2, opacity=0.55, xOffset=shift).encode(colour, y="low:Q", y2="high"),
        points.mark_line(strokeWidth=1.3, xOffset=shift).encode(*strokes, y="estimate:Q"),
        points.mark_circle(size=60, xOffset=shift, **DOT).encode(colour, y="estimate:Q", tooltip=tips),
    ]
    x = _place_axis(across, sorted({place for line in lines.values() for place in line}), steps)
    first = next(iter(lines.values()))
    told = "; ".join(f"{number(place, 6)}: {cell}" for place, cell in first.items())
    return panel(title, f"{title}. {told}.", layers, x, Axis(up, domain), height=PANEL if steps else 240)


def _place_axis(title: str, places: list[float], steps: Mapping[float, tuple[str, str]] | None) -> Axis:
    """An axis with a tick at each place, unless a sweep has too many steps to name."""
    ticks: dict[str, Any] = {}
    if not steps or len(places) <= MOST_NAMED:
        labels = [steps[place][0] if steps else number(place, 6) for place in places]
        ticks = {"values": places, "labelExpr": labelled(places, labels)}
        ticks |= {"labelOverlap": "greedy", "labelSeparation": 4, "labelFlush": False}
    low, high = places[0], places[-1]
    if steps and low > 0 and places[len(places) // 2] < high / 8:  # Such as 0.001, 0.01 and 0.1.
        return Axis(with_scale(title, "log"), (low / 1.5, high * 1.5), grid=False, log=True, extra=ticks)
    margin = 0.1 * (high - low)
    return Axis(title, (low - margin, high + margin), grid=False, extra=ticks)
