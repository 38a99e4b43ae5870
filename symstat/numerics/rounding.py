"""A running bound on the rounding error of a walk in floats."""

import operator
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from symstat.core import statistics as st
from symstat.numerics.data import BLOCK, Sample
from symstat.numerics.evaluate import Walk, along_sample, of_whole_sample
from symstat.numerics.functions import FUNCTIONS, log1p

EPS = np.finfo(float).eps
EXACT = np.float64(0)
_QUADRATURE = 1e-13
_GAMMAS = (sp.gamma, sp.factorial, sp.binomial, sp.beta, sp.RisingFactorial, sp.FallingFactorial)
_STEEP = (sp.exp, sp.erfc, sp.cosh, sp.sech, sp.besseli, sp.besselk)
_JUMPS = (sp.floor, sp.ceiling, sp.sign, sp.Heaviside, sp.KroneckerDelta, sp.Mod)


class Bounded(Walk):
    """A walk that also bounds its errors, taking the given values as exact.

    Once anything has overflowed or underflowed, products are formed from logarithms.
    """

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.strained = False
        self.errors: dict[sp.Basic, Any] = {}

    def notice(self, *_: Any) -> None:
        """NumPy's call on overflow or underflow."""
        self.strained = True

    def compute(self, e: sp.Basic) -> Any:
        if self.whole is None and isinstance(e, st.SampleSum | st.SampleMean) and self.sample is not None:
            return self._added_up(e, self.sample)
        value = super().compute(e)
        if isinstance(e, _GAMMAS + _STEEP[1:]) and not ((abs(value) < 1e300) & (abs(value) > 1e-300)).all():
            (self.whole or self).notice()  # SciPy and `math` do not tell NumPy
        if (e.is_Mul or e.is_Pow) and (self.whole or self).strained:
            sign, size = self.signed_log(e)
            moderate = reduce(operator.and_, (abs(self.signed_log(f)[1]) < 600 / len(e.args) for f in e.args))
            return np.where(moderate, value, sign * np.exp(size))
        return value

    def _added_up(self, e: st.SampleSum | st.SampleMean, sample: Sample) -> Any:
        """A block of observations at a time, and its error bound with it."""
        total = error = np.float64(0)
        for block in sample.blocks(BLOCK):
            along = Bounded({}, block, self)
            total = total + block.statistic(st.SampleSum, along(e.term))
            with np.errstate(all="ignore"):
                bound = 4 * EPS * abs(along(e.term))
                inherited = along.error(e.term)
                error = error + block.statistic(st.SampleSum, bound if inherited is EXACT else bound + inherited)
        count = sample.size if isinstance(e, st.SampleMean) else 1
        self.errors[e] = error / count
        return total / count

    def error(self, e: sp.Basic) -> Any:
        """A bound on the absolute error: inf or nan where there is none."""
        if e not in self.errors:
            self.errors[e] = self._error(e)
        return self.errors[e]

    def _error(self, e: sp.Basic) -> Any:
        if self.whole is not None and of_whole_sample(e):
            return along_sample(self.whole.error(e))
        if e.is_Symbol or isinstance(e, st.Indicator) or not isinstance(e, sp.Expr):
            return EXACT
        if e.is_Atom:
            return EXACT if e.is_Rational and e.q in (1, 2, 4) and abs(e.p) < 2**53 else EPS * abs(self(e))
        if isinstance(e, sp.Integral | sp.Sum):
            return _QUADRATURE * self.total(e).mass * np.exp(self.total(e).scale)
        if e.is_Add:
            rounded = self(e) if len(e.args) == 2 else sum(abs(self(term)) for term in e.args)
            return sum((self.error(term) for term in e.args if self.error(term) is not EXACT), EPS * abs(rounded))
        if e.is_Mul and len(e.args) == 2 and e.args[0] is sp.S.NegativeOne:
            return self.error(e.args[1])
        if e.is_Mul or e.is_Pow or isinstance(e, sp.exp):
            error = abs(self(e)) * self.relative(e)
            return np.where(self(e) == 0, np.fmin(error, self._at_zero(e)), error) if np.isnan(error).any() else error
        if isinstance(e, sp.log):
            return self.relative(e.args[0]) + EPS * abs(self(e))
        if isinstance(e, log1p):
            return self.relative(e.args[0]) * abs(np.expm1(-self(e))) + EPS * abs(self(e))
        if isinstance(e, sp.Abs | sp.Min | sp.Max):
            return reduce(np.maximum, map(self.error, e.args))
        if isinstance(e, sp.Piecewise):
            conditions, errors = [self(c) for _, c in e.args], [self.error(branch) for branch, _ in e.args]
            return np.select(conditions, errors, np.inf)
        if isinstance(e, st.SampleSum | st.SampleMean):
            self(e)
            return self.errors[e]
        if isinstance(e, st.SampleStatistic):
            return self._of_statistic(e)
        return self._of_function(e) if type(e) in FUNCTIONS else 8 * EPS * abs(self(e))

    def relative(self, e: sp.Basic) -> Any:
        """A bound on the relative error, which is also that on the absolute error of the logarithm."""
        if e.is_Mul:
            bound = sum(map(self.relative, e.args), EPS * len(e.args))
            for switch in (factor for factor in e.args if isinstance(factor, st.Indicator)):
                bound = np.where(self(switch) == 0, 0.0, bound)
            return bound + EPS * self._logs(e.args) if (self.whole or self).strained else bound
        if e.is_Pow:
            bound = abs(self(e.exp)) * self.relative(e.base) + 2 * EPS
            return bound if self.error(e.exp) is EXACT else bound + self.error(e.exp) * self._logs([e.base])
        if isinstance(e, sp.Integral | sp.Sum):
            return np.where(self.total(e).mass == 0, 0.0, _QUADRATURE * self.total(e).mass / abs(self.total(e).sum))
        if isinstance(e, sp.exp):
            return self.error(e.exp) + EPS
        if isinstance(e, _GAMMAS + _STEEP) and (self.whole or self).strained:
            size = sum(abs(self(arg)) for arg in e.args) + 2
            slope = 2 * size if isinstance(e, sp.erfc) else np.log(size)
            bound = slope * sum(map(self.error, e.args), EPS * size)
            return bound if isinstance(e, _GAMMAS) else np.where(np.isinf(self.signed_log(e)[1]), np.inf, bound)
        if self.error(e) is EXACT:
            return EXACT
        # fmin makes a nan error infinite. fmax makes 0/0, an exact zero, and inf/inf, kept as a logarithm, harmless.
        bound = np.fmin(self.error(e), np.inf) / abs(self(e))
        return np.fmax(bound, 0.0) if e.is_Add else np.where(self.error(e) == 0, 0.0, bound)

    def _at_zero(self, e: sp.Expr) -> Any:
        """How far from zero a product or power may be, when a factor came out as zero and so has no relative error."""
        if e.is_Mul:
            return reduce(operator.mul, (abs(self(factor)) + self.error(factor) for factor in e.args))
        return (abs(self(e.base)) + self.error(e.base)) ** self(e.exp) if e.is_Pow else np.nan

    def _logs(self, factors: Any) -> Any:
        """The sum of the sizes of their logarithms, leaving out those of zeros."""
        return sum(np.nan_to_num(abs(self.signed_log(factor)[1]), posinf=0.0) for factor in factors)

    def _of_statistic(self, e: st.SampleStatistic) -> Any:
        assert self.sample is not None
        along = self.observations
        if isinstance(e, st.SampleProduct):
            return abs(self(e)) * self.sample.statistic(st.SampleSum, along.relative(e.term) + EPS) + 1e-310
        error = along.error(e.term)
        return EXACT if error is EXACT else self.sample.statistic(st.SampleMax, error)

    def _of_function(self, e: sp.Basic) -> Any:
        """Its own rounding or underflow, and the change when each argument moves by its error."""
        value, arguments = self(e), list(map(self, e.args))
        error = EXACT if isinstance(e, _JUMPS) else 32 * EPS * abs(value) + 1e-305
        for (i, arg), by in product(enumerate(e.args), (64, -64) if isinstance(e, _JUMPS) else (64,)):
            if self.error(arg) is not EXACT:
                moved = FUNCTIONS[type(e)](*arguments[:i], arguments[i] + by * self.error(arg), *arguments[i + 1 :])
                error = error + abs(moved - value) / 64
        return error
