"""The notes that a table gives to every job that reads it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import TypeVar

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import listing, plural, quote, quoted
from rocreport.base.notes import Note
from rocreport.base.numbers import number, percent
from rocreport.base.terms import spell_option
from rocreport.base.words import Unit
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.stores.base import InMemory
from rocreport.sources.study import confidence
from rocreport.sources.study.binary import Binary, cases_of
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.design import sampling, unlabelled
from rocreport.sources.study.grouping import By
from rocreport.sources.study.scores import Score
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve

FEW_EVENTS, FEW_CLUSTERS, FEW_AT_HORIZON = 10, 30, 20
FEW_REPRESENTED = 0.9

T = TypeVar("T")


def titles_by(items: Iterable[tuple[T, Binary[Curve]]]) -> dict[T, str]:
    """For each distinct value, the titles of the scores that have it."""
    grouped: dict[T, list[str]] = {}
    for value, binary in items:
        grouped.setdefault(value, []).append(binary.score.title)
    return {value: listing(titles, most=4) for value, titles in grouped.items()}


def of_reading(columns: Columns) -> Iterator[Note]:
    store = columns.store
    store.rows([])  # The log is written as the table is read.
    yield from store.log.notes()
    for score in columns.plan.scores:
        is_read = not score.levels and store.has_read(score.column)
        if is_read and _has_lost_digits(columns, store.rows([score.column]), score):
            problem = "has values of 16 digits or more that tie, since only about 15 digits are kept"
            remedy = "If they differ, subtract a constant from the column first."
            yield Note("digits-lost", f"{score.title} {problem}.", remedy)


@remembered
def _has_lost_digits(columns: Columns, rows: Rows, score: Score) -> bool:
    """Above 2**53, whole numbers that differ may be one and the same float."""
    with suppress(SpecError):  # A score that no job used may be unusable.
        values = columns.values(rows, score)
        if np.fmax.reduce(values) >= 2.0**53 or np.fmin.reduce(values) <= -(2.0**53):
            large = (np.abs(values) >= 2.0**53) & (np.abs(values) < 1e30)
            return rows.size(large) > len(np.unique(values[large]))
    return False


def refuse_confidence(columns: Columns, score: Score) -> None:
    """Refuses a score that looks like the confidence in a predicted class, but lacks `confidence_in`."""
    is_stated = score.predicted or score.use.direction or score.levels or score.inputs
    if is_stated or not (isinstance(columns.store, InMemory) and confidence.is_named_so(score.name)):
        return
    if name := _predicted_beside(columns, columns.store.rows([score.column]), score):
        problem = (
            f"{quote(score.name)} looks like the confidence in the class that {quote(name)} predicts, "
            "which is high for clear negatives too"
        )
        convert, keep = spell_option("confidence_in", name), spell_option("direction", "higher")
        remedy = f"If it is, give the score {convert}. To use it as it stands, give the score {keep}."
        raise SpecError(f"{problem}. {remedy}", *score.at)


@remembered
def _predicted_beside(columns: Columns, rows: Rows, score: Score) -> str | None:
    """The name of a column of predicted classes that this score seems to be the confidence in."""
    values = columns.values(rows, score)
    if not confidence.scale_of(values):
        return None
    sides, role = columns.sides(rows), sampling.roles(columns, rows)
    outcomes = np.where(role < 0, np.nan, role)
    for name in filter(confidence.may_predict, columns.header()):
        column = Column(name, score.at)
        with suppress(SpecError):
            reread = copy(columns.store).rows([column])  # Reading into the store itself would drop its cache.
            called = confidence.calls(reread, column, sides.positive, sides.negative)
            is_used = column.key in (used.key for used in columns.plan.columns)
            if not is_used and confidence.looks_like_confidence(values, called, outcomes):
                return name
    return None


def left_out(binaries: Sequence[Binary[Counts]], unit: Unit) -> Iterator[Note]:
    incomplete = titles_by((binary.n_dropped - binary.n_unlabelled_dropped, binary) for binary in binaries)
    for count, titles in incomplete.items():
        if count:
            text = f"Left out {unit.count(count)} with a missing value from the analysis of {titles}."
            yield Note("rows-dropped", text, left_out=count)
    if count := max((binary.n_unlabelled_dropped for binary in binaries), default=0):
        yield Note("rows-dropped", f"Left out {unit.count(count)} without a label.", left_out=count)
    if count := max((binary.n_excluded for binary in binaries), default=0):
        text = f"Left out {unit.count(count)} whose label is neither positive nor negative."
        yield Note("rows-excluded", text, left_out=count)
    for count, titles in titles_by((binary.n_indeterminate, binary) for binary in binaries).items():
        if count:
            labelled = " that had a reference standard" * any(binary.n_unlabelled for binary in binaries)
            problem = f"Left out {plural(count, 'indeterminate result')} of {titles}{labelled}"
            text = f"{problem}, so the rates hold only where there is a result."
            yield Note("indeterminate", text, left_out=count)


def of_labelling(columns: Columns) -> Iterator[Note]:
    if (labelling := unlabelled.labelling(columns, columns.rows)) is None:
        return
    if whole := unlabelled.verification(columns, columns.rows):
        count = columns.plan.unit.count(columns.rows.size(whole.lost & (whole.stretch > 0)))
        effect = f"Others with like scores stand for the {count} with no reference standard"
        condition = "That is right only if nothing but the scores decided who got one"
        yield Note("partial-verification", f"{labelling.in_words}. {effect}. {condition}.")
    elif labelling.clearly:
        effect = "so leaving out the others biases sensitivity, specificity and the AUC"
        yield Note("partial-verification", f"{labelling.in_words}, {effect}.")


def ungrouped(table: Dataset, by: By | None) -> Iterator[Note]:
    return in_no_group(table, by, table.ungrouped(by) if by else 0)


def in_no_group(table: Dataset, by: By | None, count: float) -> Iterator[Note]:
    """A note on the cases without a value of `by`. Their mean `count` over imputations may be a fraction."""
    if by and count:
        problem = f"The value of {table.by_title(by)} is missing for {table.plan.unit.count(round(count))}"
        remedy = "If a value such as NA is a real group, set `missing:` in the source."
        yield Note("rows-dropped", f"{problem}, counted overall but in no group.", remedy)


def _smaller_class(binary: Binary[Counts]) -> int:
    return min(cases_of(binary).n_positive, cases_of(binary).n_negative)


def _sizes(binary: Binary[Counts]) -> str:
    cases = cases_of(binary)
    return f"{plural(cases.n_positive, 'positive')} and {plural(cases.n_negative, 'negative')}"


def few_events(binaries: Sequence[Binary[Counts]]) -> Iterator[Note]:
    if binaries and _smaller_class(least := min(binaries, key=_smaller_class)) < FEW_EVENTS:
        text = f"With only {_sizes(least)}, the estimates are unsteady and their intervals rough."
        yield Note("few-events", text)


def rounding(decimals: int | None, binaries: Sequence[Binary[Counts]]) -> list[Note]:
    if decimals is None:
        return []
    effect = "which moves every result that rests on them"
    if binaries:
        bound = max(cases_of(binary).counts.tied_share() / 2 for binary in binaries)
        effect = f"which can have moved an AUC by at most {_rounded_up(bound)}"
    return [Note("scores-rounded", f"Scores were rounded to {plural(decimals, 'decimal')}, {effect}.")]


def _rounded_up(bound: float) -> str:
    shown = float(f"{bound:.2g}")
    return number(shown if shown >= bound else shown + 10 ** (int(f"{bound:e}".partition("e")[2]) - 1), 2)


def of_parts(noun: str, views: Mapping[str, Dataset], scores: Sequence[Score]) -> Iterator[Note]:
    """Notes on groups or folds. Each names all those that it applies to."""

    def named(names: Sequence[str]) -> str:
        return f"the {noun}{'s' if names[1:] else ''} {quoted(names, most=6)}"

    parts = {name: list(map(view.binary, scores)) for name, view in views.items()}
    whole = {name: part for name, part in parts.items() if all(binary.curve.has_both for binary in part)}
    undefined = partial(Note, "fold-undefined") if noun == "fold" else partial(Note, "group-undefined")
    if unlabelled := [name for name, part in parts.items() if all(binary.is_unlabelled for binary in part)]:
        text = f"There are no labels in {named(unlabelled)}, so results that need one are missing there."
        yield undefined(text)
        parts = {name: part for name, part in parts.items() if name not in unlabelled}
    if short := [name for name, part in parts.items() if not all(map(_reaches_horizon, part))]:
        text = f"Nobody in {named(short)} is followed to the horizon, so there are no results there."
        yield undefined(text)
    if lacking := [name for name in parts if name not in whole and name not in short]:
        text = f"One class is absent from {named(lacking)}, so results that need both are undefined there."
        yield undefined(text)
    if small := [name for name, part in whole.items() if min(map(_smaller_class, part)) < FEW_EVENTS]:
        sizes = f"fewer than {FEW_EVENTS} in a class"
        sizes = sizes if small[1:] else _sizes(min(whole[small[0]], key=_smaller_class))
        text = f"With {sizes} in {named(small)}, the estimates there are unsteady and their intervals rough."
        yield Note("few-events", text)
    if narrow := [name for name, part in whole.items() if _has_few_clusters(part[0])]:
        text = f"There are few clusters in {named(narrow)}, so the intervals there are rough or missing."
        yield Note("few-clusters", text)


def few_in_repeats(table: Dataset, scores: Sequence[Score]) -> Iterator[Note]:
    """Notes on readers or runs with far fewer cases than the rest, since each counts equally in a mean."""
    for score in scores:
        sizes = {view.title: _smaller_class(view.binary(score)) for view in table.repeats.values()}
        small = [name for name, size in sizes.items() if 0 < size < FEW_EVENTS]
        if small and max(sizes.values()) >= FEW_EVENTS:
            by = table.plan.repeated_by
            named = f"{by}{'s' * bool(small[1:])} {quoted(small, most=6)}"
            problem = f"The {named} had fewer than {FEW_EVENTS} in a class"
            remedy = f"Check the spelling of the {by}s, or leave these out with `where`."
            yield Note("few-events", f"{problem}, but each {by} counts equally in the means.", remedy)


def _reaches_horizon(binary: Binary[Counts]) -> bool:
    censoring = cases_of(binary).sample.censoring
    return censoring is None or censoring.reaches_horizon


def _has_few_clusters(binary: Binary[Counts]) -> bool:
    sample = cases_of(binary).sample
    return sample.has_clusters and sample.units_less_strata < FEW_EVENTS


def of_design(columns: Columns, binaries: Sequence[Binary[Counts]]) -> Iterator[Note]:
    design = sampling.design(columns, columns.rows)
    strata, clusters = len(design.stratum_sizes), sampling.occupied_clusters(columns)
    if design.has_clusters and clusters - strata < FEW_CLUSTERS - 1:
        size = plural(clusters, "cluster") + (f" in {strata:,} strata" if strata > 1 else "")
        effect = "the intervals are rough" if clusters > strata else "there are no intervals"
        yield Note("few-clusters", f"With only {size}, {effect}.")
    if design.stratum is not None and (lone := int(np.sum(design.stratum_sizes == 1))):
        unit = "cluster" if design.has_clusters else columns.plan.unit.one
        verb = "has" if lone == 1 else "have"
        problem = f"{lone:,} of {plural(strata, 'stratum', 'strata')} {verb} one {unit}"
        effect = "which shows no spread of its own. It was measured from the overall mean, which errs wide"
        yield Note("lone-cluster", f"{problem}, {effect}.", "Merging similar strata avoids that.")
    if binaries:
        fullest = max(map(cases_of, binaries), key=lambda cases: cases.size)
        yield from _heavy_weights(fullest) if design.weight is not None or fullest.n_lost else ()
        yield from _few_at_horizon(columns, fullest)
    elif design.weight is not None:
        count = sampling.sample_of(columns, columns.rows).size
        yield from _uneven(columns.plan.unit.many, count, design.effective_size)


def _heavy_weights(cases: Cases) -> Iterator[Note]:
    """Notes on uneven weights within a class. Between classes, down-sampling makes them so by design."""
    for name, size, side in (("positives", cases.n_positive, True), ("negatives", cases.n_negative, False)):
        effective = cases.sample.effective_size(cases.rows.positive == side, by_cluster=False)
        yield from _uneven(name, size, effective)


def _uneven(name: str, size: int, effective: float) -> Iterator[Note]:
    if effective < size / (2 if effective < FEW_EVENTS else 5):
        problem = f"A few of the {name} carry most of their weight"
        worth = f"the {size:,} are worth {number(effective, 2)} of equal weight"
        yield Note("heavy-weights", f"{problem}: {worth}, and the intervals may be too narrow.")


def followed_to_horizon(columns: Columns, cases: Cases) -> int:
    """The cases that are free of any event, and still followed, at the horizon."""
    times = columns.times(columns.rows)[cases.sample.index]
    role = sampling.roles(columns, columns.rows)[cases.sample.index]
    horizon = columns.plan.horizon_time or 0
    return cases.sample.count((times > horizon) | ((times == horizon) & (role == sampling.NEGATIVE)))


def _few_at_horizon(columns: Columns, cases: Cases) -> Iterator[Note]:
    plan, censored = columns.plan, cases.n_censored
    if censored and (left := followed_to_horizon(columns, cases)) < max(FEW_AT_HORIZON, censored / 10):
        problem = f"Only {left:,} of {plan.unit.count(cases.size)} are still followed at {plan.horizon}"
        effect = f"and they stand for {censored:,} that were censored"
        if not left:
            problem = f"Nobody is followed beyond {plan.horizon}"
            effect = f"so the last events stand for {censored:,} that were censored"
        yield Note("few-at-horizon", f"{problem}, {effect}.", "An earlier horizon is steadier.")
    elif cases.everyone and (share := cases.counts.total / cases.everyone.counts.total) < FEW_REPRESENTED:
        problem = f"Some kinds of {plan.unit} are hardly ever followed to {plan.horizon}"
        effect = f"so the results stand for only {percent(share, 0)} of all"
        yield Note("few-at-horizon", f"{problem}, {effect}.", "An earlier horizon is safer.")
