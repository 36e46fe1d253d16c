"""Against pROC, survey, survival, statsmodels and scikit-learn. make.py wrote the values."""

import json
from pathlib import Path

import pytest
from helpers import result, results

HERE = Path(__file__).parent
RIGHT = json.loads((HERE / "values.json").read_bytes())
STUDY = {"file": str(HERE / "study.csv"), "label": "y", "scores": ["a", "b", "c"]}
DESIGN = {"weight": "weight", "cluster": "cluster", "strata": "stratum"}


def assert_has(found, right):
    for name, value in right.items():
        assert found[name] == pytest.approx(value, rel=2e-6), name


def test_areas_and_their_tests_equal_proc():
    found = results(STUDY, {"kind": "roc", "by": "group"}, auc_interval="delong")["roc"]
    for score, right in RIGHT["scores"].items():
        assert_has(found["scores"][score], right)
    for own, right, holm in zip(found["comparisons"], RIGHT["paired"], RIGHT["holm"], strict=True):
        assert_has(own, right | {"p_holm": holm})
    for group, right in RIGHT["groups"].items():
        assert_has(found["groups"][group]["scores"]["a"], right)
    assert_has(found["group_comparisons"][0], {"z": RIGHT["unpaired_z"]})
    assert_has(found["heterogeneity"][0], RIGHT["heterogeneity"])


@pytest.mark.parametrize("axis", RIGHT["partial"])
def test_partial_areas_equal_proc(axis):
    assert_has(
        result(STUDY, "roc", scores="b", partial={axis: [0.8, 1]})["scores"]["b"], RIGHT["partial"][axis]
    )


def test_the_binormal_fit_equals_scipy():
    found = result(STUDY, "roc", scores="a", fit="normal")["scores"]["a"]["fitted"]
    assert_has(found["points"][19] | found, RIGHT["fitted"]["point"] | {"auc": RIGHT["fitted"]["auc"]})


def test_intervals_at_a_cutoff_and_mcnemars_test_equal_statsmodels():
    found = result(STUDY, "threshold", cutoff=0.3)
    assert_has(found["scores"]["a"], RIGHT["at_cutoff"])
    assert_has(found["comparisons"][0], {"p": RIGHT["mcnemar"]})


def test_calibration_equals_statsmodels_and_scikit_learn():
    assert_has(
        result(STUDY, "calibration", scores="a", binning="uniform")["scores"]["a"], RIGHT["calibration"]
    )


def test_weighted_values_equal_scikit_learn():
    found = result(STUDY | {"weight": "weight"}, "scorecard", measures=list(RIGHT["weighted"]), cutoff=0.3)
    assert_has(found["scores"]["b"], RIGHT["weighted"])


@pytest.mark.parametrize("keys", RIGHT["designs"])
def test_errors_under_a_design_equal_survey(keys):
    right, source = RIGHT["designs"][keys], STUDY | {key: DESIGN[key] for key in keys.split()}
    measures = [name.removesuffix("_se") for name in right["scores"] if name.endswith("_se")]
    found = result(source, "scorecard", scores=["a", "b"], measures=measures, cutoff=0.3, by="group")
    assert_has(found["scores"]["a"], right["scores"])
    assert_has(found["comparisons"][measures.index("brier")], right["between_scores"])
    assert_has(found["group_comparisons"][0], right["between_groups"])


def test_the_censored_prevalence_and_its_error_equal_aalen_and_johansen():
    source = STUDY | {
        "label": "status",
        "positive": "event",
        "competing": "other",
        "time": "time",
        "horizon": 6,
    }
    # Flagging everyone makes the predictive value the share with the event.
    found = results(source, {"kind": "threshold", "cutoff": 0})["threshold"]["scores"]["a"]
    assert found["ppv"] == pytest.approx(RIGHT["incidence"]["value"])
    assert found["ppv_se"] == pytest.approx(RIGHT["incidence"]["se"] * (360 / 359) ** 0.5)
