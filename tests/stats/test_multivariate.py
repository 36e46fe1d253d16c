"""The log likelihood ratio of two normals, and regions in the plane, against independent routes."""

import numpy as np
import pytest
from scipy import integrate, stats

from rocreport.theory import borders, regions
from rocreport.theory.bell import Bell
from rocreport.theory.log_ratio import LogRatio
from rocreport.theory.pieces import Pieces


def standard(size):
    return Bell(np.zeros(size), np.eye(size))


@pytest.mark.parametrize("size", [1, 2, 7])
def test_a_wider_class_gives_a_noncentral_chi_square(size):
    positive, negative = LogRatio.of(Bell(np.full(size, 1.5), 4 * np.eye(size)), standard(size)).densities
    squares = np.array([0.01, 1, 5, 40, 300])
    ratios = 3 / 8 * squares - size * (3 / 8 + np.log(2))
    assert negative.tail(ratios, 1) == pytest.approx(stats.ncx2(size, size / 4).sf(squares), rel=1e-4, abs=0)
    assert positive.tail(ratios, -1) == pytest.approx(
        stats.ncx2(size, size).cdf(squares / 4), rel=1e-4, abs=0
    )


@pytest.mark.parametrize("variances", [(4, 0.25), (1e-4, 1.001), (30, 2)])
def test_the_error_in_the_plane_equals_quadrature(variances):
    sd, shift = np.sqrt(variances), np.array([0.5, 1])
    densities = LogRatio.of(Bell(shift, np.diag(variances)), standard(2)).densities
    error = regions.missed(
        regions.outcomes(densities, [0.5, 0.5], regions.solve(densities, [0.5, 0.5]))
    ).sum()
    x, y = (
        np.union1d(np.linspace(-7, 7, 1500), m + s * np.linspace(-7, 7, 1500))
        for m, s in zip(shift, sd, strict=True)
    )
    first = np.outer(stats.norm(shift[0], sd[0]).pdf(x), stats.norm(shift[1], sd[1]).pdf(y))
    least = np.minimum(first, np.outer(stats.norm.pdf(x), stats.norm.pdf(y))) / 2
    assert error == pytest.approx(integrate.trapezoid(integrate.trapezoid(least, y), x), rel=1e-4)


@pytest.mark.parametrize("size", [2, 3, 6])
@pytest.mark.parametrize("apart", [0.5, 4])
def test_the_two_integrators_agree(size, apart):
    random = np.random.default_rng(size)
    bells = [Bell(apart * random.normal(size=size), np.cov(random.normal(size=(size, 20)))) for _ in "ab"]
    densities = LogRatio.of(*bells).densities
    along = regions.outcomes(densities, [0.3, 0.7], regions.solve(densities, [0.3, 0.7]))
    across = Pieces.of_space(bells, 0).outcomes([0.3, 0.7], 1 - np.eye(2))
    assert regions.missed(across).sum() == pytest.approx(
        regions.missed(along).sum(), rel=0.02 if apart > 1 else 2e-3, abs=0
    )


def test_outlines_lie_on_the_boundary_and_a_hole_runs_backwards():
    rings = borders.outlines(
        lambda points: (np.hypot(*points.T) < 1).astype(int), np.array([[-2, -2], [2, 2.0]])
    )
    areas = sorted((k, (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2) for k, ring in rings for x, y in [ring.T])
    assert [k for k, _ in areas] == [0, 0, 1]
    assert [area for _, area in areas] == pytest.approx([-np.pi, 16, np.pi], rel=2e-3)
    assert np.hypot(*dict(rings)[1].T) == pytest.approx(1, abs=1e-4)
