"""The cases behind a table of counts: what paired tests and clusters ask of them, and the passes for that."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple, Self, cast

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.sources.cells.column import SQUARES, TALLY, WEIGHT, WEIGHTS
from rocreport.sources.cells.rows import Rows
from rocreport.sources.stores.counted import KEY, LACKING, SUM, CountStore, Lookup, Term
from rocreport.stats.arrays import Amounts, Codes, Floats, Ints, Mask
from rocreport.stats.design import Design, sum_by

# A measure at a cut-off has a value for each of the four cells, and 0 outside its group.
_FEW_VALUES = 5
# Counts by cluster and score answer all questions in one pass. They are fetched if they are so much smaller
# than the table, as they are with a few large clusters.
_REDUCTION = 10


@dataclass(frozen=True)
class PairedCounts(Rows):
    """One score's counts, split by whether the cases have some other scores too.

    `having` is 1 for the cases that do, and 0 for the rest.
    """

    having: Term = ()

    @classmethod
    def of(cls, store: CountStore, counts: Rows, others: Sequence[tuple[Rows, Mask]]) -> "PairedCounts":
        """`others` has each other score's counts, and which of those rows have a value."""
        having = [Lookup(other, has_value.astype(np.int64)) for other, has_value in others]
        sums = store.sums([having, [Lookup(counts, np.arange(len(counts)))]]).sort(
            f"{KEY}0", descending=True, maintain_order=True
        )
        frame = counts.frame[sums[f"{KEY}1"]].with_columns(sums[TALLY], (sums[f"{KEY}0"] == 0).alias(LACKING))
        if WEIGHT in frame:  # A missing weight stays missing.
            weights = (sums[name] + 0 * frame[name] for name in WEIGHTS)
            frame = frame.with_columns(weights)
        return cls(frame, counts.origins, options=counts.options, settled=counts.settled, having=having)


class _ByPart(NamedTuple):
    """The `weight` of the cases in each `cluster` and `part`, where a part is some rows of the counts.

    `of_rows` has each row's part, and 0 for a row whose cases were not summed.
    """

    of_rows: Ints
    cluster: Ints
    part: Ints
    weight: Floats

    def by_cluster(self, values: Floats, clusters: int) -> Floats | None:
        """None unless all the rows of a part have the same value."""
        of_parts = np.zeros(self.of_rows.max() + 1)
        of_parts[self.of_rows], of_parts[0] = values, 0
        if not np.array_equal(of_parts[self.of_rows], values):
            return None
        return sum_by(self.cluster, self.weight * of_parts[self.part], clusters)


@dataclass(frozen=True, eq=False)
class RemoteCases:
    """The `Remote` of a design whose rows are these `counts`.

    `cluster` has the code of each of the store's clusters, among all the `clusters` of the design. With
    clusters, `classes` has the code of each row's label.
    """

    store: CountStore
    counts: Rows
    cluster: Ints | None = None
    clusters: int = 0
    classes: Codes = field(default_factory=lambda: np.zeros(0, np.int8))
    _by_parts: list[_ByPart] = field(default_factory=list)

    def _term(self, values: Amounts) -> Term:
        having = self.counts.having if isinstance(self.counts, PairedCounts) else ()
        return [Lookup(self.counts, values[: len(self.counts)]), *having]

    def _of_clusters(self, values: Amounts) -> Lookup:
        """Looks up a value for each cluster."""
        return Lookup(self.store.clusters(), values[self.cluster])

    def _fetch(self, parts: Ints) -> _ByPart:
        """`parts` is 0 for rows whose sums are not wanted."""
        sums = self.store.sums([[self._of_clusters(np.arange(self.clusters))], self._term(parts)])
        weight = sums.get_column(WEIGHT, default=sums[TALLY]).cast(pl.Float64)
        wanted = sums[f"{KEY}1"] > 0
        columns = (own.filter(wanted).to_numpy() for own in (sums[f"{KEY}0"], sums[f"{KEY}1"], weight))
        return _ByPart(parts, *columns)

    @cached_property
    def _by_row(self) -> _ByPart | None:
        """The counts by cluster and score, if they are few enough."""
        most = int(np.minimum(self.store.clusters().frame[TALLY].to_numpy(), len(self.counts)).sum())
        if most > min(limits.DISTINCT_COUNTS / 2, self.counts.size() / _REDUCTION):
            return None
        return self._fetch(1 + np.arange(len(self.counts)))

    def by_cluster(self, values: Floats) -> Floats:
        if not np.isfinite(values).all():  # Engines differ on what NaN does to a sum.
            return np.full(self.clusters, np.nan)
        if self._by_row:
            return cast(Floats, self._by_row.by_cluster(values, self.clusters))
        # Class by class, the passes for a sensitivity and a specificity serve all measures at their cut-off.
        total, missing = np.zeros(self.clusters), values.copy()
        for members in (self.classes == code for code in np.unique(self.classes[values != 0])):
            known = (parts.by_cluster(values * members, self.clusters) for parts in self._by_parts)
            if (sums := next((own for own in known if own is not None), None)) is not None:
                total, missing[members] = total + sums, 0
        return total + self._summed(missing) if missing.any() else total

    def _summed(self, values: Floats) -> Floats:
        """One pass. With only a few different values, it keeps the weight that has each."""
        distinct, parts = np.unique(
            np.c_[values, self.classes] * (values != 0)[:, None], axis=0, return_inverse=True
        )
        if len(distinct) <= _FEW_VALUES and len(distinct) * self.clusters <= limits.DISTINCT_COUNTS / 2:
            self._by_parts.append(self._fetch(np.where(values == 0, 0, parts + 1)))
            return cast(Floats, self._by_parts[-1].by_cluster(values, self.clusters))
        sums = self.store.sums([[self._of_clusters(np.arange(self.clusters))]], [self._term(values)])
        return sum_by(sums[f"{KEY}0"].to_numpy(), sums[f"{SUM}0"].to_numpy(), self.clusters)

    def table(self, sets: Ints, cells: Ints, shape: tuple[int, int], values: Floats, signs: Floats) -> Floats:
        if known := self._by_row:
            own_set, cell = sets[known.cluster], cells[known.part - 1]
            amounts = known.weight * values[known.part - 1] * signs[known.cluster]
        else:
            by = [[self._of_clusters(sets)], self._term(cells)]
            sums = self.store.sums(by, [[*self._term(values), self._of_clusters(signs)]])
            own_set, cell, amounts = (sums[name].to_numpy() for name in (f"{KEY}0", f"{KEY}1", f"{SUM}0"))
        return sum_by(own_set * shape[1] + cell, amounts, shape[0] * shape[1]).reshape(shape)

    def products(self, values: Sequence[tuple[Self, Floats]]) -> Floats:
        terms = [remote._term(own) for remote, own in values]
        pairs = list(combinations_with_replacement(range(len(terms)), 2))
        sums = self.store.sums([], [[*terms[a], *terms[b]] for a, b in pairs], squared=True)
        matrix = np.zeros((len(terms), len(terms)))
        for at, (a, b) in enumerate(pairs):
            matrix[a, b] = matrix[b, a] = sums[f"{SUM}{at}"].item()
        return matrix

    def crossed(self, cells: Sequence[tuple[Self, Ints]]) -> tuple[Design, list[Ints]]:
        sums = self.store.sums([remote._term(own) for remote, own in cells])
        weight, squares = (sums[name].to_numpy() if name in sums else None for name in (WEIGHT, SQUARES))
        design = Design(len(sums), sums[TALLY].to_numpy(), weight, squares)
        return design, [sums[f"{KEY}{at}"].to_numpy() for at in range(len(cells))]
