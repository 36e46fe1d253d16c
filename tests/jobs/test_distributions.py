import numpy as np
import pytest
from helpers import spec_of, typed

import rocreport


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("zeros", [0, 3])
def test_a_skewed_marker_gets_a_log_axis_that_loses_no_row(zeros, sign):
    y = np.arange(400) % 2 == 0
    x = np.random.default_rng(0).lognormal(2 * y, 2)
    x[:zeros] = 0
    source = typed(y, x=x) | {"direction": "higher" if sign > 0 else "lower", "public": True}
    outline = rocreport.build(spec_of(source, {"kind": "threshold", "cutoff": 2})).curves["threshold"][
        "distributions"
    ]
    assert outline["scale"][0] == "log"
    assert 1e-5 < outline["value"][0] < 0.1
    assert outline["height"].to_numpy().reshape(2, -1)[:, ::2].sum(axis=1) == pytest.approx([1, 1])
