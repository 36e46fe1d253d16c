"""The figures: every class where there are few, and otherwise the weakest ones and the commonest mistakes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import altair as alt
import polars as pl

from rocreport.base.numbers import fixed
from rocreport.base.scores import ScoreLabel
from rocreport.charts.axis import rate_axis
from rocreport.charts.layers import DASHED, DOT, chart, panel, rate_tip, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import ACCENT, Palette, Style
from rocreport.charts.plots import matrix
from rocreport.charts.plots.estimates import forest, ranked
from rocreport.jobs.multiclass import classes, model_figures, models
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.class_curves import roc_chart
from rocreport.jobs.shared.classes import MOST_DRAWN
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Series, Tidy, estimate_in, frame, stacked

# With more classes than this, the confusion matrix needs the page's whole width.
_MOST_ACROSS = 7


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy = result.tidy
    if tidy.whole[1:]:
        yield from model_figures.draw(tidy, palette)
    else:
        yield from _of_model(models.alone(tidy.whole[0]), palette)
    if "reliability" in tidy.frames:
        yield _calibration(tidy, palette)
    for series in tidy.whole if tidy.whole[1:] else ():
        for figure in _of_model(models.alone(series), palette):
            yield replace(
                figure,
                title=f"{series.title}: {figure.title}",
                charts={f"{name}{series.suffix}": make for name, make in figure.charts.items()},
                shown=figure.shown and len(tidy.whole) <= MOST_SCORES,
                folded=True,
            )
    if tidy.groups:
        yield _of_groups(tidy, palette)


def _of_model(tidy: Tidy, palette: Palette) -> list[Figure]:
    return [*(_overview(tidy) if classes.are_many(tidy) else ()), *_each_class(tidy, palette)]


def _each_class(tidy: Tidy, palette: Palette) -> list[Figure]:
    """The confusion matrix, and the ROC curves or else the recalls: side by side if there is room."""
    names, shown = list(classes.of(tidy.whole[0])), not classes.are_many(tidy)
    # Assigned now, so that the colours follow the classes' order whichever chart is drawn first.
    styles = palette.of_classes(names if shown else ())
    confusion = {"confusion": partial(matrix.confusion, names, tidy.frames["confusion"], palette)}
    title = "How well is each class told from the others?"
    of_matrix = "The matrix lists the true classes from top to bottom, "
    of_matrix += "and its colour is stronger where more of a class falls."
    caption = "Recall is the share of a class that is called rightly; grey marks its mean."
    other = {"recall": partial(_recalls, tidy, "Recall of each class", styles)} if shown else {}
    if "roc" in tidy.frames:
        caption = "Each curve treats one class as positive and all others as negative."
        other = {"curves": partial(_curves, tidy, palette)}
    if len(names) <= _MOST_ACROSS:
        return [Figure(title, f"{caption} {of_matrix}", other | confusion)]
    return [
        Figure("What is each class called?", of_matrix, confusion, shown=shown),
        Figure(title, caption, other, shown=shown),
    ]


def _overview(tidy: Tidy) -> list[Figure]:
    """For many classes: all recalls in rank order, then the lowest ones and the commonest mistakes."""
    styles = dict.fromkeys(classes.weakest(tidy)[:MOST_DRAWN], Style(ACCENT))
    charts = {"weakest": partial(_recalls, tidy, "The lowest recalls", styles)}
    caption = "These classes' recalls have the lowest upper limits; grey marks the mean. "
    if classes.recalls_differ(tidy):
        caption += "The worst of many owe some of their place to chance."
    else:
        caption += "No test shows that the classes differ, so chance alone may have put them last."
    if (mistakes := classes.confused(tidy).head(MOST_DRAWN)).height:
        charts["confused"] = partial(matrix.mistakes, mistakes, tidy.unit)
        caption += " Each mistake leads from the true class to the one called, with its share of the first."
    spread = (
        "Recall is the share of a class that is called rightly. The band has each class's interval, "
        "and the dashed line is the mean recall, the balanced accuracy."
    )
    evenness = Figure("How evenly are the classes recognised?", spread, {"recall": partial(_ranked, tidy)})
    return [evenness, Figure("Where does it go wrong?", caption, charts)]


def _curves(tidy: Tidy, palette: Palette) -> alt.LayerChart:
    curves, by_class = tidy.frames["roc"], classes.of(tidy.whole[0])
    names, title = list(by_class), "Each class against the rest"
    if classes.are_many(tidy):
        names = curves["class"].unique(maintain_order=True).to_list()
        title = f"The {len(names)} classes with the lowest AUC"
    styles, score = palette.of_classes(names), ScoreLabel("probability", "Probability")
    return roc_chart(title, "One-against-rest ROC curves", curves, by_class, styles, score)


def _recalls(tidy: Tidy, title: str, styles: Mapping[str, Style]) -> alt.LayerChart:
    """The recalls of the classes in `styles`."""
    recalls, mean = classes.recalls(tidy.whole[0]), tidy.whole[0].value("balanced_accuracy")
    drawn = {name: recalls[name] for name in styles}
    return forest(title, f"Recall with {tidy.level} interval", drawn, styles, mean)


def _ranked(tidy: Tidy) -> alt.LayerChart:
    """Every class's recall, from the lowest to the highest."""
    recalls, mean = classes.recalls(tidy.whole[0]), tidy.whole[0].value("balanced_accuracy")
    drawn = {name: recalls[name] for name in classes.weakest(tidy)}
    return ranked("Recall", "class", drawn, mean, classes.RECALL)


def _calibration(tidy: Tidy, palette: Palette) -> Figure:
    with_probabilities = [series for series in tidy.whole if series.record("ece")]
    drawn = models.leading(tidy, with_probabilities)
    caption = (
        "Each dot is a bin of calls, with the interval of the share that is right. Below the dashed diagonal "
        "a model is too sure of itself, and above it too modest. The expected calibration error (ECE) is "
        "the mean distance from the diagonal; chance alone raises it above 0."
    )
    if tidy.min_rows > 1:
        caption += f" Bins that would set apart under {tidy.min_rows} {tidy.unit} are merged."
    charts = {"reliability": partial(_reliability, drawn, palette)}
    return Figure(
        "Are the calls right as often as their probabilities say?",
        caption + models.subset_caption(drawn, with_probabilities),
        charts,
    )


def _reliability(drawn: Sequence[Series], palette: Palette) -> alt.LayerChart:
    tidy, pieces = drawn[0].tidy, []
    for series in drawn:
        rows = models.alone(series).frames["reliability"]
        texts = pl.Series([str(estimate_in(row, "observed")) for row in rows.to_dicts()])
        limits = {end: pl.col(f"observed_{end}").cast(pl.Float64) for end in ("low", "high")}
        pieces.append(
            rows.select("n", "predicted", "observed", **limits, score=pl.lit(series.name or ""), text=texts)
        )
    bins = chart(stacked(pieces)).encode(x="predicted:Q")
    errors = {series: f"ECE {fixed(series.value('ece'))}" for series in drawn}
    labels = {series: f"{series.title}, {ece}" if series.name else ece for series, ece in errors.items()}
    key = (
        figures.key(labels, palette)
        if tidy.scores
        else Key("score", {"": Style(ACCENT)}, {"": labels[drawn[0]]})
    )
    tips = [
        rate_tip("predicted", "Mean probability"),
        tip("text", "Share right"),
        tip("n", tidy.unit.heading, ",d"),
    ]
    ideal = chart(frame(predicted=[0.0, 1.0], observed=[0.0, 1.0])).mark_line(**DASHED)
    layers = [
        ideal.encode(x="predicted:Q", y="observed:Q"),
        bins.mark_rule(opacity=0.45, strokeWidth=1.5).encode(key.color(), y="low:Q", y2="high"),
        bins.mark_line(strokeWidth=1.5).encode(*key.strokes(), y="observed:Q"),
        bins.mark_circle(size=55, **DOT).encode(key.color(), y="observed:Q", tooltip=tips),
    ]
    title = "Calibration of the top class"
    axes = rate_axis("Probability of the class called"), rate_axis("Share of calls that are right")
    return panel(title, f"{title}: {'; '.join(labels.values())}.", layers, *axes)


def _of_groups(tidy: Tidy, palette: Palette) -> Figure:
    names = dict.fromkeys(["accuracy", *(test["measure"] for test in tidy.records("heterogeneity"))])
    drawn, charts = models.leading(tidy, tidy.whole), {}
    for name in names:
        if measured := [series for series in drawn if series.record(name)]:
            charts[f"groups-{name}"] = partial(figures.by_group, measured, name, palette)
    marks = models.subset_caption(drawn, tidy.whole) if drawn[1:] else figures.overall(tidy)
    caption = f"{figures.DOTS_AND_BARS}{marks} Accuracy also moves with a group's mix of classes."
    title = f"The {'models' if drawn[1:] else 'classifier'} by {tidy.by}"
    return Figure(title, caption, charts, of_groups=True, extras=list(charts)[2:] if drawn[1:] else ())
