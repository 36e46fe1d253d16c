"""Spec to results: the pipeline."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from rocreport.base import numbers, progress
from rocreport.base.errors import TOP, Keys, RocreportError, SpecError, flatten
from rocreport.base.names import quote
from rocreport.base.plain import plain
from rocreport.document.assets import Assets, Image
from rocreport.document.checks import Check
from rocreport.document.model import Source
from rocreport.job import Job
from rocreport.jobs.shared import equations
from rocreport.jobs.shared.tables import incidence
from rocreport.pipeline import source_facts
from rocreport.pipeline.baseline import RESULTS_VERSION, Baseline, jobs_of
from rocreport.pipeline.privacy import Privacy
from rocreport.pipeline.sweeps import horizons, joining, parameters
from rocreport.pipeline.words import in_words
from rocreport.results.result import Result
from rocreport.sources.catalog import Catalog
from rocreport.sources.cells.column import Column
from rocreport.sources.study.dataset import Dataset
from rocreport.spec import registry
from rocreport.spec.model import CheckOptions, Spec
from rocreport.spec.params import as_written

if TYPE_CHECKING:
    from markdown_it.token import Token


@dataclass
class Run:
    """A spec, and what has come of it so far. `baseline` has earlier values by job, as `values` does.

    `results` are what the outputs show, after the privacy pass, as are `shared_checks`. `values` and
    `checks` come from the `exact` ones.
    `score_titles` leads from each score's title to its name. `close_cutoffs` has the titles of the scores
    whose stated cut-offs set apart a few rows, and `has_close_subsets` says whether groups or sources do.
    """

    spec: Spec
    catalog: Catalog
    assets: Assets
    privacy: Privacy
    baseline: Mapping[str, Any] | None = None
    results: dict[str, Result] = field(default_factory=dict)
    exact: dict[str, Result] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, Source] = field(default_factory=dict)
    score_titles: dict[str, str] = field(default_factory=dict)
    close_cutoffs: list[str] = field(default_factory=list)
    has_close_subsets: bool = False
    prose: dict[str, list["Token"]] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    shared_checks: list[Check] = field(default_factory=list)
    logo: Image | None = None
    css: str = ""

    def advice(self) -> list[str]:
        """Each note with what only its author is told."""
        notes = ((name, note) for name, result in self.exact.items() for note in result.notes)
        return [f"Note ({name}, {own.code}): {own.message} {own.advice}".rstrip() for name, own in notes]

    def stored(self) -> dict[str, Any]:
        """The results as strict JSON holds them."""
        checks = [
            {name: own for name, own in asdict(check).items() if own is not None} for check in self.checks
        ]
        params = {"params": as_written(self.spec.params)} if self.spec.params else {}
        return {
            "version": RESULTS_VERSION,
            **plain(params | {"jobs": self.values, "checks": checks}, (None, None)),
        }


def prepare(spec: Spec, frames: Mapping[str, Any], baseline: Baseline | None = None) -> Run:
    # Keeping what a file holds costs memory, and pays only if a sweep reads it again.
    is_reread = any(
        own.sources != spec.sources or own.settings.seed != spec.settings.seed for own in spec.variants
    )
    catalog = Catalog(
        spec.sources, spec.folder, spec.settings.seed, frames, {}, memory={} if is_reread else None
    )
    privacy = Privacy.of(spec, catalog)
    _expect_columns(privacy)
    earlier = None if baseline is None else jobs_of(baseline)
    return Run(spec, catalog, Assets(spec.folder), privacy, earlier)


def execute(run: Run, finished: Callable[[str], object] = str) -> None:
    """Carries on past a mistake where it can, and then raises them all. `finished` gets each job's id."""
    spec = run.spec
    with numbers.using_digits(spec.settings.digits):
        for name, job in spec.jobs.items():
            if not _rests_on_broken_source(job, spec):
                if name not in run.results:
                    step = progress.within(f"Computing {name}")
                    with step, collecting(spec, spec.places[name]), blaming_plugin(job):
                        _compute(run, name, job)
                if name in run.results:
                    finished(name)
        if not spec.broken_sources and not (spec.sweeps and spec.problems):
            _open_sources(run)
            run.close_cutoffs = run.privacy.close_cutoffs()
        if not spec.problems:
            run.has_close_subsets = run.privacy.has_close_subsets()
        _write_prose(run)
        _run_checks(run)
    _load_theme(run)
    if spec.problems:
        raise RocreportError(*spec.problems)


def _compute(run: Run, name: str, job: Job) -> None:
    def within(spec: Spec) -> tuple[Result, Result]:
        privacy, own = run.privacy.within(spec), spec.jobs[name]

        def at(catalog: Catalog) -> tuple[Result, Result]:
            exact, shared = replace(privacy, catalog=catalog).results(own, run.results)
            return exact, in_words(own, shared, catalog)

        return horizons.results(own, privacy.catalog, at)

    swept = run.spec.sweeps.get(name)
    if not (results := parameters.results(name, swept, within) if swept else within(run.spec)):
        return
    exact, shared = results
    run.values[name] = {"kind": job.kind} | plain(exact.stored())
    run.exact[name], run.results[name] = exact, describe(shared, *run.spec.jobs_of(name))
    for source in run.catalog.opened.values():
        if isinstance(source, Dataset):
            run.score_titles |= {score.title: score.name for score in source.declared}


def describe(result: Result, *jobs: Job) -> Result:
    """With its tables and sentences, which need no source. A sweep of a parameter has a job for each step.

    Under follow-up, the incidence is the last table, and each headline names the horizon.
    """
    if not result.sweep:
        result = _worded(jobs[0], result)
    elif result.sweep.of_parameter:
        result = joining.described(result, lambda at, own: describe(own, jobs[at]))
    else:
        result = joining.described(result, lambda _, own: _worded(jobs[0], own))
    return (
        replace(result, tables=[*result.tables, incidence(result.follow_up)]) if result.follow_up else result
    )


def _worded(job: Job, result: Result) -> Result:
    result = equations.described(job.describe(result))
    at_horizon = f" at {result.follow_up.horizon}" if result.follow_up else ""
    headlines = [replace(line, measure=line.measure + at_horizon) for line in result.headlines]
    return replace(result, headlines=headlines)


def _open_sources(run: Run) -> None:
    """Gathers what the summary says of them. A mistake in a source that no job reads is still a mistake."""
    for name in run.spec.sources:
        with collecting(run.spec, ()):
            run.sources[name] = source_facts.of(name, run.privacy, run.results)


@contextmanager
def collecting(spec: Spec, at: Keys) -> Iterator[None]:
    """Adds the block's mistakes, which lie under `at`, to the spec's problems."""
    try:
        yield
    except* SpecError as group:
        for mistake in flatten(group):
            spec.report(mistake.under(*at))


@contextmanager
def blaming_plugin(job: Job) -> Iterator[None]:
    """A fault inside another package's kind becomes a message that names the package."""
    try:
        yield
    except Exception as error:
        if flatten(error) or type(job).__module__.startswith("rocreport."):
            raise
        problem = f"The plugin {registry.provider(job.kind)} failed in {quote(job.kind)}: {error!r}"
        raise SpecError(f"{problem}. Upgrade it, or tell its authors.", "kind") from error


def _source_of(job: Job, spec: Spec) -> str | None:
    return next(iter(spec.sources)) if job.source is None and len(spec.sources) == 1 else job.source


def _rests_on_broken_source(job: Job, spec: Spec) -> bool:
    """Such a job could only add messages that follow from the first."""
    if not spec.broken_sources:
        return False
    options = spec.sources.get(job.source or "")
    names_one = any(value in spec.broken_sources for _, value in job if isinstance(value, str))
    return options is None or names_one or options.type in ("fit", "sample")


def _expect_columns(privacy: Privacy) -> None:
    """Tells the catalog of all the columns that will be read, so that each table takes one pass."""
    spec, expected = privacy.spec, privacy.catalog.expected
    for name, usual in spec.jobs.items():
        swept, place = spec.sweeps.get(name), spec.places[name]
        with collecting(spec, place), blaming_plugin(usual):
            known = set(_columns(usual))
            for step, own in enumerate(spec.at_each_step(name)):
                source = privacy.within(own).catalog.key(_source_of(own.jobs[name], spec) or "")
                for column in _columns(own.jobs[name]):
                    # Any job may be the one that finds it missing, so it points to the value that named it.
                    at = (
                        swept.steps[step].setting.path if swept and column not in known else place + column.at
                    )
                    expected.setdefault(source, []).append(replace(column, at=(TOP, *at)))
    for name, options in spec.sources.items():
        if options.fit and options.fit.score:
            wanted = Column(options.fit.score, (TOP, "sources", name, "fit", "score"), numeric=True)
            expected.setdefault(options.fit.of, []).append(wanted)


def _columns(job: Job) -> list[Column]:
    kinds = (False, job.group_columns()), (True, job.number_columns())
    return [Column(name, at, numeric) for numeric, columns in kinds for at, name in columns.items()]


def _scope(run: Run, spec: Spec) -> dict[str, Any]:
    """A job that failed is undefined, so that what refers to it adds no message of its own."""
    from rocreport.document.expressions import Absent, Earlier

    jobs = {name: run.values.get(name, Absent(name)) for name in run.spec.places}
    jobs |= {"params": spec.params} if spec.params else {}
    if run.baseline is None:
        return {"baseline": Absent("baseline", "no baseline was given")} | jobs
    return {"baseline": Earlier.of(run.baseline)} | jobs


def _write_prose(run: Run) -> None:
    if not (texts := {name: job.text for name, job in run.spec.jobs.items() if job.text}):
        return
    from rocreport.document.prose import Prose  # Slow to import, and only prose needs it.

    for name, text in texts.items():
        at, versions = (*run.spec.places[name], "text"), {}
        assets = replace(run.assets, located=run.spec.document.origin(at)[0].from_top)
        # In a sweep, prose that changes with the parameter is there for each value.
        for spec in run.spec.at_each_step(name):
            prose = Prose(_scope(run, spec), assets)
            tokens = prose.parse(text)
            versions[repr(tokens)] = tokens
            for mistake, line in prose.mistakes:
                run.spec.report(mistake.under(*at), line=line)
        run.prose[name] = [token for tokens in versions.values() for token in tokens]


def _run_checks(run: Run) -> None:
    if not run.spec.settings.checks:
        return
    from rocreport.pipeline.checking import checked

    def is_private(job: str) -> bool:
        """Of a baseline, nothing says whether its sources were public."""
        if (result := run.results.get(job)) is None:
            return job != "params"
        return any(run.privacy.is_private(own.source) for own in result.sources)

    scope = _scope(run, run.spec)
    for index, given in enumerate(run.spec.settings.checks):
        with collecting(run.spec, ("checks", index, *([] if isinstance(given, str) else ["that"]))):
            options = CheckOptions(that=given) if isinstance(given, str) else given
            exact, shared = checked(options, scope, run.results, is_private)
            run.checks.append(exact)
            run.shared_checks.append(shared)


def _load_theme(run: Run) -> None:
    theme = run.spec.settings.theme
    with collecting(run.spec, ("theme", "logo")):
        run.logo = run.assets.image(theme.logo) if theme.logo else None
    with collecting(run.spec, ("theme", "css")):
        css = theme.css or ""
        run.css = run.assets.read(css).decode("utf-8-sig", "replace") if css.endswith(".css") else css
