"""What both site generators share: each spec computed once for its values, and frames with one runtime."""

import hashlib
import html
import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocreport.base.errors import RocreportError
from rocreport.base.names import printable, quoted
from rocreport.base.output import write_files
from rocreport.document.model import Document
from rocreport.draft import Draft
from rocreport.embed.links import Host, Links, linked_files
from rocreport.spec import parsing
from rocreport.spec.given import Given
from rocreport.spec.stamps import Stamps, stamp, tables
from rocreport.writers.html import page, runtime
from rocreport.writers.pictures import glyphs

HOST_SCRIPT, RUNTIME = "host.js", "runtime.js"
FRAME_NAME = re.compile(r"[0-9a-f]{16}\.html")
# What `show` takes besides the names of charts and tables.
_WORDS = ("text", "findings")
# Makes a draft, and tells its argument of each included file.
_Loader = Callable[[Callable[[Path], object]], Draft]


def excerpt(draft: Draft, job: str | None, show: Sequence[str] | None) -> Document:
    """All the jobs, one of them, or only some parts of one. A job's notes always stay."""
    if show is None:
        return draft.document(job)
    if len(jobs := draft.jobs(job)) > 1:
        raise RocreportError(f"`show` picks from one job. Add `job` with {quoted(jobs, 'or')}.")
    whole = draft.document(jobs[0], [name for name in show if name not in _WORDS])
    (section,) = whole.sections
    result = section.result if "findings" in show else replace(section.result, findings=(), group_findings=())
    prose = section.prose if "text" in show else ()
    return replace(whole, sections=[replace(section, result=result, prose=prose)])


@dataclass
class Site:
    """One build of one site. `files` go into a single folder of it; `stamps` are by spec.

    `log` prints a line in the generator's terminal.
    """

    root: Path
    log: Callable[[str], object] = str
    files: dict[str, bytes] = field(default_factory=dict)
    stamps: dict[object, Stamps] = field(default_factory=dict)
    _drafts: dict[object, Draft | RocreportError] = field(default_factory=dict)
    _pages: dict[object, str] = field(default_factory=dict)

    def from_file(self, path: Path, given: Given) -> Draft:
        real = path.resolve()
        name = str(real.relative_to(self.root)) if real.is_relative_to(self.root) else os.path.relpath(real)
        return self._once(
            real, given, lambda notice: Draft.of_file(path, name=name, given=given, notice=notice)
        )

    def from_text(self, text: str, parsed: parsing.YamlDocument, folder: Path) -> Draft:
        return self._once((text, folder), Given(), lambda notice: Draft(parsed, folder, notice=notice))

    def _once(self, spec: object, given: Given, load: _Loader) -> Draft:
        if (name := (spec, repr(given))) not in self._drafts:
            try:
                self._drafts[name] = self._compute(spec, load)
            except RocreportError as error:
                self._drafts[name] = error
        if isinstance(draft := self._drafts[name], RocreportError):
            raise draft
        return draft

    def _compute(self, name: object, load: _Loader) -> Draft:
        """Files are stamped before they are read, and also if the spec fails."""
        stamps = self.stamps.setdefault(name, stamp([name] if isinstance(name, Path) else []))
        run = (draft := load(lambda path: stamps.update(stamp([path]) | stamps))).run
        stamps |= stamp(tables(run.spec)) | stamps
        try:
            draft.compute()
        finally:
            stamps |= stamp([*run.assets.used.values(), *linked_files(run)])
        for line in draft.outside_inputs():
            self.log(printable(line))
        failed = [f"{check.label} ({check.reason or check.seen})" for check in run.checks if not check.passed]
        if failed:
            lead = f"{run.spec.document.name}: A check failed:"
            raise RocreportError(*(f"{lead} {check.removesuffix(' ()')}" for check in failed))
        return draft

    def frame(
        self, draft: Draft, job: str | None, show: Sequence[str] | None, host: Host, title: str | None = None
    ) -> str:
        """Adds the frame's page to `files`, and returns the element that shows it."""
        if RUNTIME not in self.files:
            self.files[RUNTIME] = runtime.site_script().encode()
        request = id(draft), job, None if show is None else tuple(show)
        if request not in self._pages:
            with glyphs.checked(host.warn):
                self._pages[request] = page.frame(excerpt(draft, job, show), runtime_url=RUNTIME)
        content = Links(host, draft.run, self.log).moved(self._pages[request]).encode()
        name = f"{hashlib.sha256(content).hexdigest()[:16]}.html"
        self.files[name] = content
        title = title or (job and draft.sections[job].title) or draft.run.spec.title
        url = html.escape(f"{'../' * host.url.count('/')}{host.assets}/{name}")
        style = "display:block;width:100%;height:700px;border:0;margin:1em 0"
        return f'<iframe class="rocreport" src="{url}" title="{html.escape(title)}" style="{style}"></iframe>'

    def write(self, folder: Path, kept: Collection[str] = ()) -> None:
        """Frames of superseded data are removed, unless they are `kept` for pages that this build skipped."""
        self.files[HOST_SCRIPT] = runtime.asset(HOST_SCRIPT).encode()
        write_files({folder / name: content for name, content in self.files.items()})
        for path in folder.iterdir():
            if FRAME_NAME.fullmatch(path.name) and path.name not in self.files and path.name not in kept:
                path.unlink()
