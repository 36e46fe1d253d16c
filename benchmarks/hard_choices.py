"""How often findings are true where the rows chose a cut-off, or where there are many or small classes.

Run `python benchmarks/hard_choices.py [STUDIES [SITUATION ...]]`.
"""

import sys

import numpy as np
import polars as pl
from coverage_of import jobs, report_rates
from scipy.special import ndtr, ndtri

SCORES = {"label": "y", "scores": ["a", "b"]}


def two_scores(seed, size=200, gaps=(1.5, 1.5), cluster=1):
    """Normal scores with a correlation of 0.5, whose classes lie these gaps apart.

    Rows of one cluster have the same class, and share half of each score's variance.
    """
    random = np.random.default_rng(seed)
    patient = np.arange(size) // cluster
    y = (random.random(size) < 0.4)[patient]
    noise = (random.normal(size=(3, size)) + random.normal(size=(3, size))[:, patient]) / np.sqrt(2)
    a, b = ((noise[0] + own) / np.sqrt(2) + gap * y for own, gap in zip(noise[1:], gaps, strict=True))
    return pl.DataFrame({"y": y.astype(int), "a": a, "b": b, "patient": patient})


def claims(title, frame, seed, source=None, **options):
    job = {"kind": "scorecard", "measures": ["sensitivity", "specificity"], **options}
    tests = jobs(frame, SCORES | (source or {}), [job], seed)["scorecard"]["comparisons"]
    yield (
        f"{title}: a difference is claimed",
        any(own["p_adjusted"] is not None and own["p_adjusted"] < 0.05 for own in tests),
    )


def equal_scores(seed):
    measures = ["sensitivity", "specificity", "ppv", "accuracy", "lr_positive"]
    yield from claims("Equal scores at Youden's cut-offs", two_scores(seed), seed, measures=measures)
    yield from claims("The same, 60 rows", two_scores(seed, 60), seed)
    yield from claims("The same, 5,000 rows", two_scores(seed, 5000), seed)


def equal_scores_by_other_rules(seed):
    frame = two_scores(seed)
    yield from claims("Equal scores at a sensitivity of 0.9", frame, seed, cutoff={"sensitivity": 0.9})
    yield from claims("Equal scores at the least cost", frame, seed, cutoff={"costs": {"false_negative": 4}})
    stated = {"scores": {"a": {"cutoff": 0.75}, "b": {"cutoff": "youden"}}}
    measures = ["sensitivity", "accuracy"]
    yield from claims("Equal scores, one at the true best cut-off", frame, seed, stated, measures=measures)


def equal_scores_under_a_design(seed):
    yield from claims(
        "Equal scores, 60 clusters", two_scores(seed, 480, cluster=8), seed, {"cluster": "patient"}
    )
    frame, random = two_scores(seed, 400), np.random.default_rng([seed, 1])
    weighted = frame.with_columns(w=random.lognormal(0, 0.7, 400))
    yield from claims("Equal scores, uneven weights", weighted, seed, {"weight": "w"})
    gapped = frame.with_columns(b=pl.when(pl.Series(random.random(400) < 0.7)).then("b"))
    yield from claims("Equal scores, one missing in 30%", gapped, seed, cutoff={"sensitivity": 0.9})


def unequal_scores(seed):
    for size in (200, 1000):
        frame, title = two_scores(seed, size, (1.8, 1.0)), f"AUCs of 0.90 and 0.76, {size:,} rows"
        yield from claims(f"{title}, Youden", frame, seed, measures=["sensitivity", "accuracy"])
        at_target = {"cutoff": {"sensitivity": 0.9}, "measures": "specificity"}
        yield from claims(f"{title}, a sensitivity of 0.9", frame, seed, **at_target)


def targets(seed):
    frame = two_scores(seed, 250)
    for rate, truth in (("sensitivity", lambda cutoff: ndtr(1.5 - cutoff)), ("specificity", ndtr)):
        for assured in (False, True):
            job = {"kind": "threshold", "scores": "a", "cutoff": {rate: 0.9, "assured": assured}}
            cutoff = jobs(frame, SCORES, [job], seed)["threshold"]["scores"]["a"]["threshold"]
            yield f"{'An assured' if assured else 'A plain'} {rate} of 0.9 is missed", truth(cutoff) < 0.9


def classifier(seed, sizes, recalls, clusters=None, weighted=False):
    """The multiclass results of calls whose mistakes fall on any other class."""
    random, count = np.random.default_rng(seed), len(sizes)
    true, source, columns = np.repeat(np.arange(count), sizes), {"label": "y"}, {}
    luck = random.normal(size=len(true))
    if clusters:  # A cluster's rows are mostly of one class, and share half of their luck.
        place = np.arange(len(true)) * clusters // len(true)
        columns["site"] = np.where(random.random(len(true)) < 0.7, place, random.permutation(place))
        luck = (luck + random.normal(size=clusters)[columns["site"]]) / np.sqrt(2)
        source["cluster"] = "site"
    if weighted:
        columns["w"], source["weight"] = random.lognormal(0, 0.7, len(true)), "w"
    is_right = luck < ndtri(np.broadcast_to(recalls, count))[true]
    called = np.where(is_right, true, (true + random.integers(1, count, len(true))) % count)
    frame = pl.DataFrame({"y": true, "called": called, **columns})
    return jobs(frame, source, [{"kind": "multiclass", "predicted": "called"}], seed)["multiclass"]


def weakest_class(seed):
    equal, one_weak, uneven = 0.8, [0.4] + [0.8] * 49, np.geomspace(5, 200, 50).astype(int)
    for title, sizes, recalls, design in (
        ("50 equally hard classes of 40 rows", [40] * 50, equal, {}),
        ("The same, of 5 to 200 rows", uneven, equal, {}),
        ("The same, of 40 rows in 100 clusters", [40] * 50, equal, {"clusters": 100}),
        ("The same, of 5 to 200 rows with uneven weights", uneven, equal, {"weighted": True}),
        ("50 classes of 40 rows, one with half the recall", [40] * 50, one_weak, {}),
        ("The same, with uneven weights", [40] * 50, one_weak, {"weighted": True}),
    ):
        p = classifier(seed, sizes, recalls, **design)["equal_recalls"]["p"]
        yield f"{title}: a weakest is named", p < 0.05


def small_classes(seed):
    for title, sizes, recall, design in (
        ("3 classes of 5 rows", [5] * 3, 0.95, {}),
        ("10 classes of 5 rows", [5] * 10, 0.8, {}),
        ("50 classes of 5 rows", [5] * 50, 0.9, {}),
        ("Classes of 500, 500 and 5 rows", [500, 500, 5], 0.9, {}),
        ("Classes of 500, 500 and 15 rows", [500, 500, 15], 0.9, {}),
        ("10 classes of 5 rows, uneven weights", [5] * 10, 0.8, {"weighted": True}),
    ):
        results, sizes = classifier(seed, sizes, recall, **design), np.array(sizes)
        false_calls = (1 - recall) * (sizes.sum() - sizes) / (len(sizes) - 1)
        f1 = np.mean(2 * recall * sizes / ((1 + recall) * sizes + false_calls))
        for name, truth in (("balanced_accuracy", recall), ("macro_f1", f1)):
            ends = results[f"{name}_ci"]
            yield f"{title}: the interval of `{name}` holds", bool(ends) and ends[0] <= truth <= ends[1]


SITUATIONS = [
    equal_scores,
    equal_scores_by_other_rules,
    equal_scores_under_a_design,
    unequal_scores,
    targets,
    weakest_class,
    small_classes,
]

if __name__ == "__main__":
    report_rates(SITUATIONS, sys.argv[1:])
