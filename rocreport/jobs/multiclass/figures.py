"""The figures: every class where there are few, and otherwise the weakest ones and the commonest mistakes."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from rocreport.base.names import key
from rocreport.base.numbers import fixed, level
from rocreport.charts import curves, matrix
from rocreport.charts.forest import Entry, forest
from rocreport.charts.palette import ACCENT, FAINT, Palette, Style
from rocreport.charts.plot import Axis, Plot, rate_axis, rows
from rocreport.charts.theme import WIDE, Spec
from rocreport.jobs.multiclass.analysis import MOST_ACROSS, Analysis
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.figures import Deferred
from rocreport.results.result import Figure
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.scores import Score
from rocreport.stats.counts import Counts

_MOST_ROWS = 8


def of(analysis: Analysis, palette: Palette) -> list[Figure]:
    if not analysis.has_many:  # Colours follow the classes' order, whichever chart is made first.
        _styles(analysis.names, palette)
    made = [*_overview(analysis), *_each_class(analysis, palette)]
    return [*made, _of_groups(analysis, palette)] if analysis.groups else made


def _styles(names: Sequence[str], palette: Palette) -> list[Style]:
    """The palette ignores letter case, which here may tell two classes apart."""
    seen: Counter[str] = Counter()
    found = []
    for name in names:
        found.append(palette.of_class(f"{name} {seen[key(name)]}'" if seen[key(name)] else name))
        seen[key(name)] += 1
    return found


def _each_class(analysis: Analysis, palette: Palette) -> list[Figure]:
    """The matrix, with the curves or else the recalls: side by side if there is room."""

    def confusion() -> Spec:
        return matrix.confusion(analysis.names, analysis.predictions.confusion.tolist(), palette)

    title, shown = "How well is each class told from the others?", not analysis.has_many
    of_matrix = (
        "The matrix has the true classes in rows, and its colour is stronger where more of a class falls."
    )
    other: dict[str, Callable[[], Spec]] = {}
    if "macro_auc" in analysis.whole.measures:
        caption = "Each curve treats one class as positive and all others as negative."
        other["curves"] = partial(_curves, analysis, palette)
    else:
        caption = "Recall is the share of a class that is called rightly; grey marks its mean."
        other |= {"recall": partial(_recalls, analysis, palette)} if shown else {}
    if len(analysis.names) <= MOST_ACROSS:
        return [Figure(title, f"{caption} {of_matrix}", Deferred(other | {"confusion": confusion}))]
    return [
        Figure("What is each class called?", of_matrix, Deferred({"confusion": confusion}), shown=shown),
        Figure(title, caption, Deferred(other), shown=shown),
    ]


def _overview(analysis: Analysis) -> list[Figure]:
    if not analysis.has_many:
        return []
    charts: dict[str, Callable[[], Spec]] = {"weakest": partial(_weakest, analysis)}
    caption = (
        "The weakest classes are those whose recall has the lowest upper limit; grey marks the mean. "
        "The worst of many owe some of their place to chance."
    )
    if pairs := analysis.confused[:_MOST_ROWS]:
        charts["confused"] = partial(matrix.mistakes, pairs)
        caption += " Each mistake leads from the true class to the one called, with its share of the first."
    spread = (
        "Recall is the share of a class that is called rightly. The band has each class's interval, "
        "and the dashed line is the mean recall, the balanced accuracy."
    )
    return [
        Figure(
            "How evenly are the classes recognised?", spread, Deferred({"recall": partial(_ranked, analysis)})
        ),
        Figure("Where does it go wrong?", caption, Deferred(charts)),
    ]


def _curves(analysis: Analysis, palette: Palette) -> Spec:
    predictions, classes = analysis.predictions, analysis.whole.classes
    assert predictions.outputs
    areas = {name: own["auc"].value for name, own in classes.items() if own["auc"].value is not None}
    title, names = "Each class against the rest", list(areas)
    if analysis.has_many and len(names) > _MOST_ROWS:
        title = f"The {_MOST_ROWS} classes with the lowest AUC"
        names = sorted(areas, key=lambda name: areas[name] or 0)[:_MOST_ROWS]
    among = names if analysis.has_many else analysis.names
    styles = dict(zip(among, _styles(among, palette), strict=True))
    labels = [f"{name}, AUC {fixed(areas[name])}" for name in names]
    plot = curves.roc_plot(title, f"One-against-rest ROC curves: {'; '.join(labels)}.")
    lines, tips = [], []
    for name, label in zip(names, labels, strict=True):
        k, at = plot.series(styles[name], label), analysis.names.index(name)
        counts = Counts.of(
            predictions.outputs.probability(at), predictions.true == at, predictions.sample.weights
        )
        binary = Binary(Score(name, f"Probability of {name}"), counts, name, "the rest")
        lines += curves.roc_line(k, counts, 160 if len(names) <= 4 else 60)
        tips += curves.roc_tips(k, binary, max(10, 120 // len(names)))
    plot.lines(lines)
    plot.hover(tips, curves.ROC_TIPS)
    return plot.chart()


def _forest(analysis: Analysis, title: str, styles: dict[str, Style]) -> Spec:
    recalls = {name: analysis.whole.classes[name]["recall"] for name in styles}
    entries = [Entry(name, each.value, each.interval, styles[name]) for name, each in recalls.items()]
    axis = f"Recall with {level(analysis.breakdown.confidence)} interval"
    return forest(title, axis, entries, analysis.whole.values["balanced_accuracy"], (0, 1))


def _recalls(analysis: Analysis, palette: Palette) -> Spec:
    styles = dict(zip(analysis.names, _styles(analysis.names, palette), strict=True))
    return _forest(analysis, "Recall of each class", styles)


def _weakest(analysis: Analysis) -> Spec:
    return _forest(
        analysis, "The weakest classes", dict.fromkeys(analysis.weakest[:_MOST_ROWS], Style(ACCENT))
    )


def _ranked(analysis: Analysis) -> Spec:
    """Every class's recall, from the lowest to the highest."""
    whole, mean = analysis.whole, analysis.whole.values["balanced_accuracy"]
    names = sorted(analysis.weakest, key=lambda name: whole.classes[name]["recall"].value or 0)
    cells = [whole.class_cell(name, "recall") for name in names]
    values = np.array([each.value for each in cells], float)
    low, high = np.array([each.interval or (each.value, each.value) for each in cells], float).T
    title = f"Recall of all {len(names):,} classes"
    told = f"{title}: from {fixed(values[0])} to {fixed(values[-1])}, with a mean of {fixed(mean)}."
    ranks = Axis(
        "Classes, from the lowest recall", (0.5, len(names) + 0.5), grid=False, extra={"tickMinStep": 1}
    )
    plot = Plot(title, told, ranks, rate_axis("Recall"), WIDE, 220)
    k, x = plot.series(Style(ACCENT)), np.arange(1, len(names) + 1)
    data = plot.data(
        "classes", rows(k=k, x=x, y=values, low=low, high=high, t0=names, t1=list(map(str, cells)))
    )
    plot.add(
        "area", data, {"x": "x", "y": "low", "y2": "high", "color": "k"}, opacity=0.16, interpolate="step"
    )
    plot.add("rule", [{"y": mean}], {"y": "y"}, color=FAINT, strokeWidth=1.5, strokeDash=[4, 4])
    plot.lines(data, dashes=False, interpolate="step")
    plot.hover(data, ["Class", "Recall"])
    return plot.chart()


def _of_groups(analysis: Analysis, palette: Palette) -> Figure:
    breakdown = analysis.breakdown
    names = dict.fromkeys(["accuracy", *(each["measure"] for each in analysis.comparisons.heterogeneity)])
    charts = {
        f"groups-{name}": partial(figures.by_group, breakdown, breakdown.whole, name, palette)
        for name in names
    }
    caption = (
        "Dots are estimates and bars their intervals; grey marks the value for all rows together. "
        "Accuracy also moves with a group's mix of classes."
    )
    return Figure(f"The classifier by {breakdown.by}", caption, Deferred(charts))
