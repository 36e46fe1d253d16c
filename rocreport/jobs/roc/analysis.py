"""What the ROC job has worked out, for its words and its figures to read."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.charts.curves import RocAxes
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.figures import MOST_SCORES
from rocreport.sources.catalog import as_table
from rocreport.stats.arrays import mean_and_sd
from rocreport.stats.counts import Counts
from rocreport.stats.intervals.curves import Band, band
from rocreport.stats.intervals.estimator import Measured
from rocreport.stats.measures.auc import Auc
from rocreport.stats.measures.partial_auc import PartialAuc
from rocreport.theory.distributions import Density, Normal
from rocreport.theory.pair import Pair

MOST_BANDS = 3


@dataclass(frozen=True)
class Analysis:
    """Besides the parts' own curves: the `theory` that a sample came from, `fits`, `bands` and `folds`.

    `others` are the models that share the plot.
    """

    breakdown: Breakdown
    comparisons: Comparisons
    partial: PartialAuc | None
    axes: RocAxes
    others: list[Part]
    detector: str
    theory: dict[Part, Pair] = field(default_factory=dict)
    fits: dict[Part, Pair] = field(default_factory=dict)
    bands: dict[Part, Band] = field(default_factory=dict)
    folds: dict[Part, list[Counts]] = field(default_factory=dict)

    def add_theory(self) -> None:
        for part in self.breakdown:
            if part.binary.cases is None:
                part.values["theoretical_auc"] = part.values["auc"]
                continue
            if part.table.theory and part.group is None:
                self.theory[part] = part.table.theory()
            part.values["theoretical_auc"] = self.theory[part].area() if part in self.theory else None

    def add_fits(self) -> None:
        for part in self.breakdown:
            part.values["fitted"] = None
            if fitted := _binormal(part):
                self.fits[part] = fitted
                part.values["fitted"] = {"auc": fitted.area(), "points": _fitted_points(part, fitted)}

    def add_bands(self, wanted: bool | None) -> None:
        """Folds show the spread by themselves, so by default they take the band's place."""
        whole = self.breakdown.whole
        for part in whole if self.breakdown.on_rows and len(whole) <= MOST_BANDS else ():
            curves = [each.binary(part.score).curve for each in part.table.folds().values()]
            if curves := [each for each in curves if each.has_both]:
                self.folds[part] = curves
        plots = [] if self.folds and not wanted else [whole]
        if wanted or len(whole) <= MOST_SCORES:
            plots += [self.breakdown.groups_of(each) for each in whole]
        for parts in plots:
            for part in parts if (len(parts) <= MOST_BANDS if wanted is None else wanted) else ():
                if part.binary.cases and part.found["auc"].se:
                    estimator = part.estimator
                    self.bands[part] = band(
                        part.binary.cases, self.axes.rates(), estimator.resampler, estimator.confidence
                    )


def overall(comparisons: Comparisons) -> dict[str, Any] | None:
    """The test that three or more AUCs are equal, on the rows that have every score."""
    parts = comparisons.breakdown.whole
    if len(parts) < 3 or not comparisons.scores:
        return None
    view = parts[0].table.sharing([each.score for each in parts])
    subjects = [each.subject(Auc(), view) for each in parts]
    return (
        asdict(parts[0].estimator.paired(subjects).equality()) if subjects[0].cases.counts.has_both else None
    )


def standardized(partial: PartialAuc, found: Measured) -> dict[str, Any]:
    stretch = partial.standardized(1) - partial.standardized(0)
    return {
        "partial_auc_standardized": None if found.value is None else partial.standardized(found.value),
        "partial_auc_standardized_se": found.se and found.se * stretch,
        "partial_auc_standardized_ci": found.interval
        and [partial.standardized(end) for end in found.interval],
    }


def _binormal(part: Part) -> Pair | None:
    """A normal for each class. Where none fits, a group goes without, and the whole table is refused."""
    table, score = as_table(part.source, "fit"), part.score
    if score.levels:
        raise SpecError(f"{quote(score.name)} is a rating, and a normal needs numbers. Remove `fit`.", "fit")
    table.columns.magnitudes(score, "Correct it, or remove `fit`, which needs finite values.")
    counts = table.binary(score).curve
    sides = (counts.tp, part.values["n_positive"]), (counts.fp, part.values["n_negative"])
    normals = [Normal(*mean_and_sd(counts.scores, np.diff(side), rows)) for side, rows in sides if side[-1]]
    if len(normals) == 2 and all(each.sd > 1e-12 * abs(each.mean) for each in normals):
        return Pair(Density((normals[0],)), Density((normals[1],)), counts.prevalence, counts.sign)
    if part.group is not None:
        return None
    problem = f"{quote(score.name)} takes only one value in a class, so no normal fits"
    raise SpecError(f"{problem}. Remove `fit`.", "fit")


def _fitted_points(part: Part, fitted: Pair) -> list[dict[str, float]]:
    """What the cut-off for each nominal false-positive rate achieves on the rows."""
    alphas = (np.arange(1, 100) / 100).tolist()
    cutoffs = [fitted.negative.tail_point(alpha, fitted.sign) for alpha in alphas]
    sensitivities, rates = (each.tolist() for each in part.binary.curve.rates(np.array(cutoffs)))
    return [
        {"alpha": alpha, "threshold": cutoff, "sensitivity": se, "specificity": 1 - fpr}
        for alpha, cutoff, se, fpr in zip(alphas, cutoffs, sensitivities, rates, strict=True)
    ]
