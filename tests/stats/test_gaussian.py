import numpy as np
import pytest
from scipy import stats

from rocreport.stats.design import Design, Sample
from rocreport.theory.bell import Singular
from rocreport.theory.gaussian import Gaussians

CLASSES = np.arange(30) % 3
X = np.random.default_rng(0).normal(CLASSES[:, None], size=(30, 3))
PLAIN = Sample(Design(30), slice(None))
WEIGHTS = np.random.default_rng(1).uniform(0.1, 3, 30)


def refitted(row, weights, form):
    """The classes without one row, where n - 1 takes off a row of the class's mean weight."""
    x, classes, weights = (np.delete(each, row, 0) for each in (X, CLASSES, weights))
    parts = [(x[classes == k], weights[classes == k]) for k in range(3)]
    scatters = np.array([np.cov(rows.T, aweights=w, bias=True) * w.sum() for rows, w in parts])
    free = np.array([w.sum() - w.mean() for _, w in parts])
    own = scatters / free[:, None, None]
    covariances = {"full": own, "pooled": [scatters.sum(0) / free.sum()] * 3, "diagonal": own * np.eye(3)}[
        form
    ]
    return [
        stats.multivariate_normal(w @ rows / w.sum(), each)
        for (rows, w), each in zip(parts, covariances, strict=True)
    ]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("form", ["full", "pooled", "diagonal"])
def test_leaving_out_equals_refitting(form, weighted):
    sample = Sample(Design(30, weight=WEIGHTS, squares=WEIGHTS**2), slice(None)) if weighted else PLAIN
    quick = Gaussians.of(X, CLASSES, sample, form).left_out(X, CLASSES, sample)
    for row in range(30):
        fits = refitted(row, WEIGHTS if weighted else np.ones(30), form)
        assert quick[row] == pytest.approx([each.logpdf(X[row]) for each in fits])


def test_a_covariance_divides_by_one_less_than_the_rows():
    assert Gaussians.of(X, CLASSES, PLAIN, "full").covariances[1] == pytest.approx(np.cov(X[CLASSES == 1].T))


def test_mixed_units_are_not_singular_but_a_copied_feature_is():
    scaled = X * [1e-9, 1, 1e9]
    logs = [Gaussians.of(x, CLASSES, PLAIN, "full").log_likelihood(x) for x in (X, scaled)]
    assert logs[0] == pytest.approx(logs[1])
    with pytest.raises(Singular):
        Gaussians.of(X[:, [0, 0]], CLASSES, PLAIN, "full").log_likelihood(X[:, :2])
