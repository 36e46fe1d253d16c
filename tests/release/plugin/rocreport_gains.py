from typing import Annotated

import altair as alt
import numpy as np
from pydantic import Field

from rocreport.job import Context, Estimate, Figure, Palette, Result, ScoredJob, Table


class Gains(ScoredJob):
    """The share of the positives among the highest-ranked rows."""

    top: Annotated[float, Field(gt=0, le=1)] = 0.1
    """The share of the rows that can be followed up."""

    def compute(self, context: Context) -> Result:
        table, shares = context.table(), np.linspace(0, 1, 101)
        values, rows, curves = {}, [], {}
        for score in table.scores(self.scores):
            counts = table.binary(score).curve
            flagged, found = (counts.tp + counts.fp) / counts.total, counts.tp / counts.positives
            gain = float(np.interp(self.top, flagged, found))
            values[score.name] = {"gain": gain, "lift": gain / self.top}
            rows.append([score.title, Estimate(gain), Estimate(gain / self.top)])
            curves[score] = list(zip(shares, np.interp(shares, flagged, found), strict=True))
        return Result(
            values={"scores": values},
            tables=[Table("gains", f"The top {self.top:.0%} of rows", ["Score", "Gain", "Lift"], rows)],
            findings=[
                f"By {title}, the top {self.top:.0%} hold {gain} of the positives." for title, gain, _ in rows
            ],
            methods="Gains were interpolated linearly across tied scores.",
            details=curves,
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
