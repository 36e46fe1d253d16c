"""The `cutoff` option, from what a spec says to a number and to words."""

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, suggest
from rocreport.base.numbers import exact, fixed, number
from rocreport.sources.binary import Binary
from rocreport.sources.cutoff import Cutoff, Target
from rocreport.sources.scores import Score
from rocreport.stats import rules
from rocreport.stats.counts import Counts
from rocreport.stats.models.pair import Pair
from rocreport.stats.rules import Choice, Rule

MEASURES = {
    "youden": "Youden's J",
    "f1": "F1 score",
    "costs": "Expected cost per case",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "joint_false_alarm": "Joint P(FA)",
}


def interpret(cutoff: Cutoff, score: Score) -> Rule | float:
    if isinstance(cutoff, Target):
        return cutoff.rule
    levels = [key(each) for each in score.levels]
    if key(str(cutoff)) in levels:
        return float(levels.index(key(str(cutoff))))
    if isinstance(cutoff, str) and key(cutoff) in ("youden", "f1"):
        return Rule("youden" if key(cutoff) == "youden" else "f1")
    if isinstance(cutoff, str) or levels:
        fixed_form = f"a level of {quote(score.name)}" if levels else "a number without quotes"
        hint = suggest(str(cutoff), ["youden", "f1", *score.levels], "names")
        forms = f"Give {fixed_form}, a rule's name, or a target such as {{sensitivity: 0.9}}"
        raise SpecError(f"{quote(cutoff)} is not a cut-off. {forms}. {hint}", "cutoff")
    return cutoff


def choose(binary: Binary[Counts | Pair], rule: Rule | float, prevalence: float | None) -> Choice:
    if not isinstance(rule, Rule):
        return Choice(rule)
    try:
        if isinstance(binary.curve, Pair):
            return binary.curve.choose(rule, prevalence)
        return rules.choose(binary.curve, rule, prevalence)
    except rules.Unreachable as error:
        target = f"a {MEASURES[rule.name].lower()} ({rule.name}) of {exact(float(rule.value))}"
        problem = (
            f"No cut-off of {quote(binary.score.name)} reaches {target}: the highest is {fixed(error.best)}"
        )
        raise SpecError(f"{problem}. Lower the target.", "cutoff") from None


def in_words(rule: Rule) -> str:
    """What the rule chooses for."""
    target = exact(float(rule.value))
    if rule.name == "costs":
        times = number(float(rule.value / (1 - rule.value)))
        return f"the least expected cost, with a false negative costing {times} times a false positive"
    return {
        "youden": "the largest Youden's J (sensitivity + specificity − 1)",
        "f1": "the largest F1 score",
        "sensitivity": f"the best specificity at a sensitivity of at least {target}",
        "specificity": f"the best sensitivity at a specificity of at least {target}",
        "ppv": f"the best sensitivity at a positive predictive value of at least {target}",
        "joint_false_alarm": "the best sensitivity at a joint P(FA), P(negative) × false-positive "
        f"rate, of at most {target}",
    }[rule.name]
