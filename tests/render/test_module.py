import inspect
import runpy
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from scipy import stats

import symstat as ss
from symstat.catalog.lookup import entries
from symstat.render.module import as_module
from symstat.results.numeric import expressions
from symstat.results.trials import trials


def exported(folder, derivations, title="A model"):
    path = folder / "model.py"
    path.write_text(as_module(title, derivations), encoding="utf-8")
    module = runpy.run_path(str(path))
    return [module[name] for name in module["__all__"]]


def assert_agrees(d, function):
    """At the first trial that has a value, with arguments in the order of `numeric`."""
    model = d.inputs.declaration
    for trial in islice(
        trials(d.inputs, expressions((d.conditions, None if d.solver else d.value)), fewest=300), 1, 40, 4
    ):
        args = [float(trial.values[s]) for s in d.inputs.symbols]
        if d.inputs.data:
            args.insert(0, np.column_stack([trial.sample.columns[v] for v in model.variables]).squeeze())
        keywords = {z.name: trial.sample.columns[z] for z in d.numeric.covariates}
        try:
            expected = d.numeric(*args, **keywords)
        except ss.DataError:
            continue
        np.testing.assert_allclose(function(*args, **keywords), expected, rtol=2e-6, atol=1e-9, err_msg=d.title)
        assert np.shape(function(*args, **keywords)) == np.shape(expected)
        if np.isfinite(expected).all():
            return
    pytest.fail(f"{d.title} had no value to compare")


@pytest.mark.parametrize("name", [entry.key for entry in entries()])
def test_the_module_of_each_catalogue_model_agrees_with_numeric(name, tmp_path):
    m = ss.load(name)
    derivations = [m.mean(), m.mle()] if len(m.declaration.variables) == 1 else [m.mean(), m.loglik()]
    derivations = [d for d in derivations if d.status in ("closed", "implicit")]
    for d, function in zip(derivations, exported(tmp_path, derivations), strict=True):
        assert_agrees(d, function)


@pytest.mark.slow
@pytest.mark.parametrize("name", [entry.key for entry in entries()])
def test_so_does_the_rest_of_the_default_report(name, tmp_path):
    m = ss.load(name)
    derivations = [m.variance(), m.mom(), m.mle(), m.loglik(), m.fisher(), m.crlb(), m.sufficient()]
    derivations = [d for d in derivations if d.status in ("closed", "implicit")]
    for d, function in zip(derivations, exported(tmp_path, derivations), strict=True):
        assert_agrees(d, function)


@pytest.mark.parametrize("name", ["gamma", "poisson", "pareto", "triangular", "zeta"])
def test_functions_of_x_and_of_n_agree_too(name, tmp_path):
    m = ss.load(name)
    derivations = [m.cdf(), m.hazard(), m.quantile(), m.entropy(), m.crlb(), m.mom(), m.score(), m.interval()]
    derivations += [m.variance(), m.loglik(), m.fisher(), m.sufficient()]
    derivations = [d for d in derivations if d.status in ("closed", "implicit")]
    for d, function in zip(derivations, exported(tmp_path, derivations), strict=True):
        assert_agrees(d, function)


def test_an_integral_finds_its_mass(tmp_path):
    (cdf,) = exported(tmp_path, [ss.load("student-t").cdf()])
    assert cdf(2.5, [-1e3, 0.3, 1e6]) == pytest.approx(stats.t.cdf([-1e3, 0.3, 1e6], 2.5), rel=1e-7, abs=0)


def test_it_needs_neither_symstat_nor_sympy(tmp_path):
    m = ss.load("weibull")
    exported(tmp_path, [m.mle(), m.cdf()])
    script = (
        "import sys, model; model.maximum_likelihood([1, 2, 4.0]); assert not {'sympy', 'symstat'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_an_implicit_estimate_needs_no_start(unit, tmp_path):
    data = stats.gamma.rvs(30, size=200, random_state=0)
    shape, _, scale = stats.gamma.fit(data, floc=0)
    (estimate,) = exported(tmp_path, [ss.load("gamma").mle()])
    assert estimate(data * unit) == pytest.approx([shape, 1 / (scale * unit)], rel=1e-5)
    with pytest.raises(ValueError, match="has a maximum"):
        estimate([2.0, 2.0, 2.0])


def test_conditions_ranges_and_the_support_are_honoured(tmp_path):
    m = ss.Model("a c^a / x^(a + 1)", support="x > c", params=["a > 0", "c > 0"])
    variance, loglik = exported(tmp_path, [m.variance(), m.loglik()])
    assert variance(a=[1.5, 3], c=1) == pytest.approx([np.nan, 0.75], nan_ok=True)
    assert loglik([2, 3], a=1, c=2.5) == -np.inf
    with pytest.raises(ValueError, match="a > 0"):
        variance(a=-1, c=1)
    with pytest.raises(ValueError, match="support"):
        loglik([2, -3], a=1, c=1)


def test_users_text_and_names_stay_text(tmp_path):
    m = ss.Model("np exp(-np x)", support="x > 0", params="np > 0")
    title = '"""\nraise SystemExit\n\\ """ \\N{x} \0 \r coding: rot13 \\'
    (mean,) = exported(tmp_path, [m.mean()], title)
    assert mean(4) == 0.25
    assert list(inspect.signature(mean).parameters) == ["np_"]
