"""Regions, cut-offs and areas that are solved from distributions, against fine grids and quadrature."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, stats

from rocreport.stats.cutoffs.rules import Rule, Unreachable
from rocreport.theory import regions
from rocreport.theory.distributions import Bars, Density, Normal
from rocreport.theory.pair import Pair

FAMILIES = [
    (Normal(15, 4), Normal(9, 2)),
    (stats.gamma(4), stats.expon()),
    (stats.uniform(1, 2), Normal(0, 1)),
    (stats.t(2, 2), stats.laplace()),
    (stats.beta(0.5, 0.5), stats.beta(2, 5)),
]
GRID = np.linspace(-30, 40, 700_001) + 1e-7


@pytest.mark.parametrize("classes", [*FAMILIES, (Normal(0, 1), Normal(1, 0.2), Normal(2, 3))])
def test_regions_equal_the_winners_on_a_grid(classes):
    densities = [Density((each,)) for each in classes]
    priors = np.arange(1, len(classes) + 1) / sum(range(len(classes) + 1))
    found, logs = regions.solve(densities, priors), regions.log_joint(densities, priors, GRID)
    owners = np.array([each.winner for each in found])[np.searchsorted([each.high for each in found], GRID)]
    possible = np.isfinite(logs.max(axis=0))
    assert (owners == logs.argmax(axis=0))[possible].all()
    error = np.trapezoid(np.exp(logs).sum(axis=0) - np.exp(logs.max(axis=0)), GRID)
    assert sum(regions.missed(regions.outcomes(densities, priors, found))) == pytest.approx(error, abs=1e-4)


def test_boundaries_where_the_densities_underflow():
    found = regions.solve([Density((Normal(0, 1),)), Density((Normal(200, 1),))], [0.5, 0.5])
    assert [each.high for each in found] == [100, np.inf]


def test_equal_classes_have_no_boundary():
    assert len(regions.solve([Density((stats.gamma(2),))] * 2, [0.5, 0.5])) == 1


@pytest.mark.parametrize("classes", FAMILIES[:4])
def test_the_area_equals_quadrature(classes):
    positive, negative = classes
    expected = integrate.quad(lambda share: positive.sf(negative.ppf(share)), 0, 1, limit=200)[0]
    pair = Pair(Density((positive,)), Density((negative,)), 0.3)
    assert pair.area() == pytest.approx(expected, abs=1e-7)
    assert pair.partial_area("sensitivity", 0, 1) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("classes", FAMILIES)
def test_no_cutoff_on_a_grid_beats_the_solved_one(classes, sign):
    pair = Pair(*(Density((each,)) for each in classes[::sign]), 0.3, sign)
    se, fpr = pair.rates(GRID[::20])
    for rule in (Rule("youden"), Rule("f1"), Rule("costs", Fraction(4, 5))):
        tp, fp, _, _ = pair.cells(pair.choose(rule).cutoff)
        assert rule.merit(tp / 0.3, fp / 0.7, 0.3) >= rule.merit(se, fpr, 0.3).max() - 1e-12
    for rule in (Rule("specificity", Fraction(9, 10)), Rule("ppv", Fraction(2, 5))):
        tp, fp, _, _ = pair.cells(pair.choose(rule).cutoff)
        assert rule.margin(tp / 0.3, fp / 0.7, 0.3) >= -1e-12
        assert tp / 0.3 >= se[rule.margin(se, fpr, 0.3) >= 0].max() - 1e-12


@pytest.mark.parametrize("freedom", [1, 2, 3, 5, 10])
@pytest.mark.parametrize("shift", [1, 2, 3, 4])
def test_heavy_tails_that_become_equal_have_one_boundary(freedom, shift):
    densities = [Density((stats.t(freedom, at),)) for at in (shift, 0)]
    for order in (1, -1):
        found = regions.solve(densities[::order], [0.5, 0.5])
        assert [each.winner for each in found] == [1, 0][::order]
        assert found[0].high == pytest.approx(shift / 2)
    choice = Pair(*densities, 0.5).choose(Rule("youden"))
    assert (choice.cutoff, choice.tied) == (pytest.approx(shift / 2), ())


def test_rounding_makes_no_boundary_between_normals():
    def boundaries(a, b, prior):
        return [each.high for each in regions.solve([Density((a,)), Density((b,))], [prior, 1 - prior])[:-1]]

    assert boundaries(Normal(0.2, 0.1), Normal(1.2, 0.1 + 1e-16), 0.5) == pytest.approx([0.7])
    assert boundaries(Normal(0, 1), Normal(0, 3), 0.25) == []


@pytest.mark.parametrize("sign", [1, -1])
def test_of_a_flat_optimum_the_most_specific_end_wins(sign):
    pair = Pair(*(Density((stats.uniform(at),)) for at in (0.5, 0)[::sign]), 0.5, sign)
    choice = pair.choose(Rule("youden"))
    assert (choice.cutoff, choice.tied) == (1 if sign > 0 else 0.5, (0.5, 1))


def test_three_tails_that_become_equal():
    found = regions.solve([Density((stats.pareto(1, at),)) for at in (1, 0, 2)], [1 / 3] * 3)
    assert [(each.winner, each.high) for each in found] == [(1, 2), (0, 3), (2, np.inf)]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("classes", FAMILIES[:4])
def test_a_negative_predictive_value_and_equal_errors(classes, sign):
    pair = Pair(*(Density((each,)) for each in classes), 0.3)
    if sign < 0:
        pair = Pair(pair.negative, pair.positive, 0.3, sign)
    rule, (se, fpr) = Rule("npv", Fraction(4, 5)), pair.rates(GRID[::20])
    tp, fp, fn, tn = pair.cells(pair.choose(rule).cutoff)
    assert tn / (tn + fn) >= 0.8 - 1e-12
    assert fp / 0.7 <= fpr[(fpr < 0.999) & (rule.margin(se, fpr, 0.3) >= 0)].min() + 1e-12
    tp, fp, fn, tn = pair.cells(pair.choose(Rule("equal_error")).cutoff)
    assert fn / (tp + fn) == pytest.approx(fp / (fp + tn))


def test_a_predictive_value_out_of_reach():
    pair = Pair(Density((stats.laplace(1),)), Density((stats.laplace(),)), 0.5)
    with pytest.raises(Unreachable) as caught:
        pair.choose(Rule("npv", Fraction(9, 10)))
    assert caught.value.best == pytest.approx(np.e / (1 + np.e))


COUNTS = [
    (stats.poisson(7), stats.poisson(3)),
    (stats.binom(10, 0.6), stats.binom(10, 0.3)),
    (stats.bernoulli(0.8), stats.bernoulli(0.3)),
    (stats.nbinom(3, 0.2), stats.geom(0.3)),
]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("classes", COUNTS)
def test_discrete_classes_equal_their_sums(classes, sign):
    pair = Pair(*(Density((Bars.of(each),)) for each in classes[::sign]), 0.3, sign)
    whole = np.arange(-1, 300)[::-sign]
    a, b = (each.pmf(whole) for each in classes[::sign])
    se, fpr = a.cumsum(), b.cumsum()
    assert pair.area() == pytest.approx(b @ (se - a / 2), abs=1e-9)
    joint = regions.outcomes(pair.sides, [0.3, 0.7], regions.solve(pair.sides, [0.3, 0.7]))
    assert regions.missed(joint).sum() == pytest.approx(np.minimum(0.3 * a, 0.7 * b).sum())
    targets = {"sensitivity": 7, "specificity": 7, "ppv": 5, "npv": 8, "costs": 6}
    rules = [Rule(name, Fraction(tenths, 10)) for name, tenths in targets.items()]
    for rule in (*rules, Rule("youden"), Rule("f1"), Rule("equal_error")):
        step = rule.pick_each(np.where(se > 1 - 1e-12, 1, se), np.where(fpr > 1 - 1e-12, 1, fpr), 0.3)
        cutoff = pair.choose(rule).cutoff
        assert cutoff is None or np.isinf(cutoff) or cutoff.is_integer()
        assert pair.cells(cutoff)[:2] == pytest.approx((0.3 * se[step], 0.7 * fpr[step]), abs=1e-9), rule


def test_a_class_far_narrower_than_the_other():
    pair = Pair(Density((Normal(1, 1e-9),)), Density((Normal(0, 1),)), 0.5)
    cutoff = pair.shortened(np.array([pair.choose(Rule("youden")).cutoff]))[0]
    assert np.subtract(*pair.rates(np.array(cutoff))) == pytest.approx(0.8413447, abs=1e-6)


def test_a_boundary_next_to_a_pole_is_found_or_doubted():
    densities = [Density((stats.gamma(shape),)) for shape in (0.02, 0.01)]
    joint = regions.outcomes(densities, [0.5, 0.5], regions.solve(densities, [0.5, 0.5]))
    assert regions.missed(joint).sum() == pytest.approx(0.375, abs=1e-4)
    assert regions.doubt(densities, [0.5, 0.5]) < 1e-6
    assert regions.doubt([Density((stats.gamma(shape, 1),)) for shape in (0.02, 0.01)], [0.5, 0.5]) > 0.1


@pytest.mark.parametrize("seed", range(5))
def test_regions_under_a_loss_have_the_least_risk(seed):
    random = np.random.default_rng(seed)
    densities = [Density((Normal(random.normal(0, 2), random.uniform(0.4, 2)),)) for _ in range(3)]
    priors = random.dirichlet([4] * 3)
    loss = np.c_[random.integers(0, 5, (3, 3)) * (1 - np.eye(3)), [0.6] * 3]
    joint = regions.outcomes(densities, priors, regions.solve(densities, priors, loss))
    least = (loss.T @ np.exp(regions.log_joint(densities, priors, GRID))).min(axis=0)
    assert (joint * loss).sum() == pytest.approx(np.trapezoid(least, GRID), abs=1e-7)
