from rocreport.stats.counts import Counts
from rocreport.stats.fits.spline import Spline
from rocreport.stats.measures.distance import Distance


class Ici(Distance):
    """The mean distance of the smooth calibration curve from the risk (Austin and Steyerberg, 2019)."""

    title = "Integrated calibration index"
    interval_rule = "smooth_distance"

    def fit(self, counts: Counts) -> Spline | None:
        return Spline.of(counts)
