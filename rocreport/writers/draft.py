"""A spec on its way to a page."""

import hashlib
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rocreport.base.errors import RocreportError
from rocreport.base.names import from_system, quote, suggest
from rocreport.charts.palette import Palette
from rocreport.pipeline.run import Progress, Run, execute, prepare
from rocreport.spec import document
from rocreport.spec.model import validate
from rocreport.writers import page, summary
from rocreport.writers.pictures import Panel
from rocreport.writers.sections import Sections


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
