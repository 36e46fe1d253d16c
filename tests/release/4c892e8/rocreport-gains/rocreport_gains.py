from dataclasses import dataclass
from typing import Annotated

import altair as alt
import numpy as np
from pydantic import Field

from rocreport.job import Breakdown, Context, Figure, GroupedJob, Measure, Palette, Result, Sentence, Table


def gains(counts, shares):
    return np.interp(shares, (counts.tp + counts.fp) / counts.total, counts.tp / counts.positives)


@dataclass(frozen=True)
class Gain(Measure):
    title = "Gain"

    top: float

    def value(self, counts):
        return float(gains(counts, self.top))


class Gains(GroupedJob):
    """The share of the positives among the highest-ranked rows."""

    top: Annotated[float, Field(gt=0, le=1)] = 0.1
    """The share of the rows that can be followed up."""

    def compute(self, context: Context) -> Result:
        table, shares = context.table(), np.linspace(0, 1, 101)
        breakdown = Breakdown.of(self, context)
        for part in breakdown:
            part.estimate("gain", Gain(self.top))
        first, title = breakdown.whole[0], f"Gain in the top {self.top:.0%} of rows"
        finding = f"By {first.label}, the top {self.top:.0%} hold a share of ", first.cell("gain"), "."
        return Result(
            values=breakdown.values,
            tables=[Table("gains", title, ["Score", "Gain"], [[p.label, p.cell("gain")] for p in breakdown])],
            notes=breakdown.notes(),
            findings=[Sentence(*finding, confidence=context.confidence)],
            methods="Gains were interpolated linearly across tied scores.",
            details={
                score: list(zip(shares, gains(table.binary(score).curve, shares), strict=True))
                for score in table.scores(self.scores)
            },
            headlines=[first.headline("gain")],
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        # Users' names go into values, never into field names.
        points = [{"score": s.title, "x": x, "y": y} for s, curve in result.details.items() for x, y in curve]
        colors = alt.Scale(
            domain=[score.title for score in result.details],
            range=[palette.of_score(score.name).color for score in result.details],
        )
        chart = (
            alt.Chart({"values": points}, width=300, height=300)
            .mark_line()
            .encode(
                alt.X("x:Q", title="Share of the rows"),
                alt.Y("y:Q", title="Share of the positives"),
                alt.Color("score:N", title=None, scale=colors),
            )
        )
        return [Figure("Cumulative gains", "The steeper a curve starts, the better.", {"curves": chart})]
