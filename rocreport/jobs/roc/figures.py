"""The ROC job's figures."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from altair import LayerChart

from rocreport.base.names import in_prose
from rocreport.base.numbers import fixed, level
from rocreport.charts import curves as drawn
from rocreport.charts.forest import Entry, forest
from rocreport.charts.palette import INK, MUTED, Palette, Style
from rocreport.charts.plot import Plot, Row, rows
from rocreport.document.result import Figure
from rocreport.jobs.roc.analysis import Analysis, Curve
from rocreport.stats.auc import clip_curve
from rocreport.stats.bootstrap import BAND_RATES

_MOST_ROWS, _MOST_PAIRS = 48, 15


class _Test(NamedTuple):
    prefix: str
    a: str
    b: str
    values: Mapping[str, Any]


def draw(found: Analysis, values: Mapping[str, Any], palette: Palette) -> list[Figure]:
    confidence = level(found.bootstrap.confidence)
    series = [(each.title, palette.of_score(each.name), each) for each in found.curves]
    first = found.curves[0]
    title = f"Telling {in_prose(first.binary.positive)} from {in_prose(first.binary.negative)}"
    caption = (
        "Each point of a curve is one cut-off. The nearer a curve comes to the top left corner, the better; "
        "the diagonal is chance."
    )
    caption += f" Shading is a pointwise {confidence} confidence band." * bool(found.banded(found.curves))
    caption += " The dotted lines bound the partial area." * bool(found.partial)
    caption += " Dots show what the cut-offs taken from the fitted normal achieve on the rows." * bool(
        first.fitted
    )
    figures = [
        Figure("ROC curve" + "s" * (len(series) > 1), caption, {"curves": _chart(title, series, found)})
    ]
    if len(series) > 1:
        entries = [
            Entry(label, each.values["auc"], each.values["auc_ci"], style) for label, style, each in series
        ]
        tests = [
            _Test("", found.title(each["a"]), found.title(each["b"]), each) for each in values["comparisons"]
        ]
        figures.append(_forest("Which score ranks best?", "", entries, tests, confidence))
    if found.by:
        charts, entries = {}, []
        for at, whole in enumerate(found.curves):
            groups = [
                (name, palette.of_group(name), each)
                for name, each in zip(found.groups, found.of_groups(at), strict=True)
            ]
            charts[f"groups-{whole.name}"] = _chart(f"{whole.title} by {found.by}", groups, found)
            prefix = f"{whole.title}, " * (len(series) > 1)
            entries += [
                Entry(prefix + name, each.values["auc"], each.values["auc_ci"], style)
                for name, style, each in groups
            ]
        figures.append(
            Figure(
                f"ROC curves by {found.by}",
                "One curve for each group. A group without both classes has none.",
                charts,
            )
        )
        tests = [
            _Test(f"{found.title(each['score'])}, " * (len(series) > 1), each["a"], each["b"], each)
            for each in values["group_comparisons"]
        ]
        figures.append(_forest(f"Does the AUC differ by {found.by}?", "group-", entries, tests, confidence))
    return figures


def _forest(
    title: str, prefix: str, entries: Sequence[Entry], tests: Sequence[_Test], confidence: str
) -> Figure:
    charts = {
        f"{prefix}auc": forest("AUC", f"AUC with {confidence} interval", entries[:_MOST_ROWS], 0.5, (0, 1))
    }
    caption = "Dots are estimates and bars their intervals; the grey ticks mark chance."
    caption += f" The first {_MOST_ROWS} are drawn; the table has all." * (len(entries) > _MOST_ROWS)
    heading = "Differences"
    labelled = [(f"{each.prefix}{each.a} − {each.b}", each.values) for each in tests]
    if len(tests) > _MOST_PAIRS:
        # Too many to draw: keep the comparisons with the first, which is usually the reference.
        heading = f"{tests[0].a}, minus each other"
        labelled = [(each.prefix + each.b, each.values) for each in tests if each.a == tests[0].a]
        caption += " Only comparisons with the first are drawn; the table has all."
    if tests:
        gaps = [Entry(label, v["difference"], v["difference_ci"], Style(INK)) for label, v in labelled]
        axis = f"Difference in AUC with {confidence} interval"
        charts[f"{prefix}differences"] = forest(heading, axis, gaps[:_MOST_ROWS], 0, (-1, 1))
        caption += (
            " A difference whose bar crosses zero may be chance. Intervals are not adjusted "
            "for multiple comparisons."
        )
    return Figure(title, caption, charts)


def _chart(title: str, series: Sequence[tuple[str, Style, Curve]], found: Analysis) -> LayerChart:
    labels = [f"{label}, AUC {fixed(each.values['auc'])}" for label, _, each in series]
    plot = drawn.roc_plot(title, f"{title}. ROC curves: {'; '.join(labels[:12])}.")
    banded = found.banded([each for _, _, each in series])
    lines, bands, parts, tips = [], [], [], []
    for label, (_, style, each) in zip(labels, series, strict=True):
        k = plot.series(style, label)
        if each.area is None:
            continue
        lines += drawn.roc_line(k, each.binary.curve)
        tips += drawn.roc_tips(k, each.binary, max(10, 120 // len(series)) if len(series) > 1 else 80)
        if each.counts and any(each is other for other in banded):
            spread = found.bootstrap.curves(each.counts)
            bands += rows(k=k, x=BAND_RATES, y=spread.low, y2=spread.high)
        if found.partial and len(series) <= 3:
            parts += _partial_rows(k, each, *found.partial)
    plot.add("area", bands, {"x": "x", "y": "y", "y2": "y2", "color": "k"}, opacity=0.16)
    if found.partial:
        axis, low, high = found.partial
        plot.add(
            "line",
            parts,
            {"x": "x", "y": "y", "detail": "k"},
            order=False,
            fill={"expr": "scale('color', datum.k)"},
            fillOpacity=0.24 / len(series),
            strokeWidth=0,
            interpolate="linear-closed",
        )
        ends = rows(y=[low, high]) if axis == "sensitivity" else rows(x=[1 - low, 1 - high])
        plot.add(
            "rule", ends, {"y": "y"} if axis == "sensitivity" else {"x": "x"}, color=MUTED, strokeDash=[2, 3]
        )
    _draw_models(plot, series)
    plot.lines(lines)
    plot.hover(tips, drawn.ROC_TIPS)
    return plot.chart()


def _partial_rows(k: int, curve: Curve, axis: str, low: float, high: float) -> list[Row]:
    """The area's outline: down to the x axis for specificity, across to the right edge for sensitivity."""
    fpr, se = drawn.roc_points(curve.binary.curve)
    if axis == "sensitivity":
        y, x = clip_curve(se, fpr, low, high)
        return rows(k=k, x=np.r_[x, 1, 1], y=np.r_[y, high, low])
    x, y = clip_curve(fpr, se, 1 - high, 1 - low)
    return rows(k=k, x=np.r_[x, 1 - low, 1 - high], y=np.r_[y, 0, 0])


def _draw_models(plot: Plot, series: Sequence[tuple[str, Style, Curve]]) -> None:
    lines, dots, alone = [], [], len(series) == 1
    for label, style, each in series:
        if each.theory:
            k = plot.series(Style(INK), f"Theory, AUC {fixed(each.values['theoretical_auc'])}")
            lines += drawn.roc_line(k, each.theory)
        if each.fitted:
            points = each.values["fitted"]["points"]
            name = "Binormal fit" if alone else f"{label}, binormal fit"
            k = plot.series(
                Style(MUTED if alone else style.color, (3, 3)),
                f"{name}, AUC {fixed(each.values['fitted']['auc'])}",
            )
            lines += drawn.roc_line(k, each.fitted)
            k = plot.series(style, "Cut-offs from the fit", "circle") if alone else k
            dots += [
                {
                    "k": k,
                    "x": round(1 - at["specificity"], 4),
                    "y": round(at["sensitivity"], 4),
                    "t0": fixed(at["alpha"], 2),
                    "t1": fixed(1 - at["specificity"]),
                    "t2": fixed(at["sensitivity"]),
                }
                for at in points
            ]
    plot.lines(lines, strokeWidth=1.3)
    plot.add(
        "circle",
        dots,
        {"x": "x", "y": "y", "color": "k"},
        ["Nominal false-positive rate", "Actual", "Sensitivity"],
        size=18,
        opacity=0.7,
    )
