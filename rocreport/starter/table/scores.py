"""Which of an unknown table's columns are its scores, and how each is to be read."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, plural, quoted, words
from rocreport.sources.cells.column import Column
from rocreport.sources.study import confidence
from rocreport.sources.study.missing_codes import stray_code
from rocreport.starter.suited_jobs import is_risk, suited_jobs
from rocreport.starter.table import non_scores, profile
from rocreport.starter.table.first_spec import FirstSpec
from rocreport.starter.table.profile import Numbers
from rocreport.starter.table.request import Answer, Doubt
from rocreport.stats.arrays import Codes
from rocreport.stats.counts import Counts

_SURVIVAL = re.compile(r"surv|alive|event free")
_MONEY = re.compile(r"(\w+ )?(amount|amt|price|cost|revenue)( (usd|eur|gbp))?")


def _confidences(spec: FirstSpec, numbers: Sequence[Numbers], calls: Column | None) -> dict[str, Column]:
    """The columns that hold the confidence in a predicted class, each with the column of that class."""
    names = spec.labels.names
    named = [series for series in numbers if confidence.is_named_so(series.name) and not series.is_whole]
    if len(names) > 2:
        low = 1 / len(names) - 1e-6
        return {
            series.name: calls for series in named if calls and series.is_share and series.known.min() >= low
        }
    positive = names[spec.labels.index(spec.source["positive"]) or 0]
    negatives = [name for name in names if name != positive]
    confidences: dict[str, Column] = {}
    for column in (column for column in spec.columns if named and confidence.may_predict(column.name)):
        with suppress(SpecError):
            called = confidence.calls(spec.rows, column, [positive], negatives)
            for series in named:
                if confidence.could_be_one(series.values, called):
                    confidences.setdefault(series.name, column)
    return confidences


def choose(spec: FirstSpec, numbers: Sequence[Numbers], calls: Column | None) -> None:
    """Picks the scores. `calls`, a column of predicted classes, becomes a yes/no test if there are two."""
    labels, confidences = spec.labels, _confidences(spec, numbers, calls)
    positive = labels.index(spec.source["positive"])
    outcomes = np.where(labels.codes < 0, -1, labels.codes == positive)
    if len(labels.names) > 2:
        doubtful = [
            series for series in numbers if series.name in confidences and not spec.is_named(series.column)
        ]
        spec.leave_out(doubtful, "looks like the confidence in the predicted class, of more than two")
        numbers, calls, confidences = [series for series in numbers if series not in doubtful], None, {}
    if not spec.request.score and any(is_risk(series.name, series.known) for series in numbers):
        amounts = [
            series for series in numbers if _MONEY.fullmatch(words(series.name)) and not series.is_share
        ]
        spec.leave_out(amounts, "looks like an amount of money, which the `costs` of a cut-off can name")
        numbers = [series for series in numbers if series not in amounts]
    tests = {calls.name: labels.names[:: 1 if positive else -1]} if calls else {}
    scores: dict[str, Numbers] = {}
    for series in (series for series in numbers if series.column != calls):
        if len(scores) + len(tests) == limits.SCORES:
            spec.left_out[series.name] = f"comes after the limit of {limits.SCORES} scores"
        elif not spec.is_named(series.column) and (reason := _objection(series, outcomes, scores)):
            spec.left_out[series.name] = reason
        else:
            scores[series.name] = series
    if spec.request.score or not (scores or tests):
        tests |= _tests_in_words(spec, outcomes, {*scores, *tests, *spec.left_out})
    doubt_codes(spec, list(scores.values()))
    if scores or tests:
        survival = [name for name, series in scores.items() if _is_survival(series, outcomes)]
        write(spec, scores, tests, survival, confidences)


def _objection(numbers: Numbers, outcomes: Codes, scores: Mapping[str, Numbers]) -> str | None:
    """The reason to leave a column out, if any. `outcomes` are 1, 0, or -1 where the label is missing."""
    if reason := non_scores.why_no_score(numbers, outcomes):
        return reason
    if not {0, 1} <= set(np.unique(outcomes[~np.isnan(numbers.values)])):
        return "has values in one class only"
    # pandas and R number a column whose name came before, as in "risk.1" and "risk...12".
    first = scores.get(re.sub(r"\.+[0-9]+$", "", numbers.name))
    if first and np.array_equal(first.values, numbers.values, equal_nan=True):
        return f"repeats {first.name}"
    return None


def _tests_in_words(spec: FirstSpec, outcomes: Codes, settled: set[str]) -> dict[str, list[str]]:
    """The levels of columns that say yes or no, as the test in a two-by-two table does."""
    tests = {}
    for column in (column for column in spec.columns if column.name not in settled):
        levels = profile.yes_or_no(spec.rows, column)
        if spec.is_named(column) and not levels:
            spec.rows.numbers(column)  # Refuses the column, by its first cell that is no number.
        elif levels and (spec.is_named(column) or not spec.request.score):
            results = Numbers(column, spec.rows.ranks(column, levels).values)
            if spec.is_named(column) or not non_scores.why_no_score(results, outcomes):
                tests[column.name] = levels
    return tests


def _is_survival(numbers: Numbers, outcomes: Codes) -> bool:
    """Whether a column is named like the chance of surviving, and is lower in the positive class."""
    if not (numbers.is_share and _SURVIVAL.search(words(numbers.name))):
        return False
    used = ~np.isnan(numbers.values) & (outcomes >= 0)
    counts = Counts.of(numbers.values[used], outcomes[used] == 1)
    return counts.has_both and counts.area() < 0.5


def doubt_codes(spec: FirstSpec, scores: Sequence[Numbers]) -> None:
    """Adds a doubt for each value that looks like a code for "not measured"."""
    columns: dict[str, list[str]] = {}
    for series in scores:
        if (code := _code_in(spec, series)) and code not in map(key, spec.request.keep):
            columns.setdefault(code, []).append(series.name)
    for code, names in columns.items():
        problem = f"{code} lies far from the other values of {quoted(names)}."
        others = [other.name for other in scores if other.name not in names and float(code) in other.values]
        if others:
            problem += f" --missing would drop it from {quoted(others)} too."
            problem += " If it is a true value there, clear the coded cells in the table instead."
        answers = [
            Answer("it means that there is no value", [("missing", code)]),
            Answer("it is a true score, beyond all others", [("keep", code)]),
        ]
        if not spec.request.score:
            answers.append(Answer("the column is no score", [("ignore", name) for name in names]))
        # A high code may stand for "above the limit", or for "not detected" among cycle thresholds.
        spec.doubts.append(Doubt(problem, answers, guess=code.startswith("-") and not others))


def _code_in(spec: FirstSpec, numbers: Numbers) -> str | None:
    code = stray_code(numbers.values, spec.rows.weights, None if numbers.is_logit else 1)
    return None if code is None or numbers.has_limits else key(str(code))


def write(
    spec: FirstSpec,
    scores: Mapping[str, Numbers],
    tests: Mapping[str, list[str]],
    survival: Sequence[str],
    confidences: Mapping[str, Column],
) -> None:
    """Puts the scores into the source, and the jobs that suit them before any other jobs.

    `tests` gives each yes/no test its two levels, and `confidences` each confidence its column of predicted
    classes. `survival` names the scores that are probabilities of the negative class.
    """
    options: dict[str, dict[str, Any]] = {name: {} for name in scores}
    risks = []
    for name, series in scores.items():
        if name in confidences:
            predicted = confidences[name].name
            options[name] = {"confidence_in": predicted} | ({} if series.is_share else {"scale": "percent"})
            risks.append(name)
            spec.told.append(f"Took {name} for the confidence in the class that {predicted} predicts.")
        elif series.has_limits:
            options[name]["limits"] = "rank"
            spec.told.append(f"{name} has values beyond a detection limit, which are ranked.")
        elif spec.request.keep and _code_in(spec, series):
            options[name]["limits"] = "rank"
        elif series.is_logit:
            options[name]["scale"] = "logit"
            risks.append(name)
        elif name in survival:
            options[name]["direction"] = "lower"
            risks.append(name)
            spec.told.append(f"Took {name} for the chance of the negative class, by its name and values.")
        elif is_risk(name, series.known):
            risks.append(name)
        elif (series.known < 0).any() and re.search("score|pred|output|margin|^z$", series.column.key):
            spec.hints.append(("scores", {name: {"scale": "logit"}}, "if these are log odds"))
    options |= {name: {"levels": levels} for name, levels in tests.items()}
    spec.source["scores"] = options if any(options.values()) else list(options)
    spec.hints.append(("direction", "lower", "if low values point to the positive class"))
    yes_no = [*tests, *(name for name, series in scores.items() if len(np.unique(series.known)) == 2)]
    spec.jobs[:0] = suited_jobs(list(options), [name for name in risks if name not in yes_no], yes_no)
    spec.told.append(f"Found {plural(len(options), 'score')}: {listing(options)}.")
