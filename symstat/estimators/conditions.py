"""When a result about a statistic holds: one bound on the sample size, and what the parameters must meet."""

from collections.abc import Iterable

import sympy as sp

from symstat.calculus.conditions import needed
from symstat.core.declaration import Declaration
from symstat.core.statistics import Observation

_SIZES = range(40, 0, -1)


def defined_for(model: Declaration, *expressions: sp.Basic) -> list[sp.Basic]:
    """The sample sizes at which the expressions have their observations, and divide by no zero."""
    n = model.size
    found = [n >= o.index for e in expressions for o in e.atoms(Observation) if o.index != n]
    for power in (p for e in expressions for p in e.atoms(sp.Pow)):
        if power.exp.is_negative and power.base.free_symbols == {n} and power.base.is_polynomial(n):
            found += [n > root for root in sp.Poly(power.base, n).ground_roots() if root.is_Integer]
    return found


def merged(model: Declaration, conditions: Iterable[sp.Basic]) -> tuple[sp.Basic, ...] | None:
    """Those that the declaration does not imply, with the bounds on n as one. None if they cannot hold."""
    n, least, others = model.size, 1, []
    for condition in dict.fromkeys(map(sp.S, conditions)):
        if condition == sp.false:
            return None
        if condition.free_symbols == {n} and not condition.has(sp.Mod) and condition.subs(n, _SIZES[0]):
            least = max(least, 1 + next((k for k in _SIZES if not condition.xreplace({n: sp.Integer(k)})), 0))
        elif condition != sp.true:
            others.append(condition)
    parities = tuple(c for c in others if c.has(sp.Mod))
    rest = needed([c for c in others if c not in parities], model.domain)
    return None if rest is None else (*((sp.Ge(n, least),) if least > 1 else ()), *parities, *rest)
