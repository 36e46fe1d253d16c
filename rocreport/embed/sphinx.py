"""The Sphinx extension: `.. rocreport:: PATH` is a live figure in HTML, and a static one elsewhere."""

import hashlib
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx.util.osutil import relative_uri

from rocreport.base.errors import RocreportError
from rocreport.base.names import printable, stopped
from rocreport.base.output import write_files
from rocreport.base.version import VERSION
from rocreport.charts.theme import PANEL_LIMIT
from rocreport.embed.site import HOST_SCRIPT, Site
from rocreport.writers import export
from rocreport.writers.draft import Draft

_FOLDER = "_static/rocreport"
_sites: "WeakKeyDictionary[Sphinx, Site]" = WeakKeyDictionary()

# A spec's path from the source folder, the job, and the page and line that ask for it.
_Use = tuple[str, str | None, str]


class Placeholder(nodes.General, nodes.Element):
    pass


def _uses(env: BuildEnvironment) -> dict[str, list[_Use]]:
    uses: dict[str, list[_Use]] = env.__dict__.setdefault("rocreport_uses", {})
    return uses


class Directive(SphinxDirective):
    """Only records the request. Readers may be forked processes, so the main one does all the computing."""

    required_arguments = 1
    final_argument_whitespace = True
    option_spec: ClassVar[dict[str, Any]] = {"job": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        path, (source, line) = self.env.relfn2path(self.arguments[0])[0], self.get_source_info()
        use = path, self.options.get("job"), f"{source}:{line}"
        _uses(self.env).setdefault(self.env.docname, []).append(use)
        self.env.note_dependency(self.env.srcdir / path)
        return [Placeholder(use=use)]


def _draft(app: Sphinx, use: _Use) -> Draft:
    draft = _sites[app].from_file(app.srcdir / use[0])
    draft.jobs(use[1])
    return draft


def _start(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    _sites[app] = Site(Path(app.srcdir).resolve())
    env.__dict__["rocreport_read"] = list(docnames)


def _purge(app: Sphinx, env: BuildEnvironment, docname: str) -> None:
    _uses(env).pop(docname, None)


def _merge(app: Sphinx, env: BuildEnvironment, docnames: set[str], other: BuildEnvironment) -> None:
    _uses(env).update({name: uses for name, uses in _uses(other).items() if name in docnames})


def _compute(app: Sphinx, env: BuildEnvironment) -> None:
    """A page depends on its specs' data too, which is known only once they have run."""
    for docname in env.__dict__["rocreport_read"]:
        for use in _uses(env).get(docname, ()):
            try:
                env.dependencies.setdefault(docname, set()).update(_draft(app, use).inputs)  # type: ignore[arg-type]
            except RocreportError as error:
                # Sphinx would print an exception with its traceback.
                logging.getLogger(__name__).error(
                    printable(f"This rocreport directive failed.\n{error}"), location=use[2]
                )
                env.reread_always.add(docname)
                app.statuscode = 1


def _is_live(app: Sphinx) -> bool:
    return app.builder.format == "html" and not app.builder.name.startswith("epub")


def _resolve(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in list(doctree.findall(Placeholder)):
        try:
            draft, job = _draft(app, node["use"]), node["use"][1]
        except RocreportError:
            node.replace_self([])  # It was reported when the page was read.
            continue
        if _is_live(app):
            folder = relative_uri(app.builder.get_target_uri(docname), _FOLDER)
            node.replace_self(nodes.raw("", _sites[app].frame(draft, job, folder), format="html"))
        else:
            node.replace_self(_still_figures(app, draft, job))


def _still_figures(app: Sphinx, draft: Draft, job: str | None) -> list[nodes.Node]:
    kind, mime = ("pdf", "application/pdf") if app.builder.format == "latex" else ("png", "image/png")
    made: list[nodes.Node] = []
    for name in draft.jobs(job):
        files = export.files(draft.sections, [name], [kind], export.Look())
        for figure in draft.sections[name].figures:
            pictures = nodes.paragraph()
            for chart in figure.charts:
                content = files[f"{name}-{chart}.{kind}"]
                altair = draft.sections[name].charts[chart]
                path = Path(
                    app.doctreedir,
                    "rocreport",
                    f"rocreport-{hashlib.sha256(content).hexdigest()[:16]}.{kind}",
                )
                write_files({path: content})
                app.env.images.add_file(app.config.root_doc, str(path))
                wide = isinstance(altair.width, int) and altair.width > PANEL_LIMIT
                width = "100%" if wide else "32%" if len(figure.charts) > 2 else "48%"
                pictures += [
                    nodes.image(
                        uri=str(path),
                        candidates={"*": str(path), mime: str(path)},
                        width=width,
                        alt=figure.title,
                    ),
                    nodes.Text(" "),
                ]
            caption = f"{stopped(figure.title)} {figure.caption}".translate(_PLAIN if kind == "pdf" else {})
            made.append(nodes.figure("", pictures, nodes.caption("", caption)))
    return made


# pdfLaTeX stops at these characters.
_PLAIN = str.maketrans({"≥": ">=", "≤": "<=", "τ": "tau", "−": "-", "∞": "infinity"})


def _finish(app: Sphinx, error: Exception | None) -> None:
    if error is None and _is_live(app):
        files = _sites[app].files
        write_files({Path(app.outdir, _FOLDER, name): content for name, content in files.items()})


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("rocreport", Directive)
    app.add_js_file(f"rocreport/{HOST_SCRIPT}")
    app.connect("env-before-read-docs", _start)
    app.connect("env-purge-doc", _purge)
    app.connect("env-merge-info", _merge)
    app.connect("env-updated", _compute)
    app.connect("doctree-resolved", _resolve)
    app.connect("build-finished", _finish)
    return {"version": VERSION, "env_version": 1, "parallel_read_safe": True, "parallel_write_safe": True}
