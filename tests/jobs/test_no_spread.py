"""Clusters that show no spread must not pass for certainty."""

import numpy as np
import polars as pl
import pytest
from helpers import spec_of
from scipy.special import expit
from scipy.stats import beta

import rocreport
from rocreport.base.numbers import fixed, percent

RANDOM = np.random.default_rng(0)
ILL = RANDOM.integers(2, size=200)
ROWS = pl.DataFrame(
    {
        "ill": ILL,
        **{name: expit(ILL - 0.5 + RANDOM.normal(size=200)) for name in "ab"},
        "site": np.arange(200) % 2,
    }
)
TABLES = {
    "positives in one cluster": ROWS.with_columns(ward=np.where(ILL, 0, 1 + np.arange(200) % 9)),
    "a cluster for each class": ROWS.with_columns(ward=ILL),
    "identical clusters": pl.concat(ROWS.head(30).with_columns(ward=at, site=at % 2) for at in range(6)),
}
TABLES["weighted identical clusters"] = TABLES["identical clusters"].with_columns(
    weight=pl.col("a") * (pl.col("ward") + 0.3)
)
MEASURES = ["auc", "ks", "brier", "f1", "balanced_accuracy", "lr_positive", "d_prime", "slope", "ece"]
JOBS = [
    {"kind": "threshold", "cutoff": 0.5},
    {"kind": "threshold", "prevalence": 0.1},
    {"kind": "scorecard", "cutoff": 0.5, "measures": MEASURES},
    {"kind": "zones", "rule_out": 0.3, "rule_in": 0.7},
    {"kind": "multilabel", "labels": ["ill"], "models": {name: {"ill": name} for name in "ab"}},
]


def build(table, *jobs):
    spec = spec_of({"label": "ill", "scores": ["a", "b"], "cluster": "ward"}, *jobs)
    spec["sources"]["data"]["weight"] = "weight" if "weight" in TABLES[table] else None
    return rocreport.build(spec, {"data": TABLES[table]})


@pytest.mark.parametrize("table", TABLES)
def test_no_interval_is_a_point_and_no_test_rests_on_rounding(table):
    report = build(table, *(job | {"by": "site"} for job in JOBS))
    widths = report.estimates.select(width=pl.col("high") - pl.col("low"))["width"]
    assert widths.min() > 1e-3
    for job in report.results["jobs"].values():
        tests = [test for key in ("comparisons", "group_comparisons") for test in job.get(key, ())]
        assert max(abs(test.get("z") or 0) for test in tests) < 20
        assert max(test["chi2"] or 0 for test in job["heterogeneity"]) < 400


def test_a_class_in_one_cluster_counts_as_one_case():
    job = build("positives in one cluster", JOBS[0]).results["jobs"]["threshold"]
    score, tests = job["scores"]["a"], {test["measure"]: test for test in job["comparisons"]}
    rate = score["sensitivity"]
    exact = beta.ppf(0.025, rate, 2 - rate), beta.ppf(0.975, rate + 1, 1 - rate)
    assert score["sensitivity_ci"] == pytest.approx(exact)
    assert (score["sensitivity_se"], score["lr_positive_se"], tests["sensitivity"]["p"]) == (None,) * 3
    assert score["lr_positive_ci"][0] < exact[0] / (1 - score["specificity"]) * 1.01
    # The negatives are in nine clusters.
    assert score["specificity_se"] > 0 and tests["specificity"]["p"] > 0


def test_a_limit_that_no_decimals_tell_from_1_has_the_usual_ones():
    assert [fixed(1 - gap) for gap in (1e-5, 1e-12)] == ["0.99999", "1.000"]
    assert [percent(1 - gap) for gap in (1e-5, 1e-12)] == ["99.999%", "100.0%"]


def test_a_score_without_spread_is_compared_with_one_that_has_some():
    rows = ROWS.with_columns(ward=np.arange(200) % 20, a=ILL)
    spec = spec_of({"label": "ill", "scores": ["a", "b"], "cluster": "ward"}, JOBS[0])
    tests = rocreport.build(spec, {"data": rows}).results["jobs"]["threshold"]["comparisons"]
    assert [test["p"] < 0.05 for test in tests] == [True, True]


def test_a_measure_within_classes_has_the_degrees_of_freedom_of_its_classes():
    ward = np.arange(200) // 10
    rows = ROWS.with_columns(ward=ward, ill=(ward < 3) * 1)
    job = {"kind": "scorecard", "cutoff": 0.5, "measures": ["auc", "sensitivity", "specificity", "accuracy"]}
    spec = spec_of({"label": "ill", "scores": ["a", "b"], "cluster": "ward"}, job)
    tests = rocreport.build(spec, {"data": rows}).results["jobs"]["scorecard"]["comparisons"]
    freedom = {test["measure"]: test["df"] for test in tests}
    assert freedom == pytest.approx({"auc": 2, "sensitivity": 2, "specificity": 16, "accuracy": 19})
    # The same at cut-offs that these rows choose.
    spec["jobs"] = [{"kind": "threshold"}]
    tests = rocreport.build(spec, {"data": rows}).results["jobs"]["threshold"]["comparisons"]
    assert [test["df"] for test in tests] == pytest.approx([2, 16])
