import numpy as np
import pytest
from scipy import optimize, special, stats

import symstat as ss

LINE, POSITIVE, UNIT, COUNTS = "-oo < x < oo", "x > 0", "0 < x < 1", "x = 0, 1, ..."
NORMAL = "exp(-(x - mu)^2/(2 sigma^2))/sqrt(2 pi sigma^2)"
X = np.array([0.62, 1.9, 0.35, 2.8, 1.15, 0.9, 4.1])
U, K, Z = X / 5, np.array([0, 2, 1, 0, 4, 1, 2]), np.array([0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5])
C = np.array([0, 1, 0, 0, 1, 1, 0])


def best(log_density, start):
    found = optimize.minimize(
        lambda p: -log_density(*p).sum(), start, method="Nelder-Mead", options={"xatol": 1e-10, "fatol": 1e-13}
    )
    return found.x


@pytest.mark.parametrize(
    ("density", "support", "params", "data", "expected"),
    [
        ("exp(-t) t^x/x!", COUNTS, "t > 0", K, K.mean()),
        (NORMAL, LINE, ["mu", "sigma^2 > 0"], X, [X.mean(), X.var()]),
        (NORMAL, LINE, ["mu >= 0", "sigma^2 > 0"], -X, [0, np.mean(X**2)]),
        (NORMAL, LINE, ["mu >= 0", "sigma^2 > 0"], X, [X.mean(), X.var()]),
        ("p^x (1-p)^(1-x)", "x = 0, 1", "0 <= p <= 1/2", 1 - C, 0.5),
        ("p^x (1-p)^(1-x)", "x = 0, 1", "0 < p < 1", 0 * C, 0),
        ("t exp(-t x)", POSITIVE, "t > 0", X, 1 / X.mean()),
        ("1/t", "0 < x < t", "t > 0", X, 4.1),
        ("1/t", "0 < x < t", "t >= 1", U, 1),
        ("1/t", "t < x < 2 t", "t > 0", X + 5, 9.1 / 2),
        ("1/(3 t)", "-t < x < 2 t", "t > 0", X - 2, 1.65),
        ("1/(2 h)", "m - h < x < m + h", ["m", "h > 0"], X, [2.225, 1.875]),
        ("1/N", "x = 1, 2, ..., N", "N = 1, 2, ...", K + 1, 5),
        ("a k^a/x^(a+1)", "x >= k", ["a > 0", "k > 0"], X, [1 / np.log(X / 0.35).mean(), 0.35]),
        ("3/(1 + x - m)^4", "x > m", "m", X, 0.35),
        ("exp(-|x - m|/b)/(2 b)", LINE, ["m", "b > 0"], X, [1.15, abs(X - 1.15).mean()]),
        ({"x < t": "exp(x - t)/2", "x >= t": "exp(t - x)/2"}, None, "t", X, 1.15),
        ({"x = 0": "(1-t)^2", "x = 1": "2 t (1-t)", "x = 2": "t^2"}, None, "0 < t < 1", K % 3, (K % 3).mean() / 2),
        ("t^2/(1+t) * (1+x) exp(-t x)", POSITIVE, "t > 0", X, best(lambda t: np.log(t * t / (1 + t)) - t * X, [1])),
        (
            "exp(-(x-t)^2/(2 t^2))/(t sqrt(2 pi))",
            LINE,
            "t > 0",
            X,
            best(lambda t: stats.norm.logpdf(X, t, t), [1]),
        ),
        (
            {"x < 0": "sqrt(2/pi)/(a+b) * exp(-x^2/(2 a^2))", "x >= 0": "sqrt(2/pi)/(a+b) * exp(-x^2/(2 b^2))"},
            None,
            ["a > 0", "b > 0"],
            X - 1,
            best(lambda a, b: -np.log(a + b) - (X - 1) ** 2 / (2 * np.where(X < 1, a, b) ** 2), [1, 1]),
        ),
    ],
)
def test_closed_estimates(density, support, params, data, expected):
    result = ss.Model(density, support, params).mle()
    assert result.status == "closed"
    assert result.numeric(data) == pytest.approx(np.squeeze(expected), rel=1e-6)
    assert result.steps[-1].result


def test_gamma_and_weibull_profile_to_one_equation():
    gamma = ss.Model("l^a x^(a-1) exp(-l x)/gamma(a)", POSITIVE, ["a > 0", "l > 0"])
    weibull = ss.Model("k/l * (x/l)^(k-1) exp(-(x/l)^k)", POSITIVE, ["k > 0", "l > 0"])
    references = (
        best(lambda a, rate: stats.gamma.logpdf(X, a, scale=1 / rate), [1, 1]),
        best(lambda k, scale: stats.weibull_min.logpdf(X, k, scale=scale), [1, 1]),
    )
    for model, expected in zip((gamma, weibull), references, strict=True):
        result = model.mle()
        assert [e.is_Relational for e in result.value.values()] == [True, False]
        assert result.numeric(X) == pytest.approx(expected, rel=1e-6)
    assert gamma.mle("a/l^2").numeric(X) == pytest.approx(references[0][0] / references[0][1] ** 2, rel=1e-6)
    assert gamma.mle("a/l").status == "closed"


def test_a_flat_likelihood_says_that_the_maximum_is_not_unique():
    result = ss.Model("1", "t < x < t + 1", "t > 0").mle()
    assert 0.82 <= result.numeric(U + 1) <= 1.07
    assert 0 <= result.numeric(U) <= 0.07
    assert "not unique" in result.notes[0]


def test_data_with_no_maximum_give_no_estimate():
    assert np.isnan(ss.Model(NORMAL, LINE, ["mu", "sigma^2 > 0"]).mle().numeric([0.1] * 3)).all()
    assert np.isnan(ss.Model(NORMAL, LINE, ["mu >= 0", "sigma^2 > 0"]).mle().numeric([2.0] * 3)).all()
    assert np.isnan(ss.Model("exp(-|x|/b)/(2 b)", LINE, "b > 0").mle().numeric([0, 0]))
    assert np.isnan(ss.Model("1/t", "t < x < 2 t", "t > 0").mle().numeric([1, 3]))
    capped = ss.Model("a k^a/x^(a+1)", "x > k", ["a >= 1", "0 < k <= 2"]).mle()
    assert np.isnan(capped.numeric([1.5] * 3)).all()
    assert capped.numeric([3] * 3) == pytest.approx([1 / np.log(1.5), 2])


def test_the_variance_keeps_its_digits_far_from_zero():
    estimate = ss.Model(NORMAL, LINE, ["mu", "sigma^2 > 0"]).mle().numeric(K + 1e9)
    assert estimate[1] == pytest.approx(K.var(), rel=1e-9)


@pytest.mark.parametrize(
    ("density", "support", "params"),
    [
        ("k/l * ((x-m)/l)^(k-1) exp(-((x-m)/l)^k)", "x > m", ["k > 0", "l > 0", "m"]),
        ("(exp(-(x-m)^2/(2 s^2))/s + exp(-x^2/2))/(2 sqrt(2 pi))", LINE, ["m", "s > 0"]),
    ],
)
def test_an_unbounded_likelihood_has_no_mle(density, support, params):
    assert ss.Model(density, support, params).mle().status == "nonexistent"


def test_only_an_identified_function_has_an_mle():
    model = ss.Model("a b exp(-a b x)", POSITIVE, ["a > 0", "b > 0"])
    assert model.mle().status == model.mle("a").status == "nonexistent"
    assert model.mle("a b").numeric(X) == pytest.approx(1 / X.mean())


def test_invariance_and_one_binomial_observation():
    poisson = ss.Model("exp(-t) t^x/x!", COUNTS, "t > 0")
    assert poisson.mle("exp(-t)").numeric(K) == pytest.approx(np.exp(-K.mean()))
    with pytest.raises(ss.SymstatError, match="not of the data"):
        poisson.mle("t + mean(x)")
    one = ss.Model("binomial(n, x) p^x (1-p)^(n-x)", "x = 0, 1, ..., n", "0 < p < 1", "n = 1, 2, ...", sample_size=1)
    assert one.mle().numeric([3], n=8) == pytest.approx(3 / 8)


def test_covariates():
    line = ss.Model("exp(-(x-a-b z)^2/(2 s^2))/(s sqrt(2 pi))", LINE, ["a", "b", "s > 0"], covariates="z")
    slope, intercept = np.polyfit(Z, X, 1)
    assert line.mle().numeric(X, z=Z) == pytest.approx([intercept, slope, (X - intercept - slope * Z).std()])
    groups = ss.Model("exp(-a(1-z) - b z) (a(1-z) + b z)^x/x!", COUNTS, ["a > 0", "b > 0"], covariates="z = 0, 1")
    assert groups.mle().status == line.mle().status == "closed"
    assert groups.mle().numeric(K, z=C) == pytest.approx([K[C == 0].mean(), K[C == 1].mean()])
    logit = ss.Model("exp(x (a + b z))/(1 + exp(a + b z))", "x = 0, 1", ["a", "b"], covariates="z")
    expected = best(lambda a, b: stats.bernoulli.logpmf(C, special.expit(a + b * Z)), [0.1, 0.1])
    assert logit.mle().numeric(C, z=Z) == pytest.approx(expected, rel=1e-5)


def test_the_bivariate_normal_closes():
    quadratic = "(x-a)^2/s^2 - 2 r (x-a)(y-b)/(s t) + (y-b)^2/t^2"
    density = f"exp(-({quadratic})/(2(1 - r^2)))/(2 pi s t sqrt(1 - r^2))"
    params = ["a", "b", "s > 0", "t > 0", "-1 < r < 1"]
    result = ss.Model(density, [LINE, "-oo < y < oo"], params, variables=["x", "y"]).mle()
    assert result.status == "closed"
    expected = [X.mean(), Z.mean(), X.std(), Z.std(), np.corrcoef(X, Z)[0, 1]]
    assert result.numeric(np.column_stack([X, Z])) == pytest.approx(expected)


def test_a_censored_exponential_gives_events_over_total_time():
    result = ss.Model("t exp(-t x)", POSITIVE, "t > 0").mle(censored=True)
    assert result.numeric(X, censored=C) == pytest.approx(4 / X.sum())


def test_log_likelihood_and_score_keep_all_constants():
    normal = ss.Model(NORMAL, LINE, ["mu", "sigma^2 > 0"])
    assert normal.loglik().numeric(X, mu=1, sigma2=4) == pytest.approx(stats.norm.logpdf(X, 1, 2).sum())
    expected = [(X - 1).sum() / 4, -len(X) / 8 + ((X - 1) ** 2).sum() / 32]
    assert np.ravel(normal.score().numeric(X, mu=1, sigma2=4)) == pytest.approx(expected)
    uniform = ss.Model("1/t", "0 < x < t", "t > 0").loglik()
    assert uniform.numeric(X, t=[4, 4.1]) == pytest.approx([-np.inf, -7 * np.log(4.1)])
    assert ss.Model("1/N", "x = 1, 2, ..., N", "N = 1, 2, ...").score().status == "nonexistent"


ZERO_INFLATED = ({"x = 0": "w + (1-w) p", "x = 1, 2, ...": "(1-w) p (1-p)^x"}, None, ["0 <= w < 1", "0 < p < 1"])


@pytest.mark.parametrize("data", [[0, 0, 0, 0, 1, 5], [1, 2, 0, 2], [1, 0, 1], [3]])
def test_a_formula_that_leaves_the_space_gives_way_to_the_boundary(data):
    model, x = ss.Model(*ZERO_INFLATED), np.array(data)

    def minus_log_likelihood(point):
        w, p = point
        return -np.log(w * (x == 0) + (1 - w) * p * (1 - p) ** x).sum()

    expected = optimize.minimize(minus_log_likelihood, [0.3, 0.4], bounds=[(0, 0.99), (0.01, 0.99)], tol=1e-14).x
    result = model.mle()
    assert result.status == "closed"
    assert result.numeric(data) == pytest.approx(expected, abs=1e-5)
    assert [float(e) for e in result.at(data).value.values()] == pytest.approx(expected, abs=1e-5)
    assert list(model.fit(data).estimates.values()) == pytest.approx(expected, abs=1e-5)
    assert "not a proof" in " ".join(str(result).split())


def test_a_root_that_is_not_real_gives_way_to_the_boundary():
    def normal(mean, params):
        return ss.Model(f"exp(-(x - {mean})^2/2)/sqrt(2 pi)", LINE, params).mle()

    assert normal("t^2", "t >= 0").numeric([-1, -2]) == 0
    assert normal("t/(1 + t^2)", "-1 <= t <= 1").numeric([-0.8, -0.9]) == pytest.approx(-1)
    assert normal("exp(t)", "t").conditions
    # The equation keeps the root t = 0, which is the maximum when the sample mean is negative.
    ((t, equation),) = normal("t^2", "t").value.items()
    assert (equation.lhs - equation.rhs).subs(t, 0) == 0


@pytest.mark.parametrize(
    ("density", "support", "size", "data", "log_density"),
    [
        ("x^(k-1) exp(-x)/(k-1)!", POSITIVE, "n", [4.99, 0.35, 6.81], stats.gamma.logpdf),
        ("exp(-(x - k)^2/2)/sqrt(2 pi)", LINE, "n", [3.45, -0.32], stats.norm.logpdf),
        ("exp(-(x - k)^2/2)/sqrt(2 pi)", LINE, "n", [-3.0], stats.norm.logpdf),
        ("k^x exp(-k)/x!", COUNTS, "n", [2, 3, 2, 3], stats.poisson.logpmf),
        ("k^x exp(-k)/x!", COUNTS, "n", [0, 0], stats.poisson.logpmf),
        ("binomial(k, x) 0.3^x 0.7^(k-x)", "x = 0, 1, ..., k", 1, [4], lambda x, k: stats.binom.logpmf(x, k, 0.3)),
    ],
)
def test_a_whole_parameter_is_a_floor(density, support, size, data, log_density):
    result, k = ss.Model(density, support, "k = 1, 2, ...", sample_size=size).mle(), np.arange(1, 60)
    assert result.status == "closed"
    assert result.numeric(data) == k[log_density(np.array(data)[:, None], k).sum(axis=0).argmax()]


def test_one_observation_cannot_estimate_a_mean_and_a_variance():
    model = ss.load("normal", sample_size=1)
    assert model.mle().status == model.mle("mu").status == "nonexistent"
    assert model.mom().notes


def test_the_gamma_equation_has_a_root_unless_the_observations_are_equal():
    assert "unless all the observations are equal" in " ".join(str(ss.load("gamma").mle()).split())
    assert "Jensen" not in str(ss.load("chi-squared").mle())


def test_the_censored_gamma_score_is_an_integral():
    def ell(shape, rate):
        law = stats.gamma(shape, scale=1 / rate)
        return np.where(C, law.logsf(X), law.logpdf(X)).sum()

    expected = optimize.approx_fprime([2, 1.5], lambda point: ell(*point))
    found = ss.load("gamma").score(censored=True).numeric(X, 2, 1.5, censored=C)
    assert found.ravel() == pytest.approx(expected, rel=1e-5)


def test_a_clipped_root_is_not_carried_through_its_pole():
    # The mean lies between -99.5 and -99, and is least at m = 2.
    model = ss.Model("exp(-(x + 100 - 1/m)^2/2)/sqrt(2 pi)", LINE, "1 <= m <= 2")
    assert model.mle().numeric([-101, -102]) == pytest.approx(2)


def test_whole_parameters_get_whole_estimates():
    centre, reach = (
        ss.Model("1/(2h + 1)", "x = m-h, ..., m+h", ["m = 0, 1, ...", "h = 0, 1, ..."]).mle().numeric([2, 5])
    )
    assert centre in (3, 4) and reach == 2


def test_ordered_means_are_pooled():
    model = ss.Model("exp(-(x-a)^2/2 - (y-b)^2/2)/(2 pi)", [LINE, "y real"], ["a", "b >= a"], variables=["x", "y"])
    assert model.mle().numeric([[3, 1]]) == pytest.approx([2, 2])
    assert model.mle().numeric([[1, 3]]) == pytest.approx([1, 3])


def test_a_perfect_fit_has_no_maximum_on_the_boundary_either():
    line = ss.Model("exp(-(x-a-b z)^2/(2 s^2))/(s sqrt(2 pi))", LINE, ["a >= 0", "b", "s > 0"], covariates="z").mle()
    assert line.numeric([1, 4, 6], z=[1, 2, 3])[:2] == pytest.approx([0, 27 / 14])
    assert np.isnan(line.numeric([3, 5], z=[1, 2])).all()


def test_one_observation_closes_where_a_sample_does_not():
    assert ss.Model("2(t - x)/t^2", "0 < x < t", "t > 0", sample_size=1).mle().check("2 x[1]")
