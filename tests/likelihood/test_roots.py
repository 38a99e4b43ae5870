import numpy as np
import pytest
import sympy as sp
from scipy.optimize import brentq

from symstat.calculus.roots import solve_for
from symstat.calculus.roots_system import eliminate
from symstat.core.domain import Domain

s = sp.Symbol("s", real=True)
t, a, b = sp.symbols("t a b", positive=True)
POINT = {a: sp.Rational(3, 10), b: sp.Rational(17, 10)}


def scanned_roots(e, symbol):
    f = sp.lambdify(symbol, e.subs(POINT))
    grid = np.linspace(1e-3 if symbol.is_positive else -12.01, 12, 4001)
    with np.errstate(all="ignore"):
        values = f(grid)
    roots = [brentq(f, grid[i], grid[i + 1]) for i in np.flatnonzero(values[:-1] * values[1:] < 0)]
    return [root for root in roots if abs(f(root)) < 1e-8]


@pytest.mark.parametrize(
    ("e", "symbol"),
    [
        (a * s + b, s),
        (2 / t - 1 / (1 + t) - a, t),
        (s**3 + a, s),
        (s**4 - 3 * s**2 + a, s),
        ((s - a) * (s**2 - b), s),
        (sp.exp(2 * s) - b * sp.exp(s) + a, s),
        (t * sp.exp(-t) - a, t),
        (sp.log(t) - a * t, t),
        (b * t ** (-b - 1) - a / t, t),
        (sp.log(t) - sp.log(1 + t) + a, t),
        (sp.sqrt(t + 1) - a * t - 1, t),
        (sp.sqrt(t) - a * t - a, t),
        (abs(s - a) - b, s),
        (sp.cosh(s) - b, s),
        (1 - (1 + t**b) ** -2 - a, t),
    ],
)
def test_every_root_that_a_scan_finds_is_given(e, symbol):
    given = [complex(root.subs(POINT).evalf()) for root in solve_for(e, symbol, Domain())]
    expected = scanned_roots(e, symbol)
    assert expected
    assert all(min(abs(root - g) for g in given) < 1e-8 for root in expected)


@pytest.mark.parametrize("e", [sp.sin(s) - a, s**5 + s + a, sp.besseli(1, s) / sp.besseli(0, s) - a, sp.S.Zero])
def test_it_declines_where_roots_could_be_missed(e):
    assert solve_for(e, s, Domain()) is None


def test_roots_outside_the_range_are_left_out():
    assert solve_for(t**2 - a, t, Domain()) == (sp.sqrt(a),)
    assert solve_for(sp.exp(s) + a, s, Domain()) == ()


def test_a_system_is_solved_or_reduced_to_one_equation():
    u = sp.Symbol("u", positive=True)
    (branch,) = eliminate([t / u - a, t / u**2 - b], [t, u], Domain())
    assert {k: sp.cancel(v) for k, v in branch.solution.items()} == {t: a**2 / b, u: a / b}
    (branch,) = eliminate([u * sp.gamma(t) - a, u * sp.gamma(2 * t) - b], [t, u], Domain())
    assert branch.solution == {u: a / sp.gamma(t)}
    assert [index for index, _ in branch.left] == [1]
