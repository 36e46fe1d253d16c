"""What the benchmarks share: their data, their spec, and measuring a whole process."""

import compileall
import json
import os
import platform
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from scipy.special import expit

import rocreport

JOBS = [{"kind": kind} for kind in ("roc", "threshold", "precision_recall", "calibration")]


def table(rows, seed=0, scores=1, groups=0):
    """Calibrated probabilities with 10% positives, whose classes lie 1.5 sd apart."""
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.1
    columns = {"y": y.astype(np.int8)}
    for at in range(scores):
        x = random.normal(size=rows) + 1.5 * y
        columns[f"p{at or ''}"] = expit(1.5 * x - 1.125 + np.log(1 / 9))
    if groups:
        columns["site"] = random.integers(groups, size=rows)
    return pl.DataFrame(columns)


def write_spec(folder, source, jobs):
    path = folder / "spec.yaml"
    path.write_text(json.dumps({"sources": {"data": {"label": "y", **source}}, "jobs": jobs}))
    return path


def build_command(spec):
    return [sys.executable, "-m", "rocreport", "build", str(spec), "-o", str(spec.with_suffix(".html"))]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


def measure(command, *, memory=False):
    """With `memory`, the largest sum over the process and its children. Watching slows it, so time apart."""
    start, cpu_start, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while memory and process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.01)
    if process.wait():
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - start, sum(os.times()[2:4]) - cpu_start, peak / 2**20)


def prepare():
    """Compile everything that either side imports, and say what the machine is."""
    for folder in (Path(rocreport.__file__).parent, Path(np.__file__).parent.parent):
        compileall.compile_dir(folder, quiet=2, workers=0)
    gibibytes = psutil.virtual_memory().total / 2**30
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, {gibibytes:.0f} GiB, Python "
        f"{platform.python_version()}"
    )
