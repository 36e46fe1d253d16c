"""`init` recognises a table's shape, and writes a spec that builds."""

import os
import re

import numpy as np
import polars as pl
import pytest
from helpers import SPECS, command
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import rocreport
from rocreport.cli.init import draft_text, write_spec
from rocreport.spec import parsing
from rocreport.starter.table.request import Request

RANDOM = np.random.default_rng(0)
Y, K = np.arange(60) % 2, np.arange(60) % 3
Z = RANDOM.normal(2 * Y - 1, 1.5)
P = 1 / (1 + np.exp(-Z))
LOGITS = RANDOM.normal(2 * np.eye(3)[K], 1)
PETS = np.array(["cat", "dog", "eel"])


@pytest.fixture
def init(tmp_path):
    def run(table, label="y", positive=None, name="t.csv", **given):
        frame = None if isinstance(table, str) else pl.DataFrame(table)
        text = table if frame is None else frame.write_csv() if name == "t.csv" else frame.write_ndjson()
        (tmp_path / name).write_text(text, "utf-8")
        told = "\n".join(
            write_spec(Request(tmp_path / name, label, positive, **given), tmp_path / "s.yaml", [])
        )
        if label is None:
            return told
        spec = parsing.read(tmp_path / "s.yaml")[0].value
        jobs = rocreport.build(tmp_path / "s.yaml").results["jobs"]
        return spec["sources"]["data"], jobs, told + (tmp_path / "s.yaml").read_text("utf-8")

    return run


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ({"y": PETS[K], **{f"p_{pet}": softmax(LOGITS, 1)[:, at] for at, pet in enumerate(PETS)}}, "t.csv"),
        ({"y": K, "logits": LOGITS.tolist()}, "t.jsonl"),
        ({"y": PETS[K], "probs": softmax(LOGITS, 1).tolist()}, "t.jsonl"),
        (
            {"y": PETS[K], "prediction": PETS[LOGITS.argmax(1)], "confidence": softmax(LOGITS, 1).max(1)},
            "t.csv",
        ),
    ],
)
def test_several_classes(table, name, init):
    _, jobs, _ = init(table, name=name)
    assert list(jobs) == ["multiclass"]
    assert jobs["multiclass"]["accuracy"] == pytest.approx(np.mean(LOGITS.argmax(1) == K))


def test_of_two_classes_only_the_positive_probability_is_a_score(init):
    table = {"gold": [{"label": int(y)} for y in Y], "probs": np.c_[1 - P, P].tolist()}
    assert "gold.label: 0 (30), 1 (30)" in init(table, None, name="t.jsonl")
    assert init(table, "gold.label", name="t.jsonl")[0]["scores"] == ["probs[1]"]


def test_long_format(init):
    table = {
        "patient": [*range(60)] * 2,
        "y": [*Y] * 2,
        "model": ["a"] * 60 + ["b"] * 60,
        "risk": [*P, *P**2],
    }
    source, jobs, said = init(table)
    assert source["long"] == {"id": "patient", "name": "model", "value": "risk"}
    assert (jobs["roc"]["scores"]["b"]["n_positive"], "cluster" in said) == (30, False)


def test_logits_limits_and_the_columns_of_a_design(init):
    level = [f"{each:.2f}" if each > 0.5 else "<0.5" for each in np.exp(Z)]
    design = {"fold": K, "weight": RANDOM.random(60), "patient": np.arange(60) // 2}
    source, jobs, said = init({"y": Y, "logit": Z, "level": level, **design})
    assert source["scores"] == {"logit": {"scale": "logit"}, "level": {"limits": "rank"}}
    brier = np.average((P - Y) ** 2, weights=design["weight"])
    assert jobs["calibration"]["scores"]["logit"]["brier"] == pytest.approx(brier)
    assert all(
        each in said for each in ("# fold: fold", "weight: weight  # a guess", "cluster: patient  # a guess")
    )


def test_the_confidence_in_the_predicted_class_becomes_a_risk(init):
    words = np.array(["ham", "spam"])
    table = {"y": words[Y], "predicted": words[(P > 0.5) * 1], "prob": np.maximum(P, 1 - P)}
    source, jobs, said = init(table, positive="spam")
    assert (source["scores"]["prob"], "for the confidence" in said) == ({"confidence_in": "predicted"}, True)
    assert jobs["roc"]["scores"]["prob"]["auc"] == pytest.approx(roc_auc_score(Y, P))
    assert jobs["threshold"]["scores"]["predicted"]["sensitivity"] == pytest.approx(np.mean(P[Y == 1] > 0.5))


def test_a_table_between_spaces_and_one_without_a_header(init):
    rows = "".join(f"{y}  {p:.3f}\n" for y, p in zip(Y, P, strict=True))
    assert "y: 0 (30), 1 (30)" in init("y p\n" + rows, None)
    with pytest.raises(rocreport.RocreportError, match="--names id,label,score"):
        init(rows, None)
    assert init(rows, names=["y", "p"])[0]["scores"] == ["p"]


def test_names_that_yaml_would_misread(init):
    names = ["null", "a: b", "#1", "1.10", "it's", "x\ny", "[z]", "Aβ42", "yes", "*", "a,b", "007"]
    _, jobs, _ = init({"y": Y, **dict.fromkeys(names, Z)})
    assert list(jobs["roc"]["scores"]) == [" ".join(name.split()) for name in names]


def test_a_table_on_another_drive(tmp_path, monkeypatch):
    def refuse(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    (tmp_path / "t.csv").write_text("y,p\n0,0.1\n1,0.7\n")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", refuse)
        text, _ = draft_text(Request(tmp_path / "t.csv", "y"), [])
    assert parsing.parse(text, "s").value["sources"]["data"]["file"] == (tmp_path / "t.csv").as_posix()


def test_follow_up_waits_for_its_horizon(tmp_path):
    done = command("init", SPECS / "data/liver.csv", "--label", "status", "--positive", "died", cwd=tmp_path)
    assert "once you have set `horizon:`" in done.stdout
    with pytest.raises(rocreport.RocreportError, match="`time` needs a `horizon`"):
        rocreport.build(spec := tmp_path / "liver.yaml")
    spec.write_text(re.sub("# horizon: .*", "horizon: 1826.25", spec.read_text("utf-8")), "utf-8")
    areas = [rocreport.build(each).results["jobs"]["roc"]["scores"] for each in (spec, SPECS / "liver.yaml")]
    assert "days" not in areas[0] and areas[0]["risk_mayo"]["auc"] == areas[1]["risk_mayo"]["auc"]


def test_a_count_and_a_code_are_guessed_and_marked(init):
    source, jobs, said = init({"y": [*Y, 0, 1], "p": [*map(str, P), "-999", "NA"], "freq": [*(K + 1), 1, 1]})
    assert (source["count"], source["missing"], said.count("# a guess")) == ("freq", [-999, "NA"], 2)
    assert jobs["roc"]["scores"]["p"]["auc"] == pytest.approx(roc_auc_score(Y, P, sample_weight=K + 1))


@pytest.mark.parametrize(
    "column",
    [{"weight": np.linspace(50, 110, 60)}, {"wt": [0, *range(2500, 4270, 30)]}, {"N": np.arange(60) % 4}],
)
def test_what_may_as_well_be_a_measurement_is_asked_about(column, init):
    with pytest.raises(rocreport.RocreportError, match="If it is a score"):
        init({"y": Y, "p": P} | column)
