"""The traps that make other optimisers go silently wrong."""

from functools import cache

import mpmath
import numpy as np
import pytest
from scipy import optimize, stats

import symstat as ss
from symstat.likelihood.maximize import maximize
from symstat.numerics.data import Sample

load = cache(ss.load)
LINE = "-oo < x < oo"
LIVES = np.random.default_rng(1).gamma(4, 18, 23).round(2)


def values(result):
    return np.array(list(result.values()))


def weibull_by_its_equation(x):
    y = x / x.max()
    k = optimize.brentq(lambda k: 1 / k + np.log(y).mean() - np.average(np.log(y), weights=y**k), 0.01, 500, rtol=1e-15)
    return k, x.max() * np.mean(y**k) ** (1 / k)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e3, 1e6])
@pytest.mark.parametrize("shape", [0.3, 2, 20])
def test_weibull_in_any_units_and_however_steep(unit, shape):
    x = unit * np.random.default_rng(2).weibull(shape, 40)
    assert values(load("weibull").fit(x).estimates) == pytest.approx(weibull_by_its_equation(x), rel=1e-10, abs=0)


@pytest.mark.parametrize("name", ["normal-sd", "logistic", "gumbel", "cauchy", "laplace"])
def test_an_offset_moves_the_location_alone(name):
    x = np.round(LIVES * 4) / 4  # exact beside 1e9
    near, far = load(name).fit(x), load(name).fit(x + 1e9)
    assert values(far.estimates) - [1e9, 0] == pytest.approx(values(near.estimates), abs=1e-6)
    assert values(far.se) == pytest.approx(values(near.se), rel=1e-7)


def test_gamma_far_from_zero_where_floats_lose_every_digit():
    x = LIVES + 1e9
    with mpmath.workdps(60):
        mean = mpmath.fsum(x) / len(x)
        gap = mpmath.log(mean) - mpmath.fsum(map(mpmath.log, x)) / len(x)
        shape = float((3 + mpmath.sqrt(9 + 12 * gap)) / (12 * gap))  # from log a - ψ(a) = 1/2a + 1/12a² - ...
    fit = load("gamma").fit(x)
    assert fit.estimates["alpha"] == pytest.approx(shape, rel=1e-10)
    assert fit.estimate("alpha/lambda").se == pytest.approx(x.std() / np.sqrt(len(x)), rel=1e-5)


def test_the_highest_of_several_maxima():
    assert load("cauchy-location").fit([-10, -9.9, 0, 10, 13]).estimates["theta"] == pytest.approx(-9.851, abs=5e-4)


def test_the_highest_maximum_in_every_replicate():
    model, x = load("cauchy-location").declaration, 6 * np.random.default_rng(3).standard_cauchy((150, 5))
    found = maximize(model, Sample({model.x: x}), {}, start=np.zeros(1))
    grid = (x[:, :, None] + np.linspace(-3, 3, 121)).reshape(len(x), -1, 1)
    assert (found.loglik >= stats.cauchy.logpdf(x[:, None] - grid).sum(axis=-1).max(axis=1) - 1e-7).all()


def test_a_parameter_space_that_does_not_hold_one():
    model = ss.Model("(t - 50) exp(-(t - 50) x) * (1 + x) * (t - 50) / (t - 49)", "x > 0", "50 < t < 60")
    mean = (x := LIVES / 100).mean()
    expected = 50 + (1 - mean + np.sqrt((mean - 1) ** 2 + 8 * mean)) / (2 * mean)
    assert maximize(model.declaration, Sample({model.declaration.x: x}), {}).estimates == pytest.approx(
        [expected], rel=1e-12
    )


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("gamma", [1, 2, -3, 4], "x = -3 in row 3"),
        ("gamma", [1, 0, 2], "x = 0 in row 2"),
        ("poisson", [1, 2.5], "x = 2.5 in row 2"),
        ("gamma", [3, 3, 3], "all the observations are equal"),
        ("weibull", [3, 3, 3], "all the observations are equal"),
        ("normal-sd", [3, 3, 3], "all the observations are equal"),
        ("lomax", LIVES, "keeps rising as alpha → ∞ and lambda → ∞"),
        ("polya", [2, 3, 2, 3, 2, 4, 1, 3], "keeps rising as r → ∞"),
        ("cauchy", [1, 1, 1, 1, 2, 5], "without bound"),
    ],
)
def test_no_estimate_where_there_is_none(name, data, message):
    with pytest.raises(ss.DataError, match=message):
        load(name).fit(data)


def test_an_unbounded_likelihood_is_refused_unless_a_local_maximum_is_asked_for():
    model = ss.Model("k / s * ((x - m) / s)^(k - 1) exp(-((x - m) / s)^k)", "x > m", ["k > 0", "m", "s > 0"])
    x = 5 + 2 * np.random.default_rng(1).weibull(2.5, 80)
    with pytest.raises(ss.DataError, match="without bound as m"):
        model.fit(x)
    expected = stats.weibull_min.fit(x, 2.5, loc=5, scale=2)
    assert values(model.fit(x, local=True).estimates) == pytest.approx(expected, rel=1e-3)


def test_parameters_that_are_not_identified():
    with pytest.raises(ss.DataError, match="do not identify"):
        ss.Model("a b exp(-a b x)", "x > 0", ["a > 0", "b > 0"]).fit(LIVES)


@pytest.mark.parametrize(
    ("name", "data", "expected", "boundary"),
    [
        ("linear-angular", [0.5, 0.9, 0.2], [1], "omega"),
        ("zero-inflated-poisson", [1, 2, 3, 2, 1, 0, 2, 4, 3, 2], [0, 2], "w"),
        ("bernoulli", [1, 1, 1], [1], "p"),
        ("uniform", [1, 4, 2], [4], "theta"),
    ],
)
def test_a_maximum_on_the_boundary_has_no_wald_error(name, data, expected, boundary):
    fit = load(name).fit(data)
    assert values(fit.estimates) == pytest.approx(expected, abs=1e-12)
    assert fit.boundary == (boundary,)
    assert np.isnan(values(fit.se)).all()
    assert "boundary" in fit.notes[0]


def test_an_end_of_the_support_leaves_the_other_error():
    fit = load("pareto").fit(LIVES)
    alpha = 1 / np.log(LIVES / LIVES.min()).mean()
    assert fit.se["alpha"] == pytest.approx(alpha / np.sqrt(len(LIVES)))
    assert np.isnan(fit.se["c"])


def test_a_maximum_at_a_kink():
    x = np.random.default_rng(4).triangular(0, 0.3, 1, 30)
    assert load("triangular").fit(x).estimates["c"] == max(x, key=lambda c: stats.triang.logpdf(x, c).sum())


def test_a_kink_in_several_parameters_at_once():
    rng = np.random.default_rng(5)
    z = rng.uniform(0, 10, 25)
    x = 1 + 2 * z + rng.laplace(size=25)
    fit = ss.Model("exp(-|x - a - b z|) / 2", LINE, ["a", "b"], covariates="z").fit(x, z=z)
    lines = [np.polyfit(z[[i, j]], x[[i, j]], 1) for i in range(25) for j in range(i)]
    best = min(lines, key=lambda line: np.abs(x - np.polyval(line, z)).sum())
    assert values(fit.estimates) == pytest.approx(best[::-1], rel=1e-6)


def test_a_limit_that_fits_better_than_the_peak():
    x = np.array([243, 138, 67, 33, 223, 218, 135, 163, 168, 11, 62, 64, 18, 266, 109, 200, 77, 151, 257, 175, 33])
    x = np.r_[x, 111, 27, 216, 100, 61, 95, 278, 79, 46, 89, 54, 11, 68, 59, 72, 66, 148, 137, 45, 202] / 100
    power = 1 / np.log(x.max() / x).mean()
    limit = stats.powerlaw.logpdf(x, power, scale=x.max()).sum()
    assert load("generalized-gamma").fit(x, local=True).loglik < limit
    with pytest.raises(ss.DataError, match=r"keeps rising as p → ∞.*local=True"):
        load("generalized-gamma").fit(x)


def test_a_power_of_zero():
    x = np.array([0, 1, 0, 3, 2, 2, 5, 1])
    fit = ss.Model("q^(x^b) - q^((x + 1)^b)", "x = 0, 1, ...", ["0 < q < 1", "b > 0"]).fit(x)
    loss = lambda t: -np.log(t[0] ** x ** t[1] - t[0] ** (x + 1) ** t[1]).sum()  # noqa: E731
    assert values(fit.estimates) == pytest.approx(optimize.fmin(loss, [0.7, 1.3], xtol=1e-9, disp=False), rel=1e-6)


def test_kinks_that_all_lie_outside_the_parameter_space():
    assert ss.Model("exp(-|x - t|/t) / (2 t)", LINE, "t > 0").fit([-0.82, -0.04]).estimates["t"] == pytest.approx(0.43)


def test_no_value_of_an_integer_is_skipped():
    model = ss.Model("exp(-(x - m)^2 / 2) / sqrt(2 pi)", LINE, "m = 0, 1, ...").declaration
    for best in (*range(12), 57, 1234):
        assert maximize(model, Sample({model.x: best + np.array([-1.2, 0.6])}), {}).estimates == [best]


def test_an_end_that_covariates_move_either_way():
    fit = ss.Model("exp(-(x - b z))", "x > b z", "b", covariates="z").fit([1, 3], z=[2, -1])
    assert fit.estimates["b"] == pytest.approx(0.5, rel=1e-8)
    assert np.isnan(fit.se["b"])


def test_an_integer_parameter():
    model = ss.Model("binomial(N, x) p^x (1 - p)^(N - x)", "x = 0, 1, ..., N", ["N = 1, 2, ...", "0 < p < 1"])
    x = np.random.default_rng(6).binomial(30, 0.5, 40)
    best = max(range(x.max(), 500), key=lambda size: stats.binom.logpmf(x, size, x.mean() / size).sum())
    assert values(model.fit(x).estimates) == pytest.approx([best, x.mean() / best])
    with pytest.raises(ss.DataError, match="N → ∞"):
        model.fit([0, 9, 1, 14, 3])


def test_a_large_sample_is_fitted_as_exactly():
    x = 3 * np.random.default_rng(7).weibull(1.7, 60_000)
    assert values(load("weibull").fit(x).estimates) == pytest.approx(weibull_by_its_equation(x), rel=1e-11)
