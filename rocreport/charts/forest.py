"""Estimates with their intervals, one to a row."""

from collections.abc import Sequence
from dataclasses import dataclass

from altair import LayerChart

from rocreport.base.numbers import fixed, span
from rocreport.charts import text
from rocreport.charts.palette import FAINT, Style
from rocreport.charts.plot import Axis, Plot
from rocreport.charts.theme import PANEL
from rocreport.stats.arrays import Interval


@dataclass(frozen=True)
class Entry:
    label: str
    value: float | None
    interval: Interval | None
    style: Style


def forest(title: str, axis: str, entries: Sequence[Entry], reference: float, bounds: Interval) -> LayerChart:
    """Labels stand above their rows rather than beside them, so that long ones fit on a phone."""
    width = PANEL
    ends = [
        reference,
        *(end for each in entries for end in (*(each.interval or ()), each.value) if end is not None),
    ]
    margin = 0.08 * (max(ends) - min(ends)) or 0.1
    domain = max(bounds[0], min(ends) - margin), min(bounds[1], max(ends) + margin)
    rows, y = [], 0
    for k, each in enumerate(entries):
        value = fixed(each.value) + (f" ({span(each.interval)})" if each.interval else "")
        lines = text.wrap(each.label, width)
        # The value shares the label's last line if there is room.
        down = len(lines) - (text.width(lines[-1] + value) + 10 < width)
        low, high = each.interval or (each.value, each.value)
        top, y = y, y + (down + 1) * text.LINE + 28
        rows.append(
            {
                "k": k,
                "x": each.value,
                "low": low,
                "high": high,
                "y": y - 20,
                "top": top,
                "last": top + down * text.LINE,
                "t0": "\n".join(lines),
                "t1": value,
            }
        )
    told = "; ".join(f"{each.label}: {row['t1']}" for each, row in zip(entries[:12], rows, strict=False))
    plot = Plot(title, f"{title}. {told}.", Axis(axis, domain, grid=False), Axis(None, (y, 0)), width, y)
    for each in entries:
        plot.series(each.style)
    data = plot.data("rows", rows)
    known = plot.data("known", [row for row in rows if row["x"] is not None])
    # The reference line is drawn row by row, so that it never runs through a label.
    ticks = {"at": repr(reference), "from": "datum.y - 7", "to": "datum.y + 7"}
    plot.add("rule", data, {"y": "y"}, color=FAINT, opacity=0.35)
    plot.add(
        "rule", data, {"x": "at", "y": "from", "y2": "to"}, calculate=ticks, color=FAINT, strokeWidth=1.5
    )
    plot.add("rule", known, {"x": "low", "x2": "high", "y": "y", "color": "k"}, strokeWidth=2.5)
    plot.dots(known, ["Of", "Estimate"], size=100)
    plot.add("text", data, {"y": "top", "text": "t0"}, x=0, align="left", baseline="top")
    plot.add("text", data, {"y": "last", "text": "t1"}, x={"expr": "width"}, align="right", baseline="top")
    return plot.chart()
