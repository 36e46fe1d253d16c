"""Whether acting on predicted risks does more good than harm."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from rocreport.base import limits
from rocreport.base.names import listing
from rocreport.base.numbers import exact, fixed
from rocreport.base.options import Probability, one_or_more
from rocreport.charts.palette import INK, MUTED, Style
from rocreport.charts.plot import Axis, Plot, rate_axis, rows
from rocreport.charts.theme import WIDE
from rocreport.document.result import Formatted
from rocreport.job import Context, Estimate, Figure, Note, Palette, Result, ScoredJob, Table
from rocreport.sources.binary import Binary
from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.precision import net_benefit, treat_all

_GRID = np.arange(1, 100) / 100
_Threshold = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True)
class _Curves:
    binaries: list[Binary[Counts]]
    stated: float | None
    prevalence: float

    def benefit(self, binary: Binary[Counts], thresholds: Floats) -> Floats:
        return net_benefit(binary.curve, thresholds, self.stated or binary.curve.prevalence)


class DecisionCurve(ScoredJob):
    """Net benefit across risk thresholds, against treating all and treating none."""

    heading: ClassVar[str] = "Decision curve"

    at: Annotated[
        list[_Threshold], Field(min_length=1, max_length=limits.POINTS), one_or_more(_Threshold)
    ] = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5]
    """The risk thresholds for the table and the results."""
    prevalence: Probability | None = None
    """The prevalence where the risks will be used, in place of the observed one."""

    def compute(self, context: Context) -> Result:
        table = context.table()
        binaries = [table.risks(each) for each in table.scores(self.scores)]
        fullest = max(binaries, key=lambda each: each.curve.total)
        curves = _Curves(binaries, self.prevalence, self.prevalence or fullest.curve.prevalence)
        at = np.array(self.at)
        benefits = {each.score.name: curves.benefit(each, at).tolist() for each in binaries}
        everyone = treat_all(at, curves.prevalence).tolist()
        points: list[dict[str, Any]] = [
            {
                "threshold": threshold,
                "treat_all": everyone[i],
                "net_benefit": {name: own[i] for name, own in benefits.items()},
            }
            for i, threshold in enumerate(self.at)
        ]
        cells: list[list[Any]] = [
            [
                Formatted(p["threshold"], exact(p["threshold"])),
                *(Estimate(each, places=4) for each in (p["treat_all"], *p["net_benefit"].values())),
            ]
            for p in points
        ]
        notes = []
        if not self.prevalence and len({each.curve.prevalence for each in binaries}) > 1:
            problem = (
                "The scores are missing in different rows, so their prevalences differ; "
                f"treating all uses that of {fullest.score.title}"
            )
            notes.append(
                Note("prevalence-differs", f"{problem}. Set `prevalence` to put them on one footing.")
            )
        basis = f"a prevalence of {exact(self.prevalence)}" if self.prevalence else "the observed prevalence"
        return Result(
            {"points": points},
            [
                Table(
                    "net-benefit",
                    "Net benefit (treating none gives 0)",
                    ["Threshold", "Treat all", *(each.score.title for each in binaries)],
                    cells,
                )
            ],
            notes,
            [_finding(curves, each) for each in binaries[:3]],
            f"The net benefit of treating at a risk of t or more is "
            f"TP/n − FP/n × t/(1 − t), at {basis} (Vickers and Elkin, 2006).",
            curves,
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        curves: _Curves = result.details
        top = max(curves.prevalence, *(curves.stated or each.curve.prevalence for each in curves.binaries))
        plot = Plot(
            "Net benefit by risk threshold",
            " ".join(map(str, result.findings)),
            rate_axis("Risk at which one would treat"),
            Axis("Net benefit", (-0.15 * top, 1.08 * top)),
            WIDE,
            280,
        )
        x = np.arange(0, 199) / 200
        series = [
            (each.score.title, palette.of_score(each.score.name), curves.benefit(each, x))
            for each in curves.binaries
        ]
        series += [
            ("Treat all", Style(MUTED, (4, 4)), treat_all(x, curves.prevalence)),
            ("Treat none", Style(INK), 0 * x),
        ]
        lines, tips = [], []
        for label, style, y in series:
            k = plot.series(style, label)
            some = np.flatnonzero((y > -0.15 * top) & (np.arange(len(x)) % 10 == 0))
            lines += rows(k=k, x=x, y=y)
            tips += rows(
                k=k,
                x=x[some],
                y=y[some],
                t0=label,
                t1=[fixed(each, 2) for each in x[some]],
                t2=[fixed(each, 4) for each in y[some]],
            )
        plot.lines(lines[::-1], clip=True)
        plot.hover(tips, ["Strategy", "Threshold", "Net benefit"])
        caption = (
            "Pick the risk at which treating becomes worthwhile, and read upwards: "
            "the highest line is the best strategy there. "
            "A net benefit of 0.1 is worth finding 10 more positives in 100 cases with no more false alarms."
        )
        return [Figure("Is it worth acting on these risks?", caption, {"curves": plot.chart()})]


def _finding(curves: _Curves, binary: Binary[Counts]) -> str:
    floor = np.maximum(0, treat_all(_GRID, curves.stated or binary.curve.prevalence))
    edges = np.flatnonzero(
        np.diff(np.r_[False, curves.benefit(binary, _GRID) > floor + 1e-12, False])
    ).reshape(-1, 2)
    if not len(edges):
        return f"Acting on {binary.score.title} beats treating all or none at no threshold from 1% to 99%."
    spans = listing(
        (f"{first + 1}% to {last}%" if last > first + 1 else f"{last}%" for first, last in edges.tolist()),
        most=4,
    )
    return (
        f"Acting on {binary.score.title} beats both treating all and treating none at thresholds of {spans}."
    )
