"""Resamples of whole units, as tables of counts, at a cost that hardly grows with the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Ints, blocks
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.cutoffs.prices import least, mean_cost
from rocreport.stats.cutoffs.rules import Rule
from rocreport.stats.design import Design
from rocreport.stats.measures.base import Measure

# With more steps than this, neighbouring ones are merged before resampling.
GRID = 300
# With more units than this, they are halved at random rather than drawn one by one.
MOST_UNITS = 1000
_SETS = 512
# The resamples that are drawn at once.
BATCH = 100

T = TypeVar("T")


class Draws(NamedTuple):
    """Cumulative positives and negatives, a row for each resample.

    Cases with prices also have the total `costs` of the positives and of the negatives at each step.
    `left_out` gives the same two or four tables for what each resample missed.
    """

    tp: Amounts
    fp: Amounts
    left_out: Callable[[], Sequence[Amounts]]
    costs: Sequence[Amounts] = ()

    @classmethod
    def of(cls, drawn: Sequence[Amounts], left_out: Callable[[], Sequence[Amounts]]) -> "Draws":
        return cls(drawn[0], drawn[1], left_out, drawn[2:])

    def with_both_classes(self) -> tuple[Ints, Amounts, Amounts]:
        """The indices of the resamples that drew both classes, and their `tp` and `fp`."""
        kept = np.flatnonzero((self.tp[:, -1] > 0) & (self.fp[:, -1] > 0))
        return kept, self.tp[kept], self.fp[kept]

    def chosen(self, rule: Rule, prevalence: float | None) -> Ints:
        """The step that the rule picks in each resample; -1 where it lacks a class, or misses the target."""
        kept, tp, fp = self.with_both_classes()
        positives, negatives, picks = tp[:, -1:], fp[:, -1:], np.full(len(self.tp), -1)
        if self.costs and rule.name == "costs":
            picks[kept] = least(
                mean_cost([side[kept] for side in self.costs], (positives, negatives), prevalence)
            ).argmax(axis=1)
            return picks
        share = prevalence or positives / (positives + negatives)
        picks[kept] = rule.pick_each(tp / positives, fp / negatives, share)
        return picks

    def with_totals(self, positives: float, negatives: float) -> "Draws":
        sizes = [np.where(side[:, -1:] > 0, side[:, -1:], 1) for side in (self.tp, self.fp)]
        tables = zip((self.tp, self.fp, *self.costs), sizes * 2, (positives, negatives) * 2, strict=False)
        return Draws.of([table / size * total for table, size, total in tables], self.left_out)


# The report's seed, and the number of a batch's first resample.
Seed = tuple[int, int]
Drawer = Callable[[Seed, int], Draws]


def grid(counts: Counts, focus: float | None = None, *, corners: bool = True) -> Ints:
    """The steps to resample: an even grid that grows finer towards the cut-off `focus`."""
    table = counts.corners if corners else counts
    last, centre = len(table.keys), table.step(focus)
    near = np.geomspace(1, last, 60).astype(np.int64)
    steps = np.unique(np.r_[table.spread(GRID), centre - near, centre, centre + near].clip(0, last))
    return counts.corner_steps[steps] if corners else steps


def grid_for(measure: Measure, counts: Counts) -> Ints:
    """The steps at which to take a measure again on other weights."""
    return grid(counts, corners=measure.needs == "ranking" and measure.within_classes)


@dataclass(frozen=True)
class Resampler:
    resamples: int
    seed: int

    def map(
        self,
        cases: Cases,
        steps: Ints,
        statistic: Callable[[Draws], T],
        *,
        within_classes: bool = False,
        jointly: bool = False,
    ) -> list[T]:
        """The statistic of each batch of resamples, counted at these steps.

        `within_classes` keeps the sizes of the classes, on independent rows. `jointly` makes all the cases
        of one design draw the same units.
        """
        if cases.sampled and (prevalence := cases.fixed_prevalence):
            total = cases.counts.total
            return self.map(
                cases.sampled,
                steps,
                lambda draws: statistic(draws.with_totals(total * prevalence, total * (1 - prevalence))),
                within_classes=True,
                jointly=jointly,
            )
        if cases.sample.independent and cases.prices is None and not jointly:
            draw = _of_counts(cases.counts.tp[steps], cases.counts.fp[steps], within_classes)
        else:
            cases = cases if jointly else _in_fixed_order(cases)
            is_few = cases.sample.design.units <= MOST_UNITS
            draw = _of_units(cases, steps) if is_few else _of_halves(cases, steps, self.seed)

        return [
            statistic(draw((self.seed, batch.start), batch.stop - batch.start))
            for batch in blocks(self.resamples, BATCH)
        ]

    def shifts(self, measure: Measure, cases: Cases, *, jointly: bool = False) -> Floats:
        """How far each resample moves a measure. Both values are taken on the grid, so its error cancels."""
        steps = grid_for(measure, cases.counts)
        table = cases.counts.only(steps)

        def of_draws(draws: Draws) -> Floats:
            kept, tp, fp = draws.with_both_classes()
            values = np.full(len(draws.tp), np.nan)
            if len(kept):
                values[kept] = measure.of_resamples(table, tp, fp)
            return values

        batches = self.map(cases, steps, of_draws, within_classes=measure.within_classes, jointly=jointly)
        centre = of_draws(Draws(table.tp[None], table.fp[None], lambda: (table.tp, table.fp)))
        with np.errstate(invalid="ignore"):
            return np.asarray(np.concatenate(batches) - centre)

    def in_words(self, cases: Cases, *, within_classes: bool = False, jointly: bool = False) -> str:
        if cases.sampled and cases.fixed_prevalence:
            return self.in_words(cases.sampled, within_classes=True, jointly=jointly)
        sample, design = cases.sample, cases.sample.design
        units = "whole clusters" if design.has_clusters else "observations"
        units += "" if design.stratum is None else " within strata"
        if sample.independent and cases.prices is None and not jointly:
            kind = "bootstrap resamples stratified by class" if within_classes else "bootstrap resamples"
        elif (cases if jointly else _in_fixed_order(cases)).sample.design.units <= MOST_UNITS:
            kind = f"bootstrap resamples of {units} (Rao and Wu, 1988)"
        else:
            kind = f"random half-samples of {units}"
        text = f"{self.resamples:,} {kind}, with seed {self.seed}"
        if sample.reweighting is not None:
            text += f" and the {'censoring' if sample.censoring else 'fitted'} weights held fixed"
        if len(cases.counts.corners.keys) > GRID:
            text += ", on a grid of neighbouring thresholds"
        return text


def _in_fixed_order(cases: Cases) -> Cases:
    """Merges rows, so that a seed's draws do not depend on their order. Clusters are already sorted."""
    return cases if cases.sample.has_clusters else cases.merged


def _cumulative(cells: Amounts, stretches: int) -> list[Amounts]:
    """The tables of `Draws`, from rows that are laid out as those of `_by_set`."""
    sums = np.zeros((len(cells), cells.shape[1] // stretches, stretches + 1), cells.dtype)
    np.cumsum(cells.reshape(len(cells), -1, stretches), axis=2, out=sums[:, :, 1:])
    tp, fp, *costs = sums.swapaxes(0, 1)
    sides = zip(costs[:2], costs[2:], strict=True)
    return [tp, fp, *(flagged + cleared[:, -1:] - cleared for flagged, cleared in sides)]


def _multinomial(random: np.random.Generator, cells: Ints, resamples: int) -> Ints:
    size, used = int(cells.sum()), np.flatnonzero(cells)
    if size <= 6 * len(used):  # With few rows to a cell, drawing rows beats drawing binomials.
        picks = np.repeat(used, cells[used])[random.integers(size, size=(resamples, size))]
        picks += np.arange(resamples)[:, None] * len(cells)
        return np.bincount(picks.ravel(), minlength=resamples * len(cells)).reshape(resamples, -1)
    drawn = np.zeros((resamples, len(cells)), np.int64)
    drawn[:, used] = random.multinomial(size, cells[used] / size, resamples)
    return drawn


def _missed_share(cases: Amounts, draws: Amounts) -> Floats:
    """The expected share of a cell's cases that its draws miss, which is exact for a single case."""
    several = np.exp(draws * np.log1p(-1 / np.maximum(cases, 1 + 1e-9)))
    return np.asarray(np.where(cases > 1, several, draws == 0))


def _of_counts(tp: Ints, fp: Ints, within_classes: bool) -> Drawer:
    cells, width = np.r_[np.diff(tp), np.diff(fp)], len(tp) - 1

    def draw(seed: Seed, size: int) -> Draws:
        random = np.random.default_rng(seed)
        drawn = np.hstack([_multinomial(random, side, size) for side in np.split(cells, 1 + within_classes)])
        return Draws.of(
            _cumulative(drawn, width), lambda: _cumulative(cells * _missed_share(cells, drawn), width)
        )

    return draw


def _by_set(cases: Cases, steps: Ints, sets: Ints, count: int, signs: Floats | None = None) -> Floats:
    """For each of `count` sets of units, its amounts of positives in each stretch, and then of negatives.

    With prices, the costs of those follow in the same order: first if they are flagged, and then if not.
    """
    sample, stretches = cases.sample, np.arange(len(steps) - 1)
    cell = cases.of_rows(stretches, stretches + len(stretches), steps)
    columns = map(sample.reweighted, [np.ones(len(cell)), *(() if cases.prices is None else cases.prices.T)])
    shape = count, 2 * len(stretches)
    return np.hstack([sample.table(sets, cell, shape, values, signs) for values in columns])


def _cases_in_units(design: Design) -> Floats:
    """How many independent draws each unit stands for."""
    if design.has_clusters or design.frequency is None:
        return np.ones(design.units)
    if design.weight is None or design.squares is None:
        return design.frequency.astype(float)
    sizes = np.divide(design.weight**2, design.squares, out=design.frequency * 1.0, where=design.squares > 0)
    return np.asarray(sizes.round(6))


def _rao_wu(design: Design, seed: Seed, resamples: int) -> tuple[Floats, Floats]:
    """How often each resample draws each unit, and what one draw of a unit weighs.

    A stratum gets one draw fewer than it has units, scaled up to its size (Rao and Wu, 1988).
    """
    random, sizes = np.random.default_rng(seed), _cases_in_units(design)
    stratum = np.zeros(design.units, int) if design.unit_stratum is None else design.unit_stratum
    draws, factor = np.zeros((resamples, design.units)), np.zeros(design.units)
    for code in np.unique(stratum):
        units = np.flatnonzero((stratum == code) & (sizes > 0))
        total = sizes[units].sum()
        if (count := round(total) - 1) > 0:
            draws[:, units] = random.multinomial(count, sizes[units] / total, resamples)
            factor[units] = total / count / sizes[units]
        else:  # A stratum's only unit is doubled or left out.
            draws[:, units], factor[units] = random.integers(2, size=(resamples, 1)), 2
    return draws, factor


def _of_units(cases: Cases, steps: Ints) -> Drawer:
    design = cases.sample.design
    table, sizes = _by_set(cases, steps, np.arange(design.units), design.units), _cases_in_units(design)

    def draw(seed: Seed, size: int) -> Draws:
        anew = partial(_rao_wu, design, seed, size)
        # Every score and group draws the same clusters, and drawing takes longer than all the rest.
        draws, factor = design.remember(("draws", seed, size), anew) if design.has_clusters else anew()
        drawn = _cumulative(draws * factor @ table, len(steps) - 1)
        return Draws.of(drawn, lambda: _cumulative(_missed_share(sizes, draws) @ table, len(steps) - 1))

    return draw


def _paired_off(design: Design, seed: int) -> tuple[Ints, int, Floats]:
    """Each unit's set, the number of sets, and each unit's sign, which is opposite to its partner's."""
    order = np.random.default_rng([seed, design.units]).permutation(design.units)
    stratum, place = design.unit_stratum, np.empty(design.units, np.int64)
    if stratum is not None:
        order = order[np.argsort(stratum[order], kind="stable")]
    place[order] = np.arange(design.units)
    if stratum is not None:  # Every stratum starts at an even place.
        odd = np.bincount(stratum) % 2
        place += (odd.cumsum() - odd)[stratum]
    return (place >> 1) % _SETS, _SETS, (place & 1) * 2.0 - 1


@lru_cache(maxsize=20)  # Enough for the default resamples, which every score and group shares.
def _signs(seed: Seed, resamples: int) -> Floats:
    return np.random.default_rng(seed).choice([-1.0, 1.0], (resamples, _SETS))


def _of_halves(cases: Cases, steps: Ints, seed: int) -> Drawer:
    """Units are paired at random within strata, and the pairs dealt into a bounded number of sets.

    In each set, a resample doubles either all the pairs' first members or all their second ones, and
    leaves the others out. A row of several cases moves by its standard deviation instead.
    """
    design = cases.sample.design
    table = _by_set(cases, steps, *design.remember(("halves", seed), partial(_paired_off, design, seed)))
    whole = np.concatenate(cases.counts.amounts(steps))
    if cases.prices is not None:
        whole = _by_set(cases, steps, np.zeros(design.units, np.int64), 1)[0]

    def draw(seed: Seed, size: int) -> Draws:
        shift = _signs(seed, size) @ table

        def half(side: int) -> list[Amounts]:
            cells, width = whole + side * shift, 2 * len(steps) - 2
            is_filled = np.tile(cells[:, :width] > 1e-9 * whole[:width], len(whole) // width)
            return _cumulative(np.where(is_filled, cells, 0), len(steps) - 1)

        return Draws.of(half(1), lambda: half(-1))

    return draw
