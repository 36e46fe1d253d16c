"""The `cutoff` option, from what a spec says to a number and to words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import cast

from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import index_of, key, listing, quote, suggest
from rocreport.base.notes import Note
from rocreport.base.numbers import as_percent, exact, fixed, level, number
from rocreport.jobs.shared import measures
from rocreport.jobs.shared.breakdown import ScorePart
from rocreport.jobs.shared.costs import StatedCosts, estimate_cost
from rocreport.results.tidy import Record
from rocreport.sources.models.model import Model
from rocreport.sources.options.cutoff import Cutoff, Target
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.dataset import Dataset, risk_of
from rocreport.sources.study.reporting.data_notes import titles_by
from rocreport.sources.study.scores import Score
from rocreport.stats.cases import Cases
from rocreport.stats.curve import Curve
from rocreport.stats.cutoffs import order_statistic
from rocreport.stats.cutoffs.prices import Prices, cheapest
from rocreport.stats.cutoffs.rules import Choice, Rule, RuleName, Unreachable
from rocreport.stats.intervals.curves import CutoffSpread, cutoff_spread
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.intervals.rechosen import Chooser
from rocreport.stats.measures.base import CellMeasure, Measure
from rocreport.stats.measures.expected_cost import ExpectedCost

# The title of the quantity that each rule optimises or targets.
CRITERIA = {
    "youden": "Youden's J",
    "f1": "F1 score",
    "equal_error": "Gap between the error rates",
    "costs": "Mean expected cost",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "top": "Share flagged",
    "joint_false_alarm": "Joint P(FA)",
}
_NAMED: dict[str, RuleName] = {"youden": "youden", "f1": "f1", "equal_error": "equal_error"}


@dataclass(frozen=True)
class ChosenCutoff:
    """A score's cut-off: the `choice` that its `rule` made on `basis`. A fixed cut-off has no rule.

    `prevalence` is the one that the rule used, if not the observed one. A `yes_no` test needed no rule.
    `prices` are the `costs` of the basis's rows. They are read only if they choose the cut-off, or if the
    basis is the job's own source.
    """

    basis: Binary[Curve]
    given: Cutoff | None
    rule: Rule | None
    choice: Choice
    prevalence: float | None = None
    yes_no: bool = False
    costs: StatedCosts | None = None
    prices: Prices | None = None

    @property
    def cutoff(self) -> float | None:
        return self.choice.cutoff

    @property
    def from_rows(self) -> bool:
        """Whether a rule chose the cut-off from a sample, so that it has sampling error."""
        return self.rule is not None and self.basis.cases is not None

    @property
    def chooser(self) -> Chooser:
        """What chooses the cut-off again in each resample. The basis must be a table."""
        assert self.basis.cases
        cases = self.prices.attached_to(self.basis.cases) if self.prices else self.basis.cases
        as_risks = partial(risk_of, self.basis.score)
        return Chooser(cases, self.cutoff, self.rule, self.prevalence, as_risks, self.prices)

    def estimate(
        self, part: ScorePart, name: str, kind: type[Measure], prevalence: float | None = None
    ) -> None:
        """Estimates a measure at this cut-off, on all rows or in a group."""
        if kind is ExpectedCost and self.costs:
            estimate_cost(part, self.costs, self.cutoff, prevalence)
        else:
            measures.estimate(part, name, kind, self.cutoff, prevalence)

    def spread(self, estimator: Estimator) -> CutoffSpread | None:
        """The cut-off's bootstrap interval and out-of-bag rates, if a rule chose it from a sample."""
        if not (self.basis.cases and self.rule):
            return None
        choice = self.rule, self.prevalence, self.cutoff
        return cutoff_spread(self.chooser.cases, *choice, estimator.resampler, estimator.confidence)

    @property
    def shortfall_chance(self) -> float | None:
        """An upper bound on the chance that the true sensitivity or specificity is below its target."""
        return next((row["shortfall_chance"] for row in self.targets()), None)

    def targets(self, option: str = "cutoff") -> list[Record]:
        """A row for the frame `targets`, if a sample chose the cut-off for a sensitivity or specificity."""
        rule, cases = self.rule, self.basis.cases
        if not (cases and rule and rule.is_of_one_class and rule.value):
            return []
        target, size, chance = rule.assures or float(rule.value), _equal_cases(cases, rule), None
        if size:
            chance = order_statistic.shortfall_chance(target, math.ceil(rule.value * size), size)
        of = {"option": option, "measure": rule.name, "target": target, "assured": rule.assures is not None}
        return [of | {"n": size, "shortfall_chance": chance}]

    def record(self) -> dict[str, float | None]:
        """A row for the frame `cutoffs`."""
        return {"cutoff": self.cutoff, "rounded": self.basis.rounded(self.cutoff)}

    def in_words(self, source: str | None = None) -> str:
        """Completes "The cut-off of S100B ...". `source` is where it was chosen, if not here."""
        where = f" of the source {source}" if source else ""
        if self.yes_no:
            return "was its more suspicious value, as it has only two"
        if self.rule is None:
            return f"was set at {self.basis.spell(cast(float, self.cutoff))}"
        aim = in_words(self.rule)
        if self.rule.name == "costs" and self.costs and self.costs.costs.prices_right_calls:
            aim = in_words(Rule("costs"))
        if self.basis.cases is None:
            return f"was solved from the distributions{where} for {aim}"
        return f"was chosen among all observed scores{where} for {aim}, ties going to the most specific"


def settle(
    basis: Binary[Curve],
    given: Cutoff | None,
    confidence: float,
    prevalence: float | None = None,
    own: Score | None = None,
    *,
    source: Dataset | Model | None = None,
    costs: StatedCosts | None = None,
) -> ChosenCutoff:
    """The job's cut-off, or else the score's own, a yes/no test's yes, the cheapest, or Youden's.

    With `choose_on`, `basis` is from the other source, and `own` is the score in the job's source. Columns of
    costs are read from `source`, which holds the basis. A job's `costs` replace those in a score's cut-off.
    """
    score = own or basis.score
    at: Keys = ("cutoff",)
    if given is None and score.use.cutoff is not None:
        given, at = score.use.cutoff, (*score.at, "cutoff")
    yes, in_cutoff = _yes(basis) if given is None else None, StatedCosts.within(given, at)
    costs = costs or in_cutoff
    is_cheapest = bool(in_cutoff or (costs and given is None and yes is None))
    prices = costs.prices(source, basis.score) if costs and (is_cheapest or own is None) else None
    if yes is not None:
        return ChosenCutoff(basis, None, None, Choice(yes), prevalence, True, costs, prices)
    try:
        total = basis.cases.counts.total if basis.cases else None
        if costs and is_cheapest:
            at = costs.at
            rule: Rule | float = costs.costs.rule()
        else:
            rule = interpret("youden" if given is None else given, score, total)
        if not isinstance(rule, Rule):
            return ChosenCutoff(basis, given, None, Choice(rule), prevalence, False, costs, prices)
        if isinstance(given, Target) and given.assured and rule.value:
            rule = _assured(rule, basis, confidence)
        if rule.budget >= 1:
            _require_room(rule, basis)
            prevalence = None  # A budget counts the cases that are there.
        if is_cheapest and prices and prices.vary and basis.cases:
            choice = cheapest(basis.cases, prices, prevalence)
        else:
            choice = choose(basis, rule, prevalence)
        return ChosenCutoff(basis, given, rule, choice, prevalence, False, costs, prices)
    except SpecError as mistake:
        raise SpecError(mistake.message, *at) from None


def _require_room(rule: Rule, basis: Binary[Curve]) -> None:
    """Refuses a `top` that was meant as a number of rows, but exceeds the sum of their weights."""
    assert basis.cases
    if rule.value > 1 - 1e-9 and rule.budget < (size := basis.cases.size):
        problem = f"`top` counts weight, and all {size:,} rows weigh only {number(basis.cases.counts.total)}"
        remedy = f"Give a share under 1, such as {number(rule.budget / size, 2)}."
        raise SpecError(f"{problem}, so every one would be flagged. {remedy}")


def _equal_cases(cases: Cases, rule: Rule) -> int | None:
    """The size of the class that the rule targets, if its cases are independent and of equal weight."""
    sample, of_positives = cases.sample, rule.name == "sensitivity"
    size, worth = (cases.n_negative, cases.n_positive)[of_positives], cases.effective_sizes[not of_positives]
    are_unrelated = not sample.design.ties_rows and sample.censoring is None and sample.repeats == 1
    return size if are_unrelated and math.isclose(size, worth) else None


def _assured(rule: Rule, basis: Binary[Curve], confidence: float) -> Rule:
    """The rule with its target raised, so that new cases reach the one asked for with this confidence."""
    assert basis.cases
    target, side = float(rule.value), "positives" if rule.name == "sensitivity" else "negatives"
    if target == 1:
        raise SpecError(f"No number of {side} can assure a {rule.name} of 1. Lower the target.")
    if (size := _equal_cases(basis.cases, rule)) is None:
        problem = f"`assured` needs independent {side} of equal weight"
        cause = "but this source has unequal weights, clusters, strata, repeats or follow-up"
        raise SpecError(f"{problem}, {cause}. Remove it, and read the interval of the {rule.name}.")
    if (hits := order_statistic.assuring_hits(target, size, confidence)) is None:
        aim = f"Assuring a {rule.name} of {exact(target)} with {level(confidence)} confidence"
        needed = f"at least {order_statistic.cases_needed(target, confidence):,} {side}"
        problem = f"{aim} takes {needed}, but {quote(basis.score.name)} has {size:,}"
        raise SpecError(f"{problem}. Lower the target, or remove `assured`.")
    return Rule(rule.name, Fraction(hits, size), assures=target)


def _yes(binary: Binary[Curve]) -> float | None:
    """The value that means "yes", if the score has only two."""
    if len(binary.score.levels) == 2:
        return float(binary.score.sign > 0)
    if binary.cases is not None and len(binary.cases.counts.keys) == 2:
        return binary.cases.counts.threshold(1)
    return None


def interpret(cutoff: Cutoff, score: Score, total: float | None = None) -> Rule | float:
    """The option as a rule or a fixed cut-off. `total` is the weight of all cases, or None for a model."""
    if isinstance(cutoff, Target):
        if (cutoff.top or 0) >= 1 and total is None:
            problem = "`top` counts cases, but this source is a model"
            raise SpecError(f"{problem}. Give a share under 1, such as {{top: 0.05}}.", "cutoff")
        if costs := StatedCosts.within(cutoff, ("cutoff",)):
            costs.prices(None, score)  # Refuses a column.
        if cutoff.assured and total is None:
            problem = "`assured` allows for the chance in a sample, but this source is a model"
            raise SpecError(f"{problem}, whose rates are exact. Remove it.", "cutoff")
        return cutoff.rule(total or 1)
    if (rank := index_of(str(cutoff), score.levels)) is not None:
        return float(rank)
    if isinstance(cutoff, str) and key(cutoff) in _NAMED:
        return Rule(_NAMED[key(cutoff)])
    if isinstance(cutoff, str) or score.levels:
        fixed_form = f"a level of {quote(score.name)}" if score.levels else "a number without quotes"
        hint = suggest(str(cutoff), [*_NAMED, *score.levels], "names")
        forms = f"Give {fixed_form}, a rule's name, or a target such as {{sensitivity: 0.9}}"
        raise SpecError(f"{quote(cutoff)} is not a cut-off. {forms}. {hint}", "cutoff")
    return cutoff


def choose(binary: Binary[Curve], rule: Rule | float, prevalence: float | None) -> Choice:
    if not isinstance(rule, Rule):
        return Choice(rule)
    try:
        return binary.curve.choose(rule, prevalence)
    except Unreachable as error:
        target = f"a {CRITERIA[rule.name].lower()} ({rule.name}) of {exact(float(rule.value))}"
        problem = f"No cut-off of {quote(binary.score.name)} reaches {target}"
        raise SpecError(
            f"{problem}: the highest is {fixed(error.best)}. Lower the target.", "cutoff"
        ) from None


def in_words(rule: Rule) -> str:
    """The rule's aim. Completes "The cut-off was chosen for ..."."""
    target = exact(float(rule.value))
    if rule.assures is not None:
        target = f"{exact(rule.assures)} in new data, at the report's confidence level"
    if rule.name == "costs" and rule.value:
        times = number(float(rule.value / (1 - rule.value)))
        return f"the least expected cost, with a false negative costing {times} times a false positive"
    budget = as_percent(rule.budget) if rule.budget < 1 else exact(rule.budget)
    return {
        "costs": "the least expected cost",
        "youden": "the largest Youden's J (sensitivity + specificity − 1)",
        "f1": "the largest F1 score",
        "equal_error": "the least gap between the false-positive and false-negative rates",
        "sensitivity": f"the best specificity at a sensitivity of at least {target}",
        "specificity": f"the best sensitivity at a specificity of at least {target}",
        "ppv": f"the best sensitivity at a positive predictive value of at least {target}",
        "npv": f"the best specificity at a negative predictive value of at least {target}",
        "top": f"the most flagged within a budget of {budget}",
        "joint_false_alarm": "the best sensitivity at a joint P(FA), P(negative) × false-positive "
        f"rate, of at most {target}",
    }[rule.name]


def sentences(chosen: Sequence[ChosenCutoff], source: str | None = None) -> list[str]:
    """The methods' sentences on the cut-offs. Scores with the same rule share a sentence."""
    alike = titles_by((cutoff.in_words(source), cutoff.basis) for cutoff in chosen)
    methods = [f"The cut-off of {titles} {words}." for words, titles in alike.items()]
    return [*methods, *shortfall_method(chosen)]


def shortfall_method(chosen: Iterable[ChosenCutoff]) -> list[str]:
    text = "The chance of falling short of a target in new data was bounded by an order statistic"
    is_bounded = any(cutoff.shortfall_chance is not None for cutoff in chosen)
    return [f"{text} (Tong, Feng and Li, 2018)."] if is_bounded else []


def flattery(chosen: Sequence[ChosenCutoff]) -> list[Note]:
    """A note on the optimism of cut-offs chosen from these data, for jobs that do not tabulate it."""
    if not (titles := [cutoff.basis.score.title for cutoff in chosen if cutoff.from_rows]):
        return []
    problem = f"The cut-off of {listing(titles, most=4)} was chosen from these data"
    effect = "so results at it tend to look too good"
    return [Note("cutoff-chosen", f"{problem}, {effect}.")]


def choosers(chosen: Mapping[ScorePart, ChosenCutoff]) -> dict[ScorePart, Chooser] | None:
    """What a paired test needs to choose the cut-offs again, or None if none was chosen from the data."""
    if not any(cutoff.from_rows for cutoff in chosen.values()):
        return None
    return {part: cutoff.chooser for part, cutoff in chosen.items()}


def out_of_bag(part: ScorePart, spread: CutoffSpread) -> dict[str, float | None]:
    """Records the part's measures at the out-of-bag sensitivity and specificity, and returns them."""
    values: dict[str, float | None] = {}
    prevalence = part.binary.curve.prevalence
    for name, measure in part.measures.items():
        # The value of a cut-off as a risk differs between resamples, so averaged rates do not give those.
        if not isinstance(measure, CellMeasure) or measure.needs_risk:
            continue
        values[name] = None
        if name == part.flagged and part.flags_unlabelled():
            continue  # The rates would give the share of the labelled rows alone.
        if isinstance(measure, ExpectedCost) and spread.costs:
            share = measure.prevalence or prevalence
            values[name] = share * spread.costs[0] + (1 - share) * spread.costs[1]
        elif spread.sensitivity is not None and spread.specificity is not None:
            values[name] = at_rates(measure, (spread.sensitivity, 1 - spread.specificity), prevalence)
        part.record(name, Measured(values[name]), variant="out_of_bag")
    return values


def at_rates(measure: CellMeasure, rates: Iterable[float], prevalence: float) -> float | None:
    """The measure at a sensitivity and false-positive rate."""
    se, fpr = map(float, rates)
    positives, negatives = prevalence, 1 - prevalence
    return measure.of_cells((positives * se, negatives * fpr, positives * (1 - se), negatives * (1 - fpr)))


def out_of_bag_method(cases: Cases, estimator: Estimator) -> str:
    resampling = estimator.resampler.in_words(cases, within_classes=True)
    return (
        f"Out-of-bag values come from choosing the cut-offs again in {resampling}, and trying each choice on "
        "what its resample left out (Thiele and Hirschfeld, 2021)."
    )
