"""A first spec: written for a table, or copied from the examples."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from rocreport.base import limits
from rocreport.base.errors import RocreportError, SpecError, flatten
from rocreport.base.names import from_system, key, listing, plural, quote, suggest
from rocreport.base.output import write_files
from rocreport.sources.catalog import Catalog
from rocreport.sources.dataset import Dataset
from rocreport.sources.options import SourceOptions
from rocreport.sources.readers.files import find_parts
from rocreport.sources.readers.formats import FileReader
from rocreport.sources.rows import Column, Rows, slot
from rocreport.stats.arrays import Floats

_YES = ("yes", "y", "positive", "pos", "case", "event", "+")
_ID = re.compile(
    r"(.*[ _.-])?(id|idx|mrn|uuid)|id[ _.-].*|index|row([ _.]?(n|no|number|names?|index))?|no\.?|nr|#"
    r"|unnamed: \d+|__index_level_\d+__|\.\.\.1|"
)
_RISK = re.compile(r"prob|risk|pred|score|^p(_|$)")
_WITH_CUTOFFS = 3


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
    data: Path, label: str | None, positive: str | None, output: Path | None, given: Mapping[str, str | None]
) -> list[str]:
    """The lines to print. Without a label they list the likely ones, and nothing is written."""
    target = output or Path(f"{Path(data.name.removesuffix('.gz')).stem}.yaml")
    source: dict[str, Any] = {
        "file": from_system(str(data)),
        **{name: value for name, value in given.items() if value},
    }
    try:
        reader = FileReader(find_parts(str(data), Path())[0], data.name, SourceOptions(**source))
        named = [Column(label, ())] if label else []
        header = [name.strip() for name in reader.header(named)]
        repeats = Counter(map(key, header))
        columns = [Column(name, ()) for name in header if name and repeats[key(name)] == 1]
        (rows,) = reader.read([*columns, *named])
        if not len(rows):
            raise SpecError(f"{data.name} has a header but no rows. Give a table with rows.")
        if label is None:
            return _likely_labels(rows, columns, data)
        draft = _Draft(source | {"label": next(name for name in header if key(name) == key(label))})
        draft.choose_classes(positive)
        draft.choose_scores(rows, [each for each in columns if each.key != key(label)])
    except* SpecError as group:
        raise RocreportError(*(each.message for each in flatten(group))) from None
    folder = os.path.relpath(os.path.realpath(data.parent), os.path.realpath(target.parent))
    draft.source["file"] = from_system(Path(folder, data.name).as_posix())
    return draft.told + _create({target: draft.text(from_system(target.stem)).encode()}, target)


def _likely_labels(rows: Rows, columns: list[Column], data: Path) -> list[str]:
    found = []
    for column in columns:
        try:
            values = rows.categories(column) if rows.distinct(column) <= 50 else None
        except SpecError:
            continue  # Nested values are no labels.
        if values and 2 <= len(values.names) <= min(10, max(2, len(rows) // 2)):
            sizes = ", ".join(
                f"{name} ({count:,})" for name, count in zip(values.names, values.sizes(None), strict=True)
            )
            found.append((len(values.names), column.name, sizes))
    if not found:
        names = listing(each.name for each in columns)
        raise SpecError(
            f"No column of {data.name} has between 2 and 10 values. Name the true classes with --label; "
            f"the columns are {names}."
        )
    found.sort(key=lambda each: each[0])
    command = f"rocreport init {shlex.quote(str(data))} --label {shlex.quote(found[0][1])} --positive VALUE"
    return [
        "These columns could hold the true class:",
        *(f"  {name}: {sizes}" for _, name, sizes in found),
        f"Next: {command}",
    ]


def _yaml(value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if re.fullmatch(r"[^\W\d][\w./-]*|\.\./[\w./-]+|0|[1-9][0-9]{0,9}", value) and value.lower() != "null":
        return value
    return (
        "'" + value.replace("'", "''") + "'" if value.isprintable() else json.dumps(" ".join(value.split()))
    )


@dataclass
class _Draft:
    source: dict[str, Any]
    comments: dict[str, str] = field(default_factory=dict)
    risks: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    told: list[str] = field(default_factory=list)

    def _table(self, **more: Any) -> Dataset:
        return Catalog({"data": SourceOptions(**self.source, **more)}, Path(), 0, {}, {}).table("data")

    def choose_classes(self, positive: str | None) -> None:
        sizes = self._table(positive=positive).class_sizes()
        typos = _typos(sizes)
        if positive is None:
            real = [name for name in sizes if name not in typos]
            logical = set(map(key, real)) in ({"0", "1"}, {"false", "true"})
            named = [name for name in real if key(name) in (("1", "true") if logical else _YES)]
            positive = (
                named[0] if named and len(real) == 2 else min(reversed(real), key=lambda name: sizes[name])
            )
            if not logical:
                self.comments["positive"] = "a guess: check that this is the class to detect"
                self.told.append(
                    f"Took {quote(positive)} as the positive class. If it is not, "
                    "change `positive:` in the spec."
                )
        self.source["positive"] = positive
        others = [name for name in sizes if key(name) != key(positive)]
        if len(others) > 1 and not typos.intersection(others):
            self.source["negative"] = others
            self.comments["negative"] = "check that none of these is a typo"
            self.told.append(f"Took {listing(map(quote, others))} together as the negative class.")
        self._table().sides()

    def choose_scores(self, rows: Rows, columns: list[Column]) -> None:
        labels = rows.categories(Column(self.source["label"], ()), [self.source["positive"]])
        scores: list[str] = []
        faults: list[SpecError] = []
        positive = labels.codes == labels.index(self.source["positive"])
        for column in columns:
            try:
                values = rows.numbers(column)
            except SpecError as fault:
                cells = rows.frame[slot(column)].drop_nulls().head(200).to_list()
                mostly_numbers = 2 * sum(
                    bool(re.fullmatch(r" *[<>]?[-+]?[0-9.,]+ *%? *", str(each))) for each in cells
                ) > len(cells)
                faults += [fault] * mostly_numbers
                continue
            known = ~np.isnan(values)
            usable = (known & positive).any() and (known & ~positive & (labels.codes >= 0)).any()
            if not usable or values[known].min() == values[known].max() or _is_id(column, values):
                self.skipped.append(column.name)
            elif len(scores) < limits.SCORES:
                scores.append(column.name)
                self.risks += [column.name] * _is_risk(column, values[known])
        if not scores:
            raise (
                faults[0]
                if faults
                else SpecError(
                    "The table has no numeric column to use as a score. "
                    "Add one, or write a spec with `levels:`."
                )
            )
        self.source["scores"] = scores
        self.told += [f"Left a column out. {each.message}" for each in faults]
        if self.skipped:
            self.told.append(f"Left out as ids, empty or constant: {listing(self.skipped)}.")
        self.told.append(f"Found {plural(len(scores), 'score')}: {listing(scores)}.")

    def text(self, title: str) -> str:
        scores = self.source["scores"]
        self.comments |= {"label": "the true class"} | (
            {"scores": f"left out as ids, empty or constant: {' '.join(listing(self.skipped).split())}"}
            if self.skipped
            else {}
        )
        lines = [f"title: {_yaml(title)}", "", "sources:", "  data:"]
        lines += [
            f"    {name}: {_yaml(value)}" + (f"  # {self.comments[name]}" if name in self.comments else "")
            for name, value in self.source.items()
        ]
        lines += [
            "    # direction: lower  # if low values point to the positive class",
            "",
            "jobs:",
            "  - kind: roc",
            "  - kind: threshold",
        ]
        lines += ["    cutoff: youden  # or a number, {sensitivity: 0.9}, {costs: {false_negative: 5}}, ..."]
        lines += [f"    scores: {_yaml((self.risks or scores)[:_WITH_CUTOFFS])}"] * (
            len(scores) > _WITH_CUTOFFS
        )
        lines += [
            "    # prevalence: 0.1  # if it differs where the test will be used",
            "  - kind: precision_recall",
        ]
        for kind in ("calibration", "decision_curve") * bool(self.risks):
            lines += [
                f"  - kind: {kind}",
                f"    scores: {_yaml(self.risks)}  # these look like probabilities",
            ]
        return "\n".join([*lines, ""])


def _typos(sizes: Mapping[str, int]) -> set[str]:
    """Further labels in a single row, or that differ by a stray stop. They are left to be refused."""
    names = sorted(sizes, key=lambda name: -sizes[name])
    bare = [key(name).rstrip(".,;:?!*") for name in names]
    return {name for at, name in enumerate(names) if at > 1 and (sizes[name] == 1 or bare[at] in bare[:at])}


def _is_id(column: Column, values: Floats) -> bool:
    known = values[~np.isnan(values)]
    if not np.array_equal(known, known.round()):
        return False
    if _ID.fullmatch(column.key) or re.search("[a-z](Id|ID)$", column.name):
        return True
    if len(np.unique(known)) < len(known):
        return False
    named = re.search(r"patient|subject|sample|case|record|participant|number", column.key)
    return bool(named or (np.diff(known) == 1).all() or (len(known) > 20 and np.ptp(known) == len(known) - 1))


def _is_risk(column: Column, values: Floats) -> bool:
    within = values.min() >= 0 and values.max() <= 1 and not np.isin(values, (0, 1)).all()
    return bool(within and (np.ptp(values) > 0.5 or _RISK.search(column.key)))
