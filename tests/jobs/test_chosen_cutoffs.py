"""Cut-offs that the same rows chose: comparisons at them, out-of-bag values, and assured targets."""

import numpy as np
import pytest
from helpers import NORMALS, assert_same, refusal, result, results, spec_of, told, typed
from scipy.stats import binom

import rocreport
from rocreport.stats.cutoffs.order_statistic import assuring_hits, cases_needed, shortfall_chance

ASSURED = {"sensitivity": 0.9, "assured": True}


def draw(size=200, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(size) % 2
    shared, a, b = random.normal(size=(3, size))
    return y, shared + a + 2 * y, shared + b + 2 * y


def youden(y, x, weight):
    """By brute force, the cut-off with the largest J, and of equals the highest."""
    cutoffs = np.sort(x[(weight > 0) & ~np.isnan(x)])[::-1]
    weight = weight * ~np.isnan(x)
    j = (x >= cutoffs[:, None]) @ (weight * (y / (weight @ y) - (1 - y) / (weight @ (1 - y))))
    return cutoffs[j.round(12).argmax()]


def error_by_hand(y, a, b, weight, unit):
    """Of the difference in sensitivity, from resamples of whole units that choose both cut-offs again."""
    random, count, differences = np.random.default_rng(1), unit.max() + 1, []
    for _ in range(600):
        drawn = weight * np.bincount(random.integers(count, size=count), minlength=count)[unit]
        gap = (a >= youden(y, a, drawn)) * 1.0 - (b >= youden(y, b, drawn))
        differences.append(np.average(gap, weights=drawn * y * ~np.isnan(b)))
    return np.std(differences)


@pytest.mark.parametrize("design", ["none", "weight", "cluster", "gaps"])
@pytest.mark.parametrize("kind", ["threshold", "scorecard"])
def test_a_difference_has_the_error_of_choosing_both_cutoffs_again(kind, design):
    (y, a, b), weight, unit = draw(), np.ones(200), np.arange(200)
    if design == "weight":
        weight = np.random.default_rng(2).gamma(2, 1, 200)
    if design == "cluster":
        y, a, b, unit = (np.repeat(column[:50], 4) for column in (y, a, b, unit))
    if design == "gaps":
        b[:60] = np.nan
    source = typed(y, a=a, b=[None if np.isnan(x) else x for x in b], weight=weight, cluster=unit)
    source |= {"scores": ["a", "b"]} | ({design: design} if design in source["columns"] else {})
    job = {"kind": kind} | ({"measures": "sensitivity"} if kind == "scorecard" else {})
    test = results(source, job, resamples=2000)[kind]["comparisons"][0]
    assert test["difference_se"] == pytest.approx(error_by_hand(y, a, b, weight, unit), rel=0.1)
    assert "choosing those cut-offs again" in told(source, job)[1]


def test_half_samples_of_a_large_table_give_the_same_error():
    y, a, b = draw(3000)
    a, b = a.round(1), b.round(1)
    source = typed(y, a=a, b=b, w=np.ones(3000), id=np.arange(3000)) | {"scores": ["a", "b"]}
    merged, halved = (
        results(source | design, "threshold", resamples=2000)["threshold"]["comparisons"][0]["difference_se"]
        for design in ({}, {"cluster": "id"})
    )
    assert halved == pytest.approx(merged, rel=0.15)


def test_cutoffs_that_these_rows_did_not_choose_keep_mcnemars_test():
    y, a, b = draw()
    source = typed(y, a=a, b=b, c=a + b)
    stated = result(source, "threshold", cutoff=1, scores=["a", "b"])["comparisons"]
    mixed = source | {"scores": {"a": {"cutoff": 1}, "b": {"cutoff": 1}, "c": {}}}
    tests = result(mixed, "threshold")["comparisons"]
    assert [test["z"] is None for test in tests] == [True, False, False] * 2
    assert [tests[at]["p"] for at in (0, 3)] == [test["p"] for test in stated]
    spec = spec_of(source, {"kind": "threshold", "source": "data", "choose_on": "other"})
    spec["sources"]["other"] = typed(y, a=b, b=a, c=a + b)
    elsewhere = rocreport.build(spec)._draft.run.results["threshold"]
    assert "McNemar" in " ".join(elsewhere.sentences)
    assert [headline.out_of_bag for headline in elsewhere.headlines] == [None] * 3


def test_many_scores_are_compared_alike_in_any_order_of_rows():
    y, a, b = draw(400)
    scores = {f"s{at}": a * at + b for at in range(9)}
    forwards, backwards = (
        result(typed(y[::way], **{name: x[::way] for name, x in scores.items()}), "scorecard", measures="f1")
        for way in (1, -1)
    )
    assert_same(forwards["comparisons"], backwards["comparisons"])


def test_a_score_does_not_differ_from_its_copy():
    y, a, _ = draw()
    risk = 1 / (1 + np.exp(1 - a))
    tests = result(typed(y, a=risk, b=risk), "scorecard", measures=["f1", "net_benefit"])["comparisons"]
    assert [(test["difference"], test["difference_ci"], test["p"]) for test in tests] == [(0, None, 1)] * 2


def test_out_of_bag_values_agree_between_the_kinds_and_reach_the_reader():
    y, a, _ = draw()
    jobs = (
        "threshold",
        {"kind": "scorecard", "cutoff": "youden"},
        {"kind": "zones", "rule_out": -9, "rule_in": "youden"},
    )
    report = rocreport.build(spec_of(typed(y, a=a), *jobs, resamples=2000))
    threshold, card, zones = (job["scores"]["a"] for job in report.results["jobs"].values())
    se, sp, ppv, npv = map(threshold["out_of_bag"].get, ("sensitivity", "specificity", "ppv", "npv"))
    assert se + sp < threshold["sensitivity"] + threshold["specificity"]
    assert ppv == pytest.approx(se / (se + 1 - sp))
    assert npv == pytest.approx(sp / (sp + 1 - se))
    assert list(card["out_of_bag"].values()) == pytest.approx([se, sp, ppv, npv])
    assert list(zones["out_of_bag"]) == ["grey", "rule_in"]
    assert zones["out_of_bag"]["rule_in"] == pytest.approx(
        {"share": (se + 1 - sp) / 2, "risk": ppv}, abs=0.01
    )
    shown = report._draft.run.results["threshold"]
    assert [headline.out_of_bag.value for headline in shown.headlines] == [se, sp, ppv]
    assert "chosen on these data" in str(shown.findings[0])
    assert report.tables["threshold"]["main"]["Out of bag"].to_list() == [None, se, sp, ppv, npv]


@pytest.mark.parametrize(
    ("suffix", "words"), [("html", "<em>{:.3f}</em> out of bag"), ("md", "| {:.3f} |\n")]
)
def test_the_headline_figures_show_the_out_of_bag_value(tmp_path, suffix, words):
    y, a, _ = draw()
    report = rocreport.build(spec_of(typed(y, a=a), {"kind": "threshold", "show": ["measures"]}))
    report.save(path := tmp_path / f"report.{suffix}")
    value = report.results["jobs"]["threshold"]["scores"]["a"]["out_of_bag"]["ppv"]
    assert words.format(value) in path.read_text().split("These rows chose")[0]


@pytest.mark.parametrize(("target", "needed"), [(0.8, 14), (0.9, 29), (0.95, 59), (0.99, 299)])
def test_the_order_statistic_follows_the_binomial_tail(target, needed):
    assert cases_needed(target, 0.95) == needed
    assert (assuring_hits(target, needed - 1, 0.95), assuring_hits(target, needed, 0.95)) == (None, needed)
    tails = binom.sf(np.arange(501) - 1, 500, target)
    assert assuring_hits(target, 500, 0.95) == np.argmax(tails <= 0.05)
    assert shortfall_chance(target, 450, 500) == pytest.approx(tails[450])


def test_a_plain_target_says_how_often_it_is_missed():
    y, a, _ = draw()
    job = {"kind": "threshold", "cutoff": {"sensitivity": 0.9}}
    chance = results(typed(y, a=a), job)["threshold"]["scores"]["a"]["shortfall_chance"]
    assert chance == pytest.approx(binom.sf(89, 100, 0.9))
    assert told(typed(y, a=a), job)[0][1].endswith(
        "from 100 positives falls short of that in new data in up to 59% of studies."
    )
    clustered = typed(y, a=a, id=np.arange(200) // 4) | {"scores": "a", "cluster": "id"}
    assert told(clustered, job)[0][1].endswith("may fall short of that in new data.")


def test_an_assured_target_works_wherever_a_target_does():
    y, a, _ = draw()
    source = typed(y, a=a, w=1 + 9 * y) | {"scores": "a"}
    cutoff = result(source, "threshold", cutoff={"sensitivity": 0.96})["scores"]["a"]["threshold"]
    for own, kind, options, key in (
        ({}, "threshold", {"cutoff": ASSURED}, "threshold"),
        ({"weight": "w"}, "threshold", {"cutoff": ASSURED}, "threshold"),
        ({"scores": {"a": {"cutoff": ASSURED}}}, "threshold", {}, "threshold"),
        ({}, "scorecard", {"cutoff": {"recall": 0.9, "assured": True}}, "threshold"),
        ({}, "zones", {"rule_out": ASSURED}, "rule_out"),
    ):
        assert result(source | own, kind, **options)["scores"]["a"][key] == cutoff
    job = {"kind": "threshold", "cutoff": {"false_positive_rate": 0.1, "assured": True}}
    values = results(source, job, confidence=0.99)["threshold"]["scores"]["a"]
    assert values["tn"] >= 97
    assert values["shortfall_chance"] == pytest.approx(binom.sf(96, 100, 0.9))
    assert "to reach a specificity of 0.9 in new data, with 95% confidence." in told(source, job)[0][1]


@pytest.mark.parametrize(
    ("design", "cutoff", "words"),
    [
        ({}, {"sensitivity": 0.99}, 'takes at least 299 positives, but "a" has 100. Lower the target'),
        ({}, {"specificity": 1}, "No number of negatives can assure a specificity of 1."),
        ({}, {"ppv": 0.9}, "`ppv` cannot be assured. Remove `assured`"),
        ({}, {}, "Give exactly one of sensitivity, "),
        ({"weight": "n"}, ASSURED, "needs independent positives of equal weight"),
        ({"cluster": "n"}, ASSURED, "needs independent positives of equal weight"),
    ],
)
def test_a_target_that_cannot_be_assured_is_refused(design, cutoff, words):
    y, a, _ = draw()
    source = typed(y, a=a, n=np.arange(1, 201)) | {"scores": "a"} | design
    assert words in refusal(source, {"kind": "threshold", "cutoff": cutoff | {"assured": True}})


@pytest.mark.parametrize("kind", ["threshold", "error_shading"])
def test_a_model_has_nothing_to_assure(kind):
    assert "whose rates are exact. Remove it." in refusal(NORMALS, {"kind": kind, "cutoff": ASSURED})
