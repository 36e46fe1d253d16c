"""The privacy pass: a job's exact result for the analyst, and the one that every shared output is made from.

A curve cannot be made safe afterwards, since a band, a bin or an interpolated point may each encode single
rows. So the shared result is computed from a view of the table in which scores are known only to a grid.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.job import Context, Job
from rocreport.jobs.shared.contract import WithGroups
from rocreport.results.result import Result
from rocreport.sources.catalog import Catalog
from rocreport.sources.shape.stores import NeedsRows
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grids import GridRequest, Grids
from rocreport.sources.study.shared_table import SharedTable
from rocreport.spec.model import Spec

# The types of source that have no real rows.
_MADE_UP = ("classes", "fit", "sample")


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
        is_public = options.public or (options.type == "vega" and source not in self.catalog.frames)
        return self.grids.min_rows > 1 and not is_public and options.type not in _MADE_UP

    def results(self, job: Job, earlier: Mapping[str, Result]) -> tuple[Result, Result]:
        """The exact result and the shared one. A kind that keeps to the grid mostly gives both at once."""

        def run(view: Callable[[Dataset], Dataset] = lambda table: table) -> Result:
            context = Context(self.spec.settings, self.catalog, job.source, _earlier=earlier, _view=view)
            return context.run(job)

        if job.keeps_to_grid:
            shared = run(self._view)
            exact = run() if self._has_merged_groups(job, shared) else shared
        else:
            shared = exact = run()
            if self._private_tables(exact):
                shared = run(partial(self._view, coarse=bool(exact.tidy.frames)))
        return exact, self._finished(job, shared)

    def close_cutoffs(self) -> list[str]:
        """The titles of the scores whose stated cut-offs set apart fewer rows than a step may have."""
        if not any(map(self.is_private, self.spec.sources)):
            return []
        stated = [own for own in self.grids.requests() if own.stated and self.is_private(own.table.name)]
        close = (own for own in stated if self.grids.of(own.table, own.score).has_close_stated)
        return list(dict.fromkeys(own.score.title for own in close))

    def _view(self, table: Dataset, *, coarse: bool = False) -> Dataset:
        return SharedTable.of(table, self.grids, coarse=coarse) if self.is_private(table.name) else table

    def _private_tables(self, result: Result) -> list[Dataset]:
        return [self.catalog.table(own.source) for own in result.sources if self.is_private(own.source)]

    def _has_merged_groups(self, job: Job, result: Result) -> bool:
        if not (isinstance(job, WithGroups) and job.by):
            return False
        return list(self.catalog.table(result.sources[0].source).groups(job.by)) != result.tidy.groups

    def _finished(self, job: Job, result: Result) -> Result:
        """With the notes' shared wording, without small folds, and with what it discloses all the same."""
        result = replace(result, disclosures=[*result.disclosures, *self._disclosures(job, result)])
        if not (tables := self._private_tables(result)):
            # A chart of another job's table has no source, and is as private as that table.
            return replace(result, single_rows=()) if result.sources else result
        result = replace(
            result, notes=[replace(own, message=own.shared or own.message) for own in result.notes]
        )
        if "fold" in result.tidy.estimates and SharedTable.of(tables[0], self.grids).has_small_folds():
            single_rows = (*result.single_rows, "each-fold")
            return replace(result, values=_without_folds(result.values), single_rows=single_rows)
        return result

    def _disclosures(self, job: Job, result: Result) -> Iterator[str]:
        for name in (own.source for own in result.sources):
            options = self.spec.sources[name]
            if options.fit and options.fit.family == "kde" and self.is_private(options.fit.of):
                yield f"The kernel densities of {name} may show single rows."
            elif not self.is_private(name) and options.type not in _MADE_UP:
                yield f"This file may hold single rows of {name}."
        for table in self._private_tables(result):
            if not (job.keeps_to_grid or result.tidy.frames):
                yield f"The kind {quote(job.kind)} comes from a plugin, which may show single rows."
            with suppress(NeedsRows):
                if table.size() < self.grids.min_rows:
                    yield f"The source {table.name} has so few rows that its estimates describe individuals."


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
    hidden = "each" if {"each", "mean", "sd"} <= values.keys() else None
    return {name: _without_folds(own) for name, own in values.items() if name != hidden}
