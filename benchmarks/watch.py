"""From saving a change of prose to the new page, under --watch: python benchmarks/watch.py"""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from common import JOBS, build_command, prepare, table, write_spec

RUNS = 5


def save(folder, text):
    return write_spec(folder, {"file": "data.csv", "scores": "p"}, [JOBS[0] | {"text": text}, *JOBS[1:]])


def wait_for_page(process):
    while not (line := process.stdout.readline()).startswith("Wrote"):
        assert line, "The build stopped"


if __name__ == "__main__":
    prepare()
    with tempfile.TemporaryDirectory() as scratch:
        folder, runs = Path(scratch), []
        table(1_000_000).write_csv(folder / "data.csv")
        command = [*build_command(save(folder, "First words")), "--watch"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            wait_for_page(process)
            for run in range(RUNS):
                time.sleep(1)
                start = time.perf_counter()
                save(folder, f"Edit {run}")
                wait_for_page(process)
                runs.append(time.perf_counter() - start)
                assert f"Edit {run}" in (folder / "spec.html").read_text("utf-8")
            process.terminate()
    print(f"A rebuild after a change of prose, at a million rows: {median(runs):.2f} s")
