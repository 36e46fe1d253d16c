"""Times that carry a zone are read as the clock showed them there."""

import os
import re
from datetime import timedelta

import polars as pl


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
