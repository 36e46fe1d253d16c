"""A result's keys in a reader's words: `scores.x.out_of_bag.auc` is "AUC, x, out of bag"."""

from collections.abc import Sequence

from rocreport.results.result import Result
from rocreport.results.text import CELLS
from rocreport.results.tidy import Tidy

# For the keys that are no measure of their job, and would not read well as they are spelt.
_TITLES = CELLS | {
    "threshold": "Cut-off", "rule_in": "Rule-in cut-off", "rule_out": "Rule-out cut-off",
    "n": "Number analysed", "rows": "Number analysed", "n_positive": "Positives", "n_negative": "Negatives",
    "n_censored": "Censored", "n_dropped": "Left out for a missing value", "n_excluded": "Of neither class",
    "n_unlabelled": "Without a label", "n_indeterminate": "Indeterminate results",
    "auc": "AUC", "d_prime": "d′", "theoretical_auc": "Theoretical AUC", "discrete_auc": "One-point AUC",
    "partial_auc_standardized": "Standardized partial AUC", "hand_till_auc": "Hand–Till AUC",
    "macro_auc": "Macro AUC", "macro_f1": "Macro F1", "f1": "F1 score", "ppv": "PPV", "npv": "NPV",
    "tau": "Threshold τ", "chi2": "χ²", "df": "Degrees of freedom", "p": "p-value",
    "calibration_p": "p-value for calibration", "calibration_p_holm": "Holm's p-value for calibration",
    "sd": "SD", "q1": "Lower quartile", "q3": "Upper quartile", "n_missing": "Missing",
    "shortfall_chance": "Chance of missing the target",
    "leave_one_out_error_rate": "Leave-one-out error rate", "leave_one_out_errors": "Leave-one-out errors",
}  # fmt: skip
_ZONES = {"rule_in": "rule-in", "rule_out": "rule-out"}
_NEEDS = {
    "n": "Number needed", "events": "Events needed", "clusters": "Clusters needed",
    "n_exact": "Number needed for an exact interval", "value": "Expected value", "width": "Target width",
}  # fmt: skip
_OVER_FOLDS = {"mean": "mean of folds", "sd": "SD of folds"}


def label(keys: Sequence[str], result: Result) -> str:
    """The measure, then its score, group or step. It names no cut-off or prevalence, which a run may move."""
    for step in result.sweep.steps if result.sweep and keys[2:] else ():
        if step.key == keys[1]:
            return f"{label(keys[2:], step.result)}, at {step.title}"
    return ", ".join(_words(keys, result.tidy))


def _words(keys: Sequence[str], tidy: Tidy) -> list[str]:
    def of(rest: Sequence[str], subject: str) -> list[str]:
        measure, *others = _words(rest, tidy)
        return [measure, subject, *others]

    match keys:
        case ["scores", score, *rest] if rest:
            return of(rest, tidy.scores[score].title if score in tidy.scores else score)
        case ["sources", source, *rest] if rest:
            return [*_words(rest, tidy), source]
        case ["groups", group, *rest] if rest:
            return [*_words(rest, tidy), f"{tidy.by or 'group'} {tidy.group_titles.get(group, group)}"]
        case ["classes" | "models", name, *rest] if rest:
            return of(rest, tidy.class_titles.get(name, name))
        case ["columns", column, "counts" | "shares" as summary, value]:
            return [summary.removesuffix("s").capitalize(), f"{column} {value}"]
        case ["columns", column, summary]:
            return of([summary], column)
        case ["repeats", measure, repeat]:
            return of([measure], f"repeat {repeat}")
        case ["coefficients", term]:
            return ["Coefficient", term]
        case ["coefficients_by_repeat", repeat, term]:
            return ["Coefficient", term, f"repeat {repeat}"]
        case ["added_value", name, statistic]:
            return of([statistic], f"added value of {name}")
        case ["zones", zone, *rest] if rest:
            return of(rest, f"{_ZONES.get(zone, zone)} zone")
        case ["rules", rule, *rest] if rest:
            return of(rest, f"by the rule {_spaced(rule)}")
        case ["folds", measure, "each", fold]:
            return of([measure], f"fold {fold}")
        case ["folds", measure, summary] if summary in _OVER_FOLDS:
            return of([measure], _OVER_FOLDS[summary])
        case ["confusion", truth, call]:
            return [" classified as ".join(tidy.class_titles.get(name, name) for name in (truth, call))]
        case ["missed" | "priors" as quantity, name]:
            return of([quantity], name)
        case ["rule_in" | "rule_out" as zone, *rest] if rest:
            return of(rest, f"{_ZONES[zone]} zone")
        case ["needs", measure, *rest] if rest:
            return [_NEEDS.get(rest[0], rest[0]), *_words([measure], tidy)]
        case [name] if name in _NEEDS and "needs" in tidy.frames:
            return [_NEEDS[name]]
        case ["top_k", k]:
            return [f"Top-{k} accuracy"]
        case [variant, *rest] if rest:
            return of(rest, _spaced(variant))
    (key,) = keys
    return [tidy.measures[key].title if key in tidy.measures else title(key)]


def title(key: str) -> str:
    return _TITLES.get(key, _spaced(key).capitalize())


def _spaced(key: str) -> str:
    return key.replace("_", " ")
