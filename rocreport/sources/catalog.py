"""Opens a spec's sources by name, each once and only when a job needs it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rocreport.base.errors import SpecError, flatten, raise_all
from rocreport.base.names import from_system, listing, quote, suggest
from rocreport.sources import model
from rocreport.sources.columns import Columns
from rocreport.sources.dataset import Dataset
from rocreport.sources.fit import fitted
from rocreport.sources.model import Model
from rocreport.sources.model_options import SampleOptions
from rocreport.sources.options import TYPES, SourceOptions
from rocreport.sources.readers.base import FrameReader, Reader
from rocreport.sources.readers.files import FileReader, beside, find_parts, vega_reader
from rocreport.sources.readers.records import from_columns
from rocreport.sources.rows import Column
from rocreport.sources.sample import drawn, theory
from rocreport.sources.scores import declared_scores
from rocreport.sources.stores import InMemory, Plan, Pushed, Store, Streamed

# With `round`, a single file above this size is streamed, as parts always are.
STREAMED_ABOVE = 500_000_000


def as_table(source: Dataset | Model, *at: str) -> Dataset:
    if not isinstance(source, Dataset):
        remedy = f"Give a table, or draw one with `sample: {{of: {source.name}, n: 1000}}`."
        raise SpecError(f"This needs rows, but the source {quote(source.name)} is a model. {remedy}", *at)
    return source


def as_model(source: Dataset | Model, *at: str) -> Model:
    if not isinstance(source, Model):
        remedy = f"Add a source with `fit: {{of: {source.name}, score: ...}}`, and use that."
        raise SpecError(
            f"This needs distributions, but the source {quote(source.name)} is a table. {remedy}", *at
        )
    return source


@dataclass
class Catalog:
    """`expected` has the columns that jobs declared, by source, so that one pass reads them all."""

    options: Mapping[str, SourceOptions]
    folder: Path
    seed: int
    frames: Mapping[str, Any]
    expected: Mapping[str, Sequence[Column]]
    opened: dict[str, Dataset | Model] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    _opening: list[str] = field(default_factory=list)

    def get(self, name: str, *at: str) -> Dataset | Model:
        if name not in self.options:
            raise SpecError(
                f"There is no source {quote(name)}. {suggest(name, self.options, 'sources')}", *at
            )
        if name in self._opening:
            raise SpecError(
                f"The source {quote(name)} is made from itself. Base it on a file or on classes.", *at
            )
        if name not in self.opened:
            plan = Plan(name, self.options[name])
            self._opening.append(name)
            try:
                self.opened[name] = self._open(plan)
            except* SpecError as group:
                raise_all([mistake.under(*plan.at()) for mistake in flatten(group)])
            finally:
                self._opening.pop()
        return self.opened[name]

    def table(self, name: str, *at: str) -> Dataset:
        return as_table(self.get(name, *at), *at)

    def model(self, name: str, *at: str) -> Model:
        return as_model(self.get(name, *at), *at)

    def _open(self, plan: Plan) -> Dataset | Model:
        options = plan.options
        if plan.name in self.frames:
            return self._supplied(plan)
        if options.classes is not None:
            return model.stated(plan, options.classes)
        if options.fit is not None:
            return fitted(plan, self.table(options.fit.of, "fit", "of"), options.fit)
        if options.sample is not None:
            return self._sample(plan, options.sample)
        if options.columns is not None:
            typed = from_columns(
                list(options.columns.items()), f"the source {quote(plan.name)}", "value", "columns"
            )
            reader: Reader = replace(typed, origin=f"The source {quote(plan.name)}")
            return self._dataset(plan, [reader], "the spec's own columns")
        if options.vega is not None:
            reader, paths = vega_reader(options.vega, options)
            self.files |= {f"vega-datasets: {path.name}": path for path in paths}
            return self._dataset(plan, [reader], f"{options.vega} (vega-datasets)")
        if options.file is None:
            raise SpecError(f"This source has no data. Add one of {listing(TYPES, 'or')}.")
        parts = find_parts(options.file, self.folder)
        several = parts != [beside(self.folder, options.file)]
        # Only the file's own name goes into a report, since its folders may name people.
        root = os.path.commonpath([path.parent for path in parts])
        names = {from_system(os.path.relpath(path, root)): path for path in parts}
        for name, path in names.items():
            self.files[name if self.files.get(name, path) == path else f"{name} ({plan.name})"] = path
        large = several or parts[0].stat().st_size > STREAMED_ABOVE
        stream = large and options.round is not None and not plan.needs_rows
        readers = [FileReader(path, name, options) for name, path in names.items()]
        return self._dataset(plan, readers, Path(options.file).name, stream=stream)

    def _dataset(
        self, plan: Plan, readers: Sequence[Reader], origin: str, *, stream: bool = False
    ) -> Dataset:
        scores = declared_scores(plan.options, plan.at())
        expected = self.expected.get(plan.name, ())
        columns = [each.column for each in scores]
        rated = {each.column.key for each in scores if each.levels}
        expected = [each for each in expected if not (each.numeric and each.key in rated)]
        store: Store = InMemory(plan, readers, [*columns, *expected])
        return Dataset(
            Columns(
                plan,
                Streamed(plan, readers, columns, expected) if stream and columns else store,
                origin,
                scores,
            )
        )

    def _supplied(self, plan: Plan) -> Dataset:
        from rocreport.sources.readers import frames

        if plan.options.type in ("classes", "fit", "sample"):
            raise SpecError(
                f"`data` gives a frame for this source, which is a `{plan.options.type}`. Use a table's name."
            )
        wrapped = frames.wrap(self.frames[plan.name], f"The frame {quote(plan.name)}")
        origin = "a data frame"
        if isinstance(wrapped, frames.EagerReader):
            return self._dataset(plan, [wrapped], origin)
        if option := plan.needs_rows:
            problem = f"`{option}` needs the rows themselves, but a lazy frame is only read as counts"
            raise SpecError(f"{problem}. Collect the columns that the spec uses, and pass those.", option)
        scores = declared_scores(plan.options, plan.at())
        store = Pushed(plan, wrapped, [each.column for each in scores], self.expected.get(plan.name, ()))
        return Dataset(Columns(plan, store, origin, scores))

    def _sample(self, plan: Plan, sample: SampleOptions) -> Dataset:
        parent = self.model(sample.of, "sample", "of")
        plan, frame = drawn(plan, parent, sample.n, self.seed)
        reader = FrameReader(frame, frame.columns, f"The sample {quote(plan.name)}")
        dataset = self._dataset(plan, [reader], f"a random sample of {quote(parent.name)} (seed {self.seed})")
        return replace(dataset, theory=theory(plan, parent, dataset.declared[0]))
