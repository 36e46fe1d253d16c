"""Opens an unknown table, and guesses its spec."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import ValidationError

from rocreport.base import limits
from rocreport.base.errors import SpecError, flatten, raise_all
from rocreport.base.names import from_system, key, listing, quote, quoted, suggest, words
from rocreport.base.terms import renaming
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import MISSING_LABELS, MISSING_NUMBERS, Rows, differing
from rocreport.sources.options.follow_up import Horizon
from rocreport.sources.options.source import CLASS, SourceOptions, needs_positive
from rocreport.sources.read.base import Reader
from rocreport.sources.read.files import find_parts
from rocreport.sources.read.formats import FileReader
from rocreport.sources.read.nested import paths
from rocreport.sources.shape import one_hot, positions
from rocreport.sources.shape.joins import PREFIX
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.scan import Inputs
from rocreport.sources.stores.base import InMemory
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.confidence import PREDICTED
from rocreport.starter.table import column_sets, guess, profile
from rocreport.starter.table.column_sets import Truth
from rocreport.starter.table.first_spec import FirstSpec
from rocreport.starter.table.request import Request

# Of a wider table, only the first columns and those that flags name are looked at.
_MOST_COLUMNS = 1_200
_READING = ("names", "sheet", "encoding", "decimal")
_LABEL = re.compile(r"\b(y|label|target|truth|true|actual|gold|outcome|class|diagnosis)\b")


class UnknownTable:
    """A table that has no spec yet, with any second table of true classes joined to it.

    `columns` hold plain values, and include the paths into nested ones. A column of the second table whose
    name the first has too is `join.NAME`. `told` has a line on the columns that were not read.
    """

    def __init__(self, request: Request) -> None:
        self.join = _join(request) if request.truth else None
        plan = Plan("data", _options(request, self.join))
        readers = _readers(request.table, plan.options)
        named, header = set(map(key, _named(request))), _header(readers[0], plan)
        inputs = Inputs(request.table.name, readers)
        if request.truth:
            inputs = replace(inputs, joined=_readers(request.truth, _options(_of_truth(request))))
            for name in _header(inputs.joined[0], plan).values():
                joined = PREFIX + name if key(name) in header else name
                header.setdefault(key(joined), joined)
        self.is_pattern = "*" in (request.label or "") and key(request.label or "") not in header
        if self.is_pattern:
            plan = plan.changed(label=None)
        most = _MOST_COLUMNS + 3 * limits.LABELS * self.is_pattern
        names = [name for at, name in enumerate(header.values()) if at < most or key(name) in named]
        told = [f"Looked at only the first {most:,} columns."] if len(names) < len(header) else []
        roots = [Column(name, ("columns", name)) for name in names]
        while faults := _unreadable(store := InMemory(plan, inputs, roots), named):
            roots = [root for root in roots if root.name not in faults]
            told += [f"Left a column out. {message}" for message in faults.values()]
        self.request, self.reader, self.told = request, Columns(plan, store, inputs.name), told
        rows = store.rows([])
        self.columns = [Column(path, ()) for root in roots for path in paths(rows, root) or [root.name]]
        if request.truth:
            self._drop_copies(request.truth)

    def _drop_copies(self, truth: Path) -> None:
        """Drops the second table's copy of a column that both have. Refuses a label whose copies differ."""
        rows, known = self.rows, {column.key: column for column in self.columns}
        label = key(self.request.label or "")
        for theirs in [column for column in self.columns if column.key.startswith(PREFIX)]:
            if (ours := known.get(theirs.key.removeprefix(PREFIX))) is None:
                continue
            if not differing(rows.ids(ours), rows.ids(theirs)).any():
                self.columns = [column for column in self.columns if column != theirs or column.key == label]
            elif ours.key == label:
                problem = f"Both tables have a column {quote(ours.name)}, with different values"
                remedy = f"For that of {from_system(truth.name)}, give --label {shlex.quote(theirs.name)}."
                raise SpecError(f"{problem}. {remedy} Name the table with the true classes second.")

    @property
    def rows(self) -> Rows:
        return self.reader.store.rows(self.columns)

    def column(self, name: str) -> Column:
        known = {column.key: column for column in self.columns}
        if key(name) not in known:
            remedy = suggest(name, (column.name for column in self.columns), "columns")
            raise SpecError(f"{from_system(self.request.table.name)} has no column {quote(name)}. {remedy}")
        return known[key(name)]

    def first_spec(self, target: Path) -> FirstSpec:
        """The spec to keep at `target`. Raises a Question if the table leaves too much open."""
        request, rows = self.request, self.rows
        assert request.label
        named = [self.column(name) for name in _named(request)[self.is_pattern :]]
        if twice := [column.name for at, column in enumerate(named) if column in named[:at]]:
            raise SpecError(f"The flags name {quote(twice[0])} twice. Give each column one part.")
        scores = set(map(self.column, request.score))
        free = [column for column in self.columns if column not in named or column in scores]
        told, truth = list(self.told), self._truth(free) if self.is_pattern else None
        given: object = None
        if truth is None:
            label, labels, given = named[0], self.reader.labels(rows), named[0].name
        else:
            free = [column for column in free if column not in set(truth.columns.values())]
            label = next(iter(truth.columns.values()))
            names = listing(column.name for column in truth.columns.values())
            if classes := self._one_hot(truth):
                classes.check(rows)
                label, rows = classes.label, classes.decoded(rows)
                given = column_sets.as_option(truth.pattern, truth.columns, self.columns)
            labels = rows.categories(label)
            kind = "one class" if given else "any number of labels"
            told.append(f"Took {names} for the truth, with {kind} in a row.")
        if missing := self._missing(labels.names):
            rows = self.reader.plan.changed(missing=missing).styled(rows)
        source = self._source(target, given, missing)
        spec = FirstSpec(request, source, rows, label, labels, free, self.columns, truth, told=told)
        if self.join and "on" in self.join:
            spec.told.append(f"Matched the rows of the two tables on {self.join['on']}.")
        elif self.join:
            spec.told.append("Matched the rows of the two tables by position, since they share no key.")
            spec.comments["join"] = "right if both have the same cases in the same order"
        guess.fill_in(spec)
        return spec

    def _source(self, target: Path, label: object, missing: list[str]) -> dict[str, Any]:
        """The keys of the source that follow from the flags, in the order in which the spec lists them."""
        request = self.request
        source: dict[str, Any] = {"file": _path_from(target, request.table)}
        if self.join and request.truth:
            source["join"] = self.join | {"file": _path_from(target, request.truth)}
        source |= {name: getattr(request, name) for name in _READING} | {"missing": missing, "label": label}
        for flag, typed in request.design.items():
            columns = [self.column(name).name for name in typed]
            source[flag] = columns if columns[1:] else columns[0]
        if request.time[1:]:
            source["time"] = dict(zip(("from", "to"), source["time"], strict=False))
        source |= {"horizon": _horizons(request.horizon), "public": request.public}
        return {name: value for name, value in source.items() if value}

    def _truth(self, free: Sequence[Column]) -> Truth:
        """The columns that the label's pattern names. A bare star takes only those that a model predicts."""
        pattern, rows = self.request.label or "", self.rows
        fits = one_hot.by_class(pattern, [column.name for column in free], self.request.table.name)
        numbers, faults = profile.numeric(rows, free)
        truth = column_sets.truth_for(pattern, column_sets.indicators(rows, free), numbers)
        outputs = {series.name for model in truth.models.values() for series in model.columns.values()}
        columns = {name: self.column(header) for name, header in fits.items() if header not in outputs}
        if pattern == "*" and not truth.columns:
            raise SpecError(
                "No two columns of 0 and 1 have probabilities. Give a pattern, such as --label 'y_*'."
            )
        if pattern == "*" or columns.keys() == truth.columns.keys():
            return truth
        # A column may have been passed over for one wrong cell, which is then the fault to report.
        one_hot.OneHot(Column(CLASS, ()), columns).require_marks(rows)
        if truth.models:
            raise_all(faults[:1])
            lacking = quoted(column.name for name, column in columns.items() if name not in truth.columns)
            problem = f"No column looks like the probability of {lacking}"
            raise SpecError(f"{problem}. Add that to the table, or leave the column out with --ignore.")
        return Truth(pattern, columns, {})

    def _one_hot(self, truth: Truth) -> one_hot.OneHot | None:
        """The truth as one class for each row, or None if a row may have any number of labels.

        Probabilities that sum to 1 imply one class.
        """
        name = one_hot.label_name(column.name for column in self.columns)
        classes = one_hot.OneHot(Column(name, ()), truth.columns)
        model = next(iter(truth.models.values()), None)
        if model is None or self.request.positive or (model.sum_to_one and not model.are_calls):
            return classes
        with suppress(SpecError):
            classes.check(self.rows)
            return classes if model.are_of_classes and (model.sum_to_one or model.are_logits) else None
        return None

    def likely_pattern(self) -> str | None:
        """The pattern of the 0/1 columns of truth, if the table has a model's output for each."""
        truth = column_sets.likely_truth(self.rows, self.columns, profile.numeric(self.rows, self.columns)[0])
        return truth.pattern if truth else None

    def _missing(self, classes: Sequence[str]) -> list[str]:
        """`missing` replaces the usual spellings, so those that the table has are listed too."""
        usual: set[str] = set()
        for column in self.columns if self.request.missing else ():
            with suppress(SpecError):
                cells = self.rows.spellings(column).cast(pl.String).str.strip_chars()
                usual.update(cells.filter(cells.str.to_lowercase().is_in(MISSING_NUMBERS)))
        return [*self.request.missing, *sorted(name for name in usual if key(name) not in map(key, classes))]

    def likely_labels(self, command: Sequence[str]) -> list[str]:
        """The lines that list the columns which could hold the true class."""
        rows, table, likely = self.rows, self.request.table, []
        for column in self.columns:
            names = profile.few_values(rows, column, min(10, max(2, len(rows) // 2)))
            if len(names) > 1:
                counts = rows.categories(column).sizes(None)
                sizes = ", ".join(f"{name} ({count:,})" for name, count in zip(names, counts, strict=True))
                likely.append((names, column.name, sizes))
        if not likely:
            problem = f"No column of {table.name} has between 2 and 10 values"
            names_of = listing(column.name for column in self.columns)
            remedy = f"Name the true classes with --label; the columns are {names_of}."
            if not self.request.truth:
                remedy += f" If they are in another table, run: {shlex.join([*command, 'TRUTH'])}"
            raise SpecError(f"{problem}. {remedy}")
        likely.sort(key=lambda entry: (_unlike_a_label(entry[1]), len(entry[0])))
        classes, label, _ = likely[0]
        command = [*command, "--label", label]
        if len(classes) == 2 and needs_positive(classes) and not self.request.positive:
            command += ["--positive", "VALUE"]
        return [
            "These columns could hold the true class:",
            *(f"  {name}: {sizes}" for _, name, sizes in likely),
            f"Next: {shlex.join(command)}",
        ]


def _unlike_a_label(name: str) -> tuple[bool, bool, bool]:
    """Sorts columns from the likeliest to hold the true class, by their names."""
    return bool(PREDICTED.search(words(name))), not _LABEL.search(words(name)), not name.startswith(PREFIX)


def _readers(table: Path, options: SourceOptions) -> list[FileReader]:
    return [FileReader(path, from_system(path.name), options) for path in find_parts(str(table), Path())]


def _header(reader: Reader, plan: Plan) -> dict[str, str]:
    """The names of a table's columns, by their keys."""
    header: dict[str, str] = {}
    for name in filter(None, map(str.strip, reader.header(plan.columns))):
        header.setdefault(key(name), name)
    return header


def _of_truth(request: Request) -> Request:
    assert request.truth
    return Request(request.truth, names=request.truth_names, decimal=request.decimal)


def _join(request: Request) -> dict[str, Any]:
    """The source's `join`: on a column of ids that both tables have, or else by position."""
    ours = UnknownTable(Request(request.table, **{name: getattr(request, name) for name in _READING}))
    with renaming("names", "truth-names"):
        theirs = UnknownTable(_of_truth(request))
    join: dict[str, Any] = {"file": str(request.truth)}
    if request.truth_names:
        join["names"] = request.truth_names
    their_keys = {column.key for column in theirs.columns}
    for column in (column for column in ours.columns if column.key in their_keys):
        here, there = (table.rows.ids(column) for table in (ours, theirs))
        is_id = positions.is_id_name(column.name) or there.cast(pl.Float64, strict=False).count() == 0
        shared = there.is_in(here.implode()).sum() if is_id and there.drop_nulls().is_unique().all() else 0
        # A column of row numbers overlaps any other column of numbers, so all of it must match.
        is_counter = positions.counts_rows(here) or positions.counts_rows(there)
        if shared >= (min(here.n_unique(), len(there)) if is_counter else 1):
            return join | {"on": column.name}
    return join | {"by": "position"}


def _named(request: Request) -> Sequence[str]:
    """The columns that flags name, the label first."""
    return [*filter(None, [request.label]), *chain(*request.design.values()), *request.score, *request.ignore]


def _horizons(given: Sequence[str]) -> object:
    """The source's `horizon`: one or a list, each a number or a length with its unit."""
    try:
        horizons = [Horizon.of(text, for_several="repeat --horizon") for text in given]
    except ValueError as error:
        raise SpecError(str(error)) from None
    values = [horizon.key if horizon.unit else horizon.amount for horizon in horizons]
    return values[0] if len(values) == 1 else values


def _options(request: Request, join: object = None) -> SourceOptions:
    """The options that bear on reading the cells."""
    options = {name: getattr(request, name) or None for name in ("label", "positive", "count", *_READING)}
    options["join"] = join
    if request.missing:
        options["missing"] = [*request.missing, *MISSING_LABELS]
    try:
        return SourceOptions.model_validate(options)
    except ValidationError as error:
        fault = error.errors()[0]  # Pydantic puts a prefix before a validator's message, but keeps its error.
        raise SpecError(str(fault.get("ctx", {}).get("error", fault["msg"]))) from None


def _unreadable(store: InMemory, named: set[str]) -> dict[str, str]:
    """Reads the table, and returns the error of each unreadable column, by its name.

    An error of the whole table, or of a column that a flag names, is raised.
    """
    mistakes: list[SpecError] = []
    try:
        store.rows([])
    except* SpecError as group:
        mistakes = flatten(group)
    faults = {str(fault.at[-1]): fault.message for fault in mistakes if fault.at[-2:-1] == ("columns",)}
    if len(faults) < len(mistakes) or named.intersection(map(key, faults)):
        raise_all(mistakes)
    return faults


def _path_from(target: Path, table: Path) -> str:
    folder = os.path.realpath(table.parent)
    with suppress(ValueError):  # No relative path leads to another drive.
        folder = os.path.relpath(folder, os.path.realpath(target.parent))
    return from_system(Path(folder, table.name).as_posix())
