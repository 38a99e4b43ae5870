"""Priors that the model itself suggests: Jeffreys', and the conjugate prior of an exponential family."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from symstat.calculus.conditions import assuming
from symstat.calculus.logs import positive_factors
from symstat.calculus.matrices import determinant
from symstat.calculus.signs import interior
from symstat.calculus.terms import symbols_of
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain, Range
from symstat.core.errors import SymstatError
from symstat.core.notation import Notation, applied, chain, equal
from symstat.core.statistics import SampleSum
from symstat.core.step import Step, say, steps_of
from symstat.core.symbols import unused_name
from symstat.inference.normalising import mass_of, name_of
from symstat.inference.plug_in import FAILED_CHECK, for_want_of
from symstat.likelihood.averages import Atoms, for_size
from symstat.likelihood.decomposition import decompose, over_sample
from symstat.likelihood.products import exponentiated
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs, of_population, of_size
from symstat.results.theorem import theorem, undecided
from symstat.theory.bound import sample_information
from symstat.theory.information import fisher, information, information_label
from symstat.theory.named_laws import NamedLaw, Normal, Pareto

JEFFREYS, CONJUGATE = "Jeffreys' prior", "Conjugate prior"


@dataclass(frozen=True, eq=False, repr=False)
class Prior(Derivation):
    """The value is a density on the parameter space, with mass 1 if its constant was found.

    `proper` is None where it could not be settled whether the mass is finite.
    """

    proper: bool | None = None
    region: tuple[Range, ...] = ()
    hyperparameters: tuple[Range, ...] = ()


def prior_label(model: Declaration) -> Notation:
    return applied(r"\pi", "π", *model.params)


@theorem(JEFFREYS)
def jeffreys(model: Declaration) -> Derivation:
    found = information(model)
    if found.matrix is None:
        return for_want_of(JEFFREYS, fisher(model), of_population(model), "So Jeffreys' rule gives no prior.")
    whole = sample_information(model, found.matrix) if model.covariates else found.matrix
    atoms = Atoms(model)
    volume = determinant(whole, model.domain)
    if volume == 0:
        why = say("The information is singular, so Jeffreys' rule gives no prior.")
        return Derivation(JEFFREYS, "nonexistent", None, (*steps_of(found.argument), why), of_population(model))
    domain = assuming(model.domain, *found.conditions)
    factors = positive_factors(volume, interior(domain))
    kernel = sp.Mul(*(b ** (e / 2) for b, e in factors if (b**e).free_symbols & set(model.params)))
    region = tuple(domain[p] for p in model.params)
    settled = found.status == "closed" and not symbols_of(kernel) & set(model.covariates)
    mass = mass_of([Piece(region, kernel)], domain) if settled else None
    proper = (
        {"closed": True, "implicit": True, "nonexistent": False}.get(mass.status)
        if mass and not mass.conditions
        else None
    )
    value = tidy(kernel / mass.value, domain) if mass and proper and mass.closed else kernel
    label = prior_label(model)

    def argument() -> Iterator[Step]:
        yield from (replace(step, result=False) for step in steps_of(found.argument))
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


@theorem(CONJUGATE)
def conjugate_prior(model: Declaration) -> Derivation:
    """A family of priors with the shape of the likelihood, and the rule by which the data update it."""
    if not model.params:
        raise SymstatError("this model has no unknown parameter to put a prior on")
    parts = decompose(model)
    if parts.rest != 0 or (parts.ends and not _is_an_upper_bound(model)):
        why = "The likelihood is not a function of a few sums, so there is no finite family that has its shape."
        return undecided(CONJUGATE, say(why))
    taken = list(model.names)
    weights = [*parts.weights, *[parts.b] * (parts.b != 0)]
    gains = [over_sample(t, model.size) for t in parts.statistics] + [model.size] * (parts.b != 0)
    wanted = ["tau"] if len(parts.terms) == 1 else [f"tau_{k + 1}" for k in range(len(parts.terms))]
    symbols = [_new(taken, name) for name in (*wanted, "nu")[: len(weights)]]
    region = model.param_ranges
    if parts.ends:
        symbols.append(_new(taken, "tau", positive=True))
        region = (replace(region[0], low=symbols[-1]),)
    kernel = exponentiated(sp.Add(*(s * w for s, w in zip(symbols, weights, strict=False))))
    updates = [for_size(s + gain, model) for s, gain in zip(symbols, gains, strict=False)]
    updates += [sp.Max(symbols[-1], for_size(end.statistic, model), evaluate=False) for end in parts.ends]
    shape = say(
        "Give the prior the shape that the likelihood has as a function of {p}:",
        chain(
            applied("L", "L", *model.params),
            "propto",
            for_size(exponentiated(over_sample(parts.kernel, model.size)), model),
        ),
        chain(prior_label(model), "propto", kernel),
        p=model.params,
    )
    family = _Family(kernel, region, dict(zip(symbols, updates, strict=True)), shape)
    return _by_name(model, family) or _by_its_exponents(model, family)
