"""The sliders and readouts of a figure that its reader can change. The page's script does the rest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# Stands for an infinite cut-off, which JSON cannot hold.
ENDLESS = 1e300


@dataclass(frozen=True)
class Control:
    """A slider over `stops` that starts at `value`. With `bounds`, any value between can be typed.

    A value that `is_share` can be typed in percent. Of several groups, the page shows one at a time.
    """

    name: str
    label: str
    stops: Sequence[float]
    value: float
    bounds: tuple[float, float] | None = None
    shown: str = ""
    is_share: bool = False
    group: str = ""

    @property
    def index(self) -> int:
        return list(self.stops).index(self.value)


@dataclass(frozen=True)
class Explorer:
    """`script` names the page's model. `readouts` and `switches` hold labels with the author's values."""

    script: str
    controls: Sequence[Control]
    readouts: Mapping[str, tuple[str, str]]
    data: Mapping[str, Any]
    switches: Mapping[str, tuple[str, bool]] = field(default_factory=dict)

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(control.group for control in self.controls if control.group))

    @property
    def setup(self) -> dict[str, Any]:
        """What the page's script starts from."""
        controls = [
            {
                "stops": control.stops,
                "bounds": control.bounds,
                "isShare": control.is_share,
                "shown": control.shown,
            }
            for control in self.controls
        ]
        return {"data": self.data, "controls": controls}


def round_stops(low: float, high: float, about: int, *include: float) -> list[float]:
    """A slider's stops: `about` so many round numbers from `low` to `high`, and those to `include`."""
    rough = (high - low) / about
    unit = 10.0 ** math.floor(math.log10(rough))
    step = unit * min((1, 2, 5, 10), key=lambda lead: abs(math.log(lead * unit / rough)))
    grid = np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
    return sorted({*(float(f"{stop:.14g}") + 0.0 for stop in grid), *include})


def ratio_stops(low: float, high: float, *include: float) -> list[float]:
    """Round numbers that are about evenly spaced on a log scale."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    stops = (float(f"{lead}e{power}") for power in powers for lead in (1, 1.5, 2, 3, 5, 7))
    return sorted({*(stop for stop in stops if low <= stop <= high), *include})


def share_control(name: str, label: str, value: float) -> Control:
    stops = {0.0001, 0.0005, 0.001, 0.002, 0.005, *(stop / 100 for stop in range(1, 100)), value}
    return Control(name, label, sorted(stops), value, (min(value, 1e-9), max(value, 1 - 1e-9)), is_share=True)
