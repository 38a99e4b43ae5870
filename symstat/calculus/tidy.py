"""The textbook's form of an expression: the shortest of a few that are equal on the domain."""

import contextlib
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any

import sympy as sp
from sympy.core.mul import _keep_coeff
from sympy.polys.rings import PolyElement

from symstat.calculus.canonical import canonical
from symstat.calculus.polynomials import Product, coefficients, product_of
from symstat.calculus.rational import ONE, RationalForm, base_and_exponent, power, rational, reduced
from symstat.calculus.signs import EMPTY, interior, weak_sign
from symstat.core.domain import Domain

_UNDEFINED = (sp.nan, sp.zoo, sp.oo, -sp.oo)


def tidy(expr: Any, domain: Domain = EMPTY) -> Any:
    """An expression or matrix with common factors cancelled, in the form with the fewest operations."""
    if isinstance(expr, sp.MatrixBase):
        return expr.applyfunc(lambda entry: _tidy(entry, domain))
    return _tidy(sp.S(expr), domain)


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
    forms = [(writer.factored(product), 0.0), (writer.distributed(product), 0.5), (expr, 2.5 if expr.is_Add else 0.5)]
    return min((pair for pair in forms if pair[0] is not None), key=lambda pair: size(pair[0]) + pair[1])[0]


def _is_undefined(expr: sp.Expr) -> bool:
    return expr in _UNDEFINED or ((expr.is_Add or expr.is_Mul or expr.is_Pow) and any(map(_is_undefined, expr.args)))


class _Writer:
    """Writes products in the generators of one expression as SymPy expressions."""

    def __init__(self, form: RationalForm, domain: Domain, original: sp.Expr) -> None:
        self.form, self.domain, self.original = form, domain, original

    def factored(self, product: Product) -> sp.Expr:
        number, exponents = product.number, {}
        for factor, times in product.factors.items():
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

    def distributed(self, product: Product) -> sp.Expr | None:
        """As a sum with one term for each special function, if the numerator is such a sum."""
        sums = [f for f, times in product.factors.items() if times == 1 and len(f) > 1]
        longest = max(sums, key=len, default=None)
        groups = self._groups(longest) if longest else []
        if len(groups) < 2 or len(groups) > 8:
            return None
        outside = product * Product(factors={longest: -1})
        return sp.Add(*(self.factored(group * outside) for group in groups))

    def _groups(self, poly: PolyElement) -> list[Product]:
        special = [i for i, degree in enumerate(poly.degrees()) if degree and not self.form.is_plain(i)]
        groups = coefficients(poly, special)
        if len(groups) == 1:
            return []
        gens = [poly.ring.gens[i] for i in special]
        return [
            product_of(part).factored() * Product(factors={g: k for g, k in zip(gens, powers, strict=True) if k})
            for powers, part in groups.items()
        ]

    def _sum(self, poly: PolyElement) -> sp.Expr:
        expanded = self.form.polynomial(poly)
        if len(poly) < 3:
            return expanded
        forms = [expanded]
        if 1 < len(groups := self._groups(poly)) < len(poly):
            forms.append(sp.Add(*map(self.factored, groups)))
        elif len(poly) > 4:
            for index in islice((i for i, degree in enumerate(poly.degrees()) if degree), 4):
                gen, parts = poly.ring.gens[index], coefficients(poly, [index]).items()
                if len(parts) < len(poly):
                    terms = (product_of(part).factored() * Product(factors={gen: 1}) ** k for (k,), part in parts)
                    forms.append(sp.Add(*map(self.factored, terms)))
        return min(forms, key=size)

    def _is_backwards(self, poly: PolyElement) -> bool:
        """1 − p rather than p − 1 for a probability, and otherwise the way round that it was written."""
        signs = [number > 0 for number in poly.values()]
        if all(signs):
            return False
        if len(poly) <= 4:
            written = self.form.polynomial(poly)
            if found := weak_sign(written, interior(self.domain)):
                return found.direction < 0
            with contextlib.suppress(StopIteration):
                return next(e != written for e in sp.preorder_traversal(self.original) if e in (written, -written))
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
        if sp.E in exponents:
            exponents[sp.E] = self._exponent(exponents[sp.E])
        shared: dict[sp.Expr, list[sp.Expr]] = {}
        factors = []
        for base, exponent in exponents.items():
            if (
                base is sp.E
                or exponent.is_Rational
                or not weak_sign(base, interior(self.domain))
                and len(exponents) > 2
            ):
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
        return _keep_coeff(rational(number), sp.Mul(*factors))

    def _exponent(self, exponent: sp.Expr) -> sp.Expr:
        return min(exponent, _tidy(exponent, self.domain), key=size) if size(exponent) > 1 else exponent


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
