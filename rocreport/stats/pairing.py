"""Several scores of the same cases, as a paired test needs them.

A lazy or streamed table is counted for one score at a time, so its counts do not say which values belong to
one case. Clusters are in the same order for every score. Without clusters, the pairing is recovered here.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.cases import Cases, ScoredRows
from rocreport.stats.design import Design, Deviations, Remote, Sample, sum_by


def are_counted_apart(samples: Iterable[Sample]) -> bool:
    """Whether the samples were counted one score at a time, and have no clusters to pair them by."""
    first, *others = dict.fromkeys(sample.design for sample in samples)
    return bool(others and first.remote and not first.has_clusters)


def _remote(sample: Sample) -> Remote:
    assert sample.design.remote
    return sample.design.remote


def with_shared_units(samples: Sequence[Sample], deviations: Sequence[Deviations]) -> list[Deviations]:
    """Deviations of scores that were counted apart, as short vectors that have their true covariance."""
    if not all(np.isfinite(units).all() for units, _ in deviations):
        return [Deviations(np.array([np.nan]), strata) for _, strata in deviations]
    of_cases = [
        (_remote(sample), sample.padded(units / cast(Floats, sample.spreads)))
        for sample, (units, _) in zip(samples, deviations, strict=True)
    ]
    sizes, axes = np.linalg.eigh(_remote(samples[0]).products(of_cases))
    roots = axes * np.sqrt(sizes.clip(0))
    return [Deviations(root, strata) for root, (_, strata) in zip(roots, deviations, strict=True)]


def can_cross(cases: Cases) -> bool:
    """Whether `crossed` applies: the rows differ only in their scores, classes and sampling weights."""
    sample = (cases.sampled or cases).sample
    is_plain = not sample.design.ties_rows and sample.design.repeat is None
    return is_plain and sample.reweighting is None and cases.prices is None


def crossed(cases: Sequence[Cases], stretches: Sequence[Ints]) -> list[Cases]:
    """The same cases in one design, which has a row for each combination of class and stretches.

    `stretches` has, for each score, the stretch of values that each row lies in. The result is exact for
    whatever treats all of a stretch alike, and does not depend on the order of the table's rows.
    """
    samples = [(own.sampled or own).sample for own in cases]
    # A cell of 0 is for the rows outside a sample.
    cells = [
        1 + 2 * place.astype(np.int64) + own.rows.positive
        for own, place in zip(cases, stretches, strict=True)
    ]
    padded = [sample.padded(own) for sample, own in zip(samples, cells, strict=True)]
    if remote := samples[0].design.remote:
        design, joint = remote.crossed(list(zip(map(_remote, samples), padded, strict=True)))
    else:
        design, joint = _crossed_rows(samples[0].design, padded)
    return [_in_design(*of_score, design) for of_score in zip(cases, cells, joint, strict=True)]


def _crossed_rows(design: Design, cells: Sequence[Ints]) -> tuple[Design, list[Ints]]:
    """As `Remote.crossed`, for rows in memory."""
    _, member, row = np.unique(combinations(cells)[0], return_index=True, return_inverse=True)
    frequency = np.bincount(row, design.frequency).astype(np.int64)
    weight, squares = (
        None if own is None else sum_by(row, own, 0) for own in (design.weight, design.squares)
    )
    return Design(len(member), frequency, weight, squares), [own[member] for own in cells]


def _in_design(cases: Cases, cells: Ints, joint: Ints, design: Design) -> Cases:
    """Each row of the crossed design takes the score of any one of the cases' rows in its cell."""
    member, index = np.zeros(cells.max(initial=0) + 1, np.int64), np.flatnonzero(joint)
    member[cells] = np.arange(len(cells))
    rows, members = cases.rows, member[joint[index]]
    rows = ScoredRows(rows.scores[members], rows.positive[members], rows.counts, None)
    plain = Cases((cases.sampled or cases).counts, Sample(design, index), rows)
    if (weighting := cases.to_prevalence) is None:
        return plain
    return replace(plain.scaled(weighting.scales, weighting.prevalence), counts=cases.counts)


def combinations(columns: Sequence[Ints]) -> tuple[Ints, int]:
    """A code for each row that is equal where all columns are, and a bound on those codes."""
    codes, count = np.zeros(len(columns[0]), np.int64), 1
    for at, column in enumerate(columns, 1):
        width = int(column.max()) + 1
        codes, count = codes * width + column, count * width
        # Renumbering sorts the rows, so it waits until the codes could overflow or are too many to count.
        if count > (2**62 // (int(columns[at].max()) + 1) if at < len(columns) else 2**18):
            distinct, codes = np.unique(codes, return_inverse=True)
            count = len(distinct)
    return codes, count
