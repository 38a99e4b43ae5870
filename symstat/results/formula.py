"""A target or a statistic as users give one: text, SymPy, a number, or an earlier result."""

from typing import Any

import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.statistics import SampleStatistic, observed_in
from symstat.language.read import Names, read_expression, read_expressions
from symstat.results.derivation import Derivation


def read_formula(formula: Any, names: Names) -> sp.Expr:
    """One expression in the declared names."""
    if not isinstance(formula, Derivation):
        return read_expression(formula, names)
    values = read_formulas(formula, names)
    if len(values) != 1:
        raise SymstatError(f"{formula.title} has {len(values)} parts, and one is needed here: pick it from its .value")
    return values[0]


def read_target(formula: Any, names: Names) -> sp.Expr:
    """Something to estimate."""
    target = read_formula(formula, names)
    if observed_in(target) or target.has(SampleStatistic):
        raise SymstatError("a target is a function of the parameters and known constants, not of the data")
    return target


def read_formulas(formulas: Any, names: Names) -> tuple[sp.Expr, ...]:
    """Several expressions, such as the parts of a sufficient statistic."""
    if isinstance(formulas, list | tuple):
        return tuple(value for formula in formulas for value in read_formulas(formula, names))
    if not isinstance(formulas, Derivation):
        return read_expressions(formulas, names)
    value = formulas.value
    parts = list(value.values() if isinstance(value, dict) else value if isinstance(value, _MANY) else [value])
    if formulas.status in ("nonexistent", "undecided"):
        raise SymstatError(f"{formulas.title} is {formulas.status}, so it gives no formula to use here")
    if not all(isinstance(part, sp.Expr) for part in parts) or (formulas.status == "implicit" and formulas.solver):
        raise SymstatError(f"{formulas.title} has no explicit formula to use here")
    return read_expressions(parts, names)


_MANY = (tuple, list, sp.Tuple, sp.MatrixBase)
