"""The columns that look like a study's design: counts, weights, repeated ids, follow-up, strata and folds."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.numbers import number
from rocreport.sources.rows import Rows
from rocreport.sources.slots import Column
from rocreport.starter import roles
from rocreport.starter.request import Answer, Doubt
from rocreport.starter.survey import Numbers, words

_COUNT = re.compile(
    r"n|counts?|freq(uency)?|tally|number|(row|case|patient) count"
    r"|((n|num|number of|no of) ?)?(rows|cases|patients|subjects|people)|n ?obs"
)
_WEIGHT = re.compile(
    r"(?!.*(body|birth|baby|fetal|tumou?r|organ|dry|wet|gain|loss|kg|lbs?\b))"
    r"((.* )?(weights?|wt|wgt|wght)|w|ipw|iptw|ipcw|[pfa]weight|pw|wt(mec|int|saf).*|.*(per|llcp|samp|svy)wt)"
)
_UNIT = r"times?|days|weeks|months|years"
_EVENT = r"surv|survival|fu|follow ?up|event|censor(ing)?|os|pfs|dfs|rfs|efs|death|obs"
_FOLLOW_UP = re.compile(
    rf"(({_EVENT}) ?)?({_UNIT})( (in )?({_UNIT}))?|({_UNIT}) (to|until|since|of)? ?({_EVENT}).*"
    rf"|({_UNIT}) (to|until) .*|follow ?up.*|t|tte|duration|tenure"
)
_STRATA = re.compile(r"strat(a|um)( id)?|sdmvstra")
_FOLD = re.compile(r"(cv|k|outer|test)? ?fold( ?(id|idx|index|no|number))?")
_PERSON = re.compile(rf"(({roles.UNITS}|full) )?name|sdmvpsu")
# Ids of these say what a row is of, and not who it came from.
_NO_UNIT = re.compile(r"(class|label|target|category|model|method|fold|run|experiment|split|strat(a|um)) .*")

# For each flag: the meaning of its column, as a condition.
MEANINGS = {
    "count": "each row stands for that many cases",
    "weight": "these are sampling weights",
    "cluster": "rows that share a value come from one patient or other unit",
    "strata": "these groups were sampled separately",
    "fold": "these are the folds of a cross-validation",
    "time": "this is the follow-up, and the scores predict the event by the time HORIZON",
}


def suspects(
    rows: Rows, label: Column, columns: Sequence[Column], numbers: Sequence[Numbers]
) -> dict[Column, str]:
    """For each column that looks like a part of the design, its flag. Of several ids, the finest is first."""
    numeric = {each.column: each for each in numbers if len(each.known) and each.known.min() >= 0}
    flags = {}
    for column in columns:
        name, own = words(column.name), numeric.get(column)
        if _FOLD.fullmatch(name) or _STRATA.fullmatch(name):
            flags[column] = "fold" if _FOLD.fullmatch(name) else "strata"
        elif own and own.is_whole and _COUNT.fullmatch(name) and not _numbers_the_rows(own):
            flags[column] = "count"
        elif own and _WEIGHT.fullmatch(name):
            flags[column] = "weight"
        elif own and _FOLLOW_UP.fullmatch(name) and not roles.holds_dates(own):
            flags[column] = "time"
        elif _is_repeated_id(rows, column, own):
            flags[column] = "cluster"
    whole = [column for column, own in numeric.items() if own.is_whole and column not in flags]
    if "count" not in flags.values() and (count := _count_of_cells(rows, [label, *columns], whole)):
        flags[count] = "count"
    return dict(sorted(flags.items(), key=lambda item: -rows.distinct(item[0]) * (item[1] == "cluster")))


def _numbers_the_rows(numbers: Numbers) -> bool:
    return len(numbers.known) > 10 and bool((np.diff(numbers.known) == 1).all())


def _is_repeated_id(rows: Rows, column: Column, numbers: Numbers | None) -> bool:
    name = words(column.name)
    with suppress(SpecError):  # Nested values are no ids.
        if _NO_UNIT.fullmatch(name) or (numbers and roles.holds_dates(numbers)):
            return False
        if roles.ID_NAME.fullmatch(name) or _PERSON.fullmatch(name):
            ids = rows.ids(column).drop_nulls()
            # A column `case` of 0 and 1 says who is one.
            return (2 if name in ("case", "patient") else 1) < ids.n_unique() < len(ids)
        codes = rows.text(column).drop_nulls().head(100).str.contains(r"^[A-Za-z]+[-_ ]?[0-9]{2,}$")
        if (numbers and roles.holds_ids(numbers)) or (len(codes) and codes.all()):
            return 10 <= rows.distinct(column) <= 0.9 * rows.ids(column).count()
    return False


def _count_of_cells(rows: Rows, columns: Sequence[Column], candidates: Sequence[Column]) -> Column | None:
    """Whatever its name, the column beside a cross table, which has a row for nearly each combination."""
    if not 3 <= len(columns) <= 6:
        return None
    with suppress(SpecError):
        for count in reversed(candidates):
            others = [column for column in columns if column != count]
            sizes = [rows.distinct(column) for column in others]
            if sorted(sizes)[-2] > 1 and 0.75 * math.prod(sizes) <= len(rows) <= math.prod(sizes):
                cells = pl.DataFrame([rows.plain(column) for column in others])
                if cells.n_unique() == len(rows) and rows.distinct(count) > 2:
                    return count
    return None


def doubt(flag: str, rows: Rows, columns: Sequence[Column], scores: Sequence[str] | None) -> Doubt:
    """Whether one of these columns is what `flag` names. `scores` has those that it could be added to."""
    first, name = columns[0], quote(columns[0].name)
    answers = [
        Answer(
            f"{MEANINGS[flag]}{f', in {quote(column.name)}' if columns[1:] else ''}",
            [(flag, column.name), *([("horizon", "HORIZON")] if flag == "time" else [])],
        )
        for column in columns
    ]
    ignored = [("ignore", column.name) for column in columns]
    if flag == "cluster":
        problem = (
            f"{name} looks like an id, but has only {rows.distinct(first):,} values in {len(rows):,} rows."
        )
        return Doubt(problem, [*answers, Answer("the rows are independent all the same", ignored)])
    others = [Answer("it has no part in the analysis", ignored)]
    if scores is not None:
        others.insert(
            0, Answer("it is a score", [*(("score", each) for each in (*scores, first.name)), *ignored[1:]])
        )
    low, high = np.nanmin(rows.numbers(first)), np.nanmax(rows.numbers(first))
    what = {"count": "a count", "weight": "a weight", "time": "the time of follow-up"}[flag]
    problem = f"{name} looks like {what}, with values from {number(low)} to {number(high)}."
    # People weigh from 2 to 600 in kilograms or pounds, and differ less than sampling weights mostly do.
    if flag == "weight" and words(first.name) in ("weight", "wt") and 2 <= low < high <= min(600, 8 * low):
        return Doubt(problem, [*others[::-1], *answers])
    return Doubt(problem, [*answers, *others])
