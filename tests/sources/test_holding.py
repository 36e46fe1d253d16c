"""Size, streaming, row order and `count` never change an estimate, an interval, a bin or a note."""

import numpy as np
import polars as pl
import pytest
from helpers import assert_same, codes, results

from rocreport.sources import catalog
from rocreport.sources.read import base
from rocreport.sources.read.delimited import blocks

JOBS = [
    {"kind": "roc", "by": "site"},
    {"kind": "threshold"},
    {"kind": "scorecard", "measures": ["ks", "ppv", "e90"], "cutoff": 0.4},
    {"kind": "precision_recall"},
    {"kind": "calibration", "by": "site", "bins": 5},
    {"kind": "decision_curve"},
    {"kind": "histogram", "column": "p", "bins": ["scott", "freedman_diaconis"]},
]
DESIGNS = [
    {},
    {"weight": "w"},
    {"weight": "w", "where": {"year": 2026}},
    {"cluster": "id", "strata": "layer", "weight": "w", "where": {"year": 2026}},
    {"cluster": "id", "weight": "w", "where": {"year": 2026}},
    {"strata": "layer", "where": {"year": 2026}},
    {"time": "days", "horizon": 6},
]
cases = pytest.mark.parametrize(("seed", "design"), list(enumerate(DESIGNS * 2)), ids=str)


def study(seed):
    """Rows that repeat, with gaps, weights of 0 and two spellings of a site."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=90)
    p = random.beta(2 + 2 * y, 3).round(1 + seed % 2).clip(0.05, 0.95).round(2)
    frame = pl.DataFrame(
        {
            "id": [f"c{at // 3}" for at in range(90)],
            "y": y,
            "p": pl.Series(np.where(random.random(90) < 0.05, np.nan, p), nan_to_null=True),
            "site": random.choice(["Lyon", "LYON", "Oslo"], 90, p=[0.4, 0.15, 0.45]),
            "year": random.choice([2025, 2026, 2026], 90),
            "layer": np.arange(90) // 30,
            "w": random.uniform(0.3, 9, 90).round(2) * (random.random(90) > 0.08),
            "days": random.integers(1, 15, 90),
        }
    )
    return frame[random.integers(90, size=200)].sort("id")


def settled(values):
    """Without the names of files."""
    if isinstance(values, list):
        return [settled(each) for each in values]
    if isinstance(values, dict):
        return {name: settled(each) for name, each in values.items()}
    return values.replace("a data frame", "t.csv") if isinstance(values, str) else values


def outcome(design, frame=None, **source):
    return settled(results({"label": "y", "scores": "p", "round": 2} | design | source, *JOBS, frame=frame))


@pytest.fixture
def in_pieces(monkeypatch):
    def start():
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
        monkeypatch.setattr(base, "BATCH", 30)
        monkeypatch.setattr(catalog, "STREAMED_ABOVE", 0)

    return start


@cases
def test_row_order_and_count(seed, design):
    frame = study(seed)
    expected = outcome(design, frame)
    assert_same(outcome(design, frame.sample(fraction=1, shuffle=True, seed=seed)), expected)
    assert_same(outcome(design, frame.group_by(pl.all(), maintain_order=True).len("n"), count="n"), expected)


@cases
def test_lazy_frames_and_streamed_files(seed, design, tmp_path, in_pieces):
    frame = study(seed)
    expected = outcome(design, frame)
    if not design.keys() & {"strata", "time"}:
        assert_same(outcome(design, frame.lazy()), expected)
    in_pieces()
    for name, write in (("t.csv", frame.write_csv), ("t.parquet", frame.write_parquet)):
        write(tmp_path / name)
        assert_same(outcome(design, file=str(tmp_path / name)), expected)


@pytest.mark.parametrize("seed", range(6))
def test_totals_whatever_the_size_the_pieces_and_the_order(seed, tmp_path, in_pieces):
    frame = study(seed).select("id", "y", "p", "site")
    rows = frame.write_csv(include_header=False).splitlines()
    starts = [0, *sorted(np.random.default_rng(seed).choice(np.arange(10, 200, 10), seed % 3, replace=False))]
    lines = []
    for start, stop in zip(starts, [*starts[1:], 200], strict=True):
        lines += [*rows[start:stop], f"Subtotal,1,{frame['p'][start:stop].sum():.2f},"]
    lines += [f"Grand total,0,{frame['p'].sum():.2f},"] * (seed % 2)

    def of(lines, padding=""):
        (tmp_path / "t.csv").write_text(
            "id,y,p,site,comment\n" + "".join(f"{line},{padding}\n" for line in lines)
        )
        return outcome({}, file=str(tmp_path / "t.csv"))

    expected = of(lines)
    assert "total-row" in codes(expected["roc"])
    assert_same(expected["calibration"]["scores"], outcome({}, frame)["calibration"]["scores"])
    shuffled = np.random.default_rng(seed).permutation(lines)
    assert_same(of(lines, "x" * 15_000), expected)
    assert_same(of(shuffled), expected)
    in_pieces()
    assert_same(of(lines), expected)
    assert_same(of(shuffled), expected)


@pytest.mark.parametrize("foot", ["{sum},", "{sum},\n{mean},", "{mean},Mean\n{sum},Total"])
def test_a_summary_at_the_foot_of_a_streamed_file(foot, tmp_path, in_pieces):
    frame = study(1).select("p", "y").drop_nulls()
    summary = foot.format(sum=round(frame["p"].sum(), 2), mean=round(frame["p"].mean(), 3))
    (tmp_path / "t.csv").write_text(frame.write_csv() + summary)
    in_pieces()
    source = {"file": str(tmp_path / "t.csv"), "label": "y", "scores": "p", "round": 2}
    assert results(source, "histogram")["histogram"]["n"] == len(frame)
