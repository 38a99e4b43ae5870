"""Derivatives of real expressions. `sympy.diff` is ten times slower, and treats |z| as a function of a complex z."""

from functools import lru_cache

import sympy as sp

from symstat.calculus.canonical import as_gammas, stepped
from symstat.calculus.terms import ZERO, symbols_of
from symstat.numerics.functions import zeta_derivative


@lru_cache(maxsize=8192)
def derivative(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The derivative away from kinks and jumps."""
    if symbol not in symbols_of(expr) or isinstance(expr, sp.sign | sp.floor | sp.ceiling):
        return ZERO
    if expr == symbol:
        return sp.S.One
    args = expr.args
    if expr.is_Add:
        return sp.Add(*(derivative(arg, symbol) for arg in args))
    if expr.is_Mul:
        slopes = [derivative(arg, symbol) for arg in args]
        return sp.Add(
            *(sp.Mul(*args[:i], slope, *args[i + 1 :]) for i, slope in enumerate(slopes) if slope is not ZERO)
        )
    if expr.is_Pow:
        base, exponent = args
        if symbol not in symbols_of(exponent):
            # k (x/λ)^k · (−1/λ), not k (x/λ)^(k−1) · (−x/λ²)
            lowered = (
                expr * (derivative(base, symbol) / base)
                if base.is_Mul
                else base ** (exponent - 1) * derivative(base, symbol)
            )
            return exponent * lowered
        return expr * (derivative(exponent, symbol) * sp.log(base) + exponent * derivative(base, symbol) / base)
    if isinstance(expr, sp.log):
        inner = args[0].args[0] if isinstance(args[0], sp.Abs) else args[0]
        if isinstance(inner, sp.gamma | sp.factorial):
            return polygamma(0, inner.args[0] + int(isinstance(inner, sp.factorial))) * derivative(
                inner.args[0], symbol
            )
        if isinstance(inner, sp.beta | sp.binomial):
            return sp.Add(*(e * derivative(sp.log(g), symbol) for g, e in as_gammas(inner).as_powers_dict().items()))
        return derivative(inner, symbol) / inner
    if isinstance(expr, sp.Abs):
        return sp.sign(args[0]) * derivative(args[0], symbol)
    if isinstance(expr, sp.polygamma) and args[0].is_Integer:
        return polygamma(int(args[0]) + 1, args[1]) * derivative(args[1], symbol)
    if isinstance(expr, sp.zeta) and len(args) == 1:
        return zeta_derivative(args[0], 1, 1) * derivative(args[0], symbol)
    if isinstance(expr, sp.exp):
        return expr * derivative(args[0], symbol)
    return expr.diff(symbol)


def polygamma(order: int, argument: sp.Expr) -> sp.Expr:
    """SymPy's own constructor spends milliseconds looking for special values that only a number can have."""
    if argument.is_Rational and argument.q == 2 and 1 < argument < 20:
        at_half = sp.polygamma(order, sp.S.Half, evaluate=False)
        return stepped(at_half, [sp.S.Half + i for i in range(argument.p // 2)]).xreplace({at_half: at_half.doit()})
    return sp.polygamma(sp.Integer(order), argument, evaluate=bool(argument.is_Rational and argument.q <= 2))
