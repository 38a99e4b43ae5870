"""Reduce a statistic of sample sums: to one sum, to a mean and a spread, or to an extreme and the excess over it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from symstat.calculus.signs import sign
from symstat.calculus.tidy import size as size_of
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Range
from symstat.core.notation import applied, chain, equal
from symstat.core.statistics import SampleMax, SampleMean, SampleMin, SampleStatistic, SampleSum, statistics_in
from symstat.core.step import Step, say
from symstat.estimators.additive import Additive, Gamma, InverseGaussian, Normal
from symstat.estimators.forms import masked, parts_of
from symstat.estimators.reduction import Reduction, declared, new_variable, with_law
from symstat.estimators.sum_laws import TermLaw, term_law
from symstat.estimators.terms import collected, coordinates, exponential, holds, terms_of
from symstat.likelihood.support import support_domain


@dataclass(frozen=True)
class Part:
    """A statistic with a known law, and the variable that stands for it."""

    statistic: sp.Expr
    law: Additive
    declaration: Declaration
    least: int = 1

    @property
    def symbol(self) -> sp.Symbol:
        return self.declaration.x

    @property
    def stated(self) -> sp.Basic:
        return chain(self.symbol, "=", self.statistic, "~", self.law.notation)


@remembered
def total_of(model: Declaration, each: TermLaw) -> Part:
    """The sum of the terms; for a law with a mean and a spread, their mean."""
    law: Additive
    if isinstance(each.law, Normal | InverseGaussian):
        statistic, law = SampleMean(each.standard), each.law.averaged(model.size)
    else:
        statistic, law = SampleSum(each.standard), each.law.added(model.size)
    return Part(statistic, law, with_law(model, law, "t", "s"))


@remembered
def spread_of(model: Declaration, each: TermLaw) -> Part:
    assert isinstance(each.law, Normal | InverseGaussian)
    y, law = each.standard, Gamma((model.size - 1) / 2, each.law.spread_rate)
    term = (y - SampleMean(y)) ** 2 if isinstance(each.law, Normal) else 1 / y - 1 / SampleMean(y)
    return Part(SampleSum(term), law, with_law(model, law, "q", "d", least=2), least=2)


@remembered
def excess_of(model: Declaration, each: TermLaw, extreme: SampleStatistic) -> Part | None:
    """Σ(Zᵢ − min Z), if Z is exponential and this extreme observation is the one with the least Z."""
    if not isinstance(each.law, Gamma) or each.law.shape != 1 or extreme.term != model.x or len(model.pieces) > 1:
        return None
    if sign(each.standard.diff(model.x), support_domain(model)) != (1 if isinstance(extreme, SampleMin) else -1):
        return None
    law = Gamma(model.size - 1, each.law.rate)
    over = TermLaw(each.term, each.law, each.term.xreplace({model.x: extreme}), each.step).standard
    return Part(SampleSum(over), law, with_law(model, law, "d", "q", least=2), least=2)


def explain_total(model: Declaration, each: TermLaw) -> Iterator[Step]:
    yield from each.explain(model)
    yield say("The transforms of independent terms multiply, so", total_of(model, each).stated, random=True)


def explain_spread(model: Declaration, each: TermLaw) -> Iterator[Step]:
    yield from explain_total(model, each)
    reason = (
        "An orthogonal change of variables turns the sample into its mean and {k} independent normal contrasts."
        if isinstance(each.law, Normal)
        else "The joint transform of the mean and the spread factorises, with {k} degrees of freedom in the spread."
    )
    yield say(
        reason + " So, by shape and rate, and independently of {t},",
        spread_of(model, each).stated,
        k=model.size - 1,
        t=total_of(model, each).symbol,
        random=True,
    )


def explain_excess(model: Declaration, each: TermLaw, extreme: SampleStatistic, excess: Part) -> Iterator[Step]:
    yield from each.explain(model)
    yield say(
        "The exponential law has no memory: given {m}, the other {k} terms exceed its term by independent amounts "
        "with that same law. So, independently of {m},",
        excess.stated,
        m=extreme,
        k=model.size - 1,
        random=True,
    )


def sum_reductions(model: Declaration, statistic: sp.Expr) -> Iterator[Reduction]:
    found = statistics_in(statistic)
    sums = [s for s in found if isinstance(s, SampleSum)]
    others = [s for s in found if s not in sums]
    if not sums or any(statistics_in(s.term) for s in found):
        return
    if not others:
        yield from _one_sum(model, statistic, sums)
        yield from _mean_and_spread(model, statistic, sums)
        yield from _unaveraged(model, statistic, sums)
    elif len(others) == 1 and isinstance(others[0], SampleMin | SampleMax):
        yield from _extreme_and_excess(model, statistic, sums, others[0])


def _in_basis(model: Declaration, sums: list, basis: dict[sp.Expr, sp.Expr]) -> dict | None:
    """Each sum in the sums of the basis functions, if its term is a combination of them."""
    functions = [parts_of(model, g) for g in basis]
    rewritten = {}
    for total in sums:
        found = coordinates(parts_of(model, total.term), functions, model.variables)
        if found is None:
            return None
        rewritten[total] = sp.Add(*(c * s for c, s in zip(found, (model.size, *basis.values()), strict=True)))
    return rewritten


def _one_sum(model: Declaration, statistic: sp.Expr, sums: list) -> Iterator[Reduction]:
    expression, meaning = masked(statistic)
    first, *rest = meaning
    term = meaning[first].term
    if rest and _in_basis(model, sums, {term: first}) is None:
        # Several sums may enter through one combination only, as Σx² − 2μΣx does.
        ratios = {s: tidy(expression.diff(s) / expression.diff(first)) for s in rest}
        if any(holds(ratio, meaning) or ratio.has(sp.nan) for ratio in ratios.values()):
            return
        term = _completed(model, term + sp.Add(*(ratio * meaning[s].term for s, ratio in ratios.items())))
        constant = terms_of(term, model.variables).get(sp.S.One, 0)
        statistic = expression.xreplace({first: SampleSum(term) - model.size * constant} | dict.fromkeys(rest, 0))
        sums = [SampleSum(term)]
    each = term_law(model, term)
    if each is None:
        return
    total = total_of(model, each)
    summed = total.symbol * (model.size if isinstance(total.statistic, SampleMean) else 1)
    rewritten = _in_basis(model, sums, {term: model.size * each.shift + each.step * summed})
    if rewritten is not None:
        reduced = collected(statistic.xreplace(rewritten), [total.symbol])
        if reduced.is_rational_function(total.symbol) and not reduced.is_polynomial(total.symbol):
            reduced = min(reduced, tidy(reduced), key=size_of)
        yield Reduction(reduced, (total.declaration,), lambda: explain_total(model, each))


def _unaveraged(model: Declaration, statistic: sp.Expr, sums: list) -> Iterator[Reduction]:
    """Where the reciprocal of the density is a quadratic on the whole line, averaging changes nothing."""
    x, (piece, *others) = model.x, model.pieces
    if others or piece.region != (Range(x),) or not piece.density.is_rational_function(x):
        return
    quadratic, t = sp.cancel(1 / piece.density).as_poly(x), new_variable(model, "t", "u", real=True)
    rewritten = _in_basis(model, sums, {x: model.size * t}) if quadratic and quadratic.degree() == 2 else None
    if rewritten is None:
        return
    # The density integrates to 1, so its leading coefficient fixes the width.
    (a, b, _), s = quadratic.all_coeffs(), model.fresh("s", "v", real=True)
    transform = sp.exp(sp.I * s * tidy(-b / (2 * a)) - tidy(sp.pi / a) * abs(s))
    steps = (
        say(
            "By residues, one observation has the characteristic function",
            equal(applied(r"\varphi", "φ", s), transform),
        ),
        say(
            "That of {t} is {power}, which is the same. So the mean has the law of one observation.",
            t=equal(t, SampleMean(x)),
            power=applied(r"\varphi", "φ", s / model.size) ** model.size,
            random=True,
        ),
    )
    law = declared(model, [Range(t)], piece.density.xreplace({x: t}))
    yield Reduction(collected(statistic.xreplace(rewritten), [t]), (law,), steps)


def _completed(model: Declaration, term: sp.Expr) -> sp.Expr:
    """A quadratic with its square completed."""
    if term.is_polynomial(model.x) and sp.degree(term, model.x) == 2:
        a, b, _ = sp.Poly(term, model.x).all_coeffs()
        return a * (model.x + tidy(b / (2 * a))) ** 2
    return term


def _mean_and_spread(model: Declaration, statistic: sp.Expr, sums: list) -> Iterator[Reduction]:
    atoms = dict.fromkeys(g for s in sums for g in terms_of(parts_of(model, s.term), model.variables) if g != 1)
    for y in atoms:
        each = term_law(model, y) if y**2 in atoms or 1 / y in atoms else None
        if each is None or not isinstance(each.law, Normal | InverseGaussian) or each.standard != y:
            continue
        mean, spread, curve = total_of(model, each), spread_of(model, each), each.law.curve
        basis = {y: model.size * mean.symbol, curve(y): spread.symbol + model.size * curve(mean.symbol)}
        rewritten = _in_basis(model, sums, basis)
        if rewritten is not None:
            reduced = collected(statistic.xreplace(rewritten), [mean.symbol, spread.symbol])
            laws = tuple(part.declaration for part in (mean, spread) if reduced.has(part.symbol))
            yield Reduction(reduced, laws, partial(explain_spread, model, each), least=2)
            return


def _extreme_and_excess(
    model: Declaration, statistic: sp.Expr, sums: list, extreme: SampleStatistic
) -> Iterator[Reduction]:
    each = term_law(model, sums[0].term)
    excess = excess_of(model, each, extreme) if each else None
    if each is None or excess is None:
        return
    assert isinstance(each.law, Gamma)
    (support,), n = model.pieces[0].region, model.size
    m = new_variable(model, "m", "y", **model.x.assumptions0)
    at_m = {model.x: m}
    rewritten = _in_basis(model, sums, {each.term: n * each.term.xreplace(at_m) + each.step * excess.symbol})
    if rewritten is None:
        return
    beyond = exponential(-(n - 1) * each.law.rate * parts_of(model, each.standard), model.variables)
    density = n * model.pieces[0].density * beyond
    law = declared(model, [replace(support, symbol=m)], sp.powsimp(density.xreplace(at_m)), 2)
    reduced = statistic.xreplace(rewritten | {extreme: m})
    reduced = collected(parts_of(law, reduced), [m, excess.symbol])

    def argument() -> Iterator[Step]:
        yield from explain_excess(model, each, extreme, excess)
        if reduced.has(m):
            yield say("{m} has the density", law.pieces[0].density, m=equal(m, extreme))

    yield Reduction(reduced, tuple(d for d in (law, excess.declaration) if reduced.has(d.x)), argument, least=2)
