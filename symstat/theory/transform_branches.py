"""Cutting a range into parts on each of which a function is constant, or smooth and strictly monotone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symstat.calculus.conditions import decide
from symstat.calculus.roots import solve_for
from symstat.calculus.signs import sign
from symstat.calculus.tidy import tidy
from symstat.core.domain import Domain, Range
from symstat.core.errors import ModelError
from symstat.core.printing import text
from symstat.language import limits
from symstat.language.order import origin_of, precedes


class Branch(NamedTuple):
    """On `where` the function is `formula`, which rises (1), falls (-1) or is constant (0)."""

    where: Range
    formula: sp.Expr
    direction: int


def branches(function: sp.Expr, where: Range, domain: Domain) -> Iterator[Branch]:
    x = where.symbol
    step = where.step or sp.S.Zero
    count = (where.high - where.low) / step if step else sp.oo
    if where.is_point:
        yield Branch(where, function.xreplace({x: where.low}), 0)
        return
    here = domain.including(where if where.discrete else replace(where, low_closed=False, high_closed=False))
    formula, obstacle = _smooth(function, x, here)
    slope = formula.diff(x) if obstacle is None else obstacle
    if slope.has(x) and count.is_Integer and count < limits.MOST_PIECES:
        values = (where.low + i * step for i in range(count + 1))
        parts = [Range.lattice(x, value, value) for value in values]
    elif obstacle is None and (direction := sign(slope, here)) is not None:
        yield Branch(where, formula, direction)
        return
    else:
        parts = _cut(where, slope, here)
    for part in parts:
        yield from branches(formula, part, domain)


def _smooth(e: sp.Basic, x: sp.Symbol, here: Domain) -> tuple[sp.Basic, sp.Expr | None]:
    """The expression with its kinks and jumps settled, as far as the first quantity whose sign is not constant."""
    if e.is_Atom or x not in e.free_symbols:
        return e, None
    arguments = []
    for argument in e.args:
        settled, obstacle = _smooth(argument, x, here)
        if obstacle is not None:
            return e, obstacle
        arguments.append(settled)
    e = e.func(*arguments)
    if e.is_Relational:
        truth = decide(e, here)
        return (e, e.lhs - e.rhs) if truth is None else (sp.S(truth), None)
    if isinstance(e, sp.Min | sp.Max):
        first, *others = e.args
        rest = e.func(*others)
        first_wins = first <= rest if isinstance(e, sp.Min) else first >= rest
        return _smooth(sp.Piecewise((first, first_wins), (rest, True)), x, here)
    if isinstance(e, sp.floor | sp.ceiling):
        return e, e
    needs_positive = isinstance(e, sp.log) or (e.is_Pow and not e.exp.is_integer)
    if not (needs_positive or isinstance(e, sp.Abs | sp.sign) or (e.is_Pow and not e.exp.is_positive)):
        return e, None
    inner = e.args[0]
    side = sign(inner, here)
    if side is None:
        return e, inner
    if needs_positive and side < 0:
        raise ModelError(f"{text(e)} is not a real number for {text(here[x])}")
    return (side * inner if isinstance(e, sp.Abs) else sp.S(side) if isinstance(e, sp.sign) else e), None


def _cut(where: Range, quantity: sp.Expr, here: Domain) -> list[Range]:
    """The range, parted at one point where the quantity vanishes."""
    x = where.symbol
    for root in solve_for(quantity, x, here) or ():
        root = tidy(root, here)
        strictly = not where.discrete
        if precedes(where.low, root, here, strictly) and precedes(root, where.high, here, strictly):
            if not where.discrete:
                return [replace(where, high=root, high_closed=False), replace(where, low=root, low_closed=True)]
            return _cut_lattice(where, root, here)
    raise ModelError(f"it cannot be told where {text(quantity)} changes sign for {text(where)}")


def _cut_lattice(where: Range, root: sp.Expr, here: Domain) -> list[Range]:
    x, step = where.symbol, where.step
    origin = origin_of(where.low, where.high)
    count = (root - origin) / step
    if count.is_integer is None:
        raise ModelError(f"it cannot be told whether {text(root)} is one of {text(where)}")
    below, above = origin + step * (sp.ceiling(count) - 1), origin + step * (sp.floor(count) + 1)
    ends = [(where.low, below), *[(root, root)] * count.is_integer, (above, where.high)]
    kept = [(low, high) for low, high in ends if not precedes(high, low, here, strictly=True)]
    if not all(precedes(low, high, here, strictly=False) for low, high in kept):
        raise ModelError(f"it cannot be told whether {text(root)} is an end of {text(where)}")
    return [Range.lattice(x, low, high, step) for low, high in kept]
