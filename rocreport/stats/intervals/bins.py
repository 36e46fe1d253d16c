"""Intervals for the observed risk in a calibration's bins."""

import numpy as np

from rocreport.base.numbers import level
from rocreport.stats.arrays import Amounts, Floats, Interval, critical_z
from rocreport.stats.cases import Cases
from rocreport.stats.fits.calibration import Bins, rows_between
from rocreport.stats.intervals import repeats, scales
from rocreport.stats.intervals.classical import exact_limits
from rocreport.stats.intervals.joint import covariance_of


def bin_variances(bins: Bins, cases: Cases) -> tuple[Floats, Floats | None]:
    """The variance of each bin's observed share, and the covariance of all where clusters tie them."""

    def linearised() -> tuple[Floats, Floats | None]:
        influences = map(bins.influence, np.eye(len(bins.amounts)))
        if not cases.sample.has_clusters:
            return np.array([cases.variance(influence) for influence in influences]), None
        covariance = covariance_of(list(map(cases.deviations, influences)), share_units=True)
        return covariance.diagonal().clip(0), covariance

    if cases.sample.independent:
        return bins.observed * (1 - bins.observed) / bins.amounts.clip(1), None
    return cases.counts.remember(bins, linearised)


def _errors(bins: Bins, cases: Cases, confidence: float) -> repeats.Pointwise:
    if cases.sample.repeats > 1:
        stacked = repeats.Stacked(cases, confidence)
        by_bin = [stacked.pointwise([bins.influence(pull)], np.eye(1)) for pull in np.eye(len(bins.amounts))]
        return repeats.Pointwise(*np.hstack(by_bin))
    critical = scales.critical(confidence, cases.sample.degrees_of_freedom)
    return repeats.Pointwise(bin_variances(bins, cases)[0], np.array(critical))


def bin_limits(bins: Bins, cases: Cases, confidence: float) -> list[Interval | None]:
    """Exact limits. Under a design, they use each bin's effective size (Korn and Graubard, 1998)."""
    if (weighting := cases.to_prevalence) and (sampled := cases.sampled):
        down, up = weighting.scales

        def moved(share: float) -> float:
            return share * up / (share * up + (1 - share) * down)

        as_sampled = bin_limits(Bins.between(sampled.counts, bins.edges[::-1]), sampled, confidence)
        return [limits and (moved(limits[0]), moved(limits[1])) for limits in as_sampled]
    share = bins.observed
    sizes: Amounts = bins.amounts
    hits = (share * sizes).round()
    if not (cases.sample.degrees_of_freedom > 0 or cases.sample.repeats > 1):
        return [None] * len(sizes)
    if not cases.sample.independent:
        variance, critical = _errors(bins, cases, confidence)
        # A bin of one class shows no variance, so it gets its share of all rows' effective size.
        worth = min(1, sum(cases.effective_sizes) / (cases.size - cases.n_lost))
        sizes = rows_between(cases, bins.steps) / cases.sample.repeats * worth
        varies = variance > 1e-18 * share * (1 - share)
        sizes = np.divide(share * (1 - share), variance, out=sizes.astype(float), where=varies)
        sizes *= (critical_z(confidence) / critical) ** 2
        hits = share * sizes
    low, high = exact_limits(hits, sizes, confidence)
    ends = zip(low.tolist(), high.tolist(), strict=True)
    return [limits if amount else None for amount, limits in zip(bins.amounts, ends, strict=True)]


def bins_in_words(cases: Cases, confidence: float) -> str:
    if cases.sampled:
        return f"{bins_in_words(cases.sampled, confidence)}, moved to the prevalence by Bayes' rule"
    exact = f"with exact {level(confidence)} intervals"
    if cases.sample.independent:
        return f"{exact} (Clopper and Pearson, 1934)"
    return f"{exact} for each bin's effective size (Korn and Graubard, 1998)"
