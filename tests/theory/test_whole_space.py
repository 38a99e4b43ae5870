"""Faults that show only in a corner of the parameter space, where a check at a few points does not look."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import symstat as ss
from symstat.calculus.asymptotics import limit
from symstat.calculus.signs import sign
from symstat.calculus.terms import Span
from symstat.core.domain import Domain, Range

LINE = "-oo < x < oo"
STUDENT = "gamma((a+1)/2) (1+x^2/a)^(-(a+1)/2)/(sqrt(pi a) gamma(a/2))"


@pytest.mark.parametrize(
    ("declaration", "fault"),
    [
        (("I(x < 20)/a", "0 < x < a", "a > 0"), "not 1"),
        (("(a-10)^2 x exp(-(10-a) x)", "x > 0", "a > 0"), "a < 10"),
        (("|a-0.1| exp(-(a-0.1) x)", "x > 0", "a > 0"), "a > 1/10"),
        (("2 |x-a|/(10-a)^2", "a < x < 10", "a > 0"), "mass is 0"),
        (("phi(x-a)", "x > -12", "-oo < a < oo"), "not 1"),
        (("(1+a x)/2", "-1 < x < 1", "-1.001 < a < 1"), "negative"),
        (("(1+k x)^(-1/k-1)", "x > 0", "k > -0.1"), "k > 0|not a real number"),
    ],
)
def test_a_density_that_fails_in_part_of_the_space_is_refused(declaration, fault):
    with pytest.raises(ss.SymstatError, match=fault):
        ss.Model(*declaration)


def test_normalising_minds_a_closed_end_but_not_a_single_inner_point():
    with pytest.raises(ss.SymstatError, match="a > 1"):
        ss.Model("x^(-a)", "x > 1", "a >= 1", normalize=True)
    assert ss.Model("exp(-x^2/(2 a^2))", LINE, "-oo < a < oo", normalize=True).variance().numeric(a=-3) == 9


def test_a_moment_is_not_claimed_at_a_closed_end_where_it_diverges():
    mean = ss.Model(STUDENT, LINE, "a >= 1").mean()
    assert math.isnan(mean.numeric(a=1))
    assert mean.numeric(a=1.5) == 0
    assert ss.Model(STUDENT, LINE, "a >= 2").mean().conditions == ()


@pytest.mark.parametrize("shapes", ["a > 0", "a >= 1"])
def test_the_weibull_mgf_is_the_exponential_one_at_shape_one(shapes):
    mgf = ss.Model("a x^(a-1) exp(-x^a)", "x > 0", shapes).mgf()
    assert mgf.numeric(a=1, t=0.5) == pytest.approx(2)
    assert not mgf.numeric(a=1, t=2) < math.inf


def test_a_corner_of_the_support_is_no_jump():
    # (X, Y)/a is Dirichlet(1, 1, 4), and the score is (3/W − 5)/a with W beta(4, 2).
    model = ss.Model("20 (a-x-y)^3/a^5", ["0 < x < a", "0 < y < a-x"], "a > 0", variables=["x", "y"])
    expected = integrate.quad(lambda w: (3 / w - 5) ** 2 * 20 * w**3 * (1 - w), 0, 1)[0]
    assert model.fisher().numeric(a=1)[0, 0] == pytest.approx(expected)


def test_a_knot_spelt_in_two_ways_is_one_knot():
    pieces = {"0 < x < a (1+b)": "2 x^3/(a (1+b))^4", "a + a b <= x < 2 a (1+b)": "2 (2 a (1+b) - x)^3/(a (1+b))^4"}
    expected = integrate.quad(lambda u: 16 * 2 * u**3 + (6 / u - 4) ** 2 * 2 * u**3, 0, 1)[0]
    assert ss.Model(pieces, None, "a > 0", "b > 0").fisher().numeric(a=1, b=2)[0, 0] == pytest.approx(expected)


def test_a_jump_hidden_in_a_smooth_function_gives_no_information():
    assert ss.Model("phi(x-a) (1 + atan(1/(x-a))/2)", LINE, "-oo < a < oo").fisher().value is None


def test_an_implicit_integrand_is_not_multiplied_out_where_that_cancels():
    model = ss.Model("a b x^(b-1) exp(-x^b) (1-exp(-x^b))^(a-1)", "x > 0", "b > 0", "a > 0")

    def weighted(v):  # v = F(x), with a = 1/2 and b = 1
        u = -np.log1p(-(v**2))
        return (1 + np.log(u) * (1 - u - u / np.expm1(u) / 2)) ** 2

    assert model.fisher().numeric(b=1, a=0.5)[0, 0] == pytest.approx(integrate.quad(weighted, 0, 1)[0], rel=1e-6)


def test_a_slope_proves_no_sign_along_a_path_that_leaves_the_domain():
    x, y = sp.symbols("x y", positive=True)
    assert sign(sp.exp(x * (x - 2 * y)) - 1, Domain((Range(x, sp.S.Zero), Range(y, sp.S.Zero, x)))) is None
    assert sign(sp.atan(x - y) ** 2 - sp.atan(y) ** 2, Domain((Range(x, sp.S.Zero), Range(y, sp.S.Zero, x)))) is None


def test_zero_times_a_function_at_its_pole_is_not_taken_for_zero():
    x = sp.Symbol("x", positive=True)
    assert limit(x * sp.gamma(1 / x), Span(x, sp.S.Zero, sp.S.One, Domain()), False) in (None, sp.oo)


def test_information_that_needs_a_bessel_function_differentiated_in_its_order():
    model = ss.Model("x^(a-1) exp(-x-1/x)", "x > 0", "-oo < a < oo", normalize=True)
    law = stats.geninvgauss(0.5, 2)
    expected = law.expect(lambda x: np.log(x) ** 2) - law.expect(np.log) ** 2
    assert model.fisher().numeric(a=0.5)[0, 0] == pytest.approx(expected)


def test_an_end_at_which_a_condition_cannot_be_compared():
    assert ss.Model("1", "0 < x < 1").expect("I(1/2 - log(x) < 1) atan(x^x)").status in ("implicit", "closed")


def test_an_iterated_integral_counts_only_if_it_converges_absolutely():
    independent = ss.Model("phi(y)/(pi (1+x^2))", [LINE, "-oo < y < oo"], variables=["x", "y"])
    assert independent.expect("x y").status == "nonexistent"
    difference = ss.Model("a x^(-a-2)", ["x > 1", "0 < y < x"], "a > 0", variables=["x", "y"]).expect("x - 2 y")
    assert math.isnan(difference.numeric(a=0.5))
    assert difference.numeric(a=1.5) == 0


def test_a_pole_is_seen_wherever_it_lies():
    assert ss.load("poisson").expect("1/(x-20)").status == "nonexistent"
    binomial = ss.Model("binomial(m, x)/2^m", "x = 0, ..., m", known="m = 1, 2, ...")
    assert binomial.expect("1/(m-x)").status == "nonexistent"
    assert binomial.expect("1/(x-3)").status == "undecided"
    assert ss.Model("phi(x)", LINE).expect("1/(exp(x)-2-x)^2").value is None


def test_a_condition_that_only_one_term_needs_is_dropped():
    found = ss.Model("b^a x^(a-1) exp(-b x)/gamma(a)", "x > 0", ["a > 0", "b > 0"]).expect("(exp(x)-1)/x^2")
    expected = stats.gamma(1.5, scale=1 / 3).expect(lambda x: np.expm1(x) / x**2, ub=60)
    assert found.numeric(a=1.5, b=3) == pytest.approx(expected)
