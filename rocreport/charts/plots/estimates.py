"""Estimates with their intervals: one to a row in a forest, or as a trend across ordered groups."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import altair as alt
import polars as pl

from rocreport.base.numbers import fixed
from rocreport.base.words import capitalised
from rocreport.charts import text
from rocreport.charts.axis import Axis, labelled
from rocreport.charts.layers import DOT, UNSEEN, chart, expr, panel, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import ACCENT, FAINT, MUTED, Style
from rocreport.charts.theme import PANEL, WIDE
from rocreport.results.text import Estimate, Formatted
from rocreport.results.tidy import MeasureLabel, frame, from_records, stacked

Bounds = tuple[float, float]
Shown = Estimate | Formatted
# Text is laid out for the narrowest that a chart is drawn, so that it never overprints.
_NARROWEST = 200


class Members(NamedTuple):
    """For each row of a forest, the estimates that it is the mean of, by title. `told` is the subtitle."""

    told: str
    by_row: Mapping[str, Mapping[str, Estimate]]


def domain_of(estimates: Sequence[Shown], marks: Sequence[float | None], bounds: Bounds) -> Bounds:
    """The range of an axis that holds every finite estimate, interval and mark, within `bounds`."""
    ends = [*marks, *(end for cell in estimates for end in (*(cell.interval or ()), cell.value))]
    finite = [end for end in ends if end is not None and math.isfinite(end)] or [0.0]
    margin = 0.08 * (max(finite) - min(finite)) or 0.1
    return max(bounds[0], min(finite) - margin), min(bounds[1], max(finite) + margin)


def estimate_rows(field: str, estimates: Mapping[Any, Shown], domain: Bounds = (0, math.inf)) -> pl.DataFrame:
    """A frame of `field`, `text`, `estimate`, `low` and `high`, with the numbers clipped to the domain."""
    ends = [(cell.value, *(cell.interval or (cell.value,) * 2)) for cell in estimates.values()]
    numbers = pl.DataFrame(ends, dict.fromkeys(("estimate", "low", "high"), pl.Float64), orient="row")
    words = frame(**{field: list(estimates)}, text=list(map(str, estimates.values())))
    return words.hstack(numbers.select(pl.all().clip(*domain)))


def _told(title: str, estimates: Mapping[str, Shown]) -> str:
    return f"{title}. {'; '.join(f'{label}: {cell}' for label, cell in list(estimates.items())[:12])}."


def captioned_rows(data: pl.DataFrame) -> tuple[alt.Chart, list[alt.Chart], int, Any]:
    """Rows with their `label` and `text` above them rather than beside them, so that they fit on a phone.

    It gives the chart of the rows, the layers of text, the height of a band, and a mark's `yOffset` in its
    band. Bands are all of one height, so the offsets give each row the room that its label needs.
    """
    lines = text.labels(data["label"].to_list(), _NARROWEST)
    # The text shares the label's last line if there is room.
    above = [
        len(label) - (text.width(label[-1] + words) + 10 < _NARROWEST)
        for label, words in zip(lines, data["text"], strict=True)
    ]
    heights = [(count + 1) * text.LINE + 28 for count in above]
    step = math.ceil(sum(heights) / len(heights)) if heights else text.LINE
    down = [bottom - 18 - (at + 0.5) * step for at, bottom in enumerate(accumulate(heights))]
    joined = pl.Series(list(map("\n".join, lines)))
    rows = chart(data.with_columns(lines=joined, above=pl.Series(above), down=pl.Series(down))).encode(
        y="label:N"
    )
    lift = expr(f"datum.down - 18 - {text.LINE} * datum.above")
    captions = [
        rows.mark_text(x=0, dy=lift, align="left", lineBreak="\n").encode(text="lines:N"),
        rows.mark_text(x="width", dy=expr("datum.down - 18"), align="right").encode(text="text:N"),
    ]
    return rows, captions, step, expr("datum.down")


def forest(
    title: str,
    axis: str,
    estimates: Mapping[str, Shown],
    styles: Mapping[str, Style],
    reference: float | None = None,
    bounds: Bounds = (0, 1),
    margin: float | None = None,
    *,
    members: Members | None = None,
    summaries: Collection[str] = (),
) -> alt.LayerChart:
    """A row for each label. Ticks mark the `reference`, triangles a `margin`, and diamonds `summaries`."""
    singles = [
        {"label": text.safe(label), "member": title, "value": cell.value, "told": str(cell)}
        for label, cells in (members.by_row.items() if members else ())
        for title, cell in cells.items()
    ]
    marked: list[Any] = [reference, margin, *(single["value"] for single in singles)]
    domain = domain_of(list(estimates.values()), marked, bounds)
    marks = {"reference": reference, "margin": margin}
    marks = {name: at for name, at in marks.items() if at is not None and math.isfinite(at)}
    data = estimate_rows("label", estimates, domain).with_columns(**marks)
    if summaries:
        data = data.with_columns(summary=pl.Series([label in summaries for label in estimates]))
    rows, captions, step, down = captioned_rows(data)
    color = Key("label", styles).color()
    tips = [tip("label", "Of"), tip("text", "Estimate")]
    layers = [rows.mark_rule(color=FAINT, opacity=0.35, yOffset=down)]
    # These are drawn row by row, so that they never run through a label.
    if "reference" in marks:
        tick = rows.mark_tick(orient="vertical", size=14, thickness=1.5, color=FAINT, opacity=1, yOffset=down)
        layers.append(tick.encode(x="reference:Q"))
    if "margin" in marks:
        under = expr("datum.down + 6")
        triangle = rows.mark_point(shape="triangle-up", filled=True, size=60, opacity=1, yOffset=under)
        layers.append(triangle.encode(x="margin:Q", color=alt.value(MUTED)))
    if singles:
        beneath = chart(from_records(singles).join(rows.data.select("label", "down"), "label", how="left"))
        beneath = beneath.mark_circle(size=28, opacity=0.55, yOffset=expr("datum.down + 10"))
        member_tips = [tip("member", "Of"), tip("told", "Estimate")]
        layers.append(beneath.encode(color, x="value:Q", y="label:N", tooltip=member_tips))
    layers.append(rows.mark_rule(strokeWidth=2.5, yOffset=down).encode(color, x="low:Q", x2="high"))
    dots = rows.mark_circle(size=100, yOffset=down, **DOT)
    if summaries:
        size, shape = expr("datum.summary ? 260 : 100"), expr("datum.summary ? 'diamond' : 'circle'")
        dots = rows.mark_point(filled=True, size=size, shape=shape, yOffset=down, **DOT)
    layers.append(dots.encode(color, x="estimate:Q", tooltip=tips))
    axes = Axis(axis, domain, grid=False), Axis(None, names=list(estimates), nominal=True)
    told, subtitle = _told(title, estimates), members.told if members else ""
    if any(estimates[label].value is None and estimates[label].interval for label in summaries):
        subtitle = "The bar without a dot is a prediction interval."
    return panel(title, told, [*layers, *captions], *axes, PANEL, alt.Step(step), subtitle)


def ranked(
    title: str, field: str, estimates: Mapping[str, Estimate], mean: float | None, measure: MeasureLabel
) -> alt.LayerChart:
    """The estimates of many classes or labels, as `field` says, from the lowest to the highest."""
    known = {name: cell for name, cell in estimates.items() if cell.value is not None}
    domain = (0, 1) if measure.bounds == (0, 1) else domain_of(list(known.values()), [mean], measure.bounds)
    data = estimate_rows(field, known, domain).sort("estimate", maintain_order=True).with_row_index("rank", 1)
    points = chart(data).encode(x="rank:Q", y="estimate:Q")
    levels = frame(mean=mean).select(pl.all().clip(*domain))
    layers = [
        points.mark_area(opacity=0.16, interpolate="step", color=ACCENT).encode(y="low:Q", y2="high"),
        chart(levels).mark_rule(color=FAINT, strokeWidth=1.5, strokeDash=[4, 4]).encode(y="mean:Q"),
        points.mark_line(interpolate="step", color=ACCENT),
        points.mark_circle(**UNSEEN).encode(
            tooltip=[tip(field, field.capitalize()), tip("text", measure.title)]
        ),
    ]
    many = f"{field}es" if field.endswith("s") else f"{field}s"
    least, most = map(fixed, data["estimate"][[0, -1]])
    title = f"{title} {'for' if ' of ' in title else 'of'} all {data.height:,} {many}"
    told = f"{title}: from {least} to {most}, with a mean of {fixed(mean)}."
    across = f"{many.capitalize()}, from the lowest {measure.noun}"
    ranks = Axis(across, (0.5, data.height + 0.5), grid=False, extra={"tickMinStep": 1})
    return panel(title, told, layers, ranks, Axis(measure.title, domain), WIDE, 220)


def trend(
    title: str,
    across: str,
    up: str,
    lines: Mapping[str, Mapping[str, Estimate]],
    key: Key,
    reference: float | None,
    bounds: Bounds,
) -> alt.LayerChart:
    """For each of the key's values, a line through its estimate in each group."""
    first = next(iter(lines.values()))
    domain = domain_of([cell for line in lines.values() for cell in line.values()], [reference], bounds)
    data = stacked(
        estimate_rows("group", line, domain).with_columns(pl.lit(name).alias(key.field))
        for name, line in lines.items()
    ).drop_nulls("estimate")
    dense, points = data.height > 40, chart(data).encode(x="group:N")
    if len(lines) > 1:
        apart = alt.Scale(domain=list(map(text.safe, lines)), paddingOuter=len(lines) / 2)
        points = points.encode(xOffset=alt.XOffset(field=key.field, type="nominal", scale=apart))
    tips = [tip("group", "Group"), tip("text", "Estimate")]
    levels = frame(overall=[reference] if reference is not None and math.isfinite(reference) else [])
    bars = points.mark_rule(strokeWidth=1 if dense else 2, opacity=0.55)
    layers = [
        bars.encode(key.color(), y="low:Q", y2="high"),
        chart(levels).mark_rule(color=FAINT, strokeWidth=1.5).encode(y="overall:Q"),
        points.mark_line(strokeWidth=1.3, order=False).encode(*key.strokes(), y="estimate:Q"),
        points.mark_circle(size=16 if dense else 60, **DOT).encode(key.color(), y="estimate:Q", tooltip=tips),
    ]

    # Of many groups only every nth is named, so that the names fit side by side on a phone.
    names = list(map(text.safe, first))
    wrapped = text.labels(list(first), 260 / len(names) - 8 if len(names) <= 5 else 110, most=3)
    every = math.ceil(len(names) * (max(text.width(line) for label in wrapped for line in label) + 8) / 260)
    named = {"values": names[::every], "labelExpr": labelled(names[::every], wrapped[::every])}
    level = {"labelAngle": 0, "labelAlign": "center"}
    x = Axis(capitalised(across), grid=False, names=list(first), nominal=True, extra={**named, **level})
    return panel(title, _told(title, first), layers, x, Axis(up, domain), PANEL, 240)
