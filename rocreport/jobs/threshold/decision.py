"""One score's cut-off: where it was chosen, how steady that choice is, and the criterion behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, quoted, suggest
from rocreport.jobs.shared import costs, cutoffs, distributions
from rocreport.jobs.shared.breakdown import ScorePart
from rocreport.jobs.shared.curves import readable
from rocreport.jobs.shared.distributions import Distributions
from rocreport.jobs.shared.models import densities, sliders
from rocreport.results.tidy import Record, frame
from rocreport.sources.models.model import Model
from rocreport.sources.options.cutoff import CellCosts
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.dataset import Dataset
from rocreport.stats.arrays import Floats, thin
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve
from rocreport.stats.cutoffs.prices import cost_curve
from rocreport.stats.cutoffs.rules import Rule
from rocreport.stats.intervals.curves import CutoffSpread
from rocreport.theory.pair import Pair

# The explorer stops at about 400 cut-offs along the ROC curve, and at up to 2,000 on its convex hull.
_SPREAD, _MOST_ON_HULL = 400, 2000


@dataclass(frozen=True)
class Decision:
    """One score with its cut-off. `basis` is the source that it was settled on: `choose_on`, or the job's."""

    part: ScorePart
    chosen: cutoffs.ChosenCutoff
    basis: Dataset | Model

    @property
    def chosen_on(self) -> Dataset | Model | None:
        """The other source, if a rule chose the cut-off there."""
        is_elsewhere = self.basis is not self.part.source and self.chosen.rule is not None
        return self.basis if is_elsewhere else None

    @cached_property
    def spread(self) -> CutoffSpread | None:
        return self.chosen.spread(self.part.estimator)

    @cached_property
    def basis_grid(self) -> Counts | None:
        """The counts of the basis, if they may only be shown on a grid."""
        if isinstance(self.basis, Model) or self.basis.min_rows == 1:
            return None
        return self.basis.shown(self.chosen.basis.score).counts

    def _by_step(self, counts: Counts, grid: Counts) -> dict[int, float | None]:
        """A grid's cut-offs and the chosen one, by their ascending steps in the exact counts."""
        cutoffs = dict(zip(counts.steps(grid.scores).tolist(), grid.scores.tolist(), strict=True))
        chosen = self.chosen.cutoff
        return dict(sorted({0: None, **cutoffs, counts.step(chosen): chosen}.items()))

    @cached_property
    def pair(self) -> Pair | None:
        """The distributions, if the source is a model."""
        return self.part.source.binary().curve if isinstance(self.part.source, Model) else None

    def _as_number(self, cutoff: float | None) -> float:
        """Calling nothing positive is the cut-off at infinity."""
        return self.part.score.sign * math.inf if cutoff is None else cutoff

    @property
    def _cutoff(self) -> float:
        return self._as_number(self.chosen.cutoff)

    @cached_property
    def outline(self) -> Distributions:
        """The two classes' distributions, each adding up to 1."""
        if self.pair:
            edge = float(self.pair.edge(np.array(self._cutoff)))
            return densities.outline(self.pair.sides, densities.visible_range(self.pair.sides, [edge]))
        return distributions.histogram(self.part.table, self.part.score, self.chosen.cutoff)

    @cached_property
    def stops(self) -> Floats:
        return np.array(list(map(self._as_number, self._stop_cutoffs)))

    @cached_property
    def _stop_cutoffs(self) -> Sequence[float | None]:
        """The explorer's cut-offs, ascending. They include the best for any costs, if those are few."""
        if self.pair:
            ends = -math.inf, math.inf, self._cutoff
            return sliders.cutoff_stops(self.pair, self.outline.domain, _SPREAD, *ends)
        counts = self.part.cases().counts
        if (shown := self.part.table.shown(self.part.score).counts).is_coarse:
            return list(self._by_step(counts, shown).values())[:: -counts.sign]
        hull, author = counts.steps(counts.hull.scores), counts.step(self.chosen.cutoff)
        even = counts.steps(self.outline.evenly(100))  # So that dragging through a thin tail moves too.
        best = hull[:: len(hull) // _MOST_ON_HULL + 1]
        steps = np.unique(np.r_[counts.spread(_SPREAD), even, author, best])
        ascending = steps.tolist()[:: -counts.sign]
        return [self.chosen.cutoff if step == author else counts.threshold(step) for step in ascending]

    def cells_at_stops(self, part: ScorePart) -> pl.DataFrame:
        """The four cells at each of the explorer's cut-offs. A group gets only those that it may show.

        Outside groups, the frame also has each cut-off's position, and its rates in any `choose_on` source.
        """
        of_rows = map(part.binary.curve.cells, self._stop_cutoffs)
        cells = self.pair.cells_at(self.stops) if self.pair else list(of_rows)
        table = frame(cutoff=self.stops).hstack(pl.DataFrame(cells, ["tp", "fp", "fn", "tn"], orient="row"))
        if part.group is not None:
            if not (shown := part.table.shown(part.score).counts).is_coarse:
                return table
            return table.filter(np.isin(self.stops, [*shown.scores, self._cutoff, *self.stops[[0, -1]]]))
        table = table.with_columns(
            rounded=self.part.binary.curve.shortened(self.stops),
            position=self.outline.position(self.stops, part.score.sign),
        )
        if not self.chosen_on:
            return table
        se, fpr = (self.basis_grid or self.chosen.basis.curve).rates(self.stops)
        return table.with_columns(basis_sensitivity=se, basis_false_positive_rate=fpr)

    @property
    def _rule(self) -> Rule:
        """The rule whose criterion is drawn. For a fixed cut-off it is Youden's."""
        return self.chosen.rule or Rule("youden")

    @property
    def _costs(self) -> CellCosts:
        return self.chosen.costs.costs if self.chosen.costs else CellCosts()

    @property
    def _rule_prevalence(self) -> float:
        return self.chosen.prevalence or self.chosen.basis.curve.prevalence

    def cost(self, se: Any, fpr: Any, prevalence: float) -> Any:
        """The expected cost per case at these rates. NaN if a cost is a column, which needs the rows."""
        tp, fp, fn, tn = (math.nan if isinstance(cost, str) else cost for cost in self._costs.cells)
        return prevalence * (tp * se + fn * (1 - se)) + (1 - prevalence) * (fp * fpr + tn * (1 - fpr))

    def cost_curve(self, prevalence: float | None) -> pl.DataFrame:
        """The expected cost in the job's own source, at ascending cut-offs."""
        part, stated, (low, high) = self.part, self.chosen.costs, self.outline.domain
        assert stated
        if self.pair:
            x = self.stops[self.stops == self.stops.clip(low, high)]
            y = self.cost(*self.pair.rates(x), prevalence or self.pair.prevalence)
            return frame(cutoff=readable(self.pair, x), expected_cost=y)
        steps, x = costs.drawn_steps(stated, part, self.chosen.cutoff)
        y = cost_curve(part.cases(), stated.prices(part.source, part.score), prevalence)[steps]
        return frame(cutoff=x, expected_cost=y).sort("cutoff")

    def _criterion(self, at: Floats) -> Floats:
        """The quantity that the rule optimises or targets, at these cut-offs."""
        rule, rates = self._rule, (*self.chosen.basis.curve.rates(at), self._rule_prevalence)
        if rule.name == "costs":
            return np.asarray(self.cost(*rates))
        values = rule.measure(*rates) if rule.has_target else rule.merit(*rates)
        return np.asarray(np.abs(values) if rule.name == "equal_error" else values)

    def criterion_curve(self) -> pl.DataFrame:
        """The rule's criterion, at ascending cut-offs within the chart."""
        outline, cases = self.outline, self.chosen.basis.cases
        observed = cases.counts.only(cases.counts.spread(2000)).scores if cases else outline.evenly(160)
        x = np.unique(np.r_[observed, self._cutoff, outline.domain].clip(*outline.domain))
        if grid := self.basis_grid:
            x = np.sort(grid.scores[grid.scores == grid.scores.clip(*outline.domain)])
        elif outline.discrete:
            x = np.unique(x.clip(x[0] + 0.5, x[-1] - 0.5).round())
        y = self._criterion(x)
        x, y = x[np.isfinite(y)], y[np.isfinite(y)]
        if not len(x):
            return frame(cutoff=x, criterion=y)
        kept = thin(np.log(x) if outline.log else x, y, 120)
        return frame(cutoff=readable(self.chosen.basis.curve, x[kept]), criterion=y[kept])

    @property
    def _interval(self) -> Sequence[float] | None:
        """The cut-off's interval. Its ends are single rows' scores, so they move outwards to any grid."""
        ends, cases = self.spread.interval if self.spread else None, self.chosen.basis.cases
        if not (ends and cases and self.basis_grid):
            return ends
        cutoffs = self._by_step(cases.counts, self.basis_grid)
        strict, loose = sorted(map(cases.counts.step, ends))
        outer = max(at for at in cutoffs if at <= strict), min(at for at in cutoffs if at >= loose)
        return sorted(self._as_number(cutoffs[at]) for at in outer)

    def record(self) -> Record:
        """A row for the frame `cutoffs`."""
        basis, rule, cutoff = self.chosen.basis, self._rule, self.chosen.cutoff
        ends, is_complete = self._interval, self.outline.discrete
        regrets = [float(regret) for regret in self._costs.regrets if regret]
        miss, alarm, tp, tn = [*regrets, *self._costs.cells[::3]] if regrets[1:] else [None] * 4
        if not self.pair:
            counts = self.part.cases().counts
            is_complete = bool(np.isin(counts.steps(counts.hull.scores), counts.steps(self.stops)).all())
        return self.part.keys | {
            "cutoff": cutoff,
            "cutoff_ci": ends,
            "rounded": self.part.binary.rounded(cutoff),
            "rounded_ci": [basis.rounded(end) for end in ends] if ends else None,
            "position": float(self.outline.position(np.array(self._cutoff), self.part.score.sign)),
            "by_rule": rule == self.chosen.rule,
            "resampled": self.spread is not None,
            "chosen_on": self.chosen_on and self.chosen_on.name,
            "chosen_on_rows": basis.cases is not None,
            "on_grid": self.basis_grid is not None,
            "rule": rule.name,
            "rule_title": cutoffs.CRITERIA[rule.name],
            "target": float(rule.value) if rule.has_target else None,
            "rule_prevalence": self._rule_prevalence,
            # The explorer's costs: those of the right calls, and how much more each error costs.
            "true_positive_cost": tp,
            "true_negative_cost": tn,
            "false_positive_cost": alarm,
            "false_negative_cost": miss,
            "criterion": float(self._criterion(np.array([self._cutoff]))[0]),
            "stops_hold_every_best": is_complete,
        }


def counterpart(other: Dataset | Model, part: ScorePart) -> Binary[Curve]:
    """The same score in the source that the cut-off is chosen on. A model's one score matches any."""
    score, scores = part.score, other.scores()
    alike = [one for one in scores if key(one.name) == key(score.name)]
    has_model = isinstance(part.source, Model) or isinstance(other, Model)
    if not alike and len(scores) == 1 and has_model:
        alike = scores
    if not alike:
        remedy = suggest(score.name, (one.name for one in scores), "scores there")
        raise SpecError(
            f"The source {quote(other.name)} has no score {quote(score.name)}. {remedy}", "choose_on"
        )
    if (alike[0].sign, alike[0].levels, alike[0].scale) != (score.sign, score.levels, score.scale):
        problem = (
            f"{quote(score.name)} has another direction, scale or levels in the source {quote(other.name)}"
        )
        raise SpecError(f"{problem}. Make the two agree.", "choose_on")
    here, there = part.source.sides(), other.sides()
    # Two sources may spell their classes differently, but no label may change sides.
    swapped = [(here.positive, there.negative), (here.negative, there.positive)]
    if any(set(map(key, ours)) & set(map(key, theirs)) for ours, theirs in swapped):
        problem = (
            f"The positive class is {quoted(here.positive, 'or')} here, but {quoted(there.positive, 'or')}"
        )
        raise SpecError(f"{problem} in the source {quote(other.name)}. Make the two agree.", "choose_on")
    return other.binary(alike[0])
