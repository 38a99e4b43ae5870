"""The factorisation theorem, and when the statistic that it gives is minimal."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import sympy as sp

from symstat.calculus.conditions import decide
from symstat.calculus.signs import sign
from symstat.core.declaration import Declaration, remembered
from symstat.core.notation import Notation, applied, equal, underbrace
from symstat.core.printing.escaping import SUBSCRIPTS
from symstat.core.statistics import Indicator, OrderStatistics, SampleProduct, SampleSum
from symstat.core.step import Step, say
from symstat.likelihood.averages import for_size
from symstat.likelihood.decomposition import decompose, over_sample
from symstat.likelihood.direct import direct_log_densities, mostly_agree
from symstat.likelihood.products import exponentiated
from symstat.likelihood.support import End, support_domain
from symstat.likelihood.trials import trials
from symstat.likelihood.unseparated import revealed, singular_part, tells_apart
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem, undecided
from symstat.theory.loglik import require_parameters

_TITLE = "Sufficiency"
_T = Notation("T", "T")
_MARKS = {
    "kink": "the term {e} puts a kink or a jump in the log-likelihood at each observation",
    "branch": "the term {e}, continued to complex parameters, has a singularity that locates its observation",
    "exponential": "the terms {e} for different observations are linearly independent functions of the parameters",
}


@dataclass(frozen=True)
class Reduction:
    """Statistics that are jointly sufficient, and whether they were shown to be minimal."""

    statistics: tuple[sp.Expr, ...]
    minimal: bool


def is_faithful(model: Declaration) -> bool:
    """Whether the decomposition adds up to the declared log-density, at seeded points."""
    point = trials(model).observations
    return mostly_agree(evaluate(decompose(model).log_density, point), direct_log_densities(model, point), 1e-7)


@remembered
def minimal_statistic(model: Declaration) -> Reduction | None:
    """The coarsest sufficient statistic that the decomposition yields, or None if it leaves the sample whole."""
    parts = decompose(model)
    if not parts.separates:
        u = revealed(model)
        if u is None:
            return None
        return Reduction((OrderStatistics(u),), singular_part(model) is not None and tells_apart(model, u))
    extremes = [_visible_extreme(model, end) for end in parts.ends]
    statistics = (*(SampleSum(term.statistic) for term in parts.random_terms), *(e for e, _ in extremes))
    seen = all(visible for _, visible in extremes) and all(_passes_every_value(model, end) for end in parts.ends)
    return Reduction(statistics, parts.independent and seen and _ends_are_distinct(model))


def _visible_extreme(model: Declaration, end: End) -> tuple[sp.Expr, bool]:
    """The extreme as far as the parameters can feel it: with θ ≥ 1, all samples below 1 look alike."""
    bound, inward = end.bound, -1 if end.upper else 1
    for r in reversed(model.domain.ranges):
        if r.symbol in model.params and r.symbol in bound.free_symbols:
            direction = sign(bound.diff(r.symbol), model.domain)
            if not direction:
                return end.statistic, False
            bound = bound.xreplace({r.symbol: r.high if direction == inward else r.low})
            if bound.has(sp.oo, -sp.oo, sp.zoo, sp.nan):
                return end.statistic, True
    if decide((sp.Ge if end.upper else sp.Le)(end.term, bound, evaluate=False), support_domain(model)):
        return end.statistic, True
    return (sp.Max if end.upper else sp.Min)(end.statistic, bound), True


def _ends_are_distinct(model: Declaration) -> bool:
    """Two ends that push a parameter the same way show only the tighter, unless a free centre can favour either."""
    pushes = [
        {(p, sign(end.slack.diff(p), model.domain)) for p in model.params if p in end.bound.free_symbols}
        for end in decompose(model).ends
    ]
    for first, second in combinations(pushes, 2):
        if first & second and not any(not model.domain[p].inequalities for p, _ in first ^ second):
            return False
    return True


def _passes_every_value(model: Declaration, end: End) -> bool:
    """An end that moves in jumps shows only which two jumps the extreme lies between."""
    whole = [p for p in model.params if p in end.bound.free_symbols and model.domain[p].discrete]
    return not whole or (model.discrete and any(abs(end.bound.diff(p)) * model.domain[p].step == 1 for p in whole))


@theorem(_TITLE)
def sufficient(model: Declaration) -> Derivation:
    """A tuple of jointly sufficient statistics. A note says if they were not shown to be minimal."""
    require_parameters(model)
    if not is_faithful(model):
        return undecided(_TITLE, say("The separated log-density did not agree with the density."))
    rows = OrderStatistics(sp.Tuple(*model.variables, *model.covariates))
    reduction = minimal_statistic(model) or Reduction((rows,), minimal=False)
    value = tuple(dict.fromkeys(for_size(s, model) for s in reduction.statistics))
    remarks = () if reduction.minimal else (say("The statistic is sufficient, but was not shown to be minimal."),)

    def argument() -> Iterator[Step]:
        yield from factorisation_steps(model, reduction)
        yield from minimality_steps(model, reduction)
        claim = "So a minimal sufficient statistic is" if reduction.minimal else "A sufficient statistic is"
        yield say(claim, equal(_T, value if len(value) != 1 else value[0]), result=True, random=True)

    return Derivation(
        _TITLE, "closed", value, argument, of_sample(model), remarks=remarks, label=_T, up_to_bijection=True
    )


def numbered(letter: str, count: int, latex: str | None = None) -> list[Notation]:
    """T alone, or T₁, T₂ and so on."""
    latex, lowered = latex or letter, str.maketrans(SUBSCRIPTS)
    names = [Notation(f"{latex}_{{{k}}}", letter + str(k).translate(lowered)) for k in range(1, count + 1)]
    return [Notation(latex, letter)] if count == 1 else names


def inseparable(model: Declaration) -> Step:
    return say(
        "In the log-density, the term {r} does not separate into functions of the parameters times functions of "
        "the data.",
        r=decompose(model).rest,
    )


def factorisation_steps(model: Declaration, reduction: Reduction) -> Iterator[Step]:
    parts, size = decompose(model), model.size
    if not parts.separates:
        u = reduction.statistics[0].term
        through = (
            ""
            if u == model.x or isinstance(u, sp.Tuple)
            else "The likelihood depends on each observation only through {u}. "
        )
        yield inseparable(model)
        yield say(
            through + "The order of the factors in the likelihood does not matter, so by the factorisation theorem "
            "the sorted values are sufficient.",
            u=u,
        )
        return
    names = numbered("T", len(reduction.statistics))
    random = parts.random_terms
    fixed = sp.Add(*(w * t for w, t in parts.terms if (w, t) not in random), parts.b, parts.rest)
    exponent = over_sample(fixed, size) + sp.Add(
        *(term.weight * name for term, name in zip(random, names, strict=False))
    )
    bounds = [
        Indicator(end.condition.func(end.bound, name, evaluate=False))
        for end, name in zip(parts.ends, names[len(random) :], strict=True)
    ]
    g = sp.Mul(exponentiated(exponent), *bounds)
    constant, carrier = (exponentiated(parts.c) * _fixed_support(model)).as_independent(*model.variables, as_Add=False)
    h = _repeated(constant, size) * (SampleProduct(carrier) if carrier != 1 else 1)
    sample = (
        Notation(r"#0_1,\dots,#0_{#1}", "#0₁, …, #0ₙ", model.x, size)
        if len(model.variables) == 1
        else Notation(r"\text{data}", "data")
    )
    labelled = Notation(
        r"#0\;#1",
        "#0 · #1",
        underbrace(g, applied("g", "g", *names, given=model.params)),
        underbrace(for_size(h, model), applied("h", "h", sample)),
    )
    definitions = tuple(equal(name, for_size(s, model)) for name, s in zip(names, reduction.statistics, strict=True))
    yield say(
        "With {d}, the joint density factorises:", equal(applied("L", "L", *model.params), labelled), d=definitions
    )
    yield say(
        "The factor {h} is free of the parameters, and {g} depends on the data only through {t}, "
        "which by the factorisation theorem is sufficient.",
        h=Notation("h", "h"),
        g=Notation("g", "g"),
        t=names[0] if len(names) == 1 else sp.Tuple(*names),
    )


def _repeated(constant: sp.Expr, size: sp.Expr) -> sp.Expr:
    """The constant to the power n, as 2^(−n) or (2π)^(−n/2) if it is the reciprocal of such a number."""
    for root in (1, 2):
        whole, rest = (constant**-root).as_coeff_Mul()
        if whole.is_Integer and whole > 0 and rest in (1, sp.pi):
            return (whole * rest) ** (-size / root)
    return constant**size


def _fixed_support(model: Declaration) -> sp.Expr:
    """The indicator of the ends of a continuous support that do not move."""
    domain = support_domain(model)
    limits = [c for v in model.variables for c in domain[v].inequalities if not c.free_symbols & set(model.params)]
    return sp.S.One if model.discrete else Indicator(sp.And(*limits))


def minimality_steps(model: Declaration, reduction: Reduction) -> Iterator[Step]:
    parts = decompose(model)
    criterion = "If the likelihood ratio of two samples is free of the parameters, they share that statistic, because "
    if not reduction.minimal or not reduction.statistics:
        return
    if not parts.separates:
        kind, mark = singular_part(model) or ("", parts.rest)
        yield say("Nothing less will do, because the likelihood determines these values: " + _MARKS[kind] + ".", e=mark)
        return
    weights = tuple(term.weight for term in parts.random_terms)
    reasons = [
        "the set on which the likelihood is positive determines "
        + ("the extremes" if len(parts.ends) > 1 else "the extreme")
    ] * bool(parts.ends)
    if weights:
        reasons.append(
            "the coefficient {w} in {log_g} is not constant"
            if len(weights) == 1
            else "no combination of the coefficients {w} in {log_g} is constant"
        )
    yield say(
        criterion + ", and ".join(reasons) + ".",
        w=weights[0] if len(weights) == 1 else sp.Tuple(*weights),
        log_g=Notation(r"\log g", "log g"),
    )
