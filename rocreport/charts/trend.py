"""Estimates with their intervals, across groups that have an order."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass

from rocreport.base.names import printable
from rocreport.charts import text
from rocreport.charts.forest import Entry, extent
from rocreport.charts.palette import FAINT, Style
from rocreport.charts.plot import Axis, Plot, Row
from rocreport.charts.theme import PANEL, Spec
from rocreport.stats.arrays import Interval


@dataclass(frozen=True)
class Series:
    """One line, with an entry for each group. A `label` puts it in the key."""

    label: str | None
    style: Style
    entries: Sequence[Entry]


def trend(
    title: str, across: str, up: str, series: Sequence[Series], reference: float | None, bounds: Interval
) -> Spec:
    names = [printable(each.label) for each in series[0].entries]
    domain = extent([each for line in series for each in line.entries], [reference], bounds)
    # Every so many groups are named, so that the names fit side by side on a phone.
    every = math.ceil(len(names) * (max(map(text.width, names)) + 8) / 260)
    labels = {"values": list(range(0, len(names), every)), "labelExpr": f"{json.dumps(names)}[datum.value]"}
    told = "; ".join(f"{each.label}: {each.text}" for each in series[0].entries[:12])
    x = Axis(across[:1].upper() + across[1:], (-0.5, len(names) - 0.5), grid=False, extra=labels)
    plot = Plot(title, f"{title}. {told}.", x, Axis(up, domain), PANEL, 240)
    points: list[Row] = []
    for at, line in enumerate(series):
        k, shift = plot.series(line.style, line.label), 0.5 * ((at + 0.5) / len(series) - 0.5)
        for place, each in enumerate(line.entries):
            ends = each.within(domain)
            points.append(
                {**ends, "k": k, "x": place + shift, "y": ends["x"], "t0": each.label, "t1": each.text}
            )
    data = plot.data("points", [each for each in points if each["y"] is not None])
    if reference is not None and math.isfinite(reference):
        plot.add("rule", [{"y": reference}], {"y": "y"}, color=FAINT, strokeWidth=1.5)
    dense = len(points) > 40
    plot.add(
        "rule",
        data,
        {"x": "x", "y": "low", "y2": "high", "color": "k"},
        strokeWidth=1 if dense else 2,
        opacity=0.55,
    )
    plot.lines(data, strokeWidth=1.3)
    plot.dots(data, ["Group", "Estimate"], size=16 if dense else 60)
    return plot.chart()
