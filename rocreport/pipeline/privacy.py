"""The privacy pass: a job's exact result for the analyst, and the one that every shared output is made from.

A curve cannot be made safe afterwards, since a band, a bin or an interpolated point may each encode single
rows. So the shared result is computed from a view of the table in which scores are known only to a grid.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from rocreport.base.errors import SpecError
from rocreport.base.names import listing, quote
from rocreport.job import Context, Job
from rocreport.jobs.shared.contract import WithGroups
from rocreport.results.result import Result
from rocreport.sources.catalog import Catalog
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grids import GridRequest, Grids
from rocreport.sources.study.shared_table import SharedTable
from rocreport.spec.model import Spec

# A curve of fewer steps than this visibly differs from the full one.
_FEW_STEPS = 12


@dataclass(frozen=True)
class Privacy:
    """What a spec's sources may give away, and the grids that its jobs share."""

    spec: Spec
    catalog: Catalog
    grids: Grids

    @classmethod
    def of(cls, spec: Spec, catalog: Catalog) -> "Privacy":
        return cls(spec, catalog, Grids(spec.settings.min_rows, cache(partial(_requests, spec, catalog))))

    def is_private(self, source: str) -> bool:
        options = self.spec.sources[source]
        is_made_up = options.type in ("classes", "fit", "sample")
        is_published = options.type == "vega" and source not in self.catalog.frames
        return self.grids.min_rows > 1 and not (options.public or is_made_up or is_published)

    def results(self, job: Job, earlier: Mapping[str, Result]) -> tuple[Result, Result]:
        """The exact result and the shared one. A job is computed twice only where the two need other rows."""

        def run(view: Callable[[Dataset], Dataset]) -> Result:
            return Context(self.spec.settings, self.catalog, job.source, _earlier=earlier, _view=view).run(
                job
            )

        if job.keeps_to_grid:
            shared = run(self._view)
            exact = run(_as_it_is) if self._merges_groups(job, shared) else shared
        else:
            shared = exact = run(_as_it_is)
            if self._private_tables(exact):
                shared = run(partial(self._view, coarse=bool(exact.tidy.frames)))
        return exact, self._finished(job, shared)

    def _view(self, table: Dataset, *, coarse: bool = False) -> Dataset:
        return SharedTable.of(table, self.grids, coarse=coarse) if self.is_private(table.name) else table

    def _private_tables(self, result: Result) -> list[Dataset]:
        return [self.catalog.table(own.source) for own in result.sources if self.is_private(own.source)]

    def _merges_groups(self, job: Job, result: Result) -> bool:
        if not (isinstance(job, WithGroups) and job.by and self._private_tables(result)):
            return False
        source = result.sources[0].source
        return (
            self.is_private(source) and list(self.catalog.table(source).groups(job.by)) != result.tidy.groups
        )

    def _finished(self, job: Job, result: Result) -> Result:
        """With the notes' shared wording, without small folds, and with what it discloses all the same."""
        tables, disclosures = self._private_tables(result), list(self._disclosures(job, result))
        if not tables:
            return replace(
                result, single_rows=() if result.sources else result.single_rows, disclosures=disclosures
            )
        notes = [replace(note, message=note.shared) if note.shared else note for note in result.notes]
        result = replace(result, notes=notes, disclosures=[*result.disclosures, *disclosures])
        if "fold" in result.tidy.estimates and SharedTable.of(tables[0], self.grids).has_small_folds():
            single_rows = (*result.single_rows, "each-fold")
            return replace(result, values=_without_folds(result.values), single_rows=single_rows)
        return result

    def _disclosures(self, job: Job, result: Result) -> Iterator[str]:
        if self._private_tables(result) and not (job.keeps_to_grid or result.tidy.frames):
            yield f"The kind {quote(job.kind)} comes from a plugin, which may show single rows."
        for source in result.sources:
            options = self.spec.sources[source.source]
            if options.fit and options.fit.family == "kde" and self.is_private(options.fit.of):
                yield f"The kernel densities of {source.source} may show single rows."
            elif not self.is_private(source.source) and options.type not in ("classes", "fit", "sample"):
                yield f"This file may hold single rows of {source.source}."

    def close_cutoffs(self) -> list[str]:
        """The scores whose stated cut-offs set apart fewer rows than a step of the grid has."""
        grids = self.grids.made.items()
        close = (name for name, grid in grids if grid.least_between_stated < grid.min_rows)
        return list(
            dict.fromkeys(self.catalog.table(source).score(score, ()).title for source, score in close)
        )

    def advice(self, shared: Sequence[Result], remedy: str) -> Iterator[str]:
        """For the terminal: where the report shows much less than the table holds."""
        rows = self.grids.min_rows
        lost = [
            (source, grid.cases.size)
            for (source, _), grid in self.grids.made.items()
            if grid.cases.size < _FEW_STEPS * rows and len(grid.steps) <= len(grid.cases.counts.keys)
        ]
        for source, size in dict(lost).items():
            yield (
                f"The source {quote(source)} has only {size} rows, and curves use steps of at least "
                f"{rows}. If its rows may be published, {remedy} gives the full curve."
            )
        if any(set(result.single_rows) - {"each-fold"} for result in shared):
            yield (
                "Figures of single rows are pictures, with no data behind them. Look at them before you "
                f"share the report. If the rows may be published, {remedy} adds tooltips and tables."
            )
        if close := self.close_cutoffs():
            yield (
                f"The cut-offs stated for {listing(close, most=4)} set apart fewer than {rows} rows, and the "
                "counts at them are exact. To hide those rows, state fewer cut-offs or move them."
            )


def _as_it_is(table: Dataset) -> Dataset:
    return table


def _requests(spec: Spec, catalog: Catalog) -> list[GridRequest]:
    """Of all jobs at once, since the first curve must keep clear of the last job's cut-offs."""
    requests = []
    for job in spec.jobs.values():
        # The job reports its own mistakes, when its turn comes.
        with suppress(SpecError, ExceptionGroup):
            own = job.grid_requests(Context(spec.settings, catalog, job.source))
            requests += [request for request in own if request.steps]
    return requests


def _without_folds(values: Any) -> Any:
    """Without each fold's own value. The mean over folds stays."""
    if not isinstance(values, Mapping):
        return values
    is_over_folds = {"each", "mean", "sd"} <= values.keys()
    return {
        name: _without_folds(own) for name, own in values.items() if not (is_over_folds and name == "each")
    }
