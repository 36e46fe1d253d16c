"""Finds a code for "not measured", such as -999, that would otherwise rank as the most extreme score."""

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import plural
from rocreport.sources.rows import Rows
from rocreport.sources.scores import Score
from rocreport.stats.arrays import Floats, Ints

# 99 and -9999, and their neighbours for other reasons, such as 998 and -997. Surveys also use 77 and 88.
_CODES = [
    int(code)
    for n in range(1, 9)
    for code in ("9" * n + "9", "9" * n + "8", "9" * n + "7", "7" * n + "7", "8" * n + "8")
]


def refuse_code(rows: Rows, score: Score, values: Floats) -> None:
    top = {"probability": 1, "percent": 100, "logit": None}[score.scale]
    if (code := stray_code(values, rows.weights, top)) is not None:
        place, count = rows.place(int(np.argmax(values == code)), score.column), rows.size(values == code)
        spellings = ", ".join([*(rows.missing or ["NA"]), f"{code:.0f}"])
        raise SpecError(
            f"{place}: {code:.0f} lies far from the other values, in {plural(count, 'row')}. If it means "
            f"that there is no value, write `missing: [{spellings}]` in the source. If it is a true score "
            "beyond all others, add `limits: rank` to the score.",
            *score.at,
        )


def stray_code(values: Floats, counts: Ints | None, top: float | None) -> float | None:
    """A far-off value that looks like a code. Risks would lie from 0 to `top`; `counts` are the rows' own."""
    for end in (np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)):
        if not (float(end).is_integer() and (end < 0 or end > 2)):
            continue
        is_end = values == end
        recurs = (np.count_nonzero(is_end) if counts is None else counts[is_end].sum()) > 1
        is_usual = abs(end) in _CODES
        if not (recurs or is_usual):
            continue
        # A table may well have several codes, such as -999 and -998.
        others = values[~is_end & np.isfinite(values) & ~np.isin(np.abs(values), _CODES)]
        is_suspect = recurs and (is_usual or abs(end) == 9)
        if len(others) and (_among_risks(end, others, top) or (is_suspect and _is_far(end, others))):
            return float(end)
    return None


def _among_risks(end: float, others: Floats, top: float | None) -> bool:
    if top is None or others.min() < 0 or others.max() > top:
        return False
    are_risks = top > 1 or bool(((others > 0) & (others < 1)).any())
    return are_risks and (end <= -1 or end >= 9 * top)


def _is_far(end: float, others: Floats) -> bool:
    """Negative among amounts that cannot be, or much farther from the other values than they spread."""
    low, high = others.min(), others.max()
    return bool(low < high and ((end <= -9 and low >= 0) or max(low - end, end - high) > 3 * (high - low)))
