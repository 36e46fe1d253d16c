"""The breakdown of a job by score and group, and the estimates of each part."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from rocreport.base.names import listing, quote
from rocreport.base.notes import Note
from rocreport.jobs.shared.contract import Context, Job, ScoredJob
from rocreport.results.result import Estimate, Headline
from rocreport.sources.catalog import as_table
from rocreport.sources.models.model import Model
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By, by_columns, by_title
from rocreport.sources.study.scores import Score
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve
from rocreport.stats.intervals.estimator import Estimator, Measured, Subject
from rocreport.stats.measures.base import Measure


class WithGroups(Job):
    by: By | None = None
    """Groups to analyse apart: a column, `{column, edges}`, `{column, every}`, or a list to cross."""

    def group_columns(self) -> dict[tuple[str | int, ...], str]:
        return {each.at: each.name for each in by_columns(self.by)} if self.by else {}


class GroupedJob(WithGroups, ScoredJob):
    """A job on some scores, and on some groups."""


@dataclass(frozen=True, eq=False)
class Part:
    """One score, on all of a source or on one `group`. `values` are its results, to which a job may add."""

    source: Dataset | Model
    binary: Binary[Curve]
    estimator: Estimator
    group: str | None = None
    values: dict[str, Any] = field(default_factory=dict)
    measures: dict[str, Measure] = field(default_factory=dict)
    found: dict[str, Measured] = field(default_factory=dict)

    @property
    def score(self) -> Score:
        return self.binary.score

    @property
    def label(self) -> str:
        return self.score.title if self.group is None else f"{self.score.title}, {self.group}"

    @property
    def in_prose(self) -> str:
        return self.score.title if self.group is None else f"{self.score.title} in {quote(self.group)}"

    @property
    def table(self) -> Dataset:
        """Refuses a model."""
        return as_table(self.source, "source")

    def subject(self, measure: Measure, table: Dataset | None = None) -> Subject:
        """The measure with this score's cases, in this table or in another view of it."""
        table = table or self.table
        binary = table.risks(self.score) if measure.needs == "risk" else table.binary(self.score)
        return Subject(measure, cast(Cases, binary.cases))

    def measure(self, measure: Measure) -> Measured:
        """An estimate that stays out of the results. A model's is exact, and has no interval."""
        if self.binary.cases is None and measure.needs != "risk":
            return Measured(measure.value(cast(Counts, self.binary.curve)))
        return self.estimator.estimate(*self.subject(measure))

    def estimate(self, name: str, measure: Measure) -> Measured:
        """Puts `name`, `name_se` and `name_ci` into the results, and `folds.name` if there are folds."""
        self.measures[name] = measure
        self.found[name] = found = self.measure(measure)
        self.values.update({name: found.value, f"{name}_se": found.se, f"{name}_ci": found.interval})
        if over_folds := self.over_folds(measure):
            self.values.setdefault("folds", {})[name] = over_folds
        return found

    def over_folds(self, measure: Measure) -> dict[str, Any] | None:
        folds = self.table.folds() if self.binary.cases else {}
        if not folds:
            return None
        subjects = {name: self.subject(measure, each) for name, each in folds.items()}
        joint = self.estimator.joint(list(subjects.values()), same_rows=False)
        mean, se, interval = joint.mean()
        known = joint.values[np.isfinite(joint.values)]
        return {
            "each": {name: each.value for name, each in subjects.items()},
            "mean": mean,
            "sd": float(known.std(ddof=1)) if len(known) > 1 else None,
            "mean_se": se,
            "mean_ci": interval,
        }

    def cell(self, name: str) -> Estimate:
        return Estimate(self.found[name].value, self.found[name].interval)

    def headline(self, name: str, title: str | None = None, of: str | None = None) -> Headline:
        return Headline(title or self.measures[name].title, self.cell(name), of or self.label)


@dataclass(frozen=True)
class Breakdown:
    """Each score on the `whole` source, and in each of the `groups`, which `by` names in prose."""

    whole: list[Part]
    groups: dict[str, list[Part]] = field(default_factory=dict)
    by: str = ""
    ordered: bool = False

    @classmethod
    def of(cls, job: ScoredJob, context: Context) -> "Breakdown":
        """By the job's `scores` and, for a GroupedJob, its `by`."""
        source = context.source()
        scores, by = source.scores(job.scores), job.by if isinstance(job, WithGroups) else None

        def parts(view: Dataset | Model, group: str | None = None) -> list[Part]:
            binaries: list[Binary[Curve]] = [view.binary(each) for each in scores]
            return [Part(view, each, context.estimator, group, dict(each.tally)) for each in binaries]

        whole = parts(source)
        if not by:
            return cls(whole)
        table = as_table(source, "by")
        groups = {name: parts(view, name) for name, view in table.groups(by).items()}
        return cls(whole, groups, by_title(by), table.is_ordered(by))

    def __iter__(self) -> Iterator[Part]:
        """Each score, followed by its groups."""
        for each in self.whole:
            yield each
            yield from self.groups_of(each)

    def groups_of(self, whole: Part) -> list[Part]:
        at = self.whole.index(whole)
        return [parts[at] for parts in self.groups.values()]

    @property
    def confidence(self) -> float:
        return self.whole[0].estimator.confidence

    @property
    def on_rows(self) -> bool:
        return self.whole[0].binary.cases is not None

    def title(self, score: str) -> str:
        return next(each.score.title for each in self.whole if each.score.name == score)

    @property
    def values(self) -> dict[str, Any]:
        """`scores.<score>`, and the same under `groups.<group>`."""

        def scores(parts: list[Part]) -> dict[str, Any]:
            return {"scores": {each.score.name: each.values for each in parts}}

        groups = {name: scores(parts) for name, parts in self.groups.items()}
        return scores(self.whole) | ({"groups": groups} if groups else {})

    def notes(self) -> list[Note]:
        """On scores that rank the wrong way, and on estimates that have no interval."""
        notes = [note for each in self.whole for note in each.binary.direction_notes()]
        lacking: dict[str, list[str]] = {}
        for part in self if self.on_rows else ():
            bare = [name for name, each in part.found.items() if each.value is not None and not each.interval]
            if bare:
                lacking.setdefault(listing((part.measures[name].noun for name in bare), "or"), []).append(
                    part.in_prose
                )
        for nouns, labels in lacking.items():
            problem = f"There is no interval for the {nouns} of {listing(labels, most=4)}"
            cause = (
                "these rows show no spread in it, as when the classes do "
                "not overlap or one has a single member"
            )
            notes.append(Note("interval-undefined", f"{problem}: {cause}."))
        return notes
