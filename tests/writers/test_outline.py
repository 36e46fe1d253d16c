"""What a manuscript says once, what it moves to its supplement, and its math on GitHub."""

import re
from dataclasses import replace

import docx
import pytest
from helpers import SPECS, spec_of, tied_sample, typed
from markdown_it import MarkdownIt

import rocreport
from rocreport.base.notes import Note
from rocreport.results.table import Table
from rocreport.writers import markdown
from rocreport.writers.outline import Outline

Y, X = tied_sample(1, 60)


def document(*jobs):
    return rocreport.build(spec_of(typed(Y, x=X), *jobs))._draft.document()


def test_a_warning_of_every_section_is_said_once(tmp_path):
    report = rocreport.build(
        spec_of(typed([0, 0, 1, 0, 1, 1], x=[1, 2, 3, 4, 5, 6]), "roc", "lift", "scorecard")
    )
    shared = report._draft.run.results["roc"].notes[0]
    assert shared in report._draft.run.results["lift"].notes
    paragraphs = docx.Document(report.save(tmp_path / "a.docx")).paragraphs
    warnings = [paragraph.text for paragraph in paragraphs if paragraph.style.name == "Note"]
    assert [text for text in warnings if shared.message in text] == [f"Warning. {shared.message}"]


def test_a_warning_names_the_sections_that_it_concerns():
    whole = document(*({"kind": "roc", "id": name, "title": name} for name in "ABCD"))
    places = {"one": "C", "two": "BD", "most": "ABD", "own": "B", "later": "CD", "all": "ABCD"}
    notes = {name: [Note("code", text) for text in places if name in places[text]] for name in "ABCD"}
    sections = [replace(own, result=replace(own.result, notes=notes[own.id])) for own in whole.sections]
    leading = [(sections[0], Note("code", text)) for text in ("one", "two", "most", "all")]
    whole = replace(whole, sections=sections, summary=replace(whole.summary, warnings=leading))
    lines = [node.plain for node in Outline(whole).report() if node.kind == "note" or node.plain in [*"ABCD"]]
    assert lines == [
        *("Warning (C). one", "Warning (B and D). two", "Warning (all sections but C). most", "Warning. all"),
        *("A", "B", "Warning. own", "C", "Warning (C and D). later", "D"),
    ]


@pytest.mark.parametrize(
    ("tables", "picked", "pointer"),
    [
        (0, False, "For more detail, see Figure S1: Detail."),
        (2, False, "For more detail, see Figure S1 and Tables S1 and S2."),
        (4, False, "For more detail, see Figure S1 and Tables S1 to S4."),
        (2, True, None),
    ],
)
def test_folded_parts_go_to_the_supplement_under_one_sentence(tables, picked, pointer):
    whole = document("roc")
    (section,), table = whole.sections, Table("more", "More", ["A"], [[1]], folded=True)
    figure = replace(section.figures[0], title="Detail", folded=True)
    whole = replace(whole, sections=[replace(section, parts=[figure, *[table] * tables], picked=picked)])
    body, _, supplement = markdown.report(whole, "figures")[0].decode().partition("## Supplementary figures")
    assert re.findall(r"(?m)^.* S1.*", body) == ([pointer] if pointer else [])
    assert ("**Figure 1. Detail.**" in body, "**Figure S1. Detail.**" in supplement) == (picked, not picked)


@pytest.mark.parametrize(
    ("prose", "written"),
    [
        (r"So $a_1\,b_2$ and ($x$).", r"So $`a_1\,b_2`$ and ($`x`$)."),
        (r"$$\{a\} \\ b$$", "```math\n\\{a\\} \\\\ b\n```"),
        ("> $$a$$", "> ```math\n> a\n> ```"),
        ("- Take\n\n  $$\n  a % why\n  + 5\\%\n  $$", "- Take\n\n  $`\\displaystyle a + 5\\%`$"),
        ("Thus $$a$$ holds.", r"Thus $`\displaystyle a`$ holds."),
        ("| A |\n|---|\n| $p(x \\| y) \\\\|z$ |", r"| $`p(x \| y) \Vert z`$ |"),
        (r"$a<b \operatorname{logit} p$", r"$`a < b \mathop{\mathrm{logit}} p`$"),
        ("The top-$k$ and $n$th", "The top-<!-- -->$`k`$ and $`n`$<!-- -->th"),
    ],
)
def test_math_is_in_the_forms_that_github_leaves_alone(prose, written):
    assert written in markdown.report(document({"kind": "text", "text": prose}), "figures")[0].decode()


@pytest.mark.parametrize("name", ["bayes_decision", "geyser", "iris"])
def test_the_examples_math_passes_through_markdown_unchanged(name):
    def contents(tokens, kinds):
        flat = (token for block in tokens for token in (block, *(block.children or ())))
        return [token.content.strip() for token in flat if token.type.startswith(kinds)]

    whole = rocreport.build(SPECS / f"{name}.yaml")._draft.document()
    whole = replace(whole, sections=[replace(section, parts=[]) for section in whole.sections])
    typed_math = {tex for section in whole.sections for tex in contents(section.prose, "math")}
    parsed = MarkdownIt().parse(markdown.report(whole, "figures")[0].decode())
    assert typed_math and typed_math <= set(contents(parsed, ("fence", "code_inline")))
