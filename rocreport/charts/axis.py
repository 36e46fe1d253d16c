"""One axis of a plot: its range, its title and, for a rating, the names along it."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocreport.charts import text
from rocreport.charts.theme import NAMES, PANEL
from rocreport.stats.arrays import Floats

# Degrees, for names that do not fit side by side.
_SLANT = 40


@dataclass(frozen=True)
class Axis:
    """With no title there is no axis. `names` labels the positions 0, 1, 2, ... `extra` is Vega-Lite's."""

    title: str | None
    domain: tuple[float, float] | None = None
    grid: bool = True
    log: bool = False
    names: Sequence[str] = ()
    extra: Mapping[str, Any] | None = None

    def shares(self, values: Sequence[float | None]) -> Floats:
        """How far along the axis each value lies, from 0 to 1. NaN for one that is not on it."""
        places = np.array(values, float)
        known = places[np.isfinite(places)]
        ends = np.array(self.domain or (known.min(initial=0), known.max(initial=1)), float)
        with np.errstate(all="ignore"):
            places, ends = (np.log(places), np.log(ends)) if self.log else (places, ends)
            shares: Floats = (places - ends[0]) / (ends[1] - ends[0])
        return np.where((shares >= 0) & (shares <= 1), shares, np.nan)

    def wrapped_names(self, *, upright: bool) -> list[list[str]]:
        """Broken only between words, unless one is very long."""
        if not self.names:
            return []
        word = max((text.width(word) for name in self.names for word in name.split()), default=0)
        room = max(80 if upright else max(62, PANEL / len(self.names)), min(word + 1, 130))
        return [text.wrap(name, room) for name in self.names]

    @property
    def crowded_below(self) -> int:
        """The width of plot under which level names do not fit side by side, and are slanted."""
        lines = [line for name in self.wrapped_names(upright=False) for line in name]
        return round(len(self.names) * (max(map(text.width, lines), default=0) * 0.93 + 2))

    def slanted_names(self) -> list[str]:
        return [text.wrap(name, 150, most=1)[0] for name in self.names]

    def names_height(self, *, slanted: bool) -> int:
        if slanted:
            return round(max(map(text.width, self.slanted_names())) * math.sin(math.radians(_SLANT))) + 10
        return text.LINE * max(map(len, self.wrapped_names(upright=False)), default=1)

    def _name_labels(self, *, upright: bool) -> dict[str, Any]:
        lines = json.dumps(self.wrapped_names(upright=upright))
        labels = {
            "values": list(range(len(self.names))),
            "style": NAMES,
            "labelOverlap": len(self.names) > 12,
        }
        if upright:
            return labels | {"labelExpr": f"{lines}[datum.value]"}
        crowded = f"width < {self.crowded_below}"
        return labels | {
            "labelExpr": f"({crowded} ? {json.dumps(self.slanted_names())} : {lines})[datum.value]",
            "labelAngle": {"expr": f"{crowded} ? -{_SLANT} : 0"},
            "labelAlign": {"expr": f"{crowded} ? 'right' : 'center'"},
        }

    def encoding(self, length: int, *, upright: bool, wide: bool = False) -> dict[str, Any]:
        scale: dict[str, Any] = {"nice": False, "type": "log"} if self.log else {"nice": False, "zero": False}
        if self.domain:
            scale["domain"] = [float(end) for end in self.domain]
        if self.title is None:
            return {"scale": scale, "axis": None}
        room = length + 30 if upright else min(length, PANEL) + 30
        axis: dict[str, Any] = {"title": text.wrap(self.title, room), "grid": self.grid, "labelOverlap": True}
        axis["tickCount"] = 5 if upright else {"expr": "width < 500 ? 5 : 10"}
        if upright:
            axis["minExtent"] = 38 if wide else 30  # So that stacked charts line up.
        if self.names:
            axis |= self._name_labels(upright=upright)
        return {"scale": scale, "axis": axis | dict(self.extra or {})}
