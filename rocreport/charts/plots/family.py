"""A job's curves at every value of a sweep, in one chart with an ordered scale of colours."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, cycle
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from rocreport.charts import text
from rocreport.charts.axis import Axis
from rocreport.charts.layers import DASHED, DOT, chart, panel, tip
from rocreport.charts.legends import POINT, STROKE, Key
from rocreport.charts.palette import DASHES, MUTED, Style
from rocreport.charts.plots.roc import RocAxes
from rocreport.charts.theme import PANEL
from rocreport.results.tidy import frame, stacked

# A legend names at most so many values. The others lie between those on the scale.
MOST_NAMED = 7


@dataclass(frozen=True)
class Member:
    """One step's part of a family of curves. `fields` names the x and y columns of its frames.

    `curves` may have a column `line`, whose values get different dashes, and a column `piece`, which splits a
    curve. `marks` are dots or, without a y column, vertical rules. `guide` is a dashed line for reference.
    """

    title: str
    curves: pl.DataFrame
    fields: tuple[str, str]
    axes: tuple[Axis, Axis] | RocAxes
    told: str = ""
    marks: pl.DataFrame = field(default_factory=frame)
    guide: pl.DataFrame = field(default_factory=frame)
    interpolate: Any = "linear"


def family(parameter: str, members: Mapping[str, Member], styles: Mapping[str, Style]) -> alt.LayerChart:
    """`members` are keyed by their steps' labels. A curve that they all share is drawn once, in grey."""
    first = next(iter(members.values()))
    (x, y), axes = first.fields, first.axes
    labels = list(members)
    named = np.linspace(0, len(labels) - 1, min(len(labels), MOST_NAMED)).round().astype(int)
    key = Key("sweep", styles, {labels[at]: f"{parameter} = {labels[at]}" for at in named}, is_ordered=True)

    def placed(rows: pl.DataFrame) -> alt.Chart:
        if isinstance(axes, RocAxes):
            return axes.encode(chart(rows))
        return chart(rows).encode(x=f"{x}:Q", y=f"{y}:Q")

    marks = _together(members, lambda member: member.marks)
    still, moving = parted_curves(members)
    curves = stacked([moving, still])
    names = (member.curves.get_column("line", default=[]) for member in members.values())
    lines = list(dict.fromkeys(chain(*names)))
    thickness = 2 if len(labels) <= 8 else 1.3
    look = {"order": False, "clip": True, "interpolate": first.interpolate, "strokeWidth": thickness}
    parted: dict[str, Any] = {"detail": "piece:N"} if "piece" in curves else {}
    tips = [tip("sweep", parameter)]
    layers = [
        placed(first.guide).mark_line(**DASHED, clip=True),
        placed(still)
        .mark_line(color=MUTED, **look)
        .encode(*_dashes(lines, named=not moving.height), **parted),
        placed(moving)
        .mark_line(**look)
        .encode(key.color(STROKE), *_dashes(lines, named=True), tooltip=tips, **parted),
    ]
    if y in marks:
        dots = placed(marks).mark_circle(size=80, **DOT)
        layers.append(dots.encode(key.color(None if moving.height else POINT), tooltip=tips))
    elif marks.height:
        rules = (
            chart(marks).mark_rule(strokeWidth=1.3, opacity=0.8, clip=True).encode(x=f"{x}:Q", tooltip=tips)
        )
        layers.append(rules.encode(key.color(None if moving.height else STROKE)))
    told = f"{first.title}, for {parameter} from {labels[0]} to {labels[-1]}."
    if isinstance(axes, RocAxes):
        return axes.panel(first.title, told, layers)
    pairs = [member.axes for member in members.values() if isinstance(member.axes, tuple)]
    across, up = map(_widest, zip(*pairs, strict=True))
    return panel(first.title, told, layers, across, up, PANEL)


def _together(members: Mapping[str, Member], part: Callable[[Member], pl.DataFrame]) -> pl.DataFrame:
    parts = ((label, part(member)) for label, member in members.items())
    return stacked(rows.with_columns(sweep=pl.lit(label)) for label, rows in parts if rows.height)


def parted_curves(members: Mapping[str, Member]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The curves that all steps share, once each, and then the others with a column for their step."""
    curves, still, moving = _together(members, lambda member: member.curves), [], []
    for rows in curves.partition_by("line") if "line" in curves else [curves]:
        if _is_fixed(rows, len(members)):
            still.append(rows.filter(sweep=next(iter(members))).drop("sweep"))
        else:
            moving.append(rows)
    return stacked(still), stacked(moving)


def _is_fixed(rows: pl.DataFrame, steps: int) -> bool:
    """Whether all steps have the same curve, to about a pixel. A model samples it anew at each step."""
    first, *others = (curve.select(pl.selectors.float()) for curve in rows.partition_by("sweep"))
    return len(others) + 1 == steps and all(
        curve.equals(first) or (_lies_on(curve, first) and _lies_on(first, curve)) for curve in others
    )


def _lies_on(rows: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether the points of one curve lie within about a pixel of the other."""
    (x, y, *_), (along, heights, *_) = rows.to_numpy().T, other.to_numpy().T
    is_function = (np.diff(along) >= 0).all()
    return bool(is_function and np.abs(np.interp(x, along, heights) - y).max() < 0.004 * np.ptp(heights))


def _dashes(lines: Sequence[str], *, named: bool) -> list[alt.StrokeDash]:
    if not lines[1:]:
        return []
    values = list(map(text.safe, lines))
    scale = alt.Scale(
        domain=values, range=[list(dash) for dash, _ in zip(cycle(DASHES), lines, strict=False)]
    )
    legend = alt.Legend(title=None, symbolStrokeColor=MUTED, labelLimit=260, **STROKE) if named else None
    return [alt.StrokeDash(field="line", type="nominal", scale=scale, legend=legend)]


def _widest(axes: Sequence[Axis]) -> Axis:
    """One axis that holds every step's range. It is logarithmic only if all of theirs are."""
    domains = [axis.domain for axis in axes if axis.domain]
    domain = (min(ends[0] for ends in domains), max(ends[1] for ends in domains)) if domains else None
    return replace(min(axes, key=lambda axis: axis.log), domain=domain)
