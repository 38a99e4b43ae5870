"""A design matrix given by its entries, which are numbers or symbols."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.domain import Domain
from symstat.core.errors import SymstatError
from symstat.core.step import Step, say
from symstat.linear.arithmetic import read_entry, read_matrix, read_vector
from symstat.linear.board import eq, write
from symstat.linear.elimination import (
    Reduced,
    Unsettled,
    determinant,
    factored,
    inverse,
    neat,
    nonzero,
    point_where,
    reduce_rows,
)
from symstat.linear.layout import Layout, Trial, coefficient_symbols

MOST_SHOWN, MOST_ROWS, MOST_COLUMNS = 12, 2_000, 40


def _multiplied_out(matrix: Any) -> Any:
    return matrix.applyfunc(lambda entry: entry.expand() if entry.is_polynomial() else neat(entry))


class Explicit(Layout):
    """`weighted` is WX, for a fit that minimises (y − Xβ)′W(y − Xβ)."""

    def __init__(
        self, design: Any, response: Any, names: Sequence[str] = (), domain: Domain | None = None, weighted: Any = None
    ) -> None:
        self.design, self.observed, self.domain = design, response, domain or Domain()
        self.weighted = design if weighted is None else weighted
        self.size, self.width = map(sp.Integer, design.shape)
        self.first = 0 if all(entry == 1 for entry in design[:, 0]) else 1
        self.betas = coefficient_symbols(design.cols, self.first)
        self.names = tuple(map(str, names)) or tuple(beta.name.replace("_", "") for beta in self.betas)
        if len(self.names) != design.cols or len({*self.names, *self.symbols}) != design.cols + len(self.symbols):
            raise SymstatError(f"the {design.cols} coefficients need a name each, which nothing else has")
        if names and all(re.fullmatch(r"(?![ty]_?\d*$)[A-Za-z]+_?\d*", name) for name in self.names):
            self.betas = tuple(sp.Symbol(name, real=True) for name in self.names)

    def with_entries(self, design: Any, response: Any, weighted: Any = None) -> "Explicit":
        """The same coefficients, on other numbers."""
        layout = Explicit(design, response, self.names, self.domain, weighted)
        layout.betas, layout.first, layout.levels = self.betas, self.first, self.levels
        return layout

    @classmethod
    def of(
        cls, design: Any, response: Any = None, names: Sequence[str] = (), domain: Domain | None = None
    ) -> "Explicit":
        symbols = {symbol.name: symbol for symbol in (domain.symbols if domain else ())}
        matrix = read_matrix(design, symbols, (MOST_ROWS, MOST_COLUMNS))
        vector = None if response is None else read_vector(response, matrix.rows, "y", symbols)
        return cls(matrix, vector, names, domain)

    @cached_property
    def unobserved(self) -> tuple[sp.Symbol, ...]:
        """The symbols that stand for y until it is given."""
        if self.observed is not None:
            return ()
        return tuple(sp.Symbol(f"y_{i + 1}", real=True) for i in range(self.size))

    @cached_property
    def matrices(self) -> tuple[Any, Any]:
        return self.design, sp.ImmutableMatrix(self.unobserved) if self.observed is None else self.observed

    @cached_property
    def symbols(self) -> Mapping[str, sp.Expr]:
        found = self.design.free_symbols | (set() if self.observed is None else self.observed.free_symbols)
        return {symbol.name: symbol for symbol in sorted(found, key=lambda symbol: symbol.name)}

    @cached_property
    def gram(self) -> Any:
        return _multiplied_out(self.weighted.T * self.design)

    @cached_property
    def moment(self) -> Any:
        return _multiplied_out(self.weighted.T * self.matrices[1])

    @cached_property
    def totals(self) -> tuple[Any, sp.Expr, sp.Expr]:
        """X′1, Σy and Σy²."""
        design, response = self.matrices
        return design.T * sp.ones(design.rows, 1), sum(response), response.dot(response)

    @cached_property
    def reduced(self) -> Reduced:
        return reduce_rows(self.gram, self.domain)

    @cached_property
    def rank(self) -> Any:
        return sp.Integer(self.reduced.rank)

    @cached_property
    def null(self) -> Any:
        return self.reduced.null

    @cached_property
    def conditions(self) -> Any:
        if not self.gram.free_symbols:
            return ()
        return nonzero([determinant(self.gram.extract(*[list(self.reduced.pivots)] * 2))], self.domain)

    @cached_property
    def inverse(self) -> Any:
        pivots = list(self.reduced.pivots)
        embedding = sp.ImmutableMatrix(sp.eye(self.width)[:, pivots])
        result = embedding * inverse(self.gram.extract(pivots, pivots)) * embedding.T
        if self.is_rational and self.gram * result * self.gram != self.gram:
            raise Unsettled
        return result

    @cached_property
    def is_rational(self) -> bool:
        return all(entry.is_Rational for entry in self.gram)

    @cached_property
    def solution(self) -> Any:
        return factored(self.inverse * self.moment)

    @cached_property
    def rss(self) -> Any:
        if self.size == self.rank:
            return sp.S.Zero
        if self.observed is not None:
            return neat(self.totals[2] - self.solution.dot(self.moment))
        if self.size > MOST_SHOWN:
            return self.totals[2] - self.solution.dot(self.moment)
        # In an orthogonal basis of the error space it is a sum of squares, such as (y₁ − 2y₂ + y₃)²/6.
        basis: list[Any] = []
        errors = reduce_rows(self.design.T, self.domain).null
        for vector in (errors[:, j] for j in range(errors.cols)):
            basis.append(factored(sum((-b * b.dot(vector) / b.dot(b) for b in basis), vector)))
        return sp.Add(*(neat(b.dot(self.matrices[1]) ** 2 / b.dot(b)) for b in basis))

    @cached_property
    def centred(self) -> Any:
        return neat(self.size - self.totals[0].dot(self.inverse * self.totals[0])) == 0

    @cached_property
    def squares(self) -> Any:
        correction = int(self.centred) * self.totals[1] ** 2 / self.size
        return neat(self.totals[2] - correction), neat(self.solution.dot(self.moment) - correction)

    def spread(self, weights: Any) -> Any:
        return factored(weights * self.inverse * weights.T)

    def tidy(self, math: Any) -> Any:
        return factored(math) if math.is_Matrix else neat(math)

    def floats(self, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        return trial(self.matrices[0]), trial(self.matrices[1])[:, 0]

    @cached_property
    def trial(self) -> Trial | None:
        given = (self.design, *[self.observed] * (self.observed is not None)) if self.symbols else ()
        drawn = np.random.default_rng(0).normal(size=len(self.unobserved))
        values = point_where((), self.domain, *given) | dict(zip(self.unobserved, drawn, strict=True))
        trial = Trial(*self.floats(Trial(drawn, drawn, values)), values)
        if not (self.rank and np.isfinite(trial.X).all() and np.isfinite(trial.y).all()):
            return None
        sizes = np.linalg.svd(trial.X, compute_uv=False)
        scattered = self.df == 0 or trial.rss > 1e-12 * trial.y @ trial.y
        return trial if scattered and sizes[self.rank - 1] > 1e-4 * sizes[0] else None

    def given(self, data: Any, values: dict[str, Any]) -> Layout:
        data = values.pop("y", data) if "y" not in self.symbols else data
        fixed = {s: read_entry(values.pop(name), {}) for name, s in self.symbols.items() if name in values}
        if data is None and not fixed:
            return self
        design = self.matrices[0].xreplace(fixed)
        response = self.observed if data is None else read_vector(data, design.rows, "y", {})
        inside = [c.xreplace(fixed) for r in self.domain for c in r.inequalities]
        if any(c.func(*c.args) == sp.false for c in inside) or design.has(sp.zoo, sp.nan, sp.I):
            raise SymstatError("these values lie outside those for which the design is declared")
        return self.with_entries(design, None if response is None else response.xreplace(fixed))

    def weights_from(self, text: str) -> Any:
        raise SymstatError(f"a design matrix has no column called {text!r}: give a value for each row")

    def introduce(self) -> Iterator[Step]:
        shown = [eq("X", self.matrices[0]), eq("β", sp.ImmutableMatrix(self.betas))] if self.size <= MOST_SHOWN else []
        if shown and self.observed is not None:
            shown.insert(0, eq("y", self.matrices[1]))
        yield write(
            "The model is $y = Xβ + ε$, with $E[ε] = 0$ and $Cov(ε) = σ²I$. It has {n} observations and {p} "
            f"coefficients{':' if shown else '.'}",
            *shown,
            n=eq("n", self.size),
            p=eq("p", self.width),
        )
        if self.conditions:
            yield say("Suppose that {c}, so that the rank is as great as it can be.", c=self.conditions)
