"""Which columns are scores, when `evaluate` is given a whole frame as its scores."""

import logging
from collections.abc import Mapping
from itertools import product
from typing import Any

import polars as pl

from rocreport.base.errors import RocreportError
from rocreport.base.names import key, quote
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.read import arrays
from rocreport.starter.table import design, non_scores, profile

_TO_CHOOSE = "To choose the scores yourself, give a mapping of names to arrays."


def scores_among(
    frame: Mapping[str, Any], given: Mapping[str, pl.Series], source: Mapping[str, Any]
) -> dict[str, Any]:
    """`given` has the columns of the other arguments, and `source` says what each of those is for."""
    labels = given[source["label"]]
    columns = {Column(name, ()): arrays.to_series(values, quote(name)) for name, values in frame.items()}
    if any(len(series) != len(labels) for series in columns.values()):
        return dict(frame)  # That is refused later, with all the lengths.
    # The frame may well hold the columns that other arguments give too.
    for (column, series), (name, other) in product(columns.items(), given.items()):
        if key(name) == column.key and series.equals(other):
            columns.pop(column, None)
    label = Column(" ".join(["label", *frame]), ())
    cells = {column.frame_name: series for column, series in (columns | {label: labels}).items()}
    rows = Rows(pl.DataFrame(cells), ["`scores`"])
    measured = [column for column, series in columns.items() if series.dtype != pl.Enum]
    numbers = profile.numeric(rows, measured)[0]
    reasons = {}
    for column, option in design.suspects(rows, label, list(columns), numbers).items():
        if option not in (*source, "strata", "fold"):
            meaning = design.MEANINGS[option].replace("HORIZON", "`horizon`")
            problem = f"`scores` has the column {quote(column.name)}. If {meaning}, give it as `{option}=`"
            raise RocreportError(f"{problem}, and otherwise drop it. {_TO_CHOOSE}")
        reasons[column.name] = f"is for `{option}=`"
    classes = labels.cast(pl.String).rank("dense").cast(pl.Int64).fill_null(-1).to_numpy()
    reasons |= {own.name: reason for own in numbers if (reason := non_scores.why_no_score(own, classes))}
    reasons |= {own.name: "holds dates" for own, series in columns.items() if series.dtype.is_temporal()}
    told = " ".join(f"Left out {quote(name)}: it {reason}." for name, reason in reasons.items())
    if not (scores := {column.name: frame[column.name] for column in columns if column.name not in reasons}):
        raise RocreportError(f"`scores` has no column that looks like a score. {told} {_TO_CHOOSE}")
    if told:
        logging.getLogger("rocreport").warning("%s %s", told, _TO_CHOOSE)
    return scores
