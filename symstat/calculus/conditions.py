"""Conditions on a domain: deciding them, writing them as a textbook would, and assuming them."""

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symstat.calculus.bounds import Sign
from symstat.calculus.rational import factors_of
from symstat.calculus.signs import EMPTY, sign, weak_sign
from symstat.core.domain import Domain

_INEQUALITIES = (sp.Gt, sp.Ge, sp.Lt, sp.Le)


def positive(expr: sp.Expr, strictly: bool = True) -> sp.Basic:
    """The condition expr > 0, without SymPy's slow attempt to decide it."""
    return (sp.Gt if strictly else sp.Ge)(expr, sp.S.Zero, evaluate=False)


def _margin(inequality: sp.Basic) -> tuple[sp.Expr, bool]:
    """What the inequality says is positive, and whether strictly."""
    return inequality.gts - inequality.lts, isinstance(inequality, sp.Gt | sp.Lt)


def decide(condition: sp.Basic, domain: Domain = EMPTY) -> bool | None:
    """Whether the condition holds throughout the domain, fails throughout it, or neither is proved."""
    if isinstance(condition, bool) or condition in (sp.true, sp.false):
        return bool(condition)
    if isinstance(condition, sp.And | sp.Or):
        decisive = isinstance(condition, sp.Or)
        answers = [decide(part, domain) for part in condition.args]
        return decisive if decisive in answers else None if None in answers else not decisive
    if isinstance(condition, sp.Not):
        answer = decide(condition.args[0], domain)
        return None if answer is None else not answer
    if isinstance(condition, sp.Eq | sp.Ne):
        gap = sign(condition.lhs - condition.rhs, domain)
        return None if gap is None else (gap == 0) == isinstance(condition, sp.Eq)
    if not isinstance(condition, _INEQUALITIES):
        return None
    margin, strictly = _margin(condition)
    found = weak_sign(margin, domain)
    if found is None:
        return None
    if found.direction == 0:
        return not strictly
    holds = found.direction > 0
    return holds if found.strict or holds != strictly else None


def holds_almost_everywhere(condition: sp.Basic, domain: Domain) -> bool:
    """Whether it is proved to fail only where continuous symbols coincide, as (a − b)² > 0 does."""
    if not isinstance(condition, _INEQUALITIES) or any(domain[s].discrete for s in condition.free_symbols):
        return False
    margin = _margin(condition)[0]
    return margin.is_rational_function() is True and weak_sign(margin, domain) == Sign(1, strict=False)


def needed(conditions: Iterable[sp.Basic], domain: Domain = EMPTY) -> tuple[sp.Basic, ...] | None:
    """Those that neither the domain nor the others imply, each solved for a symbol. None if they cannot hold."""
    open_questions = [part for c in conditions for part in sp.And.make_args(sp.S(c)) if not decide(part, domain)]
    kept: list[sp.Basic] = []
    for condition in dict.fromkeys(part for c in open_questions for part in sp.And.make_args(_solved(c, domain))):
        answer = decide(condition, assuming(domain, *kept))
        if answer is False:
            return None
        if answer is None:
            kept = [c for c in kept if not decide(c, assuming(domain, condition))] + [condition]
    return tuple(kept)


def _solved(condition: sp.Basic, domain: Domain) -> sp.Basic:
    """The same condition with one symbol alone on the left, where it is linear in one."""
    if (answer := decide(condition, domain)) is not None:
        return sp.S(answer)
    if isinstance(condition, sp.And | sp.Or):
        parts = list(dict.fromkeys(_solved(part, domain) for part in condition.args))
        for part in list(parts) if isinstance(condition, sp.Or) else ():
            if any(other is not part and decide(other, assuming(domain, part)) for other in parts):
                parts.remove(part)
        return condition.func(*parts)
    if not isinstance(condition, _INEQUALITIES):
        return condition
    margin, strictly = _margin(condition)
    number, factors = factors_of(margin, completely=True)
    signs = [sign(base**exponent, domain) for base, exponent in factors]
    unsigned = [base**exponent for (base, exponent), s in zip(factors, signs, strict=True) if not s]
    margin = sp.Mul(sp.sign(number), *filter(None, signs), *unsigned)
    # A symbol from outside the domain, such as the t of an MGF, is the one to solve for.
    ordered = [s for s in domain.covering(margin).symbols if s in margin.free_symbols]
    for symbol in reversed(ordered):
        slope = margin.diff(symbol)
        direction = None if symbol in slope.free_symbols else sign(slope, domain)
        if direction:
            end = sp.expand_mul(-margin.xreplace({symbol: sp.S.Zero}) / slope)
            if domain[symbol].step == 1 and symbol.is_integer and end.is_Rational:
                nearest = sp.floor(direction * end) + 1 if strictly else sp.ceiling(direction * end)
                end, strictly = direction * nearest, False
            relation = ((sp.Le, sp.Lt), (sp.Ge, sp.Gt))[direction > 0][strictly]
            return relation(symbol, end, evaluate=False)
    return positive(margin, strictly)


def assuming(domain: Domain, *conditions: sp.Basic) -> Domain:
    """The domain narrowed by those conditions that bound one symbol in terms of earlier ones."""
    for condition in (part for c in conditions for part in sp.And.make_args(c)):
        solved = _solved(condition, domain)
        if not isinstance(solved, _INEQUALITIES) or not solved.lhs.is_Symbol:
            continue
        domain = domain.covering(solved)
        symbol, end, closed = solved.lhs, solved.rhs, isinstance(solved, sp.Ge | sp.Le)
        if any(domain.symbols.index(s) > domain.symbols.index(symbol) for s in end.free_symbols):
            continue
        old = domain[symbol]
        # A lattice whose end is off it is only known to lie in the interval.
        step = old.step if end.is_integer and closed else None
        if isinstance(solved, sp.Gt | sp.Ge):
            domain = domain.including(replace(old, low=end, low_closed=closed, step=step))
        else:
            domain = domain.including(replace(old, high=end, high_closed=closed, step=step))
    return domain
