"""Formulas in the parameters, taken at their maximum likelihood estimates."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import sympy as sp

from symstat.calculus.conditions import needed
from symstat.core.declaration import Declaration
from symstat.core.errors import DataError
from symstat.core.notation import hat
from symstat.core.step import Step, say
from symstat.likelihood.averages import Atoms
from symstat.likelihood.trials import inside, trials
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs
from symstat.theory.mle import mle

D = TypeVar("D", bound=Derivation)
Point = Mapping[sp.Symbol, Any]
# The same result by numbers alone, for one sample: the solver of an implicit result, and the check on a closed one.
Recipe = Callable[[Point, Sample], Any]

FAILED_CHECK = say("The formula did not agree with the same calculation in numbers, so it is not shown.")
_TRIED, _COMPARED = 24, 3


def hats(model: Declaration) -> dict[sp.Symbol, sp.Expr]:
    return {p: hat(p) for p in model.params}


def is_missing(d: Derivation) -> bool:
    return d.status in ("nonexistent", "undecided")


def for_want_of(title: str, missing: Derivation, inputs: Inputs, consequence: str) -> Derivation:
    """A result that needs another, which does not exist or is undecided."""

    def argument() -> tuple[Step, ...]:
        return (*missing.steps, say(consequence)) if missing.status == "nonexistent" else missing.steps

    return Derivation(title, missing.status, None, argument, inputs)


def as_a(kind: type[D], d: Derivation) -> D:
    """A result with no answer has the attributes of its kind too, at their defaults."""
    return d if isinstance(d, kind) else kind(d.title, d.status, d.value, d.argument, d.inputs)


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
    return accurate(formula, at, sample) * (1.0 if holds else np.nan)


def regular_where(model: Declaration, conditions: Sequence[sp.Basic], estimates: Point) -> tuple[sp.Basic, ...]:
    """What the data must satisfy for the estimates to be interior, and to meet the conditions."""
    atoms = Atoms(model, generic=False)
    interior = [(sp.Gt if c.rel_op[0] == ">" else sp.Lt)(*c.args, evaluate=False) for c in _limits(model)]
    wanted = [c.xreplace({p: atoms.named(e) for p, e in estimates.items()}) for c in (*interior, *conditions)]
    kept = needed(wanted, atoms.domain)
    return tuple(map(atoms.restored, wanted if kept is None else kept))


def _limits(model: Declaration) -> list[sp.Basic]:
    """The ends that an estimate can reach. The MLE's own conditions keep it from those where the density breaks down."""
    limits = (limit for r in model.param_ranges for limit in r.inequalities)
    densities = sp.Tuple(*(piece.density for piece in model.pieces))
    return [limit for limit in limits if not densities.xreplace({limit.lhs: limit.rhs}).has(sp.zoo, sp.nan)]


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
        if np.isfinite(expected).all():
            if not np.allclose(accurate(formula, values, sample), expected, rtol=1e-6, atol=1e-8):
                return False
            if (agreements := agreements + 1) == _COMPARED:
                break
    return True
