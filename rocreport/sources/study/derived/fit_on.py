"""The score option `fit_on`: the other source must have the same outcome, and none of the judged rows."""

import math
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import polars as pl
from scipy.special import bdtrc

from rocreport.base.errors import SpecError
from rocreport.base.names import key, plural, quote, quoted
from rocreport.sources.options.follow_up import SECONDS
from rocreport.sources.shape.plan import Plan
from rocreport.sources.stores.base import InMemory
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.derived import held_out
from rocreport.sources.study.overlap import overlap
from rocreport.sources.study.scores import Input, Score
from rocreport.stats.arrays import Floats

# The level of the test for copied rows. It is so low because its verdict stops the report.
_LEVEL = 1e-6


@dataclass(frozen=True)
class FitOn:
    """A `score` of the `judged` table, and the table that it is fitted to."""

    score: Score
    judged: Columns
    fitting: Columns

    def _refuse(self, problem: str) -> NoReturn:
        raise SpecError(f"The source {quote(self.fitting.plan.name)} {problem}", *self.score.at, "fit_on")

    def _refuse_overlap(self, shared: str, remedy: str, sign: str = "") -> NoReturn:
        problem = f"shares {shared} with {quote(self.judged.plan.name)}{sign}"
        otherwise = "or remove `fit_on` to cross-validate"
        self._refuse(f"{problem}, so the fit would be judged on its own data. {remedy}, {otherwise}.")

    def opened(self) -> tuple[Columns, list[Input]]:
        """The fitting table at the judged table's horizon, and the inputs as it declares them."""
        if self.fitting.plan.name == self.judged.plan.name:
            remedy = "Name another source, or remove `fit_on` to cross-validate."
            self._refuse(f"is this one, and a fit would look too good on its own rows. {remedy}")
        if not isinstance(self.fitting.store, InMemory):
            remedy = "Collect the frame, or drop `round`."
            self._refuse(f"is reduced to counts, but a fit needs its rows. {remedy}")
        self._require_one_positive()
        plan = self._at_judged_horizon()
        inputs = [self._counterpart(given, plan) for given in self.score.inputs]
        store = self.fitting.store.with_own_rows([given.column for given in inputs])
        # In this fit only, the weights for censoring and for missing labels depend on these inputs too.
        borrowed = tuple(given.score for given in inputs)
        return replace(self.fitting, plan=plan, store=store, borrowed=borrowed), inputs

    def _require_one_positive(self) -> None:
        judged, fitting, theirs = self.judged, self.fitting, self.fitting.sides(self.fitting.rows).positive
        if key(judged.plan.options.label_name) != key(fitting.plan.options.label_name):
            return
        if set(map(key, theirs)) & set(map(key, judged.sides(judged.rows).negative)):
            problem = f"takes {quoted(theirs, 'or')} as positive, and this one does not"
            self._refuse(f"{problem}. Give both the same `positive`.")

    def _at_judged_horizon(self) -> Plan:
        ours, theirs = self.judged.plan, self.fitting.plan
        if not (ours.time and theirs.time):
            if theirs.options.horizons[1:]:
                self._refuse("has several horizons, and this one has no follow-up. Give it one `horizon`.")
            return theirs
        for plan in map(theirs.at_horizon, theirs.options.horizons):
            pair = [own.worded_horizon for own in (ours, plan)]
            have_units = all(horizon.unit in SECONDS for horizon in pair)
            lengths = (
                [own.length[1] for own in pair] if have_units else [ours.horizon_time, plan.horizon_time]
            )
            if math.isclose(lengths[0] or 0, lengths[1] or 0):
                return plan
        remedy = "Give both the same `horizon`, with a unit if their times are in different ones."
        self._refuse(f"lacks the horizon {ours.options.horizons[-1].key}. {remedy}")

    def _counterpart(self, given: Input, plan: Plan) -> Input:
        """An input as the fitting source declares it. One that it does not declare is read alike in both."""
        ours = given.score
        theirs = next((own for own in plan.scores if key(own.name) == key(ours.name)), ours)
        if theirs.inputs:
            self._refuse(f"derives its {quote(ours.name)}. Fit on one that has it as a column.")
        if given.as_logit and theirs.sign != ours.sign:
            self._refuse(f"gives {quote(ours.name)} another `direction`. Make them alike.")
        if not given.as_logit and theirs.scale != ours.scale:
            self._refuse(f"gives {quote(ours.name)} another `scale`. Make them alike.")
        return given._replace(score=theirs)

    def require_other_rows(self) -> None:
        """Refuses two sources that take the same rows of one table, or the same clusters."""
        if common := overlap(self.judged, self.fitting):
            self._refuse_overlap(*common)

    def require_no_copies(self, judged: Floats, fitting: Floats) -> None:
        """Refuses rows that were copied from one table to the other. Both arrays are terms by rows.

        Take the pairs of rows with equal inputs. By chance, at most half of them would span both tables, and
        some of those would differ in their outcomes, which copies never do.
        """
        if not self.judged.plan.label:
            return
        tables = _tally(self.judged, judged, 1), _tally(self.fitting, fitting, -1)
        terms = pl.selectors.starts_with("term")
        sums = pl.concat(tables).group_by(terms).sum().drop(terms)
        cases, positives, surplus, positive_surplus = sums.to_numpy().T
        is_pair = cases == 2
        within = np.count_nonzero(is_pair & (surplus != 0))
        unlike = np.count_nonzero(is_pair & (surplus == 0) & (positives == 1))
        alike = np.count_nonzero(is_pair) - within - unlike
        sign = ", to judge by their inputs and labels"
        if not (surplus.any() or positive_surplus.any()):
            self._refuse_overlap("all its rows", "Fit on other rows", sign)
        if unlike <= within and alike and bdtrc(alike - 1, alike + within, 0.5) < _LEVEL:
            self._refuse_overlap(f"about {plural(int(alike), 'row')}", "Keep each in one table only", sign)


def _tally(columns: Columns, terms: Floats, side: int) -> pl.DataFrame:
    """The first repeat's complete rows: terms, cases, positives, and both counts times `side` (1 or -1)."""
    rows = columns.rows
    outcome, index = held_out.outcomes(columns, rows), next(iter(held_out.by_repeat(columns, rows).values()))
    index = index[(outcome[index] != held_out.NO_OUTCOME) & ~np.isnan(terms[:, index]).any(axis=0)]
    cases = rows.frequencies()[index]
    positives = cases * (outcome[index] == 0)
    # Single precision, since a copy may have been saved with fewer digits.
    keys = {f"term{at}": pl.Series(line[index]).cast(pl.Float32) for at, line in enumerate(terms)}
    sums = {"cases": cases, "positives": positives, "surplus": side * cases, "gain": side * positives}
    return pl.DataFrame(keys | sums)
