"""The kinds that read distributions, and the histogram."""

import math

import numpy as np
import pytest
from helpers import NORMALS, TUMOURS, codes, refusal, result, typed

import rocreport


def test_costs_and_priors_give_tau():
    classes = {"A": {"mean": 1, "sd": 1, "prior": 0.2}, "B": {"mean": 0, "sd": 1, "prior": 0.8}}
    found = result(
        {"classes": classes, "positive": "A"}, "likelihood_ratio", costs={"false_negative": 2}, at=[3]
    )
    assert (found["tau"], found["boundaries"]) == (2, [pytest.approx(0.5 + math.log(2))])
    assert found["points"] == [{"x": 3, "log_ratio": pytest.approx(2.5), "decision": "A"}]
    assert [(each["class"], each["to"] is None) for each in found["regions"]] == [("B", False), ("A", True)]


def test_posteriors_far_in_a_tail_and_outside_every_support():
    assert result(NORMALS, "bayes", at=[1e6])["points"][0]["posterior"] == {"A": 1, "B": 0}
    classes = {"a": {"distribution": "expon"}, "b": {"distribution": "gamma", "params": {"a": 2}}}
    found = result({"classes": classes}, "bayes", at=[-1])
    assert (found["boundaries"], found["points"][0]["decision"]) == ([pytest.approx(1)], None)


def test_the_four_areas_of_a_cutoff_sum_to_one():
    found = result(NORMALS, "error_shading", cutoff=10)
    assert sum(found[cell] for cell in ("tp", "fp", "fn", "tn")) == pytest.approx(1)
    assert found["joint_false_alarm"] == pytest.approx(0.5 * 0.3085375387)


def test_a_fit_and_a_sample_inherit_the_sides():
    sources = {
        "rows": TUMOURS | {"scores": "mean_radius", "positive": "benign", "direction": "lower"},
        "model": {"fit": {"of": "rows"}},
        "drawn": {"sample": {"of": "model", "n": 20_000}},
    }
    found = rocreport.build({"sources": sources, "jobs": [{"kind": "roc", "source": "drawn"}]})
    x = found.results["jobs"]["roc"]["scores"]["x"]
    assert x["theoretical_auc"] == pytest.approx(0.9265, abs=1e-4)
    assert x["auc"] == pytest.approx(x["theoretical_auc"], abs=4 * x["auc_se"])
    assert x["n_positive"] / 20_000 == pytest.approx(357 / 569, abs=0.015)


@pytest.mark.parametrize(
    ("first", "words"),
    [
        ({"mean": 0, "sd": 0}, "`sd` is 0, but must be"),
        ({"mean": 0}, "needs both `mean` and `sd`"),
        ({"mean": 0, "sd": 1, "prior": 0.5}, '"b" has no prior'),
        ({"distribution": "gama"}, 'Did you mean "gamma"?'),
        ({"distribution": "poisson", "params": {"mu": 2}}, "takes whole numbers only"),
        ({"distribution": "gamma"}, "`params` lacks a"),
        ({"distribution": "gamma", "params": {"a": -1}}, "not defined"),
    ],
)
def test_a_bad_class(first, words):
    assert words in refusal({"classes": {"a": first, "b": {"mean": 1, "sd": 1}}}, "bayes")


def histogram(values, bins):
    found = result({"columns": {"x": np.asarray(values).tolist()}}, "histogram", column="x", bins=bins)
    return next(iter(found["rules"].values())), codes(found)


@pytest.mark.parametrize("bins", ["sturges", "scott", "freedman-diaconis", 7])
def test_bins_equal_numpy_and_the_area_is_one(bins):
    values = np.random.default_rng(0).gamma(2, size=500)
    found, _ = histogram(values, bins)
    assert found["counts"] == np.histogram(values, found["bins"])[0].tolist()
    assert sum(found["density"]) * found["width"] == pytest.approx(1)


def test_degenerate_bins():
    assert histogram([1.5] * 20 + [0, 9.5], "freedman_diaconis")[1] == ["bins-fallback"]
    assert histogram([1, 2, 2, 3], 10)[0]["edges"] == [0.5, 1.5, 2.5, 3.5]
    assert histogram([0, 0.1, 0.2, 0.3, 0.4], 4)[0]["counts"] == [1, 1, 1, 2]


def test_a_row_of_totals_is_pointed_out():
    assert histogram([1.5, 2, 7, 4, 14.5], 2)[1] == ["total-row"]


def test_a_singular_class_is_named():
    source = typed(list("aaaabbbb"), u=[1, 2, 4, 3, 1, 2, 3, 4], v=[2, 1, 3, 5, 2, 4, 6, 8])
    assert 'class "b" is singular' in refusal(source, "gaussian_classifier")


def test_a_class_left_out_of_a_model_is_noted_with_the_scaled_priors():
    priors = {"A": 0.2, "B": 0.3, "C": 0.5}
    classes = {name: {"mean": at, "sd": 1, "prior": prior} for at, (name, prior) in enumerate(priors.items())}
    found = result({"classes": classes, "positive": "C", "negative": "A"}, "error_shading", cutoff=1)
    assert found["joint_false_alarm"] == pytest.approx(found["false_positive_rate"] * 2 / 7)
    assert "0.7143 for C and 0.2857 for A" in found["notes"][0]["message"]
