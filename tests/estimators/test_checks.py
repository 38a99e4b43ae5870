"""The simulation catches small slips, and lets heavy tails and rare events pass."""

import numpy as np
import pytest
import sympy as sp

import symstat as ss
from symstat.core.statistics import SampleSum
from symstat.estimators import moments
from symstat.estimators.checks import averages_to, is_centred

exponential = ss.Model("r exp(-r x)", "x > 0", "r > 0").declaration


def test_a_divisor_that_is_one_out_is_caught():
    n, (rate,), total = exponential.size, exponential.params, SampleSum(exponential.x)
    assert averages_to(exponential, (n - 1) / total, rate, ())
    assert not averages_to(exponential, n / total, rate, ())


def test_a_formula_that_fails_is_not_returned(monkeypatch):
    honest = moments.attempts

    def doubled(model, statistic):
        return honest(model, 2 * statistic)

    monkeypatch.setattr(moments, "attempts", doubled)
    assert ss.Model("r exp(-r x)", "x > 0", "r > 0").estimator("mean(x)").expectation().status == "undecided"


@pytest.mark.parametrize("index", [1.05, 1.5, 2.5])
def test_heavy_tails_raise_no_alarm(index):
    draws = np.random.default_rng(0).pareto(index, (200, 4000)) - 1 / (index - 1)
    assert False not in map(is_centred, draws)


def test_an_event_that_was_never_seen_raises_no_alarm():
    chances = np.random.default_rng(0).uniform(0, 1e-4, 8000)
    assert is_centred(-chances, jumps=True) is not False
    assert is_centred(-100 * chances, jumps=True) is False


def test_a_condition_far_from_the_usual_points_is_still_checked():
    pareto = ss.Model("a/x^(a + 1)", "x > 1", "a > 0").declaration
    (a,), total = pareto.params, SampleSum(pareto.x)
    assert not averages_to(pareto, total, pareto.size * a / (a - 2), [sp.Gt(a, 9)])
