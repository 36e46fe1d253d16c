"""The MkDocs plugin: a fenced block of language `rocreport` becomes a live figure."""

import html
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, event_priority, get_plugin_logger
from mkdocs.structure.files import Files
from mkdocs.structure.nav import Navigation

from rocreport.base.errors import RocreportError
from rocreport.base.names import printable, quoted
from rocreport.embed.fences import Fences
from rocreport.embed.links import Host
from rocreport.embed.site import HOST_SCRIPT, Site
from rocreport.spec import parsing
from rocreport.spec.given import Given
from rocreport.spec.stamps import Stamps, stamp

_FOLDER = "assets/rocreport"
_POLL_SECONDS = 0.5
_log = get_plugin_logger("rocreport")


class Plugin(BasePlugin):  # type: ignore[type-arg, no-untyped-call]
    def __init__(self) -> None:
        self._site = Site(Path())
        self._dirty = False
        self._stamps: Stamps = {}
        self._stop = threading.Event()
        self._watcher: threading.Thread | None = None

    def on_startup(self, *, command: str, dirty: bool) -> None:
        """Having this hook also keeps the plugin alive across the builds of `mkdocs serve`."""
        self._dirty = dirty

    def on_config(self, config: MkDocsConfig) -> None:
        self._site = Site(Path(config.docs_dir).resolve(), _log.info)
        extensions: list[Any] = config.markdown_extensions
        if not any(isinstance(other, Fences) for other in extensions):
            # A function, since other plugins copy the extensions, and a bound method would be copied with us.
            extensions.append(Fences(lambda *block: self._draw(*block)))
        # On every page, because instant navigation loads no further scripts.
        if f"{_FOLDER}/{HOST_SCRIPT}" not in config.extra_javascript:
            config.extra_javascript.append(f"{_FOLDER}/{HOST_SCRIPT}")

    @event_priority(-100)
    def on_nav(self, nav: Navigation, /, *, config: MkDocsConfig, files: Files) -> None:
        """`--dirty` skips a page that is newer than its source even if its data changed, so backdate ours."""
        for file in files.documentation_pages() if self._dirty else ():
            built = Path(file.abs_dest_path)
            if built.is_file() and re.search(rb"<iframe class=.?rocreport", built.read_bytes()):
                os.utime(built, (0, 0))

    def _draw(self, body: str, title: str | None, source: str, md: Any) -> str:
        if "relpath" not in md.treeprocessors:
            raise PluginError("Another plugin converts a rocreport block outside any page. Move it into one.")
        # This knows the page even in a blog's excerpt, where its source and its address belong to two pages.
        links: Any = md.treeprocessors["relpath"]
        file = links.file
        before, is_on_page, _ = file.content_string.partition(source)
        line = before.count("\n") + 1 if is_on_page else 0
        name = file.src_uri if is_on_page else f"A block included in {file.src_uri}"
        url = "" if file.url == "./" else file.url
        root = self._site.root
        folder = (root / file.src_uri).parent
        host = Host(url, _FOLDER, folder, links.path_to_url, lambda path: root in path.parents, _log.warning)
        try:
            frame = self._frame(parsing.parse(body, name, line), host, title)
        except RocreportError as error:
            place = f"{file.src_uri}:{line}" if is_on_page else file.src_uri
            raise PluginError(printable(f"{place}: This rocreport block failed.\n{error}")) from None
        return f"<p><strong>{html.escape(title)}</strong></p>\n{frame}" if title else frame

    def _frame(self, parsed: parsing.YamlDocument, host: Host, title: str | None) -> str:
        options = parsed.value if isinstance(parsed.value, dict) else {}
        job, show = options.pop("job", None), options.pop("show", None)
        if "spec" not in options:
            draft = self._site.from_text(repr(parsed.value), parsed, host.folder)
        elif others := set(options) - {"spec", "params"}:
            remedy = f"Remove {quoted(sorted(others))}."
            raise RocreportError(f"Beside `spec:` a block takes only `job:`, `show:` and `params:`. {remedy}")
        else:
            given = Given.of_mapping(options.get("params") or {}, parsed, "params")
            draft = self._site.from_file(host.folder / str(options["spec"]), given)
        if show is not None:
            show = [str(name).strip() for name in (show if isinstance(show, list) else str(show).split(","))]
        return self._site.frame(draft, None if job is None else str(job), show, host, title)

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self._remember()
        try:
            self._site.write(Path(config.site_dir, _FOLDER))
        except RocreportError as error:
            raise PluginError(str(error)) from None

    def on_build_error(self, *, error: Exception) -> None:
        self._remember()

    def _remember(self) -> None:
        self._stamps = {file: state for spec in self._site.stamps.values() for file, state in spec.items()}

    def on_serve(
        self, server: LiveReloadServer, /, *, config: MkDocsConfig, builder: Callable[..., Any]
    ) -> LiveReloadServer:
        """The server cannot watch a pattern or a missing file. So we do, and touch a file that it watches."""
        folder = tempfile.TemporaryDirectory(prefix="rocreport-")
        server.watch(folder.name)
        self._watcher = threading.Thread(target=self._watch, args=[folder], daemon=True)
        self._watcher.start()
        return server

    def _watch(self, folder: "tempfile.TemporaryDirectory[str]") -> None:
        reported = None
        with folder:
            while not self._stop.wait(_POLL_SECONDS):
                built = self._stamps
                if (now := stamp(built)) not in (built, reported):
                    reported = now
                    Path(folder.name, "changed").write_text(str(time.time()))

    def on_shutdown(self) -> None:
        if self._watcher:
            self._stop.set()
            self._watcher.join()
