"""The `costs` option: reading its columns, estimating the expected cost, and keeping its amounts private."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from pydantic import model_validator

from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import key, listing, quote
from rocreport.base.numbers import exact
from rocreport.base.terms import spell_option
from rocreport.jobs.shared import measures
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.contract import Job
from rocreport.results.result import Result
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import NotANumber, Rows
from rocreport.sources.models.model import Model
from rocreport.sources.options.cutoff import CELLS, CellCosts, Cutoff, Target
from rocreport.sources.stores.counted import CountStore
from rocreport.sources.study.binary import cases_of
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.privacy.shared_table import SharedTable
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.cases import Cases
from rocreport.stats.cutoffs.prices import Prices
from rocreport.stats.design import scaled
from rocreport.stats.measures.base import Measure
from rocreport.stats.measures.expected_cost import ExpectedCost
from rocreport.stats.privacy.grid import spaced

NAME = "expected_cost"
KINDS = {NAME: ExpectedCost}
_LARGEST_AMOUNT = 1e15
# For a public table, the cost curve is drawn at about this many cut-offs.
_DRAWN = 400


@dataclass(frozen=True)
class StatedCosts:
    """Costs, and the place in the spec that gives them."""

    costs: CellCosts
    at: Keys

    @classmethod
    def within(cls, cutoff: Cutoff | None, at: Keys) -> Self | None:
        return cls(cutoff.costs, (*at, "costs")) if isinstance(cutoff, Target) and cutoff.costs else None

    def prices(self, source: Dataset | Model | None, score: Score) -> Prices:
        """The costs as numbers, or per row from their columns. Without a `source`, columns are refused."""
        if not self.costs.columns:
            return Prices(tuple(float(cost) for cost in self.costs.cells))
        cell, name = next(iter(self.costs.columns.items()))
        problem, remedy = "this kind takes costs only as numbers", "Use `threshold` or `scorecard`"
        if isinstance(source, Model):
            problem, remedy = f"the source {quote(source.name)} is a model", "Use a table"
        elif source and isinstance(source.columns.store, CountStore):
            problem = f"the source {quote(source.name)} is reduced to counts for each score"
            remedy = "Collect the frame or drop `round`"
        elif source:
            cases = cases_of(source.binary(score))
            return cases.counts.remember(self.costs, lambda: self._read(source, cases))
        raise SpecError(
            f"{quote(name)} names a column, but {problem}. {remedy}, or give a number.", *self.at, cell
        )

    def _read(self, table: Dataset, cases: Cases) -> Prices:
        cells: list[float | Floats] = []
        for cell, cost in zip(CELLS, self.costs.cells, strict=True):
            if isinstance(cost, str):
                column = Column(cost, (*self.at, cell), numeric=True)
                cells.append(_amounts(table.columns.store.rows([column]), column, cell, cases))
            else:
                cells.append(cost)
        return Prices(tuple(cells))

    def method(self, table: Dataset | Model) -> str:
        def words(cost: float | str) -> str:
            return f"its {table.plan.dictionary.title(cost)}" if isinstance(cost, str) else exact(cost)

        cells = zip(CELLS, self.costs.cells, strict=True)
        priced = [f"a {cell.replace('_', ' ')} cost {words(cost)}" for cell, cost in cells if cost]
        rest = ", and other calls nothing" if len(priced) < len(CELLS) else ""
        return f"For the expected cost, {listing(priced)}{rest}."


def _amounts(rows: Rows, column: Column, cell: str, cases: Cases) -> Floats:
    """A column's amounts for the rows that can be in this cell, and 0 for all others."""
    if column.frame_name not in rows.frame:
        raise SpecError(f"{quote(column.name)} is a derived score. Give a column of the table.", *column.at)
    try:
        values = rows.numbers(column)
    except NotANumber as mistake:
        remedy = f"Write a plain amount, or list it under {spell_option('missing')} if it stands for none."
        raise mistake.with_remedy(remedy) from None
    side, used = "positive" if _is_of_positives(cell) else "negative", np.zeros(len(rows), bool)
    used[cases.sample.index] = _rows_of(cases, cell) > 0
    leave = "or leave the row out with `where`"
    faults = [
        (np.isnan(values), f"Every {side} needs one. Fill it in, with 0 if it costs nothing, {leave}."),
        (np.abs(values) > _LARGEST_AMOUNT, f"The limit is {exact(_LARGEST_AMOUNT)}. Correct it."),
        (
            (values < 0) & cell.startswith("false"),
            f"An error cannot be a gain. Write a loss without its sign, give a refund 0, {leave}.",
        ),
    ]
    for is_wrong, remedy in faults:
        if (wrong := is_wrong & used).any():
            shown = "missing" if np.isnan(value := values[wrong][0]) else exact(value)
            problem = f"{rows.place(wrong, column)}: the cost of a {cell.replace('_', ' ')} is {shown}"
            raise SpecError(f"{problem}. {remedy}", *column.at)
    return np.where(used, values, 0.0)


def _is_of_positives(cell: str) -> bool:
    return cell in CELLS[::2]


def _rows_of(cases: Cases, cell: str) -> Floats:
    """How many cases of this cell's class each row stands for: none if its weight is 0."""
    sample, members = cases.sample, (cases.rows.positive == _is_of_positives(cell)).astype(float)
    return scaled((scaled(members, sample.weights) > 0).astype(float), sample.frequency)


class WithCosts(Job):
    cutoff: Cutoff | None = None
    costs: CellCosts | None = None
    """What each call costs, for `expected_cost` at any cut-off. The default cut-off is then the cheapest."""

    @model_validator(mode="after")
    def _has_one_set_of_costs(self) -> Self:
        if self.costs and StatedCosts.within(self.cutoff, ()):
            raise ValueError("`costs` is given twice. Remove `cutoff`, since the cheapest is the default.")
        return self

    @property
    def stated_costs(self) -> StatedCosts | None:
        if self.costs:
            return StatedCosts(self.costs, ("costs",))
        return StatedCosts.within(self.cutoff, ("cutoff",))

    def number_columns(self) -> dict[Keys, str]:
        stated = self.stated_costs
        return {(*stated.at, cell): name for cell, name in stated.costs.columns.items()} if stated else {}


def load(names: Sequence[str], own: Mapping[str, type[Measure]] | None = None) -> dict[str, type[Measure]]:
    """A job's `measures`. The expected cost has no entry point, since only a job with costs can have it."""
    for at, name in enumerate(names):
        if key(name) != NAME and key(name) not in measures.MEASURES and "cost" in key(name):
            raise SpecError(f"There is no measure {quote(name)}. Did you mean {quote(NAME)}?", "measures", at)
    return measures.load(names, "measures", {**(own or {}), **KINDS})


def in_common(stated: Sequence[StatedCosts | None], asked: Iterable[str]) -> StatedCosts | None:
    """The costs, if all scores have the same. Otherwise `expected_cost` may not be `asked` for."""
    if stated and stated[0] and all(other and other.costs == stated[0].costs for other in stated):
        return stated[0]
    if NAME in asked:
        remedy = "Add them to the job, as in `costs: {false_negative: 100, false_positive: 5}`."
        raise SpecError(f"{quote(NAME)} needs costs that hold for all scores. {remedy}", "measures")
    return None


def estimate_cost(
    part: ScorePart, stated: StatedCosts, cutoff: float | None, prevalence: float | None = None
) -> None:
    """Estimates the expected cost. Outside groups, also that of flagging nobody and everybody."""
    source = replace(part.source, within=()) if isinstance(part.source, Dataset) else part.source
    prices = stated.prices(source, part.score)
    part.estimate(NAME, ExpectedCost(cutoff, prevalence, prices=prices))
    if part.group is None:
        for policy, end in (("flag_none", None), ("flag_all", -part.score.sign * np.inf)):
            measured = part.measure(ExpectedCost(end, prevalence, prices=prices))
            part.values[policy] = part.record(NAME, measured, variant=policy)


def added_to(result: Result, stated: StatedCosts | None, breakdown: Breakdown) -> Result:
    """The result with the methods of its expected cost, and a warning if that discloses single amounts."""
    first, *others = breakdown
    if not stated or NAME not in first.measures:
        return result
    methods, disclosures = [stated.method(first.source)], list(result.disclosures)
    if breakdown.on_rows and (others or first.table.repeats or first.table.plan.folds):
        methods.append(
            "In differences and means of expected costs, the variance of each includes one more case of the "
            "greatest cost (Fay and Feuer, 1997)."
        )
    if stated.costs.columns and any(_has_few_amounts(stated, part) for part in breakdown):
        unit = first.table.plan.unit
        disclosures.append(f"An expected cost rests on the amounts of so few {unit} that it may show them.")
    return replace(result, methods=[*result.sentences, *methods], disclosures=disclosures)


def _priced_rows(stated: StatedCosts, cases: Cases, steps: Ints) -> Floats:
    """For each cell that has a column, how many cases of its class each of these steps flags."""
    stretch = cases.stretches(steps)
    between = [np.bincount(stretch, _rows_of(cases, cell), len(steps) - 1) for cell in stated.costs.columns]
    return np.pad(np.cumsum(between, axis=1), ((0, 0), (1, 0)))


def drawn_steps(stated: StatedCosts, part: ScorePart, cutoff: float | None) -> tuple[Ints, Floats]:
    """The steps at which the cost may be drawn, with their cut-offs. They include the job's own.

    The difference between two steps is a sum of amounts, which must be of `min_rows` cases or of none.
    """
    counts = part.cases().counts
    if not isinstance(table := part.table, SharedTable):
        steps = np.setdiff1d([*counts.spread(_DRAWN), counts.step(cutoff)], [0])
        return steps, counts.shortened(counts.scores[steps - 1])
    grid = table.grid(part.score)
    steps = np.union1d(grid.steps, np.array(grid.stated, np.int64))
    if stated.costs.columns:
        fixed, rows = np.searchsorted(steps, grid.stated), _priced_rows(stated, grid.cases, steps)
        steps = steps[spaced(rows.astype(np.int64), grid.min_rows, fixed, range(len(steps)), or_none=True)]
    # Other jobs' cut-offs may lie close together, so the curve only keeps clear of them.
    steps = np.setdiff1d([*np.setdiff1d(steps, grid.stated), counts.step(cutoff), len(counts.keys)], [0])
    return steps, grid.cutoffs(steps.tolist())


def _has_few_amounts(stated: StatedCosts, part: ScorePart) -> bool:
    """Whether under `min_rows` amounts lie on a side of the cut-off, so that the estimate may show them."""
    cases, cutoff = part.cases(), cast(ExpectedCost, part.measures[NAME]).cutoff
    flagged, least = cases.flagged(cutoff), part.table.min_rows * cases.sample.copies
    sizes = (
        _rows_of(cases, cell)[side].sum() for cell in stated.costs.columns for side in (flagged, ~flagged)
    )
    return part.table.min_rows > 1 and any(0 < size < least for size in sizes)
