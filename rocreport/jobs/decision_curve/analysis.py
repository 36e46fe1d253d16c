"""Each score's and group's decision curve, and its results at some thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from rocreport.base.notes import Note
from rocreport.base.numbers import as_percent, exact
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.curves import on_grid
from rocreport.results.result import Result
from rocreport.results.tidy import Record, frame, from_records, stacked
from rocreport.stats.arrays import Floats, Interval
from rocreport.stats.cases import Cases
from rocreport.stats.intervals.benefit import Benefit, Limits, treat_all
from rocreport.stats.intervals.estimator import Measured
from rocreport.stats.measures.net_benefit import NetBenefit
from rocreport.stats.privacy.grid import nearest


@dataclass(frozen=True)
class AtRisk(NetBenefit):
    """Net benefit at a risk threshold, whatever the score's scale. If `named`, sentences state the risk."""

    needs = "risk"

    named: bool = field(default=False, compare=False)

    @property
    def noun(self) -> str:
        return f"net benefit ({as_percent(self.risk)} threshold)" if self.named else "net benefit"


def stops(low: float, high: float, least: int) -> Floats:
    """Both ends, and round thresholds between them that make at least `least` steps."""
    decade = 10.0 ** np.floor(np.log10((high - low) / least))
    step = max(lead * decade for lead in (1, 2, 5) if lead * decade <= (high - low) / least * (1 + 1e-9))
    inner = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
    return np.unique(np.r_[low, inner.round(12).clip(low, high), high])


@dataclass(frozen=True)
class Curves:
    """The curves between two `ends` and the results `at` some thresholds, at any `stated` prevalence."""

    breakdown: Breakdown
    stated: float | None
    ends: Interval
    at: Sequence[float]
    are_typed: bool

    @cached_property
    def main(self) -> float:
        """The threshold at which scores and groups are compared."""
        prevalence = self._prevalence(self.breakdown.whole) or 0
        return min(self.at, key=lambda threshold: abs(threshold - prevalence))

    @property
    def always_shown(self) -> Sequence[float]:
        """Typed thresholds, or else the main one. Other defaults are withheld if they single out few rows."""
        return self.at if self.are_typed else [self.main]

    @cached_property
    def thresholds(self) -> Floats:
        return np.union1d(stops(*self.ends, 80), self.at)

    @cached_property
    def _limits(self) -> dict[ScorePart, tuple[Limits, Limits]]:
        """The limits of the net benefit and of the gain, for each part that has both classes."""
        return {
            part: self._limits_at(part, self.thresholds)
            for part in self.breakdown
            if all(cases.counts.has_both for cases in _in_each_repeat(part))
        }

    def _limits_at(self, part: ScorePart, thresholds: Floats) -> tuple[Limits, Limits]:
        return self._benefit(part, thresholds).limits(part.estimator.resampler, self.breakdown.confidence)

    def _benefit(self, part: ScorePart, thresholds: Floats) -> Benefit:
        def of(cases: Cases) -> Benefit:
            if cases.sampled and cases.fixed_prevalence:
                return Benefit(cases.sampled, thresholds, cases.fixed_prevalence)
            return Benefit(cases, thresholds, self.stated)

        whole = of(part.cases(as_risks=True))
        return replace(whole, repeats=list(map(of, _in_each_repeat(part)))) if part.table.repeats else whole

    def result(self) -> Result:
        breakdown, whole, main = self.breakdown, self.breakdown.whole, self.main
        curves = {part: self._curve(self.thresholds, both) for part, both in self._limits.items()}
        points = {group: self._points(parts) for group, parts in [(None, whole), *breakdown.groups.items()]}
        for part in breakdown:
            part.values.update(threshold=main, beats_both=_beats_both(curves[part]) if part in curves else [])
            part.estimate("net_benefit", AtRisk(main, self.stated, main, named=True))
        comparisons = Comparisons.of(breakdown, ["net_benefit"])
        values: Record = breakdown.values | {"points": points[None]}
        for group in breakdown.groups:
            values["groups"][group]["points"] = points[group]
        spans = [part.keys | {"span": span} for part in breakdown for span in part.values["beats_both"]]
        tidy = breakdown.tidy(
            {"threshold": main},
            net_benefit=breakdown.frame(lambda part: self._shown(part, curves[part]), curves),
            beats_both=from_records(spans),
            withheld=breakdown.frame(self._withheld),
            treat_all=stacked(map(self._treat_all, (whole, *breakdown.groups.values()))),
        )
        best = max(whole, key=lambda part: part.values["net_benefit"])
        stated = self.stated or best.table.prevalence
        basis = f"a prevalence of {exact(stated)}" if stated else "the observed prevalence"
        methods = [
            f"The net benefit of treating at a risk of t or more is TP/n − FP/n × t/(1 − t), at {basis} "
            "(Vickers and Elkin, 2006).",
            "Its gain is over the better of treating all and treating none.",
            self._benefit(best, self.thresholds).in_words(best.estimator.resampler),
        ]
        details = self.at, self.ends, self.are_typed
        return comparisons.added_to(breakdown.result(tidy, methods, self._notes(), values, details))

    def _prevalence(self, parts: Sequence[ScorePart]) -> float | None:
        """The prevalence for the treat-all line: the stated one, or that of the score with the most cases."""
        counts = _fullest(parts).cases(as_risks=True).counts
        return self.stated or (counts.prevalence if counts.total else None)

    def _curve(self, thresholds: Floats, both: tuple[Limits, Limits]) -> pl.DataFrame:
        columns = {"threshold": thresholds}
        for name, limits in zip(("net_benefit", "gain"), both, strict=True):
            columns |= {name: limits.value, f"{name}_low": limits.low, f"{name}_high": limits.high}
        return frame(**columns).filter(pl.col("threshold").is_between(*self.ends))

    def _shown(self, part: ScorePart, curve: pl.DataFrame) -> pl.DataFrame:
        """The curve to draw. On a privacy grid, it has the cut-offs nearest to the usual thresholds."""
        grid = part.table.shown_risks(part.score).counts
        if not grid.is_coarse:
            return curve
        usual, ends = curve["threshold"].to_numpy(), np.array(self.ends, float)
        risks = grid.scores[(grid.scores > ends[0]) & (grid.scores < ends[1])]
        thresholds = np.union1d(nearest(risks, usual), ends[on_grid(part, ends, as_risks=True)])
        if np.isin(thresholds, usual).all():
            return curve.filter(np.isin(usual, thresholds))
        return self._curve(thresholds, self._limits_at(part, thresholds))

    def _withheld(self, part: ScorePart) -> pl.DataFrame:
        thresholds = np.setdiff1d(self.at, self.always_shown)
        return frame(threshold=thresholds[~on_grid(part, thresholds, as_risks=True)])

    def _treat_all(self, parts: Sequence[ScorePart]) -> pl.DataFrame:
        if (prevalence := self._prevalence(parts)) is None:
            return frame()
        benefit = treat_all(self.thresholds, prevalence)
        return frame(score=None, group=parts[0].group, threshold=self.thresholds, net_benefit=benefit)

    def _points(self, parts: Sequence[ScorePart]) -> list[Record]:
        """The results at each threshold, by measure and then by score."""
        points, prevalence = [], self._prevalence(parts)
        for threshold in self.at:
            everyone = None if prevalence is None else float(treat_all(np.array(threshold), prevalence))
            point: Record = {"threshold": threshold, "treat_all": everyone}
            for part in parts:
                for name, value in self._estimate(part, threshold).items():
                    point.setdefault(name, {})[part.score.name] = value
            points.append(point)
        return points

    def _estimate(self, part: ScorePart, threshold: float) -> Record:
        measure = AtRisk(threshold, self.stated, threshold)
        place = int(np.searchsorted(self.thresholds, threshold))
        gain = Measured(*self._limits[part][1].at(place)) if part in self._limits else Measured(None)
        values = part.record("net_benefit", part.measure(measure), threshold=threshold)
        values |= part.record("gain", gain, threshold=threshold)
        folds = part.over_folds("net_benefit", measure, threshold=threshold)
        return values | ({"folds": folds} if folds else {})

    def _notes(self) -> list[Note]:
        whole = self.breakdown.whole
        if np.ptp([self._prevalence([part]) or 0 for part in whole]) < 1e-12:
            return []
        problem = f"The scores are missing for different {whole[0].table.plan.unit}"
        effect = f"so their prevalences differ; treating all uses that of {_fullest(whole).label}"
        remedy = "Set `prevalence` to put them on one footing."
        return [Note("prevalence-differs", f"{problem}, {effect}.", remedy)]


def _in_each_repeat(part: ScorePart) -> list[Cases]:
    """The risks of each repeat that has any. Without repeats, they are the part's own."""
    risks = (part.cases(view, as_risks=True) for view in part.table.repeats.values())
    return [cases for cases in risks if cases.size] or [part.cases(as_risks=True)]


def _fullest(parts: Sequence[ScorePart]) -> ScorePart:
    return max(parts, key=lambda part: part.cases(as_risks=True).counts.total)


def _beats_both(curve: pl.DataFrame) -> list[list[float]]:
    """The stretches of thresholds where the gain's interval lies above zero."""
    edges = np.flatnonzero(np.diff(np.r_[False, curve["gain_low"].to_numpy() > 0, False])).reshape(-1, 2)
    return list(curve["threshold"].to_numpy()[edges - np.array([0, 1])].tolist())
