"""The ROC job's figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import altair as alt
import polars as pl

from rocreport.base.names import in_prose, listing
from rocreport.base.numbers import fixed
from rocreport.charts.axis import Axis
from rocreport.charts.layers import DOT, chart, rate_tip, tip
from rocreport.charts.legends import POINT, Key
from rocreport.charts.palette import FAINT, INK, MUTED, Palette, Style
from rocreport.charts.plots.mirror import cutoff_rule
from rocreport.charts.plots.roc import RocAxes, corners, selection
from rocreport.charts.theme import PANEL
from rocreport.charts.theory.line import LineChart
from rocreport.jobs.roc.wording import PartialRange, RocDetails
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.results.result import Figure, Result
from rocreport.results.theory import NumberLine
from rocreport.results.tidy import Series, Tidy, frame, from_records, stacked

_HOW_TO_READ = {
    "linear": "The nearer to the top left corner, the better; the diagonal is chance.",
    "log": "The higher a curve, the better; the grey dashes are chance.",
    "det": "Both axes are on the normal scale. "
    "The nearer a curve comes to the lower left corner, the better.",
}
# With more curves than this, a legend is longer than the plot: only the best and the worst are named.
_MOST_NAMED = 12
# With more cut-offs than shapes, the marks differ only in colour.
_SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross")


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy, settings = result.tidy, result.details
    title = tidy.outcome.task
    if settings.line:
        yield _explorable(tidy, settings.line, title, palette)
        return
    name = "DET curve" if settings.scale == "det" else "ROC curve"
    curves = {"curves": partial(_chart, title, tidy.whole, settings, palette)}
    yield Figure(f"{name}s" if tidy.whole[1:] or settings.models else name, _caption(tidy, settings), curves)
    if tidy.whole[1:]:
        # Far from chance, an axis that reaches down to it would shrink the intervals to nothing.
        chance = 0.5 if min(series.value("auc") for series in tidy.whole) < 0.8 else None
        charts = {"auc": partial(figures.by_score, tidy, "auc", palette, chance)}
        caption = figures.DOTS_AND_BARS[:-1] + ("; grey ticks mark chance." if chance else ".")
        if tests := tidy.records("comparisons"):
            charts["differences"] = partial(figures.differences, tidy, tests)
            caption = f"{caption} {figures.DIFFERENCES}"
        yield Figure(
            f"The AUC of each {tidy.score_noun}", caption, charts, shown=len(tidy.whole) > MOST_SCORES
        )
    yield from _of_groups(tidy, settings, palette) if tidy.groups else ()


def _axes(settings: RocDetails) -> RocAxes:
    return RocAxes(settings.scale, *settings.least_rates)


def _caption(tidy: Tidy, settings: RocDetails) -> str:
    caption = [_HOW_TO_READ[settings.scale]]
    if marks := len(tidy.records("operating_points")):
        caption.append("The marks are this report's cut-offs." if marks > 1 else "The dot marks the cut-off.")
    if settings.scale != "linear":
        caption.append("A ring marks the equal error rate, and rates of 0 lie on the edge.")
    caption += _of_members(tidy)
    if any(series.rows("band").height for series in tidy.whole):
        caption.append(f"Shading is a pointwise {tidy.level} confidence band.")
    if settings.partial:
        caption.append("The dotted lines bound the partial area.")
    if "fitted" in tidy.frames:
        caption.append("Small dots show what the cut-offs taken from the fitted normal achieve in the data.")
    return " ".join(caption)


def _members(series: Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The curves of a score's folds or repeats, and their points. A yes/no test has points, others curves."""
    member = "repeat" if series.tidy.repeats else "fold"
    if not (rows := series.rows(f"{member}_roc")).height or series.is_fixed:
        return frame(), frame()
    if series.score.answers or len(series.score.levels) == 2:
        return frame(), rows.filter(pl.int_range(pl.len()).over(member) == 1)
    return corners(rows), frame()


def _of_members(tidy: Tidy) -> Iterator[str]:
    """What the caption says of folds or repeats, and of the bold curves."""
    members, everyone = (f"{tidy.repeats.noun}s",) * 2 if tidy.repeats else ("folds", tidy.unit.many)
    lined = [series for series in tidy.whole if _members(series)[0].height]
    together = [series.title for series in lined if not series.rows("mean_roc").height]
    if lined and len(together) == len(lined):
        yield f"Faint lines are the {members}, and the bold one all {everyone} together."
    elif lined:
        others = f" or, for {listing(together)}, all {everyone} together" if together else ""
        bold = f"their mean at each false-positive rate{others}"
        yield f"Faint lines are the {members}, and the bold one {bold}."
    if any(_members(series)[1].height for series in tidy.whole):
        yield f"Small rings are the {members}."
    elif "mean_roc" in tidy.frames and not lined:
        yield f"Each curve is the mean over the {members} at each false-positive rate."


def _of_groups(tidy: Tidy, settings: RocDetails, palette: Palette) -> Iterator[Figure]:
    caption = figures.DOTS_AND_BARS + ("" if tidy.whole[1:] else figures.overall(tidy))
    areas = {"group-auc": partial(figures.by_group, tidy.whole, "auc", palette)}
    if tests := tidy.records("group_comparisons"):
        areas["group-differences"] = partial(figures.differences, tidy, tests)
    title = f"The AUC{tidy.outcome.at_horizon} by {tidy.by}"
    yield Figure(title, caption, areas, extras=["group-differences"], of_groups=True)
    make = partial(_chart, settings=settings, palette=palette)
    panels = {
        f"groups-{whole.name}": partial(make, f"{whole.label} by {tidy.by}", whole.groups)
        for whole in tidy.whole
    }
    lacking = any(not series.rows("roc").height for series in tidy.in_groups)
    caption = (
        _HOW_TO_READ[settings.scale] + " A group that is too small, or lacks a class, has no curve." * lacking
    )
    if any(series.rows("band").height for series in tidy.in_groups):
        caption += f" Shading is a pointwise {tidy.level} confidence band."
    if tidy.repeats:
        caption += f" A curve is from all {tidy.repeats.noun}s together, so its area is not the mean AUC."
    shown, folded = figures.has_few_curves(tidy), figures.has_trend(tidy)
    yield Figure(f"ROC curves by {tidy.by}", caption, panels, shown=shown, folded=folded, of_groups=True)


def _label(series: Series, settings: RocDetails) -> str:
    name = settings.source if settings.models and not series.tidy.on_rows else series.group or series.title
    if series.tidy.repeats:
        return f"{name}, {'mean ' * (not series.is_fixed)}AUC {fixed(series.value('auc'))}"
    if series.rows("mean_roc").height:
        mean, sd = (fixed(series.at(over_folds=way).value("auc")) for way in ("mean", "sd"))
        return f"{name}, mean AUC {mean} (SD {sd})"
    return f"{name}, AUC {fixed(series.value('auc'))}"


def _key(drawn: Sequence[Series], settings: RocDetails, palette: Palette) -> Key:
    if len(drawn) <= _MOST_NAMED:
        return figures.key({series: _label(series, settings) for series in drawn}, palette)
    ranked = sorted(drawn, key=lambda series: -series.value("auc"))
    named = figures.key({series: _label(series, settings) for series in [*ranked[:3], ranked[-1]]}, palette)
    others = [series.group or series.name or "" for series in ranked[3:-1]]
    labels = {**(named.labels or {}), others[0]: f"{len(others)} others"}
    return Key(named.field, {**dict.fromkeys(others, Style(FAINT)), **named.styles}, labels)


def _chart(title: str, parts: Sequence[Series], settings: RocDetails, palette: Palette) -> alt.LayerChart:
    def rows(name: str) -> pl.DataFrame:
        return stacked(series.rows(name) for series in drawn)

    def curve(series: Series) -> pl.DataFrame:
        return series.rows("mean_roc" if series.rows("mean_roc").height else "roc")

    axes, drawn = _axes(settings), [series for series in parts if series.rows("roc").height]
    key = _key(drawn, settings, palette)
    band = chart(rows("band")).mark_area(opacity=0.16).encode(key.color())
    member = "repeat" if parts[0].tidy.repeats else "fold"
    lines, points = (chart(stacked(pair[at] for pair in map(_members, drawn))) for at in (0, 1))
    faint = lines.mark_line(order=False, strokeWidth=1, opacity=0.3).encode(key.color(), detail=f"{member}:N")
    points = points.mark_point(size=35, strokeWidth=1.3, opacity=0.7).encode(key.color())
    layers = [axes.encode(band, y="low", y2="high"), axes.encode(faint), axes.encode(points)]
    if settings.partial:
        area = chart(rows("partial_area") if len(drawn) <= 3 else frame())
        look = {"fillOpacity": 0.24 / max(1, len(drawn)), "strokeWidth": 0}
        area = area.mark_line(order=False, interpolate="linear-closed", **look)  # type: ignore[arg-type]
        layers += [axes.encode(area.encode(key.fill())), _bounds(settings.partial, axes)]
    by_name = {series.group or series.name: series for series in drawn}
    layers.append(axes.curves(stacked(curve(by_name[name]) for name in key.styles), key))
    tipped = [one for one in drawn if not one.rows("mean_roc").height and len(drawn) <= _MOST_NAMED]
    some = (selection(curve(one), one.label, one.score, len(drawn), exact=one.tidy.on_rows) for one in tipped)
    layers.append(axes.tooltips(some))
    layers += [*_beside(drawn, settings, palette), *_operating_points(drawn, axes, palette)]
    if axes.scale != "linear":
        cells = [series.estimate("equal_error_rate") for series in drawn]
        rates = frame(false_positive_rate=[cell.value for cell in cells], text=list(map(str, cells)))
        rings = chart(rates.with_columns(sensitivity=1 - pl.col("false_positive_rate")))
        rings = rings.mark_point(color=INK, size=130, strokeWidth=1.5, opacity=1)
        layers.append(axes.encode(rings.encode(tooltip=tip("text", "Equal error rate"))))
    description = f"{title}. ROC curves: {'; '.join(_label(series, settings) for series in parts[:12])}."
    return axes.panel(title, description, layers)


def _operating_points(drawn: Sequence[Series], axes: RocAxes, palette: Palette) -> list[alt.Chart]:
    """A mark at each cut-off that the report states. The legend names it, as a label would cross curves."""
    points, styles = [], {}
    for series in drawn:
        for row in series.rows("operating_points").to_dicts():
            rule = series.score.rule(row.pop("cutoff"))
            styles[rule] = figures.style(series, palette)
            points.append(row | {"rule": rule})
    if not points:
        return []
    channels = (
        Key.named("rule", styles).shapes(_SHAPES)
        if len(styles) <= len(_SHAPES)
        else [Key("rule", styles).color()]
    )
    tips = [
        tip("rule", "Cut-off"),
        rate_tip("sensitivity", "Sensitivity"),
        rate_tip("false_positive_rate", "False-positive rate"),
    ]
    marks = chart(from_records(points)).mark_point(filled=True, size=110, **DOT)
    return [axes.encode(marks.encode(*channels, tooltip=tips))]


def _bounds(area: PartialRange, axes: RocAxes) -> alt.Chart:
    rules = chart(frame(sensitivity=[area.low, area.high], false_positive_rate=[1 - area.low, 1 - area.high]))
    unused = {"x" if area.axis == "sensitivity" else "y": None}
    return axes.encode(rules.mark_rule(color=MUTED, strokeDash=[2, 3]), **unused)


def _beside(drawn: Sequence[Series], settings: RocDetails, palette: Palette) -> list[alt.Chart]:
    """Layers for other models, the model that a sample came from, and binormal fits with their cut-offs."""
    axes, alone, layers = _axes(settings), len(drawn) == 1, []
    if drawn and settings.models and drawn[0].group is None:
        areas = {name: drawn[0].at(model=name).value("auc") for name in settings.models}
        labels = {name: f"{name}, AUC {fixed(area)}" for name, area in areas.items()}
        key = Key("model", {name: palette.of_score(name) for name in labels}, labels)
        layers.append(axes.curves(drawn[0].tidy.frames["models"], key, own_dashes=True))
    if theories := [series for series in drawn if series.record("theoretical_auc")]:
        theory_labels = {one: f"Theory, AUC {fixed(one.value('theoretical_auc'))}" for one in theories}
        key = figures.key(theory_labels, palette)
        key = replace(key, styles=dict.fromkeys(key.styles, Style(INK)))
        layers.append(axes.curves(stacked(one.rows("theory") for one in theories), key, strokeWidth=1.3))
    if fits := [series for series in drawn if series.record("binormal_auc")]:
        names = {one: "Binormal fit" if alone else f"{one.group or one.title}, binormal fit" for one in fits}
        fitted = {one: f"{name}, AUC {fixed(one.value('binormal_auc'))}" for one, name in names.items()}
        key = figures.key(fitted, palette)
        dotted = {name: Style(MUTED if alone else style.color, (3, 3)) for name, style in key.styles.items()}
        curves = stacked(series.rows("binormal") for series in fits)
        layers.append(axes.curves(curves, replace(key, styles=dotted), own_dashes=True, strokeWidth=1.3))
        key = replace(key, labels=dict.fromkeys(key.styles, "Cut-offs from the fit") if alone else None)
        tips = [
            tip("alpha", "Nominal false-positive rate", ".2f"),
            rate_tip("false_positive_rate", "Actual"),
            rate_tip("sensitivity", "Sensitivity"),
        ]
        dots = chart(stacked(series.rows("fitted") for series in fits)).mark_circle(size=18, opacity=0.7)
        layers.append(axes.encode(dots.encode(key.color(POINT), tooltip=tips)))
    return layers


def _explorable(tidy: Tidy, line: NumberLine, title: str, palette: Palette) -> Figure:
    """The curve beside its two normals, with a cut-off that a reader can move."""
    series, point, axes = tidy.whole[0], tidy.records("point")[0], RocAxes()
    area, color = f"AUC {fixed(series.value('auc'))}", figures.style(series, palette).color

    def curve() -> alt.LayerChart:
        drawn = axes.encode(chart(corners(series.rows("roc")), "roc").mark_line(order=False, color=color))
        layers = [drawn, *axes.operating_point(point, area, color)]
        return axes.panel(title, f"{title}. The ROC curve, with an {area}.", layers)

    def bells() -> alt.LayerChart:
        description = f"The two densities, with the errors of {series.score.rule(point['cutoff'])} shaded."
        classes = LineChart(line, tidy.frames, palette, PANEL + 60)
        layers = [*classes.densities(), cutoff_rule(point["cutoff"], opacity=0)]
        return classes.panel("The two classes", description, layers, Axis("Density", grid=False), PANEL - 45)

    caption = (
        "Each point of the curve is one cut-off, and the dot is the one drawn beside it. "
        f"The shaded share of {in_prose(tidy.negative)} is the dot's false-positive rate; "
        f"that of {in_prose(tidy.positive)} is what its sensitivity lacks. The diagonal is chance."
    )
    return Figure("ROC curve", caption, {"curves": curve, "densities": bells}, line.explorer)
