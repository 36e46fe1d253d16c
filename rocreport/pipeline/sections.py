"""Each job's result to a section: its charts, themed and laid out as the spec asks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from rocreport.base import numbers
from rocreport.base.errors import Keys, RocreportError, SpecError, flatten, raise_all
from rocreport.base.names import quote, suggest
from rocreport.charts import theme
from rocreport.charts.palette import Palette
from rocreport.document.model import Charts, Section, file_names, matching, named_tables
from rocreport.pipeline.run import Run, blaming_plugin, collecting
from rocreport.results.result import Figure, Table
from rocreport.sources.study.dataset import Dataset
from rocreport.spec.layout import FigureOptions


@dataclass
class Sections:
    """Made on demand but always in the spec's order, so that colours do not depend on who asks first."""

    run: Run
    palette: Palette
    _made: dict[str, Section] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Section:
        self._make_up_to(name)
        if self.run.spec.problems:
            raise RocreportError(*self.run.spec.problems)
        return replace(self._made[name], prose=self.run.prose.get(name, ()))

    def all(self) -> Mapping[str, Section]:
        return {name: self[name] for name in self.run.spec.jobs}

    def authored(self, name: str) -> Iterator[tuple[Any, Keys]]:
        """The job's charts that hold Vega-Lite from the spec, each with the place of that.

        Any mistake in the job's `show` or `figures` is reported on the way.
        """
        spec = self.run.spec
        layout, at = spec.layouts[name], spec.places[name]
        is_view = type(spec.jobs[name]).__module__ == "rocreport.jobs.chart"
        if layout.show is None and not layout.figures and not is_view:
            return
        self._make_up_to(name)
        if name not in self._made:
            return
        charts = self._made[name].charts
        for wanted, options in layout.figures.items():
            for each in matching(wanted, charts) if options.vega_lite else ():
                yield charts[each], (*at, "figures", wanted, "vega_lite")
        if is_view:
            yield from ((chart, (*at, "vega_lite")) for chart in charts.values())

    def _make_up_to(self, name: str) -> None:
        spec = self.run.spec
        for each in self.run.results:
            if each not in self._made:
                with collecting(spec, spec.places[each]), numbers.using_digits(spec.settings.digits):
                    self._make(each)
            if each == name:
                break

    def _make(self, name: str) -> None:
        result, layout = self.run.results[name], self.run.spec.layouts[name]
        figures, charts = self._figures(name)
        tables = named_tables(result.tables)
        mistakes = []
        for wanted, options in layout.figures.items():
            try:
                figures = _adjust(figures, charts, wanted, options)
            except SpecError as mistake:
                mistakes.append(mistake.under("figures", wanted))
        shown = [table for file, table in tables.items() if file == table.name and table.shown]
        parts: list[Figure | Table] = [
            *(each for each in shown if each.leads),
            *(each for each in figures if each.shown),
            *(each for each in shown if not each.leads),
        ]
        captioned = [
            chart
            for wanted, options in layout.figures.items()
            if "caption" in options.model_fields_set
            for chart in matching(wanted, charts)
        ]
        section = Section(
            name, self._title(name), result, figures, tables, charts, parts, captioned=captioned
        )
        try:
            section = section if layout.show is None else section.showing(layout.show)
        except* SpecError as group:
            mistakes += [each.under("show") for each in flatten(group)]
        raise_all(mistakes)
        section.make_shown_charts()
        self._made[name] = section

    def _figures(self, name: str) -> tuple[list[Figure], Charts]:
        """The job's own, in the report's theme and under names that are safe for files."""
        job, settings = self.run.spec.jobs[name], self.run.spec.settings
        for source in self.run.catalog.opened.values():
            if isinstance(source, Dataset):
                self.palette.score_titles |= {score.title: score.name for score in source.declared}

        def make(figure: Figure, chart: str) -> Any:
            with blaming_plugin(job), numbers.using_digits(settings.digits):
                return theme.themed(figure.charts[chart], settings.theme.font)

        with blaming_plugin(job):
            result = self.run.results[name]
            given = [
                *job.charts(result, self.palette),
                *(each(self.palette) for each in result.source_figures),
            ]
        given = [each for each in given if each.charts]
        slugs = iter(file_names(each for figure in given for each in figure.charts))
        makers = [{next(slugs): partial(make, figure, each) for each in figure.charts} for figure in given]
        figures = [replace(each, charts=dict.fromkeys(own)) for each, own in zip(given, makers, strict=True)]
        return figures, Charts({slug: maker for own in makers for slug, maker in own.items()})

    def _title(self, name: str) -> str:
        """A default title is numbered when it repeats."""
        jobs = self.run.spec.jobs
        if (job := jobs[name]).title or job.kind == "text":
            return job.title or ""
        alike = [each for each, other in jobs.items() if other.kind == job.kind and not other.title]
        heading = job.heading or job.kind.replace("_", " ").capitalize()
        return f"{heading} ({alike.index(name) + 1})" if alike[1:] else heading


def _adjust(figures: list[Figure], charts: Charts, wanted: str, options: FigureOptions) -> list[Figure]:
    """Changes the charts of that name, and gives the figures with their new words."""
    from rocreport.charts.authored.adjust import adjusted

    if not (names := matching(wanted, charts)):
        raise SpecError(f"This job has no chart {quote(wanted)}. {suggest(wanted, charts, 'charts')}")
    for name in names:
        charts[name] = adjusted(charts.made(name), options.model_dump(exclude_unset=True))
    return [_reworded(each, options) if each.charts.keys() & names else each for each in figures]


def _reworded(figure: Figure, options: FigureOptions) -> Figure:
    if options.title and len(figure.charts) == 1:
        figure = replace(figure, title=options.title)
    return replace(figure, caption=options.caption or "") if "caption" in options.model_fields_set else figure
