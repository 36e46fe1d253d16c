"""Finds subsets so alike that subtracting one from the other reveals a few rows."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from rocreport.sources.cells.column import ROW
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.overlap import places_of
from rocreport.stats.arrays import Amounts

# A hash of each row's place in the table, and the cases that it stands for.
_Subset = tuple[NDArray[np.uint64], Amounts]


def any_differ_by_few(subsets: Iterable[Dataset], min_rows: int) -> bool:
    """Whether two subsets differ, but by under `min_rows` cases.

    Such a pair must share one of its `min_rows` lowest hashes, so only pairs that do are compared.
    """
    by_hash: dict[int, list[_Subset]] = {}
    for subset in subsets:
        rows, index = subset.rows()
        places = places_of(rows)
        if ROW not in rows.frame:
            # Counts have no row numbers, so only rows of one table of counts can match.
            places = places.with_columns(table=id(rows))
        hashes = places[index].hash_rows().to_numpy()
        current = hashes, np.ones(len(hashes)) if rows.weights is None else rows.weights[index]
        lowest = np.sort(hashes)[:min_rows].tolist()
        others = {id(other): other for low in lowest for other in by_hash.get(low, ())}
        if any(0 < _difference(current, other, min_rows) < min_rows for other in others.values()):
            return True
        for low in lowest:
            by_hash.setdefault(low, []).append(current)
    return False


def _difference(first: _Subset, second: _Subset, enough: int) -> float:
    """The cases that only one of the two has, or else at least `enough`."""
    if (gap := float(abs(first[1].sum() - second[1].sum()))) >= enough:
        return gap
    pairs = (first, second), (second, first)
    return float(sum(counts[~np.isin(hashes, others)].sum() for (hashes, counts), (others, _) in pairs))
