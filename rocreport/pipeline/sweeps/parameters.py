"""A job that is swept over a parameter, and what a report says of its parameters."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from rocreport.base import progress
from rocreport.base.errors import SpecError, flatten
from rocreport.base.names import listing
from rocreport.base.notes import Note
from rocreport.base.options import is_number
from rocreport.document.model import file_names
from rocreport.pipeline.sweeps.joining import joined
from rocreport.results.result import Result, Step, Sweep
from rocreport.spec.model import Spec, Swept
from rocreport.spec.params import shown
from rocreport.spec.template import paths_in

_LONGEST = 80
_LOOKUP = re.compile(r"params\.(\w+)(?:\.\w+)*\s*\[[^\]]*params\.")


def results(
    name: str, swept: Swept, run: Callable[[Spec], tuple[Result, Result]]
) -> tuple[Result, Result] | None:
    """The job's exact and shared results, which `run` gives at one value. None if any value is at fault."""
    runs = []
    for step, title in zip(progress.counted(swept.steps, "value"), titles(swept), strict=True):
        mistakes = []
        try:
            runs.append(run(step.spec))
        except* SpecError as group:
            mistakes = [mistake.under(*step.spec.places[name]) for mistake in flatten(group)]
        for mistake in mistakes:
            step.spec.report(mistake if mistake.path[2:3] == ("sweep",) else mistake.led_by(f"At {title}: "))
        if mistakes:
            return None
    exact, shared = (joined(_sweep(swept, by_value)) for by_value in zip(*runs, strict=True))
    notes = list(_unused_note(name, swept))
    return replace(exact, notes=[*notes, *exact.notes]), replace(shared, notes=[*notes, *shared.notes])


def _unused_note(name: str, swept: Swept) -> Iterator[Note]:
    first, *others = (
        (spec.jobs[name], spec.sources, spec.settings.seed, spec.settings.confidence, spec.settings.resamples)
        for _, _, spec in swept.steps
    )
    if others and all(other == first for other in others) and first[0].kind != "text":
        remedy = f'Write "{{{{ params.{swept.parameter} }}}}" where its value belongs.'
        yield Note("sweep-unused", f"Neither this job nor any source depends on {swept.parameter}.", remedy)


def _labels(swept: Swept) -> list[str]:
    """A short label for each value, with more digits or folders only if two would otherwise be alike."""
    for detail in range(1, 9):
        labels = [_label(step.spec, swept.parameter, detail, digits=6 * detail) for step in swept.steps]
        if len({*labels}) == len(labels):
            return labels
    return [step.key for step in swept.steps]


def _label(spec: Spec, parameter: str, detail: int = 1, digits: int = 12) -> str:
    """The parameter's value as text. A path keeps its last `detail` parts, since folders may name people."""
    if (value := spec.params[parameter]) is None:
        return "none"
    if is_number(value):
        return (f"{value:.{digits}g}" if type(value) is float else shown(value)).replace("-", "−")
    is_in_path = parameter in spec.document.params.behind([at for at, _ in paths_in(spec.document.value)])
    text = shown(_without_folders(value, detail) if is_in_path else value)
    return text if len(text) <= _LONGEST * detail else f"{text[: _LONGEST * detail - 1]}…"


def _without_folders(value: Any, kept: int) -> Any:
    """Keeps the last parts of each path. Text without letters, such as 2026/03, names nobody and stays."""
    if isinstance(value, dict):
        return {name: _without_folders(item, kept) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_folders(item, kept) for item in value]
    is_path = isinstance(value, str) and any(map(str.isalpha, value))
    return "/".join(PureWindowsPath(value).parts[-kept:]) if is_path else value


def titles(swept: Swept) -> list[str]:
    return [f"{swept.parameter} = {label}" for label in _labels(swept)]


def _sweep(swept: Swept, results: Sequence[Result]) -> Sweep:
    is_numeric, labels = all(is_number(step.setting.value) for step in swept.steps), _labels(swept)
    # Short, and without hyphens, so that they can be told from the rest of a chart's name.
    names = file_names(re.sub(r"\W+", "_", re.sub("^−", "minus_", label))[:20] for label in labels)
    slugs = [f"_{name.replace('-', '__')}" for name in names]
    steps = []
    for at, ((key, setting, _), title) in enumerate(zip(swept.steps, titles(swept), strict=True)):
        position = float(setting.value) if is_numeric else at
        number = setting.value if type(setting.value) is int else position
        steps.append(
            Step(key, number if is_numeric else key, title, position, results[at], labels[at], slugs[at])
        )
    return Sweep(swept.parameter, swept.parameter, steps, of_parameter=True)


def statement(spec: Spec, jobs: Sequence[str]) -> str:
    """The parameters that these jobs were built with. If every job sweeps one, only its sweep is given.

    A table to look values up in, as in `params.contact[params.site]`, is left out: it names other sites.
    """
    parts, tables = [], _LOOKUP.findall(spec.template.text)
    for name in (name for name in spec.params if name not in tables):
        sweeps = [
            spec.sweeps[job] for job in jobs if job in spec.sweeps and spec.sweeps[job].parameter == name
        ]
        lists = dict.fromkeys(
            listing(labels) if len(labels) <= 12 else f"{len(labels)} values from {labels[0]} to {labels[-1]}"
            for labels in map(_labels, sweeps)
        )
        swept = f"swept over {', and over '.join(lists)}"
        if sweeps and len(sweeps) >= sum(spec.jobs[job].kind != "text" for job in jobs):
            parts.append(f"{name} {swept}")
        else:
            parts.append(f"{name} = {_label(spec, name)}" + f", and {swept}" * bool(sweeps))
    return f"Parameter{'s' * bool(parts[1:])}: {'; '.join(parts)}" if parts else ""
