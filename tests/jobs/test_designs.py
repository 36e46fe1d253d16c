"""Weights, clusters, strata, folds and follow-up, from the spec to the results."""

import numpy as np
import polars as pl
import pytest
from helpers import assert_same, codes, refusal, result, results, spec_of, tied_sample, told, typed

import rocreport

Y, A = tied_sample(1, 120)
B = np.clip(A + np.random.default_rng(0).normal(0, 0.2, 120), 0.02, 0.98).round(2)
N = np.random.default_rng(1).integers(1, 4, 120)
TIME = np.random.default_rng(2).uniform(0.5, 10, 120).round(1)
JOBS = [
    {"kind": "roc", "by": "site", "partial": {"specificity": [0.8, 1]}, "axes": "det"},
    {"kind": "threshold", "by": "site"},
    {"kind": "precision_recall"},
    {"kind": "calibration", "bins": 4},
    {"kind": "decision_curve"},
    {"kind": "scorecard", "measures": ["ks", "slope", "net_benefit"], "cutoff": 0.4},
]


def source(rows=slice(None), **keys):
    columns = {"y": Y, "a": A, "b": B, "n": N, "w": N * 0.37, "time": TIME, "site": np.array(list("pq") * 60)}
    columns |= {"id": np.arange(120) // 3, "layer": np.arange(120) // 30, "part": np.arange(120) // 3 % 4}
    return typed(**{name: each[rows] for name, each in columns.items()}) | {"scores": ["a", "b"]} | keys


def points(values):
    """The results without what rests on the amount of information."""
    if isinstance(values, list):
        return [points(each) for each in values]
    if not isinstance(values, dict):
        return values
    apart = (
        "notes",
        "out_of_bag",
        "z",
        "p",
        "p_holm",
        "calibration_p",
        "calibration_p_holm",
        "p_adjusted",
        "chi2",
        "n",
        "n_groups",
        "df",
        "beats_both",
    )
    return {
        name: points(each)
        for name, each in values.items()
        if name not in apart and not name.endswith(("_se", "_ci")) and not name.startswith("n_")
    }


def test_whole_weights_give_the_estimates_of_repeated_rows_but_not_their_precision():
    weighted, repeated = results(source(weight="n"), *JOBS), results(source(np.arange(120).repeat(N)), *JOBS)
    assert_same(points(weighted), points(repeated))
    own, other = (each["roc"]["scores"]["a"] for each in (weighted, repeated))
    assert own["auc_se"] > 1.3 * other["auc_se"]
    assert (own["n_positive"], other["n_positive"]) == (Y.sum(), N @ Y)


def test_follow_up_without_censoring_is_the_plain_analysis():
    followed = source(time="time", horizon=5)
    followed["columns"]["time"] = np.where(Y, TIME / 2, 5 + TIME.round()).tolist()
    jobs = results(followed, *JOBS)
    assert {job.pop("horizon") for job in jobs.values()} == {followed["horizon"]}
    assert_same(jobs, results(source(), *JOBS))


def test_an_event_after_the_horizon_is_negative_and_one_at_it_is_positive():
    table = typed([1, 1, 1, 0, 0, 0], x=[6, 5, 4, 3, 2, 1], t=[2, 5, 6, 1, 5, 9])
    found = result(table | {"scores": "x", "time": "t", "horizon": 5}, "threshold", cutoff=4)["scores"]["x"]
    assert [found[name] for name in ("n_positive", "n_negative", "n_censored")] == [2, 3, 1]
    # The row that is lost at 1 is shared among the five who stay.
    assert [found[name] for name in ("tp", "fp", "fn", "tn")] == pytest.approx([2.4, 1.2, 0, 2.4])


def test_censoring_is_fitted_within_each_group():
    grouped = result(source(time="time", horizon=5), "roc", by="site")["groups"]["p"]["scores"]["a"]
    alone = result(source(slice(0, None, 2), time="time", horizon=5), "roc")["scores"]["a"]
    assert grouped["auc"] == pytest.approx(alone["auc"])
    assert grouped["auc_se"] == pytest.approx(alone["auc_se"], rel=0.01)


def test_a_count_with_every_design_key_equals_repeated_rows():
    keys = {"weight": "w", "cluster": "id", "strata": "layer", "fold": "part", "time": "time", "horizon": 6}
    jobs = {"kind": "roc", "by": "site"}, {"kind": "scorecard", "measures": ["brier", "ppv"], "cutoff": 0.4}
    counted, repeated = source(count="n", **keys), source(np.arange(120).repeat(N), **keys)
    assert_same(results(counted, *jobs), results(repeated, *jobs))


def test_clusters_are_read_within_their_strata():
    renumbered = source(cluster="id", strata="layer")
    renumbered["columns"]["id"] = (np.arange(120) // 3 % 10).tolist()
    assert_same(result(renumbered, "roc"), result(source(cluster="id", strata="layer"), "roc"))


def test_the_mean_over_folds_averages_each_folds_own_analysis():
    found = result(source(fold="part"), "roc")["scores"]["a"]
    each = [result(source(np.arange(120) // 3 % 4 == at), "roc")["scores"]["a"] for at in range(4)]
    areas, folds = [own["auc"] for own in each], found["folds"]["auc"]
    assert list(folds["each"].values()) == pytest.approx(areas)
    assert (folds["mean"], folds["sd"]) == pytest.approx((np.mean(areas), np.std(areas, ddof=1)))
    assert folds["mean_se"] == pytest.approx(np.sqrt(sum(own["auc_se"] ** 2 for own in each)) / 4)
    assert found["auc"] == result(source(), "roc")["scores"]["a"]["auc"]


def test_repeating_cross_validation_adds_no_certainty():
    once, twice = (
        source(fold="part", cluster="id"),
        source(np.tile(np.arange(120), 2), fold="part", cluster="id"),
    )
    twice["columns"]["part"] = [*once["columns"]["part"], *(each + 4 for each in once["columns"]["part"])]
    first, second = (result(each, "roc")["scores"]["a"]["folds"]["auc"] for each in (once, twice))
    assert (len(second["each"]), second["mean_se"]) == (8, pytest.approx(first["mean_se"]))


def test_weights_in_a_lazy_table_give_the_results_of_its_rows():
    frame = pl.DataFrame(source()["columns"])
    keys = {"label": "y", "scores": "a", "weight": "w", "count": "n"}
    jobs = {"kind": "roc", "by": "site"}, {"kind": "scorecard", "measures": ["brier", "ppv"], "cutoff": 0.4}
    assert_same(results(keys, *jobs, frame=frame.lazy()), results(keys, *jobs, frame=frame))


def test_a_plugin_that_reads_the_counts_gets_the_weights():
    table = rocreport.build(spec_of(source(weight="w"), "roc"))._draft.run.catalog.table("data")
    curve = table.binary(table.scores()[0]).curve
    assert curve.cells(0.5)[0] == pytest.approx(0.37 * N @ (Y * (A >= 0.5)))


def with_columns(keys, **columns):
    made = source(**keys)
    made["columns"] |= {name: np.asarray(values).tolist() for name, values in columns.items()}
    return made


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (source(cluster="layer"), "few-clusters"),
        (with_columns({"cluster": "id", "strata": "layer"}, layer=np.arange(120) > 2), "lone-cluster"),
        (with_columns({"weight": "w"}, w=np.where(np.arange(120) % 30, 1, 300)), "heavy-weights"),
        (source(time="time", horizon=9.5), "few-at-horizon"),
        (with_columns({"fold": "part"}, part=np.where(Y, 0, np.arange(120) % 2)), "fold-undefined"),
    ],
)
def test_notes(table, code):
    assert code in codes(result(table, "precision_recall"))


def test_a_sound_design_and_thinned_negatives_get_no_note():
    thinned = with_columns({"weight": "w", "cluster": "id", "strata": "layer"}, w=np.where(Y, 1, 500))
    assert codes(result(thinned, "roc")) == []


def test_a_group_that_is_one_cluster_has_no_interval_of_its_own():
    found = result(source(cluster="layer"), "threshold", cutoff=0.5, by="layer")
    assert found["groups"]["0"]["scores"]["a"]["sensitivity_ci"] is None
    assert found["heterogeneity"][0]["p"] is None


def test_a_group_that_is_not_followed_to_the_horizon_has_no_results():
    table = with_columns({"time": "time", "horizon": 5}, site=np.where((TIME < 3) & (N > 1), "early", "rest"))
    table["columns"]["y"] = np.where((TIME > 2) & (TIME < 3), 0, Y).tolist()
    found = result(table, "threshold", cutoff=0.5, by="site")
    assert found["groups"]["early"]["scores"]["a"]["sensitivity"] is None
    assert "Nobody in the group" in str(found["notes"])


@pytest.mark.parametrize(
    ("table", "job", "words"),
    [
        (source(time="time", horizon=50), "roc", f'the longest time in "time" is {TIME.max():g}'),
        (source(time="time", horizon=0.1), "roc", "Give a later one"),
        (source(time="time"), "roc", "`time` needs a `horizon`"),
        (source(horizon=3), "roc", "`horizon` needs `time`"),
        (with_columns({"weight": "w"}, w=np.zeros(120)), "roc", "only weights of 0"),
        (with_columns({"weight": "w"}, w=1 - Y), "roc", "after leaving out 51 rows of weight 0"),
        (with_columns({"fold": "part"}, part=[None, *[1, 2] * 59, 1]), "roc", "value 1"),
        (source(time="time", horizon=5), "gaussian_classifier", "follow-up can end"),
    ],
)
def test_refusals(table, job, words):
    assert words in refusal(table, job)


def test_the_report_says_what_was_done(tmp_path):
    table = source(weight="w", cluster="id", strata="layer", fold="part", time="time", horizon=6)
    findings, methods = told(table, "roc")
    assert findings[1].startswith("Over 4 folds, the mean AUC of")
    for words in (
        "40 clusters of id",
        "4 strata of layer",
        "weighted by w",
        "Kaplan–Meier",
        "LeDell",
        "Student's t",
    ):
        assert words in methods
    assert "DeLong" not in methods
    report = rocreport.build(spec_of(table, "roc", "threshold"))
    assert report.tables["roc"]["incidence"].equals(report.tables["threshold"]["incidence"])
    page = report.save(tmp_path / "a.html", static=True).read_text("utf-8")
    assert page.count("Events over the follow-up.") == 1
    lost = np.sum((Y == 0) & (TIME < 6))
    for words in (f"{lost} censored", "Effective size", "40, by id", f"({np.sum(TIME >= 6)})"):
        assert words in page


@pytest.mark.parametrize(
    "design", [{"cluster": "id"}, {"cluster": "id", "strata": "layer", "weight": "w"}, {"strata": "layer"}]
)
def test_where_selects_a_domain_as_by_does(design):
    region = np.where((np.arange(120) // 3 % 5 < 2) & (np.arange(120) < 90), "coast", "inland")
    table = with_columns(design, region=region)
    job = {"kind": "scorecard", "measures": ["auc", "brier", "slope"]}
    grouped = results(table, job | {"by": "region"})["scorecard"]["groups"]["coast"]
    assert_same(
        results(table | {"where": {"region": "coast"}}, job)["scorecard"]["scores"], grouped["scores"]
    )
    alone = results(source(region == "coast", **design), job)["scorecard"]["scores"]
    assert alone["a"]["brier_se"] != pytest.approx(grouped["scores"]["a"]["brier_se"], rel=1e-5)


def test_rows_that_where_leaves_out_need_no_cluster():
    table = with_columns({"cluster": "id"}, id=[None, *range(119)], use=np.arange(120) > 0)
    assert result(table | {"where": {"use": True}}, "roc")["scores"]["a"]["n_positive"] == Y[1:].sum()


def test_rows_of_weight_0_are_no_cases_but_keep_their_clusters():
    used = np.arange(120) >= 90
    weighted = result(with_columns({"weight": "w", "cluster": "id"}, w=N * used), "roc")
    domain = result(with_columns({"weight": "n", "cluster": "id", "where": {"use": True}}, use=used), "roc")
    assert_same(weighted, domain)
    assert weighted["scores"]["a"]["n_positive"] == Y[used].sum()


def test_only_a_row_with_a_score_needs_a_weight():
    gapped = {"a": [None, *A[1:]], "w": [None, *N[1:].tolist()]}
    table = with_columns({"weight": "w"}, **gapped)
    found = result(table | {"scores": "a"}, "roc")["scores"]["a"]
    assert (found["n_dropped"], found["auc"]) == (
        1,
        result(source(slice(1, None), weight="n"), "roc")["scores"]["a"]["auc"],
    )
    for job in (
        "roc",
        {"kind": "histogram", "column": "b"},
        {"kind": "gaussian_classifier", "features": "b"},
    ):
        assert 'value 1, column "w": the weight is missing' in refusal(table, job)


def test_rows_without_a_match_keep_their_clusters(tmp_path):
    kept = np.arange(120) >= 60
    pl.DataFrame({"row": np.flatnonzero(kept)}).write_csv(tmp_path / "some.csv")
    table = with_columns({"cluster": "id"}, row=np.arange(120), kept=kept)
    joined = result(table | {"join": {"file": str(tmp_path / "some.csv"), "on": "row"}}, "roc")
    assert_same(joined["scores"], result(table | {"where": {"kept": True}}, "roc")["scores"])


def test_folds_that_are_people_are_numbered():
    table = with_columns({"fold": "patient"}, patient=[f"Lee {at % 3}" for at in range(120)])
    assert list(result(table, "roc")["scores"]["a"]["folds"]["auc"]["each"]) == ["1", "2", "3"]
