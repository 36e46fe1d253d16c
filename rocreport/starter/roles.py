"""Why a column of numbers is no score: it holds ids, dates, codes, or the label once more.

A score's values go into the report, so a doubtful column is left out. `--score` brings it back.
"""

import re

import numpy as np

from rocreport.starter.survey import Numbers, words
from rocreport.stats.arrays import Codes, Floats

# What a study can have several rows of.
UNITS = (
    "patient|pat|pt|subject|subj|participant|person|individual|respondent|user|customer|member|speaker|case"
    "|donor|animal|mouse|household|family|cluster|psu"
)
_REGISTERED = (
    rf"{UNITS}|hospital|hosp|record|chart|study|sample|specimen|account|security|insurance|registration|serial"
    "|admission|encounter|visit|episode|exam|image|slide|lesion|site|centre|center|clinic|batch|reader|rater"
)
_NUMBER = "id|no|nr|num|number|code|key"
ID_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|pid|mrn|ssn|nhs|nhi|cpr|pnr|bsn|seqn|accession|barcode)( ({_NUMBER}))?|id .*"
    rf"|(.* )?({_REGISTERED}) ?({_NUMBER})|{UNITS}"
)
_ROW_NAME = re.compile(
    r"(.* )?idx|index|row ?(n|no|number|names?|index)?|no|nr|unnamed \d+|index level \d+|1|"
)
_CODE_NAME = re.compile(
    rf"{_REGISTERED}|seed|epoch|run|race|ethnicity|region|country|(.* )?(zip|zipcode|postcode|phone|code)"
)
_DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp|dob|dod|born|birthday|birthdate|dt)( .*)?|.* at")
_SCORE_NAME = re.compile(r"score|prob|risk|pred|logit|rank")


def why_no_score(numbers: Numbers, classes: Codes) -> str | None:
    """A reason that completes "It ...", or None for a score. `classes` has each row's, or -1."""
    known, name = numbers.known, words(numbers.name)
    if not len(known) or known.min() == known.max():
        return "is constant" if len(known) else "is empty"
    if holds_dates(numbers):
        return "looks like a date"
    is_whole = numbers.is_whole
    if (is_whole and (ID_NAME.fullmatch(name) or _ROW_NAME.fullmatch(name))) or holds_ids(numbers):
        return "looks like an id"
    if is_whole and _CODE_NAME.fullmatch(name):
        return "looks like a code for a group"
    return "looks like the label, recoded" if _gives_the_label(numbers, classes) else None


def holds_dates(numbers: Numbers) -> bool:
    """As 19971002 and 2101997, years, Excel's serial numbers, or seconds since 1970."""
    known, name = numbers.known, words(numbers.name)
    if not len(known) or _SCORE_NAME.search(name):
        return False

    def within(low: float, high: float) -> bool:
        return bool(low <= known.min() and known.max() <= high)

    if _DATE_NAME.fullmatch(name) and np.abs(known).max() > 1000:
        return True
    if any(within(0.6e9 * unit, 2.3e9 * unit) for unit in (1, 1e3, 1e6, 1e9)) or within(36_526, 51_136):
        return True  # 1989 to 2042, and 2000 to 2040.
    if not numbers.is_whole:
        return False
    year_first = within(1900_01_01, 2100_12_31) and _are_days(known // 100 % 100, known % 100)
    year_last = bool((np.abs(known % 10_000 - 2000) <= 100).all()) and within(1_01_1900, 31_12_2100)
    months = within(1900_01, 2100_12) and _are_days(known % 100, np.ones(1))
    return within(1900, 2100) or year_first or year_last or months


def _are_days(months: Floats, days: Floats) -> bool:
    return bool(((months >= 1) & (months <= 12)).all() and ((days >= 1) & (days <= 31)).all())


def holds_ids(numbers: Numbers) -> bool:
    """By the values alone: whole numbers that count the rows, or long ones that measure nothing."""
    known = numbers.known
    if len(known) < 3 or not numbers.is_whole or known.min() < 0 or _SCORE_NAME.search(words(numbers.name)):
        return False
    distinct = len(np.unique(known))
    low, middle, high = np.quantile(known, [0.1, 0.5, 0.9])
    # A measurement of this size is rounded, as platelets are, or spans magnitudes, as a viral load does.
    if middle >= 1000 and high < 100 * low and (known % 10).any():
        return bool(middle >= 100_000 or (distinct >= 0.95 * len(known) and len(known) >= 20))
    steps = np.diff(known)
    if (steps == 1).all():
        return True
    # Were these measurements, so many in so narrow a range would all but surely have ties.
    is_dense = len(known) * (len(known) - 1) / 2 > 5 * (np.ptp(known) + 1)
    return bool(distinct == len(known) and (is_dense or (len(known) > 20 and (steps > 0).all())))


def _gives_the_label(numbers: Numbers, classes: Codes) -> bool:
    """Whether each of a few recurring values goes with one class alone, as a grade that defines it does."""
    used = ~np.isnan(numbers.values) & (classes >= 0)
    values, codes = np.unique(numbers.values[used], return_inverse=True)
    is_named = _SCORE_NAME.search(words(numbers.name))
    if not 2 <= len(values) <= (2 if is_named else 10) or used.sum() < 3 * len(values):
        return False
    return len(np.unique(codes * (classes.max() + 1) + classes[used])) == len(values)
