"""Priors that the model itself suggests: Jeffreys', and the conjugate prior of an exponential family."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symstat.calculus.conditions import assuming, needed
from symstat.calculus.logs import positive_factors
from symstat.calculus.matrices import determinant
from symstat.calculus.signs import interior
from symstat.calculus.terms import symbols_of
from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain, Range
from symstat.core.errors import SymstatError
from symstat.core.notation import Notation, applied, chain, equal
from symstat.core.statistics import Indicator
from symstat.core.step import Step, say, steps_of
from symstat.inference.declared_priors import Prior, PriorLaw
from symstat.inference.normalising import mass_of, name_of
from symstat.inference.posterior import posterior_law, prior_label, update
from symstat.inference.premises import also_taking, as_a, for_want_of, quoted
from symstat.inference.updating import Unplaced, likelihood_kernel
from symstat.likelihood.averages import for_size
from symstat.likelihood.decomposition import Term, decompose, over_sample
from symstat.likelihood.products import exponentiated
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population, of_size
from symstat.results.theorem import theorem, undecided
from symstat.theory.bound import sample_information
from symstat.theory.information import fisher, information, information_label
from symstat.theory.named_laws import Normal

JEFFREYS, CONJUGATE = "Jeffreys' prior", "Conjugate prior"


def jeffreys(model: Declaration) -> Prior:
    return as_a(Prior, _jeffreys(model))


def conjugate_prior(model: Declaration) -> Prior:
    """A family of priors with the shape of the likelihood, and the rule by which the data update it."""
    return as_a(Prior, _conjugate(model))


@theorem(JEFFREYS)
def _jeffreys(model: Declaration) -> Derivation:
    found = information(model)
    if found.matrix is None:
        return for_want_of(JEFFREYS, fisher(model), of_population(model), "So Jeffreys' rule gives no prior.")
    whole = sample_information(model, found.matrix) if model.covariates else found.matrix
    volume = determinant(whole, model.domain)
    if volume == 0:
        why = say("The information is singular, so Jeffreys' rule gives no prior.")
        return Derivation(JEFFREYS, "nonexistent", None, (*steps_of(found.argument), why), of_population(model))
    domain = assuming(model.domain, *found.conditions)
    factors = positive_factors(volume, interior(domain))
    kernel = sp.Mul(*(b ** (e / 2) for b, e in factors if (b**e).free_symbols & set(model.params)))
    region = tuple(domain[p] for p in model.params)
    settled = found.status == "closed" and not symbols_of(kernel) & set(model.covariates)
    mass = _mass(kernel, region, domain) if settled else None
    proper = None if mass is None or mass.conditions or mass.status == "undecided" else mass.status != "nonexistent"
    value = tidy(kernel / mass.value, domain) if mass and proper and mass.closed else kernel
    label = prior_label(model)

    def argument() -> Iterator[Step]:
        yield from quoted(found.argument)
        name = applied("I_n", "Iₙ", *model.params) if model.covariates else information_label(model)
        root = sp.sqrt(name if len(model.params) == 1 else Notation(r"\det #0", "det #0", name))
        yield say(
            "Jeffreys' prior gives the same law in every parametrisation. It is",
            chain(label, "propto", root, "propto", kernel),
            result=value == kernel,
        )
        if mass is None or proper is None:
            yield say("Whether its mass is finite could not be settled.")
        elif not proper:
            yield from steps_of(mass.argument)
            yield say("So its mass is infinite: the prior is improper.")
        elif not mass.closed:
            yield say("Its mass is finite, so the prior is proper. The constant has no closed form.")
        else:
            yield from steps_of(mass.argument)
            yield say("Its mass is {m}, so the prior is proper:", equal(label, value), m=mass.value, result=True)
            if law := name_of([Piece(region, kernel)], domain):
                yield say("This is " + law.meaning + ".", **law.slots)

    inputs = of_population(model) if not symbols_of(kernel) & set(model.covariates) else of_size(model)
    return Prior(
        JEFFREYS, found.status, value, argument, inputs, found.conditions, label=label, proper=proper, region=region
    )


def _mass(kernel: sp.Expr, region: tuple[Range, ...], domain: Domain) -> Total:
    """A factor in one free parameter alone, such as 1/σ, settles it at once if its own mass is infinite."""
    params = {r.symbol for r in region}
    for r in region if len(region) > 1 and not any(r.depends_on & params for r in region) else ():
        own = kernel.as_independent(r.symbol, as_Add=False)[1]
        if symbols_of(own) & params - {r.symbol}:
            continue
        if (alone := mass_of([Piece((r,), own)], domain)).status == "nonexistent":
            how = "It is flat in {p}." if own == 1 else "The parameter {p} enters only through the factor {f}."
            first = say(how, p=r.symbol, f=own)
            return replace(alone, argument=(first, *steps_of(alone.argument)))
    return mass_of([Piece(region, kernel)], domain)


@theorem(CONJUGATE)
def _conjugate(model: Declaration) -> Derivation:
    if not model.params:
        raise SymstatError("this model has no unknown parameter to put a prior on")
    parts = decompose(model)
    if parts.rest != 0:
        return undecided(
            CONJUGATE, say("The likelihood is not a function of a few sums, so no small family has its shape.")
        )
    suffixes = [""] if len(parts.terms) == 1 else [f"_{k + 1}" for k in range(len(parts.terms))]
    gains = {model.fresh(f"tau{k}", f"xi{k}", real=True): term for k, term in zip(suffixes, parts.terms, strict=True)}
    if parts.b != 0:
        gains[model.fresh("nu", "kappa", real=True)] = Term(parts.b, sp.S.One)
    kernel = exponentiated(sp.Add(*(symbol * term.weight for symbol, term in gains.items())))
    if (named := _by_name(model, kernel)) is not None:
        return named
    if parts.ends:
        return undecided(CONJUGATE, say("The support moves with the parameters, and no family was found to follow it."))
    prior = PriorLaw((Piece(model.param_ranges, kernel),), tuple(map(Range, gains)))
    mass = mass_of(prior.pieces, model.domain.including(*prior.hyperparameters))
    rules = (chain(s, "->", s + for_size(over_sample(t.statistic, model.size), model)) for s, t in gains.items())
    steps = [
        _likelihood_step(model),
        say("Give the prior the same shape:", chain(prior_label(model), "propto", kernel), result=True),
        say("The posterior is then in the same family, with the exponents moved by the data:", *rules),
    ]
    proper = mass.status in ("closed", "implicit") or None
    # Of several ways to converge, the simplest is enough.
    simplest = [min(sp.Or.make_args(c), key=sp.count_ops) for c in mass.conditions]
    inputs = also_taking(of_population(model), prior.hyperparameters)
    conditions = (needed(simplest, inputs.domain) or mass.conditions) if proper else ()
    if conditions:
        steps.append(say("The prior is proper for {conditions}.", conditions=conditions))
    return Prior(
        CONJUGATE, "closed", kernel, tuple(steps), inputs, conditions, proper=proper, region=model.param_ranges
    )


def _likelihood_step(model: Declaration) -> Step:
    shape = likelihood_kernel(model) * sp.Mul(*(Indicator(for_size(e.condition, model)) for e in decompose(model).ends))
    return say(
        "As a function of {p}, the likelihood is",
        chain(applied("L", "L", *model.params), "propto", shape),
        p=model.params,
    )


def _by_name(model: Declaration, kernel: sp.Expr) -> Derivation | None:
    """The family in its usual parameters, if the likelihood has the shape of a named law."""
    r, *others = model.param_ranges
    first, second = model.fresh("a", "c", positive=True), model.fresh("b", "d", positive=True)
    if any(end.upper for end in decompose(model).ends) and (r.low, r.high) == (0, sp.oo):
        r = replace(r, low=second)  # the data put a floor under the parameter, so the prior has one too
    shape = None if others or r.discrete else name_of([Piece((r,), kernel)], model.domain)
    if shape is None or shape.origin != 0:
        return None
    if isinstance(shape, Normal):
        first, second = model.fresh("m", "a", real=True), model.fresh("v", "b", positive=True)
    law = type(shape)((first, second))
    density = law.density(r.symbol)
    prior = PriorLaw((Piece((r,), density),), (Range.assumed(first), Range.assumed(second)))
    try:
        after = posterior_law(update(model, prior))
    except Unplaced:
        return None
    if after is None or type(after) is not type(law) or after.origin != 0:
        return None
    label = prior_label(model)
    steps = (
        _likelihood_step(model),
        say(
            "That is the shape of " + law.meaning + ", so take the prior",
            equal(label, density),
            r,
            result=True,
            **law.slots,
        ),
        say(
            "Multiplied by the likelihood it stays in its family:",
            chain(Notation(r"#0\mid #1", "#0 | #1", r.symbol, model.variables), "~", after.notation),
        ),
    )
    inputs = also_taking(of_population(model), prior.hyperparameters)
    conditions = r.inequalities if r != model.param_ranges[0] else ()
    return Prior(CONJUGATE, "closed", density, steps, inputs, conditions, label=label, proper=True, region=(r,))
