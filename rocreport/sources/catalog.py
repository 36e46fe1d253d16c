"""Opens a spec's sources by name, each once and only when a job needs it."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from rocreport.base.errors import SpecError, flatten, raise_all
from rocreport.base.names import beside, from_system, key, listing, quote, suggest
from rocreport.base.terms import has_spec
from rocreport.sources.cells.column import Column
from rocreport.sources.models import model
from rocreport.sources.models.fit import fitted
from rocreport.sources.models.model import Model
from rocreport.sources.models.sample import drawn, theory
from rocreport.sources.options.follow_up import Horizon
from rocreport.sources.options.model import SampleOptions
from rocreport.sources.options.source import TYPES, SourceOptions
from rocreport.sources.read import frames
from rocreport.sources.read.base import Reader
from rocreport.sources.read.files import find_parts, refuse_repeats, skipped
from rocreport.sources.read.formats import FileReader
from rocreport.sources.read.records import from_columns
from rocreport.sources.read.vega import vega_reader
from rocreport.sources.shape import one_hot
from rocreport.sources.shape.joins import PREFIX
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.scan import Inputs, Scan
from rocreport.sources.stores.base import InMemory, Store
from rocreport.sources.stores.lazy_counts import LazyCounts
from rocreport.sources.stores.streamed import Streamed
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.derived.fitting import Fitter

# With `round`, a single file above this size is streamed, as parts without clusters always are.
STREAMED_ABOVE = 500_000_000
# Starts the name of a file that came with vega-datasets.
BUNDLED = "vega-datasets: "


@cache
def _first_reader() -> int:
    """The process that first read a table. A fork inherits the answer."""
    return os.getpid()


def refuse_fork() -> None:
    """Polars' threads do not survive a fork, and it would wait for them for ever."""
    if _first_reader() != os.getpid():
        problem = "This process is a fork of one that had read a table, so reading another would hang"
        remedy = 'Start workers with `multiprocessing.get_context("spawn")`, or use threads.'
        raise SpecError(f"{problem}. {remedy}")


def as_table(source: Dataset | Model, *at: str) -> Dataset:
    if not isinstance(source, Dataset):
        remedy = f"Give a table, or draw one with `sample: {{of: {source.name}, n: 1000}}`."
        raise SpecError(f"This needs rows, but the source {quote(source.name)} is a model. {remedy}", *at)
    return source


def as_model(source: Dataset | Model, *at: str) -> Model:
    if not isinstance(source, Model):
        remedy = f"Add a source with `fit: {{of: {source.name}, score: ...}}`, and use that."
        problem = f"This needs distributions, but the source {quote(source.name)} is a table"
        raise SpecError(f"{problem}. {remedy}", *at)
    return source


def _with_one_hot(plan: Plan, inputs: Inputs, expected: Sequence[Column], *, is_lazy: bool) -> Plan:
    """The plan with a column for each class, if `label` is a mapping or a pattern."""
    given = plan.options.label
    if given is None or (isinstance(given, str) and "*" not in given):
        return plan
    scores = [column for score in plan.scores for column in (score.column, score.predicted) if column]
    scan = Scan(plan, inputs, [*scores, *expected])
    header = scan.header()
    if isinstance(given, str):
        names = [*header, *(scan.header(prefixed=True) if given.startswith(PREFIX) else ())]
        if key(given) in map(key, names):
            return plan
        if not is_lazy and given.endswith("[*]"):
            names = InMemory(plan.changed(label=None, where={}), inputs, []).header(given.removesuffix("*]"))
        sifted = [condition.column for condition in plan.conditions]
        others = [*scores, *(other for other in expected if other.numeric), *plan.columns]
        taken = {column.key for column in others if column not in sifted}
        given = one_hot.by_class(given, [name for name in names if key(name) not in taken], inputs.name)
    return Plan(plan.name, plan.changed(label=one_hot.label_name(header)).options, given)


@dataclass
class Catalog:
    """`expected` has the columns that jobs declared, by source, so that one pass reads them all.

    A sweep gives a source other forms, which `variants` numbers. `expected` and `opened` are stored by `key`.
    The catalogs of all steps share them, and any `memory`, which caches the columns read from files.

    Every source with follow-up is given at the catalog's `horizon`. Without one, it is given at its last.
    """

    options: Mapping[str, SourceOptions]
    folder: Path
    seed: int
    frames: Mapping[str, Any]
    expected: dict[Hashable, list[Column]]
    opened: dict[Hashable, Dataset | Model] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    horizon: Horizon | None = None
    variants: Mapping[str, int] = field(default_factory=dict)
    memory: dict[Hashable, Any] | None = None
    _forms: dict[str, list[object]] = field(default_factory=dict)
    _at_horizons: dict[tuple[Hashable, Horizon], Dataset] = field(default_factory=dict)
    _opening: list[str] = field(default_factory=list)

    def key(self, name: str) -> Hashable:
        return (name, variant) if (variant := self.variants.get(name)) else name

    def varied(self, options: Mapping[str, SourceOptions], seed: int) -> "Catalog":
        """With these options, for a step of a sweep. A source that they leave unchanged is shared."""
        step, variants = replace(self, options=options, seed=seed), {}
        for name in options:
            forms, form = self._forms.setdefault(name, [self._form(name)]), step._form(name)
            if form not in forms:
                forms.append(form)
            variants[name] = forms.index(form)
        return replace(step, variants=variants)

    def _form(self, name: str) -> object:
        """What a source depends on: its options and any seed, and those of the sources it rests on."""
        names = [name]
        for source in names:
            bases = self.options[source].rests_on
            names += [base for base in bases if base in self.options and base not in names]
        return [(self.options[source], self.options[source].is_random and self.seed) for source in names]

    def get(self, name: str, *at: str) -> Dataset | Model:
        if name not in self.options:
            remedy = suggest(name, self.options, "sources")
            raise SpecError(f"There is no source {quote(name)}. {remedy}", *at)
        if name in self._opening:
            remedy = "Base it on a file or on classes."
            raise SpecError(f"The source {quote(name)} is made from itself. {remedy}", *at)
        if self.key(name) not in self.opened:
            plan = Plan(name, self.options[name])
            self._opening.append(name)
            try:
                self.opened[self.key(name)] = self._open(plan)
            except* SpecError as group:
                raise_all([mistake.under(*plan.at()) for mistake in flatten(group)])
            finally:
                self._opening.pop()
        source = self.opened[self.key(name)]
        if isinstance(source, Dataset) and self.horizon and source.plan.time:
            return self._at_horizon(source, self.horizon, *at)
        return source

    def by_horizon(self, name: str | None) -> list["Catalog"]:
        """A catalog for each horizon in a source's list. Without a name, that is the only source."""
        name = next(iter(self.options)) if name is None and len(self.options) == 1 else name
        if (options := self.options.get(name or "")) and isinstance(options.horizon, list):
            return [replace(self, horizon=horizon) for horizon in options.horizons]
        return [replace(self, horizon=None)]

    def _at_horizon(self, table: Dataset, wanted: Horizon, *at: str) -> Dataset:
        horizons = table.plan.options.horizons
        if (horizon := next((listed for listed in horizons if listed.length == wanted.length), None)) is None:
            problem = f"The source {quote(table.name)} lacks the horizon {wanted.key}, which this job runs at"
            raise SpecError(f"{problem}. Add it to its `horizon`, written the same way.", *at)
        if horizon == horizons[-1]:
            return table
        if (table.identity, horizon) not in self._at_horizons:
            assert isinstance(table.columns.store, InMemory)  # Follow-up needs the rows.
            # At each horizon other rows are censored, so no cached result carries over.
            plan, store = table.plan.at_horizon(horizon), table.columns.store.with_own_rows([])
            columns = replace(table.columns, plan=plan, store=store, fitter=self._fitter())
            self._at_horizons[table.identity, horizon] = Dataset(columns)
        return self._at_horizons[table.identity, horizon]

    def table(self, name: str, *at: str) -> Dataset:
        return as_table(self.get(name, *at), *at)

    def _open(self, plan: Plan) -> Dataset | Model:
        options = plan.options
        if options.classes is None:
            refuse_fork()
        if plan.name in self.frames:
            return self._supplied(plan)
        if options.classes is not None:
            return model.stated(plan, options.classes)
        if options.fit is not None:
            return fitted(plan, self.table(options.fit.of, "fit", "of"), options.fit)
        if options.sample is not None:
            return self._sample(plan, options.sample)
        if options.columns is not None:
            origin = f"the source {quote(plan.name)}"
            typed = from_columns(list(options.columns.items()), origin, "value", "columns")
            reader: Reader = replace(typed, origin=f"The source {quote(plan.name)}")
            return self._dataset(plan, Inputs("a typed table", [reader]))
        if options.vega is not None:
            reader, paths = vega_reader(options.vega, options)
            self.files |= {BUNDLED + path.name: path for path in paths}
            return self._dataset(plan, Inputs(f"{options.vega} (vega-datasets)", [reader]))
        if options.file is None and options.files is None:
            raise SpecError(f"This source has no data. Add one of {listing(TYPES, 'or')}.")
        return self._from_files(plan)

    def _from_files(self, plan: Plan) -> Dataset:
        options = plan.options
        patterns = options.files or {"": options.file or ""}
        by_label = {label: self._find(plan, pattern, label) for label, pattern in patterns.items()}
        paths = [path for parts in by_label.values() for path in parts]
        refuse_repeats(paths)
        names = self._named(plan, paths)
        readers = [
            FileReader(path, names[path], options, label if options.files else None, self.memory)
            for label, parts in by_label.items()
            for path in parts
        ]
        plan = plan.changed(dictionary=readers[0].dictionary(plan.dictionary))
        several = paths != [beside(self.folder, pattern) for pattern in patterns.values()]
        # Clusters take many passes, so a table that has them is held whole while it is small.
        size = sum(path.stat().st_size for path in paths)
        is_large = (several and not plan.cluster) or size > STREAMED_ABOVE
        streams = is_large and options.round is not None and options.scores
        is_whole = plan.needs_rows or options.long or (options.join and options.join.by)
        store = Streamed if streams and not is_whole else InMemory
        notes = [note for pattern in patterns.values() for note in skipped(pattern, self.folder)]
        origin = listing([Path(pattern).name for pattern in patterns.values()], most=4)
        return self._dataset(plan, Inputs(origin, readers, notes=notes), store)

    def _find(self, plan: Plan, pattern: str, label: str) -> list[Path]:
        try:
            return find_parts(pattern, self.folder)
        except SpecError as mistake:
            raise SpecError(mistake.message, "files", label) if plan.options.files else mistake from None

    def _named(self, plan: Plan, paths: Sequence[Path]) -> dict[Path, str]:
        """Each file's name in the report, also kept in `files`. Parent folders could name people."""
        try:
            root = os.path.commonpath([os.path.abspath(path.parent) for path in paths])  # noqa: PTH100
            names = {path: from_system(os.path.relpath(path, root)) for path in paths}
        except ValueError:  # They are on different drives.
            names = {path: from_system(path.name) for path in paths}
        for path, name in names.items():
            variant = self.variants.get(plan.name)
            other = f"{name} ({plan.name}, {variant})" if variant else f"{name} ({plan.name})"
            self.files[name if self.files.get(name, path) == path else other] = path
        return names

    def _joined(self, plan: Plan, inputs: Inputs) -> Inputs:
        if (join := plan.options.join) is None:
            return inputs
        try:
            names = self._named(plan, find_parts(join.file, self.folder))
        except SpecError as mistake:
            raise mistake.under("join") from None
        if join.by and (inputs.parts[1:] or len(names) > 1):
            problem = "A table in several files has no certain order, so it cannot be matched by position"
            raise SpecError(f"{problem}. Save it as one file, or match by a key with `on`.", "join", "by")
        reading = join.model_dump(include={"names", "sheet", "encoding", "delimiter"})
        options = plan.options.model_copy(update=reading)
        readers = [FileReader(path, name, options, memory=self.memory) for path, name in names.items()]
        return replace(inputs, joined=readers, notes=[*inputs.notes, *skipped(join.file, self.folder)])

    def _dataset(self, plan: Plan, inputs: Inputs, store: type[Store] = InMemory) -> Dataset:
        earlier = (plan.at_horizon(horizon) for horizon in plan.options.horizons[:-1])
        columns = [score.column for own in earlier for score in own.scores if score.reads]
        # A job names such a score as it would a column, but the table need have none of that name.
        renamed = {key(score.name) for score in plan.scores if score.reads}
        columns += (own for own in self.expected.get(self.key(plan.name), ()) if own.key not in renamed)
        inputs = replace(self._joined(plan, inputs), variant=self.variants.get(plan.name, 0))
        plan = _with_one_hot(plan, inputs, columns, is_lazy=store is LazyCounts)
        held = store(plan, inputs, columns)
        return Dataset(Columns(plan, held, inputs.name, self.by_horizon(plan.name)[-1]._fitter()))

    def _fitter(self) -> Fitter:
        return Fitter(self.table, self.seed)

    def _supplied(self, plan: Plan) -> Dataset:
        options = plan.options
        if options.type in ("classes", "fit", "sample"):
            problem = f"`data` gives a frame for this source, which is a `{options.type}`"
            raise SpecError(f"{problem}. Use a table's name.")
        name = f"The frame {quote(plan.name)}" if has_spec() else "The data"
        table = frames.wrap(self.frames[plan.name], name)
        option = plan.needs_rows or (options.join and "join") or (options.long and "long")
        if table.is_lazy and option:
            problem = f"`{option}` needs the rows themselves, but a lazy frame is only read as counts"
            raise SpecError(f"{problem}. Collect the columns that the spec uses, and pass those.", option)
        return self._dataset(plan, Inputs("a data frame", [table]), LazyCounts if table.is_lazy else InMemory)

    def _sample(self, plan: Plan, sample: SampleOptions) -> Dataset:
        parent = as_model(self.get(sample.of, "sample", "of"), "sample", "of")
        plan, frame = drawn(plan, parent, sample.n, self.seed)
        origin = f"a random sample of {quote(parent.name)} (seed {self.seed})"
        dataset = self._dataset(plan, Inputs(origin, [frames.wrap(frame, f"The sample {quote(plan.name)}")]))
        return replace(dataset, theory=theory(plan, parent))
