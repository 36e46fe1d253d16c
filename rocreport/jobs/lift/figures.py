"""The curves of gain and of lift, for scores and for groups."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from rocreport.base.names import in_prose
from rocreport.base.numbers import as_percent
from rocreport.charts.axis import Axis, rate_axis
from rocreport.charts.layers import UNSEEN, chart, panel, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import MUTED, Palette, Style
from rocreport.jobs.lift.wording import PLACES
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Series, frame, from_records, stacked

_APART = "Each group is ranked on its own, and the rarer its positives, the higher its lift can go."


def draw(result: Result, palette: Palette) -> list[Figure]:
    tidy = result.tidy
    drawn, noun = figures.leading(tidy, "gain"), tidy.measures["gain"].noun
    caption = (
        "Work down the cases from the most suspicious: the gain is the share of the positives found so "
        f"far, and the lift how many times chance that is. Bars are {tidy.level} intervals."
    )
    caption += f" The curves are those of the four best in {noun}." if drawn != tidy.whole else ""
    charts = _pair(drawn, "", "", palette)
    if len(tidy.whole) > MOST_SCORES:
        charts["scores"] = partial(figures.by_score, tidy, "gain", palette)
    made, few = [Figure("What the top of the ranking holds", caption, charts)], figures.has_few_curves(tidy)
    if not tidy.groups:
        return made
    for whole in tidy.whole:
        made.append(
            Figure(
                f"{whole.label} by {tidy.by}",
                _APART,
                _pair(whole.groups, "group-", whole.suffix, palette),
                shown=few,
            )
        )
    overview = {"groups": partial(figures.by_group, drawn, "gain", palette)}
    shown = not few or (tidy.ordered and len(tidy.groups) > 2)
    return [
        *made,
        Figure(f"The {noun}, by {tidy.by}", f"{figures.DOTS_AND_BARS} {_APART}", overview, shown=shown),
    ]


def _pair(parts: Sequence[Series], prefix: str, suffix: str, palette: Palette) -> dict[str, Any]:
    drawn = [series for series in parts if series.rows("gains").height]
    names = {"gain": "gains", "lift": "lift"} if drawn else {}
    return {
        prefix + name + suffix: partial(_chart, measure, drawn, palette) for measure, name in names.items()
    }


def _across(least: float) -> Axis:
    if not least:
        return rate_axis("Top share of the cases")
    start = round(math.log10(least))
    ticks = {
        "values": np.logspace(start, 0, 1 - start).tolist(),
        "labelExpr": "format(datum.value * 100, '~f') + '%'",
    }
    return Axis("Top share of the cases (log scale)", (10.0**start, 1), log=True, extra=ticks)


def _chart(measure: str, parts: Sequence[Series], palette: Palette) -> alt.LayerChart:
    curves = stacked(
        series.rows("gains").select("score", "group", "share", measure).drop_nulls(measure)
        for series in parts
    )
    points = from_records(
        {
            "score": series.name,
            "group": series.group,
            "share": share,
            measure: cell.value,
            "low": low,
            "high": high,
            "text": str(cell),
        }
        for series in parts
        for share in series.rows("cutoffs")["share"]
        for cell in [series.at(share=share).estimate(measure, PLACES[measure])]
        for low, high in [cell.interval or (cell.value, cell.value)]
    )
    shares, title = parts[0].rows("gains")["share"], measure.capitalize()
    key = figures.key({series: series.group or series.label for series in parts}, palette)
    grey = Style(MUTED, (4, 4))
    along = shares if shares[0] and measure == "gain" else shares[[0, -1]]
    chance = frame(share=along, **{measure: along if measure == "gain" else 1.0}, line="chance")
    bars = chart(points if len(parts) <= MOST_SCORES else pl.DataFrame()).mark_rule(
        strokeWidth=3, opacity=0.45
    )
    layers = [
        chart(curves).mark_line().encode(*key.strokes(), y=f"{measure}:Q"),
        chart(chance)
        .mark_line(strokeWidth=1)
        .encode(*Key("line", {"chance": grey}, {"chance": "Chance"}).strokes(), y=f"{measure}:Q"),
        bars.encode(key.color(), y="low:Q", y2="high"),
        chart(points)
        .mark_circle(**UNSEEN)
        .encode(y=f"{measure}:Q", tooltip=[tip("share", "Top share", "~p"), tip("text", title)]),
    ]
    up = rate_axis(f"Share of {in_prose(parts[0].tidy.positive)} found")
    up = up if measure == "gain" else Axis("Times chance", (0, 1.05 * max(*curves[measure], *points["high"])))
    own = points.head(min(12, points.height // len(parts)))["share", "text"].rows()
    told = "; ".join(f"top {as_percent(at)}: {text}" for at, text in own)
    told = f"{title} of {parts[0].label} by share of the cases: {told}."
    return panel(title, told, [layer.encode(x="share:Q") for layer in layers], _across(shares[0]), up)
