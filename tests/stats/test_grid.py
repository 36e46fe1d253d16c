"""The grid of cut-offs, against brute force."""

from decimal import Decimal

import numpy as np
import pytest

from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.privacy.grid import Grid, shortest


def sample(seed):
    random = np.random.default_rng(seed)
    size = random.choice([3, 11, 60, 700, 4_000])
    scores = random.normal(size=size) * 10.0 ** random.integers(-9, 9) + random.choice([0, 1000])
    if seed % 3 == 0:
        scores = (scores / scores.std()).round(1)
    if seed % 5 == 0:
        scores[:2] = -np.inf, np.inf
    return scores, random.random(size) < 0.3, int(random.choice([1, -1]))


@pytest.mark.parametrize("seed", range(40))
def test_counts_are_exact_and_steps_have_enough_rows(seed):
    scores, positive, sign = sample(seed)
    cases, min_rows = Cases.of(scores, positive, sign=sign), 2 + seed % 7
    stated = np.random.default_rng(seed).integers(len(cases.counts.keys) + 1, size=seed % 4).tolist()
    grid = Grid.of(cases, min_rows, stated)
    counts = grid.coarse.counts
    flagged = sign * scores >= sign * counts.scores[:, None]
    assert counts.tp[1:].tolist() == (flagged & positive).sum(axis=1).tolist()
    assert counts.fp[1:].tolist() == (flagged & ~positive).sum(axis=1).tolist()
    assert flagged[-1].all()
    rows = counts.tp + counts.fp
    assert np.diff(rows).min() >= min(min_rows, len(scores))
    at_stated = (cases.counts.tp + cases.counts.fp)[stated]
    free = np.setdiff1d(rows[1:-1], at_stated)
    assert (np.abs(np.subtract.outer(free, at_stated)) >= min_rows).all()
    assert grid.has_close_stated == (np.diff(np.unique([0, *at_stated, len(scores)])).min() < min_rows) or (
        len(scores) < min_rows
    )


def test_without_ties_every_step_but_the_last_has_just_enough_rows():
    scores = np.random.default_rng(0).random(113)
    counts = Grid.of(Cases.of(scores, scores > 0.4), 5).coarse.counts
    assert np.diff(counts.tp + counts.fp).tolist() == [5] * 21 + [8]


def test_a_large_table_has_a_few_hundred_round_cutoffs():
    random = np.random.default_rng(0)
    positive = random.random(200_000) < 0.01
    cases = Cases.of(random.normal(2 * positive), positive)
    counts = Grid.of(cases, 5).coarse.counts
    assert 300 < len(counts.keys) < 700
    assert np.median([-Decimal(str(cutoff)).as_tuple().exponent for cutoff in counts.scores]) <= 3
    assert counts.area() == pytest.approx(cases.counts.area(), abs=1e-4)


@pytest.mark.parametrize(
    ("cleared", "flagged", "cutoff"),
    [
        (0.2413, 0.3877, 0.3),
        (13.1, 13.2, 13.2),
        (0, 1, 1),
        (-0.7, 0.4, 0),
        (7, 12, 10),
        (1234.5, 1987.1, 1600),
        (3e-300, 9e-300, 6e-300),
        (0.3, 0.1 + 0.2, 0.1 + 0.2),
        (-np.inf, 0.731, 0),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_the_shortest_decimal(cleared, flagged, cutoff, sign):
    counts = Counts.of(sign * np.array([cleared, flagged], float), np.array([False, True]), sign=sign)
    assert shortest(counts, 1, 1) == sign * cutoff
