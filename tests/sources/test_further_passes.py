"""Paired tests and clusters on lazy frames and streamed files equal those of the table in memory."""

import re

import dask.dataframe as dd
import duckdb
import numpy as np
import polars as pl
import pytest
from helpers import assert_same, codes, results

import rocreport
from rocreport.base import limits
from rocreport.sources import catalog
from rocreport.sources.read import base
from rocreport.sources.stores.counted import CountStore
from rocreport.sources.stores.lazy_counts import LazyCounts

JOBS = [
    {"kind": "roc", "by": "site", "partial": {"specificity": [0.7, 1]}},
    "threshold",
    {"kind": "threshold", "id": "stated", "cutoff": 0.4, "costs": {"false_negative": 5, "false_positive": 1}},
    {
        "kind": "scorecard",
        "measures": ["ks", "f1", "equal_error_rate", "log_loss"],
        "cutoff": 0.5,
        "by": "site",
    },
    "precision_recall",
    "calibration",
    "decision_curve",
    "lift",
    {"kind": "zones", "scores": "a", "rule_out": 0.2, "rule_in": 0.7},
]
DESIGNS = {
    "pairs": {},
    "pairs with gaps": {"scores": ["a", "gaps", "b"]},
    "weighted pairs": {"weight": "w", "count": "n", "scores": ["a", "gaps"], "where": {"year": 2026}},
    "case-control pairs": {"prevalence": 0.05, "scores": ["a", "gaps"]},
    "few clusters": {"cluster": "clinic", "round": 1, "weight": "w", "scores": ["a", "gaps"]},
    "clusters": {"cluster": "patient", "count": "n", "where": {"year": 2026}},
    "many clusters": {"cluster": "visit", "weight": "w", "scores": ["a", "gaps"]},
    "case-control clusters": {"cluster": "patient", "prevalence": 0.05},
    "clusters as groups": {"cluster": "site", "where": {"site": ["Lyon", "Oslo", "Rome"]}},
}


def study(rows=6000):
    """With missing labels, scores and groups, weights of 0, and two spellings of a clinic."""
    random = np.random.default_rng(1)
    patient = random.integers(300, size=rows)
    shared = random.normal(size=300)[patient]
    y = random.random(rows) < 1 / (1 + np.exp(1 - shared))
    noise = random.normal(size=rows) + shared

    def risk(gap):
        return 1 / (1 + np.exp(1 - gap * y - noise / 2 - random.normal(size=rows) / 2))

    def holes(values, share):
        return pl.Series(values).set(pl.Series(random.random(rows) < share), None)

    return pl.DataFrame(
        {
            "y": holes(y.astype(int), 0.01),
            "a": risk(1),
            "b": risk(1.2),
            "gaps": holes(risk(0.8), 0.1),
            "site": holes(random.choice(["Lyon", "Oslo", "Rome", "Bern"], rows), 0.02),
            "clinic": random.choice(["north", "North ", *"abcdef"], rows),
            "patient": patient,
            "visit": [f"v{own}" for own in patient * 5 + random.integers(5, size=rows)],
            "year": np.where(patient < 20, 2025, random.choice([2025, 2026, 2026], rows)),
            "w": random.uniform(0.3, 9, rows).round(2) * (random.random(rows) > 0.03),
            "n": random.integers(4, size=rows),
        }
    )


FRAME = study()


def outcome(design, jobs=JOBS, frame=None):
    source = {"label": "y", "scores": ["a", "b"], "round": 2} | design
    return results(source, *jobs, frame=frame, resamples=200)


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "BATCH", 2000)
    monkeypatch.setattr(catalog, "STREAMED_ABOVE", 0)
    for at, part in enumerate(FRAME.iter_slices(3500)):
        part.write_parquet(tmp_path / f"part-{at}.parquet")
    return {"file": str(tmp_path / "part-*.parquet")}


@pytest.mark.parametrize("name", DESIGNS)
def test_polars_and_streamed_parts(name, parts):
    expected = outcome(DESIGNS[name], frame=FRAME)
    assert all(test["p"] is not None for test in expected["roc"]["comparisons"])
    assert_same(outcome(DESIGNS[name], frame=FRAME.lazy()), expected)
    streamed = outcome(DESIGNS[name] | parts, JOBS[1:3])
    assert_same(streamed, {job: expected[job] for job in streamed})


@pytest.mark.parametrize("name", ["pairs with gaps", "weighted pairs", "few clusters", "many clusters"])
@pytest.mark.parametrize("engine", ["duckdb", "dask"])
def test_other_engines(engine, name, parts):
    jobs = ["roc", "threshold"]
    with duckdb.connect() as connection:
        frame = connection.from_arrow(FRAME.to_arrow())
        frame = frame if engine == "duckdb" else dd.read_parquet(parts["file"])
        assert_same(outcome(DESIGNS[name], jobs, frame), outcome(DESIGNS[name], jobs, FRAME))


@pytest.mark.parametrize(
    "cluster",
    [
        pl.date(2026, 1, 1) + pl.duration(days="patient"),
        pl.col("patient") / 8,
        pl.col("patient").cast(pl.String).cast(pl.Categorical),
        pl.col("patient").cast(pl.UInt64) + 2**63,
    ],
    ids=["date", "float", "categorical", "hash"],
)
def test_any_type_of_column_can_be_joined(cluster):
    frame = FRAME.with_columns(
        cluster.alias("patient"),
        pl.col("y").cast(pl.Boolean),
        pl.col("a").cast(pl.Float32),
        b=(pl.col("b") * 3).floor().replace_strict([0, 1, 2], ["low", "middle", "high"]),
        gaps=pl.when(pl.col("n") == 0).then(np.nan).when(pl.col("n") == 1).then(-99.0).otherwise("gaps"),
    )
    scores = {"a": {}, "b": {"levels": ["low", "middle", "high"]}, "gaps": {}}
    design = {"cluster": "patient", "scores": scores, "missing": [-99]}
    expected = outcome(design, ["roc"], frame)
    assert_same(outcome(design, ["roc"], frame.lazy()), expected)
    assert_same(outcome(design, ["roc"], duckdb.from_arrow(frame.to_arrow())), expected)


def test_parts_may_disagree_on_types(parts, tmp_path):
    FRAME.tail(2500).write_csv(tmp_path / "part-1.csv")
    (tmp_path / "part-1.parquet").unlink()
    design, jobs = DESIGNS["many clusters"], ["roc", "threshold"]
    assert_same(outcome(design | {"file": str(tmp_path)}, jobs), outcome(design, jobs, FRAME))


@pytest.mark.parametrize(("design", "passes"), [({}, 1), ({"cluster": "patient"}, 6)], ids=str)
def test_only_sums_come_home(design, passes, monkeypatch):
    heights, collect = [], LazyCounts._collect
    monkeypatch.setattr(LazyCounts, "_collect", lambda *own: heights.append(len(got := collect(*own))) or got)
    outcome(design, [{"kind": "scorecard", "measures": ["auc"]}], study(60_000).lazy())
    assert max(heights) <= 2 * 300 * 1.5
    assert len(heights) == 2 + bool(design) + passes


def test_many_scores_are_compared_in_pairs_if_their_combinations_pass_the_limit(monkeypatch):
    design = {"scores": ["a", "b", "c"], "round": 1}
    frame = FRAME.with_columns(c=pl.col("gaps").fill_null(0.5))
    pair = [{"kind": "threshold", "scores": ["a", "c"]}]
    expected = outcome(design, pair, frame)["threshold"]["comparisons"]
    monkeypatch.setattr(limits, "DISTINCT_COUNTS", 250)
    job = outcome(design, ["threshold"], frame.lazy())["threshold"]
    assert "paired-test-skipped" not in codes(job)
    tests = [test for test in job["comparisons"] if (test["a"], test["b"]) == ("a", "c")]
    assert_same([test["p"] for test in tests], [test["p"] for test in expected])


def test_a_table_that_changes_between_passes_is_refused(monkeypatch):
    sums, connection = CountStore.sums, duckdb.connect()
    connection.from_arrow(FRAME.to_arrow()).to_table("cases")

    def after_a_change(*arguments, **options):
        connection.execute("DELETE FROM cases WHERE patient = 7")
        return sums(*arguments, **options)

    monkeypatch.setattr(CountStore, "sums", after_a_change)
    with pytest.raises(rocreport.RocreportError, match="changed while they were being read"):
        outcome({}, ["roc"], connection.table("cases"))


def test_a_missing_cluster_and_too_many_are_refused(monkeypatch):
    with pytest.raises(rocreport.RocreportError, match='"site" is missing'):
        outcome({"cluster": "site"}, ["roc"], FRAME.lazy())
    monkeypatch.setattr(limits, "DISTINCT_COUNTS", 1000)
    with pytest.raises(rocreport.RocreportError, match="more clusters than the limit of 1,000"):
        outcome({"cluster": "visit"}, ["roc"], FRAME.lazy())


@pytest.mark.parametrize(
    ("column", "design", "words"),
    [
        (pl.concat_list("b"), {}, 'such as "b[1]"'),
        (pl.duration(days="n").alias("patient"), {"cluster": "patient"}, "plain numbers or text"),
        (pl.col("a").alias("^b$"), {"scores": ["^b$"]}, "as a pattern"),
        (pl.col("a"), {"cluster": "a"}, "`cluster` needs the rows"),
    ],
    ids=["list", "duration", "pattern", "score as cluster"],
)
def test_columns_that_an_engine_would_misread_are_refused(column, design, words):
    with pytest.raises(rocreport.RocreportError, match=re.escape(words)):
        outcome(design, ["roc"], FRAME.with_columns(column).lazy())


def test_a_closed_duckdb_connection_gets_advice():
    with duckdb.connect() as connection:
        connection.from_arrow(FRAME.to_arrow()).to_table("cases")
        connection.execute("SET python_enable_replacements = false")
        with pytest.raises(rocreport.RocreportError, match="python_enable_replacements"):
            outcome({}, ["roc"], connection.table("cases"))


@pytest.mark.parametrize(("edge", "is_close"), [(202, True), (300, False)])
def test_groups_of_counts_that_differ_by_a_few_rows_are_reported(edge, is_close, tmp_path):
    jobs = [{"kind": "roc", "by": {"column": "index", "edges": [own]}} for own in (200, edge)]
    spec = {"sources": {"data": {"label": "y", "scores": "a", "round": 2}}, "jobs": jobs}
    report = rocreport.build(spec, {"data": FRAME.head(400).with_row_index().lazy()})
    page = report.save(tmp_path / "report.html", static=True).read_text("utf-8")
    assert ("found by subtraction" in page) == is_close


def test_a_rounded_subset_keeps_to_the_grid_of_its_whole():
    whole = {"label": "y", "scores": "a", "round": 2}
    jobs = [{"kind": "roc", "source": "whole"}, {"kind": "threshold", "source": "part", "cutoff": 0.4}]
    spec = {"sources": {"whole": whole, "part": whole | {"where": {"year": 2025}}}, "jobs": jobs}
    report = rocreport.build(spec, {"whole": FRAME, "part": FRAME})
    assert 0.4 in report.curves["roc"]["roc"]["cutoff"]


def test_two_lazy_sources_that_share_clusters_get_no_test():
    source = {"label": "y", "scores": "a", "cluster": "patient", "round": 2}
    spec = {"sources": {"one": source, "two": source}, "jobs": [{"kind": "roc", "sources": ["one", "two"]}]}
    frames = {"one": FRAME.head(3000).lazy(), "two": FRAME.tail(3000).lazy()}
    assert "sources-overlap" in codes(rocreport.build(spec, frames).results["jobs"]["roc"])
