"""A full report against scikit-learn's plots, as whole processes: python benchmarks/speed.py [ROWS ...]"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from common import JOBS, build_command, measure, prepare, table, write_spec

RUNS = 5


def compare(rows, folder):
    data = folder / "data.csv"
    spec = write_spec(folder, {"file": "data.csv", "scores": "p"}, JOBS)
    table(rows).write_csv(data)
    baseline = [sys.executable, Path(__file__).with_name("baseline.py"), data, folder / "plots.svg"]
    commands = baseline, build_command(spec)
    # These first runs also warm the caches of both sides.
    their_peak, our_peak = (measure(each, memory=True).mebibytes for each in commands)
    runs = []
    for seed in range(1, RUNS + 1):
        table(rows, seed).write_csv(data)
        runs.append([measure(each).seconds for each in commands])
    theirs, ours = map(median, zip(*runs, strict=True))
    print(
        f"| {rows:,} | {theirs:.1f} s, {their_peak:,.0f} MiB | {ours:.1f} s, {our_peak:,.0f} MiB "
        f"| {ours / theirs:.2f} | {our_peak / their_peak:.2f} | "
        f"{spec.with_suffix('.html').stat().st_size / 1e6:.2f} MB |",
        flush=True,
    )


if __name__ == "__main__":
    prepare()
    print(
        "| Rows | scikit-learn | rocreport | Time ratio | Memory ratio | Report |\n|--:|--:|--:|--:|--:|--:|"
    )
    for size in sys.argv[1:] or (10_000, 1_000_000, 10_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            compare(int(size), Path(scratch))
