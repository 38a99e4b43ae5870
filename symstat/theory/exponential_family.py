"""Whether a model is an exponential family, and its form if it is."""

from collections.abc import Iterator

import sympy as sp

from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration
from symstat.core.notation import Notation, applied, equal
from symstat.core.step import Step, say
from symstat.likelihood.decomposition import Decomposition, decompose
from symstat.likelihood.products import exponentiated
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided
from symstat.theory.loglik import require_parameters
from symstat.theory.sufficiency import inseparable, is_faithful, minimal_statistic, minimality_steps, numbered

_TITLE = "Exponential family"


@theorem(_TITLE)
def exponential_family(model: Declaration) -> Derivation:
    """True or False. The steps show the form h(x) exp(Σ η(θ) T(x) - A(θ))."""
    require_parameters(model)
    if not is_faithful(model):
        return undecided(_TITLE, say("The separated log-density did not agree with the density."))
    parts, inputs = decompose(model), of_population(model)
    if parts.is_exponential_family:
        return Derivation(_TITLE, "closed", True, lambda: _form(model, parts), inputs)
    if parts.ends:
        moving = "An exponential family has a fixed support. Here the end {b} moves, so this is not one."
        return Derivation(_TITLE, "closed", False, (say(moving, b=parts.ends[0].bound),), inputs)
    reduction = minimal_statistic(model)
    stuck = inseparable(model)
    # On a finite support every family is exponential, with an indicator for each value.
    finite = model.discrete and all(
        r.low.is_finite and r.high.is_finite for piece in model.pieces for r in piece.region
    )
    if reduction is None or not reduction.minimal or finite:
        return undecided(_TITLE, stuck, say("That does not prove that no other way of writing it separates."))
    verdict = say("No fixed number of sums is therefore sufficient, so this is not an exponential family.")
    return Derivation(_TITLE, "closed", False, lambda: (stuck, *minimality_steps(model, reduction), verdict), inputs)


def _form(model: Declaration, parts: Decomposition) -> Iterator[Step]:
    terms, count = parts.random_terms, len(parts.random_terms)
    etas = numbered("η", count, r"\eta")
    ts = [applied(name.latex, name.text, *model.variables) for name in numbered("T", count)]
    normaliser, carrier = applied("A", "A", *model.params), applied("h", "h", *model.variables)
    products = [Notation(r"#0\,#1", "#0 #1", eta, t) for eta, t in zip(etas, ts, strict=True)]
    form = Notation(r"#0\exp\left\{#1-#2\right\}", "#0 exp{#1 − #2}", carrier, sp.Add(*products), normaliser)
    yield say(
        "The support is fixed, and the log-density separates, so the density has the form",
        equal(applied("f", "f", *model.variables, given=model.params), form),
    )
    fixed = parts.kernel - sp.Add(*(w * t for w, t in terms))
    pairs = [(equal(eta, _plain(w, model)), equal(name, t)) for eta, name, (w, t) in zip(etas, ts, terms, strict=True)]
    yield say("where", *pairs, (equal(normaliser, -fixed), equal(carrier, exponentiated(parts.c))), result=True)
    if parts.full_rank:
        yield say(
            "The natural parameter ranges over an interval, so the family has full rank."
            if count == 1
            else "The natural parameters fill an open set, so the family has full rank."
        )
    elif count > len(model.params):
        yield say("There are more natural parameters than free ones, so the family is curved.")


def _plain(weight: sp.Expr, model: Declaration) -> sp.Expr:
    return sp.logcombine(weight, force=True) if weight.is_Add and weight.has(sp.log) else tidy(weight, model.domain)
