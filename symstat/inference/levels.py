"""Confidence levels and sizes of tests: reading them, and writing them."""

from typing import Any

import sympy as sp

from symstat.core.levels import check_level
from symstat.core.notation import Chain, Math, Notation, chain
from symstat.language.read import read_expression


def read_probability(given: Any, name: str, example: float) -> sp.Rational:
    check_level(given, name, example)
    return read_expression(given, {})


def between(target: Math, low: Math, high: Math) -> Chain:
    return chain(low, "<=", target, "<=", high)


def plus_or_minus(centre: Math, margin: Math) -> Notation:
    return Notation(r"#0\pm #1", "#0 ± #1", centre, margin)
