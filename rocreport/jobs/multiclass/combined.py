"""Puts the models' estimates, frames and comparisons together as the job's result."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from rocreport.base.notes import Note
from rocreport.jobs.multiclass import comparisons, frames, methods, notes
from rocreport.jobs.multiclass.analysis import Classifier, MulticlassAnalysis
from rocreport.jobs.shared import pooling
from rocreport.jobs.shared.classes import under_models
from rocreport.jobs.shared.parts import Split
from rocreport.results.result import Result
from rocreport.results.tidy import stacked
from rocreport.sources.study.grouping import By
from rocreport.sources.study.reporting import provenance
from rocreport.stats.multiclass.equal_recalls import equal_recalls


def result(
    analyses: Sequence[MulticlassAnalysis],
    by: By | None,
    reference: int | None,
    on_rows: Sequence[Note],
    *,
    pool: bool,
) -> Result:
    """`on_rows` are the notes on rows that were left out, which come before the others."""
    first = analyses[0]
    groups = {
        str(part.group): [analysis.groups[at] for analysis in analyses]
        for at, part in enumerate(first.groups)
    }
    split = Split([analysis.whole for analysis in analyses], groups, by, pool, reference)
    tests = comparisons.of(split, first)
    for analysis in analyses:
        analysis.whole.values["equal_recalls"] = vars(equal_recalls(analysis.predictions))
    tidy = split.tidy(None, **_frames(analyses, split))
    tidy = replace(tidy, weighted=first.predictions.confusion.dtype.kind == "f")
    values = _values(split.whole)
    if groups:
        values["groups"] = {name: _values(parts) for name, parts in groups.items()}
    scores = [score for analysis in analyses for score in analysis.reading.scores]
    result = Result(
        values,
        notes=[*on_rows, *notes.of(analyses)],
        methods=list(methods.of(analyses, tests)),
        tidy=tidy,
        sources=[provenance.of_columns(first.table, scores, by, first.reading.rows(first.table), folds=True)],
    )
    return tests.added_to(_with_pooling(result, split) if pool else result)


def _frames(analyses: Sequence[MulticlassAnalysis], split: Split[Classifier]) -> dict[str, pl.DataFrame]:
    """The models' frames, stacked. With `models`, the column `score` tells them apart."""
    pieces: dict[str, list[pl.DataFrame]] = {"classes": []}
    for analysis in analyses:
        pieces["classes"].append(split.frame(partial(frames.class_sizes, analysis), analysis.parts))
        for name, rows in frames.of(analysis).items():
            if analysis.model and rows.height:
                rows = rows.select(pl.lit(analysis.model).alias("score"), pl.all())
            pieces.setdefault(name, []).append(rows)
    return {name: stacked(of_models) for name, of_models in pieces.items()}


def _with_pooling(result: Result, split: Split[Classifier]) -> Result:
    """Pools every measure but the calibration error, which chance alone makes larger in a smaller group."""
    whole = []
    for part in split.whole:
        measures = {name: measure for name, measure in part.measures.items() if not measure.grows_by_chance}
        whole.append(replace(part, measures=measures))
    return pooling.added_to(result, replace(split, whole=whole))


def _values(parts: Sequence[Classifier]) -> dict[str, Any]:
    """The models' values as the results file has them."""
    models = {part.model: _nest_top_k(part.values) for part in parts}
    for values in models.values():
        values |= {
            name: _nest_top_k(values[name]) for name in ("folds", "repeats", "versus") if name in values
        }
    return under_models(models)


def _nest_top_k(flat: dict[str, Any]) -> dict[str, Any]:
    """A copy with `top_5` moved to `top_k.5`, `top_5_ci` to `top_k_ci.5`, and so on."""
    values = dict(flat)
    for name in flat:
        if match := re.fullmatch(r"top_(\d+)(.*)", name):
            k, ending = match.groups()
            values.setdefault(f"top_k{ending}", {})[k] = values.pop(name)
    return values
