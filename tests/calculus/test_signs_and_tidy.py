import itertools
import random

import pytest
import sympy as sp
from sympy import Rational, S, exp, gamma, log, polygamma, sqrt

from symstat.calculus.asymptotics import limit
from symstat.calculus.conditions import decide, needed, positive
from symstat.calculus.derivative import derivative
from symstat.calculus.logs import log_of
from symstat.calculus.signs import is_nonnegative, sign
from symstat.calculus.terms import Span
from symstat.calculus.tidy import is_zero, tidy
from symstat.core.domain import Domain, Range

a, b, p, q, x = sp.symbols("a b p q x", positive=True)
t, w = sp.symbols("t w", real=True)
n = sp.Symbol("n", positive=True, integer=True)
DOMAIN = Domain.of(
    [Range(p, S(0), S(1)), Range(q, S(0), 1 - p), Range(x, S(0), a), Range(w, S(-1), S(1), True, True)]
).covering(b, t, n)


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (1 - p - q, 1),
        (a**b - x**b, 1),
        (exp(a) - 1 - a, 1),
        (log(1 - p), -1),
        (1 - (1 - p) ** n, 1),
        (t**2 - 2 * t + 2, 1),
        (sqrt(1 + 4 * a) - 1, 1),
        (1 + w * p, 1),
        (a - b, None),
        (1 + w, None),
        (1 - w, None),
        (n - 1, None),
        (t**2, None),
    ],
)
def test_sign(expr, expected):
    assert sign(expr, DOMAIN) == expected


def test_a_closed_end_gives_a_weak_sign():
    assert is_nonnegative(1 - abs(w), DOMAIN)
    assert decide(sp.Ge(n, 1, evaluate=False), DOMAIN) is True
    assert decide(sp.Gt(n, 1, evaluate=False), DOMAIN) is None


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice([a, b, p, 1 - p, q, x, t, w, n, S(1), S(2), Rational(1, 2)])
    left, right = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    safe = rng.choice([a, 1 - p, a - x, 1 + b, p * b])
    return rng.choice(
        [
            left + right,
            left - right,
            left * right,
            left / safe,
            safe**right,
            left * log(safe),
            left * exp(-right),
            left * gamma(safe + rng.randrange(3)),
            left**2,
            sqrt(safe) * left,
            abs(left),
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_tidy_keeps_the_value_and_signs_are_true(seed):
    expr = random_expression(random.Random(seed), 3)
    tidied, claimed = tidy(expr, DOMAIN), sign(expr, DOMAIN)
    for point in itertools.islice(DOMAIN.points(seed), 2):
        exact = {s: Rational(v) for s, v in point.items()}
        value = expr.evalf(30, subs=exact)
        assert abs(tidied.evalf(30, subs=exact) - value) <= 1e-20 * (1 + abs(value))
        assert claimed is None or claimed * value > 0 or abs(value) < 1e-25


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (gamma(a + 2) / (b**2 * gamma(a)) - (a / b) ** 2, a / b**2),
        (1 / p + 1 / (1 - p), 1 / (p * (1 - p))),
        (a * gamma(a - 1) / gamma(a + 1), 1 / (a - 1)),
        (polygamma(0, a + 1) - polygamma(0, a), 1 / a),
        (p**2 / ((1 - w) * (1 + w) * p), p / (1 - w**2)),
    ],
)
def test_tidy_gives_the_textbook_form(expr, expected):
    assert tidy(expr, DOMAIN) == expected


def test_logarithms_split_only_over_positive_factors():
    assert log_of(t**2, DOMAIN).subs(t, -1) == 0
    assert not is_zero(sqrt(t**2) - t, DOMAIN)
    assert log_of(-(p**n) / log(1 - p), DOMAIN) == n * log(p) - log(-log(1 - p))


def test_conditions_are_solved_and_pruned():
    assert needed([positive(a - 1), positive(a - 2), positive(n - 2), positive(1 - b * t)], DOMAIN) == (
        a > 2,
        n >= 3,
        t < 1 / b,
    )
    assert needed([positive(a - 2), positive(1 - a)], DOMAIN) is None


@pytest.mark.parametrize(
    ("expr", "upper", "expected"),
    [
        ((1 - exp(-b * x)) / x, False, b),
        (x**b * log(x), False, 0),
        (x**5 * exp(-sqrt(x)), True, 0),
        (sqrt(x**2 + x) - x, True, Rational(1, 2)),
        (gamma(x + Rational(1, 2)) / (sqrt(x) * gamma(x)), True, 1),
        (x**t, True, None),
    ],
)
def test_limit(expr, upper, expected):
    assert limit(expr, Span(x, S(0), sp.oo, Domain()), upper) == expected


@pytest.mark.parametrize(
    "expr", [(x / a) ** b, log(sp.beta(a, b)), a**a * exp(-a * x), polygamma(1, 2 * a), log(sp.factorial(a))]
)
def test_derivative_agrees_with_sympy(expr):
    point = {a: 1.7, b: 0.6, x: 2.3}
    assert float(derivative(expr, a).subs(point)) == pytest.approx(float(expr.diff(a).subs(point)))
