"""`init` and `build` recognise one-hot truth, several labels, rival models and a second table."""

import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import command
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

import rocreport
from rocreport.cli.init import write_spec
from rocreport.spec import parsing
from rocreport.starter.table.request import Request

RANDOM = np.random.default_rng(5)
N, PETS = 60, ["cat", "dog", "eel"]
K, TAGS = RANDOM.integers(3, size=N), RANDOM.integers(2, size=(N, 3))
HOT = np.eye(3, dtype=int)[K]
OLD, NEW = (softmax(RANDOM.normal(gap * HOT), 1) for gap in (1, 2))
LOGITS = RANDOM.normal(2 * TAGS - 1)
Y, P = TAGS[:, 0], expit(LOGITS[:, 0])
AUC = pytest.approx(roc_auc_score(Y, P))


def named(pattern, matrix):
    return {pattern.replace("*", pet): column for pet, column in zip(PETS, matrix.T, strict=True)}


@pytest.fixture
def init(tmp_path, monkeypatch):
    """The source, the first job and the results of the spec that is written."""
    monkeypatch.chdir(tmp_path)

    def run(table, truth=None, **flags):
        (spec := tmp_path / "t.yaml").unlink(missing_ok=True)
        pd.DataFrame(table).to_csv("t.csv", index=False)
        if truth is not None:
            pd.DataFrame(truth).to_csv("truth.csv", index=False)
        write_spec(Request(tmp_path / "t.csv", truth=truth and tmp_path / "truth.csv", **flags), spec, [])
        written = parsing.read(spec)[0].value | {"resamples": 100}
        written["jobs"] = (job,) = written["jobs"][:1]
        return written["sources"]["data"], job, rocreport.build(written).results["jobs"][job["kind"]]

    return run


@pytest.mark.parametrize("label", [None, "is_*"])
def test_one_hot_truth(label, init):
    source, job, result = init(named("is_*", HOT == 1) | named("p_*", NEW) | {"male": Y}, label=label)
    assert (source["label"], job) == ("is_*", {"kind": "multiclass", "probabilities": "p_*"})
    assert result["accuracy"] == pytest.approx(np.mean(NEW.argmax(1) == K))


@pytest.mark.parametrize("flags", [{"label": "is_*", "positive": "dog"}, {"label": "is_dog"}])
def test_one_class_of_one_hot_truth(flags, init):
    source, _, result = init(named("is_*", HOT) | named("p_*", NEW), **flags)
    assert source["scores"] == ["p_dog"]
    assert result["scores"]["p_dog"]["auc"] == pytest.approx(roc_auc_score(K == 1, NEW[:, 1]))


@pytest.mark.parametrize(("row", "said"), [((1, 1, 0), "can have only one"), ((2, 0, 0), "neither 0 nor 1")])
def test_a_slip_in_one_hot_truth_makes_no_other_analysis(row, said, init):
    with pytest.raises(rocreport.RocreportError, match=said):
        init(named("is_*", np.vstack([row, HOT[1:]])) | named("p_*", NEW))


@pytest.mark.parametrize(
    ("truth", "outputs", "options"),
    [
        ("y_*", named("p_*", expit(LOGITS)), {"labels": "y_*", "probabilities": "p_*"}),
        ("*_true", named("*_logit", LOGITS), {"labels": "*_true", "scale": "logit"}),
        (
            "y_*",
            named("pred_*", (LOGITS > 0) * 1) | named("prob_*", expit(LOGITS)),
            {"probabilities": "prob_*"},
        ),
        ("y_*", named("y_*_p", expit(LOGITS)), {"labels": {pet: f"y_{pet}" for pet in PETS}}),
        ("*", named("p_*", expit(LOGITS)) | {"male": HOT[:, 0]}, {"labels": {pet: pet for pet in PETS}}),
    ],
)
def test_several_labels(truth, outputs, options, init):
    source, job, result = init(named(truth, TAGS) | outputs)
    assert ("label" in source, job["kind"], {name: job[name] for name in options}) == (
        False,
        "multilabel",
        options,
    )
    assert result["labels"]["cat"]["auc"] == AUC


def test_rival_models(init):
    rivals = named("p_old_*", OLD) | named("p_XGB_*", NEW)
    _, job, result = init({"y": np.array(PETS)[K]} | rivals, label="y")
    assert job["models"] == {"old": "p_old_*", "XGB": "p_XGB_*"}
    assert result["models"]["old"]["accuracy"] == pytest.approx(np.mean(OLD.argmax(1) == K))
    assert init({"y": np.array(PETS)[K]} | rivals, label="y", positive="cat")[0]["scores"] == [
        "p_old_cat",
        "p_XGB_cat",
    ]
    tagged = named("y_*", TAGS) | named("old_*", expit(-LOGITS)) | named("new_*", expit(LOGITS))
    assert init(tagged)[2]["models"]["new"]["labels"]["cat"]["auc"] == AUC


def test_decimal_commas_in_a_table_without_a_label(tmp_path):
    pd.DataFrame(named("p_*", NEW)).to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    with pytest.raises(rocreport.RocreportError, match="the columns are p_cat, p_dog and p_eel"):
        write_spec(Request(tmp_path / "t.csv"), None, [])


def test_two_tables(init):
    ids, order = np.array([f"c{at}" for at in range(N)]), RANDOM.permutation(N)
    for own, truth, join in [
        ({}, {"y": Y}, {"by": "position"}),
        ({"id": ids}, {"id": ids[order], "y": Y[order]}, {"on": "id"}),
        ({"index": range(N)}, {"index": 3 * order, "y": Y}, {"by": "position"}),
        ({"y": Y}, {"y": Y}, {"by": "position"}),
    ]:
        source, _, result = init(own | {"p": P}, truth, label="y")
        assert (source["join"], result["scores"]["p"]["auc"]) == ({"file": "truth.csv"} | join, AUC)
    with pytest.raises(rocreport.RocreportError, match=r"has 60 rows but truth\.csv has 59"):
        init({"p": P}, {"y": Y[1:]}, label="y")


def test_a_pipelines_output_beside_the_truth(init):
    output = {"label": np.where(P > 0.5, "LABEL_1", "LABEL_0"), "score": np.maximum(P, 1 - P)}
    with pytest.raises(rocreport.RocreportError, match=r"--label join\.label"):
        init(output, {"label": Y}, label="label")
    source, _, result = init(output, {"label": Y}, label="join.label")
    assert (source["scores"], result["scores"]["score"]["auc"]) == (
        {"score": {"confidence_in": "label"}},
        AUC,
    )


def test_the_commands_that_are_advised_for_two_arrays(tmp_path):
    np.save(tmp_path / "p.npy", P)
    np.save(tmp_path / "y.npy", Y)
    typed = ["init", "p.npy", "y.npy", "--names", "p"]
    assert "--truth-names" in command(*typed, cwd=tmp_path).stderr
    advised = command(*typed, "--truth-names", "y", cwd=tmp_path).stdout.partition("Next: rocreport ")[2]
    assert command(*shlex.split(advised), cwd=tmp_path).returncode == 0
    assert rocreport.build(tmp_path / "p.yaml").results["jobs"]["roc"]["scores"]["p"]["auc"] == AUC
