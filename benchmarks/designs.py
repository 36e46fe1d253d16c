"""How often 95% intervals hold the truth under each design: python benchmarks/designs.py [STUDIES]"""

import sys

import numpy as np
import polars as pl
from coverage_of import jobs, of_scorecards, report, scorecards
from scipy.special import expit

HORIZON, JOBS = 5, scorecards(0.35)
PLAIN = {"label": "y", "scores": ["main", "weak"]}


def people(random, clusters, size=1, stratum=0):
    """Half the variance of the signal, and of what the scores miss, lies between clusters."""

    def normal():
        return (random.normal(size=clusters).repeat(size) + random.normal(size=clusters * size)) / np.sqrt(2)

    cluster = np.arange(clusters).repeat(size)
    signal = 1.4 * normal() + 0.4 * stratum
    # The event's time is exponential, and a competing event comes at a steady rate.
    event = random.exponential(np.exp(-signal - 0.5 * normal()) * 12)
    other = random.exponential(40, len(signal))
    columns = {
        "y": (event <= HORIZON) & (event < other),
        "main": expit(1.2 * signal - 0.9),
        "weak": expit(0.6 * signal + 0.6 * normal() - 0.7),
        "cluster": cluster,
        "stratum": np.full(len(signal), stratum),
        "half": random.integers(2, size=len(signal)),
        "end": np.minimum(event, other),
        "cause": np.where(event < other, "event", "other"),
    }
    return pl.DataFrame(columns)


def weighted(random):
    """About 450 of 1,500 rows. Negatives with low scores are the most thinned."""
    frame = people(random, 1500)
    chance = np.where(frame["y"], 0.4, np.where(frame["main"] > 0.3, 0.4, 0.15))
    return frame.with_columns(weight=1 / chance).filter(random.random(1500) < chance), {"weight": "weight"}


def clustered(random):
    return people(random, 60, 8), {"cluster": "cluster"}


def survey(random):
    """Four strata of one size, from which 10 to 30 clusters are drawn."""
    parts = [
        people(random, n, 8, at - 1.5).with_columns(weight=1 / n) for at, n in enumerate((10, 15, 25, 30))
    ]
    return pl.concat(parts), {"weight": "weight", "cluster": "cluster", "strata": "stratum"}


def censored(random):
    """400 rows, of which a third are lost before the horizon."""
    frame, lost = people(random, 400), random.exponential(8.3, 400)
    frame = frame.with_columns(
        time=np.minimum(frame["end"].to_numpy(), lost),
        status=np.where(lost < frame["end"].to_numpy(), "none", frame["cause"]),
    )
    return frame, {
        "label": "status",
        "positive": "event",
        "competing": "other",
        "time": "time",
        "horizon": HORIZON,
    }


def intervals(design, truth, seed):
    frame, keys = design(np.random.default_rng(seed))
    yield from of_scorecards(jobs(frame, PLAIN | keys, JOBS, seed), truth)
    folded = frame.with_columns(fold=frame["cluster"] % 5)
    means = jobs(folded, PLAIN | keys | {"fold": "fold"}, [{"kind": "roc", "scores": "main", "band": False}])
    yield (
        "`auc`, mean of five folds",
        means["roc"]["scores"]["main"]["folds"]["auc"]["mean_ci"],
        truth["all"]["scores"]["main"]["auc"],
    )


if __name__ == "__main__":
    random = np.random.default_rng(2**40)
    plain = jobs(people(random, 4_000_000), PLAIN, JOBS)
    layered = jobs(pl.concat([people(random, 1_000_000, 1, at - 1.5) for at in range(4)]), PLAIN, JOBS)
    columns = {
        "Weighted": (weighted, plain),
        "60 clusters": (clustered, plain),
        "Survey": (survey, layered),
        "Censored": (censored, plain),
    }
    report(intervals, columns, int(sys.argv[1]) if sys.argv[1:] else 400)
