"""Confidence levels and sizes of tests: reading them, and writing them."""

import numbers
from typing import Any

import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.notation import Chain, Math, Notation, chain
from symstat.language.read import read_expression

_NEAREST = 1e-12  # to 0 or 1; any nearer, and 1 - p loses its digits


def read_probability(given: Any, name: str, example: float) -> sp.Rational:
    if not isinstance(given, numbers.Real) or not _NEAREST <= float(given) <= 1 - _NEAREST:
        raise SymstatError(f"{name} is a number between 0 and 1, such as {example}, and not {given!r:.60}")
    return read_expression(given, {})


def percent(level: sp.Rational) -> str:
    return f"{float(100 * level):.12g}%"


def between(target: Math, low: Math, high: Math) -> Chain:
    return chain(low, "<=", target, "<=", high)


def plus_or_minus(centre: Math, margin: Math) -> Notation:
    return Notation(r"#0\pm #1", "#0 ± #1", centre, margin)
