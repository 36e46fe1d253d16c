import numpy as np

from rocreport.stats.arrays import quantiles
from rocreport.stats.counts import Counts
from rocreport.stats.fits.spline import Spline
from rocreport.stats.measures.base import RiskMeasure


class E90(RiskMeasure):
    """The 90th percentile of the smooth calibration curve's distance from the risk."""

    title = "E90"
    ideal = 0
    has_interval = False

    def value(self, counts: Counts) -> float | None:
        if (fit := Spline.of(counts)) is None:
            return None
        sizes = np.abs(fit.observed - fit.predicted)
        order = sizes.argsort()
        return float(quantiles(sizes[order], fit.amounts[order].cumsum(), np.array([0.9]), counts.unit)[0])
