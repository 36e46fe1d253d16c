"""The curves of gain and of lift, for scores and for groups."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from rocreport.base.names import in_prose
from rocreport.base.numbers import as_percent
from rocreport.base.words import Unit
from rocreport.charts.axis import Axis, rate_axis
from rocreport.charts.layers import UNSEEN, chart, panel, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import MUTED, Palette, Style
from rocreport.charts.plots.estimates import estimate_rows
from rocreport.jobs.lift.wording import PLACES
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Series, frame, stacked

_APART = "Each group is ranked on its own, and the rarer its positives, the higher its lift can go."


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy, few = result.tidy, figures.has_few_curves(result.tidy)
    drawn, noun = figures.leading(tidy, "gain"), tidy.measures["gain"].noun
    caption = (
        f"Work down the {tidy.unit} from the most suspicious: the gain is the share of the positives "
        f"found so far, and the lift how many times chance that is. Bars are {tidy.level} intervals."
    )
    caption += f" The curves are those of the four best in {noun}." if drawn != tidy.whole else ""
    charts = _curves(drawn, palette)
    if len(tidy.whole) > MOST_SCORES:
        charts["scores"] = partial(figures.by_score, tidy, "gain", palette)
    yield Figure("What the top of the ranking holds", caption, charts)
    if not tidy.groups:
        return
    overview = {"groups": partial(figures.by_group, drawn, "gain", palette)}

    def curves(whole: Series) -> Figure:
        charts = {
            f"group-{name}{whole.suffix}": make for name, make in _curves(whole.groups, palette).items()
        }
        return Figure(f"{whole.label} by {tidy.by}", _APART, charts)

    estimates = Figure(f"The {noun}, by {tidy.by}", f"{figures.DOTS_AND_BARS} {_APART}", overview)
    yield from figures.of_groups(tidy, estimates, map(curves, tidy.whole), few=few)


def _curves(parts: Sequence[Series], palette: Palette) -> dict[str, Any]:
    drawn = [series for series in parts if series.rows("gains").height]
    names = {"gains": "gain", "lift": "lift"} if drawn else {}
    return {name: partial(_chart, measure, drawn, palette) for name, measure in names.items()}


def _across(least: float, unit: Unit) -> Axis:
    if not least:
        return rate_axis(f"Top share of the {unit}")
    start = round(math.log10(least))
    ticks = {
        "values": np.logspace(start, 0, 1 - start).tolist(),
        "labelExpr": "format(datum.value * 100, '~f') + '%'",
    }
    return Axis(f"Top share of the {unit} (log scale)", (10.0**start, 1), log=True, extra=ticks)


def _chart(measure: str, parts: Sequence[Series], palette: Palette) -> alt.LayerChart:
    def stated(series: Series) -> pl.DataFrame:
        shares = series.rows("cutoffs")["share"]
        rows = estimate_rows(
            "share", {at: series.at(share=at).estimate(measure, PLACES[measure]) for at in shares}
        )
        return rows.with_columns(score=pl.lit(series.name), group=pl.lit(series.group, pl.String))

    curves = stacked(series.rows("gains").select("score", "group", "share", measure) for series in parts)
    curves, points, title = curves.drop_nulls(measure), stacked(map(stated, parts)), measure.capitalize()
    key = figures.key({series: series.group or series.label for series in parts}, palette)
    shares = parts[0].rows("gains")["share"]
    along = shares if shares[0] and measure == "gain" else shares[[0, -1]]
    chance = chart(frame(share=along, **{measure: along if measure == "gain" else 1.0}, line="Chance"))
    grey = Key.named("line", {"Chance": Style(MUTED, (4, 4))})
    tips = [tip("share", "Top share", "~p"), tip("text", title)]
    bars = chart(points if len(parts) <= MOST_SCORES else frame()).mark_rule(strokeWidth=3, opacity=0.45)
    layers = [
        chart(curves).mark_line().encode(*key.strokes(), y=f"{measure}:Q"),
        chance.mark_line(strokeWidth=1).encode(*grey.strokes(), y=f"{measure}:Q"),
        bars.encode(key.color(), y="low:Q", y2="high"),
        chart(points).mark_circle(**UNSEEN).encode(y="estimate:Q", tooltip=tips),
    ]
    up = rate_axis(f"Share found ({in_prose(parts[0].tidy.positive)})")
    up = up if measure == "gain" else Axis("Times chance", (0, 1.05 * max(*curves[measure], *points["high"])))
    first = stated(parts[0]).head(12)["share", "text"].rows()
    values = "; ".join(f"top {as_percent(at)}: {text}" for at, text in first)
    description = f"{title} of {parts[0].label} by top share: {values}."
    across = _across(shares[0], parts[0].tidy.unit)
    return panel(title, description, [layer.encode(x="share:Q") for layer in layers], across, up)
