"""A proof that different parameters give different laws: features of the law from which they can be read back."""

from collections.abc import Iterator
from itertools import combinations

import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.signs import interior, is_positive, sign
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration
from symstat.core.notation import Math, applied, equal, expected, variance_of
from symstat.likelihood.decomposition import decompose
from symstat.theory.expectation import expectation
from symstat.theory.quantile import quantile

Feature = tuple[Math, sp.Expr]  # its name, and its formula in the parameters


def identified_by(model: Declaration) -> tuple[Math, ...] | None:
    """Features that fix the parameters one after another, each being strictly monotone in the next; or None."""
    unknown, used, seen = list(model.params), [], []
    for feature in _features(model):
        seen.append(feature)
        while unknown and (found := _next(model, unknown, seen)):
            unknown.remove(found[0])
            used += found[1]
        if not unknown:
            return tuple(dict.fromkeys(name if name == formula else equal(name, formula) for name, formula in used))
    return None


def _next(model: Declaration, unknown: list[sp.Symbol], seen: list[Feature]) -> tuple[sp.Symbol, list[Feature]] | None:
    candidates = [(feature[1], [feature]) for feature in seen]
    for a, b in combinations(seen, 2):
        candidates += [(a[1] - b[1], [a, b]), (a[1] + b[1], [a, b])]
        if sign(b[1], interior(model.domain)):
            candidates += [(a[1] / b[1], [a, b]), (a[1] / b[1] ** 2, [a, b])]
    for formula, features in candidates:
        formula = tidy(formula, model.domain) if len(features) > 1 else formula
        held = [p for p in unknown if p in formula.free_symbols]
        if len(held) == 1 and sign(tidy(derivative(formula, held[0]), model.domain), interior(model.domain)):
            return held[0], features
    return None


def _features(model: Declaration) -> Iterator[Feature]:
    """The cheapest first."""
    parts, params = decompose(model), set(model.params)
    if len(model.pieces) == 1:
        ends = (end for r in model.pieces[0].region for end in (r.low, r.high) if end.free_symbols & params)
        yield from ((end, end) for end in ends if not end.free_symbols & set(model.variables))
    if parts.separates and parts.independent:
        yield from ((term.weight, term.weight) for term in parts.random_terms)
    for x in model.variables:
        positive = all(is_positive(x, model.domain.including(*piece.region)) for piece in model.pieces)
        for g in (x, sp.log(x)) if positive else (x,):
            first, second = expectation(model, g), expectation(model, g**2)
            if first.closed and not first.conditions:
                yield expected(g), first.value
                if second.closed and not second.conditions:
                    yield variance_of(g), tidy(second.value - first.value**2, model.domain)
    if len(model.variables) == 1 and not model.discrete and (q := quantile(model)).status == "closed":
        for level in (sp.Rational(1, 2), sp.Rational(3, 4)):
            yield applied("Q", "Q", level), tidy(q.value.xreplace({q.inputs.symbols[-1]: level}), model.domain)
