"""The quantile function: the CDF solved for x, or else inverted numerically."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, ClassVar

import numpy as np
import sympy as sp

from symstat.calculus.roots import solve_for
from symstat.calculus.terms import put
from symstat.calculus.tidy import size, tidy
from symstat.calculus.total import is_open
from symstat.core import budget
from symstat.core.declaration import Declaration
from symstat.core.domain import Domain, Range
from symstat.core.notation import applied, chain, equal
from symstat.core.step import Step, say
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import Values, evaluate
from symstat.numerics.inversion import invert
from symstat.numerics.stable import stabilised
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided
from symstat.theory.cumulative import Cumulative, by_cases, cumulative, in_order, last_point, stretches
from symstat.theory.distribution import cdf, real_argument, survival, tail_steps

_TITLE = "Quantile function"
_LEVELS = np.array([0.003, 0.11, 0.37, 0.52, 0.79, 0.996])
_POINTS = 6


@dataclass(frozen=True)
class Inverse:
    """The least x in [low, high] at which the CDF reaches u."""

    x: sp.Symbol
    u: sp.Symbol
    cdf: sp.Expr
    survival: sp.Expr
    low: sp.Expr
    high: sp.Expr
    vectorised: ClassVar[bool] = True

    def __call__(self, values: Values, sample: Sample | None = None) -> Any:
        shape = np.broadcast_shapes(*map(np.shape, values.values()))
        u, found = np.broadcast_to(values[self.u], shape), np.full(shape, np.nan)
        # Far out, a tail that is written as 1 minus the other has lost its digits.
        doubtful = np.array(np.minimum(u, 1 - u) < 1e-7)
        for compute in (evaluate, accurate):
            among = doubtful if compute is accurate else ~doubtful
            for tail, group in ((self.cdf, among & (u <= 0.5)), (self.survival, among & (u > 0.5))):
                if group.any():
                    given = {s: np.broadcast_to(v, shape)[group] if np.ndim(v) else v for s, v in values.items()}
                    found[group] = self._inverted(compute, given)
                    if compute is evaluate and not is_open(tail):
                        doubtful[group] = ~_floats_suffice(tail, {**given, self.x: found[group]})
        return found

    def _inverted(self, compute: Callable[..., Any], values: Values) -> Any:
        below, above = stabilised(self.cdf), stabilised(self.survival)
        with np.errstate(all="ignore"):
            return invert(
                lambda x: compute(below, {**values, self.x: x}),
                lambda x: compute(above, {**values, self.x: x}),
                values[self.u],
                evaluate(self.low, values),
                evaluate(self.high, values),
            )


def _floats_suffice(tail: sp.Expr, values: Values) -> Any:
    """Where the formula neither cancels nor overflows."""
    return np.isclose(evaluate(stabilised(tail), values), accurate(tail, values), rtol=1e-10, atol=0)


@theorem(_TITLE)
def quantile(model: Declaration) -> Derivation:
    """Q(u), the least x with F(x) ≥ u."""
    lower, upper = cdf(model), survival(model)
    if "undecided" in (lower.status, upper.status):
        return undecided(_TITLE, say("It needs the distribution function, which could not be derived."))
    x, u, parts = real_argument(model), model.fresh("u", "p", "q", real=True), cumulative(model)
    inputs, jumps = of_population(model, u), any(on.range.discrete for on in parts)
    inputs = replace(inputs, domain=model.domain.including(Range(u, sp.S.Zero, sp.S.One, not jumps, True)))
    label, at_x = applied("Q", "Q", u), applied("F", "F", x)
    value = budget.attempt(lambda: _solved(model, u), 0.5) if in_order(model) else None
    if value is not None:

        def solved() -> Iterator[Step]:
            yield from tail_steps(model)
            if model.discrete:
                sentence, equation = "The quantile is the least {x} with {equation}:", chain(at_x, ">=", u)
            else:
                sentence, equation = "Solve {equation} for {x}:", equal(at_x, u)
            yield say(sentence, equal(label, value), x=x, equation=equation, result=True)

        return Derivation(_TITLE, "closed", value, solved, inputs, label=label)

    low, high = sp.Min(*(on.range.low for on in parts)), sp.Max(*(on.range.high for on in parts))
    formula = put(parts[0].cdf, model.x, x) if len(parts) == 1 else lower.value
    equation = (sp.Ge if jumps else sp.Eq)(formula, u, evaluate=False)

    def argument() -> Iterator[Step]:
        yield from tail_steps(model)
        which = "the least {x} in the support with" if jumps else "the root {x} of"
        sentence = "No closed inverse was found. The quantile {q} is " + which
        yield say(sentence, equation, q=label, x=x, result=True)

    solver = Inverse(x, u, lower.value, upper.value, low, high)
    return Derivation(_TITLE, "implicit", equation, argument, inputs, solver=solver)


def _solved(model: Declaration, u: sp.Symbol) -> sp.Expr | None:
    domain = model.domain.including(Range(u, sp.S.Zero, sp.S.One))
    pairs, start = [], sp.S.Zero
    for part, on in zip(stretches(model), cumulative(model), strict=True):
        root = on.range.low if on.range.is_point else _root(on, u, start, part.mass, domain)
        if root is None or is_open(part.mass):
            return None
        start = tidy(start + part.mass, model.domain)
        pairs.append((root, sp.Le(u, start, evaluate=False)))
    return by_cases([*pairs[:-1], (pairs[-1][0], sp.true)], domain)


def _root(on: Cumulative, u: sp.Symbol, start: sp.Expr, mass: sp.Expr, domain: Domain) -> sp.Expr | None:
    """The solution of F(x) = u on one stretch, which holds the levels from start to start + mass."""
    if is_open(on.cdf):
        return None
    r, x = on.range, sp.Dummy(real=True)
    # On a lattice, F's formula is solved between its points, and the root is rounded up.
    between = Range(x, r.low - (r.step or 0), r.high)
    equations = [on.cdf - u, on.survival - 1 + u][:: 1 if size(on.cdf) <= size(on.survival) else -1]
    for equation in equations:
        for root in solve_for(put(equation, r.symbol, x), x, domain.including(between)) or ():
            root = tidy(root, domain)
            root = last_point(r, root, strictly=True) + r.step if r.discrete else root
            if _inverts(on, root, u, start, mass, domain):
                return root
    return None


def _inverts(on: Cumulative, root: sp.Expr, u: sp.Symbol, start: sp.Expr, mass: sp.Expr, domain: Domain) -> bool:
    """Whether the root lies on the stretch and takes F to the level, at each point tried."""
    r = on.range
    for point in islice(domain.points(), _POINTS):
        levels = evaluate(start, point) + evaluate(mass, point) * _LEVELS
        x = accurate(root, {**point, u: levels})
        reached, before = (accurate(on.cdf, {**point, r.symbol: x - float(back)}) for back in (0, r.step or 0))
        low, high = evaluate(r.low, point), evaluate(r.high, point)
        # A quantile within rounding of an end says nothing about the formula.
        telling = ~(np.isclose(x, low, rtol=1e-7, atol=0) | np.isclose(x, high, rtol=1e-7, atol=0))
        right = (low <= x) & (x <= high) & (reached >= levels - 1e-7) & ((before <= levels + 1e-7) | (x == low))
        if not (right | (~telling & (not r.discrete))).all() or not (r.discrete or telling.any()):
            return False
    return True
