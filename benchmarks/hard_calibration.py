"""False claims, power and coverage of calibration: python benchmarks/hard_calibration.py [STUDIES]"""

import sys

import numpy as np
import polars as pl
from coverage_of import jobs, report_rates
from scipy.special import expit, logit, ndtr, ndtri


def binormal(random, size, prevalence, distance=1.5, scores=1):
    """Outcomes, and the logits of the true risks given each of some independent normal markers."""
    y = random.random(size) < prevalence
    markers = random.normal(size=(scores, size)) + distance * y
    return y, distance * (markers - distance / 2) + logit(prevalence)


def calibration(y, risks, **design):
    """The results of each score. `design` maps keys of the source to their columns."""
    scores = {f"p{at}": own for at, own in enumerate(risks)}
    source = {"label": "y", "positive": True, "scores": list(scores)} | {key: key for key in design}
    frame = pl.DataFrame({"y": y, **scores, **design})
    return list(jobs(frame, source, [{"kind": "calibration"}])["calibration"]["scores"].values())


def claimed(scores):
    return any(own["calibration_p_holm"] is not None and own["calibration_p_holm"] < 0.05 for own in scores)


def holds(interval, truth):
    return bool(interval) and interval[0] <= truth <= interval[1]


def calibrated_risks(seed):
    y, logits = binormal(np.random.default_rng(seed), 500, 0.3, scores=12)
    risks = expit(logits)
    yield "Calibrated risks, 1 score: miscalibration is claimed", claimed(calibration(y, risks[:1]))
    yield "Calibrated risks, 12 scores: miscalibration is claimed", claimed(calibration(y, risks))
    y, logits = binormal(np.random.default_rng(seed), 60, 0.5, distance=3.5)
    yield "Calibrated risks near separation: it is claimed", claimed(calibration(y, expit(logits)))


def miscalibrated_risks(seed):
    y, logits = binormal(np.random.default_rng(seed), 500, 0.3, scores=12)
    yield "An intercept of 0.4 in 500 rows: it is found", claimed(calibration(y, expit(logits[:1] - 0.4)))
    yield "A slope of 0.7 in 500 rows: it is found", claimed(calibration(y, expit(logits[:1] / 0.7)))
    logits[0] /= 0.7
    yield "The same among 12 scores: it is found", claimed(calibration(y, expit(logits))[:1])


def calibrated_under_designs(seed):
    random = np.random.default_rng(seed)
    y, logits = binormal(random, 500, 0.3)
    weighted = calibration(y, expit(logits), weight=random.lognormal(0, 1, 500))
    yield "Calibrated risks, uneven weights: miscalibration is claimed", claimed(weighted)
    for size in (200, 1000):
        y, logits = binormal(random, size, 0.5)
        sampled = calibration(y, expit(logits + logit(0.02)), weight=np.where(y, 0.02, 0.98))
        yield f"Calibrated risks, {size:,} cases and controls weighted to 2%: it is claimed", claimed(sampled)
    y, logits = binormal(random, 1000, 0.01, distance=2.5)
    weighted = calibration(y, expit(logits), weight=random.gamma(3, 1, 1000))
    yield "Calibrated risks, weights and 10 events: it is claimed", claimed(weighted)
    cluster = np.arange(480) // 16
    risks = expit(-1 + random.normal(size=30)[cluster] + random.normal(size=480))
    y = ndtr(0.6 * random.normal(size=30)[cluster] + 0.8 * random.normal(size=480)) < risks
    yield "Calibrated risks, 30 clusters: it is claimed", claimed(calibration(y, [risks], cluster=cluster))


def overconfident_risks(seed):
    """The classes mirror each other, so the true intercept is 0."""
    y, logits = binormal(np.random.default_rng(seed), 500, 0.5)
    (score,) = calibration(y, expit(4 * logits))
    yield "Overconfident risks: coverage of the intercept", holds(score["intercept_ci"], 0)
    yield "Overconfident risks: coverage of the slope", holds(score["slope_ci"], 1 / 4)


def certain_risks(seed):
    random = np.random.default_rng(seed)
    y, logits = binormal(random, 500, 0.3)
    risks = expit(logits)
    risks[0, :16] = ~y[:16]
    yield "16 wrong risks of 0 or 1 in 500: no clear miscalibration", not claimed(calibration(y, risks))
    risks = expit(random.normal(-2, 3, (1, 500))).round(1)
    y = random.random(500) < risks[0]
    yield "Calibrated risks, many of them 0 or 1: it is claimed", claimed(calibration(y, risks))


def rare_events(seed):
    random = np.random.default_rng(seed)
    y, logits = binormal(random, 20_000, 25 / 20_000, distance=2.5)
    (score,) = calibration(y, expit(logits))
    yield "25 events in 20,000 rows: the calibration curve is missing", score["ici"] is None
    yield "The same: miscalibration is claimed", claimed([score])
    yield "The same: the scaled Brier score has an interval", score["scaled_brier_ci"] is not None
    for events, size in ((25, 800), (130, 40_000)):
        share = events / size
        y, logits = binormal(random, size, share)
        (score,) = calibration(y, expit(logits))
        # The Brier score of true risks is the prevalence times the positives' mean of 1 - risk.
        positives = expit(1.5 * (ndtri((np.arange(100_000) + 0.5) / 100_000) + 0.75) + logit(share))
        held = holds(score["scaled_brier_ci"], 1 - (1 - positives.mean()) / (1 - share))
        yield f"{events} events in {size:,} rows: coverage of the scaled Brier score", held


SITUATIONS = [
    calibrated_risks,
    miscalibrated_risks,
    calibrated_under_designs,
    overconfident_risks,
    certain_risks,
    rare_events,
]

if __name__ == "__main__":
    report_rates(SITUATIONS, sys.argv[1:])
