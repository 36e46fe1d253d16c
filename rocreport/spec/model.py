"""A whole spec, validated."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import quote
from rocreport.base.options import Name, Options, one_or_more
from rocreport.base.version import VERSION
from rocreport.job import Job
from rocreport.jobs.shared.contract import Inference
from rocreport.sources.options.source import SourceOptions
from rocreport.spec import messages, registry
from rocreport.spec.layout import Layout
from rocreport.spec.parsing import YamlDocument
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
    sources: Annotated[dict[str, Any], Field(max_length=limits.SOURCES)] = Field(default_factory=dict)
    """Tables and models, by name."""
    jobs: Annotated[list[Any], Field(min_length=1, max_length=limits.JOBS)]
    """The sections of the report, in order."""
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

    document: YamlDocument
    folder: Path
    settings: Settings = field(default_factory=Settings.model_construct)
    sources: dict[str, SourceOptions] = field(default_factory=dict)
    broken_sources: set[str] = field(default_factory=set)
    jobs: dict[str, Job] = field(default_factory=dict)
    layouts: dict[str, Layout] = field(default_factory=dict)
    places: dict[str, Keys] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.settings.title or (
            Path(self.document.name).stem if Path(self.document.name).suffix else "Report"
        )

    def report(self, mistake: SpecError, **where: Any) -> None:
        if (problem := self.document.explain(mistake, **where)) not in self.problems:
            self.problems.append(problem)

    def check(self, model: type[M], data: Any, at: Keys, more_keys: Sequence[str] = ()) -> M | None:
        """`more_keys` may stand beside the model's own, so a mistyped key may have meant one of them."""
        try:
            return model.model_validate(data)
        except ValidationError as error:
            for mistake, on_key in list(messages.mistakes(error, model, data, more_keys))[:20]:
                self.report(mistake.under(*at), on_key=on_key)
            return None


def validate(document: YamlDocument, folder: Path, supplied: Iterable[str] = ()) -> Spec:
    """`supplied` names the sources whose tables come from Python."""
    spec, data = Spec(document, folder), document.value
    if not isinstance(data, dict):
        problem = "is empty" if data is None else "is not a mapping of keys to values"
        remedy = "It needs `sources:` and `jobs:`; `rocreport init` writes one."
        spec.report(SpecError(f"The spec {problem}. {remedy}"))
        return spec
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
            spec.report(SpecError("A job is a mapping with a `kind`, such as `- kind: roc`. Add one.", *at))
            continue
        name = data.get("id")
        while not isinstance(name, str) or (name in taken and name != data.get("id")):
            seen[kind] += 1
            name = re.sub(r"\W", "_", kind) + (f"_{seen[kind]}" if seen[kind] > 1 else "")
        try:
            _check_id(name, spec)
            spec.places[name] = at
            _add_job(spec, name, registry.load(kind), data)
        except SpecError as mistake:
            spec.report(mistake.under(*at))


def _add_job(spec: Spec, name: str, kind: type[Job], data: dict[str, Any]) -> None:
    at, shared = spec.places[name], list(Layout.model_fields)
    job = spec.check(kind, {key: value for key, value in data.items() if key not in shared}, at, shared)
    layout = spec.check(Layout, {key: value for key, value in data.items() if key in shared}, at)
    if job:
        spec.jobs[name], spec.layouts[name] = job, layout or Layout()


def _check_id(name: str, spec: Spec) -> None:
    if not name.isidentifier() or name in _RESERVED or len(name) > 100:
        problem = f"The id {quote(name)} cannot be used in expressions and file names"
        remedy = "Use letters, digits and _, start with a letter, and avoid words such as `not`."
        raise SpecError(f"{problem}. {remedy}", "id")
    if name.casefold() in map(str.casefold, spec.places):
        raise SpecError(f"Two jobs have the id {quote(name)}. Give each its own.", "id")
