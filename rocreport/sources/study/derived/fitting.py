"""Scores that `recalibrate` or `combine` other columns, by a fit that has not seen the rows it scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy.special import expit

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import plural, quote, quoted
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.study.binary import cases_of
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.derived import held_out
from rocreport.sources.study.derived.fit_on import FitOn
from rocreport.sources.study.derived.terms import Terms
from rocreport.sources.study.design import repeats, sampling
from rocreport.sources.study.scores import Input, Score
from rocreport.stats.arrays import Floats, Mask
from rocreport.stats.cases import Cases
from rocreport.stats.fits.regression import Coefficients, Regression
from rocreport.stats.intervals.joint import Equality


@dataclass(frozen=True, eq=False)
class Fit:
    """A derived `score`, fitted to a table: once, or once in each repeat.

    `values` is terms by rows, for all of the table's rows. `cases` has each repeat's complete rows, and
    `n_dropped` counts the incomplete ones.
    """

    score: Score
    columns: Columns
    terms: Sequence[Terms]
    values: Floats
    cases: Mapping[str, Cases]
    n_dropped: int

    @classmethod
    def of(cls, score: Score, columns: Columns, rows: Rows, inputs: Sequence[Input]) -> "Fit":
        scores = [given.score for given in inputs]
        table, having = Dataset(columns).sharing(scores), f"all the inputs of {quote(score.name)}"
        whole = cases_of(binary := table.binary(scores[0]))
        sampling.check_horizon(columns, rows, whole.sample)
        repeats.require_same_cases(columns, whole.sample, f"a label and {having}")
        cases = {name: cases_of(view.binary(scores[0])) for name, view in table.repeats.items()}
        cases = {name: own for name, own in cases.items() if own.size} or {"": whole}
        if lacking := [name for name, own in cases.items() if not own.counts.has_both]:
            problem = f"The rows of {columns.origin} that have {having} lack a class"
            remedy = "Give it rows of both, or columns with fewer gaps."
            raise SpecError(f"{problem}{_within(columns, lacking[0])}. {remedy}", *score.at)
        terms = [Terms.of(table, given) for given in inputs]
        if (count := sum(len(own.names) for own in terms)) > limits.SCORES:
            problem = f"{quote(score.name)} would have {count:,} terms, but the limit is {limits.SCORES}"
            raise SpecError(f"{problem}. Merge rare values of its text columns.", *score.at)
        return cls(score, columns, terms, _matrix(terms, columns, rows, scores), cases, binary.n_dropped)

    @property
    def places(self) -> list[list[int]]:
        """The indices of each input's coefficients. The intercept has index 0."""
        ends = accumulate((len(own.names) for own in self.terms), initial=1)
        return [list(range(*pair)) for pair in pairwise(ends)]

    def _regressions(self, values: Floats) -> dict[str, Regression]:
        return {
            name: Regression(values[:, cases.sample.index], cases.rows.positive, cases.sample)
            for name, cases in self.cases.items()
        }

    def _pooled(self, regressions: Mapping[str, Regression]) -> Coefficients:
        return Coefficients.of([*regressions.values()], imputed=self.columns.plan.repeated_by == "imputation")

    @cached_property
    def regressions(self) -> dict[str, Regression]:
        return self._regressions(self.values)

    @cached_property
    def estimates(self) -> Coefficients:
        """The coefficients from all the fitting rows, pooled over repeats."""
        return self._pooled(self.regressions)

    @cached_property
    def log_odds(self) -> dict[int, Floats]:
        """The log odds of each input that looks like a risk but enters untransformed, by its position."""
        pairs = zip(self.terms, self.places, strict=True)
        logits = (terms.log_odds(self.values[places[0] - 1]) for terms, places in pairs)
        return {at: values for at, values in enumerate(logits) if values is not None}

    @cached_property
    def added_values(self) -> list[Equality]:
        """For each input, the test that it adds nothing to the others.

        The log odds of any risk enter too, or a marker could seem useful just by mending its scale.
        """
        logits = list(self.log_odds.values())
        regressions = self._regressions(np.vstack([self.values, *logits])) if logits else {}
        if not regressions or any(own.coefficients() is None for own in regressions.values()):
            return list(map(self.estimates.test, self.places))
        places = self.places
        for place, at in enumerate(self.log_odds, len(self.values) + 1):
            places[at].append(place)
        return list(map(self._pooled(regressions).test, places))

    def solved(self, repeat: str, kept: Mask | None = None) -> Floats:
        """The coefficients in one repeat, fitted to all its rows or to those `kept`. Raises if none exist."""
        regression = self.regressions[repeat]
        if kept is not None:
            self.solved(repeat)  # If the fit to all rows fails, report that and do not blame a fold.
            kept = kept[regression.sample.index]
        if (coefficients := regression.coefficients(kept)) is not None:
            return coefficients
        within = _within(self.columns, repeat)
        problem = f"{quote(self.score.name)} cannot be fitted to {self.columns.origin}{within}"
        without = "" if kept is None else " without one of its folds"
        cause = self._cause(regression, True if kept is None else kept)
        raise SpecError(f"{problem}{without}: {cause}", *self.score.at)

    def _cause(self, regression: Regression, kept: Mask | bool) -> str:
        used = (regression.weights > 0) & kept
        count, is_positive = regression.sample.count, regression.positive
        positives, negatives = count(used & is_positive), count(used & ~is_positive)
        if not (positives or negatives):
            problem = "no rows are left, since that fold has all rows or a part of every cluster"
            return f"{problem}. Give several folds of whole clusters, or use `fit_on`."
        sizes = f"{plural(positives, 'positive')} and {plural(negatives, 'negative')}"
        if not (positives and negatives):
            return f"that leaves {sizes}. Give more rows of the rarer class, or use `fit_on`."
        if (at := regression.redundant(kept)) is not None:
            term = quote([name for own in self.terms for name in own.names][at])
            is_constant = not np.ptp(self.values[at, regression.sample.index][used])
            fault = "has the same value in every row" if is_constant else "follows from the columns before it"
            return f"{term} {fault}. Leave it out, or merge it with another value."
        problem = f"{quoted(own.score.name for own in self.terms)} can separate some or all of its {sizes}"
        remedy = "Use fewer columns or more rows, or merge values that only one class has."
        return f"{problem} without overlap, so a coefficient would be infinite. {remedy}"


def _within(columns: Columns, repeat: str) -> str:
    return f" for the {columns.plan.repeated_by} {quote(repeat)}" if repeat else ""


@dataclass(frozen=True, eq=False)
class Derived:
    """Each row's risk, and the `fit` to all the fitting rows. With `fit_on`, there are no `folds`.

    `clipping` says what became of risks of 0 and 1. If `by_repeat`, each repeat had its own fit.
    """

    risks: Floats
    fit: Fit
    clipping: Sequence[str]
    by_repeat: bool
    folds: int | None = None


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits a spec's derived scores. `table` opens a source by its name, and the keys that name it."""

    table: Callable[..., Dataset]
    seed: int

    @remembered
    def __call__(self, rows: Rows, score: Score, columns: Columns) -> Derived:
        inputs = _as_read(columns, rows, score.inputs)
        if name := score.use.fit_on:
            pair = FitOn(score, columns, self.table(name, *score.at, "fit_on").columns)
            return self._from_another(pair, rows, inputs)
        fit, fold = Fit.of(score, columns, rows, inputs), held_out.folds(columns, rows, self.seed)
        risks, by_repeat = np.full(len(rows), np.nan), held_out.by_repeat(columns, rows)
        for repeat in fit.cases:
            for index, kept in held_out.splits(columns, rows, fold, by_repeat[repeat]):
                risks[index] = _risks(fit.solved(repeat, kept), fit.values[:, index])
        clipping = _clipping(fit, columns, rows, inputs)
        return Derived(risks, fit, clipping, bool(columns.plan.repeat), len(np.unique(fold)))

    def _from_another(self, pair: FitOn, rows: Rows, inputs: Sequence[Input]) -> Derived:
        columns, (other, theirs) = pair.judged, pair.opened()
        pair = FitOn(pair.score, columns, other)
        pair.require_other_rows()
        fit = Fit.of(pair.score, other, other.rows, theirs := _as_read(other, other.rows, theirs))
        values = _matrix(fit.terms, columns, rows, [given.score for given in inputs])
        pair.require_no_copies(values, fit.values)
        equations = {repeat: fit.solved(repeat) for repeat in fit.cases}
        risks, indices = _risks(fit.estimates.values, values), held_out.by_repeat(columns, rows)
        # Readers and runs match between sources by name. Imputations with one number are unrelated.
        way = columns.plan.repeated_by
        by_repeat = way in ("reader", "run") and way == other.plan.repeated_by and {*indices} <= {*equations}
        for repeat, index in indices.items() if by_repeat else ():
            risks[index] = _risks(equations[repeat], values[:, index])
        clipping = _clipping(fit, columns, rows, inputs) or _clipping(fit, other, other.rows, theirs)
        return Derived(risks, fit, clipping, by_repeat)


def _as_read(columns: Columns, rows: Rows, inputs: Sequence[Input]) -> list[Input]:
    return [given._replace(score=columns.as_read(rows, given.score)) for given in inputs]


def _matrix(terms: Sequence[Terms], columns: Columns, rows: Rows, scores: Sequence[Score]) -> Floats:
    return np.vstack([own.values(columns, rows, score) for own, score in zip(terms, scores, strict=True)])


def _clipping(fit: Fit, columns: Columns, rows: Rows, inputs: Sequence[Input]) -> list[str]:
    pairs = zip(fit.terms, inputs, strict=True)
    return [sentence for terms, given in pairs for sentence in terms.clipping(columns, rows, given.score)]


def _risks(coefficients: Floats, values: Floats) -> Floats:
    """Summed term by term, since a matrix product could round equal rows differently and break their tie."""
    return np.asarray(expit(coefficients[0] + (coefficients[1:, None] * values).sum(axis=0)))
