"""Pivots: functions of the data and one parameter whose law is free of every parameter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import sympy as sp

from symstat.calculus.terms import symbols_of
from symstat.core.declaration import Declaration
from symstat.core.notation import Notation, chain, equal, probability_of
from symstat.core.statistics import SampleMean, SampleSum, statistics_in
from symstat.core.step import Step, say
from symstat.estimators.additive import Normal as NormalTerm
from symstat.inference.monotone import ordering, statistic_name
from symstat.inference.sampling_laws import DerivedLaw, SamplingLaw, law_of_statistic, law_of_term
from symstat.likelihood.decomposition import decompose
from symstat.theory.cumulative import cumulative
from symstat.theory.mle import mle
from symstat.theory.named_laws import Beta, Binomial, CountLaw, Gamma, Normal, Student

S = Notation("S", "S")
_UNIFORM = Notation(r"\operatorname{U}(0,1)", "U(0, 1)")


@dataclass(frozen=True)
class Pivot:
    """The quantity falls below `bound(p)` with probability p. For a count the bound is random, and `conservative`."""

    quantity: sp.Expr
    bound: Callable[[sp.Rational], sp.Expr]
    steps: tuple[Step, ...]
    conditions: tuple[sp.Basic, ...] = ()
    conservative: bool = False
    variance: sp.Expr | None = None
    is_chance: bool = False  # the quantity lies between 0 and 1

    def abbreviated(self, e: sp.Expr) -> sp.Expr:
        """For display, with S for the root of the sample variance."""
        if self.variance is None:
            return e
        weight, squares = self.variance.as_independent(SampleSum, as_Add=False)
        s, freedom = sp.Dummy(positive=True), sp.Dummy(positive=True)
        named = e.xreplace({squares: s**2 / weight})
        for n in weight.free_symbols:  # n − 1 cancels under a root only if it is known to be positive
            named = named.xreplace({n: freedom + 1}).xreplace({freedom: n - 1})
        return named.xreplace({s: S})


def pivots(model: Declaration, p: sp.Symbol) -> Iterator[Pivot]:
    """Those that hold no other parameter, best first."""
    if order := ordering(model):
        introduction = say("The statistic {t} is sufficient.", t=order.statistic, random=True)
        yield from _from_a_law(model, p, order.statistic, order.sampling_law, introduction)
        return
    if model.covariates or model.discrete:
        return
    yield from _studentised(model, p)
    for statistic in _within_the_mle(model, p):
        introduction = say("The MLE of {p} rests on {t}.", p=p, t=statistic, random=True)
        yield from _from_a_law(model, p, statistic, law_of_statistic(model, statistic), introduction)


def _within_the_mle(model: Declaration, p: sp.Symbol) -> list[sp.Expr]:
    fit, n = mle(model), model.size
    if fit.status != "closed":
        return []
    estimate = fit.value[p]
    parts = [SampleSum(s.term) if isinstance(s, SampleMean) else s for s in statistics_in(estimate)]
    return parts if len(parts) == 1 else [n * estimate, n / estimate, *parts]


def _from_a_law(
    model: Declaration, p: sp.Symbol, statistic: sp.Expr, found: SamplingLaw | None, introduction: Step
) -> Iterator[Pivot]:
    if found is None or found.symbols & set(model.params) != {p}:
        return
    law, steps = found.law, (introduction, *found.steps)
    if isinstance(law, CountLaw):
        yield _from_a_count(model, statistic, law, steps)
    elif isinstance(law, Normal | Gamma) and p not in sp.Tuple(*law.standard.parameters).free_symbols:
        quantity = law.standardised(statistic)
        step = say(
            "So we have a pivot, whose law is free of {p}:",
            chain(quantity, "~", law.standard.notation),
            p=p,
            random=True,
        )
        yield Pivot(quantity, law.standard.quantile, (*steps, step), found.conditions)
    elif isinstance(law, DerivedLaw) and len(parts := cumulative(law.declaration)) == 1:
        quantity = parts[0].cdf.xreplace({law.declaration.x: statistic})
        sentence = "A continuous statistic put into its own distribution function is uniform, so we have a pivot:"
        step = say(sentence, chain(quantity, "~", _UNIFORM), random=True)
        yield Pivot(quantity, sp.S, (*steps, step), found.conditions, is_chance=True)


def _from_a_count(model: Declaration, count: sp.Expr, law: CountLaw, steps: tuple[Step, ...]) -> Pivot:
    """Keep the values under which neither tail beyond the observed count is too small."""
    quantity, _ = law.at_least(count)

    def bound(p: sp.Rational) -> sp.Expr:
        if p < sp.S.Half:
            return sp.Piecewise((law.at_least(count)[1].quantile(p), count > law.origin), (0, True))
        value = law.at_least(count + 1)[1].quantile(p)
        return sp.Piecewise((value, count < law.parameters[0]), (1, True)) if isinstance(law, Binomial) else value

    t, name = model.fresh("t", "k", integer=True), statistic_name(model)
    step = say(
        "A count has no exact pivot. Keep instead the values under which neither tail, from the observed count "
        "outwards, is too small. Repeated integration by parts gives each tail of {name} as an area under a "
        "continuous law:",
        equal(probability_of(chain(name, ">=", t)), law.at_least(t)[1].cdf(quantity)),
        name=equal(name, count),
        random=True,
    )
    return Pivot(quantity, bound, (*steps, step), conservative=True, is_chance=isinstance(law.at_least(t)[1], Beta))


def _studentised(model: Declaration, p: sp.Symbol) -> Iterator[Pivot]:
    """For the mean of a normal function of the observation, whatever its variance."""
    n = model.size
    for statistic in decompose(model).statistics if n != 1 else ():
        term = law_of_term(model, statistic)
        if term is None or not isinstance(term.law, NormalTerm) or symbols_of(term.law.mean) & set(model.params) != {p}:
            continue
        mean, law = SampleMean(statistic), Student((n - 1,))
        variance = SampleSum((statistic - mean) ** 2) / (n - 1)
        step = say(
            "For a normal sample, {mean} is independent of the sample variance {variance}, which is a multiple of a "
            "chi-squared variable. In their ratio the unknown scale cancels, so we have a pivot:",
            chain((mean - term.law.mean) / (S / sp.sqrt(n)), "~", law.notation),
            mean=mean,
            variance=equal(S**2, variance),
            random=True,
        )
        quantity, conditions = (mean - term.law.mean) / sp.sqrt(variance / n), (sp.Ge(n, 2),) * n.is_Symbol
        normality = (replace(reason, detail=True) for reason in term.explain(model))
        yield Pivot(quantity, law.quantile, (*normality, step), conditions, variance=variance)
