"""Dashes look ragged on a staircase, so such lines carry a few markers as their second cue.

A path has a row for each point, with its x and y as shares of the axes, or NaN off the chart.
"""

import numpy as np

from rocreport.stats.arrays import Floats

_SHARP_TURNS, _MARKERS = 6, 4
# Steps of this share keep the markers of any number of lines apart.
_GOLDEN = 0.618


def is_jagged(path: Floats) -> bool:
    steps = np.diff(path, axis=0)
    steps = steps[np.abs(steps).sum(axis=1) > 0]
    lengths = np.hypot(*steps.T)
    cosines = (steps[1:] * steps[:-1]).sum(axis=1) / (lengths[1:] * lengths[:-1])
    return bool((cosines < 0.6).sum() >= _SHARP_TURNS)


def places(path: Floats, turn: int) -> list[int]:
    """The points that get a marker: evenly along the line, and shifted for each line in turn."""
    along = np.r_[0, np.nancumsum(np.hypot(*np.diff(path, axis=0).T))]
    wanted = along[-1] * (0.1 + 0.8 * (np.arange(_MARKERS) + turn * _GOLDEN % 1) / _MARKERS)
    inside = np.flatnonzero(np.isfinite(path).all(axis=1) & (along > 0) & (along < along[-1]))
    if not len(inside):
        return []
    return sorted({int(inside[np.abs(along[inside] - each).argmin()]) for each in wanted})
