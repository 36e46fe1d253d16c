"""Kinds and measures from other packages."""

import json
import shutil

import numpy as np
import pytest
from helpers import ROOT, command, provide, tied_sample, typed, write_spec
from sklearn.metrics import fbeta_score

TABLE = typed([0, 0, 1, 0, 1], x=[1, 2, 3, 4, 5])


def built(folder, environment):
    done = command("build", "spec.yaml", "--results", "r.json", env=environment, cwd=folder)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "r.json").read_bytes())["jobs"]


def test_the_example_measure_gets_intervals_and_comparisons_under_a_design(install, tmp_path):
    environment = install(shutil.copytree(ROOT / "examples/rocreport-f2", tmp_path / "package"))
    y, a = tied_sample(1, 80)
    table = typed(y, a=a, b=a[::-1], id=np.arange(80) // 2) | {"scores": ["a", "b"], "cluster": "id"}
    write_spec(tmp_path, table, {"kind": "scorecard", "measures": "f2", "cutoff": 0.5})
    found = built(tmp_path, environment)["scorecard"]
    low, high = found["scores"]["a"]["f2_ci"]
    assert low < found["scores"]["a"]["f2"] == pytest.approx(fbeta_score(y, a >= 0.5, beta=2))
    assert found["comparisons"][0]["difference_se"] > 0.1 * (high - low)


@pytest.mark.parametrize(("group", "name"), [("jobs", "scorecard"), ("measures", "auc")])
def test_a_plugin_cannot_take_a_built_in_name(group, name, tmp_path):
    spec = write_spec(tmp_path, TABLE, {"kind": "scorecard", "measures": "auc"})
    done = command("validate", spec, env=provide(tmp_path, group, name, ""))
    assert done.returncode == 2
    assert f'"{name}" is claimed by both faulty (faulty:Kind) and rocreport (' in done.stderr


def test_a_faulty_measure_is_named(tmp_path):
    code = "from rocreport.job import Measure\nclass Kind(Measure):\n  def value(self, _): 1 / 0"
    spec = write_spec(tmp_path, TABLE, {"kind": "scorecard", "measures": "odd"})
    done = command("validate", spec, env=provide(tmp_path, "measures", "odd", code))
    assert (done.returncode, "The plugin faulty 1.0 failed" in done.stderr) == (2, True)


def test_the_example_plugin_gets_everything(install, tmp_path):
    package = shutil.copytree(ROOT / "examples/rocreport-gains", tmp_path / "package")
    where = {"env": install(package), "cwd": tmp_path}
    write_spec(tmp_path, TABLE, {"kind": "gains", "top": 0.2})
    assert command("build", "spec.yaml", "--results", "r.json", **where).returncode == 0
    found = json.loads((tmp_path / "r.json").read_bytes())["jobs"]["gains"]["scores"]["x"]
    assert found["gain_ci"][0] < found["gain"] == 0.5 < found["gain_ci"][1]
    assert ">Share of the positives<" in (tmp_path / "spec.html").read_text("utf-8")
    assert "gains-curves.svg" in command("export", "spec.yaml", "-o", "out", **where).stdout
    assert "that can be followed up" in command("schema", **where).stdout
    assert "highest-ranked" in command("kinds", **where).stdout
    write_spec(tmp_path, TABLE, {"kind": "gains", "top": 2})
    assert "`top` is 2, but must be at most 1" in command("validate", "spec.yaml", **where).stderr


@pytest.mark.parametrize(
    ("kind", "code", "words"),
    [
        ("odd", "import absent", "failed to load"),
        ("odd", "Kind = 3", "not a subclass"),
        (
            "odd",
            "from rocreport.job import Job\nclass Kind(Job):\n  def compute(self, _): 1 / 0",
            "ZeroDivisionError",
        ),
        ("odd", "from rocreport.job import Job\nclass Kind(Job):\n  show: int = 1", "an option `show`"),
        ("threshold", "", "claimed by both"),
    ],
)
def test_a_faulty_plugin_is_named_and_spares_other_specs(kind, code, words, tmp_path):
    environment = provide(tmp_path, "jobs", kind, code)
    done = command("validate", write_spec(tmp_path, TABLE, kind), env=environment)
    assert (done.returncode, "faulty" in done.stderr, words in done.stderr) == (2, True, True)
    assert command("validate", write_spec(tmp_path, TABLE, "roc"), env=environment).returncode == 0
