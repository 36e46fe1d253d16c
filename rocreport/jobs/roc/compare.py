"""Comparisons of AUCs: paired between scores, and unpaired between groups."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

from rocreport.base.names import listing
from rocreport.base.notes import Note
from rocreport.jobs.roc.analysis import Curve
from rocreport.sources.dataset import Dataset
from rocreport.sources.scores import Score
from rocreport.sources.stores import NeedsRows
from rocreport.stats import auc


def _with_holm(comparisons: list[dict[str, Any]]) -> list[dict[str, Any]]:
    adjusted = auc.holm([each["p"] for each in comparisons])
    return [each | {"p_holm": p} for each, p in zip(comparisons, adjusted, strict=True)]


def _paired(table: Dataset, scores: Sequence[Score]) -> tuple[auc.Paired | None, int]:
    columns, positive, weights = table.paired(scores)
    size = len(positive) if weights is None else int(weights.sum())
    return auc.Paired.of(columns, positive, weights) if positive.any() and not positive.all() else None, size


def scores(table: Dataset, chosen: Sequence[Score], confidence: float, notes: list[Note]) -> dict[str, Any]:
    """Each pair on the rows that have both, and all together on the rows that have all."""
    if len(chosen) < 2:
        return {}
    try:
        together, size = _paired(table, chosen)
    except NeedsRows:
        problem = "The table is reduced to counts for each score, which do not say which values share a row"
        notes.append(Note("paired-test-skipped", f"{problem}, so the paired comparisons are left out."))
        return {}
    complete = [table.binary(each).curve.total == size for each in chosen]
    comparisons = []
    for a, b in combinations(range(len(chosen)), 2):
        # A score with no rows beyond the shared ones fixes its pairs' rows, so the joint covariance serves.
        shared = complete[a] or complete[b]
        paired, n = (together, size) if shared else _paired(table, [chosen[a], chosen[b]])
        found = (
            paired.compare(*((a, b) if shared else (0, 1)), confidence) if paired else auc.Difference(None)
        )
        comparisons.append({"a": chosen[a].name, "b": chosen[b].name, "n": n, **asdict(found)})
    if not all(complete):
        problem = "Each paired comparison uses only the rows that have both scores"
        notes.append(
            Note("paired-rows", f"{problem}, so its difference need not equal that of the two AUCs listed.")
        )
    if untested := [f"{each['a']} against {each['b']}" for each in comparisons if each["p"] is None]:
        notes.append(
            Note(
                "interval-undefined",
                f"No variance can be estimated for {listing(untested, most=3)}, so there is no test.",
            )
        )
    return {
        "comparisons": _with_holm(comparisons),
        "overall": together.overall() if together and len(chosen) > 2 else None,
    }


def groups(curves: Mapping[str, Sequence[Curve]], confidence: float) -> list[dict[str, Any]]:
    """Holm's correction runs over each score's pairs of groups."""
    found = []
    for of_score in zip(*curves.values(), strict=True):
        pairs = combinations(zip(curves, of_score, strict=True), 2)
        found += _with_holm(
            [
                {"score": a.name, "a": first, "b": second, **asdict(auc.unpaired(a.area, b.area, confidence))}
                for (first, a), (second, b) in pairs
            ]
        )
    return found
