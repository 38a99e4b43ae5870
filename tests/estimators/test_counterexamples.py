"""The textbook counterexamples, where a plausible rule gives a wrong answer that no simulation at one point shows."""

from itertools import product

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import symstat as ss
from symstat.estimators.convergence import limit_of

NORMAL, LINE = "exp(-(x - mu)^2/2)/sqrt(2 pi)", "-oo < x < oo"
normal = ss.Model(NORMAL, LINE, "mu", known="c > 0")
exponential = ss.Model("r exp(-r x)", "x > 0", "r > 0")
uniform = ss.Model("1/t", "0 < x < t", "t > 0")


def holds_at(result, **point):
    return all(c.subs({s: point[s.name] for s in c.free_symbols}) for c in result.conditions)


def test_a_mean_falls_on_both_sides_of_a_step():
    whole = ss.Model(NORMAL, LINE, "mu = 0, 1, ...")
    assert not whole.estimator("floor(mean(x))").consistent()
    assert whole.estimator("floor(mean(x) + 1/2)").consistent()
    assert normal.estimator("floor(mean(x))", "floor(mu)").consistent().value is not True


def test_a_target_may_move_with_n():
    assert normal.estimator("mean(x)", "mu + 1/n").consistent()
    assert not normal.estimator("sum(x)", "n mu").consistent()
    assert "N(−1, 1)" in str(normal.estimator("mean(x)", "mu + 1/sqrt(n)").asymptotic_variance())


def test_singular_points_are_left_out():
    half = ss.Model(NORMAL, LINE, "mu >= 0")
    for result in (
        normal.estimator("mean(x)^2/(mean(x)^2 + 1/n)", "1").consistent(),
        normal.estimator("abs(mean(x))", "abs(mu)").asymptotic_variance(),
        half.estimator("max(0, mean(x))").asymptotic_variance(),
    ):
        assert result.value == 1 and holds_at(result, mu=1) and not holds_at(result, mu=0)
    assert half.estimator("max(0, mean(x))").consistent().conditions == ()


def test_a_law_may_collapse_on_the_edge_of_the_parameter_space():
    coin = ss.Model("p^x (1 - p)^(1 - x)", "x = 0, 1", "0 <= p <= 1")
    assert not holds_at(coin.estimator("max(x)", "1").consistent(), p=0)
    assert not holds_at(coin.estimator("prod(x)", "0").consistent("mse"), p=1)
    assert coin.estimator("mean(x)").consistent("mse").conditions == ()


def test_a_single_observation_of_small_weight_leaves_the_asymptotic_variance():
    assert normal.estimator("mean(x) + x[1]/n").asymptotic_variance().value == 1
    assert normal.estimator("mean(x) + x[1]/sqrt(n)").asymptotic_variance().value != 1


@pytest.mark.parametrize(
    "claim",
    [
        lambda: exponential.estimator("mean(x) + exp(n x[1] - n^2)", "1/r").consistent("mse"),  # infinite once n > r/2
        lambda: uniform.estimator("mean(log(max(x) - x))", "log(t) - 1").consistent(),  # always −∞
        lambda: uniform.estimator("min(max(x), 100)").consistent(),
    ],
)
def test_inconsistent_estimators_are_not_called_consistent(claim):
    assert claim().value is not True


def test_a_median_does_not_settle_in_a_gap():
    gapped = ss.Model("I(abs(x - t) > 1)/2", "t - 2 < x < t + 2", "t").estimator("median(x)")
    assert limit_of(gapped.declaration, gapped.statistic) is None


def test_an_event_in_two_variables_is_not_split_between_them():
    below = uniform.estimator("I(median(x) < 1)").expectation()
    assert below.numeric(n=3, t=4) == pytest.approx(stats.beta(2, 2).cdf(1 / 4))


def test_a_geometric_rate_depends_on_its_ratio():
    assert ss.Model("1/t", "0 < x < t", "0 < t < 1").estimator("prod(x)", "0").consistent("mse")


def test_an_extreme_says_nothing_beyond_the_parameter_space():
    improved = ss.Model("1/t", "0 < x < t", "t > 1").estimator("2 x[1]").rao_blackwell()
    assert improved.numeric([0.2, 0.5]) == 1 and improved.numeric([0.2, 2]) == pytest.approx(3)
    best = ss.Model("exp(t - x)", "x > t", "t < 0").umvue("t")
    assert best.numeric([1, 2]) == 0 and best.numeric([-1, 2]) == pytest.approx(-1.5)
    around_zero = ss.Model("1/(b - a)", "a < x < b", ["a < 0", "b > 0"])
    assert around_zero.umvue("b").status == "undecided"


def test_a_witness_needs_a_sample_as_large_as_its_degree():
    result = ss.Model({"x = 0": "p", "x = 1": "p^3", "x = 2": "1 - p - p^3"}, params="0 < p < 1/2").complete()
    p = np.linspace(0.05, 0.45, 40)[:, None]
    for n in (2, 3):
        counts = np.array([c for c in product(range(n + 1), repeat=3) if sum(c) == n]).T
        chances = p ** counts[0] * p ** (3 * counts[1]) * (1 - p - p**3) ** counts[2]
        assert holds_at(result, n=n) == (np.linalg.matrix_rank(chances, 1e-12) < counts.shape[1])
    assert result.value is False


def test_no_claim_is_made_for_targets_that_the_rules_do_not_cover():
    assert normal.umvue("mu^c").status == "undecided"  # it has one at c = 2
    once = ss.Model("1/(b - a)", "a < x < b", ["a", "b > a"], sample_size=1)
    assert once.umvue("(a + b)/2").status != "nonexistent"  # the observation is one
    assert uniform.umvue("log(abs(t - 1))").status != "closed"  # the formal solution has no mean
    assert not holds_at(ss.load("poisson").umvue("lambda^(n - 3)"), n=2)


def test_estimators_of_counts_are_right_on_the_least_samples():
    failures = ss.Model("p (1 - p)^x", "x = 0, 1, ...", "0 < p < 1")
    # Given their total t, two such counts are equally likely to be any pair that adds up to it.
    improved = failures.estimator("I(x[1] > 1)").rao_blackwell()
    assert [improved.numeric([0, t]) for t in range(5)] == pytest.approx([0, 0, 1 / 3, 2 / 4, 3 / 5])
    both = ss.load("poisson").estimator("I(x[1] == 1) I(x[2] == 1)").rao_blackwell()
    assert not holds_at(both, n=2) and both.numeric([0, 0, 2]) == pytest.approx(2 / 9)


def test_the_minimax_proportion_keeps_a_bias_in_the_limit():
    result = ss.load("bernoulli").estimator("(sum(x) + sqrt(n)/2)/(n + sqrt(n))").asymptotic_variance()
    assert result.numeric(p=0.2) == pytest.approx(0.16) and "N((1 − 2p)/2," in str(result)


def test_the_mean_of_a_cauchy_sample_has_the_law_of_one_observation():
    model = ss.Model("s/(pi (s^2 + (x - m)^2))", LINE, ["m", "s > 0"])
    law = model.estimator("sum(x)").distribution()
    assert law.numeric(n=3, m=1, s=2, w=0.5) == pytest.approx(stats.cauchy(3, 6).pdf(0.5))


def test_events_about_the_extremes_of_counts():
    poisson, law = ss.load("poisson"), stats.poisson(0.7)
    for event, chance in {
        "max(x) == 0": law.cdf(0) ** 3,
        "max(x) >= 2": 1 - law.cdf(1) ** 3,
        "min(x) == 1": law.sf(0) ** 3 - law.sf(1) ** 3,
    }.items():
        assert poisson.estimator(f"I({event})").expectation().numeric(n=3, lambda_=0.7) == pytest.approx(chance)


def test_the_lomax_order_statistics_are_not_complete():
    result = ss.Model("a (1 + x/s)^(-a - 1)/s", "x > 0", ["a > 0", "s > 0"]).complete()
    assert result.value is False and holds_at(result, n=3) and not holds_at(result, n=2)
    # The witness of the argument, on a box of the symmetric polynomials around the sample (1, 2, 3).
    e, grid = sp.symbols("e1:4"), np.linspace(-0.02, 0.02, 41)
    bump = sp.prod((1 - (50 * v) ** 2) ** 6 for v in e)
    mesh = np.meshgrid(grid, grid, grid)
    witness = sp.lambdify(e, bump.diff(e[0], e[2]) - bump.diff(e[1], 2))(*mesh)
    likelihood = (1 + (6 + mesh[0]) / 2 + (11 + mesh[1]) / 4 + (6 + mesh[2]) / 8) ** -2.5
    curvature = sp.lambdify(e, bump.diff(e[1], 2))(*mesh)
    means = [integrate.trapezoid((w * (likelihood - likelihood.mean())).ravel()) for w in (witness, curvature)]
    assert abs(means[0]) < 1e-2 * abs(means[1])


def test_an_estimator_unbiased_on_part_of_the_space_has_that_condition():
    best = exponential.umvue("1/(r - 1)")
    assert holds_at(best, r=2) and not holds_at(best, r=0.5)
    # With one observation, E[exp(X) − 1] = 1/(r − 1).
    assert best.numeric([0.7]) == pytest.approx(np.expm1(0.7))
    assert "r > 1" in str(best.at([0.7]))
    assert ss.Model("r exp(-r x)", "x > 0", "r > 1").umvue("1/(r - 1)").conditions == ()


def test_differences_in_a_discrete_end_must_die_away():
    shifted = ss.Model("2^(t - x - 1)", "x = t, t + 1, ...", "t = 1, 2, ...")
    best = shifted.umvue("4^t")  # the minimum passes t + k with chance 2^(−nk)
    assert holds_at(best, n=3) and not holds_at(best, n=2)
    assert shifted.umvue("2^(t^2)").status == "nonexistent"


@pytest.mark.parametrize(
    ("density", "support", "space", "target", "values", "truth"),
    [
        ("1/(2t + 1)", "x = -t, ..., t", "t = 0, 1, ...", "t", range(-2, 3), 2),
        ("1/t", "x = 1, ..., t", "t = 1, 2, ...", "log(t)", range(1, 4), np.log(3)),
    ],
)
def test_the_narrowest_support_has_none_before_it(density, support, space, target, values, truth):
    best = ss.Model(density, support, space).umvue(target)
    assert np.mean([best.numeric(list(pair)) for pair in product(values, repeat=2)]) == pytest.approx(truth)


def test_a_logarithm_can_rescue_a_borderline_target():
    single = ss.Model("1/t", "0 < x < t", "t > 0", sample_size=1)
    assert single.umvue("1/t").status == "nonexistent"
    assert single.umvue("1/(t (1 + log(t)^2))").status != "nonexistent"  # the derivative of 1/(1 + log²x) is unbiased
