"""The precision-recall curves of scores and of groups."""

from collections.abc import Iterator, Sequence
from functools import partial

import altair as alt
import polars as pl

from rocreport.base.numbers import fixed
from rocreport.charts.axis import rate_axis
from rocreport.charts.layers import UNSEEN, chart, panel, rate_tip, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import MUTED, Palette, Style
from rocreport.charts.plots.roc import selection
from rocreport.jobs.precision_recall.wording import AP
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Series, stacked

_CAPTION = (
    "A looser cut-off detects more positives, but fewer of its alarms are real. "
    "The grey line is guessing, and AP is average precision."
)
_APART = "Precision depends on prevalence, so compare each group with its own"


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy = result.tidy
    drawn = figures.leading(tidy, AP)
    best = " The first panel has the four best curves." if drawn != tidy.whole else ""
    caption = f"{_CAPTION}{best}"
    charts = {"curves": partial(_chart, tidy.outcome.task, drawn, palette)}
    if len(tidy.whole) > MOST_SCORES:
        charts["precision"] = partial(figures.by_score, tidy, AP, palette)
    yield Figure("Precision against recall", caption, charts)
    if tidy.groups:
        charts = {
            f"groups-{whole.name}": partial(_chart, f"{whole.label} by {tidy.by}", whole.groups, palette)
            for whole in tidy.whole
        }
        overview = {"group-precision": partial(figures.by_group, tidy.whole, AP, palette)}
        caption = f"{figures.DOTS_AND_BARS} {_APART}, which the table gives."
        estimates = Figure(f"Average precision by {tidy.by}", caption, overview)
        curves = Figure(f"Precision against recall by {tidy.by}", f"{_APART} level line.", charts)
        yield from figures.of_groups(tidy, estimates, [curves], few=figures.has_few_curves(tidy))


def _steps(series: Series) -> pl.DataFrame:
    """The curve, extended to a recall of 0 at its first precision."""
    rows = series.rows("precision_recall").drop("cutoff")
    return pl.concat([rows.head(1).with_columns(recall=0.0), rows])


def _chart(title: str, parts: Sequence[Series], palette: Palette) -> alt.LayerChart:
    labels = {series: f"{series.group or series.title}, AP {fixed(series.value(AP))}" for series in parts}
    key = figures.key(labels, palette)
    drawn = [series for series in parts if series.rows("precision_recall").height]
    levels = stacked(series.rows("counts").select("score", "group", "prevalence") for series in drawn)
    guess = chart(levels).mark_rule(strokeDash=[4, 4]).encode(key.color())
    if drawn and levels["prevalence"].n_unique() == 1:
        name = f"Prevalence, {fixed(levels['prevalence'][0])}"
        grey = Key.named("line", {name: Style(MUTED, (4, 4))})
        guess = chart(levels.head(1).with_columns(line=pl.lit(name))).mark_rule().encode(*grey.strokes())
    points = chart(stacked(map(_steps, drawn))).encode(x="recall:Q", y="precision:Q")
    some = stacked(selection(one.rows("precision_recall"), one.label, one.score, len(drawn)) for one in drawn)
    tips = [tip("rule", "Cut-off"), rate_tip("recall", "Recall"), rate_tip("precision", "Precision")]
    layers = [
        points.mark_line(order=False, interpolate="step-before").encode(*key.strokes()),
        guess.encode(y="prevalence:Q"),
        chart(some).mark_circle(**UNSEEN).encode(x="recall:Q", y="precision:Q", tooltip=tips),
    ]
    axes = rate_axis("Recall (sensitivity)"), rate_axis("Precision (positive predictive value)")
    return panel(title, f"Precision-recall curves: {'; '.join(list(labels.values())[:12])}.", layers, *axes)
