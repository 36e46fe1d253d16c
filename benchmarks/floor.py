"""What the libraries alone cost a small report, against scikit-learn: python benchmarks/floor.py

The floor is a process that loads the libraries and has the renderer draw the report's finished charts, from
the very start. It reads no table, computes nothing and writes no page.
"""

import pickle
import sys
import tempfile
from pathlib import Path
from statistics import median
from unittest import mock

from common import JOBS, build_command, measure, prepare, table, write_spec

import rocreport
from rocreport.writers.engine import Engine

RUNS = 9
BARE = """
import gc, os, pickle, sys
gc.disable()
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from rocreport.writers import engine
pictures = [engine.shared().submit(name, **options) for name, options in pickle.load(open(sys.argv[1], "rb"))]
import jinja2, numpy, polars, pydantic.main, ruamel.yaml, scipy.special, typer
from rocreport.base.encoding import decode
decode(b"jobs: []")
for each in pictures:
    each.result()
"""


def record_charts(spec, path):
    with mock.patch.object(Engine, "submit", autospec=True, side_effect=Engine.submit) as submit:
        rocreport.build(spec).save(spec.with_suffix(".html"))
    calls = [(call.args[1], call.kwargs) for call in submit.call_args_list if "vl_spec" in call.kwargs]
    path.write_bytes(pickle.dumps(calls))


if __name__ == "__main__":
    prepare()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        data, charts = folder / "data.csv", folder / "charts.pickle"
        table(10_000).write_csv(data)
        spec = write_spec(folder, {"file": "data.csv", "scores": "p"}, JOBS)
        record_charts(spec, charts)
        commands = {
            "scikit-learn": [sys.executable, Path(__file__).with_name("baseline.py"), data, folder / "a.svg"],
            "The floor": [sys.executable, "-c", BARE, charts],
            "rocreport": build_command(spec),
        }
        peaks = [measure(each, memory=True).mebibytes for each in commands.values()]
        runs = [[measure(each).seconds for each in commands.values()] for _ in range(RUNS)]
    times = [median(each) for each in zip(*runs, strict=True)]
    print("| At 10,000 rows | Takes | Time ratio | Memory ratio |\n|---|--:|--:|--:|")
    for name, seconds, peak in zip(commands, times, peaks, strict=True):
        print(
            f"| {name} | {seconds:.1f} s, {peak:.0f} MiB | {seconds / times[0]:.2f} | {peak / peaks[0]:.2f} |"
        )
