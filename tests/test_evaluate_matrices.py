"""`evaluate` on matrices: several labels, one-hot truth and rival models."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import expit, logit, softmax
from sklearn import metrics

import rocreport

RANDOM = np.random.default_rng(5)
N, NAMES = 150, ["cat", "cow", "dog"]
Y = 1 * (RANDOM.random((N, 3)) < 0.4)
P, WORSE = (expit(RANDOM.normal(shift * (Y - 0.5) * [1, 2, 3])) for shift in (1, 0.3))
AUCS = metrics.roc_auc_score(Y, P, average=None).tolist()
CLASSES = RANDOM.integers(0, 3, N)
HOT, WORDS = np.eye(3)[CLASSES], np.array(NAMES)[CLASSES]
GOOD, POOR = (softmax(RANDOM.normal(shift * HOT), axis=1) for shift in (2, 0.5))
ACCURACY = metrics.accuracy_score(CLASSES, GOOD.argmax(1))


def job(*arguments, **options):
    (own,) = rocreport.evaluate(*arguments, resamples=100, **options).results["jobs"].values()
    return own


def areas(result):
    return {name: own["auc"] for name, own in result["labels"].items()}


def frame(values, pattern="{}", order=(0, 1, 2)):
    return pd.DataFrame(values, columns=list(map(pattern.format, NAMES))).iloc[:, list(order)]


@pytest.mark.parametrize(
    ("y", "scores"),
    [
        (Y, P),
        (Y == 1, P.astype("float32")),
        (Y.tolist(), P.tolist()),
        (sparse.csr_matrix(Y), sparse.csc_array(P)),
        (np.ma.array(Y), [np.c_[1 - own, own] for own in P.T]),
        (pd.DataFrame(Y), pl.DataFrame(P)),
        (pd.DataFrame(Y), pd.DataFrame(P).iloc[:, ::-1]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_kind_of_matrix(y, scores):
    assert areas(job(y, scores)) == pytest.approx(dict(zip("012", AUCS, strict=True)))


@pytest.mark.parametrize(
    ("y", "scores", "options"),
    [
        (frame(Y), frame(P, order=(2, 0, 1)), {}),
        (frame(Y, "y_{}"), frame(P, "p_{}", (1, 2, 0)), {}),
        (frame(Y), frame(P, "{} (risk)", (1, 2, 0)), {}),
        (pl.DataFrame(Y, schema=NAMES, orient="row"), P, {}),
        (Y, frame(P), {}),
        (Y, P, {"classes": NAMES}),
        (frame(Y), P[:, ::-1], {"classes": NAMES[::-1]}),
        (frame(Y).to_dict("list"), frame(P, order=(2, 1, 0)).to_dict("list"), {}),
        (NAMES, ["p_dog", "p_cat", "p_cow"], {"data": frame(Y).join(frame(P, "p_{}"))}),
    ],
)
def test_columns_pair_by_name(y, scores, options):
    assert areas(job(y, scores, **options)) == pytest.approx(dict(zip(NAMES, AUCS, strict=True)))


def test_calls_cutoffs_logits_and_the_design():
    weight = RANDOM.gamma(2, 1, N)
    f1 = pytest.approx(metrics.f1_score(Y, P >= 0.3, average="macro", sample_weight=weight))
    assert job(Y, P >= 0.3, weight=weight)["macro"]["f1"] == f1
    assert job(Y, P, cutoff=0.3, weight=weight)["macro"]["f1"] == f1
    assert job(Y, logit(P), scale="logit")["macro"] == job(Y, P)["macro"]
    assert list(job(Y, P, by=np.arange(N) % 2)["groups"]) == ["0", "1"]


def test_rival_models_of_several_labels():
    result = job(Y, {"old": frame(WORSE), "new": frame(P, order=(2, 0, 1))}, reference="old")
    gain = metrics.roc_auc_score(Y, P) - metrics.roc_auc_score(Y, WORSE)
    assert areas(result["models"]["new"]) == pytest.approx(dict(zip(NAMES, AUCS, strict=True)))
    assert result["models"]["new"]["versus"]["macro_auc"]["difference"] == pytest.approx(gain)


@pytest.mark.parametrize(
    ("y", "scores", "options"),
    [
        (HOT, GOOD, {}),
        (HOT, np.log(GOOD), {"scale": "logit"}),
        (HOT, GOOD.argmax(1), {}),
        (HOT, np.eye(3)[GOOD.argmax(1)], {}),
        (pd.get_dummies(WORDS, prefix="is"), frame(GOOD, "p_{}", (2, 0, 1)), {}),
        (frame(HOT, order=(2, 1, 0)), GOOD[:, ::-1], {}),
        (WORDS, frame(GOOD, "p_{}", (2, 0, 1)), {}),
        (WORDS, {"only": frame(GOOD, order=(2, 0, 1))}, {}),
    ],
)
def test_one_class_in_each_row(y, scores, options):
    result = job(y, scores, **options)
    assert (result["kind"], result["accuracy"]) == ("multiclass", ACCURACY)


def test_one_hot_truth_of_two_classes_is_an_roc_curve():
    for scores in (P[:, 0], np.c_[1 - P[:, 0], P[:, 0]]):
        assert job(np.eye(2)[Y[:, 0]], scores, jobs="roc")["scores"]["score"]["auc"] == pytest.approx(AUCS[0])


def test_one_hot_truth_with_a_chance_for_each_label_says_how_it_was_read(caplog):
    assert job(HOT, GOOD, jobs="multilabel")["kind"] == "multilabel"
    assert not caplog.messages
    assert job(HOT, GOOD / 2)["kind"] == "multilabel"
    assert "do not sum to 1, so each label is judged on its own" in caplog.text


def test_rival_models_of_graded_classes():
    models = {"old": POOR, "new": frame(GOOD, order=(2, 0, 1)), "calls": np.array(NAMES)[GOOD.argmax(1)]}
    result = job(WORDS, models, reference="old", order=np.array(NAMES))["models"]
    kappa = pytest.approx(metrics.cohen_kappa_score(CLASSES, GOOD.argmax(1), weights="quadratic"))
    assert result["new"]["quadratic_kappa"] == result["calls"]["quadratic_kappa"] == kappa
    gain = ACCURACY - metrics.accuracy_score(CLASSES, POOR.argmax(1))
    assert result["new"]["versus"]["accuracy"]["difference"] == pytest.approx(gain)
    assert job(HOT, {"old": POOR, "new": GOOD}, order=[0, 1, 2])["models"]["new"]["quadratic_kappa"] == kappa


def test_the_reference_goes_to_the_jobs_that_have_it():
    scores = {"marker": 40 * WORSE[:, 0], "risk": P[:, 0]}
    jobs = rocreport.evaluate(Y[:, 0], scores, reference="marker", resamples=100).results["jobs"]
    assert jobs["roc"]["scores"]["risk"]["versus"]["auc"]["difference"] > 0
    assert list(jobs["calibration"]["scores"]) == ["risk"]


def test_a_test_that_always_says_yes_finds_everyone():
    assert job(Y[:, 0], np.ones(N, bool))["scores"]["score"]["sensitivity"] == 1


def test_the_spec_builds_the_report_again(tmp_path):
    report = rocreport.evaluate(frame(Y == 1), {"a: b": P, "1.0": WORSE}, resamples=100)
    (tmp_path / "spec.yaml").write_text(report.spec, "utf-8")
    report.data["data"].write_csv(tmp_path / "data.csv")
    assert rocreport.build(tmp_path / "spec.yaml").results == report.results


@pytest.mark.parametrize(
    ("y", "scores", "words"),
    [
        (frame(Y), frame(P).rename(columns={"dog": "fox"}), "To pair them by position"),
        (frame(Y), frame(P).iloc[::-1], "same index in a different order"),
        (frame(Y), {"a": frame(P).iloc[::-1]}, "same index in a different order"),
        (frame(Y, order=(0, 0, 1)), P, "two columns of the same name"),
        (Y, P[:, :2], "has 2 columns, but there are 3 in `y`"),
        (Y, pd.DataFrame(P).add_prefix("p").iloc[:, ::-1], "unclear which is which in `y`"),
        (Y, P[1:], "differ in length"),
        (Y, {"a": P, "b": P[:, 0]}, "give every model a matrix"),
        (Y, [np.c_[1 - P[:, 0], P[:, 0]]] * 2 + [np.ones((N, 1))], "never varied in training"),
        (P, Y, "a label is 0 or 1"),
        (sparse.eye(10**6, format="csr"), P, "the limit is 1,000 labels"),
        (WORDS, {"a": pd.DataFrame(GOOD, columns=["u", "v", "w"])}, "classes=model.classes_"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(y, scores, words):
    with pytest.raises(rocreport.RocreportError) as caught:
        job(y, scores)
    assert words in str(caught.value)


def test_probabilities_of_many_classes_may_be_rounded_to_two_decimals():
    classes = np.arange(80) % 8
    rounded = np.full((80, 8), 0.065).round(2)
    rounded[np.arange(80), classes] = 0.55
    assert rounded.sum(axis=1) == pytest.approx(0.97)
    assert job(classes, rounded)["kind"] == "multiclass"
