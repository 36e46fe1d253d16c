"""What a confusion matrix says: rates, ratios and their intervals at a fixed cut-off."""

import math

from scipy.special import betaincinv, expit

from rocreport.stats.arrays import Interval, critical_z, ratio

WITH_INTERVALS = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "lr_positive", "lr_negative")


def clopper_pearson(hits: int, size: int, confidence: float) -> Interval | None:
    if size == 0:
        return None
    tail = (1 - confidence) / 2
    low = betaincinv(float(hits), float(size - hits + 1), tail) if hits else 0.0
    high = betaincinv(float(hits + 1), float(size - hits), 1 - tail) if hits < size else 1.0
    return float(low), float(high)


def estimates(
    tp: float, fp: float, fn: float, tn: float, prevalence: float | None = None
) -> dict[str, float | None]:
    """From counts or joint probabilities. `prevalence` replaces the cells' own."""
    positives, negatives = tp + fn, fp + tn
    se, sp = ratio(tp, positives), ratio(tn, negatives)
    found = {"sensitivity": se, "specificity": sp}
    found["lr_positive"] = ratio(tp * negatives, fp * positives)
    found["lr_negative"] = ratio(fn * negatives, tn * positives)
    found["discrete_auc"] = None if se is None or sp is None else (se + sp) / 2
    if prevalence is not None:
        if se is None or sp is None:
            return found | dict.fromkeys(("ppv", "npv", "accuracy", "f1", "mcc"))
        tp, fn = prevalence * tp / positives, prevalence * fn / positives
        fp, tn = (1 - prevalence) * fp / negatives, (1 - prevalence) * tn / negatives
    spread = math.sqrt((tp + fp) * (tp + fn)) * math.sqrt((tn + fp) * (tn + fn))
    return found | {
        "ppv": ratio(tp, tp + fp),
        "npv": ratio(tn, tn + fn),
        "accuracy": ratio(tp + tn, tp + fp + fn + tn),
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": max(-1.0, min(1.0, (tp * tn - fp * fn) / spread)) if spread else None,
    }


def _ratio_interval(a: int, of_a: int, b: int, of_b: int, confidence: float) -> Interval | None:
    """The log method for (a / of_a) / (b / of_b) (Simel, Samsa and Matchar, 1991)."""
    if a == 0 or b == 0 or (a == of_a and b == of_b):
        return None
    reach = math.exp(critical_z(confidence) * math.sqrt((of_a - a) / (a * of_a) + (of_b - b) / (b * of_b)))
    value = a * of_b / (b * of_a)
    return value / reach, value * reach


def after_test(likelihood_ratio: float, prevalence: float) -> float:
    """Bayes' rule: the probability of being positive once a result with this ratio is known."""
    return float(expit(math.log(likelihood_ratio) + math.log(prevalence) - math.log1p(-prevalence)))


def intervals(
    tp: int, fp: int, fn: int, tn: int, confidence: float, prevalence: float | None = None
) -> dict[str, Interval | None]:
    positives, negatives = tp + fn, fp + tn
    se = clopper_pearson(tp, positives, confidence)
    sp = clopper_pearson(tn, negatives, confidence)
    up = _ratio_interval(tp, positives, fp, negatives, confidence)
    down = _ratio_interval(fn, positives, tn, negatives, confidence)
    found = {"sensitivity": se, "specificity": sp, "lr_positive": up, "lr_negative": down}
    if prevalence is None:
        return found | {
            "ppv": clopper_pearson(tp, tp + fp, confidence),
            "npv": clopper_pearson(tn, tn + fn, confidence),
            "accuracy": clopper_pearson(tp + tn, positives + negatives, confidence),
        }
    # The logit interval of a predictive value (Mercaldo, Lau and Zhou, 2007) is its ratio's, shifted.
    found["ppv"] = up and (after_test(up[0], prevalence), after_test(up[1], prevalence))
    found["npv"] = down and (1 - after_test(down[1], prevalence), 1 - after_test(down[0], prevalence))
    found["accuracy"] = None
    if se and sp:
        # A weighted sum of two rates: their own limits, combined in quadrature (MOVER).
        parts = [(prevalence, tp / positives, se), (1 - prevalence, tn / negatives, sp)]
        centre = sum(weight * rate for weight, rate, _ in parts)
        below, above = (math.hypot(*(w * (rate - ends[end]) for w, rate, ends in parts)) for end in (0, 1))
        found["accuracy"] = (max(0.0, centre - below), min(1.0, centre + above))
    return found
