"""What a result is a function of, which is the signature of its `numeric`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.domain import Domain


@dataclass(frozen=True)
class Inputs:
    """`symbols` are given by name, after the sample if `data`. `names` are those that users' text may hold."""

    symbols: tuple[sp.Symbol, ...] = ()
    data: bool = False
    domain: Domain = field(default_factory=Domain)
    names: Mapping[str, sp.Expr] = field(default_factory=dict)
    declaration: Declaration | None = None


def _inputs(model: Declaration, symbols: tuple[sp.Expr, ...], data: bool) -> Inputs:
    unique = tuple(dict.fromkeys(s for s in symbols if s.is_Symbol))
    return Inputs(unique, data, model.domain, model.names | {s.name: s for s in unique}, model)


def of_population(model: Declaration, *extra: sp.Symbol) -> Inputs:
    """For a moment or a CDF. `extra` is its own argument, such as t or x."""
    return _inputs(model, (*model.params, *model.known, *model.covariates, *extra), data=False)


def of_size(model: Declaration, *extra: sp.Symbol) -> Inputs:
    """For a bound or a bias."""
    return _inputs(model, (model.size, *model.params, *model.known, *extra), data=False)


def of_sample(model: Declaration, *extra: sp.Symbol) -> Inputs:
    """For an estimator or a statistic."""
    return _inputs(model, (*model.known, *extra), data=True)


def of_likelihood(model: Declaration, *extra: sp.Symbol) -> Inputs:
    """For the log-likelihood or the score."""
    return _inputs(model, (*model.params, *model.known, *extra), data=True)
