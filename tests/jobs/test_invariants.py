"""What must not change a result, over every kind that reads a table."""

import numpy as np
import pytest
from helpers import assert_same, results, tied_sample, typed

JOBS = [
    {"kind": "roc", "by": "site", "fit": "normal", "partial": {"specificity": [0.8, 1]}},
    {"kind": "threshold", "by": "site", "prevalence": 0.2},
    {"kind": "precision_recall", "by": "site"},
    {"kind": "calibration", "by": "site", "bins": 4},
    {"kind": "decision_curve"},
    {"kind": "histogram", "column": "a", "by": "site", "bins": ["scott", "freedman_diaconis", "sturges"]},
    {"kind": "gaussian_classifier"},
    {"kind": "multiclass", "probabilities": {"1": "a", "0": "b"}},
]
seeds = pytest.mark.parametrize("seed", range(4))


def source(seed, rows=slice(None), **more):
    y, a = tied_sample(seed, 60)
    columns = {"y": y, "a": a, "b": tied_sample(seed + 9, 60)[1], "c": tied_sample(seed + 20, 60)[1]}
    columns |= {"site": np.array(list("pqr") * 20), **more}
    return typed(**{name: each[rows] for name, each in columns.items()}) | {"scores": ["a", "b", "c"]}


@seeds
def test_row_order(seed):
    order = np.random.default_rng(seed).permutation(60)
    assert_same(results(source(seed), *JOBS), results(source(seed, order), *JOBS))


@seeds
def test_count_equals_repeated_rows(seed):
    n = np.random.default_rng(seed).integers(0, 4, 60)
    repeated = source(seed, np.repeat(np.arange(60), n))
    assert_same(results(source(seed, n=n) | {"count": "n"}, *JOBS), results(repeated, *JOBS))


@seeds
@pytest.mark.parametrize(("transform", "direction"), [(np.exp, "higher"), (lambda x: 5 - x**3, "lower")])
def test_monotone_transforms(seed, transform, direction):
    y, x = tied_sample(seed)
    jobs = "roc", "threshold", "precision_recall"
    before = results(typed(y, x=x), *jobs)
    after = results(typed(y, x=transform(x)) | {"direction": direction}, *jobs)
    old, new = (each["threshold"]["scores"]["x"] for each in (before, after))
    assert new.pop("threshold") == pytest.approx(transform(old.pop("threshold")))
    for name in ("tied", "threshold_ci"):
        assert new.pop(name) == pytest.approx(sorted(transform(np.array(old.pop(name)))))
    for job in jobs:
        assert_same(before[job]["scores"], after[job]["scores"])


@seeds
def test_swapping_the_classes(seed):
    y, x = tied_sample(seed)
    same, swapped = (results(typed(each, x=x), "roc")["roc"]["scores"]["x"] for each in (y, 1 - y))
    assert (swapped["auc"], swapped["auc_se"]) == pytest.approx((1 - same["auc"], same["auc_se"]))


def test_ten_billion_rows_overflow_nothing():
    few = source(0)
    many = source(0, n=np.full(60, 500_000_000)) | {"count": "n"}
    small, large = results(few, *JOBS), results(many, *JOBS)
    for job, name in [
        ("roc", "auc"),
        ("threshold", "mcc"),
        ("precision_recall", "average_precision"),
        ("calibration", "slope"),
    ]:
        assert large[job]["scores"]["a"][name] == pytest.approx(small[job]["scores"]["a"][name])
    found = large["roc"]["scores"]["a"]
    assert found["n_positive"] + found["n_negative"] == 30_000_000_000
    assert 0 < found["auc_se"] < 1e-5
    low, high = large["threshold"]["scores"]["a"]["sensitivity_ci"]
    assert 0 < high - low < 1e-4
