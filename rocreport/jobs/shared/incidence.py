"""The cumulative incidence curve that a source with follow-up adds to the first job that reads it."""

import json
from dataclasses import dataclass, replace

import numpy as np

from rocreport.base.numbers import exact, level, number
from rocreport.charts import text
from rocreport.charts.explorer import round_stops
from rocreport.charts.palette import MUTED, Palette, Style
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.results.result import Cell, Estimate, Figure, Formatted, Result, Table
from rocreport.sources.study import sampling
from rocreport.sources.study.cautions import cases_of
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.scores import side_name
from rocreport.stats.arrays import Floats
from rocreport.stats.design import scaled
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.share import CumulativeIncidence

_STEPS = 300

_METHOD = (
    "The cumulative incidence is the weighted share of rows with the event by each time, which equals the "
    "estimate of Aalen and Johansen (1978)."
)


@dataclass(frozen=True)
class Incidence:
    """Each event's share by each of `times`, and at some `marks` the rows at risk and the estimate."""

    column: str
    times: Floats
    curves: dict[str, Floats]
    marks: dict[float, tuple[int, Measured]]
    confidence: float

    @classmethod
    def of(cls, table: Dataset, estimator: Estimator) -> "Incidence":
        """On the rows of the score that has the most."""
        binary = max(table.usage.whole.values(), key=lambda each: cases_of(each).size)
        sample, held, options = cases_of(binary).sample, table.rows(binary.score)[0], table.plan.options
        assert options.horizon and options.time
        time, role = (
            each[sample.index] for each in (table.columns.times(held), sampling.roles(table.columns, held))
        )
        sides, ended = table.sides(), time <= options.horizon
        events = {side_name(sides.positive): ended & (role == sampling.POSITIVE)}
        if sides.competing:
            events[side_name(sides.competing)] = ended & (role == sampling.COMPETING)
        times = np.unique(np.r_[0, time[ended & (role != sampling.NEGATIVE)], options.horizon])
        times = times if len(times) <= _STEPS else np.linspace(0, options.horizon, _STEPS)
        weights = scaled(np.ones(len(time)), sample.weights)
        curves = {
            name: np.bincount(np.searchsorted(times, time[own]), weights[own], len(times)).cumsum()
            / weights.sum()
            for name, own in events.items()
        }
        stops = [each for each in round_stops(0, options.horizon, 4) if each < 0.85 * options.horizon]
        positive = next(iter(events.values()))
        marks = {
            at: (
                sample.count(time >= at),
                estimator.of(CumulativeIncidence().of(positive & (time <= at), sample)),
            )
            for at in (*stops, options.horizon)
        }
        return cls(options.time, times, curves, marks, estimator.confidence)

    @property
    def title(self) -> str:
        return f"Cumulative incidence of the event ({next(iter(self.curves))})"

    def table(self) -> Table:
        cells: list[list[Cell]] = [
            [Formatted(at, exact(at)), at_risk, Estimate(found.value, found.interval)]
            for at, (at_risk, found) in self.marks.items()
        ]
        heads = [self.column, "At risk", f"Cumulative incidence ({level(self.confidence)} CI)"]
        return Table("incidence", self.title, heads, cells, folded=True)

    def figure(self, palette: Palette) -> Figure:
        places = list(self.marks)
        labels = json.dumps([[number(at), f"({at_risk:,})"] for at, (at_risk, _) in self.marks.items()])
        ticks = {"values": places, "labelExpr": f"{labels}[indexof({places}, datum.value)]"}
        points: list[Row] = [
            {"k": 0, "x": at, "y": found.value, "low": found.interval[0], "high": found.interval[1]}
            | {"t0": exact(at), "t1": str(Estimate(found.value, found.interval))}
            for at, (_, found) in self.marks.items()
            if found.interval
        ]
        top = max(*(each[-1] for each in self.curves.values()), *(each["high"] for each in points), 1e-9)
        plot = Plot(
            self.title,
            f"The share with the event rises to {Estimate(self.marks[places[-1]][1].value)} "
            f"by {exact(places[-1])}.",
            Axis(f"{self.column} (and rows at risk)", (0, places[-1]), extra=ticks),
            Axis("Share with the event", (0, 1.15 * top)),
            height=250,
        )
        for at, (name, curve) in enumerate(self.curves.items()):
            k = plot.series(Style(MUTED) if at else Style(palette.of_class("events").color))
            plot.lines(rows(k=k, x=self.times, y=curve), dashes=False, interpolate="step-after")
            if at:
                label = rows(x=places[-1], y=curve[-1], text=text.wrap(f"Competing: {name}", 200, most=1)[0])
                plot.add(
                    "text",
                    label,
                    {"x": "x", "y": "y", "text": "text"},
                    align="right",
                    dx=-8,
                    dy=-10,
                    color=MUTED,
                )
        plot.add("rule", points, {"x": "x", "y": "low", "y2": "high", "color": "k"}, strokeWidth=1.5)
        plot.dots(points, ["Time", "Cumulative incidence"], size=45)
        caption = (
            "The curve ends at the horizon, and allows for censoring. "
            f"Bars are {level(self.confidence)} intervals. "
            "In brackets are the rows that are still followed, and free of any event."
        )
        return Figure("Events over the follow-up", caption, {"incidence": plot.chart()})


def added(result: Result, table: Dataset, estimator: Estimator) -> Result:
    found = Incidence.of(table, estimator)
    tables, methods = [*result.tables, found.table()], [*result.sentences, _METHOD]
    return replace(result, tables=tables, methods=methods, source_figures=[found.figure])
