"""Reads a column as numbers or as categories, and refuses ids, dates and free text."""

import re
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import PERSONS, key, quote, words
from rocreport.base.numbers import exact
from rocreport.base.terms import spell_option
from rocreport.jobs.participants.cohort import Cohort
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.registers import ID_NAME, are_whole, holds_dates, looks_like_ids
from rocreport.sources.cells.rows import NotANumber
from rocreport.sources.study import grouping
from rocreport.sources.study.missing_codes import stray_code
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats

Treatment = Literal["categorical", "numeric"]

# A column with up to this many distinct numbers may hold codes for categories.
_FEW = 10
_NUMBER = r"^\s*[-+−]?[0-9.,' ]*[0-9][.,]?([eE][-+]?[0-9]+)?\s*%?\s*$"
_DATE = (
    r"(?i)^\s*([0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}"
    r"|([0-9]{1,2}[-/. ]*)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/., ]*[0-9]{1,4})"
)


@dataclass(frozen=True, eq=False)
class Variable:
    """A column with its `numbers` or its `categories`. `score` has its title and unit.

    It has both if it holds a few whole numbers, and nothing says whether they are codes. `is_merged` says
    that some categories were joined for privacy.
    """

    score: Score
    name: str
    numbers: Floats | None
    categories: Categories | None
    is_merged: bool = False


def read(cohort: Cohort, column: Column, stated: Treatment | None) -> Variable:
    """`stated` is the option that lists the column, if any. Otherwise its values decide how it is treated."""
    table, rows = cohort.table, cohort.rows
    # A score with a column for each horizon may share its name with one of them.
    score = replace(table.score(column.name, column.at), reads=None)
    if column.key in table.plan.ids or (table.plan.repeat and column.key == table.plan.repeat.key):
        _refuse(column, "identifies cases, clusters or repeats", "Leave it out")
    is_score = score in table.declared
    if not (stated or is_score) and _mostly_like(cohort, column, _DATE):
        _refuse(column, "holds dates", "Give an age or a duration instead, or use it in `by` with `every`")
    if score.levels and stated == "numeric":
        _refuse(column, "is a rating, whose levels have no size", "Take it out of `numeric`")
    if is_score:
        table.columns.measured(score)
        numbers: Floats | None = table.columns.values(rows, score)
    else:
        numbers = None if stated == "categorical" else _numbers(cohort, column, stated)
    if numbers is not None and (huge := np.abs(numbers) > 1e150).any():
        problem = f"{rows.place(huge, column)} holds {exact(numbers[huge][0])}, which has no usable size"
        raise SpecError(f"{problem}. Correct it, or list it under {spell_option('missing')}.", *column.at)
    distinct = np.unique(numbers[~np.isnan(numbers)]) if numbers is not None else np.empty(0)
    if not (stated or is_score or score.unit):
        _refuse_ids_and_dates(cohort, column, numbers, distinct)
    treatment = stated or _treatment(cohort, column, score, distinct)

    remedy = "Leave the column out, or correct it if it describes the case."
    if treatment == "numeric":
        assert numbers is not None
        if not (stated or is_score):
            _refuse_code(cohort, column, numbers)
        if not score.unit and not is_score and _mostly_like(cohort, column, "%"):
            score = replace(score, unit="as a share of 1")
        cohort.require_same(numbers, np.isnan(numbers), column, remedy)
        return Variable(score, column.name, numbers, None)
    categories = _categories(cohort, column, score, numbers if len(distinct) else None)
    cohort.require_same(categories.codes, categories.codes < 0, column, remedy)
    return Variable(score, column.name, None if treatment else numbers, categories)


def _refuse(column: Column, problem: str, remedy: str) -> NoReturn:
    raise SpecError(f"The column {quote(column.name)} {problem}. {remedy}.", *column.at)


def _refuse_code(cohort: Cohort, column: Column, numbers: Floats) -> None:
    """Refuses an outlier such as 999, which probably stands for a missing value."""
    rows = cohort.rows
    if (code := stray_code(numbers, rows.weights, None)) is not None:
        missing = spell_option(
            "missing", [*(rows.options.missing or ["NA"]), f"{code:.15g}"], "in the source"
        )
        problem = f"{rows.place(numbers == code, column)}: {code:.15g} lies far from the other values"
        remedy = (
            f"If it means that there is no value, write {missing}. If not, list the column under `numeric`."
        )
        raise SpecError(f"{problem}. {remedy}", *column.at)


def _mostly_like(cohort: Cohort, column: Column, pattern: str) -> bool:
    """Whether at least half of the column's distinct cells match, apart from missing ones."""
    spellings = cohort.rows.spellings(column).head(1_000).cast(pl.String)
    known = pl.Series([cell for cell in spellings if not cohort.rows.is_missing(cell)], dtype=pl.String)
    return 0 < len(known) <= 2 * known.str.contains(pattern).sum()


def _numbers(cohort: Cohort, column: Column, stated: Treatment | None) -> Floats | None:
    """None for a column of words. A stray word among numbers is refused, and not taken as a category."""
    try:
        numbers = cohort.rows.numbers(column)
    except SpecError as mistake:
        if not (stated or _mostly_like(cohort, column, _NUMBER)):
            return None
        if not isinstance(mistake, NotANumber):
            raise
        remedy = (
            f"Write a number in its place, or list it under {spell_option('missing', None, 'in the source')} "
            "if nothing was measured. If the values are categories, list the column under `categorical`."
        )
        raise mistake.with_remedy(remedy) from None
    # A cell of 45% is read as 0.45, as in every job, which a unit of % would contradict.
    if cohort.table.plan.dictionary[column.name].unit == "%" and _mostly_like(cohort, column, "%"):
        _refuse(column, "has percent signs, so 45% is read as 0.45", "Remove the signs, or the unit `%`")
    return numbers


def _refuse_ids_and_dates(cohort: Cohort, column: Column, numbers: Floats | None, distinct: Floats) -> None:
    """Quartiles of ids or dates would identify cases. A few recurring values pass, as codes or years."""
    name, count = words(column.name), len(distinct) or cohort.rows.distinct(column)
    if count <= _FEW and count < cohort.size:
        return
    otherwise = "Leave it out, or list it under `categorical` or `numeric` if that is wrong"
    known = np.empty(0) if numbers is None else numbers[cohort.copies[0]]
    known = known[~np.isnan(known)]
    if holds_dates(column.name, known):
        _refuse(column, "looks like a date", otherwise)
    is_named = (ID_NAME.fullmatch(name) or re.fullmatch(f"{PERSONS}|name", name)) and are_whole(known)
    if is_named or (len(known) and looks_like_ids(column.name, known)):
        _refuse(column, "looks like an id", otherwise)


def _treatment(cohort: Cohort, column: Column, score: Score, distinct: Floats) -> Treatment | None:
    """Guesses from the `distinct` numbers, which are empty for words. None if they could be either."""
    if score.levels or not len(distinct):
        return "categorical"
    titles = {key(code): title for code, title in cohort.table.plan.dictionary[column.name].values.items()}
    spelt = (key(repr(value)) for value in distinct.tolist()) if titles else ()
    labelled = [code for code in spelt if code in titles]
    are_few = are_whole(distinct) and len(distinct) <= max(2, min(_FEW, cohort.size / 2))
    if labelled and 2 * len(labelled) <= len(distinct) and not (are_few and len(distinct) == 2):
        problem = f"has words for only some of its values, such as {quote(titles[labelled[-1]])}"
        missing = f"If that is no measurement, list it under {spell_option('missing', None, 'in the source')}"
        remedy = f"{missing}. Otherwise list the column under `numeric` or `categorical`"
        _refuse(column, f"{problem} for {labelled[-1]}", remedy)
    if labelled:
        return "categorical"
    return None if are_few and not score.unit else "numeric"


def _categories(cohort: Cohort, column: Column, score: Score, numbers: Floats | None) -> Categories:
    """The categories, in the order of a rating's levels, of an ordered column, or of the dictionary."""
    rows, dictionary = cohort.rows, cohort.table.plan.dictionary
    count, most = rows.distinct(column), limits.CATEGORIES
    # Normalising millions of ids one by one would be slow, so count the spellings first.
    if count <= 50 * most:
        values = rows.categories(column, (*score.column.indeterminate, *score.levels))
        count = len(values.names)
    if count > most or count > max(_FEW, cohort.sizes(values.codes >= 0).sum() / 2):
        problem = f"has {count:,} different values, so it looks like an id, free text or a measurement"
        _refuse(column, problem, f"Leave it out, or recode it to a few categories, at most {most}")
    if numbers is not None and not score.column.indeterminate:
        # Some cells, such as "-", count as missing among numbers but not among words.
        values = grouping.present(np.where(np.isnan(numbers), -1, values.codes), values.names, ordered=False)
    dtype = rows.spellings(column).dtype
    own_order = dtype.categories.to_list() if isinstance(dtype, pl.Enum) else []
    values = grouping.of_categories(values, score.levels or own_order or list(dictionary[column.name].values))
    return replace(values, titles=list(dictionary.values(column.name, values.names).values()))
