"""The distributions of two classes over a score, as outlines to draw."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rocreport.results.explorer import round_stops
from rocreport.results.tidy import frame
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.privacy.grid import nearest


@dataclass(frozen=True)
class Distributions:
    """The `heights` of the positive and the negative class at `x`.

    If `discrete`, each whole number has a bar. If `piled`, the end bars also hold the values beyond them.
    """

    x: Floats
    heights: Floats
    discrete: bool = False
    piled: bool = False
    log: bool = False

    @property
    def domain(self) -> tuple[float, float]:
        return float(self.x[0]), float(self.x[-1])

    def frame(self, positive: str, negative: str) -> pl.DataFrame:
        scale = "log" if self.log else "discrete" if self.discrete else "linear"
        classes = {"class": [positive] * len(self.x) + [negative] * len(self.x)}
        corners = frame(**classes, value=np.tile(self.x, 2), height=self.heights.ravel())
        return corners.with_columns(scale=pl.lit(scale), piled=self.piled)

    def evenly(self, count: int) -> Floats:
        """Points that are evenly spaced on the axis."""
        low, high = self.domain
        return np.geomspace(low, high, count) if self.log else np.linspace(low, high, count)

    def position(self, cutoffs: Floats, sign: int) -> Floats:
        """Where to draw cut-offs: between bars rather than through one, and never off the chart."""
        return (sign * (np.ceil(sign * cutoffs) - 0.5) if self.discrete else cutoffs).clip(*self.domain)


def bars(
    counts: Counts, shown: Counts, edges: Floats, *, discrete: bool = False, log: bool = False
) -> Distributions:
    """Each class's share in each bin. A value on an edge goes with the side that this cut-off would flag.

    If the `shown` counts are on a grid, the edges move to it. A bar that widens is lowered to keep its area.
    """
    widths: Floats | float = 1
    if shown.is_coarse:
        along = np.log if log else np.asarray
        cuts = shown.scores[:-1] - discrete * counts.sign / 2
        inner = nearest(cuts[(cuts > edges[0]) & (cuts < edges[-1])], edges[1:-1])
        usual, edges = np.diff(along(edges)).mean(), np.r_[edges[0], inner, edges[-1]]
        widths = np.diff(along(edges)) / usual
    steps = counts.steps(edges)
    low, high = counts.extent
    steps[[0, -1]] = [len(counts.keys), 0][:: counts.sign]
    shares = [np.abs(np.diff(side[steps])) / (side[-1] or 1) / widths for side in (counts.tp, counts.fp)]
    piled = bool(low < edges[0] or high > edges[-1])
    return Distributions(np.repeat(edges, 2)[1:-1], np.repeat(shares, 2, axis=1), discrete, piled, log)


def histogram(table: Dataset, score: Score, include: float | None) -> Distributions:
    """Bins with round edges over the bulk of the scores. Far outliers pile up in the end bins."""
    counts, shown = table.binary(score).curve, table.shown(score).counts
    if levels := len(score.levels):
        return bars(counts, shown, np.arange(-0.5, levels), discrete=True)
    first, last = np.searchsorted(counts.keys, -1e150), np.searchsorted(counts.keys, 1e150)
    keys = counts.keys[first:last] if last > first else np.zeros(1)
    least, most = sorted(keys[[0, -1]] * -counts.sign + 0.0)
    if len(keys) <= 60 and most - least < 60 and abs(most) < 1e14 and np.array_equal(keys, keys.round()):
        least, most = shown.extent if shown.is_coarse else (least, most)
        return bars(counts, shown, np.arange(least - 0.5, most + 1), discrete=True)
    shares = np.array([0.03, 0.25, 0.5, 0.75, 0.97])
    steps = [np.searchsorted(side, counts.like(side[-1] * shares)) for side in (counts.tp, counts.fp)]
    # A row for each class, and a column for each of the shares.
    quantiles = np.sort(keys[(np.array(steps) - 1 - first).clip(0, len(keys) - 1)] * -counts.sign + 0.0)
    # Many markers crowd against zero with a long tail, and would fill only the first bar or two.
    # A few zeros, such as values below the limit of detection, go into the first bar.
    at = np.searchsorted(keys, -1e-100 * counts.sign) - (counts.sign > 0)
    smallest = abs(float(keys[at.clip(0, len(keys) - 1)]))
    log = bool(
        least >= 0 and quantiles[:, 1].min() > 1e-100 and most > 30 * smallest and _is_skewed(quantiles)
    )
    if log:
        quantiles, least, most = np.log10(quantiles.clip(smallest)), np.log10(smallest), np.log10(most)
        include = np.log10(include) if include and include > 0 else None
    fence = 3 * (quantiles[:, 3] - quantiles[:, 1])
    low = np.minimum(quantiles[:, 0], quantiles[:, 1] - fence).min()
    high = np.maximum(quantiles[:, 4], quantiles[:, 3] + fence).max()
    low, high = (max(low, least), min(high, most)) if low < high else (least, most)
    if include is not None and abs(include) < 1e150:
        low, high = min(low, include), max(high, include)
    size = len(counts.keys) if counts.weighted else counts.total
    bins = int(np.clip(2.5 * size**0.4, 10, 60))
    reach = max(high - low, abs(low) * 1e-9, 1e-300) if high > low else max(abs(low), 1)
    edges = np.array(round_stops(low - 3 * reach / bins, high + 3 * reach / bins, bins + 6))
    edges = edges[max(0, np.searchsorted(edges, low, "left") - 1) : np.searchsorted(edges, high, "right") + 1]
    return bars(counts, shown, 10**edges if log else edges, log=log)


def edge_request(table: Dataset, score: Score, include: float | None) -> GridRequest:
    """The edges of `histogram`, so that its bars stay even wherever they have enough rows."""
    return GridRequest(table, score, histogram(table, score, include).x[1:-1:2].tolist(), stated=False)


def _is_skewed(quantiles: Floats) -> bool:
    """Whether both classes reach much further above their median than below it."""
    above, below = quantiles[:, 4] - quantiles[:, 2], quantiles[:, 2] - quantiles[:, 0]
    return bool((above > 2.5 * below).all() and (above > 5 * below).any())
