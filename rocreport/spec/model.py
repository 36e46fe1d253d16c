"""A whole spec, validated."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import quote, suggest
from rocreport.base.options import Name, Options, is_number, one_or_more
from rocreport.base.version import VERSION
from rocreport.job import Job
from rocreport.jobs.shared.contract import Inference
from rocreport.sources.options.source import SourceOptions
from rocreport.spec import messages, registry
from rocreport.spec.given import Setting
from rocreport.spec.layout import Layout
from rocreport.spec.params import Filled, shown
from rocreport.spec.template import Template, unknown_parameter
from rocreport.spec.theme import Theme

FORMAT_VERSION = 1
_RESERVED = {
    "true", "false", "none", "True", "False", "None", "self", "and", "or", "not", "if", "else", "in", "is",
}  # fmt: skip

M = TypeVar("M", bound=BaseModel)


class CheckOptions(Options):
    name: Name | None = None
    """What the check asks, in words."""
    that: str
    """The expression that must be true."""


class Settings(Inference):
    version: int = FORMAT_VERSION
    """The version of the spec format."""
    title: Name | None = None
    """The report's title; by default the spec's file name."""
    subtitle: Name | None = None
    """A line under the title."""
    include: Annotated[list[str], one_or_more(str)] = Field(default_factory=list)
    """Other specs, which are merged underneath this one."""
    params: dict[str, Any] | None = None
    """Values by name, which `{{ }}` expressions read and `--set` replaces."""
    sources: Annotated[dict[str, Any], Field(max_length=limits.SOURCES)] = Field(default_factory=dict)
    """Tables and models, by name."""
    jobs: Annotated[list[Any], Field(min_length=1, max_length=limits.JOBS)]
    """The sections of the report, in order. A report needs at least one."""
    checks: Annotated[
        list[str | CheckOptions], Field(max_length=limits.POINTS), one_or_more(str | CheckOptions)
    ] = Field(default_factory=list)
    """Expressions over the results, or `{name, that}`. If one is false, the build ends with exit code 3."""
    digits: Annotated[int, Field(ge=1, le=8)] | None = None
    """Decimals of the estimates that a reader sees. By default 3, or what an interval's width calls for."""
    theme: Theme = Theme()
    """Colours, font, logo and extra CSS."""

    @field_validator("version")
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            problem = f"The spec has version {version}, but rocreport {VERSION} reads version"
            raise ValueError(f"{problem} {FORMAT_VERSION}. Upgrade rocreport, or correct the number.")
        return version


@dataclass
class Spec:
    """The valid parts of a spec, and the problems of the rest, so that one run can report every mistake."""

    template: Template
    document: Filled
    folder: Path
    settings: Settings = field(default_factory=Settings.model_construct)
    sources: dict[str, SourceOptions] = field(default_factory=dict)
    broken_sources: set[str] = field(default_factory=set)
    jobs: dict[str, Job] = field(default_factory=dict)
    layouts: dict[str, Layout] = field(default_factory=dict)
    places: dict[str, Keys] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    sweeps: dict[str, "Swept"] = field(default_factory=dict)

    @property
    def params(self) -> dict[str, Any]:
        return dict(self.document.params)

    def at_each_step(self, job: str) -> list["Spec"]:
        """The specs in which a job is run: one for each step of its sweep, or else this one."""
        return [step.spec for step in self.sweeps[job].steps] if job in self.sweeps else [self]

    def jobs_of(self, job: str) -> list[Job]:
        return [spec.jobs[job] for spec in self.at_each_step(job)]

    @property
    def variants(self) -> list["Spec"]:
        """This spec, and the spec at each value of each of its sweeps."""
        return [self, *(step.spec for swept in self.sweeps.values() for step in swept.steps)]

    @property
    def title(self) -> str:
        file = Path(self.document.name)
        return self.settings.title or (file.stem if file.suffix else "Report")

    def report(self, mistake: SpecError, *, line: int = 0) -> None:
        if (problem := self.document.explain(mistake, line=line)) not in self.problems:
            self.problems.append(problem)

    def check(self, model: type[M], data: Any, at: Keys, more_keys: Sequence[str] = ()) -> M | None:
        """Validates the data, or reports its mistakes. `more_keys` are further keys to suggest for a typo."""
        try:
            return model.model_validate(data)
        except ValidationError as error:
            for mistake in list(messages.mistakes(error, model, data, more_keys))[:20]:
                self.report(mistake.under(*at))
            return None


class Variant(NamedTuple):
    """The spec at one value of a sweep, with that one job. `key` names the value in the results."""

    key: str
    setting: Setting
    spec: Spec


class Swept(NamedTuple):
    """A job's sweep. Numbers ascend, and other values keep their order."""

    parameter: str
    steps: list[Variant]


def validate(template: Template, supplied: Iterable[str] = ()) -> Spec:
    """`supplied` names the sources whose tables come from Python."""
    spec = Spec(template, template.filled(), template.includes.folder)
    data = spec.document.value
    spec.settings = spec.check(Settings, data, ()) or spec.settings
    sources, jobs = data.get("sources", {}), data.get("jobs")
    is_readable = data.get("version", 1) == FORMAT_VERSION and isinstance(sources, dict)
    if not is_readable or len(sources) > limits.SOURCES:
        return spec
    for name, source in sources.items():
        if options := spec.check(SourceOptions, {} if source is None else source, ("sources", name)):
            spec.sources[name] = options
        else:
            spec.broken_sources.add(name)
    for name in supplied:
        if name not in sources and sources:
            problem = f"`data` has a frame {quote(name)}, but the spec has no source of that name"
            spec.report(SpecError(f"{problem}. Rename one.", "sources"))
        spec.sources.setdefault(name, SourceOptions())
    if isinstance(jobs, list) and len(jobs) <= limits.JOBS:
        _add_jobs(spec, jobs)
    return spec


def _add_jobs(spec: Spec, jobs: list[Any]) -> None:
    taken = {job["id"] for job in jobs if isinstance(job, dict) and isinstance(job.get("id"), str)}
    seen: Counter[str] = Counter()
    for index, data in enumerate(jobs):
        at = ("jobs", index)
        if not isinstance(data, dict) or not isinstance(kind := data.get("kind"), str):
            spec.report(SpecError(_without_kind(spec, data, taken), *at))
            continue
        name = data.get("id")
        while not isinstance(name, str) or (name in taken and name != data.get("id")):
            seen[kind] += 1
            name = re.sub(r"\W", "_", kind) + (f"_{seen[kind]}" if seen[kind] > 1 else "")
        try:
            _check_id(name, spec)
            spec.places[name] = at
            _add_job(spec, name, registry.load(kind), data)
            if name in spec.layouts and (sweep := spec.layouts[name].sweep):
                _add_sweep(spec, name, *next(iter(sweep.items())))
        except SpecError as mistake:
            spec.report(mistake.under(*at))


def _without_kind(spec: Spec, job: Any, ids: set[str]) -> str:
    if not (spec.template.includes.files and isinstance(job, dict) and isinstance(job.get("id"), str)):
        return "A job is a mapping with a `kind`, such as `- kind: roc`. Add one."
    others = sorted(ids - {job["id"]})
    remedy = f"{suggest(job['id'], others, 'ids')} " if others else ""
    problem = f"No included job has `id: {job['id']}`. {remedy}"
    return f"{problem}To change a job, give it that id in its own file. For a new one, add its `kind`."


def _add_job(spec: Spec, name: str, kind: type[Job], data: dict[str, Any]) -> None:
    at, shared = spec.places[name], list(Layout.model_fields)
    job = spec.check(kind, {key: value for key, value in data.items() if key not in shared}, at, shared)
    layout = spec.check(Layout, {key: value for key, value in data.items() if key in shared}, at)
    if job:
        spec.jobs[name], spec.layouts[name] = job, layout or Layout()


def _add_sweep(spec: Spec, name: str, parameter: str, values: list[Any]) -> None:
    """Validates the job at each value. If any is at fault, the job is not run at all."""
    job, at = spec.jobs.pop(name), (*spec.places[name], "sweep", parameter)
    if parameter not in spec.params:
        raise SpecError(unknown_parameter(parameter, list(spec.params)), *at[2:])
    if parameter in spec.template.in_includes:
        raise SpecError(
            f"{quote(parameter)} picks an included file, so it cannot be swept. Use --each.", *at[2:]
        )
    if len(values) + len(spec.variants) - 1 > limits.STEPS:
        raise SpecError(
            f"The sweeps have more than the limit of {limits.STEPS} values in all. Remove some.", *at[2:]
        )
    steps: dict[str, Variant] = {}
    for place, value in enumerate(values):
        setting = Setting(parameter, value, spec.document, (*at, place))
        document = spec.template.filled(setting)
        setting = replace(setting, value=document.params[parameter])
        if (key := _key_of(setting.value)) in steps or setting.value in values[:place]:
            raise SpecError(f"The value {quote(key)} is listed twice. Remove one.", *at[2:], place)
        if spec.broken_sources or not (variant := _variant(spec, name, document)):
            return
        steps[key] = Variant(key, setting, variant)
    ordered = list(steps.values())
    if all(is_number(step.setting.value) for step in ordered):
        ordered.sort(key=lambda step: step.setting.value)
    spec.jobs[name], spec.sweeps[name] = job, Swept(parameter, ordered)


def _key_of(value: Any) -> str:
    """A value's key in the results: as typed, but without the rounding noise of a computed float."""
    return str(float(f"{value:.12g}")) if type(value) is float else shown(value)


def _variant(spec: Spec, name: str, document: Filled) -> Spec | None:
    """The spec at one value of a job's sweep, or None if that is at fault. Unchanged sources are reused."""
    data, usual, at = document.value, spec.document.value, spec.places[name]
    variant = replace(spec, document=document, sources=dict(spec.sources), jobs={}, layouts={}, sweeps={})
    job, sources = data["jobs"][at[1]], data.get("sources", {})
    if job.get("kind") != usual["jobs"][at[1]]["kind"] or sources.keys() != usual.get("sources", {}).keys():
        raise SpecError("A sweep cannot change the kind, or the names of the sources. Use --each.", "sweep")
    settings = variant.check(Settings, data, ())
    changed = {source: given for source, given in sources.items() if given != usual["sources"][source]}
    checked = {
        source: variant.check(SourceOptions, given, ("sources", source)) for source, given in changed.items()
    }
    _add_job(variant, name, registry.load(job["kind"]), job)
    if not (settings and variant.jobs and all(checked.values())):
        return None
    variant.settings = settings
    variant.sources |= {source: options for source, options in checked.items() if options}
    if _privacy(variant) != _privacy(spec):
        raise SpecError(
            "A sweep cannot change `min_rows` or `public`, which hold for the whole report.", "sweep"
        )
    return variant


def _privacy(spec: Spec) -> object:
    return spec.settings.min_rows, [source.public for source in spec.sources.values()]


def _check_id(name: str, spec: Spec) -> None:
    if not name.isidentifier() or name in _RESERVED or len(name) > 100 or (name == "params" and spec.params):
        problem = f"The id {quote(name)} cannot be used in expressions and file names"
        remedy = "Use letters, digits and _, start with a letter, and avoid words such as `not`."
        raise SpecError(f"{problem}. {remedy}", "id")
    if name.casefold() in map(str.casefold, spec.places):
        raise SpecError(f"Two jobs have the id {quote(name)}. Give each its own.", "id")
