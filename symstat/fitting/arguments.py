"""Checks of what callers pass: values by name, counts, levels and choices."""

import operator
from collections.abc import Iterable, Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.core.levels import check_level
from symstat.core.printing import text
from symstat.core.symbols import python_name
from symstat.numerics.data import as_numbers
from symstat.numerics.membership import in_range


def named_values(
    model: Declaration, named: Mapping[str, Any], wanted: Iterable[sp.Symbol], options: Iterable[str]
) -> dict[sp.Symbol, Any]:
    """A number in range for each wanted constant, and the array given for each covariate.

    A name that is also a keyword or one of the caller's `options` takes an underscore after it.
    """
    symbols = {s.name + end: s for s in (*wanted, *model.covariates) for end in ("", "_")}
    for name in named:
        if name not in symbols:
            names = ", ".join(dict.fromkeys(map(python_name, symbols.values()))) or "none"
            raise SymstatError(f"{name!r} is not an option here, nor one of the names that take a value ({names})")
    values = {symbols[name]: as_numbers(value, name) for name, value in named.items()}
    used = {s for piece in model.pieces for s in piece.density.free_symbols}
    used |= {s for r in (*model.param_ranges, *(r for p in model.pieces for r in p.region)) for s in r.depends_on}
    for s in dict.fromkeys(symbols.values()):
        if s in model.covariates:
            continue
        if s in values and values[s].ndim:
            raise SymstatError(f"{s.name} takes one number")
        if s not in values and (s in used or s in model.params):
            keyword = s.name + "_" if s.name in options else python_name(s)
            raise SymstatError(f"{s.name} needs a value: pass {keyword}=...")
    for s, value in values.items():
        if not (inside := in_range(model.domain[s], values)).all():
            raise SymstatError(f"{s.name} = {value[~inside][0]:.15g} is outside its range, {text(model.domain[s])}")
    return {s: value if s in model.covariates else float(value) for s, value in values.items()}


def whole(value: Any, name: str, least: int, most: int) -> int:
    try:
        number = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        number = least - 1
    if not least <= number <= most:
        raise SymstatError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return number


def seeded(seed: Any) -> np.random.SeedSequence:
    if isinstance(seed, np.random.Generator):
        seed = int(seed.integers(2**63))
    return np.random.SeedSequence(None if seed is None else whole(seed, "the seed", 0, 2**128))


def one_of(value: Any, name: str, choices: Iterable[str]) -> str:
    choices = tuple(choices)
    if not isinstance(value, str) or value.lower() not in choices:
        raise SymstatError(f"{name} is one of {', '.join(choices)}, and not {value!r}")
    return value.lower()


def normal_quantile(level: float) -> float:
    """The z with P(|Z| < z) = level."""
    check_level(level)
    return -NormalDist().inv_cdf((1 - level) / 2)
