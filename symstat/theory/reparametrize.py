"""The same laws, indexed by other parameters."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symstat.calculus.checking import confirmed
from symstat.calculus.conditions import decide
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain, Point, Range
from symstat.core.errors import ModelError
from symstat.core.printing import text
from symstat.core.symbols import names_of
from symstat.language.declare import check_names
from symstat.language.order import origin_of
from symstat.language.read import read_expression, read_ranges
from symstat.language.subjects import as_texts, key_of, subjects_in
from symstat.numerics.evaluate import evaluate


def reparametrize(model: Declaration, mapping: Mapping[Any, Any], params: Any) -> Declaration:
    """`mapping` gives old parameters in terms of those that `params` declares. The others stay as they are."""
    if not isinstance(mapping, Mapping) or not mapping:
        raise ModelError("reparametrize takes a dict from old parameters to formulas, such as {'lambda': '1/mu'}")
    texts = as_texts(params, "params")
    declared = [subject.name for one in texts for subject in subjects_in(one)]
    check_names(declared, model.variables)
    replaced = {key: _parameter(key, model) for key in mapping}
    gone = {symbol for symbol, _ in replaced.values()}
    # A parameter that stays may be listed again, to give the order or a narrower range.
    listed = {key_of(s.name) for one in texts for s in subjects_in(one) if s.alone}
    again = [p for p in model.params if p not in gone and listed & set(map(key_of, names_of([p])))]
    staying = [s for s in (*model.known, *model.covariates, *model.params) if s not in gone and s not in again]
    new = read_ranges(texts, names_of(staying))
    names = names_of([*staying, *(r.symbol for r in new)])
    if model.size.is_Symbol and model.size.name in names:
        raise ModelError(f"{model.size} is the sample size, so give the new parameter another name")
    formulas = {key: read_expression(formula, names) for key, formula in mapping.items()}
    values = {symbol: formulas[key] ** power for key, (symbol, power) in replaced.items()}
    values |= {p: read_expression(p, names) for p in again}
    changed = _substituted(model, values, new)
    _check(model, changed, values)
    return changed


def _parameter(key: Any, model: Declaration) -> tuple[sp.Symbol, int]:
    """The parameter that a key names, and the power of the key that it is: `sigma` stands for sigma^2 too."""
    named = read_expression(key, model.names)
    for power in (1, 2):
        if named**power in model.params:
            return named**power, power
    raise ModelError(f"{key} is not a parameter of the model, which has {text(model.params)}")


def _substituted(model: Declaration, values: dict[sp.Symbol, sp.Expr], new: tuple[Range, ...]) -> Declaration:
    """The new parameters stand where the first of the old ones stood."""
    first = min(map(model.params.index, values))
    before, after = model.param_ranges[:first], model.param_ranges[first:]
    ranges = (*before, *new, *(r.substitute(values) for r in after if r.symbol not in values))
    try:
        domain = Domain.of((*model.known_ranges, *model.covariate_ranges, *ranges))
    except ValueError as circle:
        raise ModelError(f"{circle}: list all the parameters in params") from None
    pieces = []
    for piece in model.pieces:
        region = tuple(r.substitute(values) for r in piece.region)
        pieces.append(Piece(region, tidy(piece.density.xreplace(values), domain.including(*region))))
    ordered = tuple(r for r in domain if r in ranges)
    return replace(
        model, pieces=tuple(pieces), param_ranges=ordered, name=model.name and f"{model.name}, reparametrised"
    )


def _check(old: Declaration, new: Declaration, values: dict[sp.Symbol, sp.Expr]) -> None:
    used = {s for value in values.values() for s in value.free_symbols}
    for idle in (p for p in new.params if p not in used and p not in old.params):
        raise ModelError(f"the new parameter {text(idle)} is in none of the formulas")
    for r in (r for r in old.param_ranges if r.symbol in values):
        _check_range(r, values, new.domain)
    for was, piece in zip(old.pieces, new.pieces, strict=True):
        points = new.domain.including(*piece.region).points()
        if not confirmed(piece.density, partial(_old_density, was, values), points):
            raise ModelError("the density in the new parameters could not be confirmed numerically")


def _old_density(piece: Piece, values: dict[sp.Symbol, sp.Expr], point: Point) -> float:
    return evaluate(piece.density, point | {symbol: evaluate(value, point) for symbol, value in values.items()})


def _check_range(old: Range, values: dict[sp.Symbol, sp.Expr], domain: Domain) -> None:
    """Every value of the new parameters must give a value that the old one was allowed."""
    value, allowed = values[old.symbol], old.substitute(values)
    shown = f"{text(old.symbol)} = {text(value)}"
    if old.discrete and not ((value - origin_of(allowed.low, allowed.high)) / old.step).is_integer:
        raise ModelError(f"{shown} need not be one of {text(old)}")
    for bound in allowed.inequalities:
        condition = bound.func(value, bound.rhs, evaluate=False)
        if not decide(condition, domain):
            raise ModelError(
                f"{shown} must satisfy {text(old)}, and the ranges in params do not show that it does: narrow them"
            )
