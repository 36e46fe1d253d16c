"""How often each 95% interval holds the truth, on binormal data: python benchmarks/intervals.py [STUDIES]"""

import multiprocessing
import sys
from collections import defaultdict

import numpy as np
import polars as pl
from scipy.integrate import quad
from scipy.special import expit, logit, ndtr, ndtri

import rocreport
from rocreport.stats.cases import Cases
from rocreport.stats.uncertainty import curves
from rocreport.stats.uncertainty.resampling import Resampler

SIZES = (30, 100, 1000)
# The distances between the classes' means, in sd, for three scores.
MAIN, WEAK, STRONG = 1.5, 1.0, 2.5
CUTOFF, PREVALENCE = 0.75, 0.1

SPEC = {
    "sources": {"study": {"label": "y", "scores": ["main", "weak", "strong", "risk"]}},
    "jobs": [
        {"kind": "roc", "scores": ["main", "weak", "strong"], "by": "half"},
        {"kind": "threshold", "id": "fixed", "scores": "main", "cutoff": CUTOFF},
        {"kind": "threshold", "id": "rare", "scores": "main", "cutoff": CUTOFF, "prevalence": PREVALENCE},
        {"kind": "threshold", "id": "chosen", "scores": "main"},
        {"kind": "precision_recall", "scores": "main"},
        {"kind": "calibration", "scores": "risk"},
    ],
}


def true_auc(distance):
    return ndtr(distance / np.sqrt(2))


def true_rates(prevalence):
    se, sp = ndtr(MAIN - CUTOFF), ndtr(CUTOFF)
    tp, tn = prevalence * se, (1 - prevalence) * sp
    fn, fp = prevalence - tp, 1 - prevalence - tn
    ratios = {"lr_positive": se / (1 - sp), "lr_negative": (1 - se) / sp}
    shares = {"ppv": tp / (tp + fp), "npv": tn / (tn + fn), "accuracy": tp + tn}
    return {"sensitivity": se, "specificity": sp, **ratios, **shares}


def true_average_precision():
    return quad(lambda recall: recall / (recall + ndtr(ndtri(recall) - MAIN)), 0, 1)[0]


def true_bin_risk(low, high):
    ends = logit([low, high]) / MAIN + MAIN / 2
    positives, negatives = np.diff(ndtr(ends - MAIN))[0], np.diff(ndtr(ends))[0]
    return positives / (positives + negatives)


def draw(size, cohort, seed):
    random = np.random.default_rng([size, cohort, seed])
    y = random.random(2 * size) < 0.5 if cohort else np.arange(2 * size) < size
    noise = (random.normal(size=2 * size) + random.normal(size=(3, 2 * size))) / np.sqrt(2)
    main, weak, strong = noise + np.outer([MAIN, WEAK, STRONG], y)
    columns = {"main": main, "weak": weak, "strong": strong, "risk": expit(MAIN * (main - MAIN / 2))}
    return pl.DataFrame({"y": y, "half": np.arange(2 * size) % 2, **columns})


def intervals(frame, seed):
    """Each interval of one study, with its name and the truth."""
    jobs = rocreport.build(SPEC | {"seed": seed}, {"study": frame}).results["jobs"]
    roc, risk = jobs["roc"], jobs["calibration"]["scores"]["risk"]
    main = {name: job["scores"].get("main") for name, job in jobs.items()}
    for name, distance in (("main", MAIN), ("strong", STRONG)):
        yield f"AUC of {true_auc(distance):.2f}", roc["scores"][name]["auc_ci"], true_auc(distance)
    yield "Paired difference", roc["comparisons"][0]["difference_ci"], true_auc(MAIN) - true_auc(WEAK)
    yield "Difference between two halves", roc["group_comparisons"][0]["difference_ci"], 0
    # The band is drawn, but is not among the results.
    band = curves.band(
        Cases.of(frame["main"].to_numpy(), frame["y"].to_numpy()),
        np.linspace(0, 1, 101),
        Resampler(2000, seed),
        0.95,
    )
    for at in (5, 20, 50):
        truth = ndtr(MAIN + ndtri(at / 100))
        yield f"ROC band at specificity {1 - at / 100:.2f}", (band.low[at], band.high[at]), truth
    for name, truth in true_rates(0.5).items():
        yield f"`{name}`", main["fixed"][f"{name}_ci"], truth
    for name in ("ppv", "npv", "accuracy"):
        yield f"`{name}` at prevalence {PREVALENCE}", main["rare"][f"{name}_ci"], true_rates(PREVALENCE)[name]
    yield "Youden's cut-off", main["chosen"]["threshold_ci"], MAIN / 2
    yield "Average precision", main["precision_recall"]["average_precision_ci"], true_average_precision()
    yield "Calibration intercept", risk["intercept_ci"], 0
    yield "Calibration slope", risk["slope_ci"], 1
    for each in risk["bins"]:
        yield "Calibration bins", each["observed_ci"], true_bin_risk(each["from"], each["to"])


def study(size, cohort, seed):
    """A missing interval counts as a miss."""
    return [
        (name, bool(ends) and None not in ends and ends[0] <= truth <= ends[1])
        for name, ends, truth in intervals(draw(size, cohort, seed), seed)
    ]


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 2000
    designs = [(size, cohort) for cohort in (False, True) for size in SIZES]
    hits = defaultdict(lambda: defaultdict(list))
    with multiprocessing.get_context("spawn").Pool() as pool:
        for design in designs:
            for found in pool.starmap(study, [(*design, seed) for seed in range(studies)]):
                for name, held in found:
                    hits[name][design].append(held)
    print("| Interval |", *(f"{'Cohort' if cohort else 'Fixed'} {size:,} |" for size, cohort in designs))
    print("|---|" + "--:|" * len(designs))
    for name, held in hits.items():
        print(f"| {name} |", *(f"{100 * np.mean(held[design]):.1f} |" for design in designs))
