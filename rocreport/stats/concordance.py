"""The share of pairs of rows in which the one with the earlier event has the more alarming score."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from rocreport.stats.arrays import Floats, Ints, Mask, dot
from rocreport.stats.design import Sample, scaled
from rocreport.stats.measures.base import Measure
from rocreport.stats.subjects import RowSubject
from rocreport.stats.weights.cox import CoxCensoring


class Followed(NamedTuple):
    """Some rows' follow-up. `event` and `competing` mark the events at or before the horizon.

    Higher `scores` point to the event.
    """

    scores: Floats
    time: Floats
    event: Mask
    competing: Mask
    sample: Sample


@dataclass(frozen=True)
class PairMeasure(Measure):
    """A concordance. If it `weights_pairs`, each counts 1 over its chance of being uncensored.

    A row with the event pairs with each row that was followed longer, or was censored at the same time.
    It also pairs with each row that had a competing event by then (Wolbers and others, 2014).

    Under a Cox model of censoring, Uno's weight would differ for every pair. Only rows with a known outcome
    then pair, at the product of their own weights (Datta, Bandyopadhyay and Satten, 2010).
    """

    needs = "follow_up"
    interval_rule = "rows"
    weights_pairs: ClassVar[bool]
    method: ClassVar[str]
    method_under_cox: ClassVar[str | None] = None

    def of(self, rows: Followed) -> RowSubject:
        sample, censoring, ones = rows.sample, rows.sample.censoring, np.ones(len(rows.time))
        undefined = RowSubject(self, None, np.zeros(len(ones)), sample)
        if not rows.event.any() or (censoring and not censoring.reaches_horizon):
            return undefined
        of_pairs = censoring if self.weights_pairs and not isinstance(censoring, CoxCensoring) else None
        if of_pairs or not self.weights_pairs:
            sample = replace(sample, reweighting=None)
        weights, factor = scaled(ones, sample.weights), of_pairs.factor if of_pairs else ones
        by_weight, by_factor = _pair_sums(rows, weights, factor)
        # Each pair is in the sums of both its rows.
        surplus, pairs = (dot(sums, weights) / 2 for sums in by_weight)
        if not pairs > 0:
            return undefined
        somers = surplus / pairs
        influence = (by_weight[0] - somers * by_weight[1]) / (2 * pairs)
        if of_pairs:
            direct = (by_factor[0] - somers * by_factor[1]) / (2 * pairs)
            influence += of_pairs.allow_for_fit(direct / np.where(factor > 0, factor, 1)) - direct
        return RowSubject(self, min(1.0, max(0.0, round((1 + somers) / 2, 14))), influence, sample)


def _pair_sums(rows: Followed, weights: Floats, factor: Floats) -> tuple[Floats, Floats]:
    """How two sums over all pairs change with each row's weight, and with the log of its factor 1 / G.

    The first sum is of concordant pairs less discordant ones, and the second of all pairs.
    """
    rank = np.unique(rows.scores, return_inverse=True)[1]
    # At equal times the events come first.
    turn = 2 * np.unique(rows.time, return_inverse=True)[1] + ~rows.event
    event, competing, reverse = rows.event, rows.competing, rank.max() - rank
    by_weight, by_factor = np.zeros((2, 2, len(rank)))

    # With a row that is followed longer, both had to stay uncensored until the event.
    later = factor[event] ** 2 * _earlier(-turn, rank, weights, -turn[event], rank[event])
    by_weight += _earlier(turn[event], reverse[event], (weights * factor**2)[event], turn, reverse)
    by_weight[:, event] += later
    by_factor[:, event] += 2 * later

    # With an earlier competing event, each had to stay uncensored until its own.
    if competing.any():
        for own, other, order, ranks in ((event, competing, turn, rank), (competing, event, -turn, reverse)):
            amounts = (weights * factor)[other]
            sums = factor[own] * _earlier(order[other], ranks[other], amounts, order[own], ranks[own])
            by_weight[:, own] += sums
            by_factor[:, own] += sums
    return by_weight, by_factor


def _earlier(turns: Ints, ranks: Ints, weights: Floats, before: Ints, against: Ints) -> Floats:
    """For each query i, two sums over the rows whose turn is less than `before[i]`.

    The first is the weight of the rows ranked below `against[i]`, less the weight of those ranked above it.
    The second is their total weight. A wavelet matrix gives both in one pass for each bit of the ranks.
    """
    order = np.argsort(turns, kind="stable")
    ranks, weights = ranks[order], weights[order]
    end = np.searchsorted(turns[order], before)
    start, total, lower = np.zeros_like(end), np.r_[0, weights.cumsum()][end], np.zeros(len(end))
    for bit in reversed(range(int(max(ranks.max(), against.max())).bit_length())):
        is_low, is_high = ranks & (1 << bit) == 0, against & (1 << bit) > 0
        lows, sums = np.r_[0, is_low.cumsum()], np.r_[0, (weights * is_low).cumsum()]
        lower += is_high * (sums[end] - sums[start])
        start, end = (
            np.where(is_high, at + lows[-1] - low, low) for at in (start, end) for low in [lows[at]]
        )
        ranks, weights = (np.r_[column[is_low], column[~is_low]] for column in (ranks, weights))
    sums = np.r_[0, weights.cumsum()]
    return np.array([2 * lower + sums[end] - sums[start] - total, total])
