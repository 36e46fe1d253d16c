"""Each job's result to a section: its charts, themed and laid out as the spec asks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rocreport.base import numbers
from rocreport.base.errors import Keys, RocreportError, SpecError, raise_all
from rocreport.base.names import quote, suggest
from rocreport.charts import theme
from rocreport.charts.palette import Palette
from rocreport.document.model import Section, file_names, matching, named_tables
from rocreport.document.result import Figure, Table
from rocreport.pipeline.run import Run, blaming_plugin, collecting
from rocreport.sources.dataset import Dataset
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
        charts = self._made[name].charts if name in self._made else {}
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
        figures, mistakes = _adjusted(self._figures(name), layout.figures)
        tables = named_tables(result.tables)
        parts: list[Figure | Table] = [each for each in figures if each.shown]
        parts += [table for file, table in tables.items() if file == table.name]
        charts = {slug: chart for figure in figures for slug, chart in figure.charts.items()}
        section = Section(name, self._title(name), result, figures, tables, charts, parts)
        try:
            section = section if layout.show is None else section.showing(layout.show)
        except* SpecError as group:
            mistakes += [each.under("show") for each in group.exceptions if isinstance(each, SpecError)]
        raise_all(mistakes)
        self._made[name] = section

    def _figures(self, name: str) -> list[Figure]:
        """The job's own, in the report's theme and under names that are safe for files."""
        job, font = self.run.spec.jobs[name], self.run.spec.settings.theme.font
        for source in self.run.catalog.opened.values():
            if isinstance(source, Dataset):
                self.palette.score_titles |= {score.title: score.name for score in source.declared}
        with blaming_plugin(job):
            figures = [each for each in job.charts(self.run.results[name], self.palette) if each.charts]
            slugs = iter(file_names(each for figure in figures for each in figure.charts))
            return [
                replace(each, charts={next(slugs): theme.themed(one, font) for one in each.charts.values()})
                for each in figures
            ]

    def _title(self, name: str) -> str:
        """A default title is numbered when it repeats."""
        jobs = self.run.spec.jobs
        if (job := jobs[name]).title or job.kind == "text":
            return job.title or ""
        alike = [each for each, other in jobs.items() if other.kind == job.kind and not other.title]
        heading = job.heading or job.kind.replace("_", " ").capitalize()
        return f"{heading} ({alike.index(name) + 1})" if alike[1:] else heading


def _adjusted(
    figures: list[Figure], changes: Mapping[str, FigureOptions]
) -> tuple[list[Figure], list[SpecError]]:
    """The figures with the spec's changes, and the mistakes in those."""
    names = [name for figure in figures for name in figure.charts]
    mistakes = []
    for wanted, options in changes.items():
        try:
            if not (found := matching(wanted, names)):
                raise SpecError(f"This job has no chart {quote(wanted)}. {suggest(wanted, names, 'charts')}")
            for name in found:
                figures = [_with(each, name, options) if name in each.charts else each for each in figures]
        except SpecError as mistake:
            mistakes.append(mistake.under("figures", wanted))
    return figures, mistakes


def _with(figure: Figure, name: str, options: FigureOptions) -> Figure:
    from rocreport.charts.adjust import adjusted

    chart = adjusted(figure.charts[name], options.model_dump(exclude_unset=True))
    figure = replace(figure, charts={**figure.charts, name: chart})
    if options.title and len(figure.charts) == 1:
        figure = replace(figure, title=options.title)
    return replace(figure, caption=options.caption or "") if "caption" in options.model_fields_set else figure
