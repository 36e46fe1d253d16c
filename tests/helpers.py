"""Short ways to build a spec, and data that tests share."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rocreport

ROOT = Path(__file__).parent.parent
SPECS = ROOT / "specs"
EXAMPLES = sorted(path.stem for path in SPECS.glob("*.yaml"))
TUMOURS = {"file": str(SPECS / "data/wdbc.csv"), "label": "diagnosis", "positive": "malignant"}
NORMALS = {"classes": {"A": {"mean": 15, "sd": 4}, "B": {"mean": 9, "sd": 2}}, "positive": "A"}


def spec_of(source, *jobs, **settings):
    jobs = [{"kind": each} if isinstance(each, str) else each for each in jobs]
    return {"sources": {"data": source}, "jobs": jobs, "resamples": 100, **settings}


def results(source, *jobs, frame=None, **settings):
    data = None if frame is None else {"data": frame}
    return rocreport.build(spec_of(source, *jobs, **settings), data).results["jobs"]


def result(source, kind, **options):
    return results(source, {"kind": kind, **options})[kind]


def told(source, *jobs, **settings):
    """The first job's findings and methods, as a reader gets them."""
    draft = rocreport.build(spec_of(source, *jobs, **settings))._draft
    first = next(iter(draft.run.results.values()))
    return [str(each) for each in (*first.group_findings, *first.findings)], " ".join(first.sentences)


def refusal(source, *jobs, **settings):
    with pytest.raises(rocreport.RocreportError) as caught:
        results(source, *jobs, **settings)
    return str(caught.value)


def typed(y, **scores):
    """A source with the label y and these scores."""
    columns = {name: np.asarray(values).tolist() for name, values in {"y": y, **scores}.items()}
    return {"columns": columns, "label": "y", "scores": list(scores)}


def tied_sample(seed, size=40):
    """Labels of both classes, and probabilities with many ties."""
    random = np.random.default_rng(seed)
    y = np.r_[1, 1, 0, 0, random.random(size - 4) < random.uniform(0.2, 0.8)].astype(int)
    risks = 1 / (1 + np.exp(-random.normal(y - 0.5, 1.2)))
    return y, np.clip(risks.round(1 + seed % 2), 0.02, 0.98)


def codes(job):
    return [note["code"] for note in job["notes"]]


def assert_same(a, b, at="results"):
    """Equal but for rounding."""
    if isinstance(a, dict):
        assert a.keys() == b.keys(), at
        for name in a:
            assert_same(a[name], b[name], f"{at}.{name}")
    elif isinstance(a, list):
        assert len(a) == len(b), at
        for index, pair in enumerate(zip(a, b, strict=True)):
            assert_same(*pair, f"{at}[{index}]")
    elif isinstance(a, float) and b is not None:
        assert math.isclose(a, b, rel_tol=1e-8, abs_tol=1e-11), f"{at}: {a} != {b}"
    else:
        assert a == b, f"{at}: {a} != {b}"


def awaken(scope):
    """Scrolls to each visible chart of a page or figure until it is live, and gives their number."""
    charts = scope.locator(".art:visible").all()
    for chart in charts:
        chart.scroll_into_view_if_needed()
        chart.locator(".live svg").wait_for()
    return len(charts)


def write_spec(folder, *arguments, **settings):
    path = folder / "spec.yaml"
    path.write_text(json.dumps(spec_of(*arguments, **settings), indent=1))
    return path


def python(*arguments, env=None, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), **options)


def command(*arguments, **options):
    return python("-m", "rocreport", *arguments, **options)


def provide(folder, group, name, code):
    """The environment of a package named faulty, whose class Kind has this entry point."""
    (info := folder / "faulty-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[rocreport.{group}]\n{name} = faulty:Kind\n")
    (folder / "faulty.py").write_text(code)
    return {"PYTHONPATH": str(folder)}
