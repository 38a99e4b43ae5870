"""Entropy, the Kullback–Leibler divergence within the family, and the MLE's consistency from it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import sympy as sp

from symstat.calculus.conditions import assuming, decide
from symstat.calculus.derivative import derivative
from symstat.calculus.signs import interior, sign
from symstat.calculus.tidy import size, tidy
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain
from symstat.core.errors import SymstatError
from symstat.core.notation import Math, Notation, applied, chain, equal, expected, hat
from symstat.core.step import Step, say
from symstat.core.symbols import Squared, unused_name
from symstat.likelihood.decomposition import decompose, log_density
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided
from symstat.theory.expectation import expectation, worked
from symstat.theory.identifiability import identified_by
from symstat.theory.mle import idle_parameters, mle

_ENTROPY, _KL, _CONSISTENCY = "Entropy", "Kullback–Leibler divergence", "Consistency of the MLE"


class _TrueSquare(Squared):
    """sigma2_0, which prints as σ₀²."""

    __slots__ = ()

    @property
    def root_name(self) -> str:
        return self.name.replace("2_", "_")


def _log_f(model: Declaration, params: tuple[sp.Symbol, ...] = ()) -> Notation:
    density = applied("f", "f", *model.variables, given=params)
    return Notation(r"\log #0", "log #0", density)


def _readable(value: sp.Expr, domain: Domain) -> sp.Expr:
    """With logarithms that have the same coefficient joined, as in p₀ log(p₀/p), unless that is longer."""
    if isinstance(value, sp.Piecewise):
        return sp.Piecewise(*((_readable(branch, domain), condition) for branch, condition in value.args))
    logs = sorted((f for f in value.atoms(sp.log) if not f.has(sp.gamma, sp.beta)), key=sp.default_sort_key)
    names = {f: sp.Dummy() for f in logs}
    named, none = value.xreplace(names), dict.fromkeys(names.values(), sp.S.Zero)
    weights = {f: tidy(derivative(named, name), domain) for f, name in names.items()}
    if not logs or any(weight.free_symbols & none.keys() for weight in weights.values()):
        return value
    groups: dict[sp.Expr, sp.Expr] = {}
    for f, weight in weights.items():
        ratios = ((other, tidy(weight / other, domain)) for other in groups)
        other, power = next(((o, r) for o, r in ratios if r in (1, -1, 2, -2)), (weight, 1))
        groups[other] = groups.get(other, 1) * f.args[0] ** power
    joined = [
        -weight * sp.log(1 / inside)
        if sp.fraction(inside)[1] != 1 and sign(weight, domain) == -1
        else weight * sp.log(inside)
        for weight, inside in groups.items()
    ]
    return min(sp.Add(*joined, tidy(named.xreplace(none), domain)), value, key=size)


@theorem(_ENTROPY)
def entropy(model: Declaration) -> Derivation:
    """-E[log f(X)], in nats."""
    surprise, label = -log_density(model), applied("H", "H", *model.variables)
    label = Notation("#0", "#0", label, random=True)
    found = expectation(model, surprise)
    if found.closed:
        found = replace(found, value=_readable(found.value, assuming(model.domain, *found.conditions)))

    def argument() -> Iterator[Step]:
        yield say("The entropy is {h}, and on the support", equal(-_log_f(model), surprise), h=expected(-_log_f(model)))
        yield from worked(model, surprise, label, found)

    value = found.value if found.status in ("closed", "implicit") else None
    return Derivation(_ENTROPY, found.status, value, argument, of_population(model), found.conditions, label=label)


def _true_values(model: Declaration) -> dict[sp.Symbol, sp.Symbol]:
    """θ₀ for each parameter θ."""
    taken, twins = set(model.names), {}
    for p in model.params:
        taken.add(name := unused_name([f"{p.name}_0", f"{p.name}_true"], taken))
        twins[p] = (_TrueSquare if isinstance(p, Squared) else sp.Symbol)(name, **p.assumptions0)
    return twins


def _at_the_truth(model: Declaration, twins: dict[sp.Symbol, sp.Symbol]) -> Declaration:
    """The law at θ₀. The other parameters are its known constants."""
    pieces = (Piece(tuple(r.substitute(twins) for r in p.region), p.density.xreplace(twins)) for p in model.pieces)
    ranges = tuple(replace(r.substitute(twins), symbol=twins[r.symbol]) for r in model.param_ranges)
    known = (*model.known_ranges, *model.param_ranges)
    return replace(model, pieces=tuple(pieces), param_ranges=ranges, known_ranges=known)


def _covering(model: Declaration, twins: dict[sp.Symbol, sp.Symbol]) -> tuple[sp.Basic, ...] | None:
    """When the support at θ holds the support at θ₀; None if that is more than a matter of its two ends."""
    ranges = [r for piece in model.pieces for r in piece.region]
    moving = [r for r in ranges if r.depends_on & twins.keys()]
    if not moving:
        return ()
    joined = all(a.high == b.low and not a.discrete for a, b in pairwise(ranges))
    shifting = any(r.discrete and (r.step != 1 or not r.symbol.is_integer) for r in moving)
    if shifting or any(r.depends_on & set(model.variables) for r in moving):
        return None
    if len(model.pieces) == 1:
        ends = [(end, op) for r in moving for end, op in ((r.low, sp.Le), (r.high, sp.Ge))]
    elif joined and len(model.variables) == 1:
        ends = [(ranges[0].low, sp.Le), (ranges[-1].high, sp.Ge)]
    else:
        return None
    return tuple(op(end, end.xreplace(twins), evaluate=False) for end, op in ends if end.free_symbols & twins.keys())


def _divergence(twins: dict[sp.Symbol, sp.Symbol]) -> Math:
    return Notation(r"D\left(#0\,\|\,#1\right)", "D(#0 ‖ #1)", tuple(twins.values()), tuple(twins))


@theorem(_KL)
def kl(model: Declaration) -> Derivation:
    """The mean, under the true values θ₀, of log f(X; θ₀) - log f(X; θ)."""
    if not model.params:
        raise SymstatError("the divergence compares two values of the parameters, and this model has none")
    twins = _true_values(model)
    truth, covering, label = _at_the_truth(model, twins), _covering(model, twins), _divergence(twins)
    if covering is None:
        return undecided(_KL, say("The support moves in a way that makes two members of the family hard to compare."))
    covering = tuple(c for c in covering if not decide(c, truth.domain))
    ratio = log_density(model).xreplace(twins) - log_density(model)
    found = expectation(truth, ratio, assuming(truth.domain, *covering) if len(covering) == 1 else None)
    if found.closed:
        found = replace(found, value=_readable(found.value, interior(truth.domain)))

    def argument() -> Iterator[Step]:
        log_ratio = _log_f(model, truth.params) - _log_f(model, model.params)
        if covering:
            yield say("The divergence is infinite unless the second support holds the first: {c}.", c=covering)
        yield say("The divergence is the mean, under {truth}, of", equal(log_ratio, ratio), truth=truth.params)
        yield from worked(truth, ratio, label, found)
        if found.status == "nonexistent":
            yield say("So the divergence is infinite.")

    value = found.value if found.status in ("closed", "implicit") else None
    inputs = replace(of_population(model, *truth.params), domain=truth.domain, names=truth.names)
    conditions, outside = (*covering, *found.conditions), float("nan" if found.conditions else "inf")
    return Derivation(_KL, found.status, value, argument, inputs, conditions, label=label, outside=outside)


@theorem(_CONSISTENCY)
def mle_consistency(model: Declaration) -> Derivation:
    """Whether the MLE tends in probability to the true values."""
    divergence, inputs = kl(model), of_population(model)
    if model.covariates:
        return undecided(_CONSISTENCY, say("With covariates, the answer depends on how their values go on."))
    if idle := idle_parameters(model):
        sentence = (
            "The maximised likelihood is flat in {p}, so the parameters are not identified: no estimator is consistent."
        )
        return Derivation(_CONSISTENCY, "closed", False, (say(sentence, p=idle),), inputs)
    features = identified_by(model)
    if features is None:
        return undecided(_CONSISTENCY, say("It could not be shown that different parameters give different laws."))
    if mle(model).status not in ("closed", "implicit") or _may_be_unbounded(model):
        return undecided(_CONSISTENCY, say("The likelihood may be unbounded, and then its maximum estimates nothing."))
    twins = _true_values(model)
    label, ell = _divergence(twins), [applied(r"\ell", "ℓ", *params) for params in (twins.values(), twins)]

    def argument() -> Iterator[Step]:
        fixed = "{params}" if set(features) == set(model.params) else "{features}, and so {params}"
        average = Notation(r"\frac{#0 - #1}{#2}", "(#0 − #1)/#2", *ell, model.size)
        yield say("Write {true} for the truth.", true=tuple(twins.values()))
        sentence = (
            "By the law of large numbers, the mean log-likelihood ratio tends to the Kullback–Leibler divergence:"
        )
        yield say(sentence, chain(average, "->p", label))
        if divergence.status == "closed":
            yield from (replace(step, result=False, detail=not step.result) for step in divergence.steps)
        yield say(
            "By Jensen's inequality {d}, and it is zero only if the two laws are the same.", d=chain(label, ">=", 0)
        )
        yield say(
            f"The law fixes {fixed}. The limit of {{l}} therefore peaks at the true value alone.",
            features=features,
            params=model.params,
            l=Notation(r"\ell/#0", "ℓ/#0", model.size),
        )
        yield say("So the MLE is consistent:", *(chain(hat(p), "->p", true) for p, true in twins.items()), result=True)

    assumed = say("That the peak of the limit is the limit of the peaks takes Wald's conditions, which are assumed.")
    return Derivation(
        _CONSISTENCY, "closed", True, argument, inputs, remarks=() if decompose(model).full_rank else (assumed,)
    )


def _may_be_unbounded(model: Declaration) -> bool:
    """Whether a spike could sit on one observation: at a moving end, or in one component of a mixture."""
    parts = decompose(model)
    if parts.separates or model.discrete:
        return False
    sums = (f for piece in model.pieces for f in sp.Mul.make_args(piece.density) if f.is_Add and f.has(model.x))
    return len(model.params) > 1 and (
        bool(parts.ends) or any(len(f.free_symbols & set(model.params)) > 1 for f in sums)
    )
