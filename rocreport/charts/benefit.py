"""Net benefit across risk thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocreport.base.numbers import exact, number
from rocreport.charts.palette import INK, MUTED, Style
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.charts.theme import Spec
from rocreport.stats.arrays import Floats, Interval
from rocreport.stats.intervals.benefit import Limits, treat_all

# More bands than this would hide each other.
MOST_BANDS = 3


@dataclass(frozen=True)
class Strategy:
    label: str
    style: Style
    limits: Limits


def _heights(lines: Sequence[Floats], banded: Sequence[Strategy], below: float) -> Interval:
    """Strategies that do harm fall without bound, so the axis reaches only a share `below` under zero."""
    highest = float(np.max(lines))
    # A band runs wild where few cases are left, and must not flatten the curves.
    limit = float(np.nanmax([highest, *(end for each in banded for end in each.limits.high)]))
    least_harm = -max(float(np.median(each)) for each in lines if each.any()) if np.any(lines) else 0
    top = max(min(limit, 1.5 * highest) or limit, least_harm) or 0.01
    return min(-below * top, -1.5 * least_harm), 1.06 * top


def benefit_chart(
    title: str, told: str, grid: Floats, strategies: Sequence[Strategy], prevalence: float | None
) -> Spec:
    """Without a `prevalence` it draws gains, against the level line of no gain."""
    banded = strategies if len(strategies) <= MOST_BANDS else []
    lines = [
        (each.label, each.style if strategies[1:] else Style(each.style.color), each.limits.value)
        for each in strategies
    ]
    if prevalence is None:
        name, below = "Gain in net benefit", 0.35
        lines.append(("Better of all and none", Style(INK), 0 * grid))
    else:
        name, below = "Net benefit", 0.15
        lines.append(("Treat all", Style(MUTED, (4, 4)), treat_all(grid, prevalence)))
        lines.append(("Treat none", Style(INK), 0 * grid))
    low, high = _heights([y for _, _, y in lines], banded, below)
    x = Axis("Risk at which one would treat", (grid[0], grid[-1]), extra={"format": "~%"})
    plot = Plot(title, told, x, Axis(name, (low, high)), height=300)
    bands: list[Row] = []
    for k, each in enumerate(banded):
        bands += rows(k=k, x=grid, low=each.limits.low.clip(low, high), high=each.limits.high.clip(low, high))
    drawn: list[Row] = []
    tips: list[Row] = []
    for label, style, y in lines:
        k, kept = plot.series(style, label), slice(None) if y.any() else [0, -1]
        drawn = rows(k=k, x=grid[kept], y=y[kept].clip(10 * low)) + drawn
        tips += [
            {"k": k, "x": at, "y": round(value, 9), "t0": label, "t1": exact(at), "t2": number(value, 3)}
            for at, value in zip(grid[::5].tolist(), y[::5].tolist(), strict=True)
            if value > low
        ]
    plot.add("area", bands, {"x": "x", "y": "low", "y2": "high", "color": "k"}, opacity=0.15)
    plot.lines(drawn, clip=True)
    plot.hover(tips, ["Strategy", "Threshold", name])
    return plot.chart()
