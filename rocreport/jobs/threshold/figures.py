"""The threshold job's figures."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import altair as alt
import polars as pl

from rocreport.base.numbers import chance, exact, fixed, number, percent
from rocreport.charts.axis import Axis, rate_axis
from rocreport.charts.layers import DOT, UNSEEN, baseline, chart, expr, panel, rate_tip, tip
from rocreport.charts.legends import AREA, POINT, Key
from rocreport.charts.palette import FAINT, INK, MUTED, Palette
from rocreport.charts.plots import matrix
from rocreport.charts.plots.mirror import Mirror, cutoff_rule, score_axis
from rocreport.charts.plots.roc import RocAxes, corners, with_rules
from rocreport.charts.theme import SMALL, WIDE
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.sizes import MOST_GROUPS, MOST_SCORES
from rocreport.jobs.shared.wording.cutoffs import POLICIES, per_case
from rocreport.jobs.threshold.explorer import SCALINGS, explorer, prevalence_of
from rocreport.jobs.threshold.tables import rule
from rocreport.jobs.threshold.wording import ThresholdDetails
from rocreport.results.result import Figure, Result
from rocreport.results.text import CELLS, Estimate
from rocreport.results.tidy import Record, Series, Tidy, frame, from_records

_RATES = {"sensitivity": "Sensitivity", "specificity": "Specificity"}


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    """Each score's own figures, led by an overview where they are many, and followed by the groups."""
    tidy, many = result.tidy, len(result.tidy.whole) > MOST_SCORES
    names = [*["expected_cost"] * ("costs" in tidy.frames), *_RATES]
    charts = {name: partial(figures.by_score, tidy, name, palette) for name in names if tidy.whole[1:]}
    yield Figure("Each score at its cut-off", figures.DOTS_AND_BARS, charts, shown=many)
    if tidy.repeats and tidy.repeats.titles and not many:
        noun = tidy.repeats.noun
        caption = f"Rings are the {noun}s. A dot is their mean, and its bars are {tidy.level} intervals."
        chart_of = {"repeats": partial(_repeats, tidy, palette)}
        yield Figure(f"Each {noun}'s operating point", caption, chart_of, shown=noun != "imputation")
    if "costs" in tidy.frames:
        yield _cost_figure(tidy, palette)
    yield from (figure for series in tidy.whole for figure in _of_score(series, result.details, palette))
    yield from figures.flows(tidy) if tidy.on_rows else ()
    names = ["flagged"] * ("flagged" in tidy.featured) + names
    caption = f"The same cut-off in every group.{figures.overall(tidy)}"
    for at, series in enumerate(tidy.whole if tidy.groups else ()):
        charts = {name + series.suffix: partial(figures.by_group, [series], name, palette) for name in names}
        yield Figure(f"{rule(series)}, by {tidy.by}", caption, charts, shown=at < MOST_SCORES, of_groups=True)


def _of_score(series: Series, settings: ThresholdDetails, palette: Palette) -> Iterator[Figure]:
    """One score's figures. With many scores, only the first has an explorer and is shown."""
    tidy, shown = series.tidy, bool(series.rows("stops").height)
    makers = {"distributions": _distributions, "matrix": _matrix, "point": _point, "criterion": _criterion}
    if series.row("cutoffs")["rule"] == "costs" and not series.row("cutoffs")["false_positive_cost"]:
        del makers["criterion"]  # Rates do not give it, and the figure of costs takes its place.
    makers |= {"by-group": _by_group} if 0 < len(tidy.groups) <= MOST_GROUPS else {}
    charts = {name + series.suffix: partial(make, series, settings, palette) for name, make in makers.items()}
    featured = _featured(series)
    extras = [name + series.suffix for name in makers if name not in featured]
    sliders, caption = explorer(series, settings) if shown else None, " ".join(featured.values())
    yield Figure(rule(series), caption, charts, sliders, shown, extras=extras)
    if settings.prevalence:
        caption = "The lower the prevalence, the less a positive result means. "
        caption += "Dots mark the stated prevalence."
        caption += f" Shading is a {tidy.level} interval." if tidy.on_rows else ""
        charts = {f"prevalence{series.suffix}": partial(_predictive, series, settings.prevalence, palette)}
        yield Figure(f"Predictive values of {series.title} against prevalence", caption, charts, shown=shown)


def _cost_figure(tidy: Tidy, palette: Palette) -> Figure:
    """The cost curves. They are hidden for a model at its cheapest cut-off, whose explorer has the same."""
    charts = {f"cost{series.suffix}": partial(_cost, series, palette) for series in tidy.whole}
    caption = f"The dot is the cut-off in use{f', with its {tidy.level} interval' * tidy.on_rows}. "
    caption += "A cut-off pays where the curve lies under the dashed line."
    shown = len(tidy.whole) <= MOST_SCORES and (
        tidy.on_rows or tidy.whole[0].row("cutoffs")["rule"] != "costs"
    )
    return Figure("Expected cost at each cut-off", caption, charts, shown=shown)


def _cost(series: Series, palette: Palette) -> alt.LayerChart:
    """A cost curve. Flagging all or none may cost many times its minimum, so y ends above the cheaper."""
    tidy, score, color = series.tidy, series.score, figures.style(series, palette).color
    cost, cutoff = series.estimate("expected_cost"), series.row("cutoffs")
    rows, x = with_rules(series.rows("costs"), score, exact=tidy.on_rows), _cost_axis(series)
    rival, policy = min((series.at(variant=name).value("expected_cost"), name) for name in POLICIES)
    marked = [0, rival, cost.value or 0, *(cost.interval or ())]
    low = min(*marked, *rows["expected_cost"])
    y = Axis(f"Expected cost per {per_case(tidy)}", (low, low + 1.25 * (max(marked) - low or 1)))
    rows = rows.filter(pl.col("cutoff") >= x.domain[0]) if x.log and x.domain else rows
    curve = chart(rows).encode(x="cutoff:Q", y="expected_cost:Q")
    point = {"cutoff": cutoff["position"], "expected_cost": cost.value, "cost_ci": cost.interval}
    dot = chart(from_records([point])).encode(x="cutoff:Q")
    tips = [tip("rule", "Cut-off"), tip("expected_cost", "Expected cost", ",.3~r")]
    rival_rule = chart(frame(expected_cost=rival)).mark_rule(color=MUTED, strokeDash=[4, 3])
    bar = dot.mark_rule(color=color, strokeWidth=1.5).encode(y="cost_low:Q", y2="cost_high")
    layers = [
        rival_rule.encode(y="expected_cost:Q"),
        curve.mark_line(color=color, order=False, clip=True),
        curve.mark_circle(clip=True, **UNSEEN).encode(tooltip=tips),
        *([bar] if cost.interval else []),
        dot.mark_circle(size=90, color=color, **DOT).encode(y="expected_cost:Q"),
    ]
    description = f"Expected cost against the cut-off. It is {cost} at {score.spell(cutoff['rounded'])}."
    # A label on the line itself would often lie across the curve.
    subtitle = f"Dashed: the cost of flagging {POLICIES[policy]}"
    return panel(series.title, description, layers, x, y, subtitle=subtitle)


def _cost_axis(series: Series) -> Axis:
    """The cheapest risk of a rare event lies so near 0 that only a log scale shows the curve around it."""
    outline, rows = series.rows("distributions"), series.rows("costs")
    cheapest, high = rows.sort("expected_cost")["cutoff"][0], outline["value"][-1]
    if outline["scale"][0] == "linear" and outline["value"][0] >= 0 and 0 < cheapest < high / 10:
        low = min(cheapest / 100, series.row("cutoffs")["position"] or math.inf)
        outline = frame(value=[low, high], scale="log")
    return score_axis(f"Cut-off of {series.score.axis_title}", series.score, outline, fixed=True)


def _featured(series: Series) -> dict[str, str]:
    """The panels that the page shows, each with its part of the caption. Only a model gets the matrix."""
    tidy, piled = series.tidy, series.rows("distributions")["piled"][0]
    ends = " The end bars also hold the values beyond them." if piled else ""
    captions = {"distributions": f"Solid colour marks the errors.{figures.merged_bars(tidy)}{ends}"}
    if not tidy.on_rows:
        captions["matrix"] = "The matrix gives joint probabilities, and their share of each true class."
    if "discrete_auc" in tidy.featured:
        captions["point"] = "The shaded ROC polygon has the area (sensitivity + specificity) / 2."
    if not tidy.on_rows and series.row("cutoffs")["by_rule"]:
        captions["criterion"] = "The dot on the criterion is the chosen cut-off."
    return captions


def _shares(series: Series, prevalence: float | None = None) -> dict[str, float]:
    """The four cells, as shares of their class or, with a prevalence, of all cases."""
    se, sp = series.value("sensitivity"), series.value("specificity")
    positives, negatives = (prevalence, 1 - prevalence) if prevalence else (1, 1)
    shares = positives * se, negatives * (1 - sp), positives * (1 - se), negatives * sp
    return dict(zip(CELLS, shares, strict=True))


def _distributions(series: Series, settings: ThresholdDetails, palette: Palette) -> alt.LayerChart:
    """The two classes, split at the cut-off. Each of the four parts is labelled with its size."""
    tidy, outline = series.tidy, series.rows("distributions")
    prevalence = prevalence_of(series, settings) if settings.by_prevalence else None
    labels = list(map(chance, (shares := _shares(series, prevalence)).values()))
    if prevalence:
        prior = pl.when(pl.col("class") == tidy.positive).then(prevalence).otherwise(1 - prevalence)
        outline = outline.with_columns(pl.col("height") * prior)
    elif tidy.on_rows and not tidy.weighted:
        labels = [f"{series.row('cells')[cell]:,} ({percent(shares[cell])})" for cell in CELLS]
    elif tidy.on_rows:
        labels = list(map(percent, shares.values()))
    height = "Share" if tidy.on_rows or outline["scale"][0] == "discrete" else "Density"
    mirror = Mirror(outline, series.score, height, palette, tidy.on_rows)
    cut = series.row("cutoffs")["position"]
    return mirror.split("The two classes and the cut-off", cut, labels, SCALINGS[settings.by_prevalence])


def _matrix(series: Series, settings: ThresholdDetails, palette: Palette) -> alt.LayerChart:
    tidy, shares, order = series.tidy, _shares(series), ("tp", "fn", "fp", "tn")
    amounts = series.row("cells") if tidy.on_rows else _shares(series, prevalence_of(series, settings))
    names = [tidy.positive, tidy.negative]
    sizes = {"amount": [amounts[cell] for cell in order], "share": [shares[cell] for cell in order]}
    cells = frame(true_class=[name for name in names for _ in names], called=names * 2, **sizes)
    return matrix.confusion(names, cells, palette, small=True)


def _point(series: Series, _: ThresholdDetails, palette: Palette) -> alt.LayerChart:
    axes, color, area = RocAxes(), figures.style(series, palette).color, fixed(series.value("discrete_auc"))
    se, fpr = series.value("sensitivity"), 1 - series.value("specificity")
    point = {"false_positive_rate": fpr, "sensitivity": se}
    polygon = chart(frame(false_positive_rate=[0.0, fpr, 1.0], sensitivity=[0.0, se, 1.0]), "polygon")
    layers = [
        polygon.mark_area(order=False, color=color, opacity=0.16),
        chart(corners(series.rows("roc")), "roc").mark_line(order=False, color=FAINT, strokeWidth=1.5),
        polygon.mark_line(order=False, color=color, strokeWidth=1.5),
        # The ring stays at the author's point when a reader moves the dot.
        chart(frame(**point)).mark_point(color=INK, size=150, strokeWidth=1, opacity=1),
    ]
    description = (
        f"Sensitivity {fixed(se)} at a false-positive rate of {fixed(fpr)}; the polygon's area is {area}."
    )
    dot = axes.operating_point(point, f"One-point AUC {area}", color)
    return axes.panel("The point on the ROC curve", description, [*map(axes.encode, layers), *dot], SMALL)


def _repeats(tidy: Tidy, palette: Palette) -> alt.LayerChart:
    """Each repeat's operating point in ROC space, behind their mean."""
    axes, key = RocAxes(), figures.key({series: rule(series) for series in tidy.whole}, palette)
    singles, means = [], []
    for series in tidy.whole:
        sensitivities, specificities = map(series.in_repeats, _RATES)
        singles += [
            _operating_point(series, name, se, specificities[name]) for name, se in sensitivities.items()
        ]
        means.append(_operating_point(series, "Mean", *map(series.estimate, _RATES)))
    tips = [tip("of", "Of"), tip("sensitivity_text", "Sensitivity"), tip("specificity_text", "Specificity")]
    rings, mean = (chart(from_records(points)) for points in (singles, means))
    bars = mean.mark_rule(strokeWidth=1.5).encode(key.color())
    layers = [
        axes.encode(
            rings.mark_point(size=45, strokeWidth=1.3, opacity=0.7).encode(key.color(), tooltip=tips)
        ),
        axes.encode(bars, y="sensitivity_low", y2="sensitivity_high"),
        axes.encode(bars, x="false_positive_rate_low").encode(x2="false_positive_rate_high"),
        axes.encode(mean.mark_circle(size=110, **DOT).encode(key.color(POINT), tooltip=tips)),
    ]
    description = f"The sensitivity and false-positive rate of each of the {tidy.repeats}, and their means."
    return axes.panel(tidy.outcome.task, description, layers)


def _operating_point(series: Series, title: str, sensitivity: Estimate, specificity: Estimate) -> Record:
    return {
        "score": series.name,
        "of": title,
        "sensitivity": sensitivity.value,
        "sensitivity_ci": sensitivity.interval,
        "sensitivity_text": str(sensitivity),
        "false_positive_rate": None if specificity.value is None else 1 - specificity.value,
        "false_positive_rate_ci": specificity.interval and [1 - end for end in specificity.interval[::-1]],
        "specificity_text": str(specificity),
    }


def _criterion(series: Series, _: ThresholdDetails, palette: Palette) -> alt.LayerChart:
    score, cutoff, outline = series.score, series.row("cutoffs"), series.rows("distributions")
    name, target, color = cutoff["rule_title"], cutoff["target"], figures.style(series, palette).color
    x = score_axis(f"Cut-off of {score.axis_title}", score, outline, fixed=True)
    join: Any = "linear"
    if not cutoff["on_grid"] and outline["scale"][0] == "discrete":
        join = "step"
    elif not cutoff["on_grid"] and cutoff["chosen_on_rows"]:
        # Between observed scores, a cut-off acts as the next one in the positive direction.
        join = "step-before" if score.sign > 0 else "step-after"
    rows = series.rows("criterion")
    rows = rows.select("cutoff", "criterion") if rows.height else frame(cutoff=[0.0], criterion=0.0).clear()
    rows = with_rules(rows, score, exact=cutoff["chosen_on_rows"])
    curve = chart(rows, "criterion").encode(x="cutoff:Q", y="criterion:Q")
    chosen = score.sign * math.inf if cutoff["rounded"] is None else cutoff["rounded"]
    best = with_rules(frame(cutoff=chosen, criterion=cutoff["criterion"]), score)
    best = best.with_columns(pl.col("cutoff").clip(*(x.domain or ())))
    dot = chart(best, "best").encode(x="cutoff:Q", y="criterion:Q")
    top = curve.transform_aggregate(top="max(criterion)")
    room = top.transform_calculate(room="1.12 * max(datum.top, 1e-9)")
    tips = [tip("rule", "Cut-off"), tip("criterion", "Criterion", ".4~r")]
    aim = chart(frame(target=[] if target is None else [target])).mark_rule(color=MUTED, strokeDash=[4, 3])
    layers = [
        curve.mark_line(color=color, order=False, interpolate=join),
        baseline("criterion", opacity=0),
        room.mark_rule(opacity=0).encode(x=alt.value(0), y="room:Q"),
        aim.encode(y="target:Q"),
        cutoff_rule(cutoff["position"], strokeWidth=1.2),
        curve.mark_circle(**UNSEEN).encode(tooltip=tips),
        dot.mark_circle(size=90, color=color, **DOT).encode(tooltip=tips),
    ]
    title = f"Criterion on {cutoff['chosen_on']}" if cutoff["chosen_on"] else "Criterion by cut-off"
    description = f"{name} against the cut-off. It is {number(cutoff['criterion'])} "
    description += f"at {score.spell(cutoff['rounded'])}."
    y = Axis(name if target is None else f"{name} (target {number(target)})")
    return panel(title, description, layers, x, y, SMALL)


def _by_group(series: Series, _: ThresholdDetails, palette: Palette) -> alt.LayerChart:
    """The groups' rates, which follow the reader's cut-off. Another figure has their intervals."""
    tidy = series.tidy
    rates = from_records(
        {"group": group.group, "place": at, "measure": name, "rate": value, "text": fixed(value)}
        for at, group in enumerate(series.groups)
        for name in _RATES
        if (value := group.value(name)) is not None
    )
    styles = dict(zip(_RATES, map(palette.of_class, (tidy.positive, tidy.negative)), strict=True))
    offset = expr("datum.measure == 'sensitivity' ? -8 : 8")
    bars = chart(rates, "groups").encode(x="rate:Q", y="group:N")
    inside = {"align": expr("datum.rate > 0.3 ? 'right' : 'left'"), "dx": expr("datum.rate > 0.3 ? -4 : 4")}
    color = Key("measure", styles, _RATES).color(AREA)
    layers = [
        bars.mark_bar(height=14, opacity=0.5, yOffset=offset).encode(color),
        bars.mark_text(fontSize=12, dy=1, yOffset=offset, **inside).encode(text="text:N"),
    ]
    title, groups = f"The same cut-off by {tidy.by}", Axis(" ", grid=False, names=tidy.groups, nominal=True)
    description = f"{title}: the sensitivity and specificity in each group."
    return panel(
        title, description, layers, rate_axis("Share called rightly"), groups, WIDE, 40 * len(tidy.groups)
    )


def _predictive(series: Series, prevalence: float, palette: Palette) -> alt.LayerChart:
    tidy, values = series.tidy, {name: series.value(name) for name in ("ppv", "npv")}
    styles = dict(zip(values, map(palette.of_class, (tidy.positive, tidy.negative)), strict=True))
    labels = {name: f"{tidy.measures[name].title}, {fixed(at)}" for name, at in values.items()}
    key = Key("measure", styles, labels)
    curves = chart(series.rows("predictive_values")).encode(x="prevalence:Q")
    stated = chart(frame(measure=list(values), prevalence=prevalence, predictive_value=list(values.values())))
    tips = [tip("prevalence", "Prevalence", "~g"), rate_tip("predictive_value", "Predictive value")]
    stated = stated.encode(x="prevalence:Q")
    layers = [
        curves.mark_area(opacity=0.16).encode(key.color(), y="low:Q", y2="high"),
        stated.mark_rule(color=MUTED, strokeDash=[4, 3]),
        curves.mark_line().encode(*key.strokes(), y="predictive_value:Q"),
        stated.mark_circle(size=70, **DOT).encode(key.color(), y="predictive_value:Q", tooltip=tips),
    ]
    description = (
        f"Predictive values against prevalence. At {exact(prevalence)}, the positive one is "
        f"{fixed(values['ppv'])} and the negative one {fixed(values['npv'])}."
    )
    return panel(rule(series), description, layers, rate_axis("Prevalence"), rate_axis("Predictive value"))
