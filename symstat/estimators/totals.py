"""Choosing among the outcomes of several methods, and putting the outcomes for several parts together."""

from collections.abc import Iterator

import sympy as sp

from symstat.calculus.total import Total, is_open
from symstat.core.step import Argument, Status

UNDECIDED = Total("undecided", sp.nan)
_BEST_FIRST = ("closed", "nonexistent", "implicit", "undecided")


def best_of(attempts: Iterator[Total]) -> Total:
    """The first closed value or proof that there is none; or else an integral."""
    best = UNDECIDED
    for total in attempts:
        if total.status in _BEST_FIRST[:2]:
            return total
        best = min(best, total, key=lambda t: (_BEST_FIRST.index(t.status), not t.argument))
    return best


def combined(value: sp.Expr, parts: list[Total], argument: Argument) -> Total:
    status: Status = "implicit" if is_open(value) and not all(p.closed for p in parts) else "closed"
    return Total(status, value, tuple(c for p in parts for c in p.conditions), argument)
