"""Groups, high AUCs, clusters and weights at their hardest: python benchmarks/hard_groups.py [STUDIES]"""

import sys

import numpy as np
import polars as pl
from coverage_of import jobs, report_rates
from scipy.special import expit, ndtr, ndtri

SOURCE = {"label": "y", "scores": "x", "public": True}
SIZES = np.array([20, 24, 30, 30, 40, 50, 60, 80, 120, 200, 400, 800])


def card(frame, measures, source=None, **options):
    job = {"kind": "scorecard", "measures": measures, **options}
    return jobs(pl.DataFrame(frame), SOURCE | (source or {}), [job])["scorecard"]


def holds(result, name, truth):
    """A missing interval counts as a miss."""
    ends = result["scores"]["x"][f"{name}_ci"]
    return bool(ends) and ends[0] <= truth <= ends[1]


def is_claimed(test, p="p"):
    return test[p] is not None and test[p] < 0.05


def equal_groups(seed):
    random, group = np.random.default_rng(seed), np.arange(12).repeat(SIZES)
    y = random.random(len(group)) < 0.3
    frame = {"y": y, "x": expit(1.8 * random.normal(1.8 * y) - 2.47), "g": group}
    measures = [
        "auc",
        "sensitivity",
        "lr_positive",
        "brier",
        "slope",
        "observed_expected",
        "log_loss",
        "equal_error_rate",
        "average_precision",
        "f1",
    ]
    result = card(frame, measures, cutoff=0.3, by="g")
    for test in result["heterogeneity"]:
        yield f"12 equal groups of uneven size: p < 0.05 on `{test['measure']}`", is_claimed(test)


def one_worse_group(seed):
    random, group = np.random.default_rng(seed), np.arange(12).repeat(100)
    y = np.arange(1200) % 2 == 1
    called = random.random(1200) < np.where(y, np.where(group == 0, 0.68, 0.9), 0.2)
    (test,) = card({"y": y, "x": called * 1, "g": group}, ["sensitivity"], by="g")["heterogeneity"]
    yield "12 groups, one with a sensitivity of 0.68 for 0.9: it is found", is_claimed(test, "p_adjusted")


def high_auc(seed):
    random, y = np.random.default_rng(seed), np.arange(60) % 2
    result = card({"y": y, "x": random.normal(np.sqrt(2) * ndtri(0.96) * y)}, ["auc"])
    yield "An AUC of 0.96 with 30 in a class: coverage", holds(result, "auc", 0.96)
    y = np.arange(200) % 2
    result = card({"y": y, "x": random.normal(4.65 * y)}, ["auc"])
    yield "About two errors in 200: coverage of `auc`", holds(result, "auc", ndtr(4.65 / np.sqrt(2)))


def unequal_clusters(seed):
    """Sizes are log-normal, and a cluster shifts each class's scores."""
    random = np.random.default_rng(seed)
    for count in (8, 40):
        cluster = np.arange(count).repeat(np.ceil(random.lognormal(3.3, 1.2, count)).astype(int) + 4)
        y = (random.random(len(cluster)) < 0.4) * 1
        shifts, noise = random.normal(0, 0.5, (2, count, 2)), random.normal(0, np.sqrt(0.75), (2, len(y)))
        x, other = 1.4 * y + shifts[:, cluster, y] + noise
        source = {"cluster": "c", "scores": ["x", "other"]}
        result = card(
            {"y": y, "x": x, "other": other, "c": cluster}, ["auc", "sensitivity"], source, cutoff=0.7
        )
        for name, truth in (("auc", ndtr(1.4 / np.sqrt(2))), ("sensitivity", ndtr(0.7))):
            yield f"{count} very unequal clusters: coverage of `{name}`", holds(result, name, truth)
        yield (
            f"{count} very unequal clusters: equal AUCs are said to differ",
            is_claimed(result["comparisons"][0]),
        )


def positives_in_few_clusters(seed):
    random, cluster = np.random.default_rng(seed), np.arange(40).repeat(10)
    for count in (2, 3, 5):
        y, lead = (cluster < count) * 1, f"Positives in {count} of 40 clusters"
        x, other = y + random.normal(0, 0.6, (2, 40))[:, cluster] + random.normal(0, 0.8, (2, 400))
        source = {"cluster": "c", "scores": ["x", "other"]}
        result = card(
            {"y": y, "x": x, "other": other, "c": cluster}, ["auc", "sensitivity"], source, cutoff=0.5
        )
        for name, truth in (("auc", ndtr(np.sqrt(0.5))), ("sensitivity", ndtr(0.5))):
            yield f"{lead}: coverage of `{name}`", holds(result, name, truth)
        for test in result["comparisons"]:
            yield f"{lead}: equal values of `{test['measure']}` are said to differ", is_claimed(test)


def uneven_weights(seed):
    random, y = np.random.default_rng(seed), np.arange(300) % 3 == 0
    frame = {"y": y, "x": random.normal(2 * y), "w": random.lognormal(0, 1.8, 300)}
    result = card(frame, ["sensitivity"], {"weight": "w"}, cutoff=0.7)
    yield "Very uneven weights: coverage of `sensitivity`", holds(result, "sensitivity", ndtr(1.3))


def rare_events(seed):
    random, y = np.random.default_rng(seed), np.arange(20_000) < 25
    result = card({"y": y, "x": random.normal(2 * y)}, ["ks"])
    yield "25 events in 20,000 rows: coverage of `ks`", holds(result, "ks", 2 * ndtr(1) - 1)


def few_positives(seed):
    random = np.random.default_rng(seed)
    for count in (1, 3, 8):
        y = np.arange(300) < count
        calls = (random.random((2, 300)) < np.where(y, 0.7, 0.2)) * 1
        source = {"scores": ["x", "other"]}
        result = card({"y": y, "x": calls[0], "other": calls[1]}, ["lr_positive", "lr_negative"], source)
        for test in result["comparisons"]:
            yield f"{count} positive(s): equal likelihood ratios are said to differ", is_claimed(test)


SITUATIONS = [
    equal_groups,
    one_worse_group,
    high_auc,
    unequal_clusters,
    positives_in_few_clusters,
    uneven_weights,
    rare_events,
    few_positives,
]

if __name__ == "__main__":
    report_rates(SITUATIONS, sys.argv[1:])
