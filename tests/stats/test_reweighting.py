"""Fitted weights, against brute force."""

import numpy as np
import pytest
from scipy.optimize import minimize

from rocreport.stats.cases import Cases
from rocreport.stats.design import Design, Sample
from rocreport.stats.fits.calibration import Bins, for_bins
from rocreport.stats.measures.brier import Brier
from rocreport.stats.measures.observed_expected import ObservedExpected
from rocreport.stats.weights.censoring import Censoring
from rocreport.stats.weights.cox import CoxCensoring
from rocreport.stats.weights.verification import Verification, fifths, refined

RANDOM, SIZE, HORIZON = np.random.default_rng(0), 80, 6
X, W = RANDOM.normal(size=(2, SIZE)), RANDOM.uniform(0.5, 2, SIZE)
RISK = 1 / (1 + np.exp(-X[0]))
LEAVES, EVENT = np.ceil(RANDOM.exponential(8 / np.exp(0.6 * X[0]))), np.ceil(RANDOM.exponential(4 / RISK))
TIME = np.minimum(LEAVES, EVENT)
LOST, POSITIVE = (LEAVES < EVENT) & (TIME < HORIZON), (EVENT <= LEAVES) & (TIME <= HORIZON)


def slopes(function, step=1e-4):
    """Of a function of the weights, by each row's."""
    return [(function(W + step * unit) - function(W - step * unit)) / (2 * step) for unit in np.eye(SIZE)]


def sample(weights, reweighting=None):
    return Sample(Design(SIZE, None, weights, weights**2), slice(None), reweighting)


def verification(weights):
    stretch = 1 + (RISK > 0.5)
    return Verification(
        LOST, stretch, weights, *(np.bincount(stretch, own) for own in (weights, weights * ~LOST))
    )


def at_prevalence(weights, earlier=None):
    cases = Cases.of(RISK, POSITIVE, sample(weights, earlier))
    return cases.scaled((0.9 / cases.counts.negatives, 0.1 / cases.counts.positives), 0.1)


def test_cox_weights_maximise_the_likelihood_of_grouped_times():
    times = np.unique(TIME[LOST])
    stays, leaves = TIME[:, None] > times, (TIME[:, None] == times) & LOST[:, None]

    def hazards(parameters):
        return np.exp(np.add.outer(parameters[:2] @ X, parameters[2:]))

    def deviance(parameters):
        own = hazards(parameters)
        return W @ (stays * own - leaves * np.log(1 - np.exp(-own))).sum(axis=1)

    best = minimize(deviance, np.r_[0, 0, np.full(len(times), -2)], tol=1e-10).x
    expected = np.exp((stays * hazards(best)).sum(axis=1)) * ~LOST
    assert CoxCensoring(TIME, LOST, HORIZON, W, X).factor == pytest.approx(expected, rel=1e-5)


def test_a_cox_model_ignores_units_copies_and_constants():
    def factor(covariates):
        return CoxCensoring(TIME, LOST, HORIZON, W, np.array(covariates)).factor

    assert factor([X[0] * 1e200, 7 - X[1], X[0] + X[1], np.ones(SIZE)]) == pytest.approx(factor(X))
    assert factor([np.ones(SIZE)]) == pytest.approx(Censoring(TIME, LOST, HORIZON, W).factor)


def test_rows_of_a_kind_that_never_leaves_keep_their_own_weight():
    kind = LOST | (X[1] > 0)
    factor = CoxCensoring(TIME, LOST, HORIZON, W, kind[None] * 1.0).factor
    assert factor[~kind] == pytest.approx(1)
    assert factor[kind] == pytest.approx(Censoring(TIME[kind], LOST[kind], HORIZON, W[kind]).factor)


WEIGHTINGS = {
    "Kaplan-Meier": lambda w: Cases.of(RISK, POSITIVE, sample(w, Censoring(TIME, LOST, HORIZON, w))),
    "Cox": lambda w: Cases.of(RISK, POSITIVE, sample(w, CoxCensoring(TIME, LOST, HORIZON, w, X))),
    "verification": lambda w: Cases.of(RISK, POSITIVE, sample(w, verification(w))),
    "prevalence": at_prevalence,
    "verification and prevalence": lambda w: at_prevalence(w, verification(w)),
}


@pytest.mark.parametrize("measure", [Brier(), ObservedExpected()], ids=repr)
@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_influence_values_allow_for_the_fit(weighting, measure):
    cases = WEIGHTINGS[weighting](W)
    expected = slopes(lambda weights: measure.value(WEIGHTINGS[weighting](weights).counts))
    units = cases.deviations(measure.influence(cases.counts)).units
    assert units == pytest.approx(expected * W * np.sqrt(SIZE / (SIZE - 1)), abs=1e-6)


def test_a_bin_has_the_kaplan_meier_risk_of_its_own_rows():
    edges = np.array([0, 0.4, 0.75, 1])

    def risk(weights, rows):
        free = [
            1 - weights[rows & POSITIVE & (at == TIME)].sum() / weights[rows & (at <= TIME)].sum()
            for at in np.unique(TIME[rows & POSITIVE])
        ]
        return 1 - np.prod(free)

    cases = for_bins(WEIGHTINGS["Kaplan-Meier"](W), edges)
    bins = Bins.between(cases.counts, edges)
    for at, unit in enumerate(np.eye(3)):
        rows = np.digitize(RISK, edges) == 3 - at
        assert bins.observed[at] == pytest.approx(risk(W, rows))
        assert bins.predicted[at] == pytest.approx(np.average(RISK[rows], weights=W[rows]))
        expected = slopes(lambda weights, rows=rows: risk(weights, rows)) * W * np.sqrt(SIZE / (SIZE - 1))
        assert cases.deviations(bins.influence(unit)).units == pytest.approx(expected, abs=1e-6)


def test_stretches_follow_a_rule_on_a_second_score():
    first, second = np.random.default_rng(1).random((2, 3000))
    labelled, cases = (second > 0.7) | (np.arange(3000) % 5 == 0), np.ones(3000)
    stretch = refined(fifths(first, cases, by_value=False), [first, second], labelled, cases)
    assert stretch.max() == 9
    shares = (np.bincount(stretch, labelled) / np.bincount(stretch))[stretch]
    assert np.mean(np.abs(shares - np.where(second > 0.7, 1, 0.2))) < 0.03
