"""Exports and builds, from packages that are installed outside the checkout."""

import json
import re
import subprocess

import pytest
import vl_convert
from helpers import EXAMPLES, SPECS, awaken, command, python

FORMATS = ["svg", "png", "pdf", "json", "html", "csv"]


@pytest.fixture(scope="module")
def exported(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    options = ["--job", "best", "--width", "400", "--scale", "3", *(f"--format={each}" for each in FORMATS)]
    done = command("export", SPECS / "two_populations.yaml", "-o", ".", *options, env=wheel, cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder


def test_every_format_under_stable_names(exported):
    charts = [
        f"best-{name}.{kind}"
        for name in ("criterion", "distributions", "matrix", "point")
        for kind in FORMATS[:4]
    ]
    assert {each.name for each in exported.iterdir()} == {*charts, "best.html", "best-measures.csv"}
    svg = (exported / "best-point.svg").read_text("utf-8")
    width = int(re.search(r'width="(\d+)"', svg)[1])
    assert 400 < width < 500
    assert ('fill="#ffffff"' in svg, "var(" in svg) == (True, False)
    assert int.from_bytes((exported / "best-point.png").read_bytes()[16:20]) == 3 * width
    assert (exported / "best-point.pdf").read_bytes().startswith(b"%PDF")
    assert "One-point AUC 0.854" in vl_convert.vegalite_to_svg(
        json.loads((exported / "best-point.json").read_bytes())
    )


def test_the_html_is_interactive(exported, visit):
    page = visit(exported / "best.html")
    assert awaken(page) == 4
    page.press("[data-control=stop] input", "Home")
    assert page.inner_text("[data-readout=sensitivity]") == "1.000"


@pytest.fixture
def from_git(project, install):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*who, "commit", "-m", "All"]):
        subprocess.run(["git", *step], cwd=project, check=True, capture_output=True)
    return install(f"git+{project.as_uri()}")


@pytest.mark.parametrize("origin", ["wheel", "from_git"])
def test_an_installed_package_builds_every_example(origin, request, tmp_path):
    where = {"env": request.getfixturevalue(origin), "cwd": tmp_path}
    target = where["env"]["PYTHONPATH"]
    assert target in python("-c", "import rocreport.templates as t; print(t.__file__)", **where).stdout
    for name in EXAMPLES:
        for arguments in (["init", "--example", name], ["build", f"{name}.yaml"]):
            done = python(f"{target}/bin/rocreport", *arguments, **where)
            assert done.returncode == 0, done.stderr
        assert "<svg" in (tmp_path / f"{name}.html").read_text("utf-8")
