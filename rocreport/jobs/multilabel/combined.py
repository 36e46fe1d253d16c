"""Puts the models' estimates, frames, comparisons and methods together as the job's result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from rocreport.base.names import listing
from rocreport.jobs.multilabel import notes
from rocreport.jobs.multilabel.analysis import MultilabelAnalysis
from rocreport.jobs.multilabel.classifier import Classifier
from rocreport.jobs.shared import pooling
from rocreport.jobs.shared.classes import MOST_DRAWN, under_models
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.curves import roc_frame
from rocreport.jobs.shared.parts import measure_label
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.results.result import Result
from rocreport.results.tidy import frame, from_records, stacked
from rocreport.sources.study.reporting import provenance
from rocreport.stats.design import Sample
from rocreport.stats.multilabel import AVERAGES, is_biased


def result(analysis: MultilabelAnalysis) -> Result:
    split, first, table = analysis.split, analysis.first, analysis.reading.table
    comparisons = _comparisons(analysis)
    tidy = split.tidy(
        labels=split.frame(_labels),
        counts=from_records(part.keys | {"n": part.values["n"]} for part in split),
        roc=split.frame(partial(_curves, analysis.rows.sample), split.whole),
        label_comparisons=from_records(analysis.differences),
    )
    groups = {"groups": {name: _values(parts) for name, parts in split.groups.items()}} if split.by else {}
    sources = [provenance.of_columns(table, analysis.reading.all_scores, split.by, analysis.rows, folds=True)]
    disclosures = []
    if any(0 < size < table.min_rows for sizes in first.sizes for size in sizes):
        disclosures.append(
            f"A label has so few {table.plan.unit} that its estimates may describe individuals."
        )
    result = Result(
        _values(split.whole) | groups,
        notes=notes.of(analysis),
        methods=list(_methods(analysis)),
        details={name: measure_label(first.two_class(name)) for name in analysis.kinds},
        tidy=replace(tidy, weighted=bool(table.plan.weight)),
        sources=[*sources, *(analysis.thresholds.sources if analysis.thresholds else ())],
        disclosures=disclosures,
    )
    return comparisons.added_to(pooling.added_to(result, split) if split.pool else result)


def _values(parts: Sequence[Classifier]) -> dict[str, Any]:
    return under_models({part.model: part.values for part in parts})


def _comparisons(analysis: MultilabelAnalysis) -> Comparisons:
    """Tests the means between models and between groups, wherever such a test holds its level."""
    split, testable = analysis.split, analysis.testable
    micro, groups = [f"micro_{name}" for name in testable], split.groups_of(analysis.first)
    of_groups = [
        f"macro_{name}"
        for name in (testable if analysis.are_groups_large else ())
        if _have_same_labels(split, name) and not any(part.has_few_calls(name) for part in groups)
    ]
    macro = [
        f"macro_{name}"
        for name in (() if analysis.has_lone_case else testable)
        if _have_same_labels(split.whole, name)
    ]
    means = [f"{average}_{name}" for average in AVERAGES for name in analysis.kinds]
    untested = ({*means} - {*macro, *micro}) | {f"macro_{name}" for name in analysis.unsteady}
    of_models = means if analysis.first.model else []
    comparisons = Comparisons.of(split, of_groups + micro, between_scores=of_models, untested=untested)
    for name in macro if split.whole[1:] else ():
        comparisons.extend_intervals(name)
    return comparisons


def _have_same_labels(parts: Iterable[Classifier], name: str) -> bool:
    """Whether a measure is defined for the same labels in all parts, so that its macro means compare."""
    return len({tuple(label[name].value is None for label in part.labels) for part in parts}) == 1


def _labels(part: Classifier) -> pl.DataFrame:
    reading, (positives, negatives) = part.reading, zip(*part.sizes, strict=True)
    rows = frame(label=reading.names, title=reading.titles, n_positive=positives, n_negative=negatives)
    cutoffs = pl.Series([part.threshold(at).rounded for at in range(rows.height)], dtype=pl.Float64)
    return rows.with_columns(cutoff=cutoffs) if part.thresholds else rows


def _curves(sample: Sample, part: Classifier) -> pl.DataFrame | None:
    """Each label's ROC curve, if the job measures the AUC and has only a few labels and models."""
    reading = part.reading
    if "auc" not in part.kinds or len(reading.names) > MOST_DRAWN or len(reading.scores) > MOST_SCORES:
        return None
    curves = []
    for at, (name, score) in enumerate(zip(reading.names, reading.scores[part.model], strict=True)):
        cases = reading.label(sample, at, [part.model]).cases(part.model)
        if cases.counts.has_both:
            stated = [cases.counts.step(part.threshold(at).cutoff)]
            counts = reading.table.shown_counts(f"{score.name} of a label", cases, stated=stated)
            curve = roc_frame(counts, 60)
            assert curve is not None
            curves.append(curve.select(pl.lit(name).alias("label"), pl.all()))
    return stacked(curves) if curves else None


def _methods(analysis: MultilabelAnalysis) -> Iterator[str]:
    table = analysis.reading.table
    yield (
        "Each label was a two-class problem of its own. A macro mean is the plain mean over the labels "
        "that have a value, and a micro mean pools all labels' cases."
    )
    yield from analysis.thresholds.methods if analysis.thresholds else ()
    yield f"The errors of the means take each {table.plan.unit.one}'s labels together."
    biased = filter(is_biased, map(analysis.first.two_class, analysis.testable))
    if not table.repeats and (nouns := listing(measure.noun for measure in biased)):
        yield (
            f"For the macro {nouns}, intervals were widened on one side "
            "by the jackknife bias (Quenouille, 1956)."
        )
    if any(part.has_small_label(name) for part in analysis.split for name in analysis.kinds):
        yield (
            "Where a label or its call was rare, the intervals of the macro means were extended to the "
            "labels' own limits, combined in quadrature (MOVER; Zou and Donner, 2008)."
        )
    if analysis.split.whole[1:]:
        yield (
            "The interval of a difference in macro means was extended to the limits that follow from the "
            "models' own intervals and their correlation (MOVER; Zou and Donner, 2008)."
        )
    if analysis.differences:
        yield "The p-values of single labels were adjusted across the labels (Holm, 1979)."
