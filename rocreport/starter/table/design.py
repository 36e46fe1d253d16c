"""The columns that look like a study's design: counts, weights, ids, follow-up, strata, folds and repeats."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import PERSONS, quote, words
from rocreport.base.numbers import number
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.dates import DAY_FIRST, order_of
from rocreport.sources.cells.registers import ID_NAME, holds_dates, holds_ids
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.source import REPEATS
from rocreport.sources.study.design import repeats
from rocreport.starter.table.profile import Numbers
from rocreport.starter.table.request import Answer, Doubt
from rocreport.stats.arrays import Codes

_COUNT = re.compile(
    r"counts?|cnt|freq(uency)?|tally|anzahl|(row|case|patient) count|n ?(obs|samples)"
    r"|((n|num|number of|no of) ?)?(rows|cases|patients|subjects|people)"
)
# These may as well be a tumour's stage, a measurement or a body's weight.
_MAYBE_COUNT, _MAYBE_WEIGHT = re.compile("n|number"), re.compile("weight|wt|gewicht|poids|peso")
_WEIGHT = re.compile(
    r"(?!.*(body|birth|baby|fetal|tumou?r|organ|dry|wet|gain|loss|change|weighted|kg|lbs?\b| g\b))"
    r"(.*(weight|wgt|wght|\bwt\b|\bip[tc]?w\b).*|w|pw|wt(mec|int|saf).*|(per|llcp|samp|svy)wt.*|gewicht|poids|peso)"
)
_UNIT = r"times?|days|weeks|wks|months|mos?|years|yrs"
_EVENT = r"(overall )?surv(ival)?|fu|follow(ed| ?up)|event|censor(ing)?|os|pfs|dfs|rfs|efs|death|obs|person"
_FOLLOW_UP = re.compile(
    rf"(({_EVENT}) ?|[sdfr])?({_UNIT})( (in )?({_UNIT}))?|(t|{_UNIT}) ?(to|2|until|since|of)? ?({_EVENT}).*"
    rf"|({_UNIT}) (to|until) .*|follow ?up.*|(overall )?survival|t|tte|lenfol|duration|tenure"
)
_LAST_DATE = re.compile(
    r"\blast ?(seen|contact|visit|follow|fu\b|known)|\b(censor|exit|end of follow|follow ?up (end|date))"
)
_STRATA = re.compile(r"strat(a|um)( id)?|sdmvstra")
_FOLD = re.compile(r"(cv|k|outer|test)? ?fold( ?(id|idx|index|no|number))?")
_UNIT_NAME = re.compile(rf"({PERSONS}|cluster|psu|sdmvpsu|image|lesion|slide)|(({PERSONS}|full|file) ?)?name")
# Names such as "class id" or "model id", which identify no patient or other unit.
_NO_UNIT = re.compile(r"(class|label|target|category|model|method|fold|run|experiment|split|strat(a|um)) .*")

_MOST_LEVELS = 12

# For each flag, the words that complete "If ..." when a column is suspected of being its column.
MEANINGS = {
    "count": "each row stands for that many cases",
    "weight": "these are sampling weights",
    "cluster": "rows that share a value come from one patient or other unit",
    "strata": "these groups were sampled separately",
    "fold": "these are the folds of a cross-validation",
    "reader": "these readers rated the same cases",
    "run": "these are trainings of a model, which scored the same cases",
    "imputation": "these are imputations of one table",
    "time": "this is the follow-up, and the scores predict the event by the time HORIZON",
}


def suspects(
    rows: Rows, label: Column, columns: Sequence[Column], numbers: Sequence[Numbers]
) -> dict[Column, str]:
    """The flag for each column that looks like part of the design. Of several ids, the finest is first."""
    numeric = {series.column: series for series in numbers}
    flags = {}
    for column in columns:
        with suppress(SpecError):  # Raised for a column of nested values.
            if flag := _by_name(rows, column, numeric.get(column)) or _repeat_flag(rows, label, column):
                flags[column] = flag
            elif first_date(rows, columns, column):
                flags[column] = "time"
            elif _is_repeated_id(rows, label, column, numeric.get(column)):
                flags[column] = "cluster"
    whole = [series.column for series in numbers if series.is_whole and (series.known >= 0).all()]
    if "count" not in flags.values() and (count := _count_of_cells(rows, label, columns, whole)):
        flags[count] = "count"
    return dict(sorted(flags.items(), key=lambda item: -rows.distinct(item[0]) * (item[1] == "cluster")))


def _by_name(rows: Rows, column: Column, numbers: Numbers | None) -> str | None:
    """The flag that a column's name suggests. A count, weight or time also needs numbers in most rows."""
    name = words(column.name)
    if _FOLD.fullmatch(name):
        return "fold"
    if _STRATA.fullmatch(name):
        return "strata"
    if _COUNT.fullmatch(name) or _MAYBE_COUNT.fullmatch(name):
        flag = "count"
    elif _WEIGHT.fullmatch(name):
        flag = "weight"
    elif _FOLLOW_UP.fullmatch(name):
        flag = "time"
    else:
        return None
    if numbers is None:
        if flag == "time" and _holds_durations(rows, column):
            return flag
        cells = rows.ids(column).drop_nulls()
        return flag if 2 * cells.str.contains(r"^[0-9][0-9.,]*( ?\(.*)?$").sum() > len(cells) else None
    known = numbers.known
    if 2 * np.count_nonzero(known >= 0) <= len(known) or np.mean(known < 0) > 0.2:
        return None
    if flag == "time":
        is_survival_probability = numbers.is_share and "surv" in name
        return None if is_survival_probability or holds_dates(numbers.name, known) else flag
    if flag == "count" and len(known) > 10 and (np.diff(known) == 1).all():  # It numbers the rows.
        return None
    return flag if numbers.is_whole else "weight"


def _holds_durations(rows: Rows, column: Column) -> bool:
    """Whether most cells read like "412 days". A time of day, such as 12:30, does not count."""
    cells = rows.ids(column).drop_nulls().head(100)
    return 2 * cells.str.contains(r"(?i)^[0-9.]+ ?(day|week|month|year)").sum() > len(cells)


def first_date(rows: Rows, columns: Sequence[Column], last: Column) -> Column | None:
    """The column on which follow-up began, if `last` is named like its end.

    Of the columns of dates that are never after `last`, it is the latest.
    """
    if not _LAST_DATE.search(words(last.name)):
        return None
    days = {}
    for column in columns:
        if not rows.cells(column).dtype.is_numeric():
            with suppress(SpecError):
                order = order_of(rows.plain(column).cast(pl.String)) or DAY_FIRST
                days[column] = rows.days(column, order).to_physical()
    if (end := days.pop(last, None)) is None or end.has_nulls():
        return None
    earlier = [column for column, start in days.items() if not start.has_nulls() and (start <= end).all()]
    return max(earlier, key=lambda column: days[column].cast(pl.Int64).sum(), default=None)


def _repeat_flag(rows: Rows, label: Column, column: Column) -> str | None:
    """The flag `reader`, `run` or `imputation`, if the column is named so and the cases repeat under it."""
    flag = repeats.key_for(column.name)
    is_stacked = flag and repeats.is_stacked(rows.categories(column).codes, rows.categories(label).codes)
    return flag if is_stacked else None


def _is_repeated_id(rows: Rows, label: Column, column: Column, numbers: Numbers | None) -> bool:
    """Whether a column looks like the id of a patient or other unit that has several rows."""
    name = words(column.name)
    is_named = ID_NAME.fullmatch(name) or _UNIT_NAME.fullmatch(name)
    if _NO_UNIT.fullmatch(name) or (numbers and not (numbers.is_whole or (is_named and name != "pt"))):
        return False
    ids = rows.ids(column)
    distinct, count = ids.drop_nulls().n_unique(), ids.count()
    if is_named:  # A column `case` with two values tells cases from controls.
        return (2 if name in ("case", "patient") else 1) < distinct < count
    if not 10 <= distinct < count or _holds_dates(rows, column, numbers):
        return False
    if numbers and holds_ids(numbers.name, numbers.known):
        tied_by_chance = count**2 / 2 / np.ptp(numbers.known)
        return bool(count - distinct > 3 * tied_by_chance)
    is_coded = not numbers and ids.drop_nulls().head(100).str.contains(r"^\S*[a-z]\S* ?\S*[0-9]{2}\S*$").all()
    return (is_coded and distinct <= 0.9 * count) or _keeps_its_label(ids, rows.categories(label).codes)


def _holds_dates(rows: Rows, column: Column, numbers: Numbers | None) -> bool:
    if numbers:
        return holds_dates(numbers.name, numbers.known)
    with suppress(SpecError):
        return bool(len(rows.days(column, DAY_FIRST)))
    return False


def _keeps_its_label(ids: pl.Series, classes: Codes) -> bool:
    """Whether rows with one id always have one class, though by chance 20 or more of them would differ."""
    frame = pl.DataFrame({"id": ids, "class": classes}).filter(pl.col("class") >= 0).drop_nulls()
    sizes, shares = frame["id"].unique_counts().cast(pl.Float64), frame["class"].unique_counts() / len(frame)
    parted = float((sizes - 1).sum()) * (1 - float((shares**2).sum()))
    return parted >= 20 and frame.n_unique() == len(sizes)


def _count_of_cells(
    rows: Rows, label: Column, columns: Sequence[Column], whole: Sequence[Column]
) -> Column | None:
    """The column of counts, if the table is a cross table: one row for most combinations of factors."""
    with suppress(SpecError):
        factors = [column for column in columns[:6] if 1 < rows.distinct(column) <= _MOST_LEVELS]
        for chosen in (subset for size in (1, 2, 3) for subset in combinations(factors, size)):
            cells = math.prod(rows.distinct(column) for column in (label, *chosen))
            counts = [column for column in whole if column in columns and column not in chosen]
            counts = [column for column in counts if rows.distinct(column) > 1]
            if counts and 0.6 * cells <= len(rows) <= cells:
                keys = pl.DataFrame([rows.plain(column) for column in (label, *chosen)])
                # Three factors of many levels tell the rows of any small table apart.
                if keys.n_unique() == len(rows) and len(columns) <= len(chosen) + 3:
                    return counts[0]
    return None


def doubt_of_dates(first: Column, last: Column) -> Doubt:
    flags = [("time", first.name), ("time", last.name), ("horizon", "HORIZON")]
    followed = Answer("these are its ends, and the scores predict the event within HORIZON days", flags)
    unused = Answer("everyone's outcome is known", [("ignore", last.name)])
    return Doubt(
        f"{quote(first.name)} and {quote(last.name)} look like the dates of follow-up.", [followed, unused]
    )


def doubt(flag: str, rows: Rows, columns: Sequence[Column], scores: Sequence[str] | None) -> Doubt:
    """Asks whether one of these columns is the column of `flag`.

    `scores` are the scores found so far, or None if the column could not be another score.
    """
    first, name = columns[0], quote(columns[0].name)
    horizon, answers = [("horizon", "HORIZON")] if flag == "time" else [], []
    for column in columns:
        which = f", in {quote(column.name)}" if columns[1:] else ""
        answers.append(Answer(MEANINGS[flag] + which, [(flag, column.name), *horizon]))
    ignored = [("ignore", column.name) for column in columns]
    if flag == "cluster":
        values_in_rows = f"{rows.distinct(first):,} values in {len(rows):,} rows"
        independent = Answer("the rows are independent all the same", ignored)
        return Doubt(f"{name} looks like an id, but has only {values_in_rows}.", [*answers, independent])
    unused = Answer("it has no part in the analysis", ignored)
    if flag in REPEATS:
        problem = (
            f"The table seems to repeat its cases for each of the {rows.distinct(first):,} values of {name}."
        )
        return Doubt(problem, [*answers, unused])
    if flag == "time" and _holds_durations(rows, first):
        return Doubt(f"{name} looks like the time of follow-up. Give the horizon a unit.", [*answers, unused])
    what = {"count": "a count", "weight": "a weight", "time": "the time of follow-up"}[flag]
    problem, others = f"{name} looks like {what}", [unused]
    try:
        values = rows.numbers(first)
    except SpecError as fault:
        return Doubt(f"{problem}, but cannot be read. {fault.message}", [*answers, *others], guess=False)
    if scores is not None:
        scored = [("score", score) for score in (*scores, first.name)]
        others.insert(0, Answer("it is a score", [*scored, *ignored[1:]]))
    least, low, high, most = np.nanquantile(values, [0, 0.05, 0.95, 1])
    problem += f", with values from {number(least)} to {number(most)}."
    # Body weights, in kilograms, pounds or grams, vary less than most sampling weights.
    if _MAYBE_WEIGHT.fullmatch(words(first.name)) and 1.5 <= low < high <= min(6000, 8 * low):
        return Doubt(problem, [*others[::-1], *answers], guess=False)
    is_unsure = _MAYBE_COUNT.fullmatch(words(first.name)) and most < 10 < len(rows)
    return Doubt(problem, [*answers, *others], guess=not is_unsure)
