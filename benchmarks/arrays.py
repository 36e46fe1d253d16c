"""An AUC with its interval from arrays, against scikit-learn's bare AUC: python benchmarks/arrays.py"""

import time
from statistics import median

from common import prepare, table
from sklearn.metrics import roc_auc_score

import rocreport

RUNS = 9


def ours(y, p):
    (found,) = rocreport.evaluate(y, p, jobs="roc").results["jobs"]["roc"]["scores"].values()
    return found["auc"]


def timed(function, y, p):
    start = time.perf_counter()
    return function(y, p), time.perf_counter() - start


if __name__ == "__main__":
    prepare()
    runs = []
    for seed in range(RUNS):
        y, p = (column.to_numpy() for column in table(1_000_000, seed))
        (right, theirs), (found, own) = timed(roc_auc_score, y, p), timed(ours, y, p)
        assert abs(found - right) < 1e-12
        runs.append((theirs, own))
    theirs, own = map(median, zip(*runs, strict=True))
    print(f"A million rows: {own:.3f} s against {theirs:.3f} s, a ratio of {own / theirs:.2f}")
