"""The figures of a job with several steps: its curves and main estimates across them, then their own."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from typing import Any, ClassVar, Protocol

from rocreport.charts.legends import Key
from rocreport.charts.palette import Palette, Style
from rocreport.charts.plots.course import course
from rocreport.charts.plots.estimates import forest
from rocreport.charts.plots.family import MOST_NAMED, Member, family, parted_curves
from rocreport.document.model import file_names
from rocreport.jobs.shared.figures import DOTS_AND_BARS, incidence
from rocreport.jobs.shared.sizes import MOST_GROUPS, MOST_SCORES
from rocreport.pipeline.sweeps.trends import Line, Trend, trends_of
from rocreport.results.result import Figure, Result, Step, Sweep

_MOST_PANELS = 4
Charts = dict[str, Callable[[], Any]]
# The curves that share one chart, by the label of each step.
_Panel = dict[str, Member]


class Drawable(Protocol):
    """The part of a job that draws."""

    family_by: ClassVar[str | None]

    def charts(self, result: Result, palette: Palette) -> Iterable[Figure]: ...


def draw(result: Result, palette: Palette, jobs: Sequence[Drawable]) -> Iterable[Figure]:
    """`jobs` has the job at each value of a parameter, or else the one job that serves all steps."""
    if not (sweep := result.sweep):
        return jobs[0].charts(result, palette)
    if sweep.of_parameter:
        return _of_parameter(sweep, palette, jobs)
    return _of_horizons(sweep, palette, jobs[0])


def _of_horizons(sweep: Sweep, palette: Palette, job: Drawable) -> list[Figure]:
    """The estimates across horizons, then each horizon's figures. Of a few, the leading ones stay open."""
    tidy, by_step = sweep.steps[-1].result.tidy, []
    for step in sweep.steps:
        # The classes' names hold the horizon, and their colours must not change with it.
        palette.same_classes |= {
            step.result.tidy.positive: tidy.positive,
            step.result.tidy.negative: tidy.negative,
        }
        by_step.append(list(job.charts(step.result, palette)))
    if not sweep.steps[1:]:
        return by_step[0]
    figures = [_horizon_overview(sweep, trends, palette)] if (trends := _drawable_trends(sweep)) else []
    for step, drawn in zip(sweep.steps, by_step, strict=True):
        leading = _leading(step, drawn) if sweep.few == sweep.steps else None
        figures += (_at(step, figure, folded=figure.folded or figure is not leading) for figure in drawn)
    return figures


def _of_parameter(sweep: Sweep, palette: Palette, jobs: Sequence[Drawable]) -> list[Figure]:
    """An overview, then each value's figures. Those stay off the page unless the overview falls short."""
    by_step = []
    for step, job in zip(sweep.steps, jobs, strict=True):
        by_step.append(drawn := list(draw(step.result, palette, [job])))
        if step.result.follow_up:
            drawn.append(incidence(step.result.follow_up, palette, shown=False))
    if not sweep.steps[1:]:
        return by_step[0]
    trends, changes_groups = _drawable_trends(sweep), sweep.changes_groups
    overview = _parameter_overview(sweep, trends, jobs[0], palette)
    has_curves = any(name.startswith("family") for name in overview.charts)
    # The steps' own figures are needed if their groups differ, or if their curves cannot share a chart.
    is_enough = not changes_groups and (has_curves or bool(overview.charts and not jobs[0].family_by))
    figures = [replace(overview, shown=is_enough or any(trend.varies for trend in trends))]
    for step, drawn in zip(sweep.steps, by_step, strict=True):
        is_needed = step in sweep.few and not is_enough
        leading = _leading(step, drawn, changes_groups=changes_groups) if is_needed else None
        figures += (_at(step, figure, shown=figure is leading, folded=False) for figure in drawn)
    return figures


def _drawable_trends(sweep: Sweep) -> list[Trend]:
    return [trend for trend in trends_of(sweep) if any(len(line) > 1 for line in trend.estimates.values())]


def _leading(step: Step, figures: Sequence[Figure], *, changes_groups: bool = False) -> Figure | None:
    """The step's main figure. It is that of the groups if they are pooled, or if the sweep changes them."""
    of_groups = "pooled" in step.result.tidy.frames or changes_groups
    shown = [figure for figure in figures if figure.shown and figure.charts]
    fallback = shown[0] if shown and changes_groups else None
    return next((figure for figure in shown if figure.of_groups == of_groups), fallback)


def _at(step: Step, figure: Figure, **changes: Any) -> Figure:
    """The figure with the step in its title and in the names of its charts."""
    charts = {step.part_name(name): chart for name, chart in figure.charts.items()}
    extras = list(map(step.part_name, figure.extras))
    return replace(figure, title=step.heading(figure.title), charts=charts, extras=extras, **changes)


def _horizon_overview(sweep: Sweep, trends: Sequence[Trend], palette: Palette) -> Figure:
    tidy, charts = sweep.steps[-1].result.tidy, _estimates(sweep, trends, palette, {})
    caption = (
        f"{DOTS_AND_BARS} Lines only guide the eye. All {sweep.plural} use the same {tidy.unit}, "
        "so the bars are no test of a change between them."
    )
    title = f"{trends[0].title if len(trends) == 1 else 'The main estimates'} at each {sweep.noun}"
    extras = file_names(charts)[_MOST_PANELS:]
    return Figure(title, caption, charts, extras=extras, shown=len(tidy.scores) <= MOST_GROUPS)


def _parameter_overview(sweep: Sweep, trends: Sequence[Trend], job: Drawable, palette: Palette) -> Figure:
    """The family of curves, beside the main estimate. A kind without curves shows two estimates."""
    panels, styles = _panels(sweep, job), palette.in_order([step.label for step in sweep.steps])
    curves: Charts = {
        f"family-{number}" if panels[1:] else "family": partial(family, sweep.column, panel, styles)
        for number, panel in enumerate(panels, 1)
    }
    estimates = _estimates(sweep, trends, palette, styles)
    shown = trends[: max(sweep.horizons, 1 if curves else 2)]
    names = file_names([*curves, *estimates])
    extras = names[: len(curves)][max(MOST_SCORES, 2 * sweep.horizons) :] + names[len(curves) + len(shown) :]
    nouns = ["main estimates"] if sweep.horizons > 1 else [trend.noun for trend in shown]
    title = f"The {' and the '.join(['curves', *nouns] if curves else nouns)} at each {sweep.noun}"
    caption = " ".join(filter(None, _parameter_caption(sweep, panels, shown)))
    return Figure(title, caption, curves | estimates, extras=extras)


def _parameter_caption(sweep: Sweep, panels: Sequence[_Panel], trends: Sequence[Trend]) -> Iterator[str]:
    if panels:
        yield next(iter(panels[0].values())).told
        if any(parted_curves(panel)[0].height for panel in panels[:MOST_SCORES]):
            yield f"A grey curve is the same at every {sweep.noun}."
        if sweep.steps[MOST_NAMED:]:
            yield "Values that the legend leaves out have colours in between."
    if (tidy := sweep.steps[-1].result.tidy).groups:
        yield f"The {tidy.unit} of all groups are taken together."
    if any(trend.has_intervals for trend in trends):
        yield f"{DOTS_AND_BARS[:-1]}, which are no test of a change."
    if trends and sweep.is_numeric:
        yield "Lines between dots only guide the eye."


def _panels(sweep: Sweep, job: Drawable) -> list[_Panel]:
    """The steps' curves are matched by position and not by name, since the parameter may pick the score."""
    if not job.family_by:
        return []
    panels: dict[int, _Panel] = {}
    for step in sweep.steps:
        for position, member in enumerate(_curves(step.result, resolve_name(job.family_by))):
            panels.setdefault(position, {})[step.label] = member
    return [
        panel
        for panel in panels.values()
        if len(panel) > 1 and len({(member.title, member.fields) for member in panel.values()}) == 1
    ]


def _curves(result: Result, members: Callable[[Result], Iterable[Member]]) -> Iterable[Member]:
    """One step's curves, at a few horizons if its source lists several."""
    if not result.sweep:
        return members(result)
    at_horizons = ((step, member) for step in result.sweep.few for member in members(step.result))
    return [replace(member, title=step.heading(member.title)) for step, member in at_horizons]


def _estimates(
    sweep: Sweep, trends: Sequence[Trend], palette: Palette, step_styles: Mapping[str, Style]
) -> Charts:
    """A chart for each trend. `step_styles` colour a parameter's values, by their labels."""
    names = {score.title: name for name, score in sweep.steps[-1].result.tidy.scores.items()}
    positions = {step.key: step.position for step in sweep.steps}
    steps = {
        step.position: (step.label, step_styles[step.label].color) for step in sweep.steps if step_styles
    }
    charts: Charts = {}
    for trend in trends:
        ideal = trend.label.ideal if trend.label and not trend.label.better else None
        bounds = trend.label.bounds if trend.label else (-math.inf, math.inf)
        name, title = f"{sweep.key}-{trend.title.casefold()}", f"{trend.title} by {sweep.column}"
        if not sweep.is_numeric:
            charts[name] = partial(
                forest, title, trend.title, *_forest_rows(sweep, trend, step_styles), ideal, bounds
            )
            continue
        lines = {
            names.get(score, score): {positions[key]: cell for key, cell in line.items()}
            for score, line in trend.estimates.items()
        }
        styles = {score: palette.of_score(score) for score in lines}
        key = Key("score", styles, {names.get(score, score): score for score in trend.estimates})
        charts[name] = partial(course, title, sweep.axis, trend.title, lines, key, bounds, ideal, steps)
    return charts


def _forest_rows(
    sweep: Sweep, trend: Trend, step_styles: Mapping[str, Style]
) -> tuple[Line, dict[str, Style]]:
    """Values that are not numbers have no axis to lie along, so each gets a row of a forest plot."""
    cells, styles = {}, {}
    for score, line in trend.estimates.items():
        for step in sweep.steps:
            if step.key in line:
                label = f"{score}, {step.label}" if len(trend.estimates) > 1 else step.label
                cells[label], styles[label] = line[step.key], step_styles[step.label]
    return cells, styles
