import numpy as np
import pytest
from helpers import spec_of
from scipy import stats

import rocreport
from rocreport.jobs.shared.models.scene import Scene
from rocreport.stats.arrays import simplified
from rocreport.theory import regions
from rocreport.theory.distributions import Density, Normal


@pytest.mark.parametrize("seed", range(4))
def test_a_simplified_line_stays_within_its_tolerance(seed):
    random = np.random.default_rng(seed)
    x, y = np.sort(random.random(2000)), random.normal(0, 0.002, 2000).cumsum()
    kept = simplified(x, y, 0.01)
    assert kept.sum() < 300
    assert np.abs(np.interp(x, x[kept], y[kept]) - y).max() <= 0.0101


def test_a_simplified_line_keeps_both_ends_of_a_jump():
    x, y = np.array([0, 1, 2, 2, 3, 4.0]), np.array([0, 0, 0, 1, 1, 1.0])
    assert np.flatnonzero(simplified(x, y, 0.01)).tolist() == [0, 2, 3, 5]


def test_many_classes_are_drawn_true_from_few_rows():
    densities, priors = [Density((Normal(k, 0.5 + k % 3 / 2),)) for k in range(40)], [1 / 40] * 40
    scene = Scene("x", list(map(str, range(40))), densities, priors, regions.solve(densities, priors))
    x = np.linspace(*scene.domain, 5001)
    weighted = np.array([stats.norm(k, 0.5 + k % 3 / 2).pdf(x) / 40 for k in range(40)])
    frames = scene.frames("posterior")
    for name, field, true in (
        ("densities", "density", weighted),
        ("posterior", "posterior", weighted / weighted.sum(0)),
    ):
        assert frames[name].height < 40 * 60
        for k in range(40):
            drawn = np.interp(x, *frames[name].filter(**{"class": str(k)})["x", field].to_numpy().T)
            assert np.abs(drawn - true[k]).max() < true.max() / 100


def test_a_page_of_many_discrete_classes_is_small_and_lists_them_all(tmp_path):
    classes = {f"c{k}": {"distribution": "poisson", "params": {"mu": 1 + k}} for k in range(30)}
    page = rocreport.build(spec_of({"classes": classes}, "bayes")).save(tmp_path / "a.html").read_text()
    assert len(page) < 1_500_000
    assert "<summary>18 more</summary>" in page
    assert "The 30 classes share colours" in page
