"""What is found about a matrix, before it is checked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.step import Status, Step


@dataclass(frozen=True)
class Fact:
    """`check(matrix, at)` gives two arrays that must agree, from the matrix in doubles and an evaluator.

    A `delicate` check cannot be trusted on a matrix that is nearly singular. `symbols` are the value's own.
    """

    value: Any
    argument: Callable[[], Iterable[Step]]
    check: Callable[[np.ndarray, Any], tuple[Any, Any]] | None
    status: Status = "closed"
    conditions: tuple[sp.Basic, ...] = ()
    delicate: bool = False
    symbols: tuple[sp.Symbol, ...] = ()
    solver: Callable[..., Any] | None = None
