"""An AUC with its interval from arrays, against bare AUCs: python benchmarks/arrays.py

It needs `pip install scors`, a Rust library and the fastest that we know.
"""

import time

import numpy as np
import scors
from common import prepare, table
from sklearn.metrics import roc_auc_score

import rocreport

RUNS = 15
AUCS = {
    "rocreport": lambda y, p: rocreport.measure("auc", y, p).value,
    "scors": scors.roc_auc,
    "scikit-learn": roc_auc_score,
}


def timed(function, y, p):
    start = time.perf_counter()
    return function(y, p), time.perf_counter() - start


if __name__ == "__main__":
    prepare()
    runs = []
    for seed in range(RUNS):
        y, p = (column.to_numpy() for column in table(1_000_000, seed))
        values, seconds = zip(*(timed(function, y, p) for function in AUCS.values()), strict=True)
        assert np.ptp(values) < 1e-12
        runs.append(seconds)
    medians = np.median(runs, axis=0)
    for name, seconds in zip(AUCS, medians, strict=True):
        print(
            f"{name}: {seconds:.3f} s at a million rows. rocreport takes {medians[0] / seconds:.2f} of that."
        )
