"""The privacy pass: a job's exact result for the analyst, and the one that every shared output is made from.

A curve cannot be made safe afterwards, since a band, a bin or an interpolated point may each encode single
rows. So the shared result is computed from a view of the table in which scores are known only to a grid.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Any

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote
from rocreport.base.notes import Note
from rocreport.job import Context, Job
from rocreport.jobs.shared.contract import ScoredJob, SourceForm, WithGroups
from rocreport.results.result import Result
from rocreport.sources.catalog import Catalog
from rocreport.sources.models.model import Model
from rocreport.sources.shape.plan import Plan
from rocreport.sources.stores.base import NeedsRows
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By
from rocreport.sources.study.overlap import table_of
from rocreport.sources.study.privacy.grids import GridRequest, Grids, band_edges, from_earlier_horizons
from rocreport.sources.study.privacy.shared_table import SharedTable
from rocreport.sources.study.privacy.subsets import any_differ_by_few
from rocreport.sources.study.scores import Score
from rocreport.spec.model import Spec

# The types of source that are models or simulations, and so have no real rows.
_MADE_UP = ("classes", "fit", "sample")


@dataclass(frozen=True)
class Privacy:
    """What a spec's sources may give away, and the grids that its jobs share."""

    spec: Spec
    catalog: Catalog
    grids: Grids

    @classmethod
    def of(cls, spec: Spec, catalog: Catalog) -> "Privacy":
        requests = cache(partial(_grid_requests, spec, catalog))
        horizons = partial(_plans_with_same_end, spec, catalog)
        return cls(spec, catalog, Grids(spec.settings.min_rows, requests, horizons))

    def within(self, variant: Spec) -> "Privacy":
        """For the spec at one value of a sweep. All values share the report's grids."""
        return Privacy(variant, _catalog_of(variant, self.spec, self.catalog), self.grids)

    def is_private(self, source: str) -> bool:
        return _is_private(source, self.spec, self.catalog)

    def results(self, job: Job, earlier: Mapping[str, Result]) -> tuple[Result, Result]:
        """The exact result and the shared one. If the kind keeps to the grid, one run often gives both."""

        def run(view: SourceForm = lambda source: source) -> Result:
            context = Context(
                self.spec.settings,
                self.catalog,
                job.source,
                _earlier=earlier,
                _jobs=[other for name, other in self.spec.jobs.items() if name not in self.spec.sweeps],
                _view=view,
            )
            return context.run(job)

        if job.keeps_to_grid:
            shared = run(self._view)
            exact = run() if self._hides_parts(job, shared) or self._renames(shared) else shared
        else:
            shared = exact = run()
            if self._private_tables(exact) or self._renames(exact):
                shared = run(partial(self._view, coarse=bool(exact.tidy.frames)))
        if len(shared.tidy.groups) == 1 < len(exact.tidy.groups):
            message = f"The groups of {shared.tidy.by} are too small to be shown apart, so they form one."
            shared = replace(shared, notes=[*shared.notes, Note("groups-merged", message)])
        merged = [name for name in exact.tidy.groups if name not in shared.tidy.groups]
        return exact, self._finished(job, replace(shared, merged_groups=merged))

    def close_cutoffs(self) -> list[str]:
        """The titles of the scores whose stated cut-offs set apart fewer rows than a step may have."""
        if not any(map(self.is_private, self.spec.sources)):
            return []
        stated = [request for request in self.grids.requests() if request.stated and request.steps]
        close = (
            request for request in stated if self.grids.of(request.table, request.score).has_close_stated
        )
        return list(dict.fromkeys(request.score.title for request in close))

    def has_close_subsets(self) -> bool:
        """Whether two groups, sources or values of a sweep differ by fewer rows than a group may have."""
        if self.grids.near_copies:  # Their sections say so already.
            return False
        shown: dict[Hashable, dict[Hashable, tuple[Dataset, By | None]]] = {}
        for spec, job, catalog in _runs(self.spec, self.catalog):
            with suppress(SpecError, ExceptionGroup):  # It reads no table.
                table = Context(spec.settings, catalog, job.source).table()
                if self.is_private(table.name):
                    of_table = shown.setdefault(table_of(table.columns), {})
                    for by in (None, job.by if isinstance(job, WithGroups) else None):
                        of_table[table.identity, repr(by)] = table, by
        with suppress(NeedsRows):
            subsets = (self._subsets(list(views.values())) for views in shown.values())
            return any(any_differ_by_few(views, self.grids.min_rows) for views in subsets)
        return False

    def _subsets(self, shown: Sequence[tuple[Dataset, By | None]]) -> Iterator[Dataset]:
        """The tables and their groups. One table with one grouping needs no check: its groups were merged."""
        if len(shown) > 1 + any(by for _, by in shown):
            for table, by in shown:
                yield from SharedTable.of(table, self.grids).groups(by).values() if by else [table]

    def _view(self, source: Dataset | Model, *, coarse: bool = False) -> Dataset | Model:
        if isinstance(source, Model):
            return source.in_words()
        return SharedTable.of(source, self.grids, coarse=coarse) if self.is_private(source.name) else source

    def _renames(self, result: Result) -> bool:
        """Whether the shared result calls a model's classes by other names than the exact one."""
        sources = (self.catalog.get(read.source) for read in result.sources)
        return any(isinstance(source, Model) and source.in_words() is not source for source in sources)

    def _private_tables(self, result: Result) -> list[Dataset]:
        return [self.catalog.table(read.source) for read in result.sources if self.is_private(read.source)]

    def _hides_parts(self, job: Job, result: Result) -> bool:
        """Whether the shared result has other groups, or other names of folds, than the exact one."""
        if not (tables := self._private_tables(result)):
            return False
        if isinstance(job, WithGroups) and job.by and list(tables[0].groups(job.by)) != result.tidy.groups:
            return True
        return self._has_small_folds(result)

    def _has_small_folds(self, result: Result) -> bool:
        return "fold" in result.tidy.estimates and any(
            SharedTable.of(table, self.grids).has_small_folds() for table in self._private_tables(result)
        )

    def _finished(self, job: Job, result: Result) -> Result:
        """Rewords the notes for readers, withholds small folds, and lists what is still disclosed."""
        result = replace(result, disclosures=[*result.disclosures, *self._disclosures(job, result)])
        if not self._private_tables(result):
            # A chart of another job's table has no source, and is as private as that table.
            return replace(result, single_rows=()) if result.sources else result
        notes = [replace(note, message=note.shared or note.message) for note in result.notes]
        result = replace(result, notes=notes)
        if self._has_small_folds(result):
            single_rows = (*result.single_rows, "each-fold")
            return replace(result, values=_without_folds(result.values), single_rows=single_rows)
        return result

    def _disclosures(self, job: Job, result: Result) -> Iterator[str]:
        for name in (read.source for read in result.sources):
            options, unit = self.spec.sources[name], self.catalog.get(name).plan.unit
            if options.fit and options.fit.family == "kde" and self.is_private(options.fit.of):
                yield f"The kernel densities of {name} may show single values."
            elif not self.is_private(name) and options.type not in _MADE_UP:
                yield f"This file may hold data on individual {unit} of the source {quote(name)}."
        for table, scores in self._read(result):
            few = f"has so few {table.plan.unit} that"
            with suppress(NeedsRows):
                if table.size() < self.grids.min_rows:
                    yield f"The source {table.name} {few} its estimates describe individuals."
                elif SharedTable.of(table, self.grids).has_small_class(scores):
                    yield f"A class of {table.name} {few} estimates may describe individuals."
        for table in self._private_tables(result):
            unit = table.plan.unit
            if (whole := self.grids.near_copies.get(table.name)) == table.name:
                yield f"The few {unit} by which two values of the sweep differ can be found by subtraction."
            elif whole:
                yield f"The few {unit} that {whole} has, and {table.name} lacks, can be found by subtraction."
            if not (job.keeps_to_grid or result.tidy.frames):
                yield f"The analysis {quote(job.kind)} comes from a plugin, which may show individual {unit}."

    def _read(self, result: Result) -> Iterator[tuple[Dataset, list[Score]]]:
        """The private tables behind a result or its fits, with the scores that it judged on two classes."""
        for read in result.sources:
            fit = self.spec.sources[read.source].fit
            if self.is_private(name := fit.of if fit else read.source):
                table = self.catalog.table(name)
                yield table, [] if fit else [score for score in table.declared if score.name in read.scores]


def _is_private(source: str, spec: Spec, catalog: Catalog) -> bool:
    options = spec.sources[source]
    is_public = options.public or (options.type == "vega" and source not in catalog.frames)
    return spec.settings.min_rows > 1 and not is_public and options.type not in _MADE_UP


def _catalog_of(variant: Spec, spec: Spec, catalog: Catalog) -> Catalog:
    """The sources as they are in one of the spec's variants."""
    return catalog if variant is spec else catalog.varied(variant.sources, variant.settings.seed)


def _runs(spec: Spec, catalog: Catalog) -> Iterator[tuple[Spec, Job, Catalog]]:
    """Each job at each value of its sweep, and at each horizon."""
    for name in spec.jobs:
        for variant in spec.at_each_step(name):
            job = variant.jobs[name]
            for at_horizon in _catalog_of(variant, spec, catalog).by_horizon(job.source):
                yield variant, job, at_horizon


def _grid_requests(spec: Spec, catalog: Catalog) -> list[GridRequest]:
    """Every job's requests, since the first job's curve must keep clear of the last job's cut-offs."""
    requests, groupings = [], []
    for variant, job, sources in list(_runs(spec, catalog)):
        with suppress(SpecError, ExceptionGroup):  # The job reports its own mistakes when it is run.
            context = Context(variant.settings, sources, job.source)
            asked = list(job.grid_requests(context))
            if isinstance(job, ScoredJob) or (not job.keeps_to_grid and context.table().plan.time):
                names = job.scores if isinstance(job, ScoredJob) else None
                asked += (GridRequest(context.table(), score, ()) for score in context.table().scores(names))
            requests += [
                request
                for request in asked
                if _is_private(request.table.name, spec, catalog) and request.is_usable
            ]
            if isinstance(job, WithGroups) and job.by:
                groupings.append((context.table(), job.by))
    scores = dict.fromkeys((request.table, request.score) for request in requests)
    for (table, score), (grouped, by) in product(scores, groupings):
        if table is grouped:
            requests += band_edges(table, score, by, spec.settings.min_rows)
    return [*requests, *from_earlier_horizons(requests)]


def _plans_with_same_end(spec: Spec, catalog: Catalog, plan: Plan) -> list[Plan]:
    """A plan for each horizon of the sources whose follow-up ends in the same column as this plan's."""
    plans = []
    catalogs = [_catalog_of(variant, spec, catalog) for variant in spec.variants]
    distinct = {sources.key(name): (sources, name) for sources in catalogs for name in sources.options}
    for sources, name in distinct.values():
        if (end := sources.options[name].end) and key(end) == key(plan.options.end or ""):
            with suppress(SpecError, ExceptionGroup):  # A source's mistakes are reported when it is opened.
                plans += [at_horizon.get(name).plan for at_horizon in sources.by_horizon(name)]
    return plans


def _without_folds(values: Any) -> Any:
    """The values without those of single folds. The mean over folds stays."""
    if not isinstance(values, Mapping):
        return values
    hidden = "each" if {"each", "mean", "sd"} <= values.keys() else None
    return {name: _without_folds(value) for name, value in values.items() if name != hidden}
