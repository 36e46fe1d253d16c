"""A job that was run at each value of the horizon or of a parameter, as a single result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import TypeVar

import polars as pl

from rocreport.jobs.shared.wording.scores import between_scores
from rocreport.pipeline.sweeps import corrections, merging, overview, verdicts
from rocreport.pipeline.sweeps.trends import Trend, trends_of
from rocreport.results.result import Result, Step, Sweep
from rocreport.results.text import Headline, Sentence
from rocreport.results.tidy import stacked

T = TypeVar("T")
_Findings = Sequence[str | Sentence]


def joined(sweep: Sweep) -> Result:
    """One result for all steps: their values by key, and their frames stacked with a column for the step."""
    sweep = corrections.corrected(sweep)
    steps, last = sweep.steps, sweep.steps[-1].result

    def tagged(frames: Sequence[tuple[Step, pl.DataFrame]]) -> list[pl.DataFrame]:
        taken = {name for _, rows in frames for name in rows.columns}
        return [_with_columns(rows, sweep.tag(step, taken)) for step, rows in frames]

    def gathered(items: Callable[[Result], Iterable[T]]) -> list[T]:
        return list(dict.fromkeys(item for step in steps for item in items(step.result)))

    tidies = [(step, step.result.tidy) for step in steps]
    estimates = tagged([(step, tidy.estimates) for step, tidy in tidies])
    frames = {
        name: stacked(tagged([(step, tidy.frames[name]) for step, tidy in tidies if name in tidy.frames]))
        for name in gathered(lambda result: result.tidy.frames)
    }
    whole = replace(
        last.tidy,
        estimates=pl.concat(estimates, how="diagonal_relaxed"),
        frames=frames,
        scores=dict(item for _, tidy in tidies for item in tidy.scores.items()),
        measures=dict(item for _, tidy in tidies for item in tidy.measures.items()),
        group_titles=dict(item for _, tidy in tidies for item in tidy.group_titles.items()),
        min_rows=max(tidy.min_rows for _, tidy in tidies),
    )
    # A parameter may change the follow-up, so each of its steps keeps its own.
    if follow_up := None if sweep.of_parameter else last.follow_up:
        horizon = sweep.tag(steps[-1], ())
        curves, marks = _with_columns(follow_up.curves, horizon), _with_columns(follow_up.marks, horizon)
        follow_up = replace(follow_up, curves=curves, marks=marks)
    values = {step.key: step.result.stored() for step in steps}
    tests = corrections.stored(sweep)
    return replace(
        last,
        values={sweep.key: values} | ({f"across_{sweep.key}": tests} if tests else {}),
        notes=merging.notes(sweep),
        methods=[*merging.sentences(steps, lambda result: result.sentences), *verdicts.methods(sweep)],
        further_methods=merging.sentences(steps, lambda result: result.further_methods),
        tidy=whole,
        sources=list({read.source: read for step in steps for read in step.result.sources}.values()),
        follow_up=follow_up,
        single_rows=gathered(lambda result: result.single_rows),
        disclosures=gathered(lambda result: result.disclosures),
        merged_groups=gathered(lambda result: result.merged_groups),
        equations=gathered(lambda result: result.equations),
        sweep=sweep,
    )


def _with_columns(rows: pl.DataFrame, values: Mapping[str, float | str]) -> pl.DataFrame:
    return rows.with_columns(
        **{name: pl.repeat(value, rows.height, eager=True) for name, value in values.items()}
    )


def described(result: Result, describe: Callable[[int, Result], Result]) -> Result:
    """Adds an overview of the steps, and then their own tables and findings as detail.

    `describe` takes a step's index and its result.
    """
    assert result.sweep
    steps = [replace(step, result=describe(at, step.result)) for at, step in enumerate(result.sweep.steps)]
    sweep, last = replace(result.sweep, steps=steps), steps[-1].result
    if not steps[1:]:
        return replace(last, values=result.values, tidy=result.tidy, follow_up=result.follow_up, sweep=sweep)
    trends = trends_of(sweep)
    pooled = _firsts(sweep, lambda result: result.group_findings) if "pooled" in last.tidy.frames else []
    single_rows = [(name, step.part_name(name)) for step in steps for name in step.result.single_rows]
    return replace(
        result,
        tables=[*overview.tables(sweep, trends), *merging.tables(sweep, as_detail=bool(trends))],
        findings=_findings(sweep, trends, has_pooled=bool(pooled)),
        group_findings=[*pooled, *verdicts.between_groups(sweep)],
        headlines=_parameter_headlines(sweep, trends) if sweep.of_parameter else _horizon_headlines(sweep),
        single_rows=[*result.single_rows, *chain(*single_rows)],
        sweep=sweep,
    )


def _findings(sweep: Sweep, trends: Sequence[Trend], *, has_pooled: bool) -> _Findings:
    """If the sweep `has_pooled` findings on its groups, those already give the first trend's estimates."""
    common, first = _common(sweep.steps), next(iter(sweep.steps[-1].result.findings), None)
    firsts: _Findings = []
    # A finding without estimates, such as where a model is of use, says what the overview cannot.
    if first is not None and first not in common and (isinstance(first, str) or not trends):
        firsts = _firsts(sweep, lambda result: result.findings)
    trends = trends[1:] if has_pooled else trends
    if sweep.of_parameter:
        main = [*overview.findings(sweep, trends[:1] if firsts else trends), *firsts]
    else:
        main = [*firsts, *overview.findings(sweep, trends)]
    findings: _Findings = [
        *verdicts.of_calibration(sweep),
        *main,
        *verdicts.non_inferiority(sweep),
        *verdicts.between_scores(sweep),
        *common,
        *verdicts.of_added_value(sweep),
    ]
    return list({str(finding): finding for finding in findings}.values())


def _parameter_headlines(sweep: Sweep, trends: Sequence[Trend]) -> list[Headline]:
    """The main measure's headline at each of a few values."""
    headlines = []
    for step in sweep.few:
        lines = step.result.headlines
        main = [line for line in lines if trends and line.measure.startswith(trends[0].title)] or lines
        for line in main[:1]:
            score = f"{line.of}, " if step.result.tidy.whole[1:] else ""
            headlines.append(replace(line, of=score + step.title))
    return headlines


def _horizon_headlines(sweep: Sweep) -> list[Headline]:
    """Each headline at a few horizons in turn. Its origin gains the horizon, as the estimates have."""

    def tagged(line: Headline, step: Step) -> Headline:
        origin = line.origin and (line.origin[0], {**line.origin[1], **sweep.tag(step, ())})
        return replace(line, origin=origin)

    by_step = ([tagged(line, step) for line in step.result.headlines] for step in sweep.few)
    return [line for line in chain(*zip_longest(*by_step)) if line]


def _firsts(sweep: Sweep, of: Callable[[Result], _Findings]) -> _Findings:
    """The leading finding of each of a few steps, with the step named."""
    firsts = []
    for step in sweep.few:
        for finding in of(step.result)[:1]:
            parts = finding.parts if isinstance(finding, Sentence) else [finding]
            lead = "" if step.title in str(finding) else f"At {step.title}: "
            firsts.append(step.result.tidy.sentence(lead, *parts))
    return firsts


def _common(steps: Sequence[Step]) -> _Findings:
    """The findings that every step has, such as that estimates are means over readers, but no tests."""
    tests = {str(sentence) for sentence in between_scores(steps[0].result.tidy)}
    common = set.intersection(*({*map(str, step.result.findings)} for step in steps)) - tests
    return [finding for finding in steps[0].result.findings if str(finding) in common]
