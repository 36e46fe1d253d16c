"""The kinds that judge scores on a table, at their edges."""

import pytest
from helpers import NORMALS, TUMOURS, codes, refusal, result, results, spec_of, typed

import rocreport

# Hanley and McNeil's (1982) ratings of CT images, whose AUC they give as 0.893.
LEVELS = ["normal", "likely normal", "unsure", "likely abnormal", "abnormal"]
RATINGS = {
    "columns": {"y": [0] * 5 + [1] * 5, "rating": LEVELS * 2, "n": [33, 6, 6, 11, 2, 3, 2, 2, 11, 33]},
    "label": "y",
    "count": "n",
    "scores": {"rating": {"levels": LEVELS}},
}


def test_a_rating_has_named_cutoffs():
    found = results(RATINGS, "roc", "threshold", {"kind": "threshold", "cutoff": "Unsure"})
    assert found["roc"]["scores"]["rating"]["auc"] == pytest.approx(0.893, abs=5e-4)
    best, given = (found[name]["scores"]["rating"] for name in ("threshold", "threshold_2"))
    assert (best["threshold"], best["tp"], best["fp"]) == ("likely abnormal", 44, 13)
    assert (given["threshold"], given["tp"], given["fp"]) == ("unsure", 46, 19)


@pytest.mark.parametrize(
    ("y", "x", "code"),
    [
        ([0, 0, 1, 1], [1, 2, 3, 4], "few-events"),
        ([0, 1, 0, 0], [1, 3, 2, 4], "interval-undefined"),
        ([1, 1, 0, 1, 0], [1, 2, 3, 4, 5], "auc-below-half"),
        ([1, 1, 0, 0], [1, 1, 1, 1], "constant-score"),
        ([1, 1, 0, 0, None], [3, 1, 2, 0, 1], "rows-dropped"),
    ],
)
def test_roc_notes(y, x, code):
    found = result(typed(y, x=x), "roc")
    assert {code, "few-events"} <= set(codes(found))
    assert (found["scores"]["x"]["auc_ci"] is None) == (code in ("interval-undefined", "constant-score"))


def test_a_paired_test_uses_the_rows_that_have_both():
    y, a, b = [1, 1, 1, 1, 0, 0, 0, 0], [None, 3, 5, 8, 1, 4, 2, 6], [1, 7, 2, 6, 3, None, 5, 4]
    both = [1, 2, 3, 4, 6, 7]
    complete = typed([y[i] for i in both], a=[a[i] for i in both], b=[b[i] for i in both])
    assert result(typed(y, a=a, b=b), "roc")["comparisons"] == result(complete, "roc")["comparisons"]


def test_a_group_with_one_class_is_undefined_and_the_page_has_no_nan(tmp_path):
    source = typed([1, 0, 1, 0, 0, 0], x=[0.9, 0.6, 0.5, 0.1, 0.3, 0.4], g=list("aaaabb"))
    source |= {"scores": "x", "public": True}
    jobs = [{"kind": kind, "by": "g"} for kind in ("roc", "threshold", "precision_recall", "calibration")]
    report = rocreport.build(spec_of(source, *jobs))
    roc = report.results["jobs"]["roc"]
    assert (roc["groups"]["b"]["scores"]["x"]["auc"], roc["group_comparisons"][0]["p"]) == (None, None)
    page = report.save(tmp_path / "a.html", static=True).read_text("utf-8")
    assert "undefined" in page
    assert "NaN" not in page
    assert ">nan" not in page


def test_calling_nothing_positive_can_win():
    source = typed([0, 0, 1, 0, 0], x=[1, 2, 3, 4, 5])
    found = result(source, "threshold", cutoff={"costs": {"false_positive": 9}})["scores"]["x"]
    assert (found["nothing_positive"], found["threshold"], found["ppv"]) == (True, None, None)


def test_ties_are_listed_and_the_most_specific_wins():
    found = result(typed([0, 1, 0, 1], x=[1, 2, 3, 4]), "threshold")
    assert (found["scores"]["x"]["threshold"], found["scores"]["x"]["tied"]) == (4, [2, 4])
    assert "tied-optimum" in codes(found)


def test_a_cutoff_chosen_elsewhere_is_applied_unchanged():
    sources = {"test": typed([0, 0, 1, 1], x=[1, 12, 11, 20]), "theory": NORMALS}
    job = {"kind": "threshold", "source": "test", "choose_on": "theory"}
    found = rocreport.build({"sources": sources, "jobs": [job]}).results["jobs"]["threshold"]["scores"]["x"]
    assert (round(found["threshold"], 4), found["tp"], found["fp"], found["out_of_bag"]) == (
        11.8367,
        1,
        1,
        None,
    )


def test_certain_risks_are_clipped_for_the_fits():
    y, risks = [0, 1, 0, 1, 1], [0.2, 0.3, 0.6, 0.7, 0.9]
    with_certain = result(typed([*y, 1, 1], x=[*risks, 0, 1]), "calibration")
    found = with_certain["scores"]["x"]
    clipped = result(typed([*y, 1, 1], x=[*risks, 1 / 14, 13 / 14]), "calibration")["scores"]["x"]
    for name in ("intercept", "slope", "slope_se"):
        assert found[name] == pytest.approx(clipped[name])
    assert (found["log_loss"], "certain-risks" in codes(with_certain)) == (None, True)


@pytest.mark.parametrize(
    ("source", "job", "words"),
    [
        (TUMOURS | {"scores": "mean_radius"}, "calibration", 'row 2, column "mean_radius" holds 17.99'),
        (TUMOURS | {"scores": "mean_radius"}, "decision_curve", "from 0 to 1"),
        (
            typed([1, 0, 0], x=[1, 2, 3]),
            {"kind": "threshold", "cutoff": {"ppv": 0.9}},
            "the highest is 0.333",
        ),
        (typed([1, 0], x=[1, 2], n=[1, -1]) | {"count": "n"}, "roc", "the count is -1"),
        (typed([1, 0], x=[1, 2], n=[1, 0.5]) | {"count": "n"}, "roc", "the count is 0.5"),
        (TUMOURS | {"scores": "risk_full"}, {"kind": "roc", "by": "mean_radius"}, "looks like an id"),
        (TUMOURS | {"scores": "risk_full", "label": "mean_radius"}, "roc", "looks like an id"),
        (TUMOURS | {"scores": "risk_full"}, "bayes", "Add a source with `fit:"),
        (NORMALS, "calibration", "draw one with `sample:"),
    ],
)
def test_refusals(source, job, words):
    assert words in refusal(source, job)


def test_merged_bins_that_hide_miscalibration_are_noted():
    source = typed([0, 1, 0, 1], p=[0.1, 0.1, 0.9, 0.9], n=[11, 10, 10, 10]) | {"scores": "p", "count": "n"}
    assert "bins-merged" in codes(result(source, "calibration"))
    assert "bins-merged" not in codes(result(source, "calibration", binning="uniform"))


def test_a_reversed_score_is_not_warned_of_again_in_each_group():
    source = typed([1, 1, 0, 0], x=[1, 2, 3, 4], g=list("abab")) | {"scores": "x"}
    assert codes(result(source, "roc", by="g")).count("auc-below-half") == 1


def test_a_models_third_class_is_noted_where_it_is_left_out():
    classes = NORMALS["classes"] | {"C": {"mean": 30, "sd": 1}}
    found = result({"classes": classes, "positive": "A", "negative": "B"}, "threshold", cutoff=12)
    assert "classes-excluded" in codes(found)
    assert found["scores"]["x"]["tp"] + found["scores"]["x"]["fn"] == pytest.approx(0.5)
