import numpy as np
import pytest

from rocreport.jobs.shared import distributions
from rocreport.stats.counts import Counts


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("zeros", [0, 3])
def test_a_skewed_marker_gets_a_log_axis_that_loses_no_row(zeros, sign):
    y = np.arange(400) % 2 == 0
    x = np.random.default_rng(0).lognormal(2 * y, 2)
    x[:zeros] = 0
    outline = distributions.histogram(Counts.of(x, y, sign=sign), 2.0)
    assert outline.log
    assert 1e-5 < outline.domain[0] < 0.1
    assert outline.heights[:, ::2].sum(axis=1) == pytest.approx([1, 1])
