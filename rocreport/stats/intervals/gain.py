"""The gain in a top share, with an interval that also holds where that share has few cases."""

from dataclasses import replace

from rocreport.stats.cases import Cases
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.gain import Gain, step_at
from rocreport.stats.measures.ppv import Ppv
from rocreport.stats.measures.sensitivity import Sensitivity


class _AllOrNone(Sensitivity):
    title = "Gain where it is 0 or 1"


class _TopPrecision(Ppv):
    title = "Precision that widens a small top share's gain"


def estimate_gain(estimator: Estimator, share: float, cases: Cases) -> Measured:
    found, counts = estimator.estimate(Gain(share), cases), cases.counts
    if found.value is None:
        return found
    if share == 1:
        return Measured(1.0, 0.0, (1.0, 1.0))
    cutoff = counts.threshold(step_at(counts, share))
    if found.value in (0, 1):  # That shows no spread, but the same sensitivity has limits.
        return replace(found, interval=estimator.estimate(_AllOrNone(cutoff), cases).interval)
    if share >= counts.prevalence or not found.interval:
        return found
    # Here the gain moves with the precision, which may rest on few negatives or none.
    precision = estimator.estimate(_TopPrecision(cutoff), cases)
    if not (precision.value and precision.interval):
        return found
    low, high = (found.value * end / precision.value for end in precision.interval)
    return replace(found, interval=(min(low, found.interval[0]), min(1.0, max(high, found.interval[1]))))
