"""The steps from a table's columns to its spec: its shape, its design, its classes and its scores."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, quote
from rocreport.sources.cells.column import Column
from rocreport.starter.table import column_sets, design, labels, non_scores, profile, scores
from rocreport.starter.table.column_sets import ModelColumns, Truth
from rocreport.starter.table.first_spec import FirstSpec
from rocreport.starter.table.profile import LongFormat, Numbers
from rocreport.starter.table.request import Question


def fill_in(spec: FirstSpec) -> None:
    """Completes the source and adds the jobs, or raises a Question."""
    numbers, faults = profile.numeric(spec.rows, spec.columns)
    multilabel = None if "label" in spec.source else spec.truth
    long = None if multilabel else _long_format(spec, numbers)
    taken = {long.id, long.name} if long else set()
    unnamed = [column for column in spec.columns if column not in taken and not spec.is_named(column)]
    suspects = design.suspects(spec.rows, spec.label, unnamed, numbers)
    numbers = [series for series in numbers if series.column not in {*suspects, *taken}]
    if multilabel:
        _choose_multilabel(spec, multilabel, numbers)
    elif long:
        _choose_models(spec, long, numbers)
    else:
        _choose_jobs(spec, numbers)
    _ask(spec, suspects, can_score=not long and "positive" in spec.source)
    if not spec.jobs:
        remedy = "Name one with --score, or for a rating in words, write a spec with `levels:`."
        problem = " ".join(["The table has no column that looks like a score.", *spec.reasons(), remedy])
        raise faults[0] if faults else SpecError(problem)
    spec.told += [*(f"Left a column out. {fault.message}" for fault in faults), *spec.reasons()]
    if spec.left_out and "scores" in spec.source and not spec.request.score:
        spec.comments["scores"] = f"left out: {listing(spec.left_out)}"
        spec.told.append("To choose the scores yourself, give --score for each.")


def _long_format(spec: FirstSpec, numbers: Sequence[Numbers]) -> LongFormat | None:
    named = [series for series in numbers if spec.is_named(series.column)]
    values = named or [series for series in numbers if not non_scores.why_no_score(series, spec.labels.codes)]
    long = profile.long_format(spec.rows, spec.columns, spec.label, values)
    # Readers who each rate several tests are repeats of those tests, and not models to compare.
    is_reader_study = long and long.values[1:] and re.match("reader|rater", long.name.key)
    return None if is_reader_study else long


def _choose_models(spec: FirstSpec, long: LongFormat, numbers: Sequence[Numbers]) -> None:
    """For a table in long format: picks the column of scores, and makes a score of each model."""
    labels.choose(spec)
    value = max(long.values, key=lambda series: (series.is_share, len(np.unique(series.known))))
    spec.source["long"] = {"id": long.id.name, "name": long.name.name, "value": value.name}
    spec.comments["long"] = "a row for each case and model"
    spec.told.append(f"The table is in long format: a row for each {long.id.name} and {long.name.name}.")
    spec.leave_out((series for series in numbers if series is not value), f"is not the score, {value.name}")
    codes = spec.rows.categories(long.name).codes
    models = {model: replace(value, values=value.values[codes == at]) for at, model in enumerate(long.models)}
    scores.doubt_codes(spec, [value])
    scores.write(spec, {model: series for model, series in models.items() if len(series.known)}, {}, (), {})


def _choose_jobs(spec: FirstSpec, numbers: Sequence[Numbers]) -> None:
    calls = profile.predicted(spec.rows, spec.columns, spec.labels.names)
    if spec.request.score:
        unnamed = [series for series in numbers if not spec.is_named(series.column)]
        spec.leave_out(unnamed, "is not named by --score")
        numbers = [
            series for name in spec.request.score for series in numbers if series.column.key == key(name)
        ]
        calls = calls if calls and spec.is_named(calls) else None
    models = _by_class(spec, numbers)
    outputs = [series for model in models.values() for series in model.columns.values()]
    others = [series for series in numbers if series not in outputs]
    if _choose_multiclass(spec, models, calls) and spec.request.positive is None:
        unused = [series for series in others if series.column != calls]
        spec.leave_out(unused, "is no probability of a class")
        return
    positive = labels.choose(spec)
    if models and not spec.request.score:
        risks = [model.columns[positive] for model in models.values() if model.are_shares]
        if risks:
            spec.leave_out((series for series in outputs if series not in risks), "is for another class")
        numbers = [*risks, *others]
    elif not spec.request.score:
        numbers = _without_other_labels(spec, numbers)
    scores.choose(spec, numbers, calls)


def _without_other_labels(spec: FirstSpec, numbers: Sequence[Numbers]) -> Sequence[Numbers]:
    """If the label is one of several 0/1 columns, leaves out the others and their probabilities."""
    truth = column_sets.likely_truth(spec.rows, [spec.label, *spec.columns], numbers)
    if truth is None or spec.label not in truth.columns.values():
        return numbers
    others = {name: column for name, column in truth.columns.items() if column != spec.label}
    dropped = {
        *others.values(),
        *(model.columns[name].column for model in truth.models.values() for name in others),
    }
    spec.leave_out((column for column in spec.columns if column in dropped), "is for another label")
    spec.told.append(f"To analyse all the labels, give --label {shlex.quote(truth.pattern)}.")
    return [series for series in numbers if series.column not in dropped]


def _by_class(spec: FirstSpec, numbers: Sequence[Numbers]) -> dict[str, ModelColumns]:
    """Each model that has a column of probabilities or logits for every class."""
    classes = list(spec.truth.columns) if spec.truth else spec.labels.names
    sets = [model for model in column_sets.outputs_of(classes, numbers) if len(model.columns) == len(classes)]
    if models := column_sets.rivals([model for model in sets if model.are_of_classes]):
        return models
    # A column of lists, such as `probs[0]` and `probs[1]`, with an item for each class in an unknown order.
    for items in column_sets.outputs_of((f"[{at}]" for at in range(len(classes) + 1)), numbers):
        if len(items.columns) == len(classes) and items.are_of_classes:
            by_class = dict(zip(classes, items.columns.values(), strict=True))
            pairs = listing(f"{item.name} for {quote(name)}" for name, item in by_class.items())
            spec.told.append(f"Took {pairs}, by the order of the names. Check that, in the spec.")
            return {"": ModelColumns("", by_class)}
    return {}


def _choose_multiclass(spec: FirstSpec, models: Mapping[str, ModelColumns], calls: Column | None) -> bool:
    """Adds a `multiclass` job if one fits. Two logits need it too, as one alone is not the log odds."""
    count = len(spec.labels.names)
    if models and (count > 2 or not all(model.are_shares for model in models.values())):
        spec.jobs.append({"kind": "multiclass", **_outputs(spec, models, "classes")})
    elif calls and count > 2:
        spec.jobs.append({"kind": "multiclass", "predicted": calls.name})
        spec.told.append(f"Found the predicted class in {quote(calls.name)}.")
    return bool(spec.jobs)


def _choose_multilabel(spec: FirstSpec, truth: Truth, numbers: Sequence[Numbers]) -> None:
    given = column_sets.as_option(truth.pattern, truth.columns, spec.header)
    spec.jobs.append({"kind": "multilabel", "labels": given, **_outputs(spec, truth.models, "labels")})
    outputs = {series.column for model in truth.models.values() for series in model.columns.values()}
    others = [series for series in numbers if series.column not in outputs]
    spec.leave_out(others, "is no probability of a label")


def _outputs(spec: FirstSpec, models: Mapping[str, ModelColumns], of: str) -> dict[str, Any]:
    """The options that name one model's columns, or those of several."""
    first, *others = models.values()
    given = {name: model.option(spec.header) for name, model in models.items()}
    found = f"Found {'probabilities' if first.are_shares else 'logits'} for {len(first.columns):,} {of}"
    names = listing(series.name for series in first.columns.values())
    spec.told.append(
        f"{found} from {len(models)} models: {listing(models)}." if others else f"{found}: {names}."
    )
    options = {"models": given} if others else {"probabilities": next(iter(given.values()))}
    return options | ({} if first.are_shares else {"scale": "logit"})


def _ask(spec: FirstSpec, suspects: Mapping[Column, str], *, can_score: bool) -> None:
    """Raises all the doubts at once, so that one command can answer them."""
    guessed = [] if spec.request.score else list(spec.source.get("scores", ()))
    doubts, flags = [], {*suspects.values(), *spec.source}
    for flag in dict.fromkeys(suspects.values()):
        columns = [column for column, suspected in suspects.items() if suspected == flag]
        if flag in spec.source:
            spec.leave_out(columns, f"looks like a second --{flag}")
        elif flag in ("strata", "fold") or (flag in ("reader", "run") and "cluster" not in flags):
            _suggest(spec, flag, columns)
        elif flag == "time" and (first := design.first_date(spec.rows, spec.columns, columns[0])):
            doubts.append(design.doubt_of_dates(first, columns[0]))
        else:
            doubt = design.doubt(flag, spec.rows, columns, guessed if can_score else None)
            # The last answer, that the rows are independent, cannot hold with readers or runs.
            is_needed = flag == "cluster" and flags & {"reader", "run"}
            doubts.append(replace(doubt, answers=doubt.answers[:-1]) if is_needed else doubt)
    if doubts or spec.doubts:
        raise Question(*doubts, *spec.doubts)


def _suggest(spec: FirstSpec, flag: str, columns: Sequence[Column]) -> None:
    """Writes the flag as a hint. A survey's strata are set, since its cluster ids depend on them."""
    name, meaning = columns[0].name, design.MEANINGS[flag]
    if flag == "strata" and spec.source.keys() & {"cluster", "weight"}:
        spec.source[flag], spec.comments[flag] = name, f"a guess: right if {meaning}"
        spec.told.append(f"Took {quote(name)} for the strata. If it is not, name it with --ignore.")
        columns = columns[1:]
    else:
        spec.hints.append((flag, name, f"if {meaning}"))
    spec.leave_out(columns, f"is for --{flag}, if {meaning}")
