"""However terms are reordered and signs turned, what is printed reads back as the same function."""

import random

import pytest
import sympy as sp

from symstat.core.printing import latex
from symstat.core.symbols import Observed, Squared
from symstat.language.read import read_expression

x = Observed("x", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
p, alpha, rate = sp.symbols("p alpha lambda", positive=True)
sigma2 = Squared("sigma2", positive=True)
POINT = {s: sp.S(v) for s, v in {x: 1.37, n: 5, p: 0.31, alpha: 2.23, rate: 0.79, sigma2: 1.61}.items()}
NAMES = {s.name: s for s in POINT} | {"sigma": sp.sqrt(sigma2)}
LEAVES = [*POINT, *map(sp.S, (1, 1, -1, 2, 3)), sp.Rational(-1, 2), sp.Rational(2, 3), sp.pi, sp.sqrt(2), p - 1, 1 - n]


def expression(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)
    a, b = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    positive = a if (value := a.xreplace(POINT)).is_extended_positive and value < 30 else x + alpha
    return rng.choice(
        [
            lambda: a + b,
            lambda: a - b,
            lambda: a * b,
            lambda: -a * b,
            lambda: a / b,
            lambda: a ** rng.choice((2, 3, -1, -2)),
            lambda: positive ** rng.choice((-alpha, alpha - 1, -1 / alpha, sp.S.Half, -sp.S.Half, -n - p)) * b,
            lambda: sp.exp(-positive) * b,
            lambda: sp.log(positive) * b,
            lambda: b / sp.gamma(positive),
        ]
    )()


@pytest.mark.parametrize("inline", [False, True])
def test_latex_reads_back_to_the_same_value(inline):
    rng, tried = random.Random(inline), 0
    for _ in range(150):
        e = expression(rng, 3)
        value = e.xreplace(POINT).evalf()
        if value.is_real and abs(value) < 1e9:
            printed = latex(e, inline=inline)
            assert float(read_expression(printed, NAMES).xreplace(POINT)) == pytest.approx(float(value)), printed
            tried += 1
    assert tried > 120
