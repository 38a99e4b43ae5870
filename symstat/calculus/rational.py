"""Any expression as a rational function of its symbols, powers and function values."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from math import lcm

import sympy as sp
from sympy.polys.rings import PolyElement

from symstat.calculus.polynomials import Product, add, ring_of

ONE = sp.S.One
Key = tuple[sp.Expr, sp.Expr]  # base, and exponent up to a rational multiple


def rational(number: Fraction) -> sp.Rational:
    return sp.Rational(number.numerator, number.denominator)


@lru_cache(maxsize=8192)
def addends(expr: sp.Expr) -> tuple[tuple[sp.Expr, Fraction], ...]:
    """The expression multiplied out, as monomials and their rational coefficients."""
    if any(arg.is_Add or (arg.is_Pow and arg.base.is_Add) for t in sp.Add.make_args(expr) for arg in (t, *t.args)):
        expr = sp.expand_mul(sp.expand_multinomial(expr, deep=False))
    pairs = (term.as_coeff_Mul(rational=True) for term in sp.Add.make_args(expr))
    return tuple((monomial, Fraction(c.p, c.q)) for c, monomial in pairs if c)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    return base if exponent is ONE else sp.exp(exponent) if base is sp.E else sp.Pow(base, exponent)


def base_and_exponent(expr: sp.Expr) -> Key:
    """Unlike `as_base_exp`, this asks SymPy's slow assumptions nothing."""
    if expr.is_Pow:
        return expr.args
    return (sp.E, expr.args[0]) if isinstance(expr, sp.exp) else (expr, ONE)


class RationalForm:
    """The generators of some expressions, and each of those as a `Product` in them.

    Powers of one base whose exponents are rational multiples of each other share a generator.
    """

    def __init__(self, expressions: Iterable[sp.Expr]) -> None:
        self._multiples: dict[Key, list[Fraction]] = {}
        self._leaves: dict[sp.Expr, list[tuple[Key, Fraction]]] = {}
        self._products: dict[sp.Expr, Product] = {}
        for expr in expressions:
            self._scan(expr)
        # Sorted, so that a factor comes out the same way round wherever it is met.
        self.keys = sorted(self._multiples, key=lambda key: (key[0].sort_key(), key[1].sort_key()))
        self.index = {key: i for i, key in enumerate(self.keys)}
        self.units = [self._unit(key) for key in self.keys]
        self.ring = ring_of(len(self.keys))

    def _unit(self, key: Key) -> Fraction:
        multiples = self._multiples[key]
        inverted = key[1] is not ONE and max(multiples) < 0
        return Fraction(-1 if inverted else 1, lcm(*(m.denominator for m in multiples)))

    def _scan(self, expr: sp.Expr) -> None:
        if expr.is_Rational or expr in self._leaves:
            return
        self._leaves[expr] = leaves = []
        if expr.is_Add or expr.is_Mul:
            for arg in expr.args:
                self._scan(arg)
            return
        base, exponent = base_and_exponent(expr)
        for monomial, multiple in addends(exponent):
            if monomial is ONE and (base.is_Add or base.is_Mul or base.is_Rational or base.is_Pow):
                whole, multiple = divmod(multiple, 1)
                if whole:
                    self._scan(base)
                    leaves.append(((base, None), Fraction(whole)))
            if multiple:
                self._multiples.setdefault((base, monomial), []).append(multiple)
                leaves.append(((base, monomial), multiple))

    def product(self, expr: sp.Expr) -> Product:
        if expr.is_Rational:
            return Product(Fraction(expr.p, expr.q))
        if expr not in self._products:
            self._products[expr] = self._convert(expr)
        return self._products[expr]

    def _convert(self, expr: sp.Expr) -> Product:
        if expr.is_Add:
            return add(self.ring, map(self.product, expr.args))
        result = Product()
        for arg in expr.args if expr.is_Mul else ():
            result *= self.product(arg)
        for key, multiple in () if expr.is_Mul else self._leaves[expr]:
            if key[1] is None:
                result *= self.product(key[0]) ** int(multiple)
            else:
                index = self.index[key]
                result *= self.generator(index) ** int(multiple / self.units[index])
        return result

    def generator(self, index: int) -> Product:
        return Product(factors={self.ring.gens[index]: 1})

    def power_of(self, index: int, times: int = 1) -> Key:
        """The base and exponent of a generator's power."""
        base, monomial = self.keys[index]
        multiple = self.units[index] * times
        return base, monomial if multiple == 1 else rational(multiple) * monomial

    def is_plain(self, index: int) -> bool:
        return self.keys[index][0].is_Symbol and self.keys[index][1] is ONE

    def has_unreduced_root(self, product: Product) -> bool:
        """Whether a sum holds the square of a square root, which only multiplying out again can cancel."""
        roots = [i for i, (b, m) in enumerate(self.keys) if m is ONE and (b.is_Add or b.is_Mul or b.is_Rational)]
        return any(f.degree(i) * self.units[i] >= 1 for f in product.factors if len(f) > 1 for i in roots)

    def monomial(self, powers: Iterable[int], number: int = 1) -> sp.Expr:
        exponents: dict[sp.Expr, sp.Expr] = {}
        for index, times in enumerate(powers):
            if times:
                base, exponent = self.power_of(index, times)
                exponents[base] = exponents[base] + exponent if base in exponents else exponent
        return sp.Mul(number, *(power(base, exponent) for base, exponent in exponents.items()))

    def polynomial(self, poly: PolyElement) -> sp.Expr:
        return sp.Add(*(self.monomial(powers, int(number)) for powers, number in poly.items()))

    def powers(self, product: Product) -> list[Key]:
        """The factors, as bases and exponents."""
        return [
            self.power_of(next(iter(f)).index(1), k) if len(f) == 1 else (self.polynomial(f), sp.Integer(k))
            for f, k in product.factors.items()
        ]

    def expression(self, product: Product) -> sp.Expr:
        return sp.Mul(rational(product.number), *(power(*pair) for pair in self.powers(product)))


def reduced(expr: sp.Expr) -> tuple[RationalForm, Product]:
    """The expression in lowest terms. Raises ZeroDivisionError if it divides by zero."""
    for _ in range(3):
        form = RationalForm([expr])
        product = form.product(expr)
        if not form.has_unreduced_root(product):
            break
        expr = form.expression(product)
    return form, product


@lru_cache(maxsize=8192)
def factors_of(expr: sp.Expr, completely: bool = False) -> tuple[sp.Rational, tuple[Key, ...]]:
    """A number, and the bases and exponents that it multiplies. 1 − x² is split only if `completely`."""
    form, product = reduced(expr)
    product = product.factored(completely)
    return rational(product.number), tuple(form.powers(product))
