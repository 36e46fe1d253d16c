"""The uncertainty of a whole ROC curve, and of a cut-off chosen from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from rocreport.stats.arrays import Floats, Interval, Ints, critical_z, dot
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.cutoffs.rules import Rule
from rocreport.stats.intervals import scales
from rocreport.stats.intervals.resampling import BATCH, GRID, Draws, Resampler, grid
from rocreport.stats.measures.auc import Auc


@dataclass(frozen=True)
class Band:
    """Pointwise limits of sensitivity at some false-positive rates. `method` completes "The bands ..."."""

    rates: Floats
    low: Floats
    high: Floats
    method: str


@dataclass(frozen=True)
class CutoffSpread:
    """A chosen cut-off's interval, and its rates on the rows that each resample left out.

    `interval` has an infinite end where resamples call nothing positive. `unreachable` is the share of
    resamples in which no cut-off met the target. Cases with prices have the mean `costs` of a positive and
    of a negative that was left out.
    """

    interval: Interval | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    unreachable: float = 0
    costs: Sequence[float] = ()


def _tails(cases: Cases, confidence: float) -> list[float]:
    """The quantiles for a percentile interval. With few units they lie further out, as Student's t does."""
    tail = float(ndtr(-scales.critical(confidence, cases.sample.degrees_of_freedom)))
    return [tail, 1 - tail]


def band(cases: Cases, rates: Floats, resampler: Resampler, confidence: float) -> Band:
    cases = cases.sampled or cases
    if cases.sample.independent:
        return _combined_band(cases.counts, rates, confidence)

    def sensitivities(draws: Draws) -> Floats:
        _, tp, fp = draws.with_both_classes()
        # Just past a vertical stretch of the curve, so that its top is read.
        drawn = [np.interp(rates * x[-1] * (1 + 1e-12), x, y) / y[-1] for x, y in zip(fp, tp, strict=True)]
        return np.array(drawn).reshape(-1, len(rates))

    batches = resampler.map(cases, grid(cases.counts), sensitivities)
    low, high = np.quantile(np.concatenate(batches), _tails(cases, confidence), axis=0)
    return Band(rates, low, high, f"are percentiles from {resampler.in_words(cases)}")


def _wilson(shares: Floats, size: float, z: float) -> tuple[Floats, Floats]:
    pull = z * z / size
    reach = np.sqrt(pull * shares * (1 - shares) + pull * pull / 4)
    return ((shares + pull / 2 - reach) / (1 + pull)).clip(0), (shares + pull / 2 + reach) / (1 + pull)


def _combined_band(counts: Counts, rates: Floats, confidence: float) -> Band:
    """Combines two errors: of sensitivity at a fixed cut-off, and of the cut-off that gives each rate."""
    z, (fpr, se) = critical_z(confidence), counts.trace()
    centre = np.interp(rates * (1 + 1e-12), fpr, se)
    # The share of these negatives that lies above the population's cut-off is binomial.
    reach = z * np.sqrt(rates * (1 - rates) / counts.negatives)
    moved = np.interp(rates - reach - 1e-12, fpr, se), np.interp(rates + reach + 1e-12, fpr, se)
    binomial = _wilson(centre, counts.positives, z)
    below, above = (np.hypot(a - centre, b - centre) for a, b in zip(binomial, moved, strict=True))
    method = "combine in quadrature the binomial errors of both rates (Zou and Donner, 2008)"
    return Band(rates, np.where(rates < 1, centre - below, 1).clip(0), (centre + above).clip(max=1), method)


def cutoff_spread(
    cases: Cases,
    rule: Rule,
    prevalence: float | None,
    chosen: float | None,
    resampler: Resampler,
    confidence: float,
) -> CutoffSpread:
    """Choose the cut-off again in each resample, and try it on the rows that the resample left out."""
    if not cases.classes_can_vary:
        return CutoffSpread()
    steps = grid(cases.counts, chosen, corners=not rule.needs_every_step)

    def choose(draws: Draws) -> tuple[Ints, Floats]:
        picks = draws.chosen(rule, prevalence)
        met = np.flatnonzero(picks >= 0)
        sums = [(side[met, picks[met]].sum(), side[met, -1].sum()) for side in draws.left_out()]
        return picks[draws.with_both_classes()[0]], np.array(sums)

    if cases.sample.independent and len(cases.counts.corners.keys) > GRID:
        ((trial, _),) = replace(resampler, resamples=BATCH).map(cases, steps, choose, within_classes=True)
        steps = _around(steps, trial)
    batches, sums = zip(*resampler.map(cases, steps, choose, within_classes=True), strict=True)
    picked, left_out = np.concatenate(batches), np.sum(sums, axis=0)
    unreachable = float(np.mean(picked < 0))
    if not left_out[:2, 1].all():
        return CutoffSpread(unreachable=unreachable)
    thresholds = np.r_[cases.counts.sign * np.inf, cases.counts.only(steps).scores]
    ends = np.quantile(picked[picked >= 0], _tails(cases, confidence), method="inverted_cdf")
    low, high = np.sort(thresholds[ends.astype(int)])
    se, fpr, *costs = (left_out[:, 0].reshape(-1, 2) / left_out[:2, 1]).ravel().tolist()
    return CutoffSpread((float(low), float(high)), se, 1 - fpr, unreachable, costs)


def _around(steps: Ints, picked: Ints) -> Ints:
    """All steps near those that a trial picked, and a few of the others, where drawing would be wasted."""
    if picked.min() < 0:
        return steps
    at, margin = np.arange(len(steps)), np.ptp(steps[picked]) / 2
    is_near = (steps >= steps[picked.min()] - margin) & (steps <= steps[picked.max()] + margin)
    # The neighbours of a lone best step are its only rivals.
    is_near[max(0, picked.min() - 2) : picked.max() + 3] = True
    return steps.compress(is_near | (at % 12 == 0) | (at == at[-1]))


def equivalent_size(cases: Cases) -> float | None:
    """How many independent rows from the same population would give an AUC the variance that it has here."""
    counts = cases.counts
    if cases.sample.independent or not cases.classes_can_vary or counts.area() in (0, 1):
        return None
    influence = Auc().influence(counts)
    corners, variance = counts.corners, cases.variance(influence)
    of_one = dot(np.diff(corners.tp), influence.positive**2) + dot(np.diff(corners.fp), influence.negative**2)
    return of_one * counts.total / variance if variance else None
