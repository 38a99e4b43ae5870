"""What a declaration says about where a maximum can lie: ends that the data set, and kinks."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import sympy as sp

from symstat.calculus.roots import solve_for
from symstat.calculus.signs import sign
from symstat.core.budget import attempt
from symstat.core.declaration import Declaration, remembered
from symstat.core.statistics import SampleStatistic, observed_in
from symstat.likelihood.decomposition import log_density
from symstat.likelihood.support import moving_ends, within

Ends = dict[sp.Symbol, list[sp.Expr]]


@dataclass(frozen=True)
class Limits:
    """Each parameter lies above all its `lows` and below all its `highs`, which hold only those before it in `order`.

    `walls` are conditions for a positive likelihood that limit no one parameter.
    `knots` gives, for a parameter at which the density has a kink, its value there in terms of the observation.
    """

    order: tuple[sp.Symbol, ...]
    lows: Ends
    highs: Ends
    walls: tuple[sp.Basic, ...]
    knots: Ends
    moving: frozenset[sp.Symbol]
    kinked: frozenset[sp.Symbol]


@remembered
def limits(model: Declaration) -> Limits:
    params = set(model.params)
    lows = {r.symbol: [r.low] if r.low != -sp.oo else [] for r in model.param_ranges}
    highs = {r.symbol: [r.high] if r.high != sp.oo else [] for r in model.param_ranges}
    after = {r.symbol: [p for p in model.params if p in r.depends_on] for r in model.param_ranges}
    ends = moving_ends(model)
    walls = [end.condition for end in ends or () if not _limit_a_parameter(end.slack, model, lows, highs, after)]
    if ends is None:
        walls = [sp.Or(*map(within, model.pieces))]
    kinks = [kink for kink in dict.fromkeys(_kinks(log_density(model))) if kink.free_symbols & params]
    knots: Ends = {}
    for param in model.params:
        own = (kink for kink in kinks if kink.free_symbols & params == {param} and observed_in(kink))
        roots = [root for kink in own if (root := _root(kink, param, model)) is not None]
        if roots and not model.domain[param].discrete:
            knots[param] = list(dict.fromkeys(roots))
    moving = frozenset(s for e in (*walls, *(end.slack for end in ends or ())) for s in e.free_symbols & params)
    kinked = frozenset(s for kink in kinks for s in kink.free_symbols & params)
    order = tuple(TopologicalSorter(after).static_order())
    return Limits(order, lows, highs, tuple(walls), knots, moving, kinked)


def _kinks(density: sp.Expr) -> list[sp.Expr]:
    """Expressions that are zero where the density is not smooth."""
    found = []
    for node in sp.preorder_traversal(density):
        if isinstance(node, sp.Abs | sp.sign | sp.Heaviside | sp.floor | sp.ceiling):
            found.append(node.args[0])
        elif isinstance(node, sp.Max | sp.Min | sp.core.relational.Relational):
            found.append(node.args[0] - node.args[1])
    return found


def _root(e: sp.Expr, param: sp.Symbol, model: Declaration) -> sp.Expr | None:
    slope = e.diff(param)
    if param not in slope.free_symbols and slope != 0 and not e.has(sp.floor, sp.ceiling):
        return sp.expand_mul(-e.xreplace({param: sp.S.Zero}) / slope)
    roots = attempt(lambda: solve_for(e, param, model.domain.covering(e)), 0.1)
    return roots[0] if roots and len(roots) == 1 else None


def _limit_a_parameter(slack: sp.Expr, model: Declaration, lows: Ends, highs: Ends, after: Ends) -> bool:
    """Turn slack ≥ 0 into a limit on one parameter, if it can be."""
    involved = [p for p in model.params if p in slack.free_symbols]
    extremes = {e: sp.Dummy(real=True, positive=e.is_positive) for e in slack.atoms(SampleStatistic)}
    slack = slack.xreplace(extremes)
    # The last in which the slack is linear comes first.
    for param in sorted(involved, key=lambda p: (p in slack.diff(p).free_symbols, -involved.index(p))):
        others = [p for p in involved if p != param]
        direction = sign(slack.diff(param), model.domain.covering(slack))
        root = _root(slack, param, model) if direction else None
        if direction and root is not None and _acyclic(after | {param: after[param] + others}):
            (lows if direction > 0 else highs)[param].append(root.xreplace({v: k for k, v in extremes.items()}))
            after[param] += others
            return True
    return False


def _acyclic(after: Ends) -> bool:
    try:
        TopologicalSorter(after).prepare()
    except CycleError:
        return False
    return True
