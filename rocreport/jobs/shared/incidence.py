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
from rocreport.stats.design import scaled
from rocreport.stats.intervals.estimator import Estimator
from rocreport.stats.measures.share import CumulativeIncidence

_STEPS = 300
METHOD = (
    "The cumulative incidence is the weighted share of rows with the event by each time, which equals the "
    "estimate of Aalen and Johansen (1978)."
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
    shares = (weights := scaled(np.ones(len(time)), sample.weights)) / weights.sum()
    curves = [
        frame(event=name, time=times, incidence=np.bincount(places, shares[own], len(times)).cumsum())
        for name, own in events.items()
        for places in [np.searchsorted(times, time[own])]
    ]
    marks = []
    stops = [stop for stop in round_stops(0, options.horizon, 4) if stop < 0.85 * options.horizon]
    for at in map(float, (*stops, options.horizon)):
        share = estimator.of(CumulativeIncidence().of(positive & (time <= at), sample))
        incidence = {"incidence": share.value, "incidence_ci": share.interval}
        marks.append({"time": at, "at_risk": sample.count(time >= at), **incidence})
    return FollowUp(table.name, options.time, estimator.confidence, stacked(curves), from_records(marks))
