"""Reports near the limits, and a CSV with cells of several lines: python benchmarks/sizes.py"""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from common import JOBS, build_command, measure, prepare, table, write_spec

RUNS = 3
SCORED = {"file": "data.csv", "scores": "p"}


def classes(folder, seed):
    random = np.random.default_rng(seed)
    y = np.arange(20_000) % 100
    features = random.normal(0, 3, (100, 4))[y] + random.normal(size=(len(y), 4))
    pl.DataFrame(features, list("abcd")).with_columns(y=y).write_csv(folder / "data.csv")
    return write_spec(folder, {"file": "data.csv", "scores": list("abcd")}, [{"kind": "gaussian_classifier"}])


def normals(folder, seed):
    means, sds = np.random.default_rng(seed).random((2, 100))
    classes = {f"c{at}": {"mean": at + means[at], "sd": 0.5 + sds[at]} for at in range(100)}
    jobs = [{"kind": "bayes", "reject": 0.6}, {"kind": "error_shading"}]
    path = folder / "spec.yaml"
    path.write_text(json.dumps({"sources": {"m": {"classes": classes}}, "jobs": jobs}))
    return path


def bins(folder, seed, kind="histogram"):
    table(400_000, seed, groups=200).write_csv(folder / "data.csv")
    job = {"kind": kind, "bins": 1000, "by": "site"}
    return write_spec(folder, SCORED, [job | {"column": "p"} if kind == "histogram" else job])


def notes(text):
    def write(folder, seed):
        table(2_000_000, seed).with_columns(note=pl.lit(text)).write_csv(folder / "data.csv")
        return write_spec(folder, SCORED, JOBS)

    return write


CASES = {
    "A Gaussian classifier of 100 classes, on 20,000 rows": classes,
    "`bayes` with `reject`, and `error_shading`, on 100 normal classes": normals,
    "A histogram of 1,000 bins by 200 groups, on 400,000 rows": bins,
    "2 million rows with a column of text": notes("seen today and well"),
    "The same, with two lines in every cell": notes("seen today\nand well"),
}


if __name__ == "__main__":
    prepare()
    print("| What | Takes | Report |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, write in CASES.items():
            peak = measure(build_command(write(folder, 0)), memory=True).mebibytes
            seconds = median(measure(build_command(write(folder, seed + 1))).seconds for seed in range(RUNS))
            size = (folder / "spec.html").stat().st_size / 1e6
            print(f"| {name} | {seconds:.1f} s, {peak:,.0f} MiB | {size:.1f} MB |", flush=True)
        command = build_command(bins(folder, 0, "calibration"))
        start = time.perf_counter()
        assert "pass the limit" in subprocess.run(command, capture_output=True, text=True).stderr
        print(f"| Refusing a calibration of as many bins | {time.perf_counter() - start:.1f} s | |")
