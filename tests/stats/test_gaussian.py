import numpy as np
import pytest
from scipy import stats

from rocreport.stats.models.bell import Singular
from rocreport.stats.models.gaussian import Gaussians

CLASSES = np.arange(30) % 3
X = np.random.default_rng(0).normal(CLASSES[:, None], size=(30, 3))


@pytest.mark.parametrize("form", ["full", "pooled", "diagonal"])
def test_leaving_out_equals_refitting(form):
    quick = Gaussians.fit(X, CLASSES, np.ones(30), form).left_out(X, CLASSES)
    for row in range(30):
        x, classes = np.delete(X, row, 0), np.delete(CLASSES, row)
        own = [np.cov(x[classes == k].T) for k in range(3)]
        pooled = sum(each * ((classes == k).sum() - 1) for k, each in enumerate(own)) / 26
        covariances = {"full": own, "pooled": [pooled] * 3, "diagonal": own * np.eye(3)}[form]
        fits = [stats.multivariate_normal(x[classes == k].mean(0), covariances[k]) for k in range(3)]
        assert quick[row] == pytest.approx([each.logpdf(X[row]) for each in fits])


def test_mixed_units_are_not_singular_but_a_copied_feature_is():
    scaled = X * [1e-9, 1, 1e9]
    logs = [Gaussians.fit(x, CLASSES, np.ones(30), "full").log_likelihood(x) for x in (X, scaled)]
    assert logs[0] == pytest.approx(logs[1])
    with pytest.raises(Singular):
        Gaussians.fit(X[:, [0, 0]], CLASSES, np.ones(30), "full").log_likelihood(X[:, :2])
