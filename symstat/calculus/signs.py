"""Proofs of sign on a domain. None means not proved, and never means false.

Each bounded quantity is written in a new one that runs over (0, ∞): p in (0, 1) becomes v/(1 + v). A polynomial in
those whose coefficients share a sign has that sign.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from sympy.polys.rings import PolyElement

from symstat.calculus.bounds import POSITIVE, Sign, bounds
from symstat.calculus.polynomials import Product, add, coefficients
from symstat.calculus.rational import RationalForm, base_and_exponent, power
from symstat.core.domain import Domain, Range
from symstat.core.statistics import Indicator, SampleStatistic

EMPTY = Domain()
_SMOOTH = (sp.exp, sp.log, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.atan, sp.erf)


def sign(expr: sp.Expr, domain: Domain = EMPTY) -> int | None:
    """1 or -1 if the expression is strictly so throughout the domain, and 0 if it is zero throughout."""
    found = weak_sign(sp.S(expr), domain)
    return found.direction if found and found.strict else None


def is_positive(expr: sp.Expr, domain: Domain = EMPTY) -> bool:
    return sign(expr, domain) == 1


def is_nonnegative(expr: sp.Expr, domain: Domain = EMPTY) -> bool:
    found = weak_sign(sp.S(expr), domain)
    return found is not None and found.direction >= 0


@lru_cache(maxsize=256)
def interior(domain: Domain) -> Domain:
    """The domain without the end points of its intervals."""
    inside = (r if r.discrete else replace(r, low_closed=False, high_closed=False) for r in domain)
    return Domain(tuple(inside))


@lru_cache(maxsize=32768)
def weak_sign(expr: sp.Expr, domain: Domain) -> Sign | None:
    if expr.is_Rational:
        return Sign((expr.p > 0) - (expr.p < 0))
    if expr.is_number:
        value = expr.evalf(15, maxn=60)
        if value in (sp.oo, -sp.oo) or (value.is_Float and value._prec > 20):
            return Sign(int(sp.sign(value)))
        if not value.is_Number or value is sp.nan:
            return None
    if expr.is_Mul:
        return _times(weak_sign(arg, domain) for arg in expr.args)
    if expr.is_Add:
        return _shared(weak_sign(arg, domain) for arg in expr.args) or _of_sum(expr, domain)
    if isinstance(expr, sp.exp):
        return POSITIVE
    if expr.is_Pow:
        of_base = weak_sign(expr.base, domain)
        if expr.exp.is_Integer or (of_base and of_base.direction > 0):
            return _raised(of_base, int(expr.exp) if expr.exp.is_Integer else 1)
    if isinstance(expr, sp.Min | sp.Max | sp.Piecewise):
        return _of_branches([pair[0] for pair in expr.args] if expr.is_Piecewise else expr.args, domain)
    return _of_range(bounds(expr, domain, lambda e: weak_sign(e, domain)), domain)


def _times(signs: Iterable[Sign | None]) -> Sign | None:
    direction, strict = 1, True
    for found in signs:
        if found is None:
            return None
        direction, strict = direction * found.direction, strict and found.strict
    return Sign(direction, strict or not direction)


def _raised(found: Sign | None, exponent: int) -> Sign | None:
    if found is None:
        return None if exponent % 2 else Sign(1, strict=False)
    return Sign(found.direction ** (abs(exponent) % 2 or 2), found.strict)


def _shared(signs: Iterable[Sign | None]) -> Sign | None:
    """The sign of a sum whose terms agree."""
    direction, strict = 0, False
    for found in signs:
        if found is None or found.direction * direction < 0:
            return None
        if found.direction:
            direction, strict = found.direction, strict or found.strict
    return Sign(direction, strict or not direction)


def _of_branches(branches: Iterable[sp.Expr], domain: Domain) -> Sign | None:
    signs = [weak_sign(branch, domain) for branch in branches]
    found = _shared(signs)
    return found and Sign(found.direction, all(s == Sign(found.direction) for s in signs))


def _of_range(within: Range, domain: Domain) -> Sign | None:
    if within.is_point:
        return weak_sign(within.low, domain)
    for end, closed, direction in ((within.low, within.low_closed, 1), (within.high, within.high_closed, -1)):
        found = None if end in (sp.oo, -sp.oo) else weak_sign(end, domain)
        if found and found.direction * direction >= 0:
            return Sign(direction, not closed or found == Sign(direction))
    return _of_range(Range.assumed(within.symbol), domain) if within != Range.assumed(within.symbol) else None


def _of_sum(expr: sp.Expr, domain: Domain) -> Sign | None:
    try:
        found = _Unbounded(expr, domain).sign()
    except ZeroDivisionError:
        return None
    if found or expr.is_rational_function():
        return found
    return _by_cases(expr, domain) or _by_comparison(expr, domain) or _by_monotony(expr, domain)


class _Unbounded(RationalForm):
    """An expression in which each generator stands for a quantity in (0, ∞), where it has a bound at all."""

    def __init__(self, expr: sp.Expr, domain: Domain) -> None:
        inner = {s for statistic in expr.atoms(SampleStatistic) for s in statistic.term.free_symbols}
        ends: list[sp.Expr] = [sp.pi] if expr.has(sp.atan) else []
        waiting = list(expr.free_symbols | inner)
        while waiting:
            within = domain[waiting.pop()]
            ends += [end for end in (within.low, within.high) if end not in (sp.oo, -sp.oo)]
            waiting += within.depends_on
        super().__init__([expr, *ends])
        self.expr, self.domain = expr, domain
        self.free: set[int] = set()  # any real number
        self.may_vanish: set[int] = set()
        self.may_be_infinite: list[int] = []
        self._images: dict[int, Product] = {}

    def generator(self, index: int) -> Product:
        if index not in self._images:
            self._images[index] = self._image(index)
        return self._images[index]

    def _image(self, index: int) -> Product:
        v, within = super().generator(index), bounds(power(*self.power_of(index)), self.domain, self._inner_sign)
        if within.is_point:
            return self.product(within.low)
        ends = [(within.low, within.low_closed), (within.high, within.high_closed)]
        ends = sorted((end for end in ends if end[0] not in (sp.oo, -sp.oo)), key=lambda end: not end[1])
        if not ends:
            self.free.add(index)
            return v
        start = self.product(ends[0][0])
        if ends[0][1]:
            self.may_vanish.add(index)
        if len(ends) == 1:
            return add(self.ring, [start, v if within.high == sp.oo else v * self.product(-sp.S.One)])
        if ends[1][1]:
            self.may_be_infinite.append(index)
        return add(self.ring, [start, v * self.product(ends[1][0])]) * add(self.ring, [Product(), v]) ** -1

    def _inner_sign(self, expr: sp.Expr) -> Sign | None:
        # The bounds of √p ask for the sign of p − 1, which must not ask for the bounds of √p again.
        return None if expr == self.expr else weak_sign(expr, self.domain)

    def sign(self) -> Sign | None:
        product = self.product(self.expr)
        found = self._of_product(product)
        if found is None:
            product = product.factored()
            found = self._of_product(product)
        if found and found.direction and found.strict:
            return Sign(found.direction, self._strict_at_infinity(product, self.may_be_infinite))
        return found

    def _of_product(self, product: Product) -> Sign | None:
        number = Sign((product.number > 0) - (product.number < 0))
        return _times([number, *(_raised(self._of_polynomial(f), k) for f, k in product.factors.items())])

    def _strict_at_infinity(self, product: Product, indices: list[int]) -> bool:
        for position, index in enumerate(indices):
            if sum(f.degree(index) * k for f, k in product.factors.items()):
                return False
            face = Product(product.number)
            for factor, times in product.factors.items():
                face *= Product(factors={coefficients(factor, [index])[(factor.degree(index),)]: times})
            found = self._of_product(face)
            if not (found and found.strict and self._strict_at_infinity(face, indices[position + 1 :])):
                return False
        return True

    def _of_polynomial(self, poly: PolyElement) -> Sign | None:
        found = _shared(self._of_term(monomial, number) for monomial, number in poly.items())
        if found or len(poly) < 3 or len(poly) > 30:
            return found
        for index in (i for i, degree in enumerate(poly.degrees()) if degree == 2):
            parts = coefficients(poly, [index])
            a, b, c = (parts.get((k,), self.ring.zero) for k in (2, 1, 0))
            leading = self._of_polynomial(a)
            gap = self._of_polynomial(4 * a * c - b * b) if leading and leading.strict else None
            if leading and gap and gap.direction >= 0:
                return Sign(leading.direction, gap == POSITIVE)
        return None

    def _of_term(self, monomial: tuple[int, ...], number: int) -> Sign | None:
        if any(monomial[i] % 2 for i in self.free):
            return None
        return Sign(1 if number > 0 else -1, not any(monomial[i] for i in self.free | self.may_vanish))


def _by_cases(expr: sp.Expr, domain: Domain) -> Sign | None:
    """|z| is z or −z, and a minimum is one of its arguments."""
    kinks = [] if expr.has(SampleStatistic) else sorted(expr.atoms(sp.Abs, sp.Min, sp.Max), key=sp.default_sort_key)
    if not kinks or len(kinks) > 3:
        return None
    kink = kinks[0]
    values = kink.args
    if isinstance(kink, sp.Abs):
        inner = weak_sign(kink.args[0], domain)
        values = [inner.direction * kink.args[0]] if inner else [kink.args[0], -kink.args[0]]
    return _of_branches((expr.xreplace({kink: value}) for value in values), domain)


def _by_comparison(expr: sp.Expr, domain: Domain) -> Sign | None:
    """Compare the positive terms with the negative ones, through an increasing function."""
    signs = [weak_sign(term, domain) for term in expr.args]
    if len(expr.args) == 2 and all(isinstance(term.as_coeff_Mul()[1], sp.log) for term in expr.args):
        (a, first), (b, second) = (term.as_coeff_Mul() for term in expr.args)
        if a == -b:
            return weak_sign(a * (first.args[0] - second.args[0]), domain)
    if None in signs:
        return None
    plus = sp.Add(*(t for t, s in zip(expr.args, signs, strict=True) if s and s.direction > 0))
    minus = plus - expr
    roots = [t for t in expr.args if any(f.is_Pow and f.exp.is_Rational and f.exp.q == 2 for f in sp.Mul.make_args(t))]
    if roots and all(
        side in roots or not set(sp.Add.make_args(side)) & {*roots, *(-r for r in roots)} for side in (plus, minus)
    ):
        return weak_sign(plus**2 - minus**2, domain)
    if len(expr.args) == 2 and all(s and s.strict for s in signs):
        pairs = [base_and_exponent(factor) for factor in sp.Mul.make_args(plus / minus)]
        if all(base is sp.E for base, _ in pairs):
            return weak_sign(sp.Add(*(exponent for _, exponent in pairs)), domain)
        shared = pairs[0][1]
        if (
            len(pairs) > 1
            and not shared.is_Rational
            and all((e / shared).is_Integer and is_positive(b, domain) for b, e in pairs)
        ):
            return weak_sign(shared * (sp.Mul(*(b ** (e / shared) for b, e in pairs)) - 1), domain)
    return None


def _by_monotony(expr: sp.Expr, domain: Domain) -> Sign | None:
    """A smooth function that is zero at one end of a symbol's range takes its sign from its slope."""
    if expr.has(SampleStatistic, Indicator, sp.Min, sp.Max) or not all(
        isinstance(f, _SMOOTH) for f in expr.atoms(sp.Function)
    ):
        return None
    inside = interior(domain.covering(expr))
    roots_and_poles = (p.base for p in expr.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0))
    if sp.count_ops(expr) > 30 or not all(sign(base, inside) for base in roots_and_poles):
        return None
    # The way to the end must stay in the domain, so no other range may move with the symbol.
    movable = expr.free_symbols.difference(*(r.depends_on for r in inside if _reaches(expr, r.symbol, inside)))
    for within in (r for r in domain.covering(expr) if r.symbol in movable and not r.discrete):
        for end, closed, inward in ((within.low, within.low_closed, 1), (within.high, within.high_closed, -1)):
            if end.is_Rational and expr.xreplace({within.symbol: end}) == 0:
                slope = _Unbounded(expr.diff(within.symbol), inside).sign()
                if slope:
                    return Sign(slope.direction * inward, slope.strict and not closed and _all_open(expr, domain))
    return None


def _reaches(expr: sp.Expr, symbol: sp.Symbol, domain: Domain) -> bool:
    """Whether the symbol is in the expression, or bounds one that is."""
    return symbol in expr.free_symbols or any(
        _reaches(expr, r.symbol, domain) for r in domain if symbol in r.depends_on
    )


def _all_open(expr: sp.Expr, domain: Domain) -> bool:
    return all(r.discrete or not (r.low_closed or r.high_closed) for r in map(domain.__getitem__, expr.free_symbols))
