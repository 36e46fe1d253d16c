"""The source keys `censoring`, `unlabelled` and `prevalence`, from the spec to the results."""

import numpy as np
import polars as pl
import pytest
from helpers import SPECS, assert_same, codes, refusal, result, results, spec_of, told, typed
from scipy.special import expit
from sklearn.metrics import average_precision_score, brier_score_loss

import rocreport

RANDOM = np.random.default_rng(0)
MARKER = RANDOM.normal(size=1500)
RISK, NOISE = expit(1.5 * MARKER - 1), RANDOM.random(1500)
EVENT = RANDOM.exponential(size=1500) / -np.log1p(-RISK)
Y, SITE = (EVENT <= 1).astype(int), np.where(MARKER > 0, "north", "south")
LEAVES = RANDOM.exponential(size=1500) / np.where(MARKER > 0, 1.2, 0.2)
AT = {"kind": "threshold", "cutoff": 0.3}
JOBS = ["roc", AT, "calibration", "precision_recall", "lift", "decision_curve"]
JOBS += [
    {"kind": "zones", "rule_out": 0.1, "rule_in": 0.5},
    {"kind": "histogram", "column": "risk", "overlay": "normal"},
]


def followed(**keys):
    columns = {
        "risk": RISK,
        "logit": 1.5 * MARKER - 1,
        "noise": NOISE,
        "site": SITE,
        "t": np.minimum(EVENT, LEAVES),
    }
    return typed(EVENT <= LEAVES, **columns) | {"scores": ["risk"], "time": "t", "horizon": 1} | keys


def verified(is_verified, **keys):
    return typed(np.where(is_verified, Y, None), risk=RISK, noise=NOISE) | keys


def two_by_two(counts=(300, 80, 20, 20, 580, 3000), **keys):
    table = typed([1, 0, None] * 2, test=[1, 1, 1, 0, 0, 0], n=counts)
    return table | {"scores": ["test"], "count": "n"} | keys


def page(tmp_path, source, *jobs):
    rocreport.build(spec_of(source, *jobs)).save(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def test_observed_is_the_aalen_johansen_risk_and_expected_is_of_all_rows():
    """The values are those of R's survival."""
    liver = {
        "file": str(SPECS / "data/liver.csv"),
        "label": "status",
        "scores": ["risk_mayo"],
        "time": "days",
    }
    liver |= {"positive": "died", "competing": "transplant", "horizon": 1826.25}
    own = result(liver, "calibration", bins=2, binning="uniform")["scores"]["risk_mayo"]
    assert own["observed_expected"] == pytest.approx(0.9844314244727906)
    bins = np.array([[one[name] for name in ("n", "predicted", "observed")] for one in own["bins"]])
    expected = [[327, 0.16179000305810398, 0.154211567400152], [89, 0.7861988202247192, 0.799720146608184]]
    assert bins == pytest.approx(np.array(expected))
    assert own["ece"] == pytest.approx(bins[:, 0] @ np.abs(bins[:, 1] - bins[:, 2]) / 416)


def test_a_bin_of_censored_rows_has_no_observed_risk():
    source = typed([0, 0, 1, 0, 1, 0], p=[0.1, 0.2, 0.6, 0.7, 0.8, 0.9], t=[1, 2, 3, 9, 4, 9])
    source |= {"scores": ["p"], "time": "t", "horizon": 5}
    low, high = result(source, "calibration", bins=2, binning="uniform")["scores"]["p"]["bins"]
    assert (low["n"], low["observed"], low["observed_ci"], high["observed"]) == (2, None, None, 0.5)


@pytest.mark.parametrize("source", [followed(), verified((RISK > 0.3) | (NOISE < 0.2), scores=["risk"])])
def test_the_flagged_share_needs_no_outcome(source):
    own, plain = (results(one, AT)["threshold"]["scores"]["risk"] for one in (source, typed(Y, risk=RISK)))
    assert (own["flagged"], own["flagged_ci"]) == (plain["flagged"], plain["flagged_ci"])


@pytest.mark.parametrize(
    ("censoring", "is_right", "words"),
    [
        ("auto", True, ", weighted by a Cox model on the ranks of the scores"),
        (["site"], True, ", weighted by a Cox model on site"),
        ("independent", False, ", taken as independent"),
    ],
)
def test_loss_that_depends_on_the_score(tmp_path, censoring, is_right, words):
    low, high = results(followed(censoring=censoring), AT)["threshold"]["scores"]["risk"]["specificity_ci"]
    assert (low < np.mean(RISK[Y == 0] < 0.3) < high) == is_right
    text = page(tmp_path, followed(censoring=censoring), AT)
    assert words in text and ("Robins JM" in text) == is_right


def test_the_model_of_censoring_is_shared_and_needs_only_ranks():
    plain = result(followed(), "roc")["scores"]["risk"]
    assert result(followed(scores=["logit"]), "roc")["scores"]["logit"]["auc"] == pytest.approx(plain["auc"])
    assert "Cox" not in told(followed(scores=["noise"]), "roc")[1]
    assert "Cox" in told(followed(scores=["noise", "risk"]), {"kind": "roc", "scores": ["noise"]})[1]


def test_counts_under_a_cox_model_equal_repeated_rows():
    source, times = followed(), 1 + np.arange(1500) % 3
    counted = source | {"columns": source["columns"] | {"n": times.tolist()}, "count": "n"}
    repeated = source | {
        "columns": {name: np.repeat(own, times).tolist() for name, own in source["columns"].items()}
    }
    first, second = (result(one, "roc")["scores"]["risk"] for one in (counted, repeated))
    assert (first["auc"], first["auc_se"]) == pytest.approx((second["auc"], second["auc_se"]))


def test_begg_and_greenes():
    job = result(two_by_two(), "threshold")
    own = job["scores"]["test"]
    assert (own["sensitivity"], own["specificity"]) == pytest.approx((0.7246376811594203, 0.9763733018310691))
    # Their variance of the logit, with 4,000 tested and the predictive values on 380 and 600.
    variance = 1 / 400 + 1 / 3600 + 80 / (300 * 380) + 580 / (20 * 600)
    se = own["sensitivity"] * (1 - own["sensitivity"]) * variance**0.5
    assert own["sensitivity_se"] == pytest.approx(se, rel=1e-3)
    assert [own[f"n_{name}"] for name in ("positive", "negative", "unlabelled", "dropped")] == [
        320,
        660,
        3020,
        0,
    ]
    assert "partial-verification" in codes(job) and "rows-dropped" not in codes(job)


def test_no_false_negative_among_a_few_verified_is_no_proof():
    own = result(two_by_two((300, 80, 0, 0, 30, 2970)), "threshold")["scores"]["test"]
    assert own["sensitivity"] == 1 and own["sensitivity_ci"][0] < 300 / (300 + 3000 * 0.1)


def test_unlabelled_rows_are_dropped_when_asked_or_when_the_score_had_no_say():
    job = result(two_by_two(unlabelled="drop"), "threshold")
    assert (job["scores"]["test"]["sensitivity"], job["scores"]["test"]["n_dropped"]) == (300 / 320, 3020)
    assert "partial-verification" in codes(job)
    kept = np.arange(1500) % 3 > 0
    job = result(verified(kept), "roc")
    assert (
        job["scores"]["risk"]["auc_ci"]
        == result(typed(Y[kept], risk=RISK[kept]), "roc")["scores"]["risk"]["auc_ci"]
    )
    assert [note["message"] for note in job["notes"] if note["code"] == "rows-dropped"] == [
        "Left out 500 rows without a label."
    ]
    assert result(verified(kept, unlabelled="weight"), "roc")["scores"]["risk"]["n_dropped"] == 0


def test_one_scores_say_in_verification_is_allowed_for_in_another():
    job = results(verified((RISK > 0.3) | (np.arange(1500) % 5 == 0)), AT)["threshold"]["scores"]["noise"]
    assert (job["tp"] + job["fn"]) / 1500 == pytest.approx(Y.mean(), abs=0.03)


@pytest.mark.parametrize("unlabelled", ["drop", "auto"])
def test_the_flow_has_the_unlabelled_under_their_result(unlabelled):
    report = rocreport.build(spec_of(two_by_two(unlabelled=unlabelled), "threshold"))
    flow = report.curves["threshold"]["flow"].select("result", "rows", "positives", "negatives", "unlabelled")
    assert flow.rows() == [("Test positive", 400, 300, 80, 20), ("Test negative", 3600, 20, 580, 3000)]


def test_the_flow_has_indeterminate_results_without_a_label():
    source = typed(
        [1, 0, None] * 3 + [1],
        test=[1] * 3 + [0] * 3 + ["?"] * 3 + [None],
        n=[30, 8, 5, 5, 58, 300, 6, 7, 8, 9],
    )
    source |= {"scores": {"test": {"indeterminate": "?"}}, "count": "n"}
    flow = rocreport.build(spec_of(source, "threshold")).curves["threshold"]["flow"]
    assert flow["rows"].to_list() == [9, 43, 363, 21] and flow["unlabelled"].to_list() == [None, 5, 300, 8]


def test_a_lazy_frame_is_weighted_for_one_score_and_refused_for_several():
    frame = pl.LazyFrame(two_by_two()["columns"]).with_columns(again="test")
    source = {"label": "y", "scores": ["test"], "count": "n"}
    assert_same(results(source, "threshold", frame=frame), results(two_by_two(), "threshold"))
    assert "Collect the frame" in refusal(source | {"scores": ["test", "again"]}, "threshold", frame=frame)


def test_a_case_control_sample_is_weighted_to_the_prevalence():
    jobs = results(typed(Y, risk=RISK) | {"prevalence": 0.1}, *JOBS)
    weights = np.where(Y, 0.1 / Y.sum(), 0.9 / (1 - Y).sum())
    own = jobs["calibration"]["scores"]["risk"]
    assert own["observed_expected"] == pytest.approx(0.1 / (weights @ RISK))
    assert own["brier"] == pytest.approx(brier_score_loss(Y, RISK, sample_weight=weights))
    assert "interval-undefined" not in codes(jobs["calibration"]) and own["uncertainty_ci"] is None
    assert all(one["observed_ci"][0] <= one["observed"] <= one["observed_ci"][1] for one in own["bins"])
    own = jobs["precision_recall"]["scores"]["risk"]
    assert own["average_precision"] == pytest.approx(average_precision_score(Y, RISK, sample_weight=weights))
    assert own["prevalence"] == pytest.approx(0.1) and own["average_precision_ci"]
    assert jobs["histogram"]["mean"] == pytest.approx(weights @ RISK)


def test_a_case_control_sample_keeps_its_exact_intervals():
    source = typed(Y, risk=RISK, noise=NOISE)
    weighted = results(source | {"prevalence": 0.1}, "roc", AT, {"kind": "decision_curve", "at": 0.1})
    stated = results(
        source, "roc", AT | {"prevalence": 0.1}, {"kind": "decision_curve", "at": 0.1, "prevalence": 0.1}
    )
    for job in ("roc", "threshold"):
        intervals = [
            {n: v for n, v in own[job]["scores"]["risk"].items() if n.endswith("_ci")}
            for own in (weighted, stated)
        ]
        assert_same(*intervals)
        assert_same(weighted[job]["comparisons"], stated[job]["comparisons"])
    assert_same(weighted["decision_curve"]["points"], stated["decision_curve"]["points"])


def test_a_jobs_own_prevalence_replaces_the_sources():
    source, job = typed(Y, risk=RISK), AT | {"prevalence": 0.3}
    assert results(source | {"prevalence": 0.1}, job) == results(source, job)


def test_groups_keep_the_weights_of_the_whole_sample():
    source = typed(Y, risk=RISK, site=SITE) | {"scores": ["risk"], "prevalence": 0.1}
    weights, north = np.where(Y, 0.1 / Y.sum(), 0.9 / (1 - Y).sum()), SITE == "north"
    own = result(source, "precision_recall", by="site")["groups"]["north"]["scores"]["risk"]
    assert own["prevalence"] == pytest.approx(np.average(Y[north], weights=weights[north]))


def test_average_precision_has_no_interval_with_few_controls():
    job = result(typed(Y, risk=RISK) | {"prevalence": 0.005}, "precision_recall")
    assert job["scores"]["risk"]["average_precision_ci"] is None and codes(job) == ["interval-undefined"]


SOURCES = {
    "Cox": followed(),
    "verified": verified((RISK > 0.3) | (NOISE < 0.2), scores=["risk"]),
    "case-control": typed(Y, risk=RISK) | {"prevalence": 0.1},
    "both": verified((RISK > 0.3) | (NOISE < 0.2), scores=["risk"], prevalence=0.1),
}


@pytest.mark.parametrize("more", [{}, {"cluster": "id", "weight": "w", "fold": "part"}])
@pytest.mark.parametrize("design", SOURCES)
def test_every_kind_gives_the_same_results_shared_and_public(tmp_path, design, more):
    rows = np.arange(1500)
    columns = {"id": rows // 3, "w": 1 + rows % 4, "part": rows // 3 % 3, "half": rows % 2}
    source = SOURCES[design] | more
    source["columns"] = source["columns"] | {name: own.tolist() for name, own in columns.items()}
    jobs = [({"kind": job} if isinstance(job, str) else job) | {"by": "half"} for job in JOBS]
    jobs += [{"kind": "threshold", "id": "chosen", "cutoff": "f1"}]
    shared = rocreport.build(spec_of(source, *jobs))
    shared.save(tmp_path / "report.html")
    assert shared.results["jobs"] == results(source | {"public": True}, *jobs)


def test_evaluate_takes_all_three():
    def auc(report):
        return report.results["jobs"]["roc"]["scores"]["score"]["auc"]

    follow_up = {"time": np.minimum(EVENT, LEAVES), "horizon": 1, "jobs": "roc"}
    for given, named in ((SITE, ["site"]), ({"site": SITE}, ["site"]), ("independent", "independent")):
        report = rocreport.evaluate(EVENT <= LEAVES, RISK, censoring=given, **follow_up)
        assert auc(report) == pytest.approx(result(followed(censoring=named), "roc")["scores"]["risk"]["auc"])
    labels = np.where((RISK > 0.3) | (NOISE < 0.2), Y, np.nan)
    dropped, weighted = (
        auc(rocreport.evaluate(labels, RISK, unlabelled=way, jobs="roc")) for way in ("drop", "weight")
    )
    assert dropped < weighted - 0.03
    sampled = (Y == 1) | (NOISE < 0.3)
    jobs = rocreport.evaluate(Y[sampled], RISK[sampled], prevalence=Y.mean()).results["jobs"]
    low, high = jobs["calibration"]["scores"]["score"]["observed_expected_ci"]
    assert low < 1 < high and jobs["precision_recall"]["scores"]["score"]["prevalence"] == pytest.approx(
        Y.mean()
    )
    assert jobs["threshold"]["scores"]["score"]["tp"] + jobs["threshold"]["scores"]["score"]["fn"] == Y.sum()


def test_no_weights_are_worth_more_rows_than_there_are(tmp_path):
    sampled = (Y == 1) | (NOISE < 0.2)
    source = typed(Y[sampled], risk=RISK[sampled], w=np.where(Y[sampled], 1, 500)) | {
        "scores": ["risk"],
        "weight": "w",
    }
    text = page(tmp_path, source, "roc")
    assert f"they make {sampled.sum()} rows worth" in text and "Effective size" not in text


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (typed(Y, risk=RISK) | {"censoring": "independent"}, "`censoring` needs `time`"),
        (followed(censoring=["sight"]), 'Did you mean "site"?'),
        (
            followed(censoring="gap", columns=followed()["columns"] | {"gap": [None] + [1] * 1499}),
            "Fill it in",
        ),
        (followed(censoring=["site", followed()["time"].upper()]), "known only when follow-up ends"),
        (followed(censoring=followed()["label"]), "known only when follow-up ends"),
        (followed(prevalence=0.1), "the follow-up decides the `prevalence`"),
        (followed(unlabelled="weight"), "cannot be combined with `time`"),
        (
            two_by_two((300, 80, 20, 0, 0, 3000)),
            "3,000 rows in which test is 0, so no labelled row can stand",
        ),
        (verified((RISK > 0.5) | (NOISE > 0.5)), "`unlabelled: drop`"),
    ],
)
def test_what_is_refused(source, words):
    assert words in refusal(source, "roc")


def test_a_kind_for_any_classes_refuses_a_prevalence():
    job = {"kind": "multiclass", "predicted": "call"}
    assert "cannot follow the `prevalence`" in refusal(typed(Y, call=Y) | {"prevalence": 0.1}, job)
