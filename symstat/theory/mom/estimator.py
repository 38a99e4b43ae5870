"""The method of moments."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import sympy as sp

from symstat.calculus.conditions import needed
from symstat.calculus.roots_system import Branch, eliminate
from symstat.core.declaration import Declaration
from symstat.core.notation import Math, Notation, equal, expected, hat
from symstat.core.statistics import SampleMean, statistics_in
from symstat.core.step import Step, say, steps_of
from symstat.likelihood.averages import Atoms, average, board_form, for_size
from symstat.likelihood.trials import Values, inside, tied_trials, trials
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem, undecided
from symstat.theory.loglik import require_parameters
from symstat.theory.mle.check import collapses
from symstat.theory.mom.equations import Moment, points_for, selection
from symstat.theory.mom.solver import MomentSolver

_TITLE = "Method of moments"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_SHARED = say("The lowest moments do not determine the parameters: different values share them.")
Estimates = Mapping[sp.Symbol, sp.Expr]


@theorem(_TITLE)
def mom(model: Declaration) -> Derivation:
    """A dict from each parameter to its estimator or, if that has no closed form, to the equation that it solves."""
    require_parameters(model)
    chosen, passed, obstacle = selection(model)
    if obstacle is None and len(chosen) == len(model.params):
        return _solved(model, chosen, passed)
    if obstacle is None:
        return undecided(_TITLE, _SHARED)
    wanted = expected(obstacle.power)
    if obstacle.total.status == "undecided":
        return undecided(_TITLE, say("The method needs {m}, which could not be derived.", m=wanted))
    verdict = say(
        "The method needs {m}, which does not exist, and so no higher moment does. There is no estimator.", m=wanted
    )
    steps = (*passed, *steps_of(obstacle.total.argument), verdict)
    return Derivation(_TITLE, "nonexistent", None, steps, of_sample(model))


def equated(model: Declaration) -> tuple[sp.Expr, ...]:
    """The functions of an observation whose means the method equates."""
    return tuple(moment.power for moment in selection(model).chosen)


def _solved(model: Declaration, chosen: list[Moment], passed: list[Step]) -> Derivation:
    atoms = Atoms(model)
    equations = [atoms.named(m.value - m.observed) for m in chosen]
    hidden = any(s.free_symbols & set(model.params) for s in atoms.symbols)
    branches = [] if hidden else eliminate(equations, model.params, atoms.domain)
    right = [branch for branch in branches if _recovers(model, chosen, _restored(branch, atoms))]
    others = (_restored(branch, atoms) for branch in branches if branch not in right and not branch.left)
    if any(_is_a_rival(model, chosen, estimates) for estimates in others):
        return undecided(_TITLE, _SHARED)
    branch = right[0] if len(right) == 1 else Branch((), tuple(enumerate(equations)))
    estimates = {p: board_form(e, atoms) for p, e in _restored(branch, atoms).items()}
    if not _recovers(model, chosen, estimates):
        estimates = _restored(branch, atoms)
    conditions = needed([c for moment in chosen for c in moment.total.conditions], model.domain) or ()
    remarks = [say("The moments exist only if {c}.", c=conditions)] if conditions else []
    label = tuple(hat(p, "MOM") for p in model.params)
    left = [(_population_side(chosen[i], estimates, atoms), chosen[i].observed) for i, _ in branch.left]
    unknowns = [p for p in model.params if p not in estimates]
    pending = {p: sp.Eq(*pair, evaluate=False) for p, pair in zip(unknowns, left, strict=True)}
    value = {p: for_size((pending | estimates)[p], model) for p in model.params}

    def argument() -> Iterator[Step]:
        yield from passed
        yield from _steps(model, chosen, branch, atoms, value, several=len(branches) > 1)

    if left:
        solver = MomentSolver(model, left, estimates, conditions)
        return Derivation(_TITLE, "implicit", value, argument, of_sample(model), (), tuple(remarks), label, solver)
    if _can_leave(model, estimates) or collapses(model, estimates) is not None:
        remarks.append(say("For some samples the estimate is undefined or outside the parameter space."))
    return Derivation(_TITLE, "closed", value, argument, of_sample(model), (), tuple(remarks), label)


def _restored(branch: Branch, atoms: Atoms) -> dict[sp.Symbol, sp.Expr]:
    return {p: atoms.restored(e) for p, e in branch.solution.items()}


def _population_side(moment: Moment, estimates: Estimates, atoms: Atoms) -> sp.Expr:
    side = moment.value.xreplace(estimates)
    return side if side == moment.value else atoms.tidied(side)


def _from_exact_moments(model: Declaration, chosen: Sequence[Moment], estimates: Estimates) -> Values:
    """What the formulas give at seeded laws, with each law's own moments in place of the sample's."""
    point, sample = points_for(model, chosen)
    exact = {moment.observed: moment.value for moment in chosen}
    raw = {p: e.xreplace({s: _in_raw_moments(s, model) for s in statistics_in(e)}) for p, e in estimates.items()}
    return point | {p: evaluate(e.xreplace(exact), point, sample) for p, e in raw.items()}


def _is_same(model: Declaration, first: Values, second: Values, tolerance: float) -> np.ndarray:
    return np.all([np.isclose(first[p], second[p], rtol=tolerance, atol=tolerance / 10) for p in model.params], axis=0)


def _recovers(model: Declaration, chosen: Sequence[Moment], estimates: Estimates) -> bool:
    """Whether the formulas, given a law's own moments, return its parameters."""
    hits = _is_same(model, _from_exact_moments(model, chosen, estimates), points_for(model, chosen)[0], 1e-6)
    # Cancellation can spoil a few extreme points.
    return bool(hits.size) and hits.mean() >= 0.9


def _is_a_rival(model: Declaration, chosen: Sequence[Moment], estimates: Estimates) -> bool:
    """Whether the formulas lead from a law to another of the family, with the same moments."""
    (point, sample), other = points_for(model, chosen), _from_exact_moments(model, chosen, estimates)
    rival = inside(model.param_ranges, other, 1e-6) & ~_is_same(model, other, point, 1e-3)
    for moment in chosen if rival.any() else ():
        here, there = (evaluate(moment.value, at, sample) for at in (point, other))
        rival = rival & np.isclose(here, there, rtol=1e-9, atol=0)
        for condition in moment.total.conditions if not model.covariates else ():
            rival = rival & evaluate(condition, other)
    return bool(rival.any())


def _in_raw_moments(statistic: sp.Expr, model: Declaration) -> sp.Expr:
    inner = {s: sp.Dummy() for s in statistics_in(statistic.term)}
    if not inner:
        return statistic
    expanded = average(sp.expand(statistic.term.xreplace(inner)), set(), model)
    return expanded.xreplace({name: s for s, name in inner.items()})


def _can_leave(model: Declaration, estimates: Estimates) -> bool:
    for bed in (trials(model), tied_trials(model)):
        values = bed.values | {p: bed(e) for p, e in estimates.items()}
        counted = bed is trials(model) or np.all([abs(values[p]) < 1e9 for p in estimates], axis=0)
        if np.any(counted & ~inside(model.param_ranges, values, -1e-9)):
            return True
    return False


def _steps(
    model: Declaration, chosen: list[Moment], branch: Branch, atoms: Atoms, value: Estimates, several: bool
) -> Iterator[Step]:
    one = len(chosen) == 1
    hats = {p: hat(p, "MOM") for p in model.params}
    if one and (p := chosen[0].value) in hats and not model.covariates:
        sentence = "The parameter is itself a moment, {moment}, so its estimator is that moment of the sample:"
        yield say(
            sentence, equal(hats[p], value[p]), moment=equal(expected(chosen[0].power), p), result=True, random=True
        )
        return
    yield _equating(model, chosen)
    mean = SampleMean(model.x)
    variance, m2 = SampleMean((model.x - mean) ** 2), Notation(r"\hat m_2", "m̂₂")
    abbreviated = sum(e.count(variance) for e in value.values()) > 1
    if abbreviated:
        hats |= {variance: m2, SampleMean(model.x**2): m2 + mean**2}
    results = [
        equal(*(s.xreplace(hats) for s in e.args)) if e.is_Relational else equal(hats[p], e.xreplace(hats))
        for p, e in value.items()
    ]
    first = branch.substitutions[0] if branch.substitutions and not one else None
    solved: Math = () if first is None else equal(first.symbol, atoms.tidied(atoms.restored(first.value)))
    others = "the other" if len(chosen) == 2 else "the others"
    opening = "" if first is None else f"The {_ORDINALS[min(first.index, 5)]} gives {{s}}. Put that into {others}"
    if first is not None and chosen[first.index].value == first.symbol:
        opening = f"Put the {_ORDINALS[min(first.index, 5)]} into {others}"
    if not branch.left:
        root = ", keeping the root that belongs to the parameter space" * several
        sentence = f"{opening} and solve{root}" if opening else f"Solve{root}"
    elif opening:
        sentence = f"{opening}, which must be solved numerically"
    else:
        sentence = f"No closed form was found, so solve {'it' if one else 'them'} numerically"
    ending = ". With {m}," if abbreviated else ":"
    yield say(sentence + ending, *results, result=True, random=True, s=solved, m=equal(m2, variance))


def _equating(model: Declaration, chosen: list[Moment]) -> Step:
    lines = (equal(m.value, for_size(m.observed, model)) for m in chosen)
    sentence = (
        "Equate {moments}, the lowest moment that determines the parameter, with its sample value"
        if len(chosen) == 1
        else "Equate {moments}, the lowest moments that determine the parameters, with their sample values"
    )
    moments = tuple(equal(expected(m.power)) for m in chosen)
    averaged = ", averaging over the covariates" * bool(model.covariates)
    return say(f"{sentence}{averaged}:", *lines, moments=moments, random=True)
