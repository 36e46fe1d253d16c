"""The kinds that read distributions."""

import math

import numpy as np
import pytest
from helpers import NORMALS, TUMOURS, codes, refusal, result, results
from scipy import integrate, optimize, stats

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


def test_a_class_left_out_of_a_model_is_noted_with_the_scaled_priors():
    priors = {"A": 0.2, "B": 0.3, "C": 0.5}
    classes = {name: {"mean": at, "sd": 1, "prior": prior} for at, (name, prior) in enumerate(priors.items())}
    found = result({"classes": classes, "positive": "C", "negative": "A"}, "error_shading", cutoff=1)
    assert found["joint_false_alarm"] == pytest.approx(found["false_positive_rate"] * 2 / 7)
    assert "0.7143 for C and 0.2857 for A" in found["notes"][0]["message"]


def normal(mean, sd, **more):
    return {"mean": mean, "sd": sd, **more}


def bell(mean, covariance, **more):
    return {"mean": mean, "covariance": covariance, **more}


# Duda, Hart and Stork (2001) print an error of 0.0021 and a Bhattacharyya bound of 0.008191.
PLANE = {"classes": {"w1": bell([3, 6], [[0.5, 0], [0, 2]]), "w2": bell([3, -2], [[2, 0], [0, 2]])}}
PHOTONS = {
    "classes": {
        name: {"distribution": "poisson", "params": {"mu": mu}} for name, mu in (("lit", 7), ("dark", 3))
    },
    "positive": "lit",
}
WIDER = {"classes": {"signal": normal(0, 3), "noise": normal(0, 1)}, "positive": "signal"}


def test_two_classes_in_the_plane():
    found = result(PLANE, "bayes", at=[[3, 2], [6, 3]])
    assert found["error"] == pytest.approx(0.00207316254, rel=1e-6)
    assert (found["bhattacharyya_bound"], found["chernoff_bound"]) == pytest.approx(
        (0.0081910027, 0.0081899168)
    )
    assert [each["posterior"]["w1"] for each in found["points"]] == pytest.approx([2 / 3, 0.1133617713])
    assert result(PLANE, "bayes", at=[6, 3])["points"][0]["decision"] == "w2"


@pytest.mark.parametrize("positive", ["w1", "w2"])
def test_the_two_class_kinds_work_along_the_log_ratio(positive):
    source = PLANE | {"positive": positive}
    found = results(source, "bayes", "error_shading", {"kind": "threshold", "cutoff": 0}, "likelihood_ratio")
    assert [each["class"] for each in found["bayes"]["regions"]][-1] == positive
    errors = [found["error_shading"]["error"], 1 - found["threshold"]["scores"]["x"]["accuracy"]]
    assert errors == pytest.approx([found["bayes"]["error"]] * 2)
    assert found["likelihood_ratio"]["sensitivity"] == pytest.approx(found["error_shading"]["sensitivity"])


def test_a_shared_covariance_gives_the_mahalanobis_distance():
    shared = [[2, 0.5, 0], [0.5, 1, 0.2], [0, 0.2, 1]]
    source = {"classes": {"1": bell([1, 1, 1], shared), "0": bell([0, 0, 0], shared)}}
    distance = math.sqrt(np.linalg.solve(shared, np.ones(3)).sum())
    assert result(source, "roc")["scores"]["x"]["d_prime"] == pytest.approx(distance)
    assert result(source, "error_shading")["error"] == pytest.approx(stats.norm.sf(distance / 2))


def test_three_classes_in_the_plane_against_a_grid():
    classes = {
        "a": bell([0, 0], [[1, 0.6], [0.6, 1]], prior=0.5),
        "b": bell([2, 0], [[1, -0.5], [-0.5, 2]], prior=0.3),
        "c": bell([1, 2], [[0.4, 0], [0, 0.4]], prior=0.2),
    }
    grid = np.dstack(np.meshgrid(*[np.arange(-8, 9, 0.02)] * 2))
    joint = np.array(
        [
            c["prior"] * stats.multivariate_normal(c["mean"], c["covariance"]).pdf(grid)
            for c in classes.values()
        ]
    )
    doubt = joint.sum(axis=0) - joint.max(axis=0)
    found = results({"classes": classes}, "bayes", {"kind": "bayes", "reject": 0.3})
    assert (found["bayes"]["error"], codes(found["bayes"])) == (
        pytest.approx(doubt.sum() * 0.02**2, rel=1e-3),
        [],
    )
    risk = np.minimum(doubt, 0.3 * joint.sum(axis=0)).sum() * 0.02**2
    assert found["bayes_2"]["risk"] == pytest.approx(risk, rel=1e-3)
    assert "one `positive` and one `negative`" in refusal({"classes": classes}, "error_shading")


def test_a_sample_of_the_plane_can_be_fitted_again():
    sources = {
        "model": PLANE | {"positive": "w1"},
        "rows": {"sample": {"of": "model", "n": 40_000}},
        "again": {"fit": {"of": "rows", "score": ["x1", "x2"]}},
    }
    jobs = [{"kind": "bayes", "source": "again"}, {"kind": "threshold", "source": "rows", "cutoff": 0}]
    found = rocreport.build({"sources": sources, "jobs": jobs}).results["jobs"]
    assert found["bayes"]["error"] == pytest.approx(0.002073, rel=0.1)
    assert 1 - found["threshold"]["scores"]["x"]["accuracy"] == pytest.approx(0.002073, rel=0.4)


@pytest.mark.parametrize(
    ("first", "words"),
    [
        (bell([0, 0], [[1, 0.5], [0, 1]]), 'class "a" is not symmetric: row 1, column 2 is 0.5'),
        (bell([0, 0], [[1, 2], [2, 1]]), 'class "a" is not positive definite'),
        (bell([0, 0], [[-1, 0], [0, 1]]), 'class "a" is not positive definite'),
        (bell([0, 0], [[1, 0]]), "Give 2 rows of 2 numbers"),
        (bell([0, 0, 0], np.eye(3).tolist()), '"b" has a mean of 2 numbers, but "a" has a mean of 3'),
        (normal([0, 0], 1), "go together"),
        (
            {"mixture": [normal(0, 1, weight=0.5), normal(1, 1, weight=0.4)]},
            'weights of the class "a" sum to 0.9',
        ),
        ({"mixture": [normal(0, 1, weight=0.5), normal(1, 1)]}, "has no weight"),
        ({"distribution": "zipf", "params": {"a": 1.5}}, "spreads over more than"),
    ],
)
def test_a_bad_class_is_named(first, words):
    assert words in refusal({"classes": {"a": first, "b": bell([1, 1], [[1, 0], [0, 1]])}}, "bayes")


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (PLANE, {"at": [[1, 2, 3]]}, "lists of 2 numbers"),
        (NORMALS, {"at": [[1, 2]]}, "single numbers"),
        (PHOTONS, {"at": 2.5}, "whole numbers only"),
        (NORMALS, {"loss": {"A": {"C": 1}}}, 'no class "C"'),
        (NORMALS, {"loss": {"A": {"reject": 1}}}, "`reject:`"),
        (NORMALS, {"loss": {"A": {"B": 0}}}, "costs the same"),
    ],
)
def test_a_bad_bayes_job(source, options, words):
    assert words in refusal(source, {"kind": "bayes", **options})


def test_rejection_starts_where_the_posterior_falls_to_one_less_its_cost():
    found = result(
        {"classes": {"a": normal(-1, 1, prior=0.6), "b": normal(1, 1, prior=0.4)}}, "bayes", reject=0.2, at=0
    )
    edges = [math.log(1.5 * odds) / 2 for odds in (1 / 4, 4)]
    assert (found["boundaries"], found["regions"][1]["class"]) == (pytest.approx(edges), None)
    assert (found["risk"], found["rejected"]) == pytest.approx((0.1089961424, 0.3219015391))
    assert (found["points"][0]["decision"], found["points"][0]["risk"]["a"]) == (None, pytest.approx(0.4))


def test_a_loss_matrix_of_two_classes_is_a_pair_of_costs():
    loss = {"kind": "bayes", "loss": {"A": {"B": 5, "A": 1}, "B": {"A": 2}}}
    found = results(
        NORMALS, loss, {"kind": "likelihood_ratio", "costs": {"false_negative": 4, "false_positive": 2}}
    )
    assert found["bayes"]["boundaries"] == pytest.approx(found["likelihood_ratio"]["boundaries"])


def test_the_minimax_prior_makes_the_two_error_rates_equal():
    minimax = result(WIDER, "bayes")["minimax"]
    edge = optimize.brentq(lambda x: 2 * stats.norm.cdf(x / 3) - 1 - 2 * stats.norm.sf(x), 0, 5)
    odds = stats.norm.pdf(edge) / stats.norm(0, 3).pdf(edge)
    assert minimax["risk"] == pytest.approx(2 * stats.norm.sf(edge), abs=1e-6)
    assert minimax["priors"]["signal"] == pytest.approx(odds / (1 + odds), abs=1e-4)


def test_the_bounds_of_counts():
    assert result(PHOTONS, "bayes")["bhattacharyya_bound"] == pytest.approx(math.exp(math.sqrt(21) - 5) / 2)


def test_neyman_pearson():
    found = result(WIDER, "likelihood_ratio", false_positive_rate=0.05)
    assert found["boundaries"] == pytest.approx([-1.959963985, 1.959963985])
    assert (found["tau"], found["sensitivity"], codes(found)) == (
        pytest.approx(1.838045434),
        pytest.approx(0.5135491453),
        [],
    )
    found = result(PHOTONS, "likelihood_ratio", false_positive_rate=0.05)
    assert (found["boundaries"], codes(found)) == ([6.5], ["rate-not-reached"])
    assert found["specificity"] == pytest.approx(stats.poisson(3).cdf(6))


def test_the_ratio_is_the_better_detector_of_a_wider_signal():
    found = results(WIDER, "roc", {"kind": "roc", "detector": "likelihood_ratio"})
    assert (codes(found["roc"]), codes(found["roc_2"])) == (["ratio-not-monotone"], [])
    assert "0.795" in found["roc"]["notes"][0]["message"]
    assert found["roc_2"]["scores"]["x"]["auc"] == pytest.approx(2 / math.pi * math.atan(3))
    assert codes(result(PHOTONS, "roc")) == []
    assert "is a table" in refusal(
        TUMOURS | {"scores": "mean_radius"}, {"kind": "roc", "detector": "likelihood_ratio"}
    )


def test_several_models_share_a_plot():
    sources = {"normals": NORMALS, "photons": PHOTONS}
    report = rocreport.build(
        {"sources": sources, "jobs": [{"kind": "roc", "source": "normals", "models": "photons"}]}
    )
    tied = stats.skellam(7, 3)
    assert report.results["jobs"]["roc"]["models"]["photons"]["auc"] == pytest.approx(
        tied.sf(0) + tied.pmf(0) / 2
    )
    assert "photons, AUC 0.899" in report.charts["roc"]["curves"].to_json()


def test_a_chosen_cutoff_of_counts_is_whole():
    found = results(PHOTONS, "threshold", {"kind": "error_shading", "cutoff": 5})
    assert found["threshold"]["scores"]["x"]["threshold"] == 5
    assert found["error_shading"]["sensitivity"] == pytest.approx(stats.poisson(7).sf(4))


def test_pooled_classes_get_one_rule_in_every_kind():
    classes = {"a1": normal(1, 1), "a2": normal(3, 1), "b": normal(0, 1)}
    found = results({"classes": classes, "positive": ["a1", "a2"]}, "likelihood_ratio", "error_shading")
    shading = found["error_shading"]
    assert shading["boundaries"] == pytest.approx(found["likelihood_ratio"]["boundaries"])
    assert shading["missed"]["a2"] == pytest.approx(stats.norm(3).cdf(shading["boundaries"][0]) / 3)
    assert codes(result({"classes": classes, "positive": "b"}, "error_shading")) == ["rule-of-all-classes"]


def test_a_model_beyond_the_solver_says_so():
    def gammas(loc):
        return {
            "classes": {
                str(a): {"distribution": "gamma", "params": {"a": a, "loc": loc}} for a in (0.02, 0.01)
            }
        }

    found = result(gammas(0), "bayes")
    assert (found["error"], codes(found)) == (pytest.approx(0.375, abs=1e-4), [])
    assert codes(result(gammas(1), "bayes")) == ["solver-unsure"]


def test_a_kernel_density_fit_equals_scipy():
    values = np.random.default_rng(0).lognormal(np.repeat([0.8, 0], 40), 0.5)
    kernels = []
    for own in values.reshape(2, 40):
        width = 0.9 * min(own.std(ddof=1), stats.iqr(own) / 1.34) * 40**-0.2
        kernels.append(stats.gaussian_kde(own, width / own.std(ddof=1)))
    rows = {"columns": {"y": [1] * 40 + [0] * 40, "v": values.tolist()}, "label": "y", "scores": "v"}
    sources = {"rows": rows, "model": {"fit": {"of": "rows", "family": "kde"}}}
    found = rocreport.build({"sources": sources, "jobs": [{"kind": "bayes", "source": "model"}]})
    x = np.linspace(-3, 15, 100_001)
    error = integrate.trapezoid(np.minimum(*(each(x) for each in kernels)), x) / 2
    assert found.results["jobs"]["bayes"]["error"] == pytest.approx(error, abs=1e-6)


def test_findings_have_few_digits_and_call_a_far_boundary_so(tmp_path):
    classes = {"a": normal(-1, 1, prior=0.6), "b": normal(1, 1.02, prior=0.4)}
    report = rocreport.build({"sources": {"m": {"classes": classes}}, "jobs": [{"kind": "bayes"}]})
    page = report.save(tmp_path / "a.html", static=True).read_text("utf-8")
    assert "The Bayes rule is to decide a below 0.207 and b above 0.207." in page
    assert "The boundary at −101 lies far outside the data" in page
