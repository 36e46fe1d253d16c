"""`sweep`: each step is the job as it would be alone, and the steps make one figure."""

import re

import altair as alt
import jsonschema
import numpy as np
import polars as pl
import pytest
from helpers import assert_same, spec_of, typed
from scipy.stats import norm
from test_stored import CASES, FITTED, TABLE, write_table

import rocreport
from rocreport.base.numbers import p_value
from rocreport.sources.read.delimited.reader import DelimitedReader

MODEL = {"classes": {"A": {"mean": "{{ params.v }}", "sd": 1}, "B": {"mean": 0, "sd": 1}}, "positive": "A"}
VEGA_LITE = jsonschema.Draft7Validator(alt.load_schema())
WITHOUT_CURVES = {"scorecard", "zones", "participants", "chart", "gaussian_classifier", "text"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path, 400)
    return tmp_path


def swept(source, job, values, default=None, **settings):
    default = values[0] if default is None else default
    return spec_of(source, {"id": "job", "sweep": {"v": values}} | job, params={"v": default}, **settings)


def refusal(spec):
    with pytest.raises(rocreport.RocreportError) as caught:
        rocreport.build(spec)
    return str(caught.value)


def findings(report):
    return " ".join(map(str, report._draft.run.results["job"].findings))


def of_case(case):
    """A case of every kind, with a parameter that changes its source."""
    source, job = CASES[case]
    job, values = {"source": "data"} | job, [200, 600] if case.endswith("follow-up") else [600, 900]
    rows = (TABLE if source is FITTED else source) | {"where": {"days": {"below": "{{ params.v }}"}}}
    if "horizon" in source:
        rows = source | {"horizon": "{{ params.v }}"}
    elif "classes" in source:
        (name, first), other = source["classes"].items()
        mean = ["{{ params.v }}", 0] if "covariance" in first else "{{ 12 + params.v }}"
        rows, values = source | {"classes": dict([(name, first | {"mean": mean}), other])}, [-1, 0.5]
    elif job["source"] is None:
        job, values = job | {"prevalence": "{{ params.v }}"}, [0.1, 0.3]
    spec = swept(FITTED if source is FITTED else rows, job, values, 500 if values[0] > 1 else 0.2)
    spec["sources"] |= {"rows": rows} if source is FITTED else {}
    if job["source"] is None:
        del spec["sources"]
    return spec, values


@pytest.mark.parametrize("case", CASES)
def test_each_step_of_every_kind_is_the_job_alone(case):
    spec, values = of_case(case)
    report, (job,) = rocreport.build(spec), spec["jobs"]
    alone = spec | {"jobs": [{name: own for name, own in job.items() if name != "sweep"}]}
    for value in values:
        one = rocreport.build(alone, params={"v": value})
        step = report.results["jobs"]["job"]["sweep"][str(value)]
        assert_same(step | {"kind": job["kind"]}, one.results["jobs"]["job"])
        assert report.estimates.filter(v=value).height == one.estimates.height
    (section,) = report._draft.document().sections
    shown = [name for figure in section.shown_figures for name in figure.charts]
    assert any(name.startswith("family") for name in shown) == (job["kind"] not in WITHOUT_CURVES)
    if job["kind"] not in {"participants", "chart", "text"}:
        assert len(section.shown_figures) == 1
        # A histogram of groups has no main estimate.
        assert any(name.startswith("sweep-") for name in shown) == (case != "histogram")
    for name in shown:
        VEGA_LITE.validate(section.charts.spec(name))
    assert b"swept over" in report._draft.page(static=True)


def test_a_family_of_curves_has_an_ordered_scale_and_the_main_estimate_beside_it():
    job = {"kind": "roc", "title": "Curves at d′ = {{ params.v }} here", "text": "At {{ params.v }}."}
    report = rocreport.build(swept(MODEL, job, [2, 0.5, "3/2"], 9))
    areas = report.estimates.filter(measure="auc")
    assert areas["v"].to_list() == [0.5, 1.5, 2]
    assert areas["value"].to_numpy() == pytest.approx(norm.cdf(areas["v"] / np.sqrt(2)))
    assert list(report.results["jobs"]["job"]["sweep"]) == ["0.5", "3/2", "2"]
    colour = report.charts["job"]["family"].to_dict()["layer"][-1]["encoding"]["color"]
    assert (colour["type"], colour["scale"]["domain"]) == ("ordinal", ["0.5", "3/2", "2"])
    lightness = [np.dot(list(bytes.fromhex(own[1:])), [0.3, 0.59, 0.11]) for own in colour["scale"]["range"]]
    assert lightness == sorted(lightness)
    assert findings(report).startswith("The AUC is 0.638 at v = 0.5, 0.856 at v = 3/2 and 0.921 at v = 2.")
    text = report.save("a.md").read_text("utf-8")
    assert "Curves at d′ = 0.5, 3/2 and 2 here" in text
    assert "At 0.5.\n\nAt 3/2.\n\nAt 2." in text
    assert not re.search(r"= 9\b|mean 9\b", text)


@pytest.mark.parametrize(
    ("source", "job", "values"),
    [
        (TABLE, {"kind": "threshold", "cutoff": "{{ params.v }}"}, [0.2, 0.4, 0.6]),
        (TABLE, {"kind": "roc", "by": "{{ params.v }}"}, ["site", "grade"]),
        (TABLE | {"where": {"site": "{{ params.v }}"}}, {"kind": "roc"}, ["Lyon", "Oslo"]),
        (TABLE | {"prevalence": "{{ params.v }}"}, {"kind": "calibration"}, [0.1, 0.2]),
    ],
)
def test_an_unchanged_table_is_read_once(source, job, values, monkeypatch):
    calls, read = [], DelimitedReader.read
    monkeypatch.setattr(DelimitedReader, "read", lambda *own, **named: calls.append(1) or read(*own, **named))
    spec = swept(source, job, values)
    spec["jobs"].append({"kind": "precision_recall"})
    assert (len(rocreport.build(spec).results["jobs"]["job"]["sweep"]), len(calls)) == (len(values), 1)


def test_a_sweep_of_files_and_of_seeds(folder):
    for name, size in (("a", 100), ("b", 200), ("c", 300)):
        (folder / name).mkdir()
        write_table(folder / name, size)
    report = rocreport.build(
        swept(TABLE | {"file": "{{ params.v }}/rows.csv"}, {"kind": "roc"}, list("abc"), "none")
    )
    steps = report.results["jobs"]["job"]["sweep"].values()
    assert [own["scores"]["new"]["n_positive"] + own["scores"]["new"]["n_negative"] for own in steps] == [
        100,
        200,
        300,
    ]
    assert len({*report._draft.document().hashes.values()}) == 3
    spec = swept(
        {"sample": {"of": "model", "n": 50}},
        {"kind": "roc", "source": "data"},
        [1, 2, 3],
        seed="{{ params.v }}",
    )
    spec["sources"]["model"] = MODEL | {"classes": MODEL["classes"] | {"A": {"mean": 1, "sd": 1}}}
    assert rocreport.build(spec).estimates.filter(measure="auc")["value"].n_unique() == 3


def test_a_parameter_may_have_the_name_of_a_column():
    job = {
        "kind": "threshold",
        "scores": "new",
        "cutoff": "{{ params.cutoff }}",
        "sweep": {"cutoff": [0.3, 0.6]},
    }
    report = rocreport.build(spec_of(TABLE, job, params={"cutoff": 0.5}))
    curve = report.curves["threshold"]["roc"]
    assert (curve["cutoff"].n_unique() > 10, curve["params.cutoff"].n_unique()) == (True, 2)
    assert report.estimates["cutoff"].unique().sort().to_list() == [0.3, 0.6]


def test_a_measure_that_the_parameter_moves_is_not_named_for_one_step():
    job = {"kind": "decision_curve", "scores": "new", "at": ["{{ params.v }}"]}
    report = rocreport.build(swept(TABLE, job, [0.1, 0.3, 0.5]))
    assert re.match(r"The net benefit is .* at v = 0.1, .* at v = 0.3 and .* at v = 0.5\.", findings(report))


def test_the_estimate_that_changes_leads():
    job = {"kind": "threshold", "scores": "new", "cutoff": 0.5, "prevalence": "{{ params.v }}"}
    report = rocreport.build(swept(TABLE, job, [0.001, 0.01, 0.1]))
    assert re.match(
        r"The PPV is .* at v = 0.1\. The sensitivity is [\d.]+ at every value of v\.", findings(report)
    )


def test_a_sweep_over_a_source_with_several_horizons():
    source = TABLE | {"time": "days", "horizon": [200, 400], "where": {"site": "{{ params.v }}"}}
    report = rocreport.build(swept(source, {"kind": "roc", "scores": "new"}, ["Lyon", "Oslo"]))
    areas = report.estimates.filter(measure="auc")
    assert areas["v", "horizon"].rows() == [(site, at) for site in ("Lyon", "Oslo") for at in (200, 400)]
    assert f"{areas['value'][-1]:.3f}" in findings(report)
    assert {"family-1", "family-2", "curves-at-400-at_Oslo"} <= report.charts["job"].keys()
    assert b"at 400" in report._draft.page(static=True)


def test_steps_keep_apart_in_names_and_keep_rows_private():
    notes = ["a b", "A-b", "a/b", "x" * 100, "x" * 101, "-1", "1", "</script>'"]
    view = {
        "mark": "tick",
        "title": "{{ params.v }}",
        "encoding": {"x": {"field": "new", "type": "quantitative"}},
    }
    charts = rocreport.build(swept(TABLE, {"kind": "chart", "vega_lite": view}, notes)).charts["job"]
    assert len({name.casefold() for name in charts}) == len(notes)
    assert all("data:image/png" in own.to_json() and '"new"' not in own.to_json() for own in charts.values())


def test_a_baseline_and_checks_read_the_steps():
    spec = swept(
        MODEL, {"kind": "roc"}, [1, 2], checks=["job.sweep[2].scores.x.auc > job.sweep['1'].scores.x.auc"]
    )
    earlier = rocreport.build(spec).results
    spec["sources"]["data"] = MODEL | {"classes": MODEL["classes"] | {"B": {"mean": 0, "sd": 2}}}
    report = rocreport.build(spec, baseline=earlier)
    assert report.results["checks"][0]["passed"]
    assert "AUC, x, at v = 2" in [own.label for own in report._draft.document().summary.comparison.changes]


def test_a_sweep_that_changes_nothing_says_so():
    report = rocreport.build(swept(TABLE, {"kind": "roc"}, [1, 2]))
    assert [own["code"] for own in report.results["jobs"]["job"]["notes"]] == ["sweep-unused"]


@pytest.mark.parametrize(
    ("source", "job", "told"),
    [
        (MODEL, {"sweep": {"w": [1]}}, r'sweep.w: There is no parameter "w"'),
        (MODEL, {"sweep": {"v": [1], "w": [1]}}, "one parameter"),
        (MODEL, {"sweep": {"v": []}}, "at least 1"),
        (MODEL, {"sweep": {"v": list(range(101))}}, "the limit is 100"),
        (MODEL, {"sweep": {"v": [1, 2, 1.0]}}, r"sweep.v.2: .* listed twice"),
        (
            MODEL,
            {"sweep": {"v": [1, "x"]}},
            r"sweep.v.1: `mean` is the text .* is used at spec: sources.data.classes.A.mean",
        ),
        (TABLE | {"where": {"fold": "{{ params.v }}"}}, {"sweep": {"v": [1, 7]}}, r"sweep.v.1: At v = 7: "),
        (
            TABLE,
            {"by": "{{ 'site' if params.v == 1 else 'sight' }}", "sweep": {"v": [1, 2]}},
            r'sweep.v.1: .*"sight"',
        ),
        (
            TABLE | {"public": "{{ params.v == 2 }}"},
            {"sweep": {"v": [1, 2]}},
            "cannot change `min_rows` or `public`",
        ),
    ],
)
def test_refusals(source, job, told):
    told_once = refusal(spec_of(source, {"kind": "roc"} | job, params={"v": 1}))
    assert re.search(told, told_once) and "\n" not in told_once


def test_too_many_steps_in_all_are_refused():
    jobs = [{"kind": "roc", "sweep": {"v": list(range(1, 101))}}] * 6
    assert "limit of 500 values" in refusal(spec_of(MODEL, *jobs, params={"v": 1}))


def test_d_prime_and_the_criterion_from_counts():
    counts = {"y": [1, 1, 0, 0], "said": [1, 0, 1, 0], "n": [42, 8, "{{ params.v }}", "{{ 50 - params.v }}"]}
    source = {"columns": counts, "label": "y", "scores": "said", "count": "n"}
    report = rocreport.build(
        swept(source, {"kind": "scorecard", "measures": ["d_prime", "criterion"]}, [10, 20])
    )
    for alarms in (10, 20):
        hit, alarm = norm.ppf([0.84, alarms / 50])
        own = report.estimates.filter(v=alarms).select(
            "value", inside=pl.col("value").is_between("low", "high")
        )
        assert own.rows() == [(pytest.approx(hit - alarm), True), (pytest.approx(-(hit + alarm) / 2), True)]


def test_notes_that_differ_only_in_their_figures_are_said_once():
    model = MODEL | {"classes": MODEL["classes"] | {"A": {"mean": 1, "sd": "{{ params.v }}"}}}
    results = rocreport.build(swept(model, {"kind": "roc"}, [1, 2, 3, 4])).results["jobs"]["job"]
    (note,) = results["notes"]
    assert re.fullmatch(r"At v = 2: .* with other figures, at v = 3 and v = 4\.", note["message"])
    assert [len(step["notes"]) for step in results["sweep"].values()] == [0, 1, 1, 1]


def test_a_test_that_the_parameter_leaves_alone_counts_once():
    job = {"kind": "calibration", "scores": "new", "bins": "{{ params.v }}"}
    results = rocreport.build(swept(TABLE, job, [5, 10, 20])).results["jobs"]["job"]
    tests = results["across_sweep"]["calibration"]
    assert len(tests) == 3 and all(test["p_adjusted"] == test["p"] for test in tests)


def test_a_finding_on_many_values_gives_the_lowest_and_the_highest():
    model = MODEL | {"classes": MODEL["classes"] | {"A": {"mean": "{{ params.v | abs }}", "sd": 1}}}
    told = findings(rocreport.build(swept(model, {"kind": "roc"}, [-1, 0, 0.5, 2])))
    assert "The AUC ranges from 0.500 at v = 0 to 0.921 at v = 2." in told


def test_the_figure_shows_the_estimate_that_the_parameter_changes():
    job = {"kind": "roc", "scores": "new", "partial": {"specificity": ["{{ params.v }}", 1]}}
    (figure,) = rocreport.build(swept(TABLE, job, [0.8, 0.9]))._draft.document().sections[0].shown_figures
    assert [name for name in figure.charts if name not in figure.extras] == ["family", "sweep-partial-auc"]


def test_a_curve_whose_corners_lie_on_another_is_still_its_own():
    rows = pl.DataFrame({"y": [0] * 6 + [1] * 6, "grade": [0, 0, 0, 1, 1, 2, 0, 1, 1, 2, 2, 2]})
    rows = rows.with_columns(call=(pl.col("grade") > 0).cast(int))
    source = {"label": "y", "scores": "{{ params.v }}", "public": True}
    report = rocreport.build(swept(source, {"kind": "roc"}, ["grade", "call"]), {"data": rows})
    assert "grey" not in report._draft.document().sections[0].shown_figures[0].caption


def test_every_step_of_a_stacked_table_keeps_its_indented_rows():
    rows = pl.DataFrame({"y": [0, 1] * 30, "x": range(60), "site": [*"abc"] * 20, "ward": [*"pqr"] * 20})
    job = {"kind": "participants", "columns": ["{{ params.v }}"]}
    report = rocreport.build(swept({"label": "y", "scores": "x"}, job, ["site", "ward"]), {"data": rows})
    table = report._draft.sections["job"].tables["characteristics"]
    assert [table.rows[at][1] for at in table.indented] == [*"abcpqr"]


@pytest.mark.parametrize(("changes_fit", "tests"), [(False, 2), (True, 4)])
def test_added_value_is_corrected_for_the_distinct_tests_of_a_sweep(changes_fit, tests):
    job = {"kind": "threshold", "cutoff": "{{ params.v }}"}
    random = np.random.default_rng(3)
    y = random.integers(2, size=300)
    source = typed(
        y, a=y + random.normal(size=300), b=0.3 * y + random.normal(size=300), u=random.random(300)
    )
    source |= {"scores": {"both": {"combine": ["a", "b"]}}}
    source |= {"where": {"u": {"from": "{{ params.v }}"}}} if changes_fit else {}
    report = rocreport.build(spec_of(source, job | {"sweep": {"v": [0.1, 0.3]}}, params={"v": 0.1}))
    across = report.results["jobs"]["threshold"]["across_sweep"]["added_value"]
    least = min(across, key=lambda test: test["p"])
    assert least["p_adjusted"] == pytest.approx(tests * least["p"], abs=0)
    findings = " ".join(map(str, report._draft.run.results["threshold"].findings))
    assert all(f"{test['input']} ({p_value(test['p_adjusted'], named=True)})" in findings for test in across)


@pytest.mark.parametrize(("prevalence", "heading"), [(0.02, "PPV at prevalence 2%"), (None, "PPV")])
def test_a_followed_measure_names_a_stated_prevalence_and_never_a_scores_title(prevalence, heading):
    source = typed([0, 0, 1, 0, 1, 1] * 5, x=np.arange(30) % 6) | {"public": True}
    source["scores"] = {"x": {"title": "Risk at prevalence 9%"}}
    job = {"kind": "threshold", "cutoff": "{{ params.v }}", "prevalence": prevalence, "sweep": {"v": [2, 3]}}
    report = rocreport.build(spec_of(source, job, params={"v": 2}))
    columns = report.tables["threshold"]["main-estimates"].columns
    assert next(name for name in columns if name.startswith(("PPV", "Positive"))) == heading
