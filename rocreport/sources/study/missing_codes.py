"""Finds a code for "not measured", such as -999, that would otherwise rank as the most extreme score."""

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import plural
from rocreport.base.terms import spell_option
from rocreport.sources.cells.rows import Rows
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats, Ints, Mask

# 99 and -9999, and their neighbours for other reasons, such as 998 and -997. Surveys also use 77 and 88.
_ENDINGS = ("99", "98", "97", "77", "88")
_CODES = [int(ending[0] * more + ending) for more in range(8) for ending in _ENDINGS]


def refuse_code(rows: Rows, score: Score, values: Floats, *, is_input: bool = False) -> None:
    """An input of a derived score gets other advice: it has no options, and a fit cannot use ranks."""
    top = {"probability": 1, "percent": 100, "logit": None}[score.scale]
    if (code := stray_code(values, rows.weights, top)) is not None:
        spelt, count = f"{code:.15g}", plural(rows.size(values == code), "row")
        problem = f"{rows.place(values == code, score.column)}: {spelt} lies far from the other values"
        missing = spell_option("missing", [*(rows.options.missing or ["NA"]), spelt], "in the source")
        drop = f"If it means that there is no value, write {missing}"
        rank = spell_option("limits", "rank", "to the score")
        keep = f"If it is a true score beyond all others, add {rank}"
        keep = "If it is a true value, transform the column, as with a logarithm" if is_input else keep
        raise SpecError(f"{problem}, in {count}. {drop}. {keep}.", *score.at)


def stray_code(values: Floats, counts: Ints | None, top: float | None) -> float | None:
    """A far-off value that looks like a code. Risks lie from 0 to `top`; `counts` are frequencies."""
    for end in (np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)):
        if -1 < end < 9 or not np.isfinite(end):
            continue
        is_end = values == end
        recurs = (np.count_nonzero(is_end) if counts is None else counts[is_end].sum()) > 1
        if recurs or _is_usual(np.array(end)):
            others = values[~is_end & np.isfinite(values)]
            if _among_risks(end, others, top) or (recurs and _among_others(end, others)):
                return float(end)
    return None


def _is_usual(values: Floats) -> Mask:
    """Which values are usual codes, ignoring sign and decimals: 999.9 and -999.25 count too."""
    return np.isin(np.trunc(np.abs(values)), _CODES)


def _among_risks(end: float, others: Floats, top: float | None) -> bool:
    """Whether `end` is a code among risks. Allows for two more codes, such as -2 and -3 beside -1."""
    if top is None or -1 < end < 9 * top:
        return False
    is_far = (others <= -1) | (others >= 9 * top)
    risks = others[~is_far]
    if not len(risks) or risks.min() < 0 or risks.max() > top:
        return False
    codes = len(np.unique(others[is_far]))
    return codes <= 2 and (top > 1 or len(np.unique(risks[(risks > 0) & (risks < 1)])) > 2 * codes)


def _among_others(end: float, others: Floats) -> bool:
    """Whether `end` is a code: the only negative value, or far outside the range of the `others`."""
    if not (_is_usual(np.array(end)) or end in (-9, -1, 9)) or not len(others := others[~_is_usual(others)]):
        return False
    low, high, is_whole = others.min(), others.max(), np.array_equal(others, others.round())
    if end < 0 <= low:
        return low < high and (end < -1 or not is_whole)  # A scale of points may start at -1.
    is_rating, distance = is_whole and high - low <= 10, max(low - end, end - high)
    return bool(low < high and distance >= (1 if is_rating else 3) * (high - low) and end != -1)
