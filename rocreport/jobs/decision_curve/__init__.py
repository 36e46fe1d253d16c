"""Whether acting on predicted risks does more good than harm."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.numbers import round_up
from rocreport.base.options import Probability, one_or_more
from rocreport.jobs.decision_curve import wording
from rocreport.jobs.decision_curve.analysis import Curves, stops
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.contract import Context, GroupedJob, WithReference
from rocreport.results.result import Result
from rocreport.sources.study.privacy.grids import GridRequest

_Threshold = Annotated[float, Field(ge=0, lt=1)]


class DecisionCurve(WithReference, GroupedJob):
    """Net benefit across risk thresholds, with bands, against treating all and treating none."""

    heading = "Decision curve"
    drawn_by = "rocreport.jobs.decision_curve.figures:draw"
    family_by = "rocreport.jobs.shared.families:decision_curve"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    at: Annotated[
        list[_Threshold], Field(min_length=1, max_length=limits.POINTS), one_or_more(_Threshold)
    ] = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5]
    """The risk thresholds for the table and the results. With `range` alone, some round ones within it."""
    range: Annotated[list[_Threshold], Field(min_length=2, max_length=2)] | None = None
    """The lowest and highest threshold to draw and judge. By default it follows the positives' risks."""
    prevalence: Probability | None = None
    """The prevalence where the risks will be used, in place of the observed one."""

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        curves = self._curves(context)
        for part in curves.breakdown.whole:
            request = partial(GridRequest, part.table, part.score, as_risks=True)
            yield request(curves.always_shown, by=self.by)
            yield request(curves.at, by=self.by, stated=False)
            yield request(curves.thresholds.tolist(), stated=False)

    def compute(self, context: Context) -> Result:
        return self._curves(context).result()

    def _curves(self, context: Context) -> Curves:
        context.table()  # Refuses a model.
        breakdown = Breakdown.of(self, context)
        ends = self._range(breakdown.whole)
        thresholds = self._thresholds(ends, len(list(breakdown)))
        return Curves(breakdown, self.prevalence, ends, thresholds, are_typed="at" in self.model_fields_set)

    def _range(self, parts: Sequence[ScorePart]) -> tuple[float, float]:
        if self.range:
            if self.range[1] - self.range[0] < 1e-9:
                raise SpecError(
                    "Give the lower threshold first and then a higher one, as in [0.05, 0.5].", "range"
                )
            return self.range[0], self.range[1]
        reach = [2 * (self.prevalence or 0)]
        for counts in (part.cases(as_risks=True).counts for part in parts):
            step = np.searchsorted(counts.tp, counts.like(np.array([0.2 * counts.positives])))[0]
            reach += [2 * counts.prevalence, counts.threshold(int(step)) or 0]
        given = self.at if "at" in self.model_fields_set else []
        return 0.0, max([min(0.9, round_up(max(reach))), *given])

    def _thresholds(self, ends: tuple[float, float], curves: int) -> list[float]:
        if self.range and "at" not in self.model_fields_set:
            return list(filter(None, stops(*ends, 4).tolist()))
        if len(self.at) > (most := limits.POINTS_IN_ALL // curves):
            problem = f"{curves:,} curves of {len(self.at):,} points pass the limit"
            remedy = f"Give at most {most:,} thresholds."
            raise SpecError(f"{problem} of {limits.POINTS_IN_ALL:,} in all. {remedy}", "at")
        return self.at
