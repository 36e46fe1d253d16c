"""Measures by name, through the entry point group `rocreport.measures`."""

from collections.abc import Sequence

import numpy as np

from rocreport.base.errors import SpecError, flatten
from rocreport.base.names import key, quote
from rocreport.base.plugins import Registry
from rocreport.jobs.shared.breakdown import ScorePart
from rocreport.sources.study.dataset import risk_of
from rocreport.stats.measures.base import CellMeasure, Measure

MEASURES = Registry("rocreport.measures", "measure", Measure)


def load(names: Sequence[str], option: str) -> dict[str, type[Measure]]:
    """By their names in lower case. `option` is the job's key that lists them."""
    return {key(name): MEASURES.load(key(name), option, at) for at, name in enumerate(names)}


def estimate(part: ScorePart, name: str, kind: type[Measure], cutoff: float | None) -> None:
    """At the score's cut-off, if the measure needs one. A fault in a plugin's measure names the plugin."""
    try:
        part.estimate(name, _made(kind, part, cutoff))
    except Exception as error:
        if flatten(error) or kind.__module__.startswith("rocreport."):
            raise
        problem = f"The plugin {MEASURES.provider(name)} failed in {quote(name)}: {error!r}"
        raise SpecError(f"{problem}. Upgrade it, or tell its authors.", "measures") from error


def _made(kind: type[Measure], part: ScorePart, cutoff: float | None) -> Measure:
    if not issubclass(kind, CellMeasure):
        return kind()
    if not kind.needs_risk:
        return kind(cutoff)
    part.table.risks(part.score)  # Refuses a score that is no risk.
    return kind(cutoff, risk=1.0 if cutoff is None else float(risk_of(part.score, np.array([cutoff]))[0]))
