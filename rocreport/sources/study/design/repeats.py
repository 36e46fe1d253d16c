"""The source keys `reader`, `run` and `imputation`: what a table of repeats must be like."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import plural, quote, quoted, words
from rocreport.base.notes import Note
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.stores.base import InMemory
from rocreport.sources.study.columns import Columns
from rocreport.stats.arrays import Codes, Floats, Ints, Mask
from rocreport.stats.design import Sample, scaled, sum_by

# The words in a column's name that point to each key.
_NAMES = {
    "reader": re.compile(r"\b(reader|rater|observer|radiologist|pathologist)s?(id|no)?\b"),
    "run": re.compile(r"\bseeds?\b|^runs?( ?(id|no|number))?$"),
    "imputation": re.compile(r"\bimputations?\b|^imp$"),
}
ROUND = re.compile(r"\b(rep|repeat|repetition|replicate|run|seed|iter|iteration|round)s?\b")
_SAME_CASES = "The imputations must have the same cases"


@remembered
def of(columns: Columns, rows: Rows) -> Categories:
    """Each row's repeat."""
    column, by = columns.plan.repeat, columns.plan.repeated_by
    assert column
    columns.identifiers(rows, column)  # Refuses a row without one.
    if len(columns.categories(rows, column, f"{by}s", limits.GROUPS).names) == 1:
        problem = f"The column {quote(column.name)} has only one value, so nothing shows how {by}s vary"
        raise SpecError(f"{problem}. Give two or more {by}s, or remove `{by}`.", *column.at)
    return columns.groups(rows, column.name)


def _sizes(columns: Columns, sample: Sample, among: Mask | None = None) -> Floats:
    """The cases that each repeat has in a sample."""
    cases = scaled(np.ones(len(codes := sample.own(sample.design.repeat))), sample.frequency)
    return sum_by(codes, cases if among is None else cases * among, len(of(columns, columns.rows).names))


def require_same_cases(columns: Columns, sample: Sample, having: str) -> None:
    """Rubin's rules need every imputation to complete the same table. `having` says what these rows have."""
    plan = columns.plan
    if plan.repeated_by != "imputation":
        return
    names, sizes = of(columns, columns.rows).names, _sizes(columns, sample)
    least, most = sizes.argmin(), sizes.argmax()
    if sizes[least] < sizes[most]:
        fullest = f"{quote(names[most])} has {plural(int(sizes[most]), 'row')} with {having}"
        problem = f"{_SAME_CASES}, but {fullest}, and {quote(names[least])} has {int(sizes[least]):,}"
        remedy = "Stack whole, completed tables."
        if names[least] == "0":
            where = f"`where: {{{plan.options.imputation}: {{from: 1}}}}`"
            remedy = f"If 0 is the table before imputing, add {where}."
        elif plan.conditions:
            remedy += " If `where` tests an imputed column, move that column to the job's `by`."
        raise SpecError(f"{problem}. {remedy}", *plan.at("imputation"))
    if sample.cluster is not None and (per_case := _per_case(columns, sample)).std(axis=1).any():
        odd = int((per_case != per_case[:, :1]).any(axis=0).argmax())
        differ = f"{quoted([names[0], names[odd]])} differ in their values of {quote(plan.options.cluster)}"
        remedy = "Stack whole, completed tables, in which each case keeps its id."
        raise SpecError(f"{_SAME_CASES}, but {differ}. {remedy}", *plan.at("imputation"))


def _per_case(columns: Columns, sample: Sample, among: Mask | None = None) -> Floats:
    """The numbers of rows, as clusters by repeats."""
    count, codes = len(of(columns, columns.rows).names), sample.own(sample.design.repeat)
    assert sample.cluster is not None
    cases = scaled(np.ones(len(codes)) if among is None else among.astype(float), sample.frequency)
    return sum_by(sample.cluster * count + codes, cases, sample.design.units * count).reshape(-1, count)


def require_both_classes(columns: Columns, sample: Sample, positive: Mask, score: str) -> None:
    """Refuses a repeat that lacks a class, since a mean over the others is not what was asked for."""
    plan, names = columns.plan, of(columns, columns.rows).names
    positives, sizes = _sizes(columns, sample, positive), _sizes(columns, sample)
    by, column = plan.repeated_by, plan.repeat
    assert column
    if np.count_nonzero(sizes) == 1:
        only = quote(names[sizes.argmax()])
        problem = f"Only the {by} {only} has rows with a label and a value of {quote(score)}"
        remedy = f"Repeat the true class, and any model's score, in every {by}'s rows."
        raise SpecError(f"{problem}. {remedy}", *column.at)
    for side, lacking in (("positive", positives == 0), ("negative", positives == sizes)):
        if odd := [name for name, lacks in zip(names, lacking & (sizes > 0), strict=True) if lacks]:
            subject = f"The {by}s {quoted(odd, most=4)} have" if odd[1:] else f"The {by} {quote(odd[0])} has"
            problem = f"{subject} no {side} case with a value of {quote(score)}, so no mean over {by}s exists"
            remedy = f"Add those rows, or list the other {by}s in `where: {{{column.name}: [...]}}`."
            if plan.cluster and sample.design.units < len(names):
                remedy = f"If {quote(column.name)} holds the cases, swap `{by}` and `cluster`. {remedy}"
            raise SpecError(f"{problem}. {remedy}", *column.at)


def notes(columns: Columns, sample: Sample, positive: Mask, *, is_split: bool) -> Iterator[Note]:
    """Notes on readers or runs that differ in their cases or in true classes, or that read a case twice."""
    if (by := columns.plan.repeated_by) not in ("reader", "run"):
        return
    sizes, positives = _per_case(columns, sample), _per_case(columns, sample, positive)
    sizes, positives = (table[:, sizes.any(axis=0)] for table in (sizes, positives))
    if not np.count_nonzero(sizes, axis=1).max(initial=0) > 1:
        problem = f"No case has rows from two {by}s, so each {by}'s cases are taken to be different ones"
        remedy = f"If they are the same, give `cluster` a column that is the same for every {by}."
        yield Note("repeats-differ", f"{problem}.", remedy)
    elif sizes.std(axis=1).any():
        effect = f"Each {by} counts equally in the means, and counts are those of the average {by}"
        yield Note("repeats-differ", f"The {by}s do not all have the same cases. {effect}.")
    read = sizes[sizes > 0]
    if read.min() == read.max() > 1 and (positives[sizes > 0] % read == 0).all() and not is_split:
        problem = f"Every case has {read[0]:.0f} rows for each {by}, which are taken together"
        remedy = "If they are different tests, make those scores with `long`, or groups with `by`."
        yield Note("repeats-differ", f"{problem}.", remedy)
    is_alone = sizes == 1
    as_positive, as_negative = ((is_alone & (positives == side)).any(axis=1) for side in (1, 0))
    if count := np.count_nonzero(as_positive & as_negative):
        problem = f"The true class differs between {by}s for {plural(int(count), 'case')}"
        remedy = "Check that `label` is the truth, and `cluster` the case."
        yield Note("repeats-differ", f"{problem}.", remedy)


def pointers(columns: Columns, by: Sequence[Column]) -> Iterator[Note]:
    """Notes on undeclared repeats: a column of `fold` or `by` named like them, or else an unused column."""
    if (plan := columns.plan).repeat:
        return
    yield from _without_cases(columns)
    named = [(column, option) for column in (*plan.folds, *by) if (option := key_for(column.name))]
    for column, option in named or _unused(columns, columns.rows):
        if named:
            role = "folds" if column in plan.folds else "groups"
            cause = f"as {plan.dictionary.title(column.name)} is taken for {role}"
            place = " in place of `fold`" if column in plan.folds else " and remove the column from `by`"
        else:
            cause, place = f"though the table seems to repeat its cases for each {option}", ""
        problem = (
            f"The intervals and tests leave out how much {option}s vary, {cause}. They may be too narrow."
        )
        case = "" if option == "imputation" or plan.cluster else ", with the case's column as `cluster`"
        yield Note("repeats-undeclared", problem, f"Give the source `{option}: {column.name}`{place}{case}.")


@remembered
def of_folds(columns: Columns, rows: Rows) -> Ints | None:
    """Each row's round of a repeated cross-validation: a column of `fold` whose values have all cases."""
    if not (plan := columns.plan).cluster or not plan.folds[1:] or plan.repeat or not plan.label:
        return None
    cases = {"case": columns.identifiers(rows, plan.cluster), "class": columns.labels(rows).codes}
    for column in plan.folds:
        rounds = columns.identifiers(rows, column).to_physical()
        cells = pl.DataFrame(cases | {"round": rounds}).group_by(pl.all()).len()
        count, per_round = rounds.n_unique(), cells.n_unique([*cases])
        are_equal = cells.n_unique([*cases, "len"]) == per_round
        if count > 1 and are_equal and cells.height == count * per_round:
            return rounds.to_numpy().astype(np.int64)
    return None


def _without_cases(columns: Columns) -> Iterator[Note]:
    """A note on a repeated cross-validation that has no `cluster` to say which rows are one case."""
    plan, rows = columns.plan, columns.rows
    for column in plan.folds if plan.folds[1:] and plan.label and not plan.cluster else ():
        codes = columns.identifiers(rows, column).to_physical().to_numpy()
        if ROUND.search(words(column.name)) and is_stacked(codes, columns.labels(rows).codes):
            problem = f"Each value of {plan.dictionary.title(column.name)} seems to repeat the same cases"
            effect = "which were taken for different ones, so the intervals are too narrow"
            yield Note("repeats-undeclared", f"{problem}, {effect}.", "Give the case's column as `cluster`.")


def key_for(name: str) -> str | None:
    """The source key that a column's name points to."""
    return next((option for option, pattern in _NAMES.items() if pattern.search(words(name))), None)


def is_stacked(repeat: Codes, classes: Codes) -> bool:
    """Whether there are several repeats, each with the same number of rows in each class."""
    names, codes = np.unique(repeat, return_inverse=True)
    if not 1 < len(names) <= min(limits.GROUPS, len(repeat) / 10):
        return False
    sizes = (np.bincount(codes[classes == label], minlength=len(names)) for label in np.unique(classes))
    return not any(map(np.ptp, sizes))


@remembered
def _unused(columns: Columns, rows: Rows) -> list[tuple[Column, str]]:
    """The columns that the spec does not use, but that hold repeats by both their names and their values."""
    stacked, plan = [], columns.plan
    if plan.label is None or plan.options.long or not isinstance(columns.store, InMemory):
        return []
    used = {column.key for column in plan.columns}
    for column in (Column(name, plan.at()) for name in columns.store.header("")):
        if column.key in used or not (option := key_for(column.name)):
            continue
        with suppress(SpecError):
            # Reading into the store itself would drop its cache.
            codes = copy(columns.store).rows([column]).categories(column).codes
            if is_stacked(codes, columns.labels(rows).codes):
                stacked.append((column, option))
    return stacked
