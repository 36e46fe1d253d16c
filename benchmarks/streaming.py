"""A full report on Parquet parts that are never held whole: python benchmarks/streaming.py [ROWS]"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import JOBS, build_command, measure, prepare, table, write_spec

PART, DECIMALS = 10_000_000, 4

if __name__ == "__main__":
    prepare()
    rows = int(sys.argv[1]) if sys.argv[1:] else 200_000_000
    with tempfile.TemporaryDirectory() as scratch:
        folder, tally = Path(scratch), np.zeros((2, 10**DECIMALS + 1))
        for start in range(0, rows, PART):
            part = table(min(PART, rows - start), seed=start)
            part.write_parquet(folder / f"part-{start}.parquet")
            np.add.at(tally, (part["y"], np.floor(part["p"].to_numpy() * 10**DECIMALS + 0.5).astype(int)), 1)
        spec = write_spec(folder, {"file": "part-*.parquet", "scores": "p", "round": DECIMALS}, JOBS)
        command = [*build_command(spec), "--results", folder / "results.json"]
        peak, seconds = measure(command, memory=True).mebibytes, measure(command).seconds
        found = json.loads((folder / "results.json").read_bytes())["jobs"]["roc"]["scores"]["p"]
    negatives, positives = tally
    auc = positives @ (negatives.cumsum() - negatives / 2) / positives.sum() / negatives.sum()
    assert (found["n_positive"], found["n_negative"]) == (positives.sum(), negatives.sum())
    assert abs(found["auc"] - auc) < 1e-12
    print(
        f"{rows:,} rows: {seconds:.0f} s, {peak:,.0f} MiB. Counts and AUC equal those tallied while writing."
    )
