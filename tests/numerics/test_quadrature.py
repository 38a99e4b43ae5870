import math

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats
from sympy import Abs, exp, factorial, gamma, log, oo, pi, sqrt

from symstat.core.domain import Range
from symstat.core.statistics import Indicator
from symstat.numerics.evaluate import evaluate
from symstat.numerics.quadrature import agrees, quadrature

x, y, z, a, b = sp.symbols("x y z a b", real=True)
LINE, HALF, UNIT = Range(x), Range(x, sp.S(0)), Range(x, sp.S(0), sp.S(1))
COUNTS, NATURALS = Range.lattice(x, 0), Range.lattice(x, 1)
NORMAL = exp(-((x - a) ** 2) / (2 * b**2)) / (b * sqrt(2 * pi))
YULE = a * sp.beta(x, a + 1)
BINORMAL = exp(-((x - 1) ** 2 - 2 * a * (x - 1) * (y + 2) + (y + 2) ** 2) / (2 * (1 - a**2))) / (
    2 * pi * sqrt(1 - a**2)
)

CASES = {
    "gamma": (x ** (a - 1) * exp(-b * x), [HALF], (2.6, 1.4), math.gamma(2.6) / 1.4**2.6),
    "gamma, large shape": (x ** (a - 1) * exp(-x) / gamma(a), [HALF], (5000, 0), 1),
    "gamma, small shape": (x ** (a - 1) * exp(-x), [HALF], (0.1, 0), math.gamma(0.1)),
    "far normal": (NORMAL, [LINE], (100, 1), 1),
    "narrow normal": (x * NORMAL, [LINE], (1e4, 1e-3), 1e4),
    "wide normal": (NORMAL, [LINE], (3, 1e8), 1),
    "mixture": (NORMAL + NORMAL.subs(a, 0), [LINE], (500, 0.1), 2),
    "narrow lognormal": (NORMAL.subs(x, log(x)) / x, [HALF], (7, 0.001), 1),
    "logistic": (x**2 * exp(-x) / (1 + exp(-x)) ** 2, [LINE], (0, 0), math.pi**2 / 3),
    "gumbel": (x * exp(-x - exp(-x)), [LINE], (0, 0), np.euler_gamma),
    "root times log": (sqrt(1 - x) * log(x), [UNIT], (0, 0), 4 * (3 * math.log(2) - 4) / 9),
    "both ends singular": (x ** (a - 1) * (1 - x) ** (b - 1), [UNIT], (0.2, 0.3), special.beta(0.2, 0.3)),
    "kumaraswamy": (a * b * x ** (a - 1) * (1 - x**a) ** (b - 1), [UNIT], (2.5, 0.2), 1),
    "log at one": ((-log(x)) ** (a - 1), [UNIT], (0.2, 0), math.gamma(0.2)),
    "exponentiated": (a * exp(-x) * (1 - exp(-x)) ** (a - 1), [HALF], (0.2, 0), 1),
    "arcsine": (1 / sqrt(a**2 - x**2), [Range(x, -a, a)], (1.7, 0), math.pi),
    "confluent": (sp.hyper([1], [a], x) * x ** (a - 1) * exp(-b * x), [HALF], (3, 2), 0.5),
    "heavy tail": (a * x ** (-a - 1), [Range(x, sp.S(1))], (0.15, 0), 1),
    "laplace": (exp(-Abs(x - a) / b), [LINE], (3.3, 0.7), 1.4),
    "curved kink": (Abs(x**2 - 2), [Range(x, sp.S(-2), sp.S(2))], (0, 0), (16 * math.sqrt(2) - 8) / 3),
    "thin indicator": (Indicator(Abs(log(x) - 1) < a) / x, [HALF], (1e-4, 0), 2e-4),
    "minimum": (sp.Min(x, a) * exp(-x), [HALF], (2, 0), 1 - math.exp(-2)),
    "poisson": (x**2 * exp(-a) * a**x / factorial(x), [COUNTS], (2.7, 0), 2.7 * 3.7),
    "far poisson": (exp(-a) * a**x / factorial(x), [COUNTS], (30000, 0), 1),
    "slow geometric": (a * (1 - a) ** x, [COUNTS], (1e-3, 0), 1),
    "binomial": (sp.binomial(100, x) / 2**100, [Range.lattice(x, 0, 100)], (0, 0), 1),
    "zeta": (x**-a, [NATURALS], (1.3, 0), special.zeta(1.3)),
    "zeta with a log": (log(x) / x**2, [NATURALS], (0, 0), 0.9375482543158438),
    "yule": (x * YULE, [NATURALS], (1.5, 0), 3),
    "odd numbers": (a**x, [Range.lattice(x, 1, oo, 2)], (0.5, 0), 2 / 3),
    "all integers": (a ** Abs(x), [Range.lattice(x, -oo)], (0.5, 0), 3),
    "point": (a**x, [Range.lattice(x, 2, 2)], (3, 0), 9),
    "triangle": (8 * x * y * y, [UNIT, Range(y, sp.S(0), x)], (0, 0), 8 / 15),
    "disc": (x * y, [Range(x, sp.S(-1), sp.S(1)), Range(y, -sqrt(1 - x**2), sqrt(1 - x**2))], (0, 0), 0),
    "inner mean zero": (x * (y - 1) * exp(-x - y), [HALF, Range(y, sp.S(0))], (0, 0), 0),
    "wedge": (exp(-y), [HALF, Range(y, x)], (0, 0), 1),
    "binormal": (x * y * BINORMAL, [LINE, Range(y)], (0.8, 0), 0.8 - 2),
    "simplex": (x * y * z, [UNIT, Range(y, sp.S(0), 1 - x), Range(z, sp.S(0), 1 - x - y)], (0, 0), 1 / 720),
    "thinning": (
        y * sp.binomial(x, y) / 2**x * exp(-a) * a**x / factorial(x),
        [COUNTS, Range.lattice(y, 0, x)],
        (3, 0),
        1.5,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_known_totals(name):
    integrand, region, point, expected = CASES[name]
    assert quadrature(integrand, region, dict(zip((a, b), point, strict=True))) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    ("integrand", "region"),
    [
        (x / (1 + x**2), LINE),
        (1 / x, UNIT),
        (1 / (x - sp.Rational(1, 3)), UNIT),
        (1 / (1 - x), UNIT),
        (exp(x / 100 - log(x) ** 2), HALF),
        (sqrt(x - sp.S.Half), UNIT),
        (1 / x, NATURALS),
        (x**2 * YULE.subs(a, sp.Rational(3, 2)), NATURALS),
        ((-1) ** x, COUNTS),
    ],
    ids=str,
)
def test_what_diverges_or_is_undefined_gets_no_number(integrand, region):
    assert quadrature(integrand, [region], {}) is None


def test_integrals_and_sums_broadcast_inside_a_formula():
    ends = np.array([[-30.0], [-1.0], [0.4]])
    cdf = evaluate(sp.Integral(NORMAL, (x, -oo, y)), {y: ends, a: [0, 1], b: 2})
    assert cdf == pytest.approx(stats.norm.cdf(ends, [0, 1], 2), rel=1e-10, abs=0)
    partial = evaluate(sp.Sum(exp(-a) * a**x / factorial(x), (x, 0, y)), {y: [-1, 0, 3, 500], a: 2.5})
    assert partial == pytest.approx(stats.poisson.cdf([-1, 0, 3, 500], 2.5))
    assert evaluate(sp.Integral(x, (x, 2, y)), {y: 0}) == pytest.approx(-2)


def test_only_finite_numbers_agree():
    assert agrees(1, 1 + 1e-8)
    assert not any(agrees(*pair) for pair in [(1, 1.0001), (None, 1), (math.nan, math.nan), (math.inf, math.inf)])
