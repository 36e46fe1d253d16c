"""The ways of getting an interval or a test. Each value completes "Intervals for the AUC ..."."""

import math
from dataclasses import dataclass, replace
from enum import Enum

from rocreport.stats.arrays import Interval


class Method(Enum):
    EXACT = "are exact (Clopper and Pearson, 1934)"
    LOG_RATIO = "follow the log method (Simel, Samsa and Matchar, 1991)"
    PREDICTIVE = "are logit intervals (Mercaldo, Lau and Zhou, 2007)"
    MOVER = "combine the limits of sensitivity and specificity in quadrature (Zou and Donner, 2008)"
    EMPTY_CELL = (
        "span, where a cell is empty, the values that the exact limits of sensitivity and specificity allow"
    )
    NO_SPREAD = (
        "span, where the clusters show no spread, the values that the exact limits of sensitivity and "
        "specificity allow if each cluster counts as one case"
    )
    EFFECTIVE_SIZE = "are exact for the effective sample size, where the design shows no variance"
    DELONG = "are Wald intervals from DeLong's variance (DeLong, DeLong and Clarke-Pearson, 1988)"
    DELONG_LOGIT = "are logit intervals from DeLong's variance (DeLong, DeLong and Clarke-Pearson, 1988)"
    NEWCOMBE = "are score intervals, by method 5 of Newcombe (2006), where the classes hardly overlap"
    KORN_GRAUBARD = "are exact for the effective sample size (Korn and Graubard, 1998), at most Kish's"
    JACKKNIFE = (
        "come from the delete-one-cluster jackknife, with Student's t on Kish's effective number of "
        "clusters, on a log or logit scale where a measure is bounded"
    )
    LINEARISED = "come from influence values, on a log or logit scale where a measure is bounded"
    DESIGN = (
        "come from the design's linearised variance (Lumley, 2004), with Student's t, on a log or logit "
        "scale where a measure is bounded"
    )
    GAMMA = "are gamma intervals, which allow for one more case of the greatest cost (Fay and Feuer, 1997)"
    ADDED_CASE = "are Wald intervals, with the variance of one more case of the greatest cost or gain"
    INVERTED = "come from inverting a test, with 400 simulated fits"
    PREVALENCE = "follow from the logit interval of the prevalence"
    RESAMPLED = "are normal intervals corrected for bias, from {resampling}"
    READERS = (
        "allow for the sampling of both cases and {resampling} (Obuchowski and Rockette, 1995; "
        "Hillis, 2007), with Student's t, on a log or logit scale where a measure is bounded"
    )
    RUBIN = (
        "follow Rubin's rules (Rubin, 1987), with Student's t, on a log or logit scale where a measure is "
        "bounded"
    )
    EVERY_REPEAT = "span those of the single {resampling}, where these show no variance"

    # These complete "Differences in the AUC ...".
    MCNEMAR = "between scores have the exact test of McNemar (1947) and the score interval of Tango (1998)"
    PAIRED_DELONG = "between scores have DeLong's paired two-sided test, where both had a value"
    PAIRED = "between scores have two-sided Wald tests and intervals, where both had a value"
    PAIRED_READERS = (
        "between scores have two-sided t tests and intervals that allow for the sampling of both cases and "
        "{resampling} (Obuchowski and Rockette, 1995; Hillis, 2007)"
    )
    PAIRED_RUBIN = "between scores have two-sided t tests and intervals by Rubin's rules (Rubin, 1987)"
    REPEATED_GROUPS = (
        "between groups allow for the {resampling} in the same way, with the degrees of freedom of "
        "Krishnamoorthy and Yu (2004)"
    )
    PEARSON = "between all groups have Pearson's chi-squared test"
    COCHRAN = "between all groups have one Wald test, on the scale of their intervals (Cochran, 1954)"
    GROUPS = "between two groups have two-sided Wald tests and intervals"
    RECHOSEN = (
        "between scores whose cut-offs these data chose have two-sided Wald tests and intervals, with the "
        "errors from choosing those cut-offs again in {resampling}"
    )
    SHARED_UNITS = (
        "between two groups have two-sided Wald tests and intervals that allow for shared clusters and strata"
    )

    @property
    def is_comparison(self) -> bool:
        return self.value.startswith("between")


@dataclass(frozen=True)
class Measured:
    """A measure's value, with its standard error on its own scale, its interval and the interval's method.

    An interval from Student's t has its degrees of `freedom`. `resampling` fills the gap of that name
    in the method's text.
    """

    value: float | None
    se: float | None = None
    interval: Interval | None = None
    method: Method | None = None
    freedom: float = math.inf
    resampling: str = ""

    def spanning(self, limits: Interval, method: Method | None) -> "Measured":
        """The estimate, with its interval widened to include these limits."""
        ends = [*limits, *(self.interval or ())]
        return replace(self, interval=(min(ends), max(ends)), method=method)
