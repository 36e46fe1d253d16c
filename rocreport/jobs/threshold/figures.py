"""The threshold job's figures."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from rocreport.base.names import in_prose
from rocreport.base.numbers import exact, fixed, level, number, percent
from rocreport.charts import curves, matrix, mirror
from rocreport.charts.palette import FAINT, INK, MUTED, Palette, Style
from rocreport.charts.plot import Axis, Plot, rate_axis, rows
from rocreport.charts.theme import SMALL, WIDE, Spec
from rocreport.charts.theory.scene import places
from rocreport.jobs.shared import cutoffs
from rocreport.jobs.shared.figures import MOST_SCORES, Deferred, suffix
from rocreport.jobs.threshold import stops
from rocreport.jobs.threshold.analysis import MEASURES, Analysis, Decision
from rocreport.jobs.threshold.stops import View
from rocreport.results.result import Figure
from rocreport.stats.arrays import Floats, thin
from rocreport.stats.rules import Rule


def draw(found: Analysis, palette: Palette) -> list[Figure]:
    """Each score's own figures. Of many scores, only the first one's are shown."""
    figures = []
    for at, each in enumerate(found.decisions):
        own, shown = suffix(found.breakdown, each.part), at == 0 or len(found.decisions) <= MOST_SCORES
        figures.append(_main(View(each, found), own, palette, shown))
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


def _main(view: View, suffix: str, palette: Palette, shown: bool) -> Figure:
    each = view.decision
    charts = {
        "distributions": partial(_distributions, view, palette),
        "matrix": partial(_matrix, view, palette),
        "point": partial(_point, each, palette),
        "criterion": partial(_criterion, view, palette),
    }
    if view.groups:
        charts["by-group"] = partial(_by_group, view, palette)
    deferred = Deferred({name + suffix: maker for name, maker in charts.items()})
    return Figure(each.in_words, _caption(view), deferred, stops.explorer(view) if shown else None, shown)


def _caption(view: View) -> str:
    each = view.decision
    observed = "counts" if isinstance(each.values["tp"], int) else "sums of weights"
    amounts = observed if each.on_rows else "joint probabilities"
    told = [
        "Solid colour marks the errors.",
        f"The matrix gives {amounts}, and their share of each true class.",
        "The shaded ROC polygon has the area (sensitivity + specificity) / 2.",
        f"The dot on the criterion is the {'chosen' if isinstance(each.rule, Rule) else 'best'} cut-off.",
    ]
    if view.outline.piled:
        told.append("The end bars also hold the values beyond them.")
    if each.values["chosen_from_data"]:
        told.append("The cut-off was chosen from these data.")
    return " ".join(told)


def _shares(view: View, *, weighted: bool) -> list[float]:
    """The four cells, as shares of their class or else of all cases."""
    tp, fp, fn, tn = (view.decision.values[cell] for cell in mirror.CELLS)
    positives, negatives = (view.prevalence, 1 - view.prevalence) if weighted else (1, 1)
    return [
        positives * tp / (tp + fn),
        negatives * fp / (fp + tn),
        positives * fn / (tp + fn),
        negatives * tn / (fp + tn),
    ]


def _cut(view: View) -> float:
    return float(view.outline.position(np.array(view.decision.cutoff), view.sign))


def _distributions(view: View, palette: Palette) -> Spec:
    """Each label is the size of the part that it marks."""
    each, outline, shares = view.decision, view.outline, _shares(view, weighted=view.is_weighted)
    labels = [fixed(share, places()) for share in shares]
    if view.is_weighted:
        outline = replace(outline, heights=outline.heights * [[view.prevalence], [1 - view.prevalence]])
    elif isinstance(each.values["tp"], int):
        labels = [
            f"{each.values[cell]:,} ({percent(share)})"
            for cell, share in zip(mirror.CELLS, shares, strict=True)
        ]
    height = "Density" if view.pair and not view.pair.discrete else "Share"
    title, scaling = "The two classes and the cut-off", stops.SCALINGS[view.is_weighted]
    return mirror.split(title, each.binary, outline, height, _cut(view), labels, palette, scaling)


def _matrix(view: View, palette: Palette) -> Spec:
    binary, values = view.decision.binary, view.decision.values
    tp, fp, fn, tn = _shares(view, weighted=True) if view.pair else (values[cell] for cell in mirror.CELLS)
    return matrix.confusion([binary.positive, binary.negative], [[tp, fn], [fp, tn]], palette, small=True)


def _point(each: Decision, palette: Palette) -> Spec:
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
        plot.data("roc", curves.roc_line(k, each.binary.curve)),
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


def _merit(view: View, se: Any, fpr: Any) -> Any:
    """What the rule looks at."""
    rule, share = view.rule, view.rule_prevalence
    if rule.name == "costs":
        return view.cost(se, fpr, share)
    if rule.has_target:
        return rule.measure(se, fpr, share)
    return np.abs(rule.merit(se, fpr, share)) if rule.name == "equal_error" else rule.merit(se, fpr, share)


def _merits(view: View, also: float) -> tuple[Floats, Floats]:
    """Ascending cut-offs on the chart, with the criterion at each."""
    outline, curve = view.outline, view.decision.basis.curve
    observed = curve.landmarks(2000) if view.decision.basis.cases else outline.evenly(160)
    x = np.unique(np.r_[observed, also, outline.domain].clip(*outline.domain))
    if outline.discrete:
        x = np.unique(x.clip(x[0] + 0.5, x[-1] - 0.5).round())
    y = _merit(view, *curve.rates(x))
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    kept = thin(np.log(x) if outline.log else x, y, 120)
    return x[kept], y[kept]


def _criterion(view: View, palette: Palette) -> Spec:
    each, rule, outline = view.decision, view.rule, view.outline
    best = each.choice.cutoff if rule == each.rule else cutoffs.choose(each.basis, rule, None).cutoff
    place = view.sign * np.inf if best is None else best
    peak, name = (
        float(_merit(view, *each.basis.curve.rates(np.array([place])))[0]),
        cutoffs.MEASURES[rule.name],
    )
    plot = Plot(
        f"Criterion on {each.chosen_on}" if each.chosen_on else "Criterion by cut-off",
        f"{name} against the cut-off. It is {number(peak)} at {each.basis.spell(best)}.",
        mirror.score_axis(f"Cut-off of {each.score.title}", each.score.levels, outline, fixed=True),
        Axis(f"{name} (target {number(float(rule.value))})" if rule.has_target else name),
        SMALL,
    )
    k, (x, y) = plot.series(Style(palette.of_score(each.score.name).color)), _merits(view, place)
    # Between observed scores, a cut-off acts as the next one in the positive direction.
    join = "linear" if each.basis.cases is None else "step-before" if view.sign > 0 else "step-after"
    curve = plot.data("criterion", rows(k=k, x=x, y=y))
    plot.lines(curve, dashes=False, interpolate="step" if outline.discrete else join)
    plot.add("rule", rows(y=0), {"y": "y"}, opacity=0)
    room = [{"aggregate": [{"op": "max", "field": "y", "as": "top"}]}]
    plot.add("rule", curve, {"y": "y"}, (), {"y": "1.12 * max(datum.top, 1e-9)"}, room, opacity=0)
    if rule.has_target:
        plot.add("rule", rows(y=float(rule.value)), {"y": "y"}, color=MUTED, strokeDash=[4, 3])
    plot.params["cut"] = _cut(view)
    plot.add("rule", rows(x=0), {"x": "x"}, calculate={"x": "cut"}, strokeWidth=1.2)
    dot = rows(
        k=k, x=float(np.clip(place, *outline.domain)), y=peak, t0=each.basis.spell(best), t1=number(peak)
    )
    x, y = x[:: 1 + len(x) // 40], y[:: 1 + len(x) // 40]
    tips = rows(k=k, x=x, y=y, t0=list(map(each.basis.spell, x.tolist())), t1=list(map(number, y.tolist())))
    plot.hover(plot.data("criterion_tips", tips), ["Cut-off", "Criterion"])
    plot.dots(plot.data("best", dot), ["Cut-off", "Criterion"], size=90)
    return plot.chart()


def _by_group(view: View, palette: Palette) -> Spec:
    """The groups' rates, which follow the reader's cut-off. Another figure has their intervals."""
    names, binary = [each.group or "" for each in view.groups], view.decision.binary
    rates = [
        {"k": k, "group": at, "y": at + 0.4 * k - 0.2, "x": value, "text": fixed(value)}
        for at, part in enumerate(view.groups)
        for k, value in enumerate((part.values["sensitivity"], part.values["specificity"]))
        if value is not None
    ]
    title = f"The same cut-off by {view.found.breakdown.by}"
    groups = Axis(" ", (len(names) - 0.5, -0.5), grid=False, names=names)
    told = f"{title}: the sensitivity and specificity in each group."
    plot = Plot(title, told, rate_axis("Share called rightly"), groups, WIDE, 40 * len(names))
    for name, label in ((binary.positive, "Sensitivity"), (binary.negative, "Specificity")):
        plot.series(palette.of_class(name), label, "area")
    bars, ends = {"x": "x", "x2": "zero", "y": "y", "color": "k"}, {"zero": "0"}
    plot.add("rule", plot.data("groups", rates), bars, (), ends, strokeWidth=14, opacity=0.5)
    inside = {"align": {"expr": "datum.x > 0.2 ? 'right' : 'left'"}, "dx": {"expr": "datum.x > 0.2 ? -4 : 4"}}
    plot.add(
        "text", "groups", {"x": "x", "y": "y", "text": "text"}, (), None, (), fontSize=12, dy=1, **inside
    )
    return plot.chart()


def _predictive(each: Decision, prevalence: float, palette: Palette) -> Spec:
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
