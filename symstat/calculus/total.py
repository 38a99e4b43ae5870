"""The outcome of an integral or a sum."""

from dataclasses import dataclass

import sympy as sp

from symstat.core.step import Argument, Status


@dataclass(frozen=True)
class Total:
    """A closed value, or an implicit one that holds an `Integral` or `Sum`. Where it diverges, the value is nan.

    `conditions` are those for absolute convergence that the domain does not already guarantee.
    """

    status: Status
    value: sp.Expr
    conditions: tuple[sp.Basic, ...] = ()
    argument: Argument = ()

    @property
    def closed(self) -> bool:
        return self.status == "closed"


def is_open(expr: sp.Basic) -> bool:
    """Whether an integral or sum is left unevaluated in it."""
    return expr.has(sp.Integral, sp.Sum)


def status_of(value: sp.Basic) -> Status:
    return "implicit" if is_open(value) else "closed"
