"""Harrell's and Uno's C against their definitions, pair by pair, and under each design."""

import numpy as np
import polars as pl
import pytest
from cohort import FOLLOWED, cohort
from helpers import SPECS, assert_same, codes, refusal, results, told, typed
from repeated import inline

from rocreport.stats.concordance import Followed
from rocreport.stats.design import Design, Sample
from rocreport.stats.measures.concordance import Concordance
from rocreport.stats.measures.concordance_uno import ConcordanceUno
from rocreport.stats.weights.censoring import Censoring
from rocreport.stats.weights.cox import CoxCensoring

HORIZON, NAMES = 4, ["concordance", "concordance_uno"]
SOURCE, CARD = FOLLOWED | {"horizon": HORIZON}, {"kind": "scorecard", "measures": NAMES}
either = pytest.mark.parametrize("name", NAMES)


def card(frame, job=None, **source):
    return results(SOURCE | source, CARD | (job or {}), frame=frame)["scorecard"]


def by_pairs(frame, name, weights=None, score="a", horizon=HORIZON):
    time, status, x = (frame[column].to_numpy() for column in ("years", "status", score))
    w = np.ones(len(time)) if weights is None else weights
    lost = status == "alive"

    def uncensored_before(at):
        """Events come first at equal times, so they are no longer at risk of being censored then."""
        ends = [(lost & (time == own), time > own) for own in np.unique(time[lost & (time < at)])]
        return np.prod([w[later].sum() / w[later | gone].sum() for gone, later in ends])

    g = np.array([uncensored_before(at) if name == "concordance_uno" else 1 for at in time])
    right = total = 0
    for i in np.flatnonzero((status == "died") & (time <= horizon)):
        longer = (time > time[i]) | ((time == time[i]) & (status != "died"))
        competing = (time < time[i]) & (status == "moved")
        pairs = w[i] * w / g[i] * (longer / g[i] + competing / np.where(competing, g, 1))
        right, total = right + pairs @ ((x[i] > x) + (x[i] == x) / 2), total + pairs.sum()
    return right / total


def tied(seed, size=70):
    return cohort(seed, size).with_columns(pl.col("a", "b").round(1), pl.col("years").ceil())


@either
@pytest.mark.parametrize("seed", range(4))
def test_values_equal_brute_force_with_ties_weights_and_competing_events(name, seed):
    frame = tied(seed) if seed else cohort()
    assert card(frame)["scores"]["a"][name] == pytest.approx(by_pairs(frame, name))
    weighted = card(frame, weight="w")["scores"]["a"][name]
    assert weighted == pytest.approx(by_pairs(frame, name, frame["w"].to_numpy()))


def test_values_equal_those_of_survival():
    """R's survival 3.5: concordance(Surv(days, died) ~ risk_mayo, reverse = TRUE, ymax = 1826.25)."""
    source = {"file": str(SPECS / "data/liver.csv"), "label": "status", "positive": "died", "time": "days"}
    source |= {"negative": ["alive", "transplant"], "horizon": 1826.25, "scores": "risk_mayo"}
    values = results(source, CARD)["scorecard"]["scores"]["risk_mayo"]
    assert values["concordance"] == pytest.approx(0.854040824828161)
    assert values["concordance_se"] == pytest.approx(0.0180210, rel=0.005)
    assert values["concordance_uno"] == pytest.approx(0.852447, abs=1e-4)


@pytest.mark.parametrize(
    ("measure", "is_cox"), [(Concordance(), False), (ConcordanceUno(), False), (ConcordanceUno(), True)]
)
def test_influence_values_are_the_derivatives_by_each_rows_weight(measure, is_cox):
    time, status, x, w = (tied(1, 50)[column].to_numpy() for column in ("years", "status", "a", "w"))

    def subject(weights):
        fit = time, (status == "alive") & (time < HORIZON), HORIZON, weights
        censoring = CoxCensoring(*fit, x[None]) if is_cox else Censoring(*fit)
        sample = Sample(Design(50, weight=weights, squares=weights**2), slice(None), censoring)
        events = [(status == own) & (time <= HORIZON) for own in ("died", "moved")]
        return measure.of(Followed(x, time, *events, sample))

    slopes = [(subject(w + h).value - subject(w - h).value) / 2e-4 for h in 1e-4 * np.eye(50)]
    assert subject(w).sample.rates(subject(w).influence) == pytest.approx(slopes, abs=1e-6)


@either
def test_a_paired_difference_has_the_error_of_the_jackknife(name):
    frame = cohort(2, 90)
    without = [frame.filter(pl.col("id") != at) for at in range(90)]
    gaps = [by_pairs(own, name) - by_pairs(own, name, score="b") for own in without]
    (test,) = card(frame, {"measures": [name]})["comparisons"]
    assert test["difference"] == pytest.approx(by_pairs(frame, name) - by_pairs(frame, name, score="b"))
    assert test["difference_se"] == pytest.approx(np.std(gaps) * 89**0.5, rel=0.06)


def test_a_model_of_censoring_removes_the_bias_of_unos():
    def of(leaving, censoring):
        job = card(cohort(size=30_000, leaving=leaving), scores="a", censoring=censoring)
        return job["scores"]["a"]["concordance_uno"]

    truth = of(0, "independent")
    assert abs(of(-0.8, ["a"]) - truth) < 0.003 and abs(of(-0.8, "independent") - truth) > 0.005
    assert "Datta" in told(inline(SOURCE | {"censoring": ["a"]}, cohort()), CARD)[1]


def test_counts_row_order_and_direction_change_nothing():
    frame = tied(3).with_columns(n=1 + pl.col("id") % 3)
    spread = frame[np.random.default_rng(0).permutation(np.repeat(np.arange(70), frame["n"]))]
    turned = card(spread.with_columns(-pl.col("a", "b")), direction="lower")
    assert_same(card(frame, count="n")["scores"], turned["scores"])


@either
def test_copies_of_a_row_in_one_cluster_add_nothing(name):
    once, thrice = (card(pl.concat([tied(3)] * copies), cluster="id")["scores"]["a"] for copies in (1, 3))
    assert (thrice[name], thrice[f"{name}_se"]) == pytest.approx((once[name], once[f"{name}_se"]))


@either
def test_groups_and_folds_have_their_own_pairs_and_can_be_pooled(name):
    frame = cohort()
    job = card(frame, {"by": "site", "pool": "random", "measures": [name]}, fold="k")
    sites = {site: by_pairs(rows, name) for (site,), rows in frame.group_by("site")}
    assert {site: own["scores"]["a"][name] for site, own in job["groups"].items()} == pytest.approx(sites)
    folds = {str(fold): by_pairs(rows, name) for (fold,), rows in frame.group_by("k")}
    assert job["scores"]["a"]["folds"][name]["each"] == pytest.approx(folds)
    assert min(sites.values()) < job["pooled"][0]["estimate"] < max(sites.values())
    assert 0 < job["heterogeneity"][0]["p"] < 1


@either
@pytest.mark.parametrize("repeat", ["reader", "run", "imputation"])
def test_repeats_give_their_mean(name, repeat):
    first = cohort(size=150)
    frames = [first.with_columns(who=at, a=pl.col("a") + at * pl.col("b")) for at in range(3)]
    values = [by_pairs(frame, name) for frame in frames]
    own = card(pl.concat(frames), cluster="id", **{repeat: "who"})["scores"]["a"]
    assert list(own["repeats"][name].values()) == pytest.approx(values)
    assert own[f"{name}_ci"][0] < own[name] == pytest.approx(np.mean(values))
    if repeat == "imputation":
        widths = [card(frame)["scores"]["a"][f"{name}_se"] ** 2 for frame in frames]
        assert own[f"{name}_se"] ** 2 == pytest.approx(np.mean(widths) + 4 / 3 * np.var(values, ddof=1), 0.03)


def test_a_group_without_events_or_follow_up_has_none_and_a_perfect_score_no_interval():
    site = pl.when(pl.col("status") == "alive", pl.col("id") < 40).then(pl.lit("Quiet"))
    site = (
        site.when(pl.col("years") < 1 + 2 * (pl.col("status") == "alive"), pl.col("id") < 120)
        .then(pl.lit("Short"))
        .otherwise(pl.lit("Rest"))
    )
    frame = cohort().with_columns(
        site=site, b=pl.when(status="died").then(-pl.col("years")).otherwise(-50 - pl.col("a"))
    )
    job = card(frame, {"by": "site"}, censoring="independent")
    assert [own["scores"]["a"]["concordance_uno"] for own in job["groups"].values()].count(None) == 2
    assert (job["scores"]["b"]["concordance"], job["scores"]["b"]["concordance_ci"]) == (1, None)
    assert {"group-undefined", "interval-undefined"} <= {*codes(job)}


def test_a_source_without_follow_up_is_refused():
    assert "Add `time` and `horizon` to it, or use `auc`" in refusal(typed([0, 1, 1], x=[1, 2, 3]), CARD)


@pytest.mark.parametrize(
    ("censoring", "biased"), [("auto", "(Harrell) and concordance (Uno)."), (["a"], "(Harrell).")]
)
def test_censoring_that_follows_the_scores_gets_a_note(censoring, biased):
    notes = card(cohort(leaving=-1), censoring=censoring)["notes"]
    assert [own["message"].endswith(biased) for own in notes if own["code"] == "concordance-censoring"] == [
        True
    ]
    assert "concordance-censoring" not in codes(card(cohort()))
