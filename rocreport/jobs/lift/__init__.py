"""How many of the positives the top of a ranking holds."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from rocreport.base import limits
from rocreport.base.options import one_or_more
from rocreport.jobs.lift import wording
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.contract import Context, GroupedJob, WithReference
from rocreport.jobs.shared.curves import on_grid
from rocreport.results.result import Result
from rocreport.results.tidy import Record, frame
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.stats.arrays import Floats
from rocreport.stats.intervals.estimator import Measured
from rocreport.stats.measures.gain import Gain, gains, step_at
from rocreport.stats.privacy.grid import shortest

_Share = Annotated[float, Field(ge=1e-9, le=1)]
# Under this prevalence, all that matters would lie against the left edge of a linear axis.
_RARE = 0.03
_METHOD = (
    "The gain is the share of the positives among a top share of the ranking, interpolated linearly "
    "across tied scores, and the lift is the gain over that share."
)


class Lift(WithReference, GroupedJob):
    """The share of the positives in each top share of the cases, and how many times chance that is."""

    heading = "Gains and lift"
    drawn_by = "rocreport.jobs.lift.figures:draw"
    family_by = "rocreport.jobs.shared.families:lift"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    at: Annotated[list[_Share], Field(min_length=1, max_length=limits.SHARES), one_or_more(_Share)] = [
        0.01, 0.05, 0.1, 0.2, 0.5,
    ]  # fmt: skip
    """The top shares of the cases at which to report the gain and the lift."""

    def _main(self, breakdown: Breakdown) -> float:
        """The share of the headlines and tests: the one in `at` that is nearest to the prevalence."""
        prevalence = breakdown.whole[0].binary.curve.prevalence
        return min(self.at, key=lambda share: abs(math.log(share / prevalence)))

    def _shown(self, part: ScorePart, main: float) -> list[float]:
        """The shares to tabulate. A default share is left out if it would single out a few rows."""
        if part.table.min_rows == 1 or "at" in self.model_fields_set:
            return self.at
        if part.group is None:
            fits = on_grid(part, np.array(_cutoffs_of(part, self.at))).tolist()
        else:
            fits = [share * part.cases().size >= part.table.min_rows for share in self.at]
        return [share for share, is_shown in zip(self.at, fits, strict=True) if is_shown or share == main]

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        breakdown = Breakdown.of(self, context)
        stated = self.at if "at" in self.model_fields_set else [self._main(breakdown)]
        for part in breakdown.whole:
            yield GridRequest(part.table, part.score, _cutoffs_of(part, stated))
            yield GridRequest(part.table, part.score, _cutoffs_of(part, self.at), stated=False)

    def compute(self, context: Context) -> Result:
        context.table()
        breakdown = Breakdown.of(self, context)
        main = self._main(breakdown)
        for part in breakdown:
            part.values.update(points=[_point(part, share) for share in self.at], share=main)
            part.estimate("gain", Gain(main, named=True))
        comparisons = Comparisons.of(breakdown, ["gain"])
        drawn: dict[ScorePart, Floats] = {}
        for parts in (breakdown.whole, *map(breakdown.groups_of, breakdown.whole)):
            drawn |= dict.fromkeys(parts, self._shares(parts))
        curves = breakdown.frame(lambda part: _curve(part, drawn[part]), breakdown.drawn)
        cutoffs = breakdown.frame(lambda part: _cutoffs(part, self._shown(part, main)))
        tidy = breakdown.tidy({"share": main}, gains=curves, cutoffs=cutoffs)
        return comparisons.added_to(breakdown.result(tidy, [_METHOD]))

    def _shares(self, parts: Sequence[ScorePart]) -> Floats:
        """The shares at which to draw these parts' curves: evenly from 0, or else spaced for a log axis."""
        curves = [part.binary.curve for part in parts if part.binary.curve.has_both]
        prevalence = min((curve.prevalence for curve in curves), default=1)
        if prevalence >= _RARE and min(self.at) >= 0.01:
            return np.union1d(np.linspace(0, 1, 201 if len(parts) <= 3 else 101), self.at)
        start = max(-9, math.floor(math.log10(min(prevalence / 2, *self.at))))
        return np.union1d(np.logspace(start, 0, 121), self.at)


def _cutoffs(part: ScorePart, shares: Sequence[float]) -> pl.DataFrame:
    """The last score within each share. For privacy, a round cut-off replaces it, and a group has none."""
    if part.table.min_rows == 1:
        cutoffs = [_last_score(part, share) for share in shares]
        return frame(share=shares, cutoff=cutoffs, rounded=list(map(part.binary.rounded, cutoffs)))
    if part.group is not None:
        return frame(share=shares)
    return frame(share=shares, cutoff=_cutoffs_of(part, shares)).with_columns(rounded="cutoff")


def _cutoffs_of(part: ScorePart, shares: Sequence[float]) -> list[float]:
    """The shortest decimals that flag these shares."""
    counts = part.cases().counts
    steps = [step_at(counts, share) for share in shares]
    return [shortest(counts, at, at) if at < len(counts.keys) else -counts.sign * math.inf for at in steps]


def _last_score(part: ScorePart, share: float) -> float | None:
    counts = part.cases().counts
    return counts.threshold(step_at(counts, share))


def _point(part: ScorePart, share: float) -> Record:
    gain = part.measure(Gain(share))
    point = {"share": share, "threshold": part.score.stored(_last_score(part, share))}
    ends = gain.interval and (gain.interval[0] / share, gain.interval[1] / share)
    lift = Measured(gain.value and gain.value / share, gain.se and gain.se / share, ends, gain.method)
    point |= part.record("gain", gain, share=share) | part.record("lift", lift, share=share)
    folds = part.over_folds("gain", Gain(share), share=share)
    return point | ({"folds": {"gain": folds}} if folds else {})


def _curve(part: ScorePart, shares: Floats) -> pl.DataFrame | None:
    if not part.binary.curve.has_both:
        return None
    counts = part.table.shown(part.score).counts
    if counts.is_coarse and len(counts.keys) < len(shares):
        corners = (counts.tp + counts.fp) / counts.total
        shares = np.r_[shares[0], corners[corners > shares[0]]]
    curve = frame(share=shares, gain=gains(counts, shares))
    return curve.with_columns(lift=(pl.col("gain") / pl.col("share")).fill_nan(None))
