"""A two-class job's breakdown by score and group, with its results, notes and provenance."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, cast

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.names import listing, quote
from rocreport.base.notes import Note, Provenance
from rocreport.base.scores import ScoreLabel
from rocreport.jobs.shared import followed, pooling
from rocreport.jobs.shared.contract import Context, ScoredJob, WithGroups, WithPooling, WithReference
from rocreport.jobs.shared.parts import Part, Split
from rocreport.results.result import Result
from rocreport.results.text import Estimate, Headline
from rocreport.results.tidy import Tidy, from_records
from rocreport.sources.catalog import as_table
from rocreport.sources.models.model import Model
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.reporting import provenance
from rocreport.sources.study.scores import Score
from rocreport.stats.cases import Cases
from rocreport.stats.concordance import PairMeasure
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve
from rocreport.stats.intervals.estimator import Measured
from rocreport.stats.measures.base import CellMeasure, Measure
from rocreport.stats.measures.flagged import Flagged
from rocreport.stats.subjects import Repeated, Subject

_NO_SPREAD = "the data show no spread in it, as when the classes do not overlap or one has a single member"


def has_cutoffs(counts: Counts) -> bool:
    """False if a privacy grid left no cut-off. The curve would then be the diagonal, whatever the AUC."""
    return len(counts.keys) > 1 or not counts.is_coarse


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
