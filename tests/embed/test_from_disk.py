"""Sites that are opened from disk, where each frame has an origin of its own."""

import pytest
from helpers import ROOT, python
from playwright.sync_api import expect

CONFIG = "site_name: S\ntheme: {name: material, font: false}\nuse_directory_urls: false\nplugins: [rocreport]"
SPEC = """\
sources: {rows: {file: data.csv, label: y, scores: x}}
jobs:
  - {kind: roc, text: "%s"}
  - {kind: threshold}
  - {kind: histogram, bins: 90}
"""
# Whether each frame has taken its height and handed over its copy for paper.
SETTLED = """() => {
  dispatchEvent(new Event("beforeprint"));
  const frames = [...document.querySelectorAll("iframe.rocreport")];
  const done = frames.every((frame) => frame.style.height !== "700px" && frame.nextSibling?.shadowRoot);
  dispatchEvent(new Event("afterprint"));
  return done;
}"""


@pytest.fixture(params=["mkdocs", "sphinx"])
def build(request, write, tmp_path):
    """Builds a site whose page deep/long.html has three frames far apart, and gives the terminal's text."""
    block = (
        "```rocreport\nspec: {}\njob: {}\n```"
        if request.param == "mkdocs"
        else "```{{rocreport}} {}\n:job: {}\n```"
    )
    words = "Words.\n\n" * 60
    parts = (
        f"{words}{block.format('../../specs/spec.yaml', job)}\n\n"
        for job in ("roc", "threshold", "histogram")
    )
    write(
        {
            "mkdocs.yml": CONFIG,
            "docs/conf.py": "extensions = ['myst_parser', 'rocreport.embed.sphinx']",
            "docs/index.md": "# Home",
            "docs/other.md": "# Other",
            "docs/deep/long.md": f"# Long\n\n{''.join(parts)}## Below\n\n{words}",
            "specs/data.csv": "y,x\n" + "".join(f"{n % 2},{n + 99 * (n % 2)}\n" for n in range(2000)),
        }
    )

    def run(prose="Words."):
        write({"specs/spec.yaml": SPEC % prose})
        arguments = ["mkdocs", "build"] if request.param == "mkdocs" else ["sphinx", "docs", "site"]
        done = python("-m", *arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def test_frames_print_whole_and_as_the_reader_unfolded_them(build, page, tmp_path):
    build()
    page.goto((tmp_path / "site/deep/long.html").as_uri())
    page.wait_for_function(SETTLED, polling=100, timeout=10_000)
    frame = page.frame_locator("iframe.rocreport").last
    expect(frame.locator(".contents")).to_have_count(1)
    for is_open in (True, False):
        frame.locator(".long summary").click()
        page.wait_for_function(
            """(open) => {
              dispatchEvent(new Event("beforeprint"));
              const paper = [...document.querySelectorAll(".rocreport-paper")].at(-1);
              return paper.shadowRoot.querySelector(".long details").open === open;
            }""",
            arg=is_open,
            polling=100,
            timeout=10_000,
        )
        page.emulate_media(media="print")
        expect(page.locator(".rocreport-paper .long tbody tr").last).to_be_visible(visible=is_open)
        page.emulate_media(media="screen")


def test_a_reload_keeps_the_readers_place(build, page, tmp_path):
    def top():
        page.wait_for_function(SETTLED, polling=100, timeout=10_000)
        page.wait_for_timeout(500)
        return page.locator("#below").bounding_box()["y"]

    build()
    page.goto(f"{(tmp_path / 'site/deep/long.html').as_uri()}#below")
    assert -2 < (heading := top()) < 120
    page.reload()
    assert top() == pytest.approx(heading, abs=3)
    page.evaluate("scrollBy(0, 300)")
    page.reload()
    assert top() == pytest.approx(heading - 300, abs=3)
    page.goto((tmp_path / "site/other.html").as_uri())
    page.go_back()
    assert top() == pytest.approx(heading - 300, abs=3)


def test_links_relative_to_a_spec_outside_the_site(build, page, write, tmp_path):
    prose = (
        "[source](../docs/other.md#other) [built](../docs/other.html) [plan](the%20plan.pdf) [rows](data.csv)"
    )
    write({"specs/the plan.pdf": "Old"})
    told = build(prose)
    assert '"the plan.pdf", which is not in the site, so its frame offers' in told
    assert '"data.csv", which is not in the site. Add the file' in told
    write({"specs/the plan.pdf": "New"})
    build(prose)
    page.goto((tmp_path / "site/deep/long.html").as_uri())
    frame, other = page.frame_locator("iframe.rocreport").first, (tmp_path / "site/other.html").as_uri()
    addresses = frame.locator(".prose a").evaluate_all("links => links.map((link) => link.href)")
    assert (addresses[0], addresses[1], addresses[3]) == (f"{other}#other", other, "")
    with page.expect_download() as download:
        frame.get_by_role("link", name="plan").click()
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("the plan.pdf", "New")


def test_the_manual_is_searched_without_a_server(write, page, tmp_path):
    shim = "docs/assets/iframe-worker.js"
    write({"mkdocs.yml": f"INHERIT: {ROOT / 'mkdocs.yml'}\nnav: [index.md]", shim: (ROOT / shim).read_text()})
    write({"docs/index.md": "# Home\n\nAbout calibration."})
    assert python("-m", "mkdocs", "build", cwd=tmp_path).returncode == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "site/index.html").as_uri())
    page.get_by_role("textbox", name="Search").press_sequentially("calibration", delay=50)
    expect(page.locator(".md-search-result__item")).to_have_count(1, timeout=15_000)
    assert not [url for url in requests if url.startswith("http")]
