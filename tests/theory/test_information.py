import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import symstat as ss

LINE = "-oo < x < oo"


def by_differences(law, point, low, high):
    def score(x):
        steps = 1e-5 * np.eye(len(point))
        return np.array([law(*(point + h)).logpdf(x) - law(*(point - h)).logpdf(x) for h in steps]) / 2e-5

    nodes, weights = special.roots_legendre(400)
    x = low + (high - low) * (nodes + 1) / 2
    return (score(x) * law(*point).pdf(x) * weights) @ score(x).T * (high - low) / 2


@pytest.mark.parametrize(
    ("density", "support", "law", "ends"),
    [
        ("b^a x^(a-1) exp(-b x)/gamma(a)", "x > 0", lambda a, b: stats.gamma(a, scale=1 / b), (0, 40)),
        ("(a/b) (x/b)^(a-1) exp(-(x/b)^a)", "x > 0", lambda a, b: stats.weibull_min(a, scale=b), (0, 5)),
        ("(a/b) (x/b)^(a-1)/(1 + (x/b)^a)^2", "x > 0", lambda a, b: stats.fisk(a, scale=b), (0, 200)),
        ("exp(-(x-a)^2/(2 b^2))/(b sqrt(2 pi))", LINE, stats.norm, (-12, 22)),
        ("(2/b) phi(x/b) Phi(a x/b)", LINE, lambda a, b: stats.skewnorm(a, scale=b), (-3, 14)),
    ],
)
def test_information_is_the_variance_of_the_score(density, support, law, ends):
    model = ss.Model(density, support, ["a > 0", "b > 0"])
    expected = by_differences(law, np.array([4.5, 1.3]), *ends)
    assert model.fisher().numeric(a=4.5, b=1.3) == pytest.approx(expected, rel=1e-5, abs=1e-7)
    assert model.crlb().numeric(n=10, a=4.5, b=1.3) == pytest.approx(np.linalg.inv(10 * expected), rel=1e-4, abs=1e-7)


@pytest.mark.parametrize(
    ("density", "support"), [("exp(-|x - theta|)/2", LINE), ("(x - theta)^2 exp(-(x - theta))/2", "x > theta")]
)
def test_a_kink_or_a_moving_end_can_still_be_regular(density, support):
    assert ss.Model(density, support, "theta").fisher().value.tolist() == [[1]]


@pytest.mark.parametrize(
    ("density", "support", "reason"),
    [
        ("1/theta", "0 < x < theta", "does not vanish"),
        ("1", "theta < x < theta + 1", "does not vanish"),
        ("(x - theta) exp(-(x - theta))", "x > theta", "no finite variance"),
        ({"0 < x < theta": "1/(2 theta)", "x > theta": "exp(theta - x)/2"}, None, "jumps"),
    ],
)
def test_no_bound_where_regularity_fails(density, support, reason):
    bound = ss.Model(density, support, "theta > 0").crlb()
    assert bound.status == "nonexistent"
    assert reason in " ".join(str(bound).split())


def test_regularity_can_depend_on_a_parameter():
    information = ss.Model("(x - m)^(a-1) exp(m - x)/gamma(a)", "x > m", "m", known="a > 0").fisher()
    assert information.numeric(m=0, a=5) == pytest.approx(1 / 3)
    assert not np.isfinite(information.numeric(m=0, a=1)).any()


def test_only_identified_functions_have_a_bound():
    model = ss.Model("a b exp(-a b x)", "x > 0", ["a > 0", "b > 0"])
    assert "singular" in model.fisher().notes[0]
    assert model.crlb().status == model.crlb("a").status == "nonexistent"
    assert model.crlb("a b").numeric(n=10, a=2, b=3) == pytest.approx(36 / 10)


def test_a_removable_singularity_in_the_formula():
    information = ss.Model("(1 + omega x)/2", "-1 < x < 1", "-1 < omega < 1").fisher()
    for omega in (0, 1e-7, 0.5):
        expected = integrate.quad(lambda x, omega=omega: x**2 / (2 + 2 * omega * x), -1, 1)[0]
        assert information.numeric(omega=omega) == pytest.approx(expected, rel=1e-10)


STANDARD = [
    ("a Z^(a-1) exp(-Z^a)", "x > {low}"),
    ("a (1 + Z)^(-a-1)", "x > {low}"),
    ("a^2 (1 + Z) exp(-a Z)/(1 + a)", "x > {low}"),
    ("a exp(-Z)/(1 + exp(-Z))^(a+1)", LINE),
    ("a Z^(a-1)", "{low} < x < {high}"),
]
fractions = st.fractions(min_value="1/4", max_value=4, max_denominator=4)


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(STANDARD), fractions, fractions, st.sampled_from([-1, 1]))
def test_a_shift_and_a_scaling_move_the_results_as_they_must(standard, shift, scale, side):
    density, support = standard
    shift *= side
    plain = ss.Model(density.replace("Z", "x"), support.format(low=0, high=1), "a > 0")
    written = f"({density.replace('Z', f'((x - ({shift}))/({scale}))')})/({scale})"
    moved = ss.Model(written, support.format(low=shift, high=shift + scale), "a > 0")
    assert {moved.mean().status, moved.variance().status, moved.fisher().status} == {"closed"}
    assert moved.mean().numeric(a=3.5) == pytest.approx(float(shift) + float(scale) * plain.mean().numeric(a=3.5))
    assert moved.variance().numeric(a=3.5) == pytest.approx(float(scale) ** 2 * plain.variance().numeric(a=3.5))
    assert moved.fisher().numeric(a=3.5) == pytest.approx(plain.fisher().numeric(a=3.5))


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(STANDARD), st.sampled_from([("1/b", 1 / 1.5), ("b^2", 1.5**2), ("b/(2 + b)", 1.5 / 3.5)]))
def test_a_reparametrisation_leaves_the_bound_unchanged(standard, change):
    density, support = standard
    plain = ss.Model(density.replace("Z", "x"), support.format(low=0, high=1), "a > 0")
    bound = plain.reparametrize({"a": change[0]}, params="b > 0").crlb(change[0])
    assert bound.numeric(n=7, b=1.5) == pytest.approx(plain.crlb("a").numeric(n=7, a=change[1]))


def test_no_condition_is_claimed_that_the_tails_do_not_need():
    model = ss.Model("a k x^(k-1) exp(-x^k) (1 - exp(-x^k))^(a-1)", "x > 0", ["a > 0", "k > 0"])
    assert model.fisher().conditions == ()
