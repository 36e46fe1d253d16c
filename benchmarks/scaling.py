"""What ten times the rows, scores or groups cost, as whole processes: python benchmarks/scaling.py"""

import tempfile
from pathlib import Path
from statistics import median

from common import JOBS, build_command, measure, prepare, table, write_spec

RUNS = 3
STEPS = [
    ("rows", 1_000_000, {}),
    ("scores", 2, {"rows": 100_000}),
    ("scores", 10, {"rows": 100_000}),
    ("groups", 2, {"rows": 100_000}),
    ("groups", 20, {"rows": 100_000}),
]


def command(folder, **sizes):
    frame = table(**sizes)
    folder.mkdir()
    frame.write_parquet(folder / "data.parquet")
    source = {"file": "data.parquet", "scores": [name for name in frame.columns if name.startswith("p")]}
    return build_command(
        write_spec(folder, source, [job | {"by": "site"} for job in JOBS] if "site" in frame else JOBS)
    )


if __name__ == "__main__":
    prepare()
    print("| What grows | From | To | Time ratio |\n|---|--:|--:|--:|")
    for name, size, others in STEPS:
        with tempfile.TemporaryDirectory() as scratch:
            commands = [command(Path(scratch, str(n)), **{name: n}, **others) for n in (size, 10 * size)]
            runs = [[measure(each).seconds for each in commands] for _ in range(RUNS)]
        small, large = map(median, zip(*runs, strict=True))
        print(
            f"| {name.capitalize()} | {size:,}: {small:.1f} s | {10 * size:,}: "
            f"{large:.1f} s | {large / small:.1f} |",
            flush=True,
        )
