import numpy as np

from rocreport.stats.arrays import Floats, quantiles
from rocreport.stats.calibration import Fitted
from rocreport.stats.counts import Counts
from rocreport.stats.measures.ici import Ici

_SHARE, _WINDOW = 0.9, 0.05


class E90(Ici):
    """The 90th percentile of the smooth calibration curve's distance from the risk."""

    title = "E90"

    def value(self, counts: Counts) -> float | None:
        if (fit := self.fit(counts)) is None:
            return None
        sizes = np.abs(fit.observed - fit.predicted)
        order = sizes.argsort()
        return float(quantiles(sizes[order], fit.amounts[order].cumsum(), np.array([_SHARE]), counts.unit)[0])

    def of_gaps(self, gaps: Floats, shares: Floats) -> Floats:
        """For gaps at risks that stand for equal shares."""
        return np.asarray(np.sort(np.abs(gaps))[..., int(_SHARE * len(shares))])

    def pulls(self, fit: Fitted) -> tuple[Floats, Floats]:
        """Those of the mean distance in a window around the percentile, which unlike it is smooth."""
        sizes, total = np.abs(fit.observed - fit.predicted), fit.amounts.sum()
        order, by_gap = sizes.argsort(), np.empty(len(sizes))
        below = fit.amounts[order].cumsum() / total
        by_gap[order] = np.diff(below.clip(_SHARE - _WINDOW, _SHARE + _WINDOW), prepend=_SHARE - _WINDOW)
        low, high = sizes[order[np.searchsorted(below, [_SHARE - _WINDOW, _SHARE + _WINDOW])]]
        held = sizes.clip(low, high)
        return by_gap / (2 * _WINDOW), (held - np.average(held, weights=fit.amounts)) / (2 * _WINDOW * total)
