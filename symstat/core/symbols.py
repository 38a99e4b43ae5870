"""Symbols that mean more than their name."""

import keyword
from collections.abc import Iterable, Sequence

import sympy as sp


class Observed(sp.Symbol):
    """A quantity with one value for each observation: a variable or a covariate. Sample statistics bind it."""

    __slots__ = ()


class Covariate(Observed):
    """An observed quantity that is fixed by design, and so is never written as a random variable."""

    __slots__ = ()


class Squared(sp.Symbol):
    """A parameter declared as a square: `sigma^2 > 0` is named sigma2, and prints as σ²."""

    __slots__ = ()

    @property
    def root_name(self) -> str:
        return self.name[:-1]


def names_of(symbols: Sequence[sp.Symbol]) -> dict[str, sp.Expr]:
    """What each name stands for in users' text. Beside `sigma^2`, `sigma` is its root."""
    return {s.root_name: sp.sqrt(s) for s in symbols if isinstance(s, Squared)} | {s.name: s for s in symbols}


def python_name(symbol: sp.Symbol) -> str:
    """The keyword by which a caller gives this symbol's value."""
    return symbol.name + "_" * keyword.iskeyword(symbol.name)


def unused_name(wanted: Iterable[str], taken: Iterable[str]) -> str:
    """The first wanted name that is free, or else the first with a number after it."""
    wanted, taken = list(wanted), set(taken)
    numbered = (f"{wanted[0]}_{i}" for i in range(len(taken) + 1))
    return next(name for name in (*wanted, *numbered) if name not in taken)
