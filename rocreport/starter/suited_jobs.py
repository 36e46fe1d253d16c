"""The jobs that suit a table, for a user who has written no spec."""

import re
from collections.abc import Sequence
from typing import Any

from rocreport.base.names import key
from rocreport.stats.arrays import Floats

_RISK = re.compile(r"prob|risk|pred|score|^p(_|$)")
# The most scores that get a cut-off, apart from yes/no tests.
_WITH_CUTOFFS = 3


def is_risk(name: str, values: Floats) -> bool:
    """Whether a column's known values look like probabilities."""
    if not ((values > 0) & (values < 1)).any() or (low := values.min()) < 0 or (high := values.max()) > 1:
        return False
    return bool(high - low > 0.5 or _RISK.search(key(name)))


def suited_jobs(
    scores: Sequence[str], risks: Sequence[str], tests: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """`risks` are the scores that are probabilities, and `tests` those that say only yes or no."""

    def job(kind: str, chosen: Sequence[str]) -> dict[str, Any]:
        return {"kind": kind} if list(chosen) == list(scores) else {"kind": kind, "scores": list(chosen)}

    graded = [name for name in scores if name not in tests]
    few = graded if len(graded) <= _WITH_CUTOFFS else (risks or graded)[:_WITH_CUTOFFS]
    jobs = [job("roc", scores)] if graded else []
    jobs.append(job("threshold", [name for name in scores if name in few or name in tests]))
    if graded:
        jobs.append(job("precision_recall", graded))
    if risks:
        jobs += [job("calibration", risks), job("decision_curve", risks) | {"folded": True}]
    return jobs
