"""Why a column of numbers is not a score: it holds ids, dates, codes, or a copy of the label.

A score's values go into the report, so a doubtful column is left out. `--score` brings it back.
"""

import re

import numpy as np

from rocreport.base.names import words
from rocreport.sources.cells.registers import ID_NAME, REGISTERED, SCORE_NAME, holds_dates, looks_like_ids
from rocreport.starter.table.profile import Numbers
from rocreport.stats.arrays import Codes

_CODE_NAME = re.compile(
    rf"{REGISTERED}|seed|epoch|run|race|ethnicity|region|country|(.* )?(zip|zipcode|postcode|phone|code)"
)


def why_no_score(numbers: Numbers, classes: Codes) -> str | None:
    """A reason that completes "It ...", or None for a score. `classes` has each row's class, or -1."""
    known, name = numbers.known, words(numbers.name)
    if not len(known) or known.min() == known.max():
        return "is constant" if len(known) else "is empty"
    if holds_dates(numbers.name, known):
        return "looks like a date"
    if looks_like_ids(numbers.name, known):
        return "looks like an id"
    if numbers.is_whole and (_CODE_NAME.fullmatch(name) or ID_NAME.fullmatch(name)):
        return "looks like a code for a group"
    return "looks like the label, recoded" if _gives_the_label(numbers, classes) else None


def _gives_the_label(numbers: Numbers, classes: Codes) -> bool:
    """Whether each of a few recurring values goes with one class alone, as a grade that defines it does."""
    used = ~np.isnan(numbers.values) & (classes >= 0)
    values, codes = np.unique(numbers.values[used], return_inverse=True)
    is_named = SCORE_NAME.search(words(numbers.name))
    if not 2 <= len(values) <= (2 if is_named else 10) or used.sum() < 3 * len(values):
        return False
    return len(np.unique(codes * (classes.max() + 1) + classes[used])) == len(values)
