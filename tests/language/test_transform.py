import math

import pytest
from scipy import stats

import symstat as ss
from symstat.numerics.evaluate import evaluate

UNIT = ("1", "0 < x < 1")
STANDARD = ("phi(x)", "x real")


def density_at(model, y, **values):
    declaration = model.declaration
    point = {declaration.names[name.rstrip("_")]: value for name, value in values.items()} | {declaration.x: y}
    holding = [p for p in declaration.pieces if all(evaluate(bound, point) for bound in p.region[0].inequalities)]
    return sum(float(evaluate(piece.density, point)) for piece in holding)


def model_of(source):
    return ss.load(source) if isinstance(source, str) else ss.Model(*source)


@pytest.mark.parametrize(
    "source, function, values, expected",
    [
        ("lognormal", "log(x)", {"mu": 0.3, "sigma2": 4}, stats.norm(0.3, 2).pdf),
        ("normal-sd", "exp(x)", {"mu": 0, "sigma": 2}, stats.lognorm(2).pdf),
        ("normal-sd", "(x - mu)/sigma", {"mu": 1, "sigma": 2}, stats.norm.pdf),
        ("power", "-log(x)", {"theta": 2}, stats.expon(scale=0.5).pdf),
        ("gamma", "1/x", {"alpha": 3, "lambda_": 2}, stats.invgamma(3, scale=2).pdf),
        ("weibull", "(x/lambda)^k", {"k": 3, "lambda_": 2}, stats.expon.pdf),
        ("pareto", "log(x/c)", {"alpha": 3, "c": 2}, stats.expon(scale=1 / 3).pdf),
        ("beta", "x/(1 - x)", {"alpha": 2, "beta": 3}, stats.betaprime(2, 3).pdf),
        ("exponential", "1 - exp(-lambda x)", {"lambda_": 2}, stats.uniform.pdf),
        ("uniform", "3 - 2x", {"theta": 2}, stats.uniform(-1, 4).pdf),
        (UNIT, "-log(-log(x))", {}, stats.gumbel_r.pdf),
        (UNIT, "logit(x)", {}, stats.logistic.pdf),
        (("1/pi", "-pi/2 < x < pi/2"), "tan(x)", {}, stats.cauchy.pdf),
        (STANDARD, "x^2", {}, stats.chi2(1).pdf),
        (STANDARD, "1/x^2", {}, stats.levy.pdf),
        ("normal-sd", "|x|", {"mu": 1, "sigma": 2}, stats.foldnorm(0.5, scale=2).pdf),
        ("laplace", "|x - mu|", {"mu": 1, "b": 2}, stats.expon(scale=2).pdf),
        (("1/(pi (1 + x^2))", "x real"), "1/x", {}, stats.cauchy.pdf),
        (("1/3", "-1 < x < 2"), "x^2", {}, lambda y: (0 < y < 4) * (1 + (y < 1)) / (6 * abs(y) ** 0.5)),
        ("triangular", "1 - x", {"c": 0.25}, stats.triang(0.75).pdf),
    ],
)
def test_continuous(source, function, values, expected):
    law = model_of(source).transform(function)
    for y in (-0.7, 0.2, 0.9, 1.6, 5.0):
        assert density_at(law, y, **values) == pytest.approx(expected(y), rel=1e-9)


@pytest.mark.parametrize(
    "source, function, values, expected",
    [
        ("geometric", "x - 1", {"p": 0.3}, stats.geom(0.3, loc=-1).pmf),
        ("binomial", "m - x", {"m": 3, "p": 0.3}, stats.binom(3, 0.7).pmf),
        ("poisson", "I(x > 0)", {"lambda_": 2}, stats.bernoulli(1 - math.exp(-2)).pmf),
        ("geometric", "min(x, 3)", {"p": 0.3}, lambda y: {1: 0.3, 2: 0.21, 3: 0.49}.get(y, 0)),
        ("exponential", "ceil(x)", {"lambda_": 2}, stats.geom(1 - math.exp(-2)).pmf),
        ("exponential", "floor(x/2)", {"lambda_": 1}, stats.geom(1 - math.exp(-2), loc=-1).pmf),
        ("exponential", "I(x > 1)", {"lambda_": 2}, stats.bernoulli(math.exp(-2)).pmf),
        (("1/5", "x = -2, -1, ..., 2"), "x^2", {}, lambda y: {0: 0.2, 1: 0.4, 4: 0.4}.get(y, 0)),
        (("2^(-|x|)/3", "x integer"), "|x|", {}, lambda y: (y >= 0) * (1 + (y > 0)) / 2**y / 3),
    ],
)
def test_discrete(source, function, values, expected):
    law = model_of(source).transform(function)
    assert law.declaration.discrete
    for y in range(-1, 6):
        assert density_at(law, y, **values) == pytest.approx(expected(y), rel=1e-9)


def test_the_new_variable():
    law = ss.load("power").transform("-log(x)", variable="y").declaration
    assert (law.x.name, law.x.is_positive, len(law.pieces)) == ("y", True, 1)
    with pytest.raises(ss.ModelError, match="has not taken"):
        ss.load("power").transform("2x", variable="theta")


@pytest.mark.parametrize(
    "source, function, reason",
    [
        ("normal", "log(x)", "not a real number"),
        ("poisson", "log(x)", "not a real number"),
        ("normal", "sin(x)", "changes sign"),
        ("normal", "mu x", "changes sign"),
        ("poisson", "x^2", "evenly spaced"),
        ("exponential", "x + exp(x) + x^5", "no inverse"),
        ("exponential", "mean(x)", "one observation"),
        ("bivariate-normal", "x", "one variable"),
    ],
)
def test_what_cannot_be_found_is_refused(source, function, reason):
    with pytest.raises(ss.ModelError, match=reason):
        model_of(source).transform(function)


@pytest.mark.parametrize(
    "source, mapping, params, values, expected",
    [
        ("exponential", {"lambda": "1/mu"}, "mu > 0", {"mu": 3}, stats.expon(scale=3).pdf),
        ("exponential", {"lambda": "1/lambda"}, "lambda > 0", {"lambda_": 3}, stats.expon(scale=3).pdf),
        ("gamma", {"lambda": "alpha/mu"}, "mu > 0", {"alpha": 2, "mu": 6}, stats.gamma(2, scale=3).pdf),
        ("gamma", {"lambda": "alpha/mu"}, ["mu > 0", "alpha > 0"], {"mu": 6, "alpha": 2}, stats.gamma(2, scale=3).pdf),
        ("normal", {"sigma^2": "1/tau"}, "tau > 0", {"mu": 1, "tau": 4}, stats.norm(1, 0.5).pdf),
        ("normal", {"sigma": "exp(eta)"}, "eta", {"mu": 1, "eta": 1}, stats.norm(1, math.e).pdf),
        ("normal-sd", {"sigma": "sigma"}, "sigma^2 > 0", {"mu": 1, "sigma2": 4}, stats.norm(1, 2).pdf),
        ("normal-sd", {"mu": "theta", "sigma": "theta"}, "theta > 0", {"theta": 2}, stats.norm(2, 2).pdf),
        ("bernoulli", {"p": "1/(1 + exp(-eta))"}, "eta", {"eta": math.log(3)}, stats.bernoulli(0.75).pmf),
        (
            "beta",
            {"alpha": "mu s", "beta": "(1 - mu) s"},
            "0 < mu < 1, s > 0",
            {"mu": 0.25, "s": 4},
            stats.beta(1, 3).pdf,
        ),
        (
            "uniform-interval",
            {"a": "c - h", "b": "c + h"},
            ["c", "h > 0"],
            {"c": 2, "h": 1.5},
            stats.uniform(0.5, 3).pdf,
        ),
    ],
)
def test_reparametrize(source, mapping, params, values, expected):
    model = ss.load(source).reparametrize(mapping, params)
    assert [p.name for p in model.declaration.params] == [name.rstrip("_") for name in values]
    for y in (1, 2) if model.declaration.discrete else (0.4, 1.5):
        assert density_at(model, y, **values) == pytest.approx(expected(y), rel=1e-9)


@pytest.mark.parametrize(
    "mapping, params, reason",
    [
        ({"lambda": "1/mu"}, "mu", "must satisfy"),
        ({"lambda": "mu - 1e-9"}, "mu > 0", "must satisfy"),
        ({"lambda": "1/mu"}, ["mu > 0", "nu > 0"], "in none of the formulas"),
        ({"x": "mu"}, "mu > 0", "not a parameter"),
        ({"lambda": "1/mu"}, (), "'mu' is not declared"),
        ({"lambda": "n"}, "n > 0", "sample size"),
    ],
)
def test_a_faulty_reparametrisation(mapping, params, reason):
    with pytest.raises(ss.SymstatError, match=reason):
        ss.load("exponential").reparametrize(mapping, params)
