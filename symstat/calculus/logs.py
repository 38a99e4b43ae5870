"""Splitting powers and logarithms of products, only where the factors are proved positive."""

from functools import lru_cache

import sympy as sp

from symstat.calculus.rational import ONE, Key, base_and_exponent, factors_of, power
from symstat.calculus.signs import EMPTY, interior, sign, weak_sign
from symstat.core.domain import Domain
from symstat.core.statistics import SampleProduct, SampleSum

_LARGEST_TO_FACTOR = 10**6


@lru_cache(maxsize=8192)
def positive_factors(expr: sp.Expr, domain: Domain, sums: bool = True) -> tuple[Key, ...]:
    """Bases and exponents that multiply to the expression. Each base is positive wherever the expression is.

    With `sums`, a sum is first put over a common denominator and its common factors are taken out.
    """
    inside = interior(domain)
    exponents: dict[sp.Expr, sp.Expr] = {}
    unsigned: list[Key] = []
    negative = False
    for base, exponent in _factors(expr, sums):
        found = weak_sign(base, inside)
        if found and (found.direction > 0 or (found.direction < 0 and exponent.is_integer)):
            negative ^= found.direction < 0 and bool(exponent.is_odd)
            if found.direction < 0 and exponent.is_odd is None:
                unsigned.append((-ONE, exponent))
            base = base if found.direction > 0 else -base
            compound = (
                base.is_Mul
                or base.is_Pow
                or isinstance(base, sp.exp)
                or (sums and base.is_Add and not exponent.is_Integer)
            )
            for inner, times in positive_factors(base, domain, sums) if compound and base != expr else [(base, ONE)]:
                exponents[inner] = exponents.get(inner, 0) + times * exponent
        elif exponent.is_even:
            exponents[sp.Abs(base)] = exponents.get(sp.Abs(base), 0) + exponent
        else:
            unsigned.append((base, exponent))
    exponents.pop(ONE, None)
    if len(unsigned) == 1 and (unsigned[0][1].is_odd or not (negative or unsigned[0][1].is_integer is not False)):
        rest = [(-unsigned[0][0] if negative else unsigned[0][0], unsigned[0][1])]
    else:
        rest = (
            [(sp.Mul(-1 if negative else 1, *(power(*pair) for pair in unsigned)), ONE)] if unsigned or negative else []
        )
    return (*((base, exponent) for base, exponent in exponents.items() if exponent != 0), *rest)


def _factors(expr: sp.Expr, sums: bool) -> list[Key]:
    pairs: list[Key] = []
    for factor in sp.Mul.make_args(expr):
        base, exponent = base_and_exponent(factor)
        if factor.is_Rational:
            pairs += _primes(factor)
        elif sums and base.is_Add and exponent.is_Integer:
            number, inner = factors_of(base)
            if len(base.args) > 2 and any(
                e != 1 for b, e in factors_of(base, True)[1] if b.is_Add and (b, e) not in inner
            ):
                number, inner = factors_of(base, True)  # a perfect square, whose root is simpler
            pairs += [(b, e * exponent) for b, e in (*_primes(number), *inner)]
        else:
            pairs.append((base, exponent))
    return pairs


def _primes(number: sp.Rational) -> list[Key]:
    if max(abs(number.p), number.q) > _LARGEST_TO_FACTOR:
        return [(number, ONE)]
    return [(sp.Integer(prime), sp.Integer(times)) for prime, times in sp.factorrat(number).items()]


@lru_cache(maxsize=4096)
def log_of(expr: sp.Expr, domain: Domain = EMPTY, sums: bool = False) -> sp.Expr:
    """The logarithm of a positive expression, as a sum. Sums stay as they are written, unless `sums`."""
    terms = []
    for base, exponent in positive_factors(expr, domain, sums):
        if base is sp.E:
            terms.append(exponent)
        elif isinstance(base, SampleProduct) and sign(base.term, interior(domain)) == 1:
            terms.append(exponent * SampleSum(sp.log(base.term)))
        else:
            terms.append(exponent * sp.log(base))
    return split_logs(sp.Add(*terms), domain, sums) if expr.has(sp.log) else sp.Add(*terms)


def split_logs(expr: sp.Expr, domain: Domain = EMPTY, sums: bool = False) -> sp.Expr:
    """The expression with each logarithm of a product or power expanded."""
    compound = (f for f in expr.atoms(sp.log) if positive_factors(f.args[0], domain, sums) != ((f.args[0], ONE),))
    return expr.xreplace({f: log_of(f.args[0], domain, sums) for f in compound})
