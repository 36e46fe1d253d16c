import re

import pytest
from helpers import awaken, python


@pytest.fixture
def sphinx(write, tmp_path, wheel):
    pages = {
        f"docs/deep/page{n}.rst": f"Page {n}\n======\n\n.. rocreport:: ../../specs/spec.yaml\n   :job: roc\n"
        for n in range(6)
    }
    write(pages)
    write(
        {
            "docs/conf.py": "project = 'lessons'\nextensions = ['myst_parser', 'rocreport.embed.sphinx']",
            "docs/index.md": "# Home\n\n```{rocreport} ../specs/spec.yaml\n:job: threshold\n```\n\n"
            "```{toctree}\n:glob:\ndeep/*\n```\n",
        }
    )
    return lambda *options: python("-m", "sphinx", *options, "docs", "out", cwd=tmp_path, env=wheel)


def test_parallel_and_incremental_builds(sphinx, write, tmp_path, serve, visit):
    done = sphinx("-W", "-j", "2")
    assert done.returncode == 0, done.stderr
    assert "0 added, 0 changed" in sphinx().stdout
    write({"specs/data.csv": "y,x\n0,1\n1,2\n"})
    assert "7 changed" in sphinx("-j", "2").stdout
    for path, charts, words in (("index", 4, "finds 1 of 1"), ("deep/page3", 1, "AUC of 1.000")):
        frame = visit(f"{serve(tmp_path)}/out/{path}.html").frame_locator("iframe.rocreport")
        assert words in frame.locator(".finding").inner_text()
        assert awaken(frame) == charts


def test_latex_gets_static_figures(sphinx, tmp_path):
    done = sphinx("-W", "-b", "latex")
    assert done.returncode == 0, done.stderr
    names = re.findall(
        r"includegraphics.*?\{\{(.*?)\}\.pdf\}", (tmp_path / "out/lessons.tex").read_text("utf-8")
    )
    assert len(names) == 10
    assert all((tmp_path / f"out/{name}.pdf").read_bytes().startswith(b"%PDF") for name in names)


def test_a_bad_spec_fails_every_build_with_the_page_and_line(sphinx, write):
    write({"specs/data.csv": "y,z\n0,1\n1,2\n"})
    for _ in range(2):
        done = sphinx()
        assert done.returncode != 0
        assert re.search(r"page0\.rst:4: .*\n.*spec\.yaml:2:\d+: data\.csv has no column", done.stderr)
        assert "Traceback" not in done.stderr
