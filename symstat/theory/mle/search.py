"""Maximising the likelihood one parameter at a time, and what is known after each."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import sympy as sp

from symstat.calculus.conditions import decide
from symstat.calculus.derivative import derivative
from symstat.calculus.logs import log_of, split_logs
from symstat.calculus.signs import interior, sign
from symstat.calculus.tidy import is_zero, size, tidy
from symstat.core.declaration import Declaration
from symstat.core.notation import hat
from symstat.core.statistics import Indicator, observed_in, statistics_in
from symstat.core.step import Step
from symstat.likelihood.averages import Atoms, average, board_form, for_size, of_one_observation
from symstat.likelihood.decomposition import decompose, log_density
from symstat.likelihood.support import domain_on, support_domain
from symstat.likelihood.trials import Trials, Values, trials
from symstat.theory.loglik import has_closed_score


@dataclass(frozen=True)
class Stage:
    """Some parameters at their best values, for fixed values of those that are still left, and the reason."""

    values: Mapping[sp.Symbol, sp.Expr]
    words: Callable[[], Iterable[Step]]
    # Whether the values solve score equations, with no limit in the way.
    stationary: bool = False
    # Whether the values lie in the parameter space whatever the remaining parameters are.
    safe: bool = True
    remarks: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Search:
    """`solved` gives the parameters that are dealt with, in terms of statistics and the remaining ones."""

    model: Declaration
    atoms: Atoms
    clip: bool = True
    stages: tuple[Stage, ...] = ()
    solved: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    scores: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)

    @property
    def remaining(self) -> tuple[sp.Symbol, ...]:
        return tuple(p for p in self.model.params if p not in self.solved)

    @cached_property
    def kernel(self) -> sp.Expr:
        """The part of one observation's log-density that holds the parameters."""
        parts, plain = decompose(self.model), _folded(self.model) or log_density(self.model)
        if plain.has(Indicator) or (parts.separates and parts.kernel.has(Indicator)):
            return parts.kernel
        return plain.as_independent(*self.model.params, as_Add=True)[1]

    @property
    def is_full_rank(self) -> bool:
        """Whether ℓ is strictly concave in natural parameters, and stationary only where it is so in those."""
        parts = decompose(self.model)
        return parts.full_rank and not parts.ends and not _turns_back(self.model)

    def is_smooth_in(self, p: sp.Symbol) -> bool:
        rough = self.kernel.atoms(sp.Abs, Indicator, sp.Max, sp.Min, sp.floor, sp.ceiling, sp.sign, sp.Piecewise)
        return not any(p in part.free_symbols for part in rough)

    def has_score_equation(self, p: sp.Symbol) -> bool:
        model = self.model
        if not self.is_smooth_in(p) or model.domain[p].discrete or not has_closed_score(model, p):
            return False
        # A parameter that only places an end of the support is never stationary.
        moves_an_end = any(p in end.bound.free_symbols for end in decompose(model).ends)
        return not moves_an_end or bool(observed_in(derivative(self.kernel, p)))

    def score(self, p: sp.Symbol) -> sp.Expr:
        """∂ℓ/∂p over n, at the solved values. By the envelope theorem, this is the slope of the profile."""
        if p not in self.scores:
            gradient = split_logs(derivative(self.kernel, p), support_domain(self.model))
            gradient = gradient.xreplace(self.solved)
            score = average(gradient, set(self.remaining), self.model)
            if self.model.size == 1 and any(p in s.free_symbols for s in statistics_in(score)):
                score = of_one_observation(gradient)
            self.scores[p] = score
        return self.scores[p]

    def after(self, stage: Stage) -> "Search":
        solved = {p: e.xreplace(stage.values) for p, e in self.solved.items()}
        solved = {p: e if e == self.solved[p] else board_form(e, self.atoms) for p, e in solved.items()}
        return replace(self, stages=(*self.stages, stage), solved=solved | dict(stage.values), scores={})

    def point(self, bed: Trials, given: Values) -> Values:
        """The trials' parameters, with these put in and the solved ones following."""
        return bed.values | given | {p: bed(e, given) for p, e in self.solved.items()}

    def with_hats(self, e: sp.Expr, own: sp.Symbol) -> sp.Expr:
        """For display: a long estimate of another parameter is called by its name."""
        long = {p: v for p, v in self.solved.items() if p != own and len(statistics_in(v)) > 1 and v != e}
        for p in sorted(long, key=lambda p: -size(long[p])):
            e = e.subs(long[p], hat(p))
        return e

    def holds(self, condition: sp.Basic) -> bool:
        """Whether an inequality in statistics is proved for all data."""
        named = self.atoms.named(for_size(condition, self.model))
        return named == sp.true or (named != sp.false and decide(named, self.atoms.domain) is True)

    def fixed_limits(self, p: sp.Symbol, upper: bool) -> list[sp.Expr]:
        """The end of the parameter's range, if it is fixed and the likelihood would carry on beyond it."""
        r, bed = self.model.domain[p], trials(self.model)
        end = r.high if upper else r.low
        if not self.clip or end.is_infinite or end.free_symbols & set(self.model.params):
            return []
        with np.errstate(all="ignore"):
            finite = np.isfinite(bed(self.score(p), {p: bed(end)}))
        return [end] if finite.mean() > 0.9 else []

    def clipped(self, value: sp.Expr, lows: Iterable[sp.Expr], highs: Iterable[sp.Expr]) -> sp.Expr:
        """The value, moved to the nearest limit where it could pass one."""
        lows = [low for low in lows if not self.holds(sp.Ge(value, low, evaluate=False))]
        highs = [high for high in highs if not self.holds(sp.Le(value, high, evaluate=False))]
        return sp.Min(sp.Max(value, *lows), *highs)


def _turns_back(model: Declaration) -> bool:
    """Whether a lone weight is not shown to be monotone, as θ² is not."""
    weights = [term.weight for term in decompose(model).random_terms]
    return len(model.params) == 1 and not sign(derivative(weights[0], model.params[0]), interior(model.domain))


def _folded(model: Declaration) -> sp.Expr | None:
    """Two pieces whose logarithms meet at a moving knot and part linearly, as one formula with |x - knot|."""
    if len(model.pieces) != 2 or len(model.variables) > 1 or model.discrete:
        return None
    left, right = sorted(model.pieces, key=lambda piece: piece.region[0].low != support_domain(model)[model.x].low)
    x, knot = model.x, left.region[0].high
    if knot != right.region[0].low or not knot.free_symbols & set(model.params):
        return None
    below, above = (log_of(piece.density, domain_on(model, piece)) for piece in (left, right))
    bend = tidy(derivative(above - below, x), model.domain)
    if x in bend.free_symbols or not is_zero((above - below).xreplace({x: knot}), model.domain):
        return None
    return sp.expand_mul((below + above) / 2) + bend / 2 * abs(x - knot)
