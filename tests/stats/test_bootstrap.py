import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from rocreport.stats import bootstrap, rules
from rocreport.stats.bootstrap import Bootstrap
from rocreport.stats.counts import Counts


def by_rows(y, x, resamples):
    """A bootstrap of the rows themselves: stratified, except for average precision."""
    random, found = np.random.default_rng(1), []
    for _ in range(resamples):
        drawn = np.concatenate([random.choice(np.flatnonzero(y == k), (y == k).sum()) for k in (0, 1)])
        cutoff = rules.choose(Counts.of(x[drawn], y[drawn]), rules.Rule("youden")).cutoff
        out = np.setdiff1d(np.arange(len(y)), drawn)
        right = (x[out] >= cutoff) == y[out]
        negatives = np.sort(x[drawn][~y[drawn]])[::-1]
        at_a_fifth = (x[drawn][y[drawn]] > negatives[len(negatives) // 5]).mean()
        mixed = random.integers(len(y), size=len(y))
        precision = average_precision_score(y[mixed], x[mixed])
        found.append((cutoff, right[y[out]].mean(), right[~y[out]].mean(), at_a_fifth, precision))
    return np.array(found).T


@pytest.mark.parametrize("size", [200, 4000])
def test_resampling_counts_agrees_with_resampling_rows(size):
    y = np.arange(size) < 0.4 * size
    x = np.random.default_rng(0).normal(1.2 * y)
    counts, ours = Counts.of(x, y), Bootstrap(2000, 0, 0.8)
    assert bootstrap.uses_grid(counts) == (size > 1000)
    cutoffs, sensitivity, specificity, at_a_fifth, precision = by_rows(y, x, 600)
    rule = rules.Rule("youden")
    spread = ours.cutoff(counts, rule, None, rules.choose(counts, rule).cutoff)
    assert spread.interval == pytest.approx(np.quantile(cutoffs, [0.1, 0.9]), abs=0.6 * cutoffs.std())
    assert (spread.sensitivity, spread.specificity) == pytest.approx(
        (sensitivity.mean(), specificity.mean()), abs=0.015
    )
    curves = ours.curves(counts)
    band = np.quantile(at_a_fifth, [0.1, 0.9])
    assert (curves.low[20], curves.high[20]) == pytest.approx(band, abs=0.35 * at_a_fifth.std())
    assert curves.precision_se == pytest.approx(precision.std(), rel=0.1)


def test_average_precision_varies_with_the_prevalence_too():
    """A constant score's average precision is the prevalence, whose standard error is known."""
    counts = Counts.of(np.zeros(400), np.arange(400) < 100)
    error = Bootstrap(2000, 0, 0.95).curves(counts).precision_se
    assert error == pytest.approx(np.sqrt(0.25 * 0.75 / 400), rel=0.05)


def test_the_seed_alone_fixes_the_result(monkeypatch):
    y = np.arange(100) < 40
    x = np.random.default_rng(0).normal(1.2 * y)

    def error(seed):
        return Bootstrap(300, seed, 0.95).curves(Counts.of(x, y)).precision_se

    first = error(0)
    monkeypatch.setattr(bootstrap.os, "cpu_count", lambda: 1)
    assert first == error(0) != error(1)
