"""The threshold job's figures."""

from functools import partial
from typing import Any, cast

import numpy as np
from altair import LayerChart
from scipy.special import expit, logit

from rocreport.base.names import in_prose
from rocreport.base.numbers import exact, fixed, level, number
from rocreport.charts import curves, matrix, mirror, shapes
from rocreport.charts.palette import FAINT, INK, MUTED, Palette, Style
from rocreport.charts.plot import Axis, Plot, rate_axis, rows
from rocreport.charts.theme import SMALL
from rocreport.document.result import Figure
from rocreport.jobs.threshold import stops
from rocreport.jobs.threshold.analysis import MEASURES, Analysis, Decision
from rocreport.kit import cutoffs
from rocreport.kit.figures import MOST_SCORES, Deferred, suffix
from rocreport.sources.binary import Binary
from rocreport.stats.arrays import Floats, thin
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve
from rocreport.stats.models.pair import Pair
from rocreport.stats.rules import Rule


def draw(found: Analysis, palette: Palette) -> list[Figure]:
    """Each score's own figures. Of many scores, only the first one's are shown."""
    figures = []
    for at, each in enumerate(found.decisions):
        own, shown = suffix(found.breakdown, each.part), at == 0 or len(found.decisions) <= MOST_SCORES
        figures.append(_main(each, found, own, palette, shown))
        if found.prevalence:
            caption = (
                f"The rarer {in_prose(each.binary.positive)} is, the less a positive result means. "
                "Dots mark the stated prevalence."
            )
            if each.on_rows:
                caption += f" Shading is a {level(found.breakdown.confidence)} interval."
            charts = Deferred({f"prevalence{own}": partial(_predictive, each, found.prevalence, palette)})
            title = f"Predictive values of {each.score.title} against prevalence"
            figures.append(Figure(title, caption, charts, shown=shown))
    return figures


def _outline(each: Decision) -> shapes.Outline:
    curve = each.binary.curve
    if isinstance(curve, Counts):
        return shapes.histogram(curve, each.choice.cutoff, len(each.score.levels))
    assert isinstance(curve, Pair)
    densities = [curve.positive, curve.negative]
    return shapes.Outline(*shapes.sample_curves(densities, shapes.visible_range(densities, [each.cutoff])))


def _main(each: Decision, found: Analysis, suffix: str, palette: Palette, shown: bool) -> Figure:
    binary, outline, v = each.binary, _outline(each), each.values
    cut = float(outline.position(np.array(each.cutoff), each.score.sign))
    amounts = [matrix.amount(v[cell]) for cell in mirror.CELLS]
    names, counts = [binary.positive, binary.negative], [[v["tp"], v["fn"]], [v["fp"], v["tn"]]]
    charts = {
        "distributions": lambda: mirror.split(
            "The two classes and the cut-off",
            cast(Binary[Counts | Pair], binary),
            outline,
            "Share of the class" if each.on_rows else "Density",
            cut,
            amounts,
            palette,
        ),
        "matrix": lambda: matrix.confusion(names, counts, palette, small=True),
        "point": lambda: _point(each, palette),
        "criterion": lambda: _criterion(each, found, outline, cut, palette),
    }
    caption = (
        "Solid colour marks the errors. The matrix gives "
        f"{'counts' if each.on_rows else 'joint probabilities'}, and their share of each true class. "
        "The shaded ROC polygon has the area (sensitivity + specificity) / 2. "
        "The last panel follows the criterion across cut-offs, with a dot at the "
        + ("chosen one." if isinstance(each.rule, Rule) else "best one.")
    )
    caption += " The end bars also hold the values beyond them." * outline.piled
    caption += " The cut-off was chosen from these data." * v["chosen_from_data"]
    deferred = Deferred({name + suffix: maker for name, maker in charts.items()})
    return Figure(
        each.in_words, caption, deferred, stops.explorer(each, found, outline) if shown else None, shown
    )


def _point(each: Decision, palette: Palette) -> LayerChart:
    se = each.values["sensitivity"]
    fpr = 1 - each.values["specificity"]
    area = fixed(each.values["discrete_auc"])
    plot = curves.roc_plot(
        "The point on the ROC curve",
        f"Sensitivity {fixed(se)} at a false-positive rate of {fixed(fpr)}; the polygon's area is {area}.",
        SMALL,
    )
    k = plot.series(Style(palette.of_score(each.score.name).color))
    polygon = plot.data("polygon", rows(k=k, x=[0, fpr, 1], y=[0, se, 1]))
    plot.add("area", polygon, {"x": "x", "y": "y", "color": "k"}, order=False, opacity=0.16)
    plot.add(
        "line",
        curves.roc_line(k, each.binary.curve),
        {"x": "x", "y": "y"},
        order=False,
        color=FAINT,
        strokeWidth=1.5,
    )
    plot.lines(polygon, dashes=False, strokeWidth=1.5)
    # The ring stays at the author's point when a reader moves the dot.
    plot.add("point", rows(x=fpr, y=se), color=INK, size=150, strokeWidth=1, opacity=1)
    point = plot.data(
        "point", rows(k=k, x=fpr, y=se, t0=fixed(se), t1=fixed(1 - fpr), text=f"One-point AUC {area}")
    )
    plot.dots(point, ["Sensitivity", "Specificity"], size=90)
    plot.add(
        "text", point, {"text": "text"}, x={"expr": "width - 6"}, y={"expr": "height - 12"}, align="right"
    )
    return plot.chart()


def _rates_across(curve: Curve, outline: shapes.Outline, also: float) -> tuple[Floats, Floats, Floats]:
    """Ascending cut-offs on the chart, with their sensitivities and false-positive rates."""
    low, high = outline.domain
    if isinstance(curve, Pair):
        x = np.unique(np.r_[np.linspace(low, high, 160), also].clip(low, high))
        return x, *curve.rates(x)
    observed = curves.landmarks(curve, 2000)[0]
    x = np.unique(np.r_[observed, also, low, high].clip(low, high))
    return x, *curve.rates(x)


def _criterion(
    each: Decision, found: Analysis, outline: shapes.Outline, cut: float, palette: Palette
) -> LayerChart:
    rule = each.rule if isinstance(each.rule, Rule) else Rule("youden")
    curve = each.basis.curve
    sign = each.score.sign
    best = (
        each.choice.cutoff if isinstance(each.rule, Rule) else cutoffs.choose(each.basis, rule, None).cutoff
    )
    share, name = found.prevalence or curve.prevalence, cutoffs.MEASURES[rule.name]

    def criterion(se: Any, fpr: Any) -> Any:
        if each.costs:
            return (
                each.costs.false_negative * share * (1 - se) + each.costs.false_positive * (1 - share) * fpr
            )
        return rule.measure(se, fpr, share) if rule.has_target else rule.merit(se, fpr, share)

    x, se, fpr = _rates_across(curve, outline, sign * np.inf if best is None else best)
    y = criterion(se, fpr)
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    kept = thin(np.log(x) if outline.log else x, y, 120)
    tp, fp, fn, tn = curve.cells(best)
    peak = float(criterion(np.float64(tp / (tp + fn)), np.float64(fp / (fp + tn))))
    title = f"Criterion on {each.chosen_on}" if each.chosen_on else "Criterion by cut-off"
    across = mirror.score_axis(f"Cut-off of {each.score.title}", each.score.levels, outline, fixed=True)
    plot = Plot(
        title,
        f"{name} against the cut-off. It is {number(peak)} at {each.basis.spell(best)}.",
        across,
        Axis(f"{name} (target {exact(float(rule.value))})" if rule.has_target else name),
        SMALL,
    )
    k = plot.series(Style(palette.of_score(each.score.name).color))
    # Between observed scores, a cut-off acts as the next one in the positive direction.
    steps = "step" if outline.discrete else "step-before" if sign > 0 else "step-after"
    join = "linear" if isinstance(curve, Pair) else steps
    plot.lines(rows(k=k, x=x[kept], y=y[kept]), dashes=False, interpolate=join)
    plot.add("rule", rows(y=[0, 1.12 * float(y.max(initial=1e-9))]), {"y": "y"}, opacity=0)
    if rule.has_target:
        plot.add("rule", rows(y=float(rule.value)), {"y": "y"}, color=MUTED, strokeDash=[4, 3])
    plot.params["cut"] = cut
    plot.add("rule", rows(x=0), {"x": "x"}, calculate={"x": "cut"}, strokeWidth=1.2)
    place = float(np.clip(sign * np.inf if best is None else best, *outline.domain))
    plot.dots(
        rows(k=k, x=place, y=peak, t0=each.basis.spell(best), t1=number(peak)),
        ["Cut-off", "Criterion"],
        size=90,
    )
    some = kept[:: max(1, len(kept) // 30)]
    plot.hover(
        rows(
            k=k,
            x=x[some],
            y=y[some],
            t0=[each.basis.spell(at) for at in x[some].tolist()],
            t1=[number(at) for at in y[some]],
        ),
        ["Cut-off", "Criterion"],
    )
    return plot.chart()


def _predictive(each: Decision, prevalence: float, palette: Palette) -> LayerChart:
    v, binary = each.values, each.binary
    told = (
        f"Predictive values against prevalence. At {exact(prevalence)}, the positive one is "
        f"{fixed(v['ppv'])} and the negative one {fixed(v['npv'])}."
    )
    plot = Plot(binary.rule(each.choice.cutoff), told, rate_axis("Prevalence"), rate_axis("Predictive value"))
    x = np.unique(np.r_[expit(np.linspace(-9, 9, 90)), prevalence])
    lines, bands, dots = [], [], []
    for field, ratio, name, side in (
        ("ppv", "lr_positive", binary.positive, 1),
        ("npv", "lr_negative", binary.negative, -1),
    ):
        k = plot.series(palette.of_class(name), f"{MEASURES[field].title}, {fixed(v[field])}")
        if v[ratio] is None:
            continue
        with np.errstate(divide="ignore"):
            y, *ends = (
                expit(side * (logit(x) + np.log(value))) for value in (v[ratio], *(v[f"{ratio}_ci"] or ()))
            )
        lines += rows(k=k, x=x, y=y)
        bands += rows(k=k, x=x, y=ends[0], y2=ends[1]) if ends else []
        dots += rows(k=k, x=prevalence, y=v[field], t0=exact(prevalence), t1=fixed(v[field]))
    plot.add("area", bands, {"x": "x", "y": "y", "y2": "y2", "color": "k"}, opacity=0.16)
    plot.add("rule", rows(x=prevalence), {"x": "x"}, color=MUTED, strokeDash=[4, 3])
    plot.lines(lines)
    plot.dots(dots, ["Prevalence", "Predictive value"])
    return plot.chart()
