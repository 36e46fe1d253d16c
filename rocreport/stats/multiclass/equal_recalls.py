"""The test that all classes have the same recall."""

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from rocreport.stats.arrays import dot
from rocreport.stats.intervals.heterogeneity import pearson
from rocreport.stats.intervals.jackknife import degrees_of_freedom
from rocreport.stats.intervals.joint import Equality
from rocreport.stats.multiclass.predictions import Predictions


def equal_recalls(predictions: Predictions) -> Equality:
    """Tests the classes that have rows. There is no test of a single class, or without a variance."""
    hits, totals = predictions.hits[predictions.present], predictions.totals[predictions.present]
    if len(totals) < 2 or not predictions.sample.can_vary:
        return Equality()
    if predictions.right.all() or not predictions.right.any():
        return Equality(0.0, len(totals) - 1, 1.0)
    return pearson(hits, totals) if predictions.sample.independent else _rao_scott(predictions)


def _rao_scott(predictions: Predictions) -> Equality:
    """Pearson's statistic with the second-order correction of Rao and Scott (1984), as an F test.

    Residuals are from the pooled recall of the null hypothesis. Those from a small class's own recall would
    understate its variance.
    """
    sample, present = predictions.sample, np.flatnonzero(predictions.present)
    totals = predictions.totals[present] / predictions.totals.sum()
    hits = predictions.hits[present] / predictions.totals.sum()
    residuals = (predictions.right - hits.sum()) / predictions.totals.sum()
    units, strata = [], []
    for at, total in zip(present, totals, strict=True):
        deviations = sample.deviations(np.where(predictions.true == at, residuals, 0) / np.sqrt(total))
        units.append(sparse.csr_matrix(deviations.units))  # Dense, a thousand classes would take gigabytes.
        strata.append(deviations.strata)
    by_unit, by_stratum = sparse.vstack(units), np.array(strata)
    centring = np.eye(len(totals)) - np.sqrt(np.outer(totals, totals))
    covariance = centring @ ((by_unit @ by_unit.T).toarray() - by_stratum @ by_stratum.T) @ centring
    gaps, expected = (hits - totals * hits.sum()) / np.sqrt(totals), float(np.trace(covariance))
    if not expected > 1e-12 * by_unit.power(2).sum():
        return Equality()
    df, ratio = expected**2 / float(np.sum(covariance**2)), dot(gaps, gaps) / expected
    return Equality(ratio * df, df, float(fdtrc(df, df * degrees_of_freedom(sample), ratio)))
