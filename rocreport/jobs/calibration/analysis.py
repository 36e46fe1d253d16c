"""The measures, bins and curves of a calibration, with its tests and methods."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from rocreport.base.names import plural
from rocreport.base.numbers import round_up
from rocreport.jobs.calibration import notes
from rocreport.jobs.calibration.bins import bin_records, on_grid
from rocreport.jobs.calibration.scale import RiskScale
from rocreport.jobs.shared import distributions, measures
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.results.result import Result
from rocreport.results.tidy import Record, frame, from_records
from rocreport.stats.arrays import thin
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import Bins, certain_rows, expected_positives, isotonic, risk_quantiles
from rocreport.stats.fits.spline import Spline
from rocreport.stats.intervals import weak_calibration
from rocreport.stats.intervals.bins import bins_in_words
from rocreport.stats.intervals.calibration import band
from rocreport.stats.intervals.joint import holm
from rocreport.stats.measures.base import Measure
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

Binning = Literal["quantile", "uniform"]

_MOST_DECADES, _BARS = 5, 50
MEASURES: dict[str, type[Measure]] = {
    "intercept": Intercept,
    "slope": Slope,
    "observed_expected": ObservedExpected,
    "ici": Ici,
    "e90": E90,
    "brier": Brier,
    "miscalibration": Miscalibration,
    "discrimination": Discrimination,
    "uncertainty": Uncertainty,
    "log_loss": LogLoss,
    "scaled_brier": ScaledBrier,
}
# Sentences for the methods, each with the measures that it describes.
_OF_MEASURES = {
    "The integrated calibration index (ICI) is the curve's mean distance from the predicted risk, and "
    "E90 the 90th percentile of that distance (Austin and Steyerberg, 2019).": ("ici", "e90"),
    "The Brier score was decomposed by isotonic regression (Dimitriadis, Gneiting and Jordan, 2021).": (
        "miscalibration",
        "discrimination",
        "uncertainty",
    ),
    "E90, miscalibration and discrimination have no intervals, since chance alone biases them upwards.": (
        "e90",
        "miscalibration",
        "discrimination",
    ),
}


def result(
    breakdown: Breakdown, featured: Mapping[str, type[Measure]], bins: int, binning: Binning, axes: str
) -> Result:
    """The job's result. The page shows the `featured` measures, and the results file has all of them."""
    kinds = {**featured, **MEASURES, "ece": Ece}
    shown: dict[ScorePart, list[Record]] = {}
    for part in breakdown:
        for name, kind in kinds.items():
            if kind is Ece:
                part.estimate(name, Ece(bins, binning))
            else:
                measures.estimate(part, name, kind, None)
        counts, part.values["bins"] = part.cases(as_risks=True).counts, []
        if counts.total:
            exact = Bins.of(counts, bins, binning)
            part.values["bins"] = shown[part] = bin_records(part, exact)
            if (grid := part.table.shown_risks(part.score).counts).is_coarse:
                shown[part] = bin_records(part, on_grid(exact, counts, grid))
    tests = _tests(breakdown)
    # Scores are compared only on request, and by proper scoring rules.
    proper = [] if breakdown.reference is None else ["brier", "log_loss"]
    comparisons = Comparisons.of(breakdown, ["intercept", "slope"], between_scores=proper)
    scale = _scale({part: shown[part] for part in breakdown.whole}, axes)
    risks = {part: _mean_risks(part) for part in shown}
    tidy = breakdown.tidy(
        bins=from_records(part.keys | row for part in shown for row in shown[part]),
        tests=from_records(part.keys | {"p_holm": part.values["calibration_p_holm"]} for part in breakdown),
        calibration=from_records(_whole_test(part) for part in breakdown.whole),
        smooth=breakdown.frame(lambda part: _smooth(part, risks[part], scale), shown),
        isotonic=breakdown.frame(lambda part: _isotonic(risks[part], scale), shown),
        distributions=breakdown.frame(lambda part: _risks(part, scale), shown),
    )
    tidy = replace(tidy, further=kinds.keys() - featured.keys())
    further = [line for line, names in _OF_MEASURES.items() if featured.keys().isdisjoint(names)]
    of_featured = [line for line in _OF_MEASURES if line not in further]
    binned = f"Risks were grouped into at most {plural(bins, f'{binning} bin')}"
    limited = bins_in_words(breakdown.whole[0].cases(as_risks=True), breakdown.confidence)
    methods = [*_methods(breakdown), *of_featured, *tests, f"{binned}, {limited}."]
    if tidy.min_rows > 1:
        step = breakdown.whole[0].table.plan.unit.count(tidy.min_rows)
        methods.append(f"The edges of the bins shown were moved to cut-offs at least {step} apart.")
    warnings = list(notes.of_calibration(breakdown, bins))
    result = breakdown.result(tidy, methods, warnings, details=scale)
    return comparisons.added_to(replace(result, further_methods=further))


def _whole_test(part: ScorePart) -> Record:
    """A score's unadjusted p-value, and whether fitting it to these rows makes it right on average."""
    return part.keys | {"p": part.values["calibration_p"], "is_fitted": part.score.is_cross_validated}


def _test(part: ScorePart) -> weak_calibration.Tested:
    if not part.table.repeats:
        return weak_calibration.of_risks(part.cases(as_risks=True))
    means = part.estimator.joint([part.mean(Intercept()), part.mean(Slope())], same_rows=True)
    return weak_calibration.Tested(means.equals([0, 1]).p, (weak_calibration.Test.WALD,))


def _tests(breakdown: Breakdown) -> list[str]:
    """Records the tests' p-values, and returns their methods. The groups get their own correction."""
    tested = {part: _test(part) for part in breakdown}
    in_groups = [part for part in breakdown if part.group is not None]
    used = {test for outcome in tested.values() for test in outcome.tests}
    methods = [test.value for test in weak_calibration.Test if test in used]
    for family, across in ((breakdown.whole, "the scores"), (in_groups, "all groups")):
        p_values = [tested[part].p for part in family]
        for part, p, adjusted in zip(family, p_values, holm(p_values), strict=True):
            part.values.update(calibration_p=p, calibration_p_holm=adjusted)
        if sum(p is not None for p in p_values) > 1:
            methods.append(f"The p-values of calibration were adjusted across {across} (Holm, 1979).")
    return methods


def _methods(breakdown: Breakdown) -> Iterator[str]:
    cases = [part.cases(as_risks=True) for part in breakdown]
    yield (
        "The calibration intercept comes from a logistic fit with the logit of the risk as offset, and the "
        "slope from one on that logit (Cox, 1958), both with sandwich errors."
    )
    if any(certain_rows(part.cases(as_risks=True)) for part in breakdown.whole):
        yield (
            "In every fit to n risks, those of 0 and 1 were clipped to 1 / 2n and 1 − 1 / 2n, or to the most "
            "extreme other risk if that lay further out."
        )
    yield (
        "The smooth curve is a logistic fit on a restricted cubic spline of the logit, with knots at its "
        "5th, 35th, 65th and 95th percentiles (Harrell, 2015) and a pointwise Wald band."
    )
    if any((spline := Spline.of(of_part.counts)) and spline.rare_knots for of_part in cases):
        yield "Where that fit has no maximum, the knots are the rarer class's 10%, 50% and 90% points."


def _mean_risks(part: ScorePart) -> Counts:
    """The counts that may be shown, with each step of a grid placed at the mean risk of its rows."""
    if not (grid := part.table.shown_risks(part.score).counts).is_coarse:
        return grid
    counts = part.cases(as_risks=True).counts
    steps = np.r_[0, part.cases().counts.steps(part.table.shown(part.score).counts.scores)]
    sums = np.array([expected_positives(counts, *ends) for ends in pairwise(steps)])
    return Counts(np.maximum.accumulate(-sums / np.diff(grid.tp + grid.fp)), grid.tp, grid.fp)


def _scale(parts: Mapping[ScorePart, Sequence[Record]], axes: str) -> RiskScale:
    """`axes` is linear, log, or auto: log where most cases would pile up in the corner."""
    shares = np.array([0.99, 0.25, 5e-4])
    quantiles = [risk_quantiles(part.cases(as_risks=True).counts, shares) for part in parts]
    least, most, top = np.array(quantiles).T
    high = round_up(max(top.max(), *(row["observed"] or 0 for bins in parts.values() for row in bins)))
    high = 1.0 if high > 0.6 else high
    piled = most.max() < 0.08 * high and most.min() > 0
    if axes == "linear" or (axes == "auto" and not piled):
        return RiskScale(0.0, high)
    last = math.ceil(math.log10(high))
    first = math.floor(math.log10(max(least.min(), 10.0 ** (last - _MOST_DECADES))))
    return RiskScale(10.0 ** min(first, last - 2), high)


def _smooth(part: ScorePart, shown: Counts, scale: RiskScale) -> pl.DataFrame | None:
    """The spline curve over the range of the risks. Points are denser at the ends, where it bends most."""
    cases = part.cases(as_risks=True)
    if not (spline := Spline.of(cases.counts)):
        return None
    along = (1 - np.cos(np.linspace(0, np.pi, 70))) / 2
    risks = np.unique(scale.at(along).clip(*scale.held(shown.extent)))
    observed, low, high = band(spline, cases, risks, part.estimator.confidence)
    return frame(predicted=risks, observed=observed, low=low, high=high)


def _isotonic(shown: Counts, scale: RiskScale) -> pl.DataFrame:
    risks, shares = isotonic(shown)
    kept = thin(np.log(scale.held(risks)) if scale.low else scale.held(risks), scale.held(shares), 160)
    return frame(predicted=risks[kept], observed=shares[kept])


def _risks(part: ScorePart, scale: RiskScale) -> pl.DataFrame:
    edges = scale.at(np.arange(_BARS + 1) / _BARS)
    counts, shown = part.cases(as_risks=True).counts, part.table.shown_risks(part.score).counts
    bars = distributions.bars(counts, shown, edges, log=bool(scale.low))
    return bars.frame(part.binary.positive, part.binary.negative)
