"""Reads dates as people type them, in the local time of their zone. Ambiguous dates are refused."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

import polars as pl

from rocreport.base.names import quote
from rocreport.base.terms import spell_option
from rocreport.sources.cells.numerals import Unreadable

DAY_FIRST, MONTH_FIRST, EXCEL = "day_first", "month_first", "excel"

_MONTHS = "january february march april may june july august september october november december"
_TIME = r"[ t,:_]+[0-9]{1,2}:[0-9]{2}.*$"
_TIME_THEN_YEAR = r" [0-9]{1,2}:[0-9:]+( [a-z]+)?( [0-9]{4})$"
_CLOCK = (
    r"[ t,:_](?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}))?"
    r"[.0-9]* ?(?:(?P<half>[ap])\.?m)?"
    r"|^ *[0-9]{5}[.,](?P<share>[0-9]+) *$"
)
_OFFSET = r":[0-9.]+ ?(?:(?P<utc>z|utc|gmt)|(?:utc|gmt)?(?P<hours>[+-][0-9]{2}):?(?P<minutes>[0-9]{2})?) *$"
_WEEKDAY = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+"
_YEAR, _SHORT_YEAR = r"(?P<year>(1[6-9]|2[01])\d\d)", r"(?P<year>\d\d)"
_MONTH, _NAME = r"(?P<month>\d\d?)", r"(?P<month>[a-z]{3,9})"
_DAY, _GAP = r"(?P<day>\d\d?)(st|nd|rd|th)?", r"[-/., ]+"
# `first` and `second` are the day and the month, in an order that the column or `dates` must tell.
_PAIR = r"(?P<first>\d\d?)(?P<mark>[-/. ]) ?(?P<second>\d\d?)(?P=mark) ?"
_TWO_FORMS = (
    "is written in another form than {other}. A spreadsheet that converts only some of a column's dates "
    "swaps their days and months. Import the original column as text, or write every date as 2026-01-31."
)
_SERIAL = re.compile(r"\d{1,5}")
_FORMS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(?P<year>\d{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}\.?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}",
        rf"{_PAIR}{_YEAR}\.?",
        rf"{_PAIR}{_SHORT_YEAR}",
        rf"{_DAY}[-/., ]*{_NAME}[-/., ]*{_YEAR}",
        rf"{_DAY}[-/., ]*{_NAME}[-/., ]*{_SHORT_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}{_GAP}{_SHORT_YEAR}",
        rf"{_YEAR}[-/m]{_MONTH}",
        rf"{_YEAR}[-/., ]*{_NAME}",
        rf"{_MONTH}[-/]{_YEAR}",
        rf"{_NAME}[-/., ]*{_YEAR}",
    )
]


class _Unclear(Exception):
    """Why a `spelling` cannot be read as one date. `other` is a spelling that it conflicts with."""

    def __init__(self, spelling: str, problem: str, other: str = "") -> None:
        self.spelling, self.problem, self.other = spelling, problem, other


def allow_fixed_offsets() -> None:
    """Without this, Polars refuses a whole table for one column in a zone such as +05:30."""
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def local(series: pl.Series) -> pl.Series:
    """Zoned times without their zone. Any other column stays as it is."""
    if not isinstance(series.dtype, pl.Datetime) or not (zone := series.dtype.time_zone):
        return series
    if offset := re.fullmatch(r"([+-])([0-9]{2}):?([0-9]{2})", zone):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        universal = series.to_physical().cast(pl.Datetime(series.dtype.time_unit))
        return universal + (shift if offset[1] == "+" else -shift)
    return series.dt.replace_time_zone(None)


def parse_days(cells: pl.Series, missing: Collection[str], style: str | None) -> pl.Series:
    """The day of each cell as it is written, whatever its time or zone. `style` is the source's `dates`."""
    text = cells.str.strip_chars()
    text = text.set(text.str.to_lowercase().str.strip_suffix(".0").is_in(sorted(missing)), None)
    # Another column of the same table may be the one that needs the format.
    pattern = style if style and "%" in style and not _is_iso_instead(text, style) else None
    text = text if pattern else _without_times(text)
    spellings = text.drop_nulls().unique(maintain_order=True).to_list()
    try:
        days = [_formatted(cell, pattern) for cell in spellings] if pattern else _days(spellings, style)
    except _Unclear as fault:
        index, other = ((text == spelt).arg_max() or 0 for spelt in (fault.spelling, fault.other))
        problem = fault.problem.replace("{other}", quote(cells[other])) if fault.other else fault.problem
        raise Unreadable(index, f"{quote(cells[index])} {problem}") from None
    return text.replace_strict(spellings, days, default=None, return_dtype=pl.Date).cast(pl.Date)


def time_of_day(cells: pl.Series) -> pl.Series:
    """The seconds since midnight that each date's clock showed; null for a date without a time."""
    if cells.dtype == pl.Datetime:
        seconds = local(cells).dt.time().to_physical() / 1e9
    else:
        parts = cells.cast(pl.String).str.to_lowercase().str.extract_groups(_CLOCK).struct.unnest()
        hour, minute, second = (pl.col(name).cast(pl.Float64) for name in ("hour", "minute", "second"))
        half, share = pl.col("half"), ("0." + pl.col("share")).cast(pl.Float64)
        hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
        clock = 3_600 * hour + 60 * minute + second.fill_null(0)
        seconds = parts.select(clock.fill_null(86_400 * share)).to_series()
    # Many formats store a plain date as its midnight.
    return seconds if seconds.max() else seconds.clear(len(seconds))


def utc_offset(cells: pl.Series) -> pl.Series:
    """The seconds by which each time's clock was ahead of UTC; null where it names no zone."""
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return (local(cells) - cells.to_physical().cast(local(cells).dtype)).dt.total_seconds()
    parts = cells.cast(pl.String).str.to_lowercase().str.extract_groups(_OFFSET).struct.unnest()
    hours, minutes = pl.col("hours"), pl.col("minutes").cast(pl.Int64).fill_null(0)
    seconds = 3_600 * hours.cast(pl.Int64) + 60 * minutes * (1 - 2 * hours.str.starts_with("-"))
    return parts.select(pl.when(pl.col("utc").is_null()).then(seconds).otherwise(0)).to_series()


def order_of(cells: pl.Series) -> str | None:
    """DAY_FIRST or MONTH_FIRST, if these cells are dates that show their order."""
    pair = r"^\s*\d\d?[-/. ]+\d\d?[-/. ]+\d\d"
    if cells.drop_nulls().head(100).cast(pl.String).str.contains(pair).any():
        text = cells.drop_nulls().unique().cast(pl.String)
        spellings = _without_times(text.filter(text.str.contains(pair)).str.strip_chars()).unique()
        with suppress(_Unclear):
            return _order(_matches(spellings.to_list()))
    return None


def _without_times(text: pl.Series) -> pl.Series:
    text = text.str.to_lowercase().str.replace(_TIME_THEN_YEAR, "$2").str.replace(_TIME, "")
    # A serial number's fraction is its time.
    return text.str.replace(_WEEKDAY, "").str.replace(r"^(\d{5}|\d{8})[.,]\d+$", "$1")


def _is_iso_instead(text: pl.Series, pattern: str) -> bool:
    """Whether the first date is written as 2026-01-31, and does not fit the pattern."""
    first = text.drop_nulls().first()
    with suppress(ValueError):
        datetime.strptime(str(first), pattern)
        return False
    return bool(re.match(r"\d{4}-\d\d-\d\d", str(first)))


def _formatted(spelling: str, pattern: str) -> date:
    try:
        day = datetime.strptime(spelling, pattern).date()
    except ValueError:
        problem = f"does not fit {spell_option('dates', pattern)}"
        raise _Unclear(spelling, f"{problem}. Correct one of the two.") from None
    return day.replace(year=_full_year(day.year % 100)) if "%y" in pattern else day


def _days(spellings: Sequence[str], style: str | None) -> list[date]:
    if style == EXCEL and all(map(_SERIAL.fullmatch, spellings)):
        return [date(1899, 12, 30) + timedelta(int(serial)) for serial in spellings]
    matches = _matches(spellings)
    if matches and style not in (DAY_FIRST, MONTH_FIRST):
        style = _order(matches)
    days = [_day(match, style) for match in matches]
    for match, day in zip(matches, days, strict=True):
        if len(match["year"]) == 2 and day.year < date.today().year - 88:
            raise _Unclear(match[0], f"may be in {day.year} or in {day.year + 100}. Write the years in full.")
    return days


def _matches(spellings: Sequence[str]) -> list[re.Match[str]]:
    """Matches each spelling to a date format. Refuses a column that mixes formats."""
    matches: list[re.Match[str]] = []
    for spelling in spellings:
        match = next(filter(None, (form.fullmatch(spelling) for form in _FORMS)), None)
        if matches and (match or _SERIAL.fullmatch(spelling)) and _form(match) != _form(matches[0]):
            raise _Unclear(spelling, _TWO_FORMS, spellings[0])
        if match is None:
            raise _no_date(spelling, spellings)
        matches.append(match)
    return matches


def _form(match: re.Match[str] | None) -> object:
    return match and (match.re, match.groupdict().get("mark"))


def _no_date(spelling: str, spellings: Sequence[str]) -> _Unclear:
    if re.fullmatch(r"\d{5}", spelling):
        if other := next((cell for cell in spellings if any(form.fullmatch(cell) for form in _FORMS)), None):
            return _Unclear(spelling, _TWO_FORMS, other)
        remedy = f"If these are Excel's serial numbers, add {spell_option('dates', EXCEL)}."
        return _Unclear(spelling, f"is a number. {remedy}")
    if month := re.fullmatch(r"[a-z]{3}([- ]?)\d\d", spelling):
        remedy = f"If it is the year, add {spell_option('dates', f'%b{month[1]}%y', 'to the source')}."
        return _Unclear(spelling, f"is a month with either a day or a year. {remedy}")
    example = spell_option("dates", "%d%m%Y")
    remedy = f"Correct it, list it under {spell_option('missing')}, or give its format, such as {example}."
    return _Unclear(spelling, f"is not a date in a known form. {remedy}")


def _order(matches: Sequence[re.Match[str]]) -> str | None:
    """DAY_FIRST or MONTH_FIRST, as a number above 12 shows. None for a format with only one reading."""
    if "first" not in matches[0].re.groupindex:
        if matches[0].groupdict().get("day") and matches[0].start("day") == 0:
            pattern = re.sub(r"^\d+(\W*)\w+?(\W*)\d\d$", r"%y\1%b\2%d", matches[0][0])
            _refuse_year_first(matches, "day", pattern)
        return None
    day_first = next((match[0] for match in matches if 12 < int(match["first"]) <= 31), None)
    month_first = next((match[0] for match in matches if 12 < int(match["second"]) <= 31), None)
    if day_first and month_first:
        problem = "has the month first, but {other} has the day first"
        raise _Unclear(month_first, f"{problem}. Write every date as 2026-01-31.", day_first)
    if month_first:
        return MONTH_FIRST
    doubtful = next((match[0] for match in matches if int(match["first"]) != int(match["second"])), None)
    # No country puts the month first between dots.
    if doubtful and not day_first and matches[0]["mark"] != ".":
        day, month = spell_option("dates", DAY_FIRST), spell_option("dates", MONTH_FIRST, "in the source")
        raise _Unclear(doubtful, f"may have the day or the month first. Say which with {day} or {month}.")
    _refuse_year_first(matches, "first", matches[0]["mark"].join(["%y", "%m", "%d"]))
    return DAY_FIRST


def _refuse_year_first(matches: Sequence[re.Match[str]], place: str, pattern: str) -> None:
    """Refuses dates such as 26-08-03 if reading the year first would make them more recent."""
    firsts, lasts = ([int(match[name]) for match in matches] for name in (place, "year"))
    if max(lasts) <= 31 and min(map(_full_year, firsts)) > min(map(_full_year, lasts)):
        day_first, year_first = spell_option("dates", DAY_FIRST), spell_option("dates", pattern)
        remedy = f"Say which with {day_first}, or for the year {year_first}."
        raise _Unclear(matches[0][0], f"may have the day or the year first. {remedy}")


def _day(match: re.Match[str], order: str | None) -> date:
    """The matched date. A month with a year, such as 2026-03, gives its first day."""
    parts = match.groupdict()
    month, day = parts.get("month", ""), parts.get("day", "1")
    if "first" in parts:
        month, day = match.group(*(("first", "second") if order == MONTH_FIRST else ("second", "first")))
    year = int(parts["year"]) if len(parts["year"]) == 4 else _full_year(int(parts["year"]))
    named = (number for number, name in enumerate(_MONTHS.split(), 1) if name.startswith(month))
    try:
        return date(year, int(month) if month.isdigit() else next(named, 0), int(day))
    except ValueError:
        how = f" with the {'month' if order == MONTH_FIRST else 'day'} first" if "first" in parts else ""
        remedy = "Correct it, or write every date as 2026-01-31."
        raise _Unclear(match[0], f"is no day of the calendar{how}. {remedy}") from None


def _full_year(short: int) -> int:
    """The latest year that ends in these two digits, up to next year: a table records the past."""
    latest = date.today().year + 1
    return latest - (latest - short) % 100
