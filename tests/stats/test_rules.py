from fractions import Fraction

import numpy as np
import pytest
from helpers import tied_sample

from rocreport.stats.counts import Counts
from rocreport.stats.cutoffs import rules
from rocreport.stats.cutoffs.rules import Rule


def best_by_hand(y, x, name, value, prevalence):
    """Every candidate in exact fractions, from the most specific on."""
    ranked = []
    for cutoff in [np.inf, *sorted(set(x), reverse=True)]:
        se, fpr = (Fraction(int((x[y == k] >= cutoff).sum()), int((y == k).sum())) for k in (1, 0))
        tp, fp, fn = prevalence * se, (1 - prevalence) * fpr, prevalence * (1 - se)
        tn = 1 - tp - fp - fn
        allowed, merit = {
            "equal_error": (True, (-abs(1 - se - fpr),)),
            "npv": (tn + fn and tn >= value * (tn + fn), (-fpr, se)),
            "top": (tp + fp <= value, (tp + fp,)),
            "youden": (True, (se - fpr,)),
            "f1": (True, (2 * tp / (2 * tp + fp + fn),)),
            "costs": (True, (-value * fn - (1 - value) * fp,)),
            "sensitivity": (se >= value, (-fpr, se)),
            "specificity": (1 - fpr >= value, (se, -fpr)),
            "ppv": (tp + fp and tp >= value * (tp + fp), (se, -fpr)),
            "joint_false_alarm": (fp <= value, (se, -fpr)),
        }[name]
        ranked += [(merit, cutoff)] if allowed else []
    return [cutoff for merit, cutoff in ranked if merit == max(ranked)[0]]


@pytest.mark.parametrize("stated", [None, 0.1])
@pytest.mark.parametrize(
    ("name", "value"),
    [("youden", 0), ("f1", 0), ("costs", "3/4"), ("costs", "1/50"), ("sensitivity", "4/5"),
     ("specificity", "9/10"), ("ppv", "1/2"), ("joint_false_alarm", "1/10"), ("equal_error", 0),
     ("npv", "4/5"), ("top", "3/10")],
)  # fmt: skip
def test_each_rule_equals_an_exact_search(name, value, stated):
    for seed in range(40):
        y, x = tied_sample(seed, 20)
        prevalence = Fraction(1, 10) if stated else Fraction(int(y.sum()), len(y))
        best = best_by_hand(y, x, name, Fraction(value), prevalence)
        counts, rule = Counts.of(x, y == 1), Rule(name, Fraction(value))
        if not best:
            with pytest.raises(rules.Unreachable):
                counts.choose(rule, stated)
            continue
        choice = counts.choose(rule, stated)
        assert choice.cutoff == (None if best[0] == np.inf else best[0])
        assert list(choice.tied) == (sorted(best) if best[1:] else [])
        # Equal weights that no float holds exactly must not break a tie or miss a target.
        assert Counts.of(x, y == 1, np.full(20, 0.1)).choose(rule, stated) == choice
        # The bootstrap's quick twin must choose alike.
        step = rule.pick_each(counts.tp / counts.positives, counts.fp / counts.negatives, float(prevalence))
        assert counts.threshold(int(step)) == choice.cutoff
