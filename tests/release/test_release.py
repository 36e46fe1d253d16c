"""What commit a65eab6 gave: its specs, results, file names, flags, plugin, templates and Python interface.

The files beside this one are copies from that commit, or its output. They never change.
"""

import json
import math
import shutil
from pathlib import Path

import altair as alt
import pandas as pd
import pytest
import typer
from helpers import command, typed, write_spec

import rocreport
from rocreport.cli.commands import app

HERE = Path(__file__).parent
FILES = json.loads((HERE / "files.json").read_bytes())
FLAGS = {
    "build": "--output -o --results --static --templates --watch --open",
    "validate": "",
    "export": "--output -o --format --job --width --scale",
    "init": "--label --positive --output -o --example --sheet --encoding --decimal",
    "schema": "",
    "kinds": "",
}
# The random numbers behind a seed are not part of the promise.
RESAMPLED = ("threshold_ci", "out_of_bag", "average_precision_ci")


def assert_kept(old, new, at):
    """A later release may add keys and notes, and may define what was undefined."""
    name = at.rpartition(".")[2]
    if old is None or (name == "comparisons" and not old):
        return
    if name == "notes":
        assert {each["code"] for each in old} - {"interval-undefined"} <= {each["code"] for each in new}, at
    elif name in RESAMPLED:
        assert (type(old), len(old)) == (type(new), len(new)), at
    elif isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{at}.{key}"
            assert_kept(value, new[key], f"{at}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), at
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{at}[{index}]")
    elif isinstance(old, float):
        assert math.isclose(old, new, rel_tol=1e-7, abs_tol=1e-9), f"{at}: {old} became {new}"
    else:
        assert (type(old), old) == (type(new), new), at


@pytest.mark.parametrize("name", FILES)
def test_results_and_file_names(name, tmp_path):
    spec = HERE / f"specs/{name}.yaml"
    old = json.loads((HERE / f"results/{name}.json").read_bytes())
    assert_kept(old, rocreport.build(spec).results, name)
    done = command("export", spec, "-o", tmp_path, "--format", "json", "--format", "csv")
    assert done.returncode == 0, done.stderr
    assert set(FILES[name]) - {each.name for each in tmp_path.iterdir()} == set()


def test_commands_and_flags():
    commands = typer.main.get_command(app).commands
    for name, flags in FLAGS.items():
        assert set(flags.split()) <= {flag for each in commands[name].params for flag in each.opts}


def test_the_plugin(install, tmp_path):
    where = {"env": install(shutil.copytree(HERE / "plugin", tmp_path / "package")), "cwd": tmp_path}
    write_spec(tmp_path, typed([0, 0, 1, 0, 1], x=[1, 2, 3, 4, 5]), {"kind": "gains", "top": 0.2})
    assert command("build", "spec.yaml", "--results", "r.json", **where).returncode == 0
    found = json.loads((tmp_path / "r.json").read_bytes())["jobs"]["gains"]
    assert found["scores"] == {"x": {"gain": 0.5, "lift": 2.5}}
    page = (tmp_path / "spec.html").read_text("utf-8")
    for text in (">Share of the positives<", "hold 0.500 of the positives", "interpolated linearly"):
        assert text in page


def test_template_overrides(tmp_path):
    report = rocreport.build(HERE / "specs/tumours.yaml")
    page = report.save(tmp_path / "a.html", templates=HERE / "templates").read_text("utf-8")
    blocks = ["header", "summary 0.9375", "contents", "sections", "methods", "check True roc."]
    parts = [f"part-{each}" for each in ("summary", "section", "figure", "explorer", "table")]
    assert [each for each in blocks + parts if f"pinned-{each}" not in page] == []
    assert 'name="pinned"' in page


def test_a_python_program(tmp_path):
    frame = pd.DataFrame({"ill": [0, 0, 1, 0, 1, 1], "risk": [0.1, 0.3, 0.35, 0.4, 0.7, 0.9]})
    spec = {"sources": {"patients": {"label": "ill", "scores": "risk"}}, "jobs": [{"kind": "roc"}]}
    report = rocreport.build(spec, data={"patients": frame})
    assert isinstance(report, rocreport.Report)
    assert report.results["jobs"]["roc"]["scores"]["risk"]["auc"] == pytest.approx(8 / 9)
    chart = report.charts["roc"]["curves"]
    assert isinstance(chart, alt.TopLevelMixin)
    report.charts["roc"]["curves"] = chart.properties(title="Restyled")
    path = report.save(str(tmp_path / "a.html"), static=True, templates=None)
    assert (path, ">Restyled<" in path.read_text("utf-8")) == (tmp_path / "a.html", True)
    with pytest.raises(rocreport.RocreportError) as caught:
        rocreport.build(spec | {"jobs": [{"kind": "rock"}]}, {"patients": frame})
    assert len(caught.value.problems) == 1
