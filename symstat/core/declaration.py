"""A model as plain frozen data. Every theorem is a function of one of these."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import sympy as sp

from symstat.core import budget
from symstat.core.domain import Domain, Range
from symstat.core.symbols import Observed, names_of, unused_name

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Piece:
    """The density on one region: a range for each variable, whose ends may hold earlier variables."""

    region: tuple[Range, ...]
    density: sp.Expr


@dataclass(frozen=True)
class Declaration:
    """Independent observations of `variables`, with a density given on disjoint pieces.

    A list of values such as `x = -1, 1, 4` is one piece for each value. `size` is a symbol or a number.
    """

    variables: tuple[Observed, ...]
    pieces: tuple[Piece, ...]
    param_ranges: tuple[Range, ...]
    known_ranges: tuple[Range, ...] = ()
    covariate_ranges: tuple[Range, ...] = ()
    size: sp.Expr = field(default_factory=lambda: sp.Symbol("n", positive=True, integer=True))
    name: str | None = None

    @property
    def x(self) -> Observed:
        """The first variable, which for most models is the only one."""
        return self.variables[0]

    @cached_property
    def params(self) -> tuple[sp.Symbol, ...]:
        return tuple(r.symbol for r in self.param_ranges)

    @cached_property
    def known(self) -> tuple[sp.Symbol, ...]:
        return tuple(r.symbol for r in self.known_ranges)

    @cached_property
    def covariates(self) -> tuple[Observed, ...]:
        return tuple(r.symbol for r in self.covariate_ranges)

    @property
    def discrete(self) -> bool:
        return all(r.discrete for piece in self.pieces for r in piece.region)

    @cached_property
    def domain(self) -> Domain:
        """Where the known constants, covariates, parameters and sample size live."""
        size = [Range.lattice(self.size, 1)] if self.size.is_Symbol else []
        return Domain.of((*size, *self.known_ranges, *self.covariate_ranges, *self.param_ranges))

    @cached_property
    def names(self) -> dict[str, sp.Expr]:
        return names_of((*self.variables, *self.domain.symbols))

    def fresh(self, *wanted: str, **assumptions: bool) -> sp.Symbol:
        """A symbol for the engine's own use, with the first wanted name that the user has not taken."""
        return sp.Symbol(unused_name(wanted, self.names), **assumptions)

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        return {}

    def __reduce__(self) -> tuple[type, tuple]:
        return Declaration, tuple(getattr(self, name) for name in self.__dataclass_fields__)


def remembered(function: Callable[Concatenate[Declaration, P], T]) -> Callable[Concatenate[Declaration, P], T]:
    """Keep a function's results with the declaration, for as long as that lives."""

    @wraps(function)
    def recall(declaration: Declaration, /, *args: P.args, **kwargs: P.kwargs) -> T:
        # What one budget cut short, a larger one may finish.
        key = (function, args, tuple(kwargs.items()), budget.allowed())
        if key not in declaration.memo:
            declaration.memo[key] = function(declaration, *args, **kwargs)
        return declaration.memo[key]

    return recall
