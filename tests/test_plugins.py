"""Kinds from other packages."""

import json
import shutil

import pytest
from helpers import ROOT, command, typed, write_spec

TABLE = typed([0, 0, 1, 0, 1], x=[1, 2, 3, 4, 5])


def test_the_example_plugin_gets_everything(install, tmp_path):
    package = shutil.copytree(ROOT / "examples/rocreport-gains", tmp_path / "package")
    where = {"env": install(package), "cwd": tmp_path}
    write_spec(tmp_path, TABLE, {"kind": "gains", "top": 0.2})
    assert command("build", "spec.yaml", "--results", "r.json", **where).returncode == 0
    assert json.loads((tmp_path / "r.json").read_bytes())["jobs"]["gains"]["scores"]["x"] == {
        "gain": 0.5,
        "lift": 2.5,
    }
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
        ("threshold", "", "claimed by both"),
    ],
)
def test_a_faulty_plugin_is_named_and_spares_other_specs(kind, code, words, tmp_path):
    (info := tmp_path / "faulty-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[rocreport.jobs]\n{kind} = faulty:Kind\n")
    (tmp_path / "faulty.py").write_text(code)
    environment = {"PYTHONPATH": str(tmp_path)}
    done = command("validate", write_spec(tmp_path, TABLE, kind), env=environment)
    assert (done.returncode, "faulty" in done.stderr, words in done.stderr) == (2, True, True)
    assert command("validate", write_spec(tmp_path, TABLE, "roc"), env=environment).returncode == 0
