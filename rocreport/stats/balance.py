"""Standardized differences between groups. With more than two, each is the largest between any pair."""

import numpy as np

from rocreport.stats.arrays import Floats


def of_means(means: Floats, sds: Floats) -> float | None:
    """The absolute difference of two means, over the root of the mean of their variances (Austin, 2009)."""
    first, second = np.triu_indices(len(means), 1)
    gaps, spreads = np.abs(means[first] - means[second]), np.hypot(sds[first], sds[second]) / np.sqrt(2)
    return _largest(gaps, spreads)


def of_shares(shares: Floats) -> float | None:
    """The Mahalanobis distance of Yang and Dalton (2012). `shares` has a row for each group.

    Two groups' mean covariance is that of their mean shares, less a matrix of rank one. The Sherman-Morrison
    formula therefore gives the distance without an inverse, and empty categories need no special case.
    """
    first, second = (shares[side] for side in np.triu_indices(len(shares), 1))
    totals = np.where(first + second > 0, first + second, 1)
    distances = (2 * (first - second) ** 2 / totals).sum(axis=1)
    overlaps = (2 * first * second / totals).sum(axis=1)  # Equals 1 - distances / 4, and is exact at 0.
    return _largest(np.sqrt(distances), np.sqrt(overlaps))


def _largest(gaps: Floats, spreads: Floats) -> float | None:
    """The largest gap / spread. None if there is no pair, or if a pair differs but has no spread."""
    if not len(gaps) or (gaps[spreads == 0] > 0).any():
        return None
    return float(np.max(gaps[spreads > 0] / spreads[spreads > 0], initial=0))
