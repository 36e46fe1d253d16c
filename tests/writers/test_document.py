"""The document that writers share: its summary, checks, baseline, methods and tables."""

import ast
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import ROOT, TUMOURS, spec_of, typed

from rocreport import RocreportError
from rocreport.document import references
from rocreport.document.checks import Check
from rocreport.draft import Draft
from rocreport.results.table import Table
from rocreport.results.text import Estimate, as_text
from rocreport.spec import parsing as yaml
from rocreport.writers import tables
from rocreport.writers.pictures import svg

BETTER = typed([0, 0, 0, 1, 1, 1], x=[1, 2, 4, 3, 5, 6])
WORSE = typed([0, 0, 0, 1, 1, 1], x=[1, 4, 5, 3, 2, 6])
GATE = {"name": "No worse", "that": "roc.scores.x.auc >= baseline.roc.scores.x.auc - 0.005"}


def draft(source, *jobs, baseline=None, **settings):
    parsed = yaml.from_mapping(spec_of(source, *jobs, **settings))
    return Draft(parsed, Path.cwd(), baseline=baseline).compute()


def test_a_check_keeps_its_name_and_the_values_that_it_read():
    checks = [
        {"name": "Sure", "that": "roc.scores['x'].auc_ci[-1] < roc.scores.x.n_positive"},
        "roc.keys() | length < 0",
    ]
    made = draft(BETTER, "roc", checks=checks, auc_interval="delong")
    assert made.run.stored()["checks"] == [
        {
            "expression": checks[0]["that"],
            "passed": True,
            "name": "Sure",
            "saw": {'roc.scores["x"].auc_ci[-1]': 1.0, "roc.scores.x.n_positive": 3},
        },
        {"expression": checks[1], "passed": False, "saw": {}},
    ]
    page = made.page(static=True).decode()
    assert "<p>Sure</p>" in page
    assert "<code>roc.scores.x.n_positive</code> is <strong>3</strong>" in page


def test_a_near_miss_is_not_rounded_into_a_pass():
    assert Check("a >= 0.95", False, saw={"a": 0.949996}).seen == "a = 0.949996"
    assert Check("a >= b", False, saw={"a": 0.81231, "b": 0.81234}).seen == "a = 0.81231; b = 0.81234"


def test_a_baseline_reaches_checks_prose_and_the_summary(tmp_path):
    (path := tmp_path / "old.json").write_bytes(draft(BETTER, "roc").results_file())
    job = {"kind": "roc", "text": "It was {{ baseline.roc.scores.x.auc | fixed }}."}
    made = draft(WORSE, job, baseline=path, checks=[GATE])
    (check,) = made.run.checks
    assert (check.passed, check.seen) == (
        False,
        "roc.scores.x.auc = 0.5556; baseline.roc.scores.x.auc = 0.8889",
    )
    first = made.document().summary.comparison.table(1).rows[0]
    assert list(map(as_text, first)) == ["AUC, x", "0.889", "0.556", "−0.333"]
    page = made.page(static=True).decode()
    assert ("It was 0.889." in page, "−0.333" in page, path in made.inputs) == (True, True, True)
    twice = draft(WORSE, "roc", "scorecard", baseline=draft(BETTER, "roc", "scorecard").run.stored())
    assert [each.label for each in twice.document().summary.comparison.changes].count("AUC, x") == 1
    same = draft(BETTER, "roc", baseline=path, checks=[GATE])
    assert same.run.checks[0].passed
    assert same.document().summary.comparison.sentence.startswith("Nothing moved")


@pytest.mark.parametrize(
    ("baseline", "reason"),
    [
        (None, "no baseline was given"),
        ({"version": 1, "jobs": {"roc": {"scores": {}}}}, 'the baseline has no "x"'),
    ],
)
def test_a_check_fails_without_its_baseline(baseline, reason):
    lenient = f"baseline.roc.scores.x.auc is undefined or {GATE['that']}"
    strict, other = draft(BETTER, "roc", baseline=baseline, checks=[GATE, lenient]).run.checks
    assert (strict.passed, strict.reason, other.passed) == (False, reason, True)


def test_a_job_may_still_be_called_baseline():
    made = draft(BETTER, {"kind": "roc", "id": "baseline"}, checks="baseline.scores.x.auc > 0.8")
    assert made.run.checks[0].passed


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html>", "is not JSON"),
        ("[1]", "holds no results"),
        (json.dumps({"version": 2, "jobs": {}}), "version 2"),
    ],
)
def test_a_bad_baseline(content, message, tmp_path):
    (path := tmp_path / "old.json").write_text(content)
    with pytest.raises(RocreportError, match=message):
        draft(BETTER, "roc", baseline=path)


def test_the_summary_warns_of_each_thing_once():
    source = typed([0, 1] * 3, a=[1, 2, 3, 4, 5, None], b=[1, 2, 3, 4, 5, None], c=[None, None, 1, 2, 3, 4])
    jobs = [{"kind": "roc", "scores": names} for names in (["a", "b"], "a", "c")]
    warnings = draft(source, *jobs).document().summary.warnings
    assert [section.id for section, note in warnings if note.code == "rows-dropped"] == ["roc_3", "roc"]


def test_methods_keep_names_whole_say_things_once_and_end_with_references():
    source = TUMOURS | {"scores": {"mean_radius": {"title": "St. George score"}}}
    document = draft(source, "roc", "threshold", "threshold").document()
    text = " ".join(each.text for each in document.methods)
    assert text.count("St. George score") == text.count("George score") > 0
    assert text.count("The data were") == 1
    assert {"Clopper", "DeLong"} <= {each.split()[0] for each in document.references}
    assert not any(each.startswith("Vickers") for each in document.references)


@pytest.mark.parametrize(
    "text",
    [
        "DeLong et al. 1988",
        "(DeLong 1988)",
        "Wald, DeLong, DeLong and Clarke-Pearson (1988)",
        "DeLong's (1988)",
    ],
)
def test_ways_to_cite(text):
    assert [each[:9] for each in references.cited([text, "Tango 1999"])] == ["DeLong ER"]


def test_every_work_that_the_product_cites_has_a_reference():
    texts = []
    for path in (ROOT / "rocreport").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8")))) if path.name != "references.py" else []
        docstrings = {id(each.value) for each in nodes if isinstance(each, ast.Expr)}
        texts += [
            str(each.value) for each in nodes if isinstance(each, ast.Constant) and id(each) not in docstrings
        ]
    cited = [each for text in texts for each in references.citations(text)]
    assert len(cited) > 15
    assert [
        (names, year) for names, year in cited if not {(name, year) for name in names} & {*references.WORKS}
    ] == []


def test_a_wide_table_breaks_into_blocks_that_repeat_its_names():
    cells = [Estimate(n / 10, (0.01, 0.99)) for n in range(9)]
    table = Table("t", "T", ["Measure", *"abcdefghi"], [["Sensitivity", *cells]])
    blocks = tables.blocks(table, as_text)
    assert [each.columns for each in blocks] == [["Measure", *names] for names in ("abc", "def", "ghi")]
    assert [cell for each in blocks for cell in each.rows[0][1:]] == cells


def test_tidying_svg_leaves_text_alone():
    text = 'class="a" id="b" url(#c) 0.123456 <&'
    given = (
        '<svg><g class="x"><clipPath id="c"/><g clip-path="url(#c)"><path d="M0.123456,1.23456e-7"/>'
        f"<text>{text.replace('&', '&amp;').replace('<', '&lt;')}</text></g></g></svg>"
    )
    clip, group = ElementTree.fromstring(svg.for_page(given, "own"))
    assert (clip.get("id"), group.get("clip-path")) == ("own-0", "url(#own-0)")
    assert (group[0].get("d"), group[1].text) == ("M0.12,1.23456e-7", text)
