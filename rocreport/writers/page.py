"""Sections to HTML, through Jinja2 templates that a user's folder can override."""

import base64
import hashlib
import json
import math
import re
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from rocreport.base.errors import RocreportError
from rocreport.base.names import printable, stopped
from rocreport.base.numbers import exact, number
from rocreport.charts.palette import lighten
from rocreport.writers import runtime, summary, tables
from rocreport.writers.pictures import Panel
from rocreport.writers.sections import Sections

Panels = Mapping[str, Mapping[str, Panel]]


def _jsonable(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {name: _jsonable(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value


def _script_json(value: Any) -> Markup:
    """JSON that can stand inside a script element."""
    try:
        text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    except (ValueError, TypeError):
        text = json.dumps(_jsonable(value), separators=(",", ":"), ensure_ascii=False)
    return Markup(text.replace("<", "\\u003c"))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _environment(folder: Path | None) -> jinja2.Environment:
    own = jinja2.FunctionLoader(_builtin)
    if folder and not folder.is_dir():
        raise RocreportError(
            f"--templates: {folder} is not a folder. Give the one that holds your templates."
        )
    # Under `base/`, an override can extend the template that it replaces.
    loaders: list[jinja2.BaseLoader] = [jinja2.PrefixLoader({"base": own}), own]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader(folder), *loaders] if folder else loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "script_json": _script_json,
        "cell": tables.cell_text,
        "is_text": tables.is_text,
        "csv_url": lambda table: f"data:text/csv;charset=utf-8;base64,{_base64(tables.to_csv(table))}",
        "exact": exact,
        "number": number,
        "stopped": stopped,
        "lighten": lighten,
        "with_code": lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
    }
    return environment


def _builtin(name: str) -> str | None:
    try:
        return runtime.asset(name)
    except OSError:
        return None


def _policy(scripts: list[str]) -> str:
    hashes = " ".join(f"'sha256-{_base64(hashlib.sha256(each.encode()).digest())}'" for each in scripts)
    allowed = (
        "style-src 'unsafe-inline'; img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'"
    )
    return f"default-src 'none'; {allowed}" + (f"; script-src {hashes}" if scripts else "")


def render(
    template: str,
    sections: Sections,
    panels: Panels,
    *,
    static: bool = False,
    runtime_url: str | None = None,
    templates: Path | None = None,
    **more: Any,
) -> str:
    """The jobs in `panels`. With `runtime_url`, the scripts are linked instead of inlined."""
    run = sections.run
    live = not static
    inline = live and runtime_url is None
    needs_vega = inline and any(panels.values())
    scripts = [runtime.page_script()] * inline + ([runtime.vega().text] if needs_vega else [])
    context = {
        "title": run.spec.title,
        "subtitle": run.spec.settings.subtitle,
        "theme": run.spec.settings.theme,
        "logo": run.logo,
        "extra_css": Markup(run.css.replace("</", "<\\/")),
        "sections": [sections[name] for name in panels],
        "panels": panels,
        "prose": {name: Markup(html) for name, html in run.prose.items()},
        "results": run.values,
        "checks": run.checks,
        "dark": sections.palette.dark(),
        "live": live,
        "policy": None if runtime_url else _policy(scripts),
        "runtime_url": runtime_url,
        "page_script": Markup(runtime.page_script()) if inline else None,
        "vega": _base64(runtime.vega().packed) if needs_vega else None,
    }
    try:
        return printable(_environment(templates).get_template(template).render(context | more))
    except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        if templates is None:
            raise
        frames = [
            each
            for each in traceback.extract_tb(error.__traceback__)
            if Path(each.filename).is_relative_to(templates)
        ]
        place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else str(templates)
        hint = 'To change one block, start with {% extends "base/NAME.html" %}.'
        raise RocreportError(
            f"{place}: This template fails: {type(error).__name__}: {error}. {hint}"
        ) from None


def report(
    sections: Sections, panels: Panels, hashes: Mapping[str, str], *, static: bool, templates: Path | None
) -> str:
    run = sections.run
    notes: dict[str, str] = {}
    for name, result in run.results.items():
        for note in result.notes:
            notes.setdefault(note.message, name)
    about: dict[str, Any] = {
        "sources": summary.sources(run),
        "methods": summary.methods(run),
        "software": summary.software(run),
    }
    return render(
        "report.html",
        sections,
        panels,
        static=static,
        templates=templates,
        warnings=notes,
        hashes=hashes,
        **about,
    )
