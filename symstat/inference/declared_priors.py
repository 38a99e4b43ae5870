"""A prior as users give one: a formula, a model for the parameters, or an earlier result."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp

from symstat.calculus.conditions import assuming, decide
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain, Range
from symstat.core.errors import SymstatError
from symstat.core.printing import text
from symstat.core.statistics import SampleStatistic
from symstat.core.symbols import Squared, names_of, unused_name
from symstat.language.order import precedes
from symstat.language.read import read_condition, read_expression, read_ranges
from symstat.language.subjects import as_texts
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation


@dataclass(frozen=True)
class PriorLaw:
    """A kernel on parts of the parameter space. It need not have mass 1, or finite mass."""

    pieces: tuple[Piece, ...]
    hyperparameters: tuple[Range, ...] = ()
    conditions: tuple[sp.Basic, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Prior(Derivation):
    """The value is a density on the parameter space, with mass 1 if its constant was found.

    `proper` is None where it could not be settled whether the mass is finite.
    """

    proper: bool | None = None
    region: tuple[Range, ...] = ()

    @property
    def law(self) -> PriorLaw:
        model, domain = self.inputs.declaration, self.inputs.domain
        assert model is not None
        own = tuple(domain[s] for s in self.inputs.symbols if s not in model.domain)
        conditions = tuple(c for c in self.conditions if not c.free_symbols & set(model.params))
        return PriorLaw((Piece(self.region, self.value),), own, conditions)


def read_prior(model: Declaration, prior: Any, known: Any = (), support: Any = ()) -> PriorLaw:
    """`known` declares the hyperparameters of a formula, and `support` narrows the parameter space for it."""
    if not model.params:
        raise SymstatError("this model has no unknown parameter to put a prior on")
    if isinstance(prior, Declaration | Derivation) and (known or support):
        raise SymstatError("known and support go with a prior that is given as a formula")
    if isinstance(prior, Declaration):
        return _from_a_model(model, prior)
    if isinstance(prior, Derivation):
        if not isinstance(prior, Prior) or tuple(r.symbol for r in prior.region) != model.params:
            raise SymstatError(f"{prior.title} ({prior.status}) gives no prior for this model's parameters")
        return prior.law
    hyperparameters = read_ranges(known, model.names) if known else ()
    observed = {*model.variables, *model.covariates}
    names = {k: e for k, e in model.names.items() if e not in observed} | names_of([r.symbol for r in hyperparameters])
    kernel = read_expression(prior, names)
    conditions = [read_condition(written, names) for written in as_texts(support, "support")]
    domain = _narrowed(model.domain.including(*hyperparameters), conditions, model)
    if kernel.has(SampleStatistic):
        raise SymstatError("a prior cannot depend on the data")
    values = np.array([evaluate(kernel, point) for point in islice(domain.points(), 60)])
    if not ((values >= 0).all() and values.any()):
        raise SymstatError(f"a prior is positive on its support, and {text(kernel)} is not")
    return PriorLaw((Piece(tuple(domain[p] for p in model.params), kernel),), hyperparameters)


def _narrowed(domain: Domain, conditions: list[sp.Basic], model: Declaration) -> Domain:
    """The parameters come last, so that their ends may hold the hyperparameters."""
    ordered = Domain((*(r for r in domain if r.symbol not in model.params), *model.param_ranges))
    narrowed = assuming(ordered, *conditions)
    if not all(decide(condition, narrowed) for condition in conditions):
        raise SymstatError("the support of a prior gives a range to each parameter, as in support='1 < theta < 2'")
    _require_inside(model, tuple(narrowed[p] for p in model.params), narrowed)
    return narrowed


def _from_a_model(model: Declaration, prior: Declaration) -> PriorLaw:
    """Its variables stand for the parameters, by name or else in order. Its own constants keep their names if free."""
    if len(prior.variables) != len(model.params) or prior.covariates:
        raise SymstatError(f"the prior must be a law with one variable for each of {text(model.params)}")
    by_name = [model.names.get(v.name) for v in prior.variables]
    renamed = dict(zip(prior.variables, by_name if set(by_name) == set(model.params) else model.params, strict=True))
    shared = {s: model.names[s.name] for s in prior.known if model.names.get(s.name) in model.known}
    own = [r for r in prior.domain if r.symbol in (*prior.params, *prior.known) and r.symbol not in shared]
    renamed |= shared
    for s in (r.symbol for r in own):
        root, square = (s.root_name, "2") if isinstance(s, Squared) else (s.name, "")
        if root in model.names:
            name = unused_name([root], [*model.names, *prior.names])
            renamed[s] = type(s)(name + square, **s.assumptions0)

    def moved(r: Range) -> Range:
        return replace(r.substitute(renamed), symbol=renamed.get(r.symbol, r.symbol))

    pieces = tuple(Piece(tuple(map(moved, piece.region)), piece.density.xreplace(renamed)) for piece in prior.pieces)
    law = PriorLaw(pieces, tuple(map(moved, own)))
    for piece in pieces:
        _require_inside(model, piece.region, model.domain.including(*law.hyperparameters, *piece.region))
    return law


def _require_inside(model: Declaration, region: tuple[Range, ...], domain: Domain) -> None:
    for r in region:
        space = model.domain[r.symbol]
        inside = precedes(space.low, r.low, domain, False) and precedes(r.high, space.high, domain, False)
        if not inside or (space.discrete and not r.discrete):
            raise SymstatError(f"the prior is on {text(r)}, which must lie in the parameter space, {text(space)}")
