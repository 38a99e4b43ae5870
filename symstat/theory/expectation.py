"""The expectation operator."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.calculus.checking import confirmed, points_where
from symstat.calculus.conditions import assuming, needed, positive
from symstat.calculus.existence import is_bounded
from symstat.calculus.integrate import added, total, unevaluated
from symstat.calculus.signs import interior, weak_sign
from symstat.calculus.terms import Span, put, symbols_of
from symstat.calculus.tidy import size
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Domain, Point
from symstat.core.notation import Math, equal, expected
from symstat.core.step import Step, say, steps_of
from symstat.numerics.quadrature import quadrature
from symstat.theory.normaliser import from_the_normaliser

_SHORT = 24  # operations; a longer formula is worth a second method
Integrand = Callable[[Piece], sp.Expr]


@remembered
def expectation(model: Declaration, g: sp.Expr, domain: Domain | None = None) -> Total:
    """E[g(X)], checked by quadrature. `domain` may know more than the model does, such as the range of k in X^k."""
    g, domain = sp.S(g), domain or model.domain
    found = unchecked(model, lambda _: g, domain)
    if found.status in ("closed", "implicit") and _may_cancel(model, g, domain):
        found = _absolutely(model, g, found, domain)
    if not found.closed or not symbols_of(g) & set(model.variables):
        return found
    points = points_where(found.conditions, domain, g)
    if confirmed(found.value, partial(numerically, model, lambda _: g), points):
        return found
    return unchecked(model, lambda _: g, domain, search=False)


def _may_cancel(model: Declaration, g: sp.Expr, domain: Domain) -> bool:
    """Whether an inner integral may be of both signs, so that the iterated one converges though E|g| does not."""
    inner = sp.Mul(
        *(f for f in sp.Mul.make_args(g) if any(symbols_of(f) & {r.symbol for r in p.region[1:]} for p in model.pieces))
    )
    endless = (p for p in model.pieces if not all(r.discrete and not (r.high - r.low).has(sp.oo) for r in p.region))
    return any(weak_sign(inner, interior(domain.including(*p.region))) is None for p in endless)


def _absolutely(model: Declaration, g: sp.Expr, found: Total, domain: Domain) -> Total:
    """The iterated total, where E|g| is finite. A finite E[g²] is quicker to show, and is enough."""
    known = assuming(domain, *found.conditions)
    bound = over_the_support(model, lambda piece: g**2 * piece.density, known)
    if bound.conditions or bound.status in ("nonexistent", "undecided"):
        magnitude = sp.Mul(*map(sp.Abs, sp.Mul.make_args(g)))
        exact = over_the_support(model, lambda piece: magnitude * piece.density, known)
        bound = bound if exact.status == "undecided" and bound.conditions else exact
    if bound.status in ("nonexistent", "undecided"):
        need = say("The integrals can be taken in turn only if {size} is finite.", size=expected(sp.Abs(g)))
        return replace(bound, argument=lambda: [need, *steps_of(bound.argument)])
    conditions = (*found.conditions, *bound.conditions)
    return replace(found, conditions=needed(conditions, domain) or conditions)


def unchecked(model: Declaration, g: Integrand, domain: Domain, search: bool = True) -> Total:
    """The expectation of a function given piece by piece, for a caller that has its own second opinion."""
    functions = {g(piece) for piece in model.pieces}
    only = functions.pop() if len(functions) == 1 else None
    if only is not None and not symbols_of(only) & set(model.variables):
        return Total("closed", only)
    found = over_the_support(model, lambda piece: g(piece) * piece.density, domain, search)
    if only is None or found.status == "nonexistent" or (found.closed and size(found.value) <= _SHORT):
        return found
    other = from_the_normaliser(model, only) if search else None
    if other and (not found.closed or size(other.value) < size(found.value)):
        return replace(other, conditions=found.conditions)
    if found.status == "undecided" and _is_bounded(model, only, domain):
        return Total("implicit", written_out(model, only))
    return found


def _is_bounded(model: Declaration, g: sp.Expr, domain: Domain) -> bool:
    """If so its expectation exists, whatever the tails of the density."""
    ranges = [piece.region[0] for piece in model.pieces]
    return len(model.variables) == 1 and all(
        is_bounded(g, Span(r.symbol, r.low, r.high, domain, r.discrete)) for r in ranges
    )


def over_the_support(model: Declaration, integrand: Integrand, domain: Domain, search: bool = True) -> Total:
    integrands = [(integrand(piece), piece) for piece in model.pieces]
    found = _over_pieces(integrands, domain, search)
    if found.status in ("nonexistent", "undecided"):
        return found
    used = set().union(*(symbols_of(expr) for expr, _ in integrands)) & {*model.params, *model.known}
    ends = (end for r in domain if r.symbol in used and not r.discrete for end in r.inequalities)
    more = [_at_an_end(integrands, domain, end, found) for end in ends if isinstance(end, sp.Ge | sp.Le)]
    return replace(found, conditions=needed((*found.conditions, *more), domain) or found.conditions) if more else found


def _over_pieces(integrands: list[tuple[sp.Expr, Piece]], domain: Domain, search: bool) -> Total:
    parts = [_over_region(expr, piece, domain, search) for expr, piece in integrands]
    return parts[0] if len(parts) == 1 else added(parts, domain)


def _at_an_end(integrands: list[tuple[sp.Expr, Piece]], domain: Domain, end: sp.Basic, inside: Total) -> sp.Basic:
    """What more convergence needs at a parameter's closed end, since `total` proves it only for the interior."""
    at = {end.lhs: end.rhs}
    there = [(put(e, *end.args), replace(p, region=tuple(r.substitute(at) for r in p.region))) for e, p in integrands]
    holding = [put(c.gts - c.lts, *end.args) for c in inside.conditions if c.is_Relational]
    if any(_is_degenerate(e) for e in (*(e for e, _ in there), *holding)):
        return sp.true
    edge = Domain(tuple(r.substitute(at) for r in domain if r.symbol != end.lhs))
    edge = assuming(edge, *map(positive, holding))
    found = _over_pieces(there, edge, search=False)
    strict = (sp.Gt if isinstance(end, sp.Ge) else sp.Lt)(*end.args, evaluate=False)
    if found.status == "nonexistent":
        return strict
    return sp.Or(strict, sp.And(*found.conditions)) if found.conditions else sp.true


def _is_degenerate(expr: sp.Expr) -> bool:
    return expr.has(sp.nan, sp.zoo, sp.oo, -sp.oo) or any(p.base == 0 for p in expr.atoms(sp.Pow))


def _over_region(integrand: sp.Expr, piece: Piece, domain: Domain, search: bool) -> Total:
    """The innermost variable first."""
    done: list[Total] = []
    value = integrand
    for depth in reversed(range(len(piece.region))):
        known = assuming(domain, *(c for part in done for c in part.conditions)).including(*piece.region[:depth])
        found = total(value, piece.region[depth], known, search)
        if len(piece.region) == 1 or found.status in ("nonexistent", "undecided"):
            return found
        outer = {r.symbol for r in piece.region[:depth]}
        if any(symbols_of(c) & outer for c in found.conditions) or (depth and not found.closed):
            return Total("undecided", sp.nan, (), (say("The inner integral has no closed form here."),))
        done.append(found)
        value = found.value
    return added([*(replace(part, value=sp.S.Zero) for part in done[:-1]), done[-1]], domain)


def numerically(model: Declaration, g: Integrand, point: Point) -> float | None:
    parts = [quadrature(sp.Mul(g(piece), piece.density, evaluate=False), piece.region, point) for piece in model.pieces]
    return None if None in parts else sum(filter(None, parts))


def written_out(model: Declaration, g: sp.Expr) -> sp.Expr:
    """E[g(X)] as the integral or sum that defines it."""
    parts = []
    for piece in model.pieces:
        value = g * piece.density
        for over in reversed(piece.region):
            value = unevaluated(value, over, model.domain)
        parts.append(value)
    return sp.Add(*parts)


def worked(model: Declaration, g: sp.Expr, label: Math, found: Total, result: bool = True) -> Iterator[Step]:
    """The steps from the definition of E[g(X)] to its value."""
    definition = written_out(model, g)
    steps = [replace(s, math=(equal(label, *s.math),)) if s.math else s for s in steps_of(found.argument)]
    if found.status in ("nonexistent", "undecided"):
        yield say("By definition,", equal(label, definition))
        yield from steps
    elif not found.closed:
        sentence = "No rule gives a closed form, so it is left to be found numerically:"
        yield say(sentence, equal(label, found.value), *found.conditions, result=result)
    else:
        shown = any(step.math for step in steps)
        if shown:
            yield say("By definition,", equal(label, definition))
        last = steps.pop() if steps and not steps[-1].math else say("So" if shown else "By definition,")
        yield from steps
        sentence = last.sentence[:-1] + ":" if last.sentence.endswith(".") else last.sentence
        chain = equal(label, found.value) if shown else equal(label, definition, found.value)
        yield replace(last, sentence=sentence, math=(chain, *found.conditions), result=result)


def method(found: Total) -> list[Step]:
    """How a total was found, in words alone."""
    return [replace(step, detail=True) for step in steps_of(added([found], Domain()).argument)]
