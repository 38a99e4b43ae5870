import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import special, stats
from sympy import erf, exp, factorial, gamma, log, sqrt

import symstat as ss
from symstat.core import statistics as st
from symstat.core.printing import text
from symstat.core.symbols import Observed
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.numerics.functions import FUNCTIONS, zeta_derivative
from symstat.numerics.precise import precise_value
from symstat.numerics.stable import stabilised

a, b, t = sp.symbols("a b t", real=True)
k = sp.Symbol("k", integer=True)
x = Observed("x", real=True)
HALF = sp.S.Half


def exactly(e, digits=250, **values):
    return float(
        e.subs({s: sp.Float(values[s.name], digits) for s in e.free_symbols})
        .evalf(digits, chop=1e-290)
        .as_real_imag()[0]
    )


ELSEWHERE = (sp.acosh, sp.acoth, sp.erfcinv, sp.factorial2)  # not real at 0.4, or beyond evalf
SPECIAL = [
    *(f(t) for f in FUNCTIONS if f.__module__.startswith("sympy") and f.nargs == {1} and f not in ELSEWHERE),
    *(f(a, t) for f in (sp.beta, sp.lowergamma, sp.uppergamma, sp.besseli, sp.besselk, sp.polylog, sp.expint, sp.zeta)),
    *(
        sp.binomial(a, t),
        sp.rf(a, t),
        sp.ff(a, t),
        sp.polygamma(1, t),
        sp.polygamma(2, t),
        sp.harmonic(a),
        sp.uppergamma(-a, t),
    ),
    *(sp.LambertW(-t / 2, -1), sp.polylog(a, -5 * t), sp.betainc(a, b, 0, t), sp.lerchphi(t, a, b), sp.acosh(a)),
    *(sp.hyper([a, 1, b], [3, 4], t), sp.hyper([a], [b], -t), sp.binomial(-a, k)),
]


@pytest.mark.parametrize("e", SPECIAL, ids=str)
def test_each_function_agrees_with_sympy(e):
    point = {a: 2.6, b: 1.3, t: 0.4, k: 3}
    expected = exactly(e, 20, **{s.name: v for s, v in point.items()})
    assert evaluate(e, point) == pytest.approx(expected, rel=1e-11)
    assert evaluate(
        e, {s: np.full(2 if e.has(sp.polylog, sp.lerchphi) else 4200, v) for s, v in point.items()}
    ) == pytest.approx(expected)
    assert precise_value(e, point) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    ("e", "point"),
    [
        (gamma(a) / gamma(a - HALF), {"a": 200}),
        (sqrt(2 / (a - 1)) * gamma(a / 2) / gamma((a - 1) / 2) - 1, {"a": 10**4}),
        (gamma(1 + 2 / a) - gamma(1 + 1 / a) ** 2, {"a": 1e7}),
        ((exp(t) - 1) / t + 1, {"t": 1e-100}),
        ((log((1 + t) / (1 - t)) - 2 * t) / (2 * t**3), {"t": 1e-7}),
        (1 / (a * sp.polygamma(1, a) - 1), {"a": 1e9}),
        (exp(-a) * a**b / factorial(b), {"a": 741, "b": 50}),
        (exp(-a) * a**b / factorial(b), {"a": 3000, "b": 3010}),
        (gamma(a) / gamma(b), {"a": 170, "b": 180}),
        ((1 + erf(t)) / 2, {"t": -20}),
        (exp(t) * sp.uppergamma(a, t), {"a": 2.5, "t": 900}),
        (log(sp.uppergamma(a, t)), {"a": 400, "t": 410}),
        (exp(t**2) * sp.erfc(t), {"t": 50}),
        (log(1 + exp(t)), {"t": 900}),
        (log(1 + exp(t)), {"t": -50}),
        (log(sp.binomial(a, b)), {"a": 5000, "b": 2400}),
        (1 - (1 + t + t**2 / 2) * exp(-t), {"t": 1e-6}),
    ],
    ids=str,
)
@pytest.mark.parametrize("count", [1, 100])
def test_cancellation_and_overflow_cost_no_digits(e, point, count):
    got = accurate(e, {s: np.full(count, float(point[s.name])) for s in e.free_symbols})
    assert got == pytest.approx(exactly(e, **point), rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("e", "point", "limit"),
    [
        ((exp(b * t) - exp(a * t)) / (t * (b - a)), {a: 1, b: 3, t: 0}, 1),
        ((exp(b * t) - exp(a * t)) / (t * (b - a)), {a: 2, b: 2, t: 1}, math.exp(2)),
        ((log((1 + t) / (1 - t)) - 2 * t) / (2 * t**3), {t: 0}, 1 / 3),
        (sp.pi * t / sp.sin(sp.pi * t), {t: 0}, 1),
        (t * log(t), {t: 0}, 0),
        (t * gamma(t), {t: 0}, 1),
        (1 - (1 + t) * exp(-t), {t: math.inf}, 1),
    ],
    ids=str,
)
def test_a_removable_singularity_gives_its_limit(e, point, limit):
    assert accurate(e, point) == pytest.approx(limit, rel=1e-12, abs=0)


@pytest.mark.parametrize("e", [1 / t, sp.Abs(t) / t, log(t), sqrt(t - 1), sp.sin(t) / t**2, gamma(t)], ids=str)
def test_a_pole_or_a_jump_gives_no_finite_number(e):
    assert not np.isfinite(accurate(e, {t: 0.0}))


@pytest.mark.parametrize("s", [1.01, 2.6, 40])
def test_derivatives_of_zeta(s):
    assert evaluate(sp.zeta(a).diff(a, 2), {a: s}) == pytest.approx(float(mpmath.zeta(s, 1, 2)), rel=1e-11)
    assert accurate(sp.zeta(a + 1, b).diff(a), {a: s - 1, b: 3}) == pytest.approx(
        float(mpmath.zeta(s, 3, 1)), rel=1e-11
    )


def test_sympy_can_differentiate_and_evaluate_the_derivative_of_zeta():
    second = zeta_derivative(a, 1, 1).diff(a).subs(a, sp.Rational(5, 2))
    assert float(second.doit().evalf(30)) == pytest.approx(float(mpmath.zeta(2.5, 1, 2)))
    in_the_shift = mpmath.diff(lambda shift: mpmath.zeta(2.5, shift, 1), 3)
    assert evaluate(zeta_derivative(a, b, 1).diff(b), {a: 2.5, b: 3}) == pytest.approx(float(in_the_shift))
    assert text(second) == "ζ″(5/2)"


def test_a_tail_beyond_any_precision():
    assert accurate(exp(-(t**2)) / (1 - erf(t)), {t: 3000}) == pytest.approx(1 / special.erfcx(3000))


def test_a_sum_of_tiny_terms_is_not_zero():
    assert accurate(sp.Sum(sp.binomial(100, k) / 2**100, (k, 0, 100))) == pytest.approx(1)
    alternating = sp.Sum((-1) ** k * sp.binomial(80, k) / (k + a), (k, 0, 80))
    assert accurate(alternating, {a: 2}) == pytest.approx(special.beta(2, 81), rel=1e-12)


@pytest.mark.parametrize("count", [10, 20000])
def test_a_variance_keeps_its_digits_far_from_zero(count):
    data = 1e9 + np.random.default_rng(0).normal(size=count)
    exact = [Fraction(v) for v in data]
    variance = sum(v * v for v in exact) / count - (sum(exact) / count) ** 2
    got = accurate(st.SampleMean(x**2) - st.SampleMean(x) ** 2, {}, Sample({x: data}))
    assert got == pytest.approx(float(variance), rel=1e-12)


def test_the_log_of_a_long_product_does_not_underflow():
    data = np.random.default_rng(0).exponential(size=3000)
    got = accurate(log(st.SampleProduct(a * exp(-a * x))), {a: 2.0}, Sample({x: data}))
    assert got == pytest.approx(stats.expon.logpdf(data, scale=0.5).sum())


def test_a_count_of_zero_times_its_logarithm_is_zero():
    mean = st.SampleMean(x)
    assert accurate(mean * log(mean / a) - mean + a, {a: 1.5}, Sample({x: np.zeros(3)})) == 1.5


def test_long_arrays_are_right_in_both_tails():
    z = np.linspace(-30, 30, 40001)
    np.testing.assert_allclose(accurate(HALF + erf(t / sqrt(2)) / 2, {t: z}), stats.norm.cdf(z), rtol=1e-10)


def test_weights_count_as_repeats():
    values, counts = np.array([3.0, 1, 9, 4, 0]), np.array([2, 1, 0, 3, 2])
    kinds = (st.SampleSum, st.SampleMean, st.SampleMin, st.SampleMax, st.SampleMedian, st.SampleProduct)
    statistics = [kind(x + 1) for kind in kinds] + [st.SampleSum((x - st.SampleMean(x)) ** 2), st.OrderStatistics(x)]
    data = np.repeat(values, counts)
    shifted = data + 1
    expected = [f(shifted) for f in (np.sum, np.mean, np.min, np.max, np.median, np.prod)] + [
        8 * data.var(),
        *sorted(data),
    ]
    assert evaluate(statistics, {}, Sample({x: values}, counts)) == pytest.approx(expected)


def test_parameters_broadcast_against_replicates():
    data = np.random.default_rng(0).uniform(size=(4, 5))
    got = evaluate(st.SampleSum(x**a) - st.Observation(x, 1), {a: [[1], [2]]}, Sample({x: data}))
    assert got == pytest.approx(np.array([data.sum(axis=1), (data**2).sum(axis=1)]) - data[:, 0])


def test_the_shared_precision_is_left_alone():
    accurate((exp(t) - 1) / t, {t: 0})
    assert mpmath.mp.prec == 53


def test_a_long_weighted_sample_is_added_up_whole():
    rng = np.random.default_rng(0)
    x, weights = 1e9 + rng.normal(size=40_000), rng.integers(3, size=40_000)
    repeated = np.repeat(x - 1e9, weights)
    found = ss.load("normal").mle().numeric(x, weights=weights)
    assert found == pytest.approx([1e9 + repeated.mean(), repeated.var()], rel=1e-10)


def test_a_huge_exponential_times_a_vanishing_tail():
    a = sp.Symbol("a", positive=True)
    assert evaluate(stabilised(sp.exp(a**2) * sp.erfc(a)), {a: 40}) == pytest.approx(special.erfcx(40), rel=1e-11)


def test_a_binomial_coefficient_is_zero_at_a_negative_whole_k():
    m, k = sp.symbols("m k")
    assert evaluate(sp.binomial(m, k), {m: [-1, -1, 3], k: [-2, -1, -1]}).tolist() == [0, 0, 0]


def test_an_incomplete_gamma_of_small_order_at_an_argument_that_underflows():
    expected = float(mpmath.gammainc(1e-4, mpmath.exp(-5000)))
    assert evaluate(sp.uppergamma(a, exp(t)), {a: 1e-4, t: -5000}) == pytest.approx(expected, rel=1e-10)
