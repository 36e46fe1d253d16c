"""The terminal names the characters that pictures show as boxes."""

import pytest
from helpers import command, tied_sample, typed, write_spec

from rocreport.writers.pictures import glyphs, render

Y, X = tied_sample(1, 60)
# Unassigned, so that no machine has a font for them.
UNKNOWN = "\U00050000\U00050001"
DOTS = {"mark": "point", "encoding": {"x": {"field": "x", "type": "quantitative", "title": UNKNOWN}}}


@pytest.mark.parametrize(
    ("arguments", "job", "warns"),
    [
        ("build -o a.docx", "roc", True),
        ("build -o a.md", "roc", True),
        ("export -o out --format png", "roc", True),
        ("export -o out --format pdf --size 85mm", "roc", True),
        (
            "build",
            {"kind": "chart", "vega_lite": DOTS},
            True,
        ),
        ("build", "roc", False),
        ("export -o out --format svg", "roc", False),
    ],
)
def test_boxes_are_named_once_with_a_remedy(arguments, job, warns, tmp_path):
    source = typed(Y, x=X, z=X[::-1]) | {"scores": {"x": {"title": f"Größe ≥ {UNKNOWN}"}, "z": None}}
    done = command(*arguments.split(), write_spec(tmp_path, source, job), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    problem = (
        "No installed font has \U00050000 (U+50000) and \U00050001 (U+50001), so the pictures show boxes"
    )
    assert (done.stdout.count(problem), done.stdout.count("Install a font")) == (warns, warns)


def test_no_alarm_for_what_a_font_has_or_what_is_not_drawn():
    told = []
    text = "τ ≥ −1 Жe\u0301\u00a0\u202f\u200b\u200d\ufe0f□"
    content = f"<desc>{UNKNOWN}</desc><text>{text}</text>"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{content}</svg>'
    with glyphs.checked(told.append):
        render.from_svg(svg, "png")
    assert not told
