"""Exact confidence intervals, by solving for the parameter between two quantiles of a pivot."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from symstat.calculus.conditions import decide
from symstat.calculus.derivative import derivative
from symstat.calculus.roots import solve_for
from symstat.calculus.signs import interior, sign
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration
from symstat.core.domain import Domain, Range
from symstat.core.levels import percent
from symstat.core.notation import Notation, equal, probability_of
from symstat.core.step import Step, say
from symstat.estimators.checks import Simulation, holds_up, is_centred, simulations
from symstat.estimators.limits import limit_at
from symstat.estimators.terms import holds
from symstat.inference.levels import between
from symstat.inference.pivots import Pivot, S, pivots
from symstat.likelihood.averages import Atoms
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem, undecided

TITLE = "Exact interval"
_CHECKED_TAIL = sp.Rational(1, 5)  # wide enough for a simulation to measure


class _Inverted(NamedTuple):
    """The target, in terms of the value q of the pivot. `rises` says whether it grows with q.

    Where no value of the parameter gives q, an end stops at an edge of the parameter space: `edges` pairs the target
    there with the condition on q.
    """

    pivot: Pivot
    target: sp.Expr
    q: sp.Symbol
    rises: bool
    edges: tuple[tuple[sp.Expr, sp.Basic], ...]

    def ends(self, tail: sp.Rational) -> tuple[sp.Expr, ...]:
        levels = (tail, 1 - tail) if self.rises else (1 - tail, tail)
        return tuple(self._at(self.pivot.bound(p)) for p in levels)

    def _at(self, bound: sp.Expr) -> sp.Expr:
        if not bound.is_Piecewise:
            return self._stopped(self.target.xreplace({self.q: bound}), bound)
        (inner, where), (extreme, _) = bound.args
        side = "+" if extreme == 0 else "-"
        last = self._stopped(sp.limit(self.target, self.q, extreme, side), extreme)
        return sp.Piecewise((self._at(inner), where), (last, True))

    def _stopped(self, value: sp.Expr, bound: sp.Expr) -> sp.Expr:
        return sp.Piecewise(*((edge, beyond.xreplace({self.q: bound})) for edge, beyond in self.edges), (value, True))


@theorem(TITLE)
def exact_interval(model: Declaration, target: sp.Expr | None, level: sp.Rational) -> Derivation:
    """The two ends, with equal tails; or a dict of them if there are several parameters and no target."""
    found = {}
    for g in model.params if target is None else (target,):
        if (inverted := _invert(model, g)) is None:
            hint = " Name another parameter as the target." * (target is None and len(model.params) > 1)
            return undecided(TITLE, say("No pivot was found that can be solved for {g}." + hint, g=g))
        found[g] = inverted
    tail = (1 - level) / 2
    ends = {g: inverted.ends(tail) for g, inverted in found.items()}

    def argument() -> Iterator[Step]:
        said: list[Step] = []
        for g, inverted in found.items():
            pivot, chance = inverted.pivot, percent(level)
            yield from (step for step in pivot.steps if step not in said)
            said += pivot.steps
            if pivot.conservative:
                sentence = (
                    "Set each tail to {tail} and solve. These ends enclose {g} with probability at least {level}:"
                )
            else:
                inequality = between(pivot.abbreviated(pivot.quantity), pivot.bound(tail), pivot.bound(1 - tail))
                yield say(
                    "Take the quantiles that leave {tail} in each tail:",
                    equal(probability_of(inequality), float(level)),
                    tail=percent(tail),
                    random=True,
                )
                sentence = "Solve for {g}. This interval covers it with probability {level}, whatever the sample size:"
            named = (Notation(f"{{#0}}_{side}", f"#0_{side}", g) for side in "LU")
            low, high = map(pivot.abbreviated, ends[g])
            shown = tuple(map(equal, named, (low, high))) if pivot.conservative else (between(g, low, high),)
            if pivot.variance is not None:
                shown += (equal(S**2, pivot.variance),)
            yield say(sentence, *shown, g=g, tail=percent(tail), level=chance, result=True, random=True)

    conditions = tuple(dict.fromkeys(c for inverted in found.values() for c in inverted.pivot.conditions))
    value = ends if len(ends) > 1 else next(iter(ends.values()))
    return Derivation(TITLE, "closed", value, argument, of_sample(model), conditions)


def _invert(model: Declaration, target: sp.Expr) -> _Inverted | None:
    p, *others = (p for p in model.params if p in target.free_symbols)
    if others or not (slope := sign(derivative(target, p), interior(model.domain))):
        return None
    for pivot in pivots(model, p):
        atoms = Atoms(model)
        quantity = atoms.named(pivot.quantity)
        q = (
            sp.Dummy("q", real=True)
            if pivot.bound(_CHECKED_TAIL).could_extract_minus_sign()
            else sp.Dummy(positive=True)
        )
        span = Range(q, sp.S.Zero, sp.S.One) if pivot.is_chance else Range.assumed(q)
        domain = interior(atoms.domain.including(span))
        for root in solve_for(quantity - q, p, domain) or ():
            value = _neat(target.xreplace({p: root}), q, domain)
            known = sign(derivative(root, q), domain) or sign(derivative(quantity, p), domain)
            for direction in (known,) if known else (1, -1):
                rises = direction * slope > 0
                unbroken = _is_unbroken(value, q, domain) and sign(derivative(value, q), domain)
                edges = () if unbroken else _edges(p, target, quantity, q, direction, domain)
                if edges is None or holds(sp.Tuple(*edges), model.params):
                    continue
                edges = tuple((edge, atoms.restored(beyond)) for edge, beyond in edges)
                inverted = _Inverted(pivot, atoms.restored(value), q, rises, edges)
                if holds_up(_covers(inverted, target, s) for s in simulations(model, pivot.conditions)):
                    return inverted
    return None


def _is_unbroken(value: sp.Expr, q: sp.Symbol, domain: Domain) -> bool:
    """Whether the formula is real and continuous at every q."""
    powers = [e for e in value.atoms(sp.Pow) if e.base.has(q)]
    positive = [e.base for e in powers if not e.exp.is_integer] + [e.args[0] for e in value.atoms(sp.log) if e.has(q)]
    return (
        all(isinstance(f, sp.exp | sp.log) for f in value.atoms(sp.Function) if f.has(q))
        and all(sign(e, domain) == 1 for e in positive)
        and all(sign(e.base, domain) for e in powers if not e.exp.is_positive)
    )


def _edges(
    p: sp.Symbol, target: sp.Expr, quantity: sp.Expr, q: sp.Symbol, direction: int, domain: Domain
) -> tuple[tuple[sp.Expr, sp.Basic], ...] | None:
    """The target at each edge of the parameter space that q can pass. `direction` is that of p as q grows."""
    found = []
    for end, side, outwards in ((domain[p].low, "+", -direction), (domain[p].high, "-", direction)):
        reach, edge = (limit_at(e, p, end, side, domain) for e in (quantity, target))
        if reach is None or reach.has(sp.zoo):
            return None
        if reach.has(sp.oo, -sp.oo):
            continue
        beyond = sp.Ge(q, reach) if outwards > 0 else sp.Le(q, reach)
        if decide(beyond, domain) is not False:
            if edge is None or edge.has(sp.zoo):
                return None
            found.append((edge, beyond))
    return tuple(found)


def _neat(value: sp.Expr, q: sp.Symbol, domain: Domain) -> sp.Expr:
    """As a centre and a multiple of q, where it is one."""
    slope = tidy(derivative(value, q), domain)
    if q in slope.free_symbols:
        return min(value, tidy(value, domain), key=sp.count_ops)
    return tidy(value.xreplace({q: sp.S.Zero}), domain) + slope * q


def _covers(inverted: _Inverted, target: sp.Expr, simulation: Simulation) -> bool | None:
    """Whether each end is on the wrong side of the truth as often as it should be, in simulated samples."""
    low, high = (simulation(end) for end in inverted.ends(_CHECKED_TAIL))
    truth, tail = simulation(target), float(_CHECKED_TAIL)
    misses = (~(low <= truth) - tail, ~(truth <= high) - tail)
    return all((inverted.pivot.conservative and miss.mean() < 0) or is_centred(miss) for miss in misses)
