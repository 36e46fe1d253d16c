"""The kind `multiclass`, from a spec."""

import numpy as np
import polars as pl
import pytest
from helpers import SPECS, assert_same, codes, refusal, result, results, spec_of
from scipy.special import logit, softmax
from scipy.stats import binomtest, chi2, chi2_contingency, f
from sklearn import metrics

import rocreport
from rocreport.charts.palette import Palette
from rocreport.charts.plots import matrix
from rocreport.jobs.shared.curves import confusion_frame

WINE = {"file": str(SPECS / "data/wine.csv"), "label": "cultivar"}
JOB = {"kind": "multiclass", "probabilities": "p_*"}
OVERALL = ["accuracy", "balanced_accuracy", "macro_f1", "kappa", "macro_auc", "hand_till_auc", "log_loss"]


def draw(rows=150, classes=3, seed=0, signal=1.5):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % classes)
    return y, softmax(random.normal(np.eye(classes)[y] * signal), axis=1)


def table(y, p, **more):
    columns = {"y": y} | {f"p_{at}": each for at, each in enumerate(np.transpose(p))} | more
    return {"columns": {name: np.asarray(each).tolist() for name, each in columns.items()}, "label": "y"}


def found(source, **options):
    return results(source, JOB | options)["multiclass"]


def section(source, **options):
    return rocreport.build(spec_of(source, JOB | options))._draft.sections["multiclass"]


def message(job, code):
    (note,) = (each["message"] for each in job["notes"] if each["code"] == code)
    return note


def without_errors(job):
    def kept(values):
        return {name: each for name, each in values.items() if not name.endswith(("_se", "_ci", "notes"))}

    classes = {name: kept(own) | {"n": 0} for name, own in job["classes"].items()}
    return kept(job) | {"n": 0, "classes": classes, "equal_recalls": None}


def test_each_class_equals_scikit_learn_and_has_exact_intervals():
    y, p = draw()
    job, called = found(table(y, p), top_k=2), p.argmax(axis=1)
    expected = np.transpose(metrics.precision_recall_fscore_support(y, called))
    for at, own in enumerate(job["classes"].values()):
        assert [own[name] for name in ("precision", "recall", "f1", "n")] == pytest.approx(expected[at])
        assert own["auc"] == pytest.approx(metrics.roc_auc_score(y == at, p[:, at]))
        assert own["recall_ci"] == pytest.approx(binomtest(sum(called[y == at] == at), 50).proportion_ci())
    hits = int(metrics.top_k_accuracy_score(y, p, k=2, normalize=False))
    assert job["top_k"] == {"2": pytest.approx(hits / 150)}
    assert job["top_k_ci"]["2"] == pytest.approx(binomtest(hits, 150).proportion_ci())
    assert job["accuracy_se"] == pytest.approx(np.std(y == called, ddof=1) / np.sqrt(150))
    assert [list(row.values()) for row in job["confusion"].values()] == metrics.confusion_matrix(
        y, called
    ).tolist()
    assert all(job[f"{name}_ci"][0] < job[name] < job[f"{name}_ci"][1] for name in OVERALL)
    assert codes(job) == []


@pytest.mark.parametrize("interval", ["delong", "logit"])
@pytest.mark.parametrize("design", [{}, {"weight": "w", "cluster": "id", "strata": "half"}])
def test_a_class_has_the_auc_that_roc_gives(design, interval):
    y, p = draw()
    more = {"w": np.arange(150) % 7 + 0.5, "id": np.arange(150) // 3, "half": np.arange(150) // 75}
    source = table(y, p.round(1), **more) | design | {"scores": ["p_1"], "positive": 1, "negative": "rest"}
    jobs = results(source, JOB, "roc", auc_interval=interval)
    own, other = jobs["multiclass"]["classes"]["1"], jobs["roc"]["scores"]["p_1"]
    for name in ("auc", "auc_se", "auc_ci"):
        assert own[name] == pytest.approx(other[name])


def test_a_pattern_takes_the_labels_spelling_and_leaves_other_columns_alone():
    mapped = result(WINE, "multiclass", probabilities={"A": "p_a", "B": "p_b", "C": "p_c"})
    assert found(WINE) == mapped
    y, p = draw()
    source = table(y, p, p_site=y % 2, p_weight=y + 1) | {"weight": "p_weight"}
    assert list(found(source, by="p_site")["classes"]) == ["0", "1", "2"]


def test_a_pattern_reaches_into_a_column_of_lists():
    y, p = draw()
    frame = pl.DataFrame({"y": y, "logits": np.log(p).tolist()})
    jobs = results({"label": "y"}, JOB | {"probabilities": "logits[*]", "scale": "logit"}, frame=frame)
    assert_same(jobs["multiclass"], found(table(y, p)))


def test_logits_and_predicted_labels_agree_with_probabilities():
    y, p = draw()
    plain = found(table(y, p))
    assert_same(found(table(y, np.log(p) + y[:, None]), scale="logit"), plain)
    of_labels = result(table(y, p, called=p.argmax(axis=1) + 0.0), "multiclass", predicted="called")
    assert "macro_auc" not in of_labels
    for name in ("accuracy_ci", "kappa", "macro_f1_ci", "confusion"):
        assert of_labels[name] == plain[name]


def test_weights_equal_repeated_rows_on_any_scale():
    y, p = draw()
    n = np.random.default_rng(1).integers(0, 4, 150)
    repeated = found(table(np.repeat(y, n), np.repeat(p, n, axis=0)), top_k=2)
    assert_same(found(table(y, p, n=n) | {"count": "n"}, top_k=2), repeated)
    weighted = found(table(y, p, w=n) | {"weight": "w"}, top_k=2)
    assert_same(without_errors(weighted), without_errors(repeated))
    assert weighted["macro_auc_se"] > 1.2 * repeated["macro_auc_se"]
    tiny = found(table(y, p, w=n * 1e-30) | {"weight": "w"}, top_k=2)
    assert tiny["confusion"]["0"]["0"] == pytest.approx(
        repeated["confusion"]["0"]["0"] * 1e-30, rel=1e-9, abs=0
    )
    assert_same(tiny | {"confusion": None}, weighted | {"confusion": None})


def test_copies_within_a_cluster_add_no_information():
    y, p = draw()
    copies = table(np.repeat(y, 3), np.repeat(p, 3, axis=0), id=np.repeat(np.arange(150), 3))
    once, clustered = found(table(y, p)), found(copies | {"cluster": "id"})
    for name in OVERALL:
        assert clustered[f"{name}_se"] == pytest.approx(once[f"{name}_se"])


def test_groups_and_folds_equal_their_rows_alone():
    y, p = draw(300)
    part = np.arange(300) % 3
    job = found(table(y, p, part=part) | {"fold": "part"}, top_k=2)
    grouped = found(table(y, p, part=part), top_k=2, by="part")
    alone = [found(table(y[part == at], p[part == at]), top_k=2) for at in range(3)]
    for at, own in enumerate(alone):
        of_the_job = {name: own[name] for name in ("kind", "notes", "equal_recalls")}
        assert_same(grouped["groups"][str(at)] | of_the_job, own)
    for name in OVERALL:
        values, errors = (np.array([own[each] for own in alone]) for each in (name, f"{name}_se"))
        assert list(job["folds"][name]["each"].values()) == pytest.approx(values)
        assert job["folds"][name]["mean_se"] == pytest.approx(np.sqrt(np.sum(errors**2)) / 3)
    assert job["folds"]["top_k"]["2"]["mean"] == pytest.approx(job["top_k"]["2"])
    assert [each["measure"] for each in grouped["heterogeneity"]] == [
        "accuracy",
        "balanced_accuracy",
        "macro_auc",
    ]
    right = np.array([[own["accuracy"], 1 - own["accuracy"]] for own in alone]) * alone[0]["n"]
    assert grouped["heterogeneity"][0]["chi2"] == pytest.approx(chi2_contingency(right).statistic)
    for test in grouped["heterogeneity"][1:]:
        values, ends = (logit([own[test["measure"] + end] for own in alone]) for end in ("", "_ci"))
        errors = np.ptp(ends, axis=1) / (2 * 1.959963984540054)
        statistic = np.sum(((values - np.average(values, weights=errors**-2)) / errors) ** 2)
        assert (test["chi2"], test["df"], test["p"]) == pytest.approx((statistic, 2, chi2.sf(statistic, 2)))


def test_a_gap_between_bands_leads_the_findings_and_draws_as_a_trend():
    y, p = draw(300, signal=3)
    age = np.arange(300) // 4
    p[age >= 50] = p[age >= 50][::-1]
    made = section(table(y, p, age=age), by={"column": "age", "edges": [25, 50]})
    assert "of the classifier differs by age (p < 0.001)" in str(made.findings[0])
    assert ' for ">=50" and ' in str(made.findings[0])
    assert made.charts["groups-accuracy"].layer[0].data["group"].to_list() == ["<25", "25-50", ">=50"]


def test_findings_headlines_and_methods():
    made = section(WINE, top_k=2)
    assert list(map(str, made.findings)) == [
        "Across 3 classes, the accuracy is 0.775 (95% CI 0.707 to 0.834), where always calling the commonest "
        "class gives 0.399.",
        "The classes' recalls differ (p = 0.034). In these data the weakest class is C, with a recall of "
        "0.646 (95% CI 0.495 to 0.778).",
        "The commonest mistake is that 20.8% of the rows labelled C are called B.",
    ]
    assert [each.measure for each in made.result.headlines] == [
        "Accuracy",
        "Top-2 accuracy",
        "Macro F1",
    ]
    methods = " ".join(made.result.sentences)
    for words in (
        "178 rows, from wine.csv",
        "Hand and Till (2001)",
        "Clopper and Pearson",
        "influence values",
    ):
        assert words in methods
    y, p = draw()
    folded = section(table(y, p, k=np.arange(150) % 2) | {"fold": "k"})
    assert "Means over the folds of k" in " ".join(folded.result.sentences)


def test_a_class_without_rows_stays_out_of_the_means():
    y, p = draw(200, 4)
    y, p = y[y != 1], p[y != 1]
    job, called = found(table(y, p)), p.argmax(axis=1)
    assert job["macro_f1"] == pytest.approx(metrics.f1_score(y, called, labels=[0, 2, 3], average="macro"))
    assert job["macro_auc"] == pytest.approx(
        np.mean([metrics.roc_auc_score(y == at, p[:, at]) for at in (0, 2, 3)])
    )
    assert [job["classes"]["1"][name] for name in ("n", "precision", "recall", "auc")] == [0, 0, None, None]
    assert f"For {sum(called == 1)} rows, such a class was called" in message(job, "class-undefined")


def test_one_class_a_constant_guess_and_a_perfect_one():
    y, p = draw()
    single = section(table(y * 0, p))
    assert single.result.values["macro_auc"] is single.result.values["hand_till_auc"] is None
    constant, perfect = (result(table(y, p, c=each), "multiclass", predicted="c") for each in (y * 0, y))
    assert (constant["kappa"], constant["kappa_ci"], constant["classes"]["1"]["precision"]) == (0, None, None)
    assert (perfect["macro_f1"], perfect["accuracy_ci"]) == (1, pytest.approx([0.025 ** (1 / 150), 1]))
    assert perfect["balanced_accuracy_ci"] == pytest.approx([1 - (1 - 0.025 ** (1 / 50)) / 3**0.5, 1])
    assert "no interval for the weighted F1 or kappa." in message(perfect, "interval-undefined")


def calls(hits, sizes, **more):
    """A source of predicted labels, in which each class has so many hits."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    right = np.concatenate([np.arange(size) < own for own, size in zip(hits, sizes, strict=True)])
    return table(y, [], called=np.where(right, y, (y + 1) % len(sizes)), **more), y, right


@pytest.mark.parametrize(("hits", "is_named"), [([30, 36, 22, 33], True), ([30, 35, 26, 33], False)])
def test_a_weakest_class_is_named_only_after_pearsons_test(hits, is_named):
    made = section(calls(hits, [40] * 4)[0], probabilities=None, predicted="called")
    expected = chi2_contingency([hits, 40 - np.array(hits)])
    assert list(made.result.values["equal_recalls"].values()) == pytest.approx(
        [expected.statistic, 3, expected.pvalue]
    )
    assert ("the weakest class is 2" in str(made.findings[1])) == is_named
    assert ("No clear difference" in str(made.findings[1])) != is_named


def test_recalls_under_a_design_equal_the_rao_scott_test_by_hand():
    random = np.random.default_rng(0)
    weight, site = random.gamma(2, 1, 120), random.permutation(np.arange(120) % 30)
    source, y, right = calls([30, 20, 25], [40, 30, 50], w=weight, site=site)
    job = result(source | {"weight": "w", "cluster": "site"}, "multiclass", predicted="called")
    totals, pooled = np.bincount(y, weight), np.average(right, weights=weight)
    sums = np.zeros((30, 3))
    np.add.at(sums, (site, y), weight * (right - pooled))
    covariance = 30 * np.cov(sums / totals, rowvar=False)
    recalls = np.bincount(y, weight * right) / totals
    form = np.diag(totals) - np.outer(totals, totals) / totals.sum()
    effects = np.linalg.eigvals(form @ covariance).real
    ratio, df = recalls @ form @ recalls / effects.sum(), effects.sum() ** 2 / np.sum(effects**2)
    freedom = weight.sum() ** 2 / np.sum(np.bincount(site, weight) ** 2) - 1
    assert list(job["equal_recalls"].values()) == pytest.approx(
        [ratio * df, df, f.sf(ratio, df, freedom * df)]
    )


def test_a_small_class_extends_the_mean_to_the_exact_limits():
    hits, sizes = np.array([180, 170, 5]), [200, 200, 5]
    job = result(calls(hits, sizes)[0], "multiclass", predicted="called")
    lows = [binomtest(own, size).proportion_ci().low for own, size in zip(hits, sizes, strict=True)]
    below = np.linalg.norm(hits / sizes - lows) / 3
    assert job["balanced_accuracy_ci"][0] == pytest.approx(np.mean(hits / sizes) - below)
    large = result(calls([180, 170, 150], [200] * 3)[0], "multiclass", predicted="called")
    width = np.ptp(large["balanced_accuracy_ci"])
    assert width == pytest.approx(2 * 1.96 * large["balanced_accuracy_se"], rel=0.01)


def test_notes_on_the_probabilities():
    y, p = draw()
    p[:2], p[2], p[3], p[4, 0] = 1 / 3, 0.1, np.eye(3)[(y[3] + 1) % 3], 0.5
    source = table(y, p)
    source["columns"]["p_0"][4] = None
    job = found(source, top_k=2)
    assert "1 row with a missing value" in message(job, "rows-dropped")
    assert "do not sum to 1 for 1 row" in message(job, "probabilities-sum")
    assert "most probable for 3 rows. For 4 rows, a tie decides" in message(job, "tied-optimum")
    assert "of 0 for 1 row" in message(job, "certain-risks")
    assert job["log_loss"] is None
    y, p = draw()
    assert "look like probabilities" in message(found(table(y, p), scale="logit"), "probabilities-sum")
    assert 'classes "0" and "1" is under 0.5' in message(found(table(y, p[:, [1, 0, 2]])), "auc-below-half")


def test_notes_on_small_classes_groups_and_folds():
    y, p = draw(27, signal=2)
    small = found(table(y, p))
    assert 'classes "0", "1" and "2"' in message(small, "few-events")
    delong = results(table(y, p), JOB, auc_interval="delong")["multiclass"]
    assert "reaches 1, where it holds the truth too seldom" in message(delong, "interval-at-limit")
    y, p = draw()
    part = np.where(y == 0, "a", np.where(np.arange(150) % 2, "a", "b"))
    source = table(y, p, part=part)
    grouped = found(source, by="part")
    assert 'the group "b"' in message(grouped, "group-undefined")
    assert [each["measure"] for each in grouped["heterogeneity"]] == ["accuracy"]
    assert 'the fold "b"' in message(found(source | {"fold": "part"}), "fold-undefined")
    assert 'in the group "<15"' in message(
        found(table(y, p, at=np.arange(150)), by={"column": "at", "edges": 15}), "few-events"
    )


def test_a_group_without_a_complete_row():
    y, p = draw()
    source = table(y, p, part=["a"] + ["b", "c"] * 74 + ["b"])
    source["columns"]["p_0"][0] = None
    values = found(source, by="part", top_k=2)["groups"]["a"]
    assert [values[name] for name in ("n", *OVERALL)] == [0, *[None] * 7]


def test_letter_case_tells_classes_apart_only_when_asked():
    y, p = draw()
    source, columns = table(np.array(list("aAb"))[y], p), {"a": "p_0", "A": "p_1", "b": "p_2"}
    made = section(source | {"match": "exact"}, probabilities=columns)
    assert made.result.values["kappa"] == found(table(y, p))["kappa"]
    colours = [each.encoding.color["scale"]["range"] for each in made.charts["curves"].layer[1:2]]
    assert len(set(colours[0])) == 3
    assert "set `match: exact`" in refusal(source, JOB | {"probabilities": columns})


def test_many_classes_show_the_weakest_and_export_the_rest():
    y, p = draw(120 * 12, 120, signal=4)
    p[y == 7] = p[y == 9]
    frame = pl.DataFrame(table(y, p)["columns"])
    report = rocreport.build(spec_of({"label": "y"}, JOB), {"data": frame})
    made, job = report._draft.sections["multiclass"], report.results["jobs"]["multiclass"]
    assert [name for each in made.shown_figures for name in each.charts] == [
        "recall",
        "weakest",
        "confused",
        "reliability",
    ]
    assert "the weakest class is 7, with a recall of 0.000" in str(made.findings[1])
    assert str(made.findings[2]).endswith("% of the rows labelled 7 are called 9.")
    assert sum(map(len, job["confusion"].values())) < 600
    assert job["confusion"]["7"]["7"] == 0
    counts = metrics.confusion_matrix(y, p.argmax(axis=1))
    assert [row[1:] for row in made.tables["confusion"].rows] == counts.tolist()
    assert made.tables["confusion"] not in made.parts
    assert len(made.charts["confusion"].layer[0].data) == np.count_nonzero(counts)
    assert "lowest AUC" in str(made.charts["curves"].title)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"probabilities": None}, "needs `probabilities`"),
        ({"predicted": "y"}, "not both"),
        ({"probabilities": None, "predicted": "y", "top_k": 2}, "`top_k` needs `probabilities`"),
        ({"probabilities": "p_0"}, "Put one `*`"),
        ({"probabilities": "q_*"}, 'No column of a typed table fits "q_*"'),
        ({"probabilities": {"0": "p_0", "1": "p_1"}}, 'no probability for the label "2", first in row'),
        ({"probabilities": {"0": "p_0", "1": "p_1", "two": "p_2"}}, 'and no row has the class "two"'),
        ({"probabilities": {"0": "p_0", "1": "p_1", "2": "z"}}, "add `scale: logit` to the job"),
        ({"probabilities": {"0": "p_0", "1": "p_1", "2": "blank"}}, "has both a label and"),
        ({"probabilities": None, "predicted": "word"}, 'has "a", "b" and "c", but the labels are "0"'),
        ({"top_k": 4}, "no top 4 among 3 classes"),
    ],
)
def test_refusals(options, expected):
    y, p = draw(30)
    source = table(y, p, z=-p[:, 2], word=np.array(list("abc"))[y], blank=[None] * 30)
    assert expected in refusal(source, JOB | options)


def test_follow_up_and_a_class_spelt_as_missing_are_refused():
    y, p = draw(30)
    followed = table(y, p, t=y + 1) | {"time": "t", "horizon": 2, "positive": 1, "negative": "rest"}
    assert "follow-up can end before the class is known" in refusal(followed, JOB)
    regions, columns = table(np.array(["EU", "NA", "SA"])[y], p), {"EU": "p_0", "NA": "p_1", "SA": "p_2"}
    assert "Set `missing: []`" in refusal(regions, JOB | {"probabilities": columns})
    assert found(regions | {"missing": []}, probabilities=columns)["classes"]["NA"]["n"] == 10


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([[12000, 0], [1, 3]], ["12,000", "0", "1", "3"]),
        ([[0.5, 0.0], [0.125, 0.375]], ["0.5000", "0.0000", "0.1250", "0.3750"]),
        ([[12345.6, 0.0], [0.5, 31.25]], ["12,346", "0", "0.5", "31.25"]),
        ([[148_082_719.0, 999_999.0], [999_970_000.0, 2.5e12]], ["148.1M", "999,999", "1B", "2.5T"]),
        ([[1.234e-5, 0.0], [2e-5, 3e-4]], ["1.234e−5", "0", "2e−5", "0.0003"]),
    ],
)
def test_the_matrix_spells_counts_probabilities_and_weights(counts, expected):
    cells = matrix.confusion(["a", "b"], confusion_frame(["a", "b"], np.array(counts)), Palette()).data
    assert cells["text"].to_list() == expected
