from dataclasses import dataclass

from rocreport.stats.calibration import Bins
from rocreport.stats.counts import Counts
from rocreport.stats.measures.distance import Distance


@dataclass(frozen=True)
class Ece(Distance):
    """The mean distance between a bin's share of positives and its mean risk."""

    title = "Expected calibration error"

    bins: int = 10
    binning: str = "quantile"

    def fit(self, counts: Counts) -> Bins:
        return Bins.of(counts, self.bins, self.binning)
