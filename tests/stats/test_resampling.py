from fractions import Fraction

import numpy as np
import pytest

from rocreport.stats import arrays
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.cutoffs.rules import Rule
from rocreport.stats.design import Design, Sample
from rocreport.stats.intervals import curves
from rocreport.stats.intervals.estimator import Estimator, Subject
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.measures.auc import Auc
from rocreport.stats.measures.base import Measure


def by_rows(y, x, resamples):
    """A bootstrap of the rows themselves, stratified by class."""
    random, found = np.random.default_rng(1), []
    for _ in range(resamples):
        drawn = np.concatenate([random.choice(np.flatnonzero(y == k), (y == k).sum()) for k in (0, 1)])
        cutoff = Counts.of(x[drawn], y[drawn]).choose(Rule("youden")).cutoff
        out = np.setdiff1d(np.arange(len(y)), drawn)
        right = (x[out] >= cutoff) == y[out]
        negatives = np.sort(x[drawn][~y[drawn]])[::-1]
        at_a_fifth = (x[drawn][y[drawn]] > negatives[len(negatives) // 5]).mean()
        found.append((cutoff, right[y[out]].mean(), right[~y[out]].mean(), at_a_fifth))
    return np.array(found).T


@pytest.mark.parametrize("size", [200, 4000])
@pytest.mark.parametrize("copies", [1, 3])
def test_resampling_counts_or_clusters_agrees_with_resampling_rows(size, copies):
    y = np.arange(size) < 0.4 * size
    x = np.random.default_rng(0).normal(1.2 * y)
    design = Design(size * copies, cluster=np.arange(size).repeat(copies) if copies > 1 else None)
    cases, resampler = (
        Cases.of(x.repeat(copies), y.repeat(copies), Sample(design, slice(None))),
        Resampler(2000, 0),
    )
    cutoffs, sensitivity, specificity, at_a_fifth = by_rows(y, x, 600)
    rule = Rule("youden")
    spread = curves.cutoff_spread(cases, rule, None, cases.counts.choose(rule).cutoff, resampler, 0.8)
    assert spread.interval == pytest.approx(np.quantile(cutoffs, [0.1, 0.9]), abs=0.6 * cutoffs.std())
    assert (spread.sensitivity, spread.specificity) == pytest.approx(
        (sensitivity.mean(), specificity.mean()), abs=0.015
    )
    band = curves.band(cases, np.array([0.2]), resampler, 0.8)
    assert [*band.low, *band.high] == pytest.approx(
        np.quantile(at_a_fifth, [0.1, 0.9]), abs=0.35 * at_a_fifth.std()
    )


class BareAuc(Measure):
    """The AUC without its influence values, which then serve to check the resampling."""

    title = "AUC"

    def value(self, counts):
        return counts.area()


@pytest.mark.parametrize("size", [600, 12_000])
@pytest.mark.parametrize(
    "keys", ["", "frequency", "weight", "weight frequency", "cluster", "weight cluster stratum", "stratum"]
)
def test_resampled_errors_agree_with_linearised_ones(size, keys):
    random = np.random.default_rng(0)
    cluster = np.arange(size) // 4
    stratum, y = cluster % 15, random.random(size) < 0.4
    # The strata differ, so that ignoring them would show.
    signal = y * (stratum / 5 - 0.5 + random.normal(size=size // 4)[cluster])
    scores = signal + random.normal(0, 0.5, (2, size))
    n, w = random.integers(1, 9, size) if "frequency" in keys else 1, random.gamma(2, 1, size)
    parts = {"frequency": n, "weight": n * w, "cluster": cluster, "stratum": stratum}
    design = Design(
        size, **{key: parts[key] for key in keys.split()}, squares=n * w * w if "weight" in keys else None
    )
    cases = [Cases.of(x, y, Sample(design, slice(None))) for x in scores]
    estimator = Estimator(0.95, Resampler(800, 0))

    def errors(measure):
        joint = estimator.paired([Subject(measure, each) for each in cases])
        return estimator.estimate(measure, cases[0]).se, joint.difference(0, 1).difference_se

    assert errors(BareAuc()) == pytest.approx(errors(Auc()), rel=0.12)


def test_the_seed_alone_fixes_the_result(monkeypatch):
    y = np.arange(100) < 40
    sample = Sample(Design(100, cluster=np.arange(100) // 2), slice(None))
    cases = Cases.of(np.random.default_rng(0).normal(1.2 * y), y, sample)

    def limits(seed):
        return curves.band(cases, np.linspace(0, 1, 21), Resampler(800, seed), 0.95).low.tolist()

    first = limits(0)
    monkeypatch.setattr(arrays.os, "cpu_count", lambda: 1)
    assert first == limits(0) != limits(1)


@pytest.mark.parametrize(
    "rule", [Rule("youden"), Rule("f1"), Rule("sensitivity", Fraction(9, 10)), Rule("ppv", Fraction(1, 2))]
)
def test_thinning_the_grid_away_from_the_cutoff_leaves_its_spread(rule, monkeypatch):
    y = np.arange(30_000) < 6000
    cases = Cases.of(np.random.default_rng(0).normal(1.2 * y), y)
    arguments = cases, rule, None, cases.counts.choose(rule).cutoff, Resampler(3000, 0), 0.9
    thinned = curves.cutoff_spread(*arguments)
    monkeypatch.setattr(curves, "_around", lambda steps, picked: steps)
    whole = curves.cutoff_spread(*arguments)
    assert thinned != whole
    assert thinned.interval == pytest.approx(whole.interval, abs=0.1 * np.ptp(whole.interval))
    assert thinned.sensitivity == pytest.approx(whole.sensitivity, abs=0.003)
    assert thinned.specificity == pytest.approx(whole.specificity, abs=0.003)
