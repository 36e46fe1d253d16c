"""The histogram job's figures."""

from collections.abc import Iterator, Sequence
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
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.sizes import MOST_GROUPS
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Record, Series, Tidy, frame, stacked

_MOST_BARS, _MOST_NAMED = 3000, 40


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    """Of many groups the page shows the quartiles. `by_class` says that the groups are the classes."""
    tidy, (overlay, by_class) = result.tidy, result.details
    (whole,), title, rules = tidy.whole, f"The distribution of {tidy.whole[0].title}", tidy.records("rules")

    def figure(title: str, parts: Sequence[Series], prefix: str = "", *, shown: bool = True) -> Figure:
        charts = {prefix + rule["rule"]: partial(_chart, rule, parts, by_class, palette) for rule in rules}
        return Figure(title, _caption(tidy, overlay, grouped=parts != [whole]), charts, shown=shown)

    if len(tidy.groups) <= MOST_GROUPS:
        yield figure(title, whole.groups or [whole])
        return
    yield figure(title, [whole], "all-")
    told = "A dot is a group's median, and its line holds the middle half. The groups are sorted by median."
    told += f" A group of under {4 * tidy.min_rows} {tidy.unit} has no line." * (tidy.min_rows > 1)
    yield Figure(f"{whole.title} by {tidy.by}", told, {"quartiles": partial(_quartiles, whole, palette)})
    yield figure(f"{title} by {tidy.by}", whole.groups, shown=False)


def _caption(tidy: Tidy, overlay: str | None, *, grouped: bool) -> str:
    told = [
        f"A bar's area, not its height, is its share of the {'weight' if tidy.weighted else tidy.unit}.",
        "k is the number of bins, and h their width.",
    ]
    if tidy.min_rows == 1 and any(rule["rule_width"] > rule["width"] for rule in tidy.records("rules")):
        told.append("Bins must divide the range evenly, so they can be a little narrower than a rule's h.")
    if grouped:
        told.append("Each group has an area of 1.")
    if tidy.min_rows > 1:
        told.append(figures.merged_bars(tidy).strip())
    if overlay:
        curve = "a kernel density estimate" if overlay == "kde" else "the fitted normal"
        told.append(f"The curve is {curve}.")
    return " ".join(told)


def _chart(rule: Record, parts: Sequence[Series], by_class: bool, palette: Palette) -> alt.LayerChart:
    """Every rule's chart has the same height, so that they can be compared."""
    tidy, score, grouped = parts[0].tidy, parts[0].score, parts[0].group is not None
    (low, high) = (wording.bins_of(tidy.whole[0], rule)[end][at] for end, at in (("start", 0), ("end", -1)))
    is_alone = tidy.frames["rules"].height == 1
    filled = [series for series in parts if series.value("median") is not None]
    fits = stacked(series.rows("overlay") for series in filled)
    heights = [rows["density"] for rows in (fits, *(series.rows("bins") for series in filled)) if rows.height]
    top = max(map(max, heights), default=0) or 1e-300
    key = Key("score", {score.name: palette.of_score(score.name)})
    if grouped:
        style = palette.of_class if by_class else palette.of_group
        names = [series.group or "" for series in filled]
        styles = {name: style(name) for name in names}
        key = Key.named("group", styles) if len(parts) <= _MOST_NAMED else Key("group", styles)
    bins = [wording.bins_of(series, rule) for series in filled]
    layers = _bars(bins, key, tidy, has_curve=bool(fits.height))
    if fits.height:
        inside = chart(fits.filter(pl.col("value").is_between(low, high)))
        curves = inside.mark_line(strokeWidth=2.2, color=INK)
        layers.append(curves.encode(*(key.strokes() if grouped else ()), x="value:Q", y="density:Q"))
    subject = f"{score.title} by {tidy.by}" if grouped else score.title
    title, size = (subject, (WIDE, 260)) if is_alone else (wording.title(rule), (SMALL + 8, 210))
    drawn = plural(max(map(len, bins), default=0), "bin")
    told = f"{score.title} in {drawn} from {number(low)} to {number(high)}."
    x = Axis(score.axis_title, (low, high), grid=False, names=score.levels)
    y = Axis("Weighted density" if tidy.weighted else "Density", (0, top * 1.05))
    merged = ", before merging" * any(len(rows) != rule["bins"] for rows in bins)
    subtitle = f"h = {number(rule['rule_width'])}, k = {rule['bins']}{merged}"
    return panel(title, told, layers, x, y, *size, subtitle)


def _bars(bins: Sequence[pl.DataFrame], key: Key, tidy: Tidy, *, has_curve: bool) -> list[alt.Chart]:
    """Groups are pale, inside their outlines. Of very many, only the outlines are drawn."""
    layers, grouped = [], key.field == "group"
    if 0 < len(bins) <= MOST_GROUPS:
        named = (
            rows.drop("rule").with_columns(bin=pl.Series(wording.spans(rows, tidy)), base=0) for rows in bins
        )
        bars = stacked(rows.filter(pl.col("count") > 0) for rows in named)
        gap = 1 if len(bins[0]) < 69 else 0
        solid = {"opacity": 0.55 if has_curve else 0.85, "stroke": PAPER, "strokeWidth": gap}
        look: dict[str, Any] = {"opacity": 0.2} if grouped else solid
        amount = tip("count", "Weight" if tidy.weighted else tidy.unit.heading, ",.6~r")
        tips = [tip("bin", "Bin"), amount, tip("density", "Density", ".4~g")]
        rects = chart(bars if bars.height <= _MOST_BARS else frame()).mark_rect(**look)
        rects = rects.encode(x="start:Q", x2="end", y="density:Q", y2="base")
        layers.append(rects.encode(key.color(), tooltip=tips))
    if grouped:
        steps = chart(stacked(map(_outline, bins)))
        outlines = steps.mark_line(order=False, interpolate="step-after", strokeWidth=1 if has_curve else 1.5)
        layers.append(
            outlines.encode(*([key.color()] if has_curve else key.strokes()), x="value:Q", y="density:Q")
        )
    return layers


def _outline(bins: pl.DataFrame) -> pl.DataFrame:
    """The points at which the height changes."""
    x, y = np.r_[bins["start"][0], bins["start"], bins["end"][-1]], np.r_[0, bins["density"], 0]
    changes = np.r_[True, np.diff(y[:-1]) != 0, True]
    return frame(group=bins["group"][0], value=x[changes], density=y[changes])


def _quartiles(whole: Series, palette: Palette) -> alt.LayerChart:
    tidy, color = whole.tidy, palette.of_score(whole.score.name).color
    rows = tidy.estimates.drop_nulls("group").pivot("measure", index="group", values="value")
    rows = rows.select("group", *wording.QUARTILES).drop_nulls().sort("median", maintain_order=True)
    rows = rows.with_columns(text=pl.Series([wording.spell(tidy, median) for median in rows["median"]]))
    # In all its digits, a quartile may be one row's value.
    rows = rows.with_columns(pl.col(*wording.QUARTILES).round_sig_figs(wording.digits(tidy)))
    if tidy.min_rows > 1:  # The quartiles of a small group would be most of its rows.
        large = tidy.frames["sizes"].filter(pl.col("n") >= 4 * tidy.min_rows)["group"]
        is_large = pl.col("group").is_in(large.to_list())
        rows = rows.with_columns(
            pl.when(is_large).then(end).otherwise("median").alias(end) for end in wording.QUARTILES[::2]
        )
    is_named, points = 0 < rows.height <= _MOST_NAMED, chart(rows).encode(y="group:N")
    middles = points.encode(x="lower_quartile:Q", x2="upper_quartile")
    medians = points.encode(x="median:Q", tooltip=[tip("group", "Group"), tip("text", "Median")])
    dots = medians.mark_circle(size=60 if is_named else 24, color=color, **DOT)
    layers = [middles.mark_rule(strokeWidth=2, opacity=0.5, color=color), dots]
    x = Axis(whole.score.axis_title, names=whole.score.levels)
    y = Axis(tidy.by if is_named else None, grid=False, names=rows["group"].to_list(), nominal=True)
    told = f"The median and quartiles of {whole.title} in {rows.height} groups."
    height = 30 + min(800, (22 if is_named else 4) * rows.height)
    return panel("Median and middle half", told, layers, x, y, PANEL, height)
