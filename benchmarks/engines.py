"""Results from lazy engines against those in memory: python benchmarks/engines.py [ENGINE ...]

Every engine stays on loopback. Spark needs Java.
"""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from common import JOBS, table

import rocreport

PARTS, ROWS = 8, 250_000
SOURCE = {"label": "y", "scores": "p", "round": 3, "where": {"site": [0, 1, 3]}}
SPEC = {
    "sources": {"data": SOURCE},
    "jobs": [*(job | {"by": "site"} for job in JOBS), {"kind": "decision_curve"}],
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
    at = pl.int_range(ROWS)
    return table(ROWS, seed, groups=4).with_columns(
        pl.when(at % 101 > 0).then("y").alias("y"), pl.when(at % 97 > 0).then("p").alias("p")
    )


if __name__ == "__main__":
    engines = {each.__name__: each for each in (polars, duckdb, dask, spark)}
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(PARTS):
            part(seed).write_parquet(Path(scratch, f"part-{seed}.parquet"))
        expected = rocreport.build(SPEC, {"data": pl.read_parquet(scratch)}).results
        for name in sys.argv[1:] or engines:
            with engines[name](scratch) as frame:
                if rocreport.build(SPEC, {"data": frame}).results != expected:
                    sys.exit(f"{name}: the results differ from those in memory")
            print(f"{name}: every result on {PARTS * ROWS:,} rows is identical to that in memory", flush=True)
