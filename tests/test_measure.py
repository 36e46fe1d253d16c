"""One number from `rocreport.measure`, a report's flat `metrics`, and its printed headlines."""

import math
import posixpath
import re

import numpy as np
import pytest
from helpers import python
from scipy.special import expit, softmax
from sklearn import metrics

import rocreport
from rocreport import measure
from rocreport.jobs.shared.measures import MEASURES

RANDOM = np.random.default_rng(4)
N = 240
Y = RANDOM.random(N) < 0.4
P = expit(RANDOM.normal(1.5 * Y - 1))
WEIGHTS, ROWS = RANDOM.gamma(3, 1, N), np.arange(N)
CLASSES = RANDOM.integers(0, 3, N)
MATRIX = softmax(RANDOM.normal(size=(N, 3)) + np.eye(3)[CLASSES], axis=1)
LABELS = RANDOM.random((N, 3)) < 0.4
CHANCES = expit(RANDOM.normal(2 * LABELS - 1.0))
FOLLOWED = {"time": RANDOM.exponential(np.where(Y, 2, 6)), "horizon": 3}


def refusal(*arguments, **options):
    with pytest.raises(rocreport.RocreportError) as caught:
        measure(*arguments, **options)
    return str(caught.value)


def numbers(own):
    return own.value, own.se, None if own.low is None else [own.low, own.high]


def in_report(names, y=Y, scores=P, **options):
    jobs = {"kind": "scorecard", "measures": names}
    own = rocreport.evaluate(y, scores, jobs=jobs, **options).results["jobs"]["scorecard"]["scores"]["score"]
    return {name: (own[name], own[f"{name}_se"], own[f"{name}_ci"]) for name in names}


def test_every_measure_has_the_numbers_of_a_report():
    names = [name for name in MEASURES.entries if MEASURES.load(name).needs != "follow_up"]
    options = {"cutoff": 0.4, "resamples": 100}
    assert {name: numbers(measure(name, Y, P, **options)) for name in names} == in_report(names, **options)


@pytest.mark.parametrize(
    "design",
    [
        {"weight": WEIGHTS, "strata": ROWS % 2},
        {"cluster": ROWS // 4, "confidence": 0.9},
        {"count": 1 + ROWS % 3, "fold": ROWS % 4},
        {"prevalence": 0.05},
        {"imputation": np.tile([1, 2], N // 2)},
        FOLLOWED,
    ],
    ids="-".join,
)
def test_it_follows_the_design(design):
    y = Y[::2].repeat(2) if "imputation" in design else Y
    names = ["auc", "precision", *["concordance"] * ("time" in design)]
    own = {name: numbers(measure(name, y, P, cutoff=0.4, **design)) for name in names}
    assert own == in_report(names, y, cutoff=0.4, **design)
    assert own["precision"] != numbers(measure("precision", y, P, cutoff=0.4))


@pytest.mark.parametrize(
    "calls", [P > 0.5, 1 * (P > 0.5), 2 * (P > 0.5) - 1, 1.0 * (P > 0.5), P > 0, 0 * ROWS, 0 * ROWS + 1]
)
def test_yes_no_predictions_need_no_cutoff(calls):
    assert measure("recall", Y, calls).value == metrics.recall_score(Y, calls > 0)


def test_labels_as_predictions_and_columns_by_name():
    data = {"truth": np.where(Y, "spam", "ham"), "call": np.where(P > 0.5, "spam", "ham")}
    own = measure("f1_score", "truth", "call", data=data, positive="ham")
    assert (own.name, float(own)) == ("f1_score", pytest.approx(metrics.f1_score(~Y, P <= 0.5)))


@pytest.mark.parametrize(
    ("y", "scores", "options"),
    [
        (Y, P, {}),
        (Y, np.c_[1 - P, P], {}),
        (Y, 1 * (P > 0.5), {"positive": 0}),
        (Y + 1, 1 + (P > 0.5), {"positive": 1}),
        (Y, P > 0.5, {"direction": "lower"}),
    ],
)
def test_no_cutoff_is_chosen_unasked(y, scores, options):
    assert '"recall" needs a cut-off. Give `cutoff=`' in refusal("recall", y, scores, **options)


def test_a_cost_may_be_an_array():
    costs, called = {"false_negative": 90 * WEIGHTS, "false_positive": 5}, P >= 0.3
    expected = pytest.approx(np.mean(90 * WEIGHTS * (Y & ~called) + 5 * (~Y & called)))
    assert measure("expected_cost", Y, P, costs=costs, cutoff=0.3).value == expected
    assert measure("expected_cost", Y, called, costs=costs).value == expected
    cheapest = measure("expected_cost", Y, P, cutoff={"costs": costs})
    assert cheapest.value < measure("expected_cost", Y, called, costs=costs).value
    assert "too good" in cheapest.notes[-1]
    assert "needs a cut-off" in refusal("expected_cost", Y, P, costs=costs)


def test_a_rule_gives_its_cutoff_and_its_warning(caplog):
    own = measure("recall", Y, P, cutoff="youden")
    assert own.value == metrics.recall_score(Y, own.cutoff <= P)
    assert "too good" in own.notes[0]
    assert caplog.messages == own.notes


@pytest.mark.parametrize(
    ("name", "y", "scores", "expected"),
    [
        ("accuracy", CLASSES, MATRIX, metrics.accuracy_score(CLASSES, MATRIX.argmax(1))),
        ("macro_auc", np.eye(3)[CLASSES], MATRIX, metrics.roc_auc_score(CLASSES, MATRIX, multi_class="ovr")),
        ("roc_auc_ovo", CLASSES, MATRIX, metrics.roc_auc_score(CLASSES, MATRIX, multi_class="ovo")),
        (
            "micro_f1",
            np.eye(3)[CLASSES],
            MATRIX,
            metrics.f1_score(CLASSES, MATRIX.argmax(1), average="micro"),
        ),
        ("top_2", CLASSES, MATRIX, metrics.top_k_accuracy_score(CLASSES, MATRIX, k=2)),
        ("f1_macro", CLASSES, MATRIX.argmax(1), metrics.f1_score(CLASSES, MATRIX.argmax(1), average="macro")),
        ("cohen_kappa", CLASSES, MATRIX, metrics.cohen_kappa_score(CLASSES, MATRIX.argmax(1))),
        ("macro_auc", LABELS, CHANCES, metrics.roc_auc_score(LABELS, CHANCES)),
        ("micro_f1", LABELS, CHANCES, metrics.f1_score(LABELS, CHANCES >= 0.5, average="micro")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_several_classes_and_labels(name, y, scores, expected):
    own = measure(name, y, scores)
    assert own.low < own.value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("acu", Y, P), {}, 'Did you mean "auc"?'),
        ((Y, P, "auc"), {}, "the name of a measure first"),
        (("auc", Y, {"a": P, "b": P}), {}, "the scores of one model"),
        (("accuracy", CLASSES, {"a": MATRIX, "b": MATRIX}), {}, "the scores of one model"),
        (("auc", Y, P), {"by": ROWS % 2}, "takes no `by`"),
        (("auc", Y, P), FOLLOWED | {"horizon": [2, 3]}, "one `horizon`"),
        (("auc", Y, P), {"checks": ["1 > 2"]}, '`measure` has no argument "checks"'),
        (("auc", Y, P), {"sample_weight": P}, 'Did you mean "weight"?'),
        (("accuracy", CLASSES, MATRIX), {"cutoff": 0.5}, "at no `cutoff`"),
        (("macro_f1", LABELS, CHANCES), {"positive": 0}, "`positive` has no use"),
        (("auc", Y, P[1:]), {}, "differ in length"),
        (("brier", Y, 9 * P), {}, "from 0 to 1"),
        (("concordance", Y, P), {}, "needs the times of events"),
        (("auc", CLASSES, MATRIX), {}, '"macro_auc"'),
        (("quadratic_kappa", CLASSES, MATRIX), {}, "`order=`"),
        (("auc", LABELS, CHANCES), {}, 'Ask for "macro_auc"'),
    ],
)
def test_a_mistake_is_named(arguments, options, words):
    assert words in refusal(*arguments, **options)


def test_it_reads_well_with_or_without_a_value():
    assert re.fullmatch(
        r"auc: 0\.\d+ \(90% CI 0\.\d+ to 0\.\d+\)", repr(measure("auc", Y, P, confidence=0.9))
    )
    undefined = measure("precision", Y, P, cutoff=2)
    assert (repr(undefined), math.isnan(float(undefined))) == ("precision: undefined", True)


def test_numbers_load_nothing_that_draws():
    script = (
        "import sys, rocreport; y, p = [0, 1, 0, 1, 2, 2], [.1, .4, .5, .8, .2, .3]; "
        "rocreport.measure('auc', y[:4], p[:4]); rocreport.measure('accuracy', y, y); "
        "rocreport.measure('macro_f1', [[0, 1], [1, 1], [0, 0]], [[0, 1], [1, 0], [1, 1]]); "
        "report = rocreport.evaluate(y[:4], p[:4]); print(report, report.metrics); "
        "print('has', *{'altair', 'vl_convert', 'jinja2', 'PIL', 'markdown_it', 'docx'} & set(sys.modules))"
    )
    assert python("-c", script).stdout.endswith("\nhas\n")


def test_metrics_follow_the_paths_of_the_results():
    scores = {"old": P**2 + ROWS / 1000, "new": P}
    bands = {"column": ROWS, "edges": [100]}
    report = rocreport.evaluate(Y, scores, jobs="roc", reference="old", by=bands)
    roc, flat = report.results["jobs"]["roc"], report.metrics
    assert flat["roc.scores.new.auc"] == roc["scores"]["new"]["auc"]
    difference = roc["scores"]["new"]["versus"]["auc"]["difference_ci"]
    assert flat["roc.scores.new.versus.auc.difference_ci.low"] == difference[0]
    assert (
        flat["roc.groups.ge100.scores.old.auc_ci.high"]
        == roc["groups"][">=100"]["scores"]["old"]["auc_ci"][1]
    )
    assert flat["roc.heterogeneity.new.auc.p"] == roc["heterogeneity"][1]["p"]


def test_metrics_suit_mlflow_whatever_the_names():
    names = ["a.b", "a b", "a/b", "a_b", "..", "µg/l (%)", "癌" * 90 + "a", "癌" * 90 + "b", "x\x1b[2J:"]
    scores = {name: P + at * ROWS / 100 for at, name in enumerate(names)} | {"sure": 1.0 * Y}
    jobs = {"kind": "scorecard", "measures": ["auc", "lr_positive"], "cutoff": 0.5}
    report = rocreport.evaluate(Y, scores, jobs=jobs)
    for key, value in report.metrics.items():
        assert re.fullmatch(r"[\w.-]+", key)
        assert (posixpath.normpath(key), len(key.encode()) <= 250) == (key, True)
        assert (type(value), math.isfinite(value)) == (float, True)
    areas = [own["auc"] for own in report.results["jobs"]["scorecard"]["scores"].values()]
    assert [value for key, value in report.metrics.items() if key.endswith(".auc")] == areas


def test_metrics_leave_out_the_confusion_matrix():
    flat = rocreport.evaluate(CLASSES, MATRIX).metrics
    assert "multiclass.classes.2.recall" in flat
    assert not [key for key in flat if "confusion" in key]


def test_a_printed_report_has_its_headlines_notes_and_checks():
    scores = {"risk\x1b[2J\nFAKE": np.r_[np.nan, P[1:]]}
    text = str(rocreport.evaluate(Y, scores, jobs="roc", title="Trial", checks=["1 > 2"], digits=2))
    title, job, headline, note, check = text.splitlines()
    assert (title, job, check) == ("Trial", "roc", "Check FAILED: 1 > 2")
    assert headline.startswith(f"  AUC, risk\\x1b[2J FAKE: {metrics.roc_auc_score(Y[1:], P[1:]):.2f} (95% CI")
    assert note.startswith("Note: ")
