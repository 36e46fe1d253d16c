"""Each row's time of follow-up: from a column of numbers or durations, or between two dates."""

from datetime import date

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.terms import spell_option
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.dates import DAY_FIRST, EXCEL, order_of, time_of_day, utc_offset
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.options.follow_up import SECONDS
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.read_log import ReadLog
from rocreport.stats.arrays import Floats

_REMEDY = "Correct it, or leave the row out with `where`."
# What databases and spreadsheets write in place of an unknown date: their first or their last day.
_STAND_INS = [date(1753, 1, 1), date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1)]
_YEARS = 1600, 2500


@remembered
def follow_up_times(plan: Plan, log: ReadLog, rows: Rows) -> Floats:
    """Each row's length of follow-up, in the plan's `time_unit`."""
    assert plan.time
    if plan.start is None:
        if _holds_dates(rows, plan.time):
            problem = f"The column {quote(plan.time.name)} holds dates, but follow-up is a length of time"
            remedy = f"Give both ends, as in `time: {{from: FIRST_DATE, to: {plan.time.name}}}`."
            raise SpecError(f"{problem}. {remedy}", *plan.time.at)
        return rows.amounts(plan.time, "time", f"No time may be negative, infinite or missing. {_REMEDY}")
    columns = plan.start, plan.time
    start, end = (_days(rows, column, order) for column, order in _orders(rows, columns, log).items())
    first, last = map(rows.cells, columns)
    # Beside a date without a time of day, only whole days can be counted.
    if (seconds := time_of_day(last) - time_of_day(first)).count():
        seconds -= (utc_offset(last) - utc_offset(first)).fill_null(0)
    days = end - start + seconds.fill_null(0).to_numpy() / SECONDS["days"]
    if (is_early := days < 0).any():
        problem = f"{rows.place(is_early, plan.time)}: the date lies before that in {quote(plan.start.name)}"
        remedy = "Swap `from` and `to`." if (days <= 0).all() else _REMEDY
        raise SpecError(f"{problem}. {remedy}", *plan.at("time"))
    return np.asarray(days, float)


def _holds_dates(rows: Rows, column: Column) -> bool:
    first = rows.cells(column).drop_nulls().head(20)
    if first.dtype in (pl.Date, pl.Datetime):
        return True
    return first.dtype == pl.String and bool(len(first)) and first.str.contains(r"^\d+[-/.]\w+[-/.]\d+").all()


def _days(rows: Rows, column: Column, order: str | None) -> Floats:
    days = rows.days(column, order)
    if (is_absent := (days.is_in(_STAND_INS) | ~days.dt.year().is_between(*_YEARS)).fill_null(True)).any():
        day = days.filter(is_absent)[0]
        problem = f"{day} stands for an unknown date" if day else "the date is missing"
        need = "Every row needs both dates: without an event, follow-up ends on the last date of contact"
        raise SpecError(f"{rows.place(is_absent, column)}: {problem}. {need}. {_REMEDY}", *column.at)
    return days.to_physical().cast(pl.Float64).to_numpy()


def _orders(rows: Rows, columns: tuple[Column, Column], log: ReadLog) -> dict[Column, str | None]:
    """Whether the day or the month comes first. Either column may show it for both."""
    texts = [column for column in columns if not rows.cells(column).dtype.is_temporal()]
    spellings = {column: rows.spellings(column).cast(pl.String) for column in texts}
    separate = {column: log.day_orders.get(column.key) or order_of(spellings[column]) for column in texts}
    shared = order_of(pl.concat(spellings.values())) if texts[1:] else None
    if not shared and len(set(separate.values()) - {None}) > 1 and rows.options.dates in (None, EXCEL):
        days, months = sorted(texts, key=lambda column: separate[column] != DAY_FIRST)
        problem = f"{quote(days.name)} has the day first, but {quote(months.name)} has the month first"
        option = spell_option("dates")
        remedy = f"Write every date as 2026-01-31, or if both have one order, give it in {option}."
        raise SpecError(f"In {rows.origins[0]}, {problem}. {remedy}", *months.at)
    # A column can show its order in the rows that `where` left out.
    logged = next(filter(None, (log.day_orders.get(column.key) for column in texts)), None)
    return {column: shared or separate.get(column) or logged for column in columns}
