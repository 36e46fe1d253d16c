"""The cumulative incidence of the events of a source with follow-up."""

from collections.abc import Sequence

import numpy as np

from rocreport.results.explorer import round_stops
from rocreport.results.result import FollowUp
from rocreport.results.tidy import frame, from_records, stacked
from rocreport.sources.study import sampling
from rocreport.sources.study.cautions import cases_of
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.scores import Score, side_name
from rocreport.stats.arrays import Floats, Mask
from rocreport.stats.design import Sample, scaled
from rocreport.stats.grid import spaced
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.share import CumulativeIncidence

_STEPS = 300
# With finer times, the end of a step would be the time of its last event.
_SHARED_STEPS = 25
METHOD = (
    "The cumulative incidence is the weighted share of rows with the event by each time, which equals the "
    "estimate of Aalen and Johansen (1978) under Kaplan–Meier weights."
)


def of(table: Dataset, scores: Sequence[Score], estimator: Estimator) -> FollowUp:
    """On the rows of the score that has the most."""
    binary = max(map(table.binary, scores), key=lambda binary: cases_of(binary).size)
    sample, rows, options = cases_of(binary).sample, table.rows(binary.score)[0], table.plan.options
    assert options.horizon and options.time
    time, role = table.columns.times(rows)[sample.index], sampling.roles(table.columns, rows)[sample.index]
    sides, ended = table.sides(), time <= options.horizon
    events = {side_name(sides.positive): (positive := ended & (role == sampling.POSITIVE))}
    if sides.competing:
        events[side_name(sides.competing)] = ended & (role == sampling.COMPETING)
    times = np.unique(np.r_[0, time[ended & (role != sampling.NEGATIVE)], options.horizon])
    times = times if len(times) <= _STEPS else np.linspace(0, options.horizon, _STEPS)
    stops = [stop for stop in round_stops(0, options.horizon, 4) if stop < 0.85 * options.horizon]
    stops.append(options.horizon)
    if table.min_rows > 1:
        times = _spaced_times(time, list(events.values()), sample, stops, table.min_rows)
    shares = (weights := scaled(np.ones(len(time)), sample.weights)) / weights.sum()
    curves = [
        frame(event=name, time=times, incidence=np.bincount(places, shares[own], len(times)).cumsum())
        for name, own in events.items()
        for places in [np.searchsorted(times, time[own])]
    ]
    marks = []
    for at in map(float, stops):
        withheld = table.min_rows > 1 and at not in times
        share = (
            Measured(None)
            if withheld
            else estimator.of(CumulativeIncidence().of(positive & (time <= at), sample))
        )
        incidence = {"incidence": share.value, "incidence_ci": share.interval, "withheld": withheld}
        marks.append({"time": at, "at_risk": sample.count(time >= at), **incidence})
    frames = stacked(curves), from_records(marks)
    return FollowUp(table.name, options.time, estimator.confidence, *frames, table.min_rows)


def _spaced_times(
    time: Floats, events: Sequence[Mask], sample: Sample, stops: Sequence[float], min_rows: int
) -> Floats:
    """Round times between which each event happens to enough rows, or to none. The `stops` come first."""
    times = np.array(round_stops(0, stops[-1], _SHARED_STEPS, *stops))
    cases = np.ones(len(time)) if sample.frequency is None else sample.frequency
    happened = [np.bincount(np.searchsorted(times, time[own]), cases[own], len(times)) for own in events]
    rows = np.pad(np.cumsum(happened, axis=1), ((0, 0), (1, 0))).astype(np.int64)  # From before time 0.
    marked = spaced(rows, min_rows, (), np.searchsorted(times, stops) + 1, or_none=True)
    # Two times without an event between them would narrow down when the others happened.
    rises = np.flatnonzero(np.diff(rows.sum(axis=0))) + 1
    kept = spaced(rows, min_rows, marked, rises[rows.sum(axis=0)[rises] < rows[:, -1].sum()], or_none=True)
    return times[[at - 1 for at in kept[1:]]]
