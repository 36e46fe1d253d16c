"""Markdown, math and expressions."""

import math

import pytest

from rocreport.base.errors import SpecError
from rocreport.document.assets import Assets
from rocreport.document.expressions import Undefined, evaluate
from rocreport.document.prose import Prose
from rocreport.writers.html import prose as prose_html

VALUES = {"job": {"values": 0.256, "rules": {"10": 3}, "ratio": math.inf, "ci": None, "name": "<b>*x*</b>"}}


def render(text, folder=None):
    prose = Prose(VALUES, Assets(folder))
    tokens = prose.parse(text)
    html = "" if prose.mistakes else prose_html.render(tokens, 3)
    return html.strip(), [mistake.message for mistake, _ in prose.mistakes]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("{{ job.values | round(2) }} {{ job.rules[10] }}", "0.26 3"),
        ("{{ job.values | percent }}, {{ job.ratio }}, {{ job.ratio > 1e308 }}", "25.6%, ∞, true"),
        ("{{ job.ci[0] | round(2) }}", "undefined"),
        ("{{ job.name }} <i>", "&lt;b&gt;*x*&lt;/b&gt; &lt;i&gt;"),
        ("`{{ code }}` costs $5 and $10", "<code>{{ code }}</code> costs $5 and $10"),
        ("[a](javascript:alert(1))", "[a](javascript:alert(1))"),
    ],
)
def test_text(text, html):
    assert render(text) == (f"<p>{html}</p>", [])


def test_math_takes_values_and_leaves_braces_alone():
    html, mistakes = render(r"$\frac{{a}}{b} = {{ job.values }}$")
    assert not mistakes
    assert "<mfrac>" in html
    assert "<mn>0.256</mn>" in html


@pytest.mark.parametrize("tex", [r"\text{<b>x</b>}", r"\href{https://example.org}{x}", "{{ job.name }}"])
def test_math_lets_no_markup_through(tex):
    html = render(f"${tex}$")[0]
    assert "<b>" not in html
    assert "href=" not in html


def test_a_filter_inside_a_table():
    assert "<td>0.26</td>" in render("| a |\n|---|\n| {{ job.values | round(2) }} |")[0]


def test_images_are_inlined_and_remote_ones_refused(tmp_path):
    (tmp_path / "a b.png").write_bytes(b"png")
    assert 'src="data:image/png;base64,cG5n"' in render("![x](<a b.png>)", tmp_path)[0]
    assert "is remote" in render("![x](https://example.org/a.png)", tmp_path)[1][0]


def test_an_undefined_value_says_which():
    with pytest.raises(Undefined, match='"ci" is undefined'):
        evaluate("job.ci[0] > 0.5", VALUES)


@pytest.mark.parametrize(
    "expression",
    ["9**9**9", "'x' * 10**10", "[1] * 10**10", "'%999999999d' % 1", "'{:>999999999}'.format(1)",
     "1 | round(-10**9)", "'x' | center(10**10)", "range(10**9) | list", "job.__class__", "''.join.__self__",
     "job.valuse", "nothing"],
)  # fmt: skip
def test_costly_and_unknown_expressions_are_refused(expression):
    with pytest.raises(SpecError):
        evaluate(expression, VALUES)


def test_tokens_hold_no_html():
    tokens = Prose(VALUES, Assets(None)).parse("### A\n\n#### B $x^{{ job.rules[10] }}$ {{ job.name }}")
    assert [each.tag for each in tokens if each.type == "heading_open"] == ["h1", "h2"]
    found = [(each.type, each.content) for each in tokens[4].children]
    assert found == [("text", "B "), ("math_inline", "x^3"), ("text", " "), ("text", "<b>*x*</b>")]


@pytest.mark.parametrize(
    ("tex", "markup"),
    [
        (
            r"\begin{aligned} a &= b \\[2pt] c &= d \end{aligned}",
            '</mtr><mtr><mtd columnalign="right"><mi>c<',
        ),
        (r"\begin{gathered} a \\ b \end{gathered}", "<mtr><mtd><mi>b</mi></mtd></mtr>"),
        (r"\begin{rcases} a \\ b \end{rcases}", "<mi>b</mi></mtd></mtr>"),
        (r"\boldsymbol{\mu}", "𝝁"),
        (r"\mathbf{Ab1}", "<mi>𝐀</mi><mi>𝐛</mi><mn>𝟏</mn>"),
        (r"\mathbf{\Sigma}", "𝚺"),
        (r"\mathbb{RP}", "<mi>ℝ</mi><mi>ℙ</mi>"),
        (r"\mathrm{d}x", '<mi mathvariant="normal">d</mi>'),
        (r"\arg\max_k", ">arg</mo>"),
        (r"\text{5\% \& \{a\}}", "5%\xa0&amp;\xa0{a}"),
    ],
)
def test_math_needs_only_mathml_core(tex, markup):
    html, mistakes = render(f"$${tex}$$")
    assert (mistakes, markup in html) == ([], True)


@pytest.mark.parametrize(
    ("tex", "message"),
    [
        (r"\sqrt{" * 300 + "x" + "}" * 300, "limit of 100 levels"),
        (r"\sqrt{" * 3000 + "x" + "}" * 3000, "limit of 100 levels"),
    ],
    ids=range(2),
)
def test_math_that_would_be_garbled_is_refused(tex, message):
    assert message in render(f"$${tex}$$")[1][0]


def test_bare_line_breaks_in_math_become_lines():
    assert render(r"$$a &= b \\ c &= d$$") == render(r"$$\begin{aligned}a &= b \\ c &= d\end{aligned}$$")
