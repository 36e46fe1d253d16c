"""The folds of a cross-validated score, which keep each row apart from the fit that scores it."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import quote, words
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.design import repeats, sampling
from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.stats.fits.regression import dealt

NO_OUTCOME = 2


@remembered
def by_repeat(columns: Columns, rows: Rows) -> dict[str, Ints]:
    """The rows of each reader, run or imputation. Any other table is one repeat."""
    if columns.plan.repeat is None:
        return {"": np.arange(len(rows))}
    groups = repeats.of(columns, rows)
    return {name: np.flatnonzero(groups.codes == code) for code, name in enumerate(groups.names)}


def outcomes(columns: Columns, rows: Rows) -> Ints:
    """0 for a positive, 1 for a negative, and NO_OUTCOME for any other row."""
    positive = sampling.roles(columns, rows) == sampling.POSITIVE
    if horizon := columns.plan.horizon_time:
        positive &= columns.times(rows) <= horizon
    return np.where(sampling.has_outcome(columns, rows), ~positive, NO_OUTCOME)


def splits(columns: Columns, rows: Rows, fold: Ints, index: Ints) -> Iterator[tuple[Ints, Mask]]:
    """For each fold of the rows at `index`: its test rows, and a mask of the training rows."""
    cluster = _clusters(columns, rows)
    for code in np.unique(fold[index]):
        scored = index[fold[index] == code]
        yield scored, fold != code if cluster is None else ~np.isin(cluster, cluster[scored])


def _clusters(columns: Columns, rows: Rows) -> Ints | None:
    return sampling.sample_of(columns, rows).cluster


@remembered
def folds(columns: Columns, rows: Rows, seed: int) -> Ints:
    """Each row's fold, counted from 0. All derived scores share them, so that they can be compared."""
    plan = columns.plan
    if plan.folds:
        return _given_folds(columns, rows)
    names = {given.score.name for score in plan.scores if score.is_cross_validated for given in score.inputs}
    inputs = sorted(columns.inputs(rows), key=lambda own: own.column.key)
    values = [columns.values(rows, score) for score in inputs if score.name in names]
    strata = (outcome := outcomes(columns, rows)) + 3 * np.isnan(values).any(axis=0)
    if (cluster := _clusters(columns, rows)) is not None:
        cluster = np.unique(cluster, return_inverse=True)[1]
        of_clusters = np.full(cluster.max() + 1, strata.max())
        np.minimum.at(of_clusters, cluster, strata)
        return dealt(of_clusters, seed)[cluster]
    first, *others = by_repeat(columns, rows).values()
    if not all(np.array_equal(outcome[index], outcome[first]) for index in others):
        problem = "A case must stay in one fold, but the imputations do not list the same labels in one order"
        remedy = "Stack whole, completed tables, and add `cluster` with the column that names the case."
        raise SpecError(f"{problem}. {remedy}", *plan.at("imputation"))
    order = _by_content(columns, rows, values, first)
    fold, assigned = np.empty(len(rows), np.int64), dealt(strata[first[order]], seed)
    for index in (first, *others):
        fold[index[order]] = assigned
    return fold


def _given_folds(columns: Columns, rows: Rows) -> Ints:
    plan = columns.plan
    ids = pl.DataFrame([columns.identifiers(rows, column).to_physical() for column in plan.folds])
    if plan.folds[1:] and not plan.cluster:
        _refuse_repeated_cases(columns, rows, ids)
    fold = ids.to_struct().rank("dense").to_numpy().astype(np.int64) - 1
    if fold.max() >= limits.GROUPS:
        problem = f"There are {fold.max() + 1:,} folds, but the limit is {limits.GROUPS}"
        raise SpecError(f"{problem}. Remove `fold` to get ten random ones.", *plan.at("fold"))
    return fold


def _refuse_repeated_cases(columns: Columns, rows: Rows, ids: pl.DataFrame) -> None:
    """In repeated cross-validation, each value of one column has all cases, and so the same class sizes."""
    cases, outcome = rows.frequencies(), outcomes(columns, rows)
    for column, codes in zip(columns.plan.folds, ids, strict=True):
        cell = 3 * codes.to_numpy().astype(np.int64) + outcome
        sizes = np.bincount(cell, cases, 3 * codes.n_unique()).reshape(-1, 3)
        if len(sizes) > 1 and (repeats.ROUND.search(words(column.name)) or (sizes == sizes[0]).all()):
            problem = f"The values of {quote(column.name)} seem to repeat the same cases"
            remedy = "Add `cluster`, with the column that names the case, or use `fit_on`."
            raise SpecError(f"{problem}, so a fit could see the case that it scores. {remedy}", *column.at)


def _by_content(columns: Columns, rows: Rows, inputs: Sequence[Floats], index: Ints) -> Ints:
    """Sorts rows by their values, so that random folds do not depend on the file's order.

    What a fit reads comes first, so that the other columns only decide among rows that it takes as alike.
    """
    weights, times = columns.sampling(rows), [columns.times(rows)] if columns.plan.time else []
    leading = [*inputs, *([weights.lightest] if weights else []), *times]
    cells = [cells for cells in rows.frame if cells.name[0] == "_" and cells.dtype != pl.Object]
    keys = [*map(pl.Series, leading), *sorted(cells, key=lambda series: series.name)]
    plain = (series.gather(index) for series in keys if not series.dtype.is_nested())
    frame = pl.DataFrame({str(at): series for at, series in enumerate(plain)})
    order = frame.select(pl.arg_sort_by(frame.columns, maintain_order=True))
    return order.to_series().to_numpy().astype(np.int64)
