"""A full report against scikit-learn's plots, as whole processes: python benchmarks/speed.py [ROWS ...]"""

import pickle
import sys
import tempfile
from pathlib import Path
from statistics import median
from unittest import mock

from common import JOBS, build_command, measure, prepare, table, write_spec

import rocreport
from rocreport.writers.pictures.engine import Engine

HERE = Path(__file__).parent


def record_charts(spec, path):
    with mock.patch.object(Engine, "submit", autospec=True, side_effect=Engine.submit) as submit:
        rocreport.build(spec).save(spec.with_suffix(".html"))
    calls = [(call.args[1], call.kwargs) for call in submit.call_args_list if "vl_spec" in call.kwargs]
    path.write_bytes(pickle.dumps(calls))


def compare(rows, folder):
    data, charts = folder / "data.csv", folder / "charts.pickle"
    spec = write_spec(folder, {"file": "data.csv", "scores": "p"}, JOBS)
    table(rows).write_csv(data)
    record_charts(spec, charts)
    commands = (
        [sys.executable, HERE / "baseline.py", data, folder / "plots.svg"],
        build_command(spec),
        [sys.executable, HERE / "floor.py", data, charts],
    )
    # These first runs also warm the caches of all sides.
    their_peak, our_peak, least_peak = (measure(each, memory=True).mebibytes for each in commands)
    runs = []
    for seed in range(1, 4 if rows > 1_000_000 else 8):
        table(rows, seed).write_csv(data)
        runs.append([measure(each).seconds for each in commands])
    theirs, ours, least = map(median, zip(*runs, strict=True))
    print(
        f"| {rows:,} | {theirs:.1f} s, {their_peak:,.0f} MiB | {ours:.1f} s, {our_peak:,.0f} MiB "
        f"| {ours / theirs:.2f} ({least / theirs:.2f}) "
        f"| {our_peak / their_peak:.2f} ({least_peak / their_peak:.2f}) "
        f"| {spec.with_suffix('.html').stat().st_size / 1e6:.2f} MB |",
        flush=True,
    )


if __name__ == "__main__":
    prepare()
    print("| Rows | scikit-learn | rocreport | Time ratio (floor) | Memory ratio (floor) | Report |")
    print("|--:|--:|--:|--:|--:|--:|")
    for size in sys.argv[1:] or (10_000, 1_000_000, 10_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            compare(int(size), Path(scratch))
