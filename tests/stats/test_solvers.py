import numpy as np
import pytest
from scipy.special import expit, logit

from rocreport.stats.solvers import bisect, newton


def test_bisection_solves_many_problems_at_once_and_in_either_direction():
    squares = np.array([2.0, 9.0])
    assert bisect(lambda x: x * x < squares, 0.0, 4.0, 50) == pytest.approx(np.sqrt(squares), rel=1e-13)
    assert bisect(lambda x: x * x < 2, 0.0, -4.0, 50) == pytest.approx(-np.sqrt(2), rel=1e-13)


def fitted_logit(share, start):
    def derivatives(at):
        return share - expit(at), np.diag(expit(at) * expit(-at))

    return newton(derivatives, np.array([start]), lambda _, step: abs(step[0]) < 1e-6, rounds=40)


def test_newtons_method_recovers_from_a_step_that_overshoots():
    best, covariance = fitted_logit(0.3, 3.0)
    assert (best[0], covariance[0, 0]) == pytest.approx((logit(0.3), 1 / 0.21))


def test_newtons_method_finds_no_maximum_at_infinity():
    assert fitted_logit(0.0, 0.0) is None
