"""Results from lazy engines against those in memory: python benchmarks/engines.py [ENGINE ...]

Every engine stays on loopback. Spark needs Java.
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from common import JOBS, table

import rocreport

PARTS, ROWS = 4, 250_000
SOURCE = {"label": "y", "scores": ["p", "p1"], "round": 3, "where": {"site": [0, 1, 3]}}
STUDIES = {
    "two scores": (SOURCE, [*(job | {"by": "site"} for job in JOBS), {"kind": "decision_curve"}]),
    "weights and 20,000 clusters": (SOURCE | {"cluster": "user", "weight": "weight"}, JOBS[:2]),
}


@contextmanager
def dask(folder):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    alone = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=3, threads_per_worker=1, processes=True, **alone) as cluster, Client(cluster):
        yield dd.read_parquet(folder)


@contextmanager
def spark(folder):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    alone = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
    }
    with SparkSession.builder.master("local[2]").config(map=alone).getOrCreate() as session:
        yield session.read.parquet(str(folder))


@contextmanager
def duckdb(folder):
    import duckdb

    with duckdb.connect() as connection:
        yield connection.read_parquet(f"{folder}/*.parquet")


@contextmanager
def polars(folder):
    yield pl.scan_parquet(folder)


def part(seed):
    """With some labels and scores missing, which every engine must count alike."""
    at, random = pl.int_range(ROWS), np.random.default_rng(seed)
    return table(ROWS, seed, scores=2, groups=4).with_columns(
        y=pl.when(at % 101 > 0).then("y"),
        p=pl.when(at % 97 > 0).then("p"),
        user=pl.Series(random.integers(20_000, size=ROWS)).cast(pl.String),
        weight=random.gamma(4, 1, ROWS),
    )


def numbers(source, jobs, frame):
    return rocreport.build({"sources": {"data": source}, "jobs": jobs}, {"data": frame}).metrics


if __name__ == "__main__":
    engines = {each.__name__: each for each in (polars, duckdb, dask, spark)}
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(PARTS):
            part(seed).write_parquet(Path(scratch, f"part-{seed}.parquet"))
        right = {name: numbers(*study, pl.read_parquet(scratch)) for name, study in STUDIES.items()}
        for engine, (name, study) in product(sys.argv[1:] or engines, STUDIES.items()):
            with engines[engine](scratch) as frame:
                start, found = time.perf_counter(), numbers(*study, frame)
                seconds = time.perf_counter() - start
            assert found.keys() == right[name].keys()
            np.testing.assert_allclose(
                [found[key] for key in right[name]], [*right[name].values()], 1e-8, 1e-12
            )
            print(
                f"{engine}, {name}: {len(found):,} results equal those in memory, in {seconds:.0f} s",
                flush=True,
            )
