import math

import numpy as np
import pytest
from scipy import integrate, stats

import symstat as ss

LINE = np.array([-np.inf, -7.5, -1, 0, 0.3, 0.6, 1, 1.5, 2, 3, 4.7, 9, 60, np.inf])
LEVELS = np.array([1e-12, 0.01, 0.3, 0.5, 0.77, 0.999999])

LAWS = {
    "gamma": ((2.6, 1.4), stats.gamma(2.6, scale=1 / 1.4)),
    "normal": ((0.8, 4), stats.norm(0.8, 2)),
    "weibull": ((1.8, 2.4), stats.weibull_min(1.8, scale=2.4)),
    "laplace": ((1, 0.7), stats.laplace(1, 0.7)),
    "beta": ((0.4, 3.6), stats.beta(0.4, 3.6)),
    "triangular": ((0.4,), stats.triang(0.4)),
    "uniform-interval": ((-1, 3), stats.uniform(-1, 4)),
    "student-t": ((2.5,), stats.t(2.5)),
    "bernoulli": ((0.35,), stats.bernoulli(0.35)),
    "geometric": ((0.5,), stats.geom(0.5)),
    "poisson": ((2.7,), stats.poisson(2.7)),
    "binomial": ((0.35, 7), stats.binom(7, 0.35)),
    "discrete-uniform": ((10,), stats.randint(1, 11)),
}


@pytest.mark.parametrize("name", LAWS)
def test_against_scipy_on_the_whole_line(name):
    m, (values, law) = ss.load(name), LAWS[name]
    np.testing.assert_allclose(m.cdf().numeric(*values, x=LINE), law.cdf(LINE), rtol=1e-9)
    np.testing.assert_allclose(m.survival().numeric(*values, x=LINE), law.sf(LINE), rtol=1e-9)
    np.testing.assert_allclose(m.quantile().numeric(*values, u=LEVELS), law.ppf(LEVELS), rtol=1e-8, atol=1e-12)
    assert m.entropy().numeric(*values) == pytest.approx(law.entropy())
    x = LINE[(law.sf(LINE) > 0) & (LINE != 0) & np.isfinite(LINE)]
    expected = law.pmf(x) / (law.sf(x) + law.pmf(x)) if m.declaration.discrete else law.pdf(x) / law.sf(x)
    np.testing.assert_allclose(m.hazard().numeric(*values, x=x), expected, rtol=1e-9)


def test_which_quantiles_close():
    statuses = [ss.load(name).quantile().status for name in ("weibull", "lindley", "geometric", "gamma")]
    assert statuses == ["closed", "closed", "closed", "implicit"]
    assert ss.load("gamma").quantile().numeric(2, 1, u=[0, 1]).tolist() == [0, np.inf]
    with pytest.raises(ss.SymstatError, match=r"u = 1\.5"):
        ss.load("weibull").quantile().numeric(1, 1, 1.5)


def test_there_is_no_hazard_beyond_the_support():
    assert math.isnan(ss.load("uniform").hazard().numeric(theta=2, x=3))


def test_a_gap_a_step_and_interleaved_pieces():
    gap = ss.Model({"0 < x < 1": "p", "2 < x < 4": "(1 - p)/2"}, params="0 < p < 1")
    assert gap.cdf().numeric(0.2, [-1, 0.5, 1.5, 3, 5]) == pytest.approx([0, 0.1, 0.2, 0.6, 1])
    assert gap.quantile().numeric(0.2, [0.1, 0.2, 0.6]) == pytest.approx([0.5, 1, 3])
    parity = ss.Model(
        {"x = 0, 2, 4, ...": "p/2^(x/2 + 1)", "x = 1, 3, 5, ...": "(1 - p)/2^((x + 1)/2)"}, params="0 < p < 1"
    )
    assert parity.cdf().numeric(0.2, [-1, 0, 1.5, 2, 3.9]) == pytest.approx([0, 0.1, 0.5, 0.55, 0.75])
    assert parity.quantile().numeric(0.2, [0.05, 0.52, 0.7]).tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("name", "event", "expected"),
    [
        ("gamma", "x > 2", lambda law: law.sf(2)),
        ("normal", "|x - 1| < 2", lambda law: law.cdf(3) - law.cdf(-1)),
        ("normal", "x < 0 or x > 2", lambda law: law.cdf(0) + law.sf(2)),
        ("uniform-interval", "0 < x <= 5", lambda law: law.sf(0)),
        ("weibull", "log(x) < 1", lambda law: law.cdf(math.e)),
        ("weibull", "x = 1", lambda law: 0),
        ("student-t", "x >= 1", lambda law: law.sf(1)),
        ("poisson", "x >= 2", lambda law: law.sf(1)),
        ("poisson", "x = 3", lambda law: law.pmf(3)),
        ("binomial", "1 < x < 4", lambda law: law.pmf(2) + law.pmf(3)),
    ],
)
def test_probabilities(name, event, expected):
    values, law = LAWS[name]
    assert ss.load(name).probability(event).numeric(*values) == pytest.approx(expected(law))


def test_a_threshold_may_lie_anywhere():
    m = ss.Model("p (1 - p)^(x - 1)", support="x = 1, 2, ...", params="0 < p < 1", known="c")
    cuts = np.array([-3, 1, 2, 2.5])
    assert m.probability("x >= c").numeric(0.3, cuts) == pytest.approx(stats.geom.sf(np.ceil(cuts) - 1, 0.3))


@pytest.mark.parametrize(
    ("name", "true", "other", "law"),
    [
        ("normal", (0, 1), (1, 4), lambda mu, v: stats.norm(mu, v**0.5)),
        ("gamma", (2, 1), (3.5, 2), lambda a, rate: stats.gamma(a, scale=1 / rate)),
        ("cauchy", (0, 1), (1, 2), stats.cauchy),
        ("pareto", (3, 2), (2, 1), lambda a, c: stats.pareto(a, scale=c)),
    ],
)
def test_divergence_against_quadrature(name, true, other, law):
    p, q = law(*true), law(*other)
    expected, _ = integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), *p.support())
    assert ss.load(name).kl().numeric(*other, *true) == pytest.approx(expected)


def test_divergence_is_infinite_where_the_support_falls_short():
    assert ss.load("uniform").kl().numeric(theta=[1, 4], theta_0=2).tolist() == pytest.approx([np.inf, math.log(2)])


def test_consistency_needs_identified_parameters():
    assert all(ss.load(name).mle_consistency() for name in ("poisson", "uniform", "weibull"))
    assert not ss.Model("a b exp(-a b x)", support="x > 0", params=["a > 0", "b > 0"]).mle_consistency()
    either_sign = ss.Model("exp(-(x - a^2)^2/2)/sqrt(2 pi)", support="x real", params="a")
    assert either_sign.mle_consistency().value is not True


def test_a_function_of_the_population_at_one_point():
    assert ss.load("exponential").median().numeric(lambda_=2) == pytest.approx(stats.expon(scale=0.5).median())
    assert ss.load("gamma").quantile(0.9).numeric(alpha=3, lambda_=1) == pytest.approx(stats.gamma(3).ppf(0.9))
    assert ss.load("poisson", known="lambda = 2000").cdf(1990).numeric() == pytest.approx(stats.poisson(2000).cdf(1990))
