"""Writing an expression as a sum of products, each of a function of the parameters and a function of the data."""

from collections.abc import Set
from itertools import product
from typing import NamedTuple

import sympy as sp

from symstat.calculus.signs import is_nonnegative, sign
from symstat.core.domain import Domain
from symstat.core.statistics import observed_in

_LARGEST_POWER = 8
_ADDITION_FORMULAS = {
    sp.sin: lambda a, b: sp.sin(a) * sp.cos(b) + sp.cos(a) * sp.sin(b),
    sp.cos: lambda a, b: sp.cos(a) * sp.cos(b) - sp.sin(a) * sp.sin(b),
    sp.sinh: lambda a, b: sp.sinh(a) * sp.cosh(b) + sp.cosh(a) * sp.sinh(b),
    sp.cosh: lambda a, b: sp.cosh(a) * sp.cosh(b) + sp.sinh(a) * sp.sinh(b),
}


class Product(NamedTuple):
    """`factor` is free of the data. `part` holds the data, and also parameters where they will not separate."""

    factor: sp.Expr
    part: sp.Expr


def summands(e: sp.Expr, symbols: Set[sp.Symbol]) -> list[Product]:
    """Multiply out the sums that hold these symbols, and nothing else. Each factor is free of them."""
    if not e.free_symbols & symbols:
        return [Product(e, sp.S.One)]
    if e.is_Add:
        return [term for arg in e.args for term in summands(arg, symbols)]
    if e.is_Mul:
        return _multiplied([summands(arg, symbols) for arg in e.args])
    return [Product(sp.S.One, e)]


def collected(products: list[Product]) -> dict[sp.Expr, sp.Expr]:
    """The total factor of each part, where that is not zero."""
    totals: dict[sp.Expr, sp.Expr] = {}
    for factor, part in products:
        number, part = part.as_coeff_Mul()
        totals[part] = totals.get(part, sp.S.Zero) + number * factor
    return {part: factor for part, factor in totals.items() if factor != 0}


def _multiplied(sums: list[list[Product]]) -> list[Product]:
    return [Product(sp.Mul(*(p.factor for p in ps)), sp.Mul(*(p.part for p in ps))) for ps in product(*sums)]


def separate(e: sp.Expr, params: Set[sp.Symbol], domain: Domain) -> list[Product]:
    """Products that add up to e, with the parameters moved into the factors as far as identities allow."""
    observed = observed_in(e)
    if not observed or not e.free_symbols & params:
        return summands(e, observed)
    if e.is_Add:
        return [term for arg in e.args for term in separate(arg, params, domain)]
    if e.is_Mul:
        return _multiplied([separate(arg, params, domain) for arg in e.args])
    if e.is_Pow and e.exp.is_Integer and 1 < e.exp <= _LARGEST_POWER:
        base = power = separate(e.base, params, domain)
        for _ in range(e.exp - 1):
            power = [Product(factor, part) for part, factor in collected(_multiplied([power, base])).items()]
        return power
    if e.is_Pow or isinstance(e, sp.exp):
        base, exponent = e.as_base_exp()
        return [_separate_power(base, exponent, params, domain)]
    if isinstance(e, sp.Abs):
        scale, inside = _common_factor(e.args[0])
        direction = sign(scale, domain)
        return [Product(direction * scale if direction else abs(scale), abs(inside))]
    if e.func in _ADDITION_FORMULAS:
        shift, inside = sp.expand_mul(e.args[0]).as_independent(*observed, as_Add=True)
        if shift != 0 and not inside.free_symbols & params:
            return separate(_ADDITION_FORMULAS[e.func](inside, shift), params, domain)
    return [Product(sp.S.One, e)]


def _common_factor(e: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    return sp.factor_terms(e).as_independent(*observed_in(e), as_Add=False)


def _separate_power(base: sp.Expr, exponent: sp.Expr, params: Set[sp.Symbol], domain: Domain) -> Product:
    if not observed_in(base):
        exponents = collected(separate(exponent, params, domain))
        constant = exponents.pop(sp.S.One, sp.S.Zero)
        return Product(base**constant, base ** sp.Add(*(factor * part for part, factor in exponents.items())))
    if observed_in(exponent):
        return Product(sp.S.One, base**exponent)
    scale, inside = _common_factor(base)
    terms = separate(inside, params, domain)
    if len(terms) == 1:
        scale, inside = scale * terms[0].factor, terms[0].part
    if exponent.is_Integer or is_nonnegative(scale, domain):
        return Product(scale**exponent, inside**exponent)
    return Product(sp.S.One, base**exponent)
