"""A table that is too large to hold, as counts for each score, and the further passes that counts need."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from itertools import count
from operator import mul
from typing import Any, NamedTuple

import narwhals as nw
import polars as pl

from rocreport.base import limits, progress
from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.terms import spell_option
from rocreport.sources.cells.column import HEAVIEST, LIGHTEST, SQUARES, TALLY, WEIGHT, WEIGHTS, Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.scan import Inputs
from rocreport.sources.stores.base import NeedsRows, Store
from rocreport.stats.arrays import Amounts

# The names of a pass's columns are these and a number.
KEY, SUM = "KEY", "SUM"
# In the counts of a paired test, marks the rows that count cases without one of the other scores.
LACKING = "LACKING"
WEIGHT_TOTALS = nw.col(WEIGHT).sum(), nw.col(SQUARES).sum(), nw.col(LIGHTEST).min(), nw.col(HEAVIEST).max()
# The rows of earlier passes' sums that are kept, since several measures ask for the same ones.
_KEPT_SUMS = 3_000_000


class Lookup(NamedTuple):
    """A number for each row of a table of counts, and so for each of the cases that it counts."""

    counts: Rows
    values: Amounts


# A number for each case: the product of some lookups.
Term = Sequence[Lookup]
# Tables of counts, each with the named columns that a pass looks up in it.
Lookups = Sequence[tuple[Rows, Mapping[str, Amounts]]]


class TooManySums(NeedsRows):
    """A pass gave more rows than the limit."""


class Query(NamedTuple):
    """A pass, as the names of the looked-up columns whose products it groups `by` and sums.

    `weight` is the column that multiplies each of the `sums`. Without sums, it totals any sampling weights.
    """

    by: Sequence[Sequence[str]]
    sums: Sequence[Sequence[str]]
    weight: str

    def of(self, cases: "nw.LazyFrame[Any]") -> "nw.LazyFrame[Any]":
        with_weights = self.weight != TALLY and not self.sums
        keys = {f"{KEY}{at}": reduce(mul, map(nw.col, names)) for at, names in enumerate(self.by)}
        sums = {
            f"{SUM}{at}": reduce(mul, map(nw.col, [*names, self.weight]))
            for at, names in enumerate(self.sums)
        }
        totals = [*(nw.col(name).sum() for name in (TALLY, *sums)), *(WEIGHT_TOTALS if with_weights else ())]
        cases = cases.select(TALLY, *(WEIGHTS if with_weights else ()), **keys, **sums)
        return cases.group_by(*keys).agg(*totals) if keys else cases.select(*totals)


class CountStore(Store):
    """Counts by label, group and one score at a time, and counts by cluster.

    What needs more than one of those tables takes another pass, which `sums` makes.
    """

    def __init__(self, plan: Plan, inputs: Inputs, expected: Sequence[Column]) -> None:
        super().__init__(plan, inputs, expected)
        self._scores = {score.column.key: score.column for score in plan.scores}
        others = [column for column in (plan.label, *self._predicted, *expected) if column]
        self._keys = {column.key: column for column in others if not column.numeric}
        self._known: dict[str, Rows] = {}
        self._clusters: Rows | None = None
        self._passes, self._numbers = 0, count()
        self._sums: dict[Query, pl.DataFrame] = {}

    def rows(self, columns: Sequence[Column]) -> Rows:
        scores = {column.key for column in columns if column.numeric or column in self._scores.values()}
        if len(scores) > 1 or not scores <= self._scores.keys() or not self._scores:
            problem = f"This needs the rows themselves, but the source {quote(self._plan.name)} is reduced to"
            remedy = "Collect the frame or drop `round`; or use only the `scores`, one at a time."
            raise NeedsRows(f"{problem} counts for each score. {remedy}", "kind")
        if new := {column.key: column for column in columns if column.key not in {*scores, *self._keys}}:
            self._keys, self._known = self._keys | new, {}
        score = scores.pop() if scores else next(iter(self._scores))
        if score not in self._known:
            with progress.within("counting"):
                self._known |= self._count(self._scores[score])
        return self._known[score]

    def has_read(self, score: Column) -> bool:
        return score.key in self._known

    def header(self, stem: str) -> list[str]:
        return [score.name for score in self._scores.values()]

    def clusters(self) -> Rows:
        """The counts by the source's `cluster` alone."""
        if self._clusters is None:
            assert self._plan.cluster
            self._clusters = self._count_clusters(self._plan.cluster)
        return self._clusters

    def sums(self, by: Sequence[Term], of: Sequence[Term] = (), *, squared: bool = False) -> pl.DataFrame:
        """One pass, which groups the cases `by` some whole numbers, in order, and sums the weighted terms.

        If `squared`, the weights are squared. Without terms, it sums the weights, as a table of counts does.
        """
        columns: dict[int, tuple[Rows, dict[str, Amounts]]] = {}

        def name_of(lookup: Lookup) -> str:
            """Equal lookups are joined once, and a pass that repeats an earlier one is known by its names."""
            digest = hashlib.sha256(lookup.values.tobytes() + lookup.values.dtype.str.encode()).hexdigest()
            table = lookup.counts.remember(("number",), partial(next, self._numbers))
            name = f"V{table}_{digest[:24]}"
            columns.setdefault(table, (lookup.counts, {}))[1][name] = lookup.values
            return name

        weight = (SQUARES if squared else WEIGHT) if self._plan.weight else TALLY
        keys, terms = (tuple(tuple(map(name_of, term)) for term in own) for own in (by, of))
        query = Query(keys, terms, weight)
        if (sums := self._sums.pop(query, None)) is None:
            sums = self._checked_pass(query, list(columns.values()))
        self._sums[query] = sums
        while len(self._sums) > 1 and sum(map(len, self._sums.values())) > _KEPT_SUMS:
            del self._sums[next(iter(self._sums))]
        return sums

    def _checked_pass(self, query: Query, lookups: Lookups) -> pl.DataFrame:
        self._passes += 1
        with progress.within(f"further pass {self._passes}"):
            sums = self._pass(query, lookups)
        sums = sums.cast({TALLY: pl.Int64, pl.selectors.starts_with(KEY): pl.Int64})
        if sums[TALLY].sum() != lookups[0][0].size():
            problem = f"The rows of the source {quote(self._plan.name)} changed while they were being read"
            remedy = "Wait until it is complete. If it is a random sample, save that and read it again."
            raise SpecError(f"{problem}. {remedy}", *self._plan.at())
        return sums.sort(pl.selectors.starts_with(KEY)) if query.by else sums

    @abstractmethod
    def _count(self, score: Column) -> dict[str, Rows]:
        """The counts of this score, and of any others that the same pass gives, by key."""

    @abstractmethod
    def _count_clusters(self, cluster: Column) -> Rows: ...

    @abstractmethod
    def _pass(self, query: Query, lookups: Lookups) -> pl.DataFrame:
        """Joins each table of counts' looked-up columns to the cases, and runs the query on those."""

    def _too_many(self) -> SpecError:
        problem = f"The counts of this source exceed the limit of {limits.DISTINCT_COUNTS:,} distinct rows"
        rounding = spell_option("round")
        remedy = f"Set {rounding} to fewer decimals, and check that `label` and `by` are not id columns."
        return SpecError(f"{problem}. {remedy}", *self._plan.at("round"))

    def _too_many_clusters(self) -> SpecError:
        problem = f"This source has more clusters than the limit of {limits.DISTINCT_COUNTS:,} for counting"
        remedy = "Use a random sample of whole clusters, or hold it in memory: collect it, or drop `round`."
        return SpecError(f"{problem}. {remedy}", *self._plan.at("cluster"))

    def _too_many_sums(self) -> SpecError:
        problem = f"These scores have more than {limits.DISTINCT_COUNTS:,} combinations of values"
        return TooManySums(f"{problem}. Compare fewer at a time, with `scores`.", "scores")


def lookup_frame(counts: Rows, keys: Iterable[str], values: Mapping[str, Amounts]) -> pl.DataFrame:
    """The values beside the columns to join them by. Of rows with equal keys, the first one holds."""
    keys = list(keys)
    frame = counts.frame.select(keys).with_columns(pl.Series(name, own) for name, own in values.items())
    return frame.unique(keys, keep="first", maintain_order=True)
