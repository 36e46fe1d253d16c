"""A histogram by class or group, with its bins moved to the score's grid of cut-offs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import ndtr

from rocreport.base.words import Unit
from rocreport.jobs.histogram.bins import tally
from rocreport.results.result import Result
from rocreport.results.tidy import Series, frame, stacked
from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.privacy.grid import nearest
from rocreport.theory.values import Values


def on_grid(result: Result, parts: Sequence[tuple[Values, Counts]], min_rows: int, unit: Unit) -> Result:
    """`parts` has the values and the cut-offs of all rows, and then those of each group."""
    tidy, whole, ends = result.tidy, parts[0][0], _ends(*parts[0])
    bins, overlays = [], []
    for series, (column, grid) in zip(tidy, parts, strict=True):
        for (rule,), rows in series.rows("bins").partition_by("rule", as_dict=True).items():
            usual = np.r_[rows["start"], rows["end"][-1]]
            edges = _edges(usual, grid, ends, whole, is_typed=rule.startswith("width"))
            counts = tally(edges, column, grid.sign)
            heights = {"count": counts, "density": counts / (counts.sum() or np.nan) / np.diff(edges)}
            keys = {"score": series.name, "group": series.group, "rule": rule}
            bins.append(frame(**keys, start=edges[:-1], end=edges[1:], **heights))
        overlays.append(_overlay(series, column, grid, ends))
    extent = frame(n=whole.size, least=ends[0], most=ends[1])
    frames = {**tidy.frames, "bins": stacked(bins), "overlay": stacked(overlays), "extent": extent}
    frames["sizes"] = frame(group=[None, *tidy.groups], n=[column.size for column, _ in parts])
    moved = f"The edges shown were then moved to cut-offs at least {unit.count(min_rows)} apart."
    methods = [*result.sentences[:2], moved, *result.sentences[2:]]
    return replace(result, methods=methods, tidy=replace(tidy, frames=frames, min_rows=min_rows))


def _ends(whole: Values, grid: Counts) -> tuple[float, float]:
    """The grid's round ends, widened until they also hold the rows that have no class."""
    (low, high), reach = grid.extent, (grid.extent[1] - grid.extent[0]) or abs(grid.extent[0]) or 1
    below, above = np.ceil(np.maximum([low - whole.values[0], whole.values[-1] - high], 0) / reach) * reach
    return float(low - below), float(high + above)


def _edges(
    usual: Floats, grid: Counts, ends: tuple[float, float], whole: Values, *, is_typed: bool
) -> Floats:
    """A rule's edges, with the inner ones moved to the grid's cut-offs.

    Its outer edges would reveal the least and the greatest value, so they become the round `ends`, unless
    the width was typed.
    """
    is_centred = usual[1] - usual[0] == 1 and usual[0] + 0.5 == whole.values[0]  # On whole numbers.
    low, high = (usual[0], usual[-1]) if is_typed else (ends[0] - is_centred / 2, ends[1] + is_centred / 2)
    cutoffs = grid.scores[:-1] - grid.sign * is_centred / 2
    return np.hstack([low, nearest(cutoffs[(cutoffs > low) & (cutoffs < high)], usual[1:-1]), high])


def _overlay(series: Series, column: Values, grid: Counts, ends: tuple[float, float]) -> pl.DataFrame:
    """The fitted density. Rows are spread over their grid step, since a narrow kernel would show each."""
    if not series.rows("overlay").height:
        return frame()
    x = np.linspace(*ends, 240)
    if (bandwidth := series.value("bandwidth")) is None:
        density = np.exp(column.normal.logpdf(x))
    else:
        edges = np.unique(np.r_[ends, grid.scores[:-1].clip(*ends)])
        heights = tally(edges, column, grid.sign) / column.weights.sum() / np.diff(edges)
        density = np.diff(ndtr((edges - x[:, None]) / bandwidth)) @ heights
    return frame(score=series.name, group=series.group, value=x, density=density)
