import math

from rocreport.stats.arrays import Floats
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.measures.base import RiskMeasure
from rocreport.stats.measures.brier import Brier

# With a rare class, a few high risks make most of the variance, and a small sample often has none of them.
# 100 cases is the usual minimum for a validation study (Vergouwe and others, 2005).
_RARE, _LEAST_CASES = 0.02, 100


class ScaledBrier(RiskMeasure):
    """1 minus the ratio of the Brier score to that of giving everyone the prevalence."""

    title = "Scaled Brier score"
    bounds = (-math.inf, 1)

    def value(self, counts: Counts) -> float | None:
        if not counts.has_both:
            return None
        return 1 - Brier().value(counts) / (counts.prevalence * (1 - counts.prevalence))

    def why_no_interval(self, cases: Cases) -> str | None:
        counts = cases.counts
        for amount, size in zip((counts.positives, counts.negatives), cases.effective_sizes, strict=True):
            if 0 < amount < _RARE * counts.total and size < _LEAST_CASES:
                rare = f"a class that is under {_RARE:.0%} of all"
                return f"it would be too narrow with fewer than {_LEAST_CASES} independent members of {rare}"
        return None

    def slopes(self, counts: Counts) -> tuple[Floats, Floats]:
        share = counts.prevalence
        null = share * (1 - share)
        through_null = Brier().value(counts) / null * (1 - 2 * share) / counts.total
        positive, negative = Brier().slopes(counts)
        return (through_null * (1 - share) - positive) / null, (-through_null * share - negative) / null
