"""The figures that compare rival models."""

from collections.abc import Iterator, Sequence
from functools import partial

import altair as alt
import polars as pl

from rocreport.charts import text
from rocreport.charts.axis import Axis
from rocreport.charts.layers import DOT, chart, panel, tip
from rocreport.charts.palette import INK, Palette, Style
from rocreport.charts.plots.estimates import domain_of, estimate_rows, forest
from rocreport.jobs.multiclass import classes, models
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.classes import MOST_DRAWN, MOST_SHOWN
from rocreport.results.result import Figure
from rocreport.results.tidy import Record, Series, Tidy, estimate_in, stacked


def draw(tidy: Tidy, palette: Palette) -> Iterator[Figure]:
    main, tests = models.main_measures(tidy), tidy.records("comparisons")
    overview = {name: partial(figures.by_score, tidy, name, palette) for name in main}
    # The table of models has the same numbers, so the figure is shown only when that table is folded.
    yield Figure("Each model", figures.DOTS_AND_BARS, overview, shown=len(tidy.whole) > MOST_SHOWN)
    drawn = models.leading(tidy, tidy.whole)
    names, which = _classes_to_draw(drawn)
    recalls = {"recall": partial(_recalls, drawn, names, palette)}
    caption = f"Recall is the share of a class that is called rightly.{which}"
    caption += models.subset_caption(drawn, tidy.whole)
    if len(tidy.whole) == 2:
        charts = {"differences": partial(_of_pair, tidy, tests), **recalls}
        yield Figure("Where do the models differ?", f"{figures.DIFFERENCES} {caption}", charts)
        return
    families = {name: [test for test in tests if test["measure"] == name] for name in main}
    charts = {f"differences-{name}": partial(figures.differences, tidy, families[name]) for name in main}
    yield Figure("How far apart are the models?", figures.DIFFERENCES, charts)
    yield Figure("Which classes does each model find?", caption, recalls)


def _of_pair(tidy: Tidy, tests: Sequence[Record]) -> alt.LayerChart:
    """Two models' differences, on only the measures where higher is better, so that all rows read alike."""
    rows = {
        tidy.measures[test["measure"]].title: estimate_in(test, "difference")
        for test in tests
        if tidy.measures[test["measure"]].better > 0
    }
    a, b = (tidy.scores[tests[0][side]].title for side in "ab")
    axis, styles = f"Difference ({tidy.level} CI); above 0 favours {a}", dict.fromkeys(rows, Style(INK))
    return forest(f"{a} minus {b}", axis, rows, styles, 0.0, (-2, 2))


def _classes_to_draw(drawn: Sequence[Series]) -> tuple[list[str], str]:
    """The classes that have rows or, of many, the weakest. The text tells the caption's reader so."""
    rows = drawn[0].rows("classes").filter(pl.col("n") > 0)
    if len(names := rows["class"].to_list()) <= MOST_SHOWN:
        return names, ""
    recalls = list(map(classes.recalls, drawn))
    # By the upper limit, so that a class with a single, missed row does not lead.
    limits = {name: sum((of_model[name].interval or (0, 1))[1] for of_model in recalls) for name in names}
    which = f" Of the {len(names):,} classes, these {MOST_DRAWN} come last here, partly by chance."
    return sorted(names, key=limits.__getitem__)[:MOST_DRAWN], which


def _recalls(drawn: Sequence[Series], names: Sequence[str], palette: Palette) -> alt.LayerChart:
    cells = {
        series: {name: series.at(**{"class": name}).estimate("recall") for name in names} for series in drawn
    }
    data = stacked(
        estimate_rows("class", recalls).with_columns(score=pl.lit(series.name))
        for series, recalls in cells.items()
    )
    key = figures.key({series: series.title for series in drawn}, palette)
    apart = alt.Scale(domain=list(map(text.safe, key.styles)), paddingOuter=1)
    rows = chart(data).encode(y="class:N", yOffset=alt.YOffset(field="score", type="nominal", scale=apart))
    tips = [tip("score", "Model"), tip("class", "Class"), tip("text", "Recall")]
    shapes = key.shapes(("circle", "square", "diamond", "triangle-up")[: len(drawn)])
    layers = [
        rows.mark_rule(strokeWidth=2).encode(key.color(), x="low:Q", x2="high"),
        rows.mark_point(filled=True, size=80, **DOT).encode(*shapes, x="estimate:Q", tooltip=tips),
    ]
    domain = domain_of([cell for recalls in cells.values() for cell in recalls.values()], [], (0, 1))
    x, y = Axis(f"Recall ({drawn[0].tidy.level} CI)", domain), Axis("", grid=False, names=names, nominal=True)
    listed = "; ".join(f"{name}, {series.title}: {cells[series][name]}" for name in names for series in drawn)
    height = len(names) * (11 * len(drawn) + 22)
    return panel("Recall of each class", f"Recall. {listed}.", layers, x, y, 270, height)
