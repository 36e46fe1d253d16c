"""`rocreport init`: a first spec, guessed for a table or copied from the examples."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from importlib import resources
from pathlib import Path
from typing import Any

from rocreport.base.errors import RocreportError, SpecError, flatten
from rocreport.base.names import from_system, quote, suggest
from rocreport.base.output import write_files
from rocreport.base.terms import using_terms
from rocreport.cli.commands import Init, TableFlags
from rocreport.cli.terminal import say
from rocreport.sources.read.files import stem
from rocreport.starter.table.first_spec import FirstSpec
from rocreport.starter.table.request import Doubt, Question, Request
from rocreport.starter.table.spec_text import spec_text
from rocreport.starter.table.unknown_table import UnknownTable


def run(command: Init) -> None:
    names = (file.name for file in resources.files("rocreport.specs").iterdir())
    examples = sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))
    if command.example is not None and command.data is None:
        lines = _copy_example(command.example.removesuffix(".yaml"), examples, command.output)
    elif command.data is not None and command.example is None:
        lines = write_spec(
            request_from(command.data, command.truth, command), command.output, typed_words(command)
        )
    else:
        raise RocreportError(f"Give either a table, or --example with one of: {', '.join(examples)}.")
    say("\n".join(lines))


def _copy_example(name: str, examples: Sequence[str], output: Path | None) -> list[str]:
    if name not in examples:
        raise RocreportError(f"There is no example {quote(name)}. {suggest(name, examples, 'examples')}")
    folder, target = resources.files("rocreport.specs"), output or Path(f"{name}.yaml")
    files = {target: folder.joinpath(f"{name}.yaml").read_bytes()}
    for data in re.findall(r"file: (data/[\w.]+)", files[target].decode()):
        content, path = folder.joinpath(data).read_bytes(), target.parent / data
        if not (path.is_file() and path.read_bytes() == content):
            files[path] = content
    return _create(files, target)


def _create(files: Mapping[Path, bytes], spec: Path, then: str = "Next") -> list[str]:
    for path in files:
        if os.path.lexists(path):
            remedy = "Move it, or choose another place with -o."
            raise RocreportError(f"{path} exists already, and init never overwrites. {remedy}")
    write_files(files)
    return [*(f"Wrote {path}" for path in files), f"{then}: rocreport build {shlex.quote(str(spec))} --open"]


def typed_words(command: TableFlags) -> list[str]:
    """The command as it could be typed again, as a list of words."""
    words = ["rocreport", str(command.context.info_name)]
    for parameter in command.context.command.params:
        given = command.context.params.get(parameter.name or "")
        flag = [name for name in parameter.opts[:1] if name.startswith("-")]
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                words += flag if value is True else [*flag, from_system(str(value))]
    return words


def request_from(table: Path, truth: Path | None, command: TableFlags) -> Request:
    flags: dict[str, Any] = {}
    for name, value in command.given().items():
        if isinstance(value, list | tuple):
            flags[name] = list(map(from_system, value))
        else:
            flags[name] = from_system(value) if isinstance(value, str) else value
    for flag in flags.keys() & {"names", "truth_names"}:
        flags[flag] = [name.strip() for name in flags[flag].split(",")]
    if ("time" in flags) != ("horizon" in flags) or ("competing" in flags and "time" not in flags):
        problem = "Follow-up needs two flags: --time with the column of follow-up times"
        raise RocreportError(f"{problem}, and --horizon with the time that the scores predict.")
    if flags.get("time", [])[2:]:
        raise RocreportError(
            "Give --time once for a length of follow-up, or twice for its first and last dates."
        )
    return Request(table, truth=truth, **flags)


def write_spec(request: Request, output: Path | None, command: Sequence[str]) -> list[str]:
    """What `init` does, and the lines that it prints. Without a label, it may just list likely ones."""
    target = output or Path(f"{stem(request.table)}.yaml")
    with _in_flags(command):
        if request.label is None:
            if not (pattern := (table := UnknownTable(request)).likely_pattern()):
                return table.likely_labels(command)
            request = replace(request, label=pattern)
        spec = _with_guesses(request, target)
    needs_horizon = "time" in spec.source and "horizon" not in spec.source
    then = "Next, once you have set `horizon:` in it" if needs_horizon else "Next"
    return spec.told + _create({target: spec_text(spec, from_system(target.stem)).encode()}, target, then)


def _with_guesses(request: Request, target: Path) -> FirstSpec:
    """A first spec in which each doubt has its likeliest answer, marked as a guess for the user to edit."""
    doubts: list[Doubt] = []
    while True:
        try:
            spec = UnknownTable(request).first_spec(target)
        except Question as question:
            if not all(doubt.guess and doubt not in doubts for doubt in question.doubts):
                raise
            doubts += question.doubts
            request = request.answered([flag for doubt in question.doubts for flag in doubt.answers[0].flags])
        else:
            spec.mark_guesses(doubts)
            return spec


def draft_text(request: Request, command: Sequence[str]) -> tuple[str, list[str]]:
    """For `build TABLE`: the text of a spec in the current folder, and the lines to print."""
    with _in_flags(command):
        spec = UnknownTable(request).first_spec(Path("unwritten.yaml"))
    return spec_text(spec, from_system(stem(request.table))), spec.told


@contextmanager
def _in_flags(command: Sequence[str]) -> Iterator[None]:
    """Puts mistakes and questions in terms of the command line, since there is no spec yet."""
    try:
        with using_terms("flags", [flag.name for flag in fields(Request)]):
            yield
    except Question as question:
        raise RocreportError(*question.lines(command)) from None
    except (SpecError, ExceptionGroup) as error:
        if not (mistakes := flatten(error)):
            raise
        raise RocreportError(*(mistake.message for mistake in mistakes)) from None
