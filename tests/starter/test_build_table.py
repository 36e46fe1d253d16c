"""`build TABLE` gives a right report, or asks a question whose commands give one."""

import shlex

import numpy as np
import polars as pl
import pytest
from helpers import SPECS, command
from sklearn.metrics import roc_auc_score

import rocreport
from rocreport.cli.init import draft_text
from rocreport.spec import parsing
from rocreport.starter.table.request import Request

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(2, size=120)
P = (1 / (1 + np.exp(-RANDOM.normal(2 * Y - 1, 1.5)))).round(4)
DAYS = np.datetime64("1940-01-01") + RANDOM.integers(20_000, size=120)


def spelt(days, pattern):
    return [int(day.strftime(pattern)) for day in days.tolist()]


@pytest.fixture
def guess(tmp_path, monkeypatch):
    """The source and the jobs of the spec, and what the terminal says. A question raises."""
    monkeypatch.chdir(tmp_path)

    def run(table, label="y", **flags):
        path = tmp_path / "t.csv"
        path.write_text(table if isinstance(table, str) else pl.DataFrame(table).write_csv(), "utf-8")
        text, told = draft_text(Request(path, label, **flags), ["rocreport"])
        spec = parsing.parse(text, "t").value
        return (
            spec["sources"]["data"],
            rocreport.build(spec | {"resamples": 100}).results["jobs"],
            "\n".join(told),
        )

    return run


def answers(guess, *arguments, **flags):
    """The flags of each command that the question offers."""
    with pytest.raises(rocreport.RocreportError) as caught:
        guess(*arguments, **flags)
    lines = [line.strip() for line in caught.value.problems]
    return [line.removeprefix("rocreport ") for line in lines if line.startswith("rocreport ")]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("hospital_no", RANDOM.choice(900, 120, replace=False), "an id"),
        ("NHS Number", RANDOM.choice(900, 120, replace=False), "an id"),
        ("subjid", RANDOM.choice(90_000, 120, replace=False), "an id"),
        ("x", RANDOM.integers(10**6, 10**9, 120), "an id"),
        ("Fallnummer", RANDOM.choice(np.arange(10_000, 30_000), 120, replace=False), "an id"),
        ("x", RANDOM.choice(400, 120, replace=False), "an id"),
        ("x", np.cumsum(RANDOM.integers(1, 12, 120)), "an id"),
        ("Probennummer", RANDOM.integers(10**6, 10**7, 120), "an id"),
        ("mrn", RANDOM.integers(10**5, 10**6, 120) + 0.1, "an id"),
        ("x", np.r_[RANDOM.choice(9000, 60, replace=False), RANDOM.integers(10**6, 10**7, 60)], "an id"),
        ("prediction_date", spelt(DAYS, "%Y%m%d"), "a date"),
        ("BRTHDT", RANDOM.integers(-7000, 7000, 120), "a date"),
        ("x", [1899, *spelt(DAYS[1:], "%Y")], "a date"),
        ("x", spelt(DAYS, "%Y%m%d"), "a date"),
        ("x", spelt(DAYS, "%d%m%Y"), "a date"),
        ("dob", spelt(DAYS, "%y%m%d"), "a date"),
        ("x", spelt(DAYS, "%Y"), "a date"),
        ("x", 46_000 + RANDOM.integers(60, size=120), "a date"),
        ("x", 1.7e9 + RANDOM.random(120) * 1e7, "a date"),
        ("site", RANDOM.integers(4, size=120), "a code"),
        ("x", 2 - Y, "the label"),
        ("risk_class", Y * 10.5, "the label"),
        ("grade", np.where(Y, RANDOM.integers(3, 6, 120), RANDOM.integers(1, 3, 120)), "the label"),
    ],
)
def test_what_is_no_score_is_left_out_and_named(name, values, reason, guess):
    source, _, told = guess({"y": Y, name: values, "p": P})
    assert source["scores"] == ["p"]
    assert f'Left out "{name}": it looks like {reason}' in told
    assert guess({"y": Y, name: values, "p": P}, score=[name, "p"])[0]["scores"] == [name, "p"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", RANDOM.integers(20, 90, 120)),
        ("platelet_count", RANDOM.integers(150, 450, 120) * 1000),
        ("viral load", (10 ** RANDOM.uniform(2, 8, 120)).round()),
        ("credit_score", RANDOM.choice(np.arange(300, 850), 120, replace=False)),
        ("NTproBNP", RANDOM.lognormal(7.5, 1, 120).round()),
        ("wbc", RANDOM.normal(7500, 1500, 120).round()),
        ("platelets", RANDOM.normal(250_000, 50_000, 120).round()),
        ("charlson_idx", RANDOM.integers(8, size=120)),
        ("PT", RANDOM.normal(12, 1, 120).round(1)),
        ("weighted_sum", RANDOM.random(120) * 5),
        ("copy_number", RANDOM.integers(1, 6, 120)),
        ("lipid", RANDOM.integers(100, 200, 120)),
        ("birth_weight", RANDOM.integers(250, 400, 120) * 10),
        ("reaction_time", RANDOM.random(120) * 3),
        ("perfect", Y + RANDOM.random(120) / 2),
    ],
)
def test_measurements_stay_scores(name, values, guess):
    assert guess({"y": Y, name: values, "p": P})[0]["scores"] == [name, "p"]


@pytest.mark.parametrize(
    ("name", "values", "flags"),
    [
        ("Freq", RANDOM.integers(9, size=120), "--count Freq"),
        ("WTMEC2YR", RANDOM.uniform(4e3, 9e4, 120), "--weight WTMEC2YR"),
        ("sample_weight", RANDOM.random(120), "--weight sample_weight"),
        ("caseID", np.arange(120) // 4, "--cluster caseID"),
        ("Patient name", [f"Lee {at // 2}" for at in range(120)], "--cluster 'Patient name'"),
        ("who", [f"P{at // 3:03}" for at in range(120)], "--cluster who"),
        ("x", RANDOM.integers(10**6, 10**7, 40).repeat(3), "--cluster x"),
        ("Fall", [int(np.flatnonzero(y == Y)[at % 15]) for at, y in enumerate(Y)], "--cluster Fall"),
        ("USUBJID", [f"S-01-{at // 2}" for at in range(120)], "--cluster USUBJID"),
        ("path", [f"img_{10 + at // 2}.png" for at in range(120)], "--cluster path"),
        ("x", 10**6 + 7919 * (np.arange(120) % 110), "--cluster x"),
        ("finalwgt", [-9.0, *RANDOM.uniform(1, 900, 119)], "--weight finalwgt"),
        ("ipw_stab", ["n.d.", *map(str, RANDOM.random(119))], "--weight ipw_stab"),
        ("fu_yrs", RANDOM.random(120) * 9, "--time fu_yrs --horizon HORIZON"),
        ("os_months", RANDOM.random(120) * 60, "--time os_months --horizon HORIZON"),
        ("futime", RANDOM.integers(900, size=120), "--time futime --horizon HORIZON"),
        (
            "Time to death (days)",
            RANDOM.integers(900, size=120),
            "--time 'Time to death (days)' --horizon HORIZON",
        ),
    ],
)
def test_a_design_is_asked_about(name, values, flags, guess):
    table = {"y": Y, name: values, "p": P}
    offered = answers(guess, table)
    assert (offered[0], offered[-1]) == (flags, shlex.join(["--ignore", name]))
    assert answers(guess, table, score=["p"])[0] == flags
    assert guess(table, ignore=[name])[0]["scores"] == ["p"]


@pytest.mark.parametrize("count", ["n", "No."])
@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("pos", "neg")])
def test_a_two_by_two_table(count, yes, no, guess):
    table = {"y": [1, 1, 0, 0], "test": [yes, no, yes, no], count: [37, 4, 56, 16]}
    assert answers(guess, table)[0] == f"--count {count}"
    for more in ({count: [45, 5, 5, 45]}, {"%": [32.7, 3.5, 49.6, 14.2]}):
        assert answers(guess, table | more)[0] == f"--count {count}"
    assert guess(table, count=count)[1]["threshold"]["scores"]["test"]["sensitivity"] == 37 / 41


def test_a_count_that_cannot_be_read_stops_the_build(guess):
    table = {"y": [1, 1, 0, 0], "test": [1, 0, 1, 0], "n": ["1,037", "4", "8", "51"]}
    assert answers(guess, table)[0] == "--count n"
    jobs = guess(table, count="n", decimal=".")[1]
    assert jobs["threshold"]["scores"]["test"]["sensitivity"] == 1037 / 1041


def test_readers_of_several_tests_repeat_their_cases(guess):
    case, reader = np.arange(120) // 4, np.arange(120) % 4
    table = {"case": case, "reader": reader, "y": Y[case], "old": P, "new": P[::-1]}
    both = "--cluster case --reader reader"
    assert answers(guess, table) == [both, both, "--cluster case --ignore reader"]
    source, _, _ = guess(table, cluster="case", reader="reader")
    assert (source["scores"], source["reader"]) == (["old", "new"], "reader")


def test_stacked_imputations_are_no_score(guess):
    table = {".imp": np.arange(120) % 4 + 1, "y": Y[np.arange(120) // 4], "p": P}
    assert answers(guess, table) == ["--imputation .imp", "--ignore .imp"]


def test_a_third_label_is_asked_about(guess):
    table = {"y": np.r_[Y[:100], [0.5] * 20], "p": P}
    assert answers(guess, table) == ["--positive 1", "--positive 0", "--positive 0.5"]
    assert answers(guess, table, positive="1") == ["--negative 0", "--negative 0 --negative 0.5"]
    jobs = guess(table, positive="1", negative=["0"])[1]
    assert jobs["roc"]["scores"]["p"]["auc"] == pytest.approx(roc_auc_score(Y[:100], P[:100]))


def test_labels_under_follow_up_that_do_not_say_which_is_censored(guess):
    table = {"y": np.array(list("abc"))[np.arange(120) % 3], "p": P, "days": np.arange(120) % 17}
    offered = answers(guess, table, positive="a", time=["days"], horizon=["9"])
    assert offered == ["--competing c", "--competing b", "--negative b --negative c"]


def test_a_code_among_risks_is_asked_about(guess):
    table = {"y": Y, "p": [*map(str, P[:110]), *["-999"] * 8, "NA", "-"]}
    assert answers(guess, table) == ["--missing -999", "--keep -999", "--ignore p"]
    assert guess(table, keep=["-999"])[1]["roc"]["scores"]["p"]["n_dropped"] == 2
    jobs = guess(table, missing=["-999"])[1]
    assert jobs["calibration"]["scores"]["p"]["brier"] == pytest.approx(np.mean((P - Y)[:110] ** 2))


def test_a_score_that_appears_twice(guess):
    def table(second, header="p,y,q,p"):
        return header + "\n" + "".join(f"{p},{y},{1 - p},{s}\n" for p, y, s in zip(P, Y, second, strict=True))

    assert guess(table(P))[0]["scores"] == ["p", "q"]
    assert 'Left out "p.1": it repeats p' in guess(table(P, "p,y,q,p.1"))[2]
    source, _, told = guess(table(P[::-1]))
    assert (source["scores"], 'the column "p" more than once' in told) == (["q"], True)


def test_the_chance_of_survival_is_a_score(guess):
    table = {"y": Y, "predicted": (P > 0.5) * 1, "surv_5y": 1 - P / 2}
    jobs = guess(table)[1]
    assert jobs["roc"]["scores"]["surv_5y"]["auc"] == pytest.approx(roc_auc_score(Y, P))
    assert jobs["calibration"]["scores"]["surv_5y"]["brier"] == pytest.approx(np.mean((P / 2 - Y) ** 2))
    assert "os_prob" in guess({"y": Y, "pred": Y[::-1], "os_prob": 1 - P / 2})[0]["scores"]
    assert "prob" in guess({"y": Y, "predicted": (P > 0.5) * 1, "prob": 0.5 + P / 2})[0]["scores"]


def test_subtotals_do_not_mislead_the_guess(guess):
    rows = [f"c{at},{y},{p}\n" for at, (y, p) in enumerate(zip(Y, P, strict=True))]
    halves = ["".join(rows[at : at + 60]) + f"Subtotal,1,{P[at : at + 60].sum():.4f}\n" for at in (0, 60)]
    assert "calibration" in guess("id,y,p\n" + "".join(halves))[1]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"score": ["q"]}, 'no column "q"'),
        ({"score": ["note"]}, '"a" is not a number'),
        ({"score": ["p"], "ignore": ["P"]}, 'name "p" twice'),
        ({"ignore": ["p"]}, "no column that looks like a score"),
    ],
)
def test_flags_at_fault(flags, words, guess):
    with pytest.raises(rocreport.RocreportError, match=words):
        guess({"y": Y, "p": P, "note": ["a", "b"] * 60}, **flags)


def test_the_printed_command_builds_the_survey_as_its_example_does(tmp_path):
    table = SPECS / "data/nhanes.csv"
    asked = command(
        "build", table, "--label", "high_cholesterol", "--results", "r.json", "--static", cwd=tmp_path
    )
    assert (asked.returncode, list(tmp_path.iterdir())) == (2, [])
    done = command(*shlex.split(asked.stderr.splitlines()[2])[1:], cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    built = pl.read_json(tmp_path / "r.json")["jobs"][0]
    example = rocreport.build(SPECS / "nhanes.yaml").results["jobs"]
    errors = [jobs["roc"]["scores"]["risk_full"]["auc_se"] for jobs in (built, example)]
    assert errors[0] == pytest.approx(errors[1])


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("0,0.1\n1,0.7\n0,0.2\n1,0.9\n", "as in `--names id,label,score`, or"),
        ("y,p\n0,1\n1,2\n0,3\n1,`missing: x`\n", '"`missing: x`" is not a number'),
        ("y,p\n0,1\n1,2\n0,3\n1,high\n", "under `--missing` if"),
        ("y,p\n0,1\n1,2\n0,3\n1,high\n", "give `levels:` (in a spec) if"),
    ],
)
def test_a_message_names_flags_and_leaves_cells_as_they_are(guess, table, words):
    with pytest.raises(rocreport.RocreportError) as caught:
        guess(table)
    assert words in str(caught.value)


def test_follow_up_in_dates_or_durations_is_asked_about_and_read(guess):
    days = np.random.default_rng(1).integers(1, 900, 120)
    table = {"y": Y, "p": P, "born": DAYS - 9000, "entered": DAYS, "last_seen": DAYS + days}
    assert answers(guess, table) == [
        "--time entered --time last_seen --horizon HORIZON",
        "--ignore last_seen",
    ]
    _, dated, _ = guess(table, time=["entered", "last_seen"], horizon=["300", "600"])
    table = {"y": Y, "p": P, "follow_up": [f"{own} days" for own in days]}
    assert answers(guess, table) == ["--time follow_up --horizon HORIZON", "--ignore follow_up"]
    _, worded, _ = guess(table, time=["follow_up"], horizon=["600 days"])
    assert dated["roc"]["horizons"]["600"]["scores"]["p"]["auc"] == worded["roc"]["scores"]["p"]["auc"]


def test_a_fold_may_take_two_columns(guess):
    table = {"y": Y, "p": P, "outer": np.arange(120) % 2, "inner": np.arange(120) % 3}
    source, _, _ = guess(table, fold=["outer", "inner"])
    assert (source["fold"], source["scores"]) == (["outer", "inner"], ["p"])
