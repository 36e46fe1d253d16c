"""The parts that a job splits its source into, each one's estimates, and the tidy result that they make."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar, cast

import numpy as np
import polars as pl

from rocreport.base import progress
from rocreport.base.scores import ScoreLabel
from rocreport.results.tidy import MeasureLabel, Record, Repeats, Tidy, estimates_frame, from_records, stacked
from rocreport.sources.catalog import as_table
from rocreport.sources.models.model import Model
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By, are_periods
from rocreport.sources.study.scores import Score
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.base import BaseMeasure
from rocreport.stats.measures.flagged import Flagged
from rocreport.stats.subjects import AnySubject, Estimable, Repeated


def keyed(name: str, measured: Measured) -> dict[str, Any]:
    """An estimate as the results file holds it."""
    return {name: measured.value, f"{name}_se": measured.se, f"{name}_ci": measured.interval}


def measure_label(measure: BaseMeasure) -> MeasureLabel:
    return MeasureLabel(measure.title, measure.noun, measure.bounds, measure.ideal, measure.better)


def estimate_record(name: str, measured: Measured, **of: Any) -> Record:
    """An estimate as a row of `Tidy.estimates`. `of` has the columns that identify it, such as `group`."""
    low, high = measured.interval or (None, None)
    method = measured.method and measured.method.name.lower()
    numbers = {"value": measured.value, "se": measured.se, "low": low, "high": high}
    return of | {"measure": name, **numbers, "method": method}


@dataclass(frozen=True, eq=False)
class Part:
    """All of a source, or one `group` of it. `values` are its results, to which a job may add.

    Rival models of several classes or labels have a part each, named `model`, and are on the same rows.
    """

    source: Dataset | Model
    estimator: Estimator
    group: str | None
    model: str | None = field(default=None, kw_only=True)
    values: dict[str, Any] = field(default_factory=dict, kw_only=True)
    measures: dict[str, BaseMeasure] = field(default_factory=dict, kw_only=True)
    estimates: dict[str, Measured] = field(default_factory=dict, kw_only=True)
    records: list[Record] = field(default_factory=list, kw_only=True)

    @property
    def name(self) -> str | None:
        """The name of its score or model."""
        return self.model

    @property
    def title(self) -> str:
        return self.model or ""

    @property
    def keys(self) -> Record:
        """The columns that its rows of any frame start with."""
        return {"score": self.name, "group": self.group}

    @property
    def scores(self) -> list[Score]:
        """The scores that a row must have, to count in a paired comparison of this part."""
        return []

    @property
    def group_title(self) -> str | None:
        """Its group in the study's own words."""
        return None if self.group is None else self.table.title

    @property
    def table(self) -> Dataset:
        """The source as a table. Raises a SpecError if it is a model."""
        return as_table(self.source, "source")

    def subject(self, measure: Any, table: Dataset | None = None) -> Estimable:
        """The measure with its data, in this table or in another view of it."""
        raise NotImplementedError

    def mean(self, measure: Any, table: Dataset | None = None) -> AnySubject:
        """As `subject`, but over the table's repeats if it has any."""
        return (table or self.table).subject(partial(self.subject, measure))

    @property
    def is_unlabelled(self) -> bool:
        """Whether its rows have results but no labels, as the latest month's may."""
        return False

    @property
    def flagged(self) -> str | None:
        """The name of the share flagged, if that is among its measures."""
        return next((name for name, measure in self.measures.items() if isinstance(measure, Flagged)), None)

    def stated_cutoff(self, name: str) -> float | None:
        """The cut-off that a measure is taken at, if any, with the digits that the report gives it."""
        return None

    def measure(self, measure: Any) -> Measured:
        """An estimate that stays out of the results."""
        return self.estimator.of(self.mean(measure))

    def record(self, name: str, measured: Measured, **of: Any) -> dict[str, Any]:
        """Adds a row to the frame of estimates, and gives the keys that the results file would have."""
        self.records.append(estimate_record(name, measured, **self.keys, **of))
        return keyed(name, measured)

    def estimate(self, name: str, measure: BaseMeasure) -> Measured:
        """Puts `name`, `name_se` and `name_ci` into the results, and any `folds.name` and `repeats.name`."""
        self.measures[name], self.estimates[name] = measure, self.measure(measure)
        self.values.update(self.record(name, self.estimates[name]))
        if folds := self.over_folds(name, measure):
            self.values.setdefault("folds", {})[name] = folds
        if isinstance(self.source, Dataset) and self.source.repeats:
            mean = cast(Repeated, self.mean(measure))
            self.values.setdefault("repeats", {})[name] = self._in_repeats(name, mean)
        return self.estimates[name]

    def _in_repeats(self, name: str, mean: Repeated) -> dict[str, float | None]:
        """Records the value in each repeat. Outside groups, each reader's value also gets an interval."""
        values = {}
        for repeat, subject in zip(mean.names, mean.singles, strict=True):
            estimate = Measured(subject.value)
            if mean.by == "reader" and self.group is None:
                estimate = self.estimator.once(subject, f"{subject.measure.noun} of each reader")
            values[repeat] = self.record(name, estimate, repeat=repeat)[name]
        return values

    def over_folds(self, name: str, measure: BaseMeasure, **of: Any) -> dict[str, Any] | None:
        """Records the value in each fold and their mean, and gives them as results."""
        if not isinstance(self.source, Dataset) or not (folds := self.source.folds()):
            return None
        subjects = {fold: self.mean(measure, view) for fold, view in folds.items()}
        joint = self.estimator.joint(list(subjects.values()), same_rows=False)
        known = joint.values[np.isfinite(joint.values)]
        sd = float(known.std(ddof=1)) if len(known) > 1 else None
        values = {fold: subject.value for fold, subject in subjects.items()}
        for fold, value in values.items():
            self.record(name, Measured(value), fold=fold, **of)
        mean = Measured(*joint.mean())
        if measure.grows_by_chance:  # A mean keeps the bias of small folds, which its interval would hide.
            mean = Measured(mean.value)
        self.record(name, mean, over_folds="mean", **of)
        self.record(name, Measured(sd), over_folds="sd", **of)
        return {"each": values, "sd": sd, **keyed("mean", mean)}


def _repeats(parts: Sequence[Part]) -> Repeats | None:
    """The source's repeats, for tables and charts. A bare number or letter gets a title like "Reader 3"."""
    table = parts[0].source
    if not (isinstance(table, Dataset) and (noun := table.plan.repeated_by) and parts[0].measures):
        return None
    means = [cast(Repeated, part.mean(next(iter(part.measures.values())))) for part in parts]
    # Hiding only the small repeats would not do, since the mean and the other repeats reveal them.
    is_shown = all(own.sample.size >= table.min_rows for mean in means for own in mean.singles)
    titles, lead = {name: view.title for name, view in table.repeats.items() if is_shown}, noun.capitalize()
    titles = {
        name: f"{lead} {own}" if own.isdigit() or len(own) == 1 else own for name, own in titles.items()
    }
    return Repeats(noun, {len(mean.names) for mean in means}, titles)


P = TypeVar("P", bound=Part)


@dataclass(frozen=True)
class Split(Generic[P]):
    """Some parts on the `whole` source, and the same in each of the `groups` that `by` makes.

    With `pool`, the result also has each measure pooled across the groups. `reference` is the index in
    `whole` of the part that the others are compared with.
    """

    whole: list[P]
    groups: dict[str, list[P]]
    by: By | None
    pool: bool = False
    reference: int | None = None

    def __iter__(self) -> Iterator[P]:
        """Each part on the whole source, followed by its groups."""
        parts = [part for whole in self.whole for part in (whole, *self.groups_of(whole))]
        return progress.counted(parts, "part") if parts[1:] else iter(parts)

    def groups_of(self, whole: P) -> list[P]:
        at = self.whole.index(whole)
        return [parts[at] for parts in self.groups.values()]

    @property
    def confidence(self) -> float:
        return self.whole[0].estimator.confidence

    def frame(
        self, rows_of: Callable[[P], pl.DataFrame | None], parts: Iterable[P] | None = None
    ) -> pl.DataFrame:
        """Stacks the frames of all parts, or of some, and adds the columns `score` and `group`."""
        frames = ((part, rows_of(part)) for part in (self if parts is None else parts))
        pieces = [(part, rows) for part, rows in frames if rows is not None]
        keys = from_records(part.keys for part, _ in pieces)
        repeats = np.repeat(np.arange(len(pieces)), [rows.height for _, rows in pieces])
        return keys[repeats].hstack(stacked(rows for _, rows in pieces)) if len(repeats) else pl.DataFrame()

    def tidy(self, at: Mapping[str, Any] | None = None, **frames: pl.DataFrame) -> Tidy:
        """The parts' estimates, with the job's `frames`. `at` gives defaults for columns like `threshold`."""
        first = self.whole[0]
        estimates = estimates_frame([record for part in self for record in part.records])
        if at:
            estimates = estimates.with_columns(pl.col(name).fill_null(value) for name, value in at.items())
            keys = pl.exclude("value", "se", "low", "high", "method")
            estimates = estimates.unique(keys, maintain_order=True)
        return Tidy(
            estimates,
            {name: rows for name, rows in frames.items() if rows.height},
            measures={name: measure_label(own) for part in self.whole for name, own in part.measures.items()},
            scores={own.model: ScoreLabel(own.model, own.model) for own in self.whole if own.model},
            score_noun="model" if first.model else "score",
            reference=None if self.reference is None else self.whole[self.reference].name,
            groups=list(self.groups),
            by=first.table.by_title(self.by) if self.by else "",
            ordered=bool(self.by and first.table.is_ordered(self.by)),
            periods=bool(self.by and are_periods(self.by, list(self.groups))),
            confidence=self.confidence,
            min_rows=first.source.min_rows if isinstance(first.source, Dataset) else 1,
            at=at or {},
            repeats=_repeats(self.whole),
        )
