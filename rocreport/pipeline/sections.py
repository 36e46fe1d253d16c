"""Each job's result to a section: its charts, laid out as the spec asks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from altair.utils.schemapi import debug_mode

from rocreport.base import numbers
from rocreport.base.errors import Keys, RocreportError, SpecError, flatten, raise_all
from rocreport.base.names import in_one, quote, suggest
from rocreport.charts.authored.adjust import adjusted
from rocreport.charts.palette import Palette
from rocreport.charts.theme import Spec
from rocreport.document.model import Charts, Section, file_names, matching, named_tables, without_step
from rocreport.jobs.shared.figures import incidence
from rocreport.pipeline.run import Run, blaming_plugin, collecting
from rocreport.pipeline.sweeps import figures as sweep_figures
from rocreport.results.result import Figure
from rocreport.results.table import Table
from rocreport.spec.layout import FigureOptions

_PICTURE = "It is drawn from individual {}, and kept as a picture without their data."
# The options in which two jobs may differ, and still have the same results on all rows.
_PRESENTATION = {"id", "title", "text", "by", "pool", "scores", "source"}


@dataclass
class Sections:
    """Made on demand but always in the spec's order, so that colours do not depend on who asks first.

    `picture` turns a chart of single rows into one that holds no data.
    """

    run: Run
    palette: Palette
    picture: Callable[[Spec], Any]
    _made: dict[str, Section] = field(default_factory=dict)
    _with_rows: dict[str, Charts] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Section:
        self._make_up_to(name)
        if self.run.spec.problems:
            raise RocreportError(*self.run.spec.problems)
        return replace(self._made[name], prose=self.run.prose.get(name, ())).with_current_charts()

    def all(self) -> Mapping[str, Section]:
        return {name: self[name] for name in self.run.spec.jobs}

    def authored(self, name: str) -> Iterator[tuple[Spec, Keys]]:
        """The job's charts that hold Vega-Lite from the spec, each with that Vega-Lite's path in the spec.

        Any mistake in the job's `show` or `figures` is reported on the way.
        """
        spec = self.run.spec
        layout, at = spec.layouts[name], spec.places[name]
        option = spec.jobs[name].authored_in
        self._make_up_to(name)
        if name not in self._made:
            return
        charts = self._with_rows[name]
        for wanted, options in layout.figures.items():
            for chart in matching(wanted, charts) if options.vega_lite else ():
                yield charts.spec(chart), (*at, "figures", wanted, "vega_lite")
        if option:
            yield from ((charts.spec(chart), (*at, option)) for chart in charts)

    def _make_up_to(self, name: str) -> None:
        spec = self.run.spec
        for job in self.run.results:
            if job not in self._made:
                with collecting(spec, spec.places[job]), numbers.using_digits(spec.settings.digits):
                    self._make(job)
            if job == name:
                break

    def _make(self, name: str) -> None:
        result, layout = self.run.results[name], self.run.spec.layouts[name]
        # Every job on a source with follow-up has its incidence, and the page shows it once.
        earlier = (section.result.follow_up for section in self._made.values())
        followed = {follow_up.source for follow_up in earlier if follow_up}
        is_first = result.follow_up is not None and result.follow_up.source not in followed
        figures, charts = self._figures(name, first_follow_up=is_first)
        tables = named_tables(result.shared_tables)
        mistakes, withheld = [], self._withheld(name, [*charts, *tables])
        for wanted, options in layout.figures.items():
            try:
                figures = figures if withheld(wanted) else _adjust(figures, charts, wanted, options)
            except SpecError as mistake:
                mistakes.append(mistake.under("figures", wanted))
        shown = [table for table in tables.values() if table.shown]
        if result.follow_up and not is_first:
            shown.pop()  # The incidence is the last table.
        parts = _in_page_order(figures, shown)
        repeats = any(part.of_groups for part in parts) and self._has_twin(name)
        worded = [
            wanted for wanted, options in layout.figures.items() if "caption" in options.model_fields_set
        ]
        section = Section(
            name,
            self._title(name),
            result,
            figures,
            tables,
            charts,
            [part for part in parts if part.of_groups or not repeats],
            captioned=[chart for wanted in worded for chart in matching(wanted, charts)],
            withheld=withheld,
            folded=self.run.spec.jobs[name].folded,
            repeats=repeats,
        )
        try:
            section = section if layout.show is None else section.showing(layout.show)
        except* SpecError as group:
            mistakes += [mistake.under("show") for mistake in flatten(group)]
        raise_all(mistakes)
        section.make_shown_charts()
        self._with_rows[name] = with_rows = copy(charts)
        for chart in charts.keys() & result.single_rows:
            charts[chart] = partial(self._picture, with_rows, chart)
        self._made[name] = section

    def _has_twin(self, name: str) -> bool:
        """Whether an earlier section shows what this job finds on all rows."""
        spec, results = self.run.spec, self.run.results

        def analysis(job: str) -> object:
            sources = [read.source for read in results[job].sources]
            return spec.jobs[job].model_dump(exclude=_PRESENTATION), sources, spec.layouts[job].sweep

        shown = (job for job, section in self._made.items() if not (section.picked or section.repeats))
        scores = results[name].tidy.scores.keys()
        return any(
            analysis(job) == analysis(name) and scores <= results[job].tidy.scores.keys() for job in shown
        )

    def _picture(self, charts: Charts, name: str) -> Any:
        with debug_mode(False):
            return self.picture(charts.spec(name))

    def _withheld(self, job: str, known: Sequence[str]) -> Callable[[str], bool]:
        """Whether a name in the spec is that of a table of single rows, or of a chart of a merged group."""
        result = self.run.results[job]
        endings = tuple(f"-{group}".casefold() for group in file_names(result.merged_groups))

        def is_withheld(name: str) -> bool:
            of_merged_group = without_step(file_names([name])[0]).casefold().endswith(endings)
            return bool(of_merged_group or matching(name, result.single_rows)) and not matching(name, known)

        return is_withheld

    def _figures(self, name: str, *, first_follow_up: bool) -> tuple[list[Figure], Charts]:
        """The job's figures, and their charts under names that are safe for files."""
        job, settings, result = self.run.spec.jobs[name], self.run.spec.settings, self.run.results[name]
        self.palette.score_titles |= self.run.score_titles
        titles = {**result.tidy.group_titles, **result.tidy.class_titles}
        self.palette.spellings |= {title: spelling for spelling, title in titles.items()}

        def drawing(make: Callable[[], Any]) -> Any:
            # Altair would check every part against Vega-Lite's schema as it is made, which takes seconds.
            with blaming_plugin(job), numbers.using_digits(settings.digits), debug_mode(False):
                return make()

        drawn = drawing(lambda: list(sweep_figures.draw(result, self.palette, self.run.spec.jobs_of(name))))
        if result.follow_up:
            drawn.append(incidence(result.follow_up, self.palette, shown=first_follow_up))
        drawn = [figure for figure in drawn if figure.charts]
        slugs = iter(file_names(chart for figure in drawn for chart in figure.charts))
        figures, charts = [], Charts(font=settings.theme.font)
        for figure in drawn:
            named = {
                next(slugs): partial(drawing, chart) if callable(chart) else chart
                for chart in figure.charts.values()
            }
            remark = _PICTURE.format(result.tidy.unit) if named.keys() & result.single_rows else ""
            figures.append(
                replace(figure, charts=dict.fromkeys(named), caption=f"{figure.caption} {remark}".strip())
            )
            charts.update(named)
        return figures, charts

    def _title(self, name: str) -> str:
        """A default title names any groups. If it repeats, it gets the job's id, its source or a number."""
        spec, result = self.run.spec, self.run.results[name]
        if (job := spec.jobs[name]).title or job.kind == "text":
            return in_one(variant.title or "" for variant in spec.jobs_of(name))
        swept = spec.sweeps.get(name)
        groups = "" if result.sweep and result.sweep.changes_groups else result.tidy.by
        by = " and ".join(filter(None, [swept and swept.parameter, groups]))
        heading = (job.heading or job.kind.replace("_", " ").capitalize()) + (f" by {by}" if by else "")

        def subject(other: str) -> object:
            options = spec.jobs[other]
            return options.kind, getattr(options, "by", None), list(spec.layouts[other].sweep or ())

        alike = [
            other for other in spec.jobs if not spec.jobs[other].title and subject(other) == subject(name)
        ]
        if job.id and alike[1:]:
            return f"{heading}: {job.id.replace('_', ' ')}"
        unnamed = [other for other in alike if not spec.jobs[other].id]
        if unnamed[1:] and len({spec.jobs[other].source for other in unnamed}) == len(unnamed):
            return f"{heading}: {job.source}"
        return f"{heading} ({unnamed.index(name) + 1})" if unnamed[1:] else heading


def _in_page_order(figures: Sequence[Figure], tables: Sequence[Table]) -> list[Figure | Table]:
    """Leading tables, then figures, then other tables. The parts on groups come before the rest."""
    parts: list[Figure | Table] = [
        *(table for table in tables if table.leads),
        *(figure.without_extras() for figure in figures if figure.shown),
        *(table for table in tables if not table.leads),
    ]
    return sorted(parts, key=lambda part: not part.of_groups)


def _adjust(figures: list[Figure], charts: Charts, wanted: str, options: FigureOptions) -> list[Figure]:
    """Changes the charts of that name in place, and returns the figures with any new title or caption."""
    if not (names := matching(wanted, charts)):
        raise SpecError(f"This job has no chart {quote(wanted)}. {suggest(wanted, charts, 'charts')}")
    for name in names:
        with debug_mode(False):
            charts[name] = adjusted(charts[name], options.model_dump(exclude_unset=True))
    return [_reworded(figure, options) if figure.charts.keys() & names else figure for figure in figures]


def _reworded(figure: Figure, options: FigureOptions) -> Figure:
    if options.title and len(figure.charts) == 1:
        figure = replace(figure, title=options.title)
    return replace(figure, caption=options.caption or "") if "caption" in options.model_fields_set else figure
