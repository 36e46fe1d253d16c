"""The scorecard, comparisons of scores and groups, and the notes that every job owes."""

import numpy as np
import pytest
from helpers import NORMALS, codes, refusal, result, results, spec_of, tied_sample, told, typed
from scipy.stats import chi2_contingency

import rocreport

# Two tests for coronary disease, from Weiner and others (1979).
TWO_TESTS = typed(
    [1, 1, 1, 1, 0, 0, 0, 0],
    first=[1, 1, 0, 0] * 2,
    second=[1, 0] * 4,
    n=[786, 29, 183, 25, 69, 46, 176, 151],
) | {"scores": ["first", "second"], "count": "n"}
Y, X = tied_sample(1, 90)
THREE = typed(Y, a=X, b=tied_sample(3, 90)[1], c=X[::-1], g=list("pqr") * 30) | {"scores": ["a", "b", "c"]}
TWO_CLASS_KINDS = ["roc", "threshold", "precision_recall", "calibration", "decision_curve", "scorecard"]


def test_yes_no_tests_are_compared_exactly_and_not_optimised():
    found = result(TWO_TESTS, "threshold")
    assert [found["scores"]["first"][name] for name in ("threshold", "tp", "chosen_from_data")] == [
        1,
        815,
        False,
    ]
    sensitivity = found["comparisons"][0]
    assert sensitivity["difference_ci"] == pytest.approx([-0.17758202, -0.12475703])
    assert sensitivity["p"] == pytest.approx(1.5924101e-28, rel=1e-6, abs=0)
    findings, methods = told(TWO_TESTS, "threshold")
    assert findings[2] == (
        "first is clearly better than second in specificity, but worse in sensitivity, "
        "after Holm's correction for 2 tests."
    )
    assert "McNemar" in methods
    assert "its more suspicious value" in methods


def test_a_useless_yes_no_test_keeps_its_yes():
    table = typed([1, 1, 0, 0], x=[1, 0, 1, 0], n=[20, 30, 45, 55]) | {"scores": "x", "count": "n"}
    assert result(table, "threshold")["scores"]["x"]["sensitivity"] == 0.4
    assert result(table | {"direction": "lower"}, "threshold")["scores"]["x"]["threshold"] == 0
    assert result(table, "threshold", cutoff="youden")["scores"]["x"]["nothing_positive"]


@pytest.mark.parametrize(("margin", "shown"), [(0.17, False), (0.18, True)])
def test_non_inferiority_needs_the_worse_end_within_the_margin(margin, shown):
    options = {"measures": ["sensitivity", "ppv"], "reference": "second", "margin": {"sensitivity": margin}}
    found = result(TWO_TESTS, "scorecard", **options)["comparisons"]
    assert [each["non_inferior"] for each in found] == [shown, None]


def test_for_a_loss_the_worse_end_is_the_upper():
    options = {"measures": "brier", "scores": ["b", "a"], "reference": "a"}
    high = result(THREE, "scorecard", **options)["comparisons"][0]["difference_ci"][1]
    found = [result(THREE, "scorecard", **options, margin={"brier": high + by}) for by in (-1e-3, 1e-3)]
    assert [each["comparisons"][0]["non_inferior"] for each in found] == [False, True]


def test_comparisons_run_by_measure_and_then_by_pair_with_holm_within_a_measure():
    found = result(THREE, "scorecard", measures=["AUC", "brier"], reference="b")["comparisons"]
    assert [(each["measure"], each["a"], each["b"]) for each in found] == [
        (measure, a, "b") for measure in ("auc", "brier") for a in "ac"
    ]
    assert min(each["p_holm"] for each in found[:2]) == pytest.approx(
        2 * min(each["p"] for each in found[:2])
    )
    assert min(each["p_adjusted"] for each in found) == pytest.approx(4 * min(each["p"] for each in found))
    clear = sum(each["p_adjusted"] < 0.05 for each in result(THREE, "roc")["comparisons"])
    assert f"{clear} of 3 pairs of scores" in told(THREE, "roc")[0][-1]


def test_a_scores_own_cutoff_serves_where_the_job_gives_none():
    table = THREE | {"scores": {"a": {"cutoff": 0.3}, "b": {"cutoff": {"recall": 0.9}}, "c": None}}
    own, given = results(table, "threshold", {"kind": "threshold", "cutoff": 0.5}).values()
    assert [each["chosen_from_data"] for each in own["scores"].values()] == [False, True, True]
    assert (own["scores"]["a"]["threshold"], given["scores"]["a"]["threshold"]) == (0.3, 0.5)
    assert own["scores"]["b"]["sensitivity"] >= 0.9
    assert "cutoff-chosen" in codes(result(table, "scorecard", measures="f1"))


def test_a_budget_flags_at_most_so_many_whatever_the_prevalence():
    table = typed([0, 0, 0, 1, 0, 1], x=[1, 2, 3, 4, 5, 6])
    for more in ({}, {"prevalence": 0.01}):
        assert result(table, "threshold", cutoff={"top": 4}, **more)["scores"]["x"]["threshold"] == 3


def test_indeterminate_results_stay_out_of_the_rates_and_into_the_worst_case():
    table = typed([1, 1, 1, 0, 0, 0], x=["yes", "unclear", "no"] * 2, n=[80, 12, 8, 10, 30, 160])
    table |= {"count": "n", "scores": {"x": {"levels": ["no", "yes"], "indeterminate": "unclear"}}}
    report = rocreport.build(spec_of(table, "threshold"))
    job = report.results["jobs"]["threshold"]
    found = job["scores"]["x"]
    assert (found["sensitivity"], found["n_indeterminate"], found["n_dropped"]) == (80 / 88, 42, 0)
    assert (found["worst_case"]["sensitivity"], found["worst_case"]["specificity"]) == (0.8, 0.8)
    assert codes(job) == ["indeterminate"]
    assert (
        "Indeterminate 42 rows; 12 labelled 1, 30 labelled 0"
        in report.charts["threshold"]["flow"].description
    )
    cells = report._draft.run.results["threshold"].tables[0].rows
    assert [row[1:] for row in cells] == [[80, 10, 90], [12, 30, 42], [8, 160, 168], [100, 200, 300]]


def test_a_clear_gap_between_groups_leads_the_findings():
    table = typed([1, 1, 0, 1, 0], x=[1, 0, 0, 0, 0], g=list("aaabb"), n=[15, 15, 50, 30, 50])
    findings, _ = told(table | {"scores": "x", "count": "n"}, {"kind": "threshold", "by": "g"})
    assert findings[0].startswith(
        'The sensitivity of x differs by g (p < 0.001): it is 0.000 (95% CI 0.000 to 0.116) for "b"'
    )


def test_many_small_groups_do_not_fake_a_difference():
    # Hits out of 25 in 17 groups that were all drawn with a sensitivity of 0.35.
    hits = np.array([7, 5, 7, 12, 9, 8, 9, 4, 13, 2, 9, 12, 12, 10, 9, 11, 8])
    rows = np.column_stack([hits, 25 - hits, np.full(17, 5), np.full(17, 50)]).ravel()
    table = typed([1, 1, 0, 0] * 17, x=[1, 0] * 34, g=np.arange(17).repeat(4), n=rows) | {
        "scores": "x",
        "count": "n",
    }
    test = result(table, "threshold", by="g")["heterogeneity"][0]
    assert test["p"] == pytest.approx(chi2_contingency([hits, 25 - hits]).pvalue)
    assert test["p_adjusted"] > 0.05
    assert told(table, {"kind": "threshold", "by": "g"})[0][0].startswith(
        "Neither the sensitivity nor the specificity of x differs clearly by g"
    )


def test_the_best_of_several_scores_is_said_to_be_picked():
    picked = "was picked as the best of 3 scores on these same rows"
    assert sum(picked in finding for finding in told(THREE, "roc")[0]) == 1
    assert not any("picked" in finding for finding in told(THREE, {"kind": "roc", "scores": ["a", "b"]})[0])


def test_a_group_with_one_event_is_not_told_to_flip_the_direction():
    table = typed([1, 1, 1, 0, 0, 1, 0, 0], x=[9, 8, 7, 1, 2, 3, 4, 5], g=list("aaaaabbb")) | {"scores": "x"}
    notes = result(table, "roc", by="g")["notes"]
    assert "auc-below-half" in [each["code"] for each in notes]
    assert "direction" not in str(notes)


def test_delongs_interval_at_one_points_to_the_logit_one():
    table = typed([0] * 30 + [1, 0] * 5 + [1] * 30, x=range(70))
    delong, logit = (results(table, "roc", auc_interval=each)["roc"] for each in ("delong", "logit"))
    assert (codes(delong), delong["scores"]["x"]["auc_ci"][1], codes(logit)) == (["interval-at-limit"], 1, [])
    area, se = logit["scores"]["x"]["auc"], delong["scores"]["x"]["auc_se"]
    ends = np.log(area / (1 - area)) + np.array([-1.959964, 1.959964]) * se / (area * (1 - area))
    assert logit["scores"]["x"]["auc_ci"] == pytest.approx(1 / (1 + np.exp(-ends)))


@pytest.mark.parametrize("kind", TWO_CLASS_KINDS)
def test_every_job_says_what_became_of_the_rows(kind):
    table = typed([*Y, None, 2], x=[*(1 - X), 0.5, 0.5], g=[*"pq" * 45, "p", "p"])
    table |= {"scores": "x", "positive": 1, "negative": 0, "round": 1, "where": {"g": "p"}}
    assert {"rows-dropped", "rows-excluded", "scores-rounded", "auc-below-half"} <= set(
        codes(result(table, kind))
    )
    methods = told(table, kind)[1]
    for words in ("45 rows", "1 row without a label", "1 row of neither class", "taken as independent"):
        assert words in methods


def test_a_risk_of_the_other_class_is_turned():
    options = {"measures": ["brier", "slope", "net_benefit"]}
    plain = result(typed(Y, x=X), "scorecard", cutoff=0.3, **options)["scores"]["x"]
    turned = typed(Y, x=(100 - 100 * X).round()) | {
        "scores": {"x": {"scale": "percent", "direction": "lower"}}
    }
    found = result(turned, "scorecard", cutoff=70, **options)["scores"]["x"]
    for name in options["measures"]:
        assert found[f"{name}_ci"] == pytest.approx(plain[f"{name}_ci"])


def test_notes_on_pairs_and_targets():
    gapped = typed([1, 1, 1, 0, 0, 0], a=[None, 3, 5, 1, 4, 2], b=[1, 7, 2, 3, 6, 5])
    assert "paired-rows" in codes(result(gapped, "roc"))
    rising = typed([0, 0, 1, 0, 0, 1], x=[1, 2, 3, 4, 5, 6])
    assert "target-unsteady" in codes(result(rising, "threshold", cutoff={"ppv": 1}))
    assert "nothing-positive" in codes(
        result(typed([0, 1, 0, 0], x=[1, 2, 3, 4]), "threshold", cutoff={"specificity": 1})
    )


def test_a_cutoff_is_not_chosen_for_the_other_class():
    table = typed(["ill", "well", "ill", "well"], x=[4, 3, 2, 1])
    sources = {"train": table | {"positive": "well"}, "test": table | {"positive": "ill"}}
    with pytest.raises(rocreport.RocreportError, match='"ill" here, but "well" in the source "train"'):
        rocreport.build(
            {"sources": sources, "jobs": [{"kind": "threshold", "source": "test", "choose_on": "train"}]}
        )


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (THREE, {"measures": ["auc", "breir"]}, 'There is no measure "breir". Did you mean "brier"?'),
        (THREE, {"reference": "d"}, "not among this job's scores"),
        (THREE, {"margin": {"brier": 0.1}}, "not among this job's `measures`"),
        (THREE, {"measures": "slope", "margin": {"slope": 0.1}}, "so it has no margin"),
        (typed([0, 1], x=[3, 400]), {"measures": "net_benefit", "cutoff": 5}, "needs the probability"),
        (NORMALS, {}, "is a model"),
    ],
)
def test_scorecard_refusals(source, options, words):
    assert words in refusal(source, {"kind": "scorecard", **options})


def test_tables_say_which_comparisons_were_not_tested():
    nested = THREE | {"scores": {"a": {}, "refitted": {"combine": ["a", "c"]}}}
    by_group = {"kind": "scorecard", "scores": ["a"], "measures": ["ece"], "by": "g"}
    built = rocreport.build(spec_of(nested, "roc", by_group))._draft.run.results
    for job, name in (("roc", "comparisons"), ("scorecard", "heterogeneity")):
        table = next(table for table in built[job].tables if table.name == name)
        cells = dict(zip(table.columns, map(str, table.rows[0]), strict=True))
        assert cells["p"] == cells["p (Holm)"] == "not tested"
        assert "undefined" not in cells.values()
        assert table.frame()["p"].to_list() == [None]
