"""The frames behind the charts, against brute force on the rows or against SciPy."""

import numpy as np
import polars as pl
import pytest
from helpers import spec_of, typed
from scipy import stats
from scipy.special import expit

import rocreport

RANDOM = np.random.default_rng(5)
Y = RANDOM.random(300) < 0.35
RISK = expit(RANDOM.normal(1.5 * Y - 1.2))
SITE = RANDOM.choice(["a", "b"], 300)
BELLS = {"A": (0.3, stats.norm(2, 1.5)), "B": (0.7, stats.norm(0, 1))}
CLASSES = {
    name: {"mean": own.mean(), "sd": own.std(), "prior": prior} for name, (prior, own) in BELLS.items()
}
MODEL = {"classes": CLASSES, "positive": "A"}


def built(kind, source=None, **options):
    source = source or typed(Y.astype(int), p=RISK, site=SITE) | {"scores": "p"}
    return rocreport.build(spec_of(source, {"kind": kind, **options}))


def frames(kind, source=None, **options):
    return built(kind, source, **options).curves[kind]


def test_each_cutoff_of_a_curve_gives_its_rates_in_its_group():
    for group, cutoff, fpr, se in frames("roc", by="site")["roc"].drop("score").rows():
        rows = (group == SITE) | (group is None)
        assert (fpr, se) == pytest.approx([np.mean(RISK[rows & side] >= cutoff) for side in (~Y, Y)])


def test_each_cutoff_gives_its_precision_and_recall():
    for cutoff, recall, precision in (
        frames("precision_recall")["precision_recall"].drop("score", "group").rows()
    ):
        assert (recall, precision) == pytest.approx((np.mean(RISK[Y] >= cutoff), Y[cutoff <= RISK].mean()))


def test_an_explorers_stops_hold_their_cells():
    for stop in frames("threshold")["stops"].to_dicts():
        flagged = stop["rounded"] <= RISK
        assert (stop["tp"], stop["fp"]) == (np.sum(flagged & Y), np.sum(flagged & ~Y))


@pytest.mark.parametrize("public", [True, False])
def test_bars_hold_each_class_s_share(public):
    bars = frames("calibration", typed(Y.astype(int), p=RISK) | {"public": public})["distributions"]
    for name, side in (("1", Y), ("0", ~Y)):
        edges, heights = bars.filter(**{"class": name})["value", "height"].to_numpy().T
        shares = (
            heights[::2] * np.diff(edges)[::2] * 50
        )  # A bar of the usual width is a fiftieth of the axis.
        assert shares == pytest.approx(np.histogram(RISK[side], np.unique(edges))[0] / side.sum())


def test_a_decision_curve_and_where_it_clearly_wins():
    report = built("decision_curve")
    curve = report.curves["decision_curve"]["net_benefit"]
    for at, benefit in curve["threshold", "net_benefit"].rows():
        assert benefit == pytest.approx(np.mean((at <= RISK) * np.where(Y, 1, -at / (1 - at))))
    spans = report.results["jobs"]["decision_curve"]["scores"]["p"]["beats_both"]
    inside = [any(low <= at <= high for low, high in spans) for at in curve["threshold"]]
    assert any(inside)
    assert inside == (curve["gain_low"] > 0).to_list()


def test_a_lift_is_its_gain_over_the_share_with_limits_to_match():
    report = built("lift", at=[0.1, 0.5])
    gain, lift = (report.estimates.filter(measure=name) for name in ("gain", "lift"))
    numbers = pl.col("value", "se", "low", "high")
    assert lift.select(numbers * pl.col("share")).to_numpy() == pytest.approx(gain.select(numbers).to_numpy())
    assert gain["value"].to_list() == pytest.approx(
        [Y[np.argsort(-RISK)[:n]].sum() / Y.sum() for n in (30, 150)]
    )


def test_areas_of_error_lie_where_their_class_loses():
    drawn = frames("error_shading", MODEL)
    for name, x, density, is_right in drawn["densities"].drop("region").rows():
        own, rival = (
            prior * bell.pdf(x) for prior, bell in (BELLS[name], BELLS["B" if name == "A" else "A"])
        )
        assert density == pytest.approx(own, abs=1e-4)
        assert is_right == (own > rival) or own == pytest.approx(rival)
    for name, region, x, size in drawn["errors"]["class", "region", "x", "size"].rows():
        (prior, bell), ends = BELLS[name], drawn["regions"]["start", "end"].row(region)
        low, middle, high = prior * bell.cdf([ends[0], x, ends[1]])
        assert size == pytest.approx(high - low)
        assert size < 1e-3 or middle == pytest.approx((low + high) / 2, abs=size / 10)


def test_contours_enclose_their_share_of_a_class():
    params = {"A": ([0, 0], [[1, 0.6], [0.6, 2]]), "B": ([2, 1], [[2, -0.5], [-0.5, 1]])}
    classes = {name: {"mean": mean, "covariance": cov} for name, (mean, cov) in params.items()}
    contours = frames("bayes", {"classes": classes})["contours"]
    for name, x, y, share in contours["class", "x", "y", "share"].rows():
        offset = np.subtract([x, y], params[name][0])
        assert stats.chi2(2).cdf(offset @ np.linalg.solve(params[name][1], offset)) == pytest.approx(share)
