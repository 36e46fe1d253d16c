"""Whether two scores' counts could be set against each other, to single out rows that neither does alone."""

import numpy as np

from rocreport.stats.arrays import Amounts
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import rows_between


def are_twins(first: Cases, second: Cases) -> bool:
    """Whether two scores put the same rows in the same order, with the same ties.

    A risk and its logit do, and so does one column in two sources that read the same file.
    """
    a, b = first.counts, second.counts
    if a is b or len(a.keys) != len(b.keys) or first.size != second.size:
        return a is b
    return _are_equal(a.keys, b.keys) or (_are_equal(a.tp, b.tp) and _are_equal(a.fp, b.fp))


def are_reversed(first: Cases, second: Cases) -> bool:
    """Whether two scores are one column, read in opposite directions."""
    a, b = first.counts, second.counts
    is_alike = a.sign != b.sign and len(a.keys) == len(b.keys) and first.size == second.size
    return is_alike and _are_equal(a.keys, -b.keys[::-1])


def are_relatives(first: Cases, second: Cases) -> bool:
    """Whether two scores' points lie along one ROC curve, as those of a marker and of its grade do."""
    a, b = sorted((first.counts, second.counts), key=lambda counts: len(counts.keys))
    if first.size != second.size or not (a.has_both and b.has_both):
        return False
    # Most pairs of scores part at the middle point already, which saves a pass over all the others.
    middle = slice(len(a.tp) // 2, len(a.tp) // 2 + 1)
    return all(_lie_along(a.tp[some], a.fp[some], b) for some in (middle, slice(None)))


def is_part(part: Cases, whole: Cases) -> bool:
    """Whether the `whole` has more rows, and at each score all that the `part` has."""
    own, keys = part.counts.keys, whole.counts.keys
    if part.size >= whole.size or len(own) > len(keys):
        return False
    places = np.searchsorted(keys, own).clip(max=len(keys) - 1)
    if not np.array_equal(keys[places], own):
        return False
    few, many = (rows_between(cases, np.arange(len(cases.counts.tp))) for cases in (part, whole))
    return bool((few <= many[places]).all())


def _are_equal(first: Amounts, second: Amounts) -> bool:
    middle = len(first) // 2
    return (not middle or first[middle] == second[middle]) and np.array_equal(first, second)


def _lie_along(tp: Amounts, fp: Amounts, curve: Counts) -> bool:
    """Whether no point of the curve has more of one class, and less of the other, than any of these."""
    slack = 1e-9 * curve.total if curve.weighted else 0
    for own, other, along, across in ((tp, fp, curve.tp, curve.fp), (fp, tp, curve.fp, curve.tp)):
        beyond = np.searchsorted(along, own + slack, side="right").clip(max=len(along) - 1)
        if (across[beyond] + slack < other).any():
            return False
    return True
