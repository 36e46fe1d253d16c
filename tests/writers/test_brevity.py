"""A section says each thing once, and what it leaves out is still there to be asked for."""

import re

import numpy as np
import pytest
from helpers import NORMALS, SPECS, refusal, spec_of, told, typed

import rocreport

RANDOM = np.random.default_rng(0)
Y = (RANDOM.random(600) < 0.3).astype(int)
MARKER = RANDOM.normal(1.5 * Y)
TABLE = typed(Y, a=1 / (1 + np.exp(1.3 - MARKER)), b=1 / (1 + np.exp(1.3 - RANDOM.normal(MARKER))))
TABLE["columns"]["day"] = [f"2026-{month:02}-15" for month in RANDOM.integers(1, 7, 600)]
ONE = TABLE | {"scores": "a"}
MONTHS = {"column": "day", "every": "month"}


def sections(source, *jobs):
    return list(rocreport.build(spec_of(source, *jobs))._draft.sections.all().values())


def shown(section):
    """The names of the charts and tables that are open on the page."""
    parts = (part for part in section.parts if not part.folded)
    return [name for part in parts for name in getattr(part, "charts", None) or [part.name]]


def page(tmp_path, source, *jobs):
    return rocreport.build(spec_of(source, *jobs)).save(tmp_path / "a.md").read_text("utf-8")


def test_the_two_by_two_is_a_table_and_no_chart():
    (section,) = sections(ONE, "threshold")
    assert shown(section) == ["distributions", "cells", "main"]
    assert {"matrix", "point", "criterion"} < set(section.charts) and "measures" in section.tables
    (section,) = sections(ONE, {"kind": "threshold", "show": ["matrix", "measures"]})
    assert shown(section) == ["matrix", "measures"]


def test_a_scorecards_estimate_is_only_in_its_table():
    (section,) = sections(ONE, "scorecard")
    assert (shown(section), section.findings) == (["measures"], [])


@pytest.mark.parametrize(
    ("kind", "asked", "title", "usual", "other"),
    [
        ("threshold", "MCC", "Matthews correlation", "Negative predictive value", "One-point AUC"),
        ("threshold", "net_benefit", "Net benefit", "Negative predictive value", "F1 score"),
        ("calibration", "ici", "Integrated calibration index", "Brier score", "Log loss"),
        ("calibration", "auc", "AUC", "Brier score", "E90"),
    ],
)
def test_measures_pick_what_the_page_shows(kind, asked, title, usual, other, tmp_path):
    default, picked = page(tmp_path, ONE, kind), page(tmp_path, ONE, {"kind": kind, "measures": asked})
    assert f"| {usual} |" in default and title.lower() not in default.lower()
    assert f"| {title} |" in picked and f"| {usual} |" not in picked
    assert other.lower() not in (default + picked).lower()
    report = rocreport.build(spec_of(ONE, {"kind": kind, "measures": asked}))
    assert {title, usual, other} <= set(report.tables[kind]["measures"]["Measure"])
    assert report.results["jobs"][kind]["scores"]["a"][asked.lower()] is not None


def test_a_part_that_is_asked_for_brings_its_methods(tmp_path):
    assert "Simel" not in page(tmp_path, ONE, "threshold")
    assert "Simel" in page(tmp_path, ONE, {"kind": "threshold", "show": "measures"})


def test_a_measure_of_the_other_sort_is_refused():
    assert '"auc" does not depend on a cut-off' in refusal(ONE, {"kind": "threshold", "measures": "auc"})
    assert '"f1" needs a cut-off' in refusal(ONE, {"kind": "calibration", "measures": "f1"})


def test_the_one_point_auc_stays_in_its_example():
    section = rocreport.build(SPECS / "two_populations.yaml")._draft.sections["best"]
    assert shown(section) == ["distributions", "matrix", "point", "criterion", "main"]
    assert "point" not in shown(sections(NORMALS, "threshold")[0])


@pytest.mark.parametrize(
    ("kind", "trend", "main"),
    [
        ("roc", "group-auc", "curves"),
        ("threshold", "sensitivity", "distributions"),
        ("calibration", "intercept-by-group", "curve"),
        ("precision_recall", "group-precision", "curves"),
        ("decision_curve", "groups", "curves"),
        ("lift", "groups", "gains"),
        ("zones", "sensitivity", "zones"),
    ],
)
def test_the_trend_leads_and_the_main_figure_stands_once(kind, trend, main):
    (alone,) = sections(ONE, {"kind": kind, "by": MONTHS})
    assert shown(alone)[0] == trend and main in shown(alone)
    assert alone.title.endswith(" by month")
    first, second = sections(ONE, kind, {"kind": kind, "by": MONTHS})
    assert shown(second)[0] == trend and main not in shown(second)
    assert not set(map(str, first.findings)) & set(map(str, second.findings))


def test_a_job_with_other_options_keeps_its_main_figure():
    _, second = sections(ONE, "threshold", {"kind": "threshold", "cutoff": 0.2, "by": MONTHS})
    assert "distributions" in shown(second)


def test_headings_use_ids_before_numbers():
    jobs = {"kind": "roc", "id": "all_comers"}, {"kind": "roc"}, {"kind": "lift"}, {"kind": "lift"}
    titles = [section.title for section in sections(ONE, *jobs)]
    assert titles == ["ROC analysis: all comers", "ROC analysis", "Gains and lift (1)", "Gains and lift (2)"]


def test_the_decision_curve_is_folded_unless_it_was_asked_for(tmp_path):
    report = rocreport.evaluate(Y, TABLE["columns"]["a"], resamples=100)
    assert report._draft.sections["decision_curve"].folded and "decision_curve" in report.results["jobs"]
    text = report.save(tmp_path / "a.md").read_text("utf-8")
    assert "**Figure S1. Net benefit" in text and "Decision curve." not in text.partition("## ROC")[0]
    asked = rocreport.evaluate(Y, TABLE["columns"]["a"], jobs="decision_curve", resamples=100)
    assert not asked._draft.sections["decision_curve"].folded


def test_roc_curves_mark_the_reports_cutoffs_and_nothing_else():
    source = TABLE | {"scores": {"a": None, "b": {"cutoff": 0.5}}}
    jobs = "roc", {"kind": "threshold", "scores": "a", "cutoff": 0.3}
    report = rocreport.build(spec_of(source, *jobs))
    points, own = report.curves["roc"]["operating_points"], report.results["jobs"]["threshold"]["scores"]["a"]
    assert points["score", "cutoff"].rows() == [("a", 0.3), ("b", 0.5)]
    assert points["sensitivity"][0] == pytest.approx(own["sensitivity"])
    assert points["false_positive_rate"][0] == pytest.approx(1 - own["specificity"])
    assert '"a ≥ 0.3"' in report.charts["roc"]["curves"].to_json()
    assert "operating_points" not in rocreport.build(spec_of(TABLE, "roc")).curves["roc"]


def test_a_stated_cutoff_has_no_rival_in_its_criterion():
    (section,) = sections(ONE, {"kind": "threshold", "cutoff": 0.1, "show": "criterion"})
    spec = section.charts.spec("criterion")
    assert [row["cutoff"] for row in spec["datasets"]["best"]] == [0.1]


def test_the_flow_is_shown_for_the_score_that_loses_rows():
    source = TABLE | {"columns": TABLE["columns"] | {"b": [None] * 30 + TABLE["columns"]["b"][30:]}}
    assert [name for name in shown(sections(source, "threshold")[0]) if "flow" in name] == ["flow-b"]


def test_the_largest_loss_of_rows_is_the_first_warning():
    columns = {
        name: [None] * lost + list(MARKER[lost:]) for name, lost in zip("abcd", (6, 12, 200, 18), strict=True)
    }
    warnings = rocreport.build(spec_of(typed(Y, **columns), "roc"))._draft.document().summary.warnings
    assert "200 rows" in warnings[0][1].message


def test_the_zones_figure_names_its_prevalence():
    (section,) = sections(ONE, {"kind": "zones", "prevalence": 0.02})
    assert "prevalence of 2%" in section.shown_figures[0].caption
    assert all(
        "prevalence of 2%" in " ".join(section.charts.spec(name)["title"]["text"])
        for name in ("zones", "risks")
    )


def test_a_difference_in_slope_gives_both_slopes_and_the_ideal():
    steep = {name: 1 / (1 + np.exp(1.3 - MARKER * times)) for name, times in (("a", 0.8), ("b", 0.4))}
    (finding,) = told(typed(Y, **steep), {"kind": "scorecard", "measures": "slope"})[0]
    assert re.fullmatch(
        r"The calibration slope differs .*: it is 1\.\d+ .* for a and 4\.\d+ .* for b, where 1 is ideal\.",
        finding,
    )


def test_the_summary_leads_with_the_miscalibrated_score():
    truth = 1 / (1 + np.exp(1.125 + np.log(7 / 3) - 1.5 * MARKER))
    findings = told(typed(Y, sound=truth, faulty=truth**3), "calibration")[0]
    assert "faulty predicts are too low" in findings[0] and "sound predicts show no clear" in findings[1]


def test_a_higher_loss_is_called_worse():
    (finding,) = told(TABLE | {"scores": ["b", "a"]}, {"kind": "scorecard", "measures": "brier"})[0]
    assert finding.startswith("The Brier score is higher, and so worse, for b than for a")


def test_non_inferiority_names_its_scores_reference_margin_and_test():
    source = TABLE | {
        "columns": TABLE["columns"] | {"c": TABLE["columns"]["a"][::-1]},
        "scores": ["a", "b", "c"],
    }
    job = {"kind": "scorecard", "measures": "auc", "reference": "b", "margin": {"auc": 0.02}}
    assert told(source, job)[0][-1] == (
        "Non-inferiority in AUC, at a margin of 0.02, is shown for a against b, "
        "but not shown for c against b. "
        "The test is whether the 95% interval of the difference stays within that margin."
    )


def test_no_difference_in_many_measures_is_one_plain_sentence():
    job = {"kind": "scorecard", "measures": ["auc", "brier", "slope", "observed_expected"], "by": MONTHS}
    assert told(ONE, job)[0][0].startswith("None of the 4 measures differs clearly by month (smallest p = ")


@pytest.mark.parametrize(
    ("job", "name"),
    [
        ({"kind": "threshold", "cutoff": 0.3}, "cells"),
        ({"kind": "zones", "rule_out": 0.05, "rule_in": 0.6}, "cells"),
    ],
)
@pytest.mark.parametrize(("scale", "shape"), [(0.1, r"\d+\.\d\d"), (1, r"\d+\.\d"), (100, r"[\d,]+")])
def test_a_table_gives_all_sums_of_weights_the_same_decimals(job, name, scale, shape):
    weights = scale * np.random.default_rng(1).uniform(0.2, 2, 600)
    source = ONE | {"columns": ONE["columns"] | {"w": weights.tolist()}, "weight": "w"}
    (table,) = (part for part in sections(source, job)[0].parts if getattr(part, "name", "") == name)
    cells = [str(cell) for row in table.rows for cell in row[-3:]]
    assert len(cells) >= 9
    assert [cell for cell in cells if not re.fullmatch(shape, cell)] == []
