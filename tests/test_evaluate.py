"""Arrays in: `rocreport.evaluate`, and what a report gives a Python program."""

import os

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from helpers import SPECS, python, tied_sample
from ruamel.yaml import YAML
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import rocreport

Y, P = tied_sample(1, 80)
AUC = roc_auc_score(Y, P)
WORDS = np.where(Y, "ill", "well")


def evaluate(*arguments, **options):
    return rocreport.evaluate(*arguments, resamples=100, **options)


def areas(report):
    return {name: each["auc"] for name, each in report.results["jobs"]["roc"]["scores"].items()}


def refusal(*arguments, **options):
    with pytest.raises(rocreport.RocreportError) as caught:
        evaluate(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    "wrap",
    [np.asarray, list, tuple, pd.Series, pl.Series, pa.array, lambda each: each[:, None], np.ma.array],
)
def test_any_kind_of_array(wrap):
    assert areas(evaluate(wrap(Y), wrap(P), jobs="roc")) == {"score": pytest.approx(AUC)}
    assert areas(evaluate(wrap(WORDS), wrap(P), positive="ill", jobs="roc")) == {"score": pytest.approx(AUC)}


@pytest.mark.parametrize("y", [Y == 1, 2 * Y - 1, Y * 1.0, pd.Series(Y).astype("category"), Y.astype(object)])
def test_labels_that_name_their_positive_class(y):
    assert areas(evaluate(y, P, jobs="roc")) == {"score": pytest.approx(AUC)}


@pytest.mark.parametrize(
    "holed",
    [
        [None, *P[1:]],
        np.r_[np.nan, P[1:]],
        pd.Series([pd.NA, *P[1:]], dtype="Float64"),
        pd.Series([pd.NA, *P[1:]], dtype=object),
        np.ma.array(P, mask=np.arange(80) == 0),
    ],
)
def test_a_missing_score_leaves_its_row_out(holed):
    found = evaluate(Y, holed, jobs="roc").results["jobs"]["roc"]["scores"]["score"]
    assert (found["n_dropped"], found["auc"]) == (1, pytest.approx(roc_auc_score(Y[1:], P[1:])))


def test_the_jobs_suit_the_scores():
    assert {"roc", "threshold", "calibration", "decision_curve"} <= set(evaluate(Y, P).results["jobs"])
    assert "calibration" not in evaluate(Y, 40 * P).results["jobs"]
    jobs = evaluate(Y, {"model": P, "marker": 40 * P, "rapid test": P > 0.5}).results["jobs"]
    assert list(jobs["calibration"]["scores"]) == ["model"]
    assert jobs["threshold"]["scores"]["rapid test"]["tp"] == ((P > 0.5) & (Y == 1)).sum()


def test_a_yes_no_test_that_is_worse_than_chance_keeps_its_cutoff():
    jobs = evaluate(Y, P < 0.5).results["jobs"]
    assert "roc" not in jobs
    assert jobs["threshold"]["scores"]["score"]["fp"] == ((P < 0.5) & (Y == 0)).sum()


def test_the_interval_of_a_high_auc_stays_below_one():
    found = evaluate([0] * 9 + [1, 0] + [1] * 9, range(20), jobs="roc").results["jobs"]["roc"]
    assert 0.99 < found["scores"]["score"]["auc_ci"][1] < 1


def test_predict_proba_of_two_classes_takes_the_positive_column():
    model = LogisticRegression().fit(P[:, None], WORDS)
    matrix = model.predict_proba(P[:, None])
    for scores in (matrix, matrix.tolist(), pd.DataFrame(matrix, columns=model.classes_)[["well", "ill"]]):
        assert areas(evaluate(WORDS, scores, positive="ill", jobs="roc")) == {"score": pytest.approx(AUC)}
    assert 'give `positive=` with "ill" or "well"' in refusal(WORDS, matrix)


def test_predict_proba_of_several_classes():
    x, y = load_iris(return_X_y=True)
    y = np.array([10, 9, 100])[y]  # In another order as text than as numbers.
    model = LogisticRegression().fit(x[:, :1], y)
    matrix = model.predict_proba(x[:, :1])
    wanted = pytest.approx(roc_auc_score(y, matrix, multi_class="ovr"))
    assert evaluate(y, matrix).results["jobs"]["multiclass"]["macro_auc"] == wanted
    backwards = evaluate(y, matrix[:, ::-1], classes=model.classes_[::-1])
    assert backwards.results["jobs"]["multiclass"]["macro_auc"] == wanted
    assert list(evaluate(y, {"a": matrix, "b": matrix}).results["jobs"]["multiclass"]["models"]) == ["a", "b"]
    one = areas(evaluate(y, matrix, positive=100, jobs="roc"))
    assert one == {"score": pytest.approx(roc_auc_score(y == 100, matrix[:, 2]))}
    assert "classes=model.classes_" in refusal(y[:100], matrix[:100])


def test_logits_and_percentages_are_risks():
    def brier(scores, **options):
        return evaluate(Y, scores, **options).results["jobs"]["calibration"]["scores"]["score"]["brier"]

    logit, wanted = np.log(P / (1 - P)), pytest.approx(np.mean((P - Y) ** 2))
    assert brier(logit, scale="logit") == wanted
    assert brier(np.c_[0 * P + 900, logit + 900], scale="logit") == wanted
    assert brier(100 * P, scale="percent") == wanted


def test_predicted_labels():
    called = np.where(P > 0.5, "ill", "well")
    found = evaluate(WORDS, [None, *called[1:]], positive="ill").results["jobs"]["threshold"]["scores"][
        "score"
    ]
    assert (found["tp"], found["n_dropped"]) == (((P > 0.5) & (Y == 1))[1:].sum(), 1)
    found = evaluate([0, 1, 2, 2, 1], [0, 1, 2, 1, 1]).results["jobs"]
    assert (list(found), found["multiclass"]["accuracy"]) == (["multiclass"], 0.8)


def test_columns_by_name_groups_and_a_cutoff():
    data = {"ill": Y, "risk": P, "site": ["a", "b"] * 40}
    for table in (data, pd.DataFrame(data), pl.DataFrame(data), pa.table(data)):
        jobs = evaluate("ill", ["risk"], by="site", cutoff=0.3, data=table, jobs=["roc", "threshold"])
        found = jobs.results["jobs"]
        assert found["roc"]["groups"]["a"]["scores"]["risk"]["auc"] == pytest.approx(
            roc_auc_score(Y[::2], P[::2])
        )
        assert found["threshold"]["scores"]["risk"]["threshold"] == 0.3


def test_a_rating_crossed_groups_and_labels_in_other_types():
    levels = ["low", "mid", "high"]
    rating = pd.Series(pd.Categorical.from_codes((3 * P).astype(int), levels, ordered=True), name="grade")
    wanted = {"grade": pytest.approx(roc_auc_score(Y, (3 * P).astype(int)))}
    for y, positive in ((Y, True), (Y == 1, 1), (WORDS.astype(bytes), "ill")):
        assert areas(evaluate(y, rating, positive=positive, jobs="roc")) == wanted
    groups = {"sex": ["f", "m"] * 40, "site": np.repeat(["a", "b"], 40)}
    for by in (list(groups.values()), pd.DataFrame(groups)):
        assert len(evaluate(Y, P, by=by, jobs="roc").results["jobs"]["roc"]["groups"]) == 4


def test_weights_clusters_and_folds():
    weight, unit = 1 + np.arange(80) % 3 / 2, np.arange(80) // 2
    assert areas(evaluate(Y, P, weight=weight)) == {
        "score": pytest.approx(roc_auc_score(Y, P, sample_weight=weight))
    }

    def score(*arguments, **options):
        return evaluate(*arguments, jobs="roc", **options).results["jobs"]["roc"]["scores"]["score"]

    twice = np.repeat(Y[:40], 2), np.repeat(P[:40], 2)
    assert score(*twice, cluster=unit)["auc_se"] > 1.3 * score(*twice)["auc_se"]
    each = score(Y, P, fold=np.arange(80) % 2)["folds"]["auc"]["each"]
    assert each["1"] == pytest.approx(roc_auc_score(Y[1::2], P[1::2]))


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((Y, P[1:]), {}, '"y" has 80 and "score" has 79'),
        ((Y, np.c_[P, 3 * P]), {}, "For several models, give a mapping"),
        ((Y, {0: P, 1: P[1:]}), {}, "differ in length"),
        ((np.c_[Y, Y], P), {}, "give every model a matrix"),
        (("ill", P), {}, "add `data=`"),
        ((Y, (each for each in P)), {}, "is a generator"),
        ((Y, P), {"weights": P}, 'Did you mean "weight"?'),
        ((Y, P), {"jobs": "roc", "cutoff": 0.5}, '`cutoff` is no option of "roc"'),
        ((WORDS, P), {}, "positive="),
        ((pd.Series(Y), pd.Series(P).sort_values()), {}, "same index in a different order"),
    ],
)
def test_a_mistake_is_named(arguments, options, words):
    assert words in refusal(*arguments, **options)


def test_build_takes_a_dict_of_arrays():
    spec = {"sources": {"rows": {"label": "y", "scores": "p"}}, "jobs": [{"kind": "roc"}]}
    assert areas(rocreport.build(spec, data={"rows": {"y": Y, "p": list(P)}})) == {"p": pytest.approx(AUC)}
    assert areas(rocreport.build(spec, data={"y": Y, "p": P})) == {"p": pytest.approx(AUC)}


def test_tables_are_frames_of_whole_numbers():
    report = evaluate(Y, P, jobs="roc")
    frame, found = report.tables["roc"]["auc"], report.results["jobs"]["roc"]["scores"]["score"]
    (low,) = (name for name in frame.columns if name.startswith("AUC") and name.endswith(", low"))
    assert frame.select(low.removesuffix(", low"), low).row(0) == (found["auc"], found["auc_ci"][0])


def test_the_spec_builds_the_report_again(tmp_path):
    report = evaluate(WORDS, {"1.10": P, "a: b": 1 - P}, positive="ill", by=[1, 2] * 40, title="yes")
    (tmp_path / "spec.yaml").write_text(report.spec, "utf-8")
    assert rocreport.build(tmp_path / "spec.yaml", report.data).results == report.results
    report.data["data"].write_csv(tmp_path / "data.csv")
    assert rocreport.build(tmp_path / "spec.yaml").results == report.results


def test_the_spec_of_a_file_keeps_its_prose():
    path = SPECS / "bayes_decision.yaml"
    assert YAML(typ="safe").load(rocreport.build(path).spec) == YAML(typ="safe").load(path)


def test_results_load_nothing_that_draws():
    script = (
        "import sys, rocreport; assert 'numpy' not in sys.modules; "
        "rocreport.evaluate([0, 1, 0, 1], [.1, .4, .5, .8]).results; "
        "print(*{'altair', 'jinja2', 'markdown_it', 'docx', 'pandas', 'pyreadstat'} & set(sys.modules))"
    )
    done = python("-c", script)
    assert (done.stdout, done.stderr) == ("\n", "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_is_told_to_spawn(tmp_path):
    (tmp_path / "work.py").write_text(
        "import multiprocessing, sys, rocreport\n"
        "def work():\n"
        "    return rocreport.evaluate([0, 1], [1, 2], jobs='roc').results['jobs']['roc']['kind']\n"
        "if __name__ == '__main__':\n"
        "    work()\n"
        "    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:\n"
        "        print(pool.apply(work))\n"
    )
    assert 'get_context("spawn")' in python(tmp_path / "work.py", "fork", timeout=120).stderr
    assert python(tmp_path / "work.py", "spawn", timeout=120).stdout == "roc\n"


GAPPED = [None if at % 7 == 0 else word for at, word in enumerate(WORDS.tolist())]
KNOWN = np.arange(80) % 7 > 0


@pytest.mark.parametrize(
    "labels",
    [
        pa.chunked_array(
            [pa.array(GAPPED[:40]).dictionary_encode(), pa.array(GAPPED[40:]).dictionary_encode()]
        ),
        pa.array(pd.Categorical(GAPPED, ["well", "ill"], ordered=True)),
        pd.Series(pd.arrays.ArrowExtensionArray(pa.array(GAPPED).dictionary_encode())),
        pd.Series(GAPPED).values,
        pd.Index(GAPPED),
        pd.Categorical(GAPPED),
        pd.Categorical(GAPPED, ["well", "ill"], ordered=True),
        pd.CategoricalIndex(GAPPED),
        pl.Series(GAPPED, dtype=pl.Categorical),
    ],
    ids=lambda labels: type(labels).__name__,
)
def test_a_missing_label_gets_no_class(labels):
    expected = pytest.approx(roc_auc_score(Y[KNOWN], P[KNOWN]))
    assert areas(evaluate(labels, P, positive="ill", jobs="roc")) == {"score": expected}


def test_a_missing_number_in_an_arrow_category_gets_no_class():
    labels = pa.chunked_array([pa.array(Y, mask=~KNOWN).dictionary_encode()])
    assert areas(evaluate(labels, P, jobs="roc")) == {
        "score": pytest.approx(roc_auc_score(Y[KNOWN], P[KNOWN]))
    }


def test_other_arrays_of_arrow_and_pandas():
    assert areas(evaluate(pc.run_end_encode(pa.array(Y)), P, jobs="roc")) == {"score": pytest.approx(AUC)}
    rating = pd.Categorical((P * 4).round().astype(int), ordered=True)
    assert areas(evaluate(Y, rating, jobs="roc")) == {"score": pytest.approx(roc_auc_score(Y, rating.codes))}
    index = pd.MultiIndex.from_product([list("ab"), list("cd") * 20])
    assert len(evaluate(Y, P, by=index, jobs="roc").results["jobs"]["roc"]["groups"]) == 4
    assert "has the shape (80, 2)" in refusal(index, P)


def test_jobs_may_name_columns_of_data():
    data = pd.DataFrame({"y": Y, "p": P, "Site": list("ab") * 40, "age": np.arange(80)})
    jobs = [
        {"kind": "roc", "by": ["site", {"column": "age", "edges": [40]}]},
        {"kind": "histogram", "column": "age"},
        {"kind": "threshold", "by": Y[::-1]},
    ]
    built = evaluate("y", "p", data=data, jobs=jobs).results["jobs"]
    assert list(built["roc"]["groups"]) == ["a, <40", "a, >=40", "b, <40", "b, >=40"]
    assert (built["histogram"]["median"], list(built["threshold"]["groups"])) == (39.5, ["0", "1"])


def test_a_whole_frame_gives_only_its_scores(caplog):
    numbers = np.random.default_rng(0).integers(10**8, 10**9, 80)
    frame = pd.DataFrame({"y": Y, "ssn": numbers.astype(str), "y_code": Y + 1, "p": P})
    assert areas(evaluate(frame["y"], frame, jobs="roc")) == {"p": pytest.approx(AUC)}
    assert '"ssn": it looks like an id' in caplog.text and '"y_code"' in caplog.text
    assert list(areas(evaluate(Y, dict(frame[["ssn", "p"]]), jobs="roc"))) == ["ssn", "p"]
    frame["patient"] = np.arange(80) // 2
    assert "give it as `cluster=`" in refusal(Y, frame)
    assert list(areas(evaluate(Y, frame, cluster=frame["patient"], jobs="roc"))) == ["p"]


@pytest.mark.parametrize("width", [2, 3])
def test_a_matrix_of_logits_too_large_for_the_softmax(width):
    logits = np.random.default_rng(0).normal(0, 30, (80, width))
    y = np.arange(80) % width
    loss = np.mean(np.logaddexp.reduce(logits, axis=1) - logits[np.arange(80), y])
    options = {"cutoff": 0.5} if width == 2 else {}
    jobs = evaluate(y, logits, scale="logit", **options).results["jobs"]
    if width == 2:
        assert jobs["threshold"]["scores"]["score"]["accuracy"] == np.mean(logits.argmax(1) == y)
    assert (jobs.get("multiclass") or jobs["calibration"]["scores"]["score"])["log_loss"] == pytest.approx(
        loss
    )


def test_a_message_names_arguments_and_leaves_cells_as_they_are():
    labels = np.where(Y, "`positive: x`", "spec: b")
    assert refusal(labels, P) == (
        'The source does not say which class is positive, and its labels are "`positive: x`" and "spec: b". '
        "Add `positive=` with the one that the scores should detect."
    )
    assert refusal([0, 1, 0, 1], ["2", "3", "4", "low"]).startswith('The data, row 4, column "score": "low"')
