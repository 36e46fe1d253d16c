"""Each measure gets the interval and the test that it declares."""

from typing import get_args

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest, norm

from rocreport.stats.cases import Cases
from rocreport.stats.design import Design, Sample
from rocreport.stats.intervals.estimator import Estimator, Subject
from rocreport.stats.intervals.methods import Method
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.intervals.rules import RULES
from rocreport.stats.measures.base import IntervalRule
from rocreport.stats.measures.ece import Ece
from rocreport.stats.measures.gain import Gain
from rocreport.stats.measures.ici import Ici
from rocreport.stats.measures.log_loss import LogLoss
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.measures.share import Share
from rocreport.stats.measures.specificity import Specificity
from rocreport.stats.multiclass.measures import MacroAuc, MulticlassLogLoss
from rocreport.stats.multiclass.per_class import class_aucs
from rocreport.stats.multiclass.predictions import Outputs, Predictions


@pytest.fixture
def estimator():
    return Estimator(0.95, Resampler(100, 0))


def whole(design):
    return Sample(design, slice(None))


def test_every_rule_that_a_measure_can_name_exists():
    assert set(get_args(IntervalRule)) == set(RULES)


def test_the_gain_of_a_top_share_without_negatives_has_the_lower_limit_of_its_precision(estimator):
    rank = np.arange(1000.0)
    gain = estimator.estimate(Gain(0.01), Cases.of(-rank, (rank < 50) | (rank % 4 == 0)))
    assert gain.interval[0] == pytest.approx(gain.value * 0.025 ** (1 / 10))
    assert any("precision that widens" in sentence for sentence in estimator.methods())


def test_a_gain_of_1_has_exact_limits_and_is_compared_between_groups(estimator):
    rank = np.arange(100.0)
    subjects = [Subject(Gain(0.2), Cases.of(-rank, positive)) for positive in (rank < 10, rank % 3 == 0)]
    assert estimator.of(subjects[0]).interval == pytest.approx((0.025 ** (1 / 10), 1))
    assert estimator.between_groups(subjects).usable == [0, 1]


@pytest.mark.parametrize("measure", [Ici(), Ece()])
def test_the_upper_limit_of_a_distance_is_at_least_the_wald_limit(estimator, measure):
    random = np.random.default_rng(0)
    for _ in range(10):
        risks = expit(random.normal(-1, 1.3, 500))
        distance = estimator.estimate(measure, Cases.of(risks, random.random(500) < risks))
        assert distance.interval[1] >= distance.value + norm.ppf(0.975) * distance.se - 1e-12


@pytest.mark.parametrize(("measure", "only_first"), [(Sensitivity(1), 6), (Specificity(1), 3)])
def test_mcnemars_test_counts_the_measures_own_class(estimator, measure, only_first):
    positive, wrong = np.arange(40) < 20, np.isin(np.arange(40), [*range(6), 20, 21, 22])
    subjects = [Subject(measure, Cases.of(calls * 1.0, positive)) for calls in (positive, positive ^ wrong)]
    (difference,) = estimator.between_scores(subjects, [(0, 1)])
    assert (difference.difference, difference.p) == pytest.approx((only_first / 20, 2 / 2**only_first))


def test_a_share_of_counted_rows_is_exact(estimator):
    sample = whole(Design(3, np.array([7, 20, 13])))
    share = estimator.of(Share("Error rate").of(np.array([True, False, False]), sample))
    assert share.interval == pytest.approx(binomtest(7, 40).proportion_ci())
    assert estimator.methods() == [f"The 95% intervals for the error rate {Method.EXACT.value}."]


def test_a_share_of_0_in_clusters_has_the_exact_limit_for_the_clusters(estimator):
    sample = whole(Design(60, cluster=np.arange(60) // 5))
    share = estimator.of(Share("Error rate").of(np.zeros(60, bool), sample))
    assert share.interval == pytest.approx(binomtest(0, 12).proportion_ci())
    assert share.method is Method.EFFECTIVE_SIZE


def test_a_group_in_which_a_share_is_0_can_be_compared(estimator):
    design, rows = Design(60), np.arange(30)
    subjects = [
        Share("Error rate").of(rows < k, Sample(design, rows + 30 * at)) for at, k in enumerate((0, 9))
    ]
    assert (estimator.between_groups(subjects).covariance.diagonal() > 0).all()


def test_a_mean_over_the_counted_rows_of_a_group_has_the_interval_of_its_two_class_twin(estimator):
    random = np.random.default_rng(0)
    risks, positive = random.random(30), random.random(30) < 0.5
    sample = Sample(Design(50, random.integers(1, 4, 50)), np.arange(30))
    predictions = Predictions(2, positive * 1, (risks > 0.5) * 1, sample, Outputs([1 - risks, risks]))
    own = estimator.of(MulticlassLogLoss().of(predictions))
    twin = estimator.estimate(LogLoss(), Cases.of(risks, positive, sample))
    assert (own.value, own.se, *own.interval) == pytest.approx((twin.value, twin.se, *twin.interval))


def test_the_mean_of_aucs_reuses_the_rankings_of_the_classes(estimator, monkeypatch):
    true, columns = np.arange(60) % 3, np.random.default_rng(0).normal(size=(3, 60))
    predictions = Predictions(
        3, true, columns.argmax(axis=0), whole(Design(60)), Outputs(list(columns), True)
    )
    aucs = [auc.value for auc in class_aucs(predictions, estimator)]
    monkeypatch.delattr(Predictions, "against_rest")
    assert MacroAuc().of(predictions).value == pytest.approx(np.mean(aucs))
