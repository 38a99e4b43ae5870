"""What the theorems know of a linear model, whether it is a formula, a matrix of entries, or just X."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from types import MappingProxyType
from typing import Any

import numpy as np
import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from symstat.core.domain import Domain
from symstat.core.errors import SymstatError
from symstat.core.step import Step
from symstat.core.symbols import Squared
from symstat.linear.arithmetic import read_combinations
from symstat.linear.board import typed
from symstat.linear.coding import Levels, spellings
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate

SIGMA2 = Squared("sigma2", positive=True)
SIZE = sp.Symbol("n", positive=True, integer=True)


def scalar(matrix: Any) -> sp.Expr:
    """The one entry of a 1 × 1 matrix."""
    return matrix[0, 0] if isinstance(matrix, sp.MatrixBase) else MatrixElement(matrix, 0, 0)


def coefficient_symbols(count: int, first: int) -> tuple[sp.Symbol, ...]:
    return tuple(sp.Symbol(f"beta_{j}", real=True) for j in range(first, first + count))


@dataclass
class Trial:
    """One numerical instance of a layout, on which NumPy's own least squares gives a second opinion."""

    X: np.ndarray
    y: np.ndarray
    values: dict[Any, Any] = field(default_factory=dict)
    sample: Sample | None = None

    def __call__(self, math: Any) -> Any:
        """Its value here. A symbol that the instance does not fix gets one of its own."""
        if isinstance(math, tuple | list | dict):
            parts = math.values() if isinstance(math, dict) else math
            return np.concatenate([np.ravel(self(part)) for part in parts] or [np.zeros(0)])
        if isinstance(math, sp.MatrixExpr) and not isinstance(math, sp.MatrixBase):
            return self._matrix(math)
        math = sp.S(math)
        math = math.xreplace({e: sp.Float(self(e.parent)[e.i, e.j]) for e in math.atoms(MatrixElement)})
        for symbol in math.free_symbols:
            if symbol not in self.values and not (self.sample and symbol in self.sample.columns):
                self.values[symbol] = _generator(symbol).uniform(0.6, 0.9)
        return evaluate(math, self.values, self.sample)

    def _matrix(self, math: sp.MatrixExpr) -> np.ndarray:
        rows, columns = (int(self(size)) for size in math.shape)
        if math.is_symbol:
            if math not in self.values:
                drawn = _generator(math).normal(size=(rows, columns))
                self.values[math] = drawn @ drawn.T + np.eye(rows) if math.rows == math.cols else drawn
            return self.values[math]
        if isinstance(math, sp.BlockDiagMatrix):
            first, last = map(self, math.args)
            return np.block([[first, np.zeros((len(first), 1))], [np.zeros((1, len(first))), last]])
        if math.is_Identity:
            return np.eye(rows)
        if isinstance(math, sp.OneMatrix):
            return np.ones((rows, columns))
        parts = [self(arg) for arg in math.args]
        if math.is_MatAdd or math.is_MatMul:
            return reduce(np.add if math.is_MatAdd else np.dot, parts)
        return parts[0].T if isinstance(math, sp.Transpose) else np.linalg.matrix_power(parts[0], int(math.exp))

    @cached_property
    def pseudoinverse(self) -> np.ndarray:
        return np.linalg.pinv(self.X, rcond=1e-10)

    @cached_property
    def rank(self) -> int:
        return round(np.trace(self.pseudoinverse @ self.X))

    @property
    def scale(self) -> float:
        """The size of what rounding can leave where the truth is zero, in units of the rounding."""
        return float(max(1, np.abs(self.X).max(), self.y @ self.y / len(self.y)))

    @property
    def beta(self) -> np.ndarray:
        return self.pseudoinverse @ self.y

    @property
    def rss(self) -> float:
        return float(np.sum((self.y - self.X @ self.beta) ** 2))

    @property
    def s2(self) -> float:
        return self.rss / (len(self.y) - self.rank)

    def spread(self, weights: np.ndarray) -> np.ndarray:
        """Cov(Cβ̂)/σ², from the weights that Cβ̂ puts on y."""
        on_y = weights @ self.pseudoinverse
        return on_y @ on_y.T


def _generator(symbol: sp.Basic) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(symbol.name.encode()))


class Layout(ABC):
    """Matrices here may hold abbreviations such as Sxx, which `notation` defines and `spelled_out` replaces."""

    names: tuple[str, ...] = ()
    betas: tuple[sp.Symbol, ...] = ()
    # The number of the first coefficient: 0 for an intercept.
    first = 1
    levels: Levels = MappingProxyType({})
    domain = Domain()
    size: Any
    width: Any
    rank: Any
    gram: Any
    moment: Any
    solution: Any
    null: Any
    reduced: Any
    rss: Any
    # The total and the regression sum of squares: about the mean if `centred`, which needs 1 among the fitted values.
    squares: Any
    centred: Any
    conditions: Any
    # Whether the design has entries that the steps can show.
    concrete = True

    @property
    def full_rank(self) -> bool:
        return bool(self.rank == self.width)

    @property
    def inverse_text(self) -> str:
        return "(X′X)⁻¹" if self.full_rank else "(X′X)⁻"

    @property
    def rank_text(self) -> str:
        return "p" if self.full_rank else "r"

    @property
    def df(self) -> sp.Expr:
        return self.size - self.rank

    @cached_property
    def inverse(self) -> Any:
        """The inverse of X′X, or a generalised inverse."""
        return self.spread(sp.ImmutableMatrix(sp.eye(self.width)))

    @abstractmethod
    def spread(self, weights: Any) -> Any:
        """C(X′X)⁻C′."""

    @property
    @abstractmethod
    def matrices(self) -> tuple[Any, Any]:
        """X and y, by their entries where n is a number."""

    @property
    @abstractmethod
    def trial(self) -> Trial | None:
        """None where doubles are too coarse for a second opinion, and exact identities have been checked instead."""

    @abstractmethod
    def given(self, data: Any, values: dict[str, Any]) -> "Layout":
        """The layout on these data. It takes from `values` those that it uses."""

    @abstractmethod
    def introduce(self) -> Iterator[Step]:
        """State the model."""

    def notation(self) -> Iterator[Step]:
        return iter(())

    def spelled_out(self, math: Any) -> Any:
        return math

    def claim_names(self) -> dict[str, sp.Expr]:
        """What someone's formula may name, beside the symbols of the result."""
        return {}

    def tidy(self, math: Any) -> Any:
        return math

    @property
    def symbols(self) -> Mapping[str, sp.Expr]:
        """The names, other than coefficients, that a contrast may hold."""
        return {}

    def read(self, hypothesis: Any) -> tuple[Any, Any]:
        """C and d."""
        if hypothesis is None:
            raise SymstatError(f'name the function of the coefficients, such as c="{self.names[-1]}"')
        names = spellings(self.names, self.first, self.levels)
        weights, constants = read_combinations(hypothesis, len(self.names), names, self.symbols)
        return sp.ImmutableMatrix(weights), sp.ImmutableMatrix(constants)

    def new_row(self, at: Any) -> Any:
        """The row of the design for a new observation."""
        if at is None:
            return sp.ImmutableMatrix([[sp.Symbol(f"x_{j + self.first}", real=True) for j in range(self.width)]])
        return self.read(at)[0]


def has_rank(rank: Any) -> sp.Basic:
    return sp.Eq(typed("rank(X)"), rank, evaluate=False)
