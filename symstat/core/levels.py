"""Confidence levels and sizes of tests."""

import numbers
from typing import Any

from symstat.core.errors import SymstatError

_NEAREST = 1e-12  # to 0 or 1; any nearer, and 1 - p loses its digits


def check_level(given: Any, name: str = "a confidence level", example: float = 0.95) -> None:
    if not isinstance(given, numbers.Real) or not _NEAREST <= float(given) <= 1 - _NEAREST:
        raise SymstatError(f"{name} lies between 0 and 1, such as {example}, and {given!r:.60} does not")


def percent(level: float) -> str:
    return f"{float(100 * level):.12g}%"
