"""Formulas as students type them."""

import pytest
import sympy as sp

import symstat as ss
from symstat.language.read import read_expression

NORMAL, EXPONENTIAL, POISSON = map(ss.load, ("normal", "exponential", "poisson"))
NAMES = NORMAL.declaration.names


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("sum(xi)/n", "sum(x)/n"),
        ("Σ(Xi - xbar)^2", "sum((x - mean(x))^2)"),
        ("sum(ln xi)", "sum(log(x))"),
        ("(X1 + X2 + x3)/3", "(x[1] + x[2] + x[3])/3"),
        ("X1 + Xn", "x[1] + x[n]"),
        ("(X1+...+Xn)/n", "sum(x)/n"),
        (r"\frac{X_1 + X_2 + \cdots + X_{n}}{n}", "sum(x)/n"),
        ("max(X1, ..., Xn)", "max(x)"),
        ("X(n) - X(1)", "max(x) - min(x)"),
        (r"\bar X_n + \bar{X}_n + X̄ₙ", "3 mean(x)"),
    ],
)
def test_statistics(typed, meant):
    assert read_expression(typed, NAMES) == read_expression(meant, NAMES)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("sum(x - xbar)^2/(n - 1)", r"two ways: write sum\(\(x - xbar\)\^2\) or \(sum\(x - xbar\)\)\^2"),
        ("sum(x2)", "not declared"),
        ("xi", "not declared"),
        ("sum(ξ)", "not declared"),
        ("2 X1 + ... + Xn", "did not expect"),
        ("(X1 + ... + Xn^2)", "did not expect"),
        ("S^2", "n - 1"),
        ("E[X^2]", "ask for expect"),
        ("x[0]", "counted from 1"),
    ],
)
def test_slips_are_refused(typed, message):
    with pytest.raises(ss.SymstatError, match=message):
        read_expression(typed, NAMES)


def test_the_last_observation():
    estimator = NORMAL.estimator("(X1 + Xn)/2", "mu")
    assert estimator.variance().numeric(n=5, sigma2=3) == pytest.approx(1.5)
    assert not NORMAL.mle().check("mu = x[n]")


@pytest.mark.parametrize(
    ("typed", "value"),
    [("harmonic(3)", 11 / 6), ("betainc(2, 1, 0.5)", 1 / 8), ("hyp1f1(2, 2, 1)", sp.E), ("hyp2f1(1, 3, 3, 0.5)", 2)],
)
def test_special_functions(typed, value):
    assert float(read_expression(typed, {}).evalf()) == pytest.approx(float(value))


def test_declarations():
    assert ss.Model("2x, 0<x<1, 0 otherwise").mean().value == sp.Rational(2, 3)
    assert ss.Model("p^x (1-p)^(1-x)", "x = 0 or 1", "0<p<1").variance().numeric(p=0.25) == 0.1875
    assert ss.Model("3y^2", "0 < y < 1").probability("Y < 1/2").value == sp.Rational(1, 8)
    assert ss.Model("P(X=k) = (1-p)^(k-1) p", "k = 1, 2, 3...", "0<p<1").mle().check("1/kbar")
    assert ss.load("normal", known={"sigma": 2}).variance().value == 4


def test_abbreviations():
    gumbel = ss.Model("w exp(-w)/s, x real, where w = exp(-z) and z = (x - m)/s", params="m real; s > 0")
    assert gumbel.cdf().check("exp(-exp((m - x)/s))")
    with pytest.raises(ss.SymstatError, match="not declared"):
        ss.Model("exp(-z), x > 0, where z = w, w = z")
    doubling = ", ".join(f"z{i} = sin(z{i + 1}) + cos(z{i + 1})" for i in range(50))
    with pytest.raises(ss.SymstatError, match="limit"):
        ss.Model(f"z0, x > 0, where {doubling}, z50 = x")


def test_a_value_left_out_of_a_range():
    tilted = ss.Model("theta e^(theta x)/(e^theta - 1)", "0 < x < 1", "theta != 0")
    assert tilted.mean().check("1/(1 - exp(-theta)) - 1/theta")


def test_events_and_transformations():
    assert EXPONENTIAL.probability("P(X > 2)").check("exp(-2 lambda)")
    with pytest.raises(ss.SymstatError, match="divide the probability"):
        EXPONENTIAL.probability("X > 3 | X > 1")
    square = EXPONENTIAL.transform("Y = X^2")
    assert square.cdf().check("F(y) = 1 - exp(-lambda sqrt(y))")


@pytest.mark.parametrize(
    ("result", "left", "right", "wrong"),
    [
        *[
            (POISSON.mle, left, "xbar", "1/xbar")
            for left in ("λ̂", "lambda_hat", r"\hat{\lambda}", r"\hat\lambda_{\text{MLE}}", "hat(lambda)", "MLE")
        ],
        (NORMAL.mle, "σ̂", "sqrt(mean((x - xbar)^2))", "-sqrt(mean((x - xbar)^2))"),
        (NORMAL.mle, r"\hat\sigma^2", "mean((x - xbar)^2), μ̂ = xbar", "xbar, μ̂ = mean((x - xbar)^2)"),
        (POISSON.fisher, "I(λ)", "1/λ", "λ"),
        (POISSON.mean, "E[X]", "λ", "1/λ"),
        (POISSON.sufficient, "T", "sum(xi)", "max(xi)"),
        (lambda: POISSON.probability("x = 0"), "P(X = 0)", "exp(-λ)", "λ"),
    ],
)
def test_a_claim_with_a_left_side(result, left, right, wrong):
    assert result().check(f"{left} = {right}") and not result().check(f"{left} = {wrong}")


@pytest.mark.parametrize(
    ("result", "claim"),
    [(POISSON.mle, "1/lambda = xbar"), (POISSON.mle, "theta = xbar"), (POISSON.mean, "log(m) = lambda")],
)
def test_a_left_side_that_changes_the_claim_is_refused(result, claim):
    with pytest.raises(ss.SymstatError):
        result().check(claim)


def test_a_rounded_number():
    mean = ss.Model("2x", "0 < x < 1").mean()
    assert mean.check("0.667") and mean.check(0.67) and "2/3" in str(mean.check("E[X] = 0.6667"))
    assert not any(map(mean.check, ("0.666", "0.7", "0.670")))


def test_a_near_miss_is_explained():
    whole, kernel = POISSON.fisher().check("n/lambda"), POISSON.loglik().check("sum(x) log(lambda) - n lambda")
    assert not whole and "one observation" in str(whole)
    assert not kernel and "free of the parameters" in str(kernel)
    assert "one observation" not in str(POISSON.fisher().check("n lambda"))
    assert "free of" not in str(POISSON.loglik().check("sum(x) log(lambda) - lambda"))
