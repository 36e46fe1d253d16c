"""The Python interface: `build` and the report that it returns."""

import hashlib
import html
import json
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

from rocreport.charts.palette import Palette
from rocreport.errors import RocreportError
from rocreport.output import check_page_name, check_targets, write_files
from rocreport.render import page, runtime, summary
from rocreport.render.pictures import Panel
from rocreport.render.sections import Sections
from rocreport.run import Progress, Run, execute, prepare
from rocreport.spec import document
from rocreport.spec.model import validate
from rocreport.words import from_system, quote, suggest


class Draft:
    """A spec on its way to a page. The command line and the site plugins work through this."""

    def __init__(
        self, parsed: document.Document, folder: Path, data: Mapping[str, Any] | None = None
    ) -> None:
        self.run: Run = prepare(validate(parsed, folder, data or ()), data or {})
        self.sections = Sections(self.run, Palette(self.run.spec.settings.theme.colors))
        self.path: Path | None = None
        self._hashes: dict[str, str] = {}
        self._early: dict[str, dict[str, Panel]] = {}

    @classmethod
    def of_file(cls, path: Path, data: Mapping[str, Any] | None = None, name: str | None = None) -> "Draft":
        parsed, raw = document.read(path, name)
        draft = cls(parsed, path.absolute().parent, data)
        draft.path = path.absolute()
        draft._hashes[from_system(path.name)] = hashlib.sha256(raw).hexdigest()
        return draft

    def compute(self, progress: Progress = str) -> "Draft":
        execute(self.run, progress)
        return self

    def compute_for_page(self, progress: Progress = str, *, draw: bool = False) -> "Draft":
        """Hashes the inputs meanwhile. With `draw`, each job is drawn while the next is computed."""
        with ThreadPoolExecutor(1) as hasher:
            hashing: dict[str, Any] = {}

            def finished(name: str | None) -> None:
                files = self.run.catalog.files | self.run.assets.used
                hashing.update(
                    {
                        each: hasher.submit(summary.sha256, path)
                        for each, path in files.items()
                        if each not in hashing
                    }
                )
                if draw and name:
                    self._early[name] = self.sections[name].panels()

            execute(self.run, progress, finished)
            finished(None)
            self._hashes |= {
                Path(name).name if name in self.run.assets.used else name: each.result()
                for name, each in hashing.items()
            }
        return self

    @property
    def inputs(self) -> list[Path]:
        return [*filter(None, [self.path]), *self.run.catalog.files.values(), *self.run.assets.used.values()]

    def jobs(self, only: str | None = None) -> list[str]:
        names = list(self.run.spec.jobs)
        if only is not None and only not in names:
            raise RocreportError(
                f"{self.run.spec.document.name} has no job {quote(only)}. {suggest(only, names, 'jobs')}"
            )
        return names if only is None else [only]

    def panels(self, only: str | None = None) -> dict[str, dict[str, Panel]]:
        return {name: self._early.get(name) or self.sections[name].panels() for name in self.jobs(only)}

    def page(self, *, static: bool = False, templates: Path | None = None) -> bytes:
        return page.report(
            self.sections, self.panels(), self._hashes, static=static, templates=templates
        ).encode()

    def results_file(self) -> bytes:
        return (json.dumps(self.run.stored(), indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode(
            errors="replace"
        )


class Report:
    """A computed spec."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    @cached_property
    def results(self) -> dict[str, Any]:
        """The results, as the JSON file holds them."""
        return self._draft.run.stored()

    @cached_property
    def charts(self) -> dict[str, dict[str, Any]]:
        """Altair charts by job id and name. One that is put back, restyled, is the one that `save` draws."""
        return {name: section.charts for name, section in self._draft.sections.all().items()}

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        static: bool = False,
        templates: str | os.PathLike[str] | None = None,
    ) -> Path:
        """Write the page. `static` and `templates` are as on the command line."""
        check_targets([Path(path)], self._draft.inputs)
        check_page_name(Path(path))
        write_files(
            {
                Path(path): self._draft.page(
                    static=static, templates=None if templates is None else Path(templates)
                )
            }
        )
        return Path(path)

    def _repr_html_(self) -> str:
        # A frame keeps the notebook's styles and scripts apart from the report's.
        content = html.escape(self._draft.page().decode())
        title = html.escape(self._draft.run.spec.title)
        frame = (
            f'<iframe class="rocreport" title="{title}" style="width:100%;height:800px;border:0" '
            f'srcdoc="{content}"></iframe>'
        )
        return f"<div>{frame}<script>{runtime.asset('host.js')}</script></div>"

    def __repr__(self) -> str:
        return f"<Report {self._draft.run.spec.title!r}: {', '.join(self._draft.jobs())}>"


def build(spec: str | os.PathLike[str] | Mapping[str, Any], data: Mapping[str, Any] | None = None) -> Report:
    """Compute a spec, given as a path or a dict. Paths in a dict are relative to the current folder.

    `data` supplies or replaces sources' tables, by name. A mistake raises RocreportError; a failed
    check does not.
    """
    if data is not None and not isinstance(data, Mapping):
        raise RocreportError(
            '`data` must map the names of sources to frames, as in data={"patients": frame}.'
        )
    if isinstance(spec, Mapping):
        return Report(Draft(document.from_mapping(spec), Path.cwd(), data).compute_for_page())
    return Report(Draft.of_file(Path(spec), data).compute_for_page())
