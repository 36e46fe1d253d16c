"""The option `pool`: each measure pooled across a job's groups."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import listing, quote
from rocreport.base.notes import Note
from rocreport.results.result import Result
from rocreport.results.tidy import Record, estimates_frame, from_records
from rocreport.stats.intervals import pooling
from rocreport.stats.intervals.methods import Measured
from rocreport.stats.subjects import AnySubject, Repeated

if TYPE_CHECKING:
    from rocreport.jobs.shared.breakdown import Part, Split

# With fewer, the variance between groups is hardly known.
_FEW_GROUPS = 5
_METHODS = [
    "Groups were pooled with random effects by restricted maximum likelihood, on the scale of each measure's "
    "interval, where a rate of 0 or 1 took half a case in each cell.",
    "The pooled error is that of Knapp and Hartung (2003), and never below the plain one.",
    "The prediction interval (Higgins, Thompson and Spiegelhalter, 2009) and the confidence interval both "
    "use Student's t on the number of groups less 1.",
]


def added_to(result: Result, split: "Split[Any]") -> Result:
    """With `pooled` as values and as a frame, and with its notes and methods."""
    pooled, sparse, cutoffs = [], [], []
    for whole in split.whole:
        for name in (name for name, measure in whole.measures.items() if measure.has_interval):
            parts = split.groups_of(whole)
            subjects = [part.mean(part.measures[name]) for part in parts]
            pooled.append(_pooled(whole, name, subjects, [part.estimates[name] for part in parts]))
            cutoffs.append(whole.stated_cutoff(name))
            sparse += pooled[-1:] * pooling.is_sparse(subjects)
    rows = from_records(
        {
            "score": None,
            "group": None,
            "cutoff": cutoff,
            **{name.replace("_interval", "_ci"): own[name] for name in own},
        }
        for own, cutoff in zip(pooled, cutoffs, strict=True)
    )
    frames, tidy = {"pooled": rows} if pooled else {}, result.tidy
    estimates = estimates_frame([_as_estimate(own) | dict(tidy.at) for own in pooled])
    estimates = pl.concat([tidy.estimates, estimates], how="diagonal_relaxed")
    return replace(
        result,
        values={**result.values, "pooled": pooled},
        notes=[*result.notes, *_notes(result, pooled, sparse)],
        methods=[*result.sentences, *_METHODS],
        tidy=replace(tidy, estimates=estimates, frames={**tidy.frames, **frames}),
    )


def _as_estimate(pooled: Record) -> Record:
    low, high = pooled["estimate_ci"] or (None, None)
    numbers = {"value": pooled["estimate"], "low": low, "high": high, "method": "random_effects"}
    return {"score": pooled.get("score"), "measure": pooled["measure"], **numbers, "over_groups": "pooled"}


def _pooled(
    whole: "Part", name: str, subjects: Sequence[AnySubject], estimates: Sequence[Measured]
) -> Record:
    _require_independence(whole, subjects)
    joint = whole.estimator.unrecorded().between_groups(subjects)
    own = pooling.of_groups(subjects, estimates, joint)
    return ({"score": score} if (score := whole.keys["score"]) else {}) | {"measure": name} | asdict(own)


def _require_independence(whole: "Part", subjects: Sequence[AnySubject]) -> None:
    plan = whole.table.plan
    readers = [name for own in subjects if isinstance(own, Repeated) for name in own.names]
    if plan.repeated_by != "imputation" and len(set(readers)) < len(readers):
        problem = f"Pooling needs independent groups, but these have {plan.repeated_by}s in common"
        raise SpecError(f"{problem}. Remove `pool`: `by` alone compares them.", "pool")
    if not plan.cluster:
        return
    clusters = [subject.sample.occupied_clusters for subject in subjects]
    if max(map(len, clusters)) == 1:
        problem = f"Each group is one cluster of {quote(plan.cluster.name)}, and so has no error of its own"
        raise SpecError(f"{problem}. Remove `cluster`: pooling allows for the groups.", "pool")
    if np.bincount(np.concatenate(clusters)).max() > 1:
        problem = f"Pooling needs independent groups, but a {quote(plan.cluster.name)} has rows in several"
        remedy = "If each group numbers its own from 1, give them ids that differ. If not, remove `pool`."
        raise SpecError(f"{problem}. {remedy}", "pool")


def _notes(result: Result, pooled: Sequence[Record], sparse: Sequence[Record]) -> Iterator[Note]:
    tidy, count = result.tidy, len(result.tidy.groups)
    featured = [own for own in pooled if own["measure"] in tidy.featured]

    def nouns(some: Sequence[Record], last: str) -> str:
        return listing(dict.fromkeys(tidy.measures[own["measure"]].noun for own in some), last)

    if lacking := [own for own in featured if own["estimate"] is None]:
        cause = "it needs two groups with estimates that can be compared, and not all on one bound"
        yield Note("pooling", f"There is no pooled {nouns(lacking, 'or')}: {cause}.")
    sizes = [own["n_groups"] for own in featured if own["estimate"] is not None]
    if partial := [own for own in featured if own["estimate"] is not None and own["n_groups"] < count]:
        problem = f"Groups without an interval stay out of the pooled {nouns(partial, 'and')}"
        yield Note("pooling", f"{problem}: up to {count - min(sizes)} of {count}.")
    if rough := [own for own in featured if own in sparse and own["estimate"] is not None]:
        problem = f"Groups at or near a bound weigh too little in the pooled {nouns(rough, 'and')}"
        effect = "That pulls the estimate away from the bound, and its intervals may miss the truth"
        yield Note("pooling", f"{problem}. {effect}.", "Report the unpooled estimate beside it.")
    if sizes and min(sizes) < _FEW_GROUPS:
        problem = f"With only {min(sizes)} groups to pool, little is known of how much groups differ"
        yield Note("pooling", f"{problem}, and the intervals are wide and rough.")
