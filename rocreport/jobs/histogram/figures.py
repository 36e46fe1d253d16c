"""The histogram job's figures."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from rocreport.base.names import plural
from rocreport.base.numbers import number
from rocreport.charts.axis import Axis
from rocreport.charts.layers import DOT, chart, panel, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import INK, PAPER, Palette
from rocreport.charts.theme import PANEL, SMALL, WIDE
from rocreport.jobs.histogram import wording
from rocreport.jobs.shared.sizes import MOST_GROUPS
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Record, Series, Tidy, frame, from_records, stacked

_MOST_BARS, _MOST_NAMED = 3000, 40


def draw(result: Result, palette: Palette) -> list[Figure]:
    """Of many groups the page shows the quartiles. `by_class` says that the groups are the classes."""
    tidy, (overlay, by_class) = result.tidy, result.details
    (whole,), title = tidy.whole, f"The distribution of {tidy.whole[0].title}"

    def charts(parts: Sequence[Series], prefix: str = "") -> dict[str, Any]:
        return {
            prefix + rule["rule"]: partial(_chart, rule, parts, by_class, palette)
            for rule in tidy.records("rules")
        }

    if len(tidy.groups) <= MOST_GROUPS:
        return [
            Figure(title, _caption(tidy, overlay, grouped=bool(tidy.groups)), charts(whole.groups or [whole]))
        ]
    ordered = (
        "A dot is a group's median, and its line holds the middle half. The groups are sorted by median."
    )
    return [
        Figure(title, _caption(tidy, overlay, grouped=False), charts([whole], "all-")),
        Figure(f"{whole.title} by {tidy.by}", ordered, {"quartiles": partial(_quartiles, whole, palette)}),
        Figure(
            f"{title} by {tidy.by}", _caption(tidy, overlay, grouped=True), charts(whole.groups), shown=False
        ),
    ]


def _caption(tidy: Tidy, overlay: str | None, *, grouped: bool) -> str:
    told = [
        f"A bar's area, not its height, is the share of the {'weight' if tidy.weighted else 'rows'} in it.",
        "k is the number of bins, and h their width.",
    ]
    if any(rule["rule_width"] > rule["width"] for rule in tidy.records("rules")):
        told.append("Bins must divide the range evenly, so they can be a little narrower than a rule's h.")
    if grouped:
        told.append("Each group has an area of 1.")
    if overlay:
        told.append(
            f"The curve is {'a kernel density estimate' if overlay == 'kde' else 'the fitted normal'}."
        )
    return " ".join(told)


def _chart(rule: Record, parts: Sequence[Series], by_class: bool, palette: Palette) -> alt.LayerChart:
    """Every rule's chart has the same height, so that they can be compared."""
    tidy, score, grouped = parts[0].tidy, parts[0].score, parts[0].group is not None
    (low, high) = (wording.bins_of(parts[0], rule)[end][at] for end, at in (("start", 0), ("end", -1)))
    is_alone = tidy.frames["rules"].height == 1
    filled = [series for series in parts if series.value("median") is not None]
    fits = stacked(series.rows("overlay") for series in filled)
    top = max(
        [
            1e-300,
            *(max(rows["density"]) for rows in (fits, *(own.rows("bins") for own in filled)) if rows.height),
        ]
    )
    key = Key("score", {score.name: palette.of_score(score.name)})
    if grouped:
        style = palette.of_class if by_class else palette.of_group
        names = [series.group or "" for series in filled]
        key = Key(
            "group",
            {name: style(name) for name in names},
            {name: name for name in names} if len(parts) <= _MOST_NAMED else None,
        )
    layers = _bars(
        [wording.bins_of(series, rule) for series in filled], key, tidy, has_curve=bool(fits.height)
    )
    if fits.height:
        curves = chart(fits.filter(pl.col("value").is_between(low, high))).mark_line(
            strokeWidth=2.2, color=INK
        )
        layers.append(curves.encode(*[key.color()] * grouped, x="value:Q", y="density:Q"))
    subject = f"{score.title} by {tidy.by}" if grouped else score.title
    return panel(
        subject if is_alone else wording.title(rule),
        f"{score.title} in {plural(rule['bins'], 'bin')} from {number(low)} to {number(high)}.",
        layers,
        Axis(score.title, (low, high), grid=False, names=score.levels),
        Axis("Weighted density" if tidy.weighted else "Density", (0, top * 1.05)),
        *((WIDE, 260) if is_alone else (SMALL + 8, 210)),
        subtitle=f"h = {number(rule['rule_width'])}, k = {rule['bins']}",
    )


def _bars(bins: Sequence[pl.DataFrame], key: Key, tidy: Tidy, *, has_curve: bool) -> list[alt.Chart]:
    """Groups are pale, inside their outlines. Of very many, only the outlines are drawn."""
    layers, grouped = [], key.field == "group"
    if 0 < len(bins) <= MOST_GROUPS:
        spans = pl.Series(wording.spans(bins[0]))
        bars = stacked(own.drop("rule").with_columns(bin=spans).filter(pl.col("count") > 0) for own in bins)
        solid = {"opacity": 0.55 if has_curve else 0.85, "stroke": PAPER, "strokeWidth": int(len(spans) < 69)}
        look: dict[str, Any] = {"opacity": 0.2} if grouped else solid
        tips = [
            tip("bin", "Bin"),
            tip("count", "Weight" if tidy.weighted else "Rows", ",.6~r"),
            tip("density", "Density", ".4~g"),
        ]
        rects = chart(bars if bars.height <= _MOST_BARS else frame()).mark_rect(**look)
        layers.append(
            rects.encode(key.color(), x="start:Q", x2="end", y="density:Q", y2=alt.Y2Datum(0), tooltip=tips)
        )
    if grouped:
        outlines = chart(stacked(map(_outline, bins))).mark_line(
            order=False, interpolate="step-after", strokeWidth=1 if has_curve else 1.5
        )
        layers.append(outlines.encode(*key.strokes(), x="value:Q", y="density:Q"))
    return layers


def _outline(bins: pl.DataFrame) -> pl.DataFrame:
    """The points at which the height changes."""
    x, y = np.r_[bins["start"][0], bins["start"], bins["end"][-1]], np.r_[0, bins["density"], 0]
    changes = np.r_[True, np.diff(y[:-1]) != 0, True]
    return frame(group=bins["group"][0], value=x[changes], density=y[changes])


def _quartiles(whole: Series, palette: Palette) -> alt.LayerChart:
    tidy, color = whole.tidy, palette.of_score(whole.score.name).color
    groups = sorted(
        (own for own in whole.groups if own.value("median") is not None), key=lambda own: own.value("median")
    )
    rows = from_records(
        {"group": own.group, "text": wording.spell(tidy, own.value("median"))}
        | {name: own.value(name) for name in wording.QUARTILES}
        for own in groups
    )
    is_named, points = 0 < len(groups) <= _MOST_NAMED, chart(rows).encode(y="group:N")
    layers = [
        points.mark_rule(strokeWidth=2, opacity=0.5, color=color).encode(
            x="lower_quartile:Q", x2="upper_quartile"
        ),
        points.mark_circle(size=60 if is_named else 24, color=color, **DOT).encode(
            x="median:Q", tooltip=[tip("group", "Group"), tip("text", "Median")]
        ),
    ]
    y = Axis(
        tidy.by if is_named else None, grid=False, names=[own.group or "" for own in groups], nominal=True
    )
    told = f"The median and quartiles of {whole.title} in {len(groups)} groups."
    height = 30 + min(800, (22 if is_named else 4) * len(groups))
    return panel(
        "Median and middle half", told, layers, Axis(whole.title, names=whole.score.levels), y, PANEL, height
    )
