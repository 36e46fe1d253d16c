from dataclasses import dataclass

from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import Bins, for_bins
from rocreport.stats.measures.base import Measure
from rocreport.stats.measures.distance import Distance


@dataclass(frozen=True)
class Ece(Distance):
    """The mean distance between a bin's share of positives and its mean risk."""

    title = "Expected calibration error"
    interval_rule = "binned_distance"

    bins: int = 10
    binning: str = "quantile"

    def applied_to(self, cases: Cases) -> tuple[Measure, Cases]:
        return self, for_bins(cases, self.fit(cases.counts).edges[::-1]) if cases.counts.total else cases

    def fit(self, counts: Counts) -> Bins:
        return Bins.of(counts, self.bins, self.binning)
