"""The figures: every label where there are few, and otherwise an overview and the weakest."""

from collections.abc import Iterator
from functools import partial

import altair as alt

from rocreport.base.scores import ScoreLabel
from rocreport.charts.palette import ACCENT, INK, Palette, Style
from rocreport.charts.plots.estimates import forest, ranked
from rocreport.jobs.multilabel import labels
from rocreport.jobs.multilabel.labels import Measures
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.class_curves import roc_chart
from rocreport.jobs.shared.classes import MOST_DRAWN, MOST_SHOWN
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Series, Tidy, estimate_in


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy, measures = result.tidy, result.details
    first = next(iter(measures))
    leading = labels.leading(tidy, first)
    if tidy.whole[1:]:
        yield _of_models(leading, first, measures)
    if labels.count(tidy) > MOST_SHOWN:
        yield from _overview(leading, measures)
    else:
        yield _each_label(leading, measures, palette)
    if tidy.groups:
        yield _of_groups(tidy, first, palette)


def _of_groups(tidy: Tidy, first: str, palette: Palette) -> Figure:
    """A chart for each mean. The page shows the first measure's, as far as groups were tested on them."""
    tested = [test["measure"] for test in tidy.records("heterogeneity")]
    charts = {
        f"groups-{name}": partial(figures.by_group, tidy.whole, name, palette) for name in tidy.measures
    }
    shown = [
        f"groups-{name}" for name in (f"macro_{first}", f"micro_{first}") if name in tested or not tested
    ]
    caption = figures.DOTS_AND_BARS + ("" if tidy.whole[1:] else figures.overall(tidy))
    extras = charts.keys() - set(shown or [f"groups-micro_{first}"])
    return Figure(f"The means by {tidy.by}", caption, charts, extras=extras, of_groups=True)


def _forest(
    series: Series, name: str, measures: Measures, title: str, styles: dict[str, Style]
) -> alt.LayerChart:
    """One measure's estimates for the labels in `styles`."""
    by_title, measure = labels.of(series), measures[name]
    estimates = {label: by_title[label].estimate(name) for label in styles}
    axis = f"{measure.title} ({series.tidy.level} CI)"
    return forest(title, axis, estimates, styles, series.value(f"macro_{name}"), measure.bounds)


def _each_label(series: Series, measures: Measures, palette: Palette) -> Figure:
    """Each model's ROC curves and each measure's forest plot. The page shows the curves, or two charts."""
    titles, whose = list(labels.of(series)), labels.whose(series)
    styles = palette.of_classes(titles) if len(titles) <= MOST_DRAWN else dict.fromkeys(titles, Style(ACCENT))
    with_curves = [model for model in series.tidy.whole if model.rows("roc").height]
    curves = {f"curves{model.suffix}": partial(_curves, model, styles) for model in with_curves}
    forests = {
        f"labels-{name}": partial(_forest, series, name, measures, f"{measure.title}{whose}", styles)
        for name, measure in measures.items()
    }
    # One measure of the ranking and one of the calls say more than two of either. The curves have the AUCs.
    preferred = sorted(forests, key=lambda name: name not in ("labels-auc", "labels-f1"))
    shown = [*curves, *(name for name in preferred if not curves or name != "labels-auc")]
    shown = shown[: max(2, len(curves))]
    caption = ["Each curve is one label against its absence."] if curves else []
    if len(shown) > len(curves):
        caption.append(f"{figures.DOTS_AND_BARS} Grey marks the macro mean.")
    charts = curves | forests
    extras = charts.keys() - set(shown)
    return Figure("How well is each label recognised?", " ".join(caption), charts, extras=extras)


def _curves(series: Series, styles: dict[str, Style]) -> alt.LayerChart:
    curves = series.rows("roc").drop("score", "group")
    curves = curves.with_columns(curves["label"].replace(labels.titles(series)))
    drawn = {title: styles[title] for title in curves["label"].unique(maintain_order=True)}
    title = f"ROC curves{labels.whose(series)}"
    return roc_chart(title, title, curves, labels.of(series), drawn, ScoreLabel("score", "Score"))


def _overview(series: Series, measures: Measures) -> Iterator[Figure]:
    """For many labels: each measure's estimates in rank order, and then the weakest labels."""
    first, whose = next(iter(measures)), labels.whose(series)
    if not (weakest := labels.weakest(series, first, measures)[:MOST_DRAWN]):
        return
    charts = {}
    for name, measure in measures.items():
        if (mean := series.value(f"macro_{name}")) is not None:
            title, estimates = f"{measure.title}{whose}", labels.estimates(series, name)
            charts[f"ranked-{name}"] = partial(ranked, title, "label", estimates, mean, measure)
    caption = "The band has each label's interval, and the dashed line is the macro mean."
    yield Figure("How evenly are the labels recognised?", caption, charts, extras=list(charts)[1:])
    caption = "They are picked by the better end of their intervals, and grey marks the macro mean. "
    caption += "The worst of many owe some of their place to chance."
    styles = dict.fromkeys(weakest, Style(ACCENT))
    make = partial(_forest, series, first, measures, f"The weakest labels{whose}", styles)
    yield Figure("Which labels are weakest?", caption, {"weakest": make}, shown=False)


def _of_models(series: Series, first: str, measures: Measures) -> Figure:
    tidy, tests = series.tidy, series.tidy.records("comparisons")
    charts = {
        f"differences-{name}": partial(
            figures.differences, tidy, [test for test in tests if test["measure"] == name]
        )
        for name in tidy.measures
    }
    shown = [f"differences-{average}_{first}" for average in ("macro", "micro")]
    if labels.differences(series, first):
        charts["label-differences"] = partial(_label_differences, series, first, measures)
        shown = [shown[0], "label-differences"] if tidy.whole[2:] else ["label-differences"]
    return Figure(
        "Differences between the models", figures.DIFFERENCES, charts, extras=charts.keys() - set(shown)
    )


def _label_differences(series: Series, name: str, measures: Measures) -> alt.LayerChart:
    """Each label's difference from the reference or, of many labels, the largest losses and gains."""
    tidy, measure = series.tidy, measures[name]
    tests = labels.differences(series, name)
    cells = {label: estimate_in(test, "difference") for label, test in tests.items()}
    title = f"{measure.title} of {series.name}, minus that of {tidy.reference}"
    if len(cells) > MOST_SHOWN:
        tested, half = [label for label in cells if cells[label].interval], MOST_DRAWN // 2
        tested.sort(key=lambda label: tests[label]["difference"])
        extremes = tested[:half] + tested[half:][-half:]
        cells = {label: cells[label] for label in extremes or list(cells)[:half]}
        title += ": the largest losses and gains"
    of_means = (test for test in tidy.records("comparisons") if test["measure"] == f"macro_{name}")
    mean = figures.apart("Macro mean", tests)
    cells[mean] = estimate_in(next(test for test in of_means if test["a"] == series.name), "difference")
    styles, axis = dict.fromkeys(cells, Style(INK)), f"Difference ({tidy.level} CI)"
    width = measure.bounds[1] - measure.bounds[0]
    return forest(title, axis, cells, styles, 0.0, (-width, width), summaries=[mean])
