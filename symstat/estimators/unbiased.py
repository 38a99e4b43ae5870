"""Find the function of a complete sufficient statistic whose mean is a given target."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import sympy as sp

from symstat.calculus.conditions import assuming
from symstat.calculus.signs import sign
from symstat.calculus.tidy import size as size_of
from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Range
from symstat.core.notation import Notation, applied, equal, expected
from symstat.core.statistics import Indicator, SampleMean, SampleSum
from symstat.core.step import Step, say, steps_of
from symstat.estimators.additive import Binomial, Gamma, InverseGaussian, NegativeBinomial, Normal, Poisson
from symstat.estimators.end_points import above_the_floor, at_one_end, at_two_ends
from symstat.estimators.forms import masked, neat, shown
from symstat.estimators.inversion import Problem, explain_inversion, falling, invert
from symstat.estimators.means import mean_of
from symstat.estimators.obstacles import obstacle
from symstat.estimators.population import population_mean
from symstat.estimators.sum_laws import TermLaw, term_law
from symstat.estimators.sum_reductions import (
    Part,
    excess_of,
    explain_excess,
    explain_spread,
    explain_total,
    spread_of,
    total_of,
)
from symstat.estimators.terms import coordinates, holds, products_of
from symstat.estimators.totals import UNDECIDED, best_of, combined
from symstat.estimators.truncation import Truncation, solved_for, truncation
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.support import as_table

_PARAMETER = {
    Normal: "mean",
    InverseGaussian: "mean",
    Poisson: "mean",
    Gamma: "rate",
    Binomial: "p",
    NegativeBinomial: "p",
}


@remembered
def unbiased(model: Declaration, target: sp.Expr) -> Total:
    """As a statistic, in a model whose sufficient statistic is known to be complete. It is not yet checked."""
    if not holds(target, model.params):
        return Total("closed", target, (), [say("The target is a known constant.")])
    cut = truncation(model)
    total = _by_the_ends(model, cut, target) if cut else best_of(_in_a_full_family(model, target))
    return replace(total, value=shown(total.value, model.size)) if total.closed else total


def _in_a_full_family(model: Declaration, target: sp.Expr) -> Iterator[Total]:
    statistics = decompose(model).statistics
    if model.covariates:
        yield _by_polynomials(model, target)
        return
    laws = (term_law(model, term) for term in statistics if len(statistics) == 1 or not _is_curve(term, statistics))
    for each in laws:
        if each is None or holds(each.standard, model.params):
            continue
        if len(statistics) == 2 and isinstance(each.law, Normal | InverseGaussian):
            if each.law.curve(each.standard) in statistics:
                parts = [total_of(model, each), spread_of(model, each)]
                yield _inverted(model, target, parts, each, explain_spread, only=False)
        else:
            yield _inverted(model, target, [total_of(model, each)], each, explain_total, only=len(statistics) == 1)
    yield _by_counts(model, target, len(statistics))
    yield _by_linearity(model, target, statistics)


def _is_curve(term: sp.Expr, statistics: tuple[sp.Expr, ...]) -> bool:
    return any(term in (other**2, 1 / other) and size_of(other) < size_of(term) for other in statistics)


@dataclass(frozen=True)
class _Unknown:
    """A part's law with a symbol for its one unknown parameter, which `meaning` gives in the model's own."""

    part: Part
    symbol: sp.Symbol
    meaning: sp.Expr
    factor: sp.Expr

    @classmethod
    def of(cls, model: Declaration, part: Part, index: int) -> "_Unknown":
        parameter = getattr(part.law, _PARAMETER[type(part.law)])
        factor = model.size if isinstance(part.law, Poisson) else sp.S.One
        symbol = sp.Symbol(f"_z{index}", real=True, positive=not isinstance(part.law, Normal) or None)
        return cls(part, symbol, parameter / factor, factor)

    @property
    def range(self) -> Range:
        chance = isinstance(self.part.law, Binomial | NegativeBinomial)
        return Range(self.symbol, sp.S.Zero, sp.S.One) if chance else Range.assumed(self.symbol)


def _inverted(
    model: Declaration,
    target: sp.Expr,
    parts: list[Part],
    each: TermLaw,
    explain: Callable[[Declaration, TermLaw], Iterator[Step]],
    only: bool,
) -> Total:
    """Independent parts are inverted one after another. `only` says that the one part is all of the statistic."""
    unknowns = [_Unknown.of(model, part, i) for i, part in enumerate(parts)]
    least = max(part.least for part in parts)
    params = solved_for(model, {u.symbol: u.meaning for u in unknowns})
    if params is None or (model.size >= least) == sp.false:
        return UNDECIDED
    domain = assuming(model.domain, model.size >= least).including(*(u.range for u in unknowns))
    back = {u.symbol: u.meaning for u in unknowns}
    value, conditions, steps = tidy(target.xreplace(params), domain), (model.size >= least,), []
    for u in unknowns:
        fixed = {name: tidy(e.xreplace(params), domain) for name, e in vars(u.part.law).items()}
        law = replace(u.part.law, **fixed | {_PARAMETER[type(u.part.law)]: u.factor * u.symbol})
        if holds(sp.Tuple(value, *vars(law).values()), model.params):
            return UNDECIDED
        if not value.has(u.symbol):
            continue
        problem = Problem(law, u.part.symbol, u.symbol, domain)
        found = invert(value, problem)
        if found is None or sp.false in found[0].conditions:
            free = u.meaning in model.params and model.domain[u.meaning] == Range(u.meaning)
            why = (only or (u is unknowns[0] and isinstance(law, Normal))) and obstacle(value, problem, u.meaning, free)
            return Total("nonexistent", sp.nan, (), (*explain(model, each), why)) if why else UNDECIDED
        value, conditions = found[0].value, (*conditions, *(sp.S(c).xreplace(back) for c in found[0].conditions))
        steps.append((problem, found[1]))

    def argument() -> Iterator[Step]:
        yield from explain(model, each)
        delta = applied(r"\delta", "δ", *(part.symbol for part in parts))
        yield say(
            "We need a function {delta} with {equation} for all values of the parameters.",
            delta=Notation(r"\delta", "δ"),
            equation=equal(expected(delta), target),
        )
        yield from (explain_inversion(problem, table, back) for problem, table in steps)

    value = neat(value, model, [part.symbol for part in parts])
    return Total("closed", value.xreplace({part.symbol: part.statistic for part in parts}), conditions, argument)


def _by_counts(model: Declaration, target: sp.Expr, dimension: int) -> Total:
    """Where every cell of a table has a free chance, the counts are multinomial: use their factorial moments."""
    cells = as_table(model) or ()
    chances = {sp.Symbol(f"_p{i}", positive=True): cell for i, cell in enumerate(cells[1:])}
    params = solved_for(model, {p: cell.density for p, cell in chances.items()}) if len(chances) == dimension else None
    if params is None or not (rational := target.xreplace(params)).is_rational_function(*chances):
        return UNDECIDED
    polynomial = sp.cancel(rational).as_poly(*chances)
    if polynomial is None:
        why = say(
            "A finite sum makes every expectation a polynomial in the chances of the values. The target is not one."
        )
        return Total("nonexistent", sp.nan, (), [why])
    counts = [SampleSum(Indicator(sp.Eq(model.x, cell.region[0].low))) for cell in chances.values()]
    table = {
        powers: sp.Mul(*map(falling, counts, map(sp.Integer, powers))) / falling(model.size, sp.Integer(sum(powers)))
        for powers in polynomial.monoms()
    }
    lines = [
        equal(expected(function), sp.Mul(*(cell.density**k for cell, k in zip(cells[1:], powers, strict=True))))
        for powers, function in table.items()
        if any(powers)
    ]
    step = say("The counts of the values are multinomial, and their factorial moments give", *lines)
    value = sp.Add(*(c * table[powers] for powers, c in polynomial.terms()))
    return Total("closed", value, (model.size >= polynomial.total_degree(),), [step])


def _by_linearity(model: Declaration, target: sp.Expr, statistics: tuple[sp.Expr, ...]) -> Total:
    """With no law for the sums, a target may still be a fixed combination of their means."""
    means = [population_mean(model, term) for term in statistics]
    if len(means) != len(model.params) or not all(mean.closed for mean in means):
        return UNDECIDED
    slopes = sp.Matrix([mean.value for mean in means]).jacobian(model.params).T
    weights = [tidy(w) for w in slopes.LUsolve(sp.Matrix([target]).jacobian(model.params).T)]
    weights = [tidy(w, model.domain) for w in weights]
    if any(holds(w, model.params) or w.has(sp.nan, sp.zoo) for w in weights):
        return UNDECIDED
    constant = neat(target - sp.Add(*(w * mean.value for w, mean in zip(weights, means, strict=True))), model)
    if holds(constant, model.params):
        return UNDECIDED
    used = [(w, term, mean.value) for w, term, mean in zip(weights, statistics, means, strict=True) if w != 0]
    step = say(
        "The target is linear in the means of the statistics, and each of those has its sample mean for an estimator:",
        *(equal(expected(term), mean) for _, term, mean in used),
    )
    return Total("closed", constant + sp.Add(*(w * SampleMean(term) for w, term, _ in used)), (), [step])


def _by_polynomials(model: Declaration, target: sp.Expr) -> Total:
    """With covariates the sums seldom have a named law, but the target may be a combination of their moments."""
    sums = [SampleSum(term.statistic) for term in decompose(model).random_terms]
    means: dict[sp.Expr, Total] = {}
    for degree in (1, 2):
        means |= {s: mean for s in products_of(sums, (degree,)) if (mean := mean_of(model, s)).closed}
        values, meaning = masked(sp.Tuple(*(mean.value for mean in means.values())))
        free = not any(holds(statistic, model.params) for statistic in meaning.values())
        if free and (weights := coordinates(target, list(values), model.params)):
            used = {s: w.xreplace(meaning) for s, w in zip(means, weights[1:], strict=True) if w != 0}
            lines = (equal(expected(s), means[s].value) for s in used)
            step = say("The covariates are fixed, and the target is a combination of these means:", *lines)
            value = weights[0].xreplace(meaning) + sp.Add(*(w * s for s, w in used.items()))
            return combined(neat(value, model), [means[s] for s in used], [step])
    return UNDECIDED


def _by_the_ends(model: Declaration, cut: Truncation, target: sp.Expr) -> Total:
    poles = [p.base for p in target.atoms(sp.Pow) if not p.exp.is_nonnegative]
    poles += [f.args[0] for f in target.atoms(sp.log, sp.gamma)]
    poles += [sp.sin(2 * f.args[0]) for f in target.atoms(sp.tan, sp.cot, sp.sec, sp.csc)]
    if not all(sign(base, model.domain) for base in poles if holds(base, cut.moving)):
        return UNDECIDED
    total = (at_one_end if len(cut.ends) == 1 else at_two_ends)(model, cut, target.xreplace(cut.moving))
    if total.closed and holds(total.value, model.params):
        total = _with_the_excess(model, cut, total)
    if not total.closed:
        return total
    statistics = dict(zip(cut.points, (end.statistic for end in cut.ends), strict=True))
    total = total if cut.empty else above_the_floor(cut, total, target)
    return replace(total, value=total.value.xreplace(statistics))


def _with_the_excess(model: Declaration, cut: Truncation, first: Total) -> Total:
    """What is left depends on the rate, which the excess over the extreme estimates independently."""
    statistics, extreme = decompose(model).statistics, cut.ends[0].statistic
    each = term_law(model, statistics[0]) if len(statistics) == len(cut.ends) == 1 and cut.empty else None
    excess = excess_of(model, each, extreme) if each else None
    if each is None or excess is None:
        return UNDECIDED
    total = _inverted(
        model, first.value, [excess], each, lambda m, e: explain_excess(m, e, extreme, excess), only=False
    )
    return replace(
        total,
        conditions=(*first.conditions, *total.conditions),
        argument=lambda: (*steps_of(first.argument), *steps_of(total.argument)),
    )
