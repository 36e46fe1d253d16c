"""The figures that kinds share: estimates by score and group, differences, the flow and follow-up."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import altair as alt
import polars as pl

from rocreport.base.names import OTHER_GROUPS
from rocreport.base.numbers import level, number
from rocreport.base.words import Outcome, Unit, capitalised
from rocreport.charts import text
from rocreport.charts.axis import Axis, labelled
from rocreport.charts.layers import DOT, chart, panel, rate_tip, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import INK, MUTED, Palette, Style
from rocreport.charts.plots.estimates import Members, forest, trend
from rocreport.charts.plots.flowchart import Box, flowchart
from rocreport.jobs.shared.sizes import MOST_GROUPS, MOST_PAIRS, MOST_ROWS, MOST_SCORES
from rocreport.jobs.shared.tables import prediction_cell
from rocreport.results.result import Figure, FollowUp
from rocreport.results.text import Estimate, Formatted
from rocreport.results.tidy import Record, Series, Tidy, estimate_in

DOTS_AND_BARS = "Dots are estimates and bars their intervals."
DIFFERENCES = (
    "A difference whose bar crosses zero may be chance; the bars are not adjusted for multiple comparisons."
)


def merged_bars(tidy: Tidy) -> str:
    """What a caption adds for bars that are drawn from a grid of cut-offs."""
    return f" Bars of under {tidy.min_rows} {tidy.unit} are merged." if tidy.min_rows > 1 else ""


def overall(tidy: Tidy) -> str:
    """What a caption adds for the grey mark in a chart of one score's groups."""
    return f" Grey marks the value for all {tidy.unit}."


def style(series: Series, palette: Palette) -> Style:
    if series.group is not None:
        return palette.of_group(series.group)
    return palette.of_score(series.name or "classifier")


def key(labels: Mapping[Series, str], palette: Palette) -> Key:
    """The colours and the legend of some scores, or of one score's groups."""
    names = {series: series.group or series.name or "" for series in labels}
    field = "group" if any(series.group for series in labels) else "score"
    styles = {name: style(series, palette) for series, name in names.items()}
    return Key(field, styles, {names[series]: label for series, label in labels.items()})


def has_few_curves(tidy: Tidy) -> bool:
    """Whether a panel for each score, with a curve for each group, can be read."""
    return len(tidy.groups) <= MOST_GROUPS and len(tidy.whole) <= MOST_SCORES


def has_trend(tidy: Tidy) -> bool:
    """Whether the groups are a sequence, such as months. Its trend leads, and their curves are detail."""
    return tidy.ordered and len(tidy.groups) > 2 and "pooled" not in tidy.frames


def needs_overview(tidy: Tidy, *, has_curves: bool) -> bool:
    """Whether the groups' estimates belong on the page as a chart, beside or in place of their curves."""
    return not has_curves or has_trend(tidy) or "pooled" in tidy.frames


def of_groups(tidy: Tidy, overview: Figure, curves: Iterable[Figure], *, few: bool) -> Iterator[Figure]:
    """The groups' estimates, and then their curves, which are shown only if they are `few`."""
    yield replace(overview, shown=needs_overview(tidy, has_curves=few), of_groups=True)
    for figure in curves:
        yield replace(figure, shown=few, folded=has_trend(tidy), of_groups=True)


def leading(tidy: Tidy, measure: str) -> list[Series]:
    """The scores to draw in one chart: all, or the four highest on the measure if there are too many."""
    return tidy.whole if len(tidy.whole) <= MOST_GROUPS else tidy.ranked(measure)[:4]


def _axis(tidy: Tidy, noun: str) -> str:
    return f"{noun}{tidy.outcome.at_horizon} ({tidy.level} CI)" if tidy.on_rows else noun


def _ends(estimates: Mapping[str, Estimate]) -> tuple[Mapping[str, Estimate], str]:
    """The rows of a forest plot, cut to the lowest and highest if too many, and a suffix for its title."""
    if len(estimates) <= MOST_ROWS:
        return estimates, ""
    known = {label: cell.value for label, cell in estimates.items() if cell.value is not None}
    ranked, half = sorted(known, key=known.__getitem__), MOST_ROWS // 3
    kept = {label: estimates[label] for label in ranked[:half] + ranked[half:][-half:]}
    return kept, f": the {half} lowest and highest of {len(estimates):,}"


def by_score(tidy: Tidy, name: str, palette: Palette, reference: float | None = None) -> alt.LayerChart:
    measure, styles = tidy.measures[name], {series.title: style(series, palette) for series in tidy.whole}
    estimates, rest = _ends({series.title: series.estimate(name) for series in tidy.whole})
    axis = _axis(tidy, measure.title)
    repeats = {series.title: series.in_repeats(name) for series in tidy.whole if series.title in estimates}
    members = Members(f"Small marks are the {tidy.repeats}.", repeats) if any(repeats.values()) else None
    return forest(measure.title + rest, axis, estimates, styles, reference, measure.bounds, members=members)


def by_group(wholes: Sequence[Series], name: str, palette: Palette) -> alt.LayerChart:
    """A trend across ordered groups, and otherwise a forest plot. Grey marks a lone score's overall value."""
    tidy, alone = wholes[0].tidy, len(wholes) == 1
    measure = tidy.measures[name]
    axis, overall = _axis(tidy, measure.title), wholes[0].value(name) if alone else None
    if has_trend(tidy):
        lines = {
            whole.name or "": {
                one.group or "": one.estimate(name) for one in whole.groups if one.group != OTHER_GROUPS
            }
            for whole in wholes
        }
        colors = key({whole: whole.title for whole in wholes}, palette)
        colors = Key(colors.field, colors.styles) if alone else colors
        return trend(f"{measure.title} by {tidy.by}", tidy.by, axis, lines, colors, overall, measure.bounds)
    rows = {one.group or "" if alone else one.label: (one, whole) for whole in wholes for one in whole.groups}
    is_plain = len(tidy.groups) > MOST_GROUPS or not alone
    styles = {label: style(whole if is_plain else one, palette) for label, (one, whole) in rows.items()}
    estimates, rest = _ends({label: one.estimate(name) for label, (one, _) in rows.items()})
    cells: dict[str, Estimate | Formatted] = {}
    summaries = []
    for whole in wholes:
        cells |= {label: cell for label, cell in estimates.items() if rows[label][1] is whole}
        if pooled := whole.pooled(name):
            for words, cell in (
                ("pooled", estimate_in(pooled, "estimate")),
                (f"expected in {tidy.new_group}", prediction_cell(pooled)),
            ):
                label = apart(capitalised(words) if alone else f"{whole.title}, {words}", rows)
                cells[label], styles[label] = cell, Style(INK) if alone else style(whole, palette)
                summaries.append(label)
    cells = cells if summaries else dict(estimates)
    return forest(measure.title + rest, axis, cells, styles, overall, measure.bounds, summaries=summaries)


def apart(label: str, taken: Collection[str]) -> str:
    """The label, starred until it is unique, so that a group called "Pooled" keeps its own row."""
    return apart(f"{label}*", taken) if label in taken else label


def differences(tidy: Tidy, tests: Sequence[Record], margin: float | None = None) -> alt.LayerChart:
    """A forest plot of one measure's differences. With too many pairs, only those against the first."""
    measure, of_groups = tidy.measures[tests[0]["measure"]], "score" in tests[0]

    def side(test: Record, which: str) -> str:
        return str(test[which] if of_groups else tidy.scores[test[which]].title)

    def lead(test: Record) -> str:
        return f"{tidy.scores[test['score']].title}, " if of_groups and tidy.whole[1:] else ""

    title = f"Differences in {measure.noun}"
    rows = {f"{lead(test)}{side(test, 'a')} − {side(test, 'b')}": test for test in tests}
    if len(tests) > 1 and len({test["b"] for test in tests}) == 1 and not of_groups:
        title = f"{measure.title}, minus that of {side(tests[0], 'b')}"
        rows = {side(test, "a"): test for test in tests}
    elif len(tests) > MOST_PAIRS:
        title = f"{measure.title} of {side(tests[0], 'a')}, minus each other's"
        rows = {lead(test) + side(test, "b"): test for test in tests if test["a"] == tests[0]["a"]}
    estimates, rest = _ends({label: estimate_in(test, "difference") for label, test in rows.items()})
    width, limit = measure.bounds[1] - measure.bounds[0], None if margin is None else -measure.better * margin
    styles = dict.fromkeys(estimates, Style(INK))
    return forest(title + rest, _axis(tidy, "Difference"), estimates, styles, 0.0, (-width, width), limit)


def flows(tidy: Tidy) -> Iterator[Figure]:
    """STARD's diagram for each score. The first few are shown, if they say more than the table of results."""
    room = MOST_SCORES
    for series in () if tidy.repeats else tidy.whole:  # Each repeat has a flow of its own.
        rows = series.rows("flow")
        is_news = rows["left_out"].count() or "Indeterminate" in rows["result"] or rows["unlabelled"].sum()
        yield _flow(series, shown=bool(is_news) and room > 0)
        room -= bool(is_news)


def _flow(series: Series, *, shown: bool) -> Figure:
    tidy, rows = series.tidy, series.rows("flow")
    lost, tested = rows.drop_nulls("left_out"), rows.drop_nulls("result")
    classes = {"positives": tidy.outcome.members(""), "negatives": tidy.outcome.members("", positive=False)}
    unknown = {"censored": "censored", "unlabelled": "without a reference standard"}
    classes |= {column: name for column, name in unknown.items() if tested[column].sum()}
    branches = []
    for row in tested.to_dicts():
        by_class = Box("", [f"{row[n]:,} {name.strip()}" for n, name in classes.items()])
        branches.append((Box(row["result"], [tidy.unit.count(row["rows"])]), by_class))
    steps, aside = [Box("In the data", [tidy.unit.count(int(rows["rows"].sum()))])], None
    if lost.height:
        aside = Box("Left out", [f"{count:,} {reason}" for reason, count in lost["left_out", "rows"].rows()])
        steps.append(Box("Tested", [tidy.unit.count(int(tested["rows"].sum()))]))
    make = partial(flowchart, f"{tidy.unit.heading} by the result of {series.label}", steps, aside, branches)
    who = "participants" if tidy.unit == Unit() else tidy.unit
    caption = f"All {tidy.unit}, by the test's result and then by the reference standard."
    caption += " The counts are not weighted." * tidy.weighted
    return Figure(f"Flow of {who}, for {series.label}", caption, {f"flow{series.suffix}": make}, shown=shown)


def incidence(follow_up: FollowUp, palette: Palette, *, shown: bool) -> Figure:
    caption = (
        "The curve ends at the horizon, and allows for censoring. "
        f"Bars are {level(follow_up.confidence)} intervals. "
        f"In brackets are the {follow_up.unit} still followed and free of any event."
    )
    if follow_up.min_rows > 1:
        caption += f" The line joins times that lie at least {follow_up.min_rows} events apart."
    charts = {"incidence": partial(_incidence, follow_up, palette)}
    return Figure("Events over the follow-up", caption, charts, shown=shown)


def _incidence(follow_up: FollowUp, palette: Palette) -> alt.LayerChart:
    curves, marks = follow_up.curves, follow_up.marks
    color = palette.of_class(Outcome.within(curves["event"][0], follow_up.horizon).positive).color
    events, horizon = curves["event"].unique(maintain_order=True), marks["time"][-1]
    colors = Key("event", dict(zip(events, (Style(color), Style(MUTED)), strict=False)))
    name = text.wrap(capitalised(events[-1]), 200, most=1)[0]
    competing = curves.tail(len(events) - 1).with_columns(text=pl.lit(name))
    points = chart(marks.drop_nulls("incidence_low")).encode(x="time:Q")
    tips = [tip("time", "Time", "~g"), rate_tip("incidence", "Cumulative incidence")]
    lines, ends = (chart(rows).encode(x="time:Q", y="incidence:Q") for rows in (curves, competing))
    join: Any = "linear" if follow_up.min_rows > 1 else "step-after"
    layers = [
        lines.mark_line(interpolate=join, order=False).encode(colors.color()),
        ends.mark_text(align="right", dx=-8, dy=-10, color=MUTED).encode(text="text:N"),
        points.mark_rule(strokeWidth=1.5, color=color).encode(y="incidence_low:Q", y2="incidence_high"),
        points.mark_circle(size=45, color=color, **DOT).encode(y="incidence:Q", tooltip=tips),
    ]
    times = marks["time"].to_list()
    labels = [[number(at), f"({at_risk:,})"] for at, at_risk in marks["time", "at_risk"].rows()]
    ticks = {"values": times, "tickCount": len(times), "labelExpr": labelled(times, labels)}
    x = Axis(f"{capitalised(follow_up.time)}, with {follow_up.unit} at risk", (0, horizon), extra=ticks)
    top = max(*curves["incidence"], *marks["incidence_high"].drop_nulls(), 1e-9)
    y, last = Axis("Share with the event", (0, 1.15 * top)), Estimate(marks["incidence"][-1])
    description = f"The share with the event rises to {last} by {follow_up.horizon}."
    return panel(follow_up.title, description, layers, x, y, height=250)
