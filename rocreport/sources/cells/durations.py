"""Lengths of time, stored as such or written as Python, pandas and R print them."""

import polars as pl

from rocreport.sources.cells.numerals import Unreadable
from rocreport.sources.options.follow_up import SECONDS

_TICKS = {"ms": 1e3, "us": 1e6, "ns": 1e9}
_AMOUNT = r"(?P<amount>-?\d+(?:\.\d+)?)\s*(?P<unit>minute|hour|day|week|month|year)s?"
_CLOCK = r"(?P<hours>\d+):(?P<minutes>\d\d):(?P<seconds>\d\d(?:\.\d+)?)"
_DURATION = rf"^(?:{_AMOUNT}[, +]*)?(?:{_CLOCK})?$"


def in_seconds(cells: pl.Series, missing: set[str]) -> pl.Series | None:
    """The durations in seconds, or None if the column's first 100 values include no duration."""
    if isinstance(cells.dtype, pl.Duration):
        return cells.to_physical() / _TICKS[cells.dtype.time_unit]
    if cells.dtype != pl.String:
        return None
    text = cells.str.strip_chars().str.to_lowercase()
    text = text.set(text.is_in([*missing, "nat", ""]).fill_null(False), None)
    if not text.drop_nulls().head(100).str.contains(_DURATION).any():
        return None
    if (wrong := ~text.str.contains(_DURATION)).any():
        index, remedy = wrong.arg_max() or 0, 'Write it like the others, as in "365 days".'
        raise Unreadable(index, f"this is no duration. {remedy}")
    units = {name[:-1]: float(size) for name, size in SECONDS.items()}
    amount, hours, minutes, seconds = (
        pl.col(name).cast(pl.Float64) for name in ("amount", "hours", "minutes", "seconds")
    )
    whole = amount * pl.col("unit").replace_strict(units, default=None)
    total = pl.sum_horizontal(whole, hours * 3_600, minutes * 60, seconds)
    parts = text.str.extract_groups(_DURATION).struct.unnest()
    return parts.select(total).to_series().set(text.is_null(), None)
