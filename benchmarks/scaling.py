"""What more scores, labels, groups or a design cost: python benchmarks/scaling.py [WORD]"""

import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

import numpy as np
import polars as pl
from common import JOBS, build_command, measure, prepare, table, write_spec

RUNS, MILLION = 3, 1_000_000
SURVEY = {"weight": "weight", "cluster": "cluster"}
CLUSTERED = {"cluster": "cluster"}  # With more than 1,000 clusters, resampling is quicker.
FOLLOWED = {"time": "time", "horizon": 5}
CASES = {"cluster": "case"}
RUNS_OF_CASES, IMPUTED = CASES | {"run": "repeat"}, {"imputation": "repeat"}
STEPS = {
    "20 scores over 2, at 100,000 rows": ({"scores": 2}, {"scores": 20}),
    "100 scores over 10, at 100,000 rows": ({"scores": 10}, {"scores": 100}),
    "100 labels over 1, at 100,000 rows": ({"labels": 1}, {"labels": 100}),
    "200 groups over 20, at 100,000 rows": ({"groups": 20}, {"groups": 200}),
    "`decision_curve` over `roc`, with 20 groups and 1,000 clusters, at 20,000 rows": tuple(
        {"rows": 20_000, "groups": 20, "design": CLUSTERED, "jobs": [{"kind": kind}]}
        for kind in ("roc", "decision_curve")
    ),
    "Weights and 100,000 clusters over none, at a million rows": (
        {"rows": MILLION},
        {"rows": MILLION, "design": SURVEY},
    ),
    "Censoring over none, at a million rows": ({"rows": MILLION}, {"rows": MILLION, "design": FOLLOWED}),
    "10 runs over 1, at 100,000 cases": ({"design": CASES}, {"design": RUNS_OF_CASES}),
    "10 imputations over 1, at 100,000 cases": ({}, {"design": IMPUTED}),
}


def of_labels(folder, seed, rows, labels):
    tables = (table(rows, [seed, at]).select(pl.all().name.suffix(f"_{at}")) for at in range(labels))
    pl.concat(tables, how="horizontal").write_csv(folder / "data.csv", float_precision=6)
    job = {"kind": "multilabel", "labels": "y_*", "probabilities": "p_*"}
    return build_command(write_spec(folder, {"file": "data.csv", "label": None}, [job]))


def command(folder, seed, rows=100_000, design=None, labels=0, jobs=JOBS, **sizes):
    if labels:
        return of_labels(folder, seed, rows, labels)
    frame, random = table(rows, seed, **sizes), np.random.default_rng(seed)
    source = {"file": "data.csv", "scores": [name for name in frame.columns if name.startswith("p")]}
    if design is SURVEY:
        frame = frame.with_columns(
            weight=random.gamma(4, 1, rows).round(4), cluster=random.integers(100_000, size=rows)
        )
    if design is CLUSTERED:
        frame = frame.with_columns(cluster=random.integers(1000, size=rows))
    if design is FOLLOWED:
        frame = frame.with_columns(time=random.uniform(0, np.where(frame["y"], 5, 15)).round(4))
    if design in (CASES, RUNS_OF_CASES, IMPUTED):
        frame = pl.concat(
            frame.with_columns(case=np.arange(rows), repeat=at, p=frame["p"] ** random.gamma(50, 0.02, rows))
            for at in range(1 if design is CASES else 10)
        )
    frame.write_csv(folder / "data.csv")
    jobs = [job | {"by": "site"} for job in jobs] if "site" in frame else jobs
    return build_command(write_spec(folder, source | (design or {}), jobs))


if __name__ == "__main__":
    prepare()
    print("| What | From | To | Time ratio | CPU ratio | Report |\n|---|--:|--:|--:|--:|--:|")
    for name, cases in STEPS.items():
        if sys.argv[1:] and sys.argv[1] not in name:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            runs = [
                [astuple(measure(command(folder, seed, **each))) for each in cases] for seed in range(RUNS)
            ]
            size = (folder / "spec.html").stat().st_size / 1e6
        (small, small_cpu, _), (large, large_cpu, _) = np.median(runs, axis=0)
        ratios = f"{large / small:.1f} | {large_cpu / small_cpu:.1f}"
        print(f"| {name} | {small:.1f} s | {large:.1f} s | {ratios} | {size:.1f} MB |", flush=True)
