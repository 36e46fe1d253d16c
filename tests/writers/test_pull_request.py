"""The summary for a pull request, and the labels of what moved from a baseline."""

import copy
import re

import pytest
from helpers import SPECS, spec_of, tied_sample, typed
from markdown_it import MarkdownIt

import rocreport
from rocreport.writers import formats

Y, X = tied_sample(1, 60)


def summary(*jobs, source=None, baseline=None, **settings):
    report = rocreport.build(spec_of(source or typed(Y, x=X), *jobs, **settings), baseline=baseline)
    return formats.summary(report._draft).decode()


def changes(text):
    rows = re.findall(r"(?m)^\| (.*) \|$", text.partition("moved from the baseline")[2])
    return [row.split(" | ") for row in rows[2:]]


def test_a_moved_cutoff_leads_and_is_in_no_label():
    def jobs(cutoff):
        return "roc", {"kind": "threshold", "title": "Screening", "cutoff": cutoff}

    baseline = rocreport.build(spec_of(typed(Y, x=X), *jobs(0.5))).results
    first, *others = changes(summary(*jobs(0.30001), baseline=baseline))
    assert first == ["Cut-off, x (Screening)", "0.5", "0.3", "−0.2"]
    assert "Sensitivity, x (Screening)" in [row[0] for row in others]
    assert not [row for row in others if "0.3" in row[0]]
    page = rocreport.build(spec_of(typed(Y, x=X), *jobs(0.50001)), baseline=baseline)._draft.page(static=True)
    assert re.search(r"Cut-off, x \(Screening\)</td>.*?>0\.5<.*?>0\.50001<", page.decode())


def test_a_cutoff_that_is_a_level_moves_too():
    source = typed([0, 0, 1, 0, 1, 1] * 5, x=["low", "mid", "mid", "high", "high", "high"] * 5)
    source["scores"] = {"x": {"levels": ["low", "mid", "high"]}}
    baseline = rocreport.build(spec_of(source, {"kind": "threshold", "cutoff": "mid"})).results
    text = summary({"kind": "threshold", "cutoff": "high"}, source=source, baseline=baseline)
    assert changes(text)[0] == ["Cut-off, x", "mid", "high", ""]


def shifted(values):
    if isinstance(values, dict):
        return {key: shifted(value) for key, value in values.items()}
    return values + 10 if type(values) in (int, float) else copy.copy(values)


@pytest.mark.parametrize("name", ["liver", "wine", "bayes_decision", "geyser"])
def test_every_change_has_its_own_label_in_words(name):
    baseline = rocreport.build(SPECS / f"{name}.yaml").results
    report = rocreport.build(SPECS / f"{name}.yaml", baseline=baseline | {"jobs": shifted(baseline["jobs"])})
    labels = [row[0] for row in report._draft.document().summary.comparison.table().rows]
    assert len(set(labels)) == len(labels) > 10
    assert not [label for label in labels if re.search(r"[a-z][._][a-z]", label)]


def test_users_text_mentions_nobody():
    source = typed(Y, x=X) | {"scores": {"x": {"title": "@org/team"}}}
    check = {"name": "Ask @ann, see #12 and GH-3", "that": "roc.scores.x.auc > 2"}
    page = MarkdownIt().render(summary("roc", source=source, title="@bob's #7", checks=[check]))
    assert not re.search(r"@\w|#\d|GH-\d", page)
    assert "Ask @ann, see #12 and GH-3" in page.replace("\u200b", "")


@pytest.mark.parametrize(("failing", "words"), [(3, "passed checks"), (700, "failed checks and 300 passed")])
def test_many_checks_fit_a_comment_with_the_failed_ones_first(failing, words):
    checks = [f"roc.scores.x.auc > -1 - {n}" for n in range(1000 - failing)]
    checks += [{"name": f"Gate {n} {'値' * 30}", "that": "roc.scores.x.auc > 2"} for n in range(failing)]
    text = summary("roc", checks=checks)
    assert 50_000 < len(text.encode()) < 65_536
    assert f"{failing} of 1,000 checks failed" in text.splitlines()[0]
    assert "Gate 0" in text.splitlines()[4] and "AUC" in text
    left_out = re.search(r"leaves out (.*)", text)[1]
    assert words in left_out
    assert text.count("`roc.scores.x.auc = ") + sum(map(int, re.findall(r"\d+", left_out))) == len(checks)


def test_long_text_is_cut_but_not_the_verdict():
    checks = [{"name": f"{n}" + "&a" * 3000, "that": "roc.scores.x.auc > 2"} for n in range(20)]
    text = summary("roc", title="Long " * 15_000, checks=checks)
    assert len(text.encode()) < 65_536 and text.count("FAILED") == 20
    assert text.splitlines()[0].endswith("…: 20 of 20 checks failed") and "was cut" in text
