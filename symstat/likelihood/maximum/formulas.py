"""The mean log-likelihood and its exact derivatives, each written as Σ coefficient(θ) · mean(part).

A part that is free of θ is a statistic, to be averaged once: where the density separates, an iteration never touches
the data. Any other part is a kernel, to be averaged at each new θ.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.logs import log_of
from symstat.calculus.signs import is_positive
from symstat.calculus.total import is_open
from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Range
from symstat.core.statistics import Indicator, SampleStatistic, observed_in
from symstat.core.symbols import Observed
from symstat.likelihood.decomposition import decompose, log_density
from symstat.likelihood.maximum.limits import limits
from symstat.likelihood.separation import collected, summands
from symstat.likelihood.support import support_domain
from symstat.numerics.functions import log1p
from symstat.numerics.stable import stabilised

_STENCIL = (sp.Rational(4, 5), sp.Rational(-1, 5), sp.Rational(4, 105), sp.Rational(-1, 280))  # of the eighth order
Named = dict[sp.Expr, sp.Dummy]
Parts = dict[sp.Expr, sp.Expr]  # the coefficient of each part


@dataclass(frozen=True)
class Sums:
    """Some outputs, as one run of `terms` in which output i begins at `starts[i]`, and the kernels that they hold."""

    kernels: Named
    terms: tuple[sp.Expr, ...]
    starts: np.ndarray


class Formulas:
    """`columns` are costly functions of an observation, computed once. `derivatives` begins with the value."""

    def __init__(self, model: Declaration, log_f: sp.Expr) -> None:
        self.model, self.params = model, set(model.params)
        self.statistics: Named = {}
        self.columns: Named = {}
        self.strides: Named = {}
        walls = sp.Add(*(sp.log(Indicator(wall)) for wall in limits(model).walls))
        self.extremes: Named = {e: sp.Dummy("extreme") for e in sp.ordered(walls.atoms(SampleStatistic))}
        log_f = self._with_exponentials(log_f.replace(self._is_switched_log, _switched_log))
        # Multiplying out x - μ would lose every digit of data that lie far from zero, so it is named instead.
        centred = {node: Observed(f"centred {i}", real=True) for i, node in enumerate(self._centred(log_f))}
        self.centred = {name: node for node, name in centred.items()}
        value = self._split(log_f.xreplace(centred))
        gradient = [self._derivative(value, p) for p in model.params]
        pairs = combinations_with_replacement(range(len(gradient)), 2)
        hessian = [self._derivative(gradient[i], model.params[j]) for i, j in pairs]
        value |= self._split(walls.xreplace(self.extremes) + value.get(sp.S.One, 0))
        self.value = self._sums([value])
        self.derivatives = self._sums([value, *gradient, *hessian])

    def _is_mixed(self, e: sp.Basic) -> bool:
        return bool(e.free_symbols & self.params and observed_in(e))

    def _is_switched_log(self, e: sp.Basic) -> bool:
        """log S^c with c zero or one, which was left whole since the sign of S was not proved."""
        switch = e.args[0].exp if isinstance(e, sp.log) and e.args[0].is_Pow else None
        r = self.model.domain[switch] if switch in self.model.covariates else None
        return r is not None and (r.low, r.high, r.step) == (0, 1, 1)

    def _with_exponentials(self, e: sp.Expr) -> sp.Expr:
        """(x/λ)^k as exp(k (log x - log λ)), whose logarithm is taken once and for all."""
        domain = support_domain(self.model)

        def rewritten(power: sp.Pow) -> sp.Expr:
            base, exponent = power.args
            if is_positive(base, domain):
                return sp.exp(exponent * log_of(base, domain), evaluate=False)
            if base.has(*self.params) or not is_positive(exponent, domain):
                return power
            # At x = 0 the derivative of x^k in k is 0, and not 0 log 0.
            zero = Indicator(sp.Eq(base, 0))
            return (1 - zero) * sp.exp(exponent * sp.log(base + zero), evaluate=False)

        return e.replace(lambda node: node.is_Pow and node.exp.has(*self.params) and self._is_mixed(node), rewritten)

    def _centred(self, e: sp.Expr) -> list[sp.Expr]:
        """The sums of a function of the data and one of the parameters that stand inside a function or a power."""
        outer = (node for node in sp.preorder_traversal(e) if node.is_Pow or node.is_Function)
        sums = (inner for node in outer for inner in sp.preorder_traversal(node) if inner.is_Add)
        found = (
            s for s in sums if self._is_mixed(s) and not any(map(self._is_mixed, s.args)) and not s.args[0].is_Number
        )
        return [] if is_open(e) else list(dict.fromkeys(found))

    def _split(self, e: sp.Expr) -> Parts:
        return collected(summands(e, {*self.model.variables, *self.model.covariates, *self.centred}))

    def _derivative(self, parts: Parts, param: sp.Symbol) -> Parts:
        if self.model.domain[param].discrete:
            return {}
        slopes = {param: sp.S.One} | {name: derivative(node, param) for name, node in self.centred.items()}
        terms = [self._slope(coefficient, param) * part for part, coefficient in parts.items()]
        terms += [c * slope * self._slope(part, s) for s, slope in slopes.items() if slope for part, c in parts.items()]
        return self._split(sp.Add(*terms).replace(sp.DiracDelta, lambda *_: sp.S.Zero))

    def _slope(self, e: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
        """By differences where the derivative has no quick formula, as in the order of an incomplete gamma function."""
        if e.is_Add:
            return sp.Add(*(self._slope(term, symbol) for term in e.args))
        exact = derivative(e, symbol)
        if symbol not in self.params or not exact.has(sp.meijerg, sp.Derivative, sp.Subs):
            return exact
        h = _name(_stride(self.model.domain[symbol]), self.strides)
        shifts = ((side * k, side * weight) for k, weight in enumerate(_STENCIL, 1) for side in (-1, 1))
        return sp.Add(*(weight / h * e.xreplace({symbol: symbol + k * h}) for k, weight in shifts))

    def _finished(self, e: sp.Expr) -> sp.Expr:
        return stabilised(e).xreplace(self.centred).xreplace({h: stride for stride, h in self.strides.items()})

    def _sums(self, outputs: list[Parts]) -> Sums:
        kernels: Named = {}
        runs = []
        for parts in outputs:
            means = ((coefficient, self._mean(part, kernels)) for part, coefficient in parts.items())
            run = [self._finished(term) * mean for coefficient, mean in means for term in sp.Add.make_args(coefficient)]
            runs.append(run or [sp.S.Zero])
        return Sums(kernels, tuple(t for run in runs for t in run), np.cumsum([0, *map(len, runs[:-1])]))

    def _mean(self, part: sp.Expr, kernels: Named) -> sp.Expr:
        if not observed_in(part):
            return part
        part = _guarded(self._finished(part))
        if not part.free_symbols & self.params:
            return _name(part, self.statistics)
        functions = (node for node in sp.preorder_traversal(part) if isinstance(node, sp.Function))
        costly = [node for node in functions if observed_in(node) and not node.has(*self.params)]
        if not is_open(part):
            part = part.xreplace({node: _name(node, self.columns) for node in costly})
        return _name(part, kernels)


def _switched_log(e: sp.log) -> sp.Expr:
    return e.args[0].exp * sp.log(e.args[0].base)


def _stride(r: Range) -> sp.Expr:
    """Small beside the distance from an end, and beside the root of a large shape, which is its law's spread."""
    gaps = [gap for gap, end in ((r.symbol - r.low, r.low), (r.high - r.symbol, r.high)) if not end.is_infinite]
    gap = 1 / sp.Add(*(1 / gap for gap in gaps)) if gaps else sp.S.One
    return gap / sp.sqrt(1 + gap) / 100


def _guarded(part: sp.Expr) -> sp.Expr:
    """A count of zero cancels the logarithm that it multiplies, which need not be finite there."""
    if not (part.is_Mul and part.has(sp.log, log1p)):
        return part
    return sp.Mul(part, *(Indicator(sp.Ne(f, 0)) for f in part.args if f.is_Symbol and f.is_integer))


def _name(e: sp.Expr, names: Named) -> sp.Dummy:
    if e not in names:
        names[e] = sp.Dummy("mean", real=True)
    return names[e]


@remembered
def formulas(model: Declaration, separated: bool) -> Formulas:
    """From the log-density as it was written or, if `separated`, as the decomposition multiplies it out."""
    return Formulas(model, decompose(model).log_density if separated else log_density(model))


@remembered
def separates_by_expanding(model: Declaration) -> bool:
    """Whether multiplying out frees the iterations from the data, at some cost in rounding: (x - μ)², say."""
    return touches_data(model, False) and decompose(model).rest == 0


def touches_data(model: Declaration, separated: bool) -> bool:
    return bool(formulas(model, separated).value.kernels)
