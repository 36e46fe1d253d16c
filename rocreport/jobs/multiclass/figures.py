"""The figures: every class where there are few, and otherwise the weakest ones and the commonest mistakes."""

from collections.abc import Mapping
from functools import partial

import altair as alt

from rocreport.base.numbers import fixed
from rocreport.base.scores import ScoreLabel
from rocreport.charts import matrix
from rocreport.charts.axis import Axis, rate_axis
from rocreport.charts.estimates import estimate_rows, forest
from rocreport.charts.layers import UNSEEN, chart, panel, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import ACCENT, FAINT, Palette, Style
from rocreport.charts.roc import RocAxes, selection
from rocreport.charts.theme import WIDE
from rocreport.jobs.multiclass import classes
from rocreport.jobs.multiclass.classes import MOST_ACROSS, MOST_ROWS
from rocreport.jobs.shared import figures
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Tidy, frame


def draw(result: Result, palette: Palette) -> list[Figure]:
    tidy = result.tidy
    made = [*(_overview(tidy) if classes.are_many(tidy) else ()), *_each_class(tidy, palette)]
    return [*made, _of_groups(tidy, palette)] if tidy.groups else made


def _each_class(tidy: Tidy, palette: Palette) -> list[Figure]:
    """The matrix, with the curves or else the recalls: side by side if there is room."""
    names, shown = list(classes.of(tidy.whole[0])), not classes.are_many(tidy)
    styles = palette.of_classes(names if shown else ())  # In the classes' order, whichever chart comes first.
    confusion = {"confusion": partial(matrix.confusion, names, tidy.frames["confusion"], palette)}
    title = "How well is each class told from the others?"
    of_matrix = "The matrix lists the true classes from top to bottom, "
    of_matrix += "and its colour is stronger where more of a class falls."
    caption = "Recall is the share of a class that is called rightly; grey marks its mean."
    other = {"recall": partial(_recalls, tidy, "Recall of each class", styles)} if shown else {}
    if "roc" in tidy.frames:
        caption = "Each curve treats one class as positive and all others as negative."
        other = {"curves": partial(_curves, tidy, palette)}
    if len(names) <= MOST_ACROSS:
        return [Figure(title, f"{caption} {of_matrix}", other | confusion)]
    return [
        Figure("What is each class called?", of_matrix, confusion, shown=shown),
        Figure(title, caption, other, shown=shown),
    ]


def _overview(tidy: Tidy) -> list[Figure]:
    styles = dict.fromkeys(classes.weakest(tidy)[:MOST_ROWS], Style(ACCENT))
    charts = {"weakest": partial(_recalls, tidy, "The lowest recalls", styles)}
    caption = "These classes' recalls have the lowest upper limits; grey marks the mean. "
    if classes.recalls_differ(tidy):
        caption += "The worst of many owe some of their place to chance."
    else:
        caption += "No test shows that the classes differ, so chance alone may have put them last."
    if (mistakes := classes.confused(tidy).head(MOST_ROWS)).height:
        charts["confused"] = partial(matrix.mistakes, mistakes, tidy.unit)
        caption += " Each mistake leads from the true class to the one called, with its share of the first."
    spread = (
        "Recall is the share of a class that is called rightly. The band has each class's interval, "
        "and the dashed line is the mean recall, the balanced accuracy."
    )
    ranked = Figure("How evenly are the classes recognised?", spread, {"recall": partial(_ranked, tidy)})
    return [ranked, Figure("Where does it go wrong?", caption, charts)]


def _curves(tidy: Tidy, palette: Palette) -> alt.LayerChart:
    curves, own, many = tidy.frames["roc"], classes.of(tidy.whole[0]), classes.are_many(tidy)
    labels = {
        name: f"{name}, AUC {fixed(own[name].value('auc'))}"
        for name in curves["class"].unique(maintain_order=True)
    }
    key = Key("class", palette.of_classes(labels if many else own), labels)
    title = f"The {len(labels)} classes with the lowest AUC" if many else "Each class against the rest"
    score, parts = ScoreLabel("probability", "Probability"), curves.partition_by("class")
    tips = RocAxes().tooltips(selection(part, part["class"][0], score, len(parts)) for part in parts)
    layers = [RocAxes().curves(curves, key), tips]
    return RocAxes().panel(title, f"One-against-rest ROC curves: {'; '.join(labels.values())}.", layers)


def _recalls(tidy: Tidy, title: str, styles: Mapping[str, Style]) -> alt.LayerChart:
    own, mean = classes.of(tidy.whole[0]), tidy.whole[0].value("balanced_accuracy")
    recalls = {name: own[name].estimate("recall") for name in styles}
    return forest(title, f"Recall with {tidy.level} interval", recalls, styles, mean)


def _ranked(tidy: Tidy) -> alt.LayerChart:
    """Every class's recall, from the lowest to the highest."""
    own, mean = classes.of(tidy.whole[0]), tidy.whole[0].value("balanced_accuracy")
    recalls = estimate_rows("class", {name: own[name].estimate("recall") for name in classes.weakest(tidy)})
    recalls = recalls.sort("estimate", maintain_order=True).with_row_index("rank", 1)
    points = chart(recalls).encode(x="rank:Q", y="estimate:Q")
    layers = [
        points.mark_area(opacity=0.16, interpolate="step", color=ACCENT).encode(y="low:Q", y2="high"),
        chart(frame(mean=mean)).mark_rule(color=FAINT, strokeWidth=1.5, strokeDash=[4, 4]).encode(y="mean:Q"),
        points.mark_line(interpolate="step", color=ACCENT),
        points.mark_circle(**UNSEEN).encode(tooltip=[tip("class", "Class"), tip("text", "Recall")]),
    ]
    count, (least, most) = recalls.height, map(fixed, recalls["estimate"][[0, -1]])
    title = f"Recall of all {count:,} classes"
    told = f"{title}: from {least} to {most}, with a mean of {fixed(mean)}."
    ranks = Axis("Classes, from the lowest recall", (0.5, count + 0.5), grid=False, extra={"tickMinStep": 1})
    return panel(title, told, layers, ranks, rate_axis("Recall"), WIDE, 220)


def _of_groups(tidy: Tidy, palette: Palette) -> Figure:
    names = dict.fromkeys(["accuracy", *(test["measure"] for test in tidy.records("heterogeneity"))])
    charts = {f"groups-{name}": partial(figures.by_group, tidy.whole, name, palette) for name in names}
    caption = (
        f"{figures.DOTS_AND_BARS}{figures.overall(tidy)} Accuracy also moves with a group's mix of classes."
    )
    return Figure(f"The classifier by {tidy.by}", caption, charts, of_groups=True)
