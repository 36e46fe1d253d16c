"""The digits of an explorer's readouts."""

import math

from rocreport.base.numbers import fixed


def rate_readout(rate: float | None, places: int) -> str:
    """A rate very near 0 or 1 gets three digits of its distance from there, or it would seem not to move."""
    gap = 0 if rate is None else min(rate, 1 - rate)
    if 1e-9 < gap < 1 / 10 ** max(2, places - 1):
        places = min(9, 2 - math.floor(math.log10(gap)))
    return fixed(rate, places)
