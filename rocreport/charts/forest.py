"""Estimates with their intervals, one to a row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rocreport.base.numbers import decimals, fixed, span
from rocreport.charts import text
from rocreport.charts.palette import FAINT, MUTED, Style
from rocreport.charts.plot import Axis, Plot
from rocreport.charts.theme import PANEL, Spec
from rocreport.stats.arrays import Interval

# Text is laid out for the narrowest that a chart is drawn, so that it never overprints.
_NARROWEST = 200


@dataclass(frozen=True)
class Entry:
    label: str
    value: float | None
    interval: Interval | None
    style: Style

    @property
    def text(self) -> str:
        places = decimals(3, self.interval)
        return fixed(self.value, places) + (f" ({span(self.interval, places)})" if self.interval else "")

    def within(self, domain: Interval) -> dict[str, float | None]:
        """The estimate `x` and its limits, with what is infinite at the axis's end."""
        ends = (self.value, *(self.interval or (self.value, self.value)))
        held = [None if end is None else min(max(end, domain[0]), domain[1]) for end in ends]
        return dict(zip(("x", "low", "high"), held, strict=True))


def extent(entries: Sequence[Entry], marks: Sequence[float | None], bounds: Interval) -> Interval:
    """An axis that holds every finite estimate, limit and mark."""
    ends = [*marks, *(end for each in entries for end in (*(each.interval or ()), each.value))]
    finite = [end for end in ends if end is not None and math.isfinite(end)] or [0.0]
    margin = 0.08 * (max(finite) - min(finite)) or 0.1
    return max(bounds[0], min(finite) - margin), min(bounds[1], max(finite) + margin)


def forest(
    title: str,
    axis: str,
    entries: Sequence[Entry],
    reference: float | None,
    bounds: Interval,
    margin: float | None = None,
) -> Spec:
    """Labels stand above their rows rather than beside them, so that long ones fit on a phone.

    Grey ticks mark the `reference`, and triangles a `margin`.
    """
    width, domain = PANEL, extent(entries, [reference, margin], bounds)
    rows, y = [], 0
    for k, each in enumerate(entries):
        lines = text.wrap(each.label, _NARROWEST)
        # The value shares the label's last line if there is room.
        down = len(lines) - (text.width(lines[-1] + each.text) + 10 < _NARROWEST)
        top, y = y, y + (down + 1) * text.LINE + 28
        row = {
            "k": k,
            "y": y - 20,
            "top": top,
            "last": top + down * text.LINE,
            "t0": "\n".join(lines),
            "t1": each.text,
        }
        rows.append(row | each.within(domain))
    told = "; ".join(f"{each.label}: {row['t1']}" for each, row in zip(entries[:12], rows, strict=False))
    plot = Plot(title, f"{title}. {told}.", Axis(axis, domain, grid=False), Axis(None, (y, 0)), width, y)
    for each in entries:
        plot.series(each.style)
    data = plot.data("rows", rows)
    known = plot.data("known", [row for row in rows if row["x"] is not None])
    plot.add("rule", data, {"y": "y"}, color=FAINT, opacity=0.35)
    # The marks are drawn row by row, so that they never run through a label.
    if reference is not None and math.isfinite(reference):
        ticks = {"at": repr(reference), "from": "datum.y - 7", "to": "datum.y + 7"}
        plot.add(
            "rule", data, {"x": "at", "y": "from", "y2": "to"}, calculate=ticks, color=FAINT, strokeWidth=1.5
        )
    if margin is not None:
        under = {"at": repr(margin), "under": "datum.y + 6"}
        look: dict[str, Any] = {
            "shape": "triangle-up",
            "filled": True,
            "color": MUTED,
            "size": 60,
            "opacity": 1,
        }
        plot.add("point", data, {"x": "at", "y": "under"}, (), under, **look)
    plot.add("rule", known, {"x": "low", "x2": "high", "y": "y", "color": "k"}, strokeWidth=2.5)
    plot.dots(known, ["Of", "Estimate"], size=100)
    plot.add("text", data, {"y": "top", "text": "t0"}, x=0, align="left", baseline="top")
    plot.add("text", data, {"y": "last", "text": "t1"}, x={"expr": "width"}, align="right", baseline="top")
    return plot.chart()
