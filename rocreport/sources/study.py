"""A source's design keys, turned into the design and the follow-up of its rows."""

import numpy as np
from numpy.typing import NDArray

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.numbers import exact
from rocreport.sources.columns import Columns
from rocreport.sources.rows import Rows
from rocreport.stats.arrays import Ints, Mask
from rocreport.stats.censoring import Censoring
from rocreport.stats.design import Design, Sample

# What a row's label makes it. Those under 0 are left out.
COMPETING, POSITIVE, NEGATIVE, UNLABELLED, EXCLUDED = 2, 1, 0, -1, -2

Roles = NDArray[np.int8]


def roles(columns: Columns, rows: Rows) -> Roles:
    def assign() -> Roles:
        labels, sides = columns.labels(rows), columns.sides(rows)
        named = {POSITIVE: sides.positive, NEGATIVE: sides.negative, COMPETING: sides.competing}
        of_label = {label: role for role, own in named.items() for label in own}
        found = [of_label.get(label, EXCLUDED) for label in labels.names]
        return np.array([*found, UNLABELLED], np.int8)[labels.codes]

    return rows.remember(("roles",), assign)


def design(columns: Columns, rows: Rows) -> Design:
    return rows.remember(("design",), lambda: _design(columns, rows))


def _design(columns: Columns, rows: Rows) -> Design:
    plan = columns.plan
    cluster, stratum = (
        columns.identifiers(rows, each) if each else None for each in (plan.cluster, plan.strata)
    )
    if cluster is not None and stratum is not None:
        cluster = _within(cluster, stratum)
    weight, squares = columns.sampling(rows) or (None, None)
    if weight is not None and not 1 / limits.TOTAL_WEIGHT <= (total := weight.sum()) <= limits.TOTAL_WEIGHT:
        problem = f"The weights in {quote(plan.options.weight)} sum to {exact(float(total))}"
        remedy = "Give some rows a weight." if total == 0 else "Multiply them all by one number, towards 1."
        raise SpecError(f"{problem}. {remedy}", *plan.at("weight"))
    return Design(len(rows), rows.weights, weight, squares, cluster, stratum)


def _within(cluster: Ints, stratum: Ints) -> Ints:
    """Surveys number their clusters afresh in each stratum."""
    home = np.zeros(cluster.max() + 1, np.int64)
    home[cluster] = stratum
    if (home[cluster] == stratum).all():
        return cluster
    return np.unique(stratum * len(home) + cluster, return_inverse=True)[1]


def observed(columns: Columns, rows: Rows, index: Ints | slice) -> tuple[Mask, Sample]:
    """Which of these labelled rows are positive, and the rows as a sample."""
    role, sample = roles(columns, rows)[index], Sample(design(columns, rows), index)
    if (horizon := columns.plan.options.horizon) is None:
        return role == POSITIVE, sample
    time = columns.times(rows)[index]
    if (lost := (role == NEGATIVE) & (time < horizon)).any():
        sample = Sample(sample.design, index, Censoring(time, lost, horizon, sample.sampling_weights))
    return (role == POSITIVE) & (time <= horizon), sample


def check_horizon(columns: Columns, rows: Rows, sample: Sample) -> None:
    plan = columns.plan
    if plan.options.horizon is None:
        return
    times = columns.times(rows)[sample.index]
    if sample.sampling_weights is not None:
        times = times[sample.sampling_weights > 0]
    if len(times) and (longest := float(times.max())) < plan.options.horizon:
        problem = (
            f"The horizon, {exact(plan.options.horizon)}, lies past all follow-up: the longest time in "
            f"{quote(plan.options.time)} is {exact(longest)}"
        )
        raise SpecError(f"{problem}. Give an earlier one, in that column's unit.", *plan.at("horizon"))
