"""Measures by name, through the entry point group `rocreport.measures`."""

from collections.abc import Sequence

import numpy as np

from rocreport.base.names import key
from rocreport.base.plugins import Registry
from rocreport.kit.breakdown import Part
from rocreport.sources.dataset import risk_of
from rocreport.stats.measures.base import CellMeasure, Measure

MEASURES = Registry("rocreport.measures", "measure", Measure)


def load(names: Sequence[str], option: str) -> dict[str, type[Measure]]:
    """By their names in lower case. `option` is the job's key that lists them."""
    return {key(name): MEASURES.load(key(name), option, at) for at, name in enumerate(names)}


def make(kind: type[Measure], part: Part, cutoff: float | None) -> Measure:
    """The measure for one score, at that score's cut-off if it needs one."""
    if not issubclass(kind, CellMeasure):
        return kind()
    if not kind.needs_risk:
        return kind(cutoff)
    part.table.risks(part.score)  # Refuses a score that is no risk.
    return kind(cutoff, risk=1.0 if cutoff is None else float(risk_of(part.score, np.array([cutoff]))[0]))
