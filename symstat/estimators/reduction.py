"""A statistic written in a few independent random variables whose laws are known."""

from collections.abc import Iterable
from dataclasses import dataclass

import sympy as sp

from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Range
from symstat.core.step import Argument
from symstat.core.symbols import Observed, unused_name
from symstat.estimators.additive import Additive


@dataclass(frozen=True)
class Reduction:
    """`expression` is the statistic, in the variables of the independent `laws`. It holds from `least` observations."""

    expression: sp.Expr
    laws: tuple[Declaration, ...]
    argument: Argument
    least: int = 1

    @property
    def variables(self) -> tuple[Observed, ...]:
        return tuple(v for law in self.laws for v in law.variables)


def new_variable(model: Declaration, *wanted: str, **assumptions: bool) -> Observed:
    return Observed(unused_name(wanted, model.names), **assumptions)


def declared(model: Declaration, region: Iterable[Range], density: sp.Expr, least: int = 1) -> Declaration:
    """The law of a statistic, as a model observed once, in which the sample size is a known constant."""
    region = tuple(region)
    size = (Range.lattice(model.size, least),) if model.size.is_Symbol else ()
    return Declaration(
        variables=tuple(r.symbol for r in region),
        pieces=(Piece(region, density),),
        param_ranges=model.param_ranges,
        known_ranges=(*size, *model.known_ranges),
        size=sp.S.One,
    )


def with_law(model: Declaration, law: Additive, *names: str, least: int = 1) -> Declaration:
    t = new_variable(model, *names, **law.assumptions)
    return declared(model, [law.range(t)], law.density(t), least)


def beta_density(u: sp.Symbol, a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return tidy(sp.gamma(a + b) / (sp.gamma(a) * sp.gamma(b))) * u ** (a - 1) * (1 - u) ** (b - 1)


def together(laws: Iterable[Declaration]) -> Declaration:
    """The joint law of independent variables."""
    first, *_ = laws = list(laws)
    piece = Piece(
        tuple(r for law in laws for r in law.pieces[0].region), sp.Mul(*(law.pieces[0].density for law in laws))
    )
    variables = tuple(v for law in laws for v in law.variables)
    return Declaration(variables, (piece,), first.param_ranges, first.known_ranges, size=sp.S.One)
