"""A document to HTML, through Jinja2 templates that a user's folder can override."""

import base64
import hashlib
import json
import re
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from rocreport.base import numbers
from rocreport.base.errors import RocreportError
from rocreport.base.names import plural, printable, stopped
from rocreport.base.plain import plain
from rocreport.charts.palette import lighten
from rocreport.document.model import Document
from rocreport.results.result import Figure
from rocreport.results.text import Estimate, Sentence, as_text
from rocreport.writers import tables
from rocreport.writers.html import prose as prose_html
from rocreport.writers.html import runtime
from rocreport.writers.html import tables as table_html
from rocreport.writers.html.panels import Panel, row_width, start_drawing

_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; font-src data:; base-uri 'none'; "
    "form-action 'none'"
)


def _script_json(value: Any) -> Markup:
    """JSON that can stand inside a script element."""
    try:
        text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    except (ValueError, TypeError):
        text = json.dumps(plain(value, ("-Infinity", "Infinity")), separators=(",", ":"), ensure_ascii=False)
    return Markup(text.replace("<", "\\u003c"))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _stressed(finding: str | Sentence) -> str:
    """A finding with its estimates in bold and their intervals muted, for a reader who skims."""
    if not isinstance(finding, Sentence):
        return finding
    parts = []
    for part in finding.parts:
        if isinstance(part, Estimate):
            value, interval = part.texts()
            around = Markup(" <span>({} CI {})</span>").format(numbers.level(finding.confidence), interval)
            part = Markup("<strong>{}</strong>").format(value) + (around if interval else "")
        parts.append(part)
    return Markup("").join(parts)


def _environment(folder: Path | None) -> jinja2.Environment:
    built_in = jinja2.PackageLoader("rocreport.templates", "")
    if folder and not folder.is_dir():
        remedy = "Give the one that holds your templates."
        raise RocreportError(f"--templates: {folder} is not a folder. {remedy}")
    # Under `base/`, an override can extend the template that it replaces.
    loaders: list[jinja2.BaseLoader] = [jinja2.PrefixLoader({"base": built_in}), built_in]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader(folder), *loaders] if folder else loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "script_json": _script_json,
        "text": as_text,
        "cell": table_html.cell,
        "stressed": _stressed,
        "blocks": table_html.blocks,
        "row_width": row_width,
        "prose": lambda tokens, top_level: Markup(prose_html.render(tokens, top_level)),
        "plural": plural,
        "level": numbers.level,
        "csv_url": lambda table: f"data:text/csv;charset=utf-8;base64,{_base64(tables.to_csv(table))}",
        "number": numbers.number,
        "stopped": stopped,
        "lighten": lighten,
        "with_code": lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
    }
    environment.tests |= {
        "figure": lambda part: isinstance(part, Figure),
        "estimate": lambda cell: isinstance(cell, Estimate),
    }
    return environment


# Kept, so that its templates are compiled once however many pages and frames follow.
_BUILT_IN = _environment(None)


def _policy(scripts: list[str]) -> str:
    hashes = " ".join(f"'sha256-{_base64(hashlib.sha256(script.encode()).digest())}'" for script in scripts)
    return f"{_POLICY}; script-src {hashes}" if scripts else _POLICY


def report(
    document: Document,
    drawn: Mapping[str, Mapping[str, Panel]],
    *,
    static: bool = False,
    templates: Path | None = None,
    runtime_url: str | None = None,
    template: str = "report.html",
) -> str:
    """`drawn` has the sections that are being drawn already. With `runtime_url`, the scripts are linked."""
    panels = {section.id: drawn.get(section.id) or start_drawing(section) for section in document.sections}
    inline = not static and runtime_url is None
    vega = runtime.vega() if inline and any(panels.values()) else None
    scripts = [*([runtime.page_script()] if inline else []), *([vega.text] if vega else [])]
    context = vars(document) | {
        "document": document,
        "logo": document.logo.url if document.logo else "",
        "theme": document.look,
        "dark": document.look.dark,
        "panels": panels,
        "extra_css": Markup(document.look.css.replace("</", "<\\/")),
        "live": not static,
        "policy": None if runtime_url else _policy(scripts),
        "runtime_url": runtime_url,
        "page_script": Markup(runtime.page_script()) if inline else None,
        "vega": _base64(vega.packed) if vega else None,
    }
    environment = _environment(templates) if templates else _BUILT_IN
    try:
        with numbers.using_digits(document.digits):
            return printable(environment.get_template(template).render(context))
    except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        if templates is None:
            raise
        raise _blame(error, templates) from None


def _blame(error: Exception, templates: Path) -> RocreportError:
    stack = traceback.extract_tb(error.__traceback__)
    frames = [call for call in stack if Path(call.filename).is_relative_to(templates)]
    place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else str(templates)
    hint = 'To change one block, start with {% extends "base/NAME.html" %}.'
    return RocreportError(f"{place}: This template fails: {type(error).__name__}: {error}. {hint}")


def frame(document: Document, runtime_url: str | None = None) -> str:
    """The sections alone, to stand inside another page."""
    return report(document, {}, runtime_url=runtime_url, template="frame.html")
