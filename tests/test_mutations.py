"""Whatever is done to a spec or a table, it ends in a report or in one of our own errors."""

import copy
import json
import random
import re

import pytest
from helpers import NORMALS, tied_sample, typed

import rocreport
from rocreport.charts.vega_lite import serialise

Y, X = tied_sample(1, 16)
TABLE = typed(Y, x=X, z=1 - X[::-1], g=list("ab") * 8, n=[1, 2] * 8) | {
    "scores": {"x": {"title": "X"}, "z": None}
}
SOURCES = {
    "t": TABLE | {"count": "n", "positive": 1, "direction": "higher", "round": 3, "where": {"g": ["a", "b"]}},
    "m": NORMALS,
    "o": {
        "classes": {
            "1": {"distribution": "gamma", "params": {"a": 2}, "prior": 0.5},
            "0": {"mean": 0, "sd": 1, "prior": 0.5},
        }
    },
    "f": {"fit": {"of": "t", "score": "x"}},
    "s": {"sample": {"of": "m", "n": 30}},
}
JOBS = [
    {"kind": "roc", "source": "t", "by": "g", "fit": "normal", "partial": {"sensitivity": [0.5, 1]}},
    {"kind": "roc", "source": "s", "text": "{{ roc.scores.x.auc }} $x^2$", "title": "T"},
    {"kind": "threshold", "source": "t", "by": "g", "cutoff": {"ppv": 0.5}, "prevalence": 0.4},
    {"kind": "threshold", "source": "t", "cutoff": 0.5, "scores": ["x"]},
    {"kind": "threshold", "source": "m", "cutoff": {"costs": {"false_negative": 2}}, "choose_on": "s"},
    {"kind": "threshold", "source": "m", "cutoff": {"sensitivity": 0.5}},
    {"kind": "precision_recall", "source": "t", "by": "g"},
    {"kind": "calibration", "source": "t", "bins": 3, "binning": "uniform", "by": "g"},
    {"kind": "decision_curve", "source": "t", "at": [0.2], "prevalence": 0.3},
    {"kind": "histogram", "source": "t", "column": "x", "bins": ["scott", 3], "by": "g"},
    {"kind": "multiclass", "source": "t", "probabilities": {"1": "x", "0": "z"}},
    {"kind": "gaussian_classifier", "source": "t", "features": ["x", "z"], "priors": {"0": 0.5, "1": 0.5}},
    {"kind": "bayes", "source": "o", "at": [1]},
    {"kind": "likelihood_ratio", "source": "f", "tau": 2, "at": [1]},
    {"kind": "error_shading", "source": "m", "cutoff": 10},
    {"kind": "error_shading", "source": "m"},
]
NUMBERS = [0, 1, -1, 2, 0.5, 1e-9, 1e-90, 1e9, 1e99, -1e99, 1e300, 0.999999999]
ODD = [
    *NUMBERS,
    None,
    True,
    "",
    "x",
    "y",
    "g",
    "t",
    "m",
    "o",
    "inf",
    "-inf",
    "{{",
    "</script>",
    [],
    {},
    [[]],
    [0, 0],
]


def places(value):
    for name in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, name
        yield from places(value[name])


def outcome(spec):
    try:
        report = rocreport.build(spec)
        charts = [serialise(chart) for job in report.charts.values() for chart in job.values()]
    except rocreport.RocreportError as error:
        assert str(error)
        return "refused"
    assert not re.search(r"\bnan\b", json.dumps([report.results, charts], allow_nan=False))
    return "built"


def mutated_spec(seed):
    chance = random.Random(seed)
    job = chance.choice(JOBS)
    needed = {job["source"], job.get("choose_on"), {"f": "t", "s": "m"}.get(job["source"])}
    sources = {name: each for name, each in SOURCES.items() if name in needed}
    spec = copy.deepcopy({"sources": sources, "jobs": [job], "resamples": 100, "confidence": 0.9})
    for _ in range(chance.randint(1, 2)):
        holder, name = chance.choice(list(places(spec)))
        if (dice := chance.random()) < 0.15:
            del holder[name]
        elif dice < 0.3 and isinstance(holder, list):
            holder[:] = [holder[name]] * len(holder)
        else:
            is_number = isinstance(holder[name], int | float) and dice < 0.8
            holder[name] = copy.deepcopy(chance.choice(NUMBERS if is_number else ODD))
    return spec


def mutated_bytes(content, seed):
    chance = random.Random(seed)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content) + 1)
        junk = chance.choice(
            [b"", b",", b";", b'"', b"\n", b"\r", b"\0", b"\xff", b"\t", b": ", b"[", b"*", b"e9", b"-"]
        )
        content = content[:at] + junk + content[at + chance.choice([0, 0, 1, 1, 5, 1000]) :]
    return content


def table_spec(path):
    jobs = [{"kind": "threshold", "by": "g"}, {"kind": "calibration"}]
    return {
        "sources": {"t": {"file": str(path), "label": "y", "scores": "x"}},
        "jobs": jobs,
        "resamples": 100,
    }


RECORDS = [
    {"y": int(y), "x": x, "g": "ab"[at % 2]} for at, (y, x) in enumerate(zip(Y, X.tolist(), strict=True))
]
FILES = {
    "csv": "y,x,g\n" + "".join("{y},{x},{g}\n".format(**each) for each in RECORDS),
    "json": json.dumps(RECORDS),
    "yaml": "sources:\n  t:\n    columns:\n      y: [0, 1, 1]\n      x: [1, 2, 3]\n    label: "
    "y\n    scores: &s [x]\n"
    "jobs:\n  - kind: roc\n    scores: *s\n    text: |\n      {{ roc.scores.x.auc | round(2) }} "
    "$\\frac{1}{2}$\n"
    "checks:\n  - roc.scores.x.auc > 0.5\n",
}


def test_mutated_specs():
    assert {outcome(mutated_spec(seed)) for seed in range(250)} == {"built", "refused"}


@pytest.mark.parametrize("kind", FILES)
def test_mutated_files(kind, tmp_path):
    path, seen = tmp_path / f"file.{kind}", set()
    for seed in range(80):
        path.write_bytes(mutated_bytes(FILES[kind].encode(), seed))
        seen.add(outcome(path if kind == "yaml" else table_spec(path)))
    assert seen == {"built", "refused"}
