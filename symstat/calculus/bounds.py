"""The interval in which a power or a function's value lies, from the signs of its arguments."""

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from symstat.calculus.rational import base_and_exponent
from symstat.core import statistics as stat
from symstat.core.domain import Domain, Range

ZERO, ONE, INFINITY = sp.S.Zero, sp.S.One, sp.oo


class Sign(NamedTuple):
    """`direction` is 1, -1, or 0 for zero itself. Unless `strict`, the value may also be zero."""

    direction: int
    strict: bool = True


SignOf = Callable[[sp.Expr], Sign | None]
POSITIVE = Sign(1)
_ODD = {sp.erf: ONE, sp.tanh: ONE, sp.atan: sp.pi / 2, sp.sinh: INFINITY, sp.asinh: INFINITY, sp.atanh: INFINITY}
_AVERAGES = (stat.SampleMean, stat.SampleMin, stat.SampleMax, stat.SampleMedian, stat.Observation)


def bounds(atom: sp.Expr, domain: Domain, sign: SignOf) -> Range:
    if atom.is_Symbol:
        return domain[atom]
    if isinstance(atom, _AVERAGES) and atom.term.is_Symbol:
        return domain[atom.term]
    if atom.is_number:
        value = atom.evalf(15)
        if value.is_Float and value:
            middle = sp.Rational(str(value.evalf(10)))
            return Range(atom, middle - abs(middle) / 10**8, middle + abs(middle) / 10**8)
    if atom.is_Pow or isinstance(atom, sp.exp):
        return _of_power(atom, sign)
    if isinstance(atom, sp.log):
        return _beside(atom, ZERO, sign(atom.args[0] - 1))
    if atom.func in _ODD:
        return _beside(atom, ZERO, sign(atom.args[0]), -_ODD[atom.func], _ODD[atom.func])
    if isinstance(atom, sp.sin | sp.cos):
        angle = atom.args[0] + (sp.pi / 2 if isinstance(atom, sp.cos) else 0)
        arch = sign(angle) == POSITIVE and sign(sp.pi - angle) == POSITIVE
        return Range(atom, ZERO if arch else -ONE, ONE, not arch, True)
    if isinstance(atom, sp.Abs):
        inner = sign(atom.args[0])
        return Range(atom, ZERO, low_closed=not (inner and inner.direction and inner.strict))
    if isinstance(atom, (*_AVERAGES, stat.SampleSum)):
        return _beside(atom, ZERO, sign(atom.term))
    if isinstance(atom, stat.Indicator | sp.sign):
        return Range(atom, -ONE if isinstance(atom, sp.sign) else ZERO, ONE, True, True)
    if isinstance(atom, sp.erfc):
        return Range(atom, ZERO, sp.Integer(2))
    if isinstance(atom, sp.cosh):
        return Range(atom, ONE, low_closed=True)
    if isinstance(atom, sp.zeta) and len(atom.args) == 1 and sign(atom.args[0] - 1) == POSITIVE:
        return Range(atom, ONE)
    if isinstance(atom, sp.polygamma) and atom.args[0].is_Integer and atom.args[0] > 0:
        return _beside(atom, ZERO, Sign(1 if atom.args[0] % 2 else -1) if sign(atom.args[1]) == POSITIVE else None)
    needs = _positive_when(atom)
    if needs is not None and all(sign(need) == POSITIVE for need in needs):
        return Range(atom, ZERO)
    return Range.assumed(atom)


def _positive_when(atom: sp.Expr) -> tuple[sp.Expr, ...] | None:
    """What must be positive for this function's value to be."""
    if isinstance(atom, sp.gamma | sp.beta | sp.lowergamma | sp.LambertW):
        return atom.args
    if isinstance(atom, sp.besselk | sp.uppergamma | sp.expint):
        return atom.args[1:]
    if isinstance(atom, sp.factorial | sp.besseli):
        return (atom.args[0] + 1, *atom.args[1:])
    if isinstance(atom, sp.binomial):
        return (atom.args[0] + 1, atom.args[1] + 1, atom.args[0] - atom.args[1] + 1)
    return (atom.term,) if isinstance(atom, stat.SampleProduct) else None


def _beside(
    atom: sp.Expr, pivot: sp.Expr, side: Sign | None, low: sp.Expr = -INFINITY, high: sp.Expr = INFINITY
) -> Range:
    if side is None:
        return Range(atom, low, high)
    if side.direction == 0:
        return Range(atom, pivot, pivot, True, True)
    if side.direction > 0:
        return Range(atom, pivot, high, low_closed=not side.strict)
    return Range(atom, low, pivot, high_closed=not side.strict)


def _of_power(atom: sp.Expr, sign: SignOf) -> Range:
    base, exponent = base_and_exponent(atom)
    of_base = POSITIVE if base is sp.E else sign(base)
    if of_base is None or of_base.direction <= 0:
        is_root = of_base is None and exponent.is_Rational and not exponent.is_Integer
        return Range(atom, ZERO, low_closed=True) if is_root or exponent.is_even else Range(atom)
    above_one, growing = POSITIVE if base is sp.E else sign(base - 1), sign(exponent)
    side = above_one and growing and Sign(above_one.direction * growing.direction, above_one.strict and growing.strict)
    result = _beside(atom, ONE, side, ZERO)
    if of_base.strict or result.low != 0:
        return result
    return Range(atom, ZERO, result.high, True, result.high_closed)
