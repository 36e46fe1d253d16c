"""How often each 95% interval holds the truth, on binormal rows: python benchmarks/intervals.py [STUDIES]"""

import sys

import numpy as np
import polars as pl
from coverage_of import RESAMPLES, jobs, of_scorecards, report, scorecards
from scipy.special import expit, logit, ndtr, ndtri

from rocreport.stats.cases import Cases
from rocreport.stats.intervals.curves import band
from rocreport.stats.intervals.resampling import Resampler

# The distances between the classes' means, in sd, for three scores.
DISTANCES = {"main": 1.5, "weak": 1.0, "strong": 2.5}
MAIN, CUTOFF = DISTANCES["main"], 0.4
SOURCE = {"label": "y", "scores": list(DISTANCES)}
JOBS = [
    *scorecards(CUTOFF),
    {"kind": "roc", "scores": ["main", "strong"], "partial": {"specificity": [0.8, 1]}, "band": False},
    {"kind": "threshold", "id": "rare", "scores": "main", "cutoff": CUTOFF, "prevalence": 0.1},
    {"kind": "threshold", "id": "chosen", "scores": "main"},
    {"kind": "calibration", "scores": "main"},
]


def draw(size, seed):
    """Each score is the true risk, given its normal value."""
    random = np.random.default_rng([size, seed])
    y = random.random(2 * size) < 0.5
    noise = (random.normal(size=2 * size) + random.normal(size=(3, 2 * size))) / np.sqrt(2)
    risks = {
        name: expit(d * (own + d * y - d / 2))
        for (name, d), own in zip(DISTANCES.items(), noise, strict=True)
    }
    return pl.DataFrame({"y": y, "half": np.arange(2 * size) % 2, **risks})


def true_bin_risk(low, high):
    ends = logit([low, high]) / MAIN + MAIN / 2
    positives, negatives = np.diff(ndtr(ends - MAIN))[0], np.diff(ndtr(ends))[0]
    return positives / (positives + negatives)


def intervals(size, truth, seed):
    frame = draw(size, seed)
    found = jobs(frame, SOURCE, JOBS, seed)
    yield from of_scorecards(found, truth)

    def of(job, score, name):
        return found[job]["scores"][score][f"{name}_ci"], truth[job]["scores"][score][name]

    yield "`auc` of 0.96", *of("roc", "strong", "auc")
    yield "`partial_auc`", *of("roc", "main", "partial_auc")
    for name in ("ppv", "npv", "accuracy"):
        yield f"`{name}` at a stated prevalence", *of("rare", "main", name)
    yield "Youden's cut-off", found["chosen"]["scores"]["main"]["threshold_ci"], 0.5
    for each in found["calibration"]["scores"]["main"]["bins"]:
        yield "Calibration bins", each["observed_ci"], true_bin_risk(each["from"], each["to"])
    # The band is drawn, but is not among the results.
    cases, rates = Cases.of(frame["main"].to_numpy(), frame["y"].to_numpy()), np.array([0.05, 0.2, 0.5])
    drawn = band(cases, rates, Resampler(RESAMPLES, seed), 0.95)
    for rate, *ends in zip(rates, drawn.low, drawn.high, strict=True):
        yield f"ROC band at specificity {1 - rate:.2f}", ends, ndtr(MAIN + ndtri(rate))


if __name__ == "__main__":
    truth = jobs(draw(2_000_000, 0), SOURCE, JOBS)
    # These are calibrated by construction, and a finite population would put them a hair above 0.
    truth["all"]["scores"]["main"].update(ici=0, e90=0, ece=0, intercept=0, slope=1, observed_expected=1)
    columns = {
        "30 in a class": (30, truth),
        "100 in a class": (100, truth),
    }
    report(intervals, columns, int(sys.argv[1]) if sys.argv[1:] else 1500)
