"""`--each`: a command for each value of some parameters, with that value in the names of its files."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any
from unicodedata import category

from rocreport.base import limits
from rocreport.base.errors import RocreportError
from rocreport.base.names import numbered_apart, plural, quote, to_system
from rocreport.cli import AT_FAULT, CHECK_FAILED
from rocreport.cli.commands import Build
from rocreport.cli.terminal import say
from rocreport.spec import parsing
from rocreport.spec.given import Given, Setting
from rocreport.spec.params import shown
from rocreport.spec.template import listed

_OUTPUTS = {"output": "-o", "results": "--results", "summary": "--summary"}
_IN_WORDS = {
    "<=": "up-to-",
    "≤": "up-to-",
    ">=": "from-",
    "≥": "from-",
    "<": "under-",
    ">": "over-",
    "-": "minus-",
}
_SIGNS = re.compile(r"[<>]=?|[≤≥]|^-(?=[0-9])")
_DEVICES = re.compile(r"^(con|prn|aux|nul|com[0-9]|lpt[0-9])(?=\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class One:
    """One report of a build. `title` names its parameters' values, and `target` is its file."""

    command: Build
    given: Given
    target: Path
    title: str = ""


def settings(
    spec: Path, names: Sequence[str], given: Given, notice: Callable[[Path], object] = str
) -> list[list[Setting]]:
    """For each of these parameters, a setting for each of its values."""
    top = parsing.read(spec)[0]
    lists = [listed(name, top, spec.absolute().parent, given, notice) for name in dict.fromkeys(names)]
    if prod(map(len, lists)) > limits.REPORTS:
        problem = f"--each asks for more than the limit of {limits.REPORTS:,} reports"
        raise RocreportError(f"{problem}. List fewer.")
    return lists


def at(given: Given, picked: Sequence[Setting]) -> tuple[str, Given]:
    """For one value of each parameter: the report's title, and its settings."""
    values = {setting.name: shown(setting.value) for setting in picked}
    files = [replace(file, value=_with(values, file.value)) for file in given.files]
    title = ", ".join(f"{name} = {quote(value)}" for name, value in values.items())
    return title, replace(given.and_params(*picked), files=files)


def reports(whole: One, notice: Callable[[Path], object]) -> list[One]:
    """A report for each combination of values, with those values in the names of its files."""
    command, target, names = whole.command, whole.target, list(dict.fromkeys(whole.command.each or ()))
    for (option, flag), name in product(_OUTPUTS.items(), names):
        if (path := getattr(command, option)) and f"{{{name}}}" not in str(path):
            remedy = f"Put {{{name}}} into it, as in {flag} '{path.with_stem(f'{path.stem}-{{{name}}}')}'."
            raise RocreportError(f"{flag} {path} would be the same file for each {name}. {remedy}")
    if command.output is None:
        target = target.with_stem("-".join([target.stem, *(f"{{{name}}}" for name in names)]))
    lists, planned, owners = settings(command.spec, names, whole.given, notice), [], dict[str, str]()
    for picked in product(*(zip(values, _file_names(values), strict=True) for values in lists)):
        slugs = {setting.name: slug for setting, slug in picked}
        title, given = at(whole.given, [setting for setting, _ in picked])
        paths: dict[str, Any] = {
            option: Path(_with(slugs, str(path)))
            for option in (*_OUTPUTS, "baseline")
            if (path := getattr(command, option))
        }
        planned.append(one := One(replace(command, **paths), given, Path(_with(slugs, str(target))), title))
        for path in (one.target, *(paths[option] for option in _OUTPUTS if option in paths)):
            if (other := owners.setdefault(str(path).casefold(), title)) != title:
                remedy = "In its name, part the values with a folder, or with another sign such as @."
                raise RocreportError(f"{path} would be the file for {other}, and for {title}. {remedy}")
    return planned


def run_all(tasks: Mapping[str, Callable[[], int]], verb: str) -> int:
    """Runs every task, even after one fails, and returns the exit code."""
    codes, printed = {}, set[str]()
    for title, task in tasks.items():
        say(f"For {title}:")
        try:
            codes[title] = task()
        except RocreportError as error:
            say("It has the same mistakes." if str(error) in printed else str(error), error=True)
            printed.add(str(error))
            codes[title] = AT_FAULT
    for code, words in ((CHECK_FAILED, "A check failed in"), (AT_FAULT, f"Could not {verb}")):
        if failed := [title for title, outcome in codes.items() if outcome == code]:
            say(
                f"{words} {len(failed):,} of {plural(len(codes), 'report')}: {'; '.join(failed)}.", error=True
            )
    return min(filter(None, codes.values()), default=0)


def _with(values: Mapping[str, str], path: str) -> str:
    return re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], name[0]), path)


def _file_names(settings: list[Setting]) -> list[str]:
    return [to_system(name) for name in numbered_apart(_slug(setting.value) for setting in settings)]


def _slug(value: Any) -> str:
    """A value as part of a file's name, which can neither leave its folder nor name a device on Windows."""
    text = shown(next(iter(value.values())) if isinstance(value, dict) and value else value)
    text = _SIGNS.sub(lambda sign: _IN_WORDS[sign[0]], text)
    kept = "".join(letter if category(letter)[0] in "LMN" or letter in "._+" else "-" for letter in text)
    stem = re.sub(r"-+|\.{2,}", "-", kept)[:60].strip("-.")
    return _DEVICES.sub(r"\g<0>_", stem) or "value"
