"""The cumulative incidence of the events of a source with follow-up."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import polars as pl

from rocreport.results.explorer import round_stops
from rocreport.results.result import FollowUp
from rocreport.results.tidy import frame, from_records, stacked
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study import outcome
from rocreport.sources.study.binary import cases_of
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.design import sampling
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats, Mask
from rocreport.stats.design import Sample, scaled
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.share import CumulativeIncidence
from rocreport.stats.privacy.grid import spaced
from rocreport.stats.subjects import RowSubject

_STEPS = 300
# With finer times, the end of a step would be the time of its last event.
_SHARED_STEPS = 25
# The share of the axis that the label of a marked time needs.
_ROOM = 0.15
METHOD = (
    "The cumulative incidence is the weighted share with the event by each time, which equals the "
    "estimate of Aalen and Johansen (1978) under Kaplan–Meier weights."
)


def of(table: Dataset, scores: Sequence[Score], estimator: Estimator) -> FollowUp:
    """The incidence among the rows of the score with the most rows. Times are in the horizon's unit."""
    score, plan = max(scores, key=lambda score: cases_of(table.binary(score)).size), table.plan
    horizon, sides = plan.horizon_time or 0, table.sides()
    roles = (sampling.POSITIVE, sampling.COMPETING)[: 1 + bool(sides.competing)]

    @cache
    def observed(view: Dataset) -> tuple[Floats, list[Mask], Sample]:
        """The rows' times, and which of them end in each event."""
        sample, rows = cases_of(view.binary(score)).sample, view.rows(score)[0]
        role = sampling.roles(view.columns, rows)[sample.index]
        return view.columns.times(rows)[sample.index], [role == event for event in roles], sample

    def curves_of(view: Dataset) -> Floats:
        time, events, sample = observed(view)
        weights, places = scaled(np.ones(len(time)), sample.weights), np.searchsorted(times, time)
        happened = [np.bincount(places[has], weights[has], len(times) + 1)[:-1] for has in events]
        return np.asarray(np.cumsum(happened, axis=1) / weights.sum())

    def share_by(at: float, view: Dataset) -> RowSubject:
        time, events, sample = observed(view)
        return CumulativeIncidence().of(events[0] & (time <= at), sample)

    time, events, sample = observed(table)
    times = np.unique(np.r_[0, time[(time <= horizon) & np.any(events, axis=0)], horizon])
    times = times if len(times) <= _STEPS else np.linspace(0, horizon, _STEPS)
    if table.min_rows > 1:
        # One case has a row in each repeat.
        times = _spaced_times(time, events, sample, table.horizons, table.min_rows * sample.copies)
        times = times[times <= horizon]
    views = [view for view in table.repeats.values() if observed(view)[2].size] or [table]
    means = zip(outcome.events(plan, sides), np.mean(list(map(curves_of, views)), axis=0), strict=False)
    curves, marks = [frame(event=name, time=times, incidence=curve) for name, curve in means], []
    for at in _marks(plan):
        withheld = table.min_rows > 1 and at not in times
        share = Measured(None) if withheld else estimator.once(table.subject(partial(share_by, at)))
        incidence = {"incidence": share.value, "incidence_ci": share.interval, "withheld": withheld}
        marks.append({"time": at, "at_risk": sample.count(time >= at), **incidence})
    frames = [stacked(curves), from_records(marks)]
    if (unit := plan.as_time(1)) != 1:
        frames = [rows.with_columns((pl.col("time") / unit).round_sig_figs(12)) for rows in frames]
    words = plan.time_title, plan.horizon, plan.unit
    return FollowUp(table.name, *words, estimator.confidence, frames[0], frames[1], table.min_rows)


def _round_times(plan: Plan, about: int) -> list[float]:
    """Times up to the horizon that are round in its own unit."""
    return [plan.as_time(stop) for stop in round_stops(0, plan.worded_horizon.amount, about)]


def _marks(plan: Plan) -> list[float]:
    """The times at which the incidence is given with its interval: the horizons, and some round times."""
    *earlier, end = (plan.at_horizon(horizon).horizon_time or 0 for horizon in plan.options.horizons)
    marks = [0, end]
    for at in (*reversed(earlier), *_round_times(plan, 4)):
        marks += [at] * (min(abs(at - mark) for mark in marks) > _ROOM * end)
    return sorted(map(float, marks))


def _spaced_times(
    time: Floats, events: Sequence[Mask], sample: Sample, plans: Sequence[Plan], min_rows: int
) -> Floats:
    """Round times with `min_rows` or more of each event between them, or none. Marks have priority."""
    # The last horizon's marks get room first, since a job at several horizons shows only those.
    plans = sorted(plans, key=lambda plan: -(plan.horizon_time or 0))
    horizons, marks = [_marks(plan)[-1] for plan in plans], [mark for plan in plans for mark in _marks(plan)]
    times = np.unique([*marks, *(stop for plan in plans for stop in _round_times(plan, _SHARED_STEPS))])
    cases = np.ones(len(time)) if sample.frequency is None else sample.frequency
    happened = [
        np.bincount(np.searchsorted(times, time[has]), cases[has], len(times) + 1)[:-1] for has in events
    ]
    rows = np.pad(np.cumsum(happened, axis=1), ((0, 0), (1, 0))).astype(np.int64)  # From before time 0.
    ends = {plan.name: _marks(plan)[-1] for plan in reversed(plans)}.values()
    fixed, counted, wanted = (np.searchsorted(times, some) + 1 for some in ([*ends], horizons, marks))
    # The report counts the first event at a source's earlier horizons too, so all times keep clear of those.
    gaps = np.abs(rows[0, :, None] - rows[0, counted])
    is_clear = ((gaps == 0) | (gaps >= min_rows)).all(axis=1)
    start = [1] * (not rows[:, 1].any())
    marked = spaced(rows, min_rows, [*start, *fixed], wanted[is_clear[wanted]], or_none=True)
    # Two times without an event between them would narrow down when the others happened.
    rises = np.flatnonzero(np.diff(rows.sum(axis=0))) + 1
    rises = rises[is_clear[rises] & ~np.isin(rows.sum(axis=0)[rises], rows.sum(axis=0)[fixed])]
    return times[[at - 1 for at in spaced(rows, min_rows, marked, rises, or_none=True)[1:]]]
