"""An expression as a linear combination of the parts that hold given symbols."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement

import sympy as sp

from symstat.calculus.terms import symbols_of
from symstat.calculus.tidy import size as size_of
from symstat.calculus.tidy import tidy

Terms = dict[sp.Expr, sp.Expr]


def holds(e: sp.Basic, symbols: Iterable[sp.Symbol]) -> bool:
    return not symbols_of(e).isdisjoint(symbols)


def apart(parts: Iterable[sp.Expr], symbols: Collection[sp.Symbol]) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """The parts that are free of the symbols, and the others."""
    others, free = sp.sift(parts, lambda part: holds(part, symbols), binary=True)
    return free, others


def terms_of(e: sp.Expr, symbols: Collection[sp.Symbol]) -> Terms:
    """{part: coefficient}, where only the parts hold the symbols. Unlike `expand`, it leaves denominators whole."""
    if not holds(e, symbols):
        return {sp.S.One: e}
    if e.is_Add:
        return _gathered(item for term in e.args for item in terms_of(term, symbols).items())
    if e.is_Mul:
        return reduce(_times, (terms_of(factor, symbols) for factor in e.args))
    base, exponent = e.as_base_exp()
    if exponent == 1:
        return {e: sp.S.One}
    if exponent.is_Integer and exponent > 0:
        return reduce(_times, [terms_of(base, symbols)] * int(exponent))
    if not holds(base, symbols):
        inner = terms_of(exponent, symbols)
        constant = inner.pop(sp.S.One, sp.S.Zero)
        return {sp.Mul(*(base ** (c * part) for part, c in inner.items())): base**constant}
    if holds(exponent, symbols):
        return {e: sp.S.One}
    free, others = apart(sp.Mul.make_args(sp.factor_terms(base)), symbols)
    if exponent.is_integer or all(factor.is_nonnegative for factor in others):
        return {sp.Mul(*(factor**exponent for factor in others)): sp.Mul(*free) ** exponent}
    return {e: sp.S.One}


def _times(left: Terms, right: Terms) -> Terms:
    return _gathered((a * b, c * d) for a, c in left.items() for b, d in right.items())


def _gathered(items: Iterable[tuple[sp.Expr, sp.Expr]]) -> Terms:
    terms: Terms = defaultdict(lambda: sp.S.Zero)
    for part, coefficient in items:
        number, part = part.as_coeff_Mul()
        terms[part] += number * coefficient
    return {part: c for part, c in terms.items() if c != 0}


def products_of(factors: Sequence[sp.Expr], degrees: Iterable[int]) -> Iterator[sp.Expr]:
    return (sp.Mul(*chosen) for k in degrees for chosen in combinations_with_replacement(factors, k))


def collected(e: sp.Expr, symbols: Collection[sp.Symbol]) -> sp.Expr:
    """Gather like terms inside every sum where that shortens it, so that what cancels is gone."""

    def gather(total: sp.Expr) -> sp.Expr:
        new = sp.Add(*(tidy(c) * part for part, c in terms_of(total, symbols).items()))
        return new if size_of(new) < size_of(total) or new.free_symbols < total.free_symbols else total

    return e.replace(lambda part: part.is_Add and holds(part, symbols), gather)


def coordinates(e: sp.Expr, basis: Sequence[sp.Expr], symbols: Collection[sp.Symbol]) -> list[sp.Expr] | None:
    """c with e = c[0] + c[1] basis[0] + c[2] basis[1] + ..., free of the symbols, if the terms show one."""
    relation = relation_among([sp.S.One, *basis, e], symbols)
    if relation is None or relation[-1] == 0:
        return None
    return [tidy(-c / relation[-1]) for c in relation[:-1]]


def relation_among(functions: Sequence[sp.Expr], symbols: Collection[sp.Symbol]) -> list[sp.Expr] | None:
    """Coefficients of the first linear relation that the functions' terms show, by Gaussian elimination."""
    reduced: list[tuple[sp.Expr, dict]] = []
    for i, function in enumerate(functions):
        # Tuple keys record which multiples of the functions a row is made of.
        row: dict = {part: tidy(c) for part, c in terms_of(function, symbols).items()} | {(i,): sp.S.One}
        for pivot, earlier in reduced:
            if row.get(pivot, 0) != 0:
                ratio = row[pivot] / earlier[pivot]
                row |= {key: tidy(row.get(key, sp.S.Zero) - ratio * c) for key, c in earlier.items()}
        left = [key for key, c in row.items() if not isinstance(key, tuple) and c != 0]
        if not left:
            return [row.get((j,), sp.S.Zero) for j in range(len(functions))]
        reduced.append((left[0], row))
    return None


def exponential(exponent: sp.Expr, symbols: Collection[sp.Symbol]) -> sp.Expr:
    """e to the exponent, with each multiple of a logarithm written as a power."""
    return sp.Mul(
        *(
            part.args[0] ** c if isinstance(part, sp.log) else sp.exp(c * part)
            for part, c in terms_of(exponent, symbols).items()
        )
    )
