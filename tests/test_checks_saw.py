"""A failed check shows the values that it reached through a filter, and keeps small groups private."""

import re

import numpy as np
import pytest
from helpers import ROOT, tied_sample
from sklearn.metrics import roc_auc_score

import rocreport
from rocreport.writers import formats

Y, P = tied_sample(2, 300)
Y[:4] = [1, 0, 1, 0]
TOWNS = np.array(["Hamlet"] * 4 + ["Bergen"] * 56 + ["New York", "Oslo"] * 120)
WORST = "roc.groups.values() | map(attribute='scores.score.auc') | min > 0.99"


def report_of(check, jobs="roc", by=TOWNS, **options):
    return rocreport.evaluate(Y, P, by=by, jobs=jobs, checks=[check], resamples=100, **options)


def shared_texts(report):
    return report._draft.page(static=True).decode(), formats.summary(report._draft).decode()


@pytest.mark.parametrize(
    ("check", "ending"),
    [
        (WORST, "auc"),
        ("roc.groups | items | map('last') | map(attribute='scores.score.auc') | sum > 9", "auc"),
        ("(roc.groups.values() | min(attribute='scores.score.auc')).scores.score.auc > 1", "auc"),
        ("roc.groups.values() | map(attribute='scores.score.auc_ci') | map('first') | min > 0.99", "auc_ci"),
        ("roc.groups.values() | selectattr('scores.score.auc_ci.0', 'lt', 1) | list == []", "auc_ci[0]"),
    ],
)
def test_the_author_sees_every_group(check, ending):
    saw = report_of(check).results["checks"][0]["saw"]
    groups = ".Bergen", ".Hamlet", '["New York"]', ".Oslo"
    assert list(saw) == [f"roc.groups{group}.scores.score.{ending}" for group in groups]


def test_readers_see_a_small_group_only_merged():
    report, oslo = report_of(WORST), TOWNS == "Oslo"
    value = f"{roc_auc_score(Y[oslo], P[oslo]):.4g}"
    assert f"roc.groups.Oslo.scores.score.auc = {value}" in str(report)
    assert "groups.Hamlet" in str(report)
    for text in shared_texts(report):
        assert "roc.groups.Oslo.scores.score.auc" in text
        assert "Hamlet" not in text
        assert "groups.Bergen" not in text
        assert "withheld for privacy" in text
    seen = report._draft.document().checks[0].saw
    assert seen['roc.groups["Bergen and others"].scores.score.auc'] == pytest.approx(
        roc_auc_score(Y[:60], P[:60])
    )
    assert all("groups.Hamlet" in text for text in shared_texts(report_of(WORST, public=True)))


def test_a_test_between_groups_is_named_and_private():
    report = report_of("roc.group_comparisons | map(attribute='p') | min > 1")
    assert "roc.group_comparisons[0].p (score, auc, Bergen, Hamlet)" in report.results["checks"][0]["saw"]
    assert all("Hamlet" not in text and "New York, Oslo" in text for text in shared_texts(report))


def test_bins_and_a_baselines_groups_are_for_the_author_alone():
    baseline = report_of(WORST).results
    for check in ("calibration.scores.score.bins | map(attribute='n') | min > 99", f"baseline.{WORST}"):
        report = report_of(check, "calibration", baseline=baseline)
        assert len(report.results["checks"][0]["saw"]) >= 4
        assert list(report._draft.document().checks[0].saw.values()) == ["withheld for privacy"]


def test_readers_get_a_groups_title():
    report = report_of(WORST, dictionary={"group": {"values": {"Oslo": "A"}}})
    assert "roc.groups.A.scores.score.auc" in report._draft.document().checks[0].saw


def test_of_many_groups_the_extremes_are_listed():
    report = report_of(WORST.replace("0.99", "1"), by=np.arange(300) // 15)
    (check,), groups = report._draft.run.checks, report.results["jobs"]["roc"]["groups"]
    ranked = sorted(groups, key=lambda name: groups[name]["scores"]["score"]["auc"])
    assert len(check.saw) == 20
    assert {path.split('"')[1] for path, _ in check.readings[:-1]} == {*ranked[:4], *ranked[-4:]}
    assert check.readings[-1][0] == "each of the 12 others"


def test_the_group_that_leaves_a_check_undecided_is_named():
    towns = np.where((Y == 1) & (np.arange(300) < 40), "All ill", "Mixed")
    (check,) = report_of(WORST, by=towns).results["checks"]
    assert check["saw"]['roc.groups["All ill"].scores.score.auc'] is None


@pytest.mark.parametrize("scores", ["[risk_size, risk_full]", "[risk_full, risk_size]"])
def test_the_manuals_gate_passes_only_a_better_model(scores, tmp_path):
    recipe = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/gate.md").read_text("utf-8"))[1]
    (tmp_path / "spec.yaml").write_text(recipe.replace("[risk_size, risk_full]", scores))
    for old, new, passed in ((P, P + Y / 4, True), (P + Y / 4, P, False)):
        table = {"diagnosis": ["malignant" if y else "benign" for y in Y], "risk_size": old, "risk_full": new}
        assert rocreport.build(tmp_path / "spec.yaml", table).results["checks"][0]["passed"] is passed
