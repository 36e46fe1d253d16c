"""The measures, bins and curves of a calibration, with its warnings and methods."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from rocreport.base.names import listing, plural
from rocreport.base.notes import Note
from rocreport.base.numbers import round_up
from rocreport.jobs.calibration.bins import bin_records, on_grid
from rocreport.jobs.calibration.scale import RiskScale
from rocreport.jobs.shared import distributions
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.results.result import Result
from rocreport.results.tidy import Record, frame, from_records
from rocreport.stats.arrays import thin
from rocreport.stats.calibration import (
    Bins,
    certain_rows,
    expected_positives,
    isotonic,
    risk_quantiles,
)
from rocreport.stats.counts import Counts
from rocreport.stats.intervals.bins import bins_in_words
from rocreport.stats.intervals.calibration import band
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
from rocreport.stats.spline import Spline

Binning = Literal["quantile", "uniform"]

_MOST_DECADES, _BARS = 5, 50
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
_METHODS = (
    "The calibration intercept comes from a logistic fit with the logit of the risk as offset, and the slope "
    "from one on that logit (Cox, 1958).",
    "The smooth curve is a logistic fit on a restricted cubic spline of that logit, with knots at its 5th, "
    "35th, 65th and 95th percentiles (Harrell, 2015) and a pointwise Wald band.",
    "The integrated calibration index (ICI) is its mean distance from the predicted risk, and E90 the 90th "
    "percentile of that distance (Austin and Steyerberg, 2019).",
    "The Brier score was decomposed by isotonic regression (Dimitriadis, Gneiting and Jordan, 2021).",
)


def result(breakdown: Breakdown, bins: int, binning: Binning, axes: str) -> Result:
    shown: dict[ScorePart, list[Record]] = {}
    for part in breakdown:
        for name, measure in (_MEASURES | {"ece": Ece(bins, binning)}).items():
            part.estimate(name, measure)
        counts, part.values["bins"] = part.cases(as_risks=True).counts, []
        if counts.total:
            part.values["bins"] = shown[part] = bin_records(part, own := Bins.of(counts, bins, binning))
            if (grid := part.table.shown_risks(part.score).counts).is_coarse:
                shown[part] = bin_records(part, on_grid(own, counts, grid))
    comparisons = Comparisons.of(breakdown, ["intercept", "slope"], between_scores=False)
    scale = _scale({part: shown[part] for part in breakdown.whole}, axes)
    risks = {part: _mean_risks(part) for part in shown}
    tidy = breakdown.tidy(
        bins=from_records(part.keys | own for part in shown for own in shown[part]),
        smooth=breakdown.frame(lambda part: _smooth(part, risks[part], scale), shown),
        isotonic=breakdown.frame(lambda part: _isotonic(risks[part], scale), shown),
        distributions=breakdown.frame(lambda part: _risks(part, scale), shown),
    )
    binned = f"Risks were grouped into at most {plural(bins, f'{binning} bin')}"
    limited = bins_in_words(breakdown.whole[0].cases(as_risks=True), breakdown.confidence)
    methods = [*_METHODS, f"{binned}, {limited}."]
    if tidy.min_rows > 1:
        methods.append(
            f"The edges of the bins shown were moved to cut-offs at least {tidy.min_rows} rows apart."
        )
    return comparisons.added_to(breakdown.result(tidy, methods, _notes(breakdown, bins), details=scale))


def _mean_risks(part: ScorePart) -> Counts:
    """The counts that may be shown. A step of a grid stands at the mean risk of its rows."""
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
    high = round_up(max(top.max(), *(own["observed"] or 0 for bins in parts.values() for own in bins)))
    high = 1.0 if high > 0.6 else high
    piled = most.max() < 0.08 * high and most.min() > 0
    if axes == "linear" or (axes == "auto" and not piled):
        return RiskScale(0.0, high)
    last = math.ceil(math.log10(high))
    first = math.floor(math.log10(max(least.min(), 10.0 ** (last - _MOST_DECADES))))
    return RiskScale(10.0 ** min(first, last - 2), high)


def _smooth(part: ScorePart, shown: Counts, scale: RiskScale) -> pl.DataFrame | None:
    """Within the risks that were given, at points ever closer towards the ends, where the logit bends it."""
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


def _notes(breakdown: Breakdown, asked: int) -> list[Note]:
    notes = []
    for part in breakdown.whole:
        cases = part.cases(as_risks=True)
        if certain := certain_rows(cases):
            text = (
                f"{part.label} is exactly 0 or 1 in {plural(certain, 'row')}, which the intercept and slope "
                "leave out."
            )
            if part.values["log_loss"] == math.inf:
                text += " One of them is wrong, so the log loss is infinite."
            notes.append(Note("certain-risks", text))
        made = len(part.values["bins"])
        if made <= asked / 2 and made < len(cases.counts.keys):
            problem = f"Tied risks leave {part.label} with {plural(made, 'bin')} of {asked:,}"
            remedy = "Read the curve rather than the bins, or set `binning: uniform`."
            notes.append(Note("bins-merged", f"{problem}, which can hide miscalibration. {remedy}"))
    lacking: dict[str, list[str]] = {}
    for part in breakdown:
        fits = {"intercept": "intercept", "slope": "slope", "ici": "curve"}
        if part.binary.curve.has_both and (nouns := [fits[n] for n in fits if part.values[n] is None]):
            lacking.setdefault(listing(nouns), []).append(part.in_prose)
    for names, labels in lacking.items():
        problem = f"The calibration {names} of {listing(labels, most=4)} cannot be estimated"
        cause = "the risks do not vary, or the classes overlap too little"
        notes.append(Note("fit-undefined", f"{problem}: {cause}."))
    return notes
