"""One axis of a chart: its range, its title and any names along it."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, Literal

from rocreport.charts import text
from rocreport.charts.theme import NAMES, PANEL

# Degrees, for names that do not fit side by side.
_SLANT = 40
# The labels of an axis that holds powers of ten, and of one that rises to both sides of zero.
AS_POWERS, UNSIGNED = "'1e' + datum.label", "replace(datum.label, '−', '')"
_SCALE_NAMES = {"log": "log scale", "sqrt": "square-root scale", "symlog": "symmetric log scale"}


def with_scale(title: str, kind: str) -> str:
    """An axis's title with the name of this scale in place of any other. A linear scale is not named."""
    names = "|".join(_SCALE_NAMES.values())
    title = re.sub(rf"(, ({names})| \(({names})\))$", "", title)
    if kind not in _SCALE_NAMES:
        return title
    return f"{title}, {_SCALE_NAMES[kind]}" if title.endswith(")") else f"{title} ({_SCALE_NAMES[kind]})"


def log_ticks(low: float, high: float) -> list[float]:
    """Powers of ten, with 2 and 5 times each if they are few."""
    leads = (1, 2, 5) if high / low < 300 else (1,)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [tick for power in powers for lead in leads if low <= (tick := float(f"{lead}e{power}")) <= high]


def deviate_ends(rates: Sequence[float]) -> list[float]:
    """The normal deviates of an axis's two ends, moved apart a little so that ticks there stay on it."""
    return [NormalDist().inv_cdf(rate) + (0.001 if rate == max(rates) else -0.001) for rate in rates]


def deviate_ticks(low: float, high: float) -> dict[str, Any]:
    """Round rates for an axis of normal deviates: the roundest first, then any others that have room."""
    deviate, powers = NormalDist().inv_cdf, [10.0**-power for power in range(1, 13)]
    between = [0.2, 0.8, *(lead * power for lead in (5, 2) for power in powers[1:]), 0.4, 0.3, 0.6, 0.7, 0.95]
    room = (deviate(high) - deviate(low)) / 9
    places: dict[float, float] = {}
    for rate in (*powers, 0.5, *(1 - power for power in powers[:4]), *between, low, high):
        if low <= rate <= high and all(abs(deviate(rate) - place) > room for place in places):
            places[round(deviate(rate), 3)] = rate
    values = sorted(places)
    labels = [f"{100 * places[place]:.10f}".rstrip("0").rstrip(".") + "%" for place in values]
    return {"values": values, "tickCount": 10, "labelExpr": labelled(values, labels)}


def labelled(values: Sequence[Any], labels: Sequence[Any]) -> str:
    """A Vega expression that gives each of an axis's or a legend's values its label."""
    return f"{json.dumps(list(labels))}[indexof({json.dumps(list(values))}, datum.value)]"


def upright_labels(values: Sequence[Any], labels: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Axis options that centre labels of several lines on their ticks. Vega would align the first line."""
    lifts = labelled(values, [(1 - len(lines)) * 7 for lines in labels])
    return {"labelExpr": labelled(values, labels), "labelOffset": {"expr": lifts}}


def actual(side: Literal["width", "height"], stated: float) -> str:
    """A Vega expression for a chart's size, which a page may change. Beside another chart, Vega gives 0."""
    return f"({side} || {stated})"


@dataclass(frozen=True)
class Axis:
    """With no title there is no axis. `extra` holds further properties of Vega-Lite's axis.

    `names` label the positions 0, 1, 2 and so on or, if the axis is `nominal`, are its values. A log axis
    draws what lies beyond it on its edge, unless `clamp` is off.
    """

    title: str | None
    domain: tuple[float, float] | None = None
    grid: bool = True
    log: bool = False
    names: Sequence[str] = ()
    nominal: bool = False
    clamp: bool = True
    extra: Mapping[str, Any] = field(default_factory=dict)
    square_root: bool = False

    def _scale(self) -> dict[str, Any]:
        if self.nominal:
            return {"type": "band", "domain": list(map(text.safe, self.names)), "padding": 0}
        scale: dict[str, Any] = {"type": "log", "clamp": self.clamp} if self.log else {"zero": False}
        scale |= {"type": "sqrt"} if self.square_root else {}
        return scale | {"nice": False} | ({"domain": list(map(float, self.domain))} if self.domain else {})

    def _name_labels(self, width: str, *, upright: bool) -> dict[str, Any]:
        """Names break only between words, unless one is very long. Crowded ones are slanted."""
        values = list(map(text.safe, self.names) if self.nominal else range(len(self.names)))
        longest = max((text.width(word) for name in self.names for word in name.split()), default=0)
        if upright:
            room = min(max(80, longest + 1, 0.55 * max(map(text.width, self.names))), 130)
        else:
            room = max(62, PANEL / len(values), min(longest + 1, 130))
        wrapped = text.labels(self.names, room, most=2 if upright else 5)
        labels = {
            "values": values,
            "tickCount": len(values),
            "style": NAMES,
            "labelOverlap": len(values) > 12,
        }
        if upright:
            return labels | upright_labels(values, wrapped) | {"labelOverlap": not self.nominal}
        widest = max(text.width(line) for lines in wrapped for line in lines)
        crowded = f"{width} < {math.ceil(len(values) * (widest * 0.93 + 2))}"
        slanted = [lines[0] for lines in text.labels(self.names, 150, most=1)]
        return labels | {
            "labelExpr": f"{crowded} ? {labelled(values, slanted)} : {labelled(values, wrapped)}",
            "labelAngle": {"expr": f"{crowded} ? -{_SLANT} : 0"},
            "labelAlign": {"expr": f"{crowded} ? 'right' : 'center'"},
        }

    def channel(self, length: float, *, upright: bool, wide: bool = False) -> dict[str, Any]:
        """The arguments of `alt.X` or `alt.Y` that all layers share."""
        shared, width = {"scale": self._scale(), "stack": None}, actual("width", length)
        if self.title is None:
            return shared | {"axis": None}
        room = (length if upright else min(length, PANEL)) + 30
        axis: dict[str, Any] = {"title": text.wrap(self.title, room), "labelOverlap": True}
        if not self.grid:
            axis["grid"] = False
        if upright:
            axis |= {"tickCount": 5, "minExtent": 38 if wide else 30}  # So that stacked charts line up.
        else:
            axis["tickCount"] = {"expr": f"{width} < 500 ? 5 : 10"}
        if self.names:
            axis |= self._name_labels(width, upright=upright)
        return shared | {"axis": axis | dict(self.extra)}


def rate_axis(title: str) -> Axis:
    return Axis(title, (0, 1), extra={"format": "~g"})
