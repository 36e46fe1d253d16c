"""The decision curves of scores and of groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import altair as alt
import polars as pl

from rocreport.charts.axis import Axis
from rocreport.charts.layers import UNSEEN, chart, panel, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import INK, MUTED, Palette, Style
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.sizes import MOST_GROUPS
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Series, stacked

# More bands than this would hide each other.
_MOST_BANDS = 3
# A curve of so few points has dots, since the straight lines between them are no estimates.
_MOST_DOTS = 12
_CAPTION = (
    "Pick the risk at which treating becomes worthwhile: the highest line is the best strategy there. "
    "A net benefit of 0.01 is worth one more true positive in 100 {unit}, with no more false alarms. "
    "The benefit is clear where the gain's whole interval is above zero."
)
_ON_GRID = " A line only joins the thresholds that may be shown, and can miss a peak or end early."
_APART = "Net benefit depends on prevalence, so judge each group against its own treat-all line."


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy, told = result.tidy, " ".join(map(str, result.findings))
    drawn, noun = figures.leading(tidy, "net_benefit"), tidy.measures["net_benefit"].noun
    caption = _CAPTION.format(unit=tidy.unit)
    caption += f" The {len(drawn)} best in {noun} are drawn." if drawn != tidy.whole else ""
    caption += _ON_GRID * (tidy.min_rows > 1)
    chart_of = partial(_chart, ends=result.details[1], palette=palette)
    caption += f" Bands are pointwise {tidy.level} intervals." if len(drawn) <= _MOST_BANDS else ""
    drawn = [series for series in tidy.whole if series in drawn]
    charts = {
        "curves": partial(chart_of, "Net benefit by risk threshold", told, drawn, "net_benefit"),
        "gain": partial(chart_of, "Gain over treating all or none", told, drawn, "gain"),
    }
    yield Figure(f"Net benefit of acting on the predicted risk{tidy.outcome.at_horizon}", caption, charts)
    if not tidy.groups:
        return
    panels = {}
    for group in tidy.groups:
        title, in_group = f"{tidy.by}: {group}", [replace(series, group=group) for series in drawn]
        if in_group := [series for series in in_group if series.rows("net_benefit").height]:
            told = f"Net benefit by risk threshold, for {title}."
            panels[f"group-{group}"] = partial(chart_of, title, told, in_group, "net_benefit")
    overview = {"groups": partial(figures.by_group, drawn, "net_benefit", palette)}
    estimates = Figure(f"The {noun}, by {tidy.by}", f"{figures.DOTS_AND_BARS} {_APART}", overview)
    curves = Figure(f"Decision curves by {tidy.by}", _APART + _ON_GRID * (tidy.min_rows > 1), panels)
    yield from figures.of_groups(tidy, estimates, [curves], few=0 < len(panels) <= MOST_GROUPS)


def _chart(
    title: str, told: str, parts: Sequence[Series], measure: str, ends: tuple[float, float], palette: Palette
) -> alt.LayerChart:
    """Draws `net_benefit` beside treating all and none, or the `gain` over the better of those two."""
    curves = stacked(part.rows("net_benefit").with_columns(strategy=pl.lit(part.title)) for part in parts)
    if not curves.height:  # No cut-off of the grid lies within the range.
        names = "threshold", measure, f"{measure}_low", f"{measure}_high"
        curves = pl.DataFrame(schema={"strategy": pl.String, **dict.fromkeys(names, pl.Float64)})
    first, last = ends
    level = pl.DataFrame({"threshold": [float(first), float(last)], measure: 0.0})
    name, below, defaults = "Gain in net benefit", 0.35, {"Better of all and none": (Style(INK), level)}
    if measure == "net_benefit":
        name, below, everyone = "Net benefit", 0.15, replace(parts[0], name=None).rows("treat_all")
        everyone = everyone.filter(pl.col("threshold").is_between(first, last))
        defaults = {"Treat all": (Style(MUTED, (4, 4)), everyone), "Treat none": (Style(INK), level)}
    styles = {series.title: palette.of_score(series.score.name) for series in parts}
    labels = {title: title for title in styles} | {f"({label})": label for label in defaults}
    key = Key("strategy", styles | {f"({label})": style for label, (style, _) in defaults.items()}, labels)
    others = (rows.with_columns(strategy=pl.lit(f"({label})")) for label, (_, rows) in defaults.items())
    lines = stacked([*others, curves]).select("strategy", "threshold", measure)
    bands = curves.select("strategy", "threshold", low=f"{measure}_low", high=f"{measure}_high")
    bands = bands if len(parts) <= _MOST_BANDS else bands.clear()
    low, high = _heights(lines.rename({measure: "height"}), bands["high"], below)
    band = chart(bands.with_columns(pl.col("low").clip(10 * low))).mark_area(opacity=0.15, clip=True)
    points = chart(lines.with_columns(pl.col(measure).clip(10 * low)))
    points = points.encode(x="threshold:Q", y=f"{measure}:Q")
    tips = [tip("strategy", "Strategy"), tip("threshold", "Threshold", "~g"), tip(measure, name, ".3~g")]
    layers = [
        band.encode(key.color(), x="threshold:Q", y="low:Q", y2="high"),
        points.mark_line(clip=True).encode(*key.strokes()),
        points.transform_filter(f"datum.{measure} > {low}").mark_circle(**UNSEEN).encode(tooltip=tips),
    ]
    if parts[0].tidy.min_rows > 1 and curves.height <= _MOST_DOTS * len(parts):
        dots = chart(curves.filter(pl.col(measure) > low)).mark_circle(size=28, opacity=1)
        layers.append(dots.encode(key.color(), x="threshold:Q", y=f"{measure}:Q"))
    x = Axis("Risk at which one would treat", (first, last), extra={"format": "~%"})
    return panel(title, told, layers, x, Axis(name, (low, high)), height=300)


def _heights(lines: pl.DataFrame, upper_limits: pl.Series, below: float) -> tuple[float, float]:
    """Strategies that do harm fall without bound, so the axis reaches only a share `below` under zero."""
    highest: float = max(lines["height"])
    # A band runs wild where few cases are left, and must not flatten the curves.
    limit = max([highest, *upper_limits.drop_nulls()])
    acting = lines.filter((pl.col("height") != 0).any().over("strategy"))
    least_harm = -max(acting.group_by("strategy").agg(pl.col("height").median())["height"], default=0)
    top = max(min(limit, 1.5 * highest) or limit, least_harm) or 0.01
    return min(-below * top, -1.5 * least_harm), 1.06 * top
