"""When a result about a statistic holds: one bound on the sample size, and what the parameters must meet."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import sympy as sp

from symstat.calculus.conditions import assuming, needed
from symstat.core.declaration import Declaration
from symstat.core.statistics import Observation
from symstat.numerics.evaluate import evaluate

_SIZES = np.arange(1.0, 200)


def defined_for(model: Declaration, *expressions: sp.Basic) -> list[sp.Basic]:
    """The sample sizes at which the expressions have their observations, and divide by no zero."""
    n = model.size
    found = [n >= o.index for e in expressions for o in e.atoms(Observation) if o.index != n]
    for power in (p for e in expressions for p in e.atoms(sp.Pow)):
        if power.exp.is_negative and power.base.free_symbols == {n} and power.base.is_polynomial(n):
            found += [n > root for root in sp.Poly(power.base, n).ground_roots() if root.is_Integer]
    return found


def narrowed(model: Declaration, conditions: Iterable[sp.Basic]) -> Declaration:
    """The model on the parameters that meet the conditions, where more signs are known."""
    domain = assuming(model.domain, *conditions)
    return model if domain == model.domain else replace(model, param_ranges=tuple(domain[p] for p in model.params))


def _bounds_the_size(model: Declaration, condition: sp.Basic) -> bool:
    n = model.size
    return condition.free_symbols == {n} and not condition.has(sp.Mod) and bool(evaluate(condition, {n: _SIZES[-1]}))


def least_size(model: Declaration, conditions: Iterable[sp.Basic]) -> int:
    """The n from which on the conditions that bound it hold."""
    failures = [_SIZES[~evaluate(c, {model.size: _SIZES})] for c in map(sp.S, conditions) if _bounds_the_size(model, c)]
    return 1 + int(np.concatenate([[0], *failures]).max())


def merged(model: Declaration, conditions: Iterable[sp.Basic]) -> tuple[sp.Basic, ...] | None:
    """Those that the declaration does not imply, with the bounds on n as one. None if they cannot hold."""
    conditions = list(dict.fromkeys(map(sp.S, conditions)))
    least, parities = least_size(model, conditions), [c for c in conditions if c.has(sp.Mod)]
    size = (sp.Ge(model.size, least),) if least > 1 else ()
    rest = needed(
        [c for c in conditions if c not in parities and not _bounds_the_size(model, c)], assuming(model.domain, *size)
    )
    return None if rest is None else (*size, *parities, *rest)
