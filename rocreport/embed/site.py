"""What the two site generators share: each spec computed once, and frames that link one runtime."""

import hashlib
import html
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from rocreport.base.errors import RocreportError
from rocreport.spec import document
from rocreport.writers import page, runtime
from rocreport.writers.draft import Draft

HOST_SCRIPT, RUNTIME = "host.js", "runtime.js"


@dataclass
class Site:
    """One build of one site. `files` go into a single folder of it."""

    root: Path
    files: dict[str, bytes] = field(
        default_factory=lambda: {HOST_SCRIPT: runtime.asset(HOST_SCRIPT).encode()}
    )
    _drafts: dict[object, Draft] = field(default_factory=dict)
    _problems: dict[object, list[str]] = field(default_factory=dict)
    _frames: dict[tuple[int, str | None], str] = field(default_factory=dict)

    def from_file(self, path: Path) -> Draft:
        real = path.resolve()
        name = str(real.relative_to(self.root)) if real.is_relative_to(self.root) else os.path.relpath(real)
        return self._once(real, lambda: Draft.of_file(path, name=name))

    def from_text(self, text: str, parsed: document.Document, folder: Path) -> Draft:
        return self._once((text, folder), lambda: Draft(parsed, folder))

    def _once(self, name: object, load: Callable[[], Draft]) -> Draft:
        if name not in self._problems:
            try:
                draft = self._drafts[name] = load()  # Kept even if it fails, so that its inputs are watched.
                failed = [check.expression for check in draft.compute().run.checks if not check.passed]
                self._problems[name] = [
                    f"{draft.run.spec.document.name}: A check failed: {each}" for each in failed
                ]
            except RocreportError as error:
                self._problems[name] = error.problems
        if self._problems[name]:
            raise RocreportError(*self._problems[name])
        return self._drafts[name]

    @property
    def inputs(self) -> list[Path]:
        return [path for draft in self._drafts.values() for path in draft.inputs] + [
            name for name in self._problems if isinstance(name, Path)
        ]

    def frame(self, draft: Draft, job: str | None, folder_url: str) -> str:
        """Adds the frame's page to `files`, and returns the element that shows it."""
        if RUNTIME not in self.files:
            self.files[RUNTIME] = runtime.site_script().encode()
        if (id(draft), job) not in self._frames:
            content = page.render(
                "frame.html", draft.sections, draft.panels(job), runtime_url=RUNTIME
            ).encode()
            name = self._frames[id(draft), job] = f"{hashlib.sha256(content).hexdigest()[:16]}.html"
            self.files[name] = content
        title = (job and draft.sections[job].title) or draft.run.spec.title
        source = f"{folder_url}/{self._frames[id(draft), job]}"
        style = "display:block;width:100%;height:700px;border:0;margin:1em 0"
        return (
            f'<iframe class="rocreport" src="{html.escape(source)}" title="{html.escape(title)}" '
            f'style="{style}"></iframe>'
        )
