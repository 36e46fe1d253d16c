"""The least that a report can cost with these libraries: python floor.py CSV CHARTS

It loads them, parses and hashes the table, and sorts the scores, while the renderer draws the pickled charts
of a finished report. It checks nothing, computes no statistic and writes no page.
"""

import gc
import hashlib
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from rocreport.writers.pictures import engine

gc.disable()
os.environ["OPENBLAS_NUM_THREADS"] = "1"
data, charts = map(Path, sys.argv[1:])
pictures = [engine.shared().submit(name, **options) for name, options in pickle.loads(charts.read_bytes())]
for library in ("altair", "jinja2", "pydantic.main", "ruamel.yaml", "scipy.special", "typer"):
    import_module(library)
import_module("rocreport.base.encoding").decode(b"jobs: []")
with data.open("rb") as stream, ThreadPoolExecutor(1) as hasher:
    hasher.submit(hashlib.file_digest, stream, "sha256")
    import_module("numpy").sort(import_module("polars").read_csv(data)["p"].to_numpy())
for each in pictures:
    each.result()
