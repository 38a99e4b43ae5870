"""Rational functions kept as products of polynomial factors, so that common factors cancel without a gcd."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from math import gcd, lcm, prod

import sympy as sp
from sympy.polys.rings import PolyElement, PolyRing

_LARGEST_TO_SPLIT = 24  # terms; the general algorithm takes seconds beyond this


@cache
def ring_of(count: int) -> PolyRing:
    return PolyRing([sp.Symbol(f"g{i}") for i in range(max(count, 1))], sp.ZZ)


# Each takes a millisecond to make, which a single derivation would notice.
for _count in range(8):
    ring_of(_count)


@dataclass(frozen=True)
class Product:
    """number × Π factor^power. Each factor is primitive, with a positive leading coefficient."""

    number: Fraction = Fraction(1)
    factors: dict[PolyElement, int] = field(default_factory=dict)

    def __mul__(self, other: "Product") -> "Product":
        factors = dict(self.factors)
        for factor, power in other.factors.items():
            factors[factor] = factors.get(factor, 0) + power
        number = self.number * other.number
        return Product(number, {f: k for f, k in factors.items() if k} if number else {})

    def __pow__(self, power: int) -> "Product":
        return Product(self.number**power, {f: k * power for f, k in self.factors.items() if power})

    def factored(self, completely: bool = True) -> "Product":
        """With each factor split further: completely, or only where a factor lacks one of the generators."""
        result = Product(self.number)
        for factor, power in self.factors.items():
            result *= _split(factor, completely) ** power
        return result


def add(ring: PolyRing, terms: Iterable[Product]) -> Product:
    terms = [term for term in terms if term.number]
    if len(terms) < 2:
        return terms[0] if terms else Product(Fraction(0))
    every = dict.fromkeys(f for term in terms for f in term.factors)
    common = {f: min(term.factors.get(f, 0) for term in terms) for f in every}
    scale = lcm(*(term.number.denominator for term in terms))
    total = ring.zero
    for term in terms:
        part = ring.ground_new(int(term.number * scale))
        for factor, least in common.items():
            if power := term.factors.get(factor, 0) - least:
                part *= factor if power == 1 else factor**power
        total += part
    denominators = [f for f, power in common.items() if power < 0 and len(f) > 1]
    return Product(Fraction(1, scale), {f: k for f, k in common.items() if k}) * product_of(total, denominators)


def product_of(poly: PolyElement, likely: Iterable[PolyElement] = ()) -> Product:
    """The polynomial, with its number, its monomial and any of the likely factors taken out."""
    if not poly:
        return Product(Fraction(0))
    ring = poly.ring
    content = gcd(*poly.values()) * (1 if poly[max(poly)] > 0 else -1)
    least = tuple(map(min, zip(*poly, strict=True)))
    factors = {ring.gens[i]: power for i, power in enumerate(least) if power}
    if len(poly) > 1:
        if factors or content != 1:
            poly = poly.new([(ring.monomial_ldiv(m, least), c // content) for m, c in poly.items()])
        for factor in likely:
            while len(poly) > 1 and (quotient := _divide(poly, factor)) is not None:
                poly, factors[factor] = quotient, factors.get(factor, 0) + 1
        if len(poly) > 1:
            factors[poly] = factors.get(poly, 0) + 1
    return Product(Fraction(int(content)), factors)


def coefficients(poly: PolyElement, indices: Iterable[int]) -> dict[tuple[int, ...], PolyElement]:
    """The polynomial as one in these generators: from their powers to the coefficient."""
    indices = tuple(indices)
    groups: dict[tuple[int, ...], list] = {}
    for monomial, number in poly.items():
        rest = tuple(0 if i in indices else power for i, power in enumerate(monomial))
        groups.setdefault(tuple(monomial[i] for i in indices), []).append((rest, number))
    return {powers: poly.new(terms) for powers, terms in groups.items()}


def _probe(poly: PolyElement) -> int:
    return sum(c * prod((101 + 6 * i * i + 30 * i) ** k for i, k in enumerate(m) if k) for m, c in poly.items())


def _divide(poly: PolyElement, factor: PolyElement) -> PolyElement | None:
    # One integer division rules out nearly every factor that does not divide.
    if (divisor := _probe(factor)) and _probe(poly) % divisor:
        return None
    quotient, remainder = poly.div(factor)
    return None if remainder else quotient.copy()


@lru_cache(maxsize=4096)
def _split(poly: PolyElement, completely: bool) -> Product:
    whole = Product(factors={poly: 1})
    degrees = {i: degree for i, degree in enumerate(poly.degrees()) if degree}
    if len(poly) == 1:
        return whole
    for index in sorted(degrees, key=degrees.__getitem__):
        # A factor that lacks this generator divides each of its coefficients.
        smallest = min(coefficients(poly, [index]).values(), key=len)
        if len(smallest) > 1:
            parts = product_of(poly, [f for f in product_of(smallest).factored(completely).factors if len(f) > 1])
            if poly not in parts.factors:
                return parts.factored(completely)
        if degrees[index] == 1:
            return whole
    if not completely or len(poly) > _LARGEST_TO_SPLIT or len(degrees) > 3 or sum(degrees.values()) > 24:
        return whole
    return _split_in_general(poly, list(degrees))


def _split_in_general(poly: PolyElement, indices: list[int]) -> Product:
    small = ring_of(len(indices)).from_dict({tuple(m[i] for i in indices): c for m, c in poly.items()})
    number, factors = small.factor_list()
    result = Product(Fraction(int(number)))
    for factor, power in factors:
        spread = [(dict(zip(indices, m, strict=True)), c) for m, c in factor.items()]
        terms = [(tuple(m.get(i, 0) for i in range(poly.ring.ngens)), c) for m, c in spread]
        result *= product_of(poly.new(terms)) ** power
    return result
