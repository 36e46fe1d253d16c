"""The Sphinx extension: `.. rocreport:: PATH` is a live figure in HTML, and a static one elsewhere."""

import hashlib
import posixpath
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, NamedTuple
from urllib.parse import unquote, urlsplit
from weakref import WeakKeyDictionary

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

from rocreport.base.errors import RocreportError
from rocreport.base.names import printable, quote
from rocreport.base.output import write_files
from rocreport.base.version import VERSION
from rocreport.draft import Draft
from rocreport.embed.links import Host
from rocreport.embed.site import FRAME_NAME, HOST_SCRIPT, Site, excerpt
from rocreport.embed.stills import Stills
from rocreport.spec import parsing
from rocreport.spec.given import Given
from rocreport.spec.stamps import Stamps, stamp
from rocreport.writers.pictures import glyphs

_FOLDER = "_static/rocreport"
_sites: "WeakKeyDictionary[Sphinx, Site]" = WeakKeyDictionary()
_log = logging.getLogger(__name__)


class Embedding(NamedTuple):
    """What a directive asks for. `spec` counts from the source folder, and `place` is the file and line."""

    spec: str
    job: str | None
    show: tuple[str, ...] | None
    params: str
    page: str
    place: str

    def draft(self, app: Sphinx) -> Draft:
        """Its `params` are YAML, with or without the braces."""
        text = self.params.strip()
        remedy = "Write `:params:` as YAML on one line, as in `:params: site: Oslo, cutoff: 0.2`."
        if re.match(r"\w+ *=", text):
            raise RocreportError(remedy)
        lines = (line.strip().removesuffix(",") for line in text.splitlines())
        try:
            parsed = parsing.parse(text if text.startswith("{") else f"{{{', '.join(lines)}}}", ":params:")
        except RocreportError as error:
            raise RocreportError(f"{error} {remedy}") from None
        given = Given.of_mapping(parsed.value, parsing.YamlDocument(":params:"))
        return _sites[app].from_file(app.srcdir / self.spec, given)

    def warn(self, message: str) -> None:
        _log.warning(message, location=self.place)

    def report(self, error: RocreportError) -> None:
        """Logs the error, since Sphinx would print an exception with its traceback."""
        _log.error(printable(f"This rocreport directive failed.\n{error}"), location=self.place)


class Placeholder(nodes.General, nodes.Element):
    pass


def _embeddings(env: BuildEnvironment) -> dict[str, list[Embedding]]:
    embeddings: dict[str, list[Embedding]] = env.__dict__.setdefault("rocreport_embeddings", {})
    return embeddings


def _stamps(env: BuildEnvironment) -> dict[str, Stamps]:
    """By page, the state of its specs' files when they were last computed."""
    stamps: dict[str, Stamps] = env.__dict__.setdefault("rocreport_stamps", {})
    return stamps


def _names(option: str) -> tuple[str, ...]:
    return tuple(directives.unchanged_required(option).strip("[]").replace(",", " ").split())


class Directive(SphinxDirective):
    """Only records the request. Readers may be forked processes, so the main one does all the computing."""

    required_arguments = 1
    final_argument_whitespace = True
    option_spec: ClassVar[dict[str, Any]] = {
        "job": directives.unchanged_required,
        "show": _names,
        "params": directives.unchanged_required,
    }

    def run(self) -> list[nodes.Node]:
        path, (source, line) = self.env.relfn2path(self.arguments[0])[0], self.get_source_info()
        job, show = self.options.get("job"), self.options.get("show")
        embedding = Embedding(
            path, job, show, self.options.get("params", ""), self.env.docname, f"{source}:{line}"
        )
        _embeddings(self.env).setdefault(embedding.page, []).append(embedding)
        return [Placeholder(embedding=embedding)]


def _outdated(app: Sphinx, env: BuildEnvironment, added: Any, changed: Any, removed: set[str]) -> list[str]:
    known = _stamps(env).items()
    return [page for page, stamps in known if page not in removed and stamp(stamps) != stamps]


def _start(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    _sites[app] = Site(Path(app.srcdir).resolve(), _log.info)


def _purge(app: Sphinx, env: BuildEnvironment, docname: str) -> None:
    _embeddings(env).pop(docname, None)
    _stamps(env).pop(docname, None)


def _merge(app: Sphinx, env: BuildEnvironment, docnames: set[str], other: BuildEnvironment) -> None:
    _embeddings(env).update(
        {page: embeddings for page, embeddings in _embeddings(other).items() if page in docnames}
    )


def _compute(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Computes for the pages that were just read, and returns those whose HTML is older than their data."""
    site = _sites[app]
    for page in sorted(_embeddings(env).keys() - _stamps(env).keys()):
        stamps: Stamps = {}
        for embedding in _embeddings(env)[page]:
            try:
                with glyphs.checked(embedding.warn):
                    excerpt(embedding.draft(app), embedding.job, embedding.show)
            except RocreportError as error:
                embedding.report(error)
                env.reread_always.add(page)
                app.statuscode = 1
            stamps |= site.stamps.get((app.srcdir / embedding.spec).resolve(), {})
        _stamps(env)[page] = stamps
    # Builders share what was read, so after `make latex` nothing else tells HTML that the data changed.
    return [page for page, path in _written(app) if path.stat().st_mtime * 1e6 < env.all_docs[page]]


def _is_live(app: Sphinx) -> bool:
    return app.builder.format == "html" and not app.builder.name.startswith("epub")


def _written(app: Sphinx) -> Iterator[tuple[str, Path]]:
    """The pages with a directive that have an HTML file by now."""
    if isinstance(app.builder, StandaloneHTMLBuilder):
        for page in _embeddings(app.env):
            if (path := Path(app.builder.get_outfilename(page))).is_file():
                yield page, path


def _resolve(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in list(doctree.findall(Placeholder)):
        embedding, site = node["embedding"], _sites[app]
        try:
            draft = embedding.draft(app)
            if _is_live(app):
                frame = site.frame(draft, embedding.job, embedding.show, _host(app, docname, embedding))
                node.replace_self(nodes.raw("", frame, format="html"))
            else:
                with glyphs.checked(embedding.warn):
                    stills = _stills(app, embedding).of(excerpt(draft, embedding.job, embedding.show))
                for part in stills:
                    if isinstance(part, nodes.figure | nodes.table):
                        doctree.set_id(part)  # The EPUB writer warns of one without an id.
                node.replace_self(stills)
        except RocreportError as error:
            if embedding.page not in app.env.reread_always:  # Or else it was reported when the page was read.
                embedding.report(error)
            app.statuscode = 1
            node.parent.remove(node)


def _host(app: Sphinx, docname: str, embedding: Embedding) -> Host:
    def link(address: str) -> str:
        parts = urlsplit(address)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(embedding.page), unquote(parts.path)))
        stem, suffix = posixpath.splitext(path)
        target = stem if suffix in (*app.config.source_suffix, ".html") else path
        if target in app.env.found_docs:
            url = app.builder.get_relative_uri(docname, target)
            return f"{url.partition('#')[0]}#{parts.fragment}" if parts.fragment else url
        if suffix in app.config.source_suffix:
            embedding.warn(f"The spec's prose links to {quote(address)}, which is no page.")
        return address

    def publishes(file: Path) -> bool:
        copied = [app.confdir / name for name in (*app.config.html_static_path, *app.config.html_extra_path)]
        return app.env.path2doc(file) in app.env.found_docs or any(map(file.is_relative_to, copied))

    url = app.builder.get_target_uri(docname).partition("#")[0]
    return Host(url, _FOLDER, (app.srcdir / embedding.page).parent, link, publishes, embedding.warn)


def _stills(app: Sphinx, embedding: Embedding) -> Stills:
    """Pictures are named by what was asked for, so that those of new data replace the old."""
    stem, numbers = hashlib.sha256(repr(embedding[:4]).encode()).hexdigest()[:12], count(1)

    def store(suffix: str, content: bytes) -> str:
        path = Path(app.doctreedir, "rocreport", f"rocreport-{stem}-{next(numbers)}{suffix}")
        write_files({path: content})
        app.env.images.add_file(embedding.page, str(path))
        return str(path)

    return Stills(app.builder.format == "latex", store)


def _finish(app: Sphinx, error: Exception | None) -> None:
    if error is None and _is_live(app):
        kept = {name for _, path in _written(app) for name in FRAME_NAME.findall(path.read_text("latin-1"))}
        _sites[app].write(Path(app.outdir, _FOLDER), kept)


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("rocreport", Directive)
    app.add_js_file(f"rocreport/{HOST_SCRIPT}")
    app.connect("env-get-outdated", _outdated)
    app.connect("env-before-read-docs", _start)
    app.connect("env-purge-doc", _purge)
    app.connect("env-merge-info", _merge)
    app.connect("env-updated", _compute)
    app.connect("doctree-resolved", _resolve)
    app.connect("build-finished", _finish)
    return {"version": VERSION, "env_version": 4, "parallel_read_safe": True, "parallel_write_safe": True}
