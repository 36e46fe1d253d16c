"""A source's design keys, turned into the design and the follow-up of its rows."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.numbers import exact
from rocreport.sources.cells.column import TALLY, Column
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.stores.counted import CountStore
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.design import repeats
from rocreport.sources.study.design.remote import RemoteCases
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats, Ints, Mask, looked_up
from rocreport.stats.design import Design, Sample

# What a row's label makes it. Those under 0 are left out.
COMPETING, POSITIVE, NEGATIVE, UNLABELLED, EXCLUDED = 2, 1, 0, -1, -2

Roles = NDArray[np.int8]


@remembered
def roles(columns: Columns, rows: Rows) -> Roles:
    labels, sides = columns.labels(rows), columns.sides(rows)
    named = {POSITIVE: sides.positive, NEGATIVE: sides.negative, COMPETING: sides.competing}
    of_label = {label: role for role, own in named.items() for label in own}
    label_roles = [of_label.get(label, EXCLUDED) for label in labels.names]
    return looked_up(np.array([*label_roles, UNLABELLED], np.int8), labels.codes)


def has_outcome(columns: Columns, rows: Rows) -> Mask:
    """The rows whose class is known: with a label that is not left out, and not censored."""
    horizon = columns.plan.horizon_time
    if not (columns.plan.options.negative or horizon):
        return columns.labels(rows).codes >= 0
    role = roles(columns, rows)
    is_lost = (role == NEGATIVE) & (columns.times(rows) < horizon) if horizon else False
    return np.where(is_lost, False, role >= 0)


def usable_scores(columns: Columns, rows: Rows) -> dict[Score, Floats]:
    """The values of the source's scores that these rows have. One that no job uses may be unusable."""
    scores = {}
    for score in columns.measurements(rows):
        with suppress(SpecError):
            if score.column.frame_name in rows.frame:
                scores[score] = columns.values(rows, score)
    return scores


@remembered
def has_result(columns: Columns, rows: Rows) -> Mask:
    """The rows that were tested: with a value of any score, even an indeterminate one."""
    scores = usable_scores(columns, rows)
    tested = np.full(len(rows), not scores)
    for score, values in scores.items():
        unclear = columns.indeterminate(rows, score)
        tested |= ~np.isnan(values) if unclear is None else ~np.isnan(values) | unclear
    return tested


@remembered
def design(columns: Columns, rows: Rows) -> Design:
    """The rows, followed by some that only stand for the clusters and cases that were left out."""
    plan, remote = columns.plan, _remote(columns, rows)
    outside = pl.DataFrame() if remote and remote.clusters else _outside(columns, rows)
    cluster = None if remote and remote.clusters else _codes(columns, rows, plan.cluster, outside)
    stratum, frequency = _codes(columns, rows, plan.strata, outside), rows.weights
    if cluster is not None and stratum is not None:
        cluster = _within(cluster, stratum)
    if len(outside) and (cluster is None or frequency is not None):
        frequency = np.r_[np.ones(len(rows), np.int64) if frequency is None else frequency, outside[TALLY]]
    design = Design(len(rows) + len(outside), frequency, cluster=cluster, stratum=stratum, remote=remote)
    if plan.repeat:
        repeat = np.pad(repeats.of(columns, rows).codes.astype(np.int64), (0, len(outside)))
        design = replace(design, repeat=repeat, repeated_by=plan.repeated_by or "")
    if (rounds := repeats.of_folds(columns, rows)) is not None:
        design = replace(design, rounds=int(rounds.max()) + 1)
    if (weights := columns.sampling(rows)) is None:
        return design
    if np.isnan(weights.total).all():
        columns.require_weights(rows, slice(None))
    weight, squares, lightest, heaviest = (np.pad(np.nan_to_num(part), (0, len(outside))) for part in weights)
    if not 1 / limits.TOTAL_WEIGHT <= (total := weight.sum()) <= limits.TOTAL_WEIGHT:
        problem = f"The weights in {quote(plan.options.weight)} sum to {exact(float(total))}"
        raise SpecError(f"{problem}. Multiply them all by one number, towards 1.", *plan.at("weight"))
    return replace(design, weight=weight, squares=squares, lightest=lightest, heaviest=heaviest)


def _codes(columns: Columns, rows: Rows, column: Column | None, outside: pl.DataFrame) -> Ints | None:
    """The ids of the rows, and then of the cases `outside`, as their places in alphabetical order."""
    if column is None:
        return None
    ids = columns.identifiers(rows, column)
    if len(outside):
        ids = pl.concat([ids.cast(pl.String), outside[column.frame_name]])
        ids = ids.cast(pl.Enum(ids.unique().sort()))
    return ids.to_physical().to_numpy().astype(np.int64)


def _remote(columns: Columns, rows: Rows) -> RemoteCases | None:
    """Access to the single cases of a lazy or streamed table, or None for a table in memory.

    It also sums by cluster, unless the cluster's column is already among the columns of the counts.
    """
    if not isinstance(store := columns.store, CountStore):
        return None
    if (cluster := columns.plan.cluster) is None or cluster.frame_name in rows.frame:
        return RemoteCases(store, rows)
    codes = _counted_clusters(columns, store.clusters())
    classes = columns.labels(rows).codes if columns.plan.label else np.zeros(len(rows), np.int8)
    return RemoteCases(store, rows, codes[: len(store.clusters())], int(codes.max()) + 1, classes)


@remembered
def _counted_clusters(columns: Columns, clusters: Rows) -> Ints:
    codes = _codes(columns, clusters, columns.plan.cluster, _outside(columns, clusters))
    assert codes is not None
    return codes


def _outside(columns: Columns, rows: Rows) -> pl.DataFrame:
    """The cases that were left out, by cluster and stratum. A stratum without rows adds to no variance."""
    if not len(outside := columns.store.log.outside):
        return outside
    outside = outside.sort(pl.all())
    if strata := columns.plan.strata:
        present = columns.identifiers(rows, strata).unique().cast(pl.String)
        outside = outside.filter(pl.col(strata.frame_name).is_in(present.implode()))
    return outside


def sample_of(columns: Columns, rows: Rows, index: Ints | slice = slice(None)) -> Sample:
    """Some of the rows, by default all, as a part of their design."""
    return Sample(design(columns, rows), slice(len(rows)) if isinstance(index, slice) else index)


def occupied_clusters(columns: Columns) -> int:
    """How many of the design's clusters have rows that were kept."""
    if isinstance(store := columns.store, CountStore) and (cluster := columns.plan.cluster):
        return columns.identifiers(store.clusters(), cluster).n_unique()
    return len(sample_of(columns, columns.rows).occupied_clusters) if columns.plan.cluster else 0


def _within(cluster: Ints, stratum: Ints) -> Ints:
    """Surveys number their clusters afresh in each stratum."""
    home = np.zeros(cluster.max() + 1, np.int64)
    home[cluster] = stratum
    if (home[cluster] == stratum).all():
        return cluster
    return np.unique(stratum * len(home) + cluster, return_inverse=True)[1]


def check_horizon(columns: Columns, rows: Rows, sample: Sample) -> None:
    plan, horizon = columns.plan, columns.plan.horizon_time
    if horizon and len(times := columns.times(rows)[sample.index]) and times.max() < horizon:
        given, longest = plan.options.horizons[-1], exact(float(times.max()))
        if given.unit or plan.start:
            problem = f"The horizon, {plan.horizon}, lies past all follow-up"
            remedy = f"Give one of at most {longest} {plan.time_unit}."
            raise SpecError(f"{problem}. {remedy}", *plan.at("horizon"))
        longest = f"the longest time in {quote(plan.options.end)} is {longest}"
        problem = f"The horizon, {exact(horizon)}, lies past all follow-up: {longest}"
        raise SpecError(f"{problem}. Give an earlier one, in that column's unit.", *plan.at("horizon"))
