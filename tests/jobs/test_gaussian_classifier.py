import numpy as np
import polars as pl
import pytest
from helpers import codes, refusal, result, spec_of, typed
from scipy import stats

import rocreport

CLASSES = np.arange(90) % 3
U, V = np.random.default_rng(0).normal(CLASSES, size=(2, 90))
WEIGHTS = np.random.default_rng(1).uniform(0.2, 3, 90)


def with_column(name, values):
    source = typed(CLASSES, u=U, v=V)
    return source | {"columns": source["columns"] | {"extra": values.tolist()}, name: "extra"}


def test_a_singular_class_is_named():
    source = typed(list("aaaabbbb"), u=[1, 2, 4, 3, 1, 2, 3, 4], v=[2, 1, 3, 5, 2, 4, 6, 8])
    assert 'class "b" is singular' in refusal(source, "gaussian_classifier")


def test_priors_tell_classes_apart_by_letter_case_under_an_exact_match():
    priors = {"AA": 0.25, "Aa": 0.6, "aa": 0.15}
    source = typed([list(priors)[at] for at in CLASSES], u=U, v=V) | {"match": "exact"}
    classes = result(source, "gaussian_classifier", priors=priors)["classes"]
    assert {name: fit["prior"] for name, fit in classes.items()} == pytest.approx(priors)


def test_the_error_rate_has_an_exact_interval():
    found = result(typed(CLASSES, u=U, v=V), "gaussian_classifier")
    exact = stats.binomtest(found["leave_one_out_errors"], 90).proportion_ci()
    assert found["leave_one_out_error_rate_ci"] == pytest.approx(list(exact))


def test_weights_reach_the_fit_the_priors_and_the_errors():
    small, large = (
        result(with_column("weight", WEIGHTS * each), "gaussian_classifier") for each in (1e-3, 1e4)
    )
    own = CLASSES == 1
    assert small["classes"]["1"]["mean"][0] == pytest.approx(np.average(U[own], weights=WEIGHTS[own]))
    assert small["classes"]["1"]["prior"] == pytest.approx(WEIGHTS[own].sum() / WEIGHTS.sum())
    right = sum(row[name] for name, row in large["confusion"].items())
    assert small["error_rate"] == pytest.approx(1 - right / (1e4 * WEIGHTS.sum()))
    assert (small["n"], small["leave_one_out_error_rate"]) == (
        90,
        pytest.approx(large["leave_one_out_error_rate"]),
    )


def test_a_fit_follows_the_weights():
    sources = {"rows": with_column("weight", WEIGHTS), "model": {"fit": {"of": "rows"}}}
    jobs = [
        {"kind": "gaussian_classifier", "source": "rows"},
        {"kind": "bayes", "source": "model", "at": [1, 1]},
    ]
    found = rocreport.build({"sources": sources, "jobs": jobs}).results["jobs"]
    own = found["gaussian_classifier"]["classes"]["1"]
    joint = own["prior"] * stats.multivariate_normal(own["mean"], own["covariance"]).pdf([1, 1])
    assert found["bayes"]["points"][0]["joint"]["1"] == pytest.approx(joint)


def test_clusters_have_no_leave_one_out_error():
    found = result(with_column("cluster", np.arange(90) // 2), "gaussian_classifier")
    assert (found["leave_one_out_errors"], "leave-one-out-undefined" in codes(found)) == (None, True)


def test_a_hundred_classes_make_a_small_page(tmp_path):
    random = np.random.default_rng(0)
    classes = np.arange(5000) % 100
    u, v = random.uniform(0, 40, (2, 100))[:, classes] + random.normal(size=(2, 5000))
    spec = spec_of({"label": "y", "scores": ["u", "v"]}, "gaussian_classifier")
    report = rocreport.build(spec, {"data": pl.DataFrame({"y": classes, "u": u, "v": v})})
    assert report.save(tmp_path / "a.html").stat().st_size < 3_000_000
    assert set(report.charts["gaussian_classifier"]) == {"regions", "confusion", "likelihoods"}
