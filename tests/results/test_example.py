import math
from fractions import Fraction

import pytest
import sympy as sp
from scipy import special, stats

import symstat as ss

EXPONENTIAL, GAMMA, UNIFORM = map(ss.load, ("exponential", "gamma", "uniform"))
DATA = [1.2, 0.4, 3.3, 2.0, 0.9]


def only(d):
    (value,) = d.value.values()
    return value


def test_whole_numbers_and_fractions_stay_exact():
    assert GAMMA.mean().at(alpha=3, lambda_=2).value == sp.Rational(3, 2)
    assert GAMMA.mean().at(alpha=Fraction(1, 3), lambda_=2).value == sp.Rational(1, 6)
    assert only(EXPONENTIAL.mle().at([1, 2, 4])) == sp.Rational(3, 7)


def test_the_steps_show_the_statistics_and_end_in_the_number():
    worked = str(EXPONENTIAL.mle().at(data=[1, 2, 4]))
    assert "x̄ = 7/3" in worked
    assert "3 log λ − 7λ" in worked
    assert worked.endswith("λ̂ = 3/7 ≈ 0.428571")


def test_an_implicit_estimate_shows_its_solution():
    shape, _, scale = stats.gamma.fit(DATA, floc=0)
    worked = GAMMA.mle().at(DATA)
    assert [float(v) for v in worked.value.values()] == pytest.approx([shape, 1 / scale], rel=1e-6)
    assert f"{shape:.5f}" in str(worked)


def test_what_is_left_out_stays_a_symbol_and_an_argument():
    half = GAMMA.variance().at(lambda_=2)
    assert str(half.value) == "alpha/4"
    assert (half.numeric(8), half.at(alpha=8).value) == (2, 2)
    curve = ss.load("weibull").loglik().at(DATA)
    expected = stats.weibull_min.logpdf(DATA, 1.5, scale=2).sum()
    assert curve.numeric(1.5, 2) == pytest.approx(expected)
    point = {s: {"k": 1.5, "lambda": 2}[s.name] for s in curve.value.free_symbols}
    assert float(curve.value.subs(point)) == pytest.approx(expected)


def test_singular_and_huge_values():
    assert UNIFORM.mgf().at(t=0).value == UNIFORM.mgf().at(t=0, theta=2).value == 1
    assert GAMMA.fisher().at(alpha=10**9).value[0, 0] == pytest.approx(special.polygamma(1, 1e9))
    variance = list(ss.load("normal").mle().at([1e9 + 1, 1e9 + 2, 1e9 + 4.5]).value.values())[1]
    assert variance == pytest.approx(13 / 6)


def test_a_step_about_the_support_is_not_given_an_x_outside_it():
    worked = EXPONENTIAL.cdf().at(x=-1, lambda_=2)
    assert worked.value == 0
    assert "e²" not in str(worked)


def test_outside_the_conditions():
    with pytest.raises(ss.SymstatError, match="holds only for"):
        GAMMA.mgf().at(lambda_=1, t=2)
    assert UNIFORM.loglik().at(DATA, theta=3).value == -math.inf


def test_arrays_and_needless_data_are_refused():
    with pytest.raises(ss.SymstatError, match="one number"):
        GAMMA.mean().at(alpha=[1, 2])
    with pytest.raises(ss.SymstatError, match="does not depend on a sample"):
        GAMMA.mean().at(DATA)
