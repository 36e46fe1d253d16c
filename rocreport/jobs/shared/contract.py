"""A job, and what it may read."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import index_of, key, quote, quoted, suggest
from rocreport.base.notes import Provenance
from rocreport.base.options import Name, Names, Options
from rocreport.base.words import Unit
from rocreport.charts.palette import Palette
from rocreport.jobs.shared import equations, incidence
from rocreport.results.result import Figure, Result
from rocreport.sources.catalog import Catalog, as_model, as_table
from rocreport.sources.models.model import Model
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By, by_columns
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.sources.study.reporting import provenance
from rocreport.sources.study.scores import Score
from rocreport.stats.intervals.estimator import Estimator
from rocreport.stats.intervals.resampling import Resampler

# Turns a source into the form of it that a job is to see.
SourceForm = Callable[[Dataset | Model], Dataset | Model]


class Inference(Options):
    """The spec's settings that jobs read."""

    confidence: Annotated[float, Field(ge=0.5, le=0.9999)] = 0.95
    """The level of every interval."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Fixes all sampling and resampling."""
    resamples: Annotated[int, Field(ge=100, le=limits.RESAMPLES)] = 2000
    """The number of bootstrap resamples."""
    auc_interval: Literal["delong", "logit"] = "logit"
    """The AUC's interval. `delong` gives pROC's Wald interval, which is too narrow near 1."""
    min_rows: Annotated[int, Field(ge=1, le=1_000_000)] = 5
    """The fewest rows in a step of a curve, a bin or a group of a report, unless the source is `public`."""


@dataclass(frozen=True)
class Context:
    """What a job may read: its source, and the spec's settings."""

    settings: Inference
    _catalog: Catalog
    _source: str | None
    _opened: dict[str, Dataset | Model] = field(default_factory=dict)
    _earlier: Mapping[str, Result] = field(default_factory=dict, kw_only=True)
    _jobs: Collection["Job"] = field(default=(), kw_only=True)
    _view: SourceForm = field(default=lambda source: source, kw_only=True)

    @property
    def confidence(self) -> float:
        return self.settings.confidence

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def resamples(self) -> int:
        return self.settings.resamples

    @property
    def _name(self) -> str:
        names = list(self._catalog.options)
        if self._source is None and len(names) != 1:
            remedy = f"Add `source:` with {quoted(names, 'or')}." if names else "Add `sources:` to the spec."
            raise SpecError(f"This job does not say which source it reads. {remedy}")
        return names[0] if self._source is None else self._source

    def source(self, name: str | None = None, option: str = "source") -> Dataset | Model:
        """The job's own source, or another that the job's `option` names."""
        name = self._name if name is None else name
        source = self._catalog.get(name, option)
        return self._opened.setdefault(name, self._view(source))

    def table(self) -> Dataset:
        return as_table(self.source(), "source")

    def model(self) -> Model:
        return as_model(self.source(), "source")

    @property
    def unit(self) -> Unit | None:
        """The `unit` that the spec's sources give, if they agree. It opens none of them."""
        units = {Plan(name, options).unit for name, options in self._catalog.options.items() if options.unit}
        return units.pop() if len(units) == 1 else None

    def is_a_score(self, column: str) -> bool:
        """Whether any source names this column among its `scores`. It opens none of them."""
        sources = self._catalog.options.values()
        return any(key(column) in map(key, source.scores or ()) for source in sources)

    def report_cutoffs(self) -> dict[Score, list[float]]:
        """For each score of the job's source, the cut-offs that any job of the report uses."""
        contexts = ((job, Context(self.settings, self._catalog, job.source)) for job in self._jobs)
        cutoffs: list[tuple[Score, float | None]] = []
        for job, context in contexts:
            # The job reports its own mistakes, when its turn comes.
            with suppress(SpecError, ExceptionGroup):
                if context._name == self._name:
                    cutoffs += job.decision_cutoffs(context)
        finite = {(score, at) for score, at in cutoffs if at is not None and math.isfinite(at)}
        return {score: sorted(at for other, at in finite if other == score) for score, _ in finite}

    def earlier(self) -> Mapping[str, Result]:
        """The results of the jobs above this one, by id."""
        return self._earlier

    @cached_property
    def estimator(self) -> Estimator:
        resampler = Resampler(self.resamples, self.seed)
        return Estimator(self.confidence, resampler, logit_auc=self.settings.auc_interval == "logit")

    def run(self, job: "Job") -> Result:
        """Computes the job, and adds the notes and methods of its sources and of the estimator."""
        result = job.compute(self)
        self._require_means(job, result)
        if isinstance(job, WithPooling) and job.pool and "pooled" not in result.values:
            raise SpecError(f"The kind {quote(job.kind)} cannot pool its groups. Remove this.", "pool")
        sources = result.sources or [self._provenance(job, source) for source in self._opened.values()]
        table = sources and self._opened.get(sources[0].source)
        follow_up, sentences = None, result.sentences
        if isinstance(table, Dataset) and table.plan.time and sources[0].scores:
            follow_up = incidence.of(table, table.scores(sources[0].scores), self.estimator)
            sentences.append(incidence.METHOD)
            result = replace(result, values={"horizon": table.plan.horizon_time, **result.values})
        notes = [*(note for source in sources for note in source.notes), *result.notes]
        methods = [line for source in sources for line in source.methods]
        hidden = {result.tidy.measures[name].noun for name in result.tidy.further}
        result = replace(
            result,
            notes=list(dict.fromkeys(notes)),
            methods=[*methods, *sentences, *self.estimator.methods(lambda noun: noun not in hidden)],
            further_methods=[*result.further_methods, *self.estimator.methods(hidden.__contains__)],
            sources=sources,
            follow_up=follow_up,
        )
        if not isinstance(table, Dataset):
            return result
        earlier = self._earlier.values()
        return equations.added_to(result, table, self.confidence, self.settings.min_rows, earlier)

    def _require_means(self, job: "Job", result: Result) -> None:
        """Refuses a result that treats the rows of all readers, runs or imputations as independent cases."""
        table = next(iter(self._opened.values()), None)
        if not (isinstance(table, Dataset) and table.plan.repeat) or job.describes_rows:
            return
        by, column = table.plan.repeated_by, table.plan.repeat
        if "repeat" not in result.tidy.estimates:
            remedy = (
                f"Give it a source without `{by}` that keeps one {by}, with `where: {{{column.name}: ...}}`."
            )
            raise SpecError(f"The kind {quote(job.kind)} cannot combine {by}s. {remedy}", "kind")
        if isinstance(job, WithGroups) and job.by and column.key in {one.key for one in by_columns(job.by)}:
            problem = (
                f"{quote(column.name)} is the source's `{by}`, and each {by} has its own results already"
            )
            raise SpecError(f"{problem}, under `repeats`. Remove it from `by`.", "by")

    def _provenance(self, job: "Job", source: Dataset | Model) -> Provenance:
        """For a result without `sources`: the job's scores and groups, or else just the source's columns."""
        if isinstance(source, Model):
            return source.provenance(two_sides=source.has_sides)
        with suppress(SpecError):
            scores = source.scores(job.scores if isinstance(job, ScoredJob) else None)
            by = job.by if isinstance(job, WithGroups) else None
            return provenance.of_scores(source, scores, by, folds=bool(self.estimator.used))
        return provenance.of_columns(source)


class Job(Options):
    """Its fields are its YAML options, and their docstrings the reference."""

    heading: ClassVar[str] = ""
    # The function that makes its figures, as "module:name". Altair then loads only if they are wanted.
    drawn_by: ClassVar[str | None] = None
    # The function that gives its curves at one step of a sweep, if it has any, also as "module:name".
    family_by: ClassVar[str | None] = None
    # The option, if any, that holds the spec's own Vega-Lite, and is blamed if a chart cannot be drawn.
    authored_in: ClassVar[str | None] = None
    # Whether it makes its curves and bins from `shown` cases. Any other kind is computed a second time, on a
    # table whose every curve is on the grid.
    keeps_to_grid: ClassVar[bool] = False
    # Whether it only describes rows, with no interval or test. It may then take all repeats together.
    describes_rows: ClassVar[bool] = False

    kind: str
    """What the job does."""
    id: str | None = None
    """Its name in results, expressions and file names. By default the kind, then `roc_2`, and so on."""
    title: Name | None = None
    """The section's heading."""
    text: Name | None = None
    """Markdown that opens the section, with TeX math and `{{ }}` values."""
    source: Name | None = None
    """The source to read; optional when there is one."""
    folded: bool = False
    """Hides the section until the reader opens it. In Word and Markdown, it goes to the supplement."""

    def group_columns(self) -> dict[tuple[str | int, ...], str]:
        """Text columns that the job reads, by the path of their options. Naming them saves a file pass."""
        return {}

    def number_columns(self) -> dict[tuple[str | int, ...], str]:
        """As `group_columns`, for numeric columns other than the scores."""
        return {}

    def grid_requests(self, context: Context) -> Iterable[GridRequest]:
        """The cut-offs that the job will state, or wants as bin edges. Called before any curve is made."""
        return ()

    def decision_cutoffs(self, context: Context) -> Iterable[tuple[Score, float | None]]:
        """The cut-offs at which it calls its scores positive. The report's ROC curves mark them."""
        return ()

    def compute(self, context: Context) -> Result:
        raise NotImplementedError

    def describe(self, result: Result) -> Result:
        """The result with its tables, findings and headlines, made from its frames."""
        return result

    def charts(self, result: Result, palette: Palette) -> Iterable[Figure]:
        return resolve_name(self.drawn_by)(result, palette) if self.drawn_by else ()


class ScoredJob(Job):
    scores: Names | None = None
    """Which of the source's scores to analyse; by default all."""


class WithGroups(Job):
    by: By | None = None
    """Groups to analyse separately: a column, `{column, edges}`, `{column, every}`, or a list to cross."""

    def group_columns(self) -> dict[tuple[str | int, ...], str]:
        return {column.at: column.name for column in by_columns(self.by)} if self.by else {}


class WithPooling(WithGroups):
    pool: Literal["random"] | None = None
    """`random` pools the groups of `by`, such as centres, and says what to expect in a new one."""

    @model_validator(mode="after")
    def _pools_groups(self) -> Self:
        if self.pool and not self.by:
            raise ValueError("`pool` needs groups to pool. Add `by`, with a column such as the centre.")
        return self


class GroupedJob(WithPooling, ScoredJob):
    """A job on some scores, and on some groups."""


class WithReference(Job):
    reference: Name | None = None
    """The score or model that every other is compared with, under `versus`."""

    def reference_among(self, names: Sequence[str], what: str = "scores") -> int | None:
        """The index of `reference` in the names of the job's scores or models."""
        if self.reference is None:
            return None
        if (index := index_of(self.reference, names)) is None:
            problem = f"{quote(self.reference)} is not among this job's {what}"
            raise SpecError(f"{problem}. {suggest(self.reference, names, what)}", "reference")
        return index
