"""The manual says what the product does."""

import os
import re
import runpy
import shlex
import shutil
import tempfile
import tomllib
from pathlib import Path

import duckdb
import polars as pl
import pytest
from helpers import ROOT, assert_same, command, results, tied_sample

import rocreport
from rocreport.spec import registry

DOCS = ROOT / "docs"
Y, X = tied_sample(1, 60)
PATIENTS = pl.DataFrame({"outcome": ["Poor" if y else "Good" for y in Y], "s100b": X, "ndka": X[::-1]})


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)[1]


def test_generated_parts_are_current():
    refreshed = runpy.run_path(DOCS / "generate.py")["refreshed"]
    stale = [page.name for page in DOCS.rglob("*.md") if refreshed(page) != page.read_text("utf-8")]
    assert not stale, "Run python docs/generate.py"


def test_every_kind_has_a_page():
    own = {name for name, kind in registry.load_all()[0].items() if kind.__module__.startswith("rocreport.")}
    assert own == {page.stem for page in (DOCS / "kinds").iterdir()}


def test_every_note_is_listed_and_tested():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "rocreport").rglob("*.py"))
    made = set(re.findall(r'Note\(\s*"([a-z-]+)"', source))
    rows = re.findall(r"(?m)^- [^:]+", (DOCS / "results.md").read_text("utf-8").partition("## Notes")[2])
    assert set(re.findall(r"`([a-z-]+)`", "".join(rows))) == made
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert [code for code in made if f'"{code}"' not in tests] == []


def leading_example(page):
    found = re.search(r"(?s)```+(\w+)\n(.*?)```", page.read_text("utf-8"))
    return found.groups() if found else ("", "")


def led_by(language):
    """A kind's page shows a job that an example builds. The skipped pages' commands take minutes."""
    skipped = ("speed.md", "methods.md", "development.md")
    pages = [page for page in sorted(DOCS.rglob("*.md")) if page.name not in skipped]
    led = [page for page in pages if leading_example(page)[0] == language]
    led = [page for page in led if not leading_example(page)[1].startswith("- kind")]
    return pytest.mark.parametrize("page", led, ids=lambda page: page.name)


@pytest.fixture
def with_data(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "specs", tmp_path, dirs_exist_ok=True)
    shutil.copy(DOCS / "recipes/payments.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


def test_every_page_asks_a_question_before_its_first_example():
    leads = {page.name: page.read_text("utf-8").partition("```")[0] for page in DOCS.rglob("*.md")}
    assert [name for name, lead in leads.items() if "?" not in lead] == []


@led_by("yaml")
def test_a_leading_spec_builds_and_passes_its_checks(page, with_data):
    Path("spec.yaml").write_text(leading_example(page)[1], "utf-8")
    found = rocreport.build("spec.yaml").results
    assert found["jobs"] and all(check["passed"] for check in found["checks"])


@led_by("sh")
def test_leading_commands_run(page, with_data):
    lines = [shlex.split(line, comments=True) for line in leading_example(page)[1].splitlines()]
    if page.name == "index.md":  # It starts in an empty folder.
        os.chdir(tempfile.mkdtemp(dir="."))
    for arguments in (line[1:] for line in lines if line[0] == "rocreport"):
        done = command(*(word for word in arguments if word != "--open"))
        assert done.returncode == 0, done.stderr


def test_the_quick_starts_spec_passes_its_check(with_data):
    Path("spec.yaml").write_text(block(DOCS / "index.md", "yaml"))
    assert [check["passed"] for check in rocreport.build("spec.yaml").results["checks"]] == [True]


def test_the_lazy_frame_gets_its_paired_test(with_data):
    exec(block(DOCS / "large-data.md", "python"), names := {})
    in_memory = rocreport.build(names["spec"], {"scored": pl.read_csv("data/wdbc.csv")})
    assert "roc.scores.risk_full.versus.auc.p" in in_memory.metrics
    assert_same(names["report"].metrics, in_memory.metrics)


def test_the_plugin_pages_kind_draws(monkeypatch, tmp_path):
    exec(block(DOCS / "plugins.md", "python"), names := {"__name__": "gains"})
    load = registry.load
    monkeypatch.setattr(registry, "load", lambda kind: names["Gains"] if kind == "lift" else load(kind))
    report = rocreport.evaluate(Y, X, jobs="lift")
    assert report.curves["lift"]["gains"]["gain"][-1] == 1
    assert "Cumulative gains" in report.save(tmp_path / "report.html").read_text("utf-8")


def test_the_readmes_spec_builds(tmp_path):
    PATIENTS.write_csv(tmp_path / "patients.csv")
    (tmp_path / "spec.yaml").write_text(block(ROOT / "README.md", "yaml"))
    found = rocreport.build(tmp_path / "spec.yaml").results["jobs"]
    assert found["threshold"]["scores"]["s100b"]["sensitivity"] >= 0.9


def test_the_python_example_restyles_its_chart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(block(DOCS / "python.md", "python"), {})
    assert ">AUC 0.89<" in (tmp_path / "report.html").read_text("utf-8")


def test_the_sql_gives_the_results_of_the_rows():
    predictions = pl.DataFrame({"outcome": Y, "site": ["a", "b"] * 30, "risk": X / 3})
    with duckdb.connect() as connection:
        counts = (
            connection.register("predictions", predictions).sql(block(DOCS / "large-data.md", "sql")).pl()
        )
    source = {"label": "outcome", "scores": "risk", "round": 4}
    job = {"kind": "threshold", "by": "site"}
    assert len(counts) < len(predictions)
    assert_same(results(source | {"count": "n"}, job, frame=counts), results(source, job, frame=predictions))


def test_every_package_ships():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = {
        ".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "rocreport").rglob("__init__.py")
    }
    assert found - set(listed) == set()
