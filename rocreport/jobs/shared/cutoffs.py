"""The `cutoff` option, from what a spec says to a number and to words."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import key, listing, quote, suggest
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, fixed, number
from rocreport.sources.options.cutoff import Cutoff, Target
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.cautions import titles_by
from rocreport.sources.study.scores import Score
from rocreport.stats.curve import Curve
from rocreport.stats.rules import Choice, Rule, RuleName, Unreachable

MEASURES = {
    "youden": "Youden's J",
    "f1": "F1 score",
    "equal_error": "Gap between the error rates",
    "costs": "Expected cost per case",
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
    """A score's cut-off: the `rule` or number that the spec gave, and what came of it on `basis`.

    `prevalence` is the one that the rule used, if not the observed. A `yes_no` test needed no rule.
    """

    basis: Binary[Curve]
    given: Cutoff | None
    rule: Rule | float
    choice: Choice
    prevalence: float | None = None
    yes_no: bool = False

    @property
    def cutoff(self) -> float | None:
        return self.choice.cutoff

    @property
    def from_rows(self) -> bool:
        """Whether a rule chose it from rows, so that other rows would have given another."""
        return isinstance(self.rule, Rule) and self.basis.cases is not None

    def record(self) -> dict[str, float | None]:
        """Its row of a frame of cut-offs."""
        return {"cutoff": self.cutoff, "rounded": self.basis.rounded(self.cutoff)}

    def in_words(self, source: str | None = None) -> str:
        """Completes "The cut-off of S100B ...". `source` is where it was chosen, if not here."""
        where = f" of the source {source}" if source else ""
        if self.yes_no:
            return "was its more suspicious value, as it has only two"
        if not isinstance(self.rule, Rule):
            return f"was {self.basis.spell(self.rule)}, as given in the spec"
        if self.basis.cases is None:
            return f"was solved from the distributions{where} for {in_words(self.rule)}"
        return (
            f"was chosen among all observed scores{where} for {in_words(self.rule)}, "
            "ties going to the most specific"
        )


def settle(
    basis: Binary[Curve], given: Cutoff | None, prevalence: float | None = None, own: Score | None = None
) -> ChosenCutoff:
    """The job's cut-off, or else the score's own, or else a yes/no test's yes, or else Youden's.

    `own` is the score that it is for, where `basis` is its counterpart in another source.
    """
    score = own or basis.score
    at: Keys = ("cutoff",)
    if given is None and score.use.cutoff is not None:
        given, at = score.use.cutoff, (*score.at, "cutoff")
    if given is None and (yes := _yes(basis)) is not None:
        return ChosenCutoff(basis, None, yes, Choice(yes), yes_no=True)
    try:
        total = basis.cases.counts.total if basis.cases else None
        rule = interpret("youden" if given is None else given, score, total)
        if isinstance(rule, Rule) and rule.name == "top":
            prevalence = None  # A budget counts the cases that are there.
        return ChosenCutoff(basis, given, rule, choose(basis, rule, prevalence), prevalence)
    except SpecError as mistake:
        raise SpecError(mistake.message, *at) from None


def _yes(binary: Binary[Curve]) -> float | None:
    if len(binary.score.levels) == 2:
        return float(binary.score.sign > 0)
    if binary.cases is not None and len(binary.cases.counts.keys) == 2:
        return binary.cases.counts.threshold(1)
    return None


def interpret(cutoff: Cutoff, score: Score, total: float | None = None) -> Rule | float:
    """`total` is the amount of all cases, which a model does not have."""
    if isinstance(cutoff, Target):
        if cutoff.top is not None and total is None:
            problem = "`top` counts cases, but this source is a model"
            raise SpecError(f"{problem}. Give a rate, such as {{specificity: 0.99}}.", "cutoff")
        return cutoff.rule(total or 1)
    levels = [key(level) for level in score.levels]
    if key(str(cutoff)) in levels:
        return float(levels.index(key(str(cutoff))))
    if isinstance(cutoff, str) and key(cutoff) in _NAMED:
        return Rule(_NAMED[key(cutoff)])
    if isinstance(cutoff, str) or levels:
        fixed_form = f"a level of {quote(score.name)}" if levels else "a number without quotes"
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
        target = f"a {MEASURES[rule.name].lower()} ({rule.name}) of {exact(float(rule.value))}"
        problem = f"No cut-off of {quote(binary.score.name)} reaches {target}"
        raise SpecError(
            f"{problem}: the highest is {fixed(error.best)}. Lower the target.", "cutoff"
        ) from None


def in_words(rule: Rule) -> str:
    """What the rule chooses for."""
    target = exact(float(rule.value))
    if rule.name == "costs":
        times = number(float(rule.value / (1 - rule.value)))
        return f"the least expected cost, with a false negative costing {times} times a false positive"
    return {
        "youden": "the largest Youden's J (sensitivity + specificity − 1)",
        "f1": "the largest F1 score",
        "equal_error": "the least gap between the false-positive and false-negative rates",
        "sensitivity": f"the best specificity at a sensitivity of at least {target}",
        "specificity": f"the best sensitivity at a specificity of at least {target}",
        "ppv": f"the best sensitivity at a positive predictive value of at least {target}",
        "npv": f"the best specificity at a negative predictive value of at least {target}",
        "top": f"the most cases flagged within a budget of {exact(rule.budget)}",
        "joint_false_alarm": "the best sensitivity at a joint P(FA), P(negative) × false-positive "
        f"rate, of at most {target}",
    }[rule.name]


def sentences(chosen: Sequence[ChosenCutoff], source: str | None = None) -> list[str]:
    """For the methods: one sentence for the scores that got their cut-offs alike."""
    alike = titles_by((cutoff.in_words(source), cutoff.basis) for cutoff in chosen)
    return [f"The cut-off of {titles} {words}." for words, titles in alike.items()]


def flattery(chosen: Sequence[ChosenCutoff]) -> list[Note]:
    """For jobs that do not measure how much a cut-off gains from being chosen on the same rows."""
    if not (titles := [cutoff.basis.score.title for cutoff in chosen if cutoff.from_rows]):
        return []
    problem = f"The cut-off of {listing(titles, most=4)} was chosen from these data"
    effect = "so results at it tend to look better than they will on new cases"
    return [Note("cutoff-chosen", f"{problem}, {effect}. A `threshold` job shows by how much.")]
