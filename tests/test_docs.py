"""The manual says what the product does."""

import re
import runpy
import tomllib

import duckdb
import polars as pl
import pytest
from helpers import ROOT, assert_same, results, tied_sample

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
    rows = re.findall(r"(?m)^\|[^|]+", (DOCS / "results.md").read_text("utf-8").partition("## Notes")[2])
    assert set(re.findall(r"`([a-z-]+)`", "".join(rows))) == made
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert [code for code in made if f'"{code}"' not in tests] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", DOCS / "index.md"], ids=lambda page: page.name)
def test_the_first_spec_builds(page, tmp_path):
    PATIENTS.write_csv(tmp_path / "patients.csv")
    (tmp_path / "spec.yaml").write_text(block(page, "yaml"))
    found = rocreport.build(tmp_path / "spec.yaml").results["jobs"]
    assert found["threshold"]["scores"]["s100b"]["sensitivity"] >= 0.9


def test_the_sources_of_the_spec_page_open(tmp_path):
    more = {"sodium": X, "site": ["Geneva", "Lyon"] * 30, "grade": ["low", "mid", "high"] * 20}
    pl.concat([PATIENTS, pl.DataFrame(more)], how="horizontal").write_excel(tmp_path / "patients.xlsx")
    job = "jobs: [{kind: threshold, source: published, cutoff: 1}]"
    (tmp_path / "spec.yaml").write_text(block(DOCS / "spec.md", "yaml") + job, "utf-8")
    assert rocreport.build(tmp_path / "spec.yaml").results["jobs"]["threshold"]["scores"]["test"]["tp"] == 37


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
