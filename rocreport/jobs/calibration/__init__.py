"""Whether predicted risks mean what they say."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.options import Names
from rocreport.jobs.calibration import analysis, wording
from rocreport.jobs.shared import measures
from rocreport.jobs.shared.breakdown import Breakdown
from rocreport.jobs.shared.contract import Context, GroupedJob, WithReference
from rocreport.results.result import Result
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.stats.fits.calibration import Bins


class Calibration(WithReference, GroupedJob):
    """Observed against predicted risk, as a smooth curve, with the intercept, slope, ICI and Brier score."""

    heading = "Calibration"
    drawn_by = "rocreport.jobs.calibration.figures:draw"
    family_by = "rocreport.jobs.shared.families:calibration"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    bins: Annotated[int, Field(ge=1, le=limits.BINS)] = 10
    """The number of bins."""
    binning: Literal["quantile", "uniform"] = "quantile"
    """`quantile` bins have equally many rows, and `uniform` ones equal widths in risk."""
    axes: Literal["auto", "linear", "log"] = "auto"
    """The scale of both axes. `auto` is `log` where most risks are too small to tell apart otherwise."""
    measures: Annotated[Names, Field(max_length=40)] = ["observed_expected", "intercept", "slope", "brier"]
    """The measures that the page shows. The results always have all of this kind's measures."""

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        for part in Breakdown.of(self, context).whole:
            edges = Bins.of(part.cases(as_risks=True).counts, self.bins, self.binning).edges[1:-1]
            yield GridRequest(part.table, part.score, edges.tolist(), stated=False, as_risks=True)

    def compute(self, context: Context) -> Result:
        context.table()
        breakdown = Breakdown.of(self, context)
        parts = list(breakdown)
        if self.bins > (most := limits.POINTS_IN_ALL // len(parts)):
            size = f"{len(parts):,} curves of {self.bins:,} bins"
            problem = f"{size} pass the limit of {limits.POINTS_IN_ALL:,} in all"
            raise SpecError(f"{problem}. Set `bins: {most}` or fewer.", "bins")
        featured = measures.load(self.measures, "measures", analysis.MEASURES)
        measures.require_cutoff(featured, needed=False)
        return analysis.result(breakdown, featured, self.bins, self.binning, self.axes)
