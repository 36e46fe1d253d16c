"""The cumulative incidence of the events of a source with follow-up."""

from collections.abc import Sequence

import numpy as np

from rocreport.results.explorer import round_stops
from rocreport.results.result import FollowUp
from rocreport.results.tidy import frame, from_records, stacked
from rocreport.sources.study import outcome, sampling
from rocreport.sources.study.cautions import cases_of
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats, Mask
from rocreport.stats.design import Sample, scaled
from rocreport.stats.grid import spaced
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.share import CumulativeIncidence

_STEPS = 300
# With finer times, the end of a step would be the time of its last event.
_SHARED_STEPS = 25
METHOD = (
    "The cumulative incidence is the weighted share with the event by each time, which equals the "
    "estimate of Aalen and Johansen (1978) under Kaplan–Meier weights."
)


def of(table: Dataset, scores: Sequence[Score], estimator: Estimator) -> FollowUp:
    """On the rows of the score that has the most."""
    binary = max(map(table.binary, scores), key=lambda binary: cases_of(binary).size)
    sample, rows, options = cases_of(binary).sample, table.rows(binary.score)[0], table.plan.options
    assert options.horizon and options.time
    time, role = table.columns.times(rows)[sample.index], sampling.roles(table.columns, rows)[sample.index]
    sides, ended = table.sides(), time <= options.horizon
    event, competing = outcome.events(table.plan, sides)
    events = {event: (positive := role == sampling.POSITIVE)}
    if sides.competing:
        events[competing] = role == sampling.COMPETING
    times = np.unique(np.r_[0, time[ended & (role != sampling.NEGATIVE)], options.horizon])
    times = times if len(times) <= _STEPS else np.linspace(0, options.horizon, _STEPS)
    if table.min_rows > 1:
        times = _spaced_times(time, list(events.values()), sample, sorted(table.horizons), table.min_rows)
        times = times[times <= options.horizon]
    shares = (weights := scaled(np.ones(len(time)), sample.weights)) / weights.sum()
    curves = [
        frame(event=name, time=times, incidence=np.bincount(places, shares[own & ended], len(times)).cumsum())
        for name, own in events.items()
        for places in [np.searchsorted(times, time[own & ended])]
    ]
    marks = []
    for at in _marks(options.horizon):
        withheld = table.min_rows > 1 and at not in times
        subject = CumulativeIncidence().of(positive & (time <= at), sample)
        share = Measured(None) if withheld else estimator.of(subject)
        incidence = {"incidence": share.value, "incidence_ci": share.interval, "withheld": withheld}
        marks.append({"time": at, "at_risk": sample.count(time >= at), **incidence})
    frames = stacked(curves), from_records(marks)
    words = table.plan.dictionary.with_unit(options.time), table.plan.horizon, table.plan.unit
    return FollowUp(table.name, *words, estimator.confidence, *frames, table.min_rows)


def _marks(horizon: float) -> list[float]:
    """The times at which the incidence is given with its interval."""
    return [*(float(stop) for stop in round_stops(0, horizon, 4) if stop < 0.85 * horizon), float(horizon)]


def _spaced_times(
    time: Floats, events: Sequence[Mask], sample: Sample, horizons: Sequence[float], min_rows: int
) -> Floats:
    """Round times between which each event happens to enough rows, or to none. The marked ones come first."""
    marks = [mark for horizon in horizons for mark in _marks(horizon)]
    times = np.unique([stop for end in horizons for stop in round_stops(0, end, _SHARED_STEPS, *_marks(end))])
    cases = np.ones(len(time)) if sample.frequency is None else sample.frequency
    happened = [
        np.bincount(np.searchsorted(times, time[own]), cases[own], len(times) + 1)[:-1] for own in events
    ]
    rows = np.pad(np.cumsum(happened, axis=1), ((0, 0), (1, 0))).astype(np.int64)  # From before time 0.
    fixed, wanted = (np.searchsorted(times, own) + 1 for own in (horizons, marks))
    marked = spaced(rows, min_rows, fixed, wanted, or_none=True)
    # Two times without an event between them would narrow down when the others happened.
    rises = np.flatnonzero(np.diff(rows.sum(axis=0))) + 1
    rises = rises[~np.isin(rows.sum(axis=0)[rises], rows.sum(axis=0)[fixed])]
    return times[[at - 1 for at in spaced(rows, min_rows, marked, rises, or_none=True)[1:]]]
