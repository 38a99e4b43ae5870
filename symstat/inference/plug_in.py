"""Formulas in the parameters, taken at their maximum likelihood estimates."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp

from symstat.calculus.conditions import needed
from symstat.calculus.tidy import size
from symstat.core.declaration import Declaration
from symstat.core.errors import DataError
from symstat.core.notation import hat
from symstat.likelihood.averages import Atoms
from symstat.likelihood.trials import inside, trials
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.theory.mle import mle
from symstat.theory.mle.check import is_a_law_at

Point = Mapping[sp.Symbol, Any]
# The same result by numbers alone, for one sample: the solver of an implicit result, and the check on a closed one.
Recipe = Callable[[Point, Sample], Any]

_TRIED, _COMPARED = 24, 3
_LONG = 30  # operations


def hats(model: Declaration) -> dict[sp.Symbol, sp.Expr]:
    return {p: hat(p) for p in model.params}


def brief(in_statistics: sp.Expr) -> tuple[sp.Expr, ...]:
    """The formula, if it is short enough to show. A long one reads better in hats."""
    return (in_statistics,) if size(in_statistics) < _LONG else ()


def fitted(model: Declaration, values: Point, sample: Sample) -> dict[sp.Symbol, Any]:
    """The values, with the estimates from this sample beside them."""
    if not model.params:
        return dict(values)
    given = {s: np.asarray(v) for s, v in values.items() if s not in model.params}
    estimates = np.atleast_1d(mle(model).numeric.at(given, sample))
    return {**values, **dict(zip(model.params, estimates, strict=True))}


def at_regular_point(
    model: Declaration, formula: Any, conditions: Sequence[sp.Basic], at: Point, sample: Sample
) -> Any:
    """A large-sample formula in numbers: nan on the boundary of the parameter space, or outside its conditions."""
    holds = inside(model.param_ranges, dict(at)) and all(evaluate(c, at, sample) for c in conditions)
    value = accurate(formula, at, sample)
    return np.where(np.isfinite(value) & holds, value, np.nan)


def regular_where(model: Declaration, conditions: Sequence[sp.Basic], estimates: Point) -> tuple[sp.Basic, ...]:
    """What the data must satisfy for the estimates to be interior, and to meet the conditions."""
    atoms = Atoms(model, generic=False)
    interior = [(sp.Gt if c.rel_op[0] == ">" else sp.Lt)(*c.args, evaluate=False) for c in _limits(model)]
    wanted = [c.xreplace({p: atoms.named(e) for p, e in estimates.items()}) for c in (*interior, *conditions)]
    kept = needed(wanted, atoms.domain)
    return tuple(map(atoms.restored, wanted if kept is None else kept))


def _limits(model: Declaration) -> list[sp.Basic]:
    """The ends that an estimate can reach. The MLE's own conditions keep it from the others."""
    return [limit for r in model.param_ranges for limit in r.inequalities if is_a_law_at(model, r.symbol, limit.rhs)]


def agrees_on_trials(model: Declaration, formula: Any, recipe: Recipe, like: Point | None = None) -> bool:
    """Whether a closed formula gives what the recipe does. Each symbol of `like` takes the value of its formula."""
    bed, agreements = trials(model), 0
    for i in range(_TRIED):
        values = {s: v[i] for s, v in bed.values.items()}
        values |= {s: evaluate(e, values) for s, e in (like or {}).items()}
        values = {s: v for s, v in values.items() if s not in model.params}
        sample = Sample({s: column[i] for s, column in bed.sample.columns.items()})
        try:
            expected = recipe(values, sample)
        except DataError:  # this sample has no estimate
            continue
        if not np.isnan(expected).any():
            if not np.allclose(accurate(formula, values, sample), expected, rtol=1e-6, atol=1e-8):
                return False
            if (agreements := agreements + 1) == _COMPARED:
                break
    return agreements > 0
