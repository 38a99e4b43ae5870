"""The exact law of a statistic, in the form that tests and intervals use: tail areas and quantiles."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from symstat.calculus.terms import symbols_of
from symstat.calculus.total import is_open
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.notation import chain, equal, probability_of
from symstat.core.step import Step, say
from symstat.estimators.laws import law_of
from symstat.estimators.sum_laws import TermLaw, term_law
from symstat.likelihood.decomposition import over_sample
from symstat.theory import named_laws as named
from symstat.theory.cumulative import cumulative, tail_at
from symstat.theory.quantile import quantile


@dataclass(frozen=True)
class DerivedLaw:
    """A continuous law with no table, whose distribution function and quantiles have closed forms."""

    declaration: Declaration

    def cdf(self, t: sp.Expr) -> sp.Expr:
        return tail_at(self.declaration, t)

    def tail(self, t: sp.Expr) -> sp.Expr:
        return tail_at(self.declaration, t, upper=True)

    def quantile(self, p: sp.Expr) -> sp.Expr:
        inverse = quantile(self.declaration)
        return inverse.value.xreplace({inverse.inputs.symbols[-1]: p})


class SamplingLaw(NamedTuple):
    """`conditions` are on the sample size."""

    law: named.TabulatedLaw | DerivedLaw
    steps: tuple[Step, ...]
    conditions: tuple[sp.Basic, ...] = ()

    @property
    def symbols(self) -> set[sp.Symbol]:
        return self.law.quantile(sp.Rational(3, 4)).free_symbols


@remembered
def law_of_term(model: Declaration, term: sp.Expr) -> TermLaw | None:
    """As `term_law`, for one observation at a given value of the covariates."""
    if not model.covariates:
        return term_law(model, term)
    frozen = {z: sp.Symbol(z.name, **z.assumptions0) for z in model.covariates}
    thawed = {symbol: z for z, symbol in frozen.items()}
    single = replace(
        model,
        pieces=tuple(
            Piece(tuple(r.substitute(frozen) for r in p.region), p.density.xreplace(frozen)) for p in model.pieces
        ),
        known_ranges=(*model.known_ranges, *(replace(r, symbol=frozen[r.symbol]) for r in model.covariate_ranges)),
        covariate_ranges=(),
    )
    if (found := term_law(single, term.xreplace(frozen))) is None:
        return None
    law = type(found.law)(*(e.xreplace(thawed) for e in vars(found.law).values()))
    return TermLaw(term, law, found.shift.xreplace(thawed), found.step.xreplace(thawed))


def law_of_sum(model: Declaration, term: TermLaw) -> SamplingLaw | None:
    """The law of Σ term.standard. Observations add if they differ in the first parameter alone, or are normal."""
    kind, (first, *rest) = term.law.kind, vars(term.law).values()
    if not issubclass(kind, named.TabulatedLaw):
        return None
    if kind is named.Normal:
        rest = [over_sample(rest[0], model.size)]
    elif any(symbols_of(e) & set(model.covariates) for e in rest):
        return None
    law = kind((over_sample(first, model.size), *rest))
    added = say(
        "The observations are independent, so their moment generating functions multiply, and",
        chain(over_sample(term.standard, model.size), "~", law.notation),
        random=True,
    )
    return SamplingLaw(law, (*term.explain(model), *[added] * (model.size != 1)))


def law_of_statistic(model: Declaration, statistic: sp.Expr, law: Declaration | None = None) -> SamplingLaw | None:
    """For a continuous statistic. `law` is its declaration, if that is already at hand."""
    law = law or (None if model.covariates else law_of(model, statistic))
    if law is None or law.discrete:
        return None
    least = law.domain[model.size].low if model.size.is_Symbol else 1
    conditions = (sp.Ge(model.size, least),) if least != 1 else ()
    piece, *others = law.pieces
    found = None if others else named.recognise(piece.density, piece.region[0], law.domain)
    if isinstance(found, named.Normal | named.Gamma):
        sentence = "Its exact law is" + ", by shape and rate," * isinstance(found, named.Gamma)
        return SamplingLaw(found, (say(sentence, chain(statistic, "~", found.notation), random=True),), conditions)
    if any(is_open(part.cdf) for part in cumulative(law)) or quantile(law).status != "closed":
        return None
    t = model.fresh("t", "u", real=True)
    shown = (
        (equal(probability_of(chain(statistic, "<=", t)), part.cdf.xreplace({law.x: t})), replace(part.range, symbol=t))
        for part in cumulative(law)
    )
    return SamplingLaw(DerivedLaw(law), (say("Its distribution function is", *shown),), conditions)
