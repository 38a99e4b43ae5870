"""Cutting a span at the kinks, jumps and poles of an expression."""

from dataclasses import dataclass, replace

import sympy as sp
from sympy.core.relational import Relational

from symstat.calculus.asymptotics import limit
from symstat.calculus.conditions import assuming, decide, needed, positive
from symstat.calculus.roots import solve_for
from symstat.calculus.signs import interior, sign, weak_sign
from symstat.calculus.terms import Span, is_natural, linear, put
from symstat.calculus.tidy import tidy

_MOST_CUTS = 12
_KINKS = (sp.Abs, sp.sign, sp.Heaviside, Relational)
Cell = tuple[sp.Expr, Span]


class CannotCut(Exception):
    """A kink whose place these rules cannot find."""


@dataclass(frozen=True)
class Case:
    """Where `conditions` hold, the expression is smooth inside each of these cells."""

    conditions: tuple[sp.Basic, ...]
    cells: tuple[Cell, ...]


def cases(expr: sp.Expr, span: Span) -> list[Case]:
    """More than one case means that the order of a kink and an end depends on other symbols."""
    if expr.has(sp.Min, sp.Max):
        expr = expr.replace(
            lambda e: isinstance(e, sp.Min | sp.Max) and span.holds_x(e), lambda e: e.rewrite(sp.Piecewise)
        )
    return _cases((), (), ((expr, span),), _MOST_CUTS)


def _cases(
    conditions: tuple[sp.Basic, ...], done: tuple[Cell, ...], waiting: tuple[Cell, ...], cuts: int
) -> list[Case]:
    if not waiting:
        return [Case(conditions, done)]
    (expr, span), rest = waiting[0], waiting[1:]
    if conditions:
        span = replace(span, outer=assuming(span.outer, *conditions))
    outcome = _next_cut(expr, span, conditions)
    if outcome is None:
        return _cases(conditions, (*done, (expr, span)) if expr != 0 else done, rest, cuts)
    if isinstance(outcome, tuple):
        if cuts < 0:
            raise CannotCut
        return _cases(conditions, done, (*outcome, *rest), cuts - (len(outcome) > 1))
    if len(conditions) > 3:
        raise CannotCut
    return [case for c in (outcome, outcome.negated) for case in _cases((*conditions, c), done, waiting, cuts)]


def _next_cut(expr: sp.Expr, span: Span, assumed: tuple[sp.Basic, ...]) -> tuple[Cell, ...] | sp.Basic | None:
    """The cells that one more kink gives, a condition that must be settled first, or None if the cell is smooth."""
    if span.discrete and span.low == span.high:
        return None
    for node, switch in _switches(expr, span):
        is_pole = node.is_Pow
        found = weak_sign(switch, span.domain)
        if found and (found.strict or not (is_pole or span.discrete)):
            if is_pole:
                continue
            return ((expr.xreplace({node: _branch(node, found.direction)}), span),)
        roots = _roots(switch, span)
        if roots is None:
            if is_pole:
                continue
            raise CannotCut
        if span.discrete:
            if is_pole:
                continue
            return _cut_lattice(expr, span, node, switch, assumed)
        for root in roots:
            inside = _settled([positive(root - span.low), positive(span.high - root)], span, assumed)
            if inside is True:
                return (expr, replace(span, high=root)), (expr, replace(span, low=root))
            if inside is not False:
                return inside
        if not is_pole:
            return ((expr.xreplace({node: _branch(node, _side(switch, roots, span, assumed))}), span),)
    return None


def _switches(expr: sp.Basic, span: Span) -> list[tuple[sp.Basic, sp.Expr]]:
    """Each node that changes its form or blows up where some function of x is zero, innermost first."""
    if expr.is_Atom or not span.holds_x(expr):
        return []
    found = [pair for arg in expr.args for pair in _switches(arg, span)]
    if isinstance(expr, _KINKS):
        found.append((expr, expr.lhs - expr.rhs if isinstance(expr, Relational) else expr.args[0]))
    elif expr.is_Pow and is_natural(-expr.exp):
        found.append((expr, expr.base))
    return found


def _roots(switch: sp.Expr, span: Span) -> tuple[sp.Expr, ...] | None:
    if line := linear(switch, span.x):
        return (tidy(-line[0] / line[1], span.outer),) if sign(line[1], interior(span.outer)) else None
    if span.discrete:
        return None
    roots = solve_for(switch, span.x, span.domain)
    # A root that may be complex cannot be placed, and a pole is a change of sign too.
    radicands = (p.base for root in roots or () for p in root.atoms(sp.Pow) if not p.exp.is_integer)
    poles = (pole for node, pole in _switches(switch, span) if node.is_Pow)
    real = all(span.direction(base) in (0, 1) for base in radicands) and all(sign(pole, span.domain) for pole in poles)
    logs_real = all(span.direction(f.args[0]) == 1 for root in roots or () for f in root.atoms(sp.log))
    return roots if real and logs_real else None


def _settled(conditions: list[sp.Basic], span: Span, assumed: tuple[sp.Basic, ...]) -> bool | sp.Basic:
    """Whether all hold, or else the first that is open."""
    question = None
    for condition in conditions:
        if condition.lhs in (sp.oo, -sp.oo) or condition.lhs.has(sp.oo, -sp.oo):
            continue
        answer = decide(condition, interior(span.outer))
        if answer is None:
            (condition,) = needed([condition], span.outer) or (condition,)
            answer = True if condition in assumed else False if condition.negated in assumed else None
        if answer is False:
            return False
        question = condition if answer is None and question is None else question
    return True if question is None else question


def _side(switch: sp.Expr, roots: tuple[sp.Expr, ...], span: Span, assumed: tuple[sp.Basic, ...]) -> int:
    """The sign of a function with no root inside the span."""
    if (line := linear(switch, span.x)) and (rising := span.direction(line[1])):
        before = span.low == -sp.oo or _settled([positive(roots[0] - span.low)], span, assumed) is True
        return -rising if before else rising
    low, high = span.ends
    inner = (0 if high == sp.oo else high - 1) if low == -sp.oo else low + 1 if high == sp.oo else (low + high) / 2
    for value in (put(switch, span.x, sp.S(inner)), limit(switch, span, False), limit(switch, span, True)):
        if value is not None and (found := sign(tidy(value, span.outer), interior(span.outer))):
            return found
    raise CannotCut


def _branch(node: sp.Basic, side: int) -> sp.Basic:
    if isinstance(node, sp.Abs):
        return side * node.args[0]
    return node.func(sp.Integer(side), 0) if isinstance(node, Relational) else node.func(side, *node.args[1:])


def _cut_lattice(
    expr: sp.Expr, span: Span, node: sp.Basic, switch: sp.Expr, assumed: tuple[sp.Basic, ...]
) -> tuple[Cell, ...] | sp.Basic:
    intercept, slope = linear(switch, span.x) or (switch, switch)
    root, rising = tidy(-intercept / slope, span.outer), span.direction(slope) or 0
    below, at, above = (expr.xreplace({node: _branch(node, side)}) for side in (-rising, 0, rising))
    if isinstance(node, sp.Abs) or at == below:
        cuts = [(below, sp.floor(root))]
    elif at == above:
        cuts = [(below, sp.ceiling(root) - 1)]
    elif root.is_integer is None:
        raise CannotCut
    else:
        cuts = [(below, root - 1), (at, root)] if root.is_integer else [(below, sp.floor(root))]
    cells: list[Cell] = []
    low = span.low
    for value, last in cuts:
        # An empty cell, from low to low − 1, sums to zero by any formula.
        reaches = _settled([positive(_unfloored(last) - span.low + 1, strictly=False)], span, assumed)
        ends_inside = _settled([positive(span.high - _unfloored(last), strictly=False)], span, assumed)
        for answer in (reaches, ends_inside):
            if not isinstance(answer, bool):
                return answer
        if not ends_inside:
            return (*cells, (value, replace(span, low=low)))
        if reaches:
            cells += [(value, replace(span, low=low, high=last))] if last - low + 1 != 0 else []
            low = last + 1
    return (*cells, (above, replace(span, low=low))) if span.high - low + 1 != 0 else tuple(cells)


def _unfloored(end: sp.Expr) -> sp.Expr:
    """The real number whose comparisons with integers settle those of its floor or ceiling, up to an empty cell."""
    return end.replace(sp.floor, lambda z: z).replace(sp.ceiling, lambda z: z)
