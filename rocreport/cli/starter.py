"""A first spec: written for a table, or copied from the examples."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rocreport.base.errors import RocreportError, SpecError, flatten
from rocreport.base.names import from_system, key, listing, quote, suggest
from rocreport.base.output import write_files
from rocreport.cli import survey
from rocreport.cli.first_spec import FirstSpec
from rocreport.sources.columns import Columns
from rocreport.sources.intake import Inputs
from rocreport.sources.options import SourceOptions
from rocreport.sources.plan import Plan
from rocreport.sources.readers.files import find_parts
from rocreport.sources.readers.formats import FileReader
from rocreport.sources.readers.nested import Nested, paths
from rocreport.sources.slots import Column
from rocreport.sources.stores import InMemory

# Of a wider table, only the first columns and the label are looked at.
_SURVEYED = 1_200


def examples() -> list[str]:
    return sorted(
        each.name.removesuffix(".yaml")
        for each in resources.files("rocreport.specs").iterdir()
        if each.name.endswith(".yaml")
    )


def copy_example(name: str, output: Path | None) -> list[str]:
    if (name := name.removesuffix(".yaml")) not in examples():
        raise RocreportError(f"There is no example {quote(name)}. {suggest(name, examples(), 'examples')}")
    folder, target = resources.files("rocreport.specs"), output or Path(f"{name}.yaml")
    files = {target: folder.joinpath(f"{name}.yaml").read_bytes()}
    for data in re.findall(r"file: (data/[\w.]+)", files[target].decode()):
        content, path = folder.joinpath(data).read_bytes(), target.parent / data
        if not (path.is_file() and path.read_bytes() == content):
            files[path] = content
    return _create(files, target)


def _create(files: Mapping[Path, bytes], spec: Path) -> list[str]:
    for path in files:
        if os.path.lexists(path):
            raise RocreportError(
                f"{path} exists already, and init never overwrites. Move it, or choose another place with -o."
            )
    write_files(files)
    return [*(f"Wrote {path}" for path in files), f"Next: rocreport build {shlex.quote(str(spec))} --open"]


def from_table(
    data: Path, label: str | None, positive: str | None, output: Path | None, given: Mapping[str, Any]
) -> list[str]:
    """The lines to print. Without a label they list the likely ones, and nothing is written."""
    target = output or Path(f"{Path(data.name.removesuffix('.gz')).stem}.yaml")
    text, told = compose(data, label, positive, given, target)
    return told if text is None else told + _create({target: text.encode()}, target)


def compose(
    data: Path, label: str | None, positive: str | None, given: Mapping[str, Any], target: Path
) -> tuple[str | None, list[str]]:
    """The text of a spec to be kept at `target`, or None without a label, and the lines to print."""
    source = {"file": _path_from(target, data), **{name: value for name, value in given.items() if value}}
    try:
        table, columns = _opened(data, source, label, positive)
        rows = table.store.rows(columns)
        if label is None:
            return None, _likely_labels(table, columns, data)
        own = next((each for each in columns if each.key == key(label)), Column(label, ()))
        labels = table.labels(rows)
        spec = FirstSpec(source | {"label": own.name}, rows, own, [each for each in columns if each != own])
        spec.choose(dict(zip(labels.names, labels.sizes(None).tolist(), strict=True)), positive)
    except* SpecError as group:
        raise RocreportError(*(_for_init(each.message) for each in flatten(group))) from None
    return spec.text(from_system(target.stem)), spec.told


def _for_init(message: str) -> str:
    """There is no spec yet to put `names` in."""
    return re.sub(r"`names: \[(.*?)\]`", lambda found: f"`--names {found[1].replace(' ', '')}`", message)


def _path_from(target: Path, data: Path) -> str:
    folder = os.path.realpath(data.parent)
    with suppress(ValueError):  # No relative path leads to another drive.
        folder = os.path.relpath(folder, os.path.realpath(target.parent))
    return from_system(Path(folder, data.name).as_posix())


def _opened(
    data: Path, source: Mapping[str, Any], label: str | None, positive: str | None
) -> tuple[Columns, list[Column]]:
    """The table, and its columns of plain values, among them the paths into nested ones."""
    try:
        options = SourceOptions.model_validate({**source, "label": label, "positive": positive})
    except ValidationError as error:
        raise SpecError(str(error.errors()[0]["msg"]).removeprefix("Value error, ")) from None
    plan, parts = Plan("data", options), find_parts(str(data), Path())
    readers = [Nested(FileReader(path, from_system(path.name), options)) for path in parts]
    header = [name.strip() for name in readers[0].header(plan.columns)]
    repeats = Counter(map(key, header))
    columns = [Column(name, ()) for name in header if name and repeats[key(name)] == 1][:_SURVEYED]
    store = InMemory(plan, Inputs(data.name, readers), columns)
    rows = store.rows(columns)
    plain = [replace(each, name=path) for each in columns for path in paths(rows, each) or [each.name]]
    return Columns(plan, store, data.name, ()), list({each.key: each for each in plain}.values())


def _likely_labels(table: Columns, columns: list[Column], data: Path) -> list[str]:
    rows, found = table.store.rows(columns), []
    for column in columns:
        names = survey.few_values(rows, column, min(10, max(2, len(rows) // 2)))
        if len(names) > 1:
            counts = rows.categories(column).sizes(None)
            sizes = ", ".join(f"{name} ({count:,})" for name, count in zip(names, counts, strict=True))
            found.append((len(names), column.name, sizes))
    if not found:
        problem = f"No column of {data.name} has between 2 and 10 values"
        names_of = listing(each.name for each in columns)
        raise SpecError(f"{problem}. Name the true classes with --label; the columns are {names_of}.")
    found.sort(key=lambda each: each[0])
    command = f"rocreport init {shlex.quote(str(data))} --label {shlex.quote(found[0][1])} --positive VALUE"
    return [
        "These columns could hold the true class:",
        *(f"  {name}: {sizes}" for _, name, sizes in found),
        f"Next: {command}",
    ]
