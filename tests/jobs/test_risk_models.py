"""The kinds calibration and decision_curve."""

import numpy as np
import pytest
from helpers import assert_same, codes, refusal, result, results, spec_of, tied_sample, told, typed
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import rocreport


def cohort(size=600, base=-1, seed=0):
    """Outcomes, and the logits of their true risks."""
    random = np.random.default_rng(seed)
    truth = base + 1.4 * random.normal(size=size)
    return (random.random(size) < expit(truth)).astype(int), truth


def with_columns(source, **columns):
    added = {name: np.asarray(each).tolist() for name, each in columns.items()}
    return source | {"columns": source["columns"] | added}


def report(source, kind, **options):
    return rocreport.build(spec_of(source, {"kind": kind, **options}))


def page(tmp_path, source, kind, **options):
    return report(source, kind, **options).save(tmp_path / "report.md").read_text("utf-8")


def values_only(found):
    """Without what depends on how many rows there are."""
    if isinstance(found, list):
        return [values_only(each) for each in found]
    if not isinstance(found, dict):
        return found
    dropped = ("_se", "_ci", "_p", "_p_holm", "notes", "beats_both", "shortfall_chance", "out_of_bag")
    return {
        name: values_only(each)
        for name, each in found.items()
        if not (name.endswith(dropped) or name == "n" or name.startswith("n_"))
    }


@pytest.mark.parametrize("kind", ["calibration", "decision_curve", "zones", "lift"])
@pytest.mark.parametrize("scale", [1, 0.001])
def test_whole_weights_equal_repeated_rows(kind, scale):
    y, truth = cohort(150)
    times, risks = np.random.default_rng(1).integers(1, 4, 150), expit(truth).round(3)
    weighted = with_columns(typed(y, p=risks), w=times * scale) | {"weight": "w"}
    found, expected = (
        values_only(result(each, kind)) for each in (weighted, typed(y.repeat(times), p=risks.repeat(times)))
    )
    for zone in found["scores"]["p"].get("zones", {}).values():
        zone.update({side: zone[side] / scale for side in ("positives", "negatives")})
    assert_same(found, expected)


@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"cluster": "c"}, {"time": "t", "horizon": 5}])
def test_measures_of_calibration_have_intervals_where_a_method_holds(design):
    y, truth = cohort()
    random = np.random.default_rng(2)
    columns = {"w": random.uniform(1, 3, 600), "c": np.arange(600) // 5, "t": random.uniform(1, 9, 600)}
    job = result(with_columns(typed(y, p=expit(truth)), **columns) | design, "calibration")
    found, bare = job["scores"]["p"], {"e90", "miscalibration", "discrimination"}
    names = {name.removesuffix("_ci") for name in found if name.endswith("_ci")}
    assert len(names) == 12
    assert {name for name in names if found[f"{name}_ci"] is None} == bare
    assert "interval-undefined" not in codes(job)
    assert 0 < found["calibration_p"] == found["calibration_p_holm"] < 1
    for name in names - bare:
        assert found[f"{name}_se"] > 0, name
        assert found[f"{name}_ci"][0] < found[name] < found[f"{name}_ci"][1], name
    assert sum(each["n"] for each in found["bins"]) == 600
    assert all(each["observed_ci"][0] <= each["observed"] <= each["observed_ci"][1] for each in found["bins"])


def test_copies_of_a_row_in_one_cluster_add_nothing():
    y, truth = cohort(400)
    plain = typed(y, p=expit(truth))
    copies = with_columns(typed(y.repeat(4), p=expit(truth).repeat(4)), c=np.arange(400).repeat(4))
    jobs = ("calibration", {"kind": "decision_curve", "at": 0.3})
    alone, tied = (results(each, *jobs, resamples=1000) for each in (plain, copies | {"cluster": "c"}))
    one, other = (each["calibration"]["scores"]["p"] for each in (alone, tied))
    assert other["ici_ci"] == pytest.approx(one["ici_ci"], abs=0.005)
    assert other["bins"][7]["observed_ci"] == pytest.approx(one["bins"][7]["observed_ci"], abs=0.005)
    one, other = (each["decision_curve"]["points"][0]["gain_se"]["p"] for each in (alone, tied))
    assert other == pytest.approx(one, rel=0.08)


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        (lambda x: x, "show no clear miscalibration in level or slope (p = "),
        (lambda x: x + 1, "are too high on average (p < 0.001). "),
        (lambda x: 2 * x - 1, "are too low on average and too extreme (p < 0.001). "),
        (lambda x: x / 2 - 0.3, "are too close together (p < 0.001). "),
        (lambda x: -x - 2, "are reversed (p < 0.001). "),
    ],
)
def test_a_calibration_finding_names_the_fault(given, verdict, tmp_path):
    y, truth = cohort(1500)
    text = page(tmp_path, typed(y, p=expit(given(truth))), "calibration")
    assert f"The risks that p predicts {verdict}" in text
    assert "restricted cubic spline" in text
    assert "at most 10 quantile bins, with exact 95% intervals (Clopper and Pearson, 1934)" in text


def test_a_bend_that_the_test_cannot_see_shows_in_the_ici_and_is_not_denied():
    risks = np.repeat([0.1, 0.35, 0.65, 0.9], 1000)
    y = np.concatenate([np.arange(1000) < hits for hits in (150, 220, 780, 850)]).astype(int)
    assert result(typed(y, p=risks), "calibration")["scores"]["p"]["ici_ci"][0] > 0.05
    assert "no clear miscalibration in level or slope" in told(typed(y, p=risks), "calibration")[0][0]


def shares(*hits):
    """So many positives in 100 rows at each of three risks."""
    risks = np.repeat([0.2, 0.5, 0.8], 100)
    return typed(np.concatenate([np.arange(100) < count for count in hits]), p=risks)


def test_an_interval_alone_makes_no_finding():
    score = result(source := shares(25, 56, 85), "calibration")["scores"]["p"]
    assert score["observed_expected_ci"][0] > 1 and score["calibration_p"] > 0.05
    assert "show no clear miscalibration" in told(source, "calibration")[0][0]


def test_the_finding_rests_on_the_p_value_after_holms_correction():
    alone = shares(27, 57, 86)
    right = np.repeat([0.27, 0.57, 0.86], 100)
    several = with_columns(alone, q=right, r=right) | {"scores": ["p", "q", "r"]}
    score = result(several, "calibration")["scores"]["p"]
    assert score["calibration_p_holm"] == pytest.approx(3 * score["calibration_p"])
    assert told(alone, "calibration")[0][0].startswith(
        "The risks that p predicts are too low on average (p = 0.0"
    )
    findings, methods = told(several, "calibration")
    assert "show no clear miscalibration" in findings[0] and "after Holm's correction" in findings[0]
    assert "adjusted across the scores (Holm, 1979)" in methods


def test_groups_are_tested_as_a_family_of_their_own():
    y, truth = cohort()
    source = with_columns(typed(y, p=expit(truth + np.arange(600) % 2)), g=np.arange(600) % 2)
    job = result(source, "calibration", by="g")
    whole, shifted = job["scores"]["p"], job["groups"]["1"]["scores"]["p"]
    assert whole["calibration_p_holm"] == whole["calibration_p"]
    assert shifted["calibration_p_holm"] / shifted["calibration_p"] == pytest.approx(2)


def test_separated_classes_under_a_design_are_not_called_calibrated():
    source = with_columns(typed(np.arange(40) >= 20, p=np.linspace(0.4, 0.6, 40)), c=np.arange(40) % 8)
    assert "cannot be tested for calibration" in told(source | {"cluster": "c"}, "calibration")[0][0]
    assert "(Spiegelhalter, 1986)" in told(source, "calibration")[1]


def with_certainties(wrong, right):
    y, truth = cohort(500)
    risks = expit(truth)
    risks[: wrong + right] = np.r_[1 - y[:wrong], y[wrong : wrong + right]]
    return typed(y, p=risks)


@pytest.mark.parametrize("design", [{}, {"weight": "w"}])
def test_wrong_certainties_are_counted_and_found(design, tmp_path):
    source = with_columns(with_certainties(16, 7), w=1 + np.arange(500) % 3 / 2) | design
    text = page(tmp_path, source, "calibration")
    assert "The risks that p predicts are too extreme (p < 0.001)" in text
    assert "23 rows a risk of exactly 0 or 1" in text and "the opposite for 16 rows" in text
    assert "so the log loss is infinite." in text and "no interval for the log loss" not in text


@pytest.mark.parametrize(("wrong", "right"), [(2, 20), (20, 2), (0, 3)])
def test_the_page_does_not_count_a_few_certainties(wrong, right, tmp_path):
    source = with_certainties(wrong, right)
    assert "gives at least one row a risk of exactly 0 or 1" in page(tmp_path, source, "calibration")
    assert f"{wrong + right} rows a risk of exactly 0 or 1" in str(result(source, "calibration")["notes"])


@pytest.mark.parametrize(
    ("events", "size", "withheld"), [(25, 20_000, True), (100, 20_000, False), (25, 500, False)]
)
def test_the_scaled_brier_score_of_a_few_rare_events_has_no_interval(events, size, withheld):
    y = np.arange(size) < events
    risks = expit(np.random.default_rng(0).normal(size=size) + 1.5 * y + logit(events / size))
    job = result(typed(y, p=risks, q=risks / 2), "scorecard", measures=["scaled_brier"])
    assert (job["scores"]["p"]["scaled_brier_ci"] is None) == withheld
    assert (job["comparisons"][0]["p"] is None) == withheld
    assert ("fewer than 100 independent members" in str(job.get("notes"))) == withheld


def test_e90_is_compared_without_a_test():
    y, truth = cohort()
    source = with_columns(
        typed(y, p=expit(truth), q=expit(truth + 1)), g=np.arange(600) % 2, f=np.arange(600) % 3
    )
    job = result(source | {"fold": "f"}, "scorecard", measures=["e90"], by="g")
    assert job["comparisons"][0]["difference"] < 0
    assert job["comparisons"][0]["p"] is job["heterogeneity"][0]["p"] is None
    assert job["scores"]["p"]["folds"]["e90"]["mean_ci"] is None


def test_a_miscalibrated_group_is_a_finding_whatever_its_name(tmp_path):
    y, truth = cohort(1200)
    names = np.tile(["constructor", "__proto__", "toString"], 400)
    source = with_columns(typed(y, p=expit(truth + 1.5 * (names == "constructor"))), site=names)
    made = report(source, "calibration", by="site")
    assert "group-constructor" in made.charts["calibration"]
    text = made.save(tmp_path / "a.html", static=True).read_text("utf-8")
    assert "The calibration intercept of p differs by site" in text
    assert ">site: constructor<" in text


@pytest.mark.parametrize(
    ("risks", "code"),
    [
        ([0, 0.3, 0.4, 0.2, 0.6, 0.5, 0.8, 1], "certain-risks"),
        ([0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9], "fit-undefined"),
        ([0.1] * 30 + [0.2, 0.3, 0.4], "bins-merged"),
    ],
)
def test_calibration_notes(risks, code):
    y = [0] * 4 + [1] * (len(risks) - 4)
    assert code in codes(result(typed(y, p=risks), "calibration"))
    y, truth = cohort()
    assert code not in codes(result(typed(y, p=expit(truth)), "calibration"))


@pytest.mark.parametrize(
    ("base", "options", "log"), [(-7.5, {}, True), (-7.5, {"axes": "linear"}, False), (-1, {}, False)]
)
def test_the_axes_follow_the_risks(base, options, log):
    y, truth = cohort(20_000, base)
    chart = report(typed(y, p=expit(truth)), "calibration", **options).charts["calibration"]["curve"]
    scale = chart.to_dict()["encoding"]["x"]["scale"]
    assert (scale.get("type") == "log", scale["domain"][1] < 0.2) == (log, base < -7)


def test_too_many_bins_or_points_in_all_are_refused():
    y, truth = cohort(600)
    source = with_columns(typed(y, p=expit(truth)), g=np.arange(600) % 99)
    assert "Set `bins: 500` or fewer" in refusal(source, {"kind": "calibration", "by": "g", "bins": 501})
    at = (np.arange(501) / 1000).tolist()
    assert "at most 500 thresholds" in refusal(source, {"kind": "decision_curve", "by": "g", "at": at})


@pytest.mark.parametrize("seed", range(3))
def test_net_benefit_and_its_gain_equal_their_definitions(seed):
    y, risks = tied_sample(seed, 200)
    for point in result(typed(y, p=risks), "decision_curve", at=[0.1, 0.3, 0.7])["points"]:
        worth = np.where(y, 1, -point["threshold"] / (1 - point["threshold"]))
        own = worth * (risks >= point["threshold"])
        gain = own - worth if worth.mean() > 0 else own
        found = [point[name]["p"] for name in ("net_benefit", "net_benefit_se", "gain", "gain_se")]
        errors = own.std(ddof=1) / 200**0.5, gain.std() / 200**0.5
        assert found == pytest.approx([own.mean(), errors[0], gain.mean(), errors[1]])
        assert point["treat_all"] == pytest.approx(worth.mean())


def test_thresholds_are_risks_whatever_the_scale():
    y, truth = cohort()
    risks = expit(truth)
    expected = result(typed(y, p=risks), "decision_curve")["points"]
    for values, use in (
        (100 * risks, {"scale": "percent"}),
        (-logit(risks), {"scale": "logit", "direction": "lower"}),
    ):
        assert_same(result(typed(y, p=values) | {"scores": {"p": use}}, "decision_curve")["points"], expected)


def test_a_few_lucky_rows_are_no_benefit(tmp_path):
    """Six negatives under 5% gain something with no spread, but one positive among them would undo it."""
    y, risks = (
        np.r_[np.zeros(6), np.tile([0, 1], 100)].astype(int),
        np.r_[np.full(6, 0.01), np.full(200, 0.5)],
    )
    found = result(typed(y, p=risks), "decision_curve", at=0.05, range=[0.02, 0.2])
    point = found["points"][0]
    assert point["gain"]["p"] > 2 * point["gain_se"]["p"] > 0 > point["gain_ci"]["p"][0]
    assert found["scores"]["p"]["beats_both"] == []
    text = page(tmp_path, typed(y, p=risks), "decision_curve", range=[0.02, 0.2])
    assert "shows no clear benefit at any threshold from 2% to 20%." in text


def test_a_range_sets_the_thresholds_and_bounds_the_claim(tmp_path):
    y, truth = cohort(3000)
    source = typed(y, p=expit(truth))
    found = result(source, "decision_curve", range=[0.2, 0.4])
    assert [each["threshold"] for each in found["points"]] == [0.2, 0.25, 0.3, 0.35, 0.4]
    assert found["scores"]["p"]["beats_both"] == [[0.2, 0.4]]
    text = page(tmp_path, source, "decision_curve", range=[0.2, 0.4], at=[0.1, 0.6], prevalence=0.3)
    assert "treating all or none at thresholds of 20% to 40%." in text
    assert "at a prevalence of 0.3" in text
    assert "lower threshold first" in refusal(source, {"kind": "decision_curve", "range": [0.4, 0.2]})


def test_a_group_has_the_curve_of_its_own_rows():
    y, truth = cohort()
    risks, odd = expit(truth), np.arange(600) % 2 == 1
    found = result(with_columns(typed(y, p=risks), g=np.where(odd, "odd", "even")), "decision_curve", by="g")
    assert_same(
        found["groups"]["odd"]["points"], result(typed(y[odd], p=risks[odd]), "decision_curve")["points"]
    )
    assert found["heterogeneity"][0]["df"] == 1


def test_scores_on_other_rows_have_other_prevalences():
    y, truth = cohort()
    risks = expit(truth)
    source = typed(y, p=risks, q=[None if each > 0.7 else each for each in risks])
    assert "prevalence-differs" in codes(result(source, "decision_curve"))
    assert "prevalence-differs" not in codes(result(source, "decision_curve", prevalence=0.2))
    weighted = with_columns(typed(y, p=risks, q=risks.round(1)), w=np.sqrt(np.arange(1, 601))) | {
        "weight": "w"
    }
    assert "prevalence-differs" not in codes(result(weighted, "decision_curve"))


@pytest.mark.parametrize(
    ("kind", "name"),
    [("calibration", "ici"), ("decision_curve", "net_benefit"), ("zones", "sensitivity"), ("lift", "gain")],
)
def test_folds_are_measured_apart(kind, name):
    y, truth = cohort()
    risks, fold = expit(truth), np.arange(600) % 3
    options = {"decision_curve": {"at": 0.3}, "zones": {"rule_out": 0.1}, "lift": {"at": 0.2}}.get(kind, {})
    found = result(with_columns(typed(y, p=risks), f=fold) | {"fold": "f"}, kind, **options)
    alone = result(typed(y[fold == 2], p=risks[fold == 2]), kind, **options)
    assert found["scores"]["p"]["folds"][name]["each"]["2"] == pytest.approx(alone["scores"]["p"][name])


@pytest.mark.parametrize("kind", ["calibration", "decision_curve", "zones", "lift"])
@pytest.mark.parametrize("design", [{}, {"cluster": "c"}])
def test_groups_of_one_row_one_class_or_no_score_are_drawn(kind, design):
    y, risks = tied_sample(0, 60)
    risks = [None, *risks[1:]]
    groups = ["blank", "one", "none", "none", *["rest"] * 56]
    source = with_columns(typed(y, p=risks, q=np.full(60, 0.2)), g=groups, c=np.arange(60) // 2) | design
    made = report(source, kind, by="g")
    assert "group-undefined" in codes(made.results["jobs"][kind])
    assert all(chart.to_dict()["layer"] for chart in made.charts[kind].values())


def test_a_tally_of_many_scores_names_the_miscalibrated():
    risks = np.tile([0.2, 0.5, 0.8], 100)
    y = np.arange(300) // 3 < 100 * risks
    scores = {"a": risks, "b": risks, "c": risks, "low": risks / 2}
    findings, _ = told(typed(y, **scores), "calibration")
    assert findings[0].startswith("Of 4 scores tested, 1 shows clear miscalibration")
    assert findings[0].endswith("after Holm's correction: low.")


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("stretch", [1, 15, 400])
def test_logits_are_used_whole_however_large(stretch, sign):
    random = np.random.default_rng(0)
    x = random.normal(0, 3, 300)
    y = random.random(300) < expit(x / 2)
    z = np.r_[x * stretch, 41, 900]
    y = np.r_[y, 0, 1].astype(int)
    score = {"scale": "logit", "direction": "higher" if sign > 0 else "lower"}
    job = result(typed(y, z=sign * z) | {"scores": {"z": score}}, "calibration")
    fit = LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cholesky").fit(z[:, None], y)
    found = job["scores"]["z"]
    assert found["slope"] == pytest.approx(fit.coef_[0, 0], rel=1e-5)
    assert found["intercept"] == pytest.approx(
        brentq(lambda a: np.sum(y - expit(a + z)), -1e4, 1e4), rel=1e-5
    )
    assert found["log_loss"] == pytest.approx(np.mean(np.logaddexp(0, np.where(y, -z, z))))
    assert found["ici"] is not None and "certain-risks" not in codes(job)
