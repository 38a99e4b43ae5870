"""Building numbers, powers and calls within the limits. SymPy computes at once, so each is sized up beforehand."""

import math
from collections.abc import Sequence
from fractions import Fraction

import sympy as sp

from symstat.language import limits
from symstat.language.functions import Function


class Unusable(Exception):
    """A number too large to compute, or a value that is not real. The parser adds where it stands."""


def number(written: str) -> sp.Rational:
    """The exact value of a decimal."""
    digits, _, power = written.lower().partition("e")
    if len(written) > limits.LONGEST_NUMBER or abs(int(power or 0)) > limits.LONGEST_NUMBER:
        raise Unusable(f"a number may have at most {limits.LONGEST_NUMBER} digits")
    return sp.Integer(int(written)) if digits.isdigit() and not power else sp.Rational(Fraction(written))


def _digits(value: sp.Expr) -> float:
    """About how many digits the numerical factor of the value has."""
    if value.is_Rational:
        return math.log10(max(abs(value.p), value.q))
    if value.is_Mul:
        return sum(map(_digits, value.args))
    if value.is_NumberSymbol:
        return 0.5
    if value.is_Pow and value.exp.is_Rational:
        return _digits(value.base) * abs(value.exp.p) / value.exp.q
    if value.is_Symbol or not value.is_number or value.is_infinite:
        return 0
    size = abs(value.evalf(5))
    return abs(float(sp.log(size))) / math.log(10) if size.is_Float and size else 0


def _check_digits(digits: float) -> None:
    if digits > limits.MOST_DIGITS:
        raise Unusable(f"this makes a number of more than {limits.MOST_DIGITS:,} digits, which is the limit")


def _check_size(value: sp.Expr, limit: int, what: str) -> None:
    """Refuse a large number, or a large term or coefficient beside symbols."""
    for term in (value,) if value.is_number else sp.Add.make_args(value):
        size = term if term.is_number else term.as_coeff_Mul()[0]
        size = size if size.is_Rational else abs(size.evalf(5))
        if size.is_Number and abs(size) > limit:
            raise Unusable(f"{what} may be at most {limit:,} in size")


def check_exponent(base: sp.Expr, exponent: sp.Expr) -> None:
    _check_size(exponent, limits.LARGEST_EXPONENT, "an exponent")
    constant = exponent.as_coeff_Add()[0]
    if constant.is_Rational and constant and (digits := _digits(base)):
        _check_digits(digits * abs(constant.p))


def real(value: sp.Expr) -> sp.Expr:
    """The value, unless SymPy has found it to be undefined or complex."""
    for part in (value, *value.args) if value.is_Mul or value.is_Add else (value,):
        if part in (sp.nan, sp.zoo) or isinstance(part, sp.AccumBounds):
            raise Unusable("this is undefined: look for a division by zero")
        if part in (sp.oo, -sp.oo) and part is not value:
            raise Unusable("infinity can only stand by itself, as the end of a range")
        if part is sp.I or (not part.is_Atom and part.is_number and part.is_extended_real is False):
            raise Unusable("this is not a real number")
    return value


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E:
        return _exp(exponent)
    check_exponent(base, exponent)
    result = real(sp.Pow(base, exponent))
    # A power of a power multiplies the exponents.
    for factor in sp.Mul.make_args(result):
        if factor.is_Pow and factor.exp != exponent:
            _check_size(factor.exp, limits.LARGEST_EXPONENT, "an exponent")
    return result


def _exp(exponent: sp.Expr) -> sp.Expr:
    if exponent.is_number:
        _check_size(exponent, limits.LARGEST_EXPONENT, "a number under exp")
    # SymPy turns exp(c log u) into u^c.
    for term in sp.Add.make_args(exponent):
        coefficient, rest = term.as_coeff_Mul()
        if isinstance(rest, sp.log):
            check_exponent(rest.args[0], coefficient)
    return real(sp.exp(exponent))


def product(factors: Sequence[sp.Expr]) -> sp.Expr:
    _check_digits(sum(_digits(f.as_coeff_Mul()[0]) for f in factors))
    return real(sp.Mul(*factors))


def total(terms: Sequence[sp.Expr]) -> sp.Expr:
    denominators = {c.q for term in terms for t in sp.Add.make_args(term) if (c := t.as_coeff_Mul()[0]).is_Rational}
    _check_digits(sum(map(math.log10, denominators)))
    return real(sp.Add(*terms))


def call(function: Function, arguments: Sequence[sp.Expr]) -> sp.Expr:
    if function.build is sp.exp:
        return _exp(*arguments)
    if any(argument.is_infinite for argument in arguments if argument.is_Atom):
        raise Unusable("infinity cannot be the argument of a function")
    constant = all(argument.is_number for argument in arguments)
    if constant and len(arguments[0].atoms(sp.Function)) >= limits.DEEPEST_CONSTANT:
        raise Unusable(f"a constant may nest at most {limits.DEEPEST_CONSTANT} functions")
    if function.largest:
        limit = function.largest.alone if constant else function.largest.beside_symbol
        for argument in arguments:
            _check_size(argument, limit, "a number in this function")
    elif arguments[0].is_number and _digits(arguments[0]) > limits.LONGEST_NUMBER:
        raise Unusable(f"a number in a function may have at most {limits.LONGEST_NUMBER} digits")
    try:
        return real(function.build(*arguments))
    except ValueError as error:  # SymPy's word for a pole, or for a minimum of complex numbers
        raise Unusable(f"this is undefined: {error}") from None
