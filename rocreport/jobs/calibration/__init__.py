"""Whether predicted risks mean what they say."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from rocreport.base import limits
from rocreport.base.names import plural
from rocreport.base.numbers import level
from rocreport.job import (
    Context,
    Estimate,
    Figure,
    Measure,
    Palette,
    Result,
    SpecError,
    Table,
)
from rocreport.jobs.calibration import wording
from rocreport.jobs.calibration.figures import Reliability
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.breakdown import Breakdown, GroupedJob, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.figures import MOST_ROWS
from rocreport.results.result import Cell
from rocreport.stats.calibration import Bins, rows_between
from rocreport.stats.intervals.calibration import bin_limits, bins_in_words
from rocreport.stats.measures.brier import Brier
from rocreport.stats.measures.brier_parts import Discrimination, Miscalibration, Uncertainty
from rocreport.stats.measures.e90 import E90
from rocreport.stats.measures.ece import Ece
from rocreport.stats.measures.ici import Ici
from rocreport.stats.measures.intercept import Intercept
from rocreport.stats.measures.log_loss import LogLoss
from rocreport.stats.measures.observed_expected import ObservedExpected
from rocreport.stats.measures.scaled_brier import ScaledBrier
from rocreport.stats.measures.slope import Slope

# Up to so many scores and groups, a table has a column for each, and beyond that a row.
_MOST_ACROSS = 4

_MEASURES: dict[str, Measure] = {
    "intercept": Intercept(),
    "slope": Slope(),
    "observed_expected": ObservedExpected(),
    "ici": Ici(),
    "e90": E90(),
    "brier": Brier(),
    "miscalibration": Miscalibration(),
    "discrimination": Discrimination(),
    "uncertainty": Uncertainty(),
    "log_loss": LogLoss(),
    "scaled_brier": ScaledBrier(),
}
_FITS = {
    "intercept": "Intercept",
    "slope": "Slope",
    "observed_expected": "Observed / expected",
    "ece": "Expected calibration error",
    "ici": "Integrated calibration index",
    "e90": "E90",
}
_SCORES = ("brier", "miscalibration", "discrimination", "uncertainty", "log_loss", "scaled_brier")


class Calibration(GroupedJob):
    """Observed against predicted risk, as a smooth curve, with the intercept, slope, ICI and Brier score."""

    heading: ClassVar[str] = "Calibration"

    bins: Annotated[int, Field(ge=1, le=limits.BINS)] = 10
    """The number of bins."""
    binning: Literal["quantile", "uniform"] = "quantile"
    """`quantile` bins have equally many rows, and `uniform` ones equal widths in risk."""
    axes: Literal["auto", "linear", "log"] = "auto"
    """The scale of both axes. `auto` is `log` where most risks are too small to tell apart otherwise."""

    def compute(self, context: Context) -> Result:
        context.table()
        breakdown = Breakdown.of(self, context)
        parts, whole = list(breakdown), breakdown.whole
        if self.bins > (most := limits.POINTS_IN_ALL // len(parts)):
            problem = (
                f"{len(parts):,} curves of {self.bins:,} bins pass the "
                f"limit of {limits.POINTS_IN_ALL:,} in all"
            )
            raise SpecError(f"{problem}. Set `bins: {most}` or fewer.", "bins")
        for part in parts:
            for name, measure in (_MEASURES | {"ece": Ece(self.bins, self.binning)}).items():
                part.estimate(name, measure)
            part.values["bins"] = self._bins(part)
        comparisons = Comparisons.of(breakdown, ["intercept", "slope"], between_scores=False)
        binned = f"Risks were grouped into at most {plural(self.bins, f'{self.binning} bin')}"
        limited = bins_in_words(whole[0].subject(Brier()).cases, context.confidence)
        best = min(whole, key=lambda each: each.values["brier"])
        return Result(
            breakdown.values | (comparisons.values if breakdown.groups else {}),
            [*_tables(breakdown), *tables.of_folds(breakdown), *tables.of_groups(comparisons)],
            [*breakdown.notes(), *wording.notes(breakdown, self.bins), *comparisons.notes],
            comparisons.findings(*wording.findings(whole, best)),
            [*wording.METHODS, f"{binned}, {limited}.", *comparisons.methods()],
            breakdown,
            [best.headline(name) for name in ("slope", "observed_expected") if best.values[name] is not None],
        )

    def _bins(self, part: Part) -> list[dict[str, Any]]:
        cases = part.subject(Brier()).cases
        if not cases.counts.total:
            return []
        bins = Bins.of(cases.counts, self.bins, self.binning)
        sizes, ends = rows_between(cases, bins.steps), bin_limits(bins, cases, part.estimator.confidence)
        return [
            {
                "from": float(bins.edges[at + 1]),
                "to": float(bins.edges[at]),
                "n": int(sizes[at]),
                "predicted": float(bins.predicted[at]) if sizes[at] else None,
                "observed": float(bins.observed[at]) if sizes[at] else None,
                "observed_ci": ends[at],
            }
            for at in reversed(range(len(sizes)))
        ]

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        return Reliability(result.details, self.axes, palette).figures()


def _tables(breakdown: Breakdown) -> list[Table]:
    confidence, parts = level(breakdown.confidence), list(breakdown)
    few, many = len(parts) <= _MOST_ACROSS, len(parts) > MOST_ROWS
    fits: list[list[Cell]] = [[part.label, *map(part.cell, _FITS)] for part in parts]
    scores: list[list[Cell]] = [[part.label, *map(part.cell, _SCORES)] for part in parts]
    bins: list[list[Cell]] = [
        [
            part.label,
            Estimate(each["from"]),
            Estimate(each["to"]),
            each["n"],
            Estimate(each["predicted"]),
            Estimate(each["observed"], each["observed_ci"]),
        ]
        for part in parts
        for each in part.values["bins"]
    ]
    identity = "Brier score = miscalibration − discrimination + uncertainty"
    heads = ["Score", "From", "To", "Rows", "Mean risk", f"Observed ({confidence} CI)"]
    title, titles = f"Calibration, with {confidence} intervals", [_MEASURES[name].title for name in _SCORES]
    across: list[list[Cell]] = [
        [heading, *(part.cell(name) for part in parts)]
        for name, heading in (_FITS | dict(zip(_SCORES, titles, strict=True))).items()
    ]
    return [
        Table("measures", title, ["Measure", *(part.label for part in parts)], across, shown=few),
        Table("calibration", title, ["Score", *_FITS.values()], fits, folded=many, shown=not few),
        Table("brier", identity, ["Score", *titles], scores, shown=not (few or many)),
        Table("bins", "The bins", heads, bins, folded=True, shown=not many),
    ]
