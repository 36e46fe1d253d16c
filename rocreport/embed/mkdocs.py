"""The MkDocs plugin: a fenced block of language `rocreport` becomes a live figure."""

import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url, write_file

from rocreport.base.errors import RocreportError
from rocreport.base.names import printable, quoted
from rocreport.embed.site import HOST_SCRIPT, Site
from rocreport.spec import document

_FOLDER = "assets/rocreport"
# Every fence is matched, so that one shown inside a longer fence stays an example.
_FENCE = re.compile(
    r"^(?P<lead>[ \t>]*)(?P<fence>`{3,}|~{3,})(?P<info>[^`\n]*)\n"
    r"(?P<body>.*?)^(?P=lead)(?P=fence)[`~]*[ \t]*$",
    re.MULTILINE | re.DOTALL,
)


class Plugin(BasePlugin):  # type: ignore[type-arg, no-untyped-call]
    def __init__(self) -> None:
        self._site = Site(Path())
        self._frames: dict[str, str] = {}
        self._server: LiveReloadServer | None = None

    def on_startup(self, *, command: str, dirty: bool) -> None:
        """Having this hook keeps the plugin, and so its server, alive across the builds of `mkdocs serve`."""

    def on_config(self, config: MkDocsConfig) -> None:
        self._site, self._frames = Site(Path(config.docs_dir).resolve()), {}
        # On every page, because instant navigation loads no further scripts.
        if f"{_FOLDER}/{HOST_SCRIPT}" not in config.extra_javascript:
            config.extra_javascript.append(f"{_FOLDER}/{HOST_SCRIPT}")

    def on_page_markdown(self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        front_matter = page.file.content_string.count("\n") - markdown.count("\n")

        def replace(block: re.Match[str]) -> str:
            if block["info"].strip() != "rocreport":
                return block[0]
            line = max(0, front_matter) + markdown.count("\n", 0, block.start()) + 1
            body = textwrap.dedent(re.sub(f"(?m)^{re.escape(block['lead'].rstrip())}", "", block["body"]))
            try:
                frame = self._frame(body, page, line, Path(config.docs_dir))
            except RocreportError as error:
                raise PluginError(
                    printable(f"{page.file.src_uri}:{line}: This rocreport block failed.\n{error}")
                ) from None
            # A plain word passes through Markdown unharmed, even inside tabs and admonitions.
            word = f"rocreportframe{len(self._frames)}x"
            self._frames[word] = frame
            return f"\n{block['lead']}{word}\n"

        return _FENCE.sub(replace, markdown)

    def _frame(self, body: str, page: Page, line: int, docs: Path) -> str:
        folder = (docs / page.file.src_uri).parent
        parsed = document.parse(body, page.file.src_uri, line)
        options = parsed.value if isinstance(parsed.value, dict) else {}
        job = options.pop("job", None)
        if "spec" not in options:
            draft = self._site.from_text(repr(parsed.value), parsed, folder)
        elif others := set(options) - {"spec"}:
            raise RocreportError(
                f"Beside `spec:` a block takes only `job:`. Remove {quoted(sorted(others))}."
            )
        else:
            draft = self._site.from_file(folder / str(options["spec"]))
        return self._site.frame(draft, None if job is None else str(job), get_relative_url(_FOLDER, page.url))

    def on_page_content(self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        return re.sub(
            r"(?:<p>)?(rocreportframe\d+x)(?:</p>)?", lambda found: self._frames.get(found[1], found[0]), html
        )

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        for name, content in self._site.files.items():
            write_file(content, str(Path(config.site_dir, _FOLDER, name)))
        self._watch()

    def on_build_error(self, *, error: Exception) -> None:
        self._watch()

    def on_serve(
        self, server: LiveReloadServer, /, *, config: MkDocsConfig, builder: Callable[..., Any]
    ) -> LiveReloadServer:
        self._server = server
        self._watch()
        return server

    def _watch(self) -> None:
        for path in self._site.inputs:
            if self._server and path.exists() and not path.resolve().is_relative_to(self._site.root):
                self._server.watch(str(path.resolve()))
