"""A job's breakdown by score and group, each part's estimates, and the tidy result that they make."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any, Generic, TypeVar, cast

import numpy as np
import polars as pl

from rocreport.base import limits, progress
from rocreport.base.names import listing, quote
from rocreport.base.notes import Note, Provenance
from rocreport.base.scores import ScoreLabel
from rocreport.jobs.shared import followed, pooling
from rocreport.jobs.shared.contract import Context, ScoredJob, WithGroups, WithPooling, WithReference
from rocreport.results.result import Result
from rocreport.results.text import Estimate, Headline
from rocreport.results.tidy import MeasureLabel, Record, Repeats, Tidy, estimates_frame, from_records, stacked
from rocreport.sources.catalog import as_table
from rocreport.sources.models.model import Model
from rocreport.sources.study import provenance
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By, are_periods
from rocreport.sources.study.scores import Score
from rocreport.stats.cases import Cases
from rocreport.stats.concordance import PairMeasure
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.base import BaseMeasure, CellMeasure, Measure
from rocreport.stats.measures.flagged import Flagged
from rocreport.stats.subjects import AnySubject, Estimable, Repeated, Subject

_NO_SPREAD = "the data show no spread in it, as when the classes do not overlap or one has a single member"


def keyed(name: str, measured: Measured) -> dict[str, Any]:
    """An estimate as the results file holds it."""
    return {name: measured.value, f"{name}_se": measured.se, f"{name}_ci": measured.interval}


def measure_label(measure: BaseMeasure) -> MeasureLabel:
    return MeasureLabel(measure.title, measure.noun, measure.bounds, measure.ideal, measure.better)


def has_cutoffs(counts: Counts) -> bool:
    """False if a privacy grid left no cut-off. The curve would then be the diagonal, whatever the AUC."""
    return len(counts.keys) > 1 or not counts.is_coarse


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


@dataclass(frozen=True, eq=False)
class ScorePart(Part):
    """One score on two classes."""

    binary: Binary[Curve]

    @property
    def score(self) -> Score:
        return self.binary.score

    @property
    def name(self) -> str:
        return self.score.name

    @property
    def title(self) -> str:
        return self.score.title

    @property
    def scores(self) -> list[Score]:
        return [self.score]

    @property
    def label(self) -> str:
        return self.score.title if self.group is None else f"{self.score.title}, {self.group_title}"

    @property
    def in_prose(self) -> str:
        return self.score.title if self.group is None else f"{self.score.title} in {quote(self.group_title)}"

    @property
    def is_unlabelled(self) -> bool:
        return self.binary.is_unlabelled

    @property
    def prevalence(self) -> float | None:
        cases = self.binary.cases
        return self.binary.curve.prevalence if cases is None or cases.counts.total else None

    def cases(self, table: Dataset | None = None, *, as_risks: bool = False) -> Cases:
        table = table or self.table
        return cast(Cases, (table.risks if as_risks else table.binary)(self.score).cases)

    @property
    def shown(self) -> Curve:
        """The curve to draw: a model's own, or that of a table's shown cases."""
        return self.table.shown(self.score).counts if self.binary.cases else self.binary.curve

    def subject(self, measure: Measure, table: Dataset | None = None) -> Subject:
        if isinstance(measure, PairMeasure):
            return cast(Subject, followed.subject(measure, table or self.table, self.score))
        if isinstance(measure, Flagged) and not measure.prevalence:
            return Subject.of(measure, (table or self.table).scored(self.score))
        return Subject.of(measure, self.cases(table, as_risks=measure.needs == "risk"))

    def measure(self, measure: Measure) -> Measured:
        """As `Part.measure`. A value from known distributions is exact, and has no interval."""
        if self.binary.cases is None and measure.needs != "risk":
            return Measured(measure.value(cast(Counts, self.binary.curve)))
        return super().measure(measure)

    def stated_cutoff(self, name: str) -> float | None:
        measure = self.measures[name]
        return self.binary.rounded(measure.cutoff) if isinstance(measure, CellMeasure) else None

    def flags_unlabelled(self, table: Dataset | None = None) -> bool:
        """Whether its share flagged counts rows that its other measures leave out."""
        if not (self.flagged and self.binary.n_unlabelled):
            return False
        everyone = self.subject(cast(Measure, self.measures[self.flagged]), table)
        return everyone.sample.size > self.cases(table).size

    def without_intervals(self) -> dict[str, list[str]]:
        """The names of the estimates that lack the interval that they usually have, by the reason."""
        names: dict[str, list[str]] = {}
        for name, estimate in self.estimates.items():
            measure = cast(Measure, self.measures[name])
            if estimate.value is None or estimate.interval or not measure.has_interval:
                continue
            if self.table.prevalence and self.subject(measure).is_stated:
                continue
            cause = "it is infinite" if np.isinf(estimate.value) else measure.why_no_interval(self.cases())
            if isinstance(mean := self.mean(measure), Repeated):
                cause = cause or mean.why_no_interval
            names.setdefault(cause or _NO_SPREAD, []).append(name)
        return names

    @property
    def score_label(self) -> ScoreLabel:
        """The score's label, plus what its values show: whether it is a yes/no test, and their titles."""
        cases, score = self.binary.cases, self.score
        if cases is None or score.levels or len(cases.counts.keys) > limits.CLASSES:
            return score.label
        values = cases.counts.scores.tolist()
        titles = self.table.plan.dictionary.values(score.name, map(str, values))
        words = {value: titles[str(value)] for value in values if titles[str(value)] != str(value)}
        is_yes_no = len(values) == 2
        answers = (values[1], values[0]) if is_yes_no else None
        return replace(
            score.label, words=words if is_yes_no or len(words) == len(values) else {}, answers=answers
        )

    def cell(self, name: str) -> Estimate:
        return Estimate(self.estimates[name].value, self.estimates[name].interval)

    def headline(self, name: str, title: str | None = None, of: str | None = None) -> Headline:
        return Headline(title or self.measures[name].title, self.cell(name), of or self.label)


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


class Breakdown(Split[ScorePart]):
    """Each score on the whole source, and in each group."""

    @classmethod
    def of(cls, job: ScoredJob, context: Context) -> "Breakdown":
        """Splits the source by the job's `scores` and, for a GroupedJob, by its `by`."""
        source = context.source()
        if isinstance(source, Dataset) and source.prevalence and getattr(job, "prevalence", None):
            source = replace(source, as_sampled=True)  # The job's own replaces the source's.
        scores, by = source.scores(job.scores), job.by if isinstance(job, WithGroups) else None

        def parts(view: Dataset | Model, group: str | None = None) -> list[ScorePart]:
            binaries: list[Binary[Curve]] = [view.binary(score) for score in scores]
            return [ScorePart(view, context.estimator, group, own, values=own.tally) for own in binaries]

        whole, views = parts(source), as_table(source, "by").groups(by) if by else {}
        groups = {name: parts(view, name) for name, view in views.items()}
        names = [score.name for score in scores]
        reference = job.reference_among(names) if isinstance(job, WithReference) else None
        return cls(whole, groups, by, isinstance(job, WithPooling) and bool(job.pool), reference)

    @property
    def drawn(self) -> list[ScorePart]:
        """The parts that have a curve. A group that is too small for any cut-off of its own has none."""
        return [
            part for part in self if part.group is None or has_cutoffs(part.table.shown(part.score).counts)
        ]

    @property
    def on_rows(self) -> bool:
        return self.whole[0].binary.cases is not None

    @property
    def values(self) -> dict[str, Any]:
        """`scores.<score>`, and the same under `groups.<group>`."""

        def scores(parts: list[ScorePart]) -> dict[str, Any]:
            return {"scores": {part.score.name: part.values for part in parts}}

        groups = {name: scores(parts) for name, parts in self.groups.items()}
        return scores(self.whole) | ({"groups": groups} if groups else {})

    def tidy(self, at: Mapping[str, Any] | None = None, **frames: pl.DataFrame) -> Tidy:
        """As `Split.tidy`, plus the frame `counts`, which has each part's numbers of rows and prevalence."""
        binary = self.whole[0].binary
        counts = from_records(own.keys | own.binary.tally | {"prevalence": own.prevalence} for own in self)
        return replace(
            super().tidy(at, counts=counts, **frames),
            scores={part.score.name: part.score_label for part in self.whole},
            positive=binary.positive,
            negative=binary.negative,
            on_rows=self.on_rows,
            weighted=bool(binary.cases and binary.cases.counts.weighted),
        )

    def notes(self, further: Collection[str] = ()) -> list[Note]:
        """Notes on scores that rank the wrong way, and on estimates that have no interval.

        The `further` measures, which stay off the page, have notes of their own.
        """
        notes = [note for part in self.whole for note in part.binary.direction_notes()]
        lacking: dict[tuple[str, str, bool], list[str]] = {}
        for part, is_further in product(self if self.on_rows else (), (False, True)):
            for cause, names in part.without_intervals().items():
                if nouns := [part.measures[name].noun for name in names if (name in further) == is_further]:
                    lacking.setdefault((listing(nouns, "or"), cause, is_further), []).append(part.in_prose)
        notes += [*self._undefined_means(further), *self._unlabelled_flagged(further)]
        for (named, cause, is_further), labels in lacking.items():
            problem = f"There is no interval for the {named} of {listing(labels, most=4)}"
            notes.append(Note("interval-undefined", f"{problem}: {cause}.", is_further=is_further))
        return notes

    def _unlabelled_flagged(self, further: Collection[str]) -> Iterator[Note]:
        """Says why the share flagged is not that of the four cells."""
        if (name := self.whole[0].flagged) and any(part.flags_unlabelled() for part in self.whole):
            unit = self.whole[0].table.plan.unit
            told = f"The share flagged needs no label, so it also counts the {unit} without one. "
            told += "Everything else leaves them out, even the choice of a cut-off."
            yield Note("unlabelled-flagged", told, is_further=name in further)

    def _undefined_means(self, further: Collection[str]) -> Iterator[Note]:
        lacking: dict[str, list[str]] = {}
        for part in self:
            for name, values in part.values.get("repeats", {}).items():
                if part.estimates[name].value is None and any(value is not None for value in values.values()):
                    lacking.setdefault(name, []).append(part.in_prose)
        for name, labels in lacking.items():
            noun, by = self.whole[0].measures[name].noun, self.whole[0].table.plan.repeated_by
            problem = f"The {noun} of {listing(labels, most=4)} is undefined for some {by}s"
            yield Note("mean-undefined", f"{problem}, and so has no mean.", is_further=name in further)

    def provenance(self) -> Provenance:
        source, measures = self.whole[0].source, self.whole[0].measures.values()
        if isinstance(source, Model):
            return source.provenance(two_sides=True)
        as_risks = any(own.needs == "risk" or getattr(own, "needs_risk", False) for own in measures)
        scores = [part.score for part in self.whole]
        return provenance.of_scores(source, scores, self.by, folds=True, as_risks=as_risks)

    def result(
        self,
        tidy: Tidy,
        methods: Sequence[str],
        notes: Sequence[Note] = (),
        values: Mapping[str, Any] | None = None,
        details: Any = None,
    ) -> Result:
        """The job's result. The breakdown's values, notes and provenance come before those given here."""
        values = self.values | dict(values or {})
        notes = [*self.notes(tidy.further), *notes]
        read, first = [self.provenance()], self.whole[0]
        if pairs := [measure for measure in first.measures.values() if isinstance(measure, PairMeasure)]:
            methods = [*methods, *followed.methods(pairs, first.table)]
            notes += followed.notes(pairs, first.table)
        result = Result(values, notes=notes, methods=methods, details=details, tidy=tidy, sources=read)
        return pooling.added_to(result, self) if self.pool else result
