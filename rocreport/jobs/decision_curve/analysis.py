"""Each score's and group's decision curve, and its results at some thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rocreport.base.numbers import number
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.sources.study.cautions import cases_of
from rocreport.stats.arrays import Floats, Interval
from rocreport.stats.cases import Cases
from rocreport.stats.intervals.benefit import Benefit, Limits, treat_all
from rocreport.stats.measures.net_benefit import NetBenefit


@dataclass(frozen=True)
class AtRisk(NetBenefit):
    """Its cut-off is a risk, whatever the score's own scale. A `named` one says which, in sentences."""

    needs = "risk"

    named: bool = field(default=False, compare=False)

    @property
    def noun(self) -> str:
        return f"net benefit at {as_percent(self.risk)}" if self.named else "net benefit"


def as_percent(risk: float) -> str:
    return f"{number(100 * risk, 6)}%"


def risks(part: Part) -> Cases:
    return cases_of(part.table.risks(part.score))


def stops(low: float, high: float, least: int) -> Floats:
    """Both ends, and round thresholds between them that make at least so many steps."""
    decade = 10.0 ** np.floor(np.log10((high - low) / least))
    step = max(lead * decade for lead in (1, 2, 5) if lead * decade <= (high - low) / least * (1 + 1e-9))
    inner = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
    return np.unique(np.r_[low, inner.round(12).clip(low, high), high])


@dataclass(frozen=True)
class Curves:
    """For each part that has both classes, its net benefit and its gain at the `grid`'s thresholds.

    `stated` is a prevalence that replaces the observed ones.
    """

    breakdown: Breakdown
    stated: float | None
    grid: Floats
    limits: dict[Part, tuple[Limits, Limits]]

    @classmethod
    def of(cls, breakdown: Breakdown, stated: float | None, grid: Floats) -> "Curves":
        found = {
            part: Benefit(risks(part), grid, stated).limits(part.estimator.resampler, breakdown.confidence)
            for part in breakdown
            if part.binary.curve.has_both
        }
        return cls(breakdown, stated, grid, found)

    def within(self, ends: Interval) -> "Curves":
        kept = (self.grid >= ends[0]) & (self.grid <= ends[1])
        found = {part: (own.only(kept), gain.only(kept)) for part, (own, gain) in self.limits.items()}
        return replace(self, grid=self.grid[kept], limits=found)

    def prevalence(self, parts: Sequence[Part]) -> float | None:
        """For treating all: that of the score with the most cases."""
        counts = max((risks(each).counts for each in parts), key=lambda each: each.total)
        return self.stated or (counts.prevalence if counts.total else None)

    def supported(self, part: Part) -> list[list[float]]:
        """The stretches of the grid where the gain's interval lies above zero."""
        above = self.limits[part][1].low > 0 if part in self.limits else False
        edges = np.flatnonzero(np.diff(np.r_[False, above, False])).reshape(-1, 2)
        return [[float(self.grid[first]), float(self.grid[last - 1])] for first, last in edges]

    def points(self, parts: Sequence[Part], thresholds: Sequence[float]) -> list[dict[str, Any]]:
        """The results at some of the grid's thresholds, each by measure and then by score."""
        points, prevalence = [], self.prevalence(parts)
        for threshold in thresholds:
            everyone = None if prevalence is None else float(treat_all(np.array(threshold), prevalence))
            point: dict[str, Any] = {"threshold": threshold, "treat_all": everyone}
            for part in parts:
                for name, value in self._at(part, threshold).items():
                    point.setdefault(name, {})[part.score.name] = value
            points.append(point)
        return points

    def _at(self, part: Part, threshold: float) -> dict[str, Any]:
        measure, place = AtRisk(threshold, self.stated, threshold), int(np.searchsorted(self.grid, threshold))
        own = part.measure(measure)
        gain = self.limits[part][1].at(place) if part in self.limits else (None, None, None)
        found: dict[str, Any] = {"net_benefit": own.value, "net_benefit_se": own.se}
        found |= {"net_benefit_ci": own.interval, "gain": gain[0], "gain_se": gain[1], "gain_ci": gain[2]}
        if folds := part.over_folds(measure):
            found["folds"] = folds
        return found
