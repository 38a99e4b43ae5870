"""The prior times the likelihood, as a kernel in the parameters with a symbol for each statistic."""

from dataclasses import replace

import sympy as sp

from symstat.calculus.conditions import assuming, decide, needed
from symstat.calculus.logs import positive_factors
from symstat.calculus.signs import sign
from symstat.calculus.terms import symbols_of
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Range
from symstat.core.statistics import Indicator, SampleMean, SampleSum, statistics_in
from symstat.inference.declared_priors import PriorLaw
from symstat.likelihood.averages import Atoms, for_size
from symstat.likelihood.decomposition import decompose, over_sample
from symstat.likelihood.products import exponentiated
from symstat.likelihood.support import End


class Unplaced(Exception):
    """The data bound the parameters in a way that is not a range for one of them."""


def likelihood_kernel(model: Declaration) -> sp.Expr:
    """The factors of the likelihood that hold a parameter, with Σx² split into Σ(x − x̄)² and n x̄²."""
    n, ell = model.size, over_sample(decompose(model).kernel, model.size)
    for s in statistics_in(ell) if n != 1 else ():
        if SampleSum(s.term**2) in statistics_in(ell) and not symbols_of(s) & set(model.params):
            mean = SampleMean(s.term)
            ell = ell.xreplace({SampleSum(s.term**2): SampleSum((s.term - mean) ** 2) + n * mean**2, s: n * mean})
    return for_size(exponentiated(ell), model)


class Update:
    """`pieces` hold the posterior's kernel. Unless it `separates`, some statistic still has a parameter inside."""

    def __init__(self, model: Declaration, prior: PriorLaw) -> None:
        self.model, self.atoms = model, Atoms(model, generic=False)
        self.likelihood = likelihood_kernel(model)
        self.edges: dict[sp.Symbol, sp.Expr] = {}
        self.conditions = list(prior.conditions)
        ends, statistics = decompose(model).ends, statistics_in(self.likelihood)
        free = [s for s in statistics if not symbols_of(s) & set(model.params)]
        self.separates = free == statistics
        named = self.likelihood.xreplace({s: self.atoms.named(s) for s in free})
        bounds = [self.atoms.named(for_size(end.statistic, model)) for end in ends]
        sums = [self._range_of_sum(s) for s in free if isinstance(s, SampleSum)]
        self.domain = assuming(self.atoms.domain.including(*sums, *prior.hyperparameters), *prior.conditions)
        pieces = [Piece(piece.region, self._factored(piece) * named) for piece in prior.pieces]
        for end, bound in zip(ends, bounds, strict=True):
            pieces = [self._cut(piece, end, bound, alone=len(pieces) == 1) for piece in pieces]
        self.pieces = tuple(pieces)

    def restored(self, e: sp.Basic) -> sp.Basic:
        return self.atoms.restored(e.xreplace(self.edges))

    def restored_range(self, r: Range) -> Range:
        return replace(r, low=self.restored(r.low), high=self.restored(r.high))

    def on_the_data(self, *conditions: sp.Basic) -> tuple[sp.Basic, ...]:
        """Those that are left to the data and the hyperparameters, with the update's own."""
        kept = needed(conditions, self.domain)
        return tuple(map(self.restored, (*self.conditions, *(conditions if kept is None else kept))))

    def _factored(self, piece: Piece) -> sp.Expr:
        """√(p(1 − p)) as two powers, which then join those of the likelihood."""
        factors = positive_factors(piece.density, self.domain.including(*piece.region), sums=False)
        return sp.Mul(*(base**exponent for base, exponent in factors))

    def _range_of_sum(self, total: sp.Expr) -> Range:
        """n times the range of the mean, so that a count of successes is known not to exceed n."""
        mean, n = self.atoms.named(SampleMean(total.term)), self.model.size
        r = self.atoms.domain[mean]
        return replace(r, symbol=self.atoms.named(total), low=n * r.low, high=n * r.high)

    def _cut(self, piece: Piece, end: End, statistic: sp.Expr, alone: bool) -> Piece:
        """The piece, where the support holds all the data."""
        held = [r for r in piece.region if r.symbol in symbols_of(end.bound)]
        if all(r.is_point for r in held):
            inside = (sp.Ge if end.upper else sp.Le)(end.bound, statistic)
            return replace(piece, density=piece.density * Indicator(inside))
        r, slope = held[0], end.bound.diff(held[0].symbol)
        if not alone or len(held) > 1 or r.symbol in symbols_of(slope) or not sign(slope, self.domain):
            raise Unplaced
        at = (statistic - end.bound.xreplace({r.symbol: sp.S.Zero})) / slope
        if r.discrete and not (r.step == slope == 1 and self.model.discrete):
            raise Unplaced
        raises = (sign(slope, self.domain) == 1) == end.upper
        near, far = (e.xreplace(self.edges) for e in ((r.low, r.high) if raises else (r.high, r.low)))
        beyond, nearer = (sp.Ge, sp.Max) if raises else (sp.Le, sp.Min)
        edge = sp.Symbol(f"edge {len(self.edges)}", **r.symbol.assumptions0)
        self.edges[edge] = at if near.is_infinite or decide(beyond(at, near), self.domain) else nearer(near, at)
        if not far.is_infinite:
            self.conditions.append((beyond if r.discrete else sp.Gt if raises else sp.Lt)(far, at))
        self.domain = self.domain.including(replace(r, symbol=edge))
        cut = replace(r, low=edge, low_closed=True) if raises else replace(r, high=edge, high_closed=True)
        return replace(piece, region=tuple(cut if other == r else other for other in piece.region))
