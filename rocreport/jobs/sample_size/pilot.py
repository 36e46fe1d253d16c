"""A plan from the standard errors in a pilot table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.numbers import number
from rocreport.jobs.sample_size.needs import Need, Study, WidthTarget
from rocreport.jobs.shared import cutoffs, measures
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.results.result import Result
from rocreport.results.tidy import from_records
from rocreport.sources.options.cutoff import Cutoff
from rocreport.stats.cases import Cases
from rocreport.stats.intervals.methods import Method
from rocreport.stats.measures.base import CellMeasure, Proportion
from rocreport.stats.sample_size import PlannedEstimate, scaled

_METHOD = (
    "The sample size uses the normal approximation, with standard errors that fall from the pilot's with the "
    "square root of the size. It is approximate, since the pilot's errors are themselves estimates."
)


def cutoffs_of(
    pilot: Breakdown, targets: Sequence[WidthTarget], cutoff: Cutoff | None
) -> dict[ScorePart, cutoffs.ChosenCutoff]:
    if not any(issubclass(target.kind, CellMeasure) for target in targets):
        return {}
    return {part: cutoffs.settle(part.binary, cutoff, pilot.confidence) for part in pilot.whole}


def plan(pilot: Breakdown, targets: Sequence[WidthTarget], cutoff: Cutoff | None) -> Result:
    chosen = cutoffs_of(pilot, targets, cutoff)
    for part in pilot.whole:
        at = chosen[part].cutoff if chosen else None
        for name, kind in {target.measure: target.kind for target in targets}.items():
            measures.estimate(part, name, kind, at)
        part.values.update({"threshold": part.score.stored(at)} if chosen else {})

    needs: list[Need] = []
    notes = cutoffs.flattery(list(chosen.values()))
    for target in targets:
        if not target.kind.has_interval:
            raise target.mistake(f"The {target.noun} has no interval, and so no width. Remove it.")
        if target.is_difference:
            # The study will fix its cut-offs, so they are not chosen again in resamples.
            comparisons = Comparisons.of(pilot, [target.measure])
            needs += _of_pairs(pilot, target, comparisons)
            notes += comparisons.notes
        else:
            for part in pilot.whole:
                needs.append(need := _of_score(part, target))
                part.values.setdefault("needs", {})[target.name] = need.values()

    study = Study(needs)
    notes += study.notes(pilot.whole[0].table.plan.unit)
    methods = [*cutoffs.sentences(list(chosen.values())), _METHOD]
    pairs = [{"measure": need.target.measure} | need.values() for need in needs if need.target.is_difference]
    stated = from_records(part.keys | own.record() for part, own in chosen.items())
    tidy = pilot.tidy(at=None, cutoffs=stated, **study.frames())
    sizes = [part.cases().size for part in pilot.whole]
    details = {"pilot": (min(sizes), max(sizes)), "alike": _alike(pilot.whole[0]), "method": _METHOD}
    return pilot.result(tidy, methods, notes, study.values() | {"differences": pairs}, details)


def _alike(part: ScorePart) -> list[str]:
    """What the study must have in common with the pilot, besides its mix of classes."""
    cases, design = part.cases(), part.cases().sample.design
    features = {
        "sampling weights": design.weight is not None,
        "strata": design.stratum is not None,
        "size of clusters": design.has_clusters,
        "follow-up": part.table.plan.time is not None,
        "share without a reference standard": cases.n_lost > cases.n_censored,
        "share of imputed values": part.table.plan.repeat is not None,
    }
    return [feature for feature, has in features.items() if has]


def _of_score(part: ScorePart, target: WidthTarget) -> Need:
    estimate, measure, cases = part.estimates[target.measure], part.measures[target.measure], part.cases()
    noun, trials = f"{target.noun} of {part.score.title}", None
    if estimate.value is None or not (estimate.se and estimate.interval):
        raise _no_error(target, noun, estimate.value)
    if isinstance(measure, Proportion) and estimate.method is Method.EXACT:
        counts = (cases.sampled or cases).counts
        trials = measure.parts(*counts.cells(measure.cutoff))[1] / counts.total
    precision = scaled(estimate.value, estimate.se, cases.size, trials)
    precision = replace(precision, is_ratio=measure.bounds == (0, math.inf))
    return _need(target, precision, noun, [part], cases)


def _of_pairs(pilot: Breakdown, target: WidthTarget, comparisons: Comparisons) -> Iterator[Need]:
    parts = {part.score.name: part for part in pilot.whole}
    if len(parts) == 1:
        problem = f"A difference needs two scores, but this job has only {quote(*parts)}"
        raise target.mistake(f"{problem}. Add another to `scores`.")
    for test in comparisons.scores or ():
        a, b = parts[test["a"]], parts[test["b"]]
        noun = f"{target.noun} of {a.score.title} minus that of {b.score.title}"
        if not (test["difference_se"] and math.isfinite(test["difference_se"])):
            skipped = [note.message for note in comparisons.notes if note.code == "paired-test-skipped"]
            if skipped:
                raise target.mistake(f"The {noun} has no standard error to scale. {skipped[0]} Remove it.")
            raise _no_error(target, noun, test["difference"])
        cases = a.cases(a.table.sharing([a.score, b.score]))
        precision = scaled(test["difference"], test["difference_se"], cases.size)
        yield _need(target, precision, noun, [a, b], cases)


def _need(
    target: WidthTarget, precision: PlannedEstimate, noun: str, parts: Sequence[ScorePart], cases: Cases
) -> Need:
    """For a study with the same mix of classes, and clusters of the same size, as these cases."""
    sample = cases.sample
    return Need(
        target,
        precision,
        parts[0].estimator.confidence,
        noun,
        event_share=cases.n_positive / cases.size,
        cluster_share=len(sample.occupied_clusters) / cases.size if sample.has_clusters else None,
        scores=[part.score.name for part in parts],
    )


def _no_error(target: WidthTarget, noun: str, value: float | None) -> SpecError:
    problem = f"In the pilot, the {noun} is {number(value)} and has no standard error to scale"
    remedy = "Give a larger pilot, leave that score out of `scores`, or plan from `prevalence` and `assume`."
    return target.mistake(f"{problem}. {remedy}")
