"""Sample means as atoms: taking them, naming them for the algebra, and writing them as on the board."""

from collections.abc import Set
from dataclasses import replace
from itertools import combinations_with_replacement

import sympy as sp

from symstat.calculus.signs import is_nonnegative, is_positive
from symstat.calculus.tidy import size, tidy
from symstat.core.declaration import Declaration
from symstat.core.domain import Domain, Range
from symstat.core.statistics import (
    Indicator,
    Observation,
    SampleMean,
    SampleStatistic,
    SampleSum,
    as_sums,
    observed_in,
    statistics_in,
)
from symstat.core.symbols import Observed
from symstat.likelihood.separation import Product, collected, separate
from symstat.likelihood.support import binary_symbols, support_domain


class Atoms:
    """A symbol for each statistic, with the range that the support gives it.

    With `generic`, a statistic is taken not to sit at an end of its range, as x̄ does when all the counts are 0.
    """

    def __init__(self, model: Declaration, generic: bool = True) -> None:
        self.model, self.generic = model, generic
        self.symbols: dict[sp.Expr, sp.Symbol] = {}
        self.domain: Domain = model.domain

    def named(self, e: sp.Basic) -> sp.Basic:
        for statistic in statistics_in(e):
            if statistic not in self.symbols:
                r = self._range_of(statistic)
                self.symbols[statistic] = r.symbol
                self.domain = self.domain.including(r)
        return e.xreplace(self.symbols)

    def restored(self, e: sp.Basic) -> sp.Basic:
        return e.xreplace({symbol: statistic for statistic, symbol in self.symbols.items()})

    def tidied(self, e: sp.Expr) -> sp.Expr:
        named = self.named(e)
        return self.restored(tidy(named, self.domain))

    def _range_of(self, statistic: SampleStatistic) -> Range:
        term = self.named(statistic.term)
        support = support_domain(self.model)
        domain = support.including(*(self.domain[s] for s in self.symbols.values()))
        # No declared name holds a space.
        name = f"statistic {len(self.symbols):02}"
        if is_positive(term, domain) or (self.generic and is_nonnegative(term, domain)):
            r = Range.assumed(sp.Symbol(name, positive=True))
        elif is_nonnegative(term, domain):
            r = Range.assumed(sp.Symbol(name, nonnegative=True))
        elif is_positive(-term, domain) or (self.generic and is_nonnegative(-term, domain)):
            r = Range.assumed(sp.Symbol(name, negative=True))
        else:
            r = Range(sp.Symbol(name, real=True))
        if (
            isinstance(statistic, SampleMean)
            and term.is_Pow
            and term.exp == 2
            and SampleMean(term.base) in self.symbols
        ):
            return Range(r.symbol, self.symbols[SampleMean(term.base)] ** 2, low_closed=not self.generic)
        if isinstance(statistic, SampleSum) or not (term.is_Symbol or isinstance(term, Indicator)):
            return r
        own = domain[term] if term.is_Symbol else Range(r.symbol, sp.S.Zero, sp.S.One, True, True)
        if own.low in self.model.params:
            own = replace(own, low=domain[own.low].low, low_closed=own.low_closed and domain[own.low].low_closed)
        if own.high in self.model.params:
            own = replace(own, high=domain[own.high].high, high_closed=own.high_closed and domain[own.high].high_closed)
        fixed = set(self.model.known)
        low = (own.low, own.low_closed) if own.low.free_symbols <= fixed else (r.low, r.low_closed)
        high = (own.high, own.high_closed) if own.high.free_symbols <= fixed else (r.high, r.high_closed)
        return Range(r.symbol, low[0], high[0], low[1] and not self.generic, high[1] and not self.generic)


def average(e: sp.Expr, params: Set[sp.Symbol], model: Declaration) -> sp.Expr:
    """The sample mean of e, with these parameters taken outside the means wherever they separate."""
    masks = {d: Observed(f"deviation {i}", real=True) for i, d in enumerate(_deviations(e, params))}
    unmasked = {mask: deviation for deviation, mask in masks.items()}
    products = []
    for factor, part in separate(e.xreplace(masks), params, support_domain(model)):
        # A product of deviations stays whole, as in a variance; a lone one is averaged term by term.
        whole = sum(f.as_base_exp()[0] in unmasked for f in sp.Mul.make_args(part)) > 1
        part = _without_idle_powers(part.xreplace(unmasked), model)
        inner = [Product(sp.S.One, part)] if whole else separate(part, params, support_domain(model))
        products += [Product(factor * p.factor, _without_idle_powers(p.part, model)) for p in inner]
    return sp.Add(*(factor * (part if part == 1 else SampleMean(part)) for part, factor in collected(products).items()))


def _deviations(e: sp.Basic, params: Set[sp.Symbol]) -> list[sp.Expr]:
    """Sums such as x - x̄."""
    if not observed_in(e) or not e.has(SampleStatistic):
        return []
    if e.is_Add and not e.free_symbols & params:
        return [e]
    return list(dict.fromkeys(d for arg in e.args for d in _deviations(arg, params)))


def _without_idle_powers(part: sp.Expr, model: Declaration) -> sp.Expr:
    """z² is z, where z is 0 or 1."""
    binary = binary_symbols(model)
    return sp.Mul(
        *(f.base if f.is_Pow and f.base in binary and f.exp.is_positive else f for f in sp.Mul.make_args(part))
    )


def board_form(e: sp.Expr, atoms: Atoms) -> sp.Expr:
    """The shortest of a few ways to write an estimator, counting each mention of a statistic.

    One has mean(gh) - mean(g)·mean(h) as a mean of deviations, which keeps its digits when the data lie far from zero.
    """
    means = [s for s in statistics_in(e) if isinstance(s, SampleMean) and not s.term.has(SampleStatistic, Indicator)]
    shifts = {}
    differences: dict[sp.Expr, sp.Expr] = {}
    for g, h in combinations_with_replacement(means, 2):
        if (raw := SampleMean(g.term * h.term)) in means:
            spread, product = atoms.named(SampleMean((g.term - g) * (h.term - h))), atoms.named(g * h)
            shifts[atoms.named(raw)] = spread + product
            differences |= {atoms.named(raw) - product: spread, product - atoms.named(raw): -spread}
    plain = tidy(atoms.named(e), atoms.domain)
    forms = [plain.xreplace(differences)]
    if shifts:
        moved = plain.xreplace(shifts).replace(lambda part: part.is_Add and part.is_polynomial(), sp.expand)
        forms.append(tidy(moved, atoms.domain))
    if negatives := {
        s: -sp.Dummy(positive=True) for s in plain.free_symbols if s.is_negative and _under_radical(s, plain)
    }:
        turned = tidy(plain.xreplace(negatives), atoms.domain.covering(*negatives.values()))
        forms.append(turned.xreplace({-minus: -s for s, minus in negatives.items()}))
    forms += [sp.expand_mul(form, deep=False) for form in forms]
    statistics = set(atoms.symbols.values())
    best = min(forms, key=lambda f: size(f) + 2 * sum(part in statistics for part in sp.preorder_traversal(f)))
    return atoms.restored(best.replace(lambda part: part.is_Mul, _minus_absorbed))


def _minus_absorbed(product: sp.Expr) -> sp.Expr:
    """-a/(b - c) is a/(c - b)."""
    number, factors = product.as_coeff_mul()
    for factor in factors if number.is_negative else ():
        base, exponent = factor.as_base_exp()
        if base.is_Add and exponent.is_odd and len({term.could_extract_minus_sign() for term in base.args}) == 2:
            return sp.Mul(-number, (-base) ** exponent, *(other for other in factors if other != factor))
    return product


def in_totals(e: sp.Basic, atoms: Atoms) -> sp.Basic:
    """Counts, and ratios over covariates, are plainer in totals than in means: events over time at risk."""
    n, statistics = atoms.model.size, statistics_in(e)
    counts = {s: as_sums(s, n) for s in statistics if isinstance(s.term, Indicator)}
    if not n.is_Symbol or not (counts or atoms.model.covariates):
        return e
    if isinstance(e, sp.Piecewise | sp.Max | sp.Min) or not isinstance(e, sp.Expr):
        return e.func(*(in_totals(arg, atoms) for arg in e.args)) if statistics else e
    if e.is_Mul and n not in (totals := as_sums(e, n)).free_symbols:
        return totals
    if not counts or any(statistics_in(s.term) for s in statistics):
        return e
    totals = atoms.tidied(as_sums(e, n))
    stacked = e.is_Mul and any(sp.denom(e).has(count) for count in counts)
    fewer = totals.count(n) < e.xreplace(counts).count(n) + len(statistics) - len(counts)
    return totals if stacked or fewer else e


def _under_radical(symbol: sp.Symbol, e: sp.Expr) -> bool:
    return any(symbol in sp.Mul.make_args(power.base) for power in e.atoms(sp.Pow) if not power.exp.is_Integer)


def of_one_observation(e: sp.Expr) -> sp.Expr:
    """A function of a lone observation, as that function of its mean, so that no parameter is inside a statistic."""
    return e.subs({v: SampleMean(v) for v in sorted(observed_in(e), key=str)})


def for_size(e: sp.Basic, model: Declaration) -> sp.Basic:
    """With one observation, each statistic is a function of it."""
    if model.size != 1:
        return e
    first = {v: Observation(v, 1) for v in (*model.variables, *model.covariates)}
    return e.xreplace({s: for_size(s.term, model).subs(first) for s in statistics_in(e)})
