import importlib

import mpmath
import pytest
import sympy as sp
from sympy import Rational, S, binomial, cos, erf, exp, factorial, gamma, log, oo, pi, sin, sqrt

from symstat.calculus.integrate import total
from symstat.calculus.working import Identity
from symstat.core.domain import Domain, Range
from symstat.core.statistics import Indicator

a, b, p = sp.symbols("a b p", positive=True)
x, c = sp.symbols("x c", real=True)
k = sp.Symbol("k", integer=True)
m = sp.Symbol("m", integer=True, positive=True)
DOMAIN = Domain.of([Range(p, S(0), S(1))]).covering(a, b, c, m)
POINT = {a: Rational(23, 10), b: Rational(17, 10), p: Rational(2, 5), c: Rational(3, 5), m: S(6)}


def by_mpmath(integrand, symbol, low, high, discrete=False, cuts=()):
    function = sp.lambdify(symbol, integrand.subs(POINT), "mpmath")
    low, high = (mpmath.mpf(float(S(end).subs(POINT))) for end in (low, high))
    return float(mpmath.nsum(function, [low, high]) if discrete else mpmath.quad(function, [low, *cuts, high]))


def at_the_point(found):
    assert found.status == "closed"
    assert all(condition.subs(POINT) for condition in found.conditions)
    return float(found.value.subs(POINT).evalf(20, chop=True))


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [
        (x**a * exp(-b * x) * log(x) ** 2, 0, oo),
        (x**a * exp(-((x / b) ** a)) * log(x / b), 0, oo),
        (x**a * (1 - x**b) ** p * log(1 - x**b), 0, 1),
        (log(x) ** 2 / (1 - x) ** 2, 0, 1),
        (x * log(x) / (1 - x), 0, 1),
        (x**p / (a + b * x) ** 4 * log(a + b * x), 0, oo),
        (x**p * exp(-a * x - b / x), 0, oo),
        (x**3 * exp(-a * x**2 + c * x), -oo, oo),
        (x**2 * exp(-a * x**2 + c * x), 1, oo),
        (x * exp(-(x**2) / 2) * erf(c * x), -oo, oo),
        (x * exp(-x) / (1 + exp(-x)) ** 2, 0, oo),
        (x**a / (exp(x) - 1), 0, oo),
        (exp(-a * x) / (1 + x) ** 2, 0, oo),
        (x**2 * exp(-a * x) * cos(b * x), 0, oo),
        (cos(x) ** 2 * exp(a * cos(x - c)), -pi, pi),
        (sin(x) ** 2 / (1 + p * cos(x)), -pi, pi),
        (1 / ((x + a) * (x + b) ** 2), 0, oo),
        (1 / ((a * x + 1) * (b * x + 3)), 0, oo),
        ((exp(-a * x) - exp(-b * x)) / x, 0, oo),
        ((1 - (1 - x) ** a) ** 2 / x**2, 0, 1),
        ((1 - x**a) / (1 - x), 0, 1),
        (x**2 / (a + x**2) ** 2, -oo, c),
        (x**2 * sqrt(a**2 - x**2), -a, a),
        (x ** (a - 1) * (1 - x) * (2 - x) ** (a - 1), 0, p),
        (x**a * (1 - x) ** b / (1 + p * x) ** (a + b + 2), 0, 1),
        (x**a * (1 - x) ** b * exp(c * x), 0, 1),
        (x**a * (1 - x) ** b * (1 + x) ** p, 0, 1),
        (x * log(1 + a * x), 0, b),
        (exp(-a * x - b / x) / sqrt(x), p, oo),
        (exp(-a * x - b / x) / sqrt(x) ** 3, 0, b),
        (x**2 / (p + (1 - 2 * p) * x), 0, 1),
        ((-log(x)) ** a * x**b, 0, 1),
        (x * exp(-a * x) * (1 - (1 + a * x) * exp(-a * x)) ** b, 0, oo),
    ],
    ids=str,
)
def test_integral(integrand, low, high):
    found = total(integrand, Range(x, S(low), S(high)), DOMAIN)
    assert at_the_point(found) == pytest.approx(by_mpmath(integrand, x, low, high), rel=1e-7)


@pytest.mark.parametrize(
    ("term", "low", "high"),
    [
        (k**3 * a**k / factorial(k), 2, oo),
        (a**k / ((k + 2) * factorial(k)), 0, oo),
        (k**2 * p**k, 3, m),
        (k**3, 1, m),
        (p**k / k**2, 1, oo),
        (1 / (k * (k + 1) * (k + 2)), 1, oo),
        (k * binomial(m, k) * a**k, 1, m),
        (k**2 * gamma(k + a) / factorial(k) * p**k, 0, oo),
        (k * binomial(m, k) * gamma(k + a) * gamma(m - k + b), 0, m),
        (a**k / factorial(2 * k), 0, oo),
        (k**a - (k - 1) ** a, 1, m),
        (p ** abs(k) * k**2, -oo, oo),
    ],
    ids=str,
)
def test_sum(term, low, high):
    found = total(term, Range.lattice(k, low, high), DOMAIN)
    assert at_the_point(found) == pytest.approx(by_mpmath(term, k, low, high, discrete=True), rel=1e-7)


def identities():
    modules = (importlib.import_module(f"symstat.calculus.{name}") for name in ("kernels", "elementary", "series"))
    return {value for module in modules for value in vars(module).values() if isinstance(value, Identity)}


@pytest.mark.parametrize("identity", sorted(identities(), key=lambda i: i.name), ids=lambda i: i.name)
def test_every_printed_identity_is_true(identity):
    values = {"s": a, "r": b, "p": a, "q": b, "c": p, "z": p, "N": m, "j": S(2)}
    left, right = identity.statement(x, *(values[letter].subs(POINT) for letter in identity.letters.split()))
    expected = by_mpmath(left.function, *left.limits[0], discrete=isinstance(left, sp.Sum))
    assert float(right.evalf(20, chop=True)) == pytest.approx(expected, rel=1e-7)


def test_integrals_that_sympy_gets_wrong():
    assert total(x * exp(-x - exp(-x)), Range(x), DOMAIN).value == sp.EulerGamma
    assert at_the_point(total(sqrt(1 - x) * log(x), Range(x, S(0), S(1)), DOMAIN)) == pytest.approx(-0.8535815)
    found = total(log(x) * x ** (a - 1) * exp(-x), Range(x, S(0)), DOMAIN)
    assert found.value.subs(a, 2).equals(1 - sp.EulerGamma)
    assert total(binomial(100, k) / S(2) ** 100, Range.lattice(k, 0, 100), DOMAIN).value == 1


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [(x / (1 + x**2), -oo, oo), (exp(-(x**2)) / x, -oo, oo), (1 / (x * log(x)), 2, oo), (exp(a * x) / x**b, 1, oo)],
    ids=str,
)
def test_divergence_is_proved(integrand, low, high):
    assert total(integrand, Range(x, S(low), S(high)), DOMAIN).status == "nonexistent"


def test_conditions_come_from_the_whole_integrand():
    assert total(x**2 / (1 + x) ** a, Range(x, S(0)), DOMAIN).conditions == (a > 3,)
    implicit = total(exp(-1 / x) * log(1 + x) / x**a, Range(x, S(0)), DOMAIN)
    assert (implicit.status, implicit.conditions) == ("implicit", (a > 1,))


@pytest.mark.parametrize("threshold", [Rational(-3, 2), 0, Rational(5, 2), 3])
def test_a_kink_that_may_lie_outside_the_range(threshold):
    tail = total(Indicator(x > c) * exp(-x), Range(x, S(0)), DOMAIN).value
    assert tail.subs(c, threshold) == exp(-max(threshold, 0))
    for event in (k > c, k >= c):
        tail = total(Indicator(event) / S(2) ** (k + 1), Range.lattice(k, 0), DOMAIN).value
        first = min(i for i in range(5) if event.subs({k: i, c: threshold}))
        assert tail.subs(c, threshold) == Rational(1, 2**first)
