"""A spec on its way to a report."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocreport.base.errors import RocreportError, SpecError, flatten
from rocreport.base.names import from_system, quote, suggest
from rocreport.charts.palette import Palette
from rocreport.document.model import Document
from rocreport.pipeline.baseline import Baseline
from rocreport.pipeline.compose import compose
from rocreport.pipeline.run import Run, execute, prepare
from rocreport.sources.catalog import BUNDLED
from rocreport.spec import parsing as yaml
from rocreport.spec.given import Given
from rocreport.spec.model import Spec, validate
from rocreport.spec.template import Template

# What draws is imported when it is needed, since Altair, Jinja2 and Pillow take 0.4 s.
if TYPE_CHECKING:
    from rocreport.pipeline.sections import Sections
    from rocreport.writers.html.panels import Panel

_ADDRESS = re.compile(r'<[^<>]*? ((xlink:)?href=|(fill|stroke|style|cursor)="[^"]*url\((?!#))', re.I)


class Draft:
    """A spec on its way to a report. The command line and the site plugins work through this."""

    def __init__(
        self,
        parsed: yaml.YamlDocument,
        folder: Path,
        data: Mapping[str, Any] | None = None,
        baseline: Baseline | None = None,
        given: Given = Given(),  # noqa: B008
        notice: Callable[[Path], object] = str,
    ) -> None:
        """`notice` hears of each included file before it is read."""
        template = Template(parsed, folder, given, notice)
        self.run: Run = prepare(validate(template, data or ()), data or {}, baseline)
        self._included = template.includes.files
        self.path: Path | None = None
        self.baseline_path = baseline if isinstance(baseline, Path) else None
        self._hashes = {
            name: hashlib.sha256(raw).hexdigest() for name, raw in template.includes.contents.items()
        }
        self._early: dict[str, dict[str, Panel]] = {}

    @classmethod
    def of_file(
        cls,
        path: Path,
        data: Mapping[str, Any] | None = None,
        name: str | None = None,
        baseline: Baseline | None = None,
        given: Given = Given(),  # noqa: B008
        notice: Callable[[Path], object] = str,
    ) -> "Draft":
        parsed, raw = yaml.read(path, name)
        draft = cls(parsed, path.absolute().parent, data, baseline, given, notice)
        draft.path = path.absolute()
        draft._hashes = {from_system(path.name): hashlib.sha256(raw).hexdigest()} | draft._hashes
        return draft

    @cached_property
    def sections(self) -> "Sections":
        from rocreport.pipeline.sections import Sections
        from rocreport.writers.pictures import raster

        return Sections(self.run, Palette(self.run.spec.settings.theme.colors), raster.picture)

    def resume(self, earlier: "Draft") -> None:
        """Takes over the results and pictures of a draft of the same data, if only words have changed."""
        if earlier.run.spec.problems or _analysis(earlier.run.spec) != _analysis(self.run.spec):
            return
        for name in ("catalog", "privacy", "results", "exact", "values", "score_titles"):
            setattr(self.run, name, getattr(earlier.run, name))
        self.sections = replace(earlier.sections, run=self.run)
        self._early = earlier._early
        self._hashes |= {
            name: earlier._hashes[name] for name in earlier._hashes.keys() & self.run.catalog.files
        }

    def compute(self) -> "Draft":
        execute(self.run, self._try_charts)
        return self

    def compute_for_page(self, *, draw: bool = False) -> "Draft":
        """Hashes the inputs meanwhile. With `draw`, each job is drawn while the next is computed."""
        hashing: dict[str, Future[str]] = {}

        def hash_new_files() -> None:
            for name, path in (self.run.catalog.files | self.run.assets.used).items():
                if name not in hashing and name not in self._hashes:
                    hashing[name] = background.submit(_sha256, path)

        def finished(name: str) -> None:
            self._try_charts(name)
            if not self.run.spec.problems:
                hash_new_files()
                if draw and name not in self._early:
                    from rocreport.writers.html.panels import start_drawing

                    self._early[name] = start_drawing(self.sections[name])

        with ThreadPoolExecutor(1) as background:
            if draw:  # It loads while Polars and NumPy work on the table.
                background.submit(import_module, "altair")
            execute(self.run, finished)
            hash_new_files()
            for name, digest in hashing.items():
                self._hashes[Path(name).name if name in self.run.assets.used else name] = digest.result()
        return self

    def _try_charts(self, name: str) -> None:
        """Some mistakes in the spec's own Vega-Lite, such as those in expressions, show only in drawing."""
        layout, job = self.run.spec.layouts[name], self.run.spec.jobs[name]
        if layout.show is None and not layout.figures and not job.authored_in:
            return
        from rocreport.writers.pictures import render

        for chart, at in self.sections.authored(name):
            try:
                drawn = render.convert(chart, "svg").result()
            except RocreportError as error:
                reason = str(error).partition("    at ")[0].rpartition("Error:")[2]
                problem = f"Vega-Lite cannot draw this: {' '.join(reason.split()).removesuffix('.')}"
                self.run.spec.report(SpecError(f"{problem}. Correct it.", *at))
            else:
                # An expression or a cell can make an address that the spec does not spell out.
                if _ADDRESS.search(drawn):
                    problem = "A report loads nothing from a URL, but this chart draws one"
                    remedy = "Remove the link, or give the colour a scale."
                    self.run.spec.report(SpecError(f"{problem}. {remedy}", *at))

    @property
    def inputs(self) -> list[Path]:
        own = filter(None, [self.path, self.baseline_path, *self._included.values()])
        return [*own, *self.run.catalog.files.values(), *self.run.assets.used.values()]

    def outside_inputs(self) -> list[str]:
        """A sentence for each file that a spec read from outside its own folder, be it through a link."""
        named = [path for name, path in self.run.catalog.files.items() if not name.startswith(BUNDLED)]
        read = (*self._included.values(), *named, *self.run.assets.used.values())
        # The user needs no telling of a table that they named themselves.
        known = [
            self.run.spec.folder,
            *(Path(own.value).expanduser() for own in self.run.spec.template.given.files),
        ]
        paths = dict.fromkeys(path.resolve() for path in read)
        outside = [
            from_system(str(path))
            for path in paths
            if not any(path.is_relative_to(own.resolve()) for own in known)
        ]
        return [f"Read {path}, which is outside the spec's folder." for path in outside]

    def jobs(self, only: str | None = None) -> list[str]:
        names = list(self.run.spec.jobs)
        if only is not None and only not in names:
            raise RocreportError(
                f"{self.run.spec.document.name} has no job {quote(only)}. {suggest(only, names, 'jobs')}"
            )
        return names if only is None else [only]

    def document(self, job: str | None = None, show: Sequence[str] | None = None) -> Document:
        """The whole report, or that of one job. `show` picks a job's charts and tables, as in a spec."""
        sections = [self.sections[name] for name in self.jobs(job)]
        if show is not None:
            if len(sections) > 1:
                raise RocreportError("`show` names the charts and tables of one job. Add `job` with its id.")
            try:
                sections = [sections[0].showing(show)]
            except ExceptionGroup as group:
                where = f"{self.run.spec.document.name}, job {quote(sections[0].id)}"
                raise RocreportError(*(f"{where}: {slip.message}" for slip in flatten(group))) from None
            sections[0].make_shown_charts()
        return compose(self.run, sections, self.sections.palette.dark(), self._hashes)

    def page(self, *, static: bool = False, templates: Path | None = None) -> bytes:
        from rocreport.writers.html import page

        return page.report(self.document(), self._early, static=static, templates=templates).encode()

    def results_file(self) -> bytes:
        text = json.dumps(self.run.stored(), indent=2, ensure_ascii=False, allow_nan=False)
        return f"{text}\n".encode(errors="replace")


def _analysis(spec: Spec) -> object:
    """All of a spec that bears on its results and charts."""
    jobs = [(name, job.model_dump(exclude={"text"})) for name, job in spec.jobs.items()]
    return (
        spec.sources,
        jobs,
        spec.layouts,
        spec.settings.model_dump(exclude={"jobs", "title", "subtitle", "checks", "params", "sources"}),
        list(map(_analysis, spec.variants[1:])),
    )


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise RocreportError(f"Cannot read {path} any more: {error.strerror}. Build again.") from None
