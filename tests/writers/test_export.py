"""Exports and builds, from packages that are installed outside the checkout."""

import json
import re
import statistics
import subprocess
from xml.etree import ElementTree

import pytest
import vl_convert
from helpers import EXAMPLES, SPECS, awaken, command, python
from PIL import Image, ImageOps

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
    assert {each.name for each in exported.iterdir()} == {
        *charts,
        "best.html",
        "best-main.csv",
        "best-measures.csv",
    }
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


def export(folder, *options):
    done = command("export", SPECS / "two_populations.yaml", "--job", "best", "-o", folder, *options)
    assert done.returncode == 0, done.stderr
    return folder


def point_sizes(path):
    """The printed size of each text in an SVG whose width is in millimetres."""
    root = ElementTree.parse(path).getroot()
    found = []

    def walk(element, scale):
        if shrunk := re.search(r"scale\(([0-9.]+)\)", element.get("transform", "")):
            scale *= float(shrunk[1])
        if element.tag.endswith("text"):
            found.append(scale * float(element.get("font-size").removesuffix("px")))
        for child in element:
            walk(child, scale)

    walk(
        root, float(root.get("width").removesuffix("mm")) * 72 / 25.4 / float(root.get("viewBox").split()[2])
    )
    return found


def test_a_journal_column(tmp_path):
    formats = (f"--format={each}" for each in ("tiff", "png", "pdf", "svg"))
    export(tmp_path, "--size", "85mm", "--dpi", "600", "--no-titles", *formats)
    for name in ("point", "distributions", "matrix"):
        for kind in ("tiff", "png"):
            with Image.open(tmp_path / f"best-{name}.{kind}") as image:
                assert (image.width, round(image.info["dpi"][0])) == (round(85 / 25.4 * 600), 600)
                assert image.convert("RGBA").getextrema()[3] == (255, 255)
                left, _, right, _ = ImageOps.invert(image.convert("L")).getbbox()
                assert right - left > 0.9 * image.width
        box = re.search(rb"MediaBox \[0 0 ([0-9.]+)", (tmp_path / f"best-{name}.pdf").read_bytes())
        assert float(box[1]) == pytest.approx(85 / 25.4 * 72, abs=0.01)
        assert 7.5 < statistics.median(point_sizes(tmp_path / f"best-{name}.svg")) <= 8.01
    assert "role-title" not in (tmp_path / "best-point.svg").read_text("utf-8")


@pytest.mark.parametrize("size", [["--size", "3.5in"], ["--size", "17.5 cm"], []])
def test_a_whole_figure_has_lettered_panels(size, tmp_path):
    (path,) = export(tmp_path, "--whole", *size).iterdir()
    svg = path.read_text("utf-8")
    assert (path.name, re.findall(r">([A-Z])</text>", svg)[-1]) == ("best-figure-1.svg", "D")
    assert 7.5 < statistics.median(point_sizes(path)) <= 8.01
    assert "role-title" in svg


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--size", "85"], "such as 85mm"),
        (["--size", "85cm"], "40mm to 500mm"),
        (["--size", "85mm", "--width", "300"], "both set the width"),
        (["--dpi", "300", "--scale", "3"], "--dpi alone"),
        (["--size", "500mm", "--dpi", "2400", "--format", "tiff"], "Lower --dpi"),
    ],
)
def test_a_size_that_cannot_be(options, words, tmp_path):
    done = command("export", SPECS / "two_populations.yaml", "-o", tmp_path, *options)
    assert (done.returncode, words in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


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
