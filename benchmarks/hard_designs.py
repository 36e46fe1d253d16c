"""How often intervals hold under informative censoring, partial verification and case-control sampling.

python benchmarks/hard_designs.py [STUDIES] [PART OF A SITUATION'S NAME ...]
"""

import sys
from functools import cache

import numpy as np
import polars as pl
from coverage_of import jobs, report_rates
from scipy.special import expit

import rocreport

MEASURES = ["auc", "sensitivity", "specificity", "ppv", "flagged", "observed_expected", "brier"]
RARE_MEASURES = [*MEASURES, "intercept", "slope"]
PLAIN = {"label": "y", "scores": ["risk"]}
FOLLOWED = PLAIN | {"time": "time", "horizon": 1}
VAST = 2_000_000


def people(random, size, centre):
    """Each has a true risk, and has the event before time 1 with that chance."""
    marker = random.normal(size=size)
    risk = expit(centre + 1.5 * marker)
    time = random.exponential(size=size) / -np.log1p(-risk)
    return pl.DataFrame({"marker": marker, "risk": risk, "time": time, "y": (time <= 1).astype(int)})


def measured(frame, source, measures, cutoff):
    card = {"kind": "scorecard", "measures": measures, "cutoff": cutoff}
    return jobs(frame, source, [card])["scorecard"]["scores"]["risk"]


@cache
def truth(centre, cutoff):
    return measured(people(np.random.default_rng(2**40), VAST, centre), PLAIN, RARE_MEASURES, cutoff)


def covered(situation, frame, source, measures=MEASURES, centre=-1, cutoff=0.3):
    results = measured(frame, source, measures, cutoff)
    for name in measures:
        ends = results[f"{name}_ci"]
        yield (
            f"{situation}: coverage of `{name}`",
            bool(ends) and ends[0] <= truth(centre, cutoff)[name] <= ends[1],
        )


def followed(seed, hazard, visits=None):
    """`hazard` gives that of leaving. With `visits`, times are known only to the next of so many."""
    cohort = people(random := np.random.default_rng(seed), 1000, -1)
    event, leaves = (
        cohort["time"].to_numpy(),
        random.exponential(size=1000) / hazard(cohort["marker"].to_numpy()),
    )
    if visits:
        event, leaves = np.ceil(event * visits) / visits, np.ceil(leaves * visits) / visits
    return cohort.with_columns(time=np.minimum(event, leaves), y=(event <= leaves).astype(int))


def censoring_at_random(seed):
    yield from covered("Loss at random", followed(seed, lambda marker: 0.6), FOLLOWED)


def censoring_of_high_scores(seed):
    yield from covered(
        "High scores leave", followed(seed, lambda marker: 0.5 * np.exp(0.7 * marker)), FOLLOWED
    )


def censoring_of_low_scores(seed):
    yield from covered(
        "Low scores leave", followed(seed, lambda marker: 0.5 * np.exp(-0.7 * marker)), FOLLOWED
    )


def censoring_at_four_visits(seed):
    cohort = followed(seed, lambda marker: 0.6 * np.exp(0.7 * marker), visits=4)
    yield from covered("High scores leave, four visits", cohort, FOLLOWED)


def censoring_by_a_step(seed):
    """The Cox model is the wrong one here."""
    cohort = followed(seed, lambda marker: np.where(marker > 0, 1, 0.25))
    yield from covered("The upper half leaves four times as fast", cohort, FOLLOWED)


def verified(situation, seed, chance):
    cohort = people(random := np.random.default_rng(seed), 2000, -1)
    is_verified = pl.Series(random.random(2000) < chance(cohort["risk"].to_numpy()))
    try:
        yield from covered(situation, cohort.with_columns(y=pl.when(is_verified).then("y")), PLAIN)
    except rocreport.RocreportError:
        yield f"{situation}: refused", True
    else:
        yield f"{situation}: refused", False


def verification_by_a_rule(seed):
    yield from verified(
        "15% of test-negatives verified", seed, lambda risk: np.where(risk >= 0.3, 0.95, 0.15)
    )


def verification_rising_with_the_score(seed):
    yield from verified("Verification rises with the score", seed, lambda risk: 0.05 + 0.95 * risk)


def verification_of_very_few(seed):
    yield from verified("2% of test-negatives verified", seed, lambda risk: np.where(risk >= 0.3, 1, 0.02))


def case_control(seed):
    population = people(np.random.default_rng(seed), 20_000, -4.9)
    sample = pl.concat([population.filter(y=1).head(150), population.filter(y=0).head(300)])
    prevalence = float(np.mean(expit(-4.9 + 1.5 * np.random.default_rng(0).normal(size=VAST // 4))))
    source = PLAIN | {"prevalence": prevalence}
    yield from covered("150 cases and 300 controls", sample, source, RARE_MEASURES, centre=-4.9, cutoff=0.03)


SITUATIONS = [
    censoring_at_random,
    censoring_of_high_scores,
    censoring_of_low_scores,
    censoring_at_four_visits,
    censoring_by_a_step,
    verification_by_a_rule,
    verification_rising_with_the_score,
    verification_of_very_few,
    case_control,
]

if __name__ == "__main__":
    report_rates(SITUATIONS, sys.argv[1:])
