"""What the ROC job has worked out, for its words and its figures to read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.sources.binary import Binary
from rocreport.sources.dataset import Dataset
from rocreport.stats import auc
from rocreport.stats.arrays import Floats, mean_and_sd
from rocreport.stats.bootstrap import Bootstrap
from rocreport.stats.counts import Counts
from rocreport.stats.models.distributions import Density, Normal
from rocreport.stats.models.pair import Pair

MOST_BANDS = 3


@dataclass(frozen=True)
class Curve:
    """`area` is None in a group that lacks a class. `theory` is what a sample was drawn from."""

    binary: Binary[Counts | Pair]
    values: dict[str, Any]
    area: auc.Area | None
    theory: Pair | None = None
    fitted: Pair | None = None

    @property
    def name(self) -> str:
        return self.binary.score.name

    @property
    def title(self) -> str:
        return self.binary.score.title

    @property
    def counts(self) -> Counts | None:
        return self.binary.curve if isinstance(self.binary.curve, Counts) else None

    def partial_area(self, axis: str, low: float, high: float) -> float | None:
        if isinstance(self.binary.curve, Pair):
            return self.binary.curve.partial_area(axis, low, high)
        return auc.partial_area(self.binary.curve, axis, low, high) if self.area else None

    def fitted_points(self, alphas: Floats) -> list[dict[str, float]]:
        """What the cut-off for each nominal false-positive rate achieves on the rows."""
        assert self.fitted and self.counts
        points = []
        for alpha in alphas.tolist():
            cutoff = self.fitted.negative.tail_point(alpha, self.fitted.sign)
            tp, fp, fn, tn = self.counts.cells(cutoff)
            points.append(
                {
                    "alpha": alpha,
                    "threshold": cutoff,
                    "sensitivity": tp / (tp + fn),
                    "specificity": tn / (tn + fp),
                }
            )
        return points


@dataclass(frozen=True)
class Analysis:
    bootstrap: Bootstrap
    partial: tuple[str, float, float] | None
    band: bool | None
    by: str | None
    curves: list[Curve]
    groups: dict[str, list[Curve]] = field(default_factory=dict)

    def banded(self, curves: list[Curve]) -> list[Curve]:
        """Those of one plot's curves that get a confidence band."""
        wanted = len(curves) <= MOST_BANDS if self.band is None else self.band
        return [each for each in curves if wanted and each.area and each.area.se]

    def of_groups(self, index: int) -> list[Curve]:
        return [curves[index] for curves in self.groups.values()]

    def title(self, name: str) -> str:
        return next(each.title for each in self.curves if each.name == name)


def binormal(table: Dataset, binary: Binary[Counts]) -> Pair | None:
    """A normal for each class. Where none fits, a group goes without, and the whole table is refused."""
    counts, score = binary.curve, binary.score
    if score.levels:
        raise SpecError(f"{quote(score.name)} is a rating, and a normal needs numbers. Remove `fit`.", "fit")
    table.columns.magnitudes(score, "Correct it, or remove `fit`, which needs finite values.")
    normals = [
        Normal(*mean_and_sd(counts.scores, np.diff(side))) for side in (counts.tp, counts.fp) if side[-1]
    ]
    if len(normals) == 2 and all(each.sd > 1e-12 * abs(each.mean) for each in normals):
        return Pair(Density((normals[0],)), Density((normals[1],)), counts.prevalence, counts.sign)
    if table.group:
        return None
    raise SpecError(
        f"{quote(score.name)} takes only one value in a class, so no normal fits. Remove `fit`.", "fit"
    )
