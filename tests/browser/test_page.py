"""Every example in Chromium. The `visit` fixture fails a test on any request or console error."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers import EXAMPLES, awaken, spec_of, typed

import rocreport

examples = pytest.mark.parametrize("name", EXAMPLES)

# Of each chart's texts: the smallest size on screen, and those that stick out or run into another.
TEXT_FAULTS = """() => {
  let smallest = 99;
  const faults = [];
  for (const svg of document.querySelectorAll(".live svg")) {
    const all = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text:not([opacity='0'], :empty, :has(tspan)), tspan")];
    const boxes = texts.map((text) => text.getBoundingClientRect());
    boxes.forEach((a, i) => {
      const { a: cos, b: sin } = texts[i].getScreenCTM();
      smallest = Math.min(smallest, parseFloat(getComputedStyle(texts[i]).fontSize) * Math.hypot(cos, sin));
      const out = Math.max(all.left - a.left, a.right - all.right, all.top - a.top, a.bottom - all.bottom);
      const hit = boxes.slice(0, i).some((b) =>
        Math.min(a.right - b.left, b.right - a.left) > 1 && Math.min(a.bottom - b.top, b.bottom - a.top) > 4);
      if (out > 1 || hit) faults.push(texts[i].textContent);
    });
  }
  return [smallest, faults];
}"""


@examples
@pytest.mark.parametrize("width", [1100, 375])
def test_charts_turn_live_without_a_jump_and_stay_legible(name, width, example, visit):
    report, path = example(name)
    page = visit(path, width)
    height = page.evaluate("document.documentElement.scrollHeight")
    assert awaken(page) == sum(map(len, report.charts.values()))
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [
        width,
        height,
    ]
    smallest, faults = page.evaluate(TEXT_FAULTS)
    assert (faults, smallest > 10) == ([], True)
    assert not re.search(r"\bNaN\b", page.inner_text("body"))


def test_twelve_long_names_on_a_phone(tmp_path, visit):
    names = [f"Plasma biomarker number {n} measured on admission (ng/mL)" for n in range(12)]
    y = ["Poor neurological outcome at six months", "Good recovery or moderate disability"] * 20
    source = typed(y, **{name: [(row * (n + 3)) % 41 for row in range(40)] for n, name in enumerate(names)})
    jobs = "roc", "precision_recall", {"kind": "threshold", "scores": names[0]}
    report = rocreport.build(spec_of(source | {"positive": y[0]}, *jobs))
    page = visit(report.save(tmp_path / "a.html"), 375)
    awaken(page)
    assert (page.evaluate("document.documentElement.scrollWidth"), page.evaluate(TEXT_FAULTS)[1]) == (375, [])


@examples
def test_without_scripts(name, example, visit):
    report, path = example(name)
    page = visit(path, java_script_enabled=False)
    assert page.locator(".art > svg:visible").count() == sum(map(len, report.charts.values()))
    assert page.locator("button:visible, input:visible").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["tumours", "bayes_decision"])
def test_axe_finds_nothing_serious(name, scheme, example, visit):
    page = visit(example(name)[1], color_scheme=scheme)
    awaken(page)
    found = Axe().run(page).response["violations"]
    assert [
        (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
    ] == []
    ink = page.locator(".live .role-title-text text").first.evaluate("text => getComputedStyle(text).fill")
    assert ink == {"light": "rgb(28, 36, 48)", "dark": "rgb(230, 234, 240)"}[scheme]


def test_no_figure_can_be_cut_in_print(example, visit):
    page = visit(example("tumours")[1], 688)  # A4 within its margins, which is 1,001 px high.
    page.emulate_media(media="print")
    for figure in page.locator("figure").all():
        assert figure.bounding_box()["height"] < 1000
        assert figure.evaluate("each => getComputedStyle(each).breakInside") == "avoid"
    assert page.locator("button:visible, input:visible").count() == 0
    assert page.pdf(format="A4").startswith(b"%PDF")


def test_downloads_tooltips_and_copying(example, visit):
    page = visit(example("geyser")[1], permissions=["clipboard-read", "clipboard-write"])
    awaken(page)
    for kind, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG"), ("CSV", "\ufeffRule,".encode())):
        with page.expect_download() as download:
            page.get_by_text(kind, exact=True).first.click()
        assert download.value.path().read_bytes().startswith(start)
        assert download.value.suggested_filename.startswith("rules-")
    page.locator(".live .mark-rect path").first.hover()
    assert "43 to 49.5" in page.inner_text(".tooltip")
    page.get_by_text("Copy", exact=True).click()
    assert "Sturges, 1926" in page.evaluate("navigator.clipboard.readText()")


def test_users_text_stays_text(tmp_path, visit):
    odd = "</script><img src=x>'\"a.b[0]:{{1}}\\"
    source = typed([odd, "b"] * 4, **{odd: [0.9, 0.1, 0.4, 0.5] * 2, "g": [odd] * 4 + ["<b>"] * 4})
    jobs = [
        {"kind": kind, "by": "g"}
        for kind in ("roc", "threshold", "calibration", "precision_recall", "histogram")
    ]
    report = rocreport.build(spec_of(source | {"positive": odd, "scores": odd}, *jobs, title=odd))
    page = visit(report.save(tmp_path / "a.html"))
    awaken(page)
    assert (page.inner_text("h1"), page.locator("img, b").count()) == (odd, 0)
    assert odd in page.locator(".live").first.text_content()
