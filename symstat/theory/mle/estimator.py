"""The maximum likelihood estimator, with the argument that it is a maximum."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration, remembered
from symstat.core.notation import Math, chain, equal, hat, partial
from symstat.core.printing import text
from symstat.core.step import Step, say
from symstat.likelihood.averages import Atoms, for_size, in_totals
from symstat.likelihood.decomposition import log_likelihood
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem
from symstat.theory.loglik import ELL, likelihood_steps, require_parameters, score_of
from symstat.theory.mle.boundary import with_boundary
from symstat.theory.mle.check import collapses, is_maximum, validity
from symstat.theory.mle.edges import at_a_kink, at_an_end, between_ends
from symstat.theory.mle.implicit import equation_for, implicit_steps
from symstat.theory.mle.integers import at_a_floor
from symstat.theory.mle.peaks import CONCAVE
from symstat.theory.mle.roots import at_a_root, at_an_angle, by_mean_values, complicates, is_idle
from symstat.theory.mle.search import Search, Stage
from symstat.theory.mle.unbounded import why_unbounded

TITLE = "Maximum likelihood"
_INLINE = 32  # characters


def _next_stage(search: Search) -> Stage | None:
    """The rules in order. A root that is free of other parameters comes first, and one with a radical last."""
    for rule in (at_an_end, at_a_kink, at_an_angle, at_a_floor):
        for p in search.remaining:
            if stage := rule(search, p):
                return stage
    if stage := between_ends(search):
        return stage
    if search.stages and len(search.remaining) > 2 and (stage := by_mean_values(search)):
        return stage
    stages = []
    for p in search.remaining:
        if stage := at_a_root(search, p):
            if not stage.values[p].free_symbols & set(search.remaining):
                return stage
            stages.append(stage)
    stages.sort(key=lambda stage: (complicates(search, stage), not stage.safe, sp.count_ops(*stage.values.values())))
    if stages and not complicates(search, stages[0]):
        return stages[0]
    return by_mean_values(search) or next(iter(stages), None)


@remembered
def searched(model: Declaration) -> Search:
    """As far as the likelihood can be maximised by formula."""
    start = Search(model, Atoms(model))
    for search in (start, Search(model, start.atoms, clip=False)):
        while search.remaining and (stage := _next_stage(search)):
            search = search.after(stage)
        if search.remaining or not model.params or collapses(model, search.solved) is not None:
            return search
        if is_maximum(model, search.solved):
            valid = validity(model, search.solved)
            if whole := with_boundary(search, valid, searched) if valid.faces else search:
                return whole
    return start


@remembered
def _profiled(model: Declaration) -> Search:
    """The search up to its first value that could leave the parameter space."""
    full = searched(model)
    search = Search(model, full.atoms)
    for stage in full.stages:
        if not stage.safe:
            return search
        search = search.after(stage)
    return full


def profile(model: Declaration) -> dict[sp.Symbol, sp.Expr]:
    """The best values of some parameters, in terms of statistics and the others: of all, for a closed MLE."""
    search = searched(model)
    return dict((_profiled(model) if search.remaining else search).solved)


def idle_parameters(model: Declaration) -> tuple[sp.Symbol, ...]:
    """The parameters along which the maximised likelihood is flat."""
    search = searched(model)
    return tuple(p for p in search.remaining if is_idle(search, p))


@theorem(TITLE)
def mle(model: Declaration) -> Derivation:
    """A dict from each parameter to its estimator or, if that has no closed form, to the equation that it solves."""
    require_parameters(model)
    search = searched(model)
    label = tuple(map(hat, model.params))
    if not search.remaining:
        limit = collapses(model, search.solved)
        return _closed(search) if limit is None else _collapsed(search, limit)
    if reason := why_unbounded(model):
        return Derivation(TITLE, "nonexistent", None, lambda: (*likelihood_steps(model), reason), of_sample(model))
    if idle := idle_parameters(model):
        return Derivation(TITLE, "nonexistent", None, lambda: ridge_steps(search, idle), of_sample(model))
    equations = {p: equation_for(search, p) for p in search.remaining}
    value = {p: for_size(equations[p] if p in equations else search.solved[p], model) for p in model.params}

    inputs, solver = of_sample(model), Maximiser(model)
    return Derivation(
        TITLE,
        "implicit",
        value,
        lambda: (*stage_steps(search), *implicit_steps(search, value)),
        inputs,
        label=label,
        solver=solver,
    )


@dataclass(frozen=True)
class Maximiser:
    """The MLE of the parameters, or of a target, found numerically. A replicate with no maximum gives nan."""

    model: Declaration
    target: sp.Expr | None = None
    vectorised = True

    def __call__(self, values: Mapping[sp.Symbol, Any], sample: Sample) -> np.ndarray:
        from symstat.likelihood.maximize import maximize

        estimates = np.moveaxis(maximize(self.model, sample, values, profile(self.model)).estimates, -1, 0)
        params = self.model.params
        wanted = self.target if self.target is not None else params if len(params) > 1 else params[0]
        return evaluate(wanted, {**values, **dict(zip(params, estimates, strict=True))})


def _closed(search: Search) -> Derivation:
    model = search.model
    estimates = {p: search.solved[p] for p in model.params}
    value = {p: for_size(in_totals(e, search.atoms), model) for p, e in estimates.items()}
    valid = validity(model, estimates)
    conditions = tuple(for_size(c, model) for c in (*valid.possible, *valid.inside))
    remarks = tuple(remark for stage in search.stages for remark in stage.remarks)

    def argument() -> Iterator[Step]:
        *steps, last = stage_steps(search)
        results = tuple(equal(hat(p), search.with_hats(e, p)) for p, e in value.items())
        yield from (_in_passing(step, results) for step in steps)
        if last.math == results:
            yield replace(last, result=True, random=True)
        else:
            yield _in_passing(last, results)
            yield say("The maximum likelihood estimator is therefore", *results, result=True, random=True)

    label, objective = tuple(map(hat, model.params)), log_likelihood(model) if remarks else None
    return Derivation(
        TITLE, "closed", value, argument, of_sample(model), conditions, remarks, label, objective=objective
    )


def _in_passing(step: Step, results: tuple[Math, ...]) -> Step:
    """An estimate that the box will display stays in its sentence, if it is short."""
    if len(step.math) != 1 or step.math[0] not in results or len(text(step.math[0])) > _INLINE:
        return step
    return replace(step, sentence=step.sentence + " {found}.", math=(), slots={**step.slots, "found": step.math[0]})


def _collapsed(search: Search, limit: sp.Basic) -> Derivation:
    reason = say(
        "With one observation that is {e}, where the family has no law. The likelihood has no maximum.",
        e=equal(hat(limit.lhs), limit.rhs),
    )
    return Derivation(TITLE, "nonexistent", None, lambda: (*stage_steps(search), reason), of_sample(search.model))


def stage_steps(search: Search) -> Iterator[Step]:
    """The log-likelihood, the score equations, and each parameter that was found."""
    model = search.model
    yield from likelihood_steps(model)
    stationary = [p for stage in search.stages if stage.stationary for p in stage.values]
    smooth = [p for p in model.params if p in stationary or (p in search.remaining and search.has_score_equation(p))]
    lines = (chain(partial(ELL, p), "=", for_size(score_of(model, p), model), "=", 0) for p in smooth)
    equations = (
        [say("The score equation is" if len(smooth) == 1 else "The score equations are", *lines)] if smooth else []
    )
    solved = not search.remaining and collapses(model, search.solved) is None
    concave = solved and len(model.params) > 1 and search.is_full_rank
    last_root = next((stage for stage in reversed(search.stages) if stage.stationary), None)
    for stage in search.stages:
        if stage.stationary:
            yield from equations
            equations = []
        yield from stage.words()
        if concave and stage is last_root:
            yield CONCAVE
    yield from equations


def ridge_steps(search: Search, idle: tuple[sp.Symbol, ...]) -> Iterator[Step]:
    yield from stage_steps(search)
    yield say(
        "What is left of {l} does not depend on {p}, so the likelihood has a ridge and no single maximum. "
        "The parameters are not identified: only a function that is constant along the ridge has an MLE.",
        l=ELL,
        p=idle,
    )
