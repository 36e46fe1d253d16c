"""Each job's charts and tables, under names that are safe for files."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rocreport.base.errors import RocreportError, SpecError
from rocreport.base.names import stopped
from rocreport.charts import theme
from rocreport.charts.palette import Palette
from rocreport.document.result import Figure, Result, Table
from rocreport.pipeline.run import Run, blaming_plugin
from rocreport.writers.pictures import Panel


def file_names(names: Iterable[str]) -> list[str]:
    """Names that stay apart even where letter case doesn't count."""
    found: dict[str, str] = {}
    for name in names:
        slug = base = re.sub(r"\W+", "-", name).strip("-")[:60] or "item"
        for number in range(2, len(found) + 2):
            slug = f"{base}-{number}" if slug.casefold() in found else slug
        found[slug.casefold()] = slug
    return list(found.values())


@dataclass(frozen=True)
class Section:
    """`charts` is the caller's to change; a figure lists its charts by name."""

    id: str
    title: str
    result: Result
    tables: dict[str, Table]
    figures: list[Figure]
    charts: dict[str, Any]

    def panels(self) -> dict[str, Panel]:
        """Sends the charts, as they are now, to be drawn."""
        captions = {
            name: f"{stopped(figure.title)} {figure.caption}"
            for figure in self.figures
            for name in figure.charts
        }
        return {
            name: Panel.of(f"{self.id}-{name}", self.charts[name], caption)
            for name, caption in captions.items()
        }


@dataclass
class Sections:
    """Made on demand but always in the spec's order, so that colours do not depend on who asks first."""

    run: Run
    palette: Palette
    _made: dict[str, Section] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Section:
        for each in self.run.spec.jobs:
            if name in self._made:
                break
            if each not in self._made:
                self._made[each] = self._make(each)
        return self._made[name]

    def all(self) -> Mapping[str, Section]:
        return {name: self[name] for name in self.run.spec.jobs}

    def _make(self, name: str) -> Section:
        spec, result = self.run.spec, self.run.results[name]
        job = spec.jobs[name]
        try:
            with blaming_plugin(job):
                figures = list(job.charts(result, self.palette))
                slugs = iter(file_names(each for figure in figures for each in figure.charts))
                font = spec.settings.theme.font
                figures = [
                    replace(
                        each,
                        charts={next(slugs): theme.themed(chart, font) for chart in each.charts.values()},
                    )
                    for each in figures
                ]
        except SpecError as mistake:
            raise RocreportError(spec.document.explain(mistake.under(*spec.places[name]))) from None
        tables = dict(zip(file_names(each.name for each in result.tables), result.tables, strict=True))
        charts = {slug: chart for figure in figures for slug, chart in figure.charts.items()}
        return Section(name, self._title(name), result, tables, figures, charts)

    def _title(self, name: str) -> str:
        """A default title is numbered when it repeats."""
        jobs = self.run.spec.jobs
        if (job := jobs[name]).title or job.kind == "text":
            return job.title or ""
        alike = [each for each, other in jobs.items() if other.kind == job.kind and not other.title]
        heading = job.heading or job.kind.replace("_", " ").capitalize()
        return f"{heading} ({alike.index(name) + 1})" if alike[1:] else heading
