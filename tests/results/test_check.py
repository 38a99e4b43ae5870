import numpy as np
import pytest

import symstat as ss

NORMAL, GAMMA, POISSON, EXPONENTIAL = map(ss.load, ("normal", "gamma", "poisson", "exponential"))
LOGLIK = "-n/2 log(2 pi sigma^2) - sum((x - mu)^2)/({} sigma^2)".replace("n/2", "(n/2)")

CLAIMS = [
    (EXPONENTIAL.mle, "n/sum(x)", "mean(1/x)"),
    (GAMMA.variance, "alpha (alpha + 1)/lambda^2 - (alpha/lambda)^2", "alpha lambda^2"),
    (NORMAL.loglik, LOGLIK.format("2"), LOGLIK.format("2 pi")),
    (NORMAL.mle, "mean(x), mean(x^2) - mean(x)^2", "mean(x), sum((x - mean(x))^2)/(n - 1)"),
    (NORMAL.mle, {"sigma2": "sum((x - mean(x))^2)/n"}, "mu = median(x)"),
    (NORMAL.fisher, "[[1/sigma^2, 0], [0, 1/(2 sigma^4)]]", [["1/sigma^2", 0], [0, "2/sigma^2"]]),
    (ss.Matrix([["a", "b"], ["c", "d"]]).inverse, "[[d, -b], [-c, a]]/(a d - b c)", "1/(a d - b c) [[d, -c], [-b, a]]"),
    (NORMAL.mean, "mu", "|mu|"),
    (POISSON.crlb, "lambda/n", "lambda"),
    (EXPONENTIAL.cdf, "1 - exp(-lambda x)", "exp(-lambda x)"),
    (EXPONENTIAL.mgf, "1/(1 - t/lambda)", "1/(1 - t lambda)"),
    (
        ss.load("pareto").variance,
        "alpha c^2/((alpha - 1)^2 (alpha - 2))",
        "1.00001 alpha c^2/((alpha - 1)^2 (alpha - 2))",
    ),
    (POISSON.sufficient, "mean(x)", "sum(x), sum(x^2)"),
    (NORMAL.sufficient, "mean(x), sum((x - mean(x))^2)", "sum(x)^2, sum(x^2)"),
    (GAMMA.sufficient, "prod(x), mean(x)", "sum(x)"),
    (ss.load("uniform").sufficient, "max(x)^2", "min(x), max(x)"),
    (ss.load("laplace-scale").sufficient, "mean(|x|)", "sum(x)"),
    (ss.Model("1", support="theta < x < theta + 1", params="theta").mle, "min(x)", "mean(x) - 1/2"),
    (
        ss.Model("binomial(n, x) p^x (1-p)^(n-x)", "x = 0, 1, ..., n", "0 < p < 1", "n = 1, 2, ...", sample_size=1).mle,
        "x/n",
        "x",
    ),
    (POISSON.exponential_family, "yes", False),
]


@pytest.mark.parametrize(("derive", "right", "wrong"), CLAIMS, ids=[str(claim[1]) for claim in CLAIMS])
def test_an_equivalent_form_is_right_and_a_slip_is_not(derive, right, wrong):
    assert derive().check(right)
    assert not derive().check(wrong)


def test_the_counterexample_is_one():
    verdict = NORMAL.mle().check("sigma2 = sum((x - mean(x))^2)/(n - 1)")
    data = verdict.point["x"]
    assert (verdict.claimed, verdict.actual) == pytest.approx((np.var(data, ddof=1), np.var(data)))
    assert str(verdict).startswith("Wrong")


def test_two_samples_refute_a_statistic():
    first, second = EXPONENTIAL.sufficient().check("prod(x)").point["x"]
    assert np.prod(first) == np.prod(second)
    assert sum(first) != sum(second)


def test_an_implicit_estimate_refutes_the_moment_estimate():
    assert not GAMMA.mle().check(GAMMA.mom())


def test_nothing_gives_what_does_not_exist():
    assert not ss.load("cauchy").mean().check("mu")


@pytest.mark.parametrize(
    ("claim", "message"),
    [("1/x", "outside a statistic"), ("1, 2", "parts"), ({"mu": "1"}, "no part"), ("1/mean(y)", "y")],
)
def test_a_claim_that_cannot_be_compared_is_an_error(claim, message):
    with pytest.raises(ss.SymstatError, match=message):
        EXPONENTIAL.mle().check(claim)
