"""What integrals and sums share: rows of values, totals on a log scale, and integrands near an end."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from symstat.numerics.evaluate import Walk
from symstat.numerics.logspace import Signed

# A batch of problems: each symbol has one value, or one for each row.
Rows = dict[sp.Symbol, Any]
# (rows, nodes, log weights[, (nearest ends, offsets from them)]) -> the weighted integrand
Terms = Callable[..., Signed]
NOTHING = -1e300  # the logarithm that stands for no mass, and can still be subtracted from itself
_ROUNDING = 8 * np.finfo(float).eps


class Scaled(NamedTuple):
    """A total and that of its absolute values, each in units of exp(scale)."""

    sum: np.ndarray
    mass: np.ndarray
    scale: np.ndarray

    @property
    def value(self) -> np.ndarray:
        return self.sum * np.exp(self.scale)

    def plus(self, other: "Scaled") -> "Scaled":
        scale = np.maximum(self.scale, other.scale)
        mine, theirs = np.exp(self.scale - scale), np.exp(other.scale - scale)
        return Scaled(self.sum * mine + other.sum * theirs, self.mass * mine + other.mass * theirs, scale)


def nothing(count: int) -> Scaled:
    return Scaled(np.zeros(count), np.zeros(count), np.full(count, NOTHING))


def rows_of(rows: Rows, index: Any) -> Rows:
    return {s: v[index] if v.ndim else v for s, v in rows.items()}


class NearEnds(Walk):
    """A walk at x = end + offset that keeps the digits of 1 - x^a or log x where they vanish at the end."""

    def __init__(self, values: Rows, x: sp.Symbol, ends: np.ndarray, offsets: np.ndarray) -> None:
        super().__init__(values)
        self.x, self.ends, self.offsets = x, ends, offsets

    @cached_property
    def at_end(self) -> Walk:
        return Walk({**self.values, self.x: self.ends})

    def sum(self, e: sp.Add) -> Any:
        value = super().sum(e)
        if not value.ndim or not (abs(value) < 1e-5 * abs(self(e.args[0]))).any():
            return value
        vanishes = abs(self.at_end(e)) < _ROUNDING * abs(self.at_end(e.args[0]))
        return self._repaired(value, vanishes, self._change(e)) if vanishes.any() else value

    def log(self, e: sp.log) -> Any:
        value = super().log(e)
        if not value.ndim or not (abs(value) < 1e-5).any():
            return value
        vanishes = (abs(self.at_end(e.args[0]) - 1) < _ROUNDING) & (abs(value) < 0.1)
        return self._repaired(value, vanishes, np.log1p(self._change(e.args[0])))

    @staticmethod
    def _repaired(value: Any, vanishes: Any, change: Any) -> Any:
        return np.where(vanishes & np.isfinite(change), change, value)

    def _change(self, e: sp.Basic) -> Any:
        """e(end + offset) - e(end), without taking that difference where a rule avoids it."""
        if e == self.x:
            return self.offsets
        if e.is_Atom or not e.has(self.x):
            return 0.0
        if e.is_Add:
            return sum(map(self._change, e.args))
        if e.is_Mul:
            start, change = 1.0, 0.0
            for factor in e.args:
                start, change = start * self.at_end(factor), change * self(factor) + start * self._change(factor)
            return change
        start = self.at_end(e)
        plain = (self(e) if e in self.memo else Walk.compute(self, e)) - start
        if isinstance(e, sp.exp):
            change = start * np.expm1(self._change(e.exp))
        elif isinstance(e, sp.log):
            change = np.log1p(self._change(e.args[0]) / self.at_end(e.args[0]))
        elif e.is_Pow:
            base = self.at_end(e.base)
            growth = self(e.exp) * np.log1p(self._change(e.base) / base) + self._change(e.exp) * np.log(abs(base))
            change = start * np.expm1(growth)
        else:
            return plain
        return np.where(np.isfinite(change), change, plain)
