"""Frames from Python, and tables that are reduced to counts: all equal the table in memory."""

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_same, results

import rocreport

RANDOM = np.random.default_rng(0)
Y = RANDOM.random(600) < 0.4
FRAME = pl.DataFrame(
    {
        "Outcome": RANDOM.choice(["Poor", "poor "], 600).tolist(),
        "a": np.where(RANDOM.random(600) < 0.03, np.nan, RANDOM.beta(2 + 2 * Y, 3).round(3)),
        "b": RANDOM.beta(2 + Y, 3),
        "site": RANDOM.choice(["x", "y", None], 600, p=[0.5, 0.45, 0.05]).tolist(),
        "year": RANDOM.integers(2020, 2023, 600),
        "n": RANDOM.integers(0, 3, 600),
    }
).with_columns(
    pl.when(pl.int_range(600) > 5)
    .then(pl.when(pl.Series(Y)).then("Outcome").otherwise(pl.lit("Good")))
    .alias("Outcome"),
    pl.col("a").fill_nan(None),
)
SOURCE = {"label": "outcome", "positive": "Poor", "scores": ["a", "b"], "where": {"year": [2020, 2022]}}
JOBS = [
    {"kind": "roc", "by": "site", "scores": "a"},
    {"kind": "threshold", "by": "site", "scores": "b"},
    {"kind": "histogram", "column": "b", "by": "outcome"},
    "precision_recall",
    "calibration",
    {"kind": "decision_curve", "scores": "a"},
]
FRAMES = {
    "pandas": FRAME.to_pandas,
    "pandas nullable": lambda: FRAME.to_pandas().convert_dtypes(),
    "pandas categorical": lambda: FRAME.to_pandas().astype({"Outcome": "category", "site": "category"}),
    "arrow": FRAME.to_arrow,
    "lazy polars": FRAME.lazy,
    "duckdb": lambda: duckdb.from_arrow(FRAME.to_arrow()),
    "dask": lambda: dd.from_pandas(FRAME.to_pandas(), npartitions=3),
}
settings = pytest.mark.parametrize("more", [{}, {"round": 2}, {"round": 1, "count": "n"}], ids=str)


@settings
@pytest.mark.parametrize("engine", FRAMES)
def test_every_engine_agrees(engine, more):
    assert_same(*(results(SOURCE | more, *JOBS, frame=each) for each in (FRAMES[engine](), FRAME)))


@settings
@pytest.mark.parametrize(("name", "suffix"), [("parts", "parquet"), ("parts/*.csv", "csv")])
def test_parts_agree(name, suffix, more, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/_SUCCESS").touch()
    for at, part in enumerate(FRAME.iter_slices(250)):
        getattr(part, f"write_{suffix}")(tmp_path / f"parts/part-{at}.{suffix}")
    found = results(SOURCE | more | {"file": str(tmp_path / name)}, *JOBS)
    assert_same(found, results(SOURCE | more, *JOBS, frame=FRAME))


def test_counts_refuse_what_needs_rows():
    with pytest.raises(rocreport.RocreportError, match="needs the rows themselves"):
        results(SOURCE, "gaussian_classifier", frame=FRAME.lazy())


def test_rounding_moves_the_auc_no_more_than_the_report_says():
    exact, rounded = (
        results(SOURCE | {"scores": "b"} | more, "roc", frame=FRAME)["roc"] for more in ({}, {"round": 1})
    )
    (note,) = (each["message"] for each in rounded["notes"] if each["code"] == "scores-rounded")
    bound = float(note.split()[-1].rstrip("."))
    assert 0 < abs(exact["scores"]["b"]["auc"] - rounded["scores"]["b"]["auc"]) <= bound < 0.1


def test_a_frame_replaces_a_file_that_is_not_there():
    frame = pd.DataFrame({"y": [True, False], "x": [2, 1]}, index=[7, 3])
    found = results({"file": "gone.csv", "label": "y", "scores": "x"}, "roc", frame=frame)
    assert found["roc"]["scores"]["x"]["auc"] == 1


def test_something_that_is_no_frame():
    with pytest.raises(rocreport.RocreportError, match="is a list, not a data frame"):
        results(SOURCE, "roc", frame=[1, 2])
