"""How rows were sampled, and the one variance formula that follows from it (as in Lumley, 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from rocreport.base.memory import Remembering
from rocreport.stats.arrays import Amounts, Floats, Ints, Mask, dot
from rocreport.stats.weights.censoring import Censoring
from rocreport.stats.weights.reweighting import Reweighting


def sum_by(codes: Ints | None, amounts: Amounts, count: int) -> Floats:
    """The sum of the amounts for each code. Without codes, everything is in one group."""
    if codes is None:
        return np.array([amounts.sum()], float)
    return np.bincount(codes, amounts, count).astype(float, copy=False)


class Remote(Protocol):
    """The cases behind a design whose rows are the counts of one score. They stay in their files or engine.

    Each method may read them again. Values and cells have an entry for each row of the design, and every sum
    is weighted by the cases' sampling weights.
    """

    @property
    def clusters(self) -> int:
        """The number of clusters, or 0 for a design without any."""

    def by_cluster(self, values: Floats) -> Floats:
        """Each cluster's sum of the values."""

    def table(self, sets: Ints, cells: Ints, shape: tuple[int, int], values: Floats, signs: Floats) -> Floats:
        """As `Sample.table`."""

    def products(self, values: Sequence[tuple[Self, Floats]]) -> Floats:
        """For each two scores of one source, the sum over cases of the product of their weighted values."""

    def crossed(self, cells: Sequence[tuple[Self, Ints]]) -> tuple["Design", list[Ints]]:
        """A design with a row for each combination of several scores' cells, and those cells, in order."""


@dataclass(frozen=True, eq=False)
class Design(Remembering):
    """How a whole table's rows were sampled. A field is None if the source does not declare it.

    A row stands for `frequency` cases. `weight` and `squares` are the sums of their sampling weights and of
    those weights' squares, and `lightest` and `heaviest` are their extremes. `cluster` and `stratum` are
    dense codes, and a cluster lies in one stratum. If the table stacks several repeats of its cases, `repeat`
    has their codes, and `repeated_by` says what they are. A repeated cross-validation has each case in
    several `rounds`.
    Where the rows are counts of a lazy or streamed table, `remote` reaches its single cases and clusters.
    """

    rows: int
    frequency: Ints | None = None
    weight: Floats | None = None
    squares: Floats | None = None
    cluster: Ints | None = None
    stratum: Ints | None = None
    lightest: Floats | None = None
    repeat: Ints | None = None
    repeated_by: str = ""
    rounds: int = 1
    heaviest: Floats | None = None
    remote: Remote | None = None

    @property
    def has_clusters(self) -> bool:
        return self.cluster is not None or bool(self.remote and self.remote.clusters)

    @property
    def ties_rows(self) -> bool:
        """Whether estimates from different rows can be correlated."""
        return self.has_clusters or self.stratum is not None

    @property
    def effective_size(self) -> float:
        """Kish's effective sample size of the sampling weights."""
        assert self.weight is not None and self.squares is not None
        return float(self.weight.sum() ** 2 / self.squares.sum()) / self.repeats

    @cached_property
    def repeats(self) -> int:
        return 1 if self.repeat is None else int(self.repeat.max()) + 1

    @cached_property
    def units(self) -> int:
        """The number of sampling units: clusters, or else rows."""
        if self.cluster is not None:
            return int(self.cluster.max()) + 1
        return (self.remote and self.remote.clusters) or self.rows

    @cached_property
    def unit_stratum(self) -> Ints | None:
        if self.stratum is None or self.cluster is None:
            return self.stratum
        strata = np.zeros(self.units, np.int64)
        strata[self.cluster] = self.stratum
        return strata

    @cached_property
    def stratum_sizes(self) -> Floats:
        """The number of independent units in each stratum."""
        copies = 1 if self.has_clusters else self.repeats
        if not self.has_clusters and self.frequency is not None:
            return sum_by(self.stratum, self.frequency, 1) / copies
        sizes = np.array([self.units]) if self.unit_stratum is None else np.bincount(self.unit_stratum)
        return sizes / copies


class Deviations(NamedTuple):
    """A linearised estimate: its variance is the sum of squares of `units`, less that of `strata`."""

    units: Floats
    strata: Floats

    @property
    def variance(self) -> float:
        squares = dot(self.units, self.units)
        variance = squares - dot(self.strata, self.strata)
        return variance if variance > 1e-13 * squares else 0.0


@dataclass(frozen=True, eq=False)
class Sample(Remembering):
    """Some rows of a design. The others have no influence, but their clusters and strata still count.

    Rows from several repeats stand for the average one: weights and counts are divided by their number.
    They have no degrees of freedom, since an error must come from the repeats one by one.
    """

    design: Design
    index: Ints | slice
    reweighting: Reweighting | None = None

    @property
    def censoring(self) -> Censoring | None:
        return self.reweighting if isinstance(self.reweighting, Censoring) else None

    def reweighted(self, amounts: Floats) -> Floats:
        """An amount for each row, times the factor of any reweighting."""
        return amounts if self.reweighting is None else amounts * self.reweighting.factor

    def own(self, column: Any) -> Any:
        """These rows' part of one of the design's columns."""
        return None if column is None else column[self.index]

    @cached_property
    def repeats(self) -> int:
        codes = self.own(self.design.repeat)
        return 1 if codes is None else max(1, int(np.count_nonzero(np.bincount(codes))))

    @property
    def copies(self) -> int:
        """How many rows each case has. The privacy rules count them as one."""
        return self.repeats * self.design.rounds

    @property
    def independent(self) -> bool:
        """Whether the cases are equally weighted, fully observed and unrelated, as classical methods need."""
        is_plain = self.design.weight is None and not self.design.ties_rows
        return is_plain and self.reweighting is None and self.repeats == 1

    @cached_property
    def frequency(self) -> Ints | None:
        return self.own(self.design.frequency)  # type: ignore[no-any-return]

    @cached_property
    def cluster(self) -> Ints | None:
        return self.own(self.design.cluster)  # type: ignore[no-any-return]

    @property
    def has_clusters(self) -> bool:
        return self.design.has_clusters

    def padded(self, values: Amounts) -> Amounts:
        """Extends a value for each of these rows to all rows of the design. The others get 0."""
        padded = np.zeros(self.design.rows, values.dtype)
        padded[self.index] = values
        return padded

    def by_cluster(self, values: Floats) -> Floats:
        """Each cluster's sum of a value for each row, times the rows' sampling weights."""
        if self.cluster is None and (remote := self.design.remote):
            return remote.by_cluster(self.padded(values))
        return sum_by(self.cluster, scaled(values, self.sampling_weights), self.design.units)

    def table(
        self, sets: Ints, cells: Ints, shape: tuple[int, int], values: Floats, signs: Floats | None = None
    ) -> Floats:
        """The weighted sums of a value for each row, by the set of the row's unit and by the row's cell.

        `sets` gives each sampling unit a line of the table, and `cells` gives each row a column. `signs`
        multiplies each unit by 1 or -1, for half-samples. An unclustered row of several cases is then
        weighted by the root of their squared weights, as if each case had a random sign of its own.
        """
        if self.has_clusters and self.cluster is None and (remote := self.design.remote):
            signs = np.ones(len(sets)) if signs is None else signs
            return remote.table(sets, self.padded(cells), shape, self.padded(values), signs)
        unit = self.index if self.cluster is None else self.cluster
        weights = self.sampling_weights if signs is None or self.has_clusters else self.spreads
        amounts = scaled(values if signs is None else values * signs[unit], weights)
        return sum_by(sets[unit] * shape[1] + cells, amounts, shape[0] * shape[1]).reshape(shape)

    @cached_property
    def occupied_clusters(self) -> Ints:
        """The codes of the clusters that these rows are in."""
        sizes = self.by_cluster(np.ones(self.rows)) if self.cluster is None else np.bincount(self.cluster)
        return np.flatnonzero(sizes)

    @cached_property
    def sampling_weights(self) -> Amounts | None:
        return self._per_repeat(self.design.weight)

    def _per_repeat(self, column: Floats | None) -> Amounts | None:
        """These rows' part of a weight column, divided by the repeats. Without it, each case weighs 1."""
        amounts = self.frequency if column is None else column[self.index]
        if self.repeats == 1:
            return amounts
        return scaled(np.full(self.rows, 1 / self.repeats), amounts)

    @cached_property
    def spreads(self) -> Floats | None:
        """The root of each row's sum of squared sampling weights."""
        squares = self._per_repeat(self.design.squares)
        return None if squares is None else np.sqrt(squares)

    @cached_property
    def weights(self) -> Amounts | None:
        """What each row counts for in an estimate; None if that is 1 for all."""
        if self.reweighting is None:
            return self.sampling_weights
        return scaled(self.reweighting.factor, self.sampling_weights)

    @cached_property
    def unit(self) -> float:
        """The weight of the lightest case, however cases are gathered into rows."""
        weights = self.own(self.design.weight if self.design.lightest is None else self.design.lightest)
        if self.reweighting is not None:
            weights = scaled(self.reweighting.factor, weights)
        return 1 if weights is None else float(weights.min(where=weights > 0, initial=np.inf))

    @property
    def heaviest(self) -> Floats:
        """The weight of each row's heaviest case."""
        weights = self.own(self.design.weight if self.design.heaviest is None else self.design.heaviest)
        return self.reweighted(scaled(np.full(self.rows, 1 / self.repeats), weights))

    def count(self, rows: Mask) -> int:
        """The unweighted number of cases in the marked rows."""
        return self.in_cases(np.count_nonzero(rows) if self.frequency is None else self.frequency[rows].sum())

    def in_cases(self, stacked: Any) -> int:
        """Turns a count over all repeats into the mean per repeat. A positive count never rounds to 0."""
        return int(stacked) if self.repeats == 1 else max(round(stacked / self.repeats), int(stacked > 0))

    @property
    def rows(self) -> int:
        """The number of rows, each of which may stand for several cases."""
        return len(range(self.design.rows)[self.index] if isinstance(self.index, slice) else self.index)

    @cached_property
    def size(self) -> int:
        """The unweighted number of cases in the sample."""
        return self.in_cases(self.rows if self.frequency is None else self.frequency.sum())

    @cached_property
    def degrees_of_freedom(self) -> float:
        if self.independent:
            return np.inf
        return 0 if self.repeats > 1 else self.units_less_strata

    @property
    def units_less_strata(self) -> float:
        """The number of units less the number of strata, counting only those that the sample is in."""
        stratum = self.own(self.design.stratum)
        strata = 1 if stratum is None else np.count_nonzero(np.bincount(stratum))
        return float((len(self.occupied_clusters) if self.has_clusters else self.size) - strata)

    @property
    def can_vary(self) -> bool:
        return self.size > 1 and self.degrees_of_freedom > 0

    def effective_size(self, rows: Mask, *, by_cluster: bool = True) -> float:
        """Kish's size of these rows, taking each cluster as one case, as if its members were all alike."""
        share = self.reweighted(rows.astype(float))
        totals = scaled(share, self.sampling_weights)
        spreads = self.by_cluster(share) if by_cluster and self.has_clusters else scaled(share, self.spreads)
        squares = dot(spreads, spreads)
        return float(totals.sum()) ** 2 / squares if squares else 0.0

    def rates(self, influence: Floats, direct: Floats | None = None) -> Floats:
        """How fast a measure changes with each row's own weight, through any reweighting and directly."""
        if self.reweighting is not None:
            influence = self.reweighting.allow_for_fit(influence)
        return influence if direct is None else influence + direct

    def deviations(
        self, influence: Floats, classes: Mask | None = None, direct: Floats | None = None
    ) -> Deviations:
        """Linearises a measure, given its `influence`: its derivative with respect to each row's weight.

        `classes` makes two strata of independent rows, which gives DeLong's variance for an AUC. `direct` is
        a further rate, through sums that take every row as it is, without any reweighting.
        """
        design, sizes, influence = self.design, self.design.stratum_sizes, self.rates(influence, direct)
        if self.has_clusters:
            units = totals = self.by_cluster(influence)
            # If the rows cancel within every cluster, what is left is the error of numerical derivatives.
            if np.abs(totals).sum() < 1e-7 * np.abs(scaled(influence, self.sampling_weights)).sum():
                units = totals = np.zeros(len(totals))
            stratum = design.unit_stratum
        else:
            units, totals = scaled(influence, self.spreads), scaled(influence, self.sampling_weights)
            stratum = self.own(design.stratum)
        if classes is not None:
            stratum, sizes = classes.view(np.int8), np.array([self.count(~classes), self.count(classes)])
        # A stratum's only unit is measured from zero, the mean of all, which errs towards wide intervals.
        several = sizes > 1
        factor = np.sqrt(np.where(several, sizes / np.maximum(sizes - 1, 1), 1))
        means = np.where(several, sum_by(stratum, totals, len(sizes)) / np.sqrt(np.maximum(sizes, 1)), 0)
        return Deviations(units * factor[0 if stratum is None else stratum], means * factor)


def satterthwaite(parts: list[tuple[Floats, Floats]], size: float) -> float:
    """Satterthwaite's degrees of freedom for a variance on `size` independent cases: low if few dominate.

    Each part has numbers of cases, and the influence value that those cases have.
    """
    squares = [(amounts, values * values) for amounts, values in parts]
    variance = sum(dot(amounts, square) for amounts, square in squares)
    if not variance > 0:
        return np.inf
    spread = sum(dot(amounts, (square / variance) ** 2) for amounts, square in squares) - 1 / size
    return max(4.0, 2 / spread) if spread > 0 else np.inf


def scaled(values: Floats, by: Amounts | None) -> Floats:
    return values if by is None else values * by
