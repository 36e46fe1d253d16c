import numpy as np
import pytest
from helpers import codes, refusal, result, spec_of, tied_sample, typed
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

import rocreport
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.measures.gain import Gain

Y, X = [0, 0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1], list(range(1, 13))


def page(tmp_path, source, kind, **options):
    made = rocreport.build(spec_of(source, {"kind": kind, **options}))
    return made.save(tmp_path / "report.md").read_text("utf-8")


def cells(found):
    return [(each["positives"], each["negatives"]) for each in found["scores"]["x"]["zones"].values()]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("seed", range(3))
def test_zones_equal_brute_force(seed, sign):
    y, x = tied_sample(seed, 200)
    source = typed(y, x=sign * x) | {"direction": "higher" if sign > 0 else "lower"}
    found = result(source, "zones", rule_out=sign * 0.3, rule_in=sign * 0.7)["scores"]["x"]
    for zone, inside in zip(
        found["zones"].values(), (x < 0.3, (x >= 0.3) & (x < 0.7), x >= 0.7), strict=True
    ):
        hits, size = int(y[inside].sum()), int(inside.sum())
        assert (zone["positives"], zone["negatives"]) == (hits, size - hits)
        assert zone["risk_ci"] == pytest.approx(tuple(binomtest(hits, size).proportion_ci()))
        assert zone["share_ci"] == pytest.approx(tuple(binomtest(size, 200).proportion_ci()))
        ratio = inside[y == 1].mean() / inside[y == 0].mean()
        reach = 1.959964 * np.sqrt(1 / hits - 1 / y.sum() + 1 / (size - hits) - 1 / (200 - y.sum()))
        assert zone["likelihood_ratio_ci"] == pytest.approx(ratio * np.exp([-reach, reach]))
    assert (found["sensitivity"], found["specificity"]) == pytest.approx(
        ((x[y == 1] >= 0.3).mean(), (x[y == 0] < 0.7).mean())
    )


def test_targets_choose_the_cutoffs_and_a_pure_zone_keeps_its_limits(tmp_path):
    targets = {"rule_out": {"npv": 1}, "rule_in": {"ppv": 0.75}}
    found = result(typed(Y, x=X), "zones", **targets)
    own = found["scores"]["x"]
    assert (own["rule_out"], own["rule_in"], cells(found)) == (4, 9, [(0, 3), (2, 3), (3, 1)])
    low, high = own["zones"]["rule_out"]["likelihood_ratio_ci"]
    assert low == 0 < high < np.inf
    assert "cutoff-chosen" in codes(found)
    assert "cutoffs-crossed" not in codes(found)
    text = page(tmp_path, typed(Y, x=X), "zones", **targets).replace("\\", "").replace("&lt;", "<")
    assert (
        "x < 4 rules out 25% of all rows. Among them, the share labelled 1 is 0.000 (95% CI 0.000 to 0.708)."
        in text
    )
    assert "The rule-in cut-off of x was chosen among all observed scores for the best sensitivity" in text


def test_between_crossed_cutoffs_nothing_is_decided():
    found = result(typed(Y, x=X), "zones", rule_out=9, rule_in=4)
    assert cells(found) == [(0, 3), (2, 3), (3, 1)]
    assert "cutoffs-crossed" in codes(found)


def test_an_empty_zone_has_no_risk(tmp_path):
    found = result(typed(Y, x=X), "zones", rule_out=0, rule_in=99)
    assert cells(found) == [(0, 0), (5, 7), (0, 0)]
    assert found["scores"]["x"]["zones"]["rule_in"]["risk"] is None
    assert "x rules in none of the rows." in page(tmp_path, typed(Y, x=X), "zones", rule_out=0, rule_in=99)


def test_a_prevalence_gives_the_risks_of_bayes_rule():
    found = result(typed(Y, x=X), "zones", rule_out=4, rule_in=9, prevalence=0.1)["scores"]["x"]["zones"][
        "grey"
    ]
    joint = 0.1 * 2 / 5, 0.9 * 3 / 7
    assert (found["share"], found["risk"]) == pytest.approx((sum(joint), joint[0] / sum(joint)))


def test_a_rating_has_zones_by_its_levels():
    levels = ["low", "mid", "high"]
    source = typed(Y, x=np.repeat(levels, 4)) | {"scores": {"x": {"levels": levels}}}
    found = result(source, "zones", rule_out="mid", rule_in="high")
    assert (found["scores"]["x"]["rule_in"], cells(found)) == ("high", [(1, 3), (1, 3), (3, 1)])


def test_a_mistake_names_its_own_option():
    message = refusal(typed([1, 0, 1, 0], x=[1, 2, 3, 4]), {"kind": "zones", "rule_in": {"ppv": 0.9}})
    assert "rule_in" in message
    assert "Lower the target" in message


@pytest.mark.parametrize("seed", range(4))
def test_gain_and_lift_follow_scikit_learns_curve(seed):
    y, x = tied_sample(seed, 90)
    fpr, se, _ = roc_curve(y, x, drop_intermediate=False)
    at = [0.01, 0.1, 1 / 3, 0.9, 1]
    expected = np.interp(at, y.mean() * se + (1 - y.mean()) * fpr, se)
    points = result(typed(y, x=x), "lift", at=at)["scores"]["x"]["points"]
    assert [each["gain"] for each in points] == pytest.approx(expected)
    assert [each["lift"] for each in points] == pytest.approx(expected / at)
    assert [each["threshold"] for each in points] == [np.sort(x)[-rows] for rows in (1, 9, 30, 81, 90)]
    assert all(each["lift_ci"][0] <= each["lift"] <= each["lift_ci"][1] for each in points)


@pytest.mark.parametrize(("digits", "share"), [(6, 0.05), (6, 0.4), (0, 0.2)])
def test_the_gains_error_equals_that_of_a_bootstrap(digits, share):
    random = np.random.default_rng(0)
    y = random.random(4000) < 0.15
    x = random.normal(y * 1.2).round(digits)
    cases, measure = Cases.of(x, y), Gain(share)
    drawn = [measure.value(Counts.of(x[rows], y[rows])) for rows in random.integers(4000, size=(500, 4000))]
    assert cases.variance(measure.influence(cases.counts)) ** 0.5 == pytest.approx(np.std(drawn), rel=0.12)


def test_finding_every_positive_keeps_a_lower_limit(tmp_path):
    source = typed([0] * 90 + [1] * 10, x=np.arange(100))
    found = result(source, "lift", at=0.2)
    assert found["scores"]["x"]["points"][0]["gain_ci"] == pytest.approx([0.025**0.1, 1])
    assert "interval-undefined" not in codes(found)
    text = page(tmp_path, source, "lift", at=0.2)
    assert (
        "the top 20% of the rows holds a share of 1.000 (95% CI 0.692 to 1.000) of all rows labelled 1, 5.0"
        in text
    )
    assert "interpolated linearly across tied scores" in text


@pytest.mark.parametrize(("prevalence", "scale"), [(0.002, "log"), (0.3, None)])
def test_rare_positives_get_a_log_axis(prevalence, scale):
    y = (np.arange(5000) < 5000 * prevalence).astype(int)
    made = rocreport.build(spec_of(typed(y, x=np.random.default_rng(0).normal(2 * y)), "lift"))
    assert made.charts["lift"]["gains"].to_dict()["encoding"]["x"]["scale"].get("type") == scale
