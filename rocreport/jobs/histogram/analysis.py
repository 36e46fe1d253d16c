"""What the histogram job has counted, for its words and its figures to read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rocreport.jobs.histogram import bins
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats
from rocreport.theory.values import Values


@dataclass(frozen=True)
class Analysis:
    """`by` names the groups in prose, and `by_class` says that they are the source's classes."""

    score: Score
    whole: Values
    n_dropped: int
    rules: dict[str, bins.Binning]
    groups: dict[str, Values]
    by: str
    by_class: bool
    overlay: str | None
    bandwidth: float | None

    @property
    def is_weighted(self) -> bool:
        return self.whole.weights.dtype.kind == "f"

    @cached_property
    def values(self) -> dict[str, Any]:
        groups = {name: self._described(each) for name, each in self.groups.items()}
        whole = self._described(self.whole) | {"n_dropped": self.n_dropped}
        return whole | {"groups": groups} if self.by else whole

    def _described(self, column: Values) -> dict[str, Any]:
        low, median, high = column.quartiles.tolist() if column.size else (None, None, None)
        rules = {name: _counted(each, column) for name, each in self.rules.items()}
        found = {"n": column.size, "rules": rules, "median": median, "quartiles": [low, high]}
        if self.overlay == "kde":
            found["bandwidth"] = self.bandwidth or column.bandwidth if column.has_spread else None
        elif self.overlay:
            found["mean"], found["sd"] = (
                (column.normal.mean, column.normal.sd) if column.size else (None, None)
            )
        return found

    def fitted(self, column: Values, x: Floats) -> Floats:
        """The overlay's density."""
        density = column.kernels(self.bandwidth) if self.overlay == "kde" else column.normal
        return np.asarray(np.exp(density.logpdf(x)))


def _counted(binning: bins.Binning, column: Values) -> dict[str, Any]:
    counts = bins.tally(binning.edges, column)
    return {
        "rule_width": binning.rule_width,
        "bins": len(counts),
        "width": binning.width,
        "edges": binning.edges.tolist(),
        "counts": counts.tolist(),
        "density": (counts / (counts.sum() * binning.width)).tolist()
        if column.size
        else [None] * len(counts),
    }
