"""Dates as people type them. An order of day and month that the column leaves open is refused."""

import polars as pl

from rocreport.base.names import quote
from rocreport.sources.numerals import Unreadable

_MONTH_NAMES = ("%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")
_TIME = r"[ t,]+[0-9]{1,2}:[0-9]{2}.*$"


def parse(cells: pl.Series, missing: set[str]) -> pl.Series:
    """The day of each cell as it is written, whatever its time or zone. Null where missing."""
    text = cells.str.strip_chars().str.to_lowercase()
    text = text.set(text.is_in(sorted(missing)).fill_null(False), None).str.replace(_TIME, "")
    parts = text.str.replace_all(r"[-/., ]+", " ")
    # Polars would take the 26 of 05/01/26 for a year of the first century.
    parts = parts.set(~parts.str.contains("[0-9]{4}").fill_null(True), None)
    year_first = parts.str.contains("^[0-9]{4}").fill_null(False)
    plain = parts.str.replace("^([0-9]{4})([0-9]{2})([0-9]{2})$", "$1 $2 $3")
    certain = plain.set(~year_first, None).str.to_date("%Y %m %d", strict=False)
    rest = parts.set(year_first, None)
    for pattern in _MONTH_NAMES:
        certain = certain.fill_null(rest.str.to_date(pattern, strict=False))
    day_first, month_first = (
        certain.fill_null(rest.str.to_date(pattern, strict=False)) for pattern in ("%d %m %Y", "%m %d %Y")
    )
    remedy = "Write dates with the year first, as in 2026-01-31."
    fitting = [days for days in (day_first, month_first) if days.null_count() == text.null_count()]
    if not fitting:
        nearest = min(day_first, month_first, key=lambda days: days.null_count())
        index = int((nearest.is_null() & text.is_not_null()).arg_true()[0])
        raise Unreadable(index, f"{quote(cells[index])} is not a date like the others. {remedy}")
    # No country puts the month first between dots.
    doubtful = (fitting[0] != fitting[-1]) & ~text.str.contains(".", literal=True)
    if doubtful.any():
        index = int(doubtful.arg_true()[0])
        raise Unreadable(index, f"{quote(cells[index])} may have the day or the month first. {remedy}")
    return fitting[0]
