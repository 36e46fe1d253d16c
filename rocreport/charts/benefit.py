"""Net benefit across risk thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rocreport.base.numbers import exact, fixed
from rocreport.charts.palette import INK, MUTED, Style
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.stats.arrays import Floats
from rocreport.stats.uncertainty.benefit import Limits, treat_all

if TYPE_CHECKING:
    from altair import LayerChart

# More bands than this would hide each other.
MOST_BANDS = 3


@dataclass(frozen=True)
class Strategy:
    label: str
    style: Style
    limits: Limits


def benefit_chart(
    title: str, told: str, grid: Floats, strategies: Sequence[Strategy], prevalence: float | None, width: int
) -> "LayerChart":
    """Without a `prevalence` it draws gains, against the level line of no gain."""
    banded = strategies if len(strategies) <= MOST_BANDS else []
    lines = [(each.label, each.style, each.limits.value) for each in strategies]
    if prevalence is None:
        lines.append(("The better of all and none", Style(INK), 0 * grid))
    else:
        lines.append(("Treat all", Style(MUTED, (4, 4)), treat_all(grid, prevalence)))
        lines.append(("Treat none", Style(INK), 0 * grid))
    heights = np.concatenate([y for _, _, y in lines])
    # A band runs wild where few cases are left, and must not flatten the curves.
    limits = np.concatenate([heights, *(each.limits.high for each in banded)])
    top = float(min(np.nanmax(limits), 1.5 * heights.max()) or np.nanmax(limits) or 0.01)
    top = (
        max(top, -0.5 * max(float(np.median(each.limits.value)) for each in strategies))
        if strategies
        else top
    )
    low, high = -(0.15 if prevalence else 0.35) * top, 1.06 * top
    x = Axis(
        "Risk at which one would treat",
        (grid[0], round(grid[-1], 1) if grid[-1] == 0.99 else grid[-1]),
        extra={"format": "~%"},
    )
    plot = Plot(
        title, told, x, Axis("Net benefit" if prevalence else "Gain in net benefit", (low, high)), width, 300
    )
    drawn: list[Row] = []
    tips: list[Row] = []
    for label, style, y in lines:
        k = plot.series(style, label)
        some = np.flatnonzero((y > low) & (np.arange(len(grid)) % 5 == 0))
        kept = np.arange(len(y)) if y.any() else np.array([0, -1])
        drawn = rows(k=k, x=grid[kept], y=y[kept].clip(-3 * top)) + drawn
        shown = [fixed(each, 4) for each in y[some]]
        tips += (
            rows(k=k, x=grid[some], y=y[some], t0=label, t1=list(map(exact, grid[some])), t2=shown)
            if shown
            else []
        )
    bands = [
        row
        for k, each in enumerate(banded)
        for row in rows(
            k=k, x=grid, low=each.limits.low.clip(low, high), high=each.limits.high.clip(low, high)
        )
    ]
    plot.add("area", bands, {"x": "x", "y": "low", "y2": "high", "color": "k"}, opacity=0.15)
    plot.lines(drawn, clip=True)
    plot.hover(tips, ["Strategy", "Threshold", "Net benefit" if prevalence else "Gain"])
    return plot.chart()
