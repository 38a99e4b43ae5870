import re
from itertools import islice

import pytest
from scipy import stats

import symstat as ss
from symstat.catalog.lookup import entries, find, model_arguments
from symstat.core.printing import latex, text
from symstat.language.declare import declare
from symstat.numerics.evaluate import evaluate

KEYS = [entry.key for entry in entries()]


def declared(key):
    return declare(**model_arguments(key))


def test_every_name_and_alias_leads_to_its_own_entry():
    assert len(KEYS) >= 50
    for entry in entries():
        assert all(find(name) is entry for name in (entry.key, *entry.aliases))


@pytest.mark.parametrize(
    "name, key",
    [
        ("Gaussian", "normal"),
        ("Negative Binomial", "negative-binomial"),
        ("log_normal", "lognormal"),
        ("Fréchet", "frechet"),
    ],
)
def test_names_as_people_type_them(name, key):
    assert find(name).key == key


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(ss.ModelError, match="Did you mean weibull"):
        ss.load("wiebull")


@pytest.mark.parametrize("key", KEYS)
def test_each_is_a_law_whose_parameters_are_described(key):
    model = ss.load(key).declaration
    about = find(key).about.replace("^", "")
    assert all(symbol.name in about for symbol in model.params)


# The stated parametrisation, against SciPy's. Values are in declared order, known constants first.
SCIPY = {
    "binomial": lambda m, p: stats.binom(m, p),
    "geometric": lambda p: stats.geom(p),
    "geometric-failures": lambda p: stats.geom(p, loc=-1),
    "negative-binomial": lambda r, p: stats.nbinom(r, p),
    "polya": lambda r, p: stats.nbinom(r, p),
    "normal": lambda mu, variance: stats.norm(mu, variance**0.5),
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "gamma-scale": lambda shape, scale: stats.gamma(shape, scale=scale),
    "chi-squared": stats.chi2,
    "inverse-gamma": lambda shape, scale: stats.invgamma(shape, scale=scale),
    "beta": stats.beta,
    "beta-prime": stats.betaprime,
    "weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
    "nakagami": lambda m, omega: stats.nakagami(m, scale=omega**0.5),
    "inverse-gaussian": lambda mean, shape: stats.invgauss(mean / shape, scale=shape),
    "pareto": lambda shape, least: stats.pareto(shape, scale=least),
    "lomax": lambda shape, scale: stats.lomax(shape, scale=scale),
    "burr": stats.burr12,
    "log-logistic": lambda scale, shape: stats.fisk(shape, scale=scale),
    "frechet": lambda shape, scale: stats.invweibull(shape, scale=scale),
    "gumbel": stats.gumbel_r,
    "gompertz": lambda a, b: stats.gompertz(a / b, scale=1 / b),
    "student-t": stats.t,
    "generalized-gamma": lambda a, d, p: stats.gengamma(d / p, p, scale=a),
}


@pytest.mark.parametrize("key", SCIPY)
def test_parametrisation(key):
    model = declared(key)
    (piece,) = model.pieces
    point = next(model.domain.including(*piece.region).points())
    law = SCIPY[key](*(point[symbol] for symbol in (*model.known, *model.params)))
    expected = (law.pmf if model.discrete else law.pdf)(point[model.x])
    assert evaluate(piece.density, point) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("show", [latex, text])
@pytest.mark.parametrize("key", KEYS)
def test_what_is_printed_reads_back(key, show):
    model = declared(key)
    again = declare(
        {show(piece.region): show(piece.density) for piece in model.pieces},
        params=[show(r) for r in model.param_ranges],
        known=[show(r) for r in model.known_ranges],
        covariates=[show(r) for r in model.covariate_ranges],
        variables=[show(v) for v in model.variables],
    )
    assert again.domain == model.domain
    for piece, read in zip(model.pieces, again.pieces, strict=True):
        assert read.region == piece.region
        for point in islice(model.domain.including(*piece.region).points(), 2):
            assert evaluate(read.density, point) == pytest.approx(evaluate(piece.density, point), rel=1e-12)


@pytest.mark.parametrize("key", KEYS)
def test_the_display_in_the_notes_reads_back(key):
    model = declared(key)
    display = re.search(
        r"\\\[ .*? \\\](\nwhere\n\\\[ .*? \\\])?", ss.Document().add(model).render("fragment"), re.DOTALL
    )[0]
    again = declare(**model_arguments(key) | {"density": display, "support": None})
    assert [piece.region for piece in again.pieces] == [piece.region for piece in model.pieces]


def test_known():
    assert [s.name for s in ss.load("gamma", known=["alpha"]).declaration.params] == ["lambda"]
    assert [s.name for s in ss.load("binomial", known="c > 0").declaration.known] == ["m", "c"]
    assert ss.load("binomial", known="m = 10").declaration.pieces[0].region[0].high == 10
    assert ss.load("normal", known="sigma = 2").variance().value == 4
    with pytest.raises(ss.ModelError, match="no parameter 'beta': it has alpha, lambda"):
        ss.load("gamma", known="beta")
