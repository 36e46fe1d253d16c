"""The columns of a design, of `by`, and of scores with special cells, in every way of holding a table."""

from datetime import datetime
from pathlib import Path

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pydantic import TypeAdapter, ValidationError

from rocreport.base.errors import SpecError
from rocreport.sources.catalog import Catalog
from rocreport.sources.options.dictionary import Dictionary
from rocreport.sources.options.source import SourceOptions
from rocreport.sources.study.grouping import By, by_columns, by_title
from rocreport.sources.study.scores import Score, Sides

ENGINES = {
    "memory": lambda frame: frame,
    "polars": pl.DataFrame.lazy,
    "duckdb": lambda frame: duckdb.from_arrow(frame.to_arrow()),
    "dask": lambda frame: dd.from_pandas(frame.to_pandas(), npartitions=2),
}


def opened(frame=None, **options):
    frames = {} if frame is None else {"t": frame}
    return Catalog({"t": SourceOptions(**options)}, Path(), 0, frames, {}).table("t").columns


@pytest.fixture(params=[*ENGINES, "parts"])
def held(request, tmp_path):
    def hold(table, **options):
        frame, options = pl.DataFrame(table), {"scores": "x", "round": 1} | options
        if request.param in ENGINES:
            return opened(ENGINES[request.param](frame), **options)
        for at, part in enumerate(frame.iter_slices(2)):
            part.write_csv(tmp_path / f"{at}.csv")
        return opened(file=str(tmp_path), **options)

    return hold


def sums(keys, values):
    return {each: values[np.array(keys) == each].sum() for each in set(keys)}


def test_weights_and_their_squares_are_summed(held):
    table = {"x": [0.11, 0.12, 0.5, 0.09, 0.5], "w": [0.5, 2, 3, 1.5, 0], "n": [1, 2, 3, 4, 5]}
    columns = held(table, weight="w", count="n")
    rows = columns.store.rows([columns.plan.scores[0].column])
    values = columns.values(rows, columns.plan.scores[0]).tolist()
    total, squares, lightest, _ = columns.sampling(rows)
    assert (sums(values, total), sums(values, squares)) == ({0.1: 10.5, 0.5: 9}, {0.1: 17.25, 0.5: 27})
    assert (lightest.min(), rows.size()) == (0.5, 10)


@pytest.mark.parametrize(
    ("weight", "words"), [(-2.0, "-2"), (None, "missing"), (np.inf, "∞"), (99.0, "missing")]
)
def test_a_bad_weight(held, weight, words):
    columns = held({"x": [1, 2, 3], "w": [1.0, 1.0, weight]}, weight="w", missing=99)
    with pytest.raises(SpecError, match=f'column "w": the weight is {words}'):
        columns.require_weights(columns.store.rows([]), slice(None))


def test_a_value_that_rounds_to_a_code_is_no_code(held):
    columns = held({"x": [98.96, 99.0, 7.01, 7.0]}, missing=99, scores={"x": {"indeterminate": 7}})
    (score,) = columns.plan.scores
    rows = columns.store.rows([score.column])
    values, unclear = columns.values(rows, score), columns.indeterminate(rows, score)
    assert sorted(values[~np.isnan(values)]) == [7, 99]
    assert (rows.size(unclear), rows.size(np.isnan(values))) == (1, 2)


def test_text_that_is_indeterminate_or_beyond_a_limit(held):
    cells = ["<0.5", "0.5", "Unclear ", "> 20", "20", "<0.3", "NA"]
    columns = held({"x": cells}, scores={"x": {"indeterminate": "unclear", "limits": "rank"}})
    (score,) = columns.plan.scores
    rows = columns.store.rows([score.column])
    values = columns.values(rows, score)
    assert sorted(values[~np.isnan(values)]) == [0.299999, 0.299999, 0.5, 20, 20.0001]
    assert rows.size(columns.indeterminate(rows, score)) == 1
    with pytest.raises(SpecError, match="needs its size"):
        columns.magnitudes(score, "")


def test_an_indeterminate_rating():
    rating = {"levels": ["no", "yes"], "indeterminate": "?"}
    columns = opened(pl.DataFrame({"x": ["yes", "?", "no", None]}), scores={"x": rating})
    rows, (score,) = columns.store.rows([]), columns.plan.scores
    np.testing.assert_equal(columns.values(rows, score), [1, np.nan, 0, np.nan])
    assert columns.indeterminate(rows, score).tolist() == [False, True, False, False]


def test_identifiers_and_times():
    ids = ["01", "1", "12345678901234567891", "12345678901234567892", " 1", "1.0"]
    columns = opened(pl.DataFrame({"id": ids, "t": [1, 2, 0, -4, 5, 6]}), cluster="id", time="t", horizon=2.0)
    rows = columns.store.rows([])
    assert columns.identifiers(rows, columns.plan.cluster).to_physical().to_list() == [0, 1, 2, 3, 1, 1]
    with pytest.raises(SpecError, match='row 4, column "t": the time is -4'):
        columns.times(rows)
    for gap in (["a", "NA"], [1, None], [1.0, np.nan]):
        columns = opened(pl.DataFrame({"id": gap}), cluster="id")
        with pytest.raises(SpecError, match='row 2, column "id" is missing'):
            columns.identifiers(columns.store.rows([]), columns.plan.cluster)


def test_what_a_design_cannot_use():
    with pytest.raises(ExceptionGroup) as caught:
        opened(pl.LazyFrame({"x": [1], "id": [1]}), scores="x", strata="id")
    assert caught.group_contains(SpecError, match="`strata` needs the rows themselves")
    with pytest.raises(ValidationError, match="no use for weight"):
        SourceOptions(sample={"of": "a", "n": 10}, weight="w")
    with pytest.raises(SpecError, match="use `weight:`"):
        opened(pl.DataFrame({"n": [1.5]}), count="n").store.rows([])


def grouped(columns, by):
    by = TypeAdapter(By).validate_python(by)
    rows = columns.store.rows(by_columns(by))
    groups = columns.groups(rows, by)
    return [(name, rows.size(groups.codes == at)) for at, name in enumerate(groups.names)], groups.ordered


def test_bands_and_crossed_columns(held):
    columns = held({"x": [1, 2, 3, 4, 5], "age": [60.0, 44.5, 45, None, 100], "sex": list("mfmff")})
    bands = {"column": "age", "edges": [45, 60, 70, 99.5]}
    assert grouped(columns, bands) == ([("<45", 1), ("45-60", 1), ("60-70", 1), (">=99.5", 1)], True)
    crossed = ["sex", {"column": "age", "edges": 45}]
    assert grouped(columns, crossed) == ([("f, <45", 1), ("f, >=45", 1), ("m, >=45", 2)], False)
    assert by_title(TypeAdapter(By).validate_python(crossed), Dictionary({}, str, ())) == "sex and age"


@pytest.mark.parametrize(
    ("every", "names"),
    [
        ("day", ["2024-12-30", "2025-01-05", "2025-04-01"]),
        ("week", ["2025-W01", "2025-W14"]),
        ("month", ["2024-12", "2025-01", "2025-04"]),
        ("quarter", ["2024-Q4", "2025-Q1", "2025-Q2"]),
        ("year", ["2024", "2025"]),
    ],
)
def test_periods(held, every, names):
    days = [datetime(2025, 4, 1), datetime(2025, 1, 5, 23, 59), None, datetime(2024, 12, 30)]
    found, ordered = grouped(held({"x": [1, 2, 3, 4], "d": days}), {"column": "d", "every": every})
    assert ([name for name, _ in found], ordered) == (names, True)


def test_ordered_categories_keep_their_order():
    order, cells = ["low", "mid", "high", "top"], ["high", "low", "mid"]
    frame = pl.DataFrame({"x": [1, 2, 3], "g": pl.Series(cells, dtype=pl.Enum(order))})
    of_pandas = pd.DataFrame({"x": [1, 2, 3], "g": pd.Categorical(cells, order, ordered=True)})
    for each in (frame, frame.lazy(), of_pandas):
        assert grouped(opened(each, scores="x"), "g") == ([("low", 1), ("mid", 1), ("high", 1)], True)


def test_risks_on_other_scales():
    percent, logit = (Score("x", "x", scale=scale) for scale in ("percent", "logit"))
    cells = np.array([float(f"{at / 10}") for at in range(1001)])
    risks = np.array([float(f"{at}e-3") for at in range(1001)])
    assert (percent.to_risk(cells) == risks).all()
    assert logit.to_risk(np.array([-np.inf, 0, np.log(3), 800])) == pytest.approx([0, 0.5, 0.75, 1])


def test_competing_labels_are_on_neither_side():
    def sides(**more):
        frame = pl.DataFrame({"y": [0, 1, 2], "t": [1, 2, 3]})
        columns = opened(frame, label="y", time="t", horizon=2.0, **more)
        return columns.sides(columns.store.rows([]))

    assert sides(competing=2) == sides(competing=2, negative="rest") == Sides(("1",), ("0",), ("2",))
    with pytest.raises(SpecError, match="both negative and competing"):
        sides(competing=2, negative=[0, 2])
    with pytest.raises(SpecError, match='competing class "3" is not among'):
        sides(competing=3)
