"""The model y = Xβ + ε, for any X of full column rank."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.step import Step
from symstat.linear.board import write
from symstat.linear.explicit import Explicit
from symstat.linear.layout import SIZE, Layout, Trial, has_rank, scalar

WIDTH, EQUATIONS = sp.symbols("p q", positive=True, integer=True)
X, Y = sp.MatrixSymbol("X", SIZE, WIDTH), sp.MatrixSymbol("y", SIZE, 1)
BETA = sp.MatrixSymbol("beta", WIDTH, 1)
GENERALIZED_INVERSE = sp.MatrixSymbol("G", WIDTH, WIDTH)


class General(Layout):
    concrete, centred = False, True
    size, width, rank = SIZE, WIDTH, WIDTH
    conditions = (has_rank(WIDTH),)
    null = sp.ImmutableMatrix.zeros(0, 0)

    def __init__(self) -> None:
        self.gram, self.moment = X.T * X, X.T * Y
        self.inverse = sp.Inverse(self.gram)
        self.solution = sp.MatMul(self.inverse, X.T, Y)
        fitted = scalar(Y.T * X * self.solution)
        correction = scalar(sp.OneMatrix(1, SIZE) * Y) ** 2 / SIZE
        self.rss = scalar(Y.T * Y) - fitted
        self.squares = scalar(Y.T * Y) - correction, fitted - correction

    def spread(self, weights: Any) -> Any:
        return weights * self.inverse * weights.T

    @property
    def matrices(self) -> tuple[Any, Any]:
        return X, Y

    @cached_property
    def trial(self) -> Trial:
        drawn = np.random.default_rng(0).normal(size=(9, 5))
        drawn[:, 0] = 1
        design, response = drawn[:, :-1], drawn[:, -1:]
        matrices = {X: design, Y: response, GENERALIZED_INVERSE: np.linalg.inv(design.T @ design)}
        return Trial(design, response[:, 0], matrices | {SIZE: 9, WIDTH: 4, EQUATIONS: 2})

    def given(self, data: Any, values: dict[str, Any]) -> Layout:
        if "X" in values:
            return Explicit.of(values.pop("X"), values.pop("y", data))
        if data is not None:
            raise SymstatError("the general model needs its design matrix too: pass X=...")
        return self

    def introduce(self) -> Iterator[Step]:
        yield write(
            "The $n$ responses in $y$ depend on $p$ coefficients $β$ through a fixed design matrix $X$. The errors "
            "have mean zero and a common variance, and are uncorrelated:",
            "y = Xβ + ε",
            "E[ε] = 0",
            "Cov(ε) = σ²I",
        )
        yield write("The columns of $X$ are linearly independent: {c}.", c=self.conditions)

    def read(self, hypothesis: Any) -> tuple[Any, Any]:
        return sp.MatrixSymbol("C", EQUATIONS, WIDTH), sp.MatrixSymbol("d", EQUATIONS, 1)

    def new_row(self, at: Any) -> Any:
        return sp.MatrixSymbol("x_0", WIDTH, 1).T
