"""The option `pool`: each measure pooled across a job's groups."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import listing, quote
from rocreport.base.notes import Note
from rocreport.jobs.shared.parts import Part, Split
from rocreport.results.result import Result
from rocreport.results.tidy import Record, estimates_frame, from_records
from rocreport.stats.intervals import pooling
from rocreport.stats.intervals.methods import Measured
from rocreport.stats.subjects import AnySubject, Repeated

# With fewer, the variance between groups is hardly known.
_FEW_GROUPS = 5
_METHODS = [
    "Groups were pooled with random effects by restricted maximum likelihood, on the scale of each measure's "
    "interval, where a rate of 0 or 1 took half a case in each cell.",
    "The pooled error is that of Knapp and Hartung (2003), and never below the plain one.",
    "The prediction interval (Higgins, Thompson and Spiegelhalter, 2009) and the confidence interval both "
    "use Student's t on the number of groups less 1.",
]


def added_to(result: Result, split: Split[Any]) -> Result:
    """The result, plus the pooled estimates as values and as a frame, and their notes and methods."""
    pooled, sparse, rows = [], [], []
    for whole in split.whole:
        parts = split.groups_of(whole)
        for name in (name for name, measure in whole.measures.items() if measure.has_interval):
            subjects = [part.mean(part.measures[name]) for part in parts]
            record = _pooled(whole, name, subjects, [part.estimates[name] for part in parts])
            pooled.append(record)
            if pooling.is_sparse(subjects):
                sparse.append(record)
            columns = {key.replace("_interval", "_ci"): value for key, value in record.items()}
            rows.append({"score": None, "group": None, "cutoff": whole.stated_cutoff(name), **columns})
    frames, tidy = {"pooled": from_records(rows)} if rows else {}, result.tidy
    estimates = estimates_frame([_as_estimate(record) | dict(tidy.at) for record in pooled])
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


def _pooled(whole: Part, name: str, subjects: Sequence[AnySubject], estimates: Sequence[Measured]) -> Record:
    _require_independence(whole, subjects)
    joint = whole.estimator.unrecorded().between_groups(subjects)
    pooled = pooling.of_groups(subjects, estimates, joint)
    return ({"score": whole.name} if whole.name else {}) | {"measure": name} | asdict(pooled)


def _require_independence(whole: Part, subjects: Sequence[AnySubject]) -> None:
    plan = whole.table.plan
    readers = [name for mean in subjects if isinstance(mean, Repeated) for name in mean.names]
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
    featured = [entry for entry in pooled if entry["measure"] in tidy.featured]

    def nouns(some: Sequence[Record], last: str) -> str:
        return listing(dict.fromkeys(tidy.measures[entry["measure"]].noun for entry in some), last)

    if lacking := [entry for entry in featured if entry["estimate"] is None]:
        cause = "it needs two groups with estimates that can be compared, and not all on one bound"
        yield Note("pooling", f"There is no pooled {nouns(lacking, 'or')}: {cause}.")
    estimated = [entry for entry in featured if entry["estimate"] is not None]
    sizes = [entry["n_groups"] for entry in estimated]
    if incomplete := [entry for entry in estimated if entry["n_groups"] < count]:
        problem = f"Groups without an interval stay out of the pooled {nouns(incomplete, 'and')}"
        yield Note("pooling", f"{problem}: up to {count - min(sizes)} of {count}.")
    if rough := [entry for entry in estimated if entry in sparse]:
        problem = f"Groups at or near a bound weigh too little in the pooled {nouns(rough, 'and')}"
        effect = "That pulls the estimate away from the bound, and its intervals may miss the truth"
        yield Note("pooling", f"{problem}. {effect}.", "Report the unpooled estimate beside it.")
    if sizes and min(sizes) < _FEW_GROUPS:
        problem = f"With only {min(sizes)} groups to pool, little is known of how much groups differ"
        yield Note("pooling", f"{problem}, and the intervals are wide and rough.")
