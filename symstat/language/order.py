"""What the ranges so far prove about the order of two ends, and so about a symbol's sign."""

from dataclasses import replace

import sympy as sp

from symstat.calculus.signs import is_nonnegative, is_positive
from symstat.core.domain import Domain, Range


def precedes(first: sp.Expr, second: sp.Expr, domain: Domain, strictly: bool) -> bool:
    """Whether first < second, or first <= second, is proved throughout the domain."""
    if first is sp.oo or second is -sp.oo:
        return first is second and not strictly
    if first is -sp.oo or second is sp.oo:
        return True
    gap = second - first
    settled = gap.is_positive if strictly else gap.is_nonnegative
    if settled is not None or (gap.is_Symbol and gap in domain and not domain[gap].depends_on):
        return bool(settled)
    return is_positive(gap, domain) if strictly else is_nonnegative(gap, domain)


def origin_of(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """A point of the lattice with these ends. One with no end is that of the integers."""
    return next((end for end in (low, high) if not end.is_infinite), sp.S.Zero)


def _assumptions(found: Range, domain: Domain) -> dict[str, bool]:
    """The strongest of SymPy's assumptions that hold all over the range."""
    zero = sp.S.Zero
    facts = {"real": True}
    if (
        found.step is not None
        and found.step.is_integer
        and all(e.is_integer or e.is_infinite for e in (found.low, found.high))
    ):
        facts["integer"] = True
    if precedes(zero, found.low, domain, strictly=found.low_closed):
        facts |= {"positive": True, "nonnegative": True}
    elif precedes(found.high, zero, domain, strictly=found.high_closed):
        facts |= {"negative": True, "nonpositive": True}
    elif found.low_closed and precedes(zero, found.low, domain, strictly=False):
        facts["nonnegative"] = True
    elif found.high_closed and precedes(found.high, zero, domain, strictly=False):
        facts["nonpositive"] = True
    return facts


def assuming(symbol: sp.Symbol, facts: dict[str, bool]) -> sp.Symbol:
    return type(symbol)(symbol.name, **facts)


def with_assumptions(found: Range, domain: Domain) -> Range:
    """The same range, on a symbol of the same name and kind that has its assumptions."""
    return replace(found, symbol=assuming(found.symbol, _assumptions(found, domain)))
