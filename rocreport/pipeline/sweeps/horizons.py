"""A job on a source with a list of horizons, which is run at each of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rocreport.base.errors import SpecError, flatten, raise_all
from rocreport.base.names import key, listing
from rocreport.base.notes import Note
from rocreport.job import Job
from rocreport.jobs.shared.measures import MEASURES
from rocreport.pipeline.sweeps.joining import joined
from rocreport.results.result import Result, Step, Sweep
from rocreport.sources.catalog import Catalog
from rocreport.sources.options.follow_up import SECONDS
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.reporting import provenance
from rocreport.sources.study.scores import Score


def results(
    job: Job, catalog: Catalog, run: Callable[[Catalog], tuple[Result, Result]]
) -> tuple[Result, Result]:
    """The job's exact and shared results, which `run` gives at one horizon.

    The last horizon comes first, and is the only one for a job that turns out not to depend on it.
    """
    *earlier, last = catalog.by_horizon(job.source)
    at_last = run(last)
    if not _depends_on_horizon(job, at_last[0], last):
        return at_last
    runs = [*(_naming_the_horizon(run, sources) for sources in earlier), at_last]
    plans = [sources.get(at_last[0].sources[0].source).plan for sources in (*earlier, last)]
    exact, shared = (joined(_sweep(plans, by_horizon)) for by_horizon in zip(*runs, strict=True))
    notes = list(_one_risk_note(exact, plans[-1])) if earlier else []
    return replace(exact, notes=[*notes, *exact.notes]), replace(shared, notes=[*notes, *shared.notes])


def _one_risk_note(result: Result, plan: Plan) -> Iterator[Note]:
    """Warns if one column of risks is judged at several horizons. A mere ranking may serve at all."""
    kinds = [MEASURES.load(name) for name in result.tidy.measures if name in MEASURES]
    fixed = [score for score in plan.scores if score.name in result.tidy.scores and not _varies(score)]
    if fixed and any(kind.needs == "risk" or getattr(kind, "needs_risk", False) for kind in kinds):
        titles = listing((score.title for score in fixed), most=4)
        problem = (
            f"The same risks of {titles} are judged at every horizon, though a risk is made for only one"
        )
        columns = ", ".join(f"{horizon.key}: COLUMN" for horizon in plan.options.horizons)
        remedy = f"Give the score a column for each, with `at: {{{columns}}}`, or `recalibrate` it."
        yield Note("one-risk", f"{problem}.", remedy)


def _varies(score: Score) -> bool:
    """Whether the score's values depend on the horizon."""
    return bool(score.reads or score.inputs)


def _depends_on_horizon(job: Job, result: Result, catalog: Catalog) -> bool:
    """Whether the source lists horizons, and the job read its outcome or a score that varies with them."""
    if not (catalog.horizon and result.sources):
        return False
    plan = catalog.get(result.sources[0].source).plan
    read = {*map(key, [*result.tidy.scores, *job.number_columns().values()])}
    varies = any(_varies(score) and key(score.name) in read for score in plan.scores)
    return bool(result.follow_up or varies)


def _naming_the_horizon(
    run: Callable[[Catalog], tuple[Result, Result]], catalog: Catalog
) -> tuple[Result, Result]:
    assert catalog.horizon
    try:
        return run(catalog)
    except* SpecError as group:
        lead = f"At the horizon {catalog.horizon.key}: "
        raise_all([mistake.led_by(lead) for mistake in flatten(group)])
        raise


def _sweep(plans: Sequence[Plan], results: Sequence[Result]) -> Sweep:
    """The results as a sweep, whose axis is in the finest unit that any horizon is worded in."""
    finest = min(plans, key=lambda plan: SECONDS.get(plan.worded_horizon.unit, 0))
    steps = []
    for plan, result in zip(plans, results, strict=True):
        time, name = plan.horizon_time or 0, plan.options.horizons[-1].key
        slug = f"-{re.sub('[^0-9a-z]+', '-', name)}"
        steps.append(Step(name, time, plan.horizon, time / finest.as_time(1), result, plan.horizon, slug))
    unit = finest.worded_horizon.unit
    return Sweep("horizon", f"Horizon ({unit})" if unit else "Horizon", steps)


def facts(tables: Sequence[Dataset], analysed: Sequence[str]) -> list[tuple[str, str]]:
    """The facts about a table with several horizons: the events by each, and the rest at the last."""
    horizon = tables[-1].plan.horizon
    # Every fact is worded with the last horizon, so that they can be compared.
    *earlier, last = (
        [
            (label, fact.replace(table.plan.horizon, horizon))
            for label, fact in provenance.facts(table, analysed)
        ]
        for table in tables
    )
    merged = []
    for label, fact in last:
        if earlier and horizon in label:
            names = [label.replace(horizon, table.plan.horizon) for table in tables]
            merged += [pair for pairs in (*earlier, last) for pair in pairs if pair[0] in names]
        elif all((label, fact) in pairs for pairs in earlier):
            merged.append((label, fact.replace(horizon, "the horizon") if earlier else fact))
        else:
            merged.append((f"{label}, at {horizon}", fact))
    return merged
