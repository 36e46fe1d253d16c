import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from rocreport.stats import rates


@pytest.mark.parametrize(("hits", "size"), [(0, 5), (5, 5), (37, 41), (1, 1000)])
def test_clopper_pearson_equals_scipy(hits, size):
    expected = stats.binomtest(hits, size).proportion_ci(0.9, "exact")
    assert rates.clopper_pearson(hits, size, 0.9) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_estimates_equal_scikit_learn(prevalence):
    truth, called, cells = [1, 0, 1, 0], [1, 1, 0, 0], np.array([37, 56, 4, 16])
    weights = cells * (np.array([0.1 / 41, 0.9 / 72] * 2) if prevalence else 1)
    found = rates.estimates(*cells.tolist(), prevalence)
    for name, oracle in {
        "sensitivity": metrics.recall_score,
        "ppv": metrics.precision_score,
        "accuracy": metrics.accuracy_score,
        "f1": metrics.f1_score,
        "mcc": metrics.matthews_corrcoef,
        "discrete_auc": metrics.balanced_accuracy_score,
    }.items():
        assert found[name] == pytest.approx(oracle(truth, called, sample_weight=weights)), name


def test_ratio_and_predictive_intervals_follow_their_formulas():
    found = rates.intervals(37, 56, 4, 16, 0.95, 0.1)
    reach = np.array([-1, 1]) * stats.norm.isf(0.025)
    ratio = 37 / 41 / (56 / 72) * np.exp(reach * np.sqrt(1 / 37 - 1 / 41 + 1 / 56 - 1 / 72))
    assert found["lr_positive"] == pytest.approx(ratio)
    assert found["ppv"] == pytest.approx(ratio / (ratio + 9))


def test_empty_cells_give_none_or_infinity():
    found = rates.estimates(3, 0, 2, 5)
    assert (found["lr_positive"], rates.intervals(3, 0, 2, 5, 0.95)["lr_positive"]) == (np.inf, None)
    assert rates.estimates(0, 0, 2, 5)["ppv"] is None
