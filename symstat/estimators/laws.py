"""The exact law of a statistic."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy as sp

from symstat.calculus.integrate import total
from symstat.calculus.terms import linear
from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Range
from symstat.core.errors import SymstatError
from symstat.core.notation import applied, chain, equal, probability_of
from symstat.core.statistics import Observation, SampleMedian, statistics_in
from symstat.core.step import Step, say, steps_of
from symstat.estimators.checks import Simulation, holds_up, is_centred, simulations
from symstat.estimators.conditions import defined_for, merged
from symstat.estimators.forms import in_sums
from symstat.estimators.order_reductions import in_ranks, on_own_scale, order_reductions
from symstat.estimators.reduction import Reduction, declared, new_variable
from symstat.estimators.sum_reductions import sum_reductions
from symstat.estimators.wording import estimator_name, introduce
from symstat.numerics.quadrature import quadrature
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_size
from symstat.results.theorem import theorem, undecided
from symstat.theory.named_laws import recognise
from symstat.theory.transform import transform

_TITLE = "Sampling distribution"


def _reductions(model: Declaration, statistic: sp.Expr) -> Iterator[Reduction]:
    n, statistic = model.size, in_sums(model, statistic)
    if not statistics_in(statistic) or not model.pieces:
        return
    yield from _one_observation(model, statistic)
    yield from (_mixed(model, r) if len(r.laws) == 2 else r for r in sum_reductions(model, statistic))
    if (scaled := on_own_scale(model, statistic)) and (n.is_odd is not False or not statistic.has(SampleMedian)):
        ranked = in_ranks(*scaled, middle=((n + 1) / 2,))
        yield from order_reductions(scaled[0], ranked, density_first=True)


def _one_observation(model: Declaration, statistic: sp.Expr) -> Iterator[Reduction]:
    found = statistics_in(statistic)
    if all(isinstance(s, Observation) and s.index == found[0].index for s in found) and not model.covariates:
        law = replace(declared(model, model.pieces[0].region, sp.S.One), pieces=model.pieces)
        yield Reduction(statistic.xreplace({s: s.term for s in found}), (law,), ())


def _mixed(model: Declaration, reduction: Reduction) -> Reduction:
    """A statistic that is linear in a normal variable, as Student's ratio is: integrate the other variable out."""
    first, second = reduction.laws
    line, w = linear(reduction.expression, first.x), new_variable(model, "w", "g", real=True)
    if line is None or first.pieces[0].region[0] != Range(first.x):
        return reduction
    given = first.pieces[0].density.xreplace({first.x: (w - line[0]) / line[1]}) / abs(line[1])
    density = total(given * second.pieces[0].density, second.pieces[0].region[0], second.domain.covering(w))
    if not density.closed or density.conditions:
        return reduction
    step = say(
        "Given {q}, the statistic {w} is a linear function of {t}. Average its conditional density over {q}.",
        q=second.x,
        w=equal(estimator_name(model), reduction.expression),
        t=first.x,
        random=True,
    )
    law = declared(model, [Range(w)], density.value, reduction.least)
    return Reduction(w, (law,), lambda: (*steps_of(reduction.argument), step), reduction.least)


def _conditions(model: Declaration, statistic: sp.Expr, reduction: Reduction) -> tuple[sp.Basic, ...] | None:
    odd = [sp.Eq(sp.Mod(model.size, 2), 1)] if statistic.has(SampleMedian) else []
    return merged(model, [model.size >= reduction.least, *odd, *defined_for(model, statistic)])


@remembered
def _law(model: Declaration, statistic: sp.Expr) -> tuple[Reduction, Declaration, sp.Expr] | None:
    """A reduction, a law, and the statistic in that law's variable: the variable itself, unless it counts."""
    for reduction in _reductions(model, statistic):
        conditions = _conditions(model, statistic, reduction)
        if len(reduction.variables) != 1 or conditions is None:
            continue
        (law,), function = reduction.laws, reduction.expression
        if function != law.x and not law.discrete:
            try:
                law = transform(law, function, new_variable(model, "w", "g").name)
            except SymstatError:  # no inverse was found
                continue
            function = law.x
        if holds_up(_fits(law, function, statistic, s) for s in simulations(model, conditions)):
            return reduction, law, function
    return None


def _fits(law: Declaration, function: sp.Expr, statistic: sp.Expr, simulation: Simulation) -> bool | None:
    """Compare the mean of a bounded function, centred and scaled to the simulated values, with its quadrature."""
    values = simulation(statistic)
    low, high = np.quantile(values, [0.2, 0.8], method="nearest")
    if not 0 < high - low < np.inf:
        return None
    bump = 1 / (1 + ((function - float(low)) / float(high - low)) ** 2)
    means = [quadrature(bump * piece.density, piece.region, simulation.point) for piece in law.pieces]
    return (
        None if None in means else is_centred(1 / (1 + ((values - low) / (high - low)) ** 2) - sum(filter(None, means)))
    )


def law_of(model: Declaration, statistic: sp.Expr) -> Declaration | None:
    """The statistic's law, as a model that is observed once, and has the sample size among its known constants."""
    found = _law(model, statistic)
    if found is None or statistic.has(SampleMedian):
        return None
    _, law, function = found
    if function == law.x:
        return law
    shift = function - law.x
    if shift.has(law.x):
        return None
    (piece,) = law.pieces
    region = replace(piece.region[0], low=piece.region[0].low + shift, high=piece.region[0].high + shift)
    return replace(law, pieces=(replace(piece, region=(region,), density=piece.density.subs(law.x, law.x - shift)),))


@theorem(_TITLE)
def distribution(model: Declaration, statistic: sp.Expr) -> Derivation:
    """The statistic's density; for a function of a count, the probability of its value at each count."""
    found = _law(model, statistic)
    if found is None or len(found[1].pieces) > 1:
        why = say("It is not a function of one sum or order statistic with a law that could be found.")
        return undecided(_TITLE, introduce(model, statistic), why)
    reduction, law, function = found
    (piece,), w = law.pieces, estimator_name(model)
    support, point = piece.region[0], {law.x: sp.Symbol(law.x.name, real=True)}
    density, counts = piece.density.xreplace(point), law.discrete and function != law.x
    label = applied("f_{" + w.name + "}", f"f_{w}", point[law.x])
    if law.discrete:
        label = probability_of(equal(law.x if counts else w, point[law.x]))

    def argument() -> Iterator[Step]:
        yield introduce(model, statistic)
        yield from steps_of(reduction.argument)
        how, slots = "So", {"w": equal(w, reduction.expression), "value": function.xreplace(point)}
        if reduction.expression != reduction.laws[0].x:
            how = (
                "Now {w}, so it is {value} on an event of probability"
                if counts
                else "Now {w}. By a change of variable,"
            )
        where = replace(support, symbol=point[law.x])
        yield say(how, equal(label, density), where, result=True, random=True, **slots)
        named = None if counts else recognise(piece.density, support, law.domain)
        if named is not None:
            yield say("That is, {law}.", law=chain(w, "~", named.notation))

    inside = (limit.xreplace(point) for limit in support.inequalities)
    lattice = [sp.Eq(sp.Mod(point[law.x] - support.low, support.step), 0)] if law.discrete else []
    conditions = (*(_conditions(model, statistic, reduction) or ()), *inside, *lattice)
    return Derivation(_TITLE, "closed", density, argument, of_size(model, point[law.x]), conditions, label=label)
