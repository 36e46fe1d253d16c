import json

import numpy as np
import pytest
from helpers import codes, refusal, result, spec_of
from scipy import stats

import rocreport

VALUES = np.random.default_rng(0).gamma(2, size=500)


def table(values, **columns):
    return {"columns": {name: np.asarray(each).tolist() for name, each in {"x": values, **columns}.items()}}


def histogram(values, bins):
    found = result(table(values), "histogram", column="x", bins=bins)
    return next(iter(found["rules"].values())), codes(found)


@pytest.mark.parametrize(
    ("bins", "of_numpy"),
    [
        ("sturges", "sturges"),
        ("freedman-diaconis", "fd"),
        ("scott", int(np.ceil(np.ptp(VALUES) / (3.5 * VALUES.std(ddof=1) / 500 ** (1 / 3))))),
        (7, 7),
        ({"width": 2}, np.arange(0, VALUES.max() + 2, 2)),
    ],
)
def test_bins_equal_numpy_and_the_area_is_one(bins, of_numpy):
    found, _ = histogram(VALUES, bins)
    assert found["counts"] == np.histogram(VALUES, of_numpy)[0].tolist()
    assert sum(found["density"]) * found["width"] == pytest.approx(1)


def test_degenerate_bins():
    assert histogram([1.5] * 20 + [0, 9.5], "freedman_diaconis")[1] == ["bins-fallback"]
    found, notes = histogram([1, 2, 2, 3], 10)
    assert (found["edges"], notes) == ([0.5, 1.5, 2.5, 3.5], ["bins-whole-numbers"])
    assert histogram([0, 0.1, 0.2, 0.3, 0.4], 4)[0]["counts"] == [1, 1, 1, 2]
    assert histogram([0.3, 0.1 + 0.2, 0.3], 10)[0]["counts"] == [3]


def test_a_width_puts_edges_on_its_multiples_as_typed():
    found, _ = histogram([-0.1, 0.3, 0.25, 0.4], {"width": 0.1})
    assert (found["edges"], found["counts"]) == ([-0.1, 0, 0.1, 0.2, 0.3, 0.4], [1, 0, 0, 1, 2])
    assert "Widen it" in refusal(table([0, 5]), {"kind": "histogram", "column": "x", "bins": {"width": 1e-4}})


def test_the_overlay_is_the_kernel_density():
    report = rocreport.build(spec_of(table(VALUES), {"kind": "histogram", "column": "x", "overlay": "kde"}))
    width = 0.9 * min(VALUES.std(ddof=1), stats.iqr(VALUES) / 1.34) * 500**-0.2
    assert report.results["jobs"]["histogram"]["bandwidth"] == pytest.approx(width)
    curve = max(
        json.loads(report.charts["histogram"]["freedman_diaconis"].to_json())["datasets"].values(), key=len
    )
    x, y = (np.array([row[name] for row in curve]) for name in ("value", "density"))
    assert y == pytest.approx(stats.gaussian_kde(VALUES, width / VALUES.std(ddof=1))(x), abs=1e-3)


def test_weights_shape_the_bars_but_their_scale_does_not():
    weights = np.random.default_rng(1).uniform(0.2, 3, 500)
    small, large = (
        result(table(VALUES, w=weights * scale) | {"weight": "w"}, "histogram", column="x", overlay="kde")
        for scale in (1e-3, 1e5)
    )
    own = small["rules"]["freedman_diaconis"]
    assert own["density"] == pytest.approx(
        np.histogram(VALUES, own["edges"], weights=weights, density=True)[0]
    )
    assert large["rules"]["freedman_diaconis"]["density"] == pytest.approx(own["density"])
    assert (small["n"], small["bandwidth"]) == (500, pytest.approx(large["bandwidth"]))


def test_many_groups_get_an_overview_and_too_many_counts_a_refusal(tmp_path):
    source, job = table(VALUES, g=np.arange(500) % 200), {"kind": "histogram", "column": "x", "by": "g"}
    report = rocreport.build(spec_of(source := source | {"public": True}, job | {"bins": 1000}))
    assert set(report.charts["histogram"]) == {"all-1000", "quartiles", "1000"}
    assert report.save(tmp_path / "a.html", static=True).stat().st_size < 500_000
    assert "the limit is 250,000" in refusal(source, job | {"bins": [1000, 999]})


def test_a_value_beyond_a_detection_limit_has_no_bin():
    source = table(["<0.5", "1", "2.5", "7"]) | {"scores": {"x": {"limits": "rank"}}}
    assert "beyond a detection limit" in refusal(source, "histogram")
