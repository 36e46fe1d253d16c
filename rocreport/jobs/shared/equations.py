"""What a job says of its derived scores: their coefficients, equations, notes and methods."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import listing, plural, quote
from rocreport.base.notes import Note
from rocreport.base.numbers import exact
from rocreport.results.equation import AddedValue, Coefficient, Equation
from rocreport.results.result import Result
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.derived.fitting import Derived, Fit
from rocreport.stats.intervals.joint import holm

# The usual rule for how many terms a logistic fit can bear (Peduzzi and others, 1996).
_EVENTS_PER_TERM = 10
_POOLING = {
    "imputation": "Rubin's rules",
    **dict.fromkeys(("reader", "run"), "the method for readers (Obuchowski and Rockette, 1995)"),
}

# For each input, by its name, the test of whether it adds to the others.
_Tests = dict[str, dict[str, Any]]


def added_to(
    result: Result, table: Dataset, confidence: float, min_rows: int, earlier: Iterable[Result]
) -> Result:
    """The result with the equations, notes and methods of its derived scores. A report shows each once."""
    names = {*result.sources[0].scores, *result.tidy.scores}
    scores = [score for score in table.declared if score.inputs and score.name in names]
    if not (fitted := [table.columns.derived(table.rows(score)[0], score) for score in scores]):
        return result
    shown = {(job.sources[0].source, line.score, line.horizon) for job in earlier for line in job.equations}
    values, is_compared = dict(result.values.get("scores", {})), bool(result.values.get("comparisons"))
    equations, notes, methods, disclosures = [], [*result.notes], [*result.sentences], [*result.disclosures]
    for derived, tests in zip(fitted, _added_values([derived.fit for derived in fitted]), strict=True):
        name, equation = derived.fit.score.name, _equation(derived, table, tests, confidence)
        values[name] = values.get(name, {}) | _coefficients(derived.fit, confidence) | {"added_value": tests}
        equations.append(replace(equation, shown=(table.name, name, equation.horizon) not in shown))
        notes += _notes(derived, table, result)
        methods += _methods(derived, table, is_compared)
        disclosures += _disclosures(derived.fit, min_rows)
    return replace(
        result,
        values={**result.values, "scores": values},
        equations=equations,
        notes=notes,
        methods=list(dict.fromkeys(methods)),
        disclosures=disclosures,
    )


def described(result: Result) -> Result:
    """The result with the findings and the table of each equation."""
    findings = [finding for equation in result.equations for finding in equation.findings()]
    tables = [equation.table() for equation in result.equations]
    return replace(result, findings=[*result.findings, *findings], tables=[*result.tables, *tables])


def _disclosures(fit: Fit, min_rows: int) -> Iterator[str]:
    """Refuses a coefficient that rests on a few rows alone, since it would give away their outcomes."""
    plan, cases = fit.columns.plan, next(iter(fit.cases.values()))
    if plan.options.public or (
        plan.options.type in ("vega", "sample") and fit.columns.origin != "a data frame"
    ):
        return
    for terms, places in zip(fit.terms, fit.places, strict=True):
        lines = fit.values[np.ix_(np.subtract(places, 1), np.arange(fit.values.shape[1])[cases.sample.index])]
        codes = np.unique(np.arange(1, len(lines) + 1) @ lines, return_inverse=True)[1]
        sizes = np.bincount(codes, cases.sample.frequency)
        if (fewest := int(sizes.min() if terms.levels else sizes.sum() - sizes.max())) < min_rows:
            rows, name = plural(fewest, "row"), quote(terms.score.name)
            problem = (
                f"A value of {name} has only {rows}" if terms.levels else f"{name} varies in only {rows}"
            )
            remedy = (
                "Merge the value or leave out the column, or set `public: true` if the rows may be published."
            )
            raise SpecError(f"{problem}, which its coefficient would describe. {remedy}", *fit.score.at)
    if fit.score.use.fit_on and min(cases.n_positive, cases.n_negative) < min_rows:
        yield f"A class of {plan.name} has so few {plan.unit} that estimates may describe individuals."


def _added_values(fits: Sequence[Fit]) -> list[_Tests]:
    """Each fit's tests of added value, with Holm's correction across all. A fit of one input has none."""
    tests = [
        {terms.score.name: asdict(test) for terms, test in zip(fit.terms, fit.added_values, strict=True)}
        if fit.terms[1:]
        else {}
        for fit in fits
    ]
    family = [test for of_fit in tests for test in of_fit.values()]
    for test, p in zip(family, holm([test["p"] for test in family]), strict=True):
        test["p_adjusted"] = p
    return tests


def _coefficients(fit: Fit, confidence: float) -> dict[str, Any]:
    names = ["intercept"]
    for name in (name for terms in fit.terms for name in terms.names):
        while name in names:
            name += "_"
        names.append(name)

    def named(values: Iterable[Any]) -> dict[str, Any]:
        return dict(zip(names, values, strict=True))

    errors, intervals = zip(*(fit.estimates.error(at, confidence) for at in range(len(names))), strict=True)
    by_repeat = {repeat: named(fit.solved(repeat).tolist()) for repeat in fit.cases if repeat}
    return {
        "coefficients": named(fit.estimates.values.tolist()),
        "coefficients_se": named(errors),
        "coefficients_ci": named(intervals),
    } | ({"coefficients_by_repeat": by_repeat} if by_repeat else {})


def _equation(derived: Derived, table: Dataset, tests: _Tests, confidence: float) -> Equation:
    fit, estimates = derived.fit, derived.fit.estimates
    terms = [(title, "" if one.limits else one.score.unit) for one in fit.terms for title in one.titles]
    coefficients = [
        Coefficient(
            *term, float(estimates.values[at]), estimates.error(at, confidence)[1], estimates.test([at]).p
        )
        for at, term in enumerate([("Intercept", ""), *terms])
    ]
    titles = {one.score.name: one.score.title for one in fit.terms}
    adjusted = [
        AddedValue(name, titles[name], test["p"], test["p_adjusted"])
        for name, test in tests.items()
        if test["p"] is not None
    ]
    # Large terms that cancel, as with a column of years, need more digits for the same precision.
    largest = np.nanmax(np.abs(estimates.values[1:, None] * fit.values), initial=1)
    return Equation(
        score=fit.score.name,
        title=fit.score.title,
        horizon=fit.columns.plan.horizon,
        coefficients=coefficients,
        digits=min(15, 6 + math.floor(math.log10(largest))),
        tests=adjusted,
        validation=_validation(derived, table),
        fitted_to=_fitted_to(derived),
        remarks=list(_remarks(derived)),
        confidence=confidence,
    )


def _validation(derived: Derived, table: Dataset) -> str:
    title, unit = derived.fit.score.title, table.plan.unit
    if derived.folds:
        return f"The results of {title} are cross-validated: each {unit.one}'s risk is from a fit to others."
    tests = ", and the tests of its inputs," if derived.fit.terms[1:] else ""
    return f"The equation of {title}{tests} {'are' if tests else 'is'} from {_fitted_to(derived)}."


def _fitted_to(derived: Derived) -> str:
    plan, size = derived.fit.columns.plan, max(cases.size for cases in derived.fit.cases.values())
    return f"all {plan.unit.count(size)}" if derived.folds else f"{plan.unit.count(size)} of {plan.name}"


def _remarks(derived: Derived) -> Iterator[str]:
    fit, by = derived.fit, derived.fit.columns.plan.repeated_by
    if any(title.startswith("logit(") for own in fit.terms if own.limits for title in own.titles):
        yield "Here logit(x) is ln(x / (1 − x))."
    if references := listing(own.conditions[0] for own in fit.terms if own.levels):
        yield "A term in square brackets is 1 where it holds, and otherwise 0."
        yield f"Its odds ratios are against {references}."
    yield from derived.clipping
    if by:
        own = f", though each {by} was scored with its own" * derived.by_repeat
        yield f"The coefficients are the means over {plural(len(fit.cases), by)}{own}."


def _notes(derived: Derived, table: Dataset, result: Result) -> Iterator[Note]:
    fit, plan = derived.fit, derived.fit.columns.plan
    title, count = fit.score.title, len(fit.values)
    fewest = min(min(cases.n_positive, cases.n_negative) for cases in fit.cases.values())
    if fewest < _EVENTS_PER_TERM * count:
        problem = f"{title} was fitted with only {fewest:,} in the rarer class for {plural(count, 'term')}"
        yield Note("few-events", f"{problem}, so its coefficients are unsteady and tend to be too large.")
    if not derived.folds and fit.n_dropped:
        problem = f"The fit of {title} left out {plan.unit.count(fit.n_dropped)} of {plan.name}"
        yield Note("rows-dropped", f"{problem} with a missing value.")
    if derived.folds and {"observed_expected", "intercept"} & {*result.tidy.featured}:
        problem = (
            f"Fitting makes the mean risk of {title} right for these {plan.unit}, even if cross-validated"
        )
        effect = "That does not show that it is calibrated elsewhere"
        yield Note("calibrated-by-fit", f"{problem}. {effect}.", "Fit it to other data with `fit_on`.")
    for risk in (fit.score.inputs[at].score for at in fit.log_odds if fit.score.inputs[at].is_declared):
        problem = f"The equation of {title} takes {risk.title} as a plain number"
        remedy = f"If so, list it under `combine` as {{logit: {risk.name}}}."
        yield Note("risk-not-logit", f"{problem}. If it is a risk, its log odds would fit better.", remedy)


def _methods(derived: Derived, table: Dataset, is_compared: bool) -> Iterator[str]:
    fit, plan, unit = derived.fit, derived.fit.columns.plan, table.plan.unit
    title, cases = fit.score.title, next(iter(fit.cases.values()))
    inputs = listing(f"{'the log odds of ' * bool(terms.limits)}{terms.score.title}" for terms in fit.terms)
    weighted = "" if cases.sample.weights is cases.sample.frequency else "weighted "
    lead = f"{title} is the risk from a {weighted}logistic regression on {inputs}"
    if derived.folds:
        names = listing(map(plan.dictionary.title, plan.options.folds))
        folds = f"the {derived.folds} folds of {names}"
        folds = folds if names else f"{derived.folds} random folds that were stratified by class"
        unseen = "fold and its whole cluster" if plan.cluster else "fold"
        yield f"{lead}, cross-validated over {folds}: each {unit.one}'s fit left out its {unseen}."
    else:
        sizes = f"{plan.unit.count(cases.size)} ({cases.n_positive:,} positive)"
        yield f"{lead}, fitted to {sizes} of the source {quote(plan.name)}, from {fit.columns.origin}."
        if weights := listing(_weights(fit)):
            yield f"The fit of {title} was weighted for {weights}."
    yield "The intervals of a fitted score's measures hold its fits fixed."
    if plan.repeated_by:
        pooling = _POOLING[plan.repeated_by]
        yield f"Each {plan.repeated_by} had fits of its own, and coefficients were pooled by {pooling}."
    sandwich = "" if cases.sample.independent else ", from sandwich errors (Mancl and DeRouen, 2001)"
    yield f"Coefficients are from all the fitting {plan.unit}, with Wald intervals and tests{sandwich}."
    if fit.terms[1:]:
        yield (
            "Whether an input adds information was judged by the test of its coefficients (Pepe et al., "
            "2013), adjusted across the inputs of all equations (Holm, 1979)."
        )
        if risks := listing(fit.terms[at].score.title for at in fit.log_odds):
            yield f"For {title}, the tests also allowed for the log odds of {risks}, if a fit existed."
    if derived.folds and is_compared:
        yield "Nested scores were tested only if their coefficients clearly differed (Demler et al., 2012)."


def _weights(fit: Fit) -> Iterator[str]:
    options, cases = fit.columns.plan.options, next(iter(fit.cases.values()))
    if options.weight:
        yield "the sampling design"
    if cases.n_lost:
        yield "censoring" if cases.n_censored else "missing labels"
    if options.prevalence:
        yield f"a prevalence of {exact(options.prevalence)}"
