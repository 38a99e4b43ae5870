"""The posterior density and its mean, for a declared prior."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from symstat.calculus.conditions import assuming
from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.errors import SymstatError
from symstat.core.notation import Chain, Notation, applied, chain, equal
from symstat.core.statistics import Indicator
from symstat.core.step import Status, Step, say, steps_of
from symstat.inference.declared_priors import PriorLaw, read_prior
from symstat.inference.normalising import integral_of, mass_of, name_of
from symstat.inference.premises import FAILED_CHECK, also_taking, for_want_of, is_missing, quoted
from symstat.inference.updating import Unplaced, Update
from symstat.likelihood.direct import direct_log_likelihood, mostly_agree
from symstat.likelihood.support import within
from symstat.likelihood.trials import trials
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_likelihood, of_sample
from symstat.results.theorem import theorem, undecided
from symstat.theory.named_laws import NamedLaw

DENSITY, MEAN = "Posterior density", "Posterior mean"


def posterior(model: Declaration, prior: Any, **options: Any) -> Derivation:
    return _density(model, _read(model, prior, options))


def posterior_mean(model: Declaration, prior: Any, target: Any = None, **options: Any) -> Derivation:
    """The Bayes estimator under squared error, of each parameter or of a function of them."""
    return _mean(model, _read(model, prior, options), target)


def _read(model: Declaration, prior: Any, options: dict[str, Any]) -> PriorLaw:
    if unknown := [name for name in options if name not in ("known", "support")]:
        raise SymstatError(f"a prior has no option {unknown[0]!r}: give a hyperparameter's value to numeric or at")
    return read_prior(model, prior, **options)


def prior_label(model: Declaration) -> Notation:
    return applied(r"\pi", "π", *model.params)


def posterior_label(model: Declaration) -> Notation:
    return Notation(r"\pi\left(#0\mid #1\right)", "π(#0 | #1)", model.params, model.variables)


@remembered
def update(model: Declaration, prior: PriorLaw) -> Update:
    return Update(model, prior)


def posterior_law(found: Update) -> NamedLaw | None:
    law = name_of(found.pieces, found.domain) if found.separates else None
    return law and type(law)(tuple(map(found.restored, law.parameters)), found.restored(law.origin))


@remembered
def _integral(model: Declaration, prior: PriorLaw, g: sp.Expr) -> Total:
    """∫ g(θ) π(θ) L(θ) dθ. Where the prior alone gives g a mean, this is finite for almost every sample."""
    found = update(model, prior)
    pieces = _times(g, found.pieces)
    total = mass_of(pieces, found.domain) if found.separates else Total("undecided", sp.nan)
    if total.status == "nonexistent":
        return total
    before = mass_of(_times(g, prior.pieces), found.domain)
    if total.status != "undecided":
        safe = model.discrete and _is_finite(before)
        return total if safe else replace(total, conditions=(*total.conditions, *_off_the_ends(pieces, found)))
    if before.status in ("closed", "implicit"):
        return Total("implicit", integral_of(pieces), before.conditions)
    return replace(total, argument=(say("Whether the integral over the parameters is finite could not be settled."),))


def _is_finite(total: Total) -> bool:
    return total.status in ("closed", "implicit") and not total.conditions


def _off_the_ends(pieces: Sequence[Piece], found: Update) -> Iterator[sp.Basic]:
    """The integrator's conditions are for interior values. But a count can be 0, and the integral may diverge there."""
    held = {s for piece in pieces for s in piece.density.free_symbols} - set(found.model.params)
    for r in (r for r in found.domain if r.symbol in held and not r.discrete):
        for end, closed, strictly in ((r.low, r.low_closed, sp.Gt), (r.high, r.high_closed, sp.Lt)):
            there = [Piece(piece.region, piece.density.xreplace({r.symbol: end})) for piece in pieces]
            if closed and not _is_finite(mass_of(there, found.domain)):
                yield strictly(r.symbol, end, evaluate=False)


def _times(g: sp.Expr, pieces: Sequence[Piece]) -> list[Piece]:
    return [Piece(piece.region, g * piece.density) for piece in pieces]


@theorem(DENSITY)
def _density(model: Declaration, prior: PriorLaw) -> Derivation:
    try:
        found = update(model, prior)
    except Unplaced:
        return undecided(DENSITY, say("The data bound the parameters in a way that is not a range for one of them."))
    if not _is_the_likelihood(model, found.likelihood):
        return undecided(DENSITY, FAILED_CHECK)
    mass, label = _integral(model, prior, sp.S.One), posterior_label(model)
    inputs = also_taking(of_likelihood(model), prior.hyperparameters)
    if mass.status in ("nonexistent", "undecided"):
        ending = [say("So the posterior is improper: it is no law.")] * (mass.status == "nonexistent")
        steps = (*_bayes_steps(model, prior, found), *_mass_steps(found, mass), *ending)
        return Derivation(DENSITY, mass.status, None, steps, inputs)
    law, domain = posterior_law(found), assuming(found.domain, *mass.conditions)
    written = law and law.density(model.params[0])
    parts = []
    for piece in found.pieces:
        ratio = (piece.density / mass.value).xreplace({r.symbol: r.low for r in piece.region if r.is_point})
        density = written or found.restored(tidy(ratio, domain.including(*piece.region)) if mass.closed else ratio)
        parts.append(Piece(tuple(map(found.restored_range, piece.region)), density))
    whole = [piece.region for piece in parts] == [model.param_ranges]
    value = parts[0].density if whole else sp.Add(*(piece.density * Indicator(_place(piece)) for piece in parts))

    def argument() -> Iterator[Step]:
        yield from _bayes_steps(model, prior, found)
        if written:
            assert law is not None
            yield say(
                "In {p} this is the kernel of " + law.meaning + ", which fixes the constant:",
                p=model.params,
                **law.slots,
            )
        else:
            yield from _mass_steps(found, mass)
            yield say("Divide by its mass" + ", which is left to be found numerically" * (not mass.closed) + ":")
        for piece in parts:
            yield say("", equal(label, piece.density), *piece.region, result=True)

    status, conditions = "closed" if written else mass.status, found.on_the_data(*mass.conditions)
    return Derivation(DENSITY, status, value, argument, inputs, conditions, label=label, outside=0.0)


def _place(piece: Piece) -> sp.Basic:
    points = [sp.Eq(r.symbol, r.low) for r in piece.region if r.is_point]
    return sp.And(*points) if len(points) == len(piece.region) else within(piece)


@theorem(MEAN)
def _mean(model: Declaration, prior: PriorLaw, target: sp.Expr | None) -> Derivation:
    density, inputs = _density(model, prior), also_taking(of_sample(model), prior.hyperparameters)
    if is_missing(density):
        return for_want_of(MEAN, density, inputs, "So it has no mean.")
    found, mass = update(model, prior), _integral(model, prior, sp.S.One)
    totals = {g: _integral(model, prior, g) for g in (model.params if target is None else (target,))}
    labels = tuple(
        Notation(r"\operatorname{E}\left[#0\mid #1\right]", "E[#0 | #1]", g, model.variables) for g in totals
    )
    opening = list(quoted(density.steps))
    for label, total in zip(labels, totals.values(), strict=True):
        if total.status in ("nonexistent", "undecided"):
            steps = (*opening, say("Now take {mean}.", mean=label), *_mass_steps(found, total))
            return Derivation(MEAN, total.status, None, steps, inputs)
    needs = [c for total in (mass, *totals.values()) for c in total.conditions]
    closed = mass.closed and all(total.closed for total in totals.values())
    domain = assuming(found.domain, *needs)
    ratios = {g: total.value / mass.value for g, total in totals.items()}
    # The first pass cancels the symbolic powers, and the second the polynomials that they leave.
    means = {g: found.restored(tidy(tidy(e, domain), domain) if closed else e) for g, e in ratios.items()}
    result = say(
        "The mean of that law, which is the Bayes estimate under squared error, is",
        *(equal(label, mean) for label, mean in zip(labels, means.values(), strict=True)),
        result=True,
    )
    value, label = (means, labels) if target is None else (means[target], labels[0])
    status: Status = "closed" if closed else "implicit"
    return Derivation(MEAN, status, value, (*opening, result), inputs, found.on_the_data(*needs), label=label)


def _bayes_steps(model: Declaration, prior: PriorLaw, found: Update) -> Iterator[Step]:
    likelihood, sentence = applied("L", "L", *model.params), "The prior is"
    for piece in prior.pieces:
        yield say(sentence, chain(prior_label(model), "propto", piece.density), *piece.region)
        sentence = ""
    sentence = "By Bayes' theorem the posterior is proportional to the prior times the likelihood. Keep what holds {p}:"
    for piece in found.pieces:
        kernel = sp.powsimp(found.restored(piece.density), combine="exp")
        kernel = kernel if len(found.pieces) > 1 else kernel.as_independent(*model.params, as_Add=False)[1]
        line = chain(
            posterior_label(model),
            "propto",
            Notation(r"#0\,#1", "#0 #1", prior_label(model), likelihood),
            "propto",
            kernel,
        )
        yield say(sentence, line, *map(found.restored_range, piece.region), p=model.params)
        sentence = ""


def _mass_steps(found: Update, total: Total) -> Iterator[Step]:
    """The integrator's steps, with the statistics back in place of their symbols."""

    def restored(math: Any) -> Any:
        if isinstance(math, Notation):
            return type(math)(math.latex, math.text, *map(restored, math.parts), random=math.random)
        if isinstance(math, Chain):
            return replace(math, terms=restored(math.terms))
        if isinstance(math, tuple):
            return tuple(map(restored, math))
        return found.restored(math) if isinstance(math, sp.Basic) else math

    for step in steps_of(total.argument):
        yield replace(step, math=restored(step.math), slots={k: restored(v) for k, v in step.slots.items()})


def _is_the_likelihood(model: Declaration, kernel: sp.Expr) -> bool:
    """Whether the kernel changes with the parameters as the product of the declared densities does."""
    bed = trials(model)
    moved = {p: bed.values[p] * 1.01 for p in model.params if not model.domain[p].discrete}
    with np.errstate(invalid="ignore"):
        ours = bed(sp.log(kernel, evaluate=False), moved) - bed(sp.log(kernel, evaluate=False))
        direct = np.subtract(*(direct_log_likelihood(model, bed.values | at, bed.sample) for at in (moved, {})))
    direct = np.where(np.isfinite(ours), direct, np.nan)
    return not np.isfinite(direct).any() or mostly_agree(ours, direct, 1e-6)
