"""The textbook's form of an expression: the shortest of a few that are equal on the domain."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any

import sympy as sp
from sympy.core.mul import _keep_coeff
from sympy.polys.rings import PolyElement

from symstat.calculus.canonical import canonical
from symstat.calculus.polynomials import Product, coefficients, product_of
from symstat.calculus.rational import ONE, RationalForm, base_and_exponent, power, rational, reduced
from symstat.calculus.signs import EMPTY, interior, weak_sign
from symstat.core.domain import Domain

_MOST_GROUPS, _LARGEST_TO_TIDY = 12, 150
_WITH_ONE_ARGUMENT = (sp.exp, sp.erf, sp.atan, sp.asin, sp.sin, sp.cos, sp.tan)
_UNDEFINED = {sp.nan, sp.zoo, sp.oo, -sp.oo}


def tidy(expr: Any, domain: Domain = EMPTY) -> Any:
    """An expression or matrix with common factors cancelled, in the form with the fewest operations."""
    if isinstance(expr, sp.MatrixBase):
        return expr.applyfunc(lambda entry: _tidy(entry, domain))
    return _tidy(sp.S(expr), domain)


def shortened(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """Tidied, unless it is so long that multiplying out would be slow, and only lengthen it."""
    return tidy(expr, domain) if size(expr) <= _LARGEST_TO_TIDY else expr


@lru_cache(maxsize=8192)
def is_zero(expr: sp.Expr, domain: Domain = EMPTY) -> bool:
    """Whether the expression is proved to vanish throughout the domain."""
    expr = sp.S(expr)
    if expr.is_Atom:
        return expr == 0
    try:
        return reduced(canonical(expr, domain))[1].number == 0
    except ZeroDivisionError:
        return False


@lru_cache(maxsize=16384)
def size(expr: sp.Basic) -> float:
    """About the number of operations written."""
    if expr.is_Atom:
        return 1.0 if expr.is_Rational and expr.q != 1 and abs(expr.p) != 1 else 0.0
    inner = sum(map(size, expr.args))
    if expr.is_Add or expr.is_Mul:
        return inner + len(expr.args) - 1 - (0.9 if expr.is_Mul and expr.args[0] is sp.S.NegativeOne else 0)
    if isinstance(expr, sp.beta):
        return inner + 3
    if expr.is_Pow and expr.base.is_Add and expr.exp is sp.S.NegativeOne and any(map(_is_fraction, expr.base.args)):
        return inner + 4
    return inner + (0.1 if expr.is_Pow and expr.exp is sp.S.NegativeOne else 1)


@lru_cache(maxsize=8192)
def _tidy(expr: sp.Expr, domain: Domain) -> sp.Expr:
    if expr.is_Piecewise:
        return sp.Piecewise(*((_tidy(value, domain), where) for value, where in expr.args))
    if expr.is_Atom or not isinstance(expr, sp.Expr) or not expr.is_commutative or _is_undefined(expr):
        return expr
    try:
        form, product = reduced(canonical(expr, domain))
    except ZeroDivisionError:
        return expr
    writer = _Writer(form, domain, expr)
    product = product.factored()
    # Ties go to the factored form, and so does a near tie with a sum.
    # With nothing but a number outside the bracket, the bracket gains nothing.
    penalty = 0.5 if len(product.factors) > 1 else -0.05
    forms = [(writer.factored(product), 0.0), *((form, penalty) for form in writer.distributed(product))]
    forms = [(_polished(form, domain), extra) for form, extra in forms]
    return min([*forms, (expr, 2.5 if expr.is_Add else 0.5)], key=lambda pair: size(pair[0]) + pair[1])[0]


@lru_cache(maxsize=8192)
def _polished(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """With the arguments and logarithms that were multiplied out for cancelling put together again."""
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        args = tuple(_polished(arg, domain) for arg in expr.args)
        if args != expr.args:
            expr = _keep_coeff(args[0], sp.Mul(*args[1:])) if expr.is_Mul and args[0].is_Rational else expr.func(*args)
        return _logs_joined(expr) if expr.is_Add else expr
    if isinstance(expr, _WITH_ONE_ARGUMENT) and size(expr.args[0]) > 2:
        shorter = _tidy(expr.args[0], domain)
        return expr.func(shorter) if size(shorter) < size(expr.args[0]) else expr
    return expr


def _logs_joined(total: sp.Expr) -> sp.Expr:
    """c log a − c log b as c log(a/b), where those are the only logarithms."""
    logs = [(term, f) for term in total.args for f in sp.Mul.make_args(term) if isinstance(f, sp.log)]
    if len(logs) != 2 or logs[0][0] / logs[0][1] != -logs[1][0] / logs[1][1]:
        return total
    (first, above), (second, below) = logs[::-1] if logs[0][0].could_extract_minus_sign() else logs
    return total - first - second + first / above * sp.log(above.args[0] / below.args[0])


def _is_fraction(term: sp.Expr) -> bool:
    return any(f.is_Pow and f.exp.is_Integer and f.exp < 0 for f in sp.Mul.make_args(term))


def _is_logarithmic(base: sp.Expr) -> bool:
    return base is sp.EulerGamma or isinstance(base, sp.log) or (isinstance(base, sp.polygamma) and base.args[0] == 0)


def _is_undefined(expr: sp.Expr) -> bool:
    return (expr.is_Atom and expr in _UNDEFINED) or (
        (expr.is_Add or expr.is_Mul or expr.is_Pow) and any(map(_is_undefined, expr.args))
    )


class _Writer:
    """Writes products in the generators of one expression as SymPy expressions."""

    def __init__(self, form: RationalForm, domain: Domain, original: sp.Expr) -> None:
        self.form, self.domain, self.original = form, domain, original
        self._sums: dict[PolyElement, sp.Expr] = {}

    @cached_property
    def _written(self) -> set[sp.Expr]:
        return self.original.atoms(sp.Add)

    def factored(self, product: Product) -> sp.Expr:
        number = product.number
        exponents: dict[sp.Expr, sp.Expr] = {}
        for factor, times in _conjugates_joined(product.factors).items():
            if len(factor) == 1:
                base, exponent = self.form.power_of(next(iter(factor)).index(1), times)
            else:
                flip = self._is_backwards(factor)
                base, exponent = self._sum(-factor if flip else factor), sp.Integer(times)
                number *= -1 if flip and times % 2 else 1
            exponents[base] = exponents[base] + exponent if base in exponents else exponent
        if number < 0:
            number *= self._absorb_minus(exponents)
        return self._assembled(number, exponents)

    def distributed(self, product: Product) -> Iterator[sp.Expr]:
        """As a sum with one term for each special function, if the numerator is such a sum."""
        longest = max((f for f, times in product.factors.items() if times == 1), key=len, default=None)
        for groups in self._groupings(longest) if longest else ():
            outside = product * Product(factors={longest: -1})
            yield sp.Add(*(self.factored(group * outside) for group in groups))

    def _groupings(self, poly: PolyElement, also_by_symbols: bool = False) -> Iterator[list[Product]]:
        """Ways to collect the terms by some of the generators, and factor each group."""
        present = [i for i, degree in enumerate(poly.degrees()) if degree]
        special = [i for i in present if not self.form.is_plain(i)]
        # ψ, γ and logarithms come together in squares, which only show if those are left inside the groups.
        apart = [i for i in special if not _is_logarithmic(self.form.keys[i][0])]
        singles = (
            [[i] for i in present[:4]]
            if also_by_symbols and not special and max(poly.degrees()) < len(poly) - 1
            else []
        )
        powers = [i for i in special if self.form.keys[i][1] is not ONE]
        for indices in dict.fromkeys(map(tuple, [special, apart, powers, *singles])):
            groups = coefficients(poly, indices)
            if 1 < len(groups) <= _MOST_GROUPS:
                gens = [poly.ring.gens[i] for i in indices]
                yield [
                    product_of(part).factored() * Product(factors={g: k for g, k in zip(gens, times, strict=True) if k})
                    for times, part in groups.items()
                ]

    def _sum(self, poly: PolyElement) -> sp.Expr:
        if poly not in self._sums:
            groupings = (g for g in self._groupings(poly, True) if len(g) < len(poly)) if len(poly) > 2 else ()
            forms = [self.form.polynomial(poly), *(sp.Add(*map(self.factored, groups)) for groups in groupings)]
            self._sums[poly] = min(forms, key=size)
        return self._sums[poly]

    def _is_backwards(self, poly: PolyElement) -> bool:
        """1 − p rather than p − 1 for a probability, and otherwise the way round that it was written."""
        signs = [number > 0 for number in poly.values()]
        if all(signs):
            return False
        if len(poly) <= 4:
            written = self.form.polynomial(poly)
            if found := weak_sign(written, interior(self.domain)):
                return found.direction < 0
            if (written in self._written) != (-written in self._written):
                return -written in self._written
        return 2 * sum(signs) < len(signs)

    def _absorb_minus(self, exponents: dict[sp.Expr, sp.Expr]) -> int:
        """Turn round a difference whose sign is unknown, in place of a minus in front."""
        for base, exponent in exponents.items():
            is_difference = base.is_Add and exponent is ONE and any(t.could_extract_minus_sign() for t in base.args)
            if is_difference and weak_sign(base, interior(self.domain)) is None:
                del exponents[base]
                exponents[-base] = exponents.get(-base, 0) + exponent
                return -1
        return 1

    def _assembled(self, number: Fraction, exponents: dict[sp.Expr, sp.Expr]) -> sp.Expr:
        _absorb_into_gammas(exponents)
        shared: dict[sp.Expr, list[sp.Expr]] = {}
        factors = []
        for base, exponent in exponents.items():
            if base is sp.E or exponent.is_Rational:
                factors.append(power(base, exponent))
            elif -exponent in shared:
                shared[-exponent].append(1 / base)
            else:
                shared.setdefault(exponent, []).append(base)
        for exponent, bases in shared.items():
            signed = [weak_sign(base, interior(self.domain)) for base in bases]
            if len(bases) > 1 and sum(not s or s.direction < 0 for s in signed) <= 1:
                flip = exponent.could_extract_minus_sign() and any(base.is_Pow for base in bases)
                factors.append(sp.Pow(1 / sp.Mul(*bases), -exponent) if flip else sp.Pow(sp.Mul(*bases), exponent))
            else:
                factors += [power(b, exponent * e) for b, e in map(base_and_exponent, bases)]
        # SymPy would spread a lone number over a sum.
        front, rest = sp.Mul(rational(number), *(f for f in factors if not f.is_Add)).as_coeff_Mul()
        return _keep_coeff(front, sp.Mul(rest, *(f for f in factors if f.is_Add)))


def _conjugates_joined(factors: dict[PolyElement, int]) -> dict[PolyElement, int]:
    """1 − ρ², and not (1 − ρ)(1 + ρ)."""
    for first, second in combinations((f for f in factors if len(f) == 2), 2):
        if factors[first] == factors[second] and first.keys() == second.keys() and len(joined := first * second) == 2:
            rest = {f: times for f, times in factors.items() if f not in (first, second)}
            return _conjugates_joined(rest | {joined: rest.get(joined, 0) + factors[first]})
    return factors


def _absorb_into_gammas(exponents: dict[sp.Expr, sp.Expr]) -> None:
    """z Γ(z) is Γ(z + 1), which has no pole at zero."""
    for function in [base for base in exponents if isinstance(base, sp.gamma)]:
        times = exponents[function]
        while isinstance(function, sp.gamma) and times.is_Integer and times != 0:
            argument = function.args[0]
            beside = exponents.get(argument, sp.S.Zero)
            if not beside.is_Integer or beside / times < 1:
                break
            exponents[argument] -= times
            del exponents[function]
            function = sp.gamma(argument + 1)
            exponents[function] = times = exponents.get(function, 0) + times
