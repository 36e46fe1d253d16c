"""The ROC job on several tables, such as training and test: a curve for each, and their differences."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, quoted
from rocreport.base.notes import Note, Provenance
from rocreport.base.scores import ScoreLabel
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import VERSUS, Comparisons
from rocreport.jobs.shared.contract import Context
from rocreport.results.result import Result
from rocreport.results.tidy import Record, Tidy
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.overlap import overlap
from rocreport.sources.study.reporting import provenance
from rocreport.sources.study.scores import Score
from rocreport.stats.intervals import mover
from rocreport.stats.intervals.joint import Difference, holm
from rocreport.stats.measures.auc import Auc

# Two columns of labels that change this often from row to row are hardly ever identical by chance.
_LEAST_CHANGES = 10


class SourcePart(ScorePart):
    """One score in one of the tables."""

    @property
    def name(self) -> str:
        return f"{self.score.name} ({self.source.name})"

    @property
    def title(self) -> str:
        return f"{self.score.title} ({self.source.name})"

    @property
    def in_prose(self) -> str:
        return self.title

    @property
    def score_label(self) -> ScoreLabel:
        return replace(super().score_label, name=self.name, title=self.title)


def scores_of(
    names: Sequence[str], wanted: Sequence[str] | None, context: Context
) -> dict[Dataset, list[Score]]:
    """Each table with the scores to compare: those that all tables have by name, or else its only one."""
    tables = []
    for at, name in enumerate(names):
        if not isinstance(table := context.source(name, "sources"), Dataset):
            problem = f"The source {quote(name)} is a model"
            raise SpecError(f"{problem}. To draw it beside a table, list it under `models`.", "sources", at)
        tables.append(table)
    if wanted is None and any(table.scores()[1:] for table in tables):
        known = [{key(score.name) for score in table.scores()} for table in tables]
        wanted = [score.name for score in tables[0].scores() if all(key(score.name) in has for has in known)]
        if not wanted:
            problem = f"No score has the same name in all of {quoted(names)}"
            raise SpecError(f"{problem}. Give each source just the one to compare.", "sources")
    return {table: table.scores(wanted) for table in tables}


def _require_comparable(first: Dataset, other: Dataset) -> None:
    pair = quoted([first.name, other.name])
    if by := first.plan.repeated_by or other.plan.repeated_by:
        problem = f"Means over {by}s cannot be compared between the sources {pair}"
        raise SpecError(
            f"{problem}. Stack their tables, and name the column that parts them in `by`.", "sources"
        )
    if first.plan.horizon != other.plan.horizon:
        raise SpecError(f"The sources {pair} differ in their `horizon`. Give both the same.", "sources")
    is_one_label = key(first.plan.options.label_name) == key(other.plan.options.label_name)
    if is_one_label and {*map(key, first.sides().positive)} & {*map(key, other.sides().negative)}:
        raise SpecError(f"The sources {pair} differ in their `positive`. Give both the same.", "sources")


@dataclass(frozen=True)
class Overlay(Breakdown):
    """`by_source` has each table's parts, with corresponding scores at the same places.

    `baseline` is the place of the table that the others are compared with.
    """

    by_source: Sequence[list[ScorePart]] = ()
    baseline: int | None = None

    @classmethod
    def of_tables(
        cls, scores: Mapping[Dataset, list[Score]], baseline: int | None, context: Context
    ) -> "Overlay":
        for first, other in combinations(scores, 2):
            _require_comparable(first, other)

        def part_of(table: Dataset, score: Score) -> ScorePart:
            binary = table.binary(score)
            return SourcePart(table, context.estimator, None, binary, values=binary.tally)

        by_source = [[part_of(table, score) for score in compared] for table, compared in scores.items()]
        whole = [part for alike in zip(*by_source, strict=True) for part in alike]
        return cls(whole, {}, None, by_source=by_source, baseline=baseline)

    @property
    def values(self) -> dict[str, Any]:
        """`sources.<source>.scores.<score>`."""
        return {
            "sources": {
                parts[0].source.name: {"scores": {part.score.name: part.values for part in parts}}
                for parts in self.by_source
            }
        }

    def tidy(self, at: Mapping[str, Any] | None = None, **frames: pl.DataFrame) -> Tidy:
        labels = {part.name: part.score_label for part in self.whole}
        return replace(super().tidy(at, **frames), scores=labels, score_noun="curve")

    def notes(self, further: Collection[str] = ()) -> list[Note]:
        """The notes, except those on a score's direction, which each source's provenance already has."""
        return [note for note in super().notes(further) if note.code != "auc-below-half"]

    def provenance(self) -> Provenance:
        return next(self._provenances())

    def _provenances(self) -> Iterator[Provenance]:
        for parts in self.by_source:
            read = provenance.of_scores(parts[0].table, [part.score for part in parts], folds=True)
            lead = f"In the source {quote(read.source)}: "
            notes = [
                replace(note, message=lead + note.message, shared=note.shared and lead + note.shared)
                for note in read.notes
            ]
            yield replace(read, notes=notes, methods=[lead + " ".join(read.methods)])

    def compared(self, result: Result) -> Result:
        """The result with the differences in AUC between the tables, and with each table's provenance."""
        pairs = list(combinations(self.by_source, 2))
        if self.baseline is not None:
            baseline = self.by_source[self.baseline]
            pairs = [(parts, baseline) for parts in self.by_source if parts is not baseline]
        tests: list[tuple[ScorePart, Record]] = []
        notes = []
        for ours, theirs in pairs:
            shared = _overlap(ours[0].table, theirs[0].table)
            notes += shared or _same_labels(ours[0], theirs[0])
            for a, b in zip(ours, theirs, strict=True):
                difference = mover.unpaired(a.estimator, a.mean(Auc()), b.mean(Auc()))
                difference = Difference(difference.difference) if shared else difference
                tests.append((a, {"measure": "auc", "a": a.name, "b": b.name, **vars(difference)}))
        for (part, test), p in zip(tests, holm([test["p"] for _, test in tests]), strict=True):
            test |= {"p_holm": p, "p_adjusted": p, "non_inferior": None}
            if self.baseline is not None:
                part.values["versus"] = {"auc": {name: test[name] for name in VERSUS}}
        methods = [*result.sentences]
        if any(test["p"] is not None for _, test in tests):
            methods.append(
                "The sources were taken as independent samples, so the interval of a difference combines the "
                "two AUCs' own limits in quadrature (Zou and Donner, 2008), and its p-value comes from "
                "inverting that interval."
            )
        if (first := self.whole[0].table).plan.time:
            methods.append(f"The events over the follow-up are shown for the source {quote(first.name)}.")
        result = replace(result, methods=methods, sources=list(self._provenances()))
        return Comparisons(self, scores=[test for _, test in tests], notes=notes).added_to(result)


def _overlap(first: Dataset, second: Dataset) -> list[Note]:
    if (common := overlap(first.columns, second.columns)) is None:
        return []
    problem = f"The sources {quoted([first.name, second.name])} share {common.shared}"
    remedy = f"{common.remedy}, or use one source, with several `scores` or with `by`."
    return [Note("sources-overlap", f"{problem}, so their difference has no interval or test.", remedy)]


def _same_labels(a: ScorePart, b: ScorePart) -> list[Note]:
    """A note if two tables have identical labels, and so may be one test set. Sorted labels do not count."""
    ours, theirs = (part.cases().rows.positive for part in (a, b))
    if np.count_nonzero(np.diff(ours)) < _LEAST_CHANGES or not np.array_equal(ours, theirs):
        return []
    problem = f"The sources {quoted([a.source.name, b.source.name])} have the same labels in the same order"
    effect = "If they are the same cases, the unpaired test of their difference does not hold"
    remedy = "For a paired test, add one table to the other with `join`, and list both scores."
    return [Note("sources-overlap", f"{problem}. {effect}.", remedy)]
