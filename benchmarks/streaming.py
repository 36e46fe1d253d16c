"""Reports on Parquet parts that are never held whole: python benchmarks/streaming.py [ROWS [CASE ...]]

The results are checked against the counts, and DeLong's error of a difference, as tallied by NumPy.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import JOBS, build_command, measure, prepare, table, write_spec

PART, DECIMALS, CLUSTERS = 10_000_000, 4, 100_000
PAIR, ROC = {"scores": ["p", "p1"]}, [{"kind": "roc"}]
LAZILY = """
import json, sys, {engine}, rocreport
report = rocreport.build(sys.argv[1], {{"data": {frame}}})
report.save(sys.argv[1] + ".html")
open(sys.argv[3], "w").write(json.dumps(report.results))
"""
FRAMES = {
    "polars": "polars.scan_parquet(sys.argv[2])",
    "duckdb": "duckdb.read_parquet(sys.argv[2])",
}
# Each has the source's keys, the jobs, and any lazy engine.
CASES = {
    "one score": ({"scores": "p"}, JOBS, None),
    "two scores": (PAIR, JOBS, None),
    "two scores in Polars": (PAIR, JOBS, "polars"),
    "two scores in DuckDB": (PAIR, JOBS, "duckdb"),
    "clusters": (PAIR | {"cluster": "user"}, ROC, None),
    "clusters in DuckDB": (PAIR | {"cluster": "user"}, ROC, "duckdb"),
}


def places(part, score):
    return np.floor(part[score].to_numpy() * 10**DECIMALS + 0.5).astype(int)


def write_parts(folder, rows):
    """Gives the counts by score, class and rounded value."""
    tally = np.zeros((2, 2, 10**DECIMALS + 1))
    for start in range(0, rows, PART):
        part = table(size := min(PART, rows - start), seed=start, scores=2)
        part = part.with_columns(user=np.random.default_rng(start).integers(CLUSTERS, size=size))
        part.write_parquet(folder / f"part-{start}.parquet")
        for counts, score in zip(tally, PAIR["scores"], strict=True):
            np.add.at(counts, (part["y"], places(part, score)), 1)
    return tally


def right_answers(folder, tally):
    """The first score's AUC, and the error of the two AUCs' difference without clusters and with them."""
    shares = tally / tally.sum(axis=2, keepdims=True)
    below = shares.cumsum(axis=2) - shares / 2
    placements = np.stack([1 - below[:, 1], below[:, 0]], axis=1)
    aucs, sizes = (shares[:, 1] * placements[:, 1]).sum(axis=1), tally[0].sum(axis=1)
    squares, by_user = np.zeros(2), np.zeros(CLUSTERS)
    for part in map(pl.read_parquet, folder.glob("part-*")):
        y = part["y"].to_numpy()
        first, second = (
            placements[at, y, places(part, own)] - aucs[at] for at, own in enumerate(PAIR["scores"])
        )
        influence = (first - second) / sizes[y]
        squares += np.bincount(y, influence**2)
        by_user += np.bincount(part["user"], influence, CLUSTERS)
    return aucs[0], np.sqrt(squares @ (sizes / (sizes - 1))), by_user.std(ddof=1) * np.sqrt(CLUSTERS)


if __name__ == "__main__":
    prepare()
    rows = int(sys.argv[1]) if sys.argv[1:] else 200_000_000
    with tempfile.TemporaryDirectory() as scratch:
        folder, results = Path(scratch), Path(scratch, "results.json")
        auc, delong, clustered = right_answers(folder, write_parts(folder, rows))
        for name in sys.argv[2:] or CASES:
            source, jobs, engine = CASES[name]
            spec = write_spec(folder, {"file": "part-*.parquet", "round": DECIMALS} | source, jobs)
            command = [*build_command(spec), "--results", results]
            if engine:
                script = LAZILY.format(engine=engine, frame=FRAMES[engine])
                command = [sys.executable, "-c", script, spec, folder / "part-*.parquet", results]
            cost = measure(command, memory=True)
            roc = json.loads(results.read_bytes())["jobs"]["roc"]
            assert abs(roc["scores"]["p"]["auc"] - auc) < 1e-12
            if source["scores"] != "p":
                right = clustered if "cluster" in source else delong
                assert abs(roc["comparisons"][0]["difference_se"] / right - 1) < 1e-9
            print(f"{rows:,} rows, {name}: {cost.seconds:.0f} s, {cost.mebibytes:,.0f} MiB", flush=True)
