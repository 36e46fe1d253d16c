"""Derived scores: against scikit-learn's fits, under each design, and with each mistake."""

import html
import math
import re

import docx
import numpy as np
import polars as pl
import pytest
from helpers import NORMALS, SPECS, TUMOURS, assert_same, codes, refusal, spec_of, told
from recipient import quoted_values, readable, shown_cutoffs, small_sets
from scipy.optimize import linprog
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import rocreport
from rocreport.sources.study.derived import held_out
from rocreport.stats.design import Design, Sample
from rocreport.stats.fits.regression import Regression

PANEL = {"combine": ["a", "b"]}
SCORECARD = {"kind": "scorecard", "measures": ["auc", "brier"]}


def study(size=300, seed=0):
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, size))
    y = (random.random(size) < expit(a + 0.8 * b - 0.5)).astype(int)
    return pl.DataFrame(
        {
            "y": y,
            "a": a,
            "b": b,
            "noise": noise,
            "p": expit(2 * a),
            "k": np.arange(size) % 4,
            "id": np.arange(size),
            "ward": np.arange(size) // 5,
            "w": random.uniform(1, 4, size),
            "stage": random.choice(["early", "late", "mid"], size),
        }
    )


def stacked(rows):
    """Three repeats, which differ in b."""
    return pl.concat(rows.with_columns(pl.col("b") + at * pl.col("noise"), copy=at) for at in range(3))


def followed(rows):
    """Nobody is censored, and k sets the time of an event."""
    time = pl.when(pl.col("y") == 1).then(1 + pl.col("k")).otherwise(6)
    return rows.with_columns(t=time, p2=expit(rows["a"] - 1), p5=expit(rows["b"]))


ROWS = study()
OTHER = study(seed=1)
COARSE = ROWS.with_columns(pl.col("a", "b").sign())
FOLLOWED = followed(ROWS)
HORIZONS, EARLY = {"time": "t", "horizon": [2, 5]}, {"time": "t", "horizon": 2}
AT = {"p": {"at": {2: "p2", 5: "p5"}}}


def fitted(rows, columns=("a", "b"), weights=None):
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    model.fit(rows.select(columns).to_numpy(), rows["y"].to_numpy(), weights)
    return np.r_[model.intercept_, model.coef_[0]]


def risks(coefficients, rows, columns=("a", "b")):
    return expit(coefficients[0] + rows.select(columns).to_numpy() @ coefficients[1:])


def build(score=PANEL, *jobs, rows=ROWS, beside=None, fit=None, fitting=OTHER, **options):
    """With `fit`, the score is fitted on a second source that has those options."""
    scores = {**(beside or {}), "new": score if fit is None else {**score, "fit_on": "first"}}
    spec = spec_of({"label": "y", "scores": scores, **options}, *(jobs or [SCORECARD]))
    if fit is None:
        return rocreport.build(spec, {"data": rows})
    spec["sources"]["first"] = {"label": "y", **fit}
    spec["jobs"] = [job | {"source": "data"} for job in spec["jobs"]]
    return rocreport.build(spec, {"data": rows, "first": fitting})


def job_of(*arguments, **options):
    return next(iter(build(*arguments, **options).results["jobs"].values()))


def new(*arguments, **options):
    return job_of(*arguments, **options)["scores"]["new"]


def coefficients(*arguments, **options):
    return pytest.approx(list(new(*arguments, **options)["coefficients"].values()), rel=1e-6)


def scored(**options):
    """Each row's risk."""
    table = build(**options)._draft.run.catalog.table("data")
    return table.columns.values(table.columns.rows, table.declared[-1])


def folds(**options):
    columns = build(**options)._draft.run.catalog.table("data").columns
    return held_out.folds(columns, columns.rows, 0)


def test_each_row_is_scored_by_a_fit_without_its_fold():
    expected = np.empty(len(ROWS))
    for k in range(4):
        expected[k::4] = risks(fitted(ROWS.filter(pl.col("k") != k)), ROWS.filter(k=k))
    own = new(fold="k")
    assert own["auc"] == pytest.approx(roc_auc_score(ROWS["y"], expected))
    assert own["brier"] == pytest.approx(brier_score_loss(ROWS["y"], expected))
    assert own["coefficients"] == pytest.approx(dict(zip(["intercept", "a", "b"], fitted(ROWS), strict=True)))


def test_a_fit_on_another_source_is_applied_as_it_is():
    assert scored(fit={}) == pytest.approx(risks(fitted(OTHER), ROWS))


def test_a_two_by_two_table_has_woolfs_odds_ratio_and_error():
    rows = pl.DataFrame({"y": [1, 0, 1, 0], "test": ["Yes", "Yes", "No", "No"], "n": [30, 10, 20, 60]})
    own, error = new({"combine": "test"}, rows=rows, count="n"), math.sqrt(1 / 30 + 1 / 10 + 1 / 20 + 1 / 60)
    assert own["coefficients"] == pytest.approx({"intercept": math.log(1 / 3), "test": math.log(9)})
    assert own["coefficients_se"]["test"] == pytest.approx(error)
    assert own["coefficients_ci"]["test"] == pytest.approx(math.log(9) + np.array([-1, 1]) * 1.959964 * error)


def test_clustered_errors_are_those_of_mancl_and_derouen():
    rows = ROWS.with_columns(ward=pl.col("id") // 25)
    x, weights = np.c_[np.ones(len(rows)), rows["a"], rows["b"]], rows["w"].to_numpy()
    risk = risks(fitted(rows, weights=weights), rows)
    information = (x.T * (weights * risk * (1 - risk))).T
    moves = [
        np.linalg.solve(
            x[~own].T @ information[~own], x[own].T @ (weights * (rows["y"] - risk).to_numpy())[own]
        )
        for own in (rows["ward"].to_numpy() == ward for ward in range(12))
    ]
    errors = new(rows=rows, cluster="ward", weight="w")["coefficients_se"]
    assert list(errors.values()) == pytest.approx(np.sqrt(12 * np.var(moves, axis=0, ddof=1)), rel=1e-5)


@pytest.mark.parametrize(
    ("options", "column"),
    [
        ({}, pl.col("p")),
        ({"scale": "percent"}, 100 * pl.col("p")),
        ({"scale": "logit"}, 2 * pl.col("a")),
        ({"direction": "lower"}, 1 - pl.col("p")),
        ({"direction": "lower", "scale": "logit"}, -2 * pl.col("a")),
    ],
)
def test_recalibration_follows_scale_and_direction(options, column):
    own = coefficients({"recalibrate": "p"}, rows=ROWS.with_columns(p=column), beside={"p": options})
    assert own == fitted(ROWS, ["a"]) / [1, 2]


def test_certain_risks_are_clipped_as_calibration_clips_them():
    rows = ROWS.with_columns(pl.col("p").round(1))
    scores = job_of({"recalibrate": "p"}, "calibration", rows=rows, beside={"p": {}})["scores"]
    clipped = rows.with_columns(p=logit(rows["p"].to_numpy().clip(1 / 600, 599 / 600)))
    assert list(scores["new"]["coefficients"].values()) == pytest.approx(fitted(clipped, ["p"]))
    assert scores["new"]["coefficients"]["p"] == pytest.approx(scores["p"]["slope"])


def test_text_has_a_term_for_each_value_but_the_first():
    own = new({"combine": ["a", "stage"]})
    terms = fitted(ROWS.to_dummies("stage"), ["a", "stage_late", "stage_mid"])
    assert own["coefficients"] == pytest.approx(
        dict(zip(["intercept", "a", "stage=late", "stage=mid"], terms, strict=True))
    )
    assert own["added_value"]["stage"]["df"] == 2


def test_a_column_may_be_called_intercept_or_have_any_unit():
    rows = ROWS.with_columns(intercept=pl.col("a") * 1e9 + 1e12, b=pl.col("b") * 1e-9)
    own, plain = new({"combine": ["intercept", "b"]}, rows=rows, fold="k"), new(fold="k")
    assert own["coefficients"]["intercept_"] == pytest.approx(
        plain["coefficients"]["a"] / 1e9, rel=1e-6, abs=0
    )
    assert own["auc"] == plain["auc"]


def test_random_folds_ignore_row_order_and_balance_the_classes():
    rows, job = ROWS.with_columns(pl.col("a", "b").round()), SCORECARD | {"by": "stage"}
    assert_same(job_of(PANEL, job, rows=rows), job_of(PANEL, job, rows=rows.reverse()))
    assert np.ptp(np.bincount(folds(), ROWS["y"])) <= 1
    assert set(np.bincount(folds())) == {30}


def test_counts_give_the_results_of_their_cases():
    rows = ROWS.select("y", pl.col("a", "b").round())
    assert_same(new(rows=rows.group_by(pl.all()).len("n"), count="n"), new(rows=rows))


def test_random_folds_hold_whole_clusters():
    assert not np.ptp(folds(cluster="ward").reshape(-1, 5), axis=1).any()


def test_no_fit_sees_its_cluster_in_another_repeat():
    again = ROWS.with_columns(k=pl.col("id") // 75)
    both = pl.concat([ROWS.with_columns(rep=1), again.with_columns(rep=2)])
    expected = np.r_[scored(fold="k"), scored(rows=again, fold="k")]
    assert scored(rows=both, fold=["rep", "k"], cluster="id") == pytest.approx(expected)


@pytest.mark.parametrize("design", [{"imputation": "copy"}, {"run": "copy", "cluster": "id"}])
def test_each_repeat_has_its_own_fits_on_the_same_folds(design):
    copies = (rows := stacked(ROWS)).partition_by("copy")
    fold, values = folds(rows=rows, **design).reshape(3, -1), scored(rows=rows, **design).reshape(3, -1)
    assert (fold == fold[0]).all()
    left_out = fold[0] == 3
    assert values[2, left_out] == pytest.approx(
        risks(fitted(copies[2].filter(~left_out)), copies[2].filter(left_out))
    )
    assert coefficients(rows=rows, **design) == np.mean(list(map(fitted, copies)), axis=0)


def test_the_errors_of_imputations_follow_rubins_rules():
    alone = [new(rows=rows) for rows in stacked(ROWS).partition_by("copy")]
    within = np.mean([own["coefficients_se"]["b"] ** 2 for own in alone])
    between = np.var([own["coefficients"]["b"] for own in alone], ddof=1)
    pooled = new(rows=stacked(ROWS), imputation="copy")["coefficients_se"]["b"]
    assert pooled == pytest.approx(math.sqrt(within + 4 / 3 * between))


def test_identical_runs_have_the_errors_of_one():
    rows = pl.concat(ROWS.with_columns(seed=at) for at in range(3))
    errors = new(rows=rows, run="seed", cluster="id")["coefficients_se"]
    assert errors == pytest.approx(new(cluster="id")["coefficients_se"])


def test_weights_and_a_prevalence_enter_the_fit():
    assert coefficients(weight="w") == fitted(ROWS, weights=ROWS["w"])
    share = ROWS["y"].mean()
    assert coefficients(prevalence=0.1) == fitted(
        ROWS, weights=np.where(ROWS["y"], 0.1 / share, 0.9 / (1 - share))
    )


@pytest.mark.parametrize("elsewhere", [False, True])
def test_labelled_rows_stand_for_unlabelled_ones_with_like_inputs(elsewhere):
    cells = {"y": [1, 0, None] * 2, "test": [1, 1, 1, 0, 0, 0], "n": [300, 80, 20, 20, 580, 3000]}
    rows, score = pl.DataFrame(cells).with_columns(pl.col("n")), {"combine": "test"}
    options = {"fit": {"count": "n"}, "fitting": rows.with_columns(pl.col("n") * 2)} if elsewhere else {}
    own = new(
        score,
        {"kind": "scorecard", "measures": ["sensitivity"], "cutoff": 0.5},
        rows=rows,
        count="n",
        **options,
    )
    assert own["sensitivity"] == pytest.approx(0.7246, abs=1e-4)
    assert expit(own["coefficients"]["intercept"]) == pytest.approx(20 / 600)


def test_censored_rows_enter_by_their_weights():
    # All who are lost go at time 2, so that later outcomes count for 1 over the share that stayed.
    is_lost = (pl.col("y") == 0) & (pl.col("k") == 0)
    early = (pl.col("y") == 1) & (pl.col("k") < 2)
    rows = ROWS.with_columns(t=pl.when(is_lost).then(2).when(early).then(1).otherwise(6 - 3 * pl.col("y")))
    stayed = (rows["t"] > 2).sum() / (rows["t"] >= 2).sum()
    weights = np.select([rows["t"] == 1, rows["t"] == 2], [1, 0], 1 / stayed)
    own = coefficients(rows=rows, time="t", horizon=5, censoring="independent")
    assert own == fitted(rows, weights=weights)


@pytest.mark.parametrize("fit", [None, HORIZONS], ids=["cross-validated", "fitted elsewhere"])
def test_each_horizon_has_its_own_fit_on_its_own_column(fit):
    options = {"rows": FOLLOWED, "beside": AT, "fit": fit, "fitting": followed(OTHER), **HORIZONS}
    horizons = job_of({"recalibrate": "p"}, **options)["horizons"]
    for horizon, column in ((2, "a"), (5, "b")):
        rows = followed(OTHER if fit else ROWS).with_columns(y=pl.col("t") <= horizon, a=pl.col("a") - 1)
        own = horizons[str(horizon)]["scores"]["new"]["coefficients"]
        assert [own["intercept"], own["p"]] == pytest.approx(fitted(rows, [column]))


def test_several_horizons_print_each_equation_and_share_one_correction():
    report = build({"combine": ["a", "noise"]}, "roc", rows=FOLLOWED, **HORIZONS)
    result, job = report._draft.run.results["roc"], report.results["jobs"]["roc"]
    (table,) = (own for own in result.tables if own.name == "equation-new")
    assert re.findall(r"predicted risk at time (\d) is 1 /", table.footnote) == ["2", "5"]
    tests = [own for own in job["across_horizons"]["added_value"] if own["input"] == "noise"]
    least = min(tests, key=lambda own: own["p"])
    assert least["p_adjusted"] == pytest.approx(min(1, 2 * least["p"]))
    assert sum("no clear gain from noise" in str(finding) for finding in result.findings) == 2


def test_a_fit_that_ranks_worse_than_chance_is_not_told_to_turn():
    advice = " ".join(build({"combine": "noise"}, "roc").advice)
    assert "A fit finds its own direction" in advice and "`direction" not in advice


def test_a_chart_draws_a_score_with_a_column_for_each_horizon():
    view = {"mark": "point", "encoding": {"x": {"field": "new"}, "y": {"field": "p"}}}
    report = build(PANEL, {"kind": "chart", "vega_lite": view}, rows=FOLLOWED.drop("p"), beside=AT, **EARLY)
    assert report._draft.run.exact["chart"].details.columns["p"] == FOLLOWED["p2"].to_list()


def test_a_reader_keeps_their_own_equation_in_another_source():
    design, fitting = {"reader": "copy", "cluster": "id"}, stacked(OTHER).with_columns(pl.col("id") + 300)
    options = {"rows": stacked(ROWS), "fit": design, "fitting": fitting, **design}
    last = fitted(fitting[600:])
    assert scored(**options)[600:] == pytest.approx(risks(last, stacked(ROWS)[600:]))
    assert list(new(**options)["coefficients_by_repeat"]["2"].values()) == pytest.approx(last)


def test_folds_in_two_columns_are_left_out_by_their_pairs():
    rows = ROWS.with_columns(pair=pl.concat_str("k", "stage"))
    assert scored(fold=["k", "stage"]) == pytest.approx(scored(rows=rows, fold="pair"))


@pytest.mark.parametrize("decimals", [0, 2, 3])
def test_inputs_that_agree_by_chance_are_no_copies(decimals):
    rows, fitting = (own.with_columns(pl.col("a").round(decimals)) for own in (ROWS, OTHER))
    assert coefficients({"combine": "a"}, rows=rows, fit={}, fitting=fitting) == fitted(fitting, ["a"])


def test_inputs_that_agree_by_design_are_no_copies():
    doses = ROWS.with_columns(y=OTHER["y"])
    assert coefficients(fit={}, fitting=doses) == fitted(doses)


@pytest.mark.parametrize("seed", [*range(40), 768, 1053])
def test_a_fit_fails_exactly_where_a_linear_programme_finds_separation(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(12, 60))
    terms = random.normal(size=(3, size)).round(seed % 3) * 10.0 ** random.integers(-6, 6, (3, 1))
    terms[0] = terms[0] > terms[0].std() * (seed % 2)
    positive = random.random(size) < expit(3 * terms[1] / terms[1].std())
    signed = np.c_[np.ones(size), terms.T / terms.std(axis=1)] * np.where(positive, 1, -1)[:, None]
    separates = linprog(-signed.sum(axis=0), -signed, np.zeros(size), bounds=(-1, 1)).fun < -1e-7
    assert (
        Regression(terms, positive, Sample(Design(size), slice(None))).coefficients() is None
    ) == separates


def test_a_row_needs_its_inputs_for_a_score_but_no_label():
    rows = ROWS.with_columns(y=pl.when(pl.col("id") > 4).then("y"), a=pl.when(pl.col("id") < 290).then("a"))
    assert np.flatnonzero(np.isnan(scored(rows=rows))).tolist() == list(range(290, 300))
    assert new(rows=rows)["auc"] == new(rows=ROWS[5:290])["auc"]


def test_a_derived_score_serves_every_kind_and_can_group():
    kinds = [
        "roc",
        "threshold",
        "zones",
        "scorecard",
        "precision_recall",
        "lift",
        "calibration",
        "decision_curve",
    ]
    bands = {"kind": "histogram", "column": "a", "by": {"column": "new", "edges": [0.5]}}
    jobs = build(PANEL, *kinds, bands, direction="lower").results["jobs"]
    assert all(list(jobs[kind]["scores"]["new"]["coefficients"]) == ["intercept", "a", "b"] for kind in kinds)
    assert jobs["roc"]["scores"]["new"]["auc"] > 0.7
    assert len(jobs["histogram"]["groups"]) == 2


def test_the_printed_equation_gives_the_risks_and_appears_once(tmp_path):
    rows, fitting = (own.with_columns(pl.col("b") + 2020) for own in (ROWS, OTHER))
    options = {"score": {"combine": [{"logit": "p"}, "b"]}, "rows": rows, "fit": {}, "fitting": fitting}
    report = build(options.pop("score"), "roc", "calibration", **options)
    report.save(tmp_path / "report.html")
    report.save(tmp_path / "report.docx")
    page = html.unescape((tmp_path / "report.html").read_text("utf-8"))
    (formula,) = re.findall(r"the predicted risk is (.*?\)\)\))\.", page)
    assert (
        "\n".join(own.text for own in docx.Document(tmp_path / "report.docx").paragraphs).count(formula) == 1
    )
    names = {"exp": np.exp, "logit": logit, "p": rows["p"].to_numpy(), "b": rows["b"].to_numpy()}
    printed = eval(formula.replace("−", "-").replace("×", "*"), names)
    assert printed == pytest.approx(risks(fitted(OTHER), ROWS), abs=1e-5)


def test_whether_a_marker_adds_rests_on_its_coefficient():
    def told_of(marker):
        scores = {"a": {}, "new": {"combine": ["a", marker]}}
        return " ".join(
            told({"columns": ROWS.to_dict(as_series=False), "label": "y", "scores": scores}, "roc")[0]
        )

    assert re.search(r"There is no clear gain from noise \(p = 0\.\d+\)", told_of("noise"))
    assert "the difference is" not in told_of("noise")
    assert "a (p < 0.001) and b (p < 0.001) each add information" in told_of("b")
    assert "the difference is" in told_of("b")


def test_a_marker_does_not_add_by_making_up_for_the_scale_of_a_risk():
    rows = study(5000).with_columns(p=expit(3 * pl.col("a")), copy=pl.col("a") + 0.3 * pl.col("noise"))
    own = new({"combine": ["p", "copy"]}, rows=rows)
    assert own["coefficients_ci"]["copy"][0] > 0
    beside_logit = new({"combine": ["p", "a", "copy"]}, rows=rows)
    z = beside_logit["coefficients"]["copy"] / beside_logit["coefficients_se"]["copy"]
    assert own["added_value"]["copy"]["chi2"] == pytest.approx(z**2)


def test_added_value_is_corrected_across_a_jobs_equations():
    def p_values(**options):
        test = new({"combine": ["a", "w"]}, fold="k", **options)["added_value"]["w"]
        return test["p"], test["p_adjusted"]

    p, alone = p_values()
    assert alone == p
    assert p < p_values(beside={"other": {"combine": ["a", "stage"]}, "third": {"combine": ["a", "id"]}})[1]


def test_nested_scores_are_tested_only_where_they_clearly_differ():
    def tested(rows=ROWS, **options):
        job = job_of({"recalibrate": "p"}, rows=rows, beside={"p": {}}, **options)
        assert ("paired-test-skipped" in codes(job)) == ("fit" not in options)
        return [test["measure"] for test in job["comparisons"] if test["p"] is not None]

    assert tested() == ["brier"]
    assert tested(ROWS.with_columns(p=risks(fitted(ROWS, ["a"]), ROWS, ["a"]))) == []
    assert tested(fit={}) == ["auc", "brier"]


def test_notes_on_a_doubtful_fit():
    assert codes(job_of(PANEL, "calibration", fit={})) == []
    assert codes(job_of(PANEL, "calibration")) == ["calibrated-by-fit"]
    assert "risk-not-logit" in codes(job_of({"combine": ["p", "b"]}, beside={"p": {}}))
    assert "risk-not-logit" not in codes(job_of({"combine": [{"logit": "p"}, "b"]}, beside={"p": {}}))
    gapped = OTHER.with_columns(a=pl.when(pl.col("id") > 6).then("a"))
    assert "left out 7 rows of first" in job_of(fit={}, fitting=gapped)["notes"][0]["message"]
    assert codes(job_of(fit={}, fitting=OTHER[:35])) == ["few-events"]


@pytest.mark.parametrize("fit", [None, {}], ids=["cross-validated", "fitted elsewhere"])
def test_its_curves_keep_to_the_grid(fit, tmp_path):
    rows = ROWS.with_columns(ward=pl.format("Ward-{}", "ward"))
    options = {"rows": rows, "beside": {"p": {}}, "fit": fit, "cluster": "ward"}
    jobs = "roc", "calibration", {"kind": "threshold", "scores": "p", "cutoff": 0.37}
    report = build({"recalibrate": "p"}, *jobs, **options)
    values, groups = scored(score={"recalibrate": "p"}, **options), ["all"] * len(rows)
    cutoffs = shown_cutoffs(report, "new")[None]
    if fit is not None:  # The equation turns the parent's cut-offs into those of the derived score.
        intercept, slope = report.results["jobs"]["roc"]["scores"]["new"]["coefficients"].values()
        cutoffs |= set(expit(intercept + slope * logit(list(shown_cutoffs(report, "p")[None]))))
    assert len(cutoffs) > 20 and not small_sets(values, groups, {None: cutoffs})
    report.save(tmp_path / "report.html")
    text = readable((tmp_path / "report.html").read_bytes())
    assert not quoted_values(text, values) and "ward-" not in text.lower()


def test_no_step_of_a_cross_validated_risk_lies_a_few_rows_from_one_of_its_input():
    options = {"score": {"recalibrate": "p"}, "beside": {"p": {}}}
    report = build(options["score"], "roc", "threshold", "calibration", beside=options["beside"])
    old, updated = (
        {np.count_nonzero(values >= cutoff) for cutoff in shown_cutoffs(report, name)[None]}
        for name, values in (("p", ROWS["p"].to_numpy()), ("new", scored(**options)))
    )
    assert len(updated) > 20 and not [(a, b) for a in old for b in updated if 0 < abs(a - b) < 5]


RARE = (
    pl.when(pl.col("id").is_in(ROWS.group_by("y").head(2)["id"].to_list()))
    .then(pl.lit("odd"))
    .otherwise("stage")
)
BELOW_LIMIT = ROWS.with_columns(
    b=pl.when(pl.col("b") > 0).then(pl.col("b").cast(str)).otherwise(pl.lit("<0"))
)
ONE_EVENT = (pl.col("id") == ROWS["a"].abs().arg_min()).cast(int)


@pytest.mark.parametrize(
    ("score", "options", "message"),
    [
        (
            PANEL,
            {"rows": ROWS.with_columns(b=pl.col("y") + pl.col("w") / 9)},
            "a coefficient would be infinite",
        ),
        (PANEL, {"rows": ROWS.with_columns(b=pl.col("y") * (pl.col("k") == 0))}, "would be infinite"),
        (PANEL, {"rows": ROWS.with_columns(b=2 * pl.col("a") + 1)}, '"b" follows from the columns before it'),
        (PANEL, {"rows": ROWS.with_columns(b=0.1)}, '"b" has the same value in every row'),
        ({"combine": "a"}, {"rows": ROWS.with_columns(y=ONE_EVENT)}, "of its folds: that leaves 0 positives"),
        (PANEL, {"rows": ROWS.with_columns(b=pl.when(pl.col("y") == 1).then("b"))}, "lack a class"),
        (PANEL, {"rows": ROWS.with_columns(b=pl.col("b") / pl.col("k"))}, "A fit needs finite values"),
        (PANEL, {"rows": ROWS.with_columns(b=pl.col("k").cast(str).replace("3", "3x"))}, '"3x"'),
        (PANEL, {"rows": ROWS.with_columns(b=pl.col("k").replace(3, -999))}, "-999 lies far"),
        (PANEL, {"rows": BELOW_LIMIT}, '"<0" is not a number. A fit takes numbers'),
        (PANEL, {"rows": BELOW_LIMIT, "beside": {"b": {"limits": "rank"}}}, "replace such cells"),
        (PANEL, {"rows": ROWS.with_columns(new=1)}, 'already has a column "new"'),
        (PANEL, {"rows": ROWS.lazy()}, "`combine` needs the rows themselves"),
        (PANEL, {"rows": ROWS.with_columns(n=10**6), "count": "n"}, "Random folds take at most"),
        (PANEL, {"fold": "k", "cluster": "ward"}, "a part of every cluster"),
        (PANEL, {"rows": stacked(ROWS), "fold": ["k", "copy"]}, "seem to repeat the same cases"),
        (PANEL, {"rows": stacked(ROWS)[1:].rename({"copy": "rep"}), "fold": ["rep", "k"]}, "Add `cluster`"),
        (PANEL, {"rows": stacked(ROWS).sort("b"), "imputation": "copy"}, "the same labels in one order"),
        (PANEL, {"fit": {"imputation": "copy"}, "fitting": stacked(OTHER)[1:]}, "must have the same cases"),
        (PANEL, {"fit": {}, "fitting": pl.concat([OTHER, ROWS[:25]])}, "shares about 25 rows"),
        (PANEL, {"fit": {"imputation": "copy"}, "fitting": stacked(ROWS)}, "shares all its rows"),
        (PANEL, {"fit": {}, "rows": COARSE, "fitting": COARSE.reverse()}, "shares all its rows"),
        (
            PANEL,
            {"rows": FOLLOWED, **HORIZONS, "fit": EARLY, "fitting": followed(OTHER)},
            "lacks the horizon 5",
        ),
        (PANEL, {"fit": HORIZONS, "fitting": followed(OTHER)}, "has several horizons"),
        ({"combine": ["a", "t"]}, {"rows": FOLLOWED, **HORIZONS}, "the source's `time`"),
        (PANEL, {"rows": ROWS.with_columns(b=(RARE == "odd").cast(int))}, "varies in only 4 rows"),
        (PANEL, {"where": {"new": {"from": 0.5}}}, "is a derived score"),
        (PANEL, {"fit": {}, "fitting": ROWS}, "shares 300 rows"),
        (PANEL, {"fit": {"cluster": "ward"}, "cluster": "ward"}, 'shares 60 clusters of "ward"'),
        (PANEL, {"fit": {"positive": 0}}, "the same `positive`"),
        (PANEL, {"fit": {"scores": "a"}, "fitting": OTHER.lazy()}, "is reduced to counts"),
        (PANEL, {"fit": {}, "fitting": OTHER.drop("b")}, 'has no column "b"'),
        (PANEL | {"fit_on": "data"}, {}, "too good on its own rows"),
        (PANEL | {"fit_on": "date"}, {}, 'There is no source "date"'),
        (PANEL | {"recalibrate": "p"}, {}, "Keep one of"),
        (PANEL | {"scale": "logit"}, {}, "no use for `scale`"),
        ({"fit_on": "data"}, {}, "needs something to fit"),
        ({"combine": ["a", "A"]}, {}, "given twice"),
        ({"combine": ["a", "y"]}, {}, "the source's `label`"),
        ({"combine": ["a", "new"]}, {}, "made from itself"),
        ({"combine": ["a", "c"]}, {}, 'has no column "c"'),
        ({"combine": ["a", "stage"]}, {"rows": ROWS.with_columns(stage=RARE)}, "has only 4 rows"),
        (
            {"combine": "stage"},
            {"rows": ROWS.with_columns(stage=RARE), "fit": {}},
            "which no fitting row has",
        ),
        ({"recalibrate": "old"}, {"beside": {"old": PANEL}}, "is itself fitted"),
        ({"recalibrate": "a"}, {}, "list it under `scores` with its `scale`"),
        ({"recalibrate": "stage"}, {}, "holds text"),
        ({"recalibrate": "p"}, {"direction": "lower", "fit": {"scores": "p"}}, "another `direction`"),
    ],
)
def test_a_mistake_is_explained(score, options, message):
    with pytest.raises(rocreport.RocreportError, match=re.escape(message)):
        build(score, **options)


def test_a_fit_on_another_years_table(tmp_path):
    for year, rows in ((2023, OTHER), (2025, ROWS)):
        rows.rename({"y": "sepsis", "p": "risk", "b": "crp", "stage": "smoking"}).write_csv(
            tmp_path / f"{year}.csv"
        )
    spec = """
        sources:
          development: {file: 2023.csv, label: sepsis}
          validation:
            file: 2025.csv
            label: sepsis
            scores:
              risk:
              updated: {recalibrate: risk, fit_on: development}
              extended: {combine: [{logit: risk}, crp, smoking]}
        jobs: [{kind: roc, source: validation}]
    """
    (tmp_path / "spec.yaml").write_text(spec, "utf-8")
    scores = rocreport.build(tmp_path / "spec.yaml").results["jobs"]["roc"]["scores"]
    assert scores["extended"]["auc"] > scores["updated"]["auc"] == scores["risk"]["auc"]


def test_a_model_has_nothing_to_fit_and_a_risk_names_no_groups():
    assert "this source is a model" in refusal(NORMALS | {"scores": {"x": {"combine": "a"}}}, "roc")
    source = TUMOURS | {"scores": {"new": {"combine": "mean_radius"}}}
    assert "is a derived risk" in refusal(source, {"kind": "roc", "by": "new"})


def test_two_sources_on_one_file_must_not_overlap():
    def run(below):
        score = {"recalibrate": "risk_size", "fit_on": "first"}
        data = TUMOURS | {"scores": {"new": score}, "where": {"mean_texture": {"from": 19}}}
        spec = spec_of(data, {"kind": "roc", "source": "data"})
        first = {"file": str(SPECS / "data/../data/wdbc.csv"), "where": {"mean_texture": {"below": below}}}
        spec["sources"]["first"] = TUMOURS | first
        return rocreport.build(spec).results["jobs"]["roc"]

    assert run(19)["scores"]["new"]["auc"] > 0.9
    with pytest.raises(rocreport.RocreportError, match=r"shares \d+ rows"):
        run(19.1)


def test_codes_with_words_enter_as_categories():
    words = {1: "early", 2: "late", 3: "mid"}
    coded = study().with_columns(pl.col("stage").replace_strict({word: at for at, word in words.items()}))

    def fitted(frame, **more):
        source = {"label": "y", "scores": {"new": {"combine": ["a", "stage"]}}, **more}
        job = rocreport.build(spec_of(source, "roc"), {"data": frame}).results["jobs"]["roc"]
        return list(job["scores"]["new"]["coefficients"].values())

    assert fitted(coded, dictionary={"stage": {"values": words}}) == pytest.approx(fitted(study()))
